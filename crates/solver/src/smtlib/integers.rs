//! Numbers as SMT-LIB's unbounded integers, which suits every query.

use dashu_int::IBig;

use super::{NumberSyntax, name};
use crate::integer::is_negative;
use crate::{BitOp, Term};

/// SMT-LIB's own division is Euclidean, and unspecified for a divisor of zero.
const PRELUDE: &str = "\
(define-fun floor_div ((a Int) (b Int)) Int (ite (= b 0) 0 (ite (> b 0) (div a b) (div (- a) (- b)))))
(define-fun trunc_div ((a Int) (b Int)) Int (ite (= b 0) 0 (ite (>= a 0) (div a b) (- (div (- a) b)))))
(define-fun floor_rem ((a Int) (b Int)) Int (ite (= b 0) a (ite (> b 0) (mod a b) (- (mod (- a) (- b))))))
(define-fun trunc_rem ((a Int) (b Int)) Int (ite (= b 0) a (ite (>= a 0) (mod a b) (- (mod (- a) b)))))
";

pub(super) struct Integers;

impl NumberSyntax for Integers {
    fn format_prelude(&self) -> String {
        PRELUDE.into()
    }

    fn format_sort(&self) -> String {
        "Int".into()
    }

    fn format_numeral(&self, value: &IBig) -> String {
        if is_negative(value) { format!("(- {})", -value) } else { value.to_string() }
    }

    fn get_operators(&self) -> [&'static str; 3] {
        ["+", "*", "<="]
    }

    /// The sum of the result's bits. Solvers do far better on this than on conversions to bit vectors.
    fn format_bitwise(&self, op: BitOp, bits: u32, a: Term, b: Term) -> String {
        let connective = super::get_connective(op);
        let bit = |index: u32| {
            let weight = IBig::ONE << index as usize;
            let [a, b] = [a, b].map(|term| format!("(= (mod (div {} {weight}) 2) 1)", name(term)));
            format!(" (ite ({connective} {a} {b}) {weight} 0)")
        };
        format!("(+ 0{})", (0..bits).map(bit).collect::<String>())
    }
}
