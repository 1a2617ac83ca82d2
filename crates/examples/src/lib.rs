//! Reads pairs of C versions from the fenced `lockstep` blocks of a Markdown text.
//!
//! One form serves tests, the gallery and users' documentation; `docs/markdown.md` describes it.
//! This crate knows no engine, so a page can list examples without loading one.
//!
//! ````
//! let markdown = "# Halving\n```lockstep\nint half(int n) {\n-  return n / 2;\n+  return n >> 1;\n}\n```";
//! let examples = lockstep_examples::read(markdown)?;
//! assert_eq!(examples[0].heading, "Halving");
//! assert_eq!(examples[0].new, "int half(int n) {\n  return n >> 1;\n}\n");
//! # Ok::<(), lockstep_examples::Error>(())
//! ````

mod block;
mod display;
mod documents;
mod expectation;
mod lesson;
mod settings;

use std::fmt;

use lockstep_report::{Options, Source};
use lockstep_share::link::Link;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

pub use display::Display;
pub use expectation::{Caveat, Expectation};
pub use lesson::read_lesson;
pub use settings::{is_key, is_list};

use crate::documents::RawBlock;

/// Every `lockstep` block of a Markdown text, in order.
///
/// # Errors
///
/// The first error in a block. The C code itself is not looked at.
pub fn read(markdown: &str) -> Result<Vec<Example>, Error> {
    blocks(markdown).into_iter().collect()
}

/// The text between the fences of one block.
///
/// # Errors
///
/// Its first error, with lines counted from its own first.
pub fn read_block(text: &str) -> Result<Example, Error> {
    block::read(&documents::normalize_line_endings(text), 0)
}

/// Like [`read`], but an error affects only its own block. Text that resembles a block and
/// is not one is an error too.
pub fn blocks(markdown: &str) -> Vec<Result<Example, Error>> {
    let text = documents::normalize_line_endings(markdown);
    let lines: Vec<_> = text.lines().collect();
    let mut headings = find_headings(&text).into_iter().peekable();
    let (mut heading, mut prose_start) = (String::new(), 0);
    let parse_block = |block: RawBlock| {
        while let Some((end_index, title)) =
            headings.next_if(|(end_index, _)| *end_index <= block.line_index)
        {
            (heading, prose_start) = (title, end_index);
        }
        let prose = lines.get(prose_start..block.line_index).unwrap_or_default().join("\n");
        prose_start = block.end_index;
        Ok(Example { heading: heading.clone(), prose: prose.trim().to_owned(), ..block.parse()? })
    };
    documents::markdown::find_blocks(&lines).into_iter().map(parse_block).collect()
}

/// Like [`blocks`], for each `.. code-block:: lockstep` of a reStructuredText document.
pub fn blocks_in_rst(document: &str) -> Vec<Result<Example, Error>> {
    let text = documents::normalize_line_endings(document);
    let lines: Vec<_> = text.lines().collect();
    documents::rst::find_blocks(&lines, 0).into_iter().map(RawBlock::parse).collect()
}

/// One `lockstep` block.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Example {
    /// The old version.
    pub old: String,
    /// The new version.
    pub new: String,
    /// The options that the block sets, and the defaults for the rest.
    pub options: Options,
    /// The answer that its author expects.
    pub expect: Option<Expectation>,
    /// How an embed shows it.
    #[doc(hidden)] // The facade exports this type, and does not promise the playground's.
    pub display: Display,
    /// The line of its opening fence, from 1.
    pub line: u32,
    /// The nearest heading above it, as plain text.
    pub heading: String,
    /// The Markdown between it and that heading, or the block before it if that is nearer.
    pub prose: String,
    old_lines: Vec<u32>,
    new_lines: Vec<u32>,
}

impl Example {
    /// Applies one more setting, as `//! key: value` would.
    ///
    /// # Errors
    ///
    /// What is wrong with the key or the value.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        settings::set(self, key, value.trim())
    }

    /// What a playground needs to show it.
    #[doc(hidden)]
    pub fn link(&self) -> Link {
        let Self { old, new, options, display, .. } = self.clone();
        let Display { view, step, point, input, mode, .. } = display;
        Link { old, new, options, view, step, point, input, mode, ..Link::default() }
    }

    /// The line of the Markdown text that holds this line of one version. A location that is in
    /// neither, such as an option, is given the line of the opening fence.
    pub fn markdown_line(&self, source: Source, line: u32) -> u32 {
        let lines = match source {
            Source::Old => &self.old_lines,
            Source::New => &self.new_lines,
            Source::Options => return self.line,
        };
        let found = line.checked_sub(1).and_then(|index| lines.get(index as usize));
        found.copied().unwrap_or(self.line)
    }
}

impl From<Link> for Example {
    fn from(Link { old, new, options, view, step, point, input, mode, .. }: Link) -> Self {
        let display = Display { view, step, point, input, mode, ..Display::default() };
        Self { old, new, options, display, ..Self::default() }
    }
}

/// An error in a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Its line in the Markdown text, from 1.
    pub line: u32,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}

/// For each heading, the index of the line after it and its plain text.
fn find_headings(markdown: &str) -> Vec<(usize, String)> {
    let line_ends: Vec<_> = markdown.match_indices('\n').map(|(offset, _)| offset).collect();
    let mut headings = Vec::new();
    let mut events = Parser::new(markdown).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if let Event::Start(Tag::Heading { level, .. }) = event {
            let last_index = line_ends.partition_point(|&offset| offset + 1 < range.end);
            let inner = events.by_ref().map(|(event, _)| event);
            headings.push((last_index + 1, collect_text_until(TagEnd::Heading(level), inner)));
        }
    }
    headings
}

fn collect_text_until<'a>(end: TagEnd, events: impl Iterator<Item = Event<'a>>) -> String {
    let mut text = String::new();
    for event in events.take_while(|event| *event != Event::End(end)) {
        match event {
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            _ => {}
        }
    }
    text
}
