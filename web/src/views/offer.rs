//! Which views have something to say about a report, and which function they are about.

use std::rc::Rc;

use lockstep_report::{InputKind, IntegerModel, Report, Verdict, Witness};
use lockstep_share::link::View;

use crate::model::CheckInput;

/// The region that holds no input.
pub const EMPTY: &str = "0";
/// The region that holds them all.
pub const FULL: &str = "1";

/// The views that have something to say, in the order of their tabs.
pub fn offered(report: &Report, ints: IntegerModel) -> Vec<View> {
    if report.verdict == Verdict::Error {
        return Vec::new();
    }
    let has_number = report
        .inputs
        .iter()
        .any(|input| [InputKind::Integer, InputKind::Float].contains(&input.kind));
    let has_points = !report.points.is_empty();
    let has_program = has_points && ints != IntegerModel::Ideal;
    let has_calls = report.functions.len() > 1
        || report
            .functions
            .iter()
            .any(|function| !function.calls.is_empty() || !function.refinements.is_empty());
    let views = [
        (View::Inputs, has_number || splits_inputs(report)),
        (View::Run, true),
        (View::Point, has_points),
        (View::Alignment, has_program || report.alignment.is_some()),
        (View::Calls, has_calls),
        (View::Proof, report.verdict == Verdict::Equivalent),
    ];
    views.into_iter().filter_map(|(view, is_offered)| is_offered.then_some(view)).collect()
}

/// The view to show: the one that was asked for, or else the one that best explains the verdict.
pub fn choose_view(offered: &[View], requested: Option<View>, report: &Report) -> Option<View> {
    let best: &[View] = match report.verdict {
        Verdict::Equivalent if report.proof.is_some() => &[View::Proof],
        Verdict::Equivalent if report.functions.len() > 1 => &[View::Calls, View::Point, View::Run],
        Verdict::Equivalent => &[View::Point, View::Run],
        _ if splits_inputs(report) => &[View::Inputs, View::Run],
        _ => &[View::Run],
    };
    requested.iter().chain(best).copied().find(|view| offered.contains(view))
}

/// Whether the Inputs view has more to show than squares that must be run one by one.
fn splits_inputs(report: &Report) -> bool {
    let regions = &report.regions;
    regions.different != EMPTY
        || ![EMPTY, FULL].contains(&&*regions.same)
        || !report.differences.is_empty()
        || report.inputs.iter().any(|input| input.kind == InputKind::Float)
            && report.verdict != Verdict::Equivalent
}

/// What a view's tab says.
pub fn title(view: View) -> &'static str {
    match view {
        View::Inputs => "Inputs",
        View::Run => "Run",
        View::Point => "Point",
        View::Alignment => "Alignment",
        View::Calls => "Calls",
        View::Proof => "Proof",
    }
}

/// An input that the report gives as evidence.
#[derive(Debug, PartialEq, Eq)]
pub struct Evidence<'a> {
    /// What it is evidence of.
    pub label: &'static str,
    /// The input, as it would be typed.
    pub input: String,
    /// The function that takes it.
    pub entry: &'a str,
}

/// The verdict's witness, and then each other one that a side question has.
pub fn evidence(report: &Report) -> Vec<Evidence<'_>> {
    let questions = [
        ("Only one finishes", &report.termination),
        ("Overflow", &report.overflow),
        ("Overlapping pointers", &report.aliasing),
        ("Failed allocation", &report.allocation),
        ("Earlier calls", &report.state),
        ("Old version well defined", &report.refinement),
    ];
    let questions =
        questions.map(|(label, question)| (label, &question.witness, question.entry.as_deref()));
    let mut all: Vec<Evidence<'_>> = Vec::new();
    for (label, witness, entry) in [("The witness", &report.witness, None)].iter().chain(&questions)
    {
        let Some(Witness { assignments, .. }) = witness else { continue };
        let input = assignments.join(", ");
        if all.iter().all(|earlier| earlier.input != input) {
            all.push(Evidence { label, input, entry: entry.unwrap_or(&report.entry) });
        }
    }
    all
}

/// The work with its entry named, if it has several: a view is about one function.
pub fn with_entry(check_input: &Rc<CheckInput>, report: &Report, entry: &str) -> Rc<CheckInput> {
    let mut check_input = Rc::clone(check_input);
    if report.scope.as_ref().is_some_and(|scope| scope.entries.len() > 1) {
        Rc::make_mut(&mut check_input).options.entry = Some(entry.into());
    }
    check_input
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    #[test]
    fn a_view_with_nothing_to_say_is_not_offered() {
        let views = |json| offered(&sample(json), IntegerModel::C);
        assert_eq!(views(json!({"verdict": "error"})), []);
        let proved = json!({"verdict": "equivalent", "regions": {"same": "1"}, "functions": [{}]});
        assert_eq!(views(proved), [View::Run, View::Proof]);
        assert_eq!(views(json!({"inputs": [{"kind": "integer"}]})), [View::Inputs, View::Run]);
        let detailed = json!({"regions": {"same": "n < 3"}, "points": [{}], "functions": [{}, {}]});
        assert_eq!(views(detailed.clone()).len(), 5);
        assert!(!offered(&sample(detailed), IntegerModel::Ideal).contains(&View::Alignment));
    }

    #[test]
    fn a_view_that_is_not_offered_gives_way() {
        let offered = [View::Run, View::Point];
        let report = &sample(json!({"verdict": "different"}));
        assert_eq!(choose_view(&offered, Some(View::Point), report), Some(View::Point));
        assert_eq!(choose_view(&offered, Some(View::Calls), report), Some(View::Run));
        assert_eq!(choose_view(&[], Some(View::Run), report), None);
    }

    #[test]
    fn each_witness_is_listed_once_with_its_own_entry() {
        let question = |input, entry| json!({"status": "differs", "witness": {"assignments": [input]}, "entry": entry});
        let report = sample(json!({
            "entry": "f",
            "witness": {"assignments": ["n = 0"]},
            "termination": question("n = 0", "f"),
            "overflow": question("k = 9", "g"),
        }));
        let found: Vec<_> =
            evidence(&report).into_iter().map(|item| (item.label, item.entry)).collect();
        assert_eq!(found, [("The witness", "f"), ("Overflow", "g")]);
    }
}
