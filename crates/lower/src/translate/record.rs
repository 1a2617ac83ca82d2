//! Structs, unions and enumerations, and their tags (C11 6.7.2.1 to 6.7.2.3).

use std::collections::BTreeSet;

use lockstep_ir::{IntType, StructId};
use lockstep_syntax::ast::{
    Attribute, BaseType, EnumType, Enumerator, Expr, Field, MemberDeclaration, Name, RecordKind,
    RecordType, Specifiers,
};

use super::Lowerer;
use super::attribute::{self, AttributeTarget};
use super::scope::{Symbol, Tag};
use crate::diagnostic::{LowerResult, SharedDiagnostic, error, unsupported_error};
use crate::layout::{Layout, LayoutBuilder, Packing};
use crate::types::{Kind, Length, Type, UNSIGNED_INT};

impl Lowerer<'_, '_> {
    /// A definition that has an error still gives a type, which may be pointed at.
    pub(super) fn record_type(&mut self, record: &RecordType) -> LowerResult<Type> {
        if let Some(Tag::Unsupported(diagnostic)) =
            record.tag.as_ref().and_then(|tag| self.lookup_tag(&tag.text))
        {
            return Ok(Kind::Unsupported(diagnostic.clone()).into());
        }
        let id = self.record_id(record)?;
        if let Some(members) = &record.members {
            let layout = self.layout(record, members);
            if let (true, Some(tag)) = (self.unit.records.is_defined(id), &record.tag) {
                return Err(defined_twice(tag));
            }
            for member in
                layout.iter().filter(|layout| layout.is_union).flat_map(|layout| &layout.members)
            {
                self.record_reinterpretation(&member.ty);
            }
            self.unit.records.define(id, layout);
        }
        Ok(Kind::Struct(id).into())
    }

    /// `struct tag;` alone declares a new type in its block (C11 6.7.2.3p7).
    pub(super) fn hide_outer_tag(&mut self, record: &RecordType) {
        if let Some(tag) = &record.tag
            && !self.innermost().tags.contains_key(&tag.text)
        {
            let id = self.unit.records.declare(format!("{} {}", keyword(record), tag.text));
            self.innermost().tags.insert(tag.text.clone(), Tag::Record(record.kind, id));
        }
    }

    fn record_id(&mut self, record: &RecordType) -> LowerResult<StructId> {
        let keyword = keyword(record);
        let Some(tag) = &record.tag else {
            return Ok(self.unit.records.declare(format!("{keyword} {{...}}")));
        };
        let earlier = match record.members {
            Some(_) => self.innermost().tags.get(&tag.text),
            None => self.lookup_tag(&tag.text),
        };
        match earlier {
            Some(&Tag::Record(kind, id)) if kind == record.kind => Ok(id),
            Some(_) => Err(error(tag.span, format!("`{}` is not a {keyword}", tag.text))),
            None => {
                let id = self.unit.records.declare(format!("{keyword} {}", tag.text));
                // A tag that a prototype mentions first is meant to be the file's.
                let is_mention = self.in_prototype && record.members.is_none();
                let scope = if is_mention { &mut self.unit.file_scope } else { self.innermost() };
                scope.tags.insert(tag.text.clone(), Tag::Record(record.kind, id));
                Ok(id)
            }
        }
    }

    /// Every member is read even after an error, as it may define tags and constants.
    fn layout(
        &mut self,
        record: &RecordType,
        members: &[MemberDeclaration],
    ) -> LowerResult<Layout> {
        let mut layout = LayoutBuilder::new(record.kind == RecordKind::Union);
        let own_packing = attribute::get_packing(&record.attributes);
        let packing = Packing {
            is_packed: own_packing.as_ref().is_ok_and(|packing| packing.is_packed),
            min_alignment: None,
            max_alignment: record.max_member_alignment.map(u64::from),
        };
        let mut names = BTreeSet::new();
        let mut outcome = Ok(());
        for member in members {
            let added = match member {
                MemberDeclaration::StaticAssert(assertion) => self.static_assert(assertion),
                MemberDeclaration::Fields { specifiers, fields } => {
                    let mut declared =
                        fields.iter().filter_map(|field| field.declarator.name.as_ref());
                    match declared.find(|name| !names.insert(&name.text)) {
                        Some(name) => Err(super::scope::redeclared(name, None)),
                        None => self.add_members(&mut layout, specifiers, fields, packing),
                    }
                }
            };
            outcome = outcome.and(added);
        }
        outcome?;
        let layout = layout.finish(&self.unit.records, own_packing?.min_alignment, record.span)?;

        Ok(layout)
    }

