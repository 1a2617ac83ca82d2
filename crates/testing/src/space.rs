//! All that an input is made of: the pair's inputs, and the external calls that runs have made.

use std::cell::Cell;
use std::collections::BTreeMap;

use lockstep_interpreter::{ExecutionPair, OpenCall, Runner};
use lockstep_ir::{
    Datum, Extent, External, Inputs, IntType, Pair, Program, Shape, ShapeId, Side, StructId, Table,
    Type,
};

use crate::constants::Constants;
use crate::effects::Effect;

/// The most elements that an external call is made to write.
const MAX_WRITTEN_ELEMENTS: u64 = 16;

/// The inputs of a pair, as far as they are known.
pub(crate) struct Space<'p> {
    pub(crate) pair: &'p Pair,
    /// The pair's shapes, and then those of what external functions give.
    pub(crate) shapes: Table<ShapeId, Shape>,
    pub(crate) constants: Constants,
    /// For each input that is a global, its initial value.
    pub(crate) initial: Vec<Option<Datum>>,
    /// The external functions that have been called, by name.
    pub(crate) externals: BTreeMap<String, Signature>,
    /// What their calls could do beyond returning new values and writing their arguments.
    pub(crate) effects: Vec<Effect>,
    /// The shapes of the exposed objects that those effects write, by name.
    pub(crate) objects: BTreeMap<String, ShapeId>,
    structs: BTreeMap<(Side, StructId), ShapeId>,
    /// The values that have been made or visited, and not yet paid for.
    values_handled: Cell<u64>,
}

/// What an external function can give.
pub(crate) struct Signature {
    pub(crate) result: ShapeId,
    /// An array for each argument that it may write through.
    pub(crate) writes: BTreeMap<usize, ShapeId>,
    /// The most calls that one run has been seen to make.
    pub(crate) calls: usize,
}

impl<'p> Space<'p> {
    pub(crate) fn new(pair: &'p Pair) -> Self {
        Self {
            pair,
            shapes: pair.shapes.clone(),
            constants: Constants::from_pair(pair),
            initial: Vec::new(),
            externals: BTreeMap::new(),
            effects: Vec::new(),
            objects: BTreeMap::new(),
            structs: BTreeMap::new(),
            values_handled: Cell::new(0),
        }
    }

    pub(crate) fn learn_initial_values(&mut self, runner: &Runner<'_>) {
        self.initial =
            (0..self.pair.inputs.len()).map(|index| runner.initial_value(index)).collect();
    }

    /// Notes the external calls that had no result in `inputs`.
    pub(crate) fn learn_externals(&mut self, inputs: &Inputs, execution_pair: &ExecutionPair) {
        for side in Side::BOTH {
            let (program, open) =
                (&self.pair.programs[side], &execution_pair.runs[side].open_calls);
            for call in open {
                let external = &program.externals[call.external];
                if external.result.is_none() && call.targets.is_empty() {
                    continue;
                }
                let calls =
                    inputs.externals.iter().filter(|result| result.name == external.name).count()
                        + open.iter().filter(|other| other.external == call.external).count();
                self.learn_call(side, call, calls);
            }
        }
    }

