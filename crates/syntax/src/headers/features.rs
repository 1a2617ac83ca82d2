//! The values of `__has_builtin` and `__has_attribute`.
//!
//! The example `generate_tables` writes both tables. Each line of `builtins.txt` is a name without
//! its `__builtin_`. Each line of `attributes.txt` is a name, then its value unless that is 1.

/// Returns whether gcc has the built-in function `name`, or `None` if the table does not say.
pub(crate) fn has_builtin(name: &str) -> Option<bool> {
    let stem = name.strip_prefix("__builtin_");
    let is_listed = include_str!("builtins.txt").lines().any(|line| line == stem.unwrap_or(name));
    match stem {
        Some(stem) => {
            let omitted_prefixes = ["ia32_", "_", "GO", "omp_", "acc_"];
            (!omitted_prefixes.iter().any(|prefix| stem.starts_with(prefix))).then_some(is_listed)
        }
        // Only some built-in functions also exist without the prefix.
        None => (!is_listed && !name.starts_with('_')).then_some(false),
    }
}

/// Returns 0 if gcc lacks the attribute `name`, its date if it is a standard one, and otherwise 1.
pub(crate) fn get_attribute_version(name: &str) -> u32 {
    let name = name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(name);
    let parse_line = |line: &str| {
        let (listed, version) = line.split_once(' ').unwrap_or((line, "1"));
        version.parse().ok().filter(|_| listed == name)
    };
    include_str!("attributes.txt").lines().find_map(parse_line).unwrap_or(0)
}
