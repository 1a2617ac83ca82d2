//! The `//! key: value` lines at the head of a block.
//!
//! The keys and their types are read off the serialised form of [`Options`], so a new option is a
//! new key with no change here.

use lockstep_report::{Header, HeaderFiles, Options};
use serde_json::{Map, Value};

use crate::{Error, Example, display};

/// The latest version of the block's format.
const FORMAT: u32 = 1;

/// The keys that are neither options nor about the display.
const RESERVED_KEYS: [&str; 2] = ["expect", "format"];

/// One `//! key: value` line.
pub(crate) struct Setting<'a> {
    line: u32,
    pub(crate) key: &'a str,
    value: &'a str,
}

impl<'a> Setting<'a> {
    pub(crate) fn parse(line: u32, text: &'a str) -> Option<Self> {
        let (key, value) = text.trim_start().strip_prefix("//!")?.split_once(':')?;
        Some(Self { line, key: key.trim(), value: value.trim() })
    }

    pub(crate) fn is_known(&self) -> bool {
        is_key(self.key)
    }

    fn error(&self, message: String) -> Error {
        Error { line: self.line, message }
    }
}

/// An example with no code yet, and all that a block's settings ask for.
pub(crate) fn apply(settings: &[Setting<'_>]) -> Result<Example, Error> {
    // A later format may have keys of its own, and its number explains them best.
    settings.iter().filter(|setting| setting.key == "format").try_for_each(check_format)?;
    let mut example = Example::default();
    for (index, setting) in settings.iter().enumerate() {
        let Setting { key, value, .. } = *setting;
        if !is_list(key) && settings[..index].iter().any(|earlier| earlier.key == key) {
            return Err(setting.error(format!("`{key}` is given twice")));
        }
        set(&mut example, key, value).map_err(|reason| setting.error(reason))?;
    }
    Ok(example)
}

pub(crate) fn set(example: &mut Example, key: &str, value: &str) -> Result<(), String> {
    if !is_key(key) {
        return Err(format!("unknown key `{key}`; the keys are {}", get_keys().join(", ")));
    }
    if value.is_empty() {
        return Err(format!("`{key}` needs a value"));
    }
    let format_error = |reason| format!("`{key}` cannot be `{value}`: {reason}");
    match key {
        "format" => {}
        "expect" => example.expect = Some(value.parse()?),
        _ if display::KEYS.contains(&key) => {
            example.display.set(key, value).map_err(format_error)?
        }
        _ => {
            let field = key.replace('-', "_");
            example.options = with_field(&example.options, &field, value).map_err(format_error)?;
        }
    }
    Ok(())
}

/// Whether a block may have a setting of this name.
pub fn is_key(name: &str) -> bool {
    get_keys().iter().any(|key| key == name)
}

/// Whether the setting of this name may repeat.
pub fn is_list(key: &str) -> bool {
    serialize_fields(&Options::default()).get(&key.replace('-', "_")).is_some_and(Value::is_array)
}

fn check_format(setting: &Setting<'_>) -> Result<(), Error> {
    match setting.value.parse::<u32>() {
        Ok(1..=FORMAT) => Ok(()),
        Ok(later @ 1..) => Err(setting.error(format!(
            "this block is in format {later}, and this Lockstep reads format {FORMAT}; \
             use a newer Lockstep"
        ))),
        _ => Err(setting.error(format!("`format` is the version of the block's format: {FORMAT}"))),
    }
}

/// `options` with one field set, or extended if it is a list.
fn with_field(options: &Options, field: &str, text: &str) -> Result<Options, String> {
    let try_value = |value: Value| {
        let mut fields = serialize_fields(options);
        match fields.get_mut(field) {
            Some(Value::Array(list)) => list.push(value),
            _ => drop(fields.insert(field.to_owned(), value)),
        }
        serde_json::from_value::<Options>(Value::Object(fields))
    };
    let options = try_value(text.into()).or_else(|error| {
        // The field is not a text, so it is a number, a flag or a JSON object, or else one of a few names.
        let scalar = serde_json::from_str::<Value>(text).ok();
        let scalar =
            scalar.filter(|value| value.is_number() || value.is_boolean() || value.is_object());
        scalar.and_then(|value| try_value(value).ok()).ok_or_else(|| format_expected(&error))
    })?;
    if options.timeout > 0.0 { Ok(options) } else { Err("expected a positive number".into()) }
}

/// What serde expected, without the names of Rust's types.
pub(crate) fn format_expected(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let expected_value =
        match message.rsplit_once(", expected ").map_or("", |(_, expected_value)| expected_value) {
            "f64" => "a number",
            "u32" | "u64" => "a whole number, not negative",
            "struct HeaderFiles" => {
                r#"JSON such as `{"old": [{"path": "a.h", "text": "…"}], "new": []}`"#
            }
            "" => "another value",
            names => names,
        };
    format!("expected {expected_value}")
}

fn get_keys() -> Vec<String> {
    // These are serialised only when they are set.
    let mut options = Options::default();
    options.reference = true;
    let header = Header { path: String::new(), text: String::new() };
    options.headers = HeaderFiles { old: vec![header], new: Vec::new() }.into();
    let options = serialize_fields(&options).into_iter().map(|(name, _)| name.replace('_', "-"));
    let others = RESERVED_KEYS.into_iter().chain(display::KEYS).map(String::from);
    let mut keys: Vec<_> = options.chain(others).collect();
    keys.sort();
    keys
}

fn serialize_fields(options: &Options) -> Map<String, Value> {
    match serde_json::to_value(options) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("options are a struct of plain data"),
    }
}
