//! Growing the path of one model into a large and simple cube on which a claim still holds.

use std::cmp::Reverse;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Model, Node, Rounding, Solver, Sort, Term, Terms};
use lockstep_symbolic::Start;

use super::cube::{Cube, Literal, Region, Relation, divisors};
use super::print::Printer;
use crate::analysis::{Analysis, Solved};
use crate::search::Goal;

/// Past this many inputs in one hard condition, no simpler way to say it is looked for.
const MAX_HINTED_INPUT_COUNT: usize = 3;

/// Something that is to hold on every input of a cube, unless that is out of scope.
pub(super) struct Claim<'a> {
    start: &'a Start,
    condition: Term,
    /// Holds the inputs that would refute the claim.
    refuter: Solver,
    /// Holds the inputs in scope.
    scope: Term,
}

impl<'a> Claim<'a> {
    pub(super) fn new(analysis: &mut Analysis<'_>, start: &'a Start, goal: &Goal) -> Self {
        let mut refuter = Solver::new();
        refuter.assert(goal.scope);
        refuter.assert(analysis.terms().not(goal.condition));
        Self { start, condition: goal.condition, refuter, scope: goal.scope }
    }

    /// A cube that holds the model, unless the claim there rests on something that has no name in C.
    pub(super) fn cube_around(
        &mut self,
        analysis: &mut Analysis<'_>,
        model: &Model,
        budget: &Budget,
    ) -> Result<Option<Cube>, Exhausted> {
        let path =
            analysis.justify(model, &[self.condition], budget)?.path(&mut analysis.symbolic.theory);
        let mut literals: Vec<_> = path
            .conditions
            .iter()
            .flat_map(|&condition| Literal::of(analysis.terms(), condition))
            .collect();
        let hints = self.hints(analysis.terms(), &Cube::of(literals.clone()), model);
        literals.extend(hints);
        let terms = analysis.terms();
        literals.retain(|literal| {
            divisors(terms, literal.expression).all(|divisor| !model.int(terms, divisor).is_zero())
        });
        let guarded: Vec<_> =
            literals.iter().flat_map(|literal| divisors(terms, literal.expression)).collect();
        for divisor in guarded {
            let is_zero = terms.eq(divisor, Term::ZERO);
            let is_not = terms.not(is_zero);
            literals.extend(Literal::of(terms, is_not));
        }
        let printer = Printer::new(&analysis.symbolic, self.start);
        let sized = Cube::of(literals)
            .literals()
            .into_iter()
            .filter_map(|literal| Some((printer.size_of(&literal)?, literal)));
        let mut sized: Vec<_> = sized.collect();
        // What is hardest to read goes first, if anything can go.
        sized.sort_by_key(|(size, _)| Reverse(*size));
        let literals: Vec<_> = sized.into_iter().map(|(_, literal)| literal).collect();
        if !self.holds_on(analysis, &literals, budget)? {
            return Ok(None);
        }
        let mut best = self.widened(analysis, literals.clone(), budget)?;
        // A hard condition is kept after all where it says more, as "odd" says more than "is 1".
        if literals.iter().any(|literal| !is_simple(analysis.terms(), literal.expression)) {
            let other = self.widened(analysis, literals.into_iter().rev().collect(), budget)?;
            if !includes(analysis, &best, &other, budget)?
                && includes(analysis, &other, &best, budget)?
            {
                best = other;
            }
        }
        // And it goes where a range of its one input says as much, perhaps with a remainder.
        if let [input] = self.inputs_of_complex_expressions(analysis.terms(), &best)[..] {
            let remainders = list_remainders(analysis.terms(), &best, input);
            for remainder in [None].into_iter().chain(remainders.into_iter().map(Some)) {
                let terms = analysis.terms();
                let pin_value = |expression| {
                    let value = terms.int(model.int(terms, expression));
                    let pinned = terms.eq(expression, value);
                    Literal::of(terms, pinned)
                };
                let mut literals: Vec<_> =
                    [input].into_iter().chain(remainder).flat_map(pin_value).collect();
                literals.extend(
                    best.literals()
                        .into_iter()
                        .filter(|literal| is_simple(terms, literal.expression)),
                );
                let mut literals = Cube::of(literals).literals();
                // The remainder is redundant until the range has grown, so it must not be dropped first.
                literals.sort_by_key(|literal| Some(literal.expression) == remainder);
                if self.holds_on(analysis, &literals, budget)? {
                    let range = self.widened(analysis, literals, budget)?;
                    if includes(analysis, &range, &best, budget)? {
                        return Ok(Some(range));
                    }
                }
            }
        }
        Ok(Some(best))
    }