    fn add_members(
        &mut self,
        layout: &mut LayoutBuilder,
        specifiers: &Specifiers,
        fields: &[Field],
        record_packing: Packing,
    ) -> LowerResult<()> {
        let base = self.base_type(specifiers)?;
        let get_packing = |attributes: &[Attribute]| {
            let own = attribute::get_packing(specifiers.attributes.iter().chain(attributes))?;
            LowerResult::Ok(Packing {
                is_packed: own.is_packed || record_packing.is_packed,
                min_alignment: own.min_alignment,
                ..record_packing
            })
        };
        if fields.is_empty()
            && matches!(&specifiers.base, BaseType::Record(field) if field.tag.is_none())
        {
            return layout.append(
                &self.unit.records,
                (None, base),
                get_packing(&[])?,
                specifiers.span,
            );
        }
        for Field { declarator, width } in fields {
            let packing = get_packing(&declarator.attributes)?;
            let mut ty = self.derive(base.clone(), &declarator.derived, declarator.span)?;
            if ty.is_variably_modified() {
                return Err(unsupported_error(
                    declarator.span,
                    "a member whose length is not constant",
                ));
            }
            // `data[0]` is gcc's older spelling of a flexible array member.
            if let Kind::Array(_, length @ Length::Fixed(0)) = &mut ty.kind {
                *length = Length::Unknown;
            }
            let name = declarator.name.as_ref().map(|name| name.text.clone());
            match width {
                Some(_) if packing.min_alignment.is_some() => {
                    return Err(unsupported_error(declarator.span, "`aligned` on a bit-field"));
                }
                Some(width) => {
                    let width = self.evaluate_width(width, &ty, name.is_some())?;
                    layout.append_bit_field((name, ty), width, packing);
                }
                None if self.is_argument_list(&ty) => {
                    return Err(unsupported_error(
                        declarator.span,
                        "a member of the type `va_list`",
                    ));
                }
                None => layout.append(&self.unit.records, (name, ty), packing, declarator.span)?,
            }
        }
        Ok(())
    }

    /// The width of a bit-field of the type `ty`.
    fn evaluate_width(&mut self, width: &Expr, ty: &Type, is_named: bool) -> LowerResult<u64> {
        let Kind::Int(IntType { bits: bits @ ..=64, .. }) = ty.kind else {
            return Err(error(
                width.span,
                format!("a bit-field cannot have the type {}", self.quote(ty)),
            ));
        };
        let (value, min) =
            (self.integer_constant(width, "the width of a bit-field")?, u64::from(is_named));
        let valid = u64::try_from(value).ok().filter(|value| (min..=bits.into()).contains(value));
        valid.ok_or_else(|| {
            error(width.span, format!("the width of this bit-field must be from {min} to {bits}"))
        })
    }

    pub(super) fn enum_type(&mut self, enumeration: &EnumType) -> LowerResult<Type> {
        let Some(enumerators) = &enumeration.enumerators else {
            let name = enumeration.tag.as_ref().map_or("", |tag| &tag.text);
            return match self.lookup_tag(name) {
                Some(Tag::Enum(ty)) => Ok(ty.clone()),
                Some(Tag::Unsupported(diagnostic)) => {
                    Ok(Kind::Unsupported(diagnostic.clone()).into())
                }
                _ => Err(error(enumeration.span, format!("`enum {name}` is not defined"))),
            };
        };
        let ty = self.enumerate(enumerators).and_then(|ty| {
            attribute::check(&enumeration.attributes, AttributeTarget::Layout)?;
            Ok(ty)
        });
        let ty: Type = ty.map_or_else(Kind::Unsupported, Kind::Int).into();
        if let Some(tag) = &enumeration.tag
            && self.innermost().tags.insert(tag.text.clone(), Tag::Enum(ty.clone())).is_some()
        {
            return Err(defined_twice(tag));
        }
        Ok(ty)
    }

