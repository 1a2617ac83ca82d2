//! Which versions of a tool will do.

/// A condition on what `TOOL --version` prints.
pub(crate) enum VersionRequirement<'a> {
    Any,
    Exactly(&'a str),
    MajorAtLeast(u32),
}

impl VersionRequirement<'_> {
    pub(crate) fn accepts(&self, version_output: &str) -> bool {
        let version = version_output
            .split_whitespace()
            .map(|word| word.trim_start_matches('v'))
            .find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        match self {
            Self::Any => true,
            Self::Exactly(requirement) => version == Some(requirement),
            Self::MajorAtLeast(minimum) => version
                .and_then(|version| version.split('.').next()?.parse::<u32>().ok())
                .is_some_and(|major| major >= *minimum),
        }
    }
}

/// The version of `package` in the text of a Cargo.lock.
pub(crate) fn get_locked_version<'a>(lock: &'a str, package: &str) -> Option<&'a str> {
    let name = format!("name = \"{package}\"");
    let line = lock.lines().skip_while(|&line| line != name).nth(1)?;
    line.strip_prefix("version = \"")?.strip_suffix('"')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_version_is_not_a_prefix() {
        let requirement = VersionRequirement::Exactly("0.21.1");
        assert!(requirement.accepts("trunk 0.21.1"));
        assert!(!requirement.accepts("trunk 0.21.14"));
    }

    #[test]
    fn a_major_version_is_compared_as_a_number() {
        assert!(
            VersionRequirement::MajorAtLeast(121).accepts("wasm-opt version 132 (version_132)")
        );
        assert!(!VersionRequirement::MajorAtLeast(121).accepts("wasm-opt version 99"));
        assert!(VersionRequirement::MajorAtLeast(20).accepts("v20.20.2"));
        assert!(!VersionRequirement::MajorAtLeast(20).accepts("no version here"));
    }

    #[test]
    fn the_lock_file_is_searched_by_whole_name() {
        let lock =
            "name = \"a-b\"\r\nversion = \"1.0.0\"\r\n\r\nname = \"a\"\r\nversion = \"2.0.0\"\r\n";
        assert_eq!(get_locked_version(lock, "a"), Some("2.0.0"));
        assert_eq!(get_locked_version(lock, "b"), None);
    }
}
