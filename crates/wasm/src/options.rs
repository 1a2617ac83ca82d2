//! Reads the options of a request strictly.
//!
//! serde-wasm-bindgen asks an object only for the fields that it knows. A mistyped `asume` would
//! pass unseen, and the report would answer another question than the one that was meant.

use js_sys::{Array, Object};
use lockstep::Options;
use serde::de::Error;
use serde::de::value::{self, MapDeserializer};
use serde::{Deserialize, Deserializer};
use serde_wasm_bindgen::{from_value, preserve};
use wasm_bindgen::{JsCast, JsValue};

pub(crate) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Options, D::Error> {
    let given: Object = preserve::deserialize(deserializer)?;
    for entry in Object::entries(&given).iter() {
        check(entry.unchecked_ref()).map_err(D::Error::custom)?;
    }
    from_value(given.into()).map_err(D::Error::custom)
}

/// Reads one `[name, value]` alone, so that the message can name it.
fn check(entry: &Array) -> Result<(), String> {
    let name = entry.get(0).as_string().unwrap_or_default();
    let probe = MapDeserializer::<_, value::Error>::new([(name.as_str(), ())].into_iter());
    if let Err(error) = Options::deserialize(probe)
        && let Some(rest) = error.to_string().strip_prefix("unknown field")
    {
        return Err(format!("unknown option{rest}"));
    }
    let alone = Object::from_entries(&Array::of1(entry)).unwrap_or_default();
    match from_value::<Options>(alone.into()) {
        Ok(options) if options.timeout > 0.0 => Ok(()),
        Ok(_) => Err("bad option `timeout`: expected a positive number of seconds".into()),
        Err(error) => Err(format!("bad option `{name}`: {}", message_of(error))),
    }
}

pub(crate) fn message_of(error: serde_wasm_bindgen::Error) -> String {
    JsValue::from(error).unchecked_into::<js_sys::Error>().message().into()
}
