//! Inputs drawn from final sub-states, for the interpreter to try.
//!
//! Nothing here needs to be right: an input that misses its sub-state only costs a run.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_ir::{Datum, Extent, Inputs, Pair, Scalar, Shape, ShapeId};
use lockstep_substate::{Condition, Operator, SubState, Term, Terms};

use super::outcome::{Comparison, parts};
use crate::analysis::Analysis;
use crate::transfer::Machine;

/// How many sub-states of each sort inputs are drawn from.
const MAX_DIFFERING_STATES: usize = 8;
const MAX_AGREEING_STATES: usize = 3;
/// How many elements of an array get a value, and how many reads of one are pinned to a location.
const FILLED_ELEMENTS: i64 = 8;
const PINNED_READS: usize = 8;

/// What to choose where a sub-state leaves the choice open.
#[derive(Clone, Copy)]
struct Style {
    /// How far integer inputs go beyond their simplest value.
    margin: i32,
    /// The first element of an array, and the step to each next one.
    first: i64,
    step: i64,
}

const STYLES: [Style; 4] = [
    Style { margin: 0, first: 0, step: 0 },
    Style { margin: 2, first: 1, step: 0 },
    Style { margin: 3, first: 1, step: 2 },
    Style { margin: -2, first: 3, step: -1 },
];

/// Inputs on which the versions may differ, then some on which both should return.
pub(crate) fn candidates(analysis: &mut Analysis<'_, '_, '_>) -> Vec<Inputs> {
    let (mut same, mut may_differ): (Vec<_>, Vec<_>) =
        parts(analysis, true).into_iter().partition(|part| part.1 == Comparison::Same);
    same.retain(|part| part.0.old.is_normal());
    // The first states are the most exact, and the last are the deepest.
    for (states, max_count) in
        [(&mut may_differ, MAX_DIFFERING_STATES), (&mut same, MAX_AGREEING_STATES)]
    {
        if states.len() > max_count {
            states.drain(max_count / 2..states.len() - max_count.div_ceil(2));
        }
    }
    let mut found = Vec::new();
    for (.., state) in may_differ.iter().chain(&same) {
        for style in STYLES {
            if analysis.machine.terms.budget.check().is_err() {
                return found;
            }
            let inputs = draw(&mut analysis.machine, state.clone(), style);
            if !found.contains(&inputs) {
                found.push(inputs);
            }
        }
    }
    found
}

fn draw(machine: &mut Machine<'_, '_, '_>, mut state: SubState, style: Style) -> Inputs {
    let Machine { layout, terms, product, .. } = machine;
    let mut values = Vec::new();
    for (input, initial) in product.pair.inputs.iter().zip(&layout.inputs) {
        let mut value = filled(product.pair, input.shape, style, 0, 0);
        if let Some(slot) = initial.value {
            let term = state[slot];
            let number = Datum::Int(pin(terms, &mut state, term, style.margin));
            value = if matches!(value, Datum::Elements(_)) {
                Datum::Elements([(0, number)].into())
            } else {
                number
            };
        }
        values.push(value);
    }
    for (value, initial) in values.iter_mut().zip(&layout.inputs) {
        let Some((index, contents)) = initial.object else { continue };
        let object = &layout.objects[index];
        if object.null.is_some_and(|null| state[null] == Term::ONE) {
            *value = Datum::Zero;
        } else if let (Datum::Elements(cells), Some(ty @ Scalar::Int(_))) =
            (value, object.ty.scalar())
        {
            cells.extend(tested_cells(terms, &state, contents, ty));
        }
    }
    Inputs { values, ..Inputs::default() }
}

/// Values for the elements of an input array on which the sub-state has a condition.
fn tested_cells(
    terms: &mut Terms<'_>,
    state: &SubState,
    contents: Term,
    ty: Scalar,
) -> BTreeMap<i64, Datum> {
    let mut cells = BTreeMap::new();
    let reads = terms.subterms(state.constrained()).into_iter();
    let reads: Vec<_> = reads
        .filter_map(|read| match terms.application(read)? {
            (Operator::Load(_), &[memory, offset]) if memory == contents => Some(offset),
            _ => None,
        })
        .collect();
    for offset in reads.into_iter().take(PINNED_READS) {
        let value = state.apply(terms, Operator::Load(ty), &[contents, offset]);
        let index =
            state.simplest(terms, offset).and_then(|offset| i64::try_from(offset / ty.size()).ok());
        cells.extend(index.zip(state.simplest(terms, value).map(Datum::Int)));
    }
    cells
}

/// Gives an integer its simplest value, or one `margin` beyond that, and says which.
fn pin(terms: &mut Terms<'_>, state: &mut SubState, term: Term, margin: i32) -> IBig {
    let simplest = state.simplest(terms, term).unwrap_or_default();
    for value in [&simplest + margin, simplest.clone()] {
        let difference = terms.plus(term, -&value);
        if let Some(pinned) = state.clone().assuming(terms, Condition::Zero(difference), true) {
            *state = pinned;
            return value;
        }
    }
    simplest
}

/// A value of a shape, for the element at `index` of an array.
fn filled(pair: &Pair, shape: ShapeId, style: Style, index: i64, depth: u32) -> Datum {
    let number = style.first + index * style.step;
    let elements = |element, length: u64| {
        let count = if style.first == 0 || depth > 1 {
            0
        } else {
            length.min(FILLED_ELEMENTS as u64) as i64
        };
        Datum::Elements(
            (0..count)
                .map(|index| (index, filled(pair, element, style, index, depth + 1)))
                .collect(),
        )
    };
    match &pair.shapes[shape] {
        Shape::Int(range) if range.contains(&number.into()) => Datum::Int(number.into()),
        Shape::Float(_) => Datum::Float(number as f64 * 0.75 * f64::from(style.margin)),
        Shape::Pointer(..) if depth > 2 || depth > 1 && style.step != 0 => Datum::Zero,
        Shape::Pointer(element, extent) => elements(
            *element,
            match extent {
                Extent::Elements(count) => *count,
                Extent::Reference => 1,
                _ => u64::MAX,
            },
        ),
        Shape::Array(element, length) => elements(*element, length.unwrap_or(u64::MAX)),
        Shape::Struct(fields) if depth < 3 => {
            let field = |(name, shape): &(String, _)| {
                (name.clone(), filled(pair, *shape, style, index, depth + 1))
            };
            Datum::Fields(fields.iter().map(field).collect())
        }
        _ => Datum::Zero,
    }
}
