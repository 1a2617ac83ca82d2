use super::*;

fn list_revisions(playground: &Playground) -> Vec<&str> {
    let revisions = playground.open_draft().unwrap().revisions.as_slice();
    revisions.iter().map(|revision| revision.check_input.new.as_str()).collect()
}

#[test]
fn editing_an_example_twice_gives_two_drafts() {
    let (_, mut playground) = open_first_tab("");
    let example = playground.open.clone();
    for text in ["first", "second"] {
        type_new(&mut playground, "a start");
        type_new(&mut playground, text);
        playground.apply(Action::Open(example.clone()));
        assert_eq!(playground.comparison.check_input, playground.gallery[0].check_input);
    }
    assert_eq!(list_texts(&playground), ["first", "second"]);
    assert!(playground.library.list_active().last().unwrap().title.ends_with("edited (2)"));
}

#[test]
fn reload_opens_the_last_document_and_never_reuses_an_id() {
    let (browser, mut before) = open_first_tab("");
    type_new(&mut before, "stored");
    let mut after = reload_tab(&browser, &before);
    assert_eq!(after.comparison.check_input.new, "stored");
    after.apply(Action::Open(Document::Blank));
    type_new(&mut after, "another");
    assert_eq!(list_texts(&after), ["stored", "another"]);
}

#[test]
fn replaced_text_is_restored_after_a_reload() {
    let (browser, mut before) = open_first_tab("");
    type_new(&mut before, "precious");
    type_new(&mut before, "pasted over");
    let mut after = reload_tab(&browser, &before);
    let revision = after.open_draft().unwrap().revisions.as_slice()[0].clone();
    after.apply(Action::Revert(revision.check_input));
    assert_eq!(after.comparison.check_input.new, "precious");
    assert_eq!(list_revisions(&reload_tab(&browser, &after)), ["precious", "pasted over"]);
}

#[test]
fn deleted_draft_stays_in_the_trash_until_it_is_purged() {
    let (browser, mut playground) = open_first_tab("");
    type_new(&mut playground, "first");
    type_new(&mut playground, "precious");
    let id = playground.open_draft().unwrap().id;
    playground.apply(Action::Delete);
    playground.apply(Action::Visit("#example=clamp".into(), None));
    assert_eq!(
        (list_texts(&playground).len(), &playground.notice),
        (0, &Some(Notice::Deleted(id)))
    );

    let mut playground = open_tab(&browser, "", None);
    playground.apply(Action::Restore(id));
    assert_eq!(playground.comparison.check_input.new, "precious");
    assert_eq!(list_texts(&reload_tab(&browser, &playground)), ["precious"]);
    playground.apply(Action::Delete);
    playground.apply(Action::Purge(id));
    assert_eq!((browser.count_bytes(), playground.notice), (0, None));
}

#[test]
fn second_tab_follows_a_locked_draft_and_edits_a_copy() {
    let (browser, mut first) = open_first_tab("");
    type_new(&mut first, "early");
    let id = first.open_draft().unwrap().id;
    let mut second = reload_tab(&browser, &first);
    second.apply(Action::LockChanged(id, true));
    let buffers = second.comparison.buffers;
    type_new(&mut first, "late");
    second.apply(Action::StorageChanged(Some(id)));
    assert_eq!((&*second.comparison.check_input.new, second.comparison.buffers), ("late", buffers));

    type_new(&mut second, "another pair");
    let comparison = Rc::clone(&first.comparison);
    first.apply(Action::StorageChanged(None));
    assert_eq!(list_texts(&first), ["late", "another pair"]);
    assert_eq!(first.comparison, comparison);
    assert!(!second.is_open_elsewhere());
}

#[test]
fn deletion_in_another_tab_is_never_displayed_as_saved() {
    let (browser, mut first) = open_first_tab("");
    type_new(&mut first, "precious");
    let id = first.open_draft().unwrap().id;
    let mut second = reload_tab(&browser, &first);
    second.apply(Action::Delete);
    first.apply(Action::StorageChanged(Some(id)));
    assert!(first.open_draft().unwrap().is_trashed);
    assert_eq!(reload_tab(&browser, &first).comparison.check_input.new, "precious");

    second.apply(Action::Purge(id));
    first.apply(Action::StorageChanged(Some(id)));
    assert!(!first.library.is_saved(id) && first.library.has_unsaved());
    type_new(&mut first, "precious still");
    assert!(first.library.is_saved(id));
    assert_eq!(list_texts(&reload_tab(&browser, &first)), ["precious still"]);
}

#[test]
fn full_storage_evicts_revisions_only_if_the_draft_then_fits() {
    let (browser, mut playground) = open_first_tab("");
    type_new(&mut playground, &"a".repeat(5000));
    type_new(&mut playground, "short");
    let first = playground.clone();
    browser.quota_bytes.set(Some(browser.count_bytes()));
    playground.apply(Action::Open(Document::Blank));
    let text = "b".repeat(9000);
    type_new(&mut playground, &text);
    playground.apply(Action::StorageChanged(None));
    assert!(playground.library.has_unsaved() && playground.comparison.check_input.new == text);
    assert_eq!(list_revisions(&reload_tab(&browser, &first)).len(), 1);

    type_new(&mut playground, "fits");
    assert!(!playground.library.has_unsaved());
    assert_eq!(list_texts(&reload_tab(&browser, &playground)), ["short", "fits"]);
}

#[test]
fn editor_buffers_follow_their_text_through_a_swap_and_a_visit() {
    let (_, mut playground) = open_first_tab("");
    let example = playground.open.clone();
    type_new(&mut playground, "mine");
    let (draft, [old, new]) = (playground.open.clone(), playground.comparison.buffers);
    playground.apply(Action::Compare(comparison::Action::Swap));
    playground.apply(Action::Open(example));
    assert!(playground.comparison.buffers.iter().all(|buffer| ![old, new].contains(buffer)));
    playground.apply(Action::Open(draft));
    assert_eq!(playground.comparison.buffers, [new, old]);
}

#[test]
fn each_c_file_of_a_diff_becomes_one_draft() {
    let (_, mut playground) = open_first_tab("");
    let imports = ["a.c", "notes.md", "b.c"].map(create_import);
    for (index, expected) in [(2, "b.c"), (0, "a.c")] {
        playground.apply(Action::Import(crate::model::import::choose_first(&imports, index)));
        assert_eq!(playground.comparison.check_input.new, expected);
        assert_eq!(list_texts(&playground), ["a.c", "b.c"]);
    }
}
