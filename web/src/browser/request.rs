//! A request to the worker that has one answer and no progress, through web/js/checker.ts.

use lockstep_report::Options;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;
use yew::Callback;

use super::observers::AbortOnDrop;
use super::to_js;
use crate::model::CheckInput;

#[wasm_bindgen(js_namespace = lockstepBridge)]
extern "C" {
    #[wasm_bindgen(catch, js_name = ask)]
    async fn send_request(
        message: JsValue,
        has_default_options: bool,
        signal: &AbortSignal,
    ) -> Result<JsValue, JsValue>;
}

/// What is requested of a pair.
#[derive(Clone, PartialEq)]
pub(crate) enum RequestKind {
    /// The `Replay` of a typed input.
    Run(String),
    /// The `ProgramLine`s of the correlating program.
    Program,
    /// The `Fixpoint` in the options' domain.
    Fixpoint,
    /// The `PathSummaries` of the function with this name.
    Paths(String),
    /// The C test of a typed input, as text.
    Test(String),
    /// The `Report` of a check that also writes out its proof.
    Proof,
    /// The `Report` of a check.
    Check,
}

/// A request that is waiting or under way. Dropping it cancels it, and nothing more is heard.
pub(crate) struct Request {
    _guard: AbortOnDrop,
}

#[derive(Serialize)]
struct RequestMessage<'a> {
    old: &'a str,
    new: &'a str,
    options: Options,
    #[serde(rename = "ask")]
    kind: &'static str,
    subject: &'a str,
}

impl Request {
    /// `listener` hears the answer, or why there is none.
    pub(crate) fn start<T: DeserializeOwned + 'static>(
        check_input: &CheckInput,
        kind: RequestKind,
        listener: Callback<Result<T, String>>,
    ) -> Self {
        let mut options = check_input.normalize_options();
        options.proof = kind == RequestKind::Proof;
        let (kind, subject) = match &kind {
            RequestKind::Run(input) => ("run", input.as_str()),
            RequestKind::Program => ("lines", ""),
            RequestKind::Fixpoint => ("fixpoint", ""),
            RequestKind::Paths(function) => ("paths", function.as_str()),
            RequestKind::Test(input) => ("test", input.as_str()),
            RequestKind::Proof | RequestKind::Check => ("check", ""),
        };
        let has_default_options = options == Options::default();
        let message = to_js(&RequestMessage {
            old: &check_input.old,
            new: &check_input.new,
            options,
            kind,
            subject,
        });
        let guard = AbortOnDrop::new();
        let signal = guard.get_signal();
        yew::platform::spawn_local(async move {
            let response = send_request(message, has_default_options, &signal).await;
            if !signal.aborted() {
                listener.emit(read(response));
            }
        });
        Self { _guard: guard }
    }
}

fn read<T: DeserializeOwned>(response: Result<JsValue, JsValue>) -> Result<T, String> {
    let response = response.map_err(|error| error.unchecked_into::<js_sys::Error>().message())?;
    serde_wasm_bindgen::from_value(response)
        .map_err(|error| format!("The checker's answer cannot be read: {error}"))
}
