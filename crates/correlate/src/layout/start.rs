//! The objects that exist before a run, and what they and the arguments hold at first.
//!
//! Equal terms mean equal values only if both versions lay an object out identically, so others are rejected.

use std::collections::BTreeMap;

use lockstep_ir::{
    Binding, Expr, Extent, FunctionId, Global, Id, Program, Scalar, Shape, Side, Sides, Type,
    have_same_layout,
};
use lockstep_substate::{Kind, Operator, Slot, Term, Terms};

use super::{Bounds, Layout, Outer};
use crate::failure::Failure;
use crate::product::{ProductProgram, Sharing, Start};

const OTHER_TYPES: Failure =
    Failure::Unmodelled("a global or the memory behind an input has another type in each version");
const INITIALISED: Kind = Kind::Memory { initialised: true };

/// Adds the objects and the inputs to a layout, and gives the first values of slots.
pub(super) fn add_start<'p>(
    layout: &mut Layout<'p>,
    product: &ProductProgram<'_, 'p>,
    terms: &mut Terms<'_>,
) -> Result<Vec<(Slot, Term)>, Failure> {
    let mut builder = Builder { layout, product, terms, values: Vec::new() };
    builder.add_globals()?;
    match product.start {
        Start::Entry => builder.add_inputs()?,
        Start::Call(functions) => builder.add_arguments(functions),
    }
    builder.add_pool();
    Ok(builder.values)
}

struct Builder<'a, 'b, 'p> {
    layout: &'a mut Layout<'p>,
    product: &'a ProductProgram<'a, 'p>,
    terms: &'a mut Terms<'b>,
    /// The first values of slots. A later entry replaces an earlier one.
    values: Vec<(Slot, Term)>,
}

impl<'p> Builder<'_, '_, 'p> {
    fn add_globals(&mut self) -> Result<(), Failure> {
        let programs = self.programs();
        let mut numbers = programs.map(|program| program.globals.map(|_| None));
        let shared = self.product.pair.shared_globals.iter().map(|ids| ids.map(Some));
        let one_sided = |side| {
            programs[side]
                .globals
                .ids()
                .map(move |id| Sides::from_fn(|owner| (owner == side).then_some(id)))
        };
        for ids in shared.chain(one_sided(Side::Old)).chain(one_sided(Side::New)) {
            let globals = Sides::from_fn(|side| Some(&programs[side].globals[ids[side]?]));
            let is_numbered = |side| ids[side].is_some_and(|id| numbers[side][id].is_some());
            let Some(global) =
                globals.old.or(globals.new).filter(|_| !Side::BOTH.into_iter().any(is_numbered))
            else {
                continue;
            };
            if globals
                .both()
                .is_some_and(|pair| !have_same_layout(programs, pair.map(|global| &global.ty)))
            {
                return Err(OTHER_TYPES);
            }
            let program = if globals.old.is_some() { programs.old } else { programs.new };
            let bounds = self.bounds_of(global.ty.size(&program.structs));
            let index =
                self.add_object(global.name.clone(), (program, &global.ty), bounds, Term::ZEROED);
            let object = &mut self.layout.objects[index];
            object.read_only = globals.map(|global| global.is_some_and(|global| global.read_only));
            (object.global, object.is_compared) = (ids, ids.both().is_some());
            object.is_shared = globals.map(|global| global.is_some_and(|global| global.is_shared));
            for side in Side::BOTH {
                ids[side].into_iter().for_each(|id| numbers[side][id] = Some(index));
            }
        }
        self.layout.globals = numbers.map(|numbers| numbers.map(|index| index.unwrap_or(0)));
        for side in Side::BOTH {
            for (id, global) in programs[side].globals.iter() {
                let contents = self.initial_contents(side, global);
                self.values.push((
                    self.layout.objects[self.layout.globals[side][id]].contents[side],
                    contents,
                ));
            }
        }
        Ok(())
    }

    fn initial_contents(&mut self, side: Side, global: &Global) -> Term {
        let Some(cells) = &global.initial else { return self.terms.symbol(INITIALISED) };
        let cells: Vec<_> = cells
            .iter()
            .map(|cell| (cell.offset, cell.ty, self.constant(side, &cell.value)))
            .collect();
        match (global.ty.scalar(), &cells[..]) {
            (Some(ty), &[(.., value)]) => self.cell(ty, value),
            _ => self.terms.table(cells),
        }
    }

