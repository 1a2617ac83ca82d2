//! Parses both versions, with the macros and headers that the user supplies.

use std::cell::RefCell;

use lockstep_ir::{Side, Sides};
use lockstep_report::{Diagnostic, Headers, Include};
use lockstep_syntax::{self as syntax, Environment, FindHeader, LineIndex, Parsed, ast};

use crate::Request;
use crate::diagnostic::{in_options, source_of};

/// One version, with what it was read from and with.
pub(crate) struct Version {
    pub(crate) parsed: Parsed,
    /// The assumptions, as its macros and typedefs read them.
    pub(crate) conditions: Vec<Result<ast::Expr, syntax::Diagnostic>>,
    /// The texts of the user's headers that it includes.
    pub(crate) headers: Vec<String>,
}

pub(crate) fn both(sources: Sides<&str>, request: &Request) -> Result<Sides<Version>, Diagnostic> {
    let defines = request.define.iter().try_for_each(|define| syntax::check_define(define));
    defines.map_err(|error| in_options(&error))?;
    Ok(Sides::from_fn(|side| one(side, sources[side], request)))
}

fn one(side: Side, text: &str, request: &Request) -> Version {
    let conditions: Vec<_> = request.assume.iter().map(String::as_str).collect();
    let headers = RefCell::new(Vec::new());
    let texts = &headers;
    let find_header = request.headers.and_then(Headers::finder).map(|find| {
        move |syntax::Include { name, is_quoted, within }: syntax::Include<'_>| {
            let mut include = Include::default();
            include.version = source_of(side);
            (include.name, include.is_quoted, include.within) = (name, is_quoted, within);
            let header = find(&include)?;
            texts.borrow_mut().extend(header.iter().map(|header| header.text.clone()));
            Ok(header.map(|header| (header.path, header.text)))
        }
    });
    let find_header = find_header.as_ref().map(|find| find as FindHeader<'_>);
    let environment = Environment { defines: request.define, find_header, budget: request.budget };
    let (parsed, conditions) = syntax::parse_with_expressions(text, &conditions, environment);
    Version { parsed, conditions, headers: headers.take() }
}

/// Says of each error at an `#include` that the directive itself is not at fault.
pub(crate) fn add_missing_header_help(
    errors: &mut [Diagnostic],
    side: Side,
    tree: &ast::TranslationUnit,
    lines: &LineIndex,
) {
    for error in
        errors.iter_mut().filter(|error| error.file == source_of(side) && error.has_place())
    {
        if tree.includes.iter().any(|include| lines.line(include.start) == error.line) {
            error.message.insert_str(0, "in this header: ");
            let help = "to see the line, check the header against itself";
            error.help.get_or_insert_with(|| help.into());
        }
    }
}
