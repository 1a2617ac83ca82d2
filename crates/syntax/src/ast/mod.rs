//! The syntax tree of a preprocessed C file: plain owned data, with a span on every node.
//!
//! Invariants:
//! - The tree may be walked by recursion. What is long in real code is flat here (operator chains,
//!   `else if` chains, labels), and the rest nests at most [`MAX_NESTING`] deep.
//! - The typedefs and macros of the standard headers are already replaced: `size_t` is a
//!   [`BaseType::Integer`], and `NULL` a cast of 0. A [`BaseType::Typedef`] always names a typedef
//!   of the file that is in scope.
//! - Library functions, `__func__` and lower-case macros such as `assert`, `errno`, `stdin` and
//!   `isnan` are undeclared identifiers. `NAN`, `INFINITY` and `HUGE_VAL` are `__builtin_nanf("")`,
//!   `__builtin_inff()` and `__builtin_inf()`.
//! - A statement is inside a [`Block`] of its own wherever the end of its scope can be observed.
//! - Nothing is type checked.

mod declaration;
mod expression;
mod statement;

pub use declaration::*;
pub use expression::*;
pub use statement::*;

use crate::{Diagnostic, Span};

/// How deep statements, expressions, initialisers and types may nest, all together. A control
/// statement and its braces count as one level.
pub const MAX_NESTING: u32 = 256;

/// A whole file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TranslationUnit {
    /// The top-level items, in order.
    pub items: Vec<Item>,
    /// The `#include` directives that brought in the user's own headers. All that came from one has
    /// its span.
    pub includes: Vec<Span>,
    /// Whether it includes a header that is missing, or built in without its types, so that names
    /// may be unknown for that reason.
    pub lacks_headers: bool,
}

/// Something at file scope.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// Variables, prototypes, typedefs or tags.
    Declaration(Declaration),
    /// A function with its body.
    Function(FunctionDefinition),
    /// `_Static_assert(...);`
    StaticAssert(StaticAssert),
    /// A declaration, or a function's head, that could not be read.
    Invalid(InvalidItem),
}

/// A function with its body.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionDefinition {
    /// The specifiers of the result. They say `int` where the source says nothing, as in
    /// `main() {}`.
    pub specifiers: Specifiers,
    /// It has a name, and its last derivation is a [`Derived::Function`].
    pub declarator: Declarator,
    /// Whether it declares its parameters after the parentheses, and so is not a prototype.
    pub is_old_style: bool,
    /// The body.
    pub body: Body,
    /// From the first specifier to the closing brace.
    pub span: Span,
}

/// The body of a function.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// It was read.
    Block(Block),
    /// It has a syntax error, which matters only if the function is needed.
    Invalid(Unreadable),
}

/// A top-level item that could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct InvalidItem {
    /// The error, and the identifiers of the whole item.
    pub text: Unreadable,
    /// The functions, variables, typedefs and enumeration constants that it appears to declare. A
    /// use of one of them should be rejected with the item's error, not taken as external.
    pub declares: Vec<Name>,
    /// The tags of the structs, unions and enumerations that it appears to define.
    pub tags: Vec<Name>,
    /// Whether it appears to define a function.
    pub is_function: bool,
}

/// What is known of a stretch of text with a syntax error.
#[derive(Clone, Debug, PartialEq)]
pub struct Unreadable {
    /// The first error in it.
    pub diagnostic: Diagnostic,
    /// Each identifier in it after preprocessing, once: all that it could call or write by name.
    pub mentions: Vec<Name>,
    /// The whole stretch.
    pub span: Span,
}

/// An identifier at a location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// Its spelling.
    pub text: String,
    /// Its location.
    pub span: Span,
}
