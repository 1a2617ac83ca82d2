//! C's types (C11 6.2.5), and their layout in the System V ABI for x86-64.
//!
//! Integer types of one width and sign are one type here, since nothing that is accepted can tell
//! `long` from `long long`. No type nests deeper than [`MAX_TYPE_DEPTH`], not counting the structs
//! that it only points at, so walks that stop at those may recurse.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::{self as ir, Extent, FloatType, IntType, Scalar, StructId, Table, VariableId};
use lockstep_syntax::{Diagnostic, NameRole, Span};

use crate::diagnostic::{LowerResult, SharedDiagnostic, error};
use crate::layout::{Cell, Layout};

pub(crate) const MAX_TYPE_DEPTH: u32 = 64;

/// The size of the address space, which keeps all sums of sizes far from overflow.
pub(crate) const MAX_OBJECT_BYTES: u64 = 1 << 47;

pub(crate) const UNSIGNED_CHAR: IntType = IntType { bits: 8, signed: false };
pub(crate) const INT128: IntType = IntType { bits: 128, signed: true };
pub(crate) const UNSIGNED_INT128: IntType = IntType { bits: 128, signed: false };
pub(crate) const UNSIGNED_INT: IntType = IntType { bits: 32, signed: false };

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub(crate) kind: Kind,
    /// An array is `const` exactly when its elements are.
    pub(crate) is_const: bool,
    /// The same holds of `volatile`.
    pub(crate) is_volatile: bool,
    /// Whether it is a `restrict` pointer whose promise is not checked, as that of a parameter is.
    pub(crate) is_restrict: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Void,
    Int(IntType),
    Float(FloatType),
    /// A `long double` value or automatic variable. Elsewhere that type is unsupported.
    Extended,
    Pointer(Rc<Type>),
    Array(Rc<Type>, Length),
    Struct(StructId),
    Function(Rc<Signature>),
    /// It may be named and pointed at. Anything more raises the problem.
    Unsupported(SharedDiagnostic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    Fixed(u64),
    /// The variable holds it, and it is positive.
    Variable(VariableId),
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub(crate) result: Type,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) arity: Arity,
}

/// What a call may pass after the declared parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arity {
    Exact,
    /// `(int, ...)`
    Variadic,
    /// `()` in a prototype, or no prototype at all.
    Unspecified,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub(crate) name: Option<String>,
    /// With arrays, functions and references turned into pointers.
    pub(crate) ty: Type,
    pub(crate) extent: Extent,
    pub(crate) span: Span,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        let is_const = matches!(&kind, Kind::Array(element, _) if element.is_const);
        let is_volatile = matches!(&kind, Kind::Array(element, _) if element.is_volatile);
        Self { kind, is_const, is_volatile, is_restrict: false }
    }
}

impl From<Type> for Parameter {
    fn from(ty: Type) -> Self {
        Self { name: None, ty, extent: Extent::Unknown, span: Span::default() }
    }
}

impl From<IntType> for Type {
    fn from(ty: IntType) -> Self {
        Kind::Int(ty).into()
    }
}

impl Type {
    /// The function types among a function's parameters are erased, which keeps them from nesting
    /// without limit.
    pub(crate) fn pointer_to(mut self) -> Self {
        if let Kind::Function(signature) = &mut self.kind {
            for parameter in &mut Rc::make_mut(signature).parameters {
                parameter.ty = parameter.ty.erase_function();
            }
        }
        Kind::Pointer(Rc::new(self)).into()
    }

    /// The same type, with `void ()` in place of the function that it is derived from.
    fn erase_function(&self) -> Self {
        let kind = match &self.kind {
            Kind::Pointer(target) => Kind::Pointer(Rc::new(target.erase_function())),
            Kind::Array(element, length) => Kind::Array(Rc::new(element.erase_function()), *length),
            Kind::Function(_) => Kind::Function(Signature::unspecified(Kind::Void.into())),
            kind => kind.clone(),
        };
        Self { kind, ..*self }
    }

