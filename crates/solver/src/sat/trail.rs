//! The partial assignment, in the order in which it was made.

use super::Literal;
use super::clauses::Clause;

#[derive(Default)]
pub(crate) struct Trail {
    pub(super) literals: Vec<Literal>,
    /// Where each decision level starts in `literals`.
    pub(super) level_starts: Vec<usize>,
    values: Vec<Option<bool>>,
    causes: Vec<(u32, Cause)>,
}

/// Why a literal is true.
#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// It is a decision, or holds unconditionally.
    Nothing,
    /// All the other literals of this clause are false.
    Clause(Clause),
    /// The theory derived it from this literal being false.
    Theory(Literal),
}

impl Trail {
    pub(crate) fn value(&self, literal: Literal) -> Option<bool> {
        self.values[literal.index()]
    }

    /// The true literals, oldest first.
    pub(crate) fn literals(&self) -> &[Literal] {
        &self.literals
    }

    /// Sets an unassigned literal that the theory derived from `premise`, or from nothing.
    pub(crate) fn imply(&mut self, literal: Literal, premise: Literal) {
        self.assign(literal, Cause::Theory(!premise));
    }

    pub(super) fn add_variable(&mut self) -> Literal {
        self.values.extend([None, None]);
        self.causes.push((0, Cause::Nothing));
        Literal::positive(self.causes.len() - 1)
    }

    pub(super) fn assign(&mut self, literal: Literal, cause: Cause) {
        self.values[literal.index()] = Some(true);
        self.values[(!literal).index()] = Some(false);
        self.causes[literal.variable()] = (self.level() as u32, cause);
        self.literals.push(literal);
    }

    /// Undoes the levels above `level`, and shows each undone literal to `undone`.
    pub(super) fn shrink(&mut self, level: usize, mut undone: impl FnMut(Literal)) {
        for literal in self.literals.drain(self.level_starts[level]..) {
            self.values[literal.index()] = None;
            self.values[(!literal).index()] = None;
            undone(literal);
        }
        self.level_starts.truncate(level);
    }

    pub(super) fn level(&self) -> usize {
        self.level_starts.len()
    }

    pub(super) fn level_of(&self, literal: Literal) -> usize {
        self.causes[literal.variable()].0 as usize
    }

    pub(super) fn cause(&self, literal: Literal) -> &Cause {
        &self.causes[literal.variable()].1
    }
}
