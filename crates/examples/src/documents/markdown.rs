//! Fenced blocks in CommonMark, MkDocs and MyST, at any depth of containers.

use super::{
    CODE_DIRECTIVES, LANGUAGE, RawBlock, get_indent, normalize_marker_line, resembles_block, rst,
    strip_indent,
};

const TAB_WIDTH: usize = 4;
/// The indentation, in columns, that makes a line indented code.
const CODE_INDENT: usize = 4;
/// MyST directives whose content is not Markdown, other than [`CODE_DIRECTIVES`].
const LITERAL_DIRECTIVES: [&str; 5] = ["code-cell", "math", "mermaid", "parsed-literal", "raw"];
/// The starts of admonitions, tabs, footnotes and HTML or JSX elements, which indent their content.
const CONTAINER_MARKERS: [&str; 6] = ["!!!", "???", "===", "///", "[^", "<"];

pub(crate) fn find_blocks(lines: &[&str]) -> Vec<RawBlock> {
    let normalized: Vec<_> =
        lines.iter().map(|line| normalize_marker_line(line, TAB_WIDTH)).collect();
    let mut blocks = Vec::new();
    let mut open_directives: Vec<Fence<'_>> = Vec::new();
    let mut is_in_comment = false;
    let mut index = 0;
    while let Some(line) = normalized.get(index) {
        let line_index = index;
        index += 1;
        is_in_comment |= split_prefix(line).1.starts_with("<!--");
        let fence = Fence::parse(line).filter(|_| !is_in_comment);
        let Some(fence) = fence else {
            if resembles_block(line) {
                let reason = match is_in_comment {
                    true => "it is inside an HTML comment",
                    false => "it is no Markdown fence: write ```lockstep on a line of its own",
                };
                blocks.push(RawBlock::from_error(line_index, reason));
            }
            is_in_comment &= !line.contains("-->");
            continue;
        };
        if open_directives.pop_if(|directive| directive.is_closed_by(line)).is_some() {
            continue;
        }
        let content = fence.get_content_kind();
        if content == ContentKind::Markdown {
            open_directives.push(fence);
            continue;
        }
        let (line_count, is_closed) = fence.measure_body(&normalized[index..]);
        let body_range = index..index + line_count;
        index = body_range.end + usize::from(is_closed);
        let mut body: Vec<_> =
            lines[body_range.clone()].iter().map(|line| fence.strip_prefix(line)).collect();
        match content {
            ContentKind::Lockstep if is_indented_code(fence.prefix, &normalized[..line_index]) => {
                let reason = "it is indented outside a list, an admonition or a tab";
                blocks.push(RawBlock::from_error(line_index, reason));
            }
            ContentKind::Lockstep => {
                if fence.get_directive().is_some() {
                    blank_directive_options(&mut body);
                }
                blocks.push(RawBlock { line_index, end_index: index, body: Ok(body) });
            }
            ContentKind::Mistyped => {
                let reason = "its fence must read ```lockstep or ```{code-block} lockstep";
                blocks.push(RawBlock::from_error(line_index, reason));
            }
            ContentKind::Rst => {
                let body: Vec<_> = body.iter().map(String::as_str).collect();
                blocks.extend(rst::find_blocks(&body, body_range.start));
            }
            ContentKind::Literal | ContentKind::Markdown => {}
        }
        let is_unclosed = !is_closed && normalized.len() == index;
        for inner_index in body_range {
            // A fence can quote only fences that its closing line would not close too.
            if let Some(inner) = Fence::parse(&normalized[inner_index])
                && inner.get_content_kind() == ContentKind::Lockstep
                && (is_unclosed || fence.is_closed_by(&format!("{}{}", inner.prefix, inner.marker)))
            {
                let reason = format!("the fence on line {} is not closed", line_index + 1);
                blocks.push(RawBlock::from_error(inner_index, &reason));
            }
        }
    }
    blocks
}

/// A normalised line that opens or closes a fenced block.
struct Fence<'a> {
    /// The indentation, and the markers of quotes and list items.
    prefix: &'a str,
    /// Three or more backticks, tildes or colons.
    marker: &'a str,
    info: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum ContentKind {
    Lockstep,
    /// The fence names the language in a way that no tool renders as a block.
    Mistyped,
    /// The content of a MyST directive, such as `{note}`.
    Markdown,
    /// The content of MyST's `{eval-rst}`.
    Rst,
    /// Code in another language.
    Literal,
}

