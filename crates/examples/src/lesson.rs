//! Reads a Markdown text as a lesson.

use lockstep_share::lesson_file::{VERSION, VERSION_PREFIX, unescape_note_line};
use lockstep_share::link::is_example_name;
use lockstep_share::link::lesson::{LessonItem, LessonPlan};

use crate::{Error, Example, documents, find_headings, read};

/// The lesson's title is the first heading. Each block is a pair, with the nearest heading above it
/// as its title and the text after that heading as its notes.
///
/// # Errors
///
/// The first error in a block, or if there is no block, or if the file is of a later format.
pub fn read_lesson(markdown: &str) -> Result<LessonPlan, Error> {
    let text = documents::normalize_line_endings(markdown);
    let preamble = text.lines().take_while(|line| !line.starts_with("## "));
    for (line, content) in (1..).zip(preamble) {
        let version =
            content.strip_prefix(VERSION_PREFIX).map(|rest| rest.trim_end_matches([' ', '-', '>']));
        if let Some(version) = version.filter(|version| version.parse() != Ok(VERSION)) {
            let message = format!(
                "this lesson is in format {version}, and this Lockstep reads format {VERSION}"
            );
            return Err(Error { line, message });
        }
    }
    let items: Vec<_> = read(&text)?.into_iter().map(to_item).collect();
    if items.is_empty() {
        return Err(Error {
            line: 1,
            message: "a lesson needs at least one `lockstep` block".into(),
        });
    }
    let title = find_headings(&text).into_iter().next().map(|(_, title)| title).unwrap_or_default();
    Ok(LessonPlan { title, items })
}

fn to_item(example: Example) -> LessonItem {
    let anchored = example.heading.strip_suffix('}').and_then(|heading| heading.rsplit_once(" {#"));
    let title = anchored
        .filter(|(_, name)| is_example_name(name))
        .map_or(&*example.heading, |(title, _)| title);
    let notes: Vec<_> = example.prose.lines().map(unescape_note_line).collect();
    LessonItem {
        title: title.into(),
        notes: notes.join("\n"),
        expect: example.expect.as_ref().map(ToString::to_string),
        link: example.link(),
    }
}
