//! A pasted unified diff, as the old and new text of each file in it.
//!
//! A diff seldom holds whole files, and a verdict on part of a function is not one on the function.
//! So each omission gets a [marker](crate::gaps) in both versions, which prevents a verdict.
//!
//! ```
//! let patch = lockstep_patch::import("@@ -1,2 +1,2 @@\n int x;\n-int y;\n+long y;\n")?;
//! assert_eq!(patch.files[0].old, "int x;\nint y;\n");
//! assert_eq!(patch.files[0].new, "int x;\nlong y;\n");
//! # Ok::<(), lockstep_patch::Error>(())
//! ```

pub mod gaps;

use std::fmt;

use crate::gaps::Gap;

/// The unchanged lines that `diff -u` and git show after a change, unless the file ends first.
const USUAL_CONTEXT: u32 = 3;

/// Reads the output of `git diff`, `git show`, `git format-patch` or `diff -u`, with or without its
/// headers. Line ends become `\n`.
///
/// # Errors
///
/// If the text changes no line, or its hunks contradict their headers.
pub fn import(text: &str) -> Result<Patch, Error> {
    let lines = lines_of(text);
    let mut reader = Reader { lines: &lines, next: 0, patch: Patch::default(), file: None };
    if lines.iter().any(|line| line.starts_with("@@")) {
        reader.read()?;
    } else {
        reader.read_bare();
    }
    if reader.patch.files.is_empty() {
        return Err(Error { line: 1, message: "this diff changes no line of text".into() });
    }
    Ok(reader.patch)
}

/// Whether pasted text is a unified diff rather than code. [`import`] may still find fault with it.
pub fn is_diff(text: &str) -> bool {
    let lines = lines_of(text);
    let starts_hunk = |pair: &[&str]| {
        let is_header = pair[0].starts_with("@@@ -") || Header::parse(pair[0]).is_some();
        is_header && (pair[1].is_empty() || pair[1].starts_with([' ', '-', '+']))
    };
    // `--i;` and `++i;` are how C comes to have these signs at the margin.
    let is_change = |line: &&str| {
        line.starts_with(['-', '+']) && !line.starts_with("--") && !line.starts_with("++")
    };
    lines.windows(2).any(starts_hunk)
        || lines.iter().all(|line| is_hunk_line(line))
            && lines.iter().filter(|line| !line.is_empty()).count() > 1
            && lines.iter().any(is_change)
}

/// What a diff holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patch {
    /// The files whose text it changes, in its order. Never empty.
    pub files: Vec<File>,
    /// Sentences on the files that it names with no lines, such as binary ones.
    pub notes: Vec<String>,
}

/// As much of one file as a diff shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct File {
    /// Its path, if the diff has headers: the new one, unless it is deleted.
    pub name: Option<String>,
    /// The old version.
    pub old: String,
    /// The new version.
    pub new: String,
}

/// A mistake in a diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Its line, from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {} of the diff: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}

struct Reader<'a> {
    lines: &'a [&'a str],
    next: usize,
    patch: Patch,
    file: Option<Partial>,
}

impl<'a> Reader<'a> {
    fn read(&mut self) -> Result<(), Error> {
        while let Some(&line) = self.lines.get(self.next) {
            if line.starts_with("@@") {
                self.hunk()?;
                continue;
            }
            if let Some(paths) = line.strip_prefix("diff --git ") {
                self.finish_file();
                let name = paths.rsplit_once(" b/").map_or(paths, |(_, new)| new);
                self.file = Some(Partial::named(Some(name)));
            } else if let Some(name) = self.file_header() {
                self.file.take_if(|announced| announced.hunks == 0);
                self.finish_file();
                self.file = Some(Partial::named(Some(&name)));
                self.next += 1;
            } else if line.starts_with("Only in ")
                || line.starts_with("Binary files ")
                    && self.file.as_ref().is_none_or(|file| file.hunks > 0)
            {
                self.patch.notes.push(format!("Left out, as the diff has no lines for it: {line}"));
            }
            self.next += 1;
        }
        self.finish_file();
        Ok(())
    }

