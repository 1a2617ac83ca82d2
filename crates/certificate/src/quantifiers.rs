//! Facts about every index, and their instances.
//!
//! A quantified fact is a Boolean variable that stands for its truth. A query gets two kinds of axiom
//! about it: if it is true then so is its body at some index, and if it is false then its body is
//! false at a Skolem constant. Both are valid whatever the index is, so the choice of instances, which
//! is matching on triggers as in Detlefs, Nelson and Saxe's Simplify, is not trusted.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::IntRange;
use lockstep_solver::{Interval, Node, Sort, Symbol, Term, Terms};
use lockstep_symbolic::{Operator, Theory};

use crate::definitions::Definitions;
use crate::{Derivation, Fact, Failure, Frame, Quantity, Substitution, require};

/// The most instances in one query.
const MAX_INSTANCE_COUNT: usize = 160;
/// How often the reads of one round of instances may trigger further instances.
const MAX_ROUND_COUNT: usize = 6;
/// The rounds in which an instance may be at a constant distance from an earlier one.
const MAX_SHIFTING_ROUND_COUNT: usize = 2;

/// A [`Fact::ForAll`] in one frame.
#[derive(Clone, Copy)]
pub(crate) struct Universal {
    /// The variable that is true exactly if `body` is, for every value of `index`.
    holds: Term,
    /// The bound variable. In a query it is the Skolem constant.
    index: Term,
    body: Term,
    /// The term whose uses of `index` are matched.
    trigger: Term,
}

impl Universal {
    pub(crate) fn list_terms(&self) -> [Term; 4] {
        [self.holds, self.index, self.body, self.trigger]
    }
}

/// The reads of a query that trigger instances.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Triggers {
    /// Those that depend on a Skolem constant.
    SkolemConstants,
    All,
}

/// A position at which an integer is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    /// As the index of this array.
    Index(Term),
    /// As this argument of this function.
    Argument(Symbol, usize),
    /// As the divisor of this dividend.
    Divisor(Term),
}

/// The formulas of one query, with the axioms that have been added so far.
struct Instantiation {
    formulas: Vec<Term>,
    /// The variable of each universal that has an instance, with its index.
    instances: Vec<[Term; 2]>,
    /// If present, the index of an instance must depend on one of these.
    required_variables: Option<Vec<Term>>,
}

impl Derivation<'_> {
    /// That `fact` holds in `frame` for every index.
    pub(crate) fn quantify(
        &mut self,
        frame: &Frame,
        fact: &Fact,
        trigger: Option<&Quantity>,
        budget: &Budget,
    ) -> Result<Term, Failure> {
        require(self.bound_variable.is_none(), "a quantifier lies within another")?;
        let index = self.create_variable("index", Sort::Int, Interval::ALL);
        self.bound_variable = Some(index);
        let body = self.fact(frame, fact, budget);
        let trigger = trigger.map(|trigger| self.quantity(frame, trigger, budget)).transpose();
        self.bound_variable = None;
        let body = body?;
        if matches!(body, Term::TRUE | Term::FALSE) {
            return Ok(body);
        }
        let holds = self.create_variable("for_all", Sort::Bool, Interval::ALL);
        self.universals.push(Universal { holds, index, body, trigger: trigger?.unwrap_or(body) });
        Ok(holds)
    }

    /// Whether `condition` says that a universal is false.
    pub(crate) fn denies_universal(&mut self, condition: Term) -> bool {
        let opposite = self.terms().not(condition);
        self.universals.iter().any(|universal| universal.holds == opposite)
    }

    /// The axioms that `formulas` trigger, without the variables that `definitions` eliminates.
    pub(crate) fn instantiate_universals(
        &mut self,
        formulas: &[Term],
        triggers: Triggers,
        definitions: &Definitions,
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        if self.universals.is_empty() {
            return Ok(Vec::new());
        }
        let polarities = find_polarities(self.terms(), formulas);
        let mut universals = self.universals.clone();
        universals.retain(|universal| {
            [true, false].iter().any(|&sign| polarities.contains(&(universal.holds, sign)))
        });
        for universal in &mut universals {
            let roots = [universal.body, universal.trigger];
            let images = definitions.substitute(self.terms(), &roots, budget)?;
            (universal.body, universal.trigger) = (images[0], images[1]);
        }
        let skolem_constants = universals.iter().map(|universal| universal.index).collect();
        let required_variables =
            (triggers == Triggers::SkolemConstants).then_some(skolem_constants);
        let mut instantiation = Instantiation {
            formulas: formulas.to_vec(),
            instances: Vec::new(),
            required_variables,
        };
        instantiation.skolemize(self, &universals, &polarities);
        universals.retain(|universal| polarities.contains(&(universal.holds, true)));
        for round in 0..MAX_ROUND_COUNT {
            if !instantiation.extend(&mut self.symbolic.theory, &universals, round, budget)? {
                break;
            }
        }
        Ok(instantiation.formulas.split_off(formulas.len()))
    }
}

