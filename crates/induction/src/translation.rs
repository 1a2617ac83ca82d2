//! Translates terms into the language of facts, given the quantity that each variable stands for.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_certificate::{Fact, Function, Operation, Polynomial, Quantity};
use lockstep_solver::{BitOp, Node, Rounding, Sort, Term};
use lockstep_symbolic::{Operator, Theory};

/// The most nodes in one fact. A fact is a tree, so a shared term counts at each use.
const MAX_NODE_COUNT: usize = 400;

/// The translation of one fact. It fails on a variable without a quantity, and on too large a term.
pub(crate) struct Translator<'a> {
    theory: &'a Theory,
    quantities: &'a BTreeMap<Term, Quantity>,
    node_count: usize,
}

impl<'a> Translator<'a> {
    pub(crate) fn new(theory: &'a Theory, quantities: &'a BTreeMap<Term, Quantity>) -> Self {
        Self { theory, quantities, node_count: 0 }
    }

    pub(crate) fn translate_fact(&mut self, term: Term) -> Option<Fact> {
        Some(match *self.visit_node(term)? {
            Node::Bool(value) => Fact::Zero(Polynomial::constant(!value)),
            Node::NonPositive(sum) => Fact::NonPositive(self.translate_sum(sum)?),
            Node::IsZero(sum) => Fact::Zero(self.translate_sum(sum)?),
            Node::Not(operand) => self.translate_fact(operand)?.negated(),
            Node::And(ref operands) => Fact::All(
                operands
                    .iter()
                    .map(|&operand| self.translate_fact(operand))
                    .collect::<Option<_>>()?,
            ),
            Node::Equal(left, right) if self.theory.terms.sort(left) == Sort::Bool => {
                let [left, right] = [self.translate_fact(left)?, self.translate_fact(right)?];
                Fact::All(vec![left.clone().given(right.clone()), right.given(left)])
            }
            Node::Ite(condition, then, otherwise) => {
                let condition = self.translate_fact(condition)?;
                Fact::All(vec![
                    self.translate_fact(then)?.given(condition.clone()),
                    self.translate_fact(otherwise)?.given(condition.negated()),
                ])
            }
            _ => Fact::Zero(self.translate_quantity(term)?.into()).negated(),
        })
    }

    pub(crate) fn translate_sum(&mut self, term: Term) -> Option<Polynomial> {
        match self.visit_node(term)? {
            Node::Int(value) => Some(Polynomial::constant(value.clone())),
            Node::Sum(sum) => sum.summands.iter().try_fold(
                Polynomial::constant(sum.constant.clone()),
                |total, (term, factor)| {
                    Some(total.plus_multiple(&self.translate_sum(*term)?, factor))
                },
            ),
            Node::Product(factors) => {
                let factors = factors.iter().map(|&factor| self.translate_quantity(factor));
                Some(Polynomial::default().plus(factors.collect::<Option<_>>()?, IBig::ONE))
            }
            _ => self.translate_quantity(term).map(Polynomial::from),
        }
    }

    pub(crate) fn translate_quantity(&mut self, term: Term) -> Option<Quantity> {
        let node = self.visit_node(term)?;
        let operation = match (node, self.theory.application(term)) {
            (Node::Variable(_), _) => return self.quantities.get(&term).cloned(),
            _ if self.theory.terms.sort(term) == Sort::Array => return None,
            (&Node::Ite(condition, then, otherwise), _) => {
                let values = [self.translate_sum(then)?, self.translate_sum(otherwise)?];
                return Some(Quantity::Choice(Box::new(self.translate_fact(condition)?), values));
            }
            (&Node::Select(array, index), _) | (_, Some((Operator::Cell(_), &[array, index]))) => {
                return Some(self.translate_quantity(array)?.at(self.translate_sum(index)?));
            }
            // These name a procedure by its position in one arena.
            (_, Some((Operator::Open(..) | Operator::Call(_) | Operator::Output(..), _))) => {
                return None;
            }
            (&Node::Apply(sort_key, _), Some((operator, _))) => {
                Operation::Function(Box::new(Function { operator: operator.clone(), sort_key }))
            }
            (Node::Quotient(Rounding::Floor, ..), _) => Operation::FloorQuotient,
            (Node::Quotient(Rounding::Trunc, ..), _) => Operation::TruncatedQuotient,
            (Node::Remainder(Rounding::Floor, ..), _) => Operation::FloorRemainder,
            (Node::Remainder(Rounding::Trunc, ..), _) => Operation::TruncatedRemainder,
            (&Node::Bitwise(BitOp::And, width, ..), _) => Operation::And(width),
            (&Node::Bitwise(BitOp::Or, width, ..), _) => Operation::Or(width),
            (&Node::Bitwise(BitOp::Xor, width, ..), _) => Operation::Xor(width),
            _ => return None,
        };
        let operands = node.children().map(|operand| {
            (self.theory.terms.sort(operand) == Sort::Int).then(|| self.translate_sum(operand))?
        });
        Some(Quantity::Operation(Box::new(operation), operands.collect::<Option<_>>()?))
    }

    fn visit_node(&mut self, term: Term) -> Option<&'a Node> {
        self.node_count += 1;
        (self.node_count <= MAX_NODE_COUNT).then(|| self.theory.terms.node(term))
    }
}
