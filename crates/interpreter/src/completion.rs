//! Gives a proposed input the form that a real one has, where the library or C fixes that.
//!
//! Engines know only shapes, so they may propose an `fscanf` that writes less than it counts, or a
//! null among the arguments of `main`. A [`Runner`](crate::Runner) runs the completed input instead.

use std::borrow::Cow;
use std::collections::BTreeMap;

use lockstep_ir::{Datum, Inputs, Pair};

use crate::standard_input;

/// A larger `argc` is reduced to this, which fits the usual limit of 2 MB on the arguments.
const MAX_ARGUMENT_COUNT: i64 = 100_000;
/// The same, if the strings are read, and so must each be an object.
const MAX_STRING_COUNT: i64 = 64;

/// What the entry uses of the command line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ArgumentUse {
    /// It is not a `main` with parameters.
    None,
    /// At most `argc`.
    Count,
    /// `argc` and the strings of `argv`.
    Strings,
}

impl ArgumentUse {
    pub(crate) fn from_pair(pair: &Pair) -> Self {
        match pair.has_command_line() {
            true if pair.loads_input_pointer() => Self::Strings,
            true => Self::Count,
            false => Self::None,
        }
    }
}

/// The calls as a runner makes them.
pub(crate) fn completed(calls: &[Inputs], argument_use: ArgumentUse) -> Cow<'_, [Inputs]> {
    let mut results = calls.iter().flat_map(|call| &call.externals);
    if argument_use == ArgumentUse::None
        && !results.any(|external| standard_input::only_fills(&external.name))
    {
        return Cow::Borrowed(calls);
    }
    let mut calls = calls.to_vec();
    for call in &mut calls {
        call.externals.iter_mut().for_each(standard_input::complete);
        if argument_use != ArgumentUse::None {
            complete_arguments(&mut call.values, argument_use);
        }
    }
    Cow::Owned(calls)
}

/// `argc` is positive, and `argv` holds that many strings and then null (C17 5.1.2.2.1).
fn complete_arguments(values: &mut Vec<Datum>, argument_use: ArgumentUse) {
    let reads_strings = argument_use == ArgumentUse::Strings;
    let max_count = if reads_strings { MAX_STRING_COUNT } else { MAX_ARGUMENT_COUNT };
    values.resize(values.len().max(2), Datum::Zero);
    let count = match &values[0] {
        Datum::Int(count) => i64::try_from(count).unwrap_or(i64::MAX).clamp(1, max_count),
        _ => 1,
    };
    values[0] = Datum::Int(count.into());
    let mut strings = match std::mem::take(&mut values[1]) {
        Datum::Elements(strings) => strings,
        _ => BTreeMap::new(),
    };
    let count = if reads_strings { count } else { 0 };
    let complete_string = |index| {
        let mut cells = match strings.remove(&index) {
            Some(Datum::Elements(cells)) => cells,
            _ => BTreeMap::new(),
        };
        let take_character = |index| {
            let is_nonzero = |cell: &Datum| matches!(cell, Datum::Int(code) if !code.is_zero());
            Some((index, cells.remove(&index).filter(is_nonzero)?))
        };
        (index, Datum::Elements((0..).map_while(take_character).collect()))
    };
    let strings = (0..count).map(complete_string).collect();
    values[1] = Datum::Elements(strings);
}
