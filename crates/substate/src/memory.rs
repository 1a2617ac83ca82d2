//! Pointers as a base and an offset, and the contents of objects as chains of writes.
//!
//! A read looks through the writes that provably miss it. Where it cannot decide, it stays an
//! uninterpreted function of the contents, which is still equal in two versions that made identical writes.

use dashu_int::IBig;
use lockstep_domains::{Interval, LinearExpression};
use lockstep_ir::{IntType, Scalar};

use crate::term::{Kind, Operator, Term, Terms};

/// How many writes a read looks through, and how many a new write is sorted among.
pub(crate) const MAX_DEPTH: usize = 256;

/// An offset, the type of the scalar there, and its value.
pub(crate) type Cell = (u64, Scalar, Term);

/// A way to bound a linear expression.
pub(crate) type Bounds<'a, 'b> = dyn Fn(&Terms<'b>, &LinearExpression) -> Interval + 'a;

impl<'b> Terms<'b> {
    /// Memory that holds these constant cells, by rising offset, and zeros between them.
    pub fn table(&mut self, cells: Vec<(u64, Scalar, Term)>) -> Term {
        self.consume_steps(cells.len());
        let index = self.tables.insert_full(cells.into()).0;
        self.node_of(Operator::Table(index as u32), &[])
    }

    /// A pointer's base, which is not itself moved, and its offset from there.
    pub fn base_and_offset(&self, pointer: Term) -> (Term, Term) {
        match self.application(pointer) {
            Some((Operator::Offset, &[base, offset])) => (base, offset),
            _ => (pointer, Term::ZERO),
        }
    }

    /// The zero of a type.
    pub fn zero(&mut self, ty: Scalar) -> Term {
        match ty {
            Scalar::Int(_) => Term::ZERO,
            Scalar::Float(_) => self.float(0.0),
            Scalar::Pointer => Term::NULL,
        }
    }

    pub(crate) fn offset(&mut self, pointer: Term, distance: Term) -> Term {
        let (base, offset) = self.base_and_offset(pointer);
        match self.add(offset, distance) {
            Term::ZERO => base,
            offset => self.node_of(Operator::Offset, &[base, offset]),
        }
    }

    /// Writes at constant distances from each other are kept sorted and without repeats, so that
    /// their order in the program does not matter.
    pub(crate) fn store(&mut self, ty: Scalar, memory: Term, offset: Term, value: Term) -> Term {
        if let Some(longer) = self.extended(ty, memory, offset, value) {
            return longer;
        }
        let (mut above, mut below) = (Vec::new(), memory);
        while above.len() < MAX_DEPTH
            && let Some((Operator::Store(other), &[rest, at, held])) = self.application(below)
            && let Some(distance) = (self.expression(at) - self.expression(offset)).as_constant()
        {
            if *distance >= ty.size().into() {
                above.push((other, at, held));
            } else if !distance.is_zero() || other.size() != ty.size() {
                break;
            }
            below = rest;
        }
        let load = self.read(Operator::Load(ty), below, offset, &Self::static_bounds);
        if load != value || self.kind(below) != (Kind::Memory { initialised: true }) {
            above.push((ty, offset, value));
        }
        let write = |memory, (ty, at, held)| self.node_of(Operator::Store(ty), &[memory, at, held]);
        above.into_iter().rev().fold(below, write)
    }

    /// A [`Load`](Operator::Load), or whether it would find its cell
    /// [`Initialised`](Operator::Initialised).
    pub(crate) fn read(
        &mut self,
        operator: Operator,
        mut memory: Term,
        mut offset: Term,
        bounds: &Bounds<'_, 'b>,
    ) -> Term {
        let (Operator::Load(ty) | Operator::Initialised(ty)) = operator else {
            return self.node_of(operator, &[memory, offset]);
        };
        let is_load = operator == Operator::Load(ty);
        for _ in 0..MAX_DEPTH {
            if !is_load && self.kind(memory) == (Kind::Memory { initialised: true }) {
                return Term::ONE;
            }
            let Some((write, operands)) = self.application(memory) else { break };
            let size = match write {
                Operator::Uninitialised if !is_load => return Term::ZERO,
                Operator::Table(index) => match self.table_cell(index, ty, offset) {
                    Some(value) => return value,
                    None => break,
                },
                Operator::Store(written) => IBig::from(written.size()).into(),
                Operator::Copy | Operator::Fill => self.expression(operands[2]),
                _ => break,
            };
            self.consume_steps(8);
            let (rest, last) = (operands[0], operands[operands.len() - 1]);
            let distance = self.expression(offset) - self.expression(operands[1]);
            let (start, past_end) =
                (bounds(self, &distance), bounds(self, &(distance.clone() - size)));
            let ends_before = Interval::at_most(-IBig::from(ty.size()));
            let is_natural = Interval::is_non_negative;
            if start.is_within(&ends_before) || is_natural(&past_end) {
                memory = rest;
                continue;
            }
            if !is_natural(&start) || !past_end.is_within(&ends_before) {
                break;
            }
            match write {
                Operator::Copy => {
                    memory = operands[3];
                    offset = self.linear(distance + self.expression(last));
                }
                _ if !is_load => return Term::ONE,
                Operator::Store(written) => match self.reinterpret(last, written, ty) {
                    Some(value) => return value,
                    None => break,
                },
                _ if last == Term::ZERO => return self.zero(ty),
                _ => match ty {
                    Scalar::Int(ty) if ty.bits >= 8 && !self.unbounded => {
                        return self.repeated(last, ty);
                    }
                    _ => break,
                },
            }
        }
        self.node_of(operator, &[memory, offset])
    }

    fn table_cell(&mut self, table: u32, ty: Scalar, offset: Term) -> Option<Term> {
        let cells = &self.tables[table as usize];
        if cells.is_empty() {
            return Some(self.zero(ty));
        }
        let offset = u64::try_from(self.constant(offset)?).ok()?;
        match cells.get(cells.partition_point(|cell| cell.0 + cell.1.size() <= offset)) {
            Some(&(at, written, value)) if at == offset => self.reinterpret(value, written, ty),
            Some(&(at, ..)) if at - offset.min(at) < ty.size() => None,
            _ => Some(self.zero(ty)),
        }
    }

    /// A cell read at its own type, or at the one that differs from it only in sign.
    fn reinterpret(&mut self, value: Term, written: Scalar, read: Scalar) -> Option<Term> {
        match (written, read) {
            _ if written == read => Some(value),
            (Scalar::Int(IntType { bits, .. }), Scalar::Int(ty))
                if bits == ty.bits && !self.unbounded =>
            {
                Some(self.apply(Operator::Wrap(ty), &[value]))
            }
            _ => None,
        }
    }

    /// The newest writes at constant offsets, and the memory under them.
    pub(crate) fn fixed_cells(&self, mut memory: Term) -> (Vec<(Scalar, Term)>, Term) {
        let mut cells = Vec::new();
        while let Some((Operator::Store(ty), &[rest, at, _])) = self.application(memory)
            && self.constant(at).is_some()
        {
            cells.push((ty, at));
            memory = rest;
        }
        (cells, memory)
    }
}
