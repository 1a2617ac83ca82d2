//! Grades for other programs: CSV for a spreadsheet, and test files for an autograder.

use lockstep_report::Witness;
use serde::{Deserialize, Serialize};

use crate::grades::Grades;
use crate::task::{TestInput, differs_only_in_stdout};

const CSV_COLUMNS: [&str; 8] =
    ["path", "verdict", "group", "bounded_iterations", "input", "expected", "actual", "headline"];
/// The characters that start a formula, with the full-width forms that some spreadsheets convert.
const FORMULA_PREFIXES: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// A witness as three cells of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cells {
    /// Standard input if that is the whole input, and otherwise the assignments.
    pub input: String,
    /// The reference's standard output if only that differs, and otherwise its outcome in words.
    pub expected: String,
    /// The same for the submission.
    pub actual: String,
}

impl Cells {
    pub(crate) fn from_witness(witness: &Witness) -> Self {
        let input = match (&witness.stdin, &witness.assignments[..]) {
            (Some(stdin), [_]) => stdin.clone(),
            (_, assignments) => assignments.join(", "),
        };
        let (expected, actual) = if differs_only_in_stdout(witness) {
            let stdout = witness.compare_stdout();
            (stdout.old, stdout.new)
        } else {
            (witness.old.summary.clone(), witness.new.summary.clone())
        };
        Self { input, expected, actual }
    }
}

/// One record for each submission, after a header.
pub fn format_csv(grades: &Grades) -> String {
    let format_number =
        |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let records = grades.submissions.iter().map(|row| {
        let verdict = serde_json::json!(row.verdict);
        let label = match row.group.map(|index| grades.groups[index].whitespace_only) {
            Some(true) => " Only white space differs.",
            _ => "",
        };
        [
            &row.path,
            verdict.as_str().unwrap_or_default(),
            &format_number(row.group.map(|index| index as u64)),
            &format_number(row.report.bounded.as_ref().map(|bounded| bounded.iterations.into())),
            &row.cells.input,
            &row.cells.expected,
            &row.cells.actual,
            &format!("{}{label}", row.report.headline),
        ]
        .map(escape_formula)
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in std::iter::once(CSV_COLUMNS.map(String::from)).chain(records) {
        writer.write_record(record).expect("every record has one cell for each column");
    }
    let bytes = writer.into_inner().expect("a vector accepts every write");
    String::from_utf8(bytes).expect("every cell is UTF-8")
}

/// Puts an apostrophe, the spreadsheets' mark for text, before a cell that could start a formula.
fn escape_formula(cell: &str) -> String {
    let is_ignored = |character: char| character.is_whitespace() || character.is_control();
    let is_formula = cell.starts_with(['\t', '\r'])
        || cell.trim_start_matches(is_ignored).starts_with(FORMULA_PREFIXES);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

/// One file of an exported test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TestFile {
    /// A number with an extension, such as `001.in`.
    pub name: String,
    /// Its bytes.
    pub contents: Vec<u8>,
}

/// Each test is an input, the witness that it came from, and the reference's standard output.
pub(crate) fn create_test_files<'a>(
    tests: impl Iterator<Item = (&'a TestInput, &'a Witness, Option<&'a str>)>,
) -> Vec<TestFile> {
    let encode_latin1 = |text: &str| text.chars().map(|byte| byte as u8).collect::<Vec<_>>();
    let tests = tests.filter_map(|(input, witness, stdout)| {
        if input.entry != "main" || !witness.externals.is_empty() {
            let call = format!("{}: {}\n", input.entry, input.assignments);
            return Some(vec![
                ("in", call.into()),
                ("out", format!("{}\n", witness.old.summary).into()),
            ]);
        }
        let stdin = witness.stdin.as_deref().unwrap_or_default();
        let mut files = vec![("in", encode_latin1(stdin)), ("out", encode_latin1(stdout?))];
        if let Some(argv) = &witness.argv {
            let arguments: String = argv.iter().skip(1).flat_map(|word| [word, "\0"]).collect();
            files.push(("args", encode_latin1(&arguments)));
        }
        Some(files)
    });
    let name_files = |(files, number): (Vec<(&'static str, Vec<u8>)>, usize)| {
        files.into_iter().map(move |(extension, contents)| TestFile {
            name: format!("{number:03}.{extension}"),
            contents,
        })
    };
    tests.zip(1..).flat_map(name_files).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formula_prefix_is_escaped_after_any_white_space() {
        for cell in ["=1+1", "+1", "-1", "@SUM(A1)", " \n=1", "\tx", "\rx", "\0=1", "＝1"] {
            assert_eq!(escape_formula(cell), format!("'{cell}"));
        }
        assert_eq!(escape_formula("n = -1"), "n = -1");
    }
}
