//! Validates [`Options::matches`](crate::Options::matches). A mistyped name would otherwise be
//! ignored, and the points would compare other variables than the user intends.

use std::collections::BTreeSet;

use lockstep_ir::{Origin, Pair, Program, Role, Side};

/// The number of variables that an error lists.
const MAX_LISTED_COUNT: usize = 20;

/// Fails unless each of `matches` is `OLD=NEW`, with a local variable of each version.
pub(crate) fn validate_matches(matches: &[String], pairs: &[Pair]) -> Result<(), String> {
    for text in matches {
        let names = text.split_once('=').map(|(old, new)| (old.trim(), new.trim()));
        let Some((old, new)) = names.filter(|(old, new)| !old.is_empty() && !new.is_empty()) else {
            return Err(format!("a match is two names as `old=new`, not `{text}`"));
        };
        for (side, version, name) in [(Side::Old, "old", old), (Side::New, "new", new)] {
            let variables: BTreeSet<_> =
                pairs.iter().flat_map(|pair| list_variables(&pair.programs[side])).collect();
            if !variables.contains(name) {
                return Err(format!(
                    "the match `{text}` names `{name}`, which is no parameter or local variable \
                     of the {version} version; it has {}",
                    format_names(&variables)
                ));
            }
        }
    }
    Ok(())
}

fn list_variables(program: &Program) -> impl Iterator<Item = &str> {
    let functions = program.functions.iter().map(|(_, function)| function);
    functions.filter(|function| function.origin != Origin::Library).flat_map(|function| {
        let variables = function.variables.iter().map(|(_, variable)| variable);
        let named = variables.filter(|variable| matches!(variable.role, Role::Named { .. }));
        let locals = function.locals.iter().filter_map(|(_, local)| local.name.as_deref());
        named.map(|variable| variable.name.as_str()).chain(locals)
    })
}

fn format_names(names: &BTreeSet<&str>) -> String {
    let quoted: Vec<_> =
        names.iter().take(MAX_LISTED_COUNT).map(|name| format!("`{name}`")).collect();
    match names.len() - quoted.len() {
        _ if names.is_empty() => "none".into(),
        0 => quoted.join(", "),
        omitted_count => format!("{} and {omitted_count} more", quoted.join(", ")),
    }
}
