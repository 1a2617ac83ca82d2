//! The proof that needs no engine: the same code, started in the same state.
//!
//! [`Change::Unchanged`] promises that from equal states two functions do exactly the same. If the
//! states are equal too, the two runs are one run: they overflow, diverge and see overlapping
//! pointers alike, and leave equal states for the next call. That decides the verdict and all four
//! side questions, though not that any run returns.

use indexmap::IndexSet;
use lockstep_ir::{Binding, Change, Origin, Pair, Side, Sides, footprint};
use lockstep_report::{Diagnostic, Options};

/// The functions of the source that a check would reach, and whose own code is modified, added or
/// removed. Each has its old name if it has one. This analyses nothing.
///
/// # Errors
///
/// The diagnostics with which a check would reject the versions.
pub fn list_changed_functions(
    old: &str,
    new: &str,
    options: &Options,
) -> Result<Vec<String>, Vec<Diagnostic>> {
    let mut names = IndexSet::new();
    for pair in crate::prepare(old, new, options)?.pairs {
        for matched in pair.functions.iter().filter(|matched| matched.change == Change::Modified) {
            let function = Side::BOTH
                .into_iter()
                .find_map(|side| Some(&pair.programs[side].functions[matched.ids[side]?]));
            names.extend(
                function
                    .filter(|function| function.origin == Origin::Source)
                    .map(|function| function.name.clone()),
            );
        }
    }
    Ok(names.into_iter().collect())
}

/// Whether both versions make the very same run on every input.
pub(crate) fn runs_identically(pair: &Pair) -> bool {
    let is_unchanged = pair.match_of(Side::Old, pair.entry.old).is_some_and(|matched| {
        matched.change == Change::Unchanged && matched.ids.new == Some(pair.entry.new)
    });
    is_unchanged
        && pair.inputs.iter().all(|input| is_passed_identically(pair, input.binding))
        && have_equal_initial_globals(pair)
}

fn is_passed_identically(pair: &Pair, binding: Sides<Option<Binding>>) -> bool {
    match (binding.old, binding.new) {
        (Some(Binding::Parameter(old)), Some(Binding::Parameter(new))) => old == new,
        (Some(Binding::Global(old)), Some(Binding::Global(new))) => {
            pair.shared_globals.contains(&Sides { old, new })
        }
        _ => false,
    }
}

/// `Unchanged` vouches for the globals that the code reaches. The others are compared at the end
/// too, and are known to start the same only if they are inputs.
fn have_equal_initial_globals(pair: &Pair) -> bool {
    let reached = footprint::of_function(&pair.programs.old, pair.entry.old).globals;
    pair.shared_globals.iter().all(|ids| {
        let inputs = Sides::from_fn(|side| pair.input_at(side, Binding::Global(ids[side])));
        inputs.old == inputs.new && (inputs.old.is_some() || reached.contains(&ids.old))
    })
}
