//! Finds the `lockstep` blocks of a document, in the dialects of the documented tools.
//!
//! Invariant: each line that resembles the start of a block yields a block or an error, unless it
//! is quoted inside a code block of another language. A skipped block could go stale unnoticed.
//!
//! The scanners work on lines, because no CommonMark parser knows MkDocs's or MyST's containers.

pub(crate) mod markdown;
pub(crate) mod rst;

use crate::{Error, Example, block};

const LANGUAGE: &str = "lockstep";
const CODE_DIRECTIVES: [&str; 3] = ["code", "code-block", "sourcecode"];
/// The byte order mark, the zero-width space and the word joiner.
const ZERO_WIDTH_CHARACTERS: [char; 3] = ['\u{feff}', '\u{200b}', '\u{2060}'];

/// A block's text, without the indentation and markers of its containers.
pub(crate) struct RawBlock {
    /// The index of the line that opens the block. `body` starts on the next line.
    pub(crate) line_index: usize,
    /// The index of the line after the block.
    pub(crate) end_index: usize,
    /// The text, or why the block cannot be tested.
    body: Result<Vec<String>, String>,
}

impl RawBlock {
    pub(crate) fn parse(self) -> Result<Example, Error> {
        let line = u32::try_from(self.line_index + 1).unwrap_or(u32::MAX);
        let body = self.body.map_err(|message| Error { line, message })?;
        block::read(&body.iter().flat_map(|text| [text, "\n"]).collect::<String>(), line)
    }

    fn from_error(line_index: usize, reason: &str) -> Self {
        let message = format!("this looks like a `lockstep` block, but {reason}");
        Self { line_index, end_index: line_index + 1, body: Err(message) }
    }
}

pub(crate) fn normalize_line_endings(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// `line` as an author sees it: lowercase, with ASCII spaces and no zero-width characters.
fn normalize_marker_line(line: &str, tab_width: usize) -> String {
    let mut text = String::new();
    let mut column = 0;
    for character in line.chars().filter(|character| !ZERO_WIDTH_CHARACTERS.contains(character)) {
        let width = get_width(character, column, tab_width);
        let replacement = if character.is_whitespace() { ' ' } else { character };
        text.extend(std::iter::repeat_n(replacement.to_ascii_lowercase(), width));
        column += width;
    }
    text
}

/// Whether a normalised line has the syntax of a block in any dialect, even a mistyped one.
fn resembles_block(line: &str) -> bool {
    let is_word = |character: char| character.is_alphanumeric() || "-_".contains(character);
    let words: Vec<_> = line.split(|character| !is_word(character)).collect();
    let Some(name) = words.iter().rfind(|word| strsim::osa_distance(word, LANGUAGE) <= 1) else {
        return resembles_html_block(line);
    };
    let (before, after) = line.rsplit_once(name).unwrap_or_default();
    let before = before.trim_end_matches([' ', '{', '.']);
    let is_last = after.trim_matches([' ', '}', '|']).is_empty();
    let follows_fence = ["``", "~~"].contains(&before.trim_start())
        || ["```", "~~~", "'''", "´´´", ":::"].iter().any(|marker| before.ends_with(marker));
    let (prefix, directive) = before.rsplit_once("..").unwrap_or_default();
    let directive = directive.trim_matches([' ', ':']);
    let follows_directive = !prefix.contains('`')
        && before.ends_with(':')
        && (directive == "highlight"
            || CODE_DIRECTIVES.iter().any(|name| strsim::osa_distance(name, directive) <= 1));
    let follows_option = before.trim_start() == ":language:";
    is_last && (follows_fence || follows_directive || follows_option) || resembles_html_block(line)
}

/// Whether `line` starts the HTML that a tool would generate for a block.
fn resembles_html_block(line: &str) -> bool {
    let classes = line.split("class=").skip(1).filter_map(|rest| rest.split('>').next());
    let mut names = classes.flat_map(|list| list.split([' ', '"', '\'']));
    line.trim_start().starts_with("<pre")
        && names.any(|name| name.trim_start_matches("language-") == LANGUAGE)
}

/// Removes up to `column_count` columns of indentation from `line`.
fn strip_indent(line: &str, column_count: usize, tab_width: usize) -> String {
    let mut column = 0;
    let mut rest = line;
    while column < column_count
        && let Some(character @ (' ' | '\t')) = rest.chars().next()
    {
        column += get_width(character, column, tab_width);
        rest = &rest[1..];
    }
    " ".repeat(column.saturating_sub(column_count)) + rest
}

fn get_width(character: char, column: usize, tab_width: usize) -> usize {
    if character == '\t' { tab_width - column % tab_width } else { 1 }
}

/// The indentation of a normalised line in columns, or `None` if the line is blank.
fn get_indent(line: &str) -> Option<usize> {
    line.find(|character| character != ' ')
}
