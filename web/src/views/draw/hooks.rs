//! What a view needs from outside itself: answers from the worker, and marks in the editors.

use std::cell::RefCell;
use std::rc::Rc;

use lockstep_report::Judgement;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use yew::prelude::*;

use crate::browser::{Request, RequestKind};
use crate::model::CheckInput;
use crate::views::input_map::RegionKind;

/// An answer, with what was asked. It stays on show while the next is on its way.
pub(super) struct Response<T> {
    pub check_input: Rc<CheckInput>,
    pub kind: RequestKind,
    pub result: Result<T, String>,
}

impl<T> Response<T> {
    pub(super) fn is_about(&self, check_input: &Rc<CheckInput>, kind: &RequestKind) -> bool {
        self.check_input == *check_input && self.kind == *kind
    }
}

/// The worker's latest answer. With no `kind`, nothing is asked.
#[hook]
pub(super) fn use_response<T: DeserializeOwned + 'static>(
    check_input: Rc<CheckInput>,
    kind: Option<RequestKind>,
) -> Option<Rc<Response<T>>> {
    let response = use_state(|| None);
    let setter = response.setter();
    use_effect_with((check_input, kind), move |(check_input, kind)| {
        let request = kind.clone().map(|kind| {
            let (requested, about) = (kind.clone(), Rc::clone(check_input));
            let listener = Callback::from(move |result| {
                let response =
                    Response { check_input: Rc::clone(&about), kind: requested.clone(), result };
                setter.set(Some(Rc::new(response)));
            });
            Request::start(check_input, kind, listener)
        });
        move || drop(request)
    });
    (*response).clone()
}

/// The inputs that are run between two redraws. More fill a picture sooner, and make a check wait longer.
const BATCH_SIZE: usize = 21;

/// The part of a replay that a square needs.
#[derive(Deserialize)]
struct Judged {
    judgement: Judgement,
}

/// Typed inputs that have been run, each with what it showed.
pub(super) type RunResults = Vec<(String, RegionKind)>;

/// Runs inputs a batch at a time, and keeps all that is about this work.
/// Also says whether some are still to be run.
#[hook]
pub(super) fn use_run_results(
    check_input: Rc<CheckInput>,
    pending_inputs: Vec<String>,
) -> (RunResults, bool) {
    let recorded = use_memo(Rc::clone(&check_input), |_| RefCell::new(RunResults::new()));
    let is_pending = |input: &String| recorded.borrow().iter().all(|result| result.0 != *input);
    let batch: Vec<_> = pending_inputs.into_iter().filter(is_pending).take(BATCH_SIZE).collect();
    let (run_results, is_running) = (recorded.borrow().clone(), !batch.is_empty());
    let redraw = use_force_update();
    use_effect_with((check_input, batch), move |(check_input, batch)| {
        let (results, count) = (Rc::new(RefCell::new(RunResults::new())), batch.len());
        let start = |input: &String| {
            let (input, kind) = (input.clone(), RequestKind::Run(input.clone()));
            let (results, recorded, redraw) =
                (Rc::clone(&results), Rc::clone(&recorded), redraw.clone());
            let listener = Callback::from(move |replay: Result<Judged, String>| {
                let region_kind = replay.map_or(RegionKind::Undecided, |replay| {
                    RegionKind::from_judgement(replay.judgement)
                });
                results.borrow_mut().push((input.clone(), region_kind));
                if results.borrow().len() == count {
                    recorded.borrow_mut().extend(results.take());
                    redraw.force_update();
                }
            });
            Request::start(check_input, kind, listener)
        };
        let requests: Vec<_> = batch.iter().map(start).collect();
        move || drop(requests)
    });
    (run_results, is_running)
}

/// Keeps a line of each editor marked for as long as the view is at it.
#[hook]
pub(super) fn use_highlight(lines: Option<[u32; 2]>, on_highlight: &Callback<[Option<u32>; 2]>) {
    let on_highlight = on_highlight.clone();
    use_effect_with(lines, move |lines| {
        on_highlight.emit(lines.map_or([None; 2], |lines| lines.map(Some)));
        move || on_highlight.emit([None; 2])
    });
}
