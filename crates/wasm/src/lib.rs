//! Lockstep in a worker: a thin adapter that gives the facade a clock and a way to report.
//!
//! Each request is answered with any number of `progress` messages and one `report`, `answer`,
//! `yielded` or `refused`. The worker hears nothing while it checks, so only the time-out, the
//! memory limit, the end of its time slice or `terminate` ends a check early. The other end is
//! web/js/checker.ts.
#![cfg(target_arch = "wasm32")]

mod options;

use js_sys::{Function, JSON};
use lockstep::{
    Diagnostic, Fixpoint, MEMORY_LIMIT, Monitor, Options, PathSummaries, ProgramLine, Replay,
    Report, Stop,
};
use lockstep_grading::{ReplayResult, TestInput};
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = performance)]
extern "C" {
    fn now() -> f64;
}

/// Answers one request through `port`.
#[wasm_bindgen]
pub fn answer(message: JsValue, port: &Function) {
    console_error_panic_hook::set_once();
    let Envelope { id } = from_value(message.clone()).expect("every request has an id");
    let reply = match from_value::<Request>(message) {
        Ok(request) => reply(id, &request, port),
        Err(error) => Reply::Refused { id, reason: options::message_of(error) },
    };
    post(port, &reply);
}

/// The part of a request that is read first, so that a malformed one can still be answered.
#[derive(Deserialize)]
struct Envelope {
    id: u32,
}

#[derive(Deserialize)]
struct Request {
    old: String,
    new: String,
    #[serde(default, deserialize_with = "options::read")]
    options: Options,
    #[serde(default)]
    ask: RequestKind,
    /// The input to run, as it was typed, or the function whose paths are requested.
    #[serde(default)]
    subject: String,
    /// The witnesses of other submissions, to replay.
    #[serde(default)]
    inputs: Vec<TestInput>,
    /// Whether to replay them on the old version alone.
    #[serde(default, rename = "alone")]
    is_alone: bool,
    /// The milliseconds after which a check gives way to those that wait, if any do.
    turn: Option<f64>,
}

/// What is requested of a pair. The facade bounds the work of all but a check.
#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RequestKind {
    #[default]
    Check,
    Run,
    Program,
    Lines,
    Test,
    Fixpoint,
    Paths,
    Replay,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Response {
    Replay(Box<Replay>),
    Text(String),
    Lines(Vec<ProgramLine>),
    Fixpoint(Fixpoint),
    Paths(PathSummaries),
    Failures(ReplayResult),
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Reply {
    Progress { id: u32, report: Report },
    Report { id: u32, report: Report },
    Answer { id: u32, answer: Response },
    Yielded { id: u32 },
    Refused { id: u32, reason: String },
}

fn reply(id: u32, request: &Request, port: &Function) -> Reply {
    let Request { old, new, options, ask, subject, inputs, is_alone, turn } = request;
    let answer: Result<_, Vec<Diagnostic>> = match ask {
        RequestKind::Check => {
            let stopwatch = Stopwatch::start(id, port, options.timeout, *turn);
            let report = lockstep::check_with(old, new, options, &stopwatch);
            return match report.stats.stop {
                Some(Stop::Cancelled) => Reply::Yielded { id },
                _ => Reply::Report { id, report: stopwatch.stamp(report) },
            };
        }
        RequestKind::Run => {
            Ok(Response::Replay(Box::new(lockstep::run(old, new, options, subject))))
        }
        RequestKind::Program => {
            lockstep::correlating_program(old, new, options).map(Response::Text)
        }
        RequestKind::Lines => lockstep::correlating_lines(old, new, options).map(Response::Lines),
        RequestKind::Test => lockstep::c_test(old, new, options, subject).map(Response::Text),
        RequestKind::Fixpoint => lockstep::fixpoint(old, new, options).map(Response::Fixpoint),
        RequestKind::Replay => {
            let stopwatch = Stopwatch::start(id, port, options.timeout, None);
            let new = (!is_alone).then_some(new.as_str());
            Ok(Response::Failures(lockstep::replay_inputs(old, new, options, inputs, &stopwatch)))
        }
        RequestKind::Paths => {
            lockstep::path_summaries(old, new, options, subject).map(Response::Paths)
        }
    };
    match answer {
        Ok(answer) => Reply::Answer { id, answer },
        Err(errors) => {
            let reason = errors.into_iter().next().unwrap_or_default().message;
            Reply::Refused { id, reason }
        }
    }
}

/// Times one request.
struct Stopwatch<'a> {
    id: u32,
    port: &'a Function,
    started: f64,
    allowed_millis: f64,
    time_slice_millis: f64,
    /// Memory is never given back, so what an earlier check left is allowed too.
    allowed_bytes: usize,
}

impl<'a> Stopwatch<'a> {
    fn start(
        id: u32,
        port: &'a Function,
        timeout_seconds: f64,
        time_slice_millis: Option<f64>,
    ) -> Self {
        let time_slice_millis = time_slice_millis.unwrap_or(f64::INFINITY);
        let allowed_bytes = MEMORY_LIMIT.max(memory_bytes());
        let allowed_millis = timeout_seconds * 1000.0;
        Self { id, port, started: now(), allowed_millis, time_slice_millis, allowed_bytes }
    }

    fn millis(&self) -> f64 {
        now() - self.started
    }

    fn stamp(&self, mut report: Report) -> Report {
        report.stats.millis = self.millis();
        report
    }
}

impl Monitor for Stopwatch<'_> {
    fn interrupt(&self) -> Option<Stop> {
        if memory_bytes() > self.allowed_bytes {
            return Some(Stop::Memory);
        }
        let millis = self.millis();
        if millis >= self.allowed_millis {
            return Some(Stop::Timeout);
        }
        (millis >= self.time_slice_millis).then_some(Stop::Cancelled)
    }

    fn progress(&self, partial: &Report) {
        post(self.port, &Reply::Progress { id: self.id, report: self.stamp(partial.clone()) });
    }
}

fn memory_bytes() -> usize {
    const PAGE_BYTES: usize = 1 << 16;
    core::arch::wasm32::memory_size::<0>().saturating_mul(PAGE_BYTES)
}

/// Posts the parsed JSON of `reply`. Assigning its keys one by one would lose an input `__proto__`.
fn post(port: &Function, reply: &Reply) {
    let json = serde_json::to_string(reply).expect("a reply is plain data");
    let message = JSON::parse(&json).expect("serde_json writes valid JSON");
    port.call1(&JsValue::UNDEFINED, &message).expect("plain data can be cloned");
}
