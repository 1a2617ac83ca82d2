//! Join and widening of two sub-states.
//!
//! The slots are anti-unified: each pair of differing values gets one term, so slots that are equal
//! in both states stay equal. A fresh symbol stands for one value in the first state and another in
//! the second. Invariant: putting either state's values back for the fresh symbols gives terms equal
//! to that state's own. The numeric elements are then joined over the same symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_domains::{Constraint, Dim, Interval, Relation, Thresholds};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::numeric::Numeric;
use crate::range::{self, Range};
use crate::run::Run;
use crate::state::{SubState, small_limits};
use crate::substitute::Substitution;
use crate::term::{Kind, Operator, Term, Terms};

/// Memory with more cells at constant offsets than this is joined as a whole.
const MAX_CELLS: usize = 16;

/// How much a join keeps of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinPrecision {
    /// Nothing: it will be neither read nor shown.
    Nothing,
    /// What it is equal to. Its values are of this kind.
    Equalities(Kind),
    /// Its numeric relations too.
    Relations(Kind),
}

/// How far a join goes beyond its two states.
#[derive(Clone, Copy)]
pub enum Extrapolation<'a> {
    /// No further than it must.
    None,
    /// It drops the first state's bounds that the second breaks, or moves them out to thresholds.
    Widen(&'a Thresholds),
    /// It keeps only which slots are equal, so that a chain of such joins is short.
    EqualitiesOnly,
}

impl SubState {
    /// Empties the slots that are not kept.
    pub fn forget(&mut self, precisions: &[JoinPrecision]) {
        for (slot, _) in
            self.slots.iter_mut().zip(precisions).filter(|entry| *entry.1 == JoinPrecision::Nothing)
        {
            *slot = Term::NOTHING;
        }
    }

    /// A state that holds this one and `next`. A slot that is empty in either is empty in the result.
    pub fn join(
        &self,
        next: &Self,
        terms: &mut Terms<'_>,
        precisions: &[JoinPrecision],
        extrapolation: Extrapolation<'_>,
    ) -> Self {
        let is_blunt = matches!(extrapolation, Extrapolation::EqualitiesOnly);
        let mut generaliser = Generaliser::new([self, next], is_blunt);
        let slots = generaliser.slots(terms, precisions);
        let (facts, known) = Default::default();
        let mut joined =
            Self { slots, numeric: self.numeric.clone(), facts, known, is_empty: false };
        if is_blunt {
            joined.numeric.clear();
            return joined;
        }
        let thresholds = match extrapolation {
            Extrapolation::Widen(thresholds) => Some(thresholds),
            _ => None,
        };
        let live: FxHashSet<_> = terms.subterms(joined.slots.iter().copied()).into_iter().collect();
        let atoms = generaliser.numeric_atoms(terms, &live);
        let [first, second] = [0, 1].map(|index| generaliser.numeric_over(terms, index, &atoms));
        joined.numeric = first.join(&second, thresholds, &terms.budget);
        if joined.numeric.is_bottom() {
            joined.numeric.clear();
        }

        let mut equalities = Vec::new();
        for (direction, values) in generaliser.common_facts(terms, &live, thresholds.is_some()) {
            if values.interval.as_point().is_some() {
                equalities.push((terms.expression(direction), values));
            } else {
                joined.add_fact(direction, &values);
            }
        }
        let constraints = joined.numeric.constraints(&terms.budget).into_iter();
        let found = constraints.filter(|constraint| constraint.relation() == Relation::Equal);
        equalities.extend(found.map(|equality| (equality.expression().clone(), Range::zero())));
        joined.restrict(terms, equalities);
        joined
    }

    /// Every fact, and every known value as a fact on a difference.
    pub(crate) fn all_facts(&self, terms: &mut Terms<'_>) -> Vec<(Term, Range)> {
        let facts = self.facts.iter().map(|(&direction, values)| (direction, values.clone()));
        let known =
            self.known.iter().map(|(&atom, &value)| (terms.subtract(atom, value), Range::zero()));
        facts.chain(known).collect()
    }

    /// The values of an integer that may have been built in another state.
    pub(crate) fn range_of_foreign(&self, terms: &mut Terms<'_>, term: Term) -> Range {
        let mut expression = terms.expression(term);
        for (atom, factor) in &expression.summands.clone() {
            if let Some(&value) = self.known.get(&Term::of(*atom)) {
                expression = expression + (terms.expression(value) - *atom) * factor.clone();
            }
        }
        self.range(terms, &expression)
    }
}

