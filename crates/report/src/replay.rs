//! Both versions run on one input, step by step.
//!
//! A view keeps one position in [`Replay::alignment`], and that [`Moment`] gives the step of each
//! version. Every index in a replay is valid, and its size is bounded however long the runs are.

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Event, Outcome};

/// What both versions do on one input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Replay {
    /// What the input says about the two versions.
    pub judgement: Judgement,
    /// The same in plain words, with why an input is set aside, dropped or refused.
    pub headline: String,
    /// The function that was called.
    pub entry: String,
    /// The input as it was understood, spelled as in a witness.
    pub assignments: Vec<String>,
    /// The old version's run.
    pub old: Run,
    /// The new version's run.
    pub new: Run,
    /// Both runs in step, from their start to their end. Empty if the judgement is `error`.
    pub alignment: Vec<Moment>,
    /// Where the runs first part, if they are seen to. They may still end the same.
    pub parting: Option<Parting>,
    /// Where the difference that decides the outcome starts, if the outcomes differ.
    pub decisive: Option<Parting>,
    /// Each place where a new difference appears, in order and up to a limit.
    pub differences: Vec<Parting>,
    /// Things that the user should know, such as that steps are left out.
    pub notes: Vec<String>,
    /// What is wrong with the input, if that is why the judgement is `error`.
    pub input_error: Option<InputError>,
    /// What is wrong with the code or the options, if that is why.
    pub diagnostics: Vec<Diagnostic>,
}

/// What one input says about the two versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    /// The outcomes are the same.
    Same,
    /// The outcomes are different.
    Different,
    /// A version overflows a signed integer, or pointers overlap.
    SetAside,
    /// An assumption is false.
    Dropped,
    /// A run was not followed to its end, or the outcomes cannot be compared for certain.
    #[default]
    Inconclusive,
    /// The code or the input was refused.
    Error,
}

/// A mistake in a typed input, at its place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct InputError {
    /// Its line, from 1.
    pub line: u32,
    /// The character where it starts, from 1.
    pub column: u32,
    /// The character after its last.
    pub end_column: u32,
    /// What is wrong.
    pub message: String,
}

/// One version's run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Run {
    /// How it ends, as a phrase that can follow "the old version".
    pub summary: String,
    /// Its outcome, unless it was dropped or not followed to its end.
    pub outcome: Option<Outcome>,
    /// The steps that are kept, in order. The last is the end.
    pub steps: Vec<Step>,
    /// Every value that a variable has at some step, once.
    pub variables: Vec<Variable>,
    /// What it prints and calls, in pieces that end at steps.
    pub output: Vec<Event>,
}

impl Run {
    /// The variables at one of its steps: locals, then memory behind pointers, then globals.
    pub fn variables_at<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a Variable> {
        step.variables.iter().map(|&index| &self.variables[index as usize])
    }

    /// What has been printed and called before one of its steps.
    pub fn output_at(&self, step: &Step) -> &[Event] {
        &self.output[..step.printed as usize]
    }
}

/// The state just before a statement or a condition runs, or at the end of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Step {
    /// How many steps the run has made before it, those left out included.
    pub number: u32,
    /// The line where the statement starts, from 1.
    pub line: u32,
    /// The character where it starts, from 1.
    pub column: u32,
    /// The line where it ends.
    pub end_line: u32,
    /// The character after its last.
    pub end_column: u32,
    /// The function that is running.
    pub function: String,
    /// The number of calls below it.
    pub depth: u32,
    /// What is in scope, as positions in [`Run::variables`]. A position that the step before lacks
    /// is a variable that has just changed, or come into scope.
    pub variables: Vec<u32>,
    /// How many pieces of [`Run::output`] come before it.
    pub printed: u32,
}

/// Something with a name, and its value at some step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Variable {
    /// Its name, which no other at the same step has: `n`, or for memory `*p` and `a[]`.
    pub name: String,
    /// Where it lives.
    pub storage: Storage,
    /// Its value on one line: `3`, `&a[2]`, `"abc"`, `{1, 2, …}`. `None` if it is not set.
    pub value: Option<String>,
    /// The first scalars of an array or a struct, or of what a pointer points at.
    pub cells: Vec<Cell>,
    /// Whether there are more cells than those.
    pub has_more: bool,
    /// Whether it is a pointer that is not null, so that any `cells` are those of its target.
    pub is_pointer: bool,
    /// If it points into input memory or a global: one of the [`addresses`](Cell::addresses) there.
    pub target: Option<String>,
    /// If it is one scalar in input memory or a global: what a pointer to it has as its `target`.
    pub addresses: Vec<String>,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    /// In the running function.
    #[default]
    Local,
    /// Behind a pointer that is an input.
    Memory,
    /// In a global or a static local.
    Global,
}

/// One scalar of an array or a struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cell {
    /// The way to it from the variable: `[2]`, `.x`, `[0].next`.
    pub path: String,
    /// Its value. `None` if it is not set.
    pub value: Option<String>,
    /// In input memory or a global: the lvalues that start at this cell, such as `a[2]` and `a[2].x`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<String>,
    /// If it points into input memory or a global: one of the `addresses` there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// If it points at any other object: the first cells of that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub target_cells: Vec<Cell>,
}

/// Where both runs are at one time. From one moment to the next, one or both move on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Moment {
    /// A position in the old run's steps.
    pub old: u32,
    /// A position in the new run's steps.
    pub new: u32,
    /// Whether the two steps are at statements that correspond, or both at the end.
    pub is_matched: bool,
    /// If they are: the names of the variables whose values differ there.
    pub differing: Vec<String>,
    /// Whether steps are left out just before it.
    pub follows_gap: bool,
}

/// The first moment at which the runs are seen to differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Parting {
    /// Its position in [`Replay::alignment`]. The moment before it is the cause.
    pub moment: u32,
    /// What differs.
    pub kind: PartingKind,
    /// The same as a sentence, with the lines and the values.
    pub sentence: String,
}

/// What differs where two runs part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PartingKind {
    /// They go different ways.
    #[default]
    Control,
    /// A local that both have.
    Variable,
    /// A global, or memory behind a pointer.
    Memory,
    /// What they have printed or called.
    Output,
    /// Nothing until their ends.
    Outcome,
}
