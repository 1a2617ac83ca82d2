//! Gives arbitrary bytes to each reader of a user's text. None may panic or hang.
//!
//! `docs/internals/fuzzing.md` says how to run these under cargo-fuzz.

use lockstep_ir::Sides;
use lockstep_patch as patch;
use lockstep_region::Region;
use lockstep_share::link::{Fragment, Link};
use lockstep_share::markdown as writer;

/// The decoder, the preprocessor, the parser, the lowering and the matching.
pub fn c(bytes: &[u8]) {
    let text = lockstep_syntax::decode(bytes);
    if let Err(errors) =
        lockstep_lower::prepare(Sides { old: &text, new: &text }, &Default::default())
    {
        assert!(
            !errors.is_empty() && errors.iter().all(|error| error.line > 0 && error.column > 0)
        );
    }
}

/// `lockstep` blocks, and the regions in them.
pub fn markdown(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    drop(Region::parse(&text).map(|region| region.contains(&Default::default())));
    for example in lockstep_examples::read(&text).unwrap_or_default() {
        writer::block(&example.old, &example.new, &example.options);
    }
}

/// Share links. A checksum stops most fragments early, so the bytes are also sent as a link's text,
/// which must come back whole.
pub fn link(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    drop(Fragment::parse(&text));
    let (old, new) = text.split_once('@').unwrap_or((&text, ""));
    let link = Link { old: old.into(), new: new.into(), input: new.into(), ..Link::default() };
    if let Ok(fragment) = link.to_fragment() {
        assert_eq!(Fragment::parse(&fragment).ok(), Some(Fragment::Link(Box::new(link))));
    }
}

/// Pasted unified diffs.
pub fn diff(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    patch::is_diff(&text);
    drop(patch::import(&text));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A reader's own tests say what it gives. This only keeps the targets in working order.
    #[test]
    fn every_sample_prefix_is_parsed_or_rejected() {
        let sample =
            "```lockstep\n#define N(a) a##1\n@@ -1 +1 @@\n-int f() { return N(2); }\n+é\n```";
        for end in 0..=sample.len() {
            [c, markdown, link, diff].iter().for_each(|read| read(&sample.as_bytes()[..end]));
        }
    }
}
