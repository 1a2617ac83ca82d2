//! What the compiled text assumes about headers that are missing, and which of it matters.
//!
//! The file is a graph of regions: top-level items and conditionals. A region provides some names
//! and uses others. A guess matters to an entry if its conditional is reachable from the entry's
//! name, or from a conditional that the other version lacks. Reachability goes by name alone, so
//! it overapproximates.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// An assumption about a missing header. It displays as a clause that can follow "if".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HeaderGuess {
    /// A condition was evaluated with a macro undefined.
    UndefinedMacro {
        /// The macro.
        name: String,
        /// The missing headers that are included before the condition.
        headers: Vec<String>,
    },
    /// An undeclared function was taken to be `int name()`, or `bool` to be `_Bool`.
    InferredDeclaration {
        /// The undeclared name.
        name: String,
        /// All missing headers.
        headers: Vec<String>,
    },
    /// A name that nothing declares was given a meaning.
    InferredName {
        /// The name.
        name: String,
        /// A predicate, such as "is `uint32_t`".
        meaning: String,
    },
    /// `__has_include` was evaluated to 0 for a header that is neither built in nor found.
    AbsentHeader {
        /// The operand, without its delimiters.
        header: String,
    },
}

impl fmt::Display for HeaderGuess {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, predicate, headers) = match self {
            Self::AbsentHeader { header } => {
                return write!(formatter, "there is no header {header}");
            }
            Self::InferredName { name, meaning } => return write!(formatter, "`{name}` {meaning}"),
            Self::UndefinedMacro { name, headers } => (name, "is not defined", headers),
            Self::InferredDeclaration { name, headers } if name == "bool" => {
                (name, "is `_Bool`", headers)
            }
            Self::InferredDeclaration { name, headers } => {
                (name, "is a function that returns `int`", headers)
            }
        };
        let list = match &headers[..] {
            [first, second, _, _, ..] => {
                format!("{first}, {second} or {} others", headers.len() - 2)
            }
            [earlier @ .., last] if !earlier.is_empty() => {
                format!("{} or {last}", earlier.join(", "))
            }
            _ => headers.concat(),
        };
        let verb = if headers.len() == 1 { "is" } else { "are" };
        write!(formatter, "`{name}` {predicate} in {list}, which {verb} missing")
    }
}

/// How the parts of a file depend on missing headers. It is empty if nothing was guessed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeaderDependencies {
    pub(crate) missing_headers: Vec<String>,
    pub(crate) regions: Vec<Region>,
    /// For each name, the indices of the regions that provide it.
    pub(crate) providers: BTreeMap<String, Vec<usize>>,
    /// Whether the text uses `bool` and neither it nor a header defines that.
    pub(crate) has_implicit_bool: bool,
}

/// A top-level item or a conditional.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Region {
    pub(crate) used_names: BTreeSet<String>,
    pub(crate) guesses: Vec<HeaderGuess>,
    /// A conditional's tokens from `#if` to `#endif`, skipped groups included.
    pub(crate) conditional_text: Option<String>,
    /// Whether it has a pragma that can change the code after it.
    pub(crate) has_global_effect: bool,
}

impl HeaderDependencies {
    /// Returns the guesses that can matter when the function `entry` is compared with its
    /// counterpart in `other_version`.
    ///
    /// `implicit_functions` are those that the file calls, and that nothing declares.
    pub fn find_guesses(
        &self,
        entry: &str,
        other_version: &Self,
        implicit_functions: &BTreeSet<String>,
    ) -> BTreeSet<HeaderGuess> {
        let other_texts: BTreeSet<_> = other_version
            .regions
            .iter()
            .filter_map(|region| region.conditional_text.as_ref())
            .collect();
        let is_root = |&index: &usize| {
            let Region { conditional_text, has_global_effect, .. } = &self.regions[index];
            *has_global_effect
                || conditional_text.as_ref().is_some_and(|text| !other_texts.contains(text))
        };
        let get_providers = |name: &str| self.providers.get(name).into_iter().flatten().copied();
        let mut pending: Vec<_> =
            (0..self.regions.len()).filter(is_root).chain(get_providers(entry)).collect();
        let (mut visited, mut names, mut guesses) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        while let Some(index) = pending.pop() {
            if visited.insert(index) {
                let region = &self.regions[index];
                guesses.extend(region.guesses.iter().cloned());
                let new_names = region.used_names.iter().filter(|&name| names.insert(name));
                pending.extend(new_names.flat_map(|name| get_providers(name)));
            }
        }
        let is_inferred = |name: &&String| {
            !self.missing_headers.is_empty()
                && (implicit_functions.contains(*name) || *name == "bool" && self.has_implicit_bool)
        };
        guesses.extend(names.into_iter().filter(is_inferred).map(|name| {
            HeaderGuess::InferredDeclaration {
                name: name.clone(),
                headers: self.missing_headers.clone(),
            }
        }));
        guesses
    }

    pub(crate) fn add_region<'n>(
        &mut self,
        region: Region,
        provided: impl IntoIterator<Item = &'n str>,
    ) {
        for name in provided {
            self.providers.entry(name.to_owned()).or_default().push(self.regions.len());
        }
        self.regions.push(region);
    }
}
