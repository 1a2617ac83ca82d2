//! The normal forms that a term can have.

use dashu_int::IBig;

use super::Linear;
use crate::integer;

/// A term in a [`Terms`](super::Terms) arena. A term is greater than all of its subterms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(super) u32);

impl Term {
    /// The Boolean false.
    pub const FALSE: Self = Self(0);
    /// The Boolean true.
    pub const TRUE: Self = Self(1);
    /// The integer 0.
    pub const ZERO: Self = Self(2);
    /// The integer 1.
    pub const ONE: Self = Self(3);

    /// The position in the arena, below [`Terms::len`](super::Terms::len).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An uninterpreted function, or the name of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub(super) u32);

impl Symbol {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The type of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    /// True or false.
    Bool,
    /// An unbounded integer.
    Int,
    /// A total map from integers to integers.
    Array,
}

/// The top of a term. A disjunction is the negation of a conjunction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A Boolean constant.
    Bool(bool),
    /// An integer constant.
    Int(IBig),
    /// A variable of any sort.
    Variable(Symbol),
    /// A linear sum. Only a very long sum is nested in another.
    Sum(Linear),
    /// Two or more factors, in order. A factor is a sum or a product only past a size limit.
    Product(Box<[Term]>),
    /// A quotient, 0 if the divisor is. A constant divisor is at least 2.
    Quotient(Rounding, Term, Term),
    /// A remainder, the dividend if the divisor is 0. A constant divisor is at least 2.
    Remainder(Rounding, Term, Term),
    /// A bit operation on two integers that lie in `0..2^bits`.
    Bitwise(BitOp, u32, Term, Term),
    /// If-then-else of any sort. A choice between constants is a sum over `Ite(c, 1, 0)`.
    Ite(Term, Term, Term),
    /// `t <= 0`. The coefficients of `t` are coprime and the first is positive.
    NonPositive(Term),
    /// `t = 0`. The coefficients of `t` are coprime and the first is positive.
    IsZero(Term),
    /// Equality of two Booleans or of two arrays.
    Equal(Term, Term),
    /// Negation.
    Not(Term),
    /// Two or more conjuncts, in order.
    And(Box<[Term]>),
    /// An uninterpreted function and its arguments.
    Apply(Symbol, Box<[Term]>),
    /// An array and the index read.
    Select(Term, Term),
    /// An array, the index written and the value.
    Store(Term, Term, Term),
    /// The array with one value everywhere.
    ConstantArray(Term),
}

impl Node {
    /// The direct subterms, from left to right.
    pub fn children(&self) -> impl Iterator<Item = Term> + '_ {
        let (mut fixed, mut listed, mut summed) = ([None; 3], &[][..], &[][..]);
        match self {
            Self::Bool(_) | Self::Int(_) | Self::Variable(_) => {}
            Self::Sum(linear) => summed = &linear.summands,
            Self::Product(terms) | Self::And(terms) | Self::Apply(_, terms) => listed = terms,
            Self::NonPositive(a) | Self::IsZero(a) | Self::Not(a) | Self::ConstantArray(a) => {
                fixed[0] = Some(*a);
            }
            Self::Quotient(_, a, b)
            | Self::Remainder(_, a, b)
            | Self::Bitwise(_, _, a, b)
            | Self::Equal(a, b)
            | Self::Select(a, b) => fixed = [Some(*a), Some(*b), None],
            Self::Ite(a, b, c) | Self::Store(a, b, c) => fixed = [*a, *b, *c].map(Some),
        }
        let summed = summed.iter().map(|(term, _)| *term);
        fixed.into_iter().flatten().chain(listed.iter().copied()).chain(summed)
    }
}

/// Which way a quotient is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Down: the remainder has the sign of the divisor.
    Floor,
    /// Toward zero: the remainder has the sign of the dividend.
    Trunc,
}

impl Rounding {
    pub(crate) fn quotient(self, a: &IBig, b: &IBig) -> IBig {
        match self {
            Self::Floor => integer::div_floor(a, b),
            Self::Trunc => integer::div_trunc(a, b),
        }
    }

    pub(crate) fn remainder(self, a: &IBig, b: &IBig) -> IBig {
        match self {
            Self::Floor => integer::mod_floor(a, b),
            Self::Trunc => integer::rem_trunc(a, b),
        }
    }
}

/// An operation applied to each pair of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitOp {
    /// Set where both are.
    And,
    /// Set where either is.
    Or,
    /// Set where exactly one is.
    Xor,
}

impl BitOp {
    pub(crate) fn apply(self, a: &IBig, b: &IBig) -> IBig {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }
}
