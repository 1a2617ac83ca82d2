//! What the user asks for.

use serde::{Deserialize, Serialize};

use crate::Headers;

/// How to compare two versions. The default is what `lockstep check` does with no flags.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The function to compare. By default `main`, or else every function that other code can call.
    pub entry: Option<String>,
    /// The method to use.
    pub engine: Engine,
    /// What signed overflow means.
    pub ints: IntegerModel,
    /// The seconds after which whoever owns a clock interrupts the check.
    pub timeout: f64,
    /// A limit on the work that does not depend on the clock.
    pub steps: Option<u64>,
    /// C conditions on the inputs. An input that makes one false is dropped.
    pub assume: Vec<String>,
    /// External functions whose result depends only on their arguments and on memory.
    pub pure: Vec<String>,
    /// Whether the old version defines the valid inputs. Those on which it faults, overflows, never
    /// ends, ignores a failed read or is a `main` with a non-zero exit status are dropped.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reference: bool,
    /// Macros that both versions start with, each as `NAME` or `NAME=VALUE`.
    pub define: Vec<String>,
    /// The user's own headers.
    #[serde(skip_serializing_if = "Headers::has_no_files")]
    #[cfg_attr(feature = "schema", schemars(with = "crate::HeaderFiles"))]
    pub headers: Headers,
    /// Whether `summaries` explores more code when a difference may be spurious.
    pub refine: Refine,
    /// How many turns of a changed loop or recursion `summaries` explores before it refines.
    pub unwind: u32,
    /// The numeric domain of `correlate` and `speculate`. By default the cheapest that decides.
    pub domain: Option<Domain>,
    /// Variables that correspond though their names differ, each as `old=new`.
    #[serde(rename = "match")]
    pub matches: Vec<String>,
    /// Whether sub-states with the same equal variables are joined outside loop heads.
    pub partition: Partition,
    /// Which sub-states are widened together at a loop head.
    pub widening: Widening,
    /// How many steps `speculate` shares out at a time. By default it tries growing windows.
    pub window: Option<u32>,
    /// After how many windows `speculate` partitions.
    pub partition_every: u32,
    /// Whether an `equivalent` verdict gets a [`Proof`](crate::Proof) with its SMT-LIB script,
    /// whichever engine reached it. That may take as long again as the check.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub proof: bool,
    /// Whether the report gets its [`edits`](crate::Report::edits), and points whichever engine
    /// decides the pair. They are worked out after the verdict.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub points: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: None,
            engine: Engine::default(),
            ints: IntegerModel::default(),
            timeout: 10.0,
            steps: None,
            assume: Vec::new(),
            pure: Vec::new(),
            reference: false,
            define: Vec::new(),
            headers: Headers::default(),
            refine: Refine::default(),
            unwind: 5,
            domain: None,
            matches: Vec::new(),
            partition: Partition::default(),
            widening: Widening::default(),
            window: None,
            partition_every: 1,
            proof: false,
            points: false,
        }
    }
}

/// A method of comparing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// All of them, cheapest first.
    #[default]
    Auto,
    /// Modular symbolic execution and difference summaries.
    Summaries,
    /// Abstract interpretation of both versions, interleaved along their diff.
    Correlate,
    /// The same, with the interleaving searched for during the analysis.
    Speculate,
    /// Loops and recursion lined up from runs, with invariants that are guessed and then checked.
    Induction,
    /// Bounded model checking: all loops and recursion unrolled to a growing bound.
    Bounded,
    /// Running both versions on chosen inputs.
    Testing,
}

/// What signed overflow means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum IntegerModel {
    /// An input on which either version overflows is set aside.
    #[default]
    C,
    /// Signed integers wrap, as with `-fwrapv`.
    Wrap,
    /// Integers are unbounded.
    Ideal,
}

/// When `summaries` looks inside code that it has left uninterpreted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Refine {
    /// As soon as an answer depends on it.
    #[default]
    Eager,
    /// Never.
    Never,
}

/// Which relations between integers an abstract state can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    /// Bounds on single values.
    #[default]
    Interval,
    /// Bounds on sums and differences of two values.
    Octagon,
    /// Any linear inequalities.
    Polyhedra,
}

/// Whether sub-states are joined outside loop heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Partition {
    /// Those with the same equal variables are.
    #[default]
    On,
    /// Each path keeps its own, as long as there are not too many.
    Off,
}

/// Which sub-states are widened together at a loop head.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Widening {
    /// Those in which the same variables are equal.
    #[default]
    Equivalence,
    /// Those whose branches went the same ways.
    Guards,
}