    pub(crate) fn array_of(self, length: Length) -> Self {
        Kind::Array(Rc::new(self), length).into()
    }

    pub(crate) fn into_const(self) -> Self {
        match self.kind {
            Kind::Array(element, length) => Type::clone(&element).into_const().array_of(length),
            kind => Self { kind, is_const: true, ..self },
        }
    }

    pub(crate) fn into_volatile(self) -> Self {
        match self.kind {
            Kind::Array(element, length) => Type::clone(&element).into_volatile().array_of(length),
            kind => Self { kind, is_volatile: true, ..self },
        }
    }

    /// The type of the function that it points at, if it is a function pointer.
    pub(crate) fn get_callee_signature(&self) -> Option<&Rc<Signature>> {
        match &self.target()?.kind {
            Kind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub(crate) fn is_function_pointer(&self) -> bool {
        self.get_callee_signature().is_some()
    }

    pub(crate) fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub(crate) fn is_arithmetic(&self) -> bool {
        matches!(self.kind, Kind::Int(_) | Kind::Float(_))
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Int(ty) => Some(Scalar::Int(ty)),
            Kind::Float(ty) => Some(Scalar::Float(ty)),
            Kind::Extended => Some(Scalar::Int(UNSIGNED_INT128)),
            Kind::Pointer(_) if self.is_function_pointer() => {
                Some(Scalar::Int(IntType::FUNCTION_ADDRESS))
            }
            Kind::Pointer(_) => Some(Scalar::Pointer),
            _ => None,
        }
    }

    /// What carries a value of this type: a struct is carried by its address.
    pub(crate) fn carrier(&self) -> Scalar {
        self.scalar().unwrap_or(Scalar::Pointer)
    }

    /// What it points at, if it is a pointer.
    pub(crate) fn target(&self) -> Option<&Type> {
        match &self.kind {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// For an array with a rank whose length is not fixed, its largest part of a fixed size.
    pub(crate) fn fixed_element(&self) -> Option<&Type> {
        let Kind::Array(element, length) = &self.kind else { return None };
        let is_fixed = matches!(length, Length::Fixed(_));
        element.fixed_element().or((!is_fixed).then_some(element))
    }

    /// Whether it mentions a length that only a run knows.
    pub(crate) fn is_variably_modified(&self) -> bool {
        match &self.kind {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(inner, _) | Kind::Pointer(inner) => inner.is_variably_modified(),
            _ => false,
        }
    }

    /// Whether two declarations of one thing may have these types, `const` aside.
    pub(crate) fn is_compatible(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Pointer(a), Kind::Pointer(b)) => a.is_compatible(b),
            (Kind::Array(_, Length::Fixed(n)), Kind::Array(_, Length::Fixed(m))) if n != m => false,
            (Kind::Array(a, _), Kind::Array(b, _)) => a.is_compatible(b),
            (Kind::Int(a), Kind::Int(b)) => a == b,
            (Kind::Float(a), Kind::Float(b)) => a == b,
            (Kind::Struct(a), Kind::Struct(b)) => a == b,
            // A call through a pointer checks the type of its target, and the rest is never read.
            (Kind::Function(_), Kind::Function(_))
            | (Kind::Unsupported(_), Kind::Unsupported(_)) => true,
            (a, b) => matches!((a, b), (Kind::Void, Kind::Void) | (Kind::Extended, Kind::Extended)),
        }
    }
}

impl Signature {
    /// That of `T f()`.
    pub(crate) fn unspecified(result: Type) -> Rc<Self> {
        Rc::new(Self { result, parameters: Vec::new(), arity: Arity::Unspecified })
    }

    /// Whether it takes or returns a struct by value.
    pub(crate) fn passes_struct(&self) -> bool {
        let mut types = self.parameters.iter().map(|parameter| &parameter.ty).chain([&self.result]);
        types.any(|ty| matches!(ty.kind, Kind::Struct(_)))
    }

