//! Changes the parts of an input that a run has read, so that a comparison goes the other way.

use std::collections::BTreeMap;

use lockstep_interpreter::{CellOwner, InputCell, Operands, PathStep};
use lockstep_ir::{Datum, ExternalId, ExternalResult, Inputs, IntType, Scalar, Shape, Side, Type};

use super::trace::{Read, Test, Trace};
use crate::effects::get_part;
use crate::random::Random;
use crate::scalars::{Distribution, Number, ValueConstraints};
use crate::space::Space;

/// The most elements, and the most list nodes, that one edit inserts.
const MAX_INSERTED_ELEMENT_COUNT: usize = 600;
const MAX_INSERTED_NODE_COUNT: usize = 48;

/// A copy of an input that is being edited, with the trace of the original.
pub(super) struct Editor<'a> {
    pub(super) inputs: Inputs,
    /// The number of elements that have been inserted, which makes the run longer.
    pub(super) inserted_count: usize,
    trace: &'a Trace,
    space: &'a Space<'a>,
    random: &'a mut Random,
}

impl<'a> Editor<'a> {
    pub(super) fn new(
        inputs: &Inputs,
        trace: &'a Trace,
        space: &'a Space<'a>,
        random: &'a mut Random,
    ) -> Self {
        Self { inputs: inputs.clone(), inserted_count: 0, trace, space, random }
    }

    /// Tries to change the outcome of `test`. Returns `None` if it has made no edit.
    pub(super) fn invert(&mut self, test: &Test) -> Option<()> {
        let (a, b) = match test.operands {
            Some(Operands::Ints(a, b)) => (a, b),
            Some(Operands::Floats(a, b)) => {
                let is_float = |_: &Self, read: &Read| {
                    matches!(read, Read::Cell(InputCell { ty: Type::Float(_), .. }, _))
                };
                let Read::Cell(cell, _) = self.pick_read(test.read_count, is_float)? else {
                    return None;
                };
                let number = self.random.among([a, b]) + self.random.among([0.0, 1.0, -1.0]);
                return self.store(cell, 1, Number::Float(number));
            }
            None if !test.aliases.is_empty() && !self.random.one_in(3) => {
                let (cell, alias) = self.random.pick(&test.aliases)?;
                get_datum_mut(&mut self.inputs, cell).clone_from(alias);
                return Some(());
            }
            None => {
                let read = self.pick_read(test.read_count, |editor, read| {
                    editor.get_scalar(read) == Some(Scalar::Pointer)
                })?;
                return self.toggle(read);
            }
        };
        let gap = usize::try_from(a.abs_diff(b)).unwrap_or(usize::MAX);
        if (2..MAX_INSERTED_ELEMENT_COUNT).contains(&gap) && self.random.one_in(6) {
            let count = gap - 1 + self.random.among([0, 1, 1, 2]);
            return self.stretch(test.read_count, count);
        }
        let is_integer =
            |editor: &Self, read: &Read| matches!(editor.get_scalar(read), Some(Scalar::Int(_)));
        let is_operand = |editor: &Self, read: &Read| {
            is_integer(editor, read) && [a, b].contains(&editor.load(read))
        };
        let operand =
            if self.random.one_in(3) { None } else { self.pick_read(test.read_count, is_operand) };
        let read = operand.or_else(|| self.pick_read(test.read_count, is_integer))?;
        let Read::Cell(cell, count) = read else { return self.toggle(read) };
        let (value, nudge) = (self.load(read), self.random.among([0, 0, 0, 1, -1]));
        let difference = b.saturating_sub(a);
        let number = match self.random.below(8) {
            0..=6 if operand.is_some() && a != b => {
                if value == a { b } else { a }.saturating_add(nudge)
            }
            0..=2 if a != b => value.saturating_add(difference).saturating_add(nudge),
            3 if a != b => value.saturating_sub(difference).saturating_add(nudge),
            4 if a != b => value ^ a ^ b,
            5 => self.random.among([-1, i128::MAX]),
            6 => value ^ 1 << self.random.below(8 * cell.ty.scalar()?.size() as usize),
            _ => return self.replace(read),
        };
        self.store(cell, *count, Number::Int(number))
    }

