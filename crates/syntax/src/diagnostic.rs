//! Errors and warnings about the user's text, as plain data. Drawing them is the caller's job.

use crate::Span;

/// A message about a location in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether the text can still be used.
    pub severity: Severity,
    /// The location. It is empty where something is missing.
    pub span: Span,
    /// What is wrong: lower case, no full stop, code in backticks.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Whether the text is valid C that is not modelled, rather than a mistake.
    pub is_unsupported: bool,
    /// The name that it is about, if a header that is missing could declare that.
    pub missing: Option<Box<MissingName>>,
}

/// A name that the text uses and does not declare.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MissingName {
    /// The name.
    pub name: String,
    /// What it is used as.
    pub role: NameRole,
}

/// What a [`MissingName`] is used as.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NameRole {
    /// A typedef name, with the type that such a name stands for in most projects.
    Type(Option<String>),
    /// The tag of a struct whose definition is needed.
    Struct,
    /// A macro among the specifiers of a declaration, as in `API int f()`.
    Specifier,
    /// An operand.
    Value,
}

/// How bad a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// The text it points at has no meaning.
    Error,
    /// The text has a meaning, though perhaps not the intended one.
    Warning,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            span,
            message: message.into(),
            help: None,
            is_unsupported: false,
            missing: None,
        }
    }

    /// A warning at `span`.
    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    /// Records that a declaration of `name` would remove the error.
    #[must_use]
    pub fn with_missing(self, name: &str, role: NameRole) -> Diagnostic {
        Diagnostic { missing: Some(Box::new(MissingName { name: name.to_owned(), role })), ..self }
    }

    /// Adds advice on what to do.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

impl From<lockstep_budget::Exhausted> for Diagnostic {
    fn from(_: lockstep_budget::Exhausted) -> Self {
        Self::error(Span::default(), "the budget was exhausted before the file was read")
    }
}
