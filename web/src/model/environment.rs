//! What the model needs of the browser: persistent storage and a clock.

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

/// `localStorage` and the clock. Storage is shared with other tabs, and may be blocked or full.
pub trait Environment {
    /// Every key in storage.
    fn list_keys(&self) -> Vec<String>;
    /// The value stored under `key`.
    fn get_item(&self, key: &str) -> Option<String>;
    /// Returns whether `value` was stored. A failure leaves the previous value.
    fn set_item(&self, key: &str, value: &str) -> bool;
    /// Removes the entry, if there is one.
    fn remove_item(&self, key: &str);
    /// The milliseconds since the Unix epoch.
    fn get_time_ms(&self) -> u64;
}

/// An [`Environment`] as part of the state, compared by identity.
#[derive(Clone)]
pub struct SharedEnvironment(pub Rc<dyn Environment>);

impl Deref for SharedEnvironment {
    type Target = dyn Environment;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for SharedEnvironment {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for SharedEnvironment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SharedEnvironment")
    }
}

#[cfg(test)]
pub(super) mod fake {
    use std::cell::{Cell, RefCell};
    use std::collections::BTreeMap;

    /// Storage in memory, with an optional quota, and a clock that the test sets.
    #[derive(Default)]
    pub(crate) struct FakeEnvironment {
        pub entries: RefCell<BTreeMap<String, String>>,
        pub quota_bytes: Cell<Option<usize>>,
        pub time_ms: Cell<u64>,
    }

    impl FakeEnvironment {
        pub(crate) fn count_bytes(&self) -> usize {
            self.entries.borrow().values().map(String::len).sum()
        }
    }

    impl super::Environment for FakeEnvironment {
        fn list_keys(&self) -> Vec<String> {
            self.entries.borrow().keys().cloned().collect()
        }

        fn get_item(&self, key: &str) -> Option<String> {
            self.entries.borrow().get(key).cloned()
        }

        fn set_item(&self, key: &str, value: &str) -> bool {
            let replaced_bytes = self.get_item(key).map_or(0, |previous| previous.len());
            let total_bytes = self.count_bytes() - replaced_bytes + value.len();
            let fits = self.quota_bytes.get().is_none_or(|quota| total_bytes <= quota);
            if fits {
                self.entries.borrow_mut().insert(key.into(), value.into());
            }
            fits
        }

        fn remove_item(&self, key: &str) {
            self.entries.borrow_mut().remove(key);
        }

        fn get_time_ms(&self) -> u64 {
            self.time_ms.get()
        }
    }
}
