//! The `volatile` cells whose accesses the test records, as `volatile.c` does.

use std::collections::BTreeSet;

use lockstep_interpreter::{Event, Observed};
use lockstep_ir::{External, Pair, Side};

use super::TestSpec;

/// The statements that start to record the accesses to each named cell that either run accesses as
/// `volatile`. They must follow the registration of the input's objects.
pub(super) fn list_statements(
    TestSpec { pair, execution_pair, calls, .. }: &TestSpec<'_>,
) -> Vec<String> {
    let events = Side::BOTH.into_iter().flat_map(|side| &execution_pair.runs[side].trace);
    let cells: BTreeSet<_> =
        events.filter(|_| calls.len() == 1).filter_map(|event| format_cell(pair, event)).collect();
    let start = (!cells.is_empty()).then(|| "start_watching();".to_owned());
    cells.into_iter().chain(start).collect()
}

fn format_cell(pair: &Pair, event: &Event) -> Option<String> {
    let Event::Call(name, arguments, _) = event else { return None };
    let (Observed::Address(address), true) =
        (arguments.first()?, name.starts_with(External::VOLATILE_ACCESS))
    else {
        return None;
    };
    let mut externals =
        pair.programs.old.externals.values().chain(pair.programs.new.externals.values());
    let size = externals.find(|external| external.name == *name)?.parameters[1].0.scalar()?.size();
    let (object, is_global) = &address.object;
    Some(format!(
        "watch_cell(\"{}\", \"{object}\", {}, {}, {size});",
        address.access_path,
        u8::from(!is_global),
        address.offset
    ))
}
