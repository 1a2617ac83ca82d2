//! A sub-state, and what it knows of integers.
//!
//! It stands for every assignment of values to its slots that some valuation of the symbols gives,
//! while the numeric element, the facts and the known values all hold. Dropping any of those three
//! is always sound. Facts are the paper's guards: they remember how each condition came out, in any
//! domain, so that the other version's same condition branches the same way.

use std::collections::BTreeMap;
use std::rc::Rc;

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_domains::{Constraint, Dim, Interval, LinearExpression};

use crate::numeric::{Numeric, NumericDomain};
use crate::range::{self, Range};
use crate::substitute::Substitution;
use crate::term::{Operator, Term, Terms};

/// How many consequences of one assumption are followed up. The rest are dropped.
const MAX_CONSEQUENCES: usize = 512;

/// A location that holds a value: a variable, an object's contents, a trace, or an input as it started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub usize);

/// A predicate on an integer.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    /// Whether it is zero.
    Zero(Term),
    /// Whether it is zero or less.
    AtMostZero(Term),
}

impl Condition {
    /// The integer, and its values that give this truth value.
    fn values(self, truth_value: bool) -> (Term, Range) {
        match (self, truth_value) {
            (Self::Zero(term), true) => (term, Range::zero()),
            (Self::Zero(term), false) => (term, Range::non_zero()),
            (Self::AtMostZero(term), true) => (term, Interval::at_most(0).into()),
            (Self::AtMostZero(term), false) => (term, Interval::at_least(1).into()),
        }
    }
}

/// A set of joint states that is convex but for its excluded values and uninterpreted functions.
#[derive(Clone, Debug)]
pub struct SubState {
    pub(crate) slots: Vec<Term>,
    pub(crate) numeric: Numeric,
    /// The values of linear expressions, by [direction](range::direction).
    pub(crate) facts: Rc<BTreeMap<Term, Range>>,
    /// Atoms that an equality has replaced everywhere, in case they are computed again.
    pub(crate) known: Rc<BTreeMap<Term, Term>>,
    pub(crate) is_empty: bool,
}

impl std::ops::Index<Slot> for SubState {
    type Output = Term;

    fn index(&self, slot: Slot) -> &Term {
        &self.slots[slot.0]
    }
}

impl std::ops::IndexMut<Slot> for SubState {
    fn index_mut(&mut self, slot: Slot) -> &mut Term {
        &mut self.slots[slot.0]
    }
}

impl SubState {
    /// A state in which every slot holds [nothing](Term::NOTHING).
    pub fn new(slots: usize, domain: NumericDomain) -> Self {
        let (facts, known) = Default::default();
        let slots = vec![Term::NOTHING; slots];
        Self { slots, numeric: Numeric::top(domain), facts, known, is_empty: false }
    }

    /// An operator applied to operands, simplified by all that this state knows.
    pub fn apply(&self, terms: &mut Terms<'_>, operator: Operator, operands: &[Term]) -> Term {
        let term = match operator {
            Operator::Load(_) | Operator::Initialised(_) => {
                let bounds =
                    |terms: &Terms<'_>, expression: &_| self.range(terms, expression).interval;
                terms.read(operator, operands[0], operands[1], &bounds)
            }
            _ => terms.apply(operator, operands),
        };
        if let Some(&value) = self.known.get(&term) {
            return value;
        }
        let simpler = match (operator, terms.application(term)) {
            (Operator::Wrap(_), _) => self.unwrapped(terms, term),
            (_, Some((Operator::Fits(ty), &[value]))) => {
                let fits = self.stays_within(terms, value, &ty.range().to_exact());
                (fits || self.fits_as_index(terms, value, ty)).then_some(Term::ONE)
            }
            (
                _,
                Some((
                    test @ (Operator::FloatLess | Operator::FloatAtMost | Operator::FloatEqual),
                    &[a, b],
                )),
            ) => self.implied_order(terms, test, a, b).map(Term::from_bool),
            _ => None,
        };
        simpler.unwrap_or(term)
    }

