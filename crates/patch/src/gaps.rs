//! The lines that a diff omits, as marker lines in both versions.
//!
//! A marker is an `#error` directive in the text itself, so that no link, draft, download or block
//! can separate the code from the fact that it is incomplete. Omitted lines can define any macro,
//! so no verdict is independent of them.

use std::fmt;
use std::ops::Range;

use lockstep_tokens::split_tokens;

const MARKER_PREFIX: &str = "#error Missing from the diff: ";
/// The marker that stored links and drafts of format 1 may also hold.
const COMMENT_MARKER_PREFIX: &str = "// Missing from the diff: ";

/// The lines of the old file that one marker stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// A range of line numbers, from 1.
    Lines {
        /// The first omitted line.
        first: u64,
        /// The last omitted line.
        last: u64,
    },
    /// An unknown number of lines.
    Unnumbered,
    /// The lines after the last hunk, if there are any.
    Tail,
}

impl Gap {
    /// The marker line, without a line end.
    pub(crate) fn format_marker(self) -> String {
        format!("{MARKER_PREFIX}{self}.")
    }

    fn parse_marker(line: &str) -> Option<Self> {
        let line = line.trim();
        let range = line.strip_prefix(MARKER_PREFIX).or(line.strip_prefix(COMMENT_MARKER_PREFIX))?;
        let range = range.trim_end_matches('.');
        let mut numbers = range.split(' ').filter_map(|word| word.parse().ok());
        Some(match numbers.next() {
            Some(first) => Self::Lines { first, last: numbers.next().unwrap_or(first) },
            None if range == Self::Tail.to_string() => Self::Tail,
            None => Self::Unnumbered,
        })
    }

    fn count_lines(self) -> Option<usize> {
        let Self::Lines { first, last } = self else { return None };
        usize::try_from(last.checked_sub(first)?).ok()?.checked_add(1)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Lines { first, last } if first == last => write!(formatter, "line {first}"),
            Self::Lines { first, last } => write!(formatter, "lines {first} to {last}"),
            Self::Unnumbered => formatter.write_str("some lines"),
            Self::Tail => formatter.write_str("any lines after its last hunk"),
        }
    }
}

/// Each gap in `text`, with the line number of its marker, from 1.
pub fn find_gaps(text: &str) -> Vec<(u32, Gap)> {
    (1..)
        .zip(text.lines())
        .filter_map(|(line, text)| Some((line, Gap::parse_marker(text)?)))
        .collect()
}

/// Whether some run of lines between the markers starts or ends inside a function or a declaration.
pub fn has_partial_function(text: &str) -> bool {
    split_hunks(text).iter().any(|hunk| {
        let first_line = hunk.lines.iter().find(|line| !line.trim().is_empty());
        let is_indented = first_line.is_some_and(|line| line.starts_with([' ', '\t']));
        is_indented && hunk.gap.is_some() || !scan_file_scope(&hunk.lines.join("\n")).is_balanced
    })
}

/// `text` without its markers, for a user who declares that the lines shown are the whole program.
pub fn remove_markers(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| Gap::parse_marker(line).is_none()).collect()
}

/// Whether lines appended to `text` could change what it means: by completing a function, by
/// defining one that it declares, or by using one of its `static` names.
pub(crate) fn depends_on_tail(text: &str) -> bool {
    let scope = scan_file_scope(text);
    !scope.is_balanced || scope.has_open_declaration
}

struct FileScope {
    /// Whether every brace is matched and the last declaration is complete.
    is_balanced: bool,
    /// Whether there is a prototype or a `static` declaration outside every function.
    has_open_declaration: bool,
}

fn scan_file_scope(text: &str) -> FileScope {
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let code = code.collect::<Vec<_>>().join("\n");
    let (mut depth, mut min_depth, mut previous, mut has_open_declaration) = (0, 0, ";", false);
    for token in split_tokens(&code) {
        depth += i32::from(token == "{") - i32::from(token == "}");
        min_depth = depth.min(min_depth);
        has_open_declaration |=
            depth == 0 && (token == "static" || (previous, token) == (")", ";"));
        previous = token;
    }
    let is_balanced = (depth, min_depth) == (0, 0) && [";", "}"].contains(&previous);
    FileScope { is_balanced, has_open_declaration }
}

/// Why [`fill_gaps`] failed. It displays as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FillError {
    /// The two versions no longer have the same markers.
    UnequalMarkers,
    /// The file has the hunks of neither version.
    HunkNotFound {
        /// The line of the old version at which the first unmatched hunk starts.
        line: usize,
    },
}

