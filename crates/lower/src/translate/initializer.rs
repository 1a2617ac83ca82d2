//! Initialisers (C11 6.7.9): designators, elided braces and strings.
//!
//! The work is in proportion to the text, not to the object. A local is zeroed by one `Fill`, and
//! a global lists only the cells that are not zero.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_ir::{LocalId, Object, Op, OverflowBehavior, StructId};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{
    Designator, Expr, ExprKind, Initializer, InitializerList, IntegerLiteral,
};

use super::expression::create_code_unit;
use super::static_cells::Constants;
use super::{Lowerer, Value};
use crate::diagnostic::{LowerResult, SharedDiagnostic, error, unsupported_error};
use crate::layout::BitField;
use crate::order::Order;
use crate::term::Term;
use crate::types::{Kind, Length, MAX_OBJECT_BYTES, Type};

/// The most elements that one range designator sets.
const MAX_RANGE_INDEX_COUNT: u64 = 1 << 16;

/// An [`Initializer`], or the list of a compound literal.
#[derive(Clone, Copy)]
pub(super) enum Source<'t> {
    Expr(&'t Expr),
    List(&'t InitializerList),
}

/// The object that is being initialised.
struct Target {
    /// `None` for a global, whose values go to `cells`.
    local: Option<LocalId>,
    cells: Constants,
    /// The offset after the furthest byte that has been given a value.
    end: u64,
    /// Whether a byte before `end` has been skipped.
    has_gaps: bool,
    /// The start and the size of each struct that has been given another's value.
    copies: BTreeMap<u64, u64>,
    /// Whether the expression that was evaluated last may have a side effect.
    has_pending_effect: bool,
    /// The offsets of the parts whose expressions may have a side effect.
    effect_offsets: BTreeSet<u64>,
    /// The member that has been initialised of each union, by the union's offset and type.
    union_members: BTreeMap<(u64, StructId), u64>,
}

/// A part of the target.
#[derive(Clone)]
struct Part {
    ty: Type,
    offset: u64,
    bit_field: Option<Rc<BitField>>,
}

/// An aggregate, and the position in it of the part that is next. Taking a member of a union
/// advances the position by the number of its members.
struct Cursor {
    whole: Part,
    next: u64,
}

pub(super) fn span_of(initializer: &Initializer) -> Span {
    Source::from(initializer).span()
}

impl Lowerer<'_, '_> {
    /// The first value of a scalar, which may be in braces.
    pub(super) fn scalar_initializer(
        &mut self,
        ty: &Type,
        from: &Initializer,
    ) -> LowerResult<Value> {
        match from {
            Initializer::Expr(expr) if ty.is_const => {
                let value = self.folded(expr)?;
                self.coerce(value, ty, expr.span)
            }
            Initializer::Expr(expr) => self.value_as(expr, ty),
            Initializer::List(list) => match sole_item(list)? {
                Some(inner) => self.scalar_initializer(ty, inner),
                None => Ok(Value::new(Term::zero(ty.carrier()), ty.clone())),
            },
        }
    }

    /// Returns the local's type, with the length that the initialiser gives it.
    pub(super) fn local_initializer(
        &mut self,
        local: LocalId,
        ty: &Type,
        source: Source<'_>,
    ) -> LowerResult<Type> {
        let start = self.code.mark();
        let mut target = Target::new(Some(local));
        let ty = self.initialize_object(&mut target, ty, source)?;
        let size = self.unit.records.size(&ty, source.span())?;
        if target.has_gaps || target.end < size {
            self.code.emit_at(start, zeroes(local, 0, size));
        }
        self.code.locals[local].ty = self.unit.records.lower(&ty);
        Ok(ty)
    }

    /// Returns the global's complete type, and the scalars that are not zero by rising offset.
    pub(super) fn static_initializer(
        &mut self,
        ty: &Type,
        initializer: &Initializer,
    ) -> LowerResult<(Type, Vec<(u64, Value)>)> {
        let mut target = Target::new(None);
        let ty =
            self.unevaluated(|this| this.initialize_object(&mut target, ty, initializer.into()))?;
        target.cells.retain(|_, value| value.term.expr != Term::zero(value.ty.carrier()).expr);
        let cells = self.move_into_cells(&ty, target.cells, span_of(initializer))?;
        Ok((ty, cells.into_iter().collect()))
    }

    fn initialize_object(
        &mut self,
        target: &mut Target,
        ty: &Type,
        from: Source<'_>,
    ) -> LowerResult<Type> {
        let count =
            self.initialize(target, &Part { ty: ty.clone(), offset: 0, bit_field: None }, from)?;
        Ok(match &ty.kind {
            Kind::Array(element, Length::Unknown) => {
                Type::clone(element).array_of(Length::Fixed(count))
            }
            _ => ty.clone(),
        })
    }

    /// Returns how many elements an array would need to hold it all.
    fn initialize(
        &mut self,
        target: &mut Target,
        part: &Part,
        from: Source<'_>,
    ) -> LowerResult<u64> {
        let list = match from {
            Source::List(list) => list,
            Source::Expr(expr)
                if let Some(list) = self.find_static_struct_literal(target, part, expr) =>
            {
                list
            }
            Source::Expr(expr) => {
                if is_string_for(&part.ty, expr) {
                    return self.put_string(target, part, expr);
                }
                if matches!(part.ty.kind, Kind::Array(..)) {
                    return Err(error(
                        expr.span,
                        "an array needs a list in braces to initialise it",
                    ));
                }
                let value = self.item_value(target, expr)?;
                return self.put(target, part, value, expr.span).map(|()| 1);
            }
        };
        // Braces start their part afresh, whatever an earlier designator put there.
        if part.offset < target.end && part.bit_field.is_none() {
            let size = self.unit.records.size(&part.ty, list.span)?;
            target.check_no_effect_overridden(part.offset, size, list.span)?;
            self.clear(target, part.offset, size);
        }
        let is_braced_string = matches!(sole_item(list), Ok(Some(Initializer::Expr(expr))) if is_string_for(&part.ty, expr));
        if is_aggregate(&part.ty) && !is_braced_string {
            return self.initialize_aggregate(target, part, list);
        }
        sole_item(list)?.map_or(Ok(0), |inner| self.initialize(target, part, inner.into()))
    }

    /// The list of `expr`, if that is a compound literal for the struct `part` of a global, which gcc
    /// takes as a constant.
    fn find_static_struct_literal<'t>(
        &mut self,
        target: &Target,
        part: &Part,
        expr: &'t Expr,
    ) -> Option<&'t InitializerList> {
        let (ExprKind::CompoundLiteral { ty, initializer }, None, Kind::Struct(_)) =
            (&expr.kind, target.local, &part.ty.kind)
        else {
            return None;
        };
        self.type_name(ty).ok()?.is_compatible(&part.ty).then_some(initializer)
    }

    fn initialize_aggregate(
        &mut self,
        target: &mut Target,
        whole: &Part,
        list: &InitializerList,
    ) -> LowerResult<u64> {
        // The aggregate itself, then those inside it whose braces are elided or designated.
        let mut cursors = vec![Cursor { whole: whole.clone(), next: 0 }];
        let (mut count, mut starts) = (0, Vec::new());
        // gcc evaluates the items by rising offset, and drops those that are overridden.
        let (mut order, mut previous_offset) = (Order::Sequential, None);
        let items =
            list.items.iter().map(|item| Ok((item, self.expand_ranges(&item.designators)?)));
        let items = items.collect::<LowerResult<Vec<_>>>()?;
        for (item, path, is_repeated) in items
            .iter()
            .flat_map(|(item, paths)| paths.iter().map(move |path| (item, path, paths.len() > 1)))
        {
            let span = span_of(&item.value);
            let (start, effect_count) = (self.accesses.position(), target.effect_offsets.len());
            starts.push(start);
            self.designate(&mut cursors, path, span)?;
            let part = self.next_part(&mut cursors, span)?;
            self.check_union_members(target, &cursors, span)?;
            if previous_offset.replace(part.offset) >= Some(part.offset) {
                order = Order::Uncertain;
            }
            // gcc forgets the rest of the copy, and other compilers keep it.
            let copy = target.copies.range(..=part.offset).next_back();
            if copy.is_some_and(|(start, size)| part.offset < start + size) {
                return Err(unsupported_error(
                    span,
                    "initialising again a struct that is copied from another",
                ));
            }
            match &item.value {
                Initializer::List(inner) => drop(self.initialize(target, &part, inner.into())?),
                Initializer::Expr(expr)
                    if let Some(inner) = self.find_static_struct_literal(target, &part, expr) =>
                {
                    self.initialize(target, &part, inner.into())?;
                }
                Initializer::Expr(expr) => {
                    self.initialize_elided(target, &mut cursors, part, expr)?
                }
            }
            self.check_union_members(target, &cursors, span)?;
            if is_repeated
                && (target.effect_offsets.len() > effect_count
                    || self.accesses.has_effects_since(start))
            {
                return Err(unsupported_error(span, "a side effect in the initialiser of a range"));
            }
            count = count.max(cursors[0].next);
        }
        self.end_operands(list.span, &starts, order);
        Ok(count)
    }

    /// One path for each combination of the indices in the ranges of `path`.
    fn expand_ranges<'t>(
        &mut self,
        path: &'t [Designator],
    ) -> LowerResult<Vec<Cow<'t, [Designator]>>> {
        let mut paths = vec![Cow::Borrowed(path)];
        for (depth, designator) in path.iter().enumerate() {
            let Designator::Range(first, last) = designator else { continue };
            let span = first.span.to(last.span);
            let mut evaluate = |bound| {
                self.integer_constant(bound, "an index in an initialiser")
                    .map(|index| u64::try_from(index).ok())
            };
            let bounds =
                evaluate(first)?.zip(evaluate(last)?).filter(|(first, last)| first <= last);
            let (first, last) =
                bounds.ok_or_else(|| error(span, "this range of indices is empty or negative"))?;
            if last - first >= MAX_RANGE_INDEX_COUNT / paths.len() as u64 {
                return Err(unsupported_error(
                    span,
                    &format!(
                        "a range of more than {MAX_RANGE_INDEX_COUNT} indices in an initialiser"
                    ),
                ));
            }
            let with_index = |path: &Cow<'t, [Designator]>, value| {
                let kind = ExprKind::Integer(IntegerLiteral {
                    value,
                    radix: 10,
                    is_unsigned: true,
                    longs: 1,
                });
                let mut path = path.clone();
                path.to_mut()[depth] = Designator::Index(Expr { kind, span });
                path
            };
            paths = paths
                .iter()
                .flat_map(|path| (first..=last).map(move |index| with_index(path, index)))
                .collect();
        }
        Ok(paths)
    }

    /// Fails if one of `cursors` is in a union of which another member has been initialised.
    fn check_union_members(
        &self,
        target: &mut Target,
        cursors: &[Cursor],
        span: Span,
    ) -> LowerResult<()> {
        for Cursor { whole, next } in cursors {
            if let Kind::Struct(id) = whole.ty.kind
                && self.unit.records.known(id).is_some_and(|layout| layout.is_union)
                && target.union_members.entry((whole.offset, id)).or_insert(*next) != next
            {
                return Err(unsupported_error(span, "initialising two members of one union"));
            }
        }
        Ok(())
    }

    /// Puts an expression into the first part, from `part` inward, that can take it.
    fn initialize_elided(
        &mut self,
        target: &mut Target,
        cursors: &mut Vec<Cursor>,
        mut part: Part,
        expr: &Expr,
    ) -> LowerResult<()> {
        let is_string = matches!(expr.kind, ExprKind::String(_) | ExprKind::WideString(..));
        let value = if is_string { None } else { Some(self.item_value(target, expr)?) };
        while is_aggregate(&part.ty)
            && !value.as_ref().is_some_and(|value| value.ty.is_compatible(&part.ty))
            && !is_string_for(&part.ty, expr)
        {
            if self.unit.records.size(&part.ty, expr.span)? == 0 {
                return Err(excess_initializer_error(expr.span));
            }
            cursors.push(Cursor { whole: part, next: 0 });
            part = self.next_part(cursors, expr.span)?;
        }
        match value {
            Some(value) => self.put(target, &part, value, expr.span),
            None => self.initialize(target, &part, Source::Expr(expr)).map(drop),
        }
    }

    /// Takes the part that is next, leaving the inner aggregates that are full.
    fn next_part(&self, cursors: &mut Vec<Cursor>, span: Span) -> LowerResult<Part> {
        while let Some(cursor) = cursors.last_mut() {
            let Part { ty, offset, .. } = &cursor.whole;
            let mut step = 1;
            let found = match &ty.kind {
                Kind::Array(_, Length::Fixed(length)) if cursor.next >= *length => None,
                Kind::Array(element, _) => {
                    let within = self.unit.records.size(element, span)?.saturating_mul(cursor.next);
                    Some((Type::clone(element), within, None))
                }
                Kind::Struct(id) => {
                    let layout = self.unit.records.layout(*id, span)?;
                    step = if layout.is_union { layout.members.len() as u64 } else { 1 };
                    layout
                        .members
                        .get(cursor.next as usize)
                        .map(|member| (member.ty.clone(), member.offset, member.bit_field.clone()))
                }
                _ => None,
            };
            match found {
                Some((Type { kind: Kind::Array(_, Length::Unknown), .. }, ..)) => {
                    return Err(unsupported_error(span, "initialising a flexible array member"));
                }
                Some((ty, within, bit_field)) if within < MAX_OBJECT_BYTES => {
                    cursor.next += step;
                    return Ok(Part { ty, offset: offset + within, bit_field });
                }
                _ => cursors.pop(),
            };
        }
        Err(excess_initializer_error(span))
    }

    /// Moves the cursors so that the designated part is next.
    fn designate(
        &mut self,
        cursors: &mut Vec<Cursor>,
        path: &[Designator],
        span: Span,
    ) -> LowerResult<()> {
        let mut is_first = true;
        for designator in path {
            if is_first {
                cursors.truncate(1);
            }
            let mut enter = |this: &Self, cursors: &mut Vec<Cursor>| -> LowerResult<usize> {
                if !std::mem::take(&mut is_first) {
                    let whole = this.next_part(cursors, span)?;
                    cursors.push(Cursor { whole, next: 0 });
                }
                Ok(cursors.len() - 1)
            };
            let mut top = enter(self, cursors)?;
            let ty = cursors[top].whole.ty.clone();
            for (depth, position) in self.positions(&ty, designator)?.into_iter().enumerate() {
                if depth > 0 {
                    top = enter(self, cursors)?;
                }
                cursors[top].next = position;
            }
        }
        Ok(())
    }

    /// The position that a designator names, after those of the anonymous members on the way.
    fn positions(&mut self, ty: &Type, designator: &Designator) -> LowerResult<Vec<u64>> {
        match designator {
            Designator::Member(name) => {
                Ok(self.member_path(ty, name)?.into_iter().map(|index| index as u64).collect())
            }
            Designator::Range(..) => unreachable!("`expand_ranges` replaces each range"),
            Designator::Index(expr) => {
                let index = self.integer_constant(expr, "an index in an initialiser")?;
                let limit = match ty.kind {
                    Kind::Array(_, Length::Fixed(length)) => length,
                    Kind::Array(..) => MAX_OBJECT_BYTES,
                    _ => 0,
                };
                let found = u64::try_from(&index).ok().filter(|&index| index < limit);
                let missing = || format!("{} has no element {index}", self.quote(ty));
                found.map(|index| vec![index]).ok_or_else(|| error(expr.span, missing()))
            }
        }
    }

    fn item_value(&mut self, target: &mut Target, expr: &Expr) -> LowerResult<Value> {
        let start = self.code.mark();
        if target.local.is_some() {
            let value = self.value(expr)?;
            target.has_pending_effect = !self.code.is_at(start);
            return Ok(value);
        }
        let value = self.folded(expr)?;
        if self.code.is_at(start) { Ok(value) } else { Err(not_constant(expr.span)) }
    }

    fn put(
        &mut self,
        target: &mut Target,
        part: &Part,
        value: Value,
        span: Span,
    ) -> LowerResult<()> {
        let value = self.coerce(value, &part.ty, span)?;
        if let Some(bit_field) = &part.bit_field {
            return self.put_bit_field(target, (part, bit_field), value.term, span);
        }
        let size = self.unit.records.size(&part.ty, span)?;
        target.check_no_effect_overridden(part.offset, size, span)?;
        if std::mem::take(&mut target.has_pending_effect) {
            target.effect_offsets.insert(part.offset);
        }
        target.cover(part.offset, size);
        if matches!(part.ty.kind, Kind::Struct(_)) {
            target.copies.insert(part.offset, size);
        }
        if let Some(local) = target.local {
            match (address_in(local, part.offset), part.ty.scalar()) {
                (address, Some(_)) if part.ty.is_volatile => {
                    _ = self.write_volatile(address, value)
                }
                (address, _) => self.write_memory(address, value, size),
            }
            return Ok(());
        }
        let is_lasting = !matches!(value.term.expr.base_object(), Some(Object::Local(_)));
        if part.ty.scalar().is_none() || !value.term.is_constant() || !is_lasting {
            return Err(not_constant(span));
        }
        target.cells.insert(part.offset, value);
        Ok(())
    }

    fn put_bit_field(
        &mut self,
        target: &mut Target,
        (part, bit_field): (&Part, &BitField),
        value: Term,
        span: Span,
    ) -> LowerResult<()> {
        // The other bits of its cells must be zero.
        target.cover(part.offset, 1);
        target.has_gaps = true;
        if std::mem::take(&mut target.has_pending_effect) {
            target.effect_offsets.insert(part.offset);
        }
        match target.local {
            Some(local) => {
                _ = self.write_bit_field(
                    address_in(local, part.offset),
                    bit_field,
                    (value, &part.ty),
                    span,
                )?
            }
            None if value.is_constant() => {
                self.put_static_bit_field(&mut target.cells, part.offset, bit_field, value)
            }
            None => return Err(not_constant(span)),
        }
        Ok(())
    }

    /// `literal` is a string whose characters have the size of the elements of `part`.
    fn put_string(&mut self, target: &mut Target, part: &Part, literal: &Expr) -> LowerResult<u64> {
        let characters: Vec<_> = match &literal.kind {
            ExprKind::WideString(ty, units) => {
                units.iter().map(|&unit| create_code_unit(*ty, unit).term).collect()
            }
            ExprKind::String(text) => text.iter().map(|&byte| Term::int(byte)).collect(),
            _ => Vec::new(),
        };
        let needed = characters.len() as u64 + 1;
        let Kind::Array(element, length) = &part.ty.kind else { return Ok(needed) };
        let capacity = if let Length::Fixed(capacity) = *length { capacity } else { needed };
        if capacity + 1 < needed {
            return Err(error(
                literal.span,
                format!("this string is too long for {}", self.quote(&part.ty)),
            ));
        }
        let unit_size = element.carrier().size();
        if part.offset < target.end {
            self.clear(target, part.offset, capacity * unit_size);
        }
        let size = needed.min(capacity) * unit_size;
        target.cover(part.offset, size);
        if let Some(local) = target.local {
            let (to, from) = (address_in(local, part.offset).expr, self.value(literal)?.term.expr);
            self.code.emit(Op::Copy { to, from, size: Term::int(size).expr });
        } else if let Kind::Int(ty) = element.kind {
            let convert = |character: Term| {
                Value::new(character.convert_integer(ty, OverflowBehavior::Wrap), ty)
            };
            let offsets = (part.offset..).step_by(unit_size as usize);
            target.cells.extend(offsets.zip(characters.into_iter().map(convert)));
        }
        Ok(needed)
    }

    fn clear(&mut self, target: &mut Target, offset: u64, size: u64) {
        match target.local {
            Some(local) => self.code.emit(zeroes(local, offset, size)),
            None => target.cells.extract_if(offset..offset + size, |_, _| true).for_each(drop),
        }
    }
}

