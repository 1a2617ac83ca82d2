//! Include guards, which let a header that is included again be skipped without being read.

use crate::tokens;

/// The macro of the `#ifndef` that encloses all of `text` and has no `#else`, if there is one.
pub(super) fn find_guard_macro(text: &str) -> Option<String> {
    let tokens = tokens(text);
    let mut lines = tokens.chunk_by(|_, next| !next.starts_line);
    let [hash, directive, name] = lines.next()? else { return None };
    let mut depth = i32::from(hash.text == "#" && directive.text == "ifndef");
    for line in lines {
        match line {
            _ if depth == 0 => return None,
            [hash, directive, ..] if hash.text == "#" => match &*directive.text {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" => depth -= 1,
                word if depth == 1 && word.starts_with("el") => return None,
                _ => {}
            },
            _ => {}
        }
    }
    (depth == 0 && directive.text == "ifndef").then(|| name.text.clone())
}