    /// Every value of an input that has no parts of its own, with its shape.
    pub(crate) fn numbers<'a>(&self, inputs: &'a mut Inputs) -> Vec<(&'a mut Datum, ShapeId)> {
        let mut numbers = Vec::new();
        let mut pending = self.roots(inputs);
        while let Some((datum, shape)) = pending.pop() {
            self.handle_value();
            match self.shapes[shape] {
                Shape::Int(_) | Shape::Float(_) => numbers.push((datum, shape)),
                _ => pending.extend(self.parts(datum, shape)),
            }
        }
        numbers
    }

    /// The values of the pair's inputs, and those that external calls give.
    pub(crate) fn roots<'a>(&self, inputs: &'a mut Inputs) -> Vec<(&'a mut Datum, ShapeId)> {
        let shapes = self.pair.inputs.iter().map(|input| input.shape);
        let mut roots: Vec<_> = inputs.values.iter_mut().zip(shapes).collect();
        for result in &mut inputs.externals {
            let Some(signature) = self.externals.get(&result.name) else { continue };
            roots.push((&mut result.value, signature.result));
            let stores = result.stores.iter_mut();
            roots
                .extend(stores.filter_map(|(name, datum)| Some((datum, *self.objects.get(name)?))));
            let writes = result.writes.iter_mut();
            roots
                .extend(writes.filter_map(|(at, datum)| Some((datum, *signature.writes.get(at)?))));
        }
        roots
    }

    /// The elements or fields that a value lists explicitly.
    pub(crate) fn parts<'a>(
        &self,
        datum: &'a mut Datum,
        shape: ShapeId,
    ) -> Vec<(&'a mut Datum, ShapeId)> {
        match (datum, &self.shapes[shape]) {
            (Datum::Elements(cells), Shape::Pointer(element, _) | Shape::Array(element, _)) => {
                cells.values_mut().map(|cell| (cell, *element)).collect()
            }
            (Datum::Fields(given), Shape::Struct(fields)) => {
                let shape_of =
                    |name: &str| fields.iter().find(|field| field.0 == name).map(|field| field.1);
                given
                    .iter_mut()
                    .filter_map(|(name, datum)| Some((datum, shape_of(name)?)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// The elements of an array or behind a pointer, and their extent.
    pub(crate) fn row(&self, shape: ShapeId) -> Option<(ShapeId, Extent)> {
        match self.shapes[shape] {
            Shape::Pointer(element, extent) => Some((element, extent)),
            Shape::Array(element, length) => {
                Some((element, length.map_or(Extent::Unbounded, Extent::Elements)))
            }
            _ => None,
        }
    }

    pub(crate) fn handle_value(&self) {
        self.values_handled.update(|count| count + 1);
    }

    pub(crate) fn take_values_handled(&self) -> u64 {
        self.values_handled.take()
    }

    pub(crate) fn is_character(&self, shape: ShapeId) -> bool {
        matches!(self.shapes[shape], Shape::Int(range) if range.hi.is_some_and(|max| (127..256).contains(&max)))
    }

    /// Whether some input can hold a string.
    pub(crate) fn has_text(&self) -> bool {
        self.pair
            .shapes
            .ids()
            .any(|shape| self.row(shape).is_some_and(|(element, _)| self.is_character(element)))
    }

    /// Whether `shape` is a struct with several pointers to structs, so that its size is exponential in its depth.
    pub(crate) fn is_branching(&self, shape: ShapeId) -> bool {
        let Shape::Struct(fields) = &self.shapes[shape] else { return false };
        let is_link = |field: &&(String, ShapeId)| matches!(self.shapes[field.1], Shape::Pointer(target, _) if matches!(self.shapes[target], Shape::Struct(_)));
        fields.iter().filter(is_link).count() > 1
    }

    /// Adds `external` to the functions that inputs give results for.
    pub(crate) fn learn_signature(&mut self, side: Side, external: &External) {
        if !self.externals.contains_key(&external.name) {
            let result = self.shape_of(side, external.result.as_ref().unwrap_or(&Type::Opaque));
            let signature = Signature { result, writes: BTreeMap::new(), calls: 0 };
            self.externals.insert(external.name.clone(), signature);
        }
    }

    fn learn_call(&mut self, side: Side, call: &OpenCall, calls: usize) {
        let program: &Program = &self.pair.programs[side];
        let external = &program.externals[call.external];
        self.learn_signature(side, external);
        let Some(mut signature) = self.externals.remove(&external.name) else { return };
        signature.calls = signature.calls.max(calls);
        for target in &call.targets {
            let capacity = Some(target.capacity.min(MAX_WRITTEN_ELEMENTS));
            let shape = *signature.writes.entry(target.argument).or_insert_with(|| {
                self.shape_of(side, &Type::Array(Box::new(target.element.clone()), capacity))
            });
            if let Shape::Array(_, length) = &mut self.shapes[shape] {
                *length = capacity.min(*length);
            }
        }
        self.externals.insert(external.name.clone(), signature);
    }

    pub(crate) fn shape_of(&mut self, side: Side, ty: &Type) -> ShapeId {
        let shape = match ty {
            Type::Opaque => Shape::Opaque,
            Type::Int(ty) => Shape::Int(ty.range()),
            Type::Float(ty) => Shape::Float(*ty),
            Type::Pointer(target) if **target == Type::Opaque => {
                let byte = Type::Int(IntType { bits: 8, signed: false });
                Shape::Pointer(self.shape_of(side, &byte), Extent::Unknown)
            }
            Type::Pointer(target) => Shape::Pointer(self.shape_of(side, target), Extent::Unknown),
            Type::Array(element, length) => Shape::Array(self.shape_of(side, element), *length),
            Type::Struct(id) => {
                if let Some(&known) = self.structs.get(&(side, *id)) {
                    return known;
                }
                // It gets its id before its fields do, as they may point back at it.
                let shape = self.shapes.push(Shape::Opaque);
                self.structs.insert((side, *id), shape);
                let fields = self.pair.programs[side].structs[*id].fields.iter();
                let fields = fields
                    .map(|field| (field.name.clone(), self.shape_of(side, &field.ty)))
                    .collect();
                self.shapes[shape] = Shape::Struct(fields);
                return shape;
            }
        };
        self.shapes.push(shape)
    }
}
