//! Proves two versions of a C function equivalent, or shows which inputs differ.
//!
//! ```
//! use lockstep::{Options, Verdict};
//!
//! let old = "int is_odd(int n) { return n % 2 != 0; }";
//! let new = "int is_odd(int n) { return n % 2 == 1; }";
//! let report = lockstep::check(old, new, &Options::default());
//! assert_eq!(report.verdict, Verdict::Different);
//! assert_eq!(report.witness.unwrap().assignments, ["n = -1"]);
//! ```
//!
//! Nothing here touches a file, a clock or a thread. Work is counted in steps, so the same input
//! gives the same [`Report`] everywhere. A caller that has a clock brings it in a [`Monitor`].
//!
//! | To | Call |
//! | --- | --- |
//! | compare two versions | [`check`], or [`check_with`] for progress and cancellation |
//! | name the functions that differ in their code | [`list_changed_functions`] |
//! | step through both on one input | [`run`] |
//! | write that input as a C test | [`c_test`] |
//! | see them as one program | [`correlating_program`], [`correlating_lines`] |
//! | watch the analysis of a loop converge | [`fixpoint`] |
//! | list what each version of a function does | [`path_summaries`] |
//! | test the pairs in a document | [`examples::blocks`] and [`verify`] |
//! | read files as the command does | [`decode`], and [`refusal`] for one that cannot be read |
//!
//! The rest is plain data: [`Options`] and the parts of the answers. Their serde form is the JSON
//! of the command line.
//!
//! # Macros and headers
//!
//! ```
//! use lockstep::{Header, Headers, Options, Verdict};
//!
//! let mut options = Options::default();
//! options.define.push("WIDTH=8".into());
//! options.headers = Headers::new(|include| {
//!     let text = "#define MASK ((1 << WIDTH) - 1)".into();
//!     Ok((include.name == "mask.h").then(|| Header { path: "mask.h".into(), text }))
//! });
//! let old = "unsigned low(unsigned x) { return x % 256; }";
//! let new = "#include \"mask.h\"\nunsigned low(unsigned x) { return x & MASK; }";
//! assert_eq!(lockstep::check(old, new, &options).verdict, Verdict::Equivalent);
//! ```

mod assumptions;
mod callees;
mod conditions;
mod correlating;
mod cross_run;
mod details;
mod edits;
mod engines;
mod entry;
mod expectation;
mod export;
mod headline;
mod inputs;
mod matches;
mod paths;
mod phrases;
mod proof;
mod reason;
mod relaxations;
mod report_builder;
mod schedule;
mod scope;
mod unchanged;
mod uninitialised;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Relaxation, Sides};
use lockstep_lower::{Prepared, Request};

pub use correlating::{correlating_lines, correlating_program, fixpoint};
#[doc(hidden)]
pub use cross_run::replay_inputs;
pub use expectation::verify;
pub use export::c_test;
#[doc(hidden)]
pub use lockstep_budget::QueryLog;
// That crate holds nothing but what the functions here take and give.
#[doc(inline)]
pub use lockstep_report::*;
pub use lockstep_syntax::{MAX_FILE_BYTES, decode};
pub use paths::path_summaries;
pub use unchanged::list_changed_functions;

use crate::details::Details;
use crate::entry::Entry;
use crate::uninitialised::ZeroedPairs;

/// Pairs in the `lockstep` blocks of a document, for [`verify`].
pub mod examples {
    pub use lockstep_examples::{Caveat, Error, Example, Expectation, blocks, blocks_in_rst};
}

/// The step limit of [`check`], which is a few seconds' work.
const DEFAULT_STEPS: u64 = 100_000_000;

/// The bytes in use at which a [`Monitor`] should give [`Stop::Memory`], to stay under 512 MB.
pub const MEMORY_LIMIT: usize = 400 << 20;

/// Compares two versions of a C file, within [`Options::steps`] or else a few seconds' worth.
///
/// There is no clock, so [`Options::timeout`] has no effect. Code that is rejected gives a report
/// too:
///
/// ```
/// # use lockstep::{Options, Source, Verdict};
/// let report = lockstep::check("int f() { return 1; }", "int f() { return }", &Options::default());
/// assert_eq!(report.verdict, Verdict::Error);
/// assert_eq!((report.diagnostics[0].file, report.diagnostics[0].line), (Source::New, 1));
/// ```
pub fn check(old: &str, new: &str, options: &Options) -> Report {
    struct Unwatched;
    impl Monitor for Unwatched {}

    let mut options = options.clone();
    options.steps.get_or_insert(DEFAULT_STEPS);
    check_with(old, new, &options, &Unwatched)
}

