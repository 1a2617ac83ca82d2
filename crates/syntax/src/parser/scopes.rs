//! Which names are typedef names at the parser's current location (C11 6.2.1).
//!
//! No action is needed to open a scope. Each declaration is logged with its location, and the end
//! of a scope takes back those made since its first token.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::{Span, headers};

/// Shared by the grammar's actions and the source of terminals.
#[derive(Default)]
pub(crate) struct Scopes {
    /// The declarations of each name, innermost last.
    meanings: RefCell<FxHashMap<String, Vec<Meaning>>>,
    log: RefCell<Vec<(usize, String)>>,
    /// The keyword last seen before each tag, in any scope. Only advice rests on it.
    tags: RefCell<FxHashMap<String, String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Type,
    /// A variable, function or enumeration constant.
    Value,
}

#[derive(Clone, Copy)]
pub(super) enum Namespace {
    Ordinary(Meaning),
    Tags,
}

impl Scopes {
    pub(super) fn declare(&self, name: &str, meaning: Meaning, location: usize) {
        self.meanings.borrow_mut().entry(name.to_owned()).or_default().push(meaning);
        self.log.borrow_mut().push((location, name.to_owned()));
    }

    /// Ends the scope that began at `start`.
    pub(super) fn close(&self, start: usize) {
        let (mut log, mut meanings) = (self.log.borrow_mut(), self.meanings.borrow_mut());
        while let Some((_, name)) = log.pop_if(|(location, _)| *location >= start) {
            meanings.get_mut(&name).and_then(Vec::pop);
        }
    }

    /// Puts the current declarations beyond the reach of [`Scopes::close`].
    pub(super) fn commit(&self) {
        self.log.borrow_mut().clear();
    }

    /// What the file itself has declared `name` to be.
    pub(super) fn meaning(&self, name: &str) -> Option<Meaning> {
        self.meanings.borrow().get(name)?.last().copied()
    }

    /// Whether `name` is a typedef name, of the file or else of the headers.
    pub(super) fn is_type(&self, name: &str) -> bool {
        match self.meaning(name) {
            Some(meaning) => meaning == Meaning::Type,
            None => headers::find_typedef(name, Span::default()).is_some(),
        }
    }

    /// Whether neither the file nor the headers' types and constants give `name` a meaning.
    pub(super) fn is_unknown(&self, name: &str) -> bool {
        self.meaning(name).is_none() && !self.is_type(name) && !headers::is_implicit_constant(name)
    }

    pub(super) fn record_tag(&self, keyword: &str, tag: &str) {
        self.tags.borrow_mut().insert(tag.to_owned(), keyword.to_owned());
    }

    pub(super) fn keyword_of_tag(&self, tag: &str) -> Option<String> {
        self.tags.borrow().get(tag).cloned()
    }
}
