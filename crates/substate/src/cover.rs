//! Inclusion of sub-states, which is what ends a fixpoint iteration.
//!
//! The symbols of the covering state are existentially bound, so any values for them will do. They
//! are proposed by matching, and then every slot and every constraint is checked under that substitution.

use std::collections::BTreeMap;

use lockstep_domains::{Interval, Relation};

use crate::join::JoinPrecision;
use crate::range::{self, Range};
use crate::state::SubState;
use crate::substitute::Substitution;
use crate::term::{Kind, Operator, Term, Terms};

impl SubState {
    /// Whether every state of `other` is one of these, as far as the kept slots go.
    pub fn covers(
        &self,
        other: &Self,
        terms: &mut Terms<'_>,
        precisions: &[JoinPrecision],
    ) -> bool {
        terms.consume_steps(precisions.len() / 2);
        let mut pairs = Vec::new();
        for ((&own, &theirs), precision) in self.slots.iter().zip(&other.slots).zip(precisions) {
            match *precision {
                JoinPrecision::Equalities(kind) | JoinPrecision::Relations(kind)
                    if own != Term::NOTHING =>
                {
                    pairs.push((own, theirs, kind));
                }
                _ => {}
            }
        }
        if pairs.iter().any(|pair| pair.1 == Term::NOTHING) {
            return false;
        }
        let Some(mut instance) = other.match_symbols(terms, pairs.clone()) else { return false };
        let slots_agree = pairs.into_iter().all(|(own, theirs, _)| {
            let own = instance.apply(terms, own);
            other.are_equal(terms, own, theirs)
        });
        if !slots_agree {
            return false;
        }
        let mut facts = self.all_facts(terms);
        for constraint in self.numeric.constraints(&terms.budget) {
            let values = match constraint.relation() {
                Relation::Equal => Range::zero(),
                Relation::LessOrEqual => Interval::at_most(0).into(),
                Relation::NotEqual => Range::non_zero(),
            };
            facts.push((terms.linear(constraint.expression().clone()), values));
        }
        facts.into_iter().all(|(term, values)| {
            let term = instance.apply(terms, term);
            other.range_of_foreign(terms, term).is_within(&values)
        })
    }

    /// Values from this state for the symbols of some patterns, if each symbol can hold its value.
    /// A pattern comes with this state's term, and with a kind that the term is known to have.
    fn match_symbols(
        &self,
        terms: &mut Terms<'_>,
        mut pairs: Vec<(Term, Term, Kind)>,
    ) -> Option<Substitution<'_>> {
        let mut bindings = BTreeMap::new();
        let mut next = 0;
        while let Some(&(pattern, term, kind)) = pairs.get(next) {
            next += 1;
            match (terms.application(pattern), terms.application(term)) {
                (Some((Operator::Offset, &[base, offset])), _) => {
                    let theirs = terms.base_and_offset(term);
                    pairs.extend([(base, theirs.0, kind), (offset, theirs.1, Kind::Int(None))]);
                }
                (
                    Some((Operator::Load(_), &[_, offset])),
                    Some((Operator::Load(_), &[_, theirs])),
                ) => {
                    pairs.push((offset, theirs, Kind::Int(None)));
                }
                (Some((Operator::Store(ty), &[rest, offset, value])), _)
                    if terms.constant(offset).is_some() =>
                {
                    let theirs = self.apply(terms, Operator::Load(ty), &[term, offset]);
                    pairs.push((value, theirs, terms.kind_of(ty)));
                    if terms.application(rest).is_some() {
                        pairs.push((rest, term, kind));
                    }
                }
                (Some((Operator::Fill | Operator::Copy, &[_, offset, size, ..])), _) => {
                    if let Some(run) = terms.newest_run(term) {
                        let parts = [(offset, run.offset), (size, run.size)];
                        pairs.extend(parts.map(|(own, theirs)| (own, theirs, Kind::Int(None))));
                    }
                }
                _ if terms.is_symbol(pattern) && !bindings.contains_key(&pattern) => {
                    self.can_stand_for(terms, term, kind, pattern).then_some(())?;
                    bindings.insert(pattern, term);
                }
                _ => {}
            }
        }
        let mut substitution = Substitution::new(Some(self));
        for (symbol, value) in bindings.into_iter().filter(|(symbol, value)| symbol != value) {
            substitution.insert(symbol, value);
        }
        Some(substitution)
    }

    fn can_stand_for(&self, terms: &Terms<'_>, term: Term, kind: Kind, symbol: Term) -> bool {
        match terms.kind(symbol) {
            Kind::Int(_) => {
                let type_range = terms.range(symbol);
                terms.is_int(term)
                    && (range::of_kind(kind).is_within(type_range)
                        || self.stays_within(terms, term, type_range))
            }
            initialised @ Kind::Memory { initialised: true } => terms.kind(term) == initialised,
            _ => terms.base_and_offset(term).1 == Term::ZERO,
        }
    }
}
