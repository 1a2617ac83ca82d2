//! Text into and out of the page: files and the clipboard.

use gloo_timers::callback::Timeout;
use js_sys::{Array, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, FileList, HtmlElement, Url};
use yew::Callback;

use super::{to_js, window};
use crate::model::import::File;

/// Long enough for any browser to have begun a download.
const DOWNLOAD_MILLIS: u32 = 60_000;

// web/js/page.ts loads these on demand.
#[wasm_bindgen(js_namespace = lockstepBridge)]
extern "C" {
    #[wasm_bindgen(catch, js_name = readLesson)]
    async fn parse_lesson(markdown: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch, js_name = downloadZip)]
    async fn save_zip(name: &str, files: JsValue) -> Result<JsValue, JsValue>;
}

/// The fragment of the lesson in `markdown`, or why there is none.
pub(crate) async fn read_lesson(markdown: &str) -> Result<String, String> {
    let fragment = parse_lesson(markdown).await.map_err(get_error_message)?;
    Ok(fragment.as_string().unwrap_or_default())
}

/// Offers an archive of `files`, each a name and a text.
pub(crate) fn download_zip(
    name: &'static str,
    files: &[(String, String)],
    on_error: Callback<String>,
) {
    let files = to_js(&files);
    yew::platform::spawn_local(async move {
        if let Err(error) = save_zip(name, files).await {
            on_error.emit(format!("`{name}` was not written: {}", get_error_message(error)));
        }
    });
}

fn get_error_message(error: JsValue) -> String {
    error.unchecked_into::<js_sys::Error>().message().into()
}

/// Whether the text is now on the clipboard.
pub(crate) async fn copy(text: &str) -> bool {
    let navigator = window().navigator();
    // A page that came over plain HTTP has no clipboard.
    Reflect::has(&navigator, &"clipboard".into()).unwrap_or(false)
        && JsFuture::from(navigator.clipboard().write_text(text)).await.is_ok()
}

/// Offers the text as a file of this name.
pub(crate) fn download(name: &str, text: &str) {
    let start = || -> Result<(), JsValue> {
        let blob = Blob::new_with_str_sequence(&Array::of1(&text.into()))?;
        let address = Url::create_object_url_with_blob(&blob)?;
        let link = window().document().ok_or(JsValue::NULL)?.create_element("a")?;
        link.set_attribute("href", &address)?;
        link.set_attribute("download", name)?;
        link.unchecked_ref::<HtmlElement>().click();
        Timeout::new(DOWNLOAD_MILLIS, move || drop(Url::revoke_object_url(&address))).forget();
        Ok(())
    };
    start().expect("a document can make a link");
}

/// The files of a list, which a drop empties as soon as its event is over.
pub(crate) fn files_of(list: Option<FileList>) -> Vec<web_sys::File> {
    list.map_or(Vec::new(), |list| (0..list.length()).filter_map(|at| list.get(at)).collect())
}

/// The text of a file, or else why there is none.
pub(crate) async fn read(file: &web_sys::File) -> Result<File, String> {
    let (name, limit) = (file.name(), lockstep_share::link::MAX_SIDE_BYTES);
    if file.size() > limit as f64 {
        return Err(format!("`{name}` is too large: a file may have up to {} MB.", limit >> 20));
    }
    let buffer = JsFuture::from(file.array_buffer()).await;
    let text = buffer.ok().and_then(|buffer| decode(&Uint8Array::new(&buffer).to_vec()));
    let text = text.ok_or_else(|| format!("`{name}` cannot be read as text."))?;
    Ok(File { name, text, modified: file.last_modified() })
}

/// The editors know only `\n`, and lines must count alike there and in a report.
fn decode(bytes: &[u8]) -> Option<String> {
    let text = lockstep_syntax::decode(bytes);
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads `files` in order, up to the first that cannot be read.
pub(crate) async fn read_files(files: &[web_sys::File]) -> Result<Vec<File>, String> {
    let mut texts = Vec::new();
    for file in files {
        texts.push(read(file).await?);
    }
    Ok(texts)
}