    /// Whether both may declare one function, with `equal` to compare parameters.
    pub(crate) fn takes_same(&self, other: &Self, equal: impl Fn(&Type, &Type) -> bool) -> bool {
        self.arity == Arity::Unspecified
            || other.arity == Arity::Unspecified
            || (self.parameters.len() == other.parameters.len()
                && self.parameters.iter().zip(&other.parameters).all(|(a, b)| equal(&a.ty, &b.ty)))
    }
}

/// The structs and unions of one version.
#[derive(Default)]
pub(crate) struct Records {
    definitions: Table<StructId, Record>,
    /// For an incomplete struct that serves as an opaque handle, the struct that its objects really are.
    pub(crate) completions: BTreeMap<StructId, StructId>,
}

struct Record {
    /// `struct point`
    name: String,
    /// `None` until it is defined.
    layout: Option<LowerResult<Rc<Layout>>>,
}

impl Records {
    pub(crate) fn declare(&mut self, name: String) -> StructId {
        self.definitions.push(Record { name, layout: None })
    }

    /// The struct that an object of the struct `id` is, in an input or a result.
    pub(crate) fn get_completion(&self, id: StructId) -> StructId {
        self.completions.get(&id).copied().unwrap_or(id)
    }

    pub(crate) fn get_name(&self, id: StructId) -> &str {
        &self.definitions[id].name
    }

    pub(crate) fn count_records(&self) -> usize {
        self.definitions.len()
    }

    pub(crate) fn is_defined(&self, id: StructId) -> bool {
        self.definitions[id].layout.is_some()
    }

    pub(crate) fn define(&mut self, id: StructId, layout: LowerResult<Layout>) {
        self.definitions[id].layout = Some(layout.map(Rc::new));
    }

    /// The layout, for a use at `span` that needs one.
    pub(crate) fn layout(&self, id: StructId, span: Span) -> LowerResult<Rc<Layout>> {
        let Record { name, layout } = &self.definitions[id];
        layout.clone().unwrap_or_else(|| {
            let diagnostic = Diagnostic::error(span, format!("`{name}` is not defined"));
            Err(Rc::new(match name.strip_prefix("struct ") {
                Some(tag) => diagnostic.with_missing(tag, NameRole::Struct),
                None => diagnostic,
            }))
        })
    }

    /// The layout, unless the struct is undefined or rejected.
    pub(crate) fn known(&self, id: StructId) -> Option<&Layout> {
        self.definitions[id].layout.as_ref()?.as_deref().ok()
    }

    /// The positions of the members that lead to a name: more than one through anonymous structs.
    pub(crate) fn path_to(&self, layout: &Layout, name: &str) -> Option<Vec<usize>> {
        layout.members.iter().enumerate().find_map(|(position, member)| match &member.name {
            Some(own) => (own == name).then(|| vec![position]),
            None => {
                Some([vec![position], self.path_to(self.layout_of(&member.ty)?, name)?].concat())
            }
        })
    }

    pub(crate) fn layout_of(&self, ty: &Type) -> Option<&Layout> {
        match ty.kind {
            Kind::Struct(id) => self.known(id),
            _ => None,
        }
    }

    /// The size in bytes of a type that must have a fixed one.
    pub(crate) fn size(&self, ty: &Type, span: Span) -> LowerResult<u64> {
        match &ty.kind {
            Kind::Extended | Kind::Int(_) | Kind::Float(_) | Kind::Pointer(_) => {
                Ok(ty.carrier().size().next_power_of_two())
            }
            Kind::Array(element, Length::Fixed(length)) => {
                within_address_space(self.size(element, span)?.checked_mul(*length), span)
            }
            Kind::Array(_, Length::Variable(_)) => {
                Err(error(span, "the length of this array must be a constant"))
            }
            Kind::Array(_, Length::Unknown) => {
                Err(error(span, "the length of this array is not known"))
            }
            Kind::Struct(id) => Ok(self.layout(*id, span)?.size),
            Kind::Void | Kind::Function(_) => {
                Err(error(span, format!("`{}` has no size", self.format_type(ty))))
            }
            Kind::Unsupported(diagnostic) => Err(diagnostic.clone()),
        }
    }

