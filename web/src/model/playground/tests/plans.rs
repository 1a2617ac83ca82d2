//! Lessons of several pairs.

use lockstep_share::link::lesson::{LessonItem, LessonPlan};

use super::*;
use crate::model::Classroom;
use crate::model::open_lesson::GALLERY_LESSONS;

fn create_plan() -> LessonPlan {
    let create_item = |(title, mode): (&str, Mode)| LessonItem {
        title: title.into(),
        link: Link { old: title.into(), mode, ..Link::default() },
        ..LessonItem::default()
    };
    let items = [("Guess", Mode::Quiz), ("Watch", Mode::None), ("Fix it!", Mode::Exercise)];
    LessonPlan { title: "Week 1".into(), items: items.map(create_item).into() }
}

fn open_neighbour(playground: &mut Playground, offset: isize) {
    playground.apply(Action::Open(playground.neighbour(offset).unwrap()));
}

#[test]
fn each_item_has_its_own_mode_through_edits_and_reloads() {
    let (browser, mut tab) = open_first_tab(&create_plan().to_fragment().unwrap());
    assert!(tab.comparison.is_hidden() && tab.neighbour(-1).is_none());
    type_new(&mut tab, "edited");
    let classroom = Classroom::from_playground(&tab).unwrap();
    let mut tab = reload_tab(&browser, &tab);
    classroom.restore(&mut tab);
    assert!(tab.comparison.is_hidden());
    open_neighbour(&mut tab, 1);
    assert_eq!((tab.get_visible_title(), tab.comparison.is_hidden()), (Some("Watch"), false));
    open_neighbour(&mut tab, 1);
    assert!(tab.comparison.is_exercise() && tab.neighbour(1).is_none());
}

#[test]
fn answer_is_found_again_in_a_reordered_lesson() {
    let mut plan = create_plan();
    let (browser, mut tab) = open_first_tab(&format!("{}/3", plan.to_fragment().unwrap()));
    type_new(&mut tab, "answer");
    assert_eq!(tab.list_answer_files(), [("03-fix-it.c".into(), "answer".into())]);
    plan.items.reverse();
    let tab = open_tab(&browser, &plan.to_fragment().unwrap(), None);
    assert_eq!(tab.comparison.check_input.new, "answer");
    assert_eq!(reload_tab(&browser, &tab).lesson.map(|lesson| lesson.index), Some(0));
}

#[test]
fn edits_from_two_tabs_are_both_stored() {
    let (browser, mut first) = open_first_tab("");
    first.apply(Action::EditLesson(LessonEdit::Add(create_plan())));
    let mut second = open_tab(&browser, "", None);
    first.apply(Action::EditLesson(LessonEdit::SwapItems(0, 1)));
    second.apply(Action::EditLesson(LessonEdit::RemoveItem(2)));
    let library = open_tab(&browser, "", None).lessons;
    let titles = library.get_selected().unwrap().plan.items.iter().map(|item| &item.title);
    assert_eq!(Vec::from_iter(titles), ["Watch", "Guess"]);

    browser.quota_bytes.set(Some(0));
    second.apply(Action::EditLesson(LessonEdit::Rename("Unsaved".into())));
    second.apply(Action::StorageChanged(None));
    assert!(second.lessons.has_unsaved());
    assert_eq!(second.lessons.get_selected().unwrap().plan.title, "Unsaved");
}

#[test]
fn gallery_lessons_open_by_name_and_invalid_addresses_are_reported() {
    assert_eq!(GALLERY_LESSONS.len(), 2);
    for lesson in GALLERY_LESSONS {
        let (_, tab) = open_first_tab(&format!("#lesson={}/{}", lesson.name, lesson.item_count));
        assert_eq!(tab.lesson.unwrap().plan.title, lesson.title);
    }
    for (fragment, reason) in
        [("#lesson=gone", "no lesson named"), ("#lesson=methods/99", "no pair 99")]
    {
        let (_, tab) = open_first_tab(fragment);
        assert!(matches!(&tab.notice, Some(Notice::Error(text)) if text.contains(reason)));
    }
}