/// Like [`check`], for a caller that shows progress or stops the work itself.
///
/// Without [`Options::steps`] there is no step limit: a hard pair runs until the monitor
/// interrupts it.
///
/// ```
/// use std::time::{Duration, Instant};
/// use lockstep::{Monitor, Options, Stop, Verdict};
///
/// struct Deadline(Instant);
///
/// impl Monitor for Deadline {
///     fn interrupt(&self) -> Option<Stop> {
///         (Instant::now() >= self.0).then_some(Stop::Timeout)
///     }
/// }
///
/// let code = "int twice(int n) { return 2 * n; }";
/// let deadline = Deadline(Instant::now() + Duration::from_secs(60));
/// let report = lockstep::check_with(code, code, &Options::default(), &deadline);
/// assert_eq!(report.verdict, Verdict::Equivalent);
/// ```
pub fn check_with(old: &str, new: &str, options: &Options, monitor: &dyn Monitor) -> Report {
    let interruption = std::cell::Cell::new(None);
    let interrupt = || {
        interruption.set(interruption.get().or_else(|| monitor.interrupt()));
        interruption.get().is_some()
    };
    let budget = Budget::logged(options.steps.unwrap_or(u64::MAX), &interrupt, monitor.query_log());
    let prepared = match (prepare_within(old, new, options, &[], &budget), interruption.get()) {
        (Ok(prepared), _) => prepared,
        (Err(_), Some(stop)) => return reason::report_unread(stop),
        (Err(diagnostics), None) => return refusal(diagnostics),
    };
    let scope = scope::describe_scope(&prepared.pairs);
    let report = |entries: &[Entry<'_>], stop| {
        create_report(entries, &prepared, &scope, options, &budget, stop)
    };
    let mut entries: Vec<_> = prepared.pairs.iter().map(|pair| Entry::new(pair, options)).collect();
    let details = Details::new(Sides { old, new }, options, &interrupt);
    schedule::run(&mut entries, &budget, &|entries| {
        monitor.progress(&report(entries, None));
        details.collect_in_advance(entries, budget.spent());
    });
    let lower = |relaxations: &[Relaxation]| {
        Some(prepare_within(old, new, options, relaxations, &budget).ok()?.pairs)
    };
    let is_equivalent = entries.iter().all(|entry| entry.results.verdict() == Verdict::Equivalent);
    if is_equivalent {
        relaxations::discharge_premises(&mut entries, &lower, options, &budget);
    }
    let zeroed_pairs = ZeroedPairs::new(&lower);
    uninitialised::confirm_claims(&mut entries, &zeroed_pairs, options, &interrupt);
    if !is_equivalent {
        relaxations::decide_refinement(&mut entries[0], &zeroed_pairs, options, &budget);
        conditions::find_sufficient_condition(
            &mut entries[0],
            Sides { old, new },
            options,
            &budget,
        );
    }
    if options.proof {
        proof::complete(&mut entries, options, &budget);
    }
    let blame = details.find_causes(&mut entries[0]);
    let mut partial = None;
    if let Some(blame) = blame {
        details.complete_points(&mut entries);
        let partial = partial.insert(report(&entries, None));
        details::add_unproved_points(partial, &entries);
        partial.edits.clone_from(&blame.edits);
        monitor.progress(partial);
        blame.prove_remaining(partial, &budget);
        details::clear_harmless_starts(partial);
    }
    let stop = match budget.check() {
        // The details have budgets of their own, which may have been interrupted.
        Ok(()) => interruption.get().unwrap_or(Stop::Finished),
        Err(Exhausted::Steps) => Stop::Steps,
        Err(Exhausted::Interrupted) => interruption.get().unwrap_or(Stop::Cancelled),
    };
    let mut report = report(&entries, Some(stop));
    if let Some(partial) = partial {
        (report.points, report.edits, report.repair) =
            (partial.points, partial.edits, partial.repair);
    }
    if interruption.get().is_some() {
        // Freeing the engines' states may take longer than the caller waits.
        monitor.progress(&report);
    }
    report
}

