//! The examples of static/examples, as the build script has read them.

use std::rc::Rc;

use lockstep_share::link::Link;
use serde::Deserialize;

use super::CheckInput;

/// A pair that makes one point.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Example {
    /// What it is remembered by.
    pub name: String,
    /// The idea that it is listed under.
    pub group: String,
    /// What it is listed as.
    pub title: String,
    /// What to notice, with code between backticks.
    pub prose: String,
    /// The terms that a student would search for.
    pub topics: Vec<String>,
    /// The pair.
    pub check_input: Rc<CheckInput>,
}

/// Every example, group by group.
pub fn gallery() -> Rc<[Example]> {
    let json = include_str!(concat!(env!("OUT_DIR"), "/gallery.json"));
    serde_json::from_str(json).expect("the build script writes what `Example` reads")
}

impl Example {
    /// A link that holds the whole of it.
    pub fn link(&self) -> Link {
        self.check_input.link()
    }

    /// Whether a search finds it. With `is_quiz` the prose is not searched, since it has the answer.
    pub fn matches(&self, query: &str, is_quiz: bool) -> bool {
        let Self { name, group, title, prose, topics, check_input } = self;
        let mut texts = vec![name, group, title, &check_input.old, &check_input.new];
        texts.extend(topics.iter().chain((!is_quiz).then_some(prose)));
        matches_query(query, &texts)
    }
}

/// Whether each word of `query` is in one of `texts`, in either case and in the singular or plural.
/// A hyphen separates words, except in an operator such as `->`.
pub fn matches_query(query: &str, texts: &[&String]) -> bool {
    let texts: Vec<_> = texts.iter().map(|text| text.to_ascii_lowercase()).collect();
    let is_found = |word: &str| {
        let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
        texts.iter().any(|text| text.contains(singular))
    };
    query.to_ascii_lowercase().split_whitespace().all(|term| {
        let is_compound = term.split('-').all(|word| word.starts_with(char::is_alphabetic));
        if is_compound { term.split('-').all(is_found) } else { is_found(term) }
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use lockstep_share::link::is_example_name;

    use super::*;

    #[test]
    fn every_example_has_its_own_name_a_title_and_two_sentences() {
        let gallery = gallery();
        let names: BTreeSet<_> = gallery.iter().map(|example| &example.name).collect();
        assert!(gallery.len() >= 30 && names.len() == gallery.len());
        for example in gallery.iter() {
            let name = &example.name;
            assert!(is_example_name(name) && !example.title.is_empty(), "{name}");
            assert_eq!(example.prose.lines().count(), 2, "{name}: put each sentence on a line");
        }
    }

    #[test]
    fn a_search_needs_every_word_and_reads_the_code_too() {
        let first = &gallery()[0];
        assert!(first.matches("", false) && first.matches(" FIRST  price ", false));
        assert!(!first.matches("first polyhedra", false));
        assert!(first.matches("children", false) && !first.matches("children", true));
    }

    #[test]
    fn common_topics_have_examples() {
        let gallery = gallery();
        for (query, expected) in [
            ("off-by-one", "fencepost"),
            ("null pointer", "null-check"),
            ("division by zero", "guard"),
            ("linked lists", "list"),
            ("floating-point", "rounding"),
            ("arrays", "array"),
            ("recursive", "rabbits"),
            ("bitwise", "merge-bits"),
            ("infinite loop", "termination"),
        ] {
            let example = gallery.iter().find(|example| example.name == expected).unwrap();
            assert!(example.matches(query, true), "{query}");
        }
    }
}
