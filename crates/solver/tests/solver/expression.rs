//! Terms with operators, so that a test reads like the formula it is about.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shr, Sub};

use dashu_int::IBig;
use lockstep_budget::Budget;
use lockstep_solver::{BitOp, Interval, SolverResult, Sort, Term, Terms, solve};

thread_local! {
    static TERMS: RefCell<Terms> = RefCell::default();
}

/// A term of this thread's arena. Arithmetic is exact, `/` and `%` truncate, `>>` floors, and
/// `&`, `|` and `^` are on 32 bits or on formulas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Expression(pub(crate) Term);

pub(crate) fn with_terms<T>(action: impl FnOnce(&mut Terms) -> T) -> T {
    TERMS.with_borrow_mut(action)
}

pub(crate) fn build(action: impl FnOnce(&mut Terms) -> Term) -> Expression {
    Expression(with_terms(action))
}

pub(crate) fn number(value: impl Into<IBig>) -> Expression {
    build(|terms| terms.int(value))
}

pub(crate) fn variables<const N: usize>(sort: Sort, bounds: Interval) -> [Expression; N] {
    [(); N].map(|()| build(|terms| terms.variable("x", sort, bounds.clone())))
}

pub(crate) fn between<const N: usize>(lo: impl Into<IBig>, hi: impl Into<IBig>) -> [Expression; N] {
    variables(Sort::Int, Interval::new(lo, hi))
}

pub(crate) fn ints<const N: usize>() -> [Expression; N] {
    between(i32::MIN, i32::MAX)
}

pub(crate) fn unsigneds<const N: usize>() -> [Expression; N] {
    between(0, u32::MAX)
}

pub(crate) fn unbounded<const N: usize>() -> [Expression; N] {
    variables(Sort::Int, Interval::ALL)
}

impl From<i64> for Expression {
    fn from(value: i64) -> Self {
        number(value)
    }
}

macro_rules! binary_methods {
    ($($visibility:vis $method:ident => $constructor:ident),*) => {$(
        $visibility fn $method(self, other: impl Into<Self>) -> Self {
            let other = other.into();
            build(|terms| terms.$constructor(self.0, other.0))
        }
    )*};
}

impl Expression {
    binary_methods!(
        pub(crate) equals => eq, pub(crate) le => le, pub(crate) lt => lt,
        pub(crate) implies => implies, pub(crate) at => select
    );

    pub(crate) fn choose(self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        let (then, otherwise) = (then.into(), otherwise.into());
        build(|terms| terms.ite(self.0, then.0, otherwise.0))
    }

    pub(crate) fn with(self, index: impl Into<Self>, value: impl Into<Self>) -> Self {
        let (index, value) = (index.into(), value.into());
        build(|terms| terms.store(self.0, index.0, value.0))
    }

    pub(crate) fn signed(self, bits: u32) -> Self {
        build(|terms| terms.wrap(self.0, bits, true))
    }

    pub(crate) fn unsigned(self, bits: u32) -> Self {
        build(|terms| terms.wrap(self.0, bits, false))
    }

    pub(crate) fn solve(self, budget: &Budget) -> SolverResult {
        with_terms(|terms| solve(terms, &[self.0], budget))
    }
}

fn bitwise(terms: &mut Terms, op: BitOp, a: Term, b: Term) -> Term {
    match (terms.sort(a), op) {
        (Sort::Bool, BitOp::And) => terms.and(a, b),
        (Sort::Bool, BitOp::Or) => terms.or(a, b),
        _ => terms.bitwise(op, 32, a, b),
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $constructor:expr;)*) => {$(
        impl<T: Into<Expression>> $operator<T> for Expression {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let other = other.into();
                build(|terms| $constructor(terms, self.0, other.0))
            }
        }
    )*};
}

operators! {
    Add add Terms::add;
    Sub sub Terms::sub;
    Mul mul Terms::mul;
    Div div Terms::div_trunc;
    Rem rem Terms::rem_trunc;
    BitAnd bitand |terms, a, b| bitwise(terms, BitOp::And, a, b);
    BitOr bitor |terms, a, b| bitwise(terms, BitOp::Or, a, b);
    BitXor bitxor |terms, a, b| bitwise(terms, BitOp::Xor, a, b);
}

impl Shr<usize> for Expression {
    type Output = Self;

    fn shr(self, count: usize) -> Self {
        let divisor = number(IBig::from(2).pow(count));
        build(|terms| terms.div_floor(self.0, divisor.0))
    }
}

impl Neg for Expression {
    type Output = Self;

    fn neg(self) -> Self {
        build(|terms| terms.neg(self.0))
    }
}

impl Not for Expression {
    type Output = Self;

    fn not(self) -> Self {
        build(|terms| terms.not(self.0))
    }
}
