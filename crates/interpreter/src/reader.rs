//! Reads registers and memory by their declared types, into [`Observed`] values.
//!
//! Reading never fails: what cannot be read is [`Observed::Unknown`]. Only the parts of an array
//! that have been written are visited, and only so many pointers are followed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_ir::{Extent, Fault, FloatType, GlobalId, IntType, Program, Scalar, Table, Type};

use crate::code::Kind;
use crate::machine::{Machine, Root};
use crate::memory::{Object, Owner, UNBOUNDED_EXTENT};
use crate::names::{self, AccessSyntax};
use crate::value::{Handle, Value};
use crate::{Address, Elements, ExitKind, ExposedObject, FunctionPointer, Observed, PointerSource};

static BYTE: Type = Type::Int(IntType { bits: 8, signed: false });

const MAX_POINTER_DEPTH: usize = 32;
const MAX_POINTER_COUNT: u32 = 1024;
/// The most bytes that are read of an object whose unwritten bytes are not zero.
const MAX_LISTED_COUNT: i64 = 1 << 15;
/// The most work for one value, in instructions: that of 2^17 scalars, which take some 20 MB.
const MAX_VALUE_WORK: u64 = 12 << 17;

/// The type by which the memory behind a pointer to `target` is read.
pub(crate) fn element_type(target: &Type) -> &Type {
    if matches!(target, Type::Opaque) { &BYTE } else { target }
}

/// A view of a machine that is at rest.
pub(crate) struct Reader<'a> {
    pub(crate) program: &'a Program,
    machine: &'a Machine,
    global_names: &'a Table<GlobalId, Option<String>>,
    /// The pointers whose targets are being read, outermost first.
    path: RefCell<Vec<Value>>,
    pointers: Cell<u32>,
    work: Cell<u64>,
    /// While an array or a struct is being read: the work at which the rest of it is unknown.
    work_limit: Cell<Option<u64>>,
    is_partial: Cell<bool>,
    /// While it reads shallowly: the pointers that it has found, and not followed.
    stored_pointers: RefCell<Option<Vec<StoredPointer>>>,
}

/// A pointer in memory.
pub(crate) struct StoredPointer {
    /// Where it is.
    pub(crate) address: Value,
    pub(crate) pointer: Value,
    /// The type that it is declared to point at.
    pub(crate) target: Type,
}

