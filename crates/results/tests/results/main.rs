//! Tests of the record of results, on C source that goes through the real front end.

mod messages;
mod record;
mod shrinking;

use lockstep_budget::Budget;
use lockstep_ir::{Datum, Inputs, Pair, Sides};
use lockstep_lower::Request;
use lockstep_report::Witness;
use lockstep_results::AnalysisResults;

/// Two versions of `f` that are written as one, with `«old¦new»` where they differ.
fn pair(both: &str) -> Pair {
    let version = |side: usize| -> String {
        let pieces = both.split(['«', '¦', '»']).enumerate();
        pieces.filter(|(index, _)| [0, side].contains(&(index % 3))).map(|piece| piece.1).collect()
    };
    let request = Request { entry: Some("f"), ..Request::default() };
    let prepared = lockstep_lower::prepare(Sides { old: &version(1), new: &version(2) }, &request);
    prepared.unwrap().pairs.swap_remove(0)
}

fn budget() -> Budget<'static> {
    Budget::new(400_000)
}

fn inputs(values: &[Datum]) -> Inputs {
    Inputs { values: values.to_vec(), ..Inputs::default() }
}

fn int(value: i64) -> Datum {
    Datum::Int(value.into())
}

fn array(values: &[i64]) -> Datum {
    Datum::Elements((0..).zip(values.iter().map(|&value| int(value))).collect())
}

fn fields(fields: &[(&str, Datum)]) -> Datum {
    Datum::Fields(fields.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect())
}

/// A pointer to one element.
fn pointer(target: Datum) -> Datum {
    Datum::Elements([(0, target)].into())
}

#[track_caller]
fn reported(results: &AnalysisResults<'_>) -> Witness {
    results.report_witness(results.witness().expect("the versions differ"))
}
