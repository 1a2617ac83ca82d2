//! Hash-consed terms: the value numbers of everything that a program computes.
//!
//! Invariants: a term's operands are older than it, and every integer term is an atom or a linear
//! expression over atoms. An atom's id is also its dimension in the numeric domain. Every simplification
//! here holds for all values of the symbols that their kinds allow.

use dashu_int::IBig;
use indexmap::IndexSet;
use lockstep_budget::Budget;
use lockstep_domains::{Dim, Interval, LinearExpression};
use lockstep_ir::{BitOp, FloatOp, FloatType, IntRange, IntType, MathFunction, Scalar};
use rustc_hash::FxBuildHasher;

use crate::key::FunctionKey;
use crate::memory::Cell;
use crate::range;

/// A value, as a function of symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(crate) u32);

impl Term {
    /// No value: what a variable holds before its first assignment and after its last use.
    pub const NOTHING: Self = Self(0);
    /// The integer 0.
    pub const ZERO: Self = Self(1);
    /// The integer 1.
    pub const ONE: Self = Self(2);
    /// The null pointer.
    pub const NULL: Self = Self(3);
    /// Memory that was never written.
    pub const UNINITIALISED: Self = Self(4);
    /// Memory that is all zeros.
    pub const ZEROED: Self = Self(5);

    pub(crate) fn dim(self) -> Dim {
        Dim(self.0)
    }

    pub(crate) fn of(dim: Dim) -> Self {
        Self(dim.0)
    }

    /// 0 or 1.
    pub fn from_bool(holds: bool) -> Self {
        if holds { Self::ONE } else { Self::ZERO }
    }
}

/// The index of an interned [`FunctionKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// What sort of value a term has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An integer, within a type if one is given.
    Int(Option<IntType>),
    /// The contents of an object.
    Memory {
        /// Whether every byte is known to have been written.
        initialised: bool,
    },
    /// A float, a pointer, a trace or a call: something of which only equality is tracked.
    Other,
}

impl Kind {
    /// 0 or 1.
    pub const BOOLEAN: Self = Self::Int(Some(IntType::BOOL));
}

/// A function on terms. Each is total: where C would fault, the caller has ruled that case out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// [`Term::NOTHING`].
    Nothing,
    /// The product of its operands.
    Product,
    /// `a / b`, truncated toward zero.
    Quotient,
    /// `a % b`, with the sign of `a`.
    Remainder,
    /// `a · 2^b`.
    ShiftLeft,
    /// `a / 2^b`, rounded down.
    ShiftRight,
    /// A bit operation in two's complement.
    Bits(BitOp),
    /// An integer wrapped into a type.
    Wrap(IntType),
    /// Whether an integer lies in a type.
    Fits(IntType),
    /// A float constant, as the bits of an `f64`.
    Float(u64),
    /// Float arithmetic.
    FloatArithmetic(FloatOp, FloatType),
    /// A function of `<math.h>`, or negation.
    Math(MathFunction, FloatType),
    /// An integer rounded to a float.
    IntToFloat(FloatType),
    /// A `double` rounded to a `float`.
    Narrow,
    /// A float truncated to an integer, or 0 if it is not finite.
    Truncate,
    /// Whether a float is finite.
    Finite,
    /// Whether `a < b` for floats.
    FloatLess,
    /// Whether `a <= b` for floats.
    FloatAtMost,
    /// Whether `a == b` for floats.
    FloatEqual,
    /// [`Term::NULL`].
    Null,
    /// A pointer to the start of the object with this number.
    Object(u32),
    /// A pointer to the start of the heap object that is made after `(the one before, its size)`.
    Allocation,
    /// A pointer moved by a number of bytes.
    Offset,
    /// [`Term::UNINITIALISED`].
    Uninitialised,
    /// Memory with constant cells, and zeros between them.
    Table(u32),
    /// `(memory, offset, value)`.
    Store(Scalar),
    /// `(memory, offset, size, source memory, source offset)`.
    Copy,
    /// `(memory, offset, size, byte)`.
    Fill,
    /// `(memory, offset)`.
    Load(Scalar),
    /// Whether the scalar at `(memory, offset)` has been written.
    Initialised(Scalar),
    /// Whether an offset lies within the largest object that there can be.
    Accessed,
    /// The contents of the object at `(pool, pointer)`.
    Get,
    /// `(pool, pointer, contents)`.
    Put,
    /// A function of which nothing is known.
    Uninterpreted(Label, Kind),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Symbol(u32),
    /// Never one atom alone.
    Linear(LinearExpression),
    Apply(Operator, Box<[Term]>),
}

