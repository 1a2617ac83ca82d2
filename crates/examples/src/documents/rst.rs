//! Code directives in reStructuredText, at any depth of lists and other directives.

use super::{
    CODE_DIRECTIVES, LANGUAGE, RawBlock, get_indent, normalize_marker_line, resembles_block,
    strip_indent,
};

const TAB_WIDTH: usize = 8;

/// `first_index` is the index of `lines[0]` in its document.
pub(crate) fn find_blocks(lines: &[&str], first_index: usize) -> Vec<RawBlock> {
    let normalized: Vec<_> =
        lines.iter().map(|line| normalize_marker_line(line, TAB_WIDTH)).collect();
    let mut blocks = Vec::new();
    let mut comment_end = 0;
    let mut index = 0;
    while let Some(line) = normalized.get(index) {
        let line_index = first_index + index;
        let is_in_comment = index < comment_end;
        index += 1;
        let (column, text) = split_prefix(line);
        let is_nested = |line: &&String| get_indent(line).is_none_or(|indent| indent > column);
        let content =
            || &normalized[index..][..normalized[index..].iter().take_while(is_nested).count()];
        match parse_code_directive(text).filter(|_| !is_in_comment) {
            Some(argument) => {
                let content = content();
                // The argument may stand on the next line.
                let next_line = content.first().map_or("", |line| line.trim());
                let language = if argument.is_empty() { next_line } else { argument };
                let end = index + content.len();
                if language == LANGUAGE {
                    blocks.push(match get_body(&lines[index..end], content, argument.is_empty()) {
                        Ok(body) => {
                            RawBlock { line_index, end_index: first_index + end, body: Ok(body) }
                        }
                        Err(reason) => RawBlock::from_error(line_index, reason),
                    });
                } else if strsim::osa_distance(language, LANGUAGE) <= 1 {
                    blocks.push(RawBlock::from_error(line_index, "its language is misspelled"));
                }
                index = end;
            }
            None if resembles_block(line) => {
                let reason = match is_in_comment {
                    true => "it is inside a comment",
                    false => "only `.. code-block:: lockstep`, outside a table, can be tested",
                };
                blocks.push(RawBlock::from_error(line_index, reason));
            }
            None if is_in_comment => {}
            None if is_comment(text, normalized.get(index)) => {
                comment_end = index + content().len()
            }
            // A paragraph that ends with `::` introduces a literal block.
            None if text.ends_with("::") && !text.starts_with(".. ") => index += content().len(),
            None => {}
        }
    }
    blocks
}

/// The argument of a code directive.
fn parse_code_directive(text: &str) -> Option<&str> {
    let (name, argument) = text.strip_prefix(".. ")?.split_once("::")?;
    let is_separated = argument.is_empty() || argument.starts_with(' ');
    (is_separated && CODE_DIRECTIVES.contains(&name.trim())).then(|| argument.trim())
}

/// An empty comment that a blank line follows has no content.
fn is_comment(text: &str, next_line: Option<&String>) -> bool {
    match text.strip_prefix(".. ") {
        Some(rest) => !rest.contains("::") && !rest.starts_with(['[', '_']),
        None => text == ".." && next_line.is_some_and(|line| get_indent(line).is_some()),
    }
}

/// A directive's content, dedented. Its options, which end at the first blank line, are blanked.
fn get_body(
    lines: &[&str],
    normalized: &[String],
    has_argument_line: bool,
) -> Result<Vec<String>, &'static str> {
    let option_count = normalized.iter().take_while(|line| get_indent(line).is_some()).count();
    let first_option = normalized[..option_count].get(usize::from(has_argument_line));
    if first_option.is_some_and(|line| !line.trim_start().starts_with(':')) {
        return Err("a blank line must come before its code");
    }
    let end =
        normalized.iter().rposition(|line| get_indent(line).is_some()).map_or(0, |last| last + 1);
    let margin = normalized[option_count..].iter().filter_map(|line| get_indent(line)).min();
    let margin = margin.ok_or("no indented code follows it and a blank line")?;
    let mut body: Vec<_> =
        lines[..end].iter().map(|line| strip_indent(line, margin, TAB_WIDTH)).collect();
    body[..option_count].fill(String::new());
    Ok(body)
}

/// The column and the text of a normalised line after its bullets and enumerators.
fn split_prefix(line: &str) -> (usize, &str) {
    let mut rest = line.trim_start();
    while let Some((word, after_word)) = rest.split_once(' ')
        && is_list_marker(word)
    {
        rest = after_word.trim_start();
    }
    (line[..line.len() - rest.len()].chars().count(), rest.trim_end())
}

fn is_list_marker(word: &str) -> bool {
    let label = word.trim_start_matches('(').strip_suffix(['.', ')']).unwrap_or_default();
    let is_roman = !label.is_empty() && label.chars().all(|digit| "ivxlcdm".contains(digit));
    let is_letter = label.len() == 1 && label.starts_with(char::is_alphabetic);
    ["-", "*", "+", "•", "‣", "⁃"].contains(&word)
        || label == "#"
        || label.parse::<u32>().is_ok()
        || is_roman
        || is_letter
}
