//! What to offer after `unknown`.

use lockstep_report::{Domain, Engine, IntegerModel, Options, Refine, Stop, Verdict};

use super::Comparison;
use super::comparison::Phase;
use super::settings::MAX_TIMEOUT_SECONDS;

/// Something that may turn `unknown` into an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct NextStep {
    /// What its button says.
    pub label: String,
    /// The options to check with.
    pub options: Options,
}

/// The changes of options that could help, if the check has ended in `unknown`.
pub fn next_steps(comparison: &Comparison) -> Vec<NextStep> {
    let ended = comparison.visible_report().filter(|_| comparison.phase == Phase::Finished);
    let Some(report) = ended.filter(|report| report.verdict == Verdict::Unknown) else {
        return Vec::new();
    };
    let present = &comparison.check_input.options;
    let mut steps = Vec::new();
    let mut offer = |could_help: bool, label: &str, change: &dyn Fn(&mut Options)| {
        let mut options = present.clone();
        change(&mut options);
        if could_help && options != *present && comparison.allows(&options) {
            steps.push(NextStep { label: label.into(), options });
        }
    };
    let seconds = (present.timeout * 6.0).ceil().min(MAX_TIMEOUT_SECONDS).max(present.timeout);
    let stop = report.stats.stop;
    offer(stop == Some(Stop::Timeout), &format!("Try for {seconds} s"), &|options| {
        options.timeout = seconds
    });
    offer(stop == Some(Stop::Steps), "Lift the step limit", &|options| options.steps = None);
    match present.domain {
        Some(Domain::Interval) => {
            offer(true, "Try octagons", &|options| options.domain = Some(Domain::Octagon));
        }
        Some(Domain::Octagon) => {
            offer(true, "Try polyhedra", &|options| options.domain = Some(Domain::Polyhedra));
        }
        _ => offer(true, "Try each domain", &|options| options.domain = None),
    }
    offer(true, "Look inside calls", &|options| options.refine = Refine::Eager);
    offer(true, "Use every engine", &|options| options.engine = Engine::Auto);
    offer(present.ints == IntegerModel::C, "Let signed integers wrap", &|options| {
        options.ints = IntegerModel::Wrap;
    });
    steps
}

#[cfg(test)]
mod tests {
    use lockstep_report::Report;
    use lockstep_share::link::{Link, Mode};

    use super::*;
    use crate::model::comparison::{Action, CheckEvent};

    fn labels(link: Link, stop: Stop) -> Vec<String> {
        let mut report = Report::default();
        report.stats.stop = Some(stop);
        let mut comparison = Comparison::from_link(link);
        comparison.apply(Action::Receive(comparison.run, CheckEvent::Finished(report.into())));
        next_steps(&comparison).into_iter().map(|step| step.label).collect()
    }

    #[test]
    fn only_steps_that_change_something_are_offered() {
        let mut link = Link::default();
        let usual = ["Try for 60 s", "Let signed integers wrap"];
        assert_eq!(labels(link.clone(), Stop::Timeout), usual);
        link.options.ints = IntegerModel::Wrap;
        assert_eq!(labels(link.clone(), Stop::Finished), [""; 0]);
        link.options.domain = Some(Domain::Interval);
        link.options.steps = Some(1000);
        assert_eq!(labels(link, Stop::Steps), ["Lift the step limit", "Try octagons"]);
    }

    #[test]
    fn an_exercise_is_not_offered_another_question() {
        let link = Link { mode: Mode::Exercise, ..Link::default() };
        assert_eq!(labels(link, Stop::Timeout), ["Try for 60 s"]);
    }
}