impl Target {
    /// Fails if an initialiser of `size` bytes at `offset` overrides one that may have a side effect,
    /// which gcc does not evaluate (C17 6.7.9p19).
    fn check_no_effect_overridden(&self, offset: u64, size: u64, span: Span) -> LowerResult<()> {
        match self.effect_offsets.range(offset..offset + size).next() {
            Some(_) => {
                Err(unsupported_error(span, "overriding an initialiser that has a side effect"))
            }
            None => Ok(()),
        }
    }

    fn new(local: Option<LocalId>) -> Self {
        Self {
            local,
            cells: BTreeMap::new(),
            end: 0,
            has_gaps: false,
            copies: BTreeMap::new(),
            has_pending_effect: false,
            effect_offsets: BTreeSet::new(),
            union_members: BTreeMap::new(),
        }
    }

    fn cover(&mut self, offset: u64, size: u64) {
        self.has_gaps |= offset > self.end;
        self.end = self.end.max(offset + size);
    }
}

impl Source<'_> {
    fn span(self) -> Span {
        match self {
            Self::Expr(expr) => expr.span,
            Self::List(list) => list.span,
        }
    }
}

impl<'t> From<&'t Initializer> for Source<'t> {
    fn from(initializer: &'t Initializer) -> Self {
        match initializer {
            Initializer::Expr(expr) => Self::Expr(expr),
            Initializer::List(list) => Self::List(list),
        }
    }
}

