//! What is known at matched places in the code, and how the two versions were lined up.
//!
//! In text, a name with a prime (`x′`) is the new version's, and one with a zero (`x₀`) is an input
//! as it started.

use serde::{Deserialize, Serialize};

use crate::{Domain, Status};

/// A place in each version, and how the matched variables compare when both are there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Point {
    /// The function that holds the places.
    pub function: String,
    /// The line in the old version.
    pub old_line: u32,
    /// The line in the new version.
    pub new_line: u32,
    /// The character where the old statement starts, from 1, or 0 if only its line is known.
    pub old_column: u32,
    /// The character where the new statement starts.
    pub new_column: u32,
    /// Whether the difference that decides the witness's outcome starts in this statement.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub starts_difference: bool,
    /// What sort of places they are.
    pub kind: PointKind,
    /// The matched variables.
    pub variables: Vec<PointVariable>,
    /// Cases that together hold every state in which both versions are here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sub_states: Vec<SubState>,
    /// What `induction` proved to hold here, each as a formula, in the alignment of its proof.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invariant: Vec<String>,
    /// When the old version is here without the new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_alone: Option<Alone>,
    /// When the new version is here without the old one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_alone: Option<Alone>,
}

impl Point {
    /// What is proved whenever both versions are here: cases of which one holds, each as formulas
    /// in the source's names. The first list holds what all cases have in common.
    pub fn list_invariant_cases(&self) -> Vec<Vec<String>> {
        if !self.invariant.is_empty() {
            return vec![self.invariant.clone()];
        }
        let list_facts = |differs: &dyn Fn(&PointVariable) -> bool, constraints: &[Constraint]| {
            let equal = self.variables.iter().filter(|variable| !differs(variable));
            let equalities = equal.map(|PointVariable { name, new_name, kind, .. }| match kind {
                VariableKind::Output => "the output so far is the same".into(),
                _ => format!("{}′ = {name}", new_name.as_ref().unwrap_or(name)),
            });
            equalities
                .chain(constraints.iter().map(|constraint| constraint.text.clone()))
                .collect::<Vec<_>>()
        };
        let cases = self.sub_states.iter().map(|state| {
            let differs = |variable: &PointVariable| {
                variable.status != Status::Same && state.differing.contains(&variable.name)
            };
            list_facts(&differs, &state.constraints)
        });
        let mut cases: Vec<_> = cases.collect();
        let mut common = match cases.first() {
            Some(first) => first.clone(),
            None => list_facts(&|variable| variable.status != Status::Same, &[]),
        };
        common.retain(|fact| cases.iter().all(|case| case.contains(fact)));
        cases.iter_mut().for_each(|case| case.retain(|fact| !common.contains(fact)));
        // A case that adds nothing holds whenever another does.
        if cases.iter().any(Vec::is_empty) {
            cases.clear();
        }
        cases.insert(0, common);
        cases
    }
}

/// What sort of places a point joins. Each is just before its statement runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PointKind {
    /// A statement of each version.
    #[default]
    Statement,
    /// The start of a turn of a loop in each version.
    Loop,
    /// A statement with no partner in the new version, whose line is that of the next point.
    Removed,
    /// A statement with no partner in the old version, whose line is that of the next point.
    Added,
    /// The end of the entry, where both versions have returned or exited.
    Exit,
}

/// How one matched variable compares at a point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct PointVariable {
    /// Its name in the old version. The result is `return`, the trace is `(output)`, and the memory
    /// behind a parameter `p` is `p[]`.
    pub name: String,
    /// What it stands for.
    pub kind: VariableKind,
    /// Its name in the new version, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_name: Option<String>,
    /// Whether it has the same value in both.
    pub status: Status,
    /// What always holds between the two values if they may differ, such as `j′ = j + 5`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relation: Option<String>,
    /// The old and the new value in a run where they differ, if they are numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<[String; 2]>,
}

/// What a [`PointVariable`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum VariableKind {
    /// A parameter, a local or a global.
    #[default]
    Variable,
    /// The memory behind a pointer parameter.
    Memory,
    /// The value returned, or the exit status.
    Result,
    /// The trace: what has been printed and called.
    Output,
}

impl PointVariable {
    /// The name of the variable whose kind is [`VariableKind::Result`].
    pub const RESULT_NAME: &str = "return";
    /// The name of the variable whose kind is [`VariableKind::Output`].
    pub const OUTPUT_NAME: &str = "(output)";
}

/// When one version is at a place while the other is not at its partner.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Alone {
    /// A region outside which that cannot happen.
    pub condition: String,
    /// Whether it was seen in a run.
    pub is_confirmed: bool,
}

/// One case of what holds at a point.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct SubState {
    /// The point's variables that may differ in this case. All the others are the same.
    pub differing: Vec<String>,
    /// What holds of the integers. A variable that is the same goes by its old name alone.
    pub constraints: Vec<Constraint>,
    /// At the exit, how this case splits by whether the results are equal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delta: Option<Delta>,
}

/// A linear constraint: the sum of the terms and the constant, compared with zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Constraint {
    /// For reading: `i′ = i + 1`.
    pub text: String,
    /// Each name, with its mark, and its coefficient.
    pub terms: Vec<[String; 2]>,
    /// The constant.
    pub constant: String,
    /// `==`, `<=` or `!=`.
    pub relation: String,
}

/// The parts of a sub-state in which the results are equal, and in which they are not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Delta {
    /// What holds where they are equal, unless they never are.
    pub equal: Option<Vec<String>>,
    /// What holds where they differ.
    pub differing: Vec<String>,
    /// What that says of the old result alone.
    pub removed: Vec<String>,
    /// What that says of the new result alone.
    pub added: Vec<String>,
}

/// How `speculate` lined the versions up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Alignment {
    /// The numeric domain that it used.
    pub domain: Domain,
    /// The steps that each choice shares out between the versions.
    pub window: u32,
    /// Its first choices, in order and without repeats.
    pub choices: Vec<Choice>,
}

/// The ways to go on from a pair of places.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Choice {
    /// The old and the new line.
    pub from: [u32; 2],
    /// Whether both places are loop heads, so that a step is a whole turn.
    pub between_loops: bool,
    /// The way that was taken.
    pub chosen: Advance,
    /// The others that were tried.
    pub rejected: Vec<Advance>,
}

/// Some steps of each version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Advance {
    /// How many the old and the new version take.
    pub steps: [u32; 2],
    /// The pairs of lines where that can end.
    pub to: Vec<[u32; 2]>,
    /// How far apart the versions are there. Zero if everything is equal.
    pub difference: u32,
}
