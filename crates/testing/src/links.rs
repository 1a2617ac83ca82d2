//! Makes pointers in the memory of an input meet, where the code shows that it expects them to.

use std::collections::BTreeMap;

use lockstep_interpreter::names::{self, AccessSyntax};
use lockstep_ir::{Datum, Expr, Extent, Inputs, Origin, Pair, Shape, ShapeId};

use crate::random::Random;
use crate::space::Space;

/// The kinds of link that the code of a pair expects.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Links {
    /// A struct points back at the one that points at it, as in `node->next->prev == node`.
    pub(crate) has_back_pointers: bool,
    /// The pointers of one type in a struct share a buffer, as in `reader->end - reader->next`.
    pub(crate) has_ranges: bool,
}

/// The struct that holds the pointer to another.
struct Parent<'a> {
    /// The name of the pointer to it.
    name: &'a str,
    shape: ShapeId,
    field: &'a str,
}

impl Links {
    /// The links that show in the text. Only a run shows that there are ranges.
    pub(crate) fn from_pair(pair: &Pair) -> Self {
        let mut has_back_pointers = false;
        let functions =
            pair.reached_functions().filter(|(_, function)| function.origin == Origin::Source);
        for expression in functions.flat_map(|(_, function)| function.expressions()) {
            expression.walk(&mut |node| {
                if let Expr::SamePointer(a, b) = node {
                    has_back_pointers |= [(a, b), (b, a)].into_iter().any(|(stored, other)| {
                        matches!(**stored, Expr::Load(..)) && matches!(**other, Expr::Variable(_))
                    });
                }
            });
        }
        Self { has_back_pointers, has_ranges: false }
    }

    /// Links the structs that the pointers of `inputs` lead to.
    pub(crate) fn apply(self, space: &Space<'_>, inputs: &mut Inputs, random: &mut Random) {
        for (input, value) in space.pair.inputs.iter().zip(&mut inputs.values) {
            self.link_target(space, (&input.name, input.shape, value), None, random);
        }
    }

    /// Links the struct that `pointer`, which is called `name`, points at.
    fn link_target(
        self,
        space: &Space<'_>,
        (name, shape, pointer): (&str, ShapeId, &mut Datum),
        parent: Option<Parent<'_>>,
        random: &mut Random,
    ) -> Option<()> {
        let (target, _) = space.row(shape).filter(|row| row.1 == Extent::Unknown)?;
        let (Shape::Struct(fields), Datum::Elements(cells)) = (&space.shapes[target], pointer)
        else {
            return None;
        };
        // The name of a field depends on whether the struct has neighbours.
        cells.retain(|&index, _| index == 0);
        let Datum::Fields(values) = cells.get_mut(&0)? else { return None };
        let format_name =
            |field: &str| names::field(&AccessSyntax::Starred.element(name, 0), field);
        let pointers: Vec<_> = fields
            .iter()
            .filter_map(|(field, shape)| match space.shapes[*shape] {
                Shape::Pointer(element, _) => Some((field, element)),
                _ => None,
            })
            .collect();
        if let Some(parent) = parent.filter(|_| self.has_back_pointers) {
            let candidates = pointers
                .iter()
                .filter(|(field, element)| *element == parent.shape && *field != parent.field);
            if let Some((field, _)) = random.take(candidates.collect()) {
                values.insert(
                    (*field).clone(),
                    Datum::Alias { target: parent.name.into(), offset: 0 },
                );
            }
        }
        if self.has_ranges {
            link_ranges(space, &pointers, values, format_name, random);
        }
        for (field, shape) in fields {
            if let Some(value) = values.get_mut(field) {
                let parent = Parent { name, shape: target, field };
                self.link_target(space, (&format_name(field), *shape, value), Some(parent), random);
            }
        }
        Some(())
    }
}

/// Points each of `pointers` to numbers into the buffer of the first one with that element type.
fn link_ranges(
    space: &Space<'_>,
    pointers: &[(&String, ShapeId)],
    values: &mut BTreeMap<String, Datum>,
    format_name: impl Fn(&str) -> String,
    random: &mut Random,
) {
    for (index, &(field, element)) in pointers.iter().enumerate() {
        let shape = &space.shapes[element];
        let first = pointers[..index].iter().find(|earlier| space.shapes[earlier.1] == *shape);
        if let (Shape::Int(_) | Shape::Float(_), Some((first, _))) = (shape, first)
            && let Some(Datum::Elements(cells)) = values.get(*first)
        {
            let offset = random.below(cells.len() + 1) as i64;
            values.insert(field.clone(), Datum::Alias { target: format_name(first), offset });
        }
    }
}
