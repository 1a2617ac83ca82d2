//! The values of each input around which a region changes, so that a picture can show them.
//!
//! They only guide the choice of a window: nothing that is claimed rests on them.

use super::{Input, Instruction, Operator, indices_in};

/// A comparison with more inputs or numbers than this keeps the first, so the work stays linear.
const MAX_TERM_COUNT: usize = 16;

pub(super) fn collect(code: &[Instruction], inputs: &mut [Input]) {
    let mut stack = Vec::new();
    for instruction in code {
        let expression = match *instruction {
            Instruction::Number(number) => LinearExpression {
                numbers: vec![number],
                constant: Some(number),
                ..LinearExpression::default()
            },
            Instruction::Input(position) => LinearExpression {
                terms: vec![(position, 1)],
                constant: Some(0),
                ..LinearExpression::default()
            },
            Instruction::Cell(ref path) => {
                stack.truncate(stack.len() - indices_in(path));
                LinearExpression::default()
            }
            Instruction::Binary(operator) => {
                let (right, left) = (stack.pop().unwrap_or_default(), stack.pop());
                LinearExpression::combine(operator, left.unwrap_or_default(), right, inputs)
            }
        };
        stack.push(expression);
    }
    stack.into_iter().for_each(|condition| condition.note_zero(inputs));
    for input in inputs {
        // This form of sorting is the one that the page has already.
        input.constants.sort_by_cached_key(|&constant| constant);
        input.constants.dedup();
    }
}

/// What an expression is made of, down to its comparisons.
#[derive(Default)]
struct LinearExpression {
    /// Inputs by position, with coefficients that mean something only if it is linear.
    terms: Vec<(usize, i128)>,
    /// Its constant term, if it is linear.
    constant: Option<i128>,
    numbers: Vec<i128>,
}

impl LinearExpression {
    fn combine(operator: Operator, left: Self, right: Self, inputs: &mut [Input]) -> Self {
        match (operator, left.value(), right.value()) {
            (Operator::And | Operator::Or, ..) => {
                [left, right].into_iter().for_each(|condition| condition.note_zero(inputs));
                Self::default()
            }
            _ if operator.is_comparison() => {
                left.plus(right.times(-1)).note_zero(inputs);
                Self::default()
            }
            (_, a @ Some(_), b @ Some(_)) => {
                let constant = operator.apply(a, b);
                Self { terms: Vec::new(), constant, numbers: Vec::from_iter(constant) }
            }
            (Operator::Add, ..) => left.plus(right),
            (Operator::Subtract, ..) => left.plus(right.times(-1)),
            (Operator::Multiply, Some(factor), _) => right.times(factor),
            (Operator::Multiply, _, Some(factor)) => left.times(factor),
            _ => Self { constant: None, ..left.plus(right) },
        }
    }

    fn value(&self) -> Option<i128> {
        self.constant.filter(|_| self.terms.is_empty())
    }

    fn plus(mut self, other: Self) -> Self {
        self.constant = Operator::Add.apply(self.constant, other.constant);
        for (position, factor) in other.terms {
            match self.terms.iter_mut().find(|(known, _)| *known == position) {
                Some((_, sum)) => *sum = sum.saturating_add(factor),
                None => self.terms.push((position, factor)),
            }
        }
        self.terms.truncate(MAX_TERM_COUNT);
        self.numbers.extend(other.numbers);
        self.numbers.truncate(MAX_TERM_COUNT);
        self
    }

    fn times(mut self, factor: i128) -> Self {
        self.constant = Operator::Multiply.apply(self.constant, Some(factor));
        self.terms.iter_mut().for_each(|(_, own)| *own = own.saturating_mul(factor));
        self
    }

    /// Notes that the region changes where this is zero.
    fn note_zero(self, inputs: &mut [Input]) {
        for (position, factor) in self.terms {
            let constants = &mut inputs[position].constants;
            match self.constant {
                Some(constant) => {
                    constants.extend(constant.checked_div(factor).and_then(i128::checked_neg))
                }
                None => constants.extend(&self.numbers),
            }
        }
    }
}
