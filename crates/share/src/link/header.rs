//! A link as bytes: one line of JSON, then the old version, then the new one, then the
//! text of each of their headers.
//!
//! The code stays outside the JSON, where escapes would only make it longer.

use lockstep_report::{Header, HeaderFiles, Headers, Options};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Error, Link, MAX_SIDE_BYTES, Mode};
use crate::fields::{self, Fields};

/// Keys, options and names may be added under one version, since a reader rejects what it does not
/// know. Any other change needs a new version, and a reader for this one.
pub(super) const VERSION: u32 = 1;

pub(super) const MAX_HEADER_BYTES: usize = 64 << 10;
pub(super) const MAX_BYTES: usize = MAX_HEADER_BYTES + 1 + 2 * MAX_SIDE_BYTES;

/// What an option is when a link leaves it out. **Never change a value here**, even when the
/// option's default changes. A new option gets a line, with the value that behaves as before.
const OMITTED_OPTIONS: &str = r#"{
    "entry": null,
    "engine": "auto",
    "ints": "c",
    "timeout": 10.0,
    "steps": null,
    "assume": [],
    "pure": [],
    "reference": false,
    "define": [],
    "refine": "eager",
    "unwind": 5,
    "domain": null,
    "match": [],
    "partition": "on",
    "widening": "equivalence",
    "window": null,
    "partition_every": 1
}"#;

/// The path and the length in bytes of each header, for the old version and for the new.
type HeaderLengths = [Vec<(String, usize)>; 2];

/// How much of an unknown name or value a message quotes.
const MAX_QUOTE_LENGTH: usize = 40;

pub(super) fn write(link: &Link) -> Result<Vec<u8>, Error> {
    check_timeout(&link.options)?;
    let (mut options, HeaderFiles { old, new }) =
        (link.options.clone(), link.options.headers.get_files());
    options.headers = Headers::default();
    let options = fields::beyond(&options, &omitted_options());
    let lengths: HeaderLengths = [old, new]
        .map(|files| files.iter().map(|file| (file.path.clone(), file.text.len())).collect());
    let entries = [
        ("old", json!(link.old.len())),
        ("options", json!(Some(options).filter(|options| !options.is_empty()))),
        ("headers", json!((!link.options.headers.has_no_files()).then_some(lengths))),
        ("view", json!(link.view)),
        ("step", json!(link.step)),
        ("point", json!(link.point)),
        ("input", json!(Some(&link.input).filter(|input| !input.is_empty()))),
        ("mode", json!(Some(link.mode).filter(|mode| *mode != Mode::None))),
        ("presented", json!(link.is_presented.then_some(true))),
    ];
    let header = Value::Object(fields::present(entries)).to_string();
    check_sizes(&header, link)?;
    let mut text = [&header, "\n", &link.old, &link.new].concat();
    text.extend(old.iter().chain(new).map(|file| &*file.text));
    Ok(text.into_bytes())
}

pub(super) fn read(bytes: &[u8]) -> Result<Link, Error> {
    let text = str::from_utf8(bytes).map_err(|_| Error::Damaged)?;
    let (line, code) = text.split_once('\n').ok_or(Error::Damaged)?;
    check_sizes(line, &Link::default())?;
    let mut header: Fields = serde_json::from_str(line).map_err(|_| Error::Damaged)?;
    let (code, files) =
        split_header_files(code, take(&mut header, "headers")?).ok_or(Error::Damaged)?;
    let old_bytes = header.remove("old").and_then(|length| length.as_u64()?.try_into().ok());
    let (old, new) = old_bytes.and_then(|at| code.split_at_checked(at)).ok_or(Error::Damaged)?;
    let mut link = Link {
        old: old.to_owned(),
        new: new.to_owned(),
        options: options(take(&mut header, "options")?)?,
        view: take(&mut header, "view")?,
        step: take(&mut header, "step")?,
        point: take(&mut header, "point")?,
        input: take(&mut header, "input")?,
        mode: take(&mut header, "mode")?,
        is_presented: take(&mut header, "presented")?,
    };
    link.options.headers = files.into();
    check_sizes(line, &link)?;
    header.iter().next().map_or(Ok(link), |(key, value)| Err(unknown(key, value)))
}

/// Splits the headers off the end of `code`, unless `lengths` do not fit it.
fn split_header_files(mut code: &str, lengths: HeaderLengths) -> Option<(&str, HeaderFiles)> {
    let (mut files, [old, new]) = (HeaderFiles::default(), lengths);
    for (lengths, files) in [(new, &mut files.new), (old, &mut files.old)] {
        for (path, length) in lengths.into_iter().rev() {
            let text;
            (code, text) = code.split_at_checked(code.len().checked_sub(length)?)?;
            files.push(Header { path, text: text.into() });
        }
        files.reverse();
    }
    Some((code, files))
}

fn take<T: DeserializeOwned + Default>(header: &mut Fields, key: &str) -> Result<T, Error> {
    let Some(value) = header.remove(key) else { return Ok(T::default()) };
    T::deserialize(&value).map_err(|_| unknown(key, &value))
}

fn options(stored: Fields) -> Result<Options, Error> {
    let parse = |fields| serde_json::from_value::<Options>(Value::Object(fields));
    let mut fields = omitted_options();
    for (name, value) in stored {
        fields.insert(name.clone(), value.clone());
        if parse(fields.clone()).is_err() {
            return Err(unknown(&name, &value));
        }
    }
    let options = parse(fields).map_err(|_| Error::Damaged)?;
    check_timeout(&options).map(|()| options)
}

fn omitted_options() -> Fields {
    serde_json::from_str(OMITTED_OPTIONS).expect("the table is a JSON object")
}

/// The checksum has held, so this is what the link's maker wrote.
fn unknown(key: &str, value: &Value) -> Error {
    let quote =
        |text: &str| text.chars().take(MAX_QUOTE_LENGTH).collect::<String>().replace('`', "'");
    Error::Newer(format!("`{}: {}`", quote(key), quote(&value.to_string())))
}

fn check_sizes(header: &str, link: &Link) -> Result<(), Error> {
    let HeaderFiles { old, new } = link.options.headers.get_files();
    let fits = header.len() <= MAX_HEADER_BYTES
        && [(&link.old, old), (&link.new, new)].iter().all(|(text, files)| {
            text.len() + files.iter().map(|file| file.text.len()).sum::<usize>() <= MAX_SIDE_BYTES
        });
    if fits { Ok(()) } else { Err(Error::TooLarge) }
}

fn check_timeout(options: &Options) -> Result<(), Error> {
    if options.timeout > 0.0 && options.timeout.is_finite() { Ok(()) } else { Err(Error::Timeout) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_has_a_frozen_value() {
        let omitted = omitted_options();
        for (name, default) in fields::from_options(&Options::default()) {
            assert!(
                omitted.contains_key(&name),
                "add `\"{name}\": {default}` to OMITTED_OPTIONS, so that links keep their meaning"
            );
        }
        assert!(options(Fields::new()).is_ok(), "an option that links rely on has gone");
    }
}
