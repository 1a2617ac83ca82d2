//! Compares the outcomes in the sub-states where both versions have ended, and splits those that
//! may differ into their equal and differing parts: the delta of SAS 2013, section 5.5.

use lockstep_ir::{Liveness, Scalar, Side, Sides, Type};
use lockstep_semantics::{EXIT_STATUS_TYPE, faults_only_by_misuse};
use lockstep_substate::{Condition, Operator, SubState, Terms};

use crate::analysis::Analysis;
use crate::layout::{Bounds, Outer};
use crate::product::{ExitKind, Start};
use crate::transfer::Machine;

/// An object of at most this many scalars is also compared one scalar at a time.
const MAX_SCALARS: usize = 64;

/// What an analysis proves.
#[derive(Clone, Copy)]
pub(crate) struct Conclusion {
    /// Whenever both versions finish, their outcomes are the same.
    pub(crate) is_equivalent: bool,
    /// On no input does exactly one version diverge, or do both with different traces.
    pub(crate) ends_together: bool,
    /// On no input does exactly one overflow, if overflow was followed.
    pub(crate) overflows_together: bool,
}

/// How the outcomes compare throughout a sub-state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    /// They are the same, or both versions diverge.
    Same,
    MayDiffer,
    Differs,
    /// One version diverges, and the other does not or may have another trace.
    OneDiverges,
}

pub(crate) fn conclude(analysis: &mut Analysis<'_, '_, '_>) -> Conclusion {
    let ends = analysis.ends(false);
    let overflowed = Sides::from_fn(|side| analysis.machine.layout.overflowed(side));
    let states = ends.iter().map(|entry| &entry.1).chain(analysis.joint_invariants());
    let overflows_together = { states }.all(|state| state[overflowed.old] == state[overflowed.new]);
    let (product, traces) =
        (analysis.product, Sides::from_fn(|side| analysis.machine.layout.trace(side)));
    // Every cycle has a cut, so two infinite traces are equal if they are at each cut.
    let infinite_traces_agree = !product.callees.overall.may_diverge
        || analysis.joint_invariants().all(|state| state[traces.old] == state[traces.new]);
    let found: Vec<_> = ends
        .iter()
        .map(|(exit_kinds, state)| compare(&mut analysis.machine, *exit_kinds, state))
        .collect();
    Conclusion {
        is_equivalent: found
            .iter()
            .all(|comparison| matches!(comparison, Comparison::Same | Comparison::OneDiverges)),
        ends_together: !found.contains(&Comparison::OneDiverges)
            && analysis.loops_end_together()
            && infinite_traces_agree,
        overflows_together,
    }
}

pub(crate) fn compare(
    machine: &mut Machine<'_, '_, '_>,
    exit_kinds: Sides<ExitKind>,
    state: &SubState,
) -> Comparison {
    let exit_is_return = machine.product.start == Start::Entry && machine.product.pair.is_main();
    let has_same_trace =
        state[machine.layout.trace(Side::Old)] == state[machine.layout.trace(Side::New)];
    match (exit_kinds.old, exit_kinds.new) {
        (ExitKind::Diverges, ExitKind::Diverges) if has_same_trace => return Comparison::Same,
        (ExitKind::Diverges, _) | (_, ExitKind::Diverges) => return Comparison::OneDiverges,
        (old, new) if !old.is_normal() && !new.is_normal() => {
            let is_same = has_same_trace || both_misuse_null(machine, exit_kinds, state);
            return if is_same { Comparison::Same } else { Comparison::MayDiffer };
        }
        (old, new) if !old.is_normal() || !new.is_normal() => return Comparison::Differs,
        (old, new) if old != new && !exit_is_return => return Comparison::Differs,
        _ => {}
    }
    let is_equal = results_are_equal(machine, exit_kinds, state);
    if is_equal.is_some_and(|condition| state.decide(&machine.terms, condition) == Some(false)) {
        return Comparison::Differs;
    }
    let has_same_result = exit_kinds.old == exit_kinds.new && machine.returns_the_same(state)
        || exit_is_return
            && is_equal
                .is_some_and(|condition| state.decide(&machine.terms, condition) == Some(true));
    if exit_is_return || exit_kinds.old == ExitKind::Exits {
        return if has_same_result && has_same_trace {
            Comparison::Same
        } else {
            Comparison::MayDiffer
        };
    }
    let pair = machine.product.pair;
    let is_lemma = machine.product.start != Start::Entry;
    let Machine { layout, terms, .. } = machine;
    let (old, new) = (layout.pool(Side::Old), layout.pool(Side::New));
    let is_dead = |object: &Outer<'_>| {
        !is_lemma
            && object.global.both().is_some_and(|ids| pair.get_liveness(ids) == Liveness::Dead)
    };
    let mut compared = layout
        .objects
        .iter()
        .filter(|object| object.is_compared && !object.is_pooled && !is_dead(object));
    let is_same = has_same_result
        && has_same_trace
        && (state[old.contents], state[old.lives]) == (state[new.contents], state[new.lives])
        && (!is_lemma || state[old.newest] == state[new.newest])
        && compared.all(|object| {
            let contents = object.contents.map(|slot| state[slot]);
            contents.old == contents.new
                || terms.with_run_merged(contents.old) == terms.with_run_merged(contents.new)
                || scalars(object, terms).is_some_and(|scalars| {
                    scalars.into_iter().all(|(offset, ty)| {
                        let offset = terms.int(offset);
                        [Operator::Initialised(ty), Operator::Load(ty)].into_iter().all(|read| {
                            let cells =
                                contents.map(|memory| state.apply(terms, read, &[memory, offset]));
                            state.are_equal(terms, cells.old, cells.new)
                        })
                    })
                })
        });
    if is_same { Comparison::Same } else { Comparison::MayDiffer }
}