/// What a pointer points at, by the declared type of its object.
struct Lvalue<'a> {
    name: String,
    ty: &'a Type,
    /// The elements from here to the end of the innermost array.
    capacity: u64,
    is_exact: bool,
    /// Whether it is part of a `const` local or field.
    is_const: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        machine: &'a Machine,
        program: &'a Program,
        global_names: &'a Table<GlobalId, Option<String>>,
    ) -> Self {
        let (path, pointers, work, work_limit, is_partial, stored_pointers) = Default::default();
        Self {
            program,
            machine,
            global_names,
            path,
            pointers,
            work,
            work_limit,
            is_partial,
            stored_pointers,
        }
    }

    /// The work done so far, in instructions.
    pub(crate) fn work(&self) -> u64 {
        self.work.get()
    }

    /// Whether it has followed a pointer to an object that has no name, other than to the start of
    /// a string literal that is one string. What lies before such a pointer, or after a zero, is not
    /// read, and nor is who else points there.
    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial.get()
    }

    /// The object of a type at an address.
    pub(crate) fn read(&self, at: Value, ty: &'a Type) -> Observed {
        self.work.set(self.work.get() + 12);
        match (ty, ty.scalar()) {
            (Type::Int(IntType::LONG), _)
                if let Some(state) = self.machine.observe_input_state(self.program, at) =>
            {
                state
            }
            (_, Some(scalar)) => match self.machine.memory.inspect(at, scalar) {
                Ok(value) => {
                    if let (Type::Pointer(target), Some(found), false) =
                        (ty, &mut *self.stored_pointers.borrow_mut(), value.is_zero())
                    {
                        let target = Type::clone(target);
                        found.push(StoredPointer { address: at, pointer: value, target });
                    }
                    self.scalar(value, ty)
                }
                Err(ExitKind::Faults(Fault::Uninitialised)) => self.read_partial(at, scalar),
                Err(_) => Observed::Unknown,
            },
            (Type::Array(element, length), _) => self.array(at, element, *length),
            (Type::Struct(id), _) => self.read_aggregate(|| {
                let fields = self.program.structs[*id].fields.iter().map(|field| {
                    (field.name.clone(), self.read(at.moved(field.offset as i64), &field.ty))
                });
                Observed::Fields(fields.collect())
            }),
            _ => Observed::Unknown,
        }
    }

    /// Calls `read` for an array or a struct, unless the outermost one has used up its work.
    fn read_aggregate(&self, read: impl FnOnce() -> Observed) -> Observed {
        if self.is_over_limit() {
            return Observed::Unknown;
        }
        let outer_limit = self.work_limit.get();
        self.work_limit.set(outer_limit.or(Some(self.work() + MAX_VALUE_WORK)));
        let value = read();
        self.work_limit.set(outer_limit);
        value
    }

    fn is_over_limit(&self) -> bool {
        let is_over = self.work_limit.get().is_some_and(|limit| self.work() > limit);
        self.is_partial.update(|so_far| so_far || is_over);
        is_over
    }

    /// The live object that `pointer` points into.
    pub(crate) fn get_object(&self, pointer: Value) -> Option<&'a Object> {
        self.machine.memory.object(pointer).ok()
    }

    /// Counts `work` that the caller has done on the memory.
    pub(crate) fn add_work(&self, work: u64) {
        self.work.set(self.work() + work);
    }

    /// The name and the value of the scalar that starts at `pointer`, if one does.
    pub(crate) fn read_named_scalar(&self, pointer: Value) -> Option<(String, Observed)> {
        let Lvalue { name, ty, capacity, .. } = self.locate(pointer, &BYTE)?;
        let is_start = capacity > 0 && ty.scalar().is_some() && !std::ptr::eq(ty, &BYTE);
        is_start.then(|| (name, self.read(pointer, ty)))
    }

    /// A scalar that has an uninitialised byte, such as a union of which a short member is set.
    fn read_partial(&self, at: Value, ty: Scalar) -> Observed {
        let object = self.machine.memory.object(at);
        if object
            .is_ok_and(|object| object.contents.has_initialised_byte(at.word(), ty.size() as i64))
        {
            self.array(at, &BYTE, Some(ty.size()))
        } else {
            Observed::Uninitialised
        }
    }

    /// The elements of an exposed object.
    pub(crate) fn read_exposed(&self, object: &'a ExposedObject) -> Observed {
        let (element, mut within) = (&object.element, object.get_byte_range(self.program));
        // The uninitialised rest of a large buffer would only take time to list.
        if let (Ok(stored), Some(size)) =
            (self.machine.memory.object(object.pointer), self.size_of(element))
            && stored.contents.is_blank_uninitialised()
        {
            within.end = within.end.min(8 * stored.contents.weight() as i64 + size);
        }
        let mut value = self.elements(object.pointer, element, within);
        if let Observed::Elements(elements) = &mut value {
            elements.access_syntax = match element {
                _ if object.is_variable => AccessSyntax::Plain,
                Type::Struct(_) if !matches!(object.source, PointerSource::Global(_)) => {
                    AccessSyntax::Starred
                }
                _ => AccessSyntax::Indexed,
            };
        }
        value
    }

    /// The same, with the pointers among them. Only those to string literals are followed.
    pub(crate) fn read_shallowly(
        &self,
        object: &'a ExposedObject,
    ) -> (Observed, Vec<StoredPointer>) {
        self.stored_pointers.replace(Some(Vec::new()));
        (self.read_exposed(object), self.stored_pointers.take().unwrap_or_default())
    }

    /// Whether well-defined code may write through a pointer to `target`, whatever its qualifiers.
    pub(crate) fn is_modifiable(&self, pointer: Value, target: &'a Type) -> bool {
        self.machine.memory.object(pointer).is_ok_and(|object| !object.read_only)
            && self.locate(pointer, target).is_none_or(|lvalue| !lvalue.is_const)
    }

    /// What the user would call `count` elements at `pointer`, and whether that is the name of the
    /// one element rather than of a pointer or an array.
    pub(crate) fn describe_target(
        &self,
        pointer: Value,
        element: &'a Type,
        count: u64,
    ) -> (String, bool) {
        let owner = self.machine.memory.object(pointer).map(|object| object.owner);
        let Some(lvalue) = self.locate(pointer, element) else { return ("heap".into(), false) };
        let variable = match owner {
            Ok(Owner::Global(id)) if self.global_names[id].is_none() => {
                &*self.program.globals[id].name
            }
            Ok(Owner::Local(function, id)) => {
                self.program.functions[function].locals[id].name.as_deref().unwrap_or("temporary")
            }
            _ => "",
        };
        let name = format!("{variable}{}", lvalue.name);
        match name.strip_suffix("[0]") {
            Some(array) => (array.to_owned(), false),
            None if count == 1 => (name, true),
            None => (format!("&{name}"), false),
        }
    }

    /// The objects that are the input of the present call.
    pub(crate) fn input_roots(&self) -> &'a [Root] {
        &self.machine.roots[self.machine.input_roots.clone()]
    }

    /// All the elements of an object from outside.
    pub(crate) fn root(&self, root: &'a Root) -> Observed {
        let mut observed = self.elements(root.pointer, &root.element, UNBOUNDED_EXTENT);
        if let Observed::Elements(elements) = &mut observed {
            elements.access_syntax = AccessSyntax::of(root.extent, elements.cells.keys().copied());
        }
        observed
    }

    /// A register that holds a scalar of this type, or points at a struct of it.
    pub(crate) fn scalar(&self, value: Value, ty: &'a Type) -> Observed {
        match ty {
            Type::Int(IntType::FUNCTION_ADDRESS) if value.is_zero() => Observed::Null,
            Type::Int(IntType::FUNCTION_ADDRESS) => {
                let address = value.word() as u64;
                Observed::Function(Box::new(FunctionPointer {
                    address,
                    name: self.program.format_function_address(address),
                    is_addressed: self.program.get_addressed_function(address).is_some(),
                }))
            }
            Type::Int(_) => Observed::Int(self.machine.integers.exact(value)),
            Type::Float(ty) => Observed::Float(*ty, value.float()),
            Type::Pointer(target) => self.pointer(value, target),
            Type::Struct(_) | Type::Array(..) | Type::Opaque => self.read(value, ty),
        }
    }

    /// A register whose declared type is not known.
    pub(crate) fn untyped(&self, value: Value, kind: Kind) -> Observed {
        match kind {
            Kind::Int => Observed::Int(self.machine.integers.exact(value)),
            Kind::Float => Observed::Float(FloatType::Double, value.float()),
            Kind::Pointer => self.pointer(value, const { &Type::Opaque }),
        }
    }

    /// A pointer that an external function gets, with what the function can see through it.
    /// If `is_output`, the function may only write there.
    pub(crate) fn argument(&self, pointer: Value, target: &'a Type, is_output: bool) -> Observed {
        if self.machine.memory.object(pointer).is_err() {
            return self.pointer(pointer, target);
        }
        let contents = match self.contents(pointer, target) {
            text @ Observed::Text(_) => return Observed::PointerTo(Box::new(text)),
            contents if is_output => Observed::Doubtful(Box::new(contents)),
            contents => contents,
        };
        match self.address(pointer, target) {
            Some(address) => {
                Observed::Address(Box::new(Address { contents: Some(contents), ..address }))
            }
            None => Observed::PointerTo(Box::new(contents)),
        }
    }

    /// The type of the elements at a live pointer to `target`, and how many there are from it on.
    pub(crate) fn row(&self, pointer: Value, target: &'a Type) -> Option<(&'a Type, u64)> {
        let object = self.machine.memory.object(pointer).ok()?;
        let (element, capacity) = match self.locate(pointer, target) {
            Some(lvalue) if lvalue.ty == target || *target == Type::Opaque => {
                (lvalue.ty, lvalue.capacity)
            }
            None if object.owner == Owner::Literal && *target == Type::Opaque => {
                (const { &Type::Int(IntType::CHAR) }, u64::MAX)
            }
            _ => (element_type(target), u64::MAX),
        };
        let is_inside = object.bounds.contains(&pointer.word());
        let bytes = if is_inside { object.bounds.end.abs_diff(pointer.word()) } else { 0 };
        Some((element, capacity.min(bytes / self.size_of(element)? as u64)))
    }

    /// The bytes before the first zero, or the first `most` of them.
    pub(crate) fn string(&self, at: Value, max_length: usize) -> Result<Vec<u8>, ExitKind> {
        let mut bytes = Vec::new();
        while bytes.len() < max_length {
            self.work.set(self.work.get() + 1);
            let address = at.moved(bytes.len() as i64);
            let value = self.machine.memory.load(address, Scalar::Int(IntType::CHAR), 1)?;
            match value.inline() {
                Some(0) => break,
                Some(code @ -128..=255) => bytes.push(code as u8),
                _ => {
                    return Err(ExitKind::Unsupported(
                        "a string holds a number that is no character",
                    ));
                }
            }
        }
        Ok(bytes)
    }

    fn pointer(&self, pointer: Value, target: &'a Type) -> Observed {
        if pointer.object() == Handle::NULL {
            return if pointer.is_zero() { Observed::Null } else { Observed::Unknown };
        } else if self.machine.memory.object(pointer).is_err() {
            return Observed::Unknown;
        }
        match self.address(pointer, target) {
            Some(address) => Observed::Address(Box::new(address)),
            None => {
                let contents = self.contents(pointer, target);
                let is_complete = self.machine.memory.object(pointer).is_ok_and(|object| {
                    object.owner == Owner::Literal
                        && matches!(&contents, Observed::Text(text) if object.bounds.end == text.len() as i64 + 1)
                });
                self.is_partial.update(|so_far| so_far || !is_complete);
                Observed::PointerTo(Box::new(contents))
            }
        }
    }

    fn address(&self, pointer: Value, target: &'a Type) -> Option<Address> {
        let object = match self.machine.memory.object(pointer).ok()?.owner {
            Owner::Global(id) => (self.global_names[id].clone()?, true),
            Owner::Outside(root) if root >= self.machine.input_roots.start => {
                (self.machine.roots[root].name.clone(), false)
            }
            _ => return None,
        };
        let Lvalue { name: access_path, is_exact, .. } = self.locate(pointer, target)?;
        Some(Address { access_path, contents: None, object, offset: pointer.word(), is_exact })
    }

    fn contents(&self, pointer: Value, target: &'a Type) -> Observed {
        let Some((element, capacity)) = self.row(pointer, target) else { return Observed::Unknown };
        let is_literal = || {
            self.machine.memory.object(pointer).is_ok_and(|object| object.owner == Owner::Literal)
        };
        if self.stored_pointers.borrow().is_some() && !is_literal()
            || self.path.borrow().len() >= MAX_POINTER_DEPTH
            || self.path.borrow().contains(&pointer)
            || self.pointers.get() >= MAX_POINTER_COUNT
        {
            return Observed::Unknown;
        }
        self.pointers.set(self.pointers.get() + 1);
        if *element == Type::Int(IntType::CHAR)
            && let Ok(text) = self.string(pointer, usize::MAX)
        {
            return Observed::Text(text);
        }
        self.path.borrow_mut().push(pointer);
        let contents = self.array(pointer, element, Some(capacity));
        self.path.borrow_mut().pop();
        // Bytes whose type is not known may be padding, or laid out otherwise in the other version.
        if std::ptr::eq(element, &BYTE) { Observed::Doubtful(Box::new(contents)) } else { contents }
    }

    fn array(&self, at: Value, element: &'a Type, length: Option<u64>) -> Observed {
        let size = length.zip(self.size_of(element)).map_or(i64::MAX, |(length, size)| {
            size.saturating_mul(length.try_into().unwrap_or(i64::MAX))
        });
        self.elements(at, element, at.word()..at.moved(size).word())
    }

    /// The elements that lie within some offsets, counted from `at`.
    fn elements(&self, at: Value, element: &'a Type, within: Range<i64>) -> Observed {
        self.read_aggregate(|| self.list_elements(at, element, within))
    }

    fn list_elements(&self, at: Value, element: &'a Type, within: Range<i64>) -> Observed {
        let (Ok(object), Some(size)) = (self.machine.memory.object(at), self.size_of(element))
        else {
            return Observed::Unknown;
        };
        let within = within.start.max(object.bounds.start)..within.end.min(object.bounds.end);
        let index_of = |offset: i64| offset.saturating_sub(at.word()).div_euclid(size);
        let count = index_of(within.end).max(0);
        let mut cells = BTreeMap::new();
        let mut next = i64::MIN;
        let mut visit = |bytes: Range<i64>| {
            for index in next.max(index_of(bytes.start))..count.min(index_of(bytes.end - 1) + 1) {
                if self.is_over_limit() {
                    return None;
                }
                let cell = self.read(at.moved(index * size), element);
                cells.extend((!cell.is_zero()).then_some((index, cell)));
                next = index + 1;
            }
            Some(())
        };
        let listing = match object.contents.non_zero(within.clone()) {
            Some(mut ranges) => ranges.try_for_each(visit),
            None if count.saturating_mul(size) <= MAX_LISTED_COUNT => visit(within.clone()),
            None => None,
        };
        if listing.is_none() {
            return Observed::Unknown;
        }
        Observed::Elements(Elements {
            cells,
            zero: Box::new(self.zero(element)),
            length: (within.end < UNBOUNDED_EXTENT.end / 2).then_some(count as u64),
            are_characters: *element == Type::Int(IntType::CHAR),
            element: element.clone(),
            access_syntax: AccessSyntax::Indexed,
        })
    }

    fn zero(&self, ty: &'a Type) -> Observed {
        self.work.set(self.work.get() + 6);
        match ty {
            Type::Array(element, length) => Observed::Elements(Elements {
                cells: BTreeMap::new(),
                zero: Box::new(self.zero(element)),
                length: *length,
                are_characters: **element == Type::Int(IntType::CHAR),
                element: Type::clone(element),
                access_syntax: AccessSyntax::Indexed,
            }),
            Type::Struct(id) => self.read_aggregate(|| {
                let fields = self.program.structs[*id].fields.iter();
                Observed::Fields(
                    fields.map(|field| (field.name.clone(), self.zero(&field.ty))).collect(),
                )
            }),
            _ => self.scalar(Value::ZERO, ty),
        }
    }

    /// Goes down through the type of a pointer's object until it meets `target` or a scalar.
    fn locate(&self, pointer: Value, target: &'a Type) -> Option<Lvalue<'a>> {
        let mut offset = pointer.word();
        let mut lvalue = Lvalue {
            name: String::new(),
            ty: target,
            capacity: 1,
            is_exact: true,
            is_const: false,
        };
        match self.machine.memory.object(pointer).ok()?.owner {
            Owner::Global(id) => {
                lvalue.name = self.global_names[id].clone().unwrap_or_default();
                lvalue.ty = &self.program.globals[id].ty;
            }
            Owner::Local(function, id) => {
                let local = &self.program.functions[function].locals[id];
                (lvalue.ty, lvalue.is_const) = (&local.ty, local.is_const);
            }
            Owner::Outside(root) => {
                let Root { name, extent, element, .. } = &self.machine.roots[root];
                let size = self.size_of(element)?;
                let is_reference = *extent == Extent::Reference;
                let access_syntax =
                    if is_reference { AccessSyntax::Plain } else { AccessSyntax::Indexed };
                lvalue.name = access_syntax.element(name, offset.div_euclid(size));
                (lvalue.ty, lvalue.capacity, offset) = (element, u64::MAX, offset.rem_euclid(size));
            }
            Owner::Temporary | Owner::Literal | Owner::Heap => return None,
        }
        let is_untyped = *target == Type::Opaque;
        while offset != 0 || lvalue.ty != target {
            match lvalue.ty {
                Type::Array(element, length) => {
                    let size = self.size_of(element)?;
                    let index = offset.div_euclid(size);
                    lvalue.name = AccessSyntax::Indexed.element(&lvalue.name, index);
                    lvalue.capacity =
                        length.map_or(u64::MAX, |all| all.saturating_sub(index as u64));
                    (lvalue.ty, offset) = (element, offset.rem_euclid(size));
                }
                Type::Struct(id) if offset != 0 || !is_untyped => {
                    let mut fields = self.program.structs[*id].fields.iter();
                    let field = fields.rfind(|field| field.offset as i64 <= offset)?;
                    lvalue.name = names::field(&lvalue.name, &field.name);
                    lvalue.is_const |= field.is_const;
                    (lvalue.ty, lvalue.capacity, offset) =
                        (&field.ty, 1, offset - field.offset as i64);
                }
                _ => {
                    lvalue.is_exact =
                        offset == 0 && !lvalue.name.contains('.') && lvalue.ty.scalar().is_some();
                    if offset != 0 {
                        lvalue.name += &format!(" + {offset} bytes");
                        (lvalue.ty, lvalue.capacity) = (&BYTE, u64::MAX);
                    }
                    break;
                }
            }
        }
        Some(lvalue)
    }

    fn size_of(&self, ty: &Type) -> Option<i64> {
        ty.size(&self.program.structs)?.try_into().ok().filter(|&size| size > 0)
    }
}