    /// Makes a random edit of something that the run has read.
    pub(super) fn mutate(&mut self) -> Option<()> {
        let read_count = self.random.below(self.trace.order.len() + 1);
        match self.random.below(16) {
            0 | 1 => {
                let literal = self.random.pick(&self.space.constants.strings)?;
                let Read::Cell(cell, _) =
                    self.pick_read(read_count, |_, read| is_character(read))?
                else {
                    return None;
                };
                let shape = get_shape(&cell.ty)?;
                let terminator = self.random.one_in(2).then_some(&0);
                let characters = literal
                    .iter()
                    .chain(terminator)
                    .map(|&byte| Number::Int(byte.into()).into_shape(&shape));
                self.insert(cell, characters.collect())
            }
            2 => {
                let lengths = self
                    .space
                    .constants
                    .integers
                    .iter()
                    .filter_map(|&integer| usize::try_from(integer).ok());
                let length = self.random.take(
                    lengths
                        .filter(|length| (8..MAX_INSERTED_ELEMENT_COUNT).contains(length))
                        .collect(),
                )?;
                let count = length + 1 - self.random.below(length / 4);
                self.stretch(read_count, count)
            }
            3 => {
                let Read::Cell(cell, _) =
                    self.pick_read(read_count, |_, read| is_character(read))?
                else {
                    return None;
                };
                let (elements, index) = get_siblings_mut(&mut self.inputs, cell)?;
                let rest = elements.split_off(&index);
                elements.extend(
                    rest.into_iter()
                        .filter(|element| element.0 > index)
                        .map(|(index, datum)| (index - 1, datum)),
                );
                Some(())
            }
            _ => {
                let read = self.pick_read(read_count, |_, _| true)?;
                self.replace(read)
            }
        }
    }

    /// Gives a target to one of the last null pointers that the run has read.
    pub(super) fn repair_null_pointer(&mut self) -> Option<()> {
        let is_null = |editor: &Self, read: &Read| {
            matches!(
                editor.get_scalar(read),
                Some(Scalar::Pointer | Scalar::Int(IntType::FUNCTION_ADDRESS))
            ) && editor.is_zero(read)
        };
        let read = self.pick_read(self.trace.order.len(), is_null)?;
        self.toggle(read)
    }