struct Generaliser<'a> {
    states: [&'a SubState; 2],
    is_blunt: bool,
    results: FxHashMap<[Term; 2], Term>,
    /// For each state, from its values to the general terms that stand for them.
    abstractions: [BTreeMap<Term, Term>; 2],
    /// For each state, from the fresh symbols to its values.
    instances: [Substitution<'a>; 2],
    /// The fresh integers whose numeric relations are kept.
    related: Vec<Term>,
}

impl<'a> Generaliser<'a> {
    fn new(states: [&'a SubState; 2], is_blunt: bool) -> Self {
        let instances = states.map(|state| Substitution::new(Some(state)));
        let (results, abstractions, related) = Default::default();
        Self { states, is_blunt, results, abstractions, instances, related }
    }

    fn slots(&mut self, terms: &mut Terms<'_>, precisions: &[JoinPrecision]) -> Vec<Term> {
        terms.consume_steps(precisions.len() / 2);
        let states = self.states;
        let pair = |index: usize| states.map(|state| state.slots[index]);
        let mut slots = vec![Term::NOTHING; precisions.len()];
        let mut order: Vec<_> = (0..precisions.len())
            .filter(|&index| {
                precisions[index] != JoinPrecision::Nothing && !pair(index).contains(&Term::NOTHING)
            })
            .collect();
        // Simple values come first, so that those built from them can be expressed by them.
        order.sort_by_cached_key(|&index| {
            let [a, b] = pair(index);
            let simplest = if terms.constant(a).is_some() { b } else { a };
            let is_display_only = matches!(precisions[index], JoinPrecision::Equalities(_));
            let is_simple = terms.is_symbol(a) || terms.is_symbol(terms.base_and_offset(a).1);
            (is_display_only, !is_simple, simplest)
        });
        for index in order {
            slots[index] = self.generalise(terms, pair(index), precisions[index], 0);
        }
        slots
    }

    fn generalise(
        &mut self,
        terms: &mut Terms<'_>,
        pair: [Term; 2],
        precision: JoinPrecision,
        depth: u32,
    ) -> Term {
        if pair[0] == pair[1] {
            return pair[0];
        }
        if let Some(&general) = self.results.get(&pair) {
            return general;
        }
        let (JoinPrecision::Equalities(kind) | JoinPrecision::Relations(kind)) = precision else {
            return Term::NOTHING;
        };
        let general = (self.by_base(terms, pair, precision, depth))
            .or_else(|| self.by_other_slots(terms, pair, kind))
            .or_else(|| self.by_run(terms, pair, precision, depth))
            .or_else(|| self.by_parts(terms, pair, precision, depth))
            .unwrap_or_else(|| self.fresh(terms, pair, precision, kind));
        self.results.insert(pair, general);
        for (abstraction, value) in self.abstractions.iter_mut().zip(pair) {
            if terms.is_symbol(value) || terms.operands(value).next().is_some() {
                abstraction.entry(value).or_insert(general);
            }
        }
        general
    }

    fn fresh(
        &mut self,
        terms: &mut Terms<'_>,
        pair: [Term; 2],
        precision: JoinPrecision,
        kind: Kind,
    ) -> Term {
        let symbol = terms.symbol(match kind {
            Kind::Memory { .. } => Kind::Memory {
                initialised: pair
                    .iter()
                    .all(|&term| terms.kind(term) == Kind::Memory { initialised: true }),
            },
            _ => kind,
        });
        for (instance, value) in self.instances.iter_mut().zip(pair) {
            instance.insert(symbol, value);
        }
        if matches!(precision, JoinPrecision::Relations(Kind::Int(_))) {
            self.related.push(symbol);
        }
        symbol
    }

    /// Pointers are generalised by base and by offset, so that no symbol hides an offset.
    fn by_base(
        &mut self,
        terms: &mut Terms<'_>,
        pair: [Term; 2],
        precision: JoinPrecision,
        depth: u32,
    ) -> Option<Term> {
        let [(base, a), (other_base, b)] = pair.map(|pointer| terms.base_and_offset(pointer));
        ([a, b] != [Term::ZERO; 2]).then(|| {
            let base = self.generalise(terms, [base, other_base], precision, depth + 1);
            let offset =
                self.generalise(terms, [a, b], like(precision, Kind::Int(None)), depth + 1);
            terms.apply(Operator::Offset, &[base, offset])
        })
    }

    /// Keeps `y = f(x)` if that holds in both states, even where one has folded `f` away.
    fn by_other_slots(
        &mut self,
        terms: &mut Terms<'_>,
        pair: [Term; 2],
        kind: Kind,
    ) -> Option<Term> {
        if self.is_blunt || terms.is_symbol(pair[0]) {
            return None;
        }
        [0, 1].into_iter().find_map(|own| {
            let general = self.abstraction(terms, own).apply(terms, pair[own]);
            // A relation that holds only modulo the type, such as `j = i + 1` for unsigned counters.
            let wrapped = match kind {
                Kind::Int(Some(ty)) if general != pair[own] && ty.bits > 1 => {
                    Some(terms.apply(Operator::Wrap(ty), &[general]))
                }
                _ => None,
            };
            [general]
                .into_iter()
                .chain(wrapped)
                .find(|&candidate| self.gives(terms, candidate, pair, 1 - own))
        })
    }

    /// Keeps that an array is filled or copied so far.
    fn by_run(
        &mut self,
        terms: &mut Terms<'_>,
        pair: [Term; 2],
        precision: JoinPrecision,
        depth: u32,
    ) -> Option<Term> {
        (terms.finds_runs && !self.is_blunt).then_some(())?;
        let (a, b) = (terms.newest_run(pair[0])?, terms.newest_run(pair[1])?);
        ((a.earlier, a.source) == (b.earlier, b.source)).then_some(())?;
        let [offset, size] = [[a.offset, b.offset], [a.size, b.size]].map(|values| {
            self.generalise(terms, values, like(precision, Kind::Int(None)), depth + 1)
        });
        Some(terms.contents_after(Run { offset, size, ..a }))
    }

    /// Keeps `y = a[i]` from its first iteration on, and the cells of a small object apart.
    fn by_parts(
        &mut self,
        terms: &mut Terms<'_>,
        pair: [Term; 2],
        precision: JoinPrecision,
        depth: u32,
    ) -> Option<Term> {
        if depth > 1 || terms.is_symbol(pair[0]) {
            return None;
        }
        if let [Some((load @ Operator::Load(_), &[memory, a])), Some((other, &[same, b]))] =
            pair.map(|term| terms.application(term))
            && (load, memory) == (other, same)
            && matches!(precision, JoinPrecision::Relations(_))
            && !self.is_blunt
        {
            let offset = self.generalise(
                terms,
                [a, b],
                JoinPrecision::Relations(Kind::Int(None)),
                depth + 1,
            );
            return Some(terms.apply(load, &[memory, offset]));
        }
        let [(mut cells, mut memory), (others, other_memory)] =
            pair.map(|term| terms.fixed_cells(term));
        cells.extend(others);
        cells.sort();
        cells.dedup();
        if memory != other_memory || cells.len() > MAX_CELLS {
            return None;
        }
        for (ty, offset) in cells {
            let values = [0, 1].map(|index| {
                self.states[index].apply(terms, Operator::Load(ty), &[pair[index], offset])
            });
            let value =
                self.generalise(terms, values, like(precision, terms.kind_of(ty)), depth + 1);
            memory = terms.apply(Operator::Store(ty), &[memory, offset, value]);
        }
        [0, 1].into_iter().all(|index| self.gives(terms, memory, pair, index)).then_some(memory)
    }

    /// Whether a general term is the pair's value in one of the states.
    fn gives(
        &mut self,
        terms: &mut Terms<'_>,
        general: Term,
        pair: [Term; 2],
        index: usize,
    ) -> bool {
        let instance = self.instances[index].apply(terms, general);
        self.states[index].are_equal(terms, instance, pair[index])
    }

    fn abstraction(&self, terms: &Terms<'_>, index: usize) -> Substitution<'static> {
        terms.consume_steps(self.abstractions[index].len() / 2);
        let mut substitution = Substitution::new(None);
        for (&value, &general) in &self.abstractions[index] {
            substitution.insert(value, general);
        }
        substitution
    }

    /// The atoms that the joined numeric element is about.
    fn numeric_atoms(&mut self, terms: &mut Terms<'_>, live: &FxHashSet<Term>) -> BTreeSet<Term> {
        let mut atoms: BTreeSet<_> = self.related.iter().copied().collect();
        let mut abstraction = self.abstraction(terms, 0);
        let instances = self.related.iter().flat_map(|&symbol| {
            let values = [0, 1].map(|index| self.instances[index].apply(terms, symbol));
            values
                .into_iter()
                .flat_map(|value| terms.expression(value).variables().collect::<Vec<_>>())
                .collect::<Vec<_>>()
        });
        // A value that changes may be related to one that stays, though neither was constrained.
        let sources: Vec<_> = instances.map(Term::of).filter(|term| live.contains(term)).collect();
        atoms.extend(sources);
        for atom in self.states.iter().flat_map(|state| state.numeric.dims()).map(Term::of) {
            let general = abstraction.apply(terms, atom);
            let is_atom = terms.application(general).is_some();
            atoms.extend([Some(atom), is_atom.then_some(general)].into_iter().flatten());
        }
        atoms.retain(|&atom| is_live(terms, live, atom));
        atoms
    }

    /// One state's numeric element, over the general atoms.
    fn numeric_over(
        &mut self,
        terms: &mut Terms<'_>,
        index: usize,
        atoms: &BTreeSet<Term>,
    ) -> Numeric {
        let state = self.states[index];
        let mut numeric = state.numeric.clone();
        let mut limits = Vec::new();
        for &atom in atoms {
            let instance = self.instances[index].apply(terms, atom);
            let instance = state.known.get(&instance).copied().unwrap_or(instance);
            if instance != atom {
                let expression = terms.expression(instance);
                numeric.assign(atom.dim(), &expression, &terms.budget);
                let values = range::without_type_limits(&state.bounds(terms, instance));
                limits.extend(Constraint::within(atom.dim(), &values));
            } else {
                limits.extend(small_limits(terms, atom.dim()));
            }
        }
        numeric.guard_all(&limits, &terms.budget);
        numeric.retain(|dim: Dim| atoms.contains(&Term::of(dim)), &terms.budget);
        numeric
    }

    /// The facts of either state, as far as they hold in both, over the general terms.
    fn common_facts(
        &mut self,
        terms: &mut Terms<'_>,
        live: &FxHashSet<Term>,
        widens: bool,
    ) -> Vec<(Term, Range)> {
        let [first, second] = self.states;
        let shares_facts = Rc::ptr_eq(&first.facts, &second.facts);
        let (mut common, mut tried) = (Vec::new(), FxHashSet::default());
        for own in 0..if widens { 1 } else { 2 } {
            let mut abstraction = self.abstraction(terms, own);
            for (term, fact) in self.states[own].all_facts(terms) {
                for general in [term, abstraction.apply(terms, term)] {
                    if !tried.insert(general) || !is_live(terms, live, general) {
                        continue;
                    }
                    let mut values = if shares_facts && first.facts.contains_key(&general) {
                        fact.clone()
                    } else {
                        let other = self.instances[1 - own].apply(terms, general);
                        let other = self.states[1 - own].range_of_foreign(terms, other);
                        if widens { stable_part(&fact, &other) } else { fact.hull(&other) }
                    };
                    let expression = terms.expression(general);
                    values.interval = beyond(values.interval, &terms.static_bounds(&expression));
                    if values != Range::default() && expression.as_constant().is_none() {
                        let (direction, scaling) = range::direction(&expression);
                        common.push((terms.linear(direction), values.preimage(&scaling)));
                    }
                }
            }
        }
        common
    }
}

/// Whether all the symbols of a term are among those of the slots.
fn is_live(terms: &Terms<'_>, live: &FxHashSet<Term>, term: Term) -> bool {
    terms.all_subterms(term, |subterm| live.contains(&subterm), |subterm| !terms.is_symbol(subterm))
}

fn like(precision: JoinPrecision, kind: Kind) -> JoinPrecision {
    if matches!(precision, JoinPrecision::Relations(_)) {
        JoinPrecision::Relations(kind)
    } else {
        JoinPrecision::Equalities(kind)
    }
}

/// The ends and the excluded values of `fact` that `next` respects.
fn stable_part(fact: &Range, next: &Range) -> Range {
    let Range { interval, mut excluded_values } = fact.hull(next);
    excluded_values.retain(|excluded_value| !fact.contains(excluded_value));
    let lower = interval.lo.filter(|end| Some(end) == fact.interval.lo.as_ref());
    let upper = interval.hi.filter(|end| Some(end) == fact.interval.hi.as_ref());
    Range { interval: Interval { lo: lower, hi: upper }, excluded_values }
}

/// The ends of `interval` that say more than `limits`, unless it is one value.
fn beyond(interval: Interval, limits: &Interval) -> Interval {
    if interval.as_point().is_some() {
        return interval;
    }
    Interval {
        lo: interval.lo.filter(|end| limits.lo.as_ref().is_none_or(|limit| limit < end)),
        hi: interval.hi.filter(|end| limits.hi.as_ref().is_none_or(|limit| end < limit)),
    }
}
