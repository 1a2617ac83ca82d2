//! Splits the text of one block into its settings and its two versions.

use crate::settings::{self, Setting};
use crate::{Error, Example};

/// Reads the text between two fences, the first of which is on line `fence`.
pub(crate) fn read(body: &str, fence: u32) -> Result<Example, Error> {
    let mut lines = (fence.saturating_add(1)..=u32::MAX).zip(body.lines()).peekable();
    let mut header = Vec::new();
    while let Some((line, text)) =
        lines.next_if(|(_, text)| text.trim().is_empty() || text.trim_start().starts_with("//!"))
    {
        if !text.trim().is_empty() {
            let message = "a line that starts with `//!` must read `//! key: value`".into();
            header.push(Setting::parse(line, text).ok_or(Error { line, message })?);
        }
    }
    let mut example = Example { line: fence, ..settings::apply(&header)? };
    for (line, text) in lines {
        if let Some(message) = find_code_error(line, text) {
            return Err(Error { line, message });
        }
        let code = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !text.starts_with('+') {
            example.old.extend([code, "\n"]);
            example.old_lines.push(line);
        }
        if !text.starts_with('-') {
            example.new.extend([code, "\n"]);
            example.new_lines.push(line);
        }
    }
    Ok(example)
}

/// Both errors would otherwise go undetected: `--i;` as `-i;`, and a setting as a comment.
fn find_code_error(line: u32, text: &str) -> Option<String> {
    if let Some(start) = ["--", "++"].into_iter().find(|start| text.starts_with(start)) {
        let (mark, version) = if start == "--" { ('-', "old") } else { ('+', "new") };
        return Some(format!(
            "a `{mark}` at the margin marks a line of the {version} version, \
             so code that starts with `{start}` must be indented"
        ));
    }
    let setting = Setting::parse(line, text).filter(Setting::is_known)?;
    Some(format!("`//! {}:` must come before the first line of code", setting.key))
}