impl fmt::Display for FillError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnequalMarkers => formatter.write_str(
                "The two versions no longer mark the same omitted lines. Paste the diff again.",
            ),
            Self::HunkNotFound { line } => write!(
                formatter,
                "The diff does not apply: this file lacks the hunk that starts at line {line} of \
                 the old version. Paste the file as it was just before or just after the change."
            ),
        }
    }
}

impl std::error::Error for FillError {}

/// Both complete versions, with the omitted lines taken from `file`, which may be either version.
///
/// # Errors
///
/// If `old` and `new` have different markers, or `file` has the hunks of neither.
pub fn fill_gaps(old: &str, new: &str, file: &str) -> Result<[String; 2], FillError> {
    let versions = [old, new].map(split_hunks);
    let [old_gaps, new_gaps] =
        versions.each_ref().map(|hunks| hunks.iter().map(|hunk| hunk.gap).collect::<Vec<_>>());
    if old_gaps != new_gaps {
        return Err(FillError::UnequalMarkers);
    }
    let file: Vec<_> = file.trim_start_matches('\u{feff}').lines().collect();
    let location = match versions.each_ref().map(|hunks| locate_hunks(hunks, &file)) {
        [Ok(old), Ok(new)] => std::cmp::min_by_key(old, new, Location::get_cost),
        [Ok(location), _] | [_, Ok(location)] => location,
        [Err(error), _] => return Err(error),
    };
    Ok(versions.map(|hunks| {
        let (mut lines, mut end) = (Vec::new(), 0);
        for (hunk, range) in hunks.iter().zip(&location.ranges) {
            lines.extend(file[end..range.start].iter().chain(&hunk.lines));
            end = range.end;
        }
        lines.into_iter().chain(&file[end..]).flat_map(|line| [line, "\n"]).collect()
    }))
}

/// The lines from one marker, or from the start of the text, to the next marker.
struct Hunk<'a> {
    /// The gap that precedes it.
    gap: Option<Gap>,
    /// The number of its first line in the text.
    line: usize,
    lines: Vec<&'a str>,
}

fn split_hunks(text: &str) -> Vec<Hunk<'_>> {
    let mut hunks = Vec::new();
    let mut hunk = Hunk { gap: None, line: 1, lines: Vec::new() };
    for (line, text) in (1..).zip(text.lines()) {
        match Gap::parse_marker(text) {
            None => hunk.lines.push(text),
            gap => {
                let next = Hunk { gap, line: line + 1, lines: Vec::new() };
                hunks.push(std::mem::replace(&mut hunk, next));
            }
        }
    }
    hunks.push(hunk);
    hunks
}

/// Where the hunks of one version lie in a file.
struct Location {
    ranges: Vec<Range<usize>>,
    /// The sum of the distances from the positions that the markers give.
    offset: usize,
}

impl Location {
    /// If one version's hunk is a prefix of the other's, a file of the longer one matches both.
    fn get_cost(&self) -> (usize, std::cmp::Reverse<usize>) {
        (self.offset, std::cmp::Reverse(self.ranges.iter().map(Range::len).sum()))
    }
}

/// Like `patch`, takes the match nearest to the expected position. Trailing white space is ignored.
fn locate_hunks(hunks: &[Hunk<'_>], file: &[&str]) -> Result<Location, FillError> {
    let (mut location, mut end) = (Location { ranges: Vec::new(), offset: 0 }, 0_usize);
    for Hunk { gap, line, lines } in hunks {
        let gap_length = gap.map_or(Some(0), Gap::count_lines);
        let expected = end.saturating_add(gap_length.unwrap_or(0));
        let is_match = |&start: &usize| {
            let candidate = file.get(start..start + lines.len());
            let is_equal = |(one, other): (&&str, &&str)| one.trim_end() == other.trim_end();
            candidate.is_some_and(|candidate| candidate.iter().zip(lines).all(is_equal))
        };
        let start =
            (end..=file.len()).filter(is_match).min_by_key(|start| start.abs_diff(expected));
        let start = start.ok_or(FillError::HunkNotFound { line: *line })?;
        location.offset =
            location.offset.saturating_add(gap_length.map_or(0, |_| start.abs_diff(expected)));
        end = start + lines.len();
        location.ranges.push(start..end);
    }
    Ok(location)
}