/// The parts of a sub-state in which the integer results are equal, and in which they are not.
pub(crate) fn split(
    machine: &mut Machine<'_, '_, '_>,
    exit_kinds: Sides<ExitKind>,
    state: &SubState,
) -> Option<[Option<SubState>; 2]> {
    let condition = results_are_equal(machine, exit_kinds, state)?;
    Some(
        [true, false]
            .map(|truth_value| state.clone().assuming(&mut machine.terms, condition, truth_value)),
    )
}

/// The final sub-states, with those that may differ split by their delta.
pub(crate) fn parts(
    analysis: &mut Analysis<'_, '_, '_>,
    with_stale: bool,
) -> Vec<(Sides<ExitKind>, Comparison, SubState)> {
    let mut parts = Vec::new();
    for (exit_kinds, state) in analysis.ends(with_stale) {
        let machine = &mut analysis.machine;
        let comparison = compare(machine, exit_kinds, &state);
        match (comparison == Comparison::MayDiffer)
            .then(|| split(machine, exit_kinds, &state))
            .flatten()
        {
            Some([equal, differing]) => {
                parts.extend(differing.map(|part| (exit_kinds, Comparison::Differs, part)));
                parts.extend(
                    equal.map(|part| (exit_kinds, compare(machine, exit_kinds, &part), part)),
                );
            }
            None => parts.push((exit_kinds, comparison, state)),
        }
    }
    parts
}

/// That the integer results are equal: for `main`, as exit statuses.
fn results_are_equal(
    machine: &mut Machine<'_, '_, '_>,
    exit_kinds: Sides<ExitKind>,
    state: &SubState,
) -> Option<Condition> {
    let is_main = machine.product.start == Start::Entry && machine.product.pair.is_main();
    let Machine { layout, terms, .. } = machine;
    let Sides { old, new } = Sides::try_from_fn(|side| {
        let result = state[layout.result(side)];
        match exit_kinds[side] {
            exit_kind if !exit_kind.is_normal() || !terms.is_int(result) => Err(()),
            ExitKind::Returns if is_main => {
                Ok(state.apply(terms, Operator::Wrap(EXIT_STATUS_TYPE), &[result]))
            }
            _ => Ok(result),
        }
    })
    .ok()?;
    Some(Condition::Zero(terms.subtract(old, new)))
}

/// Whether both faults of `exit_kinds` are uses of a pointer argument that is null throughout `state`.
/// Such an input is left out.
fn both_misuse_null(
    machine: &Machine<'_, '_, '_>,
    exit_kinds: Sides<ExitKind>,
    state: &SubState,
) -> bool {
    let mut flags = machine.layout.objects.iter().filter_map(|object| object.null);
    machine.product.start == Start::Entry
        && flags
            .any(|slot| state.decide(&machine.terms, Condition::Zero(state[slot])) == Some(false))
        && (exit_kinds == Sides::from_fn(|_| ExitKind::UsesNull)
            || faults_only_by_misuse(machine.product.pair))
}

/// The offset and the type of each scalar of a small object that is exactly one value of its type.
fn scalars(object: &Outer<'_>, terms: &Terms<'_>) -> Option<Vec<(u64, Scalar)>> {
    let structs = &object.program.structs;
    let Bounds::Size(size) = object.bounds else { return None };
    if *terms.constant(size)? != object.ty.size(structs)?.into() {
        return None;
    }
    let (mut scalars, mut pending) = (Vec::new(), vec![(0, object.ty)]);
    while let Some((offset, ty)) = pending.pop() {
        match ty {
            Type::Struct(id) => pending
                .extend(structs[*id].fields.iter().map(|field| (offset + field.offset, &field.ty))),
            Type::Array(element, length) => {
                let (size, length) = (
                    element.size(structs)?,
                    length.filter(|&length| length <= MAX_SCALARS as u64)?,
                );
                pending.extend((0..length).map(|index| (offset + index * size, &**element)));
            }
            _ => scalars.push((offset, ty.scalar()?)),
        }
        if scalars.len() > MAX_SCALARS {
            return None;
        }
    }
    Some(scalars)
}
