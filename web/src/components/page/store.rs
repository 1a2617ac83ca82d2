//! The page's state, with its copy in the browser's storage and history.
//!
//! Invariant: the copy is brought up to date within the action that changes the state. An effect
//! would be too late, since Yew may put one off until after the page has been reloaded or closed.

use std::rc::Rc;

use yew::prelude::*;

use crate::browser::navigation;
use crate::browser::storage::{self, BrowserEnvironment};
use crate::model::environment::SharedEnvironment;
use crate::model::playground::Action;
use crate::model::{self, Classroom, Playground};

#[derive(Clone)]
pub(super) struct Store {
    pub playground: Rc<Playground>,
}

impl Store {
    /// The stored drafts, and what the address requests.
    pub(super) fn load() -> Self {
        let environment = SharedEnvironment(Rc::new(BrowserEnvironment));
        let mut store =
            Self { playground: Rc::new(Playground::new(model::gallery(), environment)) };
        let classroom = storage::load_classroom();
        store.apply(navigation::visit());
        if let Some(classroom) = classroom {
            classroom.restore(Rc::make_mut(&mut store.playground));
        }
        storage::save_classroom(Classroom::from_playground(&store.playground).as_ref());
        store
    }

    fn apply(&mut self, action: Action) {
        let (arrival, classroom) =
            (self.playground.arrival, Classroom::from_playground(&self.playground));
        Rc::make_mut(&mut self.playground).apply(action);
        let playground = &*self.playground;
        if Classroom::from_playground(playground) != classroom {
            storage::save_classroom(Classroom::from_playground(playground).as_ref());
        }
        if playground.arrival != arrival {
            storage::save_last_open(&playground.open);
            navigation::record(&playground.open, playground.arrival.is_by_address);
        }
    }
}

impl Reducible for Store {
    type Action = Action;

    fn reduce(mut self: Rc<Self>, action: Action) -> Rc<Self> {
        Rc::make_mut(&mut self).apply(action);
        self
    }
}
