//! Checks inputs against their shapes, and lays them out in one version's memory.

use std::collections::BTreeMap;

use lockstep_ir::{
    Binding, Datum, Extent, FloatType, Inputs, IntType, Pair, Program, Scalar, Shape, ShapeId, Type,
};

use crate::ExitKind;
use crate::contents::Contents;
use crate::machine::{Machine, Root, RootSource, Version};
use crate::memory::{Owner, UNBOUNDED_EXTENT, global_address};
use crate::names::{self, AccessSyntax};
use crate::reader::element_type;
use crate::value::Value;

/// Inputs are walked by recursion, so they may nest no deeper than this.
const MAX_INPUT_DEPTH: usize = 128;
const TYPE_MISMATCH: ExitKind =
    ExitKind::Unsupported("a value does not fit the type that one version gives it");

/// Whether every value lies in its shape.
pub(crate) fn are_admissible(pair: &Pair, inputs: &Inputs) -> bool {
    inputs.values.len() <= pair.inputs.len()
        && inputs
            .values
            .iter()
            .zip(&pair.inputs)
            .all(|(datum, input)| matches_shape(pair, datum, input.shape, 0))
}

fn matches_shape(pair: &Pair, datum: &Datum, shape: ShapeId, depth: usize) -> bool {
    let cells_match = |cells: &BTreeMap<i64, Datum>, element, extent| {
        let indices = index_range(extent);
        let matches_shape = |(index, cell)| {
            indices.contains(index) && matches_shape(pair, cell, element, depth + 1)
        };
        depth < MAX_INPUT_DEPTH && cells.iter().all(matches_shape)
    };
    match (datum, &pair.shapes[shape]) {
        (Datum::Zero, _) | (Datum::Alias { .. }, Shape::Pointer(..)) => true,
        (Datum::Int(integer), Shape::Int(range)) => range.contains(integer),
        (Datum::Float(float), Shape::Float(ty)) => holds(*ty, *float),
        (Datum::Elements(cells), Shape::Pointer(element, extent)) => {
            cells_match(cells, *element, *extent)
        }
        (Datum::Elements(cells), Shape::Array(element, length)) => {
            cells_match(cells, *element, length.map_or(Extent::Unbounded, Extent::Elements))
        }
        (Datum::Fields(given), Shape::Struct(fields)) => given.iter().all(|(name, value)| {
            fields
                .iter()
                .any(|field| field.0 == *name && matches_shape(pair, value, field.1, depth + 1))
        }),
        _ => false,
    }
}

fn holds(ty: FloatType, float: f64) -> bool {
    float.is_nan() || ty.round(float) == float
}

pub(crate) fn index_range(extent: Extent) -> std::ops::Range<i64> {
    match extent {
        Extent::Unknown => UNBOUNDED_EXTENT,
        Extent::Unbounded => 0..UNBOUNDED_EXTENT.end,
        Extent::Elements(count) => 0..count.min(UNBOUNDED_EXTENT.end as u64) as i64,
        Extent::Reference => 0..1,
    }
}

fn has_const_field(ty: &Type, program: &Program) -> bool {
    ty.list_nested_types(&program.structs).any(|ty| {
        matches!(ty, Type::Struct(id) if program.structs[*id].fields.iter().any(|field| field.is_const))
    })
}

/// Whether some pointer points into another's object, or into a global.
pub(crate) fn overlaps(datum: &Datum) -> bool {
    match datum {
        Datum::Alias { .. } => true,
        Datum::Elements(cells) => cells.values().any(overlaps),
        Datum::Fields(fields) => fields.values().any(overlaps),
        Datum::Zero | Datum::Int(_) | Datum::Float(_) => false,
    }
}

/// A name that is written explicitly only if an object needs it.
type Name<'a> = &'a dyn Fn() -> String;

/// An alias that waits for its target: where it goes, what it is, and its type.
pub(crate) type PendingAlias<'a> = (Value, &'a Datum, &'a Type);

