//! What `prepare` gives and rejects. What the lowered code computes is tested against gcc, with the
//! interpreter.

mod change;
mod code;
mod diagnostics;
mod edited;
mod matching;
mod scale;
mod validate;

use lockstep_ir::{Pair, Sides};
use lockstep_lower::{Prepared, Request, prepare};
use lockstep_report::Diagnostic;

/// Prepares two versions, and checks the invariants of all that comes out.
fn attempt(old: &str, new: &str, request: &Request) -> Result<Prepared, Vec<Diagnostic>> {
    let prepared = prepare(Sides { old, new }, request)?;
    prepared.pairs.iter().for_each(validate::pair);
    Ok(prepared)
}

fn entry_f() -> Request<'static> {
    Request { entry: Some("f"), ..Request::default() }
}

/// The pair whose entry is `f`.
#[track_caller]
fn pair(old: &str, new: &str) -> Pair {
    match attempt(old, new, &entry_f()) {
        Ok(mut prepared) => prepared.pairs.remove(0),
        Err(errors) => panic!("{old}\n{new}\n{errors:?}"),
    }
}
