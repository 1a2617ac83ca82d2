//! The uninterpreted functions that stand for what linear arithmetic cannot say.
//!
//! Every application is built through [`Theory::apply`], which first tries the few identities that
//! hold of its operator. So a summary that is instantiated with constants folds like a fresh one.

mod facts;
mod float;
pub(crate) mod integer;
pub(crate) mod keys;
mod query;
mod tables;
mod text;

use std::rc::Rc;

use lockstep_ir::format::Conversion;
use lockstep_ir::{BitOp, FloatOp, FloatType, InputQuery, IntRange, MathFunction, Scalar, Stream};
use lockstep_solver::{Node, Sort, Symbol, Term, Terms};
use rustc_hash::FxHashMap;

use self::keys::{CallSignature, ObjectKey};
use crate::ids::ProcedureId;

/// An arena of terms, and the meaning of each uninterpreted symbol in it.
#[derive(Default)]
pub struct Theory {
    /// The arena.
    pub terms: Terms,
    /// The input variables, and arrays, that hold pointers, each with its number of selectors.
    pub(crate) input_pointers: FxHashMap<Term, u64>,
    symbols: FxHashMap<Operator, Symbol>,
    operators: FxHashMap<Symbol, Operator>,
    /// What reading an array at an index gave, since stores and branches share their history.
    cells: FxHashMap<(Symbol, Term, Term), Term>,
    tables: Vec<tables::Table>,
}

