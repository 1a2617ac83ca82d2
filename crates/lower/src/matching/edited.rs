//! The functions that an edit touches, for a file that cannot be read as a whole.
//!
//! A real file's roots often use types and macros of headers that are not there. If the edit lies
//! wholly within functions, those are the question, and the rest of the file may stay unreadable.

use std::collections::BTreeMap;

use lockstep_ir::{FunctionId, Side, Sides};
use lockstep_syntax::ast::{InvalidItem, Item};
use lockstep_syntax::{RawToken, Span, tokens};

use super::Units;
use crate::unit::Unit;

/// What the user gave.
#[derive(Clone, Copy)]
pub(crate) struct Texts<'a> {
    pub(crate) sources: Sides<&'a str>,
    /// Whether the headers that were found are the same for both.
    pub(crate) has_same_headers: bool,
    /// Whether a text uses `__LINE__` or `__COUNTER__`, so that code which has only moved may differ.
    pub(crate) has_line_macro: bool,
}

/// How the texts of two versions differ, apart from comments and spacing.
pub(super) struct Edit {
    /// The functions that both define, and spell differently.
    pub(super) functions: Vec<Sides<FunctionId>>,
    /// Whether all else is the same, but for added or removed functions that only those name.
    pub(super) is_confined: bool,
}

impl Edit {
    pub(super) fn new(units: &Units<'_>, texts: Texts<'_>) -> Self {
        let tokens = texts.sources.map(tokens);
        let spans = units.as_ref().map(definitions);
        let text = |side: Side, name: &str| {
            let (span, tokens) = (spans[side].get(name)?, &tokens[side]);
            let [start, end] = [span.start, span.end]
                .map(|at| tokens.partition_point(|token| token.span.start < at));
            Some(start..end)
        };
        let spelling =
            |side: Side, name: &str| Some(token_texts(tokens[side][text(side, name)?].iter()));
        let is_edited = |name: &&&str| spelling(Side::Old, name) != spelling(Side::New, name);
        let edited =
            spans.as_ref().map(|spans| Vec::from_iter(spans.keys().filter(is_edited).copied()));
        let rest = Sides::from_fn(|side| {
            let mut is_edited = vec![false; tokens[side].len()];
            edited[side]
                .iter()
                .filter_map(|name| text(side, name))
                .for_each(|range| is_edited[range].fill(true));
            token_texts(
                tokens[side]
                    .iter()
                    .zip(is_edited)
                    .filter_map(|(token, is_edited)| (!is_edited).then_some(token)),
            )
        });
        let ids = |name: &str| units.as_ref().map(|unit| unit.defined.get(name).copied()).both();
        let mut functions: Vec<_> = edited.old.iter().filter_map(|name| ids(name)).collect();
        functions.sort();
        let mut single = edited.old.iter().chain(&edited.new).filter(|name| ids(name).is_none());
        // A macro that is defined inside a function reaches beyond it.
        let defines = |side: Side| {
            let mut texts = edited[side].iter().filter_map(|name| spelling(side, name));
            texts.any(|texts| {
                texts.windows(2).any(|pair| matches!(pair, ["#", "define" | "undef" | "include"]))
            })
        };
        let is_confined = texts.has_same_headers
            && rest.old == rest.new
            && !single.any(|name| rest.old.contains(name))
            && !Side::BOTH.into_iter().any(defines);
        Self { functions, is_confined }
    }
}

/// The texts of tokens, with the ends of directives and the space in `#define NAME (`.
fn token_texts<'t>(tokens: impl Iterator<Item = &'t RawToken>) -> Vec<&'t str> {
    let (mut texts, mut is_directive) = (Vec::new(), false);
    let mut end = 0;
    for token in tokens {
        if token.starts_line {
            texts.extend(is_directive.then_some("\n"));
            is_directive = token.text == "#";
        }
        let follows_name = matches!(texts[..], [.., "#", "define", _]);
        texts.extend((follows_name && token.text == "(" && token.span.start > end).then_some(" "));
        texts.push(&*token.text);
        end = token.span.end;
    }
    texts
}

/// Where each function is defined, readable or not.
fn definitions<'a>(unit: &Unit<'a>) -> BTreeMap<&'a str, Span> {
    let definition = |item: &'a Item| match item {
        Item::Function(function) => {
            Some((&*function.declarator.name.as_ref()?.text, function.span))
        }
        Item::Invalid(InvalidItem { text, declares, is_function: true, .. }) => {
            Some((&*declares.last()?.text, text.span))
        }
        _ => None,
    };
    unit.tree.items.iter().filter_map(definition).collect()
}
