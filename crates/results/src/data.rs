//! Walks over input values together with their shapes.

use lockstep_ir::{Datum, Extent, Inputs, IntType, Pair, Shape, ShapeId};

/// The shape of a value. What external functions give has none that is known here.
#[derive(Clone, Copy)]
pub(crate) struct ValueShape<'p> {
    pair: &'p Pair,
    shape: &'p Shape,
}

impl<'p> ValueShape<'p> {
    pub(crate) fn from_input(pair: &'p Pair, input: usize) -> Self {
        Self::unknown(pair).with(pair.inputs[input].shape)
    }

    pub(crate) fn unknown(pair: &'p Pair) -> Self {
        Self { pair, shape: const { &Shape::Opaque } }
    }

    pub(crate) fn shape(self) -> &'p Shape {
        self.shape
    }

    pub(crate) fn element(self) -> Self {
        match self.shape {
            Shape::Pointer(element, _) | Shape::Array(element, _) => self.with(*element),
            _ => Self::unknown(self.pair),
        }
    }

    pub(crate) fn field(self, name: &str) -> Self {
        let Shape::Struct(fields) = self.shape else { return Self::unknown(self.pair) };
        let field = fields.iter().find(|field| field.0 == name);
        field.map_or(Self::unknown(self.pair), |field| self.with(field.1))
    }

    pub(crate) fn may_be_null(self) -> bool {
        matches!(self.shape, Shape::Pointer(_, Extent::Unknown))
    }

    /// Whether it is an array of `char`, or a pointer to one.
    pub(crate) fn is_text(self) -> bool {
        !matches!(self.shape, Shape::Pointer(_, Extent::Reference))
            && *self.element().shape == Shape::Int(IntType::CHAR.range())
    }

    fn with(self, shape: ShapeId) -> Self {
        Self { shape: &self.pair.shapes[shape], ..self }
    }
}

/// The same inputs, with a value for each and every zero written as [`Datum::Zero`] or left out.
pub(crate) fn normalised(pair: &Pair, inputs: &Inputs) -> Inputs {
    let mut inputs = inputs.clone();
    inputs.values.resize(pair.inputs.len(), Datum::Zero);
    for (input, value) in inputs.values.iter_mut().enumerate() {
        normalise(value, ValueShape::from_input(pair, input));
    }
    inputs
}

fn normalise(datum: &mut Datum, value_shape: ValueShape<'_>) {
    let is_zero = match datum {
        Datum::Zero | Datum::Alias { .. } => false,
        Datum::Int(integer) => integer.is_zero(),
        Datum::Float(float) => float.to_bits() == 0,
        Datum::Elements(cells) => {
            cells.values_mut().for_each(|cell| normalise(cell, value_shape.element()));
            cells.retain(|_, cell| *cell != Datum::Zero);
            cells.is_empty() && !value_shape.may_be_null()
        }
        Datum::Fields(fields) => {
            fields.iter_mut().for_each(|(name, value)| normalise(value, value_shape.field(name)));
            fields.retain(|_, value| *value != Datum::Zero);
            fields.is_empty()
        }
    };
    if is_zero {
        *datum = Datum::Zero;
    }
}

/// Where a value stands in an input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is the whole of the input at this position.
    Input(usize),
    /// It is an element of a `char` array.
    Character,
    /// An external call writes it over another value, so that a part that is left out is not zero.
    Written,
    Other,
}

/// Visits every value of some calls, each before its parts.
pub(crate) fn walk<'p>(
    pair: &'p Pair,
    calls: &mut [Inputs],
    visit: &mut dyn FnMut(&mut Datum, ValueShape<'p>, Role),
) {
    for Inputs { values, externals, .. } in calls {
        for (input, value) in values.iter_mut().enumerate() {
            walk_value(value, ValueShape::from_input(pair, input), Role::Input(input), visit);
        }
        for result in externals {
            walk_value(&mut result.value, ValueShape::unknown(pair), Role::Other, visit);
            for value in result.writes.values_mut().chain(result.stores.values_mut()) {
                walk_value(value, ValueShape::unknown(pair), Role::Written, visit);
            }
        }
    }
}

pub(crate) fn walk_value<'p>(
    datum: &mut Datum,
    value_shape: ValueShape<'p>,
    role: Role,
    visit: &mut dyn FnMut(&mut Datum, ValueShape<'p>, Role),
) {
    visit(datum, value_shape, role);
    let role = if role == Role::Written { role } else { Role::Other };
    match datum {
        Datum::Elements(cells) => {
            let role = if value_shape.is_text() { Role::Character } else { role };
            cells
                .values_mut()
                .for_each(|cell| walk_value(cell, value_shape.element(), role, visit));
        }
        Datum::Fields(fields) => {
            for (name, value) in fields {
                walk_value(value, value_shape.field(name), role, visit);
            }
        }
        _ => {}
    }
}
