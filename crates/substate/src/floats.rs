//! Floats are uninterpreted, but for constant folding, exact integers and the shared rewrites.

use lockstep_domains::Interval;
use lockstep_floats::{FloatTerms, Operation};
use lockstep_ir::FloatType;

use crate::term::{Operator, Term, Terms};

impl Terms<'_> {
    /// A float constant.
    pub fn float(&mut self, value: f64) -> Term {
        self.node_of(Operator::Float(FloatType::Double.round(value).to_bits()), &[])
    }

    /// The value of a float constant.
    pub fn float_constant(&self, term: Term) -> Option<f64> {
        match self.application(term)? {
            (Operator::Float(bits), _) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The integer that a float is, if it is a whole constant or a conversion that never rounds.
    pub fn exact_integer(&mut self, float: Term) -> Option<Term> {
        if let Some(value) = self.float_constant(float) {
            let integer = FloatType::truncate(value)
                .filter(|integer| FloatType::Double.nearest(integer) == value)?;
            return Some(self.int(integer));
        }
        let (Operator::IntToFloat(ty), &[value]) = self.application(float)? else { return None };
        let limit = 1i64 << ty.precision();
        self.range(value).is_within(&Interval::new(-limit, limit)).then_some(value)
    }

    pub(crate) fn simplify_float(&mut self, operator: Operator, operands: &[Term]) -> Option<Term> {
        let values: Option<Vec<_>> =
            operands.iter().map(|&operand| self.float_constant(operand)).collect();
        if let Some(values) = values {
            return self.fold(operator, &values);
        }
        match (operator, operands) {
            (Operator::IntToFloat(ty), &[value]) => {
                Some(self.float(ty.nearest(self.constant(value)?)))
            }
            (Operator::Truncate, &[value]) => self.exact_integer(value),
            (Operator::Finite, &[value]) => self.exact_integer(value).map(|_| Term::ONE),
            (Operator::FloatLess, &[a, b]) if a == b => Some(Term::ZERO),
            _ => lockstep_floats::rewrite(self, operation(operator)?, operands),
        }
    }

    fn fold(&mut self, operator: Operator, values: &[f64]) -> Option<Term> {
        Some(match (operator, values) {
            (Operator::FloatArithmetic(op, ty), &[a, b]) => self.float(op.apply(ty, a, b)),
            (Operator::Math(function, ty), _) => self.float(function.fold(ty, values)?),
            (Operator::Narrow, &[a]) => self.float(FloatType::Single.round(a)),
            (Operator::Truncate, &[a]) => self.int(FloatType::truncate(a).unwrap_or_default()),
            (Operator::Finite, &[a]) => Term::from_bool(a.is_finite()),
            (Operator::FloatLess, &[a, b]) => Term::from_bool(a < b),
            (Operator::FloatAtMost, &[a, b]) => Term::from_bool(a <= b),
            (Operator::FloatEqual, &[a, b]) => Term::from_bool(a == b),
            _ => return None,
        })
    }
}

impl FloatTerms for Terms<'_> {
    type Term = Term;

    fn float(&mut self, value: f64) -> Term {
        self.float(value)
    }

    fn float_constant(&self, term: Term) -> Option<f64> {
        self.float_constant(term)
    }

    fn float_operation(&self, term: Term) -> Option<(Operation, &[Term])> {
        let (operator, operands) = self.application(term)?;
        Some((operation(operator)?, operands))
    }

    fn apply_float(&mut self, operation: Operation, operands: &[Term]) -> Term {
        let operator = match operation {
            Operation::Arithmetic(op, ty) => Operator::FloatArithmetic(op, ty),
            Operation::Math(function, ty) => Operator::Math(function, ty),
            Operation::Less => Operator::FloatLess,
            Operation::AtMost => Operator::FloatAtMost,
            Operation::Equal => Operator::FloatEqual,
        };
        self.apply(operator, operands)
    }
}

fn operation(operator: Operator) -> Option<Operation> {
    Some(match operator {
        Operator::FloatArithmetic(op, ty) => Operation::Arithmetic(op, ty),
        Operator::Math(function, ty) => Operation::Math(function, ty),
        Operator::FloatLess => Operation::Less,
        Operator::FloatAtMost => Operation::AtMost,
        Operator::FloatEqual => Operation::Equal,
        _ => return None,
    })
}
