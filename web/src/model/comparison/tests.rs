use super::*;

fn report(verdict: Verdict) -> Rc<Report> {
    let mut report = Report::default();
    report.verdict = verdict;
    Rc::new(report)
}

fn send_event(comparison: &mut Comparison, event: CheckEvent) {
    comparison.apply(Action::Receive(comparison.run, event));
}

/// A pair that was proved equivalent, and then edited.
fn edited() -> Comparison {
    let mut comparison = Comparison::from_link(Link::default());
    send_event(&mut comparison, CheckEvent::Finished(report(Verdict::Equivalent)));
    comparison.apply(Action::Type(Side::New, "int x;".into()));
    comparison
}

fn displayed(comparison: &Comparison) -> Option<(Verdict, bool)> {
    comparison.report.as_ref().map(|report| (report.verdict, comparison.stale))
}

#[test]
fn an_edit_makes_the_report_stale_until_the_next_one() {
    let mut comparison = edited();
    assert_eq!(displayed(&comparison), Some((Verdict::Equivalent, true)));
    assert!(comparison.is_running() && comparison.visible_report().is_none());
    send_event(&mut comparison, CheckEvent::Progress(report(Verdict::Different)));
    assert_eq!(displayed(&comparison), Some((Verdict::Different, false)));
}

#[test]
fn the_details_follow_the_headline_when_the_check_ends_or_is_slow() {
    let detailed = |comparison: &Comparison| {
        comparison.get_displayed_details().map(|details| {
            (details.report.verdict, details.check_input.new.clone(), details.is_stale)
        })
    };
    let different = || report(Verdict::Different);
    for event in
        [CheckEvent::Slow, CheckEvent::Finished(different()), CheckEvent::Failed("crashed".into())]
    {
        let mut comparison = edited();
        send_event(&mut comparison, CheckEvent::Progress(different()));
        assert_eq!(detailed(&comparison), Some((Verdict::Equivalent, String::new(), true)));
        send_event(&mut comparison, event);
        assert_eq!(detailed(&comparison), Some((Verdict::Different, "int x;".into(), false)));
    }
    let mut comparison = edited();
    comparison.apply(Action::Stop);
    assert_eq!(detailed(&comparison), None);
}

#[test]
fn a_replaced_run_is_not_heard() {
    let mut comparison = edited();
    let replaced = comparison.run;
    comparison.apply(Action::Type(Side::Old, "int y;".into()));
    let before = comparison.clone();
    comparison.apply(Action::Receive(replaced, CheckEvent::Finished(report(Verdict::Different))));
    assert_eq!(comparison, before);
}

#[test]
fn an_undecided_report_waits_until_the_run_is_slow() {
    let mut comparison = edited();
    send_event(&mut comparison, CheckEvent::Progress(report(Verdict::Unknown)));
    assert_eq!(displayed(&comparison), Some((Verdict::Equivalent, true)));
    send_event(&mut comparison, CheckEvent::Slow);
    assert_eq!(displayed(&comparison), Some((Verdict::Unknown, false)));
}

#[test]
fn a_stopped_run_keeps_what_it_knew_and_hears_no_more() {
    let mut comparison = edited();
    send_event(&mut comparison, CheckEvent::Progress(report(Verdict::Unknown)));
    comparison.apply(Action::Stop);
    send_event(&mut comparison, CheckEvent::Finished(report(Verdict::Different)));
    assert_eq!(comparison.phase, Phase::Stopped);
    assert_eq!(displayed(&comparison), Some((Verdict::Unknown, false)));
}

#[test]
fn a_failure_keeps_the_text_and_drops_the_stale_verdict() {
    let mut comparison = edited();
    send_event(&mut comparison, CheckEvent::Failed("no worker".into()));
    assert_eq!((displayed(&comparison), &*comparison.check_input.new), (None, "int x;"));
    comparison.apply(Action::Retry);
    assert!(comparison.is_running());
}

#[test]
fn a_stale_report_stays_with_the_text_that_it_is_about() {
    let mut comparison = edited();
    assert_eq!(comparison.checked.new, "");
    send_event(&mut comparison, CheckEvent::Progress(report(Verdict::Different)));
    assert_eq!(comparison.checked.new, "int x;");
}

