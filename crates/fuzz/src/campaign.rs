//! Checks a range of seeds on several threads, and shrinks what fails.

use std::fmt;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use lockstep::{Engine, Report, Verdict};

use crate::choices::Choices;
use crate::claims::{self, Failure};
use crate::generate::Case;
use crate::native;
use crate::shrink::shrink;

/// One case in this many also gets its edits and all its points, which takes several times as long.
const POINTS_INTERVAL: u64 = 8;

/// What to check.
pub(crate) struct Campaign {
    pub(crate) seeds: Range<u64>,
    pub(crate) engines: Vec<Engine>,
    /// One case in this many is also compiled by gcc, or under the gcc oracle has its C test run.
    /// None is if it is 0.
    pub(crate) gcc_every: u64,
    pub(crate) jobs: usize,
    /// The campaign ends after this many failures.
    pub(crate) max_failure_count: usize,
    pub(crate) shrinks: bool,
}

/// What came of it. A test of claims means little unless many are made, so they are counted.
#[derive(Debug, Default)]
pub(crate) struct Statistics {
    pub(crate) pairs: u64,
    /// Pairs of different texts that were proved equivalent.
    pub(crate) proved: u64,
    pub(crate) different: u64,
    /// Those of them with complete regions.
    pub(crate) exact: u64,
    pub(crate) compiled: u64,
    /// Equivalent pairs that are both undefined on a sample, and do not list `undefined`.
    pub(crate) unlisted_undefined: u64,
    pub(crate) failures: usize,
}

/// A report that passed.
struct CheckResult {
    report: Report,
    omits_undefined: bool,
    /// Whether the interpreter was compared with gcc too.
    is_compiled: bool,
}

impl Campaign {
    /// Judges the claims by the interpreter, and prints each failure as soon as it is shrunk.
    pub(crate) fn run(&self) -> Statistics {
        let statistics = Mutex::new(Statistics::default());
        let generate = |choices: &mut Choices| Case::new(choices, &self.engines);
        let failures = self.distribute(1, |Range { start: seed, .. }| {
            let case = generate(&mut Choices::from_seed(seed));
            match self.check(&case, seed) {
                Ok(result) => {
                    statistics.lock().unwrap().count(&case, &result);
                    0
                }
                Err(failure) => {
                    self.explain(seed, &failure, generate, |case| self.check(case, seed).err());
                    1
                }
            }
        });
        Statistics { failures, ..statistics.into_inner().unwrap() }
    }

    fn check(&self, case: &Case, seed: u64) -> Result<CheckResult, Failure> {
        catch_panic(|| {
            let mut options = case.options.clone();
            options.points = seed.is_multiple_of(POINTS_INTERVAL);
            let report = lockstep::check(&case.sources.old, &case.sources.new, &options);
            let omits_undefined = claims::check(case, &report)?;
            let uses_gcc = seed.checked_rem(self.gcc_every) == Some(0);
            Ok(CheckResult {
                report,
                omits_undefined,
                is_compiled: uses_gcc && native::check(case)?,
            })
        })
    }

    /// Calls `check_seeds` on batches of seeds, on `jobs` threads, until the failure counts that it
    /// returns reach the limit. Returns their sum.
    pub(crate) fn distribute(
        &self,
        batch_size: u64,
        check_seeds: impl Fn(Range<u64>) -> usize + Sync,
    ) -> usize {
        let (next_seed, failure_count) = (AtomicU64::new(self.seeds.start), AtomicUsize::new(0));
        let run_worker = || {
            while failure_count.load(Relaxed) < self.max_failure_count
                && let start = next_seed.fetch_add(batch_size, Relaxed)
                && self.seeds.contains(&start)
            {
                let end = self.seeds.end.min(start.saturating_add(batch_size));
                failure_count.fetch_add(check_seeds(start..end), Relaxed);
            }
        };
        std::thread::scope(|scope| (0..self.jobs).for_each(|_| drop(scope.spawn(run_worker))));
        failure_count.into_inner()
    }

    /// Prints the `failure` of `seed` as a `lockstep` block, shrunk for as long as `find_failure`
    /// gives one of the same category.
    pub(crate) fn explain(
        &self,
        seed: u64,
        failure: &Failure,
        generate: impl Fn(&mut Choices) -> Case,
        find_failure: impl Fn(&Case) -> Option<Failure>,
    ) {
        let reproduce = |case: &Case| {
            let other = self.shrinks.then(|| find_failure(case))??;
            (other.category == failure.category).then_some(other)
        };
        let fails = |candidate: &Case| reproduce(candidate).is_some();
        let case = shrink(Choices::from_seed(seed), generate, Case::size, fails);
        let block =
            lockstep_share::markdown::block(&case.sources.old, &case.sources.new, &case.options);
        let shrunk = reproduce(&case);
        let Failure { category, detail } = shrunk.as_ref().unwrap_or(failure);
        println!("## Seed {seed}: {category}\n\n{detail}\n\n{block}");
    }
}

/// The result of `check`, with a panic as a failure.
pub(crate) fn catch_panic<T>(check: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(check))
        .unwrap_or_else(|_| Err(Failure::new("panic", "its message is above")))
}

impl Statistics {
    fn count(&mut self, case: &Case, result: &CheckResult) {
        let CheckResult { report, omits_undefined, is_compiled } = result;
        let is_different = report.verdict == Verdict::Different;
        let is_changed = case.sources.old != case.sources.new;
        self.pairs += 1;
        self.proved += u64::from(report.verdict == Verdict::Equivalent && is_changed);
        self.different += u64::from(is_different);
        self.exact += u64::from(is_different && report.regions.complete);
        self.compiled += u64::from(*is_compiled);
        self.unlisted_undefined += u64::from(*omits_undefined);
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pairs, proved, different, exact, compiled, unlisted_undefined, failures } = self;
        write!(
            formatter,
            "{failures} failed and {pairs} passed: {proved} changed pairs proved equivalent, \
             {different} different ({exact} with complete regions), {compiled} compared with gcc, \
             {unlisted_undefined} with undefined inputs that are not listed"
        )
    }
}
