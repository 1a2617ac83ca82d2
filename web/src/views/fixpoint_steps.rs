//! The steps of a fixpoint in words, with what each one starts from.

use lockstep_report::{Domain, FixpointOperation, FixpointStep, SubState};

use crate::model::messages::count;

/// Each domain with its name, and the most that one of its facts can say.
pub const DOMAINS: [(Domain, &str, &str); 3] = [
    (Domain::Interval, "Intervals", "bounds on one value, such as `x ≤ 9`"),
    (Domain::Octagon, "Octagons", "bounds on a sum or a difference, such as `x′ - x ≤ 1`"),
    (Domain::Polyhedra, "Polyhedra", "any linear fact, such as `x′ = 7·x`"),
];

/// The invariant that a step meets, as the earlier steps left it.
pub fn before(steps: &[FixpointStep], position: usize) -> &[SubState] {
    let invariant = steps[position].invariant;
    let earlier =
        steps[..position].iter().rfind(|step| invariant.is_some() && step.invariant == invariant);
    earlier.map_or(&[], |step| &step.result)
}

/// The name of what a step does, and a sentence on it.
pub fn describe_step(step: &FixpointStep) -> (&'static str, String) {
    let (name, sentence) = match step.operation {
        FixpointOperation::Enter => {
            ("Enter", "This holds on entering the loop. Its first iteration is followed exactly.")
        }
        FixpointOperation::Partition => {
            let cases = |states: &[SubState]| count(states.len() as u32, "case");
            let sentence = format!(
                "There are too many cases here, so those in which the same variables are equal are \
                 joined, which leaves {}. Equal cases are never blurred with unequal ones.",
                cases(&step.result)
            );
            return ("Partition", sentence);
        }
        FixpointOperation::Start => (
            "First guess",
            "This has come round the loop. It is the first guess at an invariant: something that \
             holds after any number of iterations.",
        ),
        FixpointOperation::Join => (
            "Join",
            "Another iteration leads outside the guess, so the guess grows to a shape that holds both.",
        ),
        FixpointOperation::Widen => (
            "Widen",
            "Another iteration leads outside again. Joining could go on for ever, so each bound that \
             moved is pushed out to a constant of the loop, or given up.",
        ),
        FixpointOperation::Cover => (
            "Stable",
            "What has come round the loop lies inside the guess, so there is nothing new to follow.",
        ),
    };
    (name, sentence.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    #[test]
    fn a_step_meets_the_last_form_of_its_own_invariant() {
        let step = |invariant: Option<u32>, name| {
            sample(json!({"invariant": invariant, "result": [{"differing": [name]}]}))
        };
        let steps = [(None, "a"), (Some(0), "b"), (Some(1), "c"), (None, "d"), (Some(0), "e")];
        let steps: [FixpointStep; 5] = steps.map(|(invariant, name)| step(invariant, name));
        assert_eq!(before(&steps, 4), steps[1].result);
        assert!((0..4).all(|position| before(&steps, position).is_empty()));
    }
}