#[test]
fn an_exercise_keeps_its_old_version_and_its_question() {
    let link = Link { old: "int x;".into(), mode: Mode::Exercise, ..Link::default() };
    let mut comparison = Comparison::from_link(link.clone());
    let mut options = link.options.clone();
    options.assume.push("0".into());
    for action in [Action::Type(Side::Old, "".into()), Action::Swap, Action::SetOptions(options)] {
        comparison.apply(action);
        assert_eq!(comparison.link(), link);
    }
}

#[test]
fn swapping_mirrors_the_point_and_the_matched_names() {
    let mut link = Link { old: "a".into(), new: "b".into(), ..Link::default() };
    link.point = Some(LinePair { old_line: 1, new_line: 2 });
    link.options.matches = vec!["i=j".into()];
    let mut comparison = Comparison::from_link(link);
    comparison.apply(Action::Swap);
    let link = comparison.link();
    assert_eq!((&*link.old, &*link.new, &*link.options.matches[0]), ("b", "a", "j=i"));
    assert_eq!(link.point, Some(LinePair { old_line: 2, new_line: 1 }));
}

#[test]
fn omitted_lines_give_an_error_without_a_check() {
    let code = "int f(void) { /*\n#error Missing from the diff: lines 2 to 5.\n*/ return 0; }";
    let mut comparison = Comparison::from_link(Link { new: code.into(), ..Link::default() });
    assert!(!comparison.is_running());
    let report = comparison.visible_report().unwrap();
    assert_eq!((report.verdict, report.diagnostics[0].line), (Verdict::Error, 2));
    comparison.apply(Action::Type(Side::New, "int x;".into()));
    assert!(comparison.is_running());
}

#[test]
fn demonstration_main_adds_a_check_of_each_function() {
    let create_report = |entry: &str, verdict: &str| {
        let same = serde_json::json!({"status": "same"});
        CheckEvent::Finished(Rc::new(crate::views::sample(serde_json::json!({
            "verdict": verdict, "termination": same, "state": same,
            "scope": {"entries": [{"name": entry}]},
        }))))
    };
    let old =
        "static int g(void) { return 1; } int square(int x) { return x * x; } int main(void) { }";
    let link = Link { old: old.into(), mode: Mode::Exercise, ..Link::default() };
    let mut comparison = Comparison::from_link(link);
    for (verdict, expected_entries) in
        [("different", &["main", "square", "square"][..]), ("equivalent", &["square"])]
    {
        comparison.apply(Action::Type(Side::New, verdict.into()));
        send_event(&mut comparison, create_report("main", "equivalent"));
        for expected in expected_entries {
            assert_eq!(comparison.is_solved(), None);
            let pending = comparison.get_pending_exercise_check().unwrap();
            assert_eq!(pending.options.entry.as_deref().unwrap_or("main"), *expected);
            comparison.apply(Action::ReceiveForExercise(
                Rc::new(pending),
                create_report(expected, verdict),
            ));
        }
        assert_eq!(comparison.is_solved(), Some(verdict == "equivalent"));
    }
}

#[test]
fn assignment_does_not_quote_the_old_version() {
    let report = crate::views::sample(serde_json::json!({
        "verdict": "different", "entry": "f", "headline": "old returns n / 2",
        "regions": {"different": "n % 2 != 0"},
        "witness": {
            "assignments": ["n = -1"],
            "old": {"summary": "returns 0", "line": 2}, "new": {"summary": "returns -1"},
        },
    }));
    let mut comparison = Comparison::from_link(Link { mode: Mode::Assignment, ..Link::default() });
    send_event(&mut comparison, CheckEvent::Finished(Rc::new(report)));
    let report = comparison.visible_report().unwrap();
    let expected = "In `f` with `n = -1`, the reference returns 0, but your version returns -1.";
    assert_eq!((&*report.headline, &report.regions), (expected, &Default::default()));
    assert_eq!(comparison.link().mode, Mode::Assignment);

    comparison.apply(Action::SetMode(Mode::None));
    assert!(comparison.is_running() && comparison.get_displayed_report().is_none());
}
