//! Variants of the new version in which some hunks are undone, and which hunks compile only together.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_ir::{Pair, Side, Sides};
use lockstep_lower::Prepared;
use lockstep_report::{Hunk, Options, Source};

use super::hunks::collect_tokens;

/// What lowering a pair costs: a fixed part for the library, and a part for each byte of text.
const LOWERING_STEPS: u64 = 10_000;
const LOWERING_STEPS_PER_BYTE: u64 = 4;
/// The most bytes of source whose lowered variants are cached.
const MAX_CACHED_BYTES: usize = 1 << 19;

/// Builds and lowers variants.
pub(super) struct Variants<'a> {
    pub(super) texts: Sides<&'a str>,
    pub(super) lines: Sides<Vec<&'a str>>,
    /// The options under which a variant is compared with the new version.
    pub(super) options: Options,
    /// The functions that the old or the new version calls without defining them.
    externals: BTreeSet<String>,
    cache: BTreeMap<Vec<Hunk>, Result<Rc<Variant>, Failure>>,
}

/// The new version with some hunks undone.
pub(super) struct Variant {
    pub(super) text: String,
    /// The variant as the old side, and the new version as the new side.
    pub(super) prepared: Prepared,
}

/// Why there is no variant.
#[derive(Clone)]
enum Failure {
    Exhausted,
    /// It does not compile. The names are the tokens that the error is about.
    Rejected(BTreeSet<String>),
}

impl<'a> Variants<'a> {
    /// `pair` is one of those that `texts` were lowered to under `options`.
    pub(super) fn new(texts: Sides<&'a str>, options: &Options, pair: &Pair) -> Self {
        let mut options = options.clone();
        // A variant is not the reference, so it must not drop the inputs on which it fails.
        (options.reference, options.proof, options.points) = (false, false, false);
        options.matches.clear();
        options.entry = options.entry.map(|_| pair.entry_function(Side::New).name.clone());
        // Assumptions use the old names. Without them, a proof covers more inputs.
        if !options.assume.is_empty() && crate::prepare(texts.new, texts.new, &options).is_err() {
            options.assume.clear();
        }
        let externals = Side::BOTH.into_iter().flat_map(|side| list_externals(pair, side));
        let (lines, externals) = (texts.map(Hunk::split_lines), externals.collect());
        Self { texts, lines, options, externals, cache: BTreeMap::new() }
    }

    /// The variant in which the sorted `hunks` are undone, if it compiles within `budget`.
    pub(super) fn get_variant(&mut self, hunks: &[Hunk], budget: &Budget) -> Option<Rc<Variant>> {
        self.lower_variant(hunks, budget).ok()
    }

    /// A small sorted subset of `all` that contains `hunk` and compiles when it is undone.
    pub(super) fn find_group(
        &mut self,
        hunk: Hunk,
        all: &[Hunk],
        budget: &Budget,
    ) -> Option<Vec<Hunk>> {
        let mut group = vec![hunk];
        while let Err(failure) = self.lower_variant(&group, budget) {
            let Failure::Rejected(names) = failure else { return None };
            let others: Vec<_> =
                all.iter().copied().filter(|other| !group.contains(other)).collect();
            let is_unbalanced = group.iter().map(|&hunk| self.count_braces(hunk)).sum::<i64>() != 0;
            let mut related = others.clone();
            related.retain(|&other| match is_unbalanced {
                true => self.count_braces(other) != 0,
                false => !self.list_changed_tokens(other).is_disjoint(&names),
            });
            if others.is_empty() {
                return None;
            }
            group.extend(if related.is_empty() { others } else { related });
            group.sort();
        }
        for candidate in group.clone().into_iter().rev().filter(|&other| other != hunk) {
            let smaller: Vec<_> =
                group.iter().copied().filter(|&other| other != candidate).collect();
            if self.lower_variant(&smaller, budget).is_ok() {
                group = smaller;
            }
        }
        Some(group)
    }

    /// Counts the steps of lowering a pair of these texts, and says whether they are available.
    pub(super) fn consume_lowering_steps(&self, budget: &Budget) -> bool {
        let steps = estimate_lowering_steps(self.texts);
        steps <= budget.remaining() && budget.consume_steps(steps).is_ok()
    }

    fn lower_variant(&mut self, hunks: &[Hunk], budget: &Budget) -> Result<Rc<Variant>, Failure> {
        if let Some(cached) = self.cache.get(hunks) {
            return cached.clone();
        }
        if !self.consume_lowering_steps(budget) {
            return Err(Failure::Exhausted);
        }
        let text = Hunk::undo_all(hunks, self.texts.old, self.texts.new);
        let variant =
            self.lower_text(text.expect("the hunks of a diff are disjoint and in range"), budget);
        if self.cache.len() * self.texts.new.len() < MAX_CACHED_BYTES {
            self.cache.insert(hunks.to_vec(), variant.clone());
        }
        variant
    }

    fn lower_text(&self, text: String, budget: &Budget) -> Result<Rc<Variant>, Failure> {
        let prepared = crate::prepare_within(&text, self.texts.new, &self.options, &[], budget)
            .map_err(|errors| {
                let lines = Hunk::split_lines(&text);
                let error = errors.first().filter(|error| error.file == Source::Old);
                let excerpt = error.and_then(|error| {
                    let line = lines.get(error.line.checked_sub(1)? as usize)?;
                    let is_one_line = error.end_line == error.line;
                    let end = if is_one_line { error.end_column as usize } else { usize::MAX };
                    let characters = line.chars().take(end.saturating_sub(1));
                    Some(
                        characters
                            .skip(error.column.saturating_sub(1) as usize)
                            .collect::<String>(),
                    )
                });
                Failure::Rejected(collect_tokens(&[&excerpt.unwrap_or_default()]))
            })?;
        // A call whose definition has been undone would otherwise pass as an external call.
        let mut undefined = list_externals(&prepared.pairs[0], Side::Old);
        undefined.retain(|name| !self.externals.contains(name));
        match undefined.is_empty() {
            true => Ok(Rc::new(Variant { text, prepared })),
            false => Err(Failure::Rejected(undefined)),
        }
    }

    fn get_lines(&self, hunk: Hunk) -> Sides<&[&'a str]> {
        let [old, new] = hunk.to_indices();
        Sides { old: &self.lines.old[old], new: &self.lines.new[new] }
    }

    /// The tokens that only one version of `hunk` has.
    fn list_changed_tokens(&self, hunk: Hunk) -> BTreeSet<String> {
        let tokens = self.get_lines(hunk).map(collect_tokens);
        &tokens.old ^ &tokens.new
    }

    /// The change in nesting depth that `hunk` makes.
    fn count_braces(&self, hunk: Hunk) -> i64 {
        let depths = self.get_lines(hunk).map(|lines| {
            let tokens = lockstep_syntax::tokens(&lines.join("\n"));
            let changes = tokens.iter();
            changes.map(|token| i64::from(token.text == "{") - i64::from(token.text == "}")).sum()
        });
        let Sides::<i64> { old, new } = depths;
        new - old
    }
}

/// What lowering a pair of about the size of `texts` costs.
pub(crate) fn estimate_lowering_steps(texts: Sides<&str>) -> u64 {
    LOWERING_STEPS + LOWERING_STEPS_PER_BYTE * (texts.old.len() + texts.new.len()) as u64
}

fn list_externals(pair: &Pair, side: Side) -> BTreeSet<String> {
    pair.programs[side].externals.values().map(|external| external.name.clone()).collect()
}
