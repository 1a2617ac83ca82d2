//! One check in the worker, through web/js/checker.ts.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::Promise;
use lockstep_report::{Options, Report};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::AbortSignal;
use yew::Callback;

use super::observers::AbortOnDrop;
use super::to_js;
use crate::model::CheckInput;
use crate::model::comparison::CheckEvent;

/// A pause in typing this long starts a check.
const TYPING_PAUSE_MILLIS: u32 = 150;
/// A check that takes longer shows its progress.
const PROGRESS_DELAY_MS: u32 = 400;

#[wasm_bindgen(js_namespace = lockstepBridge)]
extern "C" {
    fn check(
        request: JsValue,
        has_default_options: bool,
        signal: AbortSignal,
        on_progress: &Closure<dyn Fn(JsValue)>,
    ) -> Promise;
}

/// What a check is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its report is drawn, so it needs edits and points. After an edit it waits for a pause in typing.
    Display { after_edit: bool },
    /// Only its verdict is read.
    Verdict,
}

/// A check that is about to start or under way. Dropping it cancels it.
pub(crate) struct Check {
    _guard: AbortOnDrop,
    _pause: Option<Timeout>,
    _progress_delay: Timeout,
}

impl Check {
    /// Unless it follows an edit, the worker has the request by the time that this returns.
    pub(crate) fn start(
        check_input: &CheckInput,
        purpose: Purpose,
        listener: Callback<CheckEvent>,
    ) -> Self {
        let (mut check_input, guard) = (check_input.normalize(), AbortOnDrop::new());
        check_input.options.points = purpose != Purpose::Verdict;
        let after_edit = purpose == Purpose::Display { after_edit: true };
        let signal = guard.get_signal();
        let delay = if after_edit { TYPING_PAUSE_MILLIS } else { 0 };
        let slow = listener.clone();
        let _progress_delay =
            Timeout::new(delay + PROGRESS_DELAY_MS, move || slow.emit(CheckEvent::Slow));
        let send = move || send(&check_input, signal, listener);
        let _pause = if after_edit {
            Some(Timeout::new(delay, send))
        } else {
            send();
            None
        };
        Self { _guard: guard, _pause, _progress_delay }
    }
}

fn send(check_input: &CheckInput, signal: AbortSignal, listener: Callback<CheckEvent>) {
    let progress = listener.reform(|report| read(report, CheckEvent::Progress));
    let on_progress = Closure::new(move |report| progress.emit(report));
    let mut default_options = Options::default();
    default_options.points = check_input.options.points;
    let has_default_options = check_input.options == default_options;
    let response = JsFuture::from(check(
        to_js(check_input),
        has_default_options,
        signal.clone(),
        &on_progress,
    ));
    yew::platform::spawn_local(async move {
        let event = match response.await {
            Ok(report) => read(report, CheckEvent::Finished),
            Err(error) => {
                CheckEvent::Failed(error.unchecked_into::<js_sys::Error>().message().into())
            }
        };
        if !signal.aborted() {
            listener.emit(event);
        }
        drop(on_progress);
    });
}

fn read(report: JsValue, event: fn(Rc<Report>) -> CheckEvent) -> CheckEvent {
    match serde_wasm_bindgen::from_value(report) {
        Ok(report) => event(Rc::new(report)),
        Err(error) => CheckEvent::Failed(format!("The checker's report cannot be read: {error}")),
    }
}
