//! The ways in which a pointer argument can point into another's object, or into a global.

use lockstep_ir::{Binding, Datum, Global, Inputs, Pair, Program, Shape, Type};

use crate::random::Random;

/// A pointer input, and an object that it can point into.
pub(crate) struct Overlap {
    input: usize,
    target: String,
}

impl Overlap {
    pub(crate) fn all(pair: &Pair) -> Vec<Self> {
        let old = &pair.programs.old;
        let type_of = |input: usize| match pair.inputs[input].binding.both()?.old {
            Binding::Parameter(at) => {
                Some(&pair.entry_function(lockstep_ir::Side::Old).parameters[at].ty)
            }
            Binding::Global(id) => Some(&old.globals[id].ty),
        };
        let pointers = (0..pair.inputs.len()).filter_map(|input| {
            match (&pair.shapes[pair.inputs[input].shape], type_of(input)?) {
                (Shape::Pointer(..), Type::Pointer(element)) => Some((input, &**element)),
                _ => None,
            }
        });
        let pointers: Vec<_> = pointers.collect();
        let mut overlaps = Vec::new();
        for &(input, element) in &pointers {
            let others = pointers
                .iter()
                .filter(|pointer| pointer.0 != input && can_hold(old, pointer.1, element));
            let others = others.map(|&(other, _)| &pair.inputs[other].name);
            let globals = pair.shared_globals.iter().map(|ids| &old.globals[ids.old]);
            let globals = globals
                .filter(|global| global.name != Global::STANDARD_INPUT || *element == Type::Opaque);
            let globals = globals
                .filter(|global| can_hold(old, &global.ty, element))
                .map(|global| &global.name);
            overlaps.extend(others.chain(globals).map(|name| Self { input, target: name.clone() }));
        }
        overlaps
    }

    pub(crate) fn apply(&self, inputs: &mut Inputs, random: &mut Random) {
        let offset = random.among([0, 0, 0, 0, 1, 1, 2, -1]);
        inputs.values[self.input] = Datum::Alias { target: self.target.clone(), offset };
    }
}

/// Whether a pointer to an `element` can point into an object: at a part of that type, whatever its
/// sign, or as a `void *` at anything.
fn can_hold(program: &Program, object: &Type, element: &Type) -> bool {
    object.list_nested_types(&program.structs).any(|part| match (part, element) {
        (_, Type::Opaque) => true,
        (Type::Int(part), Type::Int(element)) => part.bits == element.bits,
        _ => part == element,
    })
}
