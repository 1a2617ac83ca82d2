//! The functions that are known by name: what C's library and gcc's built-ins are to Lockstep.
//!
//! Prototypes and definitions are C text beside this file. An item starts at the left margin, with
//! its name before the first parenthesis, and is parsed when a program first calls it. A definition
//! never sees the user's names. One whose name starts with `__`, but not `__builtin_`, is a helper.

mod declared;

use std::sync::{LazyLock, OnceLock};

use lockstep_syntax::ast::Item;
use rustc_hash::FxHashMap;

pub(crate) use self::declared::is_declared;

/// One function of the library.
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) treatment: Treatment,
    text: &'static str,
    item: OnceLock<Option<Item>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Treatment {
    /// It is defined in C, and lowered like the user's functions.
    Defined,
    /// Each call becomes IR on the spot.
    Intrinsic,
    /// It reads a stream or a string, and is lowered by `translate/input`.
    Input,
    /// Its result depends on the world outside, so it is an external function.
    External,
    /// Only its prototype is known.
    Unmodelled,
}

const SOURCES: [(&str, Treatment); 14] = [
    (include_str!("long_double.c"), Treatment::Defined),
    (include_str!("sort.c"), Treatment::Defined),
    (include_str!("vprintf.c"), Treatment::Defined),
    (include_str!("bits.c"), Treatment::Defined),
    (include_str!("ctype.c"), Treatment::Defined),
    (include_str!("input.c"), Treatment::Defined),
    (include_str!("math_errno.c"), Treatment::Defined),
    (include_str!("system.c"), Treatment::Defined),
    (include_str!("numbers.c"), Treatment::Defined),
    (include_str!("string.c"), Treatment::Defined),
    (include_str!("intrinsic.h"), Treatment::Intrinsic),
    (include_str!("input.h"), Treatment::Input),
    (include_str!("external.h"), Treatment::External),
    (include_str!("unmodelled.h"), Treatment::Unmodelled),
];

static ENTRIES: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
    let described = SOURCES.into_iter().flat_map(|(source, treatment)| {
        items(source).filter_map(move |text| Some((name_of(text)?, treatment, text)))
    });
    let entry =
        |(name, treatment, text)| (name, Entry { name, treatment, text, item: OnceLock::new() });
    described.map(entry).collect()
});

/// The name of the entry that each other name of a function stands for.
static ALIASES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("aliases.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = lines.filter_map(|line| line.split_once(' '));
    rows.flat_map(|(name, aliases)| aliases.split(' ').map(move |alias| (alias, name))).collect()
});

pub(crate) fn find(name: &str) -> Option<&'static Entry> {
    ENTRIES.get(ALIASES.get(name).copied().unwrap_or(name))
}

impl Entry {
    /// Whether only the library can call it.
    pub(crate) fn is_helper(&self) -> bool {
        self.name.starts_with("__") && !self.name.starts_with("__builtin_")
    }

    /// Its prototype or definition.
    pub(crate) fn item(&self) -> Option<&Item> {
        self.item.get_or_init(|| lockstep_syntax::parse(self.text).unit.items.pop()).as_ref()
    }
}

fn items(source: &str) -> impl Iterator<Item = &str> {
    let line_starts = source.match_indices('\n').map(|(at, _)| at + 1);
    let starts: Vec<_> = line_starts
        .filter(|&at| source[at..].starts_with(|first: char| first.is_ascii_alphabetic()))
        .chain([source.len()])
        .collect();
    (1..starts.len()).map(move |next| &source[starts[next - 1]..starts[next]])
}

fn name_of(item: &str) -> Option<&str> {
    item.split_once('(')?.0.rsplit([' ', '*']).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_names_every_function_that_is_built_in() {
        let manual = [
            include_str!("../../../../docs/library.md"),
            include_str!("../../../../docs/input.md"),
        ]
        .concat();
        let entries = ENTRIES.values().filter(|entry| !entry.is_helper());
        for name in entries.map(|entry| &entry.name).chain(ALIASES.keys()) {
            assert!(manual.contains(&format!("`{name}`")), "{name}");
        }
    }

    #[test]
    fn every_definition_lowers_in_every_model() {
        use lockstep_report::IntegerModel::{C, Ideal, Wrap};
        let defined = ENTRIES.values().filter(|entry| entry.treatment == Treatment::Defined);
        for entry in defined {
            for ints in [C, Wrap, Ideal] {
                let request = crate::Request { ints, ..Default::default() };
                let (tree, lines) = (Default::default(), lockstep_syntax::LineIndex::new(""));
                let mut unit = crate::unit::Unit::new(
                    &tree,
                    &lines,
                    &request,
                    Default::default(),
                    &Default::default(),
                );
                let id = crate::translate::lower_library_function(&mut unit, entry);
                assert_eq!(unit.functions[id.unwrap()].warnings, [], "{}", entry.name);
            }
        }
    }
}