    /// Records that a value is small if it is a remainder by a constant, which its linear expression hides.
    pub fn bound_remainder(&mut self, terms: &mut Terms<'_>, value: Term) {
        let Some((dividend, divisor)) = terms.remainder_parts(value) else { return };
        let is_natural = self.bounds(terms, dividend).lo >= Some(IBig::ZERO);
        let maximum = divisor.abs() - IBig::ONE;
        let values = Interval::new(if is_natural { IBig::ZERO } else { -&maximum }, maximum);
        let (direction, scaling) = range::direction(&terms.expression(value));
        self.add_fact(terms.linear(direction), &Range::from(values).preimage(&scaling));
    }

    /// The truth value of a condition, if it is the same in every state here.
    pub fn decide(&self, terms: &Terms<'_>, condition: Condition) -> Option<bool> {
        let values = self.range(terms, &terms.expression(condition.values(true).0));
        [true, false]
            .into_iter()
            .find(|&truth_value| values.is_within(&condition.values(truth_value).1))
    }

    /// The part of this state in which a condition has this truth value, unless that is empty.
    pub fn assuming(
        mut self,
        terms: &mut Terms<'_>,
        condition: Condition,
        truth_value: bool,
    ) -> Option<Self> {
        let (term, values) = condition.values(truth_value);
        self.restrict(terms, vec![(terms.expression(term), values)]);
        self.remove_needless_wraps(terms, term);
        (!self.is_empty).then_some(self)
    }

    /// Whether two terms are equal in every state here.
    pub fn are_equal(&self, terms: &Terms<'_>, a: Term, b: Term) -> bool {
        a == b
            || terms.is_int(a)
                && terms.is_int(b)
                && self.range(terms, &(terms.expression(a) - terms.expression(b))) == Range::zero()
    }

    /// Bounds on an integer.
    pub fn bounds(&self, terms: &Terms<'_>, term: Term) -> Interval {
        self.range(terms, &terms.expression(term)).interval
    }

    /// The value nearest to zero that an integer may have.
    pub fn simplest(&self, terms: &Terms<'_>, term: Term) -> Option<IBig> {
        self.range(terms, &terms.expression(term)).simplest()
    }

    /// The terms on which a condition has been assumed.
    pub fn constrained(&self) -> impl Iterator<Item = Term> {
        self.facts.keys().chain(self.known.keys()).copied()
    }

    /// Every value that an expression may have here.
    pub(crate) fn range(&self, terms: &Terms<'_>, expression: &LinearExpression) -> Range {
        if let Some(value) = expression.as_constant() {
            return Interval::new(value.clone(), value.clone()).into();
        }
        terms.consume_steps(6 + 4 * expression.summands.len());
        let interval = expression.evaluate_bounds(|atom| self.atom_bounds(terms, Term::of(atom)));
        let values =
            Range::from(interval.intersect(&self.numeric.bounds(expression, &terms.budget)));
        let (direction, scaling) = range::direction(expression);
        match terms.find_linear(direction).and_then(|direction| self.facts.get(&direction)) {
            Some(fact) => {
                terms.consume_steps(fact.excluded_values.len());
                values.meet(&fact.image(&scaling))
            }
            None => values,
        }
    }

    fn atom_bounds(&self, terms: &Terms<'_>, atom: Term) -> Interval {
        let own = terms.range(atom).clone();
        match self.facts.get(&atom) {
            Some(fact) => own.intersect(&fact.interval),
            None => own,
        }
    }

    /// Whether an integer stays in an interval as wide as a type. The numeric domain has no type
    /// limits, so `i + 1` is bounded by adding one fact, such as `i < n`, to the limits of `n`.
    pub(crate) fn stays_within(
        &self,
        terms: &Terms<'_>,
        value: Term,
        type_range: &Interval,
    ) -> bool {
        let expression = terms.expression(value);
        let mut bounds = self.range(terms, &expression).interval;
        for (&direction, fact) in self.facts.iter() {
            if bounds.is_within(type_range) {
                break;
            }
            terms.consume_steps(1);
            let mut atoms = terms.operands(direction).map(Term::dim);
            let Some((atom, own)) =
                atoms.find_map(|atom| Some((atom, expression.coefficient(atom)?)))
            else {
                continue;
            };
            let direction = terms.expression(direction);
            let Some(factor) = direction.coefficient(atom).map(|theirs| own / theirs) else {
                continue;
            };
            let part = LinearExpression::term(factor.clone(), atom)
                .evaluate_bounds(|_| fact.interval.clone());
            let rest = self.range(terms, &(expression.clone() - direction * factor)).interval;
            bounds = bounds.intersect(&part.add(&rest));
        }
        bounds.is_within(type_range)
    }

