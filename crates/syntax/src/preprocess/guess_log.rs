//! Records the conditionals that depend on missing headers, and builds [`HeaderDependencies`].

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Preprocessor;
use crate::guess::{HeaderDependencies, HeaderGuess, Region};
use crate::headers;
use crate::lexer::{Kind, Token};
use crate::parser::outline_items;

#[derive(Default)]
pub(super) struct GuessLog<'a> {
    missing_headers: Vec<String>,
    /// The names that `#undef` has removed since the last missing header.
    known_undefined: FxHashSet<&'a str>,
    /// The unexpanded tokens of all conditionals, directives and skipped groups included.
    source: Vec<Token<'a>>,
    /// Each expanded macro, with the length of the output at that time.
    expansions: Vec<(usize, &'a str)>,
    /// The conditionals whose `#endif` is still to come, innermost last.
    open: Vec<Conditional<'a>>,
    closed: Vec<Conditional<'a>>,
    /// The implicit tests of `NDEBUG` in `<assert.h>`.
    assert_conditions: Vec<Region>,
}

#[derive(Default)]
struct Conditional<'a> {
    /// Its range in [`GuessLog::source`].
    source: Range<usize>,
    /// The range of the output that its taken group produced.
    output: Range<usize>,
    tested_names: Vec<&'a str>,
    guesses: Vec<HeaderGuess>,
}

impl<'a> GuessLog<'a> {
    pub(super) fn record_missing_header(&mut self, name: &str) {
        if self.missing_headers.iter().all(|known| known != name) {
            self.missing_headers.push(name.to_owned());
        }
        self.known_undefined.clear();
    }

    pub(super) fn record_undef(&mut self, name: &'a str) {
        self.known_undefined.insert(name);
    }

    /// Starts a conditional, before the tokens of its first directive are recorded.
    pub(super) fn open_conditional(&mut self, output_length: usize) {
        let (source, output) = (self.source.len()..0, output_length..0);
        self.open.push(Conditional { source, output, ..Conditional::default() });
    }

    pub(super) fn close_conditional(&mut self, output_length: usize) {
        if let Some(mut conditional) = self.open.pop() {
            (conditional.source.end, conditional.output.end) = (self.source.len(), output_length);
            self.closed.push(conditional);
        }
    }

    pub(super) fn record_source(&mut self, tokens: &[Token<'a>]) {
        if !self.open.is_empty() {
            self.source.extend(tokens);
        }
    }

    pub(super) fn record_expansion(&mut self, output_length: usize, name: &'a str) {
        if !self.missing_headers.is_empty() || !self.closed.is_empty() {
            self.expansions.push((output_length, name));
        }
    }

    /// Records that the condition of the innermost conditional depends on the macro `name`.
    pub(super) fn record_tested_name(&mut self, name: &'a str) {
        if let Some(conditional) = self.open.last_mut() {
            conditional.tested_names.push(name);
        }
    }

    pub(super) fn record_guesses(&mut self, guesses: impl IntoIterator<Item = HeaderGuess>) {
        if let Some(conditional) = self.open.last_mut() {
            conditional.guesses.extend(guesses);
        }
    }

    /// Returns the guess that the macro `name` is undefined, if a missing header could define it.
    pub(super) fn guess_undefined(&self, name: &str) -> Option<HeaderGuess> {
        let is_guess = !self.missing_headers.is_empty()
            && !self.known_undefined.contains(name)
            && !is_compiler_macro(name);
        is_guess.then(|| HeaderGuess::UndefinedMacro {
            name: name.to_owned(),
            headers: self.missing_headers.clone(),
        })
    }
}

impl<'a> Preprocessor<'a> {
    /// Records that the definition of `assert` depends on `NDEBUG` here.
    pub(super) fn record_assert_condition(&mut self) {
        let guess =
            self.file.guess_log.guess_undefined("NDEBUG").filter(|_| !self.is_defined("NDEBUG"));
        self.file.guess_log.assert_conditions.push(Region {
            used_names: ["NDEBUG".to_owned()].into(),
            guesses: Vec::from_iter(guess),
            ..Region::default()
        });
    }