    fn constant(&mut self, side: Side, value: &Expr) -> Term {
        match value {
            Expr::Int(value) => self.terms.int(value.clone()),
            Expr::Float(_, bits) => self.terms.float(f64::from_bits(*bits)),
            Expr::Address(object) => self.layout.address(self.terms, side, *object, Id::index),
            Expr::Offset(pointer, distance) => {
                let operands = [pointer, distance].map(|operand| self.constant(side, operand));
                self.terms.apply(Operator::Offset, &operands)
            }
            _ => Term::NULL,
        }
    }

    fn add_inputs(&mut self) -> Result<(), Failure> {
        let (pair, programs) = (self.product.pair, self.programs());
        for (index, input) in pair.inputs.iter().enumerate() {
            let types = Sides::from_fn(|side| {
                Some(match input.binding[side]? {
                    Binding::Parameter(position) => {
                        &pair.entry_function(side).parameters[position].ty
                    }
                    Binding::Global(id) => &programs[side].globals[id].ty,
                })
            });
            let Some(side) = Side::BOTH.into_iter().find(|&side| types[side].is_some()) else {
                continue;
            };
            let shape = &pair.shapes[input.shape];
            let is_number = matches!(shape, Shape::Int(_) | Shape::Float(_));
            if !is_number && types.both().is_some_and(|types| !have_same_layout(programs, types)) {
                return Err(OTHER_TYPES);
            }
            let value = match (input.binding[side], types[side]) {
                (Some(Binding::Parameter(_)), Some(Type::Pointer(_)))
                    if self.product.sharing == Sharing::Overlapping =>
                {
                    self.terms.symbol(Kind::Other)
                }
                (Some(Binding::Parameter(_)), Some(ty)) if !is_number => {
                    self.add_argument_object(index, side, ty)
                }
                (_, ty) => self.any_value(index, shape, ty.and_then(Type::scalar)),
            };
            for side in Side::BOTH {
                let (Some(binding), Some(ty)) = (input.binding[side], types[side]) else {
                    continue;
                };
                let value = match (shape, ty) {
                    (Shape::Int(_), Type::Float(ty)) => {
                        self.terms.apply(Operator::IntToFloat(*ty), &[value])
                    }
                    (Shape::Float(_), Type::Int(_)) => return Err(OTHER_TYPES),
                    _ => value,
                };
                let entry = match binding {
                    Binding::Parameter(position) => {
                        let variable = pair.entry_function(side).parameters[position].variable;
                        (self.layout.variable(side, variable.index()), value)
                    }
                    Binding::Global(id) => {
                        let number = self.layout.globals[side][id];
                        let contents = ty.scalar().map_or(value, |ty| self.cell(ty, value));
                        self.layout.inputs[index].object = Some((number, contents));
                        (self.layout.objects[number].contents[side], contents)
                    }
                };
                self.values.push(entry);
            }
        }
        self.add_result_object()
    }

    /// A symbol for an input of this shape: for a scalar, or else for the contents of an object.
    fn any_value(&mut self, input: usize, shape: &Shape, ty: Option<Scalar>) -> Term {
        match shape {
            Shape::Int(range) => {
                let value = self.terms.symbol_within(*range);
                let kind = match ty {
                    Some(ty @ Scalar::Int(_)) => self.terms.kind_of(ty),
                    _ => Kind::Int(None),
                };
                self.layout.inputs[input].value = Some(self.add_constant(value, kind));
                value
            }
            _ => self.terms.symbol(if ty.is_some() { Kind::Other } else { INITIALISED }),
        }
    }

