//! The operands for which `__has_builtin` and `__has_attribute` are not zero.
//!
//! gcc cannot list them, so the candidates are the identifiers in the string table of `cc1`.

use std::collections::BTreeSet;

use crate::run_gcc;

/// Families with thousands of members, which the front end rejects instead of listing.
const OMITTED_BUILTIN_PREFIXES: [&str; 5] = ["ia32_", "_", "GO", "omp_", "acc_"];

pub(crate) fn generate_builtin_table() -> String {
    let identifiers = read_compiler_identifiers();
    let names = identifiers.iter().filter_map(|name| name.strip_prefix("__builtin_"));
    let is_listed =
        |name: &&str| !OMITTED_BUILTIN_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let query = |name| format!("@{name} __has_builtin(__builtin_{name})\n");
    evaluate_queries(&names.filter(is_listed).map(query).collect::<String>())
}

pub(crate) fn generate_attribute_table() -> String {
    let identifiers = read_compiler_identifiers();
    let lower_case = identifiers.iter().filter(|name| !name.contains(char::is_uppercase));
    // The linker stores a string that is the suffix of another only once.
    let suffixes = lower_case.flat_map(|name| (0..name.len()).map(|start| &name[start..]));
    let names: BTreeSet<_> = suffixes
        .filter(|name| name.len() < 40 && name.starts_with(char::is_lowercase))
        .filter(|name| !matches!(*name, "linux" | "unix"))
        .collect();
    let query = |name| format!("@{name} __has_attribute({name})\n");
    evaluate_queries(&names.into_iter().map(query).collect::<String>())
}

/// Returns a line for each query whose value is not 0: its name, then its value unless that is 1.
fn evaluate_queries(source: &str) -> String {
    let output = run_gcc(&["-E", "-P"], source);
    let results = output.lines().filter_map(|line| line.strip_prefix('@'));
    results
        .filter(|line| !line.ends_with(" 0"))
        .map(|line| format!("{}\n", line.strip_suffix(" 1").unwrap_or(line)))
        .collect()
}

fn read_compiler_identifiers() -> BTreeSet<String> {
    let path = run_gcc(&["-print-prog-name=cc1"], "");
    let executable = std::fs::read(path.trim()).expect("cc1 is readable");
    let find_last_identifier = |string: &[u8]| {
        let suffix = string.rsplit(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next()?;
        String::from_utf8(suffix.to_vec()).ok()
    };
    executable.split(|&byte| byte == 0).filter_map(find_last_identifier).collect()
}
