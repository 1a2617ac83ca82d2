//! The grammar's actions: they make the tree's nodes, keep the scopes, and bound the tree's height.
//!
//! Arguments of type `usize` are locations, and a `start` with an `end` is a half-open range of
//! tokens.

mod declaration;
mod expression;
mod specifiers;
mod statement;

use std::cell::RefCell;

use lockstep_budget::Budget;
use rustc_hash::FxHashSet;

use super::attributes::Attributes;
use super::{Scopes, Terminal};
use crate::ast::{MAX_NESTING, Name};
use crate::lexer::Token;
use crate::{Diagnostic, Span};
pub(super) use specifiers::Specifier;
pub(super) use statement::Header;

pub(super) struct Builder<'a> {
    pub(super) tokens: &'a [Token<'a>],
    pub(super) scopes: &'a Scopes,
    pub(super) budget: &'a Budget<'a>,
    attributes: RefCell<Attributes>,
    /// The start and height of each finished node that has no parent yet, in order. Leaves are left
    /// out. Nodes are finished bottom-up, so the children of a new one are the entries from its
    /// start on.
    heights: RefCell<Vec<(usize, u32)>>,
    /// The locations of the type definitions and compound literals whose scope is still open.
    scoped_definitions: RefCell<Vec<usize>>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(
        tokens: &'a [Token<'a>],
        attributes: Attributes,
        scopes: &'a Scopes,
        budget: &'a Budget<'a>,
    ) -> Builder<'a> {
        Builder {
            tokens,
            scopes,
            budget,
            attributes: attributes.into(),
            heights: RefCell::default(),
            scoped_definitions: RefCell::default(),
        }
    }

    /// The span of the tokens `start..end`, or of the token at `start` if that range is empty.
    pub(super) fn span(&self, start: usize, end: usize) -> Span {
        self.tokens[start].span.to(self.tokens[end.max(start + 1) - 1].span)
    }

    pub(super) fn name(&self, at: usize) -> Name {
        Name { text: self.tokens[at].text.to_owned(), span: self.tokens[at].span }
    }

    /// The first occurrence of each identifier.
    pub(super) fn mentions(&self, start: usize, end: usize) -> Vec<Name> {
        let mut seen = FxHashSet::default();
        (start..end)
            .filter(|&at| {
                Terminal::of(&self.tokens[at]) == Terminal::Name
                    && seen.insert(self.tokens[at].text)
            })
            .map(|at| self.name(at))
            .collect()
    }

    fn record_scoped_definition(&self, location: usize) {
        self.scoped_definitions.borrow_mut().push(location);
    }

    /// Ends the scope that began at `start`. Returns whether it had a type definition or a compound literal.
    fn close_scope(&self, start: usize) -> bool {
        self.scopes.close(start);
        let mut locations = self.scoped_definitions.borrow_mut();
        std::iter::from_fn(|| locations.pop_if(|location| *location >= start)).count() > 0
    }

    /// Records a node that is one level above its children.
    fn nest(&self, start: usize) -> Result<(), Diagnostic> {
        self.record_height(start, self.take_height(start) + 1)
    }

    /// Removes the nodes from `start` on, and gives the height of the tallest.
    fn take_height(&self, start: usize) -> u32 {
        let mut heights = self.heights.borrow_mut();
        std::iter::from_fn(|| heights.pop_if(|(at, _)| *at >= start))
            .map(|(_, height)| height)
            .max()
            .unwrap_or(0)
    }

    fn record_height(&self, start: usize, height: u32) -> Result<(), Diagnostic> {
        if height > MAX_NESTING {
            return Err(too_deep(self.tokens[start].span));
        }
        self.heights.borrow_mut().push((start, height));
        Ok(())
    }
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this is nested more than {MAX_NESTING} levels deep"))
}