    /// Drops literals, the first ones first, and loosens the rest.
    fn widened(
        &mut self,
        analysis: &mut Analysis<'_>,
        mut literals: Vec<Literal>,
        budget: &Budget,
    ) -> Result<Cube, Exhausted> {
        self.drop_needless(analysis, &mut literals, budget)?;
        for position in 0..literals.len() {
            self.loosen(analysis, &mut literals, position, budget)?;
        }
        Ok(Cube::of(literals))
    }

    /// Adds a cube to a region, merged with any others that it can be.
    pub(super) fn add(
        &mut self,
        analysis: &mut Analysis<'_>,
        region: &mut Region,
        mut cube: Cube,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let mut retained = Vec::new();
        for other in &region.0 {
            let hull = cube.hull(other);
            if hull == cube
                || hull == *other
                || self.holds_on(analysis, &hull.literals(), budget)?
            {
                cube = hull;
            } else {
                retained.push(other.clone());
            }
        }
        retained.push(cube);
        for position in (0..retained.len() - 1).rev() {
            let cube = retained.remove(position);
            let terms = analysis.terms();
            let others = Region(retained.clone()).term(terms);
            let conditions = [cube.term(terms), terms.not(others)];
            if !analysis.refutes(&conditions, budget)? {
                retained.insert(position, cube);
            }
        }
        retained.sort();
        region.0 = retained;
        Ok(())
    }

    /// The literals must also have a value in C, so those that divide need others to exclude zero.
    fn holds_on(
        &mut self,
        analysis: &mut Analysis<'_>,
        literals: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        for literal in literals {
            let own: Vec<_> = divisors(analysis.terms(), literal.expression).collect();
            let depth = own.len();
            for divisor in own {
                let terms = analysis.terms();
                let earlier = literals
                    .iter()
                    .filter(|literal| divisors(terms, literal.expression).count() < depth);
                let guards =
                    [Cube::of(earlier.cloned()).term(terms), terms.eq(divisor, Term::ZERO)];
                if !analysis.refutes(&guards, budget)? {
                    return Ok(false);
                }
            }
        }
        let terms = analysis.terms();
        let assumptions: Vec<_> = literals.iter().map(|literal| literal.term(terms)).collect();
        Ok(matches!(
            Solved::new(self.refuter.check(terms, &assumptions, budget), budget)?,
            Solved::Never
        ))
    }

    /// Drops literals from the front, many at a time for as long as that works.
    fn drop_needless(
        &mut self,
        analysis: &mut Analysis<'_>,
        literals: &mut Vec<Literal>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let (mut position, mut count) = (0, 1);
        while position < literals.len() {
            let end = literals.len().min(position + count);
            let rest = [&literals[..position], &literals[end..]].concat();
            if self.holds_on(analysis, &rest, budget)? {
                (*literals, count) = (rest, count * 2);
            } else if count > 1 {
                count = 1;
            } else {
                position += 1;
            }
        }
        Ok(())
    }

