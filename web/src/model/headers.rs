//! The user's own headers, of which each version has a list.

use lockstep_report::{Header, HeaderFiles, Options};
use lockstep_tokens::split_tokens;

use super::import::File;
use super::{CheckInput, Side};

/// The headers of one version.
pub fn get_headers(options: &Options, side: Side) -> &[Header] {
    let HeaderFiles { old, new } = options.headers.get_files();
    if side == Side::Old { old } else { new }
}

/// `options` after `change` to the headers of one version.
pub fn edit_headers(
    options: &Options,
    side: Side,
    change: impl FnOnce(&mut Vec<Header>),
) -> Options {
    let (mut options, mut files) = (options.clone(), options.headers.get_files().clone());
    change(if side == Side::Old { &mut files.old } else { &mut files.new });
    options.headers = files.into();
    options
}

/// Adds `files` to one version of `input`, in place of the headers that have their paths. A file has
/// no directory, so it gets that of the `#include` which names it.
pub fn add_files(input: &mut CheckInput, side: Side, files: &[File]) {
    let mut included = list_included_paths(input, side);
    included.extend(files.iter().flat_map(|file| scan_includes(&file.text)));
    input.options = edit_headers(&input.options, side, |headers| {
        for file in files {
            let path = included.iter().find(|path| has_file_name(path, file)).unwrap_or(&file.name);
            match headers.iter_mut().find(|header| header.path == *path) {
                Some(header) => header.text.clone_from(&file.text),
                None => headers.push(Header { path: path.clone(), text: file.text.clone() }),
            }
        }
    });
}

/// Whether one version of `input`, or one of its headers, includes `file` between quotes.
pub fn is_included(input: &CheckInput, side: Side, file: &File) -> bool {
    list_included_paths(input, side).iter().any(|path| has_file_name(path, file))
}

/// The path for a new header: the first that is included and missing, or else an unused one.
pub fn suggest_path(input: &CheckInput, side: Side) -> String {
    let is_unused =
        |path: &String| get_headers(&input.options, side).iter().all(|header| header.path != *path);
    let numbered = (1..).map(|number| format!("header{number}.h"));
    list_included_paths(input, side).into_iter().chain(numbered).find(is_unused).unwrap_or_default()
}

/// The texts of one version's headers, joined.
pub(super) fn join_header_texts(input: &CheckInput, side: Side) -> String {
    get_headers(&input.options, side).iter().map(|header| &*header.text).collect()
}

fn has_file_name(path: &str, file: &File) -> bool {
    path.rsplit('/').next() == Some(&file.name)
}

fn list_included_paths(input: &CheckInput, side: Side) -> Vec<String> {
    let headers = get_headers(&input.options, side).iter().map(|header| &*header.text);
    [input.text(side)].into_iter().chain(headers).flat_map(scan_includes).collect()
}

/// What the `#include` directives of `text` have between quotes.
fn scan_includes(text: &str) -> Vec<String> {
    let tokens: Vec<_> = split_tokens(text).collect();
    let paths = tokens.windows(3).filter_map(|tokens| match tokens {
        ["#", "include", literal] => literal.strip_prefix('"')?.strip_suffix('"'),
        _ => None,
    });
    paths.map(String::from).collect()
}
