//! What only a teacher needs, as a module of its own, so that neither the page nor the engine grows.
//!
//! Structured values cross as JSON text. The other end is web/js/teaching-module.ts.
#![cfg(target_arch = "wasm32")]

use lockstep_grading::{Scheduler, TaskResult, format_csv};
use lockstep_report::Options;
use lockstep_share::link::{Link, View};
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// A [`Scheduler`], whose methods of the same names these are.
#[wasm_bindgen]
pub struct Grader(Scheduler);

#[wasm_bindgen]
#[allow(missing_docs)]
impl Grader {
    #[wasm_bindgen(constructor)]
    pub fn new(paths: Vec<String>, options: &str) -> Result<Self, JsError> {
        Ok(Self(Scheduler::new(paths, parse_options(options)?)))
    }

    pub fn list_paths(&self) -> Vec<String> {
        self.0.list_paths().map(String::from).collect()
    }

    pub fn reject_submission(&mut self, index: usize, message: String) {
        self.0.reject_submission(index, message);
    }

    pub fn take_task(&mut self) -> Option<String> {
        self.0.take_task().map(to_json)
    }

    pub fn record_result(&mut self, id: usize, result: &str) -> Option<usize> {
        let to_crash =
            |error| TaskResult::Crash(format!("the engine's result cannot be read: {error}"));
        self.0.record_result(id, serde_json::from_str(result).unwrap_or_else(to_crash))
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub fn get_reference_error(&self) -> Option<String> {
        self.0.get_reference_error().map(to_json)
    }

    pub fn get_row(&self, index: usize) -> Option<String> {
        self.0.get_row(index).map(to_json)
    }

    pub fn collect_grades(&self) -> String {
        to_json(self.0.collect_grades())
    }

    pub fn format_csv(&self) -> String {
        format_csv(&self.0.collect_grades())
    }

    pub fn export_tests(&self) -> String {
        to_json(self.0.export_tests())
    }
}

/// The text of a C file, as the command decodes it.
#[wasm_bindgen]
pub fn decode_source(bytes: &[u8]) -> String {
    lockstep_syntax::decode(bytes)
}

/// The fragment that opens a submission against the reference, with `input` in the Run view.
#[wasm_bindgen]
pub fn create_fragment(
    old: String,
    new: String,
    options: &str,
    input: String,
) -> Result<String, JsError> {
    let mut options = parse_options(options)?;
    options.reference = true;
    let view = (!input.is_empty()).then_some(View::Run);
    // The editors know only `\n`.
    let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n").replace('\r', "\n"));
    Ok(Link { old, new, options, view, input, ..Link::default() }.to_fragment()?)
}

/// The fragment of the lesson in a Markdown text.
#[wasm_bindgen]
pub fn read_lesson(markdown: &str) -> Result<String, JsError> {
    Ok(lockstep_examples::read_lesson(markdown)?.to_fragment()?)
}

fn parse_options(json: &str) -> Result<Options, JsError> {
    // By way of a value, so that a message has no line and column.
    let options: Options = serde_json::from_value(serde_json::from_str(json)?)?;
    if options.timeout > 0.0 {
        Ok(options)
    } else {
        Err(JsError::new("`timeout` must be a positive number of seconds"))
    }
}

fn to_json(value: impl Serialize) -> String {
    serde_json::to_string(&value).expect("the value is plain data")
}
