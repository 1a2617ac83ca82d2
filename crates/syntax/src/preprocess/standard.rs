//! The macros of the compiler and of the built-in headers.

use std::rc::Rc;

use super::Preprocessor;
use super::definition::{Macro, Origin};
use crate::headers::{self, Dialect, Header, IncludedHeaders, Replacement};
use crate::lexer::{Arena, Kind, Token};
use crate::parser::{Scopes, parse_expression};
use crate::{Diagnostic, Span, ast};

/// Returns the expression for a constant such as `INT_MAX` whose header is not included.
pub(crate) fn expand_implicit_constant(name: &str, span: Span) -> Option<ast::Expr> {
    let name = if name == "nullptr" { "NULL" } else { name };
    if !headers::is_implicit_constant(name) {
        return None;
    }
    let arena = Arena::new();
    let mut preprocessor = Preprocessor::new(&arena, Default::default());
    preprocessor.included = IncludedHeaders::implicit();
    let tokens = preprocessor.expand_all(&[Token::new(Kind::Word, name, span)], span).ok()?;
    parse_expression(tokens, &Scopes::default(), &preprocessor.budget).ok()
}

impl<'a> Preprocessor<'a> {
    /// Defines the macros of `header`, which replace the file's earlier `#define` and `#undef`.
    pub(super) fn include_standard_header(&mut self, name: &str, header: Header) {
        self.file.inclusion.lacks_declarations |= !header.is_fully_modelled();
        if name == "assert.h" {
            self.are_asserts_disabled = Some(self.is_defined("NDEBUG"));
            self.record_assert_condition();
            self.macros.remove("assert");
            self.undefined.remove("assert");
        }
        if self.included.contains(header) {
            return;
        }
        // glibc reads the feature test macros once, in <features.h>.
        if self.included.find_macro("_FEATURES_H").is_none() {
            self.included = self.included.with_dialect(self.select_dialect());
        }
        let earlier = self.included;
        self.included = earlier.with_header(header);
        self.macros.retain(|_, definition| definition.origin == Origin::File);

        let names: Vec<_> = self.macros.keys().chain(&self.undefined).copied().collect();
        for name in names {
            let Some(found) = earlier.with_only_header(header).find_macro(name) else { continue };
            // Every header that needs `NULL` defines it again.
            let is_first_definition = name == "NULL" || earlier.find_macro(name).is_none();
            if found.is_guarded && self.macros.contains_key(name) {
                continue;
            }
            if is_first_definition && found.is_certain {
                self.macros.remove(name);
                self.undefined.remove(name);
            } else if is_first_definition || found.is_repeated {
                self.macros.remove(name);
                self.ambiguous.insert(name);
            }
        }
    }

    /// Returns the dialect that the feature test macros select, if the table covers it.
    fn select_dialect(&self) -> Option<Dialect> {
        let get_value = |name: &str| {
            let definition = self.macros.get(name).filter(|found| found.origin == Origin::File)?;
            Some(definition.spelling.trim_end_matches('L'))
        };
        let has_any = |names: &[&str]| names.iter().any(|name| get_value(name).is_some());
        if has_any(&["_GNU_SOURCE"]) {
            return Some(Dialect::Gnu);
        }
        if has_any(&[
            "_ISOC99_SOURCE",
            "_ISOC11_SOURCE",
            "_ISOC2X_SOURCE",
            "_LARGEFILE64_SOURCE",
            "_XOPEN_SOURCE_EXTENDED",
            "_POSIX_SOURCE",
            "__STRICT_ANSI__",
        ]) {
            return None;
        }
        let has_extensions = has_any(&["_DEFAULT_SOURCE", "_BSD_SOURCE", "_SVID_SOURCE"]);
        Some(match (get_value("_XOPEN_SOURCE"), get_value("_POSIX_C_SOURCE")) {
            (None, None) => Dialect::Default,
            (None, _) if has_extensions => Dialect::Default,
            _ if has_extensions => return None,
            (None, Some("1")) => Dialect::Posix1990,
            (None, Some("199309")) => Dialect::Posix1993,
            (None, Some("200112")) => Dialect::Posix2001,
            (None, Some("200809")) => Dialect::Posix2008,
            (Some("500"), None) => Dialect::XOpen500,
            (Some("600"), None | Some("200112")) => Dialect::XOpen600,
            (Some("700"), None | Some("200809")) => Dialect::XOpen700,
            _ => return None,
        })
    }