    /// Whether some bytes of a type belong to no scalar.
    pub(crate) fn has_padding(&self, ty: &Type) -> bool {
        match &ty.kind {
            Kind::Array(element, _) => self.has_padding(element),
            Kind::Struct(id) => self.known(*id).is_some_and(|layout| layout.has_padding),
            _ => false,
        }
    }

    pub(crate) fn alignment(&self, ty: &Type, span: Span) -> LowerResult<u64> {
        match &ty.kind {
            Kind::Array(element, _) => self.alignment(element, span),
            Kind::Struct(id) => Ok(self.layout(*id, span)?.alignment.max(1)),
            _ => self.size(ty, span),
        }
    }

    /// How deep a type nests, if that is within the limit.
    pub(crate) fn checked_depth(&self, ty: &Type, span: Span) -> LowerResult<u32> {
        let depth = 1 + match &ty.kind {
            Kind::Pointer(target) if matches!(target.kind, Kind::Struct(_)) => 1,
            Kind::Pointer(inner) | Kind::Array(inner, _) => self.checked_depth(inner, span)?,
            Kind::Function(signature) => self.checked_depth(&signature.result, span)?,
            _ => self.layout_of(ty).map_or(0, |layout| layout.depth),
        };
        if depth > MAX_TYPE_DEPTH {
            return Err(error(span, format!("this type nests more than {MAX_TYPE_DEPTH} deep")));
        }
        Ok(depth)
    }

    /// The type of a variable, a parameter or a result.
    pub(crate) fn lower_value(&self, ty: &Type) -> ir::Type {
        if let Kind::Int(ty) = ty.kind { ir::Type::Int(ty) } else { self.lower(ty) }
    }

    /// The type of an object in memory, where an `__int128` is two words.
    pub(crate) fn lower(&self, ty: &Type) -> ir::Type {
        match &ty.kind {
            Kind::Int(ty) if ty.is_wide() => {
                ir::Type::Array(Box::new(ir::Type::Int(IntType::SIZE)), Some(2))
            }
            Kind::Int(ty) => ir::Type::Int(*ty),
            Kind::Float(ty) => ir::Type::Float(*ty),
            Kind::Pointer(_) if ty.is_function_pointer() => {
                ir::Type::Int(IntType::FUNCTION_ADDRESS)
            }
            Kind::Pointer(target) => {
                ir::Type::Pointer(Box::new(self.lower(target.fixed_element().unwrap_or(target))))
            }
            Kind::Array(element, length) => match (ty.fixed_element(), *length) {
                (None, Length::Fixed(n)) => ir::Type::Array(Box::new(self.lower(element)), Some(n)),
                (row, _) => ir::Type::Array(Box::new(self.lower(row.unwrap_or(element))), None),
            },
            Kind::Struct(id) if self.known(self.get_completion(*id)).is_some() => {
                ir::Type::Struct(self.get_completion(*id))
            }
            Kind::Extended
            | Kind::Struct(_)
            | Kind::Void
            | Kind::Function(_)
            | Kind::Unsupported(_) => ir::Type::Opaque,
        }
    }

    /// Every record under its own id. One with no layout is empty, and no type refers to it.
    pub(crate) fn lower_all(&self) -> Table<StructId, ir::Struct> {
        let empty = Layout::default();
        let field = |Cell { name, offset, ty, .. }: &Cell| ir::Field {
            name: name.clone(),
            offset: *offset,
            ty: self.lower(ty),
            is_const: ty.is_const,
        };
        let structs = self.definitions.ids().map(|id| {
            let layout = self.known(id).unwrap_or(&empty);
            let fields = layout.cells.iter().map(field).collect();
            ir::Struct { fields, padding: self.list_padding(layout), size: layout.size }
        });
        structs.collect()
    }