/// Writes data into a machine.
pub(crate) struct InputWriter<'a, 'm> {
    version: &'a Version<'a>,
    machine: &'m mut Machine,
    /// Whether the memory holds values already, which only the parts that are given replace.
    is_overwriting: bool,
    /// Whether a global is being written, which the file itself may have set.
    is_in_global: bool,
    /// Where the pointer that is being written is.
    source: RootSource,
    aliases: Vec<PendingAlias<'a>>,
}

impl<'a, 'm> InputWriter<'a, 'm> {
    pub(crate) fn new(version: &'a Version<'a>, machine: &'m mut Machine) -> Self {
        Self {
            version,
            machine,
            is_overwriting: false,
            is_in_global: false,
            source: RootSource::Parameter(0),
            aliases: Vec::new(),
        }
    }

    /// Sets the globals that are inputs, and gives the entry's arguments.
    pub(crate) fn inputs(
        mut self,
        pair: &'a Pair,
        inputs: &'a Inputs,
    ) -> Result<Vec<Value>, ExitKind> {
        let side = self.version.side;
        let entry = pair.entry_function(side);
        self.machine.input.open(&inputs.stdin);
        let first_root = self.machine.roots.len();
        let mut arguments = vec![Value::ZERO; entry.parameters.len()];
        let mut aliased_arguments = Vec::new();
        for (index, input) in pair.inputs.iter().enumerate() {
            let datum = inputs.values.get(index).unwrap_or(const { &Datum::Zero });
            let name = &|| input.name.clone();
            self.is_in_global = matches!(input.binding[side], Some(Binding::Global(_)));
            match (input.binding[side], &pair.shapes[input.shape]) {
                (None, _) => {}
                (Some(Binding::Parameter(position)), _) if matches!(datum, Datum::Alias { .. }) => {
                    aliased_arguments.push((position, datum));
                }
                (Some(Binding::Parameter(position)), shape) => {
                    let extent = match shape {
                        Shape::Pointer(_, extent) => *extent,
                        _ => Extent::Unknown,
                    };
                    let ty = &entry.parameters[position].ty;
                    self.source = RootSource::Parameter(index);
                    arguments[position] = self.value(datum, ty, extent, name)?;
                }
                (Some(Binding::Global(id)), _) => {
                    self.machine.memory.edit(global_address(id), Contents::zero)?;
                    self.write(
                        global_address(id),
                        datum,
                        &self.version.program.globals[id].ty,
                        name,
                    )?;
                }
            }
        }
        self.machine.input_roots = first_root..self.machine.roots.len();
        self.machine.exposure.clear(&mut self.machine.memory);
        self.machine.exposure.pending_roots = self.machine.input_roots.clone();
        for (position, alias) in aliased_arguments {
            let parameter = &entry.parameters[position];
            arguments[position] = self.resolve(alias, &parameter.ty, parameter.extent)?;
        }
        for (at, alias, ty) in std::mem::take(&mut self.aliases) {
            let pointer = self.resolve(alias, ty, Extent::Unknown)?;
            self.store(at, Scalar::Pointer, pointer)?;
        }
        if let (Some(_), Some(result)) = (entry.result_pointer, &entry.result) {
            let size = self.size_of(result)?;
            arguments.push(self.machine.memory.create(Owner::Temporary, 0..size)?);
        }
        Ok(arguments)
    }

    /// What an external function returns.
    pub(crate) fn result(
        mut self,
        datum: &'a Datum,
        ty: &'a Type,
        name: Name,
        source: RootSource,
    ) -> Result<(Value, Vec<PendingAlias<'a>>), ExitKind> {
        self.source = source;
        Ok((self.value(datum, ty, Extent::Unknown, name)?, self.aliases))
    }

