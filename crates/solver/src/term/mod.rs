//! Hash-consed terms, normalised as they are built.
//!
//! Two versions of a program share most of their terms, so most equalities between them should
//! close here, with no search. Every constructor returns a term with the same value as the one
//! asked for, under each interpretation that keeps variables and functions within their bounds.
//! What is known of a term never changes, so building it again gives the same term.

mod arithmetic;
mod array;
mod bitwise;
mod boolean;
mod bounds;
mod choice;
mod comparison;
mod division;
mod node;
mod traversal;

use dashu_int::IBig;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub use node::{BitOp, Node, Rounding, Sort, Symbol, Term};

/// A linear sum, which is the normal form of integer arithmetic.
pub type Linear<T = Term> = lockstep_numeric::LinearExpression<T>;

use crate::Interval;

/// How deep optional rewrites may call each other. It keeps the stack independent of term depth.
const MAX_NESTING: u32 = 6;

/// An arena of terms. Giving a constructor a term of the wrong sort is a bug in the caller.
#[derive(Clone)]
pub struct Terms {
    nodes: IndexSet<Node, FxBuildHasher>,
    facts: Vec<Facts>,
    declarations: Vec<Declaration>,
    nesting: u32,
}

#[derive(Clone)]
struct Facts {
    sort: Sort,
    bounds: Interval,
    /// The number of leaves, if the term is a small decision tree over constants.
    cases: Option<u8>,
}

#[derive(Clone)]
struct Declaration {
    name: Box<str>,
    sort: Sort,
    bounds: Interval,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Self {
            nodes: IndexSet::default(),
            facts: Vec::new(),
            declarations: Vec::new(),
            nesting: 0,
        };
        let constants =
            [Node::Bool(false), Node::Bool(true), Node::Int(IBig::ZERO), Node::Int(IBig::ONE)];
        for node in constants {
            terms.intern(node);
        }
        terms
    }
}

impl Terms {
    /// An integer constant.
    pub fn int(&mut self, value: impl Into<IBig>) -> Term {
        self.intern(Node::Int(value.into()))
    }

    /// A Boolean constant.
    pub fn bool(&self, value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    /// A fresh variable. An integer one only takes values in `bounds`, which must not be empty.
    pub fn variable(&mut self, name: &str, sort: Sort, bounds: Interval) -> Term {
        let symbol = self.declare(name, sort, bounds);
        self.intern(Node::Variable(symbol))
    }

    /// A fresh function. Integer results only lie in `bounds`, which must not be empty.
    pub fn declare(&mut self, name: &str, result: Sort, bounds: Interval) -> Symbol {
        let bounds = if result == Sort::Int { bounds } else { Interval::ALL };
        assert!(!bounds.is_empty(), "`{name}` has no possible value");
        self.declarations.push(Declaration { name: name.into(), sort: result, bounds });
        Symbol(self.declarations.len() as u32 - 1)
    }

    /// A function's result. Argument lists of different lengths or sorts are different points.
    pub fn apply(&mut self, function: Symbol, arguments: &[Term]) -> Term {
        self.intern(Node::Apply(function, arguments.into()))
    }

    /// The top of a term.
    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }

    /// The type of a term.
    pub fn sort(&self, term: Term) -> Sort {
        self.facts[term.index()].sort
    }

    /// An interval that holds every value of an integer term.
    pub fn bounds(&self, term: Term) -> &Interval {
        &self.facts[term.index()].bounds
    }

    /// The value of an integer constant.
    pub fn as_int(&self, term: Term) -> Option<&IBig> {
        match self.node(term) {
            Node::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The name that a function or variable was declared with.
    pub fn name(&self, symbol: Symbol) -> &str {
        &self.declaration(symbol).name
    }

    /// The variable itself, or the function that `term` applies.
    pub fn symbol(&self, term: Term) -> Option<Symbol> {
        match self.node(term) {
            Node::Variable(symbol) | Node::Apply(symbol, _) => Some(*symbol),
            _ => None,
        }
    }

    /// The number of terms built so far.
    #[expect(clippy::len_without_is_empty, reason = "the constants are always there")]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn is_integer_variable(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Variable(_)) && self.sort(term) == Sort::Int
    }

    fn declaration(&self, symbol: Symbol) -> &Declaration {
        &self.declarations[symbol.index()]
    }

    fn intern(&mut self, node: Node) -> Term {
        self.intern_within(node, &Interval::ALL)
    }

    /// Interns a normal form whose values are all known to lie in `known`.
    fn intern_within(&mut self, node: Node, known: &Interval) -> Term {
        let (index, is_new) = self.nodes.insert_full(node);
        if is_new {
            let node = &self.nodes[index];
            let bounds = self.bounds_of(node).intersect(known);
            self.facts.push(Facts { sort: self.sort_of(node), bounds, cases: self.cases_of(node) });
        }
        let term = Term(index as u32);
        match self.bounds(term).as_point() {
            Some(value) if self.as_int(term).is_none() && self.symbol(term).is_none() => {
                self.int(value.clone())
            }
            _ => term,
        }
    }

    fn sort_of(&self, node: &Node) -> Sort {
        match node {
            Node::Variable(symbol) | Node::Apply(symbol, _) => self.declaration(*symbol).sort,
            Node::Ite(_, then, _) => self.sort(*then),
            Node::Store(..) | Node::ConstantArray(_) => Sort::Array,
            Node::Bool(_)
            | Node::NonPositive(_)
            | Node::IsZero(_)
            | Node::Equal(..)
            | Node::Not(_)
            | Node::And(_) => Sort::Bool,
            Node::Int(_)
            | Node::Sum(_)
            | Node::Product(_)
            | Node::Quotient(..)
            | Node::Remainder(..)
            | Node::Bitwise(..)
            | Node::Select(..) => Sort::Int,
        }
    }

    /// Runs an optional rewrite, unless too many are under way already.
    fn nested<T>(&mut self, rewrite: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.nesting == MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        let result = rewrite(self);
        self.nesting -= 1;
        result
    }
}