    /// Each run of bytes in `layout` that no cell covers, as an array named by its offset.
    pub(crate) fn list_padding(&self, layout: &Layout) -> Vec<ir::Field> {
        let starts = layout.cells.iter().map(|cell| cell.offset).chain([layout.size]);
        let get_end = |cell: &Cell| {
            self.size(&cell.ty, Span::default()).map_or(u64::MAX, |size| cell.offset + size)
        };
        let gaps = [0].into_iter().chain(layout.cells.iter().map(get_end)).zip(starts);
        let make_field = |(offset, end)| {
            let byte = ir::Type::Int(IntType { bits: 8, signed: false });
            let ty = ir::Type::Array(Box::new(byte), Some(end - offset));
            ir::Field { name: format!("__padding_at_{offset}"), offset, ty, is_const: false }
        };
        gaps.filter(|(offset, end)| offset < end).map(make_field).collect()
    }

    /// The type in C's words, for messages.
    pub(crate) fn format_type(&self, ty: &Type) -> String {
        self.format_declarator(ty, "").trim_end().to_owned()
    }

    /// A parameter's type as it was declared, before it became a pointer.
    pub(crate) fn format_parameter_type(&self, parameter: &Parameter) -> String {
        match (&parameter.ty.kind, parameter.extent) {
            (Kind::Pointer(target), Extent::Reference) => self.format_declarator(target, "&"),
            (Kind::Pointer(element), Extent::Unbounded) => self.format_declarator(element, "[]"),
            (Kind::Pointer(element), Extent::Elements(count)) => {
                self.format_declarator(element, &format!("[{count}]"))
            }
            _ => self.format_type(&parameter.ty),
        }
    }

    fn format_declarator(&self, ty: &Type, inner: &str) -> String {
        let base = match &ty.kind {
            Kind::Pointer(target) if matches!(target.kind, Kind::Array(..) | Kind::Function(_)) => {
                return self.format_declarator(target, &format!("(*{inner})"));
            }
            Kind::Pointer(target) => return self.format_declarator(target, &format!("*{inner}")),
            Kind::Array(element, Length::Fixed(length)) => {
                return self.format_declarator(element, &format!("{inner}[{length}]"));
            }
            Kind::Array(element, _) => {
                return self.format_declarator(element, &format!("{inner}[]"));
            }
            Kind::Function(signature) => {
                return self.format_declarator(&signature.result, &format!("{inner}()"));
            }
            Kind::Void => "void",
            Kind::Extended => "long double",
            Kind::Int(ty) => format_integer_type(*ty),
            Kind::Float(FloatType::Single) => "float",
            Kind::Float(FloatType::Double) => "double",
            Kind::Struct(id) => &self.definitions[*id].name,
            Kind::Unsupported(_) => "(unsupported type)",
        };
        format!("{}{base} {inner}", if ty.is_const { "const " } else { "" })
    }
}

pub(crate) fn within_address_space(size: Option<u64>, span: Span) -> LowerResult<u64> {
    size.filter(|&size| size <= MAX_OBJECT_BYTES)
        .ok_or_else(|| error(span, "this object is larger than the address space"))
}

fn format_integer_type(ty: IntType) -> &'static str {
    match (ty.bits, ty.signed) {
        (1, _) => "bool",
        (8, true) => "char",
        (8, false) => "unsigned char",
        (16, true) => "short",
        (16, false) => "unsigned short",
        (32, true) => "int",
        (32, false) => "unsigned",
        (128, true) => "__int128",
        (128, false) => "unsigned __int128",
        (_, true) => "long",
        (_, false) => "unsigned long",
    }
}
