//! What an element shows at first, from its code and its attributes.
//!
//! An attribute is a block's setting of the same name, and overrides what the code itself says.

use std::rc::Rc;

use lockstep_examples::Example;
use lockstep_share::link::{Fragment, Link};
use serde::{Deserialize, Serialize};

use crate::model::comparison::Action;
use crate::model::{Comparison, ReadOnly, gallery};

/// What web/js/embed/renderer.ts asks for.
#[derive(Debug, Deserialize)]
pub struct Request {
    code: Code,
    /// All of the element's, of which only settings count here.
    attributes: Vec<(String, String)>,
    /// What the reader has made of this same code before.
    edits: Option<Versions>,
    /// The saved answer to an exercise with this same code.
    answer: Option<Versions>,
    /// The address of a playground, if one is known.
    site: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Code {
    Versions(Versions),
    Block(String),
    Example(String),
    Link(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Versions {
    pub(super) old: String,
    pub(super) new: String,
}

/// An element, ready to draw.
#[derive(Debug, PartialEq)]
pub struct Setup {
    /// What the author wrote, which Reset goes back to.
    pub original: Link,
    /// The versions that cannot be edited.
    pub read_only: ReadOnly,
    /// The address of a playground, if one is known.
    pub site: Option<String>,
    edits: Option<Versions>,
}

impl Setup {
    /// # Errors
    ///
    /// A sentence for the author.
    pub fn new(Request { code, attributes, edits, answer, site }: Request) -> Result<Self, String> {
        let mut example = parse_example(code)?;
        for (name, value) in attributes.iter().filter(|(name, _)| lockstep_examples::is_key(name)) {
            let values = match value.trim() {
                "" if name == "readonly" => vec!["both"],
                "" if name == "reference" => vec!["true"],
                list if lockstep_examples::is_list(name) => list.split([';', '\n']).collect(),
                one => vec![one],
            };
            for value in values.into_iter().filter(|value| !value.trim().is_empty()) {
                example
                    .set(name, value)
                    .map_err(|reason| format!("In its attributes: {reason}."))?;
            }
        }
        // An exercise decides by itself what is editable: its new version, and only that.
        let is_exercise = example.display.mode.is_exercise();
        let read_only = ReadOnly {
            old: example.display.locks_old || is_exercise,
            new: example.display.locks_new && !is_exercise,
        };
        let edits = edits.or(answer.filter(|_| is_exercise));
        let mut original = example.link();
        // The editors know only `\n`, and an untouched text must compare equal to theirs. A last
        // one would show as an empty line.
        for text in [&mut original.old, &mut original.new] {
            *text = text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n').into();
        }
        Ok(Self { original, read_only, site, edits })
    }

    /// The author's pair, with the reader's edits to the versions that may be edited.
    pub fn comparison(&self) -> Comparison {
        let mut comparison = Comparison::from_link(self.original.clone());
        if let Some(Versions { old, new }) = self.edits.clone() {
            let mut input = (*comparison.check_input).clone();
            if !self.read_only.old {
                input.old = old;
            }
            if !self.read_only.new {
                input.new = new;
            }
            comparison.apply(Action::Replace(Rc::new(input)));
        }
        comparison
    }
}

fn parse_example(code: Code) -> Result<Example, String> {
    let link = match code {
        Code::Block(text) => {
            return lockstep_examples::read_block(&text)
                .map_err(|error| format!("In its block, {error}."));
        }
        Code::Versions(Versions { old, new }) => Link { old, new, ..Link::default() },
        Code::Example(name) => find_gallery_link(&name)?,
        Code::Link(address) => {
            let fragment = address.split_once('#').map_or(&*address, |(_, fragment)| fragment);
            match Fragment::parse(fragment.trim()).map_err(|error| error.to_string())? {
                Fragment::Link(link) => *link,
                Fragment::Example(name) => find_gallery_link(&name)?,
                Fragment::Empty => return Err("Its link has nothing after the `#`.".into()),
            }
        }
    };
    Ok(link.into())
}

fn find_gallery_link(name: &str) -> Result<Link, String> {
    let gallery = gallery();
    let example = gallery.iter().find(|example| example.name == name);
    Ok(example.ok_or_else(|| format!("The gallery has no example `{name}`."))?.link())
}

#[cfg(test)]
mod tests {
    use lockstep_report::IntegerModel;
    use lockstep_share::link::{Mode, View};
    use serde_json::{Value, json};

    use super::*;

    fn setup(code: Value, attributes: Value) -> Result<Setup, String> {
        let edits = json!({ "old": "edited", "new": "edited" });
        let request = json!({ "code": code, "attributes": attributes, "edits": edits });
        Setup::new(serde_json::from_value(request).unwrap())
    }

    #[test]
    fn attributes_override_a_block_and_extend_its_lists() {
        let block = json!({ "block": "//! ints: ideal\n//! assume: a\n-x\n+y" });
        let attributes = [
            ["ints", "wrap"],
            ["assume", "b; c"],
            ["point", "1:2"],
            ["lang", "en"],
            ["reference", ""],
        ];
        let link = setup(block, json!(attributes)).unwrap().original;
        assert_eq!((link.options.ints, link.view), (IntegerModel::Wrap, Some(View::Point)));
        assert_eq!(link.options.assume, ["a", "b", "c"]);
        assert!(link.options.reference);
    }

    #[test]
    fn a_link_and_an_example_bring_their_own_settings() {
        let quiz = Link { old: "a".into(), mode: Mode::Quiz, ..Link::default() };
        let address = format!("https://example.org/{}", quiz.to_fragment().unwrap());
        assert_eq!(setup(json!({ "link": address }), json!([])).unwrap().original, quiz);
        let first = gallery()[0].clone();
        let by_name = setup(json!({ "example": first.name }), json!([])).unwrap();
        assert_eq!(by_name.original.new, first.check_input.new.trim_end());
    }

    #[test]
    fn earlier_edits_never_reach_a_version_that_is_locked() {
        for (attribute, expected) in [
            (["readonly", "new"], ["edited", "y"]),
            (["readonly", ""], ["x", "y"]),
            (["mode", "exercise"], ["x", "edited"]),
        ] {
            let versions = json!({ "versions": { "old": "x", "new": "y" } });
            let check_input = setup(versions, json!([attribute])).unwrap().comparison().check_input;
            assert_eq!([&check_input.old, &check_input.new], expected);
        }
    }

    #[test]
    fn invalid_input_is_reported() {
        for (code, attributes, message) in [
            (json!({ "example": "absent" }), json!([]), "no example `absent`"),
            (json!({ "block": "x\n--i;" }), json!([]), "In its block, line 2: "),
            (json!({ "block": "x" }), json!([["engine", "fast"]]), "`engine` cannot be `fast`"),
            (json!({ "link": "#v1.abc" }), json!([]), "cut off"),
        ] {
            let error = setup(code, attributes).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