    /// Lines with no hunk header. Unchanged ones lose their first space only if all have one.
    fn read_bare(&mut self) {
        let start =
            (0..self.lines.len()).find_map(|at| Some((at + 2, file_name(&self.lines[at..])?)));
        let mut file = Partial::named(start.as_ref().map(|(_, name)| &**name));
        let lines = &self.lines[start.map_or(0, |(at, _)| at)..];
        let has_margin = lines.iter().all(|line| is_hunk_line(line));
        for line in lines {
            if has_margin || line.starts_with(['-', '+']) {
                file.push(line);
            } else {
                file.push(&format!(" {line}"));
            }
        }
        self.patch.files.extend(Some(file.file).filter(|file| file.old != file.new));
    }

    fn hunk(&mut self) -> Result<(), Error> {
        let (text, line) = (self.lines[self.next], self.next + 1);
        let error = |line, message: &str| Error { line, message: message.into() };
        let header = Header::parse(text).ok_or_else(|| match text.starts_with("@@@") {
            true => error(line, "this is the diff of a merge; compare with one parent instead"),
            false => error(line, "a hunk must start with a line like `@@ -1,4 +1,5 @@`"),
        })?;
        let mut file = self.file.take().unwrap_or_default();
        file.start_hunk(header).map_err(|message| error(line, message))?;
        self.next += 1;
        match header {
            Header::Bare => {
                while let Some(line) = self.hunk_line().filter(|_| self.file_header().is_none()) {
                    file.push(line);
                    self.next += 1;
                }
            }
            Header::Counted { old, new, .. } => {
                if !self.counted_lines(&mut file, old, new)? {
                    file.push_gap(Gap::Unnumbered);
                }
            }
        }
        self.file = Some(file);
        Ok(())
    }

    /// Reads the lines that a header promises, and says whether all of them were there. Only the
    /// counts tell the removal of `-- x` from the header of the next file.
    fn counted_lines(&mut self, file: &mut Partial, old: u32, new: u32) -> Result<bool, Error> {
        let mut left = (old, new);
        while let Some(line) = self.hunk_line() {
            let (old, new) = match line.bytes().next() {
                Some(b'\\') => (0, 0),
                Some(b'-') => (1, 0),
                Some(b'+') => (0, 1),
                _ => (1, 1),
            };
            let next_hunk =
                self.lines.get(self.next + 2).is_some_and(|line| line.starts_with("@@"));
            let is_next_file = self.file_header().is_some() && left != (1, 1) && next_hunk;
            match left.0.checked_sub(old).zip(left.1.checked_sub(new)) {
                _ if is_next_file => break,
                Some(rest) => left = rest,
                None if line.trim().is_empty() => {
                    self.next += 1;
                    continue;
                }
                // The signature of a mailed patch.
                None if line.trim_end() == "--" => break,
                None if self.file_header().is_some() => break,
                None => {
                    let message = "the hunk has more lines than its `@@` header says".into();
                    return Err(Error { line: self.next + 1, message });
                }
            }
            file.push(line);
            self.next += 1;
        }
        Ok(left == (0, 0))
    }

    fn file_header(&self) -> Option<String> {
        file_name(&self.lines[self.next..])
    }

    fn finish_file(&mut self) {
        match self.file.take() {
            Some(Partial { hunks: 0, file, .. }) => self.patch.notes.push(format!(
                "Left out, as the diff has no lines for it: {}",
                file.name.unwrap_or_default()
            )),
            Some(partial) => self.patch.files.push(partial.finish()),
            None => {}
        }
    }

    fn hunk_line(&self) -> Option<&'a str> {
        self.lines.get(self.next).copied().filter(|line| is_hunk_line(line))
    }
}

/// A file whose hunks are being read.
#[derive(Default)]
struct Partial {
    file: File,
    hunks: u32,
    /// The lines of the old file that lie before the next hunk could start.
    passed: u64,

    /// The unchanged lines before the first change, once there has been one.
    leading_context: Option<u32>,
    /// Whether the diff says that the file ends, without a newline.
    has_end_marker: bool,
    /// The unchanged lines since the last change.
    context: u32,
    /// Whether the latest line went to the old version, and to the new.
    latest: (bool, bool),
}

impl Partial {
    fn named(name: Option<&str>) -> Self {
        Self { file: File { name: name.map(Into::into), ..File::default() }, ..Self::default() }
    }

