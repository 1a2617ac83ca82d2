//! The guesses about missing headers that can matter to one entry.

use std::collections::BTreeSet;

use lockstep_ir::{ExternalKind, Side, Sides};
use lockstep_syntax::HeaderGuess;

use crate::library;
use crate::parse::Version;
use crate::unit::Unit;

/// Returns the guesses of both versions that can affect `entries`, sorted and without duplicates.
pub(crate) fn find_guesses(
    entries: Sides<Vec<&str>>,
    versions: &Sides<Version>,
    implicit_functions: &Sides<BTreeSet<String>>,
) -> Vec<HeaderGuess> {
    let graphs = versions.as_ref().map(|version| &version.parsed.header_dependencies);
    let find_in_version = |side: Side| {
        let find_for_entry = move |entry: &&str| {
            graphs[side].find_guesses(entry, graphs[side.other()], &implicit_functions[side])
        };
        entries[side].iter().flat_map(find_for_entry)
    };
    Side::BOTH.into_iter().flat_map(find_in_version).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Returns the external functions of `unit` that neither the file nor the library declares.
pub(crate) fn find_implicit_functions(unit: &Unit<'_>) -> BTreeSet<String> {
    let is_implicit =
        |name: &&String| !unit.file_scope.contains(name) && library::find(name).is_none();
    let named =
        unit.program.externals.values().filter(|external| external.kind == ExternalKind::Named);
    named.map(|external| &external.name).filter(is_implicit).cloned().collect()
}
