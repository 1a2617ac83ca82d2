//! Integer terms as linear expressions. Products, bit operations and division by a variable are opaque.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

use super::{Context, Encoding, Plan};
use crate::arithmetic::{Arithmetic, LinearExpression};
use crate::lemmas::free_value;
use crate::sat::{Circuit, Literal};
use crate::{BitOp, Interval, Node, Term, Terms, Value};

/// A longer expression gets an unknown of its own, or expressions would grow along a chain of operations.
const MAX_INLINED: usize = 4;

pub(crate) struct LinearEncoding {
    arithmetic: Arithmetic,
    expressions: FxHashMap<Term, LinearExpression>,
    /// For a condition and a primitive expression `d`, an expression that equals `ite(condition, d, 0)`.
    guarded: FxHashMap<(Literal, LinearExpression), LinearExpression>,
}

impl Default for LinearEncoding {
    fn default() -> Self {
        let (expressions, guarded) = Default::default();
        Self { arithmetic: Arithmetic::new(), expressions, guarded }
    }
}

impl Encoding for LinearEncoding {
    fn plan(terms: &mut Terms, term: Term) -> Plan {
        match *terms.node(term) {
            Node::Quotient(_, _, b) | Node::Remainder(_, _, b) if terms.as_int(b).is_none() => {
                Plan::Opaque
            }
            Node::Remainder(_, a, b) => Plan::From(vec![a, terms.div_floor(a, b)]),
            Node::Product(_) | Node::Bitwise(BitOp::And, ..) => Plan::Opaque,
            Node::Bitwise(op, bits, a, b) => {
                let both = terms.bitwise(BitOp::And, bits, a, b);
                let overlap = if op == BitOp::Or { -1 } else { -2 };
                let summands = [(a, 1), (b, 1), (both, overlap)].map(|(t, k)| (t, IBig::from(k)));
                Plan::Same(terms.weighted_sum(summands, IBig::ZERO))
            }
            _ => Plan::From(terms.children(term)),
        }
    }

    fn encode(&mut self, context: &mut Context, term: Term, plan: &Plan) -> Result<(), Exhausted> {
        let Context { terms, circuit, literals, budget } = context;
        let constant = |term: &Term| terms.as_int(*term).expect("the plan checked the divisor");
        let expression = match (plan, terms.node(term)) {
            (Plan::Opaque, _) => match free_value(terms, term) {
                Value::Int(start) => self.arithmetic.add_unknown_at(&start),
                _ => unreachable!("not an integer"),
            },
            (Plan::Same(other), _) => self.shortened(circuit, self.expressions[other].clone()),
            (_, Node::Int(value)) => LinearExpression::default().shifted(value),
            (_, Node::Sum(sum)) => {
                let (mut summands, mut constant) = (Vec::new(), sum.constant.clone());
                for (summand, factor) in &sum.summands {
                    let expression = &self.expressions[summand];
                    summands
                        .extend(expression.summands.iter().map(|(part, k)| (*part, k * factor)));
                    constant += &expression.constant * factor;
                }
                LinearExpression::new(summands, constant)
            }
            (_, Node::Quotient(_, a, b)) => {
                let quotient = self.arithmetic.add_unknown();
                let remainder = self.expressions[a].clone().plus(&-constant(b), &quotient);
                let range = Interval::new(0, constant(b) - IBig::ONE);
                self.arithmetic.constrain(circuit, Literal::TRUE, &remainder, &range);
                quotient
            }
            (Plan::From(parts), Node::Remainder(_, a, b)) => {
                let remainder =
                    self.expressions[a].clone().plus(&-constant(b), &self.expressions[&parts[1]]);
                self.shortened(circuit, remainder)
            }
            (_, Node::Ite(condition, a, b)) => {
                let choice = self.choice(circuit, literals[condition], *a, *b);
                // A minimum is below both its operands, whichever one it is.
                if let Some(gap) = extremum(terms, *condition, *a, *b) {
                    for operand in [a, b] {
                        let expression = choice.clone().minus(&self.expressions[operand]);
                        self.arithmetic.constrain(circuit, Literal::TRUE, &expression, &gap);
                    }
                }
                choice
            }
            (_, node) => unreachable!("{node:?} has no linear plan"),
        };
        let (bounds, size) = (terms.bounds(term), expression.summands.len() as u64);
        if !matches!(terms.node(term), Node::Sum(sum) if terms.linear_bounds(sum) == *bounds) {
            self.arithmetic.constrain(circuit, Literal::TRUE, &expression, bounds);
        }
        self.expressions.insert(term, expression);
        // Running out here would lose no work, but the term would be encoded a second time.
        let _ = budget.consume_steps(4 * size).and(self.arithmetic.flush_steps(budget));
        Ok(())
    }