    /// Fails if it is not known whether gcc has a macro `name` here.
    #[inline(never)]
    pub(super) fn check_definedness_known(&self, name: &Token) -> Result<(), Diagnostic> {
        let is_overridden = self.undefined.contains(name.text)
            || self.macros.get(name.text).is_some_and(|found| found.origin == Origin::File);
        let is_uncertain =
            self.included.find_macro(name.text).is_some_and(|found| !found.is_certain);
        if self.ambiguous.contains(name.text) || (is_uncertain && !is_overridden) {
            let message = format!("it is not known whether gcc defines `{}` here", name.text);
            let help = "`#define` or `#undef` it after the last `#include`";
            return Err(Diagnostic::error(name.span, message).with_help(help));
        }
        Ok(())
    }

    /// Returns the definition of `name`, which the file has not defined, if it is to be expanded.
    ///
    /// A macro whose expansion is not modelled has none. Its token is marked instead.
    #[inline(never)]
    pub(super) fn find_standard_macro(
        &mut self,
        name: &mut Token<'a>,
    ) -> Result<Option<Rc<Macro<'a>>>, Diagnostic> {
        if self.ambiguous.contains(name.text) {
            let message = format!("it is not known how gcc defines `{}` here", name.text);
            *name = self.create_unsupported_token(name, &message);
            return Ok(None);
        }
        if self.undefined.contains(name.text) || self.nonstandard_names.contains(name.text) {
            return Ok(None);
        }
        if !headers::is_standard_macro(name.text) {
            self.nonstandard_names.insert(name.text);
            return Ok(None);
        }
        let found = self.included.find_macro(name.text).map(|found| found.replacement);
        let is_disabled_assert = name.text == "assert"
            && self.are_asserts_disabled.unwrap_or_else(|| self.is_defined("NDEBUG"));
        let replacement = match found {
            _ if is_disabled_assert => Some(Replacement::Exact("(...) ((void) (0))")),
            None => self.find_implicit_macro(name.text)?,
            found => found,
        };
        let (text, is_respelled) = match replacement {
            None => return Ok(None),
            Some(_) if found.is_none() && self.is_after_type() => {
                self.undefined.insert(name.text);
                return Ok(None);
            }
            Some(Replacement::Exact(text)) => (text, false),
            Some(Replacement::Equivalent(text)) => (text, true),
            Some(Replacement::Opaque { is_function_like }) => {
                if !is_function_like || self.is_at_parenthesis()? {
                    self.mark_opaque_macro(name);
                }
                return Ok(None);
            }
        };
        let mut tokens = self.tokenize(text, name.span)?;
        tokens.iter_mut().for_each(|token| token.is_respelled = is_respelled);
        let definition = Rc::new(Macro::parse(&tokens, Origin::Headers)?);
        if found.is_some() {
            self.macros.insert(name.text, Rc::clone(&definition));
        }
        Ok(Some(definition))
    }

    /// Lowering knows a lower-case name such as `errno` or `isdigit`, or else rejects it.
    fn mark_opaque_macro(&self, name: &mut Token<'a>) {
        let is_defined_by = |header| {
            let header = Header::from_name(header).filter(|&header| self.included.contains(header));
            header.and_then(|header| self.included.with_only_header(header).find_macro(name.text))
        };
        // Under <tgmath.h>, `sqrt` is not the function of that name.
        let is_type_generic = is_defined_by("tgmath.h").is_some()
            && IncludedHeaders::implicit().find_macro(name.text).is_none();
        if name.text.starts_with(char::is_lowercase) && !is_type_generic {
            name.is_respelled = true;
        } else {
            let message = format!("the standard macro `{}` is not supported", name.text);
            *name = self.create_unsupported_token(name, &message);
        }
    }

    /// Returns the replacement of a macro that works without its header, but that the parser cannot
    /// resolve as a constant. As in gcc, it is undefined in a condition or a stringified argument.
    fn find_implicit_macro(&mut self, name: &str) -> Result<Option<Replacement>, Diagnostic> {
        let is_format = name.starts_with("PRI") || name.starts_with("SCN");
        let takes_arguments = name.contains("INT") && name.ends_with("_C")
            || matches!(name, "static_assert" | "offsetof" | "va_arg" | "alignas" | "alignof");
        if self.is_isolated() || !(is_format || takes_arguments && self.is_at_parenthesis()?) {
            return Ok(None);
        }
        Ok(IncludedHeaders::implicit().find_macro(name).map(|found| found.replacement))
    }
}
