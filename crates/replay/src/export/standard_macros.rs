//! Hides a macro of the standard headers from a version until that version includes its header.
//!
//! The test includes the headers of both versions first, which would otherwise change what an
//! `#ifdef` selects and which of two definitions comes last.

use std::collections::BTreeSet;

use lockstep_syntax::{RawToken, is_built_in_header, is_standard_macro, tokens};

use super::version::{Edit, is_directive};

/// The macros to hide from `text`, and the edits that replace an `#include` by their return.
/// Each macro must have been pushed once more than the version pops it at its end.
pub(super) fn hide_standard_macros(text: &str) -> (BTreeSet<String>, Vec<Edit>) {
    let tokens = tokens(text);
    let lines: Vec<_> = tokens.chunk_by(|_, next| !next.starts_line).collect();
    let (mut tested, mut defined, mut used) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for line in &lines {
        let words = line.iter().map(|token| &*token.text);
        if ["if", "ifdef", "ifndef", "elif"].iter().any(|name| is_directive(line, name)) {
            tested.extend(words);
        } else if is_directive(line, "define") {
            defined.insert(&*line[2].text);
        } else {
            used.extend(words);
        }
    }
    let is_candidate = |name: &&str| *name != "assert" && is_standard_macro(name);
    let candidates: Vec<_> = tested.union(&defined).copied().filter(is_candidate).collect();
    let dialect = if defined.contains(GNU_SOURCE) {
        format!("#define {GNU_SOURCE}\n")
    } else {
        String::new()
    };
    let (mut headers, mut restored, mut edits) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (line, header) in lines.iter().filter_map(|line| Some((line, get_standard_header(line)?))) {
        if !headers.insert(header.clone()) || header == "assert.h" {
            continue;
        }
        let probe = |name: &&str| format!("#ifdef {name}\nint defined_{name};\n#endif\n");
        let is_defined = |name: &&&str| {
            let source = format!("{dialect}#include <{header}>\n{}", probe(name));
            !lockstep_syntax::parse(&source).unit.items.is_empty()
        };
        let own: Vec<&str> = candidates.iter().filter(is_defined).copied().collect();
        let restore = |name: &&str| {
            format!(r#"_Pragma("pop_macro(\"{name}\")") _Pragma("push_macro(\"{name}\")") "#)
        };
        if !own.is_empty() {
            edits.push((
                line[0].span.start..line[line.len() - 1].span.end,
                own.iter().map(restore).collect(),
            ));
        }
        restored.extend(own);
    }
    // A constant that the code uses with no `#include` stays, or gcc would reject the version.
    let is_hidden =
        |name: &&str| restored.contains(name) || defined.contains(name) || !used.contains(name);
    (candidates.into_iter().filter(is_hidden).map(str::to_owned).collect(), edits)
}

/// The macro that makes glibc's headers declare everything.
pub(super) const GNU_SOURCE: &str = "_GNU_SOURCE";

fn get_standard_header(line: &[RawToken]) -> Option<String> {
    let operand = line.get(2..).filter(|_| is_directive(line, "include"))?;
    let written: String = operand.iter().map(|token| &*token.text).collect();
    let name = written.strip_prefix('<')?.strip_suffix('>')?;
    is_built_in_header(name).then(|| name.to_owned())
}