    /// Builds the dependency graph of the last text, which expanded to `output`.
    pub(crate) fn take_header_dependencies(&mut self, output: &[Token<'a>]) -> HeaderDependencies {
        if self.are_asserts_disabled.is_none() {
            self.record_assert_condition();
        }
        let log = std::mem::take(&mut self.file.guess_log);
        let mut graph =
            HeaderDependencies { missing_headers: log.missing_headers, ..Default::default() };
        let has_guess = log.closed.iter().any(|conditional| !conditional.guesses.is_empty());
        if graph.missing_headers.is_empty() && !has_guess {
            return graph;
        }

        let items = outline_items(output);
        for (range, declared) in &items {
            let words = output[range.clone()].iter().filter(|token| token.kind == Kind::Word);
            let [start, end] = [range.start, range.end]
                .map(|index| log.expansions.partition_point(|&(position, _)| position < index));
            let macros = log.expansions[start..end].iter().map(|&(_, name)| name);
            let used_names =
                words.map(|token| token.text).chain(macros).map(str::to_owned).collect();
            graph.add_region(Region { used_names, ..Region::default() }, declared.iter().copied());
        }
        graph.has_implicit_bool = !graph.providers.contains_key("bool")
            && output.iter().any(|token| token.text == "bool");
        for region in log.assert_conditions {
            graph.add_region(region, ["assert"]);
        }
        for conditional in log.closed {
            add_conditional(
                &mut graph,
                &log.source[conditional.source.clone()],
                conditional,
                &items,
            );
        }
        graph
    }
}

/// Adds the region of `conditional`, whose tokens are `source`, to `graph`.
fn add_conditional<'a>(
    graph: &mut HeaderDependencies,
    source: &[Token<'a>],
    conditional: Conditional<'a>,
    items: &[(Range<usize>, Vec<&'a str>)],
) {
    let lines: Vec<_> = source.chunk_by(|_, next| !next.starts_line).collect();
    if conditional.tested_names.is_empty() && conditional.guesses.is_empty()
        || is_include_guard(&lines)
    {
        return;
    }
    let (mut provided, mut code, mut text) = (Vec::new(), Vec::new(), String::new());
    let mut has_global_effect = false;
    for line in lines {
        let words: Vec<_> = line.iter().map(|token| token.text).collect();
        text += &words.join(" ");
        text.push(if words[0] == "#" { '\n' } else { ' ' });
        match words[..] {
            ["#", "define" | "undef", name, ..] => provided.push(name),
            ["#", "pragma", "pack" | "pop_macro" | "weak", ..]
            | ["#", "pragma", "GCC", "optimize" | "target", ..] => has_global_effect = true,
            ["#", ..] => {}
            _ => code.extend(line),
        }
    }

    // Code that ends in the middle of a declaration, such as `static`, belongs to the next item.
    let is_unfinished = code.last().is_some_and(|last: &Token| !matches!(last.text, ";" | "}"));
    let Range { start, end } = conditional.output;
    let following = &items[items.partition_point(|(range, _)| range.end <= start)..];
    let overlapping =
        following.iter().take_while(|(range, _)| range.start < end + usize::from(is_unfinished));
    provided.extend(overlapping.flat_map(|(_, declared)| declared));
    if following.first().is_none_or(|(range, _)| range.start >= start) {
        provided.extend(outline_items(&code).into_iter().flat_map(|(_, declared)| declared));
    }
    let region = Region {
        used_names: conditional.tested_names.into_iter().map(str::to_owned).collect(),
        guesses: conditional.guesses,
        conditional_text: Some(text),
        has_global_effect,
    };
    graph.add_region(region, provided);
}

/// Whether a conditional starts with `#ifndef NAME` and `#define NAME`, as a header's guard does.
fn is_include_guard(lines: &[&[Token]]) -> bool {
    let [[_, test, tested], [_, define, defined, body @ ..], ..] = lines else { return false };
    (test.text, define.text, tested.text) == ("ifndef", "define", defined.text)
        && tested.text.split('_').any(|part| matches!(part, "H" | "INCLUDED"))
        && body.len() <= 1
}

/// Whether `name` identifies a compiler or a target, so that no header defines it.
fn is_compiler_macro(name: &str) -> bool {
    let is_reserved = name.starts_with("__") && name.ends_with("__")
        || name.starts_with("_M_")
        || matches!(
            name,
            "__cplusplus" | "_WIN32" | "_WIN64" | "_MSC_VER" | "_AIX" | "__sun" | "_OPENMP"
        );
    is_reserved && !headers::is_standard_macro(name)
}
