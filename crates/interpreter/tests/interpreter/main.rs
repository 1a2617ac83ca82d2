//! Tests of the interpreter, on C source that goes through the real front end.

mod comparison;
mod divergence;
mod faults;
mod gcc;
mod generated;
mod input;
mod library;
mod models;
mod observers;
mod order;

use lockstep_budget::Budget;
use lockstep_interpreter::{ExecutionPair, Observed, Run, Runner};
use lockstep_ir::{Datum, Inputs, Pair, Side, Sides};
use lockstep_lower::Request;
use lockstep_report::IntegerModel;

const STEPS: u64 = 3_000_000;

/// Two versions with the entry `f`, or `main` if they have one.
fn pair_under(ints: IntegerModel, old: &str, new: &str) -> Pair {
    let entry = if old.contains("int main(") { "main" } else { "f" };
    let request = Request { entry: Some(entry), ints, ..Request::default() };
    match lockstep_lower::prepare(Sides { old, new }, &request) {
        Ok(mut prepared) => prepared.pairs.swap_remove(0),
        Err(errors) => panic!("{errors:#?}"),
    }
}

fn inputs(values: &[Datum]) -> Inputs {
    Inputs { values: values.to_vec(), ..Inputs::default() }
}

fn int(value: i128) -> Datum {
    Datum::Int(value.into())
}

fn cells(cells: &[(i64, i128)]) -> Datum {
    Datum::Elements(cells.iter().map(|&(index, value)| (index, int(value))).collect())
}

fn run_under(ints: IntegerModel, source: &str, values: &[Datum]) -> Run {
    let pair = pair_under(ints, source, source);
    Runner::new(&pair).run(Side::Old, &inputs(values), &Budget::new(STEPS))
}

fn run(source: &str, values: &[Datum]) -> Run {
    run_under(IntegerModel::C, source, values)
}

fn compare(old: &str, new: &str, inputs: &Inputs) -> ExecutionPair {
    Runner::new(&pair_under(IntegerModel::C, old, new)).compare(inputs, &Budget::new(STEPS))
}

/// The integer that a run returns, in decimal.
#[track_caller]
fn result(run: &Run) -> String {
    match &run.value {
        Some(Observed::Int(value)) => value.to_string(),
        _ => panic!("no integer result: {run:?}"),
    }
}
