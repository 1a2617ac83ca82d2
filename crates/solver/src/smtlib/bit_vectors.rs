//! Numbers as signed bit vectors of one width, for a query about bits whose terms are all bounded.
//!
//! The width holds the value of every term, so arithmetic modulo its power of two is exact.

use dashu_int::IBig;

use super::{NumberSyntax, get_connective, name};
use crate::integer::{bit_length, mod_floor, power_of_two};
use crate::{BitOp, Node, Sort, Term, Terms};

/// A wider query is left to the integers.
const MAX_WIDTH: usize = 136;

pub(super) struct BitVectors {
    width: usize,
}

impl BitVectors {
    /// The encoding of `subterms`, if one is a bit operation and none is unbounded.
    pub(super) fn for_terms(terms: &Terms, subterms: &[Term]) -> Option<Self> {
        subterms.iter().find(|&&term| matches!(terms.node(term), Node::Bitwise(..)))?;
        let mut width = 2;
        for &term in subterms {
            match (terms.sort(term), terms.node(term)) {
                (Sort::Int, _) => {
                    width = width.max(1 + bit_length(&terms.bounds(term).magnitude()?))
                }
                // An array that is only an argument of functions has no indices or elements.
                (Sort::Array, Node::Variable(_)) | (Sort::Bool, _) => {}
                (Sort::Array, _) => return None,
            }
        }
        (width <= MAX_WIDTH).then_some(Self { width })
    }
}

impl NumberSyntax for BitVectors {
    fn format_prelude(&self) -> String {
        let (sort, zero) = (self.format_sort(), self.format_numeral(&IBig::ZERO));
        let definitions = [
            ("trunc_rem", "a", "(bvsrem a b)"),
            ("floor_rem", "a", "(bvsmod a b)"),
            ("trunc_div", &zero, "(bvsdiv a b)"),
            (
                "floor_div",
                &zero,
                "(ite (= (bvsrem a b) (bvsmod a b)) (bvsdiv a b) (bvnot (bvneg (bvsdiv a b))))",
            ),
        ];
        let define = |(function, by_zero, body)| {
            format!(
                "(define-fun {function} ((a {sort}) (b {sort})) {sort} (ite (= b {zero}) {by_zero} {body}))\n"
            )
        };
        definitions.map(define).concat()
    }

    fn format_sort(&self) -> String {
        format!("(_ BitVec {})", self.width)
    }

    fn format_numeral(&self, value: &IBig) -> String {
        format!("(_ bv{} {})", mod_floor(value, &power_of_two(self.width)), self.width)
    }

    fn get_operators(&self) -> [&'static str; 3] {
        ["bvadd", "bvmul", "bvsle"]
    }

    fn format_bitwise(&self, op: BitOp, _: u32, a: Term, b: Term) -> String {
        format!("(bv{} {} {})", get_connective(op), name(a), name(b))
    }
}