    /// What an external function writes to elements that the caller has checked are there.
    pub(crate) fn overwrite(
        mut self,
        at: Value,
        cells: &'a BTreeMap<i64, Datum>,
        element: &'a Type,
        is_variable: bool,
        name: Name,
    ) -> Result<Vec<PendingAlias<'a>>, ExitKind> {
        self.is_overwriting = true;
        let access_syntax = if is_variable { AccessSyntax::Plain } else { AccessSyntax::Indexed };
        self.write_cells(at, cells, element, access_syntax, name)?;
        Ok(self.aliases)
    }

    /// A scalar, or a pointer to a struct.
    fn value(
        &mut self,
        datum: &'a Datum,
        ty: &'a Type,
        extent: Extent,
        name: Name,
    ) -> Result<Value, ExitKind> {
        match (datum, ty) {
            (_, Type::Struct(_)) => {
                let object = self.zeroed(Owner::Temporary, 0..self.size_of(ty)?)?;
                self.write(object, datum, ty, name).map(|()| object)
            }
            (Datum::Zero, Type::Pointer(target)) if extent != Extent::Unknown => {
                self.object(const { &BTreeMap::new() }, target, extent, name)
            }
            (Datum::Elements(cells), Type::Pointer(target)) => {
                self.object(cells, target, extent, name)
            }
            (Datum::Zero, _) => Ok(Value::ZERO),
            (Datum::Int(integer), Type::Int(ty)) => self.integer(integer, *ty),
            (Datum::Int(integer), Type::Float(ty)) => Ok(Value::from_float(ty.nearest(integer))),
            (Datum::Float(float), Type::Float(ty)) if holds(*ty, *float) => {
                Ok(Value::from_float(ty.round(*float)))
            }
            (Datum::Float(float), Type::Int(ty)) if *float == libm::trunc(*float) => {
                self.integer(&FloatType::truncate(*float).ok_or(TYPE_MISMATCH)?, *ty)
            }
            _ => Err(TYPE_MISMATCH),
        }
    }

    fn integer(&mut self, integer: &dashu_int::IBig, ty: IntType) -> Result<Value, ExitKind> {
        let program = self.version.program;
        let address = u64::try_from(integer).ok().filter(|_| ty == IntType::FUNCTION_ADDRESS);
        let function = address.and_then(|address| program.get_addressed_function(address));
        if function.is_some_and(|function| function.is_private && !self.is_in_global) {
            return Err(ExitKind::Unsupported(
                "other code passes it the address of a `static` function",
            ));
        }
        let fits_wide = || {
            if ty.signed {
                i128::try_from(integer).is_ok()
            } else {
                u128::try_from(integer).is_ok()
            }
        };
        let is_in_range = program.range(ty).contains(integer)
            && (!ty.is_wide() || program.unbounded || fits_wide());
        if is_in_range { self.machine.integers.value(integer) } else { Err(TYPE_MISMATCH) }
    }

    fn object(
        &mut self,
        cells: &'a BTreeMap<i64, Datum>,
        target: &'a Type,
        extent: Extent,
        name: Name,
    ) -> Result<Value, ExitKind> {
        let element = element_type(target);
        let (indices, size) = (index_range(extent), self.size_of(element)?);
        let bytes = |index: i64| {
            index.saturating_mul(size).clamp(UNBOUNDED_EXTENT.start, UNBOUNDED_EXTENT.end)
        };
        let owner = Owner::Outside(self.machine.roots.len());
        let pointer = self.zeroed(owner, bytes(indices.start)..bytes(indices.end))?;
        self.machine.roots.push(Root {
            name: name(),
            pointer,
            extent,
            element: element.clone(),
            source: self.source,
            freed_offset: None,
        });
        let was_overwriting = std::mem::take(&mut self.is_overwriting);
        let access_syntax = AccessSyntax::of(extent, cells.keys().copied());
        self.write_cells(pointer, cells, element, access_syntax, name)?;
        self.is_overwriting = was_overwriting;
        Ok(pointer)
    }

    fn write(
        &mut self,
        at: Value,
        datum: &'a Datum,
        ty: &'a Type,
        name: Name,
    ) -> Result<(), ExitKind> {
        self.machine.memory.work += 4;
        match (datum, ty) {
            (Datum::Zero, _) if self.is_overwriting => {
                if has_const_field(ty, self.version.program) {
                    return Err(ExitKind::IMPOSSIBLE_EFFECT);
                }
                self.machine.memory.fill(at, 0, self.size_of(ty)?)
            }
            (Datum::Zero, _) => Ok(()),
            (Datum::Alias { .. }, _) => {
                self.aliases.push((at, datum, ty));
                Ok(())
            }
            (Datum::Elements(cells), Type::Array(element, length)) => {
                let indices = index_range(length.map_or(Extent::Unbounded, Extent::Elements));
                if !cells.keys().all(|index| indices.contains(index)) {
                    return Err(TYPE_MISMATCH);
                }
                self.write_cells(at, cells, element, AccessSyntax::Indexed, name)
            }
            (Datum::Fields(given), Type::Struct(id)) => {
                self.version.program.structs[*id].list_input_fields().try_for_each(|field| {
                    let Some(datum) = given.get(&field.name) else { return Ok(()) };
                    if field.is_const && self.is_overwriting {
                        return Err(ExitKind::IMPOSSIBLE_EFFECT);
                    }
                    let name = &|| names::field(&name(), &field.name);
                    self.write(at.moved(field.offset as i64), datum, &field.ty, name)
                })
            }
            _ => {
                let scalar = ty.scalar().ok_or(TYPE_MISMATCH)?;
                self.source = RootSource::Stored(at);
                let value = self.value(datum, ty, Extent::Unknown, name)?;
                self.store(at, scalar, value)
            }
        }
    }

    fn write_cells(
        &mut self,
        at: Value,
        cells: &'a BTreeMap<i64, Datum>,
        element: &'a Type,
        access_syntax: AccessSyntax,
        name: Name,
    ) -> Result<(), ExitKind> {
        let size = self.size_of(element)?;
        cells.iter().try_for_each(|(&index, cell)| {
            let offset = index.checked_mul(size).filter(|offset| offset.unsigned_abs() < 1 << 48);
            let name = &|| access_syntax.element(&name(), index);
            self.write(at.moved(offset.ok_or(TYPE_MISMATCH)?), cell, element, name)
        })
    }

    /// The pointer that an alias stands for, if all that `extent` promises is there.
    fn resolve(&self, alias: &Datum, ty: &Type, extent: Extent) -> Result<Value, ExitKind> {
        let (Datum::Alias { target, offset }, Type::Pointer(element)) = (alias, ty) else {
            return Err(TYPE_MISMATCH);
        };
        let mut globals = self.version.program.globals.iter().filter(|(id, global)| {
            self.version.global_names[*id].as_ref() == Some(target)
                && !matches!(global.ty, Type::Pointer(_))
        });
        let start = (self.machine.input_root(target).map(|root| root.pointer))
            .or_else(|| globals.next().map(|(id, _)| global_address(id)))
            .ok_or(ExitKind::Dropped)?;
        let size = self.size_of(element_type(element))?;
        let count = if let Extent::Elements(count) = extent { count as i64 } else { 1 };
        let pointer = start.moved(offset.saturating_mul(size));
        let end = pointer.moved(count.saturating_mul(size));
        let bounds = &self.machine.memory.object(start)?.bounds;
        let is_inside = bounds.start <= pointer.word() && end.word() <= bounds.end;
        if is_inside { Ok(pointer) } else { Err(ExitKind::Dropped) }
    }

    fn zeroed(&mut self, owner: Owner, bounds: std::ops::Range<i64>) -> Result<Value, ExitKind> {
        let object = self.machine.memory.create(owner, bounds)?;
        self.machine.memory.edit(object, Contents::zero).map(|()| object)
    }

    fn store(&mut self, at: Value, ty: Scalar, value: Value) -> Result<(), ExitKind> {
        self.machine.memory.edit(at, |contents| contents.store(at.word(), ty, value))
    }

    fn size_of(&self, ty: &Type) -> Result<i64, ExitKind> {
        let size = ty.size(&self.version.program.structs).and_then(|size| size.try_into().ok());
        size.ok_or(ExitKind::Unsupported("an input has a type of unknown size"))
    }
}
