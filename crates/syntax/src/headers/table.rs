//! Reads `macros.txt`, which the example `generate_tables` writes.
//!
//! The file has three sections, separated by empty lines:
//!
//! 1. The names of the headers.
//! 2. The availability classes, one per line. A class is a list of `DIALECTS:HEADERS` pairs of
//!    hexadecimal bit sets: each of those headers defines the macro in each of those dialects.
//! 3. The definitions in byte order, one per line: the name, a space, the class index, `?` if it is
//!    guarded, `+` if it is repeated, and a [`Replacement`].
//!
//! Lookup is a binary search in the text, so there is no index to build at startup.

use std::sync::LazyLock;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut sections = include_str!("macros.txt").splitn(3, "\n\n");
    let mut next_section = || sections.next().unwrap_or_default();
    Table {
        header_names: next_section().split(' ').collect(),
        classes: next_section().lines().collect(),
        definitions: next_section(),
    }
});

struct Table {
    header_names: Vec<&'static str>,
    classes: Vec<&'static str>,
    definitions: &'static str,
}

/// One definition of a macro.
pub(super) struct Entry {
    class: &'static str,
    pub(super) is_guarded: bool,
    pub(super) is_repeated: bool,
    pub(super) replacement: Replacement,
}

/// What follows the name in a `#define`.
#[derive(Clone, Copy)]
pub(crate) enum Replacement {
    /// `:TEXT`. It expands to the same tokens as in gcc.
    Exact(&'static str),
    /// `~TEXT`. It has the same value and type as in gcc, but another spelling.
    Equivalent(&'static str),
    /// `!` or `!()`. The expansion is not modelled.
    Opaque { is_function_like: bool },
}

impl Replacement {
    pub(super) fn to_opaque(self) -> Self {
        match self {
            Self::Exact(text) | Self::Equivalent(text) => {
                Self::Opaque { is_function_like: text.starts_with('(') }
            }
            Self::Opaque { .. } => self,
        }
    }
}

impl Entry {
    fn parse(text: &'static str) -> Option<Self> {
        let (attributes, replacement) = text.split_at(text.find([':', '~', '!'])?);
        let class_index: usize = attributes.trim_end_matches(['?', '+']).parse().ok()?;
        Some(Self {
            class: TABLE.classes.get(class_index)?,
            is_guarded: attributes.contains('?'),
            is_repeated: attributes.contains('+'),
            replacement: match replacement.split_at(1) {
                (":", text) => Replacement::Exact(text),
                ("~", text) => Replacement::Equivalent(text),
                (_, parameters) => Replacement::Opaque { is_function_like: !parameters.is_empty() },
            },
        })
    }

    /// Returns the bit set of the dialects in which one of `headers` has this definition.
    pub(super) fn get_dialects(&self, headers: u128) -> u16 {
        let select_dialects = |pair: &str| {
            let (dialects, defining_headers) = pair.split_once(':')?;
            let is_included = u128::from_str_radix(defining_headers, 16).ok()? & headers != 0;
            u16::from_str_radix(dialects, 16).ok().filter(|_| is_included)
        };
        self.class.split(' ').filter_map(select_dialects).fold(0, |all, dialects| all | dialects)
    }
}

pub(super) fn get_header_names() -> &'static [&'static str] {
    &TABLE.header_names
}

pub(super) fn find_entries(name: &str) -> impl Iterator<Item = Entry> {
    let text = TABLE.definitions;
    let bytes = text.as_bytes();
    // Invariant: lines before `start` sort before `name`, and lines from `end` on do not.
    let (mut start, mut end) = (0, bytes.len());
    while start < end {
        let middle = start + (end - start) / 2;
        let newline = bytes[..middle].iter().rposition(|&byte| byte == b'\n');
        let line_start = newline.map_or(0, |offset| offset + 1);
        if bytes[line_start..] < *name.as_bytes() {
            start = text[middle..].find('\n').map_or(end, |offset| middle + offset + 1);
        } else {
            end = line_start;
        }
    }
    text[start..]
        .lines()
        .map_while(move |line| Entry::parse(line.strip_prefix(name)?.strip_prefix(' ')?))
}
