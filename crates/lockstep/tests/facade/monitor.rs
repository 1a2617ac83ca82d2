//! Partial reports, interruptions and step limits.

use std::cell::RefCell;

use lockstep::{Monitor, Options, Report, Stop, Verdict};

use crate::{check, example};

/// They agree only if every Collatz sequence ends in 1, so no engine will ever decide it.
const HARD: &str = "\
//! ints: ideal
int last(int n) {
  if (n < 1) return 1;
  long most = 0;
  for (long turn = 1; n != 1 && n != most; turn++) {
    if ((turn & (turn - 1)) == 0) most = n;
    n = n % 2 ? 3 * n + 1 : n / 2;
  }
-  return n;
+  return 1;
}";

#[derive(Default)]
struct Recorder {
    stop: Option<Stop>,
    partials: RefCell<Vec<Report>>,
}

impl Monitor for Recorder {
    fn interrupt(&self) -> Option<Stop> {
        self.stop
    }

    fn progress(&self, partial: &Report) {
        self.partials.borrow_mut().push(partial.clone());
    }
}

impl Recorder {
    fn check(&self, block: &str) -> Report {
        let example = example(block);
        lockstep::check_with(&example.old, &example.new, &example.options, self)
    }
}

#[test]
fn an_interruption_is_the_reason_for_unknown() {
    for (stop, phrase) in [(Stop::Timeout, "time ran out"), (Stop::Cancelled, "was stopped")] {
        let report = Recorder { stop: Some(stop), ..Recorder::default() }.check(HARD);
        assert_eq!((report.verdict, report.stats.stop), (Verdict::Unknown, Some(stop)));
        assert!(report.reason.unwrap().contains(phrase) && report.headline.contains(phrase));
    }
}

#[test]
fn a_long_check_reports_progress_and_keeps_to_its_step_limit() {
    let recorder = Recorder::default();
    let report = recorder.check(&format!("//! steps: 2000000\n{HARD}"));
    assert_eq!((report.verdict, report.stats.stop), (Verdict::Unknown, Some(Stop::Steps)));
    assert!(report.reason.unwrap().contains("step limit"));
    assert!(report.stats.steps < 2_100_000);
    let partials = recorder.partials.into_inner();
    assert!(!partials.is_empty() && partials.is_sorted_by_key(|partial| partial.stats.steps));
    assert!(
        partials.iter().all(|partial| partial.stats.stop.is_none() && partial.reason.is_some())
    );
}

#[test]
fn the_verdict_is_streamed_before_it_is_followed_up() {
    let recorder = Recorder::default();
    let report = recorder.check("-int f(int n) { return n + 1; }\n+int f(int n) { return n; }");
    let first = &recorder.partials.borrow()[0];
    assert_eq!((first.verdict, first.stats.stop), (Verdict::Different, None));
    assert!(first.witness.is_some() && first.stats.steps <= report.stats.steps);
    assert_eq!(report.stats.stop, Some(Stop::Finished));
}

#[test]
fn a_monitor_does_not_change_the_report() {
    let block = format!("//! steps: 600000\n{HARD}");
    assert_eq!(Recorder::default().check(&block), check(&block));
}

#[test]
fn the_verdict_on_unchanged_code_costs_little_more_than_one_run() {
    let (code, recorder) = (example(HARD).old, Recorder::default());
    lockstep::check_with(&code, &code, &Options::default(), &recorder);
    let report = &recorder.partials.borrow()[0];
    assert_eq!((report.verdict, report.regions.same.as_str()), (Verdict::Equivalent, "1"));
    assert!(report.regions.complete && report.stats.steps < 2_000, "{}", report.stats.steps);
}

#[test]
fn no_steps_at_all_still_gives_a_report() {
    let report = check(&format!("//! steps: 0\n{HARD}"));
    assert_eq!((report.verdict, report.stats.stop), (Verdict::Unknown, Some(Stop::Steps)));
}

#[test]
fn an_interruption_never_makes_a_copy_of_an_uninitialised_value_a_witness() {
    struct Countdown(std::cell::Cell<u32>);

    impl Monitor for Countdown {
        fn interrupt(&self) -> Option<Stop> {
            self.0.set(self.0.get().saturating_sub(1));
            (self.0.get() == 0).then_some(Stop::Timeout)
        }
    }

    let example = example(
        "//! engine: testing
         int get_width(int width) { struct { int width, height; } from, to;
             from.width = width; to.width = from.width;
-            to.height = from.height;
             return to.width; }",
    );
    for poll_count in 1..60 {
        let monitor = Countdown(poll_count.into());
        let report = lockstep::check_with(&example.old, &example.new, &example.options, &monitor);
        assert_eq!(report.verdict, Verdict::Unknown, "poll {poll_count}: {}", report.headline);
    }
}

#[test]
fn points_are_collected_before_the_timeout_and_not_after_it() {
    /// Times out once it has received this many partial reports.
    struct Countdown(std::cell::Cell<u32>);

    impl Monitor for Countdown {
        fn interrupt(&self) -> Option<Stop> {
            (self.0.get() == 0).then_some(Stop::Timeout)
        }

        fn progress(&self, _: &Report) {
            self.0.set(self.0.get().saturating_sub(1));
        }
    }

    let mut pair = example(HARD);
    (pair.options.points, pair.options.engine) = (true, lockstep::Engine::Testing);
    for (report_count, has_points) in [(0, false), (4, true)] {
        let monitor = Countdown(report_count.into());
        let report = lockstep::check_with(&pair.old, &pair.new, &pair.options, &monitor);
        assert_eq!(
            (report.stats.stop, !report.points.is_empty()),
            (Some(Stop::Timeout), has_points)
        );
    }
}