    /// Moves the bound of an input outward as far as the claim holds, by doubling and then halving.
    fn loosen(
        &mut self,
        analysis: &mut Analysis<'_>,
        literals: &mut [Literal],
        position: usize,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let mut step = match literals[position].relation {
            Relation::AtLeast => IBig::NEG_ONE,
            Relation::AtMost => IBig::ONE,
            Relation::Not => return Ok(()),
        };
        if !self.start.cells.contains_key(&literals[position].expression) {
            return Ok(());
        }
        let (original, mut grows) = (literals[position].clone(), true);
        while !step.is_zero() {
            literals[position].bound += &step;
            let holds = self.holds_on(analysis, literals, budget)?;
            if !holds {
                literals[position].bound -= &step;
            }
            grows &= holds;
            step = if grows { step * 2u8 } else { step / 2u8 };
        }
        // A bound that has only moved across inputs that are excluded would puzzle the reader.
        if literals[position] != original {
            let terms = analysis.terms();
            let before = original.term(terms);
            let gained = [self.scope, Cube::of(literals.to_vec()).term(terms), terms.not(before)];
            if analysis.refutes(&gained, budget)? {
                literals[position] = original;
            }
        }
        Ok(())
    }

    /// Simple facts about the model that may replace hard conditions: the signs of their inputs,
    /// and whether their divisions are exact.
    fn hints(&self, terms: &mut Terms, cube: &Cube, model: &Model) -> Vec<Literal> {
        let inputs = self.inputs_of_complex_expressions(terms, cube);
        if inputs.len() > MAX_HINTED_INPUT_COUNT {
            return Vec::new();
        }
        let mut conditions = Vec::new();
        for input in inputs {
            conditions.extend([terms.lt(input, Term::ZERO), terms.eq(input, Term::ZERO)]);
        }
        for part in parts_of_complex_expressions(terms, cube) {
            if let Node::Quotient(_, value, divisor)
            | Node::Remainder(Rounding::Floor, value, divisor) = *terms.node(part)
            {
                let rest = terms.rem_trunc(value, divisor);
                conditions.push(terms.eq(rest, Term::ZERO));
            }
        }
        let as_in_model = |condition| {
            let condition =
                if model.holds(terms, condition) { condition } else { terms.not(condition) };
            Literal::of(terms, condition)
        };
        conditions.into_iter().flat_map(as_in_model).collect()
    }

    fn inputs_of_complex_expressions(&self, terms: &Terms, cube: &Cube) -> Vec<Term> {
        let parts = parts_of_complex_expressions(terms, cube).into_iter();
        parts
            .filter(|term| self.start.cells.contains_key(term) && terms.sort(*term) == Sort::Int)
            .collect()
    }
}

fn includes(
    analysis: &mut Analysis<'_>,
    outer: &Cube,
    inner: &Cube,
    budget: &Budget,
) -> Result<bool, Exhausted> {
    let terms = analysis.terms();
    let (inner, outer) = (inner.term(terms), outer.term(terms));
    let outside = terms.not(outer);
    analysis.refutes(&[inner, outside], budget)
}

/// `input % divisor` for each constant by which a sum in `cube` divides `input` itself.
fn list_remainders(terms: &mut Terms, cube: &Cube, input: Term) -> Vec<Term> {
    let sums =
        cube.0.keys().copied().filter(|&expression| matches!(terms.node(expression), Node::Sum(_)));
    let get_divisor = |part| match *terms.node(part) {
        Node::Quotient(_, value, divisor) if value == input && terms.as_int(divisor).is_some() => {
            Some(divisor)
        }
        _ => None,
    };
    let divisors: Vec<_> =
        terms.subterms(&sums.collect::<Vec<_>>()).into_iter().filter_map(get_divisor).collect();
    divisors.into_iter().map(|divisor| terms.rem_trunc(input, divisor)).collect()
}

fn parts_of_complex_expressions(terms: &Terms, cube: &Cube) -> Vec<Term> {
    let hard: Vec<_> =
        cube.0.keys().copied().filter(|&expression| !is_simple(terms, expression)).collect();
    terms.subterms(&hard)
}

/// Whether an expression is one input or cell, or a sum of plain inputs.
pub(super) fn is_simple(terms: &Terms, expression: Term) -> bool {
    match terms.node(expression) {
        Node::Sum(sum) => {
            sum.summands.iter().all(|(term, _)| matches!(terms.node(*term), Node::Variable(_)))
        }
        node => matches!(node, Node::Variable(_) | Node::Apply(..)),
    }
}
