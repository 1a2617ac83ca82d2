use lockstep_report::Verdict;

use super::*;
use crate::model::Classroom;
use crate::model::lesson::Move;

fn set_mode(playground: &mut Playground, mode: Mode) -> Mode {
    playground.apply(Action::Compare(comparison::Action::SetMode(mode)));
    playground.comparison.lesson.mode()
}

fn create_exercise_fragment(starter: &str) -> String {
    let link =
        Link { old: "old".into(), new: starter.into(), mode: Mode::Exercise, ..Link::default() };
    link.to_fragment().unwrap()
}

#[test]
fn assigned_exercise_cannot_be_ended() {
    let (browser, mut student) = open_first_tab(&create_exercise_fragment("starter"));
    assert_eq!(set_mode(&mut student, Mode::None), Mode::Exercise);
    type_new(&mut student, "answer");
    let mut student = reload_tab(&browser, &student);
    assert_eq!(set_mode(&mut student, Mode::Quiz), Mode::Exercise);
    student.apply(Action::Open(Document::Blank));
    assert_eq!(set_mode(&mut student, Mode::Exercise), Mode::Exercise);
    assert_eq!(set_mode(&mut student, Mode::None), Mode::None);
}

#[test]
fn exercise_link_reopens_its_own_answer() {
    let fragment = create_exercise_fragment("starter");
    let (browser, mut first) = open_first_tab(&fragment);
    type_new(&mut first, "answer");
    let mut second = open_tab(&browser, &fragment, None);
    assert_eq!(second.comparison.check_input.new, "answer");
    second.apply(Action::LockChanged(second.open_draft().unwrap().id, true));
    type_new(&mut second, "better answer");
    assert_eq!(list_texts(&second), ["better answer"]);
    let other = open_tab(&browser, &create_exercise_fragment("other starter"), None);
    assert_eq!(other.comparison.check_input.new, "other starter");
}

#[test]
fn quiz_stays_on_for_every_way_to_another_pair() {
    let (browser, mut playground) = open_first_tab("");
    type_new(&mut playground, "mine");
    let draft = playground.open.clone();
    playground.apply(Action::Open(Document::Blank));
    set_mode(&mut playground, Mode::Quiz);
    for action in [
        Action::Visit("#example=clamp".into(), None),
        Action::Compare(comparison::Action::Type(Side::New, "pasted over the example".into())),
        Action::Open(Document::Blank),
        Action::Import(vec![create_import("f.c")]),
        Action::Delete,
        Action::Visit(Link::default().to_fragment().unwrap(), None),
        Action::Open(draft),
    ] {
        playground
            .apply(Action::Compare(comparison::Action::Quiz(Move::Guess(Verdict::Different))));
        let description = format!("{action:?}");
        playground.apply(action);
        assert!(playground.comparison.is_hidden(), "{description}");
    }
    assert_eq!(playground.get_visible_title(), None);
    let mut reloaded = reload_tab(&browser, &playground);
    Classroom::from_playground(&playground).unwrap().restore(&mut reloaded);
    assert!(reloaded.comparison.is_hidden());
    assert_eq!(reloaded.open_draft().unwrap().mode, Mode::None);
}

#[test]
fn draft_started_in_a_quiz_has_a_neutral_title() {
    let (_, mut playground) = open_first_tab("");
    assert_eq!(playground.neighbour(-1), None);
    set_mode(&mut playground, Mode::Quiz);
    playground.apply(Action::Open(playground.neighbour(1).unwrap()));
    type_new(&mut playground, "mine");
    assert_eq!(playground.get_visible_title(), Some("My pair"));
}
