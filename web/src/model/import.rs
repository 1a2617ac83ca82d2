//! Files and diffs, as pairs to open.

use lockstep_patch as patch;
use lockstep_report::Options;

use super::{CheckInput, Side, headers};

/// The most files that are read from one drop.
pub const MAX_DROPPED_FILE_COUNT: usize = 200;

/// A pair from outside, which becomes a draft of its own and so overwrites nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// What to list it as.
    pub title: String,
    /// The pair.
    pub check_input: CheckInput,
    /// What the user should know about it, with code between backticks.
    pub notice: String,
    /// Whether it has the options and one version of the document that was open.
    pub replaces_one_side: bool,
}

/// A file that the user chose or dropped.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Its name, without its directory.
    pub name: String,
    /// What it holds.
    pub text: String,
    /// When it last changed, in milliseconds.
    pub modified: f64,
}

/// What becomes of dropped files.
#[derive(Debug, PartialEq)]
pub enum Dropped {
    /// They make a pair.
    Pair(Box<Import>),
    /// They are headers of the open pair, which these options add.
    Headers(Box<Options>),
    /// It is this diff.
    Diff(String),
    /// They are of no use, for this reason.
    Rejected(String),
}

/// Reads files that were dropped on the editor of `side`, or elsewhere, while `present` was open.
///
/// A `.h` file is a header if it comes with another kind of file, or if `present` includes one of
/// them. It goes to `side`, or to both versions. Otherwise it is itself a version to compare.
pub fn dropped(files: &[File], side: Option<Side>, present: &CheckInput) -> Dropped {
    if files.len() > MAX_DROPPED_FILE_COUNT {
        return Dropped::Rejected(format!("Drop at most {MAX_DROPPED_FILE_COUNT} files at once."));
    }
    let (header_files, sources): (Vec<_>, Vec<_>) =
        files.iter().cloned().partition(|file| file.name.ends_with(".h"));
    let sides =
        side.filter(|_| sources.len() < 2).map_or(vec![Side::Old, Side::New], |side| vec![side]);
    let add_headers = |input: &mut CheckInput| {
        sides.iter().for_each(|&side| headers::add_files(input, side, &header_files));
    };
    let is_included = |file| sides.iter().any(|&side| headers::is_included(present, side, file));
    if sources.is_empty() && header_files.iter().any(is_included) {
        let mut input = present.clone();
        add_headers(&mut input);
        return Dropped::Headers(Box::new(input.options));
    }
    // `bits.h.orig` beside `bits.h` is its other version.
    let is_pair = matches!(files, [first, second] if side.is_none() || first.name.contains(&second.name) || second.name.contains(&first.name));
    if sources.is_empty() || is_pair {
        return read_versions(files, side, present);
    }
    let mut dropped = read_versions(&sources, side, present);
    if let Dropped::Pair(import) = &mut dropped {
        add_headers(&mut import.check_input);
    }
    dropped
}

fn read_versions(files: &[File], side: Option<Side>, present: &CheckInput) -> Dropped {
    match (files, side) {
        ([file], _) if has_hunks(&file.text) => Dropped::Diff(file.text.clone()),
        ([file], Some(side)) => {
            let mut check_input = present.clone();
            check_input.text_mut(side).clone_from(&file.text);
            let import = Import {
                title: file.name.clone(),
                check_input,
                notice: String::new(),
                replaces_one_side: true,
            };
            Dropped::Pair(Box::new(import))
        }
        ([first, second], _) => {
            let order = |file: &File| (age_by_name(&file.name), file.modified);
            let (old, new) =
                if order(first) <= order(second) { (first, second) } else { (second, first) };
            Dropped::Pair(Box::new(pair(old, new)))
        }
        _ => Dropped::Rejected("Drop two files, or one diff, or one file on one of the editors. Headers (`.h`) may come with them.".into()),
    }
}

/// Two files whose order is known.
pub fn pair(old: &File, new: &File) -> Import {
    let (old_name, new_name) = (&old.name, &new.name);
    Import {
        title: if old_name == new_name {
            new_name.clone()
        } else {
            format!("{old_name} → {new_name}")
        },
        check_input: CheckInput {
            old: old.text.clone(),
            new: new.text.clone(),
            ..CheckInput::default()
        },
        notice: format!("Opened `{old_name}` as the old version and `{new_name}` as the new one."),
        replaces_one_side: false,
    }
}