impl Instantiation {
    /// Adds the instances that the formulas so far trigger, and returns whether there are any.
    fn extend(
        &mut self,
        theory: &mut Theory,
        universals: &[Universal],
        round: usize,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let (count, subterms) = (self.instances.len(), theory.terms.subterms(&self.formulas));
        budget.consume_steps(2 * subterms.len() as u64)?;
        let uses = index_uses(theory, &subterms);
        for universal in universals {
            for index in match_trigger(theory, universal, &uses) {
                // An instance that reads the next element would trigger instances without end.
                let is_redundant = |&[holds, other]: &[Term; 2]| {
                    let [index, other] = [index, other].map(|term| theory.terms.linear(term));
                    holds == universal.holds
                        && index.summands == other.summands
                        && (round >= MAX_SHIFTING_ROUND_COUNT || index.constant == other.constant)
                };
                let is_relevant = self.required_variables.as_ref().is_none_or(|variables| {
                    theory.terms.subterms(&[index]).iter().any(|term| variables.contains(term))
                });
                if is_relevant
                    && self.instances.len() < MAX_INSTANCE_COUNT
                    && !self.instances.iter().any(is_redundant)
                {
                    self.instances.push([universal.holds, index]);
                    let mut substitution = Substitution::default();
                    substitution.extend(&[universal.index], &[index]);
                    let body =
                        substitution.apply(theory, &[universal.body], &|_, term| term, budget)?;
                    self.formulas.push(theory.terms.implies(universal.holds, body[0]));
                }
            }
        }
        Ok(self.instances.len() > count)
    }

    /// Names an index at which each universal that may be false fails, or two arrays differ.
    fn skolemize(
        &mut self,
        derivation: &mut Derivation<'_>,
        universals: &[Universal],
        polarities: &BTreeSet<(Term, bool)>,
    ) {
        for &(term, _) in polarities.iter().filter(|(_, is_positive)| !is_positive) {
            let universal = universals.iter().find(|universal| universal.holds == term);
            let terms = &derivation.symbolic.theory.terms;
            let body = match (universal, terms.node(term)) {
                (Some(universal), _) => universal.body,
                (_, &Node::Equal(left, right)) if terms.sort(left) == Sort::Array => {
                    let index = derivation.terms().variable("index", Sort::Int, Interval::ALL);
                    let [left, right] = [left, right]
                        .map(|array| derivation.read_element(array, index, IntRange::ALL));
                    derivation.terms().eq(left, right)
                }
                _ => continue,
            };
            self.formulas.push(derivation.terms().implies(body, term));
        }
    }
}

/// Each Boolean subterm of `formulas`, with `true` if it occurs positively and `false` if negatively.
fn find_polarities(terms: &Terms, formulas: &[Term]) -> BTreeSet<(Term, bool)> {
    let mut pending: Vec<_> = formulas.iter().map(|&formula| (formula, true)).collect();
    let mut polarities = BTreeSet::new();
    while let Some((term, is_positive)) = pending.pop() {
        if terms.sort(term) != Sort::Bool || !polarities.insert((term, is_positive)) {
            continue;
        }
        match terms.node(term) {
            &Node::Not(operand) => pending.push((operand, !is_positive)),
            Node::And(operands) => pending.extend(operands.iter().map(|&term| (term, is_positive))),
            node => pending.extend(node.children().flat_map(|term| [(term, true), (term, false)])),
        }
    }
    polarities
}

/// The integers that `term` itself uses, each with its position.
fn list_uses(theory: &Theory, term: Term) -> Vec<(Position, Term)> {
    match (theory.terms.node(term), theory.application(term)) {
        (&Node::Select(array, index), _) | (_, Some((Operator::Cell(_), &[array, index]))) => {
            vec![(Position::Index(array), index)]
        }
        (Node::Apply(symbol, arguments), _) => (arguments.iter().enumerate())
            .filter(|&(_, &argument)| theory.terms.sort(argument) == Sort::Int)
            .map(|(position, &argument)| (Position::Argument(*symbol, position), argument))
            .collect(),
        (&Node::Remainder(_, dividend, divisor), _) => vec![(Position::Divisor(dividend), divisor)],
        _ => Vec::new(),
    }
}

/// The integers that `subterms` use at each position. An index of one array counts for every array
/// that it may equal or be built on.
fn index_uses(theory: &Theory, subterms: &[Term]) -> BTreeMap<Position, BTreeSet<Term>> {
    let (terms, mut links) = (&theory.terms, BTreeMap::<Term, Vec<Term>>::new());
    let is_array = |term: &Term| terms.sort(*term) == Sort::Array;
    for &term in subterms {
        match terms.node(term) {
            &Node::Equal(left, right) if is_array(&left) => {
                links.entry(left).or_default().push(right);
                links.entry(right).or_default().push(left);
            }
            node if is_array(&term) => {
                links.entry(term).or_default().extend(node.children().filter(is_array))
            }
            _ => {}
        }
    }
    let mut pending: Vec<_> = subterms.iter().flat_map(|&term| list_uses(theory, term)).collect();
    let mut uses = BTreeMap::<Position, BTreeSet<Term>>::new();
    while let Some((position, integer)) = pending.pop() {
        if uses.entry(position).or_default().insert(integer)
            && let Position::Index(array) = position
        {
            let linked = links.get(&array).into_iter().flatten();
            pending.extend(linked.map(|&other| (Position::Index(other), integer)));
        }
    }
    uses
}

/// The values of the bound variable at which the trigger uses an integer that the query uses too.
fn match_trigger(
    theory: &mut Theory,
    universal: &Universal,
    uses: &BTreeMap<Position, BTreeSet<Term>>,
) -> Vec<Term> {
    let subterms = theory.terms.subterms(&[universal.trigger]);
    let patterns: Vec<_> = subterms.iter().flat_map(|&term| list_uses(theory, term)).collect();
    let (terms, mut indices) = (&mut theory.terms, Vec::new());
    for (position, pattern) in patterns {
        let summands = terms.linear(pattern).summands;
        let Some((_, factor)) = summands.iter().find(|summand| summand.0 == universal.index) else {
            continue;
        };
        let offset =
            terms.weighted_sum([(pattern, IBig::ONE), (universal.index, -factor)], IBig::ZERO);
        let factor = terms.int(factor.clone());
        for &integer in uses.get(&position).into_iter().flatten() {
            let distance = terms.sub(integer, offset);
            indices.push(terms.div_floor(distance, factor));
        }
    }
    indices
}
