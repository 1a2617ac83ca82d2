//! The result of grading, in the form of its JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lockstep_report::{AssumptionKind, Report, Verdict, Witness};
use serde::{Deserialize, Serialize};

use crate::export::Cells;
use crate::task::Failure;

/// The version of the JSON form of [`Grades`]. Fields may be added under one version.
const SCHEMA: u32 = 1;

/// A row for each submission, and the groups of those that differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grades {
    /// The version of this form.
    pub schema: u32,
    /// Sorted by path.
    pub submissions: Vec<Row>,
    /// The largest first, then by the first path.
    pub groups: Vec<Group>,
}

/// The result for one submission.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its name.
    pub path: String,
    /// That of `report`.
    pub verdict: Verdict,
    /// An index into [`Grades::groups`], if the verdict is `different`.
    pub group: Option<usize>,
    /// Its witness as text. The cells are empty if there is none.
    #[serde(flatten)]
    pub cells: Cells,
    /// The report on the reference against it.
    pub report: Report,
}

/// The submissions that fail the same witnesses with the same outcomes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// What they do wrong on `witness`.
    pub headline: String,
    /// The simplest witness that they fail, as the representative fails it.
    pub witness: Witness,
    /// Sorted. The first is the representative.
    pub paths: Vec<String>,
    /// Whether, on every witness that they fail, only white space in standard output differs.
    pub whitespace_only: bool,
}

impl Row {
    pub(crate) fn new(path: &str, report: Report) -> Self {
        let cells = report.witness.as_ref().map(Cells::from_witness).unwrap_or_default();
        Self { path: path.into(), verdict: report.verdict, group: None, cells, report }
    }
}

/// `rows` are sorted by path, each with its failure on every witness.
pub(crate) fn group_rows<'a>(rows: impl Iterator<Item = (Row, &'a [Option<Failure>])>) -> Grades {
    let (mut submissions, signatures): (Vec<_>, Vec<_>) = rows.unzip();
    let mut members = BTreeMap::<_, Vec<usize>>::new();
    for (index, signature) in signatures.into_iter().enumerate() {
        // Grading that was stopped may have a witness that it has not run on the others.
        if submissions[index].report.witness.is_some() && signature.iter().any(Option::is_some) {
            members.entry(signature).or_default().push(index);
        }
    }
    let mut members = Vec::from_iter(members);
    members.sort_by_key(|(_, indices)| (Reverse(indices.len()), indices[0]));
    let mut groups = Vec::new();
    for (signature, indices) in members {
        indices.iter().for_each(|&index| submissions[index].group = Some(groups.len()));
        let report = &submissions[indices[0]].report;
        let witness = report.witness.clone().unwrap_or_default();
        let whitespace_only = signature.iter().flatten().all(|failure| failure.is_whitespace_only);
        groups.push(Group {
            headline: describe_group(report, &witness, whitespace_only),
            witness,
            paths: indices.iter().map(|&index| submissions[index].path.clone()).collect(),
            whitespace_only,
        });
    }
    Grades { schema: SCHEMA, submissions, groups }
}

/// The representative's own headline may state a region, which need not hold for the others.
fn describe_group(report: &Report, witness: &Witness, is_whitespace_only: bool) -> String {
    let subject = match witness.assignments.join(", ") {
        input if input.is_empty() => "The reference".into(),
        input => format!("With `{input}`, the reference"),
    };
    let label = if is_whitespace_only { "Only white space differs. " } else { "" };
    let Witness { old, new, .. } = witness;
    let conditions =
        report.assumptions.iter().filter(|assumption| assumption.id != AssumptionKind::User);
    let conditions: String =
        conditions.map(|assumption| format!(" ({})", assumption.text)).collect();
    format!("{label}{subject} {}, but the submission {}{conditions}.", old.summary, new.summary)
}
