//! Which statement of the old version corresponds to which of the new, by a diff of their text.
//!
//! The diff is of statements rather than lines, so layout and comments do not matter. A statement that
//! has no identical counterpart is paired by ever coarser descriptions. Counterparts never cross.

use std::collections::BTreeMap;

use lockstep_alignment::{Item, align};
use lockstep_budget::Budget;
use lockstep_ir::{Exit, Function, FunctionId, Location, Op, Origin, Pair, Side, Sides};
use lockstep_syntax::RawToken;

use super::renames::find_renames;
use crate::source::Source;

/// What two corresponding statements share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Link {
    number: u32,
    pub(super) is_condition: bool,
    /// Whether their text is the same.
    pub(super) is_exact: bool,
}

impl Link {
    /// The link between the ends of two runs.
    pub(super) const END: Self = Self { number: u32::MAX, is_condition: false, is_exact: true };
}

/// The statements that have a counterpart, and the variables that have been renamed.
#[derive(Default)]
pub struct Correspondence {
    pub(super) links: Sides<BTreeMap<Location, Link>>,
    /// The statements of each link, by its number.
    statements: Vec<Sides<Location>>,
    /// For each function of the new version: the key of each name that is not its own key.
    renames: BTreeMap<FunctionId, BTreeMap<String, String>>,
}

struct Statement {
    location: Location,
    kind: Kind,
    /// Its text, then its kind and the name that it is about, then its kind alone.
    descriptions: [String; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Condition,
    Return,
    Jump,
    Other,
}

impl Correspondence {
    /// `matches` are the user's own pairs of variables, each as `old=new`.
    pub(super) fn new(pair: &Pair, sources: Sides<&Source>, matches: &[String]) -> Self {
        let mut correspondence = Self::default();
        for ids in pair.functions.iter().filter_map(|matched| matched.ids.both()) {
            let functions = Sides::from_fn(|side| &pair.programs[side].functions[ids[side]]);
            if functions.old.origin == Origin::Source && functions.new.origin == Origin::Source {
                let lists = Sides::from_fn(|side| statements(functions[side], sources[side]));
                let first_index = correspondence.statements.len();
                correspondence.link_statements(&lists.old, &lists.new);
                let renames =
                    find_renames(pair, ids, &correspondence.statements[first_index..], matches);
                correspondence.renames.insert(ids.new, renames);
            }
        }
        correspondence
    }

    /// The statement at `location` of the version `side` and its counterpart, if it has one.
    pub fn find_counterparts(&self, side: Side, location: Location) -> Option<Sides<Location>> {
        Some(self.statements[self.links[side].get(&location)?.number as usize])
    }

    /// The key that the variable `name` of `function` shares with its counterpart: the old name.
    pub fn get_key<'a>(&'a self, side: Side, function: FunctionId, name: &'a str) -> &'a str {
        let renames = self.renames.get(&function).filter(|_| side == Side::New);
        renames.and_then(|renames| renames.get(name)).map_or(name, String::as_str)
    }

    fn link_statements(&mut self, old: &[Statement], new: &[Statement]) {
        // Statements that have only been reordered among their like are best paired by location.
        let has_same_outline = old.len() == new.len()
            && old.iter().zip(new).all(|(old, new)| old.descriptions[1] == new.descriptions[1]);
        let pairs = match has_same_outline {
            true => (0..old.len()).zip(0..).collect(),
            false => align(old, new, &Budget::new(u64::MAX)).unwrap_or_default(),
        };
        for (old, new) in pairs.into_iter().map(|pair| (&old[pair.0], &new[pair.1])) {
            let (number, is_condition) =
                (self.statements.len() as u32, old.kind == Kind::Condition);
            let link = Link { number, is_condition, is_exact: old.is_identical(new) };
            self.statements.push(Sides { old: old.location, new: new.location });
            self.links.old.insert(old.location, link);
            self.links.new.insert(new.location, link);
        }
    }
}

impl Item for Statement {
    fn is_identical(&self, other: &Self) -> bool {
        self.descriptions[0] == other.descriptions[0]
    }

    /// One match of a description outweighs any number of matches of a coarser one.
    fn score_similarity(&self, other: &Self) -> u64 {
        let level =
            self.descriptions.iter().zip(&other.descriptions).position(|(own, other)| own == other);
        level.map_or(0, |level| 1 << (32 - 16 * level))
    }
}

/// A function's statements in the order of the text. Those of one macro call count as one.
fn statements(function: &Function, source: &Source) -> Vec<Statement> {
    let mut branches = BTreeMap::new();
    for block in function.blocks.values() {
        let mut is_before_branch = matches!(block.exit, Exit::Branch(..));
        for instruction in
            block.instructions.iter().rev().filter(|instruction| instruction.op == Op::Statement)
        {
            branches.insert(instruction.location, std::mem::take(&mut is_before_branch));
        }
    }
    let describe = |(location, is_before_branch): (Location, bool)| {
        let tokens = &source.tokens[source.within(location)];
        let token_texts: Vec<_> = tokens.iter().map(|token| &*token.text).collect();
        let kind = match token_texts[..] {
            ["return", ..] => Kind::Return,
            ["break" | "continue" | "goto", ..] => Kind::Jump,
            [.., last] if last != ";" && is_before_branch => Kind::Condition,
            _ => Kind::Other,
        };
        let subject = subject(tokens).unwrap_or_default();
        let descriptions =
            [token_texts.join(" "), format!("{kind:?} {subject}"), format!("{kind:?}")];
        Statement { location, kind, descriptions }
    };
    branches.into_iter().map(describe).collect()
}

/// The name that a statement declares, assigns, calls or tests: the last of its first words.
fn subject(tokens: &[RawToken]) -> Option<&str> {
    let from_first_word = tokens.iter().skip_while(|token| !token.is_word);
    from_first_word.take_while(|token| token.is_word).last().map(|token| &*token.text)
}
