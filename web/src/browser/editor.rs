//! One CodeMirror editor, through web/js/editor.ts. Places count lines and characters from 1.

use lockstep_report::Diagnostic;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::Callback;

use super::to_js;
use crate::model::Side;
use crate::model::comparison::BufferId;

#[wasm_bindgen(js_namespace = lockstepBridge)]
extern "C" {
    #[wasm_bindgen(js_name = Editor)]
    type Handle;

    #[wasm_bindgen(constructor, js_class = Editor)]
    fn new(parent: &Element, side: JsValue, edit: &Closure<dyn Fn(String)>) -> Handle;
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(method)]
    fn load(this: &Handle, buffer_id: u32, text: &str, other: &str);

    #[wasm_bindgen(method, js_name = compareWith)]
    fn compare_with(this: &Handle, other: &str);

    #[wasm_bindgen(method)]
    fn lock(this: &Handle, is_locked: bool);

    #[wasm_bindgen(method)]
    fn mark(this: &Handle, diagnostics: JsValue);

    #[wasm_bindgen(method)]
    fn jump(this: &Handle, line: u32, column: u32);

    #[wasm_bindgen(method)]
    fn destroy(this: &Handle);
}

/// An editor on the page. Dropping it removes it.
pub(crate) struct Editor {
    handle: Handle,
    _on_edit: Closure<dyn Fn(String)>,
}

impl Editor {
    pub(crate) fn new(parent: &Element, side: Side, on_edit: Callback<String>) -> Self {
        let on_edit = Closure::new(move |text| on_edit.emit(text));
        Self { handle: Handle::new(parent, to_js(&side), &on_edit), _on_edit: on_edit }
    }

    /// Replaces the text and unlocks it. Its undo history is that of `buffer`.
    pub(crate) fn load(&self, buffer: BufferId, text: &str, other: &str) {
        self.handle.load(buffer.0, text, other);
    }

    /// Marks the lines that the other version does not have.
    pub(crate) fn compare_with(&self, other: &str) {
        self.handle.compare_with(other);
    }

    pub(crate) fn lock(&self, is_locked: bool) {
        self.handle.lock(is_locked);
    }

    pub(crate) fn mark(&self, diagnostics: &[Diagnostic]) {
        self.handle.mark(to_js(&diagnostics));
    }

    pub(crate) fn jump(&self, line: u32, column: u32) {
        self.handle.jump(line, column);
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.handle.destroy();
    }
}
