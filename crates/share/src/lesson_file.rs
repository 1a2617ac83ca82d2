//! A lesson as a Markdown file: a heading, notes and a `lockstep` block for each pair.
//!
//! `lockstep-examples` reads it back, with a Markdown parser that this crate does not link.

use crate::link::lesson::LessonPlan;
use crate::markdown;

/// Starts the comment that holds the version of the file's format. A file without one is version 1.
pub const VERSION_PREFIX: &str = "<!-- lockstep lesson format ";
/// The latest version.
pub const VERSION: u32 = 1;

/// The text of the file.
pub fn format_lesson(plan: &LessonPlan) -> String {
    let mut text = format!("# {}\n\n{VERSION_PREFIX}{VERSION} -->\n", escape_heading(&plan.title));
    for item in &plan.items {
        text += &format!("\n## {}\n\n", escape_heading(&item.title));
        if !item.notes.trim().is_empty() {
            text.extend(item.notes.trim().lines().map(|line| escape_note_line(line) + "\n"));
            text.push('\n');
        }
        let mut settings = markdown::settings(&item.link);
        settings
            .extend(item.expect.iter().map(|expect| ("expect".into(), expect.replace('\n', " "))));
        text += &markdown::block_with(&item.link.old, &item.link.new, &settings);
    }
    text
}

/// A line of notes as it was before [`format_lesson`] wrote it.
pub fn unescape_note_line(line: &str) -> String {
    let mut unescaped = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        unescaped.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    if escape_punctuation(&unescaped) == line { unescaped } else { line.into() }
}

/// Escapes a line that could start or underline a heading, or open a fence or a comment.
fn escape_note_line(line: &str) -> String {
    let content =
        line.trim_start_matches(|character: char| " \t>-+*.)0123456789".contains(character));
    let is_structural = content.starts_with(['#', '<'])
        || !line.contains(char::is_alphanumeric)
        || ["``", "~~", ":::", "'''", "::"].iter().any(|marker| line.contains(marker))
        || unescape_note_line(line) != line;
    if is_structural { escape_punctuation(line) } else { line.into() }
}

fn escape_heading(title: &str) -> String {
    escape_characters(&title.replace(['\n', '\r'], " "), |character| {
        "\\`*_[]<>#&".contains(character)
    })
}

fn escape_punctuation(line: &str) -> String {
    escape_characters(line, |character| character.is_ascii_punctuation())
}

fn escape_characters(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let escape = |character| is_special(character).then_some('\\').into_iter().chain([character]);
    text.chars().flat_map(escape).collect()
}
