//! How a change to the code or the options reaches a draft, and how a draft's change in storage
//! reaches the editors.

use std::rc::Rc;

use lockstep_share::link::Mode;

use super::{Notice, Playground};
use crate::model::import::Import;
use crate::model::inherited::InheritedOptions;
use crate::model::messages::count;
use crate::model::revisions::Revisions;
use crate::model::{CheckInput, Document, Draft, DraftId, comparison, settings};

impl Playground {
    /// Passes `action` to the comparison, and stores the edit if it makes one.
    pub(super) fn compare(&mut self, action: comparison::Action) {
        use comparison::Action::{Replace, SetOptions, Swap, Type};
        if !matches!(action, Type(..) | SetOptions(_) | Swap | Replace(_)) {
            return Rc::make_mut(&mut self.comparison).apply(action);
        }
        let before = Rc::clone(&self.comparison.check_input);
        let inherited = self.get_inherited_options();
        let comparison = Rc::make_mut(&mut self.comparison);
        comparison.apply(action);
        if comparison.check_input == before {
            return;
        }
        let after = Rc::make_mut(&mut comparison.check_input);
        let inherited = inherited
            .and_then(|inherited| inherited.remove_chosen(&before.options, &after.options));
        if after.options != before.options {
            self.notice.take_if(|notice| matches!(notice, Notice::OptionsReset(_)));
        }
        if let Some(inherited) = &inherited {
            let previous = after.options.clone();
            after.options = inherited.resolve(after);
            if after.options != previous
                && !inherited.applies_to(after)
                && !settings::describe_reset_options(&previous, &after.options).is_empty()
            {
                self.notice = Some(Notice::OptionsReset(Box::new(previous)));
            } else if after.options != previous {
                self.notice.take_if(|notice| matches!(notice, Notice::OptionsReset(_)));
            }
        }
        self.store_edit(&before, inherited);
    }

    /// Replaces the code and the options. The current ones become a revision, whatever their size.
    pub(super) fn revert(&mut self, input: Rc<CheckInput>) {
        if !self.is_open_elsewhere() {
            let now_ms = self.library.get_time_ms();
            self.update_open_draft(|draft| draft.revisions.push(&draft.check_input, now_ms, true));
        }
        self.compare(comparison::Action::Replace(input));
    }

    /// Adds a draft for each import that has none yet, and opens the first.
    pub(super) fn import(&mut self, imports: Vec<Import>) {
        let Some(mut notice) = imports.first().map(|first| first.notice.clone()) else { return };
        if imports.len() > 1 {
            let others = count(imports.len() as u32 - 1, "other file");
            notice = format!("The diff’s {others} can be opened under Examples. {notice}");
        }
        // The first gets the newest id, and so leads the list of drafts.
        let ids: Vec<_> = imports.into_iter().rev().map(|import| self.add_import(import)).collect();
        ids.last().into_iter().for_each(|&id| self.open(Document::Draft(id)));
        self.notice = (!notice.is_empty()).then_some(Notice::Remark(notice));
    }

    /// Reads storage again. A change to the open draft reaches the editors as an undoable edit.
    pub(super) fn follow_storage(&mut self, changed: Option<DraftId>) {
        self.library.reload(changed, self.get_open_id());
        self.lessons.reload();
        let stored = self.open_draft().map(|draft| Rc::clone(&draft.check_input));
        if let Some(input) = stored.filter(|input| *input != self.comparison.check_input) {
            Rc::make_mut(&mut self.comparison).replace(input);
        }
    }

    fn add_import(&mut self, import: Import) -> DraftId {
        let Import { title, mut check_input, replaces_one_side, .. } = import;
        let inherited = self.get_inherited_options().filter(|_| replaces_one_side);
        if let Some(inherited) = &inherited {
            check_input.options = inherited.resolve(&check_input);
        }
        let is_duplicate = |draft: &&Draft| {
            draft.title.starts_with(&title)
                && *draft.check_input == check_input
                && draft.mode == Mode::None
        };
        let duplicate = self.library.list_active().find(is_duplicate).map(|draft| draft.id);
        duplicate.unwrap_or_else(|| {
            let (check_input, inherited) = (Rc::new(check_input), inherited.map(Rc::new));
            self.library.add(Draft { title, check_input, inherited, ..Draft::default() })
        })
    }

    fn get_inherited_options(&self) -> Option<InheritedOptions> {
        let current = &self.comparison.check_input;
        let Some(draft) = self.open_draft() else { return InheritedOptions::from_source(current) };
        // A stored draft need not name its source, which is evident if it has an example's code.
        draft.inherited.as_deref().cloned().or_else(|| {
            let source = &self.example_on_show()?.check_input;
            InheritedOptions::from_source(source)?.remove_chosen(&source.options, &current.options)
        })
    }

    fn store_edit(&mut self, before: &Rc<CheckInput>, inherited: Option<InheritedOptions>) {
        let check_input = Rc::clone(&self.comparison.check_input);
        let inherited = inherited.filter(|_| !self.is_assigned).map(Rc::new);
        let draft = match self.open_draft() {
            Some(original) if self.is_open_elsewhere() => {
                Draft { revisions: Revisions::default(), is_trashed: false, ..original.clone() }
            }
            Some(_) => {
                let now_ms = self.library.get_time_ms();
                return self.update_open_draft(|draft| {
                    draft.revisions.record_edit(before, &check_input, now_ms);
                    (draft.check_input, draft.inherited) = (check_input, inherited);
                    (draft.is_trashed, draft.is_solved) = (false, false);
                });
            }
            None => Draft {
                title: self.choose_title(),
                mode: self.comparison.lesson.mode(),
                is_assigned: self.is_assigned,
                lesson: self.lesson.as_ref().map(|lesson| lesson.format_fragment(lesson.index)),
                starter: self.is_assigned.then(|| before.new.as_str().into()),
                ..Draft::default()
            },
        };
        let id = self.library.add(Draft { check_input, inherited, ..draft });
        self.arrive_at(Document::Draft(id));
    }

    fn choose_title(&self) -> String {
        if let Some(title) = self.get_visible_title().filter(|_| self.lesson.is_some()) {
            return if self.is_assigned { title.into() } else { format!("{title}, edited") };
        }
        match (self.open_example(), &self.open) {
            // The example's title would give a quiz's answer away.
            (Some(example), _) if !self.comparison.is_hidden() => {
                format!("{}, edited", example.title)
            }
            _ if self.comparison.is_exercise() => "My answer".into(),
            (_, Document::Shared(_)) => "Shared pair, edited".into(),
            _ => "My pair".into(),
        }
    }
}