    fn start_hunk(&mut self, header: Header) -> Result<(), &'static str> {
        let gap = match header {
            Header::Bare => (self.hunks > 0).then_some(Gap::Unnumbered),
            Header::Counted { start, old, .. } => {
                // An empty range is named by the line before it.
                let before = u64::from(if old == 0 { start } else { start.saturating_sub(1) });
                let first = self.passed + 1;
                let missing = before.checked_sub(self.passed);
                self.passed = before + u64::from(old);
                match missing.ok_or("this hunk starts before the last one ends")? {
                    0 => None,
                    _ => Some(Gap::Lines { first, last: before }),
                }
            }
        };
        gap.into_iter().for_each(|gap| self.push_gap(gap));
        self.hunks += 1;
        Ok(())
    }

    fn push_gap(&mut self, gap: Gap) {
        for text in [&mut self.file.old, &mut self.file.new] {
            let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text.extend([line_end, &gap.format_marker(), "\n"]);
        }
        self.context = 0;
    }

    fn push(&mut self, line: &str) {
        let File { old, new, .. } = &mut self.file;
        let is_end = line.starts_with('\\');
        if !is_end {
            self.latest = (!line.starts_with('+'), !line.starts_with('-'));
        }
        for (text, has_line) in [(old, self.latest.0), (new, self.latest.1)] {
            if has_line && is_end {
                text.truncate(text.strip_suffix('\n').unwrap_or(text).len());
            } else if has_line {
                text.extend([line.get(1..).unwrap_or_default(), "\n"]);
            }
        }
        self.has_end_marker |= is_end;
        if self.latest != (true, true) {
            self.leading_context.get_or_insert(self.context);
        }
        self.context = if self.latest == (true, true) && !is_end { self.context + 1 } else { 0 };
    }

    /// A diff does not say where the file ends, unless its last hunk has too little context.
    fn finish(mut self) -> File {
        let full_context = self.leading_context.unwrap_or(0).min(USUAL_CONTEXT);
        let is_one_version = self.file.old.is_empty() || self.file.new.is_empty();
        let may_continue = !self.has_end_marker && !is_one_version && self.context >= full_context;
        if may_continue
            && [&self.file.old, &self.file.new].iter().any(|text| gaps::depends_on_tail(text))
        {
            self.push_gap(Gap::Tail);
        }
        self.file
    }
}

/// The line that starts a hunk.
#[derive(Clone, Copy)]
enum Header {
    /// `@@ -start,old +_,new @@`.
    Counted { start: u32, old: u32, new: u32 },
    /// `@@` or `@@ ... @@`, as in a diff that was written by hand.
    Bare,
}

impl Header {
    fn parse(line: &str) -> Option<Self> {
        let rest = line.strip_prefix("@@")?;
        let ranges = rest.split_once("@@").map_or(rest, |(ranges, _)| ranges).trim();
        if matches!(ranges, "" | "...") {
            return Some(Self::Bare);
        }
        let range = |text: &str| {
            let (start, count) = text.split_once(',').unwrap_or((text, "1"));
            start.parse().ok().zip(count.parse().ok())
        };
        let (old, new) = ranges.strip_prefix('-')?.split_once(" +")?;
        let ((start, old), (_, new)) = range(old).zip(range(new))?;
        Some(Self::Counted { start, old, new })
    }
}

/// The file that is named, if these lines start with `--- OLD` and `+++ NEW`.
fn file_name(lines: &[&str]) -> Option<String> {
    let path = |line: &&str, mark, prefix| {
        let rest = line.strip_prefix(mark)?;
        let path = rest.split_once('\t').map_or(rest, |(path, _)| path).trim().trim_matches('"');
        Some(path.strip_prefix(prefix).unwrap_or(path).to_owned())
    };
    let (old, new) = (path(lines.first()?, "--- ", "a/")?, path(lines.get(1)?, "+++ ", "b/")?);
    Some(if new == "/dev/null" { old } else { new })
}

/// An empty line counts, since editors and mail strip the space from an unchanged blank one.
fn is_hunk_line(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '-', '+']) || line.starts_with("\\ ")
}

fn lines_of(text: &str) -> Vec<&str> {
    text.trim_start_matches('\u{feff}').lines().map(|line| line.trim_end_matches('\r')).collect()
}
