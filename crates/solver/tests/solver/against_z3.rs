//! The solver agrees with z3 on random formulas of machine-sized and unbounded integers.

use std::io::Write;
use std::process::{Command, Stdio};

use lockstep_budget::Budget;
use lockstep_solver::{SolverResult, solve};

use crate::program::{Shape, random_goal};

/// One answer for each script, from one process, or nothing if z3 is not installed.
fn run_z3(scripts: &[String]) -> Option<Vec<String>> {
    let mut command = Command::new("z3");
    let Ok(mut z3) = command.arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() else {
        assert!(std::env::var_os("CI").is_none(), "z3 is not on the PATH");
        eprintln!("skipped: z3 is not on the PATH");
        return None;
    };
    let mut input = z3.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || {
            for script in scripts {
                writeln!(input, "(set-option :rlimit 300000)(push)\n{script}(pop)").unwrap();
            }
        });
        z3.wait_with_output().unwrap()
    });
    let results: Vec<String> =
        String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect();
    assert_eq!(results.len(), scripts.len(), "{results:?}");
    Some(results)
}

#[test]
fn random_formulas_match_z3() {
    let (mut scripts, mut results, mut undecided) = (Vec::new(), Vec::new(), Vec::new());
    for seed in crate::seeds(640) {
        let (mut terms, goal) = random_goal(seed, Shape::varied(seed, 50));
        let result = match solve(&mut terms, &goal, &Budget::new(2_000_000)) {
            SolverResult::Sat(_) => "sat",
            SolverResult::Unsat => "unsat",
            SolverResult::Unknown(reason) => {
                undecided.push((seed, reason));
                continue;
            }
        };
        // A model has been checked by evaluation, so most of z3's time goes to the refutations.
        if result == "unsat" || seed % 17 == 0 {
            scripts.push(terms.to_smtlib(&goal));
            results.push((seed, result));
        }
    }
    assert!(undecided.len() as u64 * 50 <= crate::seeds(640).end, "{undecided:?}");
    assert!(scripts.iter().any(|script| script.contains("BitVec")), "no query is in bit vectors");
    let Some(expected) = run_z3(&scripts) else { return };
    let compared: Vec<_> =
        results.iter().zip(&expected).filter(|(_, z3)| *z3 != "unknown").collect();
    for ((seed, result), z3) in &compared {
        assert_eq!(result, z3, "seed {seed}");
    }
    assert!(compared.len() * 2 > results.len(), "z3 decided only {}", compared.len());
}