    fn non_positive(&mut self, context: &mut Context, term: Term) -> Result<Literal, Exhausted> {
        Ok(self.arithmetic.at_most(context.circuit, &self.expressions[&term], &IBig::ZERO))
    }

    fn is_zero(&mut self, context: &mut Context, term: Term) -> Result<Literal, Exhausted> {
        let [non_positive, negative] = [IBig::ZERO, IBig::NEG_ONE].map(|limit| {
            self.arithmetic.at_most(context.circuit, &self.expressions[&term], &limit)
        });
        Ok(context.circuit.and(non_positive, !negative))
    }

    fn solve(
        &mut self,
        circuit: &mut Circuit,
        assumptions: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        circuit.solve(&mut self.arithmetic, assumptions, budget)
    }

    fn value(&self, _: &Circuit, term: Term) -> IBig {
        self.arithmetic.value(&self.expressions[&term])
    }
}

impl LinearEncoding {
    /// Choices on one condition whose branches differ by multiples of one expression share an unknown,
    /// so that `min(a, b) + max(a, b) = a + b` needs no case split.
    fn choice(
        &mut self,
        circuit: &mut Circuit,
        condition: Literal,
        then: Term,
        otherwise: Term,
    ) -> LinearExpression {
        let (mut then, mut otherwise) =
            (self.expressions[&then].clone(), self.expressions[&otherwise].clone());
        if !condition.is_positive() {
            std::mem::swap(&mut then, &mut otherwise);
        }
        let condition = Literal::positive(condition.variable());
        if condition == Literal::TRUE {
            return self.shortened(circuit, then);
        }
        let (factor, difference) = then.clone().minus(&otherwise).factored();
        let key = (condition, difference);
        if let Some(guarded) = self.guarded.get(&key) {
            return self.shortened(circuit, otherwise.plus(&factor, guarded));
        }
        let choice = self.arithmetic.add_unknown();
        self.equate(circuit, condition, &choice, &then);
        self.equate(circuit, !condition, &choice, &otherwise);
        if (&factor * &factor).is_one() {
            self.guarded.insert(key, choice.clone().minus(&otherwise).scaled(&factor));
        }
        choice
    }

    fn shortened(
        &mut self,
        circuit: &mut Circuit,
        expression: LinearExpression,
    ) -> LinearExpression {
        if expression.summands.len() <= MAX_INLINED {
            return expression;
        }
        let name = self.arithmetic.add_unknown();
        self.equate(circuit, Literal::TRUE, &name, &expression);
        name
    }

    fn equate(
        &mut self,
        circuit: &mut Circuit,
        guard: Literal,
        a: &LinearExpression,
        b: &LinearExpression,
    ) {
        self.arithmetic.constrain(circuit, guard, &a.clone().minus(b), &Interval::new(0, 0));
    }
}

/// If a choice is the minimum or the maximum of its branches, the range of its gap to either.
fn extremum(terms: &Terms, condition: Term, then: Term, otherwise: Term) -> Option<Interval> {
    let Node::NonPositive(tested) = *terms.node(condition) else { return None };
    let (factor, difference) = terms.difference(then, otherwise).factored();
    let offset = terms.linear(tested).minus(&difference);
    let compares_branches = offset.is_constant() && Interval::new(0, 1).contains(&offset.constant);
    compares_branches.then(|| Interval::at_most(0).scale(&factor))
}