    /// The object behind a pointer parameter, or the caller's copy of a struct, and a pointer to it.
    fn add_argument_object(&mut self, index: usize, side: Side, ty: &'p Type) -> Term {
        let pair = self.product.pair;
        let (name, shape) =
            (pair.inputs[index].name.clone(), &pair.shapes[pair.inputs[index].shape]);
        let (element, shape, extent) = match (ty, shape) {
            (Type::Pointer(element), Shape::Pointer(shape, extent)) => {
                (&**element, &pair.shapes[*shape], *extent)
            }
            (Type::Pointer(element), _) => (&**element, shape, Extent::Unknown),
            _ => (ty, shape, Extent::Reference),
        };
        let size = element.size(&self.programs()[side].structs).unwrap_or(1);
        let bounds = match extent {
            Extent::Unknown => Bounds::Any,
            Extent::Unbounded => Bounds::FromZero,
            Extent::Elements(count) => self.bounds_of(size.checked_mul(count)),
            Extent::Reference => self.bounds_of(Some(size)),
        };
        let contents = match element.scalar().filter(|_| extent == Extent::Reference) {
            Some(ty) => {
                let value = self.any_value(index, shape, Some(ty));
                self.cell(ty, value)
            }
            None => self.terms.symbol(INITIALISED),
        };
        let name = if extent == Extent::Reference { name } else { format!("{name}[]") };
        let number = self.add_object(name, (self.programs()[side], element), bounds, contents);
        let (object, is_pointer) =
            (&mut self.layout.objects[number], matches!(ty, Type::Pointer(_)));
        object.is_compared = is_pointer;
        object.is_shared = Sides::from_fn(|_| is_pointer);
        object.is_pooled = is_pointer && self.product.sharing == Sharing::Pooled;
        if extent == Extent::Unknown {
            self.make_nullable(number);
        }
        self.layout.inputs[index].object = Some((number, contents));
        self.layout.outer_address(self.terms, number)
    }

    fn add_result_object(&mut self) -> Result<(), Failure> {
        let functions = Sides::from_fn(|side| self.product.pair.entry_function(side));
        let types = functions.map(|function| function.result.as_ref()).both();
        let Some(pointers) = functions.map(|function| function.result_pointer).both() else {
            let is_scalar = functions.old.result_pointer.or(functions.new.result_pointer).is_none();
            // A new object is compared by its bytes.
            let is_comparable = types.is_none_or(|types| {
                !matches!(types.old, Type::Pointer(_))
                    || !self.product.callees.overall.uses_heap()
                    || have_same_layout(self.programs(), types)
            });
            return if is_scalar && is_comparable { Ok(()) } else { Err(OTHER_TYPES) };
        };
        let types =
            types.filter(|&types| have_same_layout(self.programs(), types)).ok_or(OTHER_TYPES)?;
        let bounds = self.bounds_of(types.old.size(&self.programs().old.structs));
        let number = self.add_object(
            "return".into(),
            (self.programs().old, types.old),
            bounds,
            Term::UNINITIALISED,
        );
        let pointer = self.layout.outer_address(self.terms, number);
        for side in Side::BOTH {
            self.values.push((self.layout.variable(side, pointers[side].index()), pointer));
        }
        Ok(())
    }

    /// Any arguments, and any values of the globals that can change, the same in both versions.
    fn add_arguments(&mut self, functions: Sides<FunctionId>) {
        let (product, programs) = (self.product, self.programs());
        let copies = product.callees.overall.copies;
        for number in 0..self.layout.objects.len() {
            let Outer { ty, contents, .. } = self.layout.objects[number];
            if self.layout.can_vary(product, number) || self.is_pooled_global(number) {
                let value = match ty.scalar().filter(|_| !copies) {
                    Some(ty) => {
                        let value = self.terms.symbol(self.terms.kind_of(ty));
                        self.cell(ty, value)
                    }
                    None => self.terms.symbol(Kind::Memory { initialised: !copies }),
                };
                self.values.extend(Side::BOTH.map(|side| (contents[side], value)));
            }
        }
        let functions = Sides::from_fn(|side| &programs[side].functions[functions[side]]);
        for (old, new) in functions.old.argument_variables().zip(functions.new.argument_variables())
        {
            let value = match functions.old.variables[old].ty {
                Scalar::Pointer if product.sharing == Sharing::Separate => {
                    let bounds = Bounds::Unknown(self.terms.symbol(Kind::Other));
                    let contents = self.terms.symbol(Kind::Memory { initialised: false });
                    let number = self.add_object(
                        String::new(),
                        (programs.old, &Type::Opaque),
                        bounds,
                        contents,
                    );
                    self.make_nullable(number);
                    self.layout.objects[number].is_shared = Sides::from_fn(|_| true);
                    let operands = [
                        self.layout.outer_address(self.terms, number),
                        self.terms.symbol(Kind::Int(None)),
                    ];
                    self.terms.apply(Operator::Offset, &operands)
                }
                ty => self.terms.symbol(self.terms.kind_of(ty)),
            };
            self.values.push((self.layout.variable(Side::Old, old.index()), value));
            self.values.push((self.layout.variable(Side::New, new.index()), value));
        }
    }