    /// The operand of a wrap that changes nothing here.
    fn unwrapped(&self, terms: &Terms<'_>, term: Term) -> Option<Term> {
        let (Operator::Wrap(ty), &[value]) = terms.application(term)? else { return None };
        let fits = self.stays_within(terms, value, &ty.range().to_exact());
        (fits || self.fits_as_index(terms, value, ty)).then_some(value)
    }

    /// Makes `n - 1` one term, whether it was computed before the test `n > 0` or after it.
    pub(crate) fn remove_needless_wraps(&mut self, terms: &mut Terms<'_>, tested: Term) {
        let tested = terms.expression(tested);
        let is_affected = |value| {
            terms.expression(value).variables().any(|dim| tested.coefficient(dim).is_some())
        };
        let equalities = self.slots.iter().filter_map(|&term| match terms.application(term)? {
            (Operator::Wrap(_), &[value]) if is_affected(value) => Some((
                terms.expression(term) - terms.expression(self.unwrapped(terms, term)?),
                Range::zero(),
            )),
            _ => None,
        });
        let equalities = equalities.collect();
        self.restrict(terms, equalities);
    }

    /// What earlier comparisons of the same two floats say about this one.
    fn implied_order(&self, terms: &Terms<'_>, test: Operator, a: Term, b: Term) -> Option<bool> {
        const LESS: u8 = 1;
        const EQUAL: u8 = 2;
        const GREATER: u8 = 4;
        const UNORDERED: u8 = 8;
        let tests = [
            (Operator::FloatLess, [a, b], LESS),
            (Operator::FloatLess, [b, a], GREATER),
            (Operator::FloatAtMost, [a, b], LESS | EQUAL),
            (Operator::FloatAtMost, [b, a], GREATER | EQUAL),
            (Operator::FloatEqual, [a.min(b), a.max(b)], EQUAL),
        ];
        let mut possible = LESS | EQUAL | GREATER | UNORDERED;
        for (operator, operands, orders) in tests {
            match terms.find(operator, &operands).and_then(|atom| self.known.get(&atom)) {
                Some(&Term::ONE) => possible &= orders,
                Some(&Term::ZERO) => possible &= !orders,
                _ => {}
            }
        }
        let required = tests.iter().find(|entry| entry.0 == test)?.2;
        (possible & required == 0 || possible & !required == 0).then_some(possible & required != 0)
    }

    /// Keeps the states in which each form lies in its range, and follows up the equalities.
    pub(crate) fn restrict(
        &mut self,
        terms: &mut Terms<'_>,
        mut pending: Vec<(LinearExpression, Range)>,
    ) {
        for _ in 0..pending.len() + MAX_CONSEQUENCES {
            let Some((expression, values)) = pending.pop().filter(|_| !self.is_empty) else {
                return;
            };
            if let Some(value) = expression.as_constant() {
                self.is_empty = !values.contains(value);
                continue;
            }
            let (direction, scaling) = range::direction(&expression);
            let required = values.preimage(&scaling);
            let before = self.range(terms, &direction);
            let after = before.clone().meet(&required);
            if after.interval.is_empty() {
                self.is_empty = true;
            } else if let Some(value) = after.interval.as_point()
                && let Some((atom, value)) = solve(terms, direction.clone() - value.clone())
            {
                self.replace(terms, atom, value, &mut pending);
            } else {
                // An end that only the state gave is left out: it may be the limit of a type.
                let moved = |before: Option<IBig>, after: Option<IBig>, required: &Option<IBig>| {
                    if before == after { required.clone() } else { after }
                };
                let interval = Interval {
                    lo: moved(before.interval.lo, after.interval.lo, &required.interval.lo),
                    hi: moved(before.interval.hi, after.interval.hi, &required.interval.hi),
                };
                self.constrain(terms, &direction, &interval);
                self.add_fact(terms.linear(direction), &required.meet(&interval.into()));
            }
        }
    }

