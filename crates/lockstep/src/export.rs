//! An input as a C test.

use lockstep_ir::Sides;
use lockstep_lower::Prepared;
use lockstep_report::{Diagnostic, IntegerModel, Options};

use crate::{option_error, prepare};

/// One C file that holds both versions, runs each on an input, and prints what it does.
///
/// gcc compiles it alone, and it exits with 1 if the versions differ. The input is typed as for
/// [`run`](crate::run). C has no unbounded integers, so the model `ideal` is taken as `c`.
///
/// ```
/// let old = "int half(int n) { return n / 2; }";
/// let new = "int half(int n) { return n >> 1; }";
/// let test = lockstep::c_test(old, new, &Default::default(), "n = -1").unwrap();
/// assert!(test.contains("int n_in = -1;") && test.contains(new));
/// ```
pub fn c_test(
    old: &str,
    new: &str,
    options: &Options,
    input: &str,
) -> Result<String, Vec<Diagnostic>> {
    let mut options = options.clone();
    if options.ints == IntegerModel::Ideal {
        options.ints = IntegerModel::C;
    }
    let Prepared { pairs, inferred_defines, .. } = prepare(old, new, &options)?;
    options.define.extend(inferred_defines);
    lockstep_replay::c_test(&pairs, Sides { old, new }, &options, input).map_err(option_error)
}