/// What an uninterpreted symbol stands for. A float is the integer of its bits as an `f64`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// Float arithmetic.
    Float(FloatOp, FloatType),
    /// `a < b` on floats.
    FloatLess,
    /// `a <= b` on floats.
    FloatLessOrEqual,
    /// `a == b` on floats.
    FloatEqual,
    /// A function of `<math.h>`, or negation.
    Math(MathFunction, FloatType),
    /// Another library function of floats that has no effect.
    Library(&'static str, FloatType),
    /// An integer rounded to a float.
    IntToFloat(FloatType),
    /// A `double` rounded to a `float`.
    Narrow,
    /// Whether a float is neither infinite nor a NaN.
    IsFinite,
    /// A float truncated to an integer.
    Truncate,
    /// The bytes of a float, as an unsigned integer.
    FloatToBits(FloatType),
    /// The float whose bytes are those of an unsigned integer.
    BitsToFloat(FloatType),
    /// A bit operation on unbounded integers.
    Bits(BitOp),
    /// `(base, exponent)`: their power modulo this number, or exactly if it is 0. An exponent below 0
    /// counts as 0. Only invariants use it.
    Power(u128),
    /// The element of an array at an index, known to lie in a range.
    Cell(IntRange),
    /// The large constant array with this number.
    Table(usize),
    /// `(index)`: an element of that array.
    TableCell(usize),
    /// `(array, first, end, source, shift)`: the array, but with `source[i + shift]` at each index `i`
    /// from `first` up to `end`.
    Splice,
    /// `(codes, flags, selector count)`: an index of an initialised code with the given selector, if any.
    IndexOfSelector(u64),
    /// `(pool, element)`: the identity of the object that holds an element of a pool.
    PooledObject,
    /// `(identity, offset)`: whether a heap block starts at that offset of an object of the input.
    IsAllocation,
    /// `(identity, offset)`: the number of elements in that block.
    AllocationSize,
    /// The string at an offset of an array, as far as that can be read.
    String,
    /// Whether printing a string by a conversion faults.
    IsUnreadable(Conversion),
    /// The number of bytes in a text.
    Length,
    /// The bytes of a text, as an array.
    Characters,
    /// The trace after one more byte of text.
    Byte(Stream),
    /// The trace after a long text.
    Text(Stream, Rc<[u8]>),
    /// The trace after printing arguments by a conversion such as `%5d`.
    Conversion(Stream, Conversion),
    /// The trace after `fflush`.
    Flush,
    /// The trace after `_exit` has discarded the buffered text.
    DiscardOutput,
    /// Whether the trace of a run that faults or diverges has an arbitrary, fixed property.
    TraceProperty,
    /// A query of standard input.
    Input(InputQuery),
    /// The trace after a call of an external function.
    ExternalCall(String, CallSignature),
    /// The result of the external call that ends a trace, or that is its only call if unobserved.
    ExternalResult(String, Scalar),
    /// An object as an external function sees it.
    Object(ObjectKey),
    /// `(call, index)`: what the call leaves in an element behind the argument at a position.
    ExternalWrite(usize, Scalar),
    /// `(call, part)`: what the call leaves in any other part of the object behind an argument.
    ExternalPart(usize, Sort, IntRange),
    /// The identity that a local gets when the call has its address as the argument at a position.
    ExternalIdentity(usize),
    /// `(call, identity, part)`: what the call leaves in a part of an object that other code holds.
    SharedWrite(Sort, IntRange),
    /// A Boolean that is left open, and names something that the executor cannot model.
    Unsupported(&'static str),
    /// A call inside a summary: its condition, then its arguments. Unfolding removes it.
    Site(ProcedureId),
    /// A call that is left uninterpreted.
    Call(ProcedureId),
    /// One term of the [`Outcome`](crate::Outcome) of a site or a call.
    Output(ProcedureId, usize),
    /// One term of the outcome of a call that a certificate leaves open, from its arguments.
    Open(ProcedureId, usize),
    /// Whether such a call finishes, with no overflow and no false assumption.
    IsRegular(ProcedureId),
}

impl Theory {
    /// An operator applied to arguments. `sort` and `range` describe its result, and must be the
    /// same on every use of the operator.
    pub fn apply(
        &mut self,
        operator: Operator,
        (sort, range): (Sort, IntRange),
        arguments: &[Term],
    ) -> Term {
        let symbol = self.symbols.get(&operator).copied().unwrap_or_else(|| {
            let name = format!("f{}", self.symbols.len());
            let symbol = self.terms.declare(&name, sort, range.to_exact());
            self.symbols.insert(operator.clone(), symbol);
            self.operators.insert(symbol, operator);
            symbol
        });
        self.reapply(symbol, arguments)
    }

    /// An operator whose result is any integer.
    pub(crate) fn number(&mut self, operator: Operator, arguments: &[Term]) -> Term {
        self.apply(operator, (Sort::Int, IntRange::ALL), arguments)
    }

    /// An operator whose result is a truth value.
    pub(crate) fn apply_predicate(&mut self, operator: Operator, arguments: &[Term]) -> Term {
        self.apply(operator, (Sort::Bool, IntRange::ALL), arguments)
    }

    /// The operator and the arguments of an application.
    pub fn application(&self, term: Term) -> Option<(&Operator, &[Term])> {
        match self.terms.node(term) {
            Node::Apply(symbol, arguments) => Some((&self.operators[symbol], arguments)),
            _ => None,
        }
    }

    /// The same operation as `term`, on other operands.
    pub fn rebuild(&mut self, term: Term, operands: &[Term]) -> Term {
        if let Node::Apply(symbol, _) = *self.terms.node(term) {
            return self.reapply(symbol, operands);
        }
        let mut images: Vec<_> =
            self.terms.node(term).children().zip(operands.iter().copied()).collect();
        images.sort_unstable();
        self.terms.rebuild(term, |child| images[images.partition_point(|image| image.0 < child)].1)
    }

    fn reapply(&mut self, symbol: Symbol, arguments: &[Term]) -> Term {
        let mut arguments = arguments.to_vec();
        let simpler = match self.operators[&symbol].clone() {
            Operator::Cell(_) => Some(self.cell(symbol, arguments[0], arguments[1])),
            Operator::TableCell(table) => self.fold_table_cell(table, arguments[0]),
            Operator::Bits(op) => {
                crate::theory::integer::fold_bits(&mut self.terms, op, &mut arguments)
            }
            Operator::Conversion(stream, how) => self.fold_conversion(stream, how, &arguments),
            operator => self.simplify_float(&operator, &arguments),
        };
        simpler.unwrap_or_else(|| self.terms.apply(symbol, &arguments))
    }

    /// Reads through stores, splices and branches, so that only arrays with no history are left to
    /// the solver.
    fn cell(&mut self, symbol: Symbol, array: Term, index: Term) -> Term {
        let mut pending = vec![(array, index)];
        while let Some(&(array, index)) = pending.last() {
            match self.cell_from_earlier(symbol, array, index) {
                Ok(value) => {
                    self.cells.insert((symbol, array, index), value);
                    pending.pop();
                }
                Err(needed) => pending.push(needed),
            }
        }
        self.cells[&(symbol, array, index)]
    }

    /// What an array holds at an index, or the read of an earlier array that is needed first.
    fn cell_from_earlier(
        &mut self,
        symbol: Symbol,
        array: Term,
        index: Term,
    ) -> Result<Term, (Term, Term)> {
        let known = |theory: &Self, array, index| {
            theory.cells.get(&(symbol, array, index)).copied().ok_or((array, index))
        };
        let (condition, then, otherwise) = match (self.terms.node(array), self.application(array)) {
            _ if let Ok(value) = known(self, array, index) => return Ok(value),
            (&Node::ConstantArray(value), _) => return Ok(value),
            (&Node::Store(earlier, at, value), _) => (self.terms.eq(at, index), Ok(value), earlier),
            (&Node::Ite(condition, a, b), _) => (condition, known(self, a, index), b),
            (_, Some((Operator::Splice, &[earlier, first, end, source, shift]))) => {
                let there = self.terms.add(index, shift);
                (self.is_between(first, index, end), known(self, source, there), earlier)
            }
            (_, Some((&Operator::Table(table), _))) => return Ok(self.read_table(table, index)),
            _ => return Ok(self.terms.apply(symbol, &[array, index])),
        };
        match condition {
            Term::TRUE => then,
            Term::FALSE => known(self, otherwise, index),
            _ => {
                let (then, otherwise) = (then?, known(self, otherwise, index)?);
                Ok(self.terms.ite(condition, then, otherwise))
            }
        }
    }

    /// A measure of the work done so far, for consuming steps from a budget.
    pub fn size(&self) -> u64 {
        (self.terms.len() + self.cells.len()) as u64
    }
}