/// All the terms of one analysis, and the budget that work on them consumes.
pub struct Terms<'b> {
    nodes: IndexSet<Node, FxBuildHasher>,
    /// Each term's kind, and the values that an integer can have whatever the state.
    sorts: Vec<(Kind, Interval)>,
    labels: IndexSet<FunctionKey, FxBuildHasher>,
    pub(crate) tables: IndexSet<Box<[Cell]>, FxBuildHasher>,
    /// Whether cells hold integers beyond their type.
    pub(crate) unbounded: bool,
    /// Whether joins look for loops that fill or copy, which is of use beside `memset` or `memcpy`.
    pub finds_runs: bool,
    /// Work goes on when this is exhausted, with coarser results; the caller checks it between steps.
    pub budget: Budget<'b>,
}

impl<'b> Terms<'b> {
    /// No terms but the constants of [`Term`].
    pub fn new(unbounded: bool, budget: Budget<'b>) -> Self {
        let (nodes, labels, tables) = Default::default();
        let (sorts, finds_runs) = (Vec::new(), false);
        let mut terms = Self { nodes, sorts, labels, tables, unbounded, finds_runs, budget };
        terms.node_of(Operator::Nothing, &[]);
        terms.int(0);
        terms.int(1);
        terms.node_of(Operator::Null, &[]);
        terms.node_of(Operator::Uninitialised, &[]);
        terms.table(Vec::new());
        terms
    }

    /// How many terms there are.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// A new symbol for any value of a kind.
    pub fn symbol(&mut self, kind: Kind) -> Term {
        self.intern(Node::Symbol(self.nodes.len() as u32), |_| (kind, range::of_kind(kind)))
    }

    /// A new symbol for any integer of a range.
    pub fn symbol_within(&mut self, values: IntRange) -> Term {
        let sort = (Kind::Int(None), values.to_exact());
        self.intern(Node::Symbol(self.nodes.len() as u32), |_| sort)
    }

    /// The kind of the values that a variable or a cell of this type holds.
    pub fn kind_of(&self, ty: Scalar) -> Kind {
        match ty {
            Scalar::Int(ty) => Kind::Int((!self.unbounded || ty == IntType::BOOL).then_some(ty)),
            Scalar::Float(_) | Scalar::Pointer => Kind::Other,
        }
    }

    /// The uninterpreted function that `key` identifies.
    pub fn uninterpreted(&mut self, key: impl Into<FunctionKey>, kind: Kind) -> Operator {
        let (index, _) = self.labels.insert_full(key.into());
        Operator::Uninterpreted(Label(index as u32), kind)
    }

    /// An operator applied to operands, simplified without regard to any state.
    pub fn apply(&mut self, operator: Operator, operands: &[Term]) -> Term {
        let simpler = match operator {
            Operator::Product
            | Operator::Quotient
            | Operator::Remainder
            | Operator::ShiftLeft
            | Operator::ShiftRight
            | Operator::Bits(..)
            | Operator::Wrap(_)
            | Operator::Fits(_) => self.simplify_integer(operator, operands),
            Operator::FloatArithmetic(..)
            | Operator::Math(..)
            | Operator::IntToFloat(_)
            | Operator::Narrow
            | Operator::Truncate
            | Operator::Finite
            | Operator::FloatLess
            | Operator::FloatAtMost
            | Operator::FloatEqual => self.simplify_float(operator, operands),
            Operator::Offset => Some(self.offset(operands[0], operands[1])),
            Operator::Store(ty) => Some(self.store(ty, operands[0], operands[1], operands[2])),
            Operator::Copy | Operator::Fill => self.simplify_run(operator, operands),
            Operator::Get => Some(self.get(operands[0], operands[1])),
            Operator::Put => Some(self.put(operands[0], operands[1], operands[2])),
            Operator::Load(_) | Operator::Initialised(_) => {
                Some(self.read(operator, operands[0], operands[1], &Self::static_bounds))
            }
            _ => None,
        };
        simpler.unwrap_or_else(|| self.node_of(operator, operands))
    }

    /// An integer constant.
    pub fn int(&mut self, value: impl Into<IBig>) -> Term {
        self.linear(value.into().into())
    }

