//! Makes a failing case smaller, by making it again from fewer and lower choices.

use crate::choices::Choices;

/// How many smaller cases are checked before the best so far is taken.
const MAX_ATTEMPT_COUNT: u32 = 600;

/// The smallest case found that `make` gives and that still `fails`.
pub(crate) fn shrink<Case>(
    mut best: Choices,
    make: impl Fn(&mut Choices) -> Case,
    size: impl Fn(&Case) -> usize,
    fails: impl Fn(&Case) -> bool,
) -> Case {
    let mut smallest = make(&mut best);
    let (mut attempts, mut skipped) = (0, 0);
    while attempts < MAX_ATTEMPT_COUNT {
        // After a success the search goes on from the same place, and starts over only at the end.
        let found = candidates(&best).enumerate().skip(skipped).find_map(|(index, candidate)| {
            let mut choices = Choices::replaying(candidate);
            let case = make(&mut choices);
            let should_try = size(&case) < size(&smallest) && attempts < MAX_ATTEMPT_COUNT;
            attempts += u32::from(should_try);
            (should_try && fails(&case)).then_some((index, choices, case))
        });
        match found {
            Some(better) => (skipped, best, smallest) = better,
            None if skipped > 0 => skipped = 0,
            None => break,
        }
    }
    smallest
}

/// Each span, the longest first, left out, made simplest, or replaced by a span inside it. Then
/// each choice by itself made simplest.
fn candidates(choices: &Choices) -> impl Iterator<Item = Vec<u32>> {
    let made = &choices.made;
    let mut spans = choices.spans.clone();
    spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
    let by_span = spans.clone().into_iter().flat_map(move |span| {
        let inner =
            spans.iter().filter(|other| span.start < other.start && other.end <= span.end).take(3);
        let zeros = (0..=6).map(|count| vec![0; count]);
        let all = zeros.chain(inner.map(|nested| made[nested.clone()].to_vec()));
        all.map(|with| [&made[..span.start], &with, &made[span.end..]].concat()).collect::<Vec<_>>()
    });
    let lowered = (0..made.len()).filter(|&at| made[at] != 0);
    by_span.chain(lowered.map(|at| [&made[..at], &[0], &made[at + 1..]].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_retains_only_failing_choice() {
        let list = |choices: &mut Choices| {
            let mut list = Vec::new();
            while let start = choices.made.len()
                && choices.percent(95)
            {
                list.push(choices.below(10));
                choices.close_span(start);
            }
            list
        };
        let noisy = Choices::replaying(vec![99, 1, 99, 2, 99, 7, 99, 3, 99, 4]);
        assert_eq!(shrink(noisy, list, Vec::len, |list| list.contains(&7)), [7]);
    }
}
