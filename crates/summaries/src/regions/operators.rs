//! Whether the code divides by a power of two with `/` and `%`, or with `>>` and `&`.

use std::collections::BTreeSet;

use dashu_int::IBig;
use dashu_int::ops::{PowerOfTwo, UnsignedAbs};
use lockstep_ir::{BitOp, Expr, IntOp, Origin, Pair};

/// The constant divisors of the user's code, each with whether it is for a quotient or a remainder.
#[derive(Default)]
pub(super) struct SourceOperators {
    arithmetic: BTreeSet<(bool, IBig)>,
    bitwise: BTreeSet<(bool, IBig)>,
}

impl SourceOperators {
    pub(super) fn from_pair(pair: &Pair) -> Self {
        let mut operators = Self::default();
        let functions = pair.reached_functions().map(|(_, function)| function);
        for function in functions.filter(|function| function.origin == Origin::Source) {
            function
                .expressions()
                .for_each(|root| root.walk(&mut |node| operators.add_expression(node)));
        }
        operators
    }

    /// Whether the code shifts, or masks, by the power of two `divisor`, and never divides by it.
    pub(super) fn prefers_bits(&self, is_quotient: bool, divisor: &IBig) -> bool {
        let key = (is_quotient, divisor.clone());
        divisor.unsigned_abs().is_power_of_two()
            && self.bitwise.contains(&key)
            && !self.arithmetic.contains(&key)
    }

    fn add_expression(&mut self, node: &Expr) {
        let Some(Expr::Int(constant)) = node.operands().nth(1) else { return };
        match node {
            Expr::Arithmetic(op @ (IntOp::Divide | IntOp::Remainder), ..) => {
                self.arithmetic.insert((*op == IntOp::Divide, constant.clone()));
            }
            Expr::Arithmetic(IntOp::ShiftRight, ..) => {
                let divisor = IntOp::ShiftLeft.apply(&IBig::ONE, constant, u64::BITS as usize);
                self.bitwise.extend(divisor.map(|divisor| (true, divisor)));
            }
            Expr::Bits(BitOp::And, ..) => self.bitwise.extend([(false, constant + IBig::ONE)]),
            _ => {}
        }
    }
}
