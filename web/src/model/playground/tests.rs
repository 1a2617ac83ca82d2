//! A tab is a `Playground`, and the tabs of one browser share a `FakeEnvironment`.

mod drafts;
mod lessons;
mod options;
mod plans;

use super::*;
use crate::model::environment::fake::FakeEnvironment;
use crate::model::{Side, gallery};

type Browser = Rc<FakeEnvironment>;

fn open_tab(browser: &Browser, fragment: &str, last: Option<Document>) -> Playground {
    let mut playground = Playground::new(gallery(), SharedEnvironment(Rc::clone(browser) as _));
    playground.apply(Action::Visit(fragment.into(), last));
    playground
}

fn open_first_tab(fragment: &str) -> (Browser, Playground) {
    let browser = Browser::default();
    let playground = open_tab(&browser, fragment, None);
    (browser, playground)
}

fn reload_tab(browser: &Browser, tab: &Playground) -> Playground {
    open_tab(browser, "", tab.open.key().and_then(|key| Document::from_key(&key)))
}

fn type_text(playground: &mut Playground, side: Side, text: &str) {
    playground.apply(Action::Compare(comparison::Action::Type(side, text.into())));
}

fn type_new(playground: &mut Playground, text: &str) {
    type_text(playground, Side::New, text);
}

/// The new version of each draft outside the trash.
fn list_texts(playground: &Playground) -> Vec<&str> {
    playground.library.list_active().map(|draft| draft.check_input.new.as_str()).collect()
}

fn create_import(title: &str) -> Import {
    let check_input = CheckInput { new: title.into(), ..CheckInput::default() };
    Import { title: title.into(), check_input, notice: String::new(), replaces_one_side: false }
}

#[test]
fn missing_document_falls_back_to_the_first_example() {
    let (browser, first) = open_first_tab("");
    assert_eq!(open_tab(&browser, "", Document::from_key("lockstep.example.gone")), first);
}

#[test]
fn link_takes_precedence_over_a_draft_and_leaves_it_unchanged() {
    let (browser, mut before) = open_first_tab("");
    type_new(&mut before, "mine");
    let link = Link { new: "theirs".into(), mode: Mode::Exercise, ..Link::default() };
    let mut after = open_tab(&browser, &link.to_fragment().unwrap(), Some(before.open));
    assert_eq!(after.comparison.link(), link);
    type_new(&mut after, "answer");
    assert_eq!(list_texts(&after), ["mine", "answer"]);
    assert!(reload_tab(&browser, &after).comparison.is_exercise());
}

#[test]
fn invalid_link_is_reported_and_leaves_the_draft_open() {
    let (_, mut playground) = open_first_tab("");
    type_new(&mut playground, "mine");
    for (fragment, reason) in [("#v1.eNp", "cut off"), ("#example=gone", "no example named")] {
        playground.apply(Action::Visit(fragment.into(), Some(playground.open.clone())));
        assert!(matches!(&playground.notice, Some(Notice::Error(text)) if text.contains(reason)));
        assert_eq!(playground.comparison.check_input.new, "mine");
    }
}

#[test]
fn only_an_unchanged_example_is_shared_by_name() {
    let (_, playground) = open_first_tab("#example=clamp");
    let link = playground.comparison.link();
    assert_eq!(playground.fragment_for(&link).unwrap(), "#example=clamp");
    let quiz = Link { mode: Mode::Quiz, ..link };
    assert_eq!(playground.fragment_for(&quiz), quiz.to_fragment());
}
