//! Conditions and case distinctions that are built from a backend's primitives.

use crate::{Memory, Predicate, ResolvedPointer, Values};

/// The conjunction of conditions. None is evaluated after one that is false on every run, so a
/// backend that splits its state does so only where the result depends on it.
macro_rules! conjoin_lazily {
    ($backend:ident; $first:expr $(, $rest:expr)+ $(,)?) => {{
        let mut conjunction = $first;
        $(if $backend.get_truth_value(conjunction) != Some(false) {
            let next = $rest;
            conjunction = $backend.conjoin(conjunction, next);
        })+
        conjunction
    }};
}
pub(crate) use conjoin_lazily;

/// Whether `predicate` fails for `operands`.
pub(crate) fn test_negation<B: Values>(
    backend: &mut B,
    predicate: Predicate,
    operands: &[B::Value],
) -> Result<B::Condition, B::Stop> {
    let holds = backend.test_predicate(predicate, operands)?;
    Ok(backend.negate(holds))
}

/// Faults on the runs where `is_required` holds and the object of `pointer` fails `test`.
pub(crate) fn require_of_targets<B: Memory>(
    backend: &mut B,
    pointer: &ResolvedPointer<B>,
    is_required: B::Condition,
    mut test: impl FnMut(&mut B, B::Object) -> Result<B::Condition, B::Stop>,
) -> Result<(), B::Stop> {
    let mut all_pass = backend.make_condition(true);
    for &(object, is_target) in &pointer.targets {
        let passes = test(backend, object)?;
        let fails = backend.negate(passes);
        let fails = backend.conjoin(is_target, fails);
        let passes = backend.negate(fails);
        all_pass = backend.conjoin(all_pass, passes);
    }
    let fails = backend.negate(all_pass);
    let faults = backend.conjoin(is_required, fails);
    backend.fault_if(faults)
}

/// The value of `compute` for whichever of `targets` a run has.
pub(crate) fn branch_on_targets<B: Memory>(
    backend: &mut B,
    targets: &[(B::Object, B::Condition)],
    compute: &impl Fn(&mut B, B::Object) -> Result<B::Value, B::Stop>,
) -> Result<B::Value, B::Stop> {
    match *targets {
        [] => Ok(backend.make_integer(0)),
        [(object, _)] => compute(backend, object),
        [ref rest @ .., (object, is_target)] => backend.branch_on(
            is_target,
            |backend| compute(backend, object),
            |backend| branch_on_targets(backend, rest, compute),
        ),
    }
}