impl<'t> From<&'t InitializerList> for Source<'t> {
    fn from(list: &'t InitializerList) -> Self {
        Self::List(list)
    }
}

fn is_aggregate(ty: &Type) -> bool {
    matches!(ty.kind, Kind::Array(..) | Kind::Struct(_))
}

/// Whether `expr` is a string literal, and `ty` an array of its characters.
fn is_string_for(ty: &Type, expr: &Expr) -> bool {
    let Kind::Array(element, _) = &ty.kind else { return false };
    match &expr.kind {
        ExprKind::String(_) => matches!(element.kind, Kind::Int(ty) if ty.bits == 8),
        ExprKind::WideString(ty, _) => create_code_unit(*ty, 0).ty.is_compatible(element),
        _ => false,
    }
}

/// What the braces around a single value hold.
fn sole_item(list: &InitializerList) -> LowerResult<Option<&Initializer>> {
    match &list.items[..] {
        [] => Ok(None),
        [item] if item.designators.is_empty() => Ok(Some(&item.value)),
        _ => Err(error(list.span, "only an array or a struct can take this list")),
    }
}

fn address_in(local: LocalId, offset: u64) -> Term {
    Term::address(Object::Local(local)).offset(Term::int(offset))
}

fn zeroes(local: LocalId, offset: u64, size: u64) -> Op {
    let to = address_in(local, offset).expr;
    Op::Fill { to, byte: Term::int(0).expr, size: Term::int(size).expr }
}

fn excess_initializer_error(span: Span) -> SharedDiagnostic {
    error(span, "there is no room for this initialiser")
}

fn not_constant(span: Span) -> SharedDiagnostic {
    error(
        span,
        "the initialiser of a global or static variable must be a constant, with no overflow",
    )
}
