//! One version's text as tokens, before preprocessing, found by the IR's locations.

use std::ops::Range;

use lockstep_ir::Location;
use lockstep_syntax::{LineIndex, RawToken};

/// A text that the front end has accepted.
pub(crate) struct Source {
    pub(crate) tokens: Vec<RawToken>,
    lines: LineIndex,
}

impl Source {
    pub(crate) fn new(text: &str) -> Self {
        Self { tokens: lockstep_syntax::tokens(text), lines: LineIndex::new(text) }
    }

    /// The positions of the tokens that start within a location.
    pub(crate) fn within(&self, location: Location) -> Range<usize> {
        let before = |limit| {
            self.tokens.partition_point(|token| {
                let start = self.lines.position(token.span.start);
                (start.line, start.column) < limit
            })
        };
        let start = before(start_of(location));
        start..before(end_of(location)).max(start)
    }
}

pub(crate) fn start_of(location: Location) -> (u32, u32) {
    (location.line, location.column)
}

pub(crate) fn end_of(location: Location) -> (u32, u32) {
    (location.end_line, location.end_column)
}

/// Whether a name with this scope has been declared when a statement starts.
pub fn is_in_scope(scope: Location, statement: Location) -> bool {
    start_of(scope) < start_of(statement) && start_of(statement) < end_of(scope)
}