/// Runs both versions on one input, step by step, and finds where they first part.
///
/// The input is typed as a witness's [`assignments`](Witness::assignments) are formatted, with
/// commas, semicolons or new lines between them. What is left out is zero, except that a global
/// which is never named keeps its initial value. To run a report's witness, set [`Options::entry`]
/// to the function that it is an input of. The work and the size of the answer are bounded.
///
/// ```
/// use lockstep::{Judgement, Options};
///
/// let old = "int half(int n) {\n  n /= 2;\n  return n;\n}";
/// let new = "int half(int n) {\n  n >>= 1;\n  return n;\n}";
/// let replay = lockstep::run(old, new, &Options::default(), "n = -3");
/// assert_eq!(replay.judgement, Judgement::Different);
/// let sentence = "After line 2, `n` is -1 in the old version, but -2 in the new.";
/// assert_eq!(replay.parting.unwrap().sentence, sentence);
/// ```
pub fn run(old: &str, new: &str, options: &Options, input: &str) -> Replay {
    match prepare(old, new, options) {
        Ok(prepared) => lockstep_replay::run(&prepared.pairs, Sides { old, new }, input),
        Err(diagnostics) => {
            let mut replay = Replay::default();
            replay.judgement = Judgement::Error;
            replay.headline = headline::describe_rejection(&diagnostics);
            replay.diagnostics = diagnostics;
            replay
        }
    }
}

/// Observes a check, and may stop it.
pub trait Monitor {
    /// Why the check should end now, if it should. This is asked thousands of times a second.
    fn interrupt(&self) -> Option<Stop> {
        None
    }

    /// Receives what is known so far: as soon as there is a verdict, and now and then before that.
    /// Every claim in it is true. One that has a [`Stats::stop`] is the final report of an
    /// interrupted check.
    fn progress(&self, _partial: &Report) {}

    /// For measuring the solver. This is no part of the promised interface.
    #[doc(hidden)]
    fn query_log(&self) -> Option<&dyn QueryLog> {
        None
    }
}

/// The report for input that is rejected, also by a caller: a file that it cannot read, say.
pub fn refusal(diagnostics: Vec<Diagnostic>) -> Report {
    let mut report = Report::default();
    report.schema = SCHEMA;
    report.verdict = Verdict::Error;
    report.headline = headline::describe_rejection(&diagnostics);
    report.diagnostics = diagnostics;
    report.stats.stop = Some(Stop::Finished);
    report
}

/// The report on `entries`, with the scope, the notes and the warnings of the lowering.
fn create_report(
    entries: &[Entry<'_>],
    prepared: &Prepared,
    scope: &Scope,
    options: &Options,
    budget: &Budget<'_>,
    stop: Option<Stop>,
) -> Report {
    let mut report = report_builder::report(entries, prepared, options, stop);
    report.scope = Some(scope::as_proved(scope, entries));
    report.notes.extend_from_slice(&prepared.notes);
    report.diagnostics.clone_from(&prepared.warnings);
    report.stats.steps = budget.spent();
    report
}

fn prepare(old: &str, new: &str, options: &Options) -> Result<Prepared, Vec<Diagnostic>> {
    prepare_within(old, new, options, &[], &Budget::new(u64::MAX))
}

/// Lowers two versions. It consumes no steps of `budget`, but fails once that is interrupted.
fn prepare_within(
    old: &str,
    new: &str,
    options: &Options,
    relaxations: &[Relaxation],
    budget: &Budget,
) -> Result<Prepared, Vec<Diagnostic>> {
    let budget = budget.fork_unlimited();
    let request = Request {
        entry: options.entry.as_deref(),
        ints: options.ints,
        assume: &options.assume,
        pure: &options.pure,
        reference: options.reference,
        relaxations,
        define: &options.define,
        headers: Some(&options.headers),
        budget: Some(&budget),
    };
    let prepared = lockstep_lower::prepare(Sides { old, new }, &request)?;
    matches::validate_matches(&options.matches, &prepared.pairs).map_err(option_error)?;
    Ok(prepared)
}

/// An error in the options, with an empty range that marks no text.
fn option_error(message: String) -> Vec<Diagnostic> {
    let mut error = Diagnostic::default();
    (error.line, error.column, error.end_line, error.end_column) = (1, 1, 1, 1);
    (error.file, error.message) = (Source::Options, message);
    vec![error]
}
