//! All drafts, and their copies in storage.
//!
//! Invariant: a draft is either listed in `unsaved`, or storage held exactly its text when this tab
//! last wrote it or was notified of a change. Each change is written at once, and only to the keys of
//! the draft that changed, so tabs do not overwrite each other's drafts.

use super::environment::SharedEnvironment;
use super::revisions::Revisions;
use super::{Draft, DraftId};
use crate::order;

/// The user's drafts, including those in the trash.
#[derive(Clone, Debug, PartialEq)]
pub struct DraftLibrary {
    environment: SharedEnvironment,
    /// Sorted by id.
    drafts: Vec<Draft>,
    unsaved: Vec<DraftId>,
    next_id: DraftId,
}

impl DraftLibrary {
    /// Reads every draft in storage. New ids count up from the time, so that tabs do not share one.
    pub fn load(environment: SharedEnvironment) -> Self {
        let next_id = DraftId(environment.get_time_ms());
        let mut library = Self { environment, drafts: Vec::new(), unsaved: Vec::new(), next_id };
        library.reload(None, None);
        library
    }

    /// The drafts that are not in the trash, oldest first.
    pub fn list_active(&self) -> impl DoubleEndedIterator<Item = &Draft> {
        self.drafts.iter().filter(|draft| !draft.is_trashed)
    }

    /// The drafts in the trash, oldest first.
    pub fn list_trashed(&self) -> impl DoubleEndedIterator<Item = &Draft> {
        self.drafts.iter().filter(|draft| draft.is_trashed)
    }

    /// The draft with this id.
    pub fn get(&self, id: DraftId) -> Option<&Draft> {
        self.drafts.iter().find(|draft| draft.id == id)
    }

    /// Whether storage holds the current text of the draft.
    pub fn is_saved(&self, id: DraftId) -> bool {
        !self.unsaved.contains(&id)
    }

    /// Whether closing the page would lose a draft.
    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    /// The milliseconds since the Unix epoch.
    pub fn get_time_ms(&self) -> u64 {
        self.environment.get_time_ms()
    }

    /// Stores `draft` under a new id, with its title made unique.
    pub(super) fn add(&mut self, draft: Draft) -> DraftId {
        let is_taken =
            |id: DraftId| self.get(id).is_some() || self.environment.get_item(&id.key()).is_some();
        let mut id = self.next_id;
        while is_taken(id) {
            id = DraftId(id.0.wrapping_add(1));
        }
        self.next_id = DraftId(id.0.wrapping_add(1));
        let (mut title, mut copy_count) = (draft.title.clone(), 1);
        while self.list_active().any(|other| other.title == title) {
            copy_count += 1;
            title = format!("{} ({copy_count})", draft.title);
        }
        self.save(Draft { id, title, ..draft });
        id
    }

    /// Applies `change` to the draft with this id, if there is one, and stores the result.
    pub(super) fn update(&mut self, id: DraftId, change: impl FnOnce(&mut Draft)) {
        if let Some(mut draft) = self.get(id).cloned() {
            change(&mut draft);
            self.save(draft);
        }
    }

    /// Removes the draft and its revisions permanently.
    pub(super) fn purge(&mut self, id: DraftId) {
        self.drafts.retain(|draft| draft.id != id);
        self.unsaved.retain(|unsaved| *unsaved != id);
        self.environment.remove_item(&id.revisions_key());
        self.environment.remove_item(&id.key());
    }

    /// Writes each unsaved draft again.
    pub(super) fn retry_writes(&mut self) {
        self.unsaved.clone().into_iter().for_each(|id| self.update(id, |_| {}));
    }

    /// Reads the draft `changed` from storage again, or all drafts if it is `None`. Unsaved text is
    /// retained, and so is the draft `open`, which becomes unsaved if its entry has gone.
    pub(super) fn reload(&mut self, changed: Option<DraftId>, open: Option<DraftId>) {
        let mut ids = Vec::from_iter(changed);
        if changed.is_none() {
            ids.extend(
                self.environment.list_keys().iter().filter_map(|key| DraftId::from_key(key)),
            );
            ids.extend(self.drafts.iter().map(|draft| draft.id));
        }
        ids.retain(|&id| self.is_saved(id));
        for id in order::distinct(ids, |id| id.0.into()) {
            match self.read(id) {
                Some(draft) => self.insert(draft),
                None if Some(id) == open => self.unsaved.push(id),
                None => self.drafts.retain(|draft| draft.id != id),
            }
        }
    }

    fn read(&self, id: DraftId) -> Option<Draft> {
        let draft = Draft::decode(id, &self.environment.get_item(&id.key())?)?;
        let revisions = self.environment.get_item(&id.revisions_key());
        let revisions = revisions.and_then(|value| Revisions::decode(&value)).unwrap_or_default();
        Some(Draft { revisions, ..draft })
    }

    /// The revisions go first: they hold the text that the draft's entry is about to lose.
    fn save(&mut self, draft: Draft) {
        let id = draft.id;
        let is_current = self.is_saved(id)
            && self.get(id).is_some_and(|stored| stored.revisions == draft.revisions);
        if !is_current && !draft.revisions.as_slice().is_empty() {
            self.write_with_eviction(id, &id.revisions_key(), &draft.revisions.encode());
        }
        self.unsaved.retain(|unsaved| *unsaved != id);
        if !self.write_with_eviction(id, &id.key(), &draft.encode()) {
            self.unsaved.push(id);
        }
        self.insert(draft);
    }

    /// If storage is full, evicts revisions: those of the oldest draft first, and those of `owner`
    /// last. They are put back if `value` does not fit even then.
    fn write_with_eviction(&self, owner: DraftId, key: &str, value: &str) -> bool {
        let storage = &self.environment;
        let others = self.drafts.iter().map(|draft| draft.id).filter(|id| *id != owner);
        let mut candidates = others.chain([owner]).map(DraftId::revisions_key);
        let mut evicted: Vec<(String, String)> = Vec::new();
        while !storage.set_item(key, value) {
            let Some(entry) = candidates.find_map(|key| Some((storage.get_item(&key)?, key)))
            else {
                for (value, key) in &evicted {
                    storage.set_item(key, value);
                }
                return false;
            };
            storage.remove_item(&entry.1);
            evicted.push(entry);
        }
        true
    }

    fn insert(&mut self, draft: Draft) {
        match self.drafts.binary_search_by_key(&draft.id, |draft| draft.id) {
            Ok(index) => self.drafts[index] = draft,
            Err(index) => self.drafts.insert(index, draft),
        }
    }
}