    /// `a + b`.
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.linear(self.expression(a) + self.expression(b))
    }

    /// `a - b`.
    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        self.linear(self.expression(a) - self.expression(b))
    }

    /// `a + constant`.
    pub fn plus(&mut self, a: Term, constant: impl Into<IBig>) -> Term {
        self.linear(self.expression(a) + constant.into())
    }

    /// The value of an integer constant.
    pub fn constant(&self, term: Term) -> Option<&IBig> {
        match self.node(term) {
            Node::Linear(expression) => expression.as_constant(),
            _ => None,
        }
    }

    /// The operator and the operands of an application.
    pub fn application(&self, term: Term) -> Option<(Operator, &[Term])> {
        match self.node(term) {
            Node::Apply(operator, operands) => Some((*operator, operands)),
            _ => None,
        }
    }

    /// What sort of value a term has.
    pub fn kind(&self, term: Term) -> Kind {
        self.sorts[term.0 as usize].0
    }

    /// Whether a term is an integer.
    pub fn is_int(&self, term: Term) -> bool {
        matches!(self.kind(term), Kind::Int(_))
    }

    /// The terms that a term is made of.
    pub(crate) fn operands(&self, term: Term) -> impl Iterator<Item = Term> {
        let (atoms, operands): (&[_], &[_]) = match self.node(term) {
            Node::Symbol(_) => (&[], &[]),
            Node::Linear(expression) => (&expression.summands, &[]),
            Node::Apply(_, operands) => (&[], operands),
        };
        atoms.iter().map(|(dim, _)| Term::of(*dim)).chain(operands.iter().copied())
    }

    /// An integer without its constant part. Any other term is left as it is.
    pub fn variable_part(&mut self, term: Term) -> Term {
        match self.node(term) {
            Node::Linear(expression) => {
                self.linear(expression.clone() - expression.constant.clone())
            }
            _ => term,
        }
    }

    pub(crate) fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    pub(crate) fn is_symbol(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Symbol(_))
    }

    /// An integer as a linear expression over atoms.
    pub(crate) fn expression(&self, term: Term) -> LinearExpression {
        match self.node(term) {
            Node::Linear(expression) => expression.clone(),
            _ => term.dim().into(),
        }
    }

    pub(crate) fn linear(&mut self, expression: LinearExpression) -> Term {
        as_atom(&expression).unwrap_or_else(|| self.intern(Node::Linear(expression), Self::sort_of))
    }

    /// The values that an integer can have in any state.
    pub(crate) fn static_bounds(&self, expression: &LinearExpression) -> Interval {
        expression.evaluate_bounds(|atom| self.range(Term::of(atom)).clone())
    }

    pub(crate) fn range(&self, term: Term) -> &Interval {
        &self.sorts[term.0 as usize].1
    }

    /// An application as it stands.
    pub(crate) fn node_of(&mut self, operator: Operator, operands: &[Term]) -> Term {
        self.intern(Node::Apply(operator, operands.into()), Self::sort_of)
    }

    /// An application, if it was ever built.
    pub(crate) fn find(&self, operator: Operator, operands: &[Term]) -> Option<Term> {
        let index = self.nodes.get_index_of(&Node::Apply(operator, operands.into()))?;
        Some(Term(index as u32))
    }

    /// A linear expression, if it was ever built.
    pub(crate) fn find_linear(&self, expression: LinearExpression) -> Option<Term> {
        let index = |expression| self.nodes.get_index_of(&Node::Linear(expression));
        as_atom(&expression).or_else(|| Some(Term(index(expression)? as u32)))
    }

    pub(crate) fn consume_steps(&self, steps: usize) {
        self.budget.consume_steps(steps as u64).ok();
    }

    fn intern(&mut self, node: Node, sort: impl FnOnce(&Self) -> (Kind, Interval)) -> Term {
        let (index, is_new) = self.nodes.insert_full(node);
        let term = Term(index as u32);
        self.consume_steps(3 + self.operands(term).count());
        if is_new {
            self.sorts.push(sort(self));
        }
        term
    }

    /// The sort of the newest node.
    fn sort_of(&self) -> (Kind, Interval) {
        let (operator, operands) = match &self.nodes[self.sorts.len()] {
            Node::Apply(operator, operands) => (*operator, &**operands),
            Node::Linear(expression) => return (Kind::Int(None), self.static_bounds(expression)),
            Node::Symbol(_) => return (Kind::Other, Interval::default()),
        };
        let is_initialised = |memory| self.kind(memory) == Kind::Memory { initialised: true };
        let kind = match operator {
            Operator::Product
            | Operator::Quotient
            | Operator::Remainder
            | Operator::ShiftLeft
            | Operator::ShiftRight
            | Operator::Bits(..) => {
                return (Kind::Int(None), self.result_range(operator, operands));
            }
            Operator::Truncate => Kind::Int(None),
            Operator::Wrap(ty) => Kind::Int(Some(ty)),
            Operator::Fits(_)
            | Operator::Finite
            | Operator::FloatLess
            | Operator::FloatAtMost
            | Operator::FloatEqual
            | Operator::Accessed
            | Operator::Initialised(_) => Kind::BOOLEAN,
            Operator::Uninitialised => Kind::Memory { initialised: false },
            Operator::Table(_) => Kind::Memory { initialised: true },
            Operator::Store(_) | Operator::Fill | Operator::Get => self.kind(operands[0]),
            Operator::Put => Kind::Memory {
                initialised: is_initialised(operands[0]) && is_initialised(operands[2]),
            },
            Operator::Copy => Kind::Memory {
                initialised: is_initialised(operands[0]) && is_initialised(operands[3]),
            },
            Operator::Load(ty) => self.kind_of(ty),
            Operator::Uninterpreted(_, kind) => kind,
            _ => Kind::Other,
        };
        (kind, range::of_kind(kind))
    }
}

fn as_atom(expression: &LinearExpression) -> Option<Term> {
    match &expression.summands[..] {
        [(atom, factor)] if factor.is_one() && expression.constant.is_zero() => {
            Some(Term::of(*atom))
        }
        _ => None,
    }
}