    pub(crate) fn add_fact(&mut self, direction: Term, values: &Range) {
        let fact = Rc::make_mut(&mut self.facts).entry(direction).or_default();
        *fact = std::mem::take(fact).meet(values);
    }

    /// Adds constraints to the numeric domain.
    pub(crate) fn constrain(
        &mut self,
        terms: &Terms<'_>,
        expression: &LinearExpression,
        values: &Interval,
    ) {
        let mut constraints = Constraint::within(expression, values);
        if !constraints.is_empty() {
            constraints.extend(expression.variables().flat_map(|atom| small_limits(terms, atom)));
            self.numeric.guard_all(&constraints, &terms.budget);
            self.is_empty |= self.numeric.is_bottom();
        }
    }

    /// Replaces an atom by its value everywhere. The facts that this changes join `pending`.
    fn replace(
        &mut self,
        terms: &mut Terms<'_>,
        atom: Term,
        value: Term,
        pending: &mut Vec<(LinearExpression, Range)>,
    ) {
        let before = self.clone();
        terms.consume_steps((self.slots.len() + self.facts.len() + self.known.len()) / 2);
        let mut substitution = Substitution::new(Some(&before));
        substitution.insert(atom, value);
        for slot in &mut self.slots {
            *slot = substitution.apply(terms, *slot);
        }
        for (expression, _) in pending.iter_mut() {
            *expression = substitution.apply_to_expression(terms, expression);
        }
        pending
            .push((terms.expression(value), range::without_type_limits(terms.range(atom)).into()));
        for (&direction, values) in before.facts.range(atom..) {
            let image = substitution.apply(terms, direction);
            if image != direction {
                Rc::make_mut(&mut self.facts).remove(&direction);
                pending.push((terms.expression(image), values.clone()));
            }
        }
        for (&key, &held) in before.known.iter() {
            let images = [key, held].map(|term| substitution.apply(terms, term));
            if images[0] != key {
                Rc::make_mut(&mut self.known).remove(&key);
                pending.push((
                    terms.expression(images[0]) - terms.expression(images[1]),
                    Range::zero(),
                ));
            } else if images[1] != held {
                Rc::make_mut(&mut self.known).insert(key, images[1]);
            }
        }
        if !terms.is_symbol(atom) {
            Rc::make_mut(&mut self.known).insert(atom, value);
        }
        let (mut stale, mut links) = (Vec::new(), Vec::new());
        for dim in self.numeric.dims() {
            let image = substitution.apply(terms, Term::of(dim));
            if image != Term::of(dim) {
                stale.push(dim);
                links.push(Constraint::equal(dim, terms.expression(image)));
            }
        }
        if !stale.is_empty() {
            self.numeric.guard_all(&links, &terms.budget);
            self.numeric.forget(&stale, &terms.budget);
            self.is_empty |= self.numeric.is_bottom();
        }
    }
}

pub(crate) fn small_limits(terms: &Terms<'_>, atom: Dim) -> Vec<Constraint> {
    Constraint::within(atom, &range::without_type_limits(terms.range(Term::of(atom))))
}

/// Solves `expression = 0` for its newest atom that has a unit coefficient and is inside no other.
fn solve(terms: &mut Terms<'_>, expression: LinearExpression) -> Option<(Term, Term)> {
    let (dim, sign) = expression.summands.iter().rev().find(|(dim, factor)| {
        let atom = Term::of(*dim);
        let is_outside = |other| {
            terms.all_subterms(Term::of(other), |subterm| subterm < atom, |subterm| subterm != atom)
        };
        factor.abs().is_one() && expression.variables().filter(|other| other > dim).all(is_outside)
    })?;
    let value = LinearExpression::from(*dim) - expression.clone() * sign.clone();
    Some((Term::of(*dim), terms.linear(value)))
}