    /// Moves the objects that belong in the pool there.
    fn add_pool(&mut self) {
        let (product, overall) = (self.product, &self.product.callees.overall);
        let is_entry = product.start == Start::Entry;
        let initialised = is_entry || !(overall.copies || overall.uses_heap());
        let pool = self.terms.symbol(Kind::Memory { initialised });
        let lives = match is_entry || !overall.uses_heap() {
            true => Term::ZEROED,
            false => self.terms.symbol(Kind::Memory { initialised: false }),
        };
        let newest = self.terms.symbol(Kind::Other);
        let first: BTreeMap<_, _> = self.values.iter().copied().collect();
        let mut pools = Sides { old: pool, new: pool };
        for index in 0..self.layout.objects.len() {
            let is_pooled = self.layout.objects[index].is_pooled || self.is_pooled_global(index);
            let address = self.layout.outer_address(self.terms, index);
            let slots = Sides::from_fn(|side| self.layout.pool(side).contents);
            let object = &mut self.layout.objects[index];
            let contents = object.contents.map(|slot| first[&slot]);
            let is_read_only = |side: Side| object.read_only[side] == object.global[side].is_some();
            object.is_immutable = object.global != Sides::default()
                && Side::BOTH.into_iter().all(is_read_only)
                && (contents.old == contents.new || !object.is_compared);
            if is_pooled {
                (object.is_pooled, object.contents) = (true, slots);
                pools = Sides::from_fn(|side| {
                    self.terms.apply(Operator::Put, &[pools[side], address, contents[side]])
                });
            }
        }
        for side in Side::BOTH {
            let slots = self.layout.pool(side);
            self.values.extend([
                (slots.contents, pools[side]),
                (slots.lives, lives),
                (slots.newest, newest),
            ]);
        }
    }

    fn is_pooled_global(&self, index: usize) -> bool {
        let Some(ids) = self.layout.objects[index].global.both() else { return false };
        let globals = Side::BOTH.map(|side| &self.programs()[side].globals[ids[side]]);
        !globals.iter().any(|global| global.read_only)
            && match self.product.sharing {
                Sharing::Separate => false,
                Sharing::Pooled => globals.iter().any(|global| global.escapes),
                Sharing::Overlapping => true,
            }
    }

    fn add_object(
        &mut self,
        name: String,
        (program, ty): (&'p Program, &'p Type),
        bounds: Bounds,
        first: Term,
    ) -> usize {
        let contents = Sides::from_fn(|_| self.add_slot(first));
        let (read_only, null, global, is_shared) = Default::default();
        let object = Outer {
            name,
            ty,
            program,
            bounds,
            contents,
            read_only,
            null,
            is_compared: true,
            is_shared,
            is_pooled: false,
            is_immutable: false,
            global,
        };
        self.layout.objects.push(object);
        self.layout.objects.len() - 1
    }

    fn make_nullable(&mut self, number: usize) {
        let is_null = self.terms.symbol(Kind::BOOLEAN);
        self.layout.objects[number].null = Some(self.add_constant(is_null, Kind::BOOLEAN));
    }

    fn add_constant(&mut self, value: Term, kind: Kind) -> Slot {
        let slot = self.add_slot(value);
        self.layout.constants.push((slot, kind));
        slot
    }

    fn add_slot(&mut self, value: Term) -> Slot {
        let slot = Slot(self.layout.slot_count);
        self.layout.slot_count += 1;
        self.values.push((slot, value));
        slot
    }

    /// The contents of an object that is one scalar.
    fn cell(&mut self, ty: Scalar, value: Term) -> Term {
        self.terms.apply(Operator::Store(ty), &[Term::ZEROED, Term::ZERO, value])
    }

    fn bounds_of(&mut self, size: Option<u64>) -> Bounds {
        size.map_or(Bounds::FromZero, |size| Bounds::Size(self.terms.int(size)))
    }

    fn programs(&self) -> Sides<&'p Program> {
        self.product.graphs.as_ref().map(|graph| graph.program)
    }
}
