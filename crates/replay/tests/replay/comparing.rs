//! What aligned runs show at corresponding statements.

use lockstep_budget::Budget;
use lockstep_interpreter::Runner;
use lockstep_ir::Sides;
use lockstep_replay::{Comparer, Observations, parse_input};

use crate::lower_block;

const RENAMED: &str = "int f(int n) {
-  int low = n < 1;
+  int small = n <= 1;
  n += 10;
-  return low ? 0 : n;
+  return small ? 0 : n;
}";

fn observe(input: &str, is_witness: bool) -> Observations {
    let (texts, pairs) = lower_block(RENAMED);
    let comparer = Comparer::new(&pairs[0], texts.as_ref().map(String::as_str), &[]);
    let inputs = &parse_input(&Runner::new(&pairs[0]), input).unwrap()[0];
    let (mut observations, budget) = (Observations::default(), Budget::new(100_000));
    match is_witness {
        true => comparer.observe_witness(inputs, &mut observations, &budget),
        false => comparer.observe_sample(inputs, &mut observations, &budget),
    }
    observations
}

#[test]
fn witness_shows_a_renamed_variable_differing_and_where_that_starts() {
    let observations = observe("n = 1", true);
    let seen = &observations.at_statements[&Sides { old: (3, 3), new: (3, 3) }];
    let names = Sides { old: "low", new: "small" }.map(String::from);
    assert_eq!(Vec::from_iter(seen.clone()), [(names, Some(["0", "1"].map(String::from)))]);
    assert_eq!(observations.origin.new.map(|(line, _)| line), Some(2));
    assert_eq!(observations.at_exit.len(), 1);
}

#[test]
fn sample_that_agrees_has_no_difference_and_one_that_overflows_is_ignored() {
    let agreeing = observe("n = 5", false);
    assert_eq!(agreeing.at_statements.len(), 3);
    assert!(agreeing.at_statements.values().all(|seen| seen.is_empty()));
    assert!(observe("n = 2147483647", false).at_statements.is_empty());
}