    /// One of the first `read_count` reads or of the unordered ones that `is_eligible`, most often a late one.
    fn pick_read(
        &mut self,
        read_count: usize,
        is_eligible: impl Fn(&Self, &Read) -> bool,
    ) -> Option<&'a Read> {
        const MAX_CANDIDATE_COUNT: usize = 8;
        const MAX_LOOKBACK_COUNT: usize = 96;
        let Trace { reads, unordered_count, order, .. } = self.trace;
        let mut recent = Vec::new();
        for &index in order[..read_count].iter().rev().take(MAX_LOOKBACK_COUNT) {
            if recent.len() < MAX_CANDIDATE_COUNT
                && !recent.contains(&index)
                && is_eligible(self, &reads[index])
            {
                recent.push(index);
            }
        }
        if recent.is_empty() || self.random.one_in(3) {
            let unordered =
                reads[..*unordered_count].iter().filter(|read| is_eligible(self, read)).collect();
            if let Some(read) = self.random.take(unordered) {
                return Some(read);
            }
        }
        let index = recent.iter().find(|_| self.random.one_in(2)).or(recent.first())?;
        Some(&reads[*index])
    }

    fn get_scalar(&self, read: &Read) -> Option<Scalar> {
        match read {
            Read::Cell(cell, _) => cell.ty.scalar(),
            Read::OpenCall(side, id) => {
                self.space.pair.programs[*side].externals[*id].result.as_ref()?.scalar()
            }
        }
    }

    fn is_zero(&self, read: &Read) -> bool {
        let Read::Cell(cell, _) = read else { return true };
        get_datum(&self.inputs, cell)
            .is_none_or(|datum| *datum == Datum::Zero || *datum == Datum::Int(0.into()))
    }

    /// The integer in the first element of `read`.
    fn load(&self, read: &Read) -> i128 {
        match read {
            Read::Cell(cell, _)
                if let Some(Datum::Int(integer)) = get_datum(&self.inputs, cell) =>
            {
                integer.try_into().unwrap_or_default()
            }
            _ => 0,
        }
    }

    /// Stores `number` in the `count` elements from `cell` on, least significant first. A character
    /// is often inserted instead.
    fn store(&mut self, cell: &InputCell, count: u32, number: Number) -> Option<()> {
        let shape = get_shape(&cell.ty)?;
        if let (Number::Int(integer), Type::Int(ty), 2..) = (number, &cell.ty, count) {
            let (elements, first) = get_siblings_mut(&mut self.inputs, cell)?;
            elements.extend((0..count).map(|index| {
                (
                    first + i64::from(index),
                    Number::Int(ty.wrap(integer >> (index * ty.bits))).into_shape(&shape),
                )
            }));
            return Some(());
        }
        let (datum, read) = (number.into_shape(&shape), Read::Cell(cell.clone(), 1));
        let is_terminator = matches!(cell.owner, CellOwner::Write(..)) && self.is_zero(&read);
        if is_character(&read) && (is_terminator || self.random.one_in(3)) {
            return self.insert(cell, vec![datum]);
        }
        *get_datum_mut(&mut self.inputs, cell) = datum;
        Some(())
    }

    /// Gives `read` any other value.
    fn replace(&mut self, read: &Read) -> Option<()> {
        match read {
            Read::Cell(cell, count)
                if let Some(shape) = get_shape(&cell.ty)
                    && !shape.is_function_address() =>
            {
                let constraints = ValueConstraints::default();
                let distribution = Distribution::any(self.random, constraints);
                let number =
                    distribution.number(&shape, &self.space.constants, constraints, self.random);
                self.store(cell, *count, number)
            }
            _ => self.toggle(read),
        }
    }

    /// Makes `read` zero or null if it is not, and otherwise the simplest other value.
    fn toggle(&mut self, read: &Read) -> Option<()> {
        match *read {
            Read::Cell(ref cell, _) => {
                let datum = if self.is_zero(read) {
                    create_nonzero(&cell.ty, self.random)
                } else {
                    Datum::Zero
                };
                *get_datum_mut(&mut self.inputs, cell) = datum;
            }
            Read::OpenCall(side, id) => self.add_result(side, id)?,
        }
        Some(())
    }

    /// Adds a result that is not zero for the external function `id`, which fills its output arguments.
    fn add_result(&mut self, side: Side, id: ExternalId) -> Option<()> {
        let external = &self.space.pair.programs[side].externals[id];
        let mut result = ExternalResult::new(
            &external.name,
            create_nonzero(external.result.as_ref()?, self.random),
        );
        for (position, parameter) in external.parameters.iter().enumerate() {
            if let (Type::Pointer(target), true) = parameter
                && target.scalar().is_some()
                && !self.random.one_in(8)
            {
                let elements = match **target {
                    Type::Int(IntType::CHAR) => vec![Datum::Int(b'a'.into()), Datum::Int(0.into())],
                    _ => vec![create_nonzero(target, self.random)],
                };
                result.writes.insert(position, Datum::Elements((0..).zip(elements).collect()));
            }
        }
        self.inputs.externals.push(result);
        Some(())
    }

    /// Repeats an array element or a list node `count` times.
    fn stretch(&mut self, read_count: usize, count: usize) -> Option<()> {
        let is_link = |editor: &Self, read: &Read| match read {
            Read::Cell(InputCell { path, ty: ty @ Type::Pointer(target), .. }, _)
                if count <= MAX_INSERTED_NODE_COUNT =>
            {
                let (Type::Struct(id), Some(PathStep::Field(name))) = (&**target, path.last())
                else {
                    return false;
                };
                let mut definitions = Side::BOTH
                    .into_iter()
                    .flat_map(|side| editor.space.pair.programs[side].structs.iter());
                definitions.any(|(own, definition)| {
                    own == *id
                        && definition
                            .fields
                            .iter()
                            .any(|field| field.name == *name && field.ty == *ty)
                })
            }
            _ => false,
        };
        let read =
            self.pick_read(read_count, |editor, read| is_character(read) || is_link(editor, read))?;
        let Read::Cell(cell, _) = read else { return None };
        if let Some(PathStep::Field(name)) = cell.path.last() {
            let link = get_datum_mut(&mut self.inputs, cell);
            for _ in 0..count {
                let rest = std::mem::take(link);
                *link.get_element_mut(0).get_field_mut(name) = rest;
            }
            self.inserted_count += count;
            return Some(());
        }
        if self.random.one_in(3) {
            // A list of tokens, such as `1,1,1`, grows only by a piece of several characters.
            let length =
                self.random.among([2, 2, 3, 4]).min(MAX_INSERTED_ELEMENT_COUNT * 2 / count.max(1));
            let (elements, index) = get_siblings_mut(&mut self.inputs, cell)?;
            let piece = (index - length as i64..index).map(|index| elements.get(&index).cloned());
            let piece: Vec<_> = piece.collect::<Option<_>>()?;
            return self.insert(cell, piece.iter().cycle().take(length * count).cloned().collect());
        }
        let character = match self.load(read) {
            own if own != 0 && !self.random.one_in(4) => own,
            _ => self.random.among(*b"a 1").into(),
        };
        self.insert(cell, vec![Datum::Int(character.into()); count])
    }

    /// Inserts `inserted` before the array element `cell`.
    fn insert(&mut self, cell: &InputCell, inserted: Vec<Datum>) -> Option<()> {
        let (elements, index) = get_siblings_mut(&mut self.inputs, cell)?;
        if elements.len() + inserted.len() > 2 * MAX_INSERTED_ELEMENT_COUNT {
            return None;
        }
        let (rest, count) = (elements.split_off(&index), inserted.len());
        elements.extend(
            (index..)
                .zip(inserted)
                .chain(rest.into_iter().map(|(index, datum)| (index + count as i64, datum))),
        );
        self.inserted_count += count;
        Some(())
    }
}

