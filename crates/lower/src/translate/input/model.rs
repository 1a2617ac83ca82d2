//! Decides how much of standard input's state a pair can observe, so that the rest is not lowered.
//!
//! The decision needs both versions. They are first translated under the default model, and again
//! only if their [`InputUsage`] calls for another.

use lockstep_ir::{Global, Side, Sides, footprint};

use crate::Request;
use crate::unit::Unit;

/// The optional parts of the lowering of reads. Both versions use the same.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct InputModel {
    /// Whether a stream that is not literally `stdin` is compared with it at run time.
    pub(super) compares_streams: bool,
    /// Whether `main` leaves unread the white space that ends a format, since the next read skips it.
    pub(super) omits_trailing_space: bool,
    /// Whether reading a byte adds 1 to the offset, which relates it to `ungetc` and `feof`.
    /// Otherwise the next offset is a query, so that an invariant can mention the last byte read.
    pub(super) increments_offset: bool,
}

/// How one version reads input.
#[derive(Default)]
pub(crate) struct InputState {
    pub(super) model: InputModel,
    pub(super) usage: InputUsage,
    /// Whether an input is dropped if this version discards the result of a read that fails on it.
    pub(super) drops_ignored_failures: bool,
}

/// What the translation of one version has met.
#[derive(Default)]
pub(super) struct InputUsage {
    pub(super) has_unknown_stream: bool,
    pub(super) has_trailing_space: bool,
    /// Whether it calls `ungetc` or `feof` on standard input.
    pub(super) inspects_offset: bool,
    /// Whether some operation on standard input does not start by skipping white space.
    pub(super) observes_space: bool,
}

impl InputState {
    pub(crate) fn new(model: InputModel, request: &Request, side: Side) -> Self {
        let drops_ignored_failures = request.reference && side == Side::Old;
        Self { model, usage: InputUsage::default(), drops_ignored_failures }
    }
}

impl InputModel {
    /// The model for two `units` that have been translated under the default one.
    pub(crate) fn select(units: &Sides<Unit<'_>>, request: &Request) -> Self {
        let units = [&units.old, &units.new];
        let either_uses =
            |holds: fn(&InputUsage) -> bool| units.iter().any(|unit| holds(&unit.input.usage));
        let either_names = |name: &str| {
            units.iter().any(|unit| {
                unit.library_globals.iter().any(|&id| unit.program.globals[id].name == name)
            })
        };
        Self {
            compares_streams: either_uses(|usage| usage.has_unknown_stream)
                && (either_names(Global::STANDARD_INPUT) || either_names(Global::INPUT_OFFSET)),
            increments_offset: either_uses(|usage| usage.inspects_offset),
            omits_trailing_space: either_uses(|usage| usage.has_trailing_space)
                && !either_uses(|usage| usage.observes_space || usage.has_unknown_stream)
                && request.entry.is_none_or(|entry| entry == "main")
                && units.into_iter().all(is_read_only_by_main),
        }
    }
}

/// Whether `main` reads standard input, so that it is the only entry, and no other code can.
fn is_read_only_by_main(unit: &Unit<'_>) -> bool {
    unit.defined.get("main").is_some_and(|&main| {
        let footprint = footprint::of_function(&unit.program, main);
        !footprint.runs_other_code
            && footprint.globals.iter().any(|&id| unit.program.globals[id].is_input_state())
    })
}