/// The import at `index`, followed by each other one that may be C, so that none is discarded.
pub fn choose_first(imports: &[Import], index: usize) -> Vec<Import> {
    let is_c = |import: &Import| {
        let extension = import.title.rsplit_once('.').map(|(_, extension)| extension);
        extension.is_none_or(|extension| ["c", "h", "cc", "cpp"].contains(&extension))
    };
    let others =
        imports.iter().enumerate().filter(|&(other, import)| other != index && is_c(import));
    imports.get(index).into_iter().chain(others.map(|(_, import)| import)).cloned().collect()
}

/// One pair for each file that a unified diff changes.
///
/// # Errors
///
/// If the text is not such a diff.
pub fn diff(text: &str) -> Result<Vec<Import>, patch::Error> {
    let patch::Patch { files, notes } = patch::import(text)?;
    let import = |file: patch::File| Import {
        title: file.name.unwrap_or_else(|| "Pasted diff".into()),
        notice: notes.join(" "),
        replaces_one_side: false,
        check_input: CheckInput { old: file.old, new: file.new, ..CheckInput::default() },
    };
    Ok(files.into_iter().map(import).collect())
}

/// Whether a text is surely a diff. One with no hunk header could be a scrap of C.
pub fn has_hunks(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("@@")) && patch::is_diff(text)
}

/// Negative if the name marks an earlier version, and positive if a later one.
fn age_by_name(name: &str) -> i32 {
    let age = |word: &str| match word.to_ascii_lowercase().as_str() {
        "old" | "before" | "orig" | "original" | "bak" | "v1" => -1,
        "new" | "after" | "fixed" | "patched" | "v2" => 1,
        _ => 0,
    };
    name.split(|character: char| !character.is_ascii_alphanumeric()).map(age).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(name: &str, modified: f64) -> File {
        File { name: name.into(), text: name.into(), modified }
    }

    fn texts(files: &[File], side: Option<Side>) -> [String; 2] {
        let present = CheckInput { old: "kept".into(), ..CheckInput::default() };
        let Dropped::Pair(import) = dropped(files, side, &present) else { panic!("no pair") };
        [import.check_input.old, import.check_input.new]
    }

    #[test]
    fn two_files_are_ordered_by_name_and_then_by_age() {
        assert_eq!(texts(&[file("new.c", 1.0), file("old.c", 2.0)], None), ["old.c", "new.c"]);
        assert_eq!(texts(&[file("f.c", 1.0), file("f.c.orig", 2.0)], None), ["f.c.orig", "f.c"]);
        assert_eq!(texts(&[file("gold.c", 2.0), file("b.c", 1.0)], None), ["b.c", "gold.c"]);
    }

    #[test]
    fn headers_go_to_the_version_that_they_are_dropped_on() {
        let list_paths = |options: &Options| {
            [Side::Old, Side::New].map(|side| {
                let paths = headers::get_headers(options, side).iter().map(|header| &*header.path);
                paths.collect::<Vec<_>>().join(" ")
            })
        };
        let text = "#include \"lib/a.h\"";
        let present = CheckInput { old: text.into(), new: text.into(), ..CheckInput::default() };
        for (names, side, expected) in [
            (&["a.h", "b.h"][..], None, ["lib/a.h b.h", "lib/a.h b.h"]),
            (&["a.h"], Some(Side::New), ["", "lib/a.h"]),
            (&["f.c", "b.h"], Some(Side::Old), ["b.h", ""]),
            (&["old.c", "b.h", "new.c"], Some(Side::Old), ["b.h", "b.h"]),
            (&["old.h", "new.h"], None, ["", ""]),
            (&["b.h.orig", "b.h"], Some(Side::Old), ["", ""]),
        ] {
            let files: Vec<_> = names.iter().map(|name| file(name, 0.0)).collect();
            let options = match dropped(&files, side, &present) {
                Dropped::Headers(options) => *options,
                Dropped::Pair(import) => import.check_input.options,
                other => panic!("{names:?}: {other:?}"),
            };
            assert_eq!(list_paths(&options), expected, "{names:?}");
        }
    }

    #[test]
    fn one_file_needs_an_editor_unless_it_is_a_diff() {
        assert_eq!(texts(&[file("f.c", 0.0)], Some(Side::New)), ["kept", "f.c"]);
        let alone = |text| dropped(&[file(text, 0.0)], None, &CheckInput::default());
        assert!(matches!(alone("  a\n+ b\n"), Dropped::Rejected(_)));
        assert!(matches!(alone("@@ -1 +1 @@\n-a\n+b\n"), Dropped::Diff(_)));
    }
}
