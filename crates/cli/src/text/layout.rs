//! Lays out lines and tables.
//!
//! All text reaches a layout through a [`Cell`], which escapes it. So nothing from a user's file can
//! move the cursor, recolour the terminal or reorder a line.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

pub(super) const SAME: Style = AnsiColor::Green.on_default();
pub(super) const DIFFERS: Style = AnsiColor::Red.on_default();
pub(super) const UNKNOWN: Style = AnsiColor::Yellow.on_default();
pub(super) const FAINT: Style = Style::new().dimmed();

/// A table that would be wider than this is written as a list.
const MAX_TABLE_COLUMNS: usize = 100;
const COLUMN_GAP: usize = 2;

/// Paragraphs, with an empty line between each two.
#[derive(Default)]
pub(super) struct Layout {
    paragraphs: Vec<String>,
}

impl Layout {
    pub(super) fn line(&mut self, cell: &Cell) {
        self.paragraphs.push(cell.to_ansi() + "\n");
    }

    /// A title over aligned rows, or nothing if there are no rows. The last cell of a row may run
    /// on, and does not widen its column.
    pub(super) fn section(&mut self, title: &str, mut rows: Vec<Vec<Cell>>) {
        if rows.is_empty() {
            return;
        }
        let mut widths = Vec::new();
        for row in &mut rows {
            while row.pop_if(|cell| cell.text.is_empty()).is_some() {}
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]) {
                *width = cell.text.width().max(*width);
            }
        }
        let mut text = Cell::styled(Style::new().bold(), title).to_ansi() + "\n";
        for row in &rows {
            let mut padding = 0;
            for (cell, width) in row.iter().zip(&widths) {
                text += &" ".repeat(padding + COLUMN_GAP);
                text += &cell.to_ansi();
                padding = width.saturating_sub(cell.text.width());
            }
            text.push('\n');
        }
        self.paragraphs.push(text);
    }

    /// A title over lines that are not indented, so that they can be copied.
    pub(super) fn verbatim(&mut self, title: &str, lines: &[Cell]) {
        let title = Cell::styled(Style::new().bold(), title);
        self.paragraphs
            .push([&title].into_iter().chain(lines).map(|line| line.to_ansi() + "\n").collect());
    }

    pub(super) fn into_text(self) -> String {
        self.paragraphs.join("\n")
    }
}

/// A piece of one line, in one style.
#[derive(Clone)]
pub(super) struct Cell {
    style: Style,
    text: String,
}

impl Cell {
    pub(super) fn plain(text: &str) -> Self {
        Self::styled(Style::new(), text)
    }

    pub(super) fn styled(style: Style, text: &str) -> Self {
        Self { style, text: escape(text) }
    }

    pub(super) fn to_ansi(&self) -> String {
        let Self { style, text } = self;
        format!("{style}{text}{style:#}")
    }
}

/// Rows under their head if they fit the width, and otherwise each cell beside its label.
pub(super) fn add_table_header<const N: usize>(
    head: [Cell; N],
    rows: Vec<[Cell; N]>,
) -> Vec<Vec<Cell>> {
    let get_column_width =
        |column: usize| rows.iter().map(|row| row[column].text.width()).max().unwrap_or(0);
    if (0..N).map(|column| get_column_width(column) + COLUMN_GAP).sum::<usize>()
        <= MAX_TABLE_COLUMNS
    {
        return std::iter::once(head).chain(rows).map(Vec::from).collect();
    }
    let labelled = |row: [Cell; N]| -> Vec<Vec<Cell>> {
        head.iter().zip(row).map(|(label, cell)| vec![label.clone(), cell]).collect()
    };
    rows.into_iter().map(labelled).collect::<Vec<_>>().join(&Vec::new())
}

/// The text, with terminal control characters escaped.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_terminal_control(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Control characters, line separators, and the marks that change the direction of writing.
pub(super) fn is_terminal_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render_rows(rows: Vec<Vec<Cell>>) -> String {
        let mut layout = Layout::default();
        layout.section("T", rows);
        anstream::adapter::strip_str(&layout.into_text()).to_string()
    }

    #[test]
    fn columns_line_up_after_wide_characters() {
        let rows = [["日本", "a"], ["x", "b"]].map(|row| row.map(Cell::plain).to_vec());
        assert_eq!(render_rows(rows.to_vec()), "T\n  日本  a\n  x     b\n");
    }

    #[test]
    fn a_table_that_is_too_wide_becomes_a_list() {
        let long = "x".repeat(MAX_TABLE_COLUMNS);
        let rows = [[long.as_str(), "1"], ["y", "2"]].map(|row| row.map(Cell::plain));
        let text = render_rows(add_table_header(["when", "old"].map(Cell::plain), rows.to_vec()));
        assert_eq!(text, format!("T\n  when  {long}\n  old   1\n\n  when  y\n  old   2\n"));
    }
}
