//! Proposes what external calls write and return in memory that outside code can reach.
//!
//! A write can make a difference only in a cell that a version accesses after the call, so those
//! are the cells that are tried. A pointer result is tried with each object of a matching type.

use lockstep_interpreter::{Access, Exposure, ListedCall, PathStep, Runner};
use lockstep_ir::{Datum, External, ExternalResult, Inputs, Program, Shape, ShapeId, Side, Type};

use crate::generate::Generator;
use crate::space::Space;

/// The most effects that are known at once.
const MAX_EFFECT_COUNT: usize = 192;
/// The most objects that the result of one call is tried with. The latest come first.
const MAX_ALIAS_COUNT: usize = 8;

/// Something that one call could do.
#[derive(PartialEq)]
pub(crate) struct Effect {
    function: String,
    /// The number of earlier calls of `function`.
    call: usize,
    kind: EffectKind,
}

#[derive(PartialEq)]
enum EffectKind {
    /// It writes a value of `shape` to a part of `object`.
    Store { object: String, path: Vec<PathStep>, shape: ShapeId },
    /// It returns a pointer into `target`.
    Alias { target: String, offset: i64 },
}

impl Space<'_> {
    /// Notes the effects that could have changed the last runs of `runner`.
    pub(crate) fn learn_effects(&mut self, runner: &Runner<'_>) {
        for side in Side::BOTH {
            let exposure = runner.get_exposure(side);
            for call in exposure.get_calls() {
                self.learn_aliases(side, call, &exposure);
            }
            for access in runner.list_accesses(side) {
                self.learn_store(side, access, &exposure);
            }
        }
    }

    fn learn_store(&mut self, side: Side, access: Access, exposure: &Exposure) -> Option<()> {
        self.handle_value();
        let (call, object) =
            (exposure.get_calls()[access.call].id, &exposure.get_objects()[access.object]);
        let external = &self.pair.programs[side].externals[call.external];
        let shape = match self.objects.get(&object.name) {
            Some(&shape) => shape,
            None if object.is_variable => self.shape_of(side, &object.element),
            None => {
                let length = u64::try_from(object.indices.end).ok().filter(|&end| end < 1 << 32);
                self.shape_of(side, &Type::Array(Box::new(object.element.clone()), length))
            }
        };
        self.objects.insert(object.name.clone(), shape);
        let path = access.path[usize::from(object.is_variable)..].to_vec();
        let shape =
            path.iter().try_fold(shape, |shape, step| match (&self.shapes[shape], step) {
                (Shape::Array(element, _), PathStep::Index(_)) => Some(*element),
                (Shape::Struct(fields), PathStep::Field(name)) => {
                    fields.iter().find(|field| field.0 == *name).map(|field| field.1)
                }
                _ => None,
            })?;
        let kind = EffectKind::Store { object: object.name.clone(), path, shape };
        self.add_effect(side, external, call.index, kind);
        Some(())
    }

    fn learn_aliases(&mut self, side: Side, call: &ListedCall, exposure: &Exposure) {
        let program: &Program = &self.pair.programs[side];
        let external = &program.externals[call.id.external];
        let Some(result @ Type::Pointer(pointee)) = &external.result else { return };
        if external.returns_new_object {
            return;
        }
        let parameters = external.parameters.iter().enumerate();
        let arguments = parameters
            .filter(|(_, (ty, _))| ty == result)
            .map(|(position, _)| (ExternalResult::format_argument_name(position), 0));
        // A `void *` is converted to some type, which only an earlier `void *` is likely to have.
        let is_untyped = **pointee == Type::Opaque;
        let objects =
            exposure.get_objects()[..call.object_count].iter().rev().filter_map(|object| {
                let offset = match is_untyped {
                    true => object.name.starts_with(&format!("{}()", external.name)).then_some(0),
                    false => object.find_part(pointee, program),
                };
                Some((object.name.clone(), offset?))
            });
        for (target, offset) in arguments.chain(objects.take(MAX_ALIAS_COUNT)) {
            self.handle_value();
            self.add_effect(side, external, call.id.index, EffectKind::Alias { target, offset });
        }
    }

    fn add_effect(&mut self, side: Side, external: &External, call: usize, kind: EffectKind) {
        let effect = Effect { function: external.name.clone(), call, kind };
        if self.effects.len() < MAX_EFFECT_COUNT && !self.effects.contains(&effect) {
            self.learn_signature(side, external);
            self.effects.push(effect);
        }
    }
}

impl Generator<'_> {
    /// Gives one external call of `inputs` one of the effects that the space knows.
    pub(crate) fn add_effect(&mut self, inputs: &mut Inputs) -> Option<()> {
        let Effect { function, call, kind } = self.random.pick(&self.space.effects)?;
        let given_count = inputs.externals.iter().filter(|result| result.name == *function).count();
        for _ in given_count..=*call {
            inputs.externals.push(self.external_result(function));
        }
        let result =
            inputs.externals.iter_mut().filter(|result| result.name == *function).nth(*call)?;
        match kind {
            EffectKind::Store { object, path, shape } => {
                let datum = result.stores.entry(object.clone()).or_default();
                *path.iter().fold(datum, get_part) = self.root(*shape);
                // A function that rewrites its earlier result usually returns that buffer again.
                if object.starts_with(&format!("{function}()")) && self.random.one_in(2) {
                    result.value = Datum::Alias { target: object.clone(), offset: 0 };
                }
            }
            EffectKind::Alias { target, offset } => {
                let step = if self.by_chance(4) { self.random.among([1, 1, 2, 3]) } else { 0 };
                result.value = Datum::Alias { target: target.clone(), offset: offset + step };
            }
        }
        Some(())
    }

    /// Makes one external call of `inputs` write nothing but its arguments.
    pub(crate) fn remove_stores(&mut self, inputs: &mut Inputs) -> Option<()> {
        let writers = inputs.externals.iter_mut().filter(|result| !result.stores.is_empty());
        self.random.take(writers.collect())?.stores.clear();
        Some(())
    }
}

/// One part of `datum`, which becomes an aggregate if it is not one yet.
pub(crate) fn get_part<'a>(datum: &'a mut Datum, step: &PathStep) -> &'a mut Datum {
    match step {
        PathStep::Index(index) => datum.get_element_mut(*index),
        PathStep::Field(name) => datum.get_field_mut(name),
    }
}
