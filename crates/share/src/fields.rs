//! Options as named values, so that a new option needs no new code to be written down.

use lockstep_report::Options;
use serde_json::{Map, Value};

/// Options by the names of their JSON form.
pub(crate) type Fields = Map<String, Value>;

/// Every option.
pub(crate) fn from_options(options: &Options) -> Fields {
    match serde_json::to_value(options) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("options are a struct of plain data"),
    }
}

/// The options that `defaults` does not imply.
pub(crate) fn beyond(options: &Options, defaults: &Fields) -> Fields {
    let mut fields = from_options(options);
    fields.retain(|name, value| defaults.get(name) != Some(value));
    fields
}

/// The entries that are not null.
pub(crate) fn present(entries: impl IntoIterator<Item = (&'static str, Value)>) -> Fields {
    let mut fields = Fields::new();
    for (name, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
        fields.insert(name.into(), value);
    }
    fields
}
