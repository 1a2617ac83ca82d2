//! Actions for declaration specifiers (C11 6.7.1 to 6.7.4), which may come in any order.

use super::Builder;
use crate::ast::*;
use crate::parser::diagnose;
use crate::parser::scopes::Meaning;
use crate::parser::terminal::standard_spelling;
use crate::{Diagnostic, headers};

/// One specifier, with its location.
pub(in crate::parser) enum Specifier {
    Modifier(usize),
    /// `int`, `unsigned` and the like.
    Keyword(usize),
    /// One that is a whole type.
    Type(usize, BaseType),
}

impl Builder<'_> {
    pub(in crate::parser) fn specifiers(
        &self,
        start: usize,
        list: Vec<Specifier>,
        end: usize,
    ) -> Result<Specifiers, Diagnostic> {
        let span = self.span(start, end);
        let attributes = self.attributes.borrow_mut().claim(start, end);
        let mut result = Specifiers {
            storage: None,
            base: BaseType::Void,
            qualifiers: Qualifiers::default(),
            attributes,
            span,
        };
        let mut keywords = Vec::new();
        let mut complete_type = None;
        for specifier in list {
            match specifier {
                Specifier::Modifier(at) => self.apply_modifier(at, &mut result)?,
                Specifier::Keyword(at) if complete_type.is_none() => {
                    keywords.push(standard_spelling(self.tokens[at].text))
                }
                Specifier::Type(at, ty) if complete_type.is_none() && keywords.is_empty() => {
                    result.qualifiers.is_atomic |= self.tokens[at].text == "_Atomic";
                    complete_type = Some(ty);
                }
                Specifier::Keyword(at) | Specifier::Type(at, _) => {
                    return Err(self.second_type(start, at));
                }
            }
        }
        result.base = complete_type.or_else(|| keyword_type(&keywords)).ok_or_else(|| {
            Diagnostic::error(span, format!("`{}` is not a type", keywords.join(" ")))
        })?;
        Ok(result)
    }

    /// The specifiers of a function that has only `modifiers`, and so returns `int`.
    pub(in crate::parser) fn implicit_int(
        &self,
        start: usize,
        mut modifiers: Vec<Specifier>,
    ) -> Result<Specifiers, Diagnostic> {
        let end = start + modifiers.len();
        modifiers.push(Specifier::Type(end, BaseType::Integer(IntegerType::Int)));
        self.specifiers(start, modifiers, end)
    }

    pub(in crate::parser) fn typedef_name(&self, at: usize) -> Specifier {
        let name = self.name(at);
        let built_in = self
            .scopes
            .meaning(&name.text)
            .is_none()
            .then(|| headers::find_typedef(&name.text, name.span));
        Specifier::Type(at, built_in.flatten().unwrap_or(BaseType::Typedef(name)))
    }

    pub(in crate::parser) fn compound_type(
        &self,
        start: usize,
        ty: BaseType,
    ) -> Result<Specifier, Diagnostic> {
        self.nest(start)?;
        Ok(Specifier::Type(start, ty))
    }

    pub(in crate::parser) fn record(
        &self,
        start: usize,
        tag: Option<usize>,
        members: Option<Vec<MemberDeclaration>>,
        end: usize,
    ) -> BaseType {
        let kind =
            if self.tokens[start].text == "union" { RecordKind::Union } else { RecordKind::Struct };
        let span = self.span(start, end);
        let mut attributes = Vec::new();
        if members.is_some() {
            attributes = self.attributes.borrow_mut().claim(start + 1, end);
            self.record_scoped_definition(start);
        }
        BaseType::Record(Box::new(RecordType {
            kind,
            tag: tag.map(|at| self.name(at)),
            members,
            attributes,
            max_member_alignment: self.tokens[end - 1].max_member_alignment,
            span,
        }))
    }

    pub(in crate::parser) fn enumeration(
        &self,
        start: usize,
        tag: Option<usize>,
        enumerators: Option<Vec<Enumerator>>,
        end: usize,
    ) -> BaseType {
        let attributes = if enumerators.is_some() {
            self.record_scoped_definition(start);
            self.attributes.borrow_mut().claim(start + 1, end)
        } else {
            vec![]
        };
        let span = self.span(start, end);
        BaseType::Enum(Box::new(EnumType {
            tag: tag.map(|at| self.name(at)),
            enumerators,
            attributes,
            span,
        }))
    }

    pub(in crate::parser) fn enumerator(&self, at: usize, value: Option<Expr>) -> Enumerator {
        self.scopes.declare(self.tokens[at].text, Meaning::Value, at);
        Enumerator { name: self.name(at), value }
    }

    /// The qualifiers among `modifiers`, which may have nothing else but the words `also_allowed`.
    pub(super) fn qualifiers(
        &self,
        modifiers: &[Specifier],
        also_allowed: &[&str],
    ) -> Result<Qualifiers, Diagnostic> {
        let mut qualifiers = Qualifiers::default();
        for token in modifiers.iter().map(|modifier| &self.tokens[modifier.location()]) {
            if !qualify(&mut qualifiers, token.text) && !also_allowed.contains(&token.text) {
                return Err(Diagnostic::error(
                    token.span,
                    format!("`{}` belongs before the type", token.text),
                ));
            }
        }
        Ok(qualifiers)
    }

    fn apply_modifier(&self, at: usize, specifiers: &mut Specifiers) -> Result<(), Diagnostic> {
        let span = self.tokens[at].span;
        let storage = match standard_spelling(self.tokens[at].text) {
            "typedef" => Storage::Typedef,
            "extern" => Storage::Extern,
            "static" => Storage::Static,
            "auto" => Storage::Auto,
            "register" => Storage::Register,
            word => {
                if !qualify(&mut specifiers.qualifiers, word) {
                    specifiers
                        .attributes
                        .push(Attribute::new(&word.trim_matches('_').to_lowercase(), span));
                }
                return Ok(());
            }
        };
        match specifiers.storage.replace(storage) {
            None => Ok(()),
            Some(_) => {
                Err(Diagnostic::error(span, "a declaration can have only one storage class"))
            }
        }
    }

    /// The error for a type at `at` in specifiers that already have one.
    fn second_type(&self, start: usize, at: usize) -> Diagnostic {
        let before = &self.tokens[start..at];
        match before.iter().rfind(|token| token.text == "}") {
            Some(brace) => {
                Diagnostic::error(diagnose::after(brace), "expected `;` after this declaration")
            }
            None => Diagnostic::error(self.tokens[at].span, "this declaration already has a type"),
        }
    }
}

