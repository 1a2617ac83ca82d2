//! Errors and warnings, with the source line and a caret.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use lockstep::{Diagnostic, Options, Severity, Source};

use super::layout::{escape, is_terminal_control};
use crate::files::Files;

/// Every diagnostic, each followed by an empty line. `files` is `None` if they could not be read.
pub(crate) fn format_diagnostics(
    all: &[Diagnostic],
    files: Option<&Files>,
    options: &Options,
) -> String {
    let listings = files.map(|files| {
        [&files.old, &files.new].map(|file| (&file.name, sanitize_source(&file.text)))
    });
    let assumptions =
        options.assume.iter().map(|text| sanitize_source(&text.replace(['\r', '\n'], " ")));
    let assumptions = assumptions.collect::<Vec<_>>().join("\n");
    let render = |diagnostic: &Diagnostic| {
        let source = match (diagnostic.file, &listings) {
            (Source::Old, Some([(name, text), _])) | (Source::New, Some([_, (name, text)])) => {
                Some((name.as_str(), text.as_str()))
            }
            (Source::Options, _) if !assumptions.is_empty() => Some(("--assume", &*assumptions)),
            _ => None,
        };
        Renderer::styled().render(&[create_group(diagnostic, source)]) + "\n\n"
    };
    all.iter().map(render).collect()
}

fn create_group<'a>(diagnostic: &Diagnostic, source: Option<(&str, &'a str)>) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let start = (diagnostic.line, diagnostic.column);
    let end = (diagnostic.end_line, diagnostic.end_column);
    let snippet = source.filter(|_| diagnostic.has_place()).map(|(name, text)| {
        let span = get_byte_offset(text, start)..get_byte_offset(text, end.max(start));
        Snippet::source(text).path(escape(name)).annotation(AnnotationKind::Primary.span(span))
    });
    let help = diagnostic.help.as_ref().map(|help| Level::HELP.message(escape(help)));
    let declarations = diagnostic.declarations.as_ref().map(|text| {
        let lines: Vec<_> = text.lines().map(escape).collect();
        Level::HELP.message(format!(
            "correct these declarations, and put them above both versions:\n{}",
            lines.join("\n")
        ))
    });
    level
        .primary_title(escape(&diagnostic.message))
        .elements(snippet)
        .elements(help)
        .elements(declarations)
}

/// The text as it is shown: the same lines and columns, one kind of line end, and no terminal
/// control characters.
fn sanitize_source(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.replace(
        |character| is_terminal_control(character) && character != '\n' && character != '\t',
        "\u{fffd}",
    )
}

/// The byte offset of a line and a column, or of the nearest position that exists.
fn get_byte_offset(text: &str, (line, column): (u32, u32)) -> usize {
    let before = text.split_inclusive('\n').take(line.saturating_sub(1) as usize);
    let start: usize = before.map(str::len).sum();
    let characters = text[start..].chars().take_while(|&character| character != '\n');
    start + characters.take(column.saturating_sub(1) as usize).map(char::len_utf8).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::File;

    fn render_error(text: &str, line: u32, column: u32) -> String {
        let mut error = crate::create_unlocated_error(Source::New, "bad \u{1b}[0m".into());
        (error.line, error.column, error.end_line, error.end_column) =
            (line, column, line, column + 1);
        let file = File { name: "a.c".into(), text: text.into() };
        let files = Files { old: file.clone(), new: file };
        let text = format_diagnostics(&[error], Some(&files), &Options::default());
        anstream::adapter::strip_str(&text).to_string()
    }

    #[test]
    fn the_caret_is_under_its_character_after_tabs_and_wide_characters() {
        let expected = "error: bad \\u{1b}[0m\n --> a.c:3:10\n  |\n\
            3 |     /*日本\u{fffd}*/ @;\n  |               ^\n\n";
        for end in ["\n", "\r\n", "\r"] {
            assert_eq!(
                render_error(&format!("a{end}b{end}\t/*日本\u{1b}*/ @;{end}"), 3, 10),
                expected
            );
        }
    }

    #[test]
    fn position_past_end_is_reported() {
        for (text, line, column) in [("", 1, 1), ("é", 1, 9), ("a\n", 7, 2)] {
            assert!(render_error(text, line, column).starts_with("error: bad"));
        }
    }
}
