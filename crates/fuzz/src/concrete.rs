//! Tests each backend of `lockstep-semantics` against the interpreter, on concrete inputs.
//!
//! A random program gets a `main` that fixes its input. The interpreter runs it, and a second program
//! only reproduces that outcome. A prover must find the two equivalent, and must not once the
//! reproduction is corrupted.

use lockstep::{Engine, Options, Verdict};
use lockstep_budget::Budget;
use lockstep_interpreter::{Event, ExitKind, Runner};
use lockstep_ir::{Fault, Inputs, Sides, Stream};
use lockstep_lower::{Request, prepare};

use crate::choices::Choices;
use crate::claims::reject_internal_error;
use crate::generate::Case;
use crate::native::{ARGUMENTS, build_program};

const SEED_COUNT: u64 = 150;
const RUN_STEPS: u64 = 3_000;
const PROOF_STEPS: u64 = 300_000;

/// Statements that print what `program` does, and one that ends as it does.
fn reproduce_outcome(program: &str, options: &Options) -> Option<(String, &'static str)> {
    let request = Request { entry: Some("main"), ints: options.ints, ..Request::default() };
    let prepared = prepare(Sides { old: program, new: program }, &request).ok()?;
    let run = Runner::new(&prepared.pairs[0])
        .compare(&Inputs::default(), &Budget::new(RUN_STEPS))
        .runs
        .new;
    let mut prints = String::new();
    for event in &run.trace {
        let Event::Text(stream, text) = event else { return None };
        let stream = if *stream == Stream::Output { "stdout" } else { "stderr" };
        text.iter().for_each(|byte| prints += &format!("fprintf({stream}, \"%c\", {byte}); "));
    }
    let ending = match run.exit_kind {
        _ if run.overflow.is_some() || run.is_inexact || run.copies_uninitialised => return None,
        // Two runs that agree are not repeated to tell a use of the value from a mere copy.
        ExitKind::Faults(Fault::Uninitialised) => return None,
        ExitKind::Returns => "return 0;",
        ExitKind::Faults(fault) if fault.is_abort() => "abort();",
        ExitKind::Faults(_) => "__builtin_unreachable();",
        _ => return None,
    };
    Some((prints, ending))
}

/// The percentage of the programs that end normally whose outcome `engine` proves.
fn measure_backend(engine: Engine) -> u64 {
    let (mut proved_count, mut total_count) = (0, 0);
    for seed in 0..SEED_COUNT {
        let case = Case::new(&mut Choices::from_seed(seed), &[engine]);
        if case.has("externals") || case.has("input") {
            continue;
        }
        let mut options = Options::default();
        (options.entry, options.steps) = (Some("main".into()), Some(PROOF_STEPS));
        (options.engine, options.ints) = (engine, case.options.ints);
        let program = build_program(&case, &[ARGUMENTS[seed as usize % ARGUMENTS.len()]]);
        let Some((prints, ending)) = reproduce_outcome(&program, &options) else { continue };
        let check = |body: String| {
            let expected =
                format!("#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{ {body} }}");
            let report = lockstep::check(&program, &expected, &options);
            // The interpreter runs after a proof, and a run that contradicts it is an internal error.
            assert!(
                reject_internal_error(&report).is_ok(),
                "seed {seed}: {:?}\n{program}",
                report.notes
            );
            report
        };
        let report = check(format!("{prints}{ending}"));
        assert!(
            matches!(report.verdict, Verdict::Equivalent | Verdict::Unknown),
            "seed {seed}: {}\n{program}",
            report.headline
        );
        assert_ne!(check(format!("{prints}return 1;")).verdict, Verdict::Equivalent, "seed {seed}");
        if ending == "return 0;" {
            total_count += 1;
            proved_count += u64::from(report.verdict == Verdict::Equivalent);
            if report.verdict != Verdict::Equivalent {
                println!("seed {seed}: {}", report.headline);
            }
        }
    }
    assert!(total_count >= SEED_COUNT / 3, "only {total_count} programs end normally");
    println!("{proved_count} of {total_count}");
    100 * proved_count / total_count
}

#[test]
fn merging_backend_agrees_with_interpreter() {
    assert!(measure_backend(Engine::Summaries) >= 90);
}

/// A loop is widened, even on a concrete input, so fewer outcomes are exact.
#[test]
fn splitting_backend_agrees_with_interpreter() {
    assert!(measure_backend(Engine::Correlate) >= 50);
}