impl Specifier {
    pub(super) fn location(&self) -> usize {
        let (Specifier::Modifier(at) | Specifier::Keyword(at) | Specifier::Type(at, _)) = self;
        *at
    }
}

/// Adds `word` to `qualifiers` if it is one, and says whether it is.
fn qualify(qualifiers: &mut Qualifiers, word: &str) -> bool {
    match standard_spelling(word) {
        "const" => qualifiers.is_const = true,
        "volatile" => qualifiers.is_volatile = true,
        "restrict" => qualifiers.is_restrict = true,
        "_Atomic" => qualifiers.is_atomic = true,
        _ => return false,
    }
    true
}

/// The type that a multiset of keywords names (C11 6.7.2 paragraph 2).
fn keyword_type(keywords: &[&str]) -> Option<BaseType> {
    use IntegerType::*;
    let (signs, mut rest): (Vec<&str>, Vec<&str>) =
        keywords.iter().partition(|word| word.ends_with("signed"));
    rest.sort_unstable();
    let (signed, unsigned) = match rest[..] {
        ["char"] if signs.is_empty() => (Char, Char),
        ["char"] => (SignedChar, UnsignedChar),
        ["short"] | ["int", "short"] => (Short, UnsignedShort),
        [] | ["int"] => (Int, UnsignedInt),
        ["long"] | ["int", "long"] => (Long, UnsignedLong),
        ["long", "long"] | ["int", "long", "long"] => (LongLong, UnsignedLongLong),
        ["__int128"] => (Int128, UnsignedInt128),
        _ if !signs.is_empty() => return None,
        ["void"] => return Some(BaseType::Void),
        ["_Bool"] => return Some(BaseType::Bool),
        ["_Complex"] => return Some(BaseType::Complex(FloatType::Double)),
        ["_Complex", ref real @ ..] => return float_type(real).map(BaseType::Complex),
        _ => return float_type(&rest).map(BaseType::Float),
    };
    match signs[..] {
        [] | ["signed"] => Some(BaseType::Integer(signed)),
        ["unsigned"] => Some(BaseType::Integer(unsigned)),
        _ => None,
    }
}

fn float_type(sorted_keywords: &[&str]) -> Option<FloatType> {
    match sorted_keywords {
        ["float"] => Some(FloatType::Float),
        ["double"] => Some(FloatType::Double),
        ["double", "long"] => Some(FloatType::LongDouble),
        _ => None,
    }
}
