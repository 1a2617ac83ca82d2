//! Lists every input of a pair that has few, nearest to zero first, and keeps what they all show.

use lockstep_interpreter::{Agreement, ExecutionPair, InputClassification};
use lockstep_ir::{Datum, Inputs, IntRange, Pair, Shape};
use lockstep_results::exhaustive::{have_same_fields, is_conclusive};
use lockstep_results::{AnalysisResults, Property};

const MAX_INPUT_COUNT: u64 = 1 << 16;

/// A walk through all the inputs.
pub(crate) struct ExhaustiveSearch {
    /// The least value of each input, and how many it has.
    ranges: Vec<(i128, u64)>,
    pub(crate) total: u64,
    listed: u64,
    /// How many inputs have been run to their end.
    recorded_count: u64,
    /// Whether the runs so far have left no doubt about the verdict, and about overflow.
    is_verdict_certain: bool,
    is_overflow_certain: bool,
}

impl ExhaustiveSearch {
    pub(crate) fn from_pair(pair: &Pair) -> Option<Self> {
        let ranges = pair.inputs.iter().map(|input| match pair.shapes[input.shape] {
            Shape::Int(IntRange { lo: Some(min), hi: Some(max) }) if min <= max => {
                Some((min, u64::try_from(max - min + 1).ok()?))
            }
            _ => None,
        });
        let ranges: Vec<_> = ranges.collect::<Option<_>>()?;
        let total = ranges.iter().try_fold(1, |total: u64, range| total.checked_mul(range.1))?;
        (total <= MAX_INPUT_COUNT && !pair.reads_stdin()).then_some(Self {
            ranges,
            total,
            listed: 0,
            recorded_count: 0,
            is_verdict_certain: have_same_fields(pair),
            is_overflow_certain: true,
        })
    }

    pub(crate) fn next(&mut self) -> Option<Inputs> {
        let mut rest = Some(self.listed).filter(|&listed| listed < self.total)?;
        self.listed += 1;
        let values = self.ranges.iter().map(|&(min, count)| {
            let digit = i128::from(rest % count);
            rest /= count;
            // 0, -1, 1, -2 and so on are distinct modulo `count`.
            let near_zero = if digit % 2 == 0 { digit / 2 } else { -(digit + 1) / 2 };
            Datum::Int((min + (near_zero - min).rem_euclid(count.into())).into())
        });
        Some(Inputs { values: values.collect(), ..Inputs::default() })
    }

    /// Takes in the last execution pair of a listed input. Each input must be decided only once.
    pub(crate) fn record_result(&mut self, execution_pair: &ExecutionPair) {
        self.recorded_count += 1;
        let judgement = execution_pair.classification();
        self.is_verdict_certain &= is_conclusive(execution_pair);
        self.is_overflow_certain &= judgement != InputClassification::SetAside
            || execution_pair.agreement != Agreement::Uncertain;
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.recorded_count == self.total
    }

    /// Once it is complete: whatever has no witness by now has none.
    pub(crate) fn conclude(&self, results: &mut AnalysisResults<'_>) {
        if !self.is_verdict_certain {
            return;
        }
        if results.witness().is_none() && results.has_finishing_input() {
            results.prove_equivalent();
        }
        for (property, is_certain) in
            [(Property::Termination, true), (Property::Overflow, self.is_overflow_certain)]
        {
            if is_certain && results.status(property) == lockstep_report::Status::Unknown {
                results.prove_same(property);
            }
        }
    }
}
