//! The traces of both versions side by side, with their first difference marked.

use lockstep::Event;
use unicode_width::UnicodeWidthStr;

use super::layout::{Cell, DIFFERS, FAINT, Layout, escape};

/// The lines that are shown before the first that differs.
const CONTEXT_LINE_COUNT: usize = 3;
const MAX_LINE_COUNT: usize = 10;
/// The characters of a line that are shown, so that two lines fit an 80-column terminal.
const MAX_LINE_LENGTH: usize = 34;

/// One line of output, or one call.
#[derive(PartialEq)]
struct TraceLine<'a> {
    /// Empty for standard output.
    label: &'static str,
    /// With its line break, if it has one.
    text: &'a str,
}

/// Adds nothing if the traces are equal.
pub(super) fn add_traces(
    layout: &mut Layout,
    title: &str,
    traces: [&[Event]; 2],
    labels: [&str; 2],
) {
    let lines = traces.map(split_lines);
    let line_count = lines[0].len().max(lines[1].len());
    let get_pair = |index: usize| lines.each_ref().map(|lines| lines.get(index));
    let Some(first_index) =
        (0..line_count).find(|&index| lines[0].get(index) != lines[1].get(index))
    else {
        return;
    };
    let column = count_common_characters(get_pair(first_index));
    let start = first_index.saturating_sub(CONTEXT_LINE_COUNT);
    let end = line_count.min(start + MAX_LINE_COUNT);

    let create_remark = |text: String| vec![Cell::plain(""), Cell::styled(FAINT, &text)];
    let mut rows =
        vec![["", labels[0], labels[1]].map(|label| Cell::styled(FAINT, label)).to_vec()];
    rows.extend((start > 0).then(|| create_remark(format!("({start} earlier, the same in both)"))));
    for index in start..end {
        let pair = get_pair(index);
        let number = format!("{:>1$}", index + 1, end.to_string().len());
        if index == first_index {
            let [old, new] = pair.map(|line| format_line(line, column));
            let texts = [&format!("> {number}"), &old.0, &new.0];
            rows.push(texts.map(|text| Cell::styled(DIFFERS, text)).to_vec());
            let carets = [String::new(), " ".repeat(old.1) + "^", " ".repeat(new.1) + "^"];
            rows.push(carets.map(|caret| Cell::styled(DIFFERS, &caret)).to_vec());
        } else {
            let [old, new] = pair.map(|line| Cell::plain(&format_line(line, 0).0));
            rows.push(vec![Cell::styled(FAINT, &format!("  {number}")), old, new]);
        }
    }
    rows.extend((end < line_count).then(|| create_remark(format!("({} more)", line_count - end))));
    let pair = get_pair(first_index);
    let is_text = pair.iter().flatten().all(|line| line.label.is_empty());
    if is_text {
        let [old, new] = pair.map(|line| describe_character(line, column));
        let position = format!("Line {}, column {}", first_index + 1, column + 1);
        let [old_label, new_label] = labels;
        let sentence = format!("{position}: {old_label} prints {old}, {new_label} prints {new}.");
        rows.push(vec![Cell::plain(&sentence)]);
    }
    layout.section(title, rows);
}

fn split_lines(trace: &[Event]) -> Vec<TraceLine<'_>> {
    let lines = trace.iter().flat_map(|event| {
        let (label, text) = match event {
            Event::Stdout(text) => ("", text),
            Event::Stderr(text) => ("[stderr] ", text),
            Event::Call(call) => ("[call] ", call),
        };
        text.split_inclusive('\n').map(move |text| TraceLine { label, text })
    });
    lines.collect()
}

fn count_common_characters(pair: [Option<&TraceLine<'_>>; 2]) -> usize {
    match pair {
        [Some(old), Some(new)] if old.label == new.label => {
            old.text.chars().zip(new.text.chars()).take_while(|(old, new)| old == new).count()
        }
        _ => 0,
    }
}

/// The part of `line` around the character at `column`, and the display width before that character.
fn format_line(line: Option<&TraceLine<'_>>, column: usize) -> (String, usize) {
    let Some(TraceLine { label, text }) = line else { return (String::new(), 0) };
    let characters: Vec<_> = text.strip_suffix('\n').unwrap_or(text).chars().collect();
    let start = if column < MAX_LINE_LENGTH * 3 / 4 { 0 } else { column - MAX_LINE_LENGTH / 2 };
    let end = characters.len().min(start + MAX_LINE_LENGTH);
    let format_range = |start, end| escape(&String::from_iter(&characters[start..end]));
    let [left, right] =
        [start > 0, end < characters.len()].map(|is_cut| if is_cut { "…" } else { "" });
    let before = format!("{label}{left}{}", format_range(start, column));
    (format!("{before}{}{right}", format_range(column, end)), before.width())
}

/// White space and the end of the output are invisible in the table, so they are named.
fn describe_character(line: Option<&TraceLine<'_>>, column: usize) -> String {
    match line.and_then(|line| line.text.chars().nth(column)) {
        None => "nothing more".into(),
        Some('\n') => "a line break".into(),
        Some(' ') => "a space".into(),
        Some('\t') => "a tab".into(),
        Some(character) => format!("{character:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render_outputs(old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|text| [Event::Stdout(text.into())]);
        let mut layout = Layout::default();
        add_traces(&mut layout, "Output", [&old, &new], ["old", "new"]);
        anstream::adapter::strip_str(&layout.into_text()).to_string()
    }

    #[test]
    fn first_difference_is_marked_in_both_columns() {
        let expected = "\
Output
       old      new
    1  n?       n?
  > 2  sum = 6  sum = 70
             ^        ^
    3           done
  Line 2, column 7: old prints '6', new prints '7'.
";
        assert_eq!(render_outputs("n?\nsum = 6\n", "n?\nsum = 70\ndone"), expected);
    }

    #[test]
    fn invisible_difference_is_named() {
        for (old, new, expected) in [
            ("1\n", "1 \n", "column 2: old prints a line break, new prints a space."),
            ("1\n", "1", "column 2: old prints a line break, new prints nothing more."),
            ("", "\n", "column 1: old prints nothing more, new prints a line break."),
        ] {
            assert!(render_outputs(old, new).contains(expected), "{}", render_outputs(old, new));
        }
        assert_eq!(render_outputs("same", "same"), "");
    }

    #[test]
    fn long_output_is_cut_around_first_difference() {
        let [old, new] = ["a", "b"]
            .map(|text| format!("{0}{1}{text}{1}\n{0}", "-\n".repeat(50), "x".repeat(90)));
        let text = render_outputs(&old, &new);
        for expected in ["(47 earlier, the same in both)", "> 51  …xx", "xax", "xbx", "(44 more)"]
        {
            assert!(text.contains(expected), "{expected} in {text}");
        }
        assert!(text.lines().all(|line| line.width() <= 82), "{text}");
    }
}