    /// Declares the constants and returns the type, as gcc 12 does.
    ///
    /// The type is the narrowest of 32 and 64 bits that holds them all, and is unsigned unless one is
    /// negative. A constant outside `int` has the type of its expression until the closing brace, and
    /// the enumeration's type after it.
    fn enumerate(&mut self, enumerators: &[Enumerator]) -> LowerResult<IntType> {
        let (mut next, mut outcome) = (Ok((0, IntType::INT)), Ok(()));
        let (mut min_value, mut max_value) = (0, 0);
        for Enumerator { name, value } in enumerators {
            if let Some(expr) = value {
                next = self.evaluate_enumerator(expr);
            }
            next = next.and_then(|(value, ty)| {
                if !holds_value(ty, value) {
                    return Err(error(
                        name.span,
                        format!(
                            "the value of `{}` overflows the type of the enumerator before it",
                            name.text
                        ),
                    ));
                }
                (min_value, max_value) = (value.min(min_value), value.max(max_value));
                Ok((value, if holds_value(IntType::INT, value) { IntType::INT } else { ty }))
            });
            outcome = outcome.and(next.clone().map(drop));
            let symbol = next
                .clone()
                .map_or_else(Symbol::Unsupported, |(value, ty)| Symbol::Enumerator(value, ty));
            if let Err(diagnostic) = self.declare(name, symbol) {
                self.innermost().names.insert(name.text.clone(), Symbol::Unsupported(diagnostic));
            }
            next = next.map(|(value, ty)| (value + 1, ty));
        }
        let enum_type = [UNSIGNED_INT, IntType::INT, IntType::SIZE, IntType::LONG]
            .into_iter()
            .find(|&ty| holds_value(ty, min_value) && holds_value(ty, max_value))
            .ok_or_else(|| {
                unsupported_error(
                    enumerators[0].name.span,
                    "an enumeration that needs more than 64 bits",
                )
            });
        let enum_type = outcome.and(enum_type);
        for Enumerator { name, .. } in enumerators {
            if let Some(symbol @ &mut Symbol::Enumerator(value, _)) =
                self.innermost().names.get_mut(&name.text)
                && !holds_value(IntType::INT, value)
            {
                *symbol = enum_type
                    .clone()
                    .map_or_else(Symbol::Unsupported, |ty| Symbol::Enumerator(value, ty));
            }
        }
        enum_type
    }

    /// Returns the value and the type of an enumerator's expression.
    fn evaluate_enumerator(&mut self, expr: &Expr) -> LowerResult<(i128, IntType)> {
        let (constant, ty) = self.typed_integer_constant(expr, "the value of an enumerator")?;
        let value = i128::try_from(constant).ok().filter(|&value| {
            holds_value(IntType::LONG, value) || holds_value(IntType::SIZE, value)
        });
        let value = value.ok_or_else(|| {
            unsupported_error(expr.span, "an enumerator that needs more than 64 bits")
        })?;
        // Under `--ints ideal`, a value can lie outside the type of its expression.
        let fallback = if value < 0 { IntType::LONG } else { IntType::SIZE };
        Ok((value, if holds_value(ty, value) { ty } else { fallback }))
    }
}

fn holds_value(ty: IntType, value: i128) -> bool {
    (ty.min_value()..=ty.max_value()).contains(&value)
}

fn defined_twice(tag: &Name) -> SharedDiagnostic {
    error(tag.span, format!("`{}` is already defined", tag.text))
}

fn keyword(record: &RecordType) -> &'static str {
    if record.kind == RecordKind::Struct { "struct" } else { "union" }
}