/// The simplest value of the type `ty` that is not zero.
fn create_nonzero(ty: &Type, random: &mut Random) -> Datum {
    match ty {
        Type::Pointer(_) => Datum::Elements(BTreeMap::new()),
        // One function has one type, so two pointers should rarely be equal.
        Type::Int(IntType::FUNCTION_ADDRESS) => Datum::Int(random.between(1, 99).into()),
        Type::Int(_) => Datum::Int(1.into()),
        Type::Float(_) => Datum::Float(1.0),
        _ => Datum::Zero,
    }
}

fn get_shape(ty: &Type) -> Option<Shape> {
    match *ty {
        Type::Int(ty) => Some(Shape::Int(ty.range())),
        Type::Float(ty) => Some(Shape::Float(ty)),
        _ => None,
    }
}

fn is_character(read: &Read) -> bool {
    matches!(read, Read::Cell(InputCell { path, ty: Type::Int(IntType { bits: 8, .. }), .. }, 1) if matches!(path.last(), Some(PathStep::Index(0..))))
}

/// The value of `cell`, if `inputs` lists it.
fn get_datum<'i>(inputs: &'i Inputs, cell: &InputCell) -> Option<&'i Datum> {
    let owner = match cell.owner {
        CellOwner::Input(index) => &inputs.values[index],
        CellOwner::Result(index) => &inputs.externals[index].value,
        CellOwner::Write(index, position) => inputs.externals[index].writes.get(&position)?,
    };
    cell.path.iter().try_fold(owner, |datum, step| match (datum, step) {
        (Datum::Elements(elements), PathStep::Index(index)) => elements.get(index),
        (Datum::Fields(fields), PathStep::Field(name)) => fields.get(name),
        _ => None,
    })
}

fn get_datum_mut<'i>(inputs: &'i mut Inputs, cell: &InputCell) -> &'i mut Datum {
    cell.path.iter().fold(get_owner_mut(inputs, cell.owner), get_part)
}

/// The elements of the array that holds `cell`, and the index of `cell`.
fn get_siblings_mut<'i>(
    inputs: &'i mut Inputs,
    cell: &InputCell,
) -> Option<(&'i mut BTreeMap<i64, Datum>, i64)> {
    let (&PathStep::Index(index), path) = cell.path.split_last()? else { return None };
    let array = path.iter().fold(get_owner_mut(inputs, cell.owner), get_part);
    array.get_element_mut(index);
    if let Datum::Elements(elements) = array { Some((elements, index)) } else { None }
}

fn get_owner_mut(inputs: &mut Inputs, owner: CellOwner) -> &mut Datum {
    match owner {
        CellOwner::Input(index) => &mut inputs.values[index],
        CellOwner::Result(index) => &mut inputs.externals[index].value,
        CellOwner::Write(index, position) => {
            inputs.externals[index].writes.entry(position).or_default()
        }
    }
}
