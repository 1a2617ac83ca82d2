//! The checks that decide an exercise, beside the one on display.
//!
//! The old version is compared with itself once, which gives the rules. If its `main` is only a
//! demonstration, each function is then checked as an entry of its own, one after another.

use std::rc::Rc;

use lockstep_exercise::{Exercise, RejectionReason, list_demonstrated_functions};
use lockstep_report::{AssumptionKind, Regions, Report, Verdict};

use super::CheckInput;

/// The rules need only the report's scope, which is known before any engine starts.
const BASELINE_STEPS: u64 = 1;

/// The rules of an exercise, and the reports on the current answer, as far as they have arrived.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExerciseProgress {
    pub(super) hides_old_version: bool,
    /// The rules for the whole file, then for each of `functions`. `None` where the old version was
    /// rejected with that entry.
    rules: Vec<Option<Rc<Exercise>>>,
    functions: Vec<String>,
    /// The report on each of `functions`, for the current text.
    reports: Vec<Rc<Report>>,
}

/// How an answer stands.
#[derive(Debug, PartialEq)]
pub enum Evaluation<'a> {
    /// The old version has yet to be compared with itself, with this entry.
    NeedsBaseline(Option<&'a str>),
    /// The answer has yet to be checked with this entry.
    NeedsReport(&'a str),
    /// Every check has passed.
    Solved,
    /// The first failure, and the report that shows it.
    Rejected(RejectionReason, &'a Report),
}

impl ExerciseProgress {
    pub(super) fn new(hides_old_version: bool) -> Self {
        Self { hides_old_version, ..Self::default() }
    }

    /// Evaluates `input`, whose options are normalized and whose main check gave `report`.
    pub fn evaluate<'a>(&'a self, input: &CheckInput, report: &'a Report) -> Evaluation<'a> {
        let rules = match self.rules.first() {
            Some(Some(rules)) => rules,
            Some(None) => return Evaluation::Rejected(RejectionReason::InvalidCode, report),
            None => return Evaluation::NeedsBaseline(None),
        };
        // A copy excludes exactly the inputs that the old version does, even by an assumption.
        if report.verdict == Verdict::Equivalent && input.old.trim() == input.new.trim() {
            return Evaluation::Solved;
        }
        if let Err(reason) = rules.check_submission(&input.options, report) {
            return Evaluation::Rejected(reason, report);
        }
        for (index, function) in self.functions.iter().enumerate() {
            let Some(rules) = self.rules.get(index + 1) else {
                return Evaluation::NeedsBaseline(Some(function));
            };
            let Some(report) = self.reports.get(index) else {
                return Evaluation::NeedsReport(function);
            };
            let options = select_entry(input, Some(function)).options;
            match rules.as_ref().map(|rules| rules.check_submission(&options, report)) {
                // The whole file was accepted, so the error is about the entry.
                Some(Err(RejectionReason::InvalidCode)) => {
                    let reason = RejectionReason::MissingFunction(function.clone());
                    return Evaluation::Rejected(reason, report);
                }
                Some(Err(reason)) => return Evaluation::Rejected(reason, report),
                Some(Ok(())) | None => {}
            }
        }
        Evaluation::Solved
    }

    /// The next check to run. `report` is `None` until the main check of `input` has ended.
    pub(super) fn get_pending_check(
        &self,
        input: &CheckInput,
        report: Option<&Report>,
    ) -> Option<CheckInput> {
        let entry = match report.map(|report| self.evaluate(input, report)) {
            None if self.rules.is_empty() => None,
            Some(Evaluation::NeedsBaseline(entry)) => entry,
            Some(Evaluation::NeedsReport(entry)) => return Some(select_entry(input, Some(entry))),
            _ => return None,
        };
        let mut baseline = CheckInput { new: input.old.clone(), ..select_entry(input, entry) };
        baseline.options.steps = Some(BASELINE_STEPS);
        Some(baseline)
    }

    /// Records the report of the pending check, which ran on `checked`.
    pub(super) fn record_report(&mut self, checked: &CheckInput, report: Rc<Report>) {
        if self.rules.is_empty() {
            self.functions = list_demonstrated_functions(&checked.old, &checked.options, &report);
        }
        if self.rules.len() <= self.reports.len() + 1 {
            self.rules.push(Exercise::new(&checked.options, &report).map(Rc::new));
        } else {
            self.reports.push(report);
        }
    }

    /// Called when the answer changes. The rules depend only on the old version, and are retained.
    pub(super) fn clear_reports(&mut self) {
        self.reports.clear();
    }
}

fn select_entry(input: &CheckInput, entry: Option<&str>) -> CheckInput {
    let mut input = input.clone();
    input.options.entry = entry.map(Into::into).or(input.options.entry);
    input
}

/// Removes from `report` what quotes the old version, or points into it. Its outcome on the witness
/// stays, as the expected one.
pub(super) fn redact_old_version(report: &mut Report) {
    (report.regions, report.repair) = (Regions::default(), None);
    (report.points, report.edits, report.differences) = (Vec::new(), Vec::new(), Vec::new());
    let Some(witness) = &mut report.witness else { return };
    (witness.old.line, witness.old.overflow_line) = (None, None);
    let subject = match witness.assignments.join(", ") {
        input if input.is_empty() => format!("In `{}`, the reference", report.entry),
        input => format!("In `{}` with `{input}`, the reference", report.entry),
    };
    let caveats = report.assumptions.iter().filter(|caveat| caveat.id != AssumptionKind::User);
    let caveats: String = caveats.map(|caveat| format!(" ({})", caveat.text)).collect();
    let (expected, actual) = (&witness.old.summary, &witness.new.summary);
    report.headline = format!("{subject} {expected}, but your version {actual}{caveats}.");
}
