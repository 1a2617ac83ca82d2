//! Runs of adjacent writes that fill or copy, as one write.
//!
//! A loop that clears an array has written one run after any number of iterations. Joins generalise its
//! size, so the loop ends with the same term as `memset`. The size of a run is always positive.

use dashu_int::IBig;
use lockstep_ir::{IntType, Scalar};

use crate::memory::MAX_DEPTH;
use crate::term::{Kind, Operator, Term, Terms};

/// Some bytes written over earlier contents.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) earlier: Term,
    pub(crate) offset: Term,
    pub(crate) size: Term,
    pub(crate) source: Source,
}

/// What a run holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// One byte throughout.
    Byte(Term),
    /// What other contents hold this much further on.
    Contents { from: Term, shift: Term },
}

impl Terms<'_> {
    /// The same contents, with their newest writes as one fill or copy if they are one.
    pub fn with_run_merged(&mut self, contents: Term) -> Term {
        self.newest_run(contents).map_or(contents, |run| self.contents_after(run))
    }

    /// As many of the newest writes as make up one run.
    pub(crate) fn newest_run(&mut self, contents: Term) -> Option<Run> {
        let mut run = self.newest_write(contents)?;
        for _ in 0..MAX_DEPTH {
            match self.newest_write(run.earlier).and_then(|older| self.merged(older, run)) {
                Some(longer) => run = longer,
                None => break,
            }
        }
        Some(run)
    }

    /// A store, if it continues the fill or the copy that was the newest write.
    pub(crate) fn extended(
        &mut self,
        ty: Scalar,
        contents: Term,
        offset: Term,
        value: Term,
    ) -> Option<Term> {
        matches!(self.application(contents)?.0, Operator::Fill | Operator::Copy).then_some(())?;
        let (older, newer) =
            (self.newest_write(contents)?, self.store_as_run(ty, contents, offset, value)?);
        self.merged(older, newer).map(|run| self.contents_after(run))
    }

    /// A fill or a copy that is simpler, or that goes under a store just beyond its end.
    pub(crate) fn simplify_run(&mut self, operator: Operator, operands: &[Term]) -> Option<Term> {
        let (contents, offset, size) = (operands[0], operands[1], operands[2]);
        if size == Term::ZERO {
            return Some(contents);
        }
        let (Operator::Store(ty), &[rest, at, value]) = self.application(contents)? else {
            return None;
        };
        let gap = self.expression(at) - self.expression(offset) - self.expression(size);
        (*gap.as_constant()? >= IBig::ZERO).then_some(())?;
        let under = self.node_of(operator, &[&[rest], &operands[1..]].concat());
        Some(self.store(ty, under, at, value))
    }

    pub(crate) fn contents_after(&mut self, run: Run) -> Term {
        let Run { earlier, offset, size, source } = run;
        match source {
            Source::Byte(byte) => self.node_of(Operator::Fill, &[earlier, offset, size, byte]),
            Source::Contents { from, shift } => {
                let start = self.add(offset, shift);
                self.node_of(Operator::Copy, &[earlier, offset, size, from, start])
            }
        }
    }

    /// The integer whose bytes are all one.
    pub(crate) fn repeated(&mut self, byte: Term, ty: IntType) -> Term {
        let repeated = self.linear(self.expression(byte) * IBig::from(u64::MAX / 0xff));
        self.apply(Operator::Wrap(ty), &[repeated])
    }

    fn newest_write(&mut self, contents: Term) -> Option<Run> {
        match self.application(contents)? {
            (Operator::Store(ty), &[earlier, offset, value]) => {
                self.store_as_run(ty, earlier, offset, value)
            }
            (Operator::Fill, &[earlier, offset, size, byte]) => {
                Some(Run { earlier, offset, size, source: Source::Byte(byte) })
            }
            (Operator::Copy, &[earlier, offset, size, from, start]) => {
                let source = Source::Contents { from, shift: self.subtract(start, offset) };
                Some(Run { earlier, offset, size, source })
            }
            _ => None,
        }
    }

    fn store_as_run(&mut self, ty: Scalar, earlier: Term, at: Term, value: Term) -> Option<Run> {
        let zero = self.zero(ty);
        let source = match (self.application(value), ty) {
            (Some((Operator::Load(read), &[from, start])), _)
                if read == ty && self.kind(from) == (Kind::Memory { initialised: true }) =>
            {
                Source::Contents { from, shift: self.subtract(start, at) }
            }
            _ if value == zero => Source::Byte(Term::ZERO),
            (_, Scalar::Int(IntType { bits: 8, .. })) if !self.unbounded => {
                let byte = Operator::Wrap(IntType { bits: 8, signed: false });
                Source::Byte(self.apply(byte, &[value]))
            }
            (_, Scalar::Int(ty)) if ty.bits > 8 && !self.unbounded => {
                let byte = self.constant(value)? & IBig::from(0xff);
                let byte = self.int(byte);
                (self.repeated(byte, ty) == value).then_some(Source::Byte(byte))?
            }
            _ => return None,
        };
        Some(Run { earlier, offset: at, size: self.int(ty.size()), source })
    }

    /// Two runs as one, if either starts where the other ends.
    fn merged(&mut self, older: Run, newer: Run) -> Option<Run> {
        (older.source == newer.source).then_some(())?;
        let (first, _) = [(older, newer), (newer, older)]
            .into_iter()
            .find(|(first, second)| self.add(first.offset, first.size) == second.offset)?;
        Some(Run { offset: first.offset, size: self.add(older.size, newer.size), ..older })
    }
}
