//! The identities of float operators. Each holds bit for bit, on NaN and signed zeros too.

use lockstep_floats::{FloatTerms, Operation};
use lockstep_ir::{Comparison, FloatType, MathFunction};
use lockstep_solver::Term;

use crate::theory::integer::{self, has_at_most_bits};
use crate::{Operator, Theory};

impl Theory {
    /// The term of a float constant.
    pub(crate) fn float(&mut self, value: f64) -> Term {
        self.terms.int(value.to_bits())
    }

    /// The value of a term that is a float constant.
    pub fn as_float(&self, term: Term) -> Option<f64> {
        u64::try_from(self.terms.as_int(term)?).ok().map(f64::from_bits)
    }

    /// A simpler term for an application.
    pub(crate) fn simplify_float(
        &mut self,
        operator: &Operator,
        arguments: &[Term],
    ) -> Option<Term> {
        if let Some(folded) = self.fold_float(operator, arguments) {
            return Some(folded);
        }
        match (operator, arguments) {
            (Operator::IsFinite, &[a]) => self.exact_integer(a).map(|_| Term::TRUE),
            (Operator::Truncate, &[a]) => self.exact_integer(a),
            (Operator::Narrow, &[a]) => {
                let integer = self.exact_integer(a)?;
                Some(self.number(Operator::IntToFloat(FloatType::Single), &[integer]))
            }
            _ => {
                let operation = operation(operator)?;
                self.compare_as_integers(operation, arguments)
                    .or_else(|| lockstep_floats::rewrite(self, operation, arguments))
            }
        }
    }

    /// A comparison of converted integers with each other, or with a constant.
    fn compare_as_integers(&mut self, test: Operation, operands: &[Term]) -> Option<Term> {
        let (comparison, roundings) = match test {
            Operation::Less => (Comparison::Less, [MathFunction::Floor, MathFunction::Ceil]),
            Operation::AtMost => {
                (Comparison::LessOrEqual, [MathFunction::Ceil, MathFunction::Floor])
            }
            Operation::Equal => {
                let below = self.compare_as_integers(Operation::AtMost, operands)?;
                let above =
                    self.compare_as_integers(Operation::AtMost, &[operands[1], operands[0]])?;
                return Some(self.terms.and(below, above));
            }
            Operation::Arithmetic(..) | Operation::Math(..) => return None,
        };
        let [a, b] = [0, 1].map(|at| match self.as_float(operands[at]) {
            Some(value) => FloatType::truncate(roundings[at].apply(FloatType::Double, &[value]))
                .map(|integer| self.terms.int(integer)),
            None => self.exact_integer(operands[at]),
        });
        Some(integer::compare(&mut self.terms, comparison, a?, b?))
    }

    fn fold_float(&mut self, operator: &Operator, arguments: &[Term]) -> Option<Term> {
        if let Operator::IntToFloat(ty) = operator {
            return Some(self.float(ty.nearest(self.terms.as_int(arguments[0])?)));
        }
        if let Operator::BitsToFloat(ty) = operator {
            let bits = u64::try_from(self.terms.as_int(arguments[0])?).ok()?;
            let value = match ty {
                FloatType::Single => f32::from_bits(u32::try_from(bits).ok()?).into(),
                FloatType::Double => f64::from_bits(bits),
            };
            return (!value.is_nan()).then(|| self.float(value));
        }
        let values: Vec<_> =
            arguments.iter().map(|&argument| self.as_float(argument)).collect::<Option<_>>()?;
        Some(match (operator, &values[..]) {
            (Operator::Float(op, ty), &[a, b]) => self.float(op.apply(*ty, a, b)),
            (Operator::FloatLess, [a, b]) => self.terms.bool(a < b),
            (Operator::FloatLessOrEqual, [a, b]) => self.terms.bool(a <= b),
            (Operator::FloatEqual, [a, b]) => self.terms.bool(a == b),
            (Operator::Math(function, ty), values) => self.float(function.fold(*ty, values)?),
            (Operator::FloatToBits(ty), &[a]) if !a.is_nan() => match ty {
                FloatType::Single => self.terms.int((a as f32).to_bits()),
                FloatType::Double => self.terms.int(a.to_bits()),
            },
            (Operator::Narrow, &[a]) => self.float(FloatType::Single.round(a)),
            (Operator::IsFinite, [a]) => self.terms.bool(a.is_finite()),
            (Operator::Truncate, &[a]) => {
                self.terms.int(FloatType::truncate(a).unwrap_or_default())
            }
            _ => return None,
        })
    }

    /// `n`, if the term is the integer `n` as a float, and that holds it exactly.
    fn exact_integer(&self, term: Term) -> Option<Term> {
        let (&Operator::IntToFloat(ty), &[n]) = self.application(term)? else { return None };
        has_at_most_bits(&self.terms, n, ty.precision()).then_some(n)
    }
}

impl FloatTerms for Theory {
    type Term = Term;

    fn float(&mut self, value: f64) -> Term {
        self.float(value)
    }

    fn float_constant(&self, term: Term) -> Option<f64> {
        self.as_float(term)
    }

    fn float_operation(&self, term: Term) -> Option<(Operation, &[Term])> {
        let (operator, operands) = self.application(term)?;
        Some((operation(operator)?, operands))
    }

    fn apply_float(&mut self, operation: Operation, operands: &[Term]) -> Term {
        match operation {
            Operation::Arithmetic(op, ty) => self.number(Operator::Float(op, ty), operands),
            Operation::Math(function, ty) => self.number(Operator::Math(function, ty), operands),
            Operation::Less => self.apply_predicate(Operator::FloatLess, operands),
            Operation::AtMost => self.apply_predicate(Operator::FloatLessOrEqual, operands),
            Operation::Equal => self.apply_predicate(Operator::FloatEqual, operands),
        }
    }
}

fn operation(operator: &Operator) -> Option<Operation> {
    Some(match *operator {
        Operator::Float(op, ty) => Operation::Arithmetic(op, ty),
        Operator::Math(function, ty) => Operation::Math(function, ty),
        Operator::FloatLess => Operation::Less,
        Operator::FloatLessOrEqual => Operation::AtMost,
        Operator::FloatEqual => Operation::Equal,
        _ => return None,
    })
}
