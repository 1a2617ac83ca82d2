//! C text to a syntax tree, for C as gcc reads it on x86-64 Linux.
//!
//! [`decode`] makes text of a file's bytes, and [`parse`] lexes, preprocesses and parses it. An
//! error inside one top-level item stays in that item, so that the rest of a file with unknown
//! headers can still be used.
//!
//! ```
//! use lockstep_syntax::ast::{Body, Item};
//!
//! let parsed = lockstep_syntax::parse("int good() { return INT_MAX; } int bad() { return 1 }");
//! assert!(parsed.diagnostics.is_empty());
//! let Item::Function(bad) = &parsed.unit.items[1] else { panic!() };
//! let Body::Invalid(body) = &bad.body else { panic!() };
//! assert_eq!(body.diagnostic.message, "expected `;` after this statement");
//! ```

pub mod ast;
mod decode;
mod diagnostic;
mod guess;
mod headers;
mod lexer;
mod literal;
mod parser;

mod preprocess;
mod source;

pub use decode::{decode, escape_raw_bytes};
pub use diagnostic::{Diagnostic, MissingName, NameRole, Severity};
pub use guess::{HeaderDependencies, HeaderGuess};
pub use lexer::{RawToken, tokens};
pub use preprocess::{Environment, FindHeader, Include};
pub use source::{LineIndex, Position, Span};

use parser::Scopes;
use preprocess::Preprocessor;

/// The longest text that is read, in bytes.
pub const MAX_FILE_BYTES: usize = 2 << 20;

/// What [`parse`] made of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parsed {
    /// The tree. It is empty if `diagnostics` has an error.
    pub unit: ast::TranslationUnit,
    /// The warnings, then the error that invalidates the whole file, if there is one: a bad directive,
    /// an unterminated comment, unbalanced braces or a limit on size. Other errors are in the tree,
    /// with the item they invalidate.
    pub diagnostics: Vec<Diagnostic>,
    /// What the tree assumes about missing headers.
    pub header_dependencies: HeaderDependencies,
}

/// Reads a C file.
pub fn parse(text: &str) -> Parsed {
    parse_with_expressions(text, &[], Environment::default()).0
}

/// Whether a header of this name is built in, so that `<name>` never means the user's own.
pub fn is_built_in_header(name: &str) -> bool {
    headers::Header::from_name(name).is_some()
}

/// Whether a built-in header defines a macro `name`, so that it is never an external function.
pub fn is_standard_macro(name: &str) -> bool {
    headers::is_standard_macro(name)
}

/// Whether `definition` may stand in [`Environment::defines`].
///
/// # Errors
///
/// What is wrong with it, at no location.
pub fn check_define(definition: &str) -> Result<(), Diagnostic> {
    Preprocessor::new(&typed_arena::Arena::new(), Environment::default()).predefine(definition)
}

/// Reads a C file, then each of `expressions` with the macros and typedef names of the file's end.
///
/// The spans of an expression and of its error lie in that expression's own text. If the file as a
/// whole has an error, no expression is read and the list is empty.
pub fn parse_with_expressions(
    text: &str,
    expressions: &[&str],
    environment: Environment<'_>,
) -> (Parsed, Vec<Result<ast::Expr, Diagnostic>>) {
    let arena = typed_arena::Arena::new();
    let mut preprocessor = Preprocessor::new(&arena, environment);
    let scopes = Scopes::default();

    let defined = environment.defines.iter().try_for_each(|define| preprocessor.predefine(define));
    let tokens = defined.and_then(|()| preprocessor.run(text));
    let mut diagnostics = preprocessor.take_warnings();
    let mut header_dependencies = HeaderDependencies::default();
    let unit = tokens.and_then(|tokens| {
        header_dependencies = preprocessor.take_header_dependencies(&tokens);
        parser::parse_file(text, tokens, &scopes, &preprocessor.budget, &mut diagnostics)
    });
    match unit {
        Ok(mut unit) => {
            (unit.includes, unit.lacks_headers) = preprocessor.take_includes();
            let expressions = expressions
                .iter()
                .map(|text| {
                    parser::parse_expression(preprocessor.run(text)?, &scopes, &preprocessor.budget)
                })
                .collect();
            (Parsed { unit, diagnostics, header_dependencies }, expressions)
        }
        Err(error) => {
            diagnostics.push(error);
            (Parsed { diagnostics, ..Parsed::default() }, Vec::new())
        }
    }
}