impl<'a> Fence<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (prefix, text) = split_prefix(line);
        let character = text.chars().next().filter(|first| "`~:".contains(*first))?;
        let info = text.trim_start_matches(character);
        let marker = &text[..text.len() - info.len()];
        let is_inline_code = character == '`' && info.contains('`');
        (marker.len() >= 3 && !is_inline_code).then(|| Self { prefix, marker, info: info.trim() })
    }

    /// The name and the argument of a MyST directive: `{name} argument`.
    fn get_directive(&self) -> Option<(&'a str, &'a str)> {
        let (name, argument) = self.info.strip_prefix('{')?.split_once('}')?;
        let is_name = name.starts_with(char::is_alphabetic) && !name.contains([' ', ',', '=']);
        (is_name && name != LANGUAGE).then(|| (name, argument.trim()))
    }

    fn get_content_kind(&self) -> ContentKind {
        let is_colon_fence = self.marker.starts_with(':');
        // Tools put attributes after the language. Python-Markdown and Pandoc write it as a class.
        let words: Vec<_> =
            self.info.split([' ', ',', '{', '}']).filter(|word| !word.is_empty()).collect();
        let is_lockstep = words.first() == Some(&LANGUAGE) || words.contains(&".lockstep");
        let is_similar =
            |word: &&str| strsim::osa_distance(word.trim_start_matches("language-"), LANGUAGE) <= 1;
        let is_mistyped = words.iter().take(2).any(is_similar);
        match self.get_directive() {
            Some((name, LANGUAGE)) if CODE_DIRECTIVES.contains(&name) => ContentKind::Lockstep,
            Some(("eval-rst", _)) => ContentKind::Rst,
            Some(("highlight", LANGUAGE)) => ContentKind::Mistyped,
            Some((name, _)) if !is_literal_directive(name) => ContentKind::Markdown,
            None if is_lockstep && !is_colon_fence => ContentKind::Lockstep,
            // Docusaurus writes an admonition as `:::note Title`.
            None if is_colon_fence && !words.first().is_some_and(is_similar) => {
                ContentKind::Markdown
            }
            _ if is_mistyped => ContentKind::Mistyped,
            _ => ContentKind::Literal,
        }
    }

    /// The number of `lines` in the body, and whether a closing fence follows them.
    fn measure_body(&self, lines: &[String]) -> (usize, bool) {
        let is_end = |line: &String| self.strip_quotes(line).is_none() || self.is_closed_by(line);
        match lines.iter().position(is_end) {
            Some(line_count) => (line_count, self.is_closed_by(&lines[line_count])),
            None => (lines.len(), false),
        }
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let text = self.strip_prefix(line);
        let marker = text.trim();
        self.strip_quotes(line).is_some()
            && get_indent(&text).is_some_and(|indent| indent < CODE_INDENT)
            && marker.starts_with(self.marker)
            && marker.trim_start_matches(&self.marker[..1]).is_empty()
    }

    /// `line` after the quote markers of `self.prefix`, or `None` if it lacks one of them.
    fn strip_quotes<'b>(&self, line: &'b str) -> Option<&'b str> {
        self.prefix.matches('>').try_fold(line, |rest, _| rest.trim_start().strip_prefix('>'))
    }

    fn strip_prefix(&self, line: &str) -> String {
        let indent = self.prefix.rsplit('>').next().unwrap_or_default().len();
        strip_indent(self.strip_quotes(line).unwrap_or(line), indent, TAB_WIDTH)
    }
}

/// A mistyped code directive counts, so that its argument is not taken for a title.
fn is_literal_directive(name: &str) -> bool {
    LITERAL_DIRECTIVES.contains(&name)
        || CODE_DIRECTIVES.iter().any(|directive| strsim::osa_distance(directive, name) <= 1)
}

/// Splits a normalised line after its indentation and its quote, list and definition markers.
fn split_prefix(line: &str) -> (&str, &str) {
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches([' ', '>']);
        let (word, after_word) = rest.split_once(' ').unwrap_or_default();
        let number = word.strip_suffix(['.', ')']).unwrap_or_default();
        let is_footnote = word.starts_with("[^") && word.ends_with("]:");
        if !(["-", "*", "+", ":"].contains(&word) || number.parse::<u32>().is_ok() || is_footnote) {
            return line.split_at(line.len() - rest.len());
        }
        rest = after_word;
    }
}

/// Whether a fence with `prefix` is indented code, because no container accounts for its indentation.
fn is_indented_code(prefix: &str, earlier_lines: &[String]) -> bool {
    if !prefix.trim().is_empty() || prefix.len() < CODE_INDENT {
        return false;
    }
    let mut min_indent = prefix.len();
    for line in earlier_lines.iter().rev() {
        let Some(indent) = get_indent(line).filter(|&indent| indent <= min_indent) else {
            continue;
        };
        // A list item may have no text, and then its marker ends the line.
        let line = format!("{line} ");
        let (markers, text) = split_prefix(&line);
        let is_container = !markers.trim().is_empty()
            || CONTAINER_MARKERS.iter().any(|marker| text.starts_with(marker));
        if is_container && indent < min_indent {
            return false;
        }
        min_indent = indent;
    }
    true
}

/// Blanks a MyST directive's options: leading `:name: value` lines, or YAML between `---` lines.
fn blank_directive_options(body: &mut [String]) {
    let is_delimiter = |line: &String| line.trim_end() == "---";
    let option_count = match body.split_first() {
        Some((first, rest)) if is_delimiter(first) => {
            rest.iter().position(is_delimiter).map_or(0, |line_count| line_count + 2)
        }
        _ => body.iter().take_while(|line| line.trim_start().starts_with(':')).count(),
    };
    body[..option_count].fill(String::new());
}
