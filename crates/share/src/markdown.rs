//! A pair and its result as GitHub-flavoured Markdown, for an issue, a review or a handout.
//!
//! Code, names and printed text are the user's, and never become markup: they are escaped, or stand
//! between more backticks than they hold.

use std::convert::Infallible;

use lockstep_report::{Options, Report, Verdict, Witness};
use serde_json::{Value, json};
use similar::algorithms::{DiffHook, myers};

use crate::fields;
use crate::link::{Link, Mode};

/// The headline, the witness, the regions and the notes of a report, then its pair as a [`block`].
pub fn result(old: &str, new: &str, options: &Options, report: &Report) -> String {
    let mut parts = vec![sentence(&report.headline)];
    parts.extend(report.witness.as_ref().map(witness));
    if report.verdict != Verdict::Equivalent {
        parts.extend(regions(report));
    }
    if !report.differences.is_empty() {
        let rows = report
            .differences
            .iter()
            .map(|path| [&path.condition, &path.old, &path.new].map(|text| code(text)));
        parts.push(table(["When", "Old", "New"], rows));
    }
    parts.extend(report.notes.iter().map(|note| sentence(note)));
    parts.push(block(old, new, options));
    parts.join("\n\n")
}

/// A pair as a fenced `lockstep` block, which reads back as the same texts and options.
///
/// A block cannot say how lines end, so each ends in `\n`. Nor can it hold a line of the old version
/// that starts with `-`, or of the new with `+`: that gets a space first, and a sentence says so.
pub fn block(old: &str, new: &str, options: &Options) -> String {
    block_with(old, new, &option_settings(options))
}

/// Like [`block`], with any [`settings`].
pub fn block_with(old: &str, new: &str, settings: &[(String, String)]) -> String {
    let texts = [old, new].map(|text| text.replace("\r\n", "\n").replace('\r', "\n"));
    let [old, new] = [&texts[0], &texts[1]].map(|text| text.lines().collect::<Vec<_>>());
    let mut writer =
        Writer { old: &old, new: &new, written: (0, 0), code: String::new(), has_indented: false };
    let Ok(()) = myers::diff(&mut writer, &old, 0..old.len(), &new, 0..new.len());
    writer.changes_until(old.len(), new.len());

    let settings = settings.iter().map(|(key, value)| format!("//! {key}: {value}\n"));
    let body = settings.collect::<String>() + &writer.code;
    let fence = backticks_around(&body, 3);
    let remark = match writer.has_indented {
        true => "\nA space was put before code that starts with `-` or `+`.\n",
        false => "",
    };
    format!("{fence}lockstep\n{body}{fence}\n{remark}")
}

/// The keys and values that give a block the options, the mode and the selection of a link.
pub fn settings(link: &Link) -> Vec<(String, String)> {
    let point =
        link.point.map(|line_pair| format!("{}:{}", line_pair.old_line, line_pair.new_line));
    let display = [
        ("mode", json!(Some(link.mode).filter(|mode| *mode != Mode::None))),
        ("view", json!(link.view)),
        ("point", json!(point)),
        ("step", json!(link.step)),
        ("input", json!(link.input.trim().replace('\n', ", "))),
    ];
    [option_settings(&link.options), format_settings(fields::present(display))].concat()
}

fn option_settings(options: &Options) -> Vec<(String, String)> {
    format_settings(fields::beyond(options, &fields::from_options(&Options::default())))
}

fn format_settings(fields: fields::Fields) -> Vec<(String, String)> {
    let mut settings = Vec::new();
    for (name, value) in fields {
        for value in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            let text = match value {
                Value::String(text) => one_line(text),
                Value::Null => String::new(),
                _ => value.to_string(),
            };
            if !text.trim().is_empty() {
                settings.push((name.replace('_', "-"), text.trim().to_owned()));
            }
        }
    }
    settings
}

/// Writes the lines of a block, as the diff finds those that the versions share.
struct Writer<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    written: (usize, usize),
    code: String,
    has_indented: bool,
}

impl Writer<'_> {
    fn changes_until(&mut self, old_end: usize, new_end: usize) {
        let removed = self.old[self.written.0..old_end].iter().map(|line| ("-", line));
        let added = self.new[self.written.1..new_end].iter().map(|line| ("+", line));
        for (mark, line) in removed.chain(added) {
            let space = if line.starts_with(mark) { " " } else { "" };
            self.has_indented |= !space.is_empty();
            self.code.extend([mark, space, line, "\n"]);
        }
        self.written = (old_end, new_end);
    }
}

impl DiffHook for Writer<'_> {
    type Error = Infallible;

    fn equal(
        &mut self,
        old_start: usize,
        new_start: usize,
        count: usize,
    ) -> Result<(), Infallible> {
        for (old, new) in (old_start..).zip(new_start..).take(count) {
            let line = self.old[old];
            // With no mark these would read as a change, as a setting, or as space above the code.
            let needs_mark = line.starts_with(['-', '+'])
                || line.trim_start().starts_with("//!")
                || line.trim().is_empty() && (old, new) == (0, 0);
            if !needs_mark {
                self.changes_until(old, new);
                self.code.extend([line, "\n"]);
                self.written = (old + 1, new + 1);
            }
        }
        Ok(())
    }
}

fn witness(witness: &Witness) -> String {
    let input = &witness.assignments;
    let input = if input.is_empty() { "any".into() } else { code(&input.join(", ")) };
    table(
        ["Input", "Old", "New"],
        [[input, code(&witness.old.summary), code(&witness.new.summary)]],
    )
}

fn regions(report: &Report) -> Option<String> {
    let regions = &report.regions;
    let known = [("Different", &regions.different), ("The same", &regions.same)];
    let mut rows: Vec<_> = known
        .into_iter()
        .filter(|(_, region)| *region != "0")
        .map(|(name, region)| {
            [name.into(), if region == "1" { "all".into() } else { code(region) }]
        })
        .collect();
    if rows.is_empty() {
        return None;
    }
    if !regions.complete {
        rows.push(["Not decided".into(), "the rest".into()]);
    }
    let caveat = "Inputs that overflow, overlap or break an assumption are not counted.";
    Some(format!("{}\n\n{caveat}", table(["Outcomes", "Inputs"], rows)))
}

/// The cells are Markdown already. A `|` ends one even between backticks.
fn table<const N: usize>(titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let head = [titles, ["---"; N]].map(|cells| cells.map(String::from));
    head.into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
}

/// One of the report's sentences, which set code between backticks.
fn sentence(text: &str) -> String {
    let (mut rest, mut markdown) = (text.trim(), String::new());
    while let Some((prose, tail)) = rest.split_once('`')
        && let Some((inside, tail)) = tail.split_once('`')
        // Two spans with nothing between would run their backticks together.
        && !inside.is_empty() && !tail.starts_with('`')
    {
        markdown.extend([escaped(prose), code(inside)]);
        rest = tail;
    }
    markdown + &escaped(rest)
}

fn escaped(prose: &str) -> String {
    let mut markdown = String::new();
    for character in one_line(prose).chars() {
        if "\\`*_[]<>&|~#$@".contains(character) {
            markdown.push('\\');
        }
        markdown.push(character);
    }
    markdown.replace("://", "\\://").replace("www.", "www\\.")
}

fn code(text: &str) -> String {
    let (text, fence) = (one_line(text), backticks_around(text, 1));
    let space = if text.is_empty() || fence.len() > 1 { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

fn backticks_around(text: &str, min_length: usize) -> String {
    let max_run_length = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(max_run_length + 1))
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}
