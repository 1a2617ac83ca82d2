//! The options that a draft took from an example or a link, and that its user never chose.
//!
//! They describe that source's code. So they are in force only while one of the two versions still
//! resembles it, and are at their defaults otherwise. Undoing a replacement brings them back.

use lockstep_report::Options;
use lockstep_tokens::split_tokens;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{CheckInput, settings};
use crate::order;

/// Only this many tokens of a text are compared, since that is done at each keystroke.
const MAX_TOKEN_COUNT: usize = 2000;
/// An example's step limit ends a hopeless search early, and would end a search on edited code too.
const STEP_LIMIT_KEY: &str = "steps";

/// A source's code, and its options that are not at their default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct InheritedOptions {
    old: String,
    new: String,
    options: Map<String, Value>,
}

impl InheritedOptions {
    /// Those of `source`. `None` if it has only default options.
    pub(super) fn from_source(source: &CheckInput) -> Option<Self> {
        let (Value::Object(mut options), defaults) =
            (json!(source.options), json!(Options::default()))
        else {
            return None;
        };
        // Headers are code, which only the user removes.
        options.retain(|key, value| key != "headers" && *value != defaults[key]);
        (!options.is_empty()).then(|| Self {
            old: source.old.clone(),
            new: source.new.clone(),
            options,
        })
    }

    /// Without the options that the user changed between `before` and `after`.
    pub(super) fn remove_chosen(mut self, before: &Options, after: &Options) -> Option<Self> {
        let (before, after) = (json!(before), json!(after));
        self.options.retain(|key, _| before[key] == after[key]);
        (!self.options.is_empty()).then_some(self)
    }

    /// Whether either version of `input` resembles either version of the source.
    pub(super) fn applies_to(&self, input: &CheckInput) -> bool {
        let sources = [&self.old, &self.new].map(|text| hash_trigrams(text));
        let versions = [&input.old, &input.new].map(|text| hash_trigrams(text));
        versions.iter().any(|version| sources.iter().any(|source| are_similar(version, source)))
    }

    /// The options of `input`, with each inherited one at the source's value or at its default.
    pub(super) fn resolve(&self, input: &CheckInput) -> Options {
        let (mut fields, defaults) = (json!(input.options), json!(Options::default()));
        let is_unedited = (&self.old, &self.new) == (&input.old, &input.new);
        let is_similar = is_unedited || self.applies_to(input);
        for (key, value) in &self.options {
            let is_in_force = if key == STEP_LIMIT_KEY { is_unedited } else { is_similar };
            fields[key] = if is_in_force { value } else { &defaults[key] }.clone();
        }
        settings::parse_options(fields).unwrap_or_else(|| input.options.clone())
    }
}

/// The distinct runs of three tokens, hashed and sorted.
fn hash_trigrams(text: &str) -> Vec<i128> {
    let tokens: Vec<_> = split_tokens(text).take(MAX_TOKEN_COUNT).collect();
    let hash = |trigram: &[&str]| {
        let bytes = trigram.iter().flat_map(|token| token.bytes().chain([0]));
        bytes.fold(0_i128, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()))
    };
    order::distinct(tokens.windows(3).map(hash).collect(), |&hash| hash)
}

/// Whether the Dice coefficient of two sorted sets exceeds one half.
fn are_similar(one: &[i128], other: &[i128]) -> bool {
    let shared_count = one.iter().filter(|hash| other.binary_search(hash).is_ok()).count();
    4 * shared_count > one.len() + other.len()
}
