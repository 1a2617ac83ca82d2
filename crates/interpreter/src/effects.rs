//! Applies what the input says that one external call writes and returns.
//!
//! An effect that no well-defined code could have, or that would not be the same code for both
//! versions, makes the run inconclusive.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use lockstep_ir::{Datum, External, ExternalResult, Purity, Scalar, Type};

use crate::access::{PathStep, find_path};
use crate::code::Kind;
use crate::execution::Execution;
use crate::exposure::PointerSource;
use crate::externals::pointer_parameter;
use crate::inputs::{InputWriter, PendingAlias, overlaps};
use crate::machine::RootSource;
use crate::value::Value;
use crate::{ExitKind, Target};

/// A call that has an entry in the input.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) external: &'a External,
    pub(crate) arguments: &'a [(Value, Kind)],
    pub(crate) result: &'a ExternalResult,
    /// The index of `result` in the input.
    pub(crate) result_index: usize,
    /// What a witness calls it, such as `find()#2`.
    pub(crate) name: &'a dyn Fn() -> String,
}

/// What one version has taken the operand of an effect for, which the other must take it for too.
#[derive(PartialEq)]
pub(crate) enum Resolution {
    /// No live object has the name.
    Missing,
    /// It is written as elements of this type, or of a type that is no scalar.
    Elements(Option<Scalar>),
    /// A pointer is made to the part at this path.
    Part(Vec<PathStep>),
}

impl ExitKind {
    /// The input gives an external call an effect that it cannot have in this run.
    pub const IMPOSSIBLE_EFFECT: Self = Self::Unsupported(
        "an external call is given a write or a result for memory that it cannot reach or modify",
    );
}

impl Execution<'_, '_, '_> {
    /// The value that `call` returns.
    pub(crate) fn create_result(&mut self, call: Call<'_>) -> Result<Value, ExitKind> {
        let Some(ty) = &call.external.result else { return Ok(Value::ZERO) };
        if call.result.value.is_alias() && !call.external.returns_new_object {
            return self.resolve_alias(call, &call.result.value, ty);
        }
        // The attribute `malloc` also promises that the new object holds no pointer to another.
        if call.external.returns_new_object && overlaps(&call.result.value) {
            return Err(ExitKind::IMPOSSIBLE_EFFECT);
        }
        let writer = InputWriter::new(self.version, self.machine);
        let source =
            RootSource::Result { index: call.result_index, is_library: call.external.is_library };
        let (value, aliases) = writer.result(&call.result.value, ty, call.name, source)?;
        self.store_aliases(call, aliases).map(|()| value)
    }

    /// Makes the writes of `call` through the arguments among `targets`.
    pub(crate) fn write_arguments(
        &mut self,
        call: Call<'_>,
        targets: &[Target],
    ) -> Result<(), ExitKind> {
        for Target { argument, element, capacity } in targets {
            let Some(Datum::Elements(cells)) = call.result.writes.get(argument) else { continue };
            if !cells.keys().all(|&index| u64::try_from(index).is_ok_and(|index| index < *capacity))
            {
                return Err(ExitKind::IMPOSSIBLE_EFFECT);
            }
            let key = ExternalResult::format_argument_name(*argument);
            if matches!(pointer_parameter(call.external, *argument), Some((Type::Opaque, _))) {
                self.confirm_resolution(call, key.clone(), Resolution::Elements(element.scalar()))?;
            }
            let written_arguments = &mut self.machine.exposure.written_arguments;
            written_arguments.insert((call.result_index, *argument), element.clone());
            let (pointer, name) =
                (call.arguments[*argument].0, &|| format!("{}:{key}", (call.name)()));
            let writer = InputWriter::new(self.version, self.machine);
            let aliases = writer.overwrite(pointer, cells, element, false, name)?;
            self.store_aliases(call, aliases)?;
        }
        Ok(())
    }

    /// Makes the writes of `call` to exposed objects. One whose object is not exposed in either
    /// version is left out, as that is the same code too.
    pub(crate) fn write_objects(&mut self, call: Call<'_>) -> Result<(), ExitKind> {
        if !call.external.runs_other_code() {
            return Ok(());
        }
        for (name, datum) in &call.result.stores {
            let exposure = &self.machine.exposure;
            let Some(object) = exposure.list_live_objects().find(|object| object.name == *name)
            else {
                self.confirm_resolution(call, name.clone(), Resolution::Missing)?;
                continue;
            };
            let single;
            let cells = match datum {
                _ if object.is_variable => {
                    single = BTreeMap::from([(0, datum.clone())]);
                    &single
                }
                Datum::Elements(cells) => cells,
                Datum::Zero => continue,
                _ => return Err(ExitKind::IMPOSSIBLE_EFFECT),
            };
            if !object.is_writable || !cells.keys().all(|index| object.indices.contains(index)) {
                return Err(ExitKind::IMPOSSIBLE_EFFECT);
            }
            let (pointer, element, is_variable) =
                (object.pointer, object.element.clone(), object.is_variable);
            // A version that never names an `extern` global need not have it.
            if !matches!(object.source, PointerSource::Global(_)) {
                self.confirm_resolution(
                    call,
                    name.clone(),
                    Resolution::Elements(element.scalar()),
                )?;
            }
            self.machine.exposure.written_objects.insert((call.result_index, name.clone()));
            let name = &|| format!("{}:{name}", (call.name)());
            let writer = InputWriter::new(self.version, self.machine);
            let aliases = writer.overwrite(pointer, cells, &element, is_variable, name)?;
            self.store_aliases(call, aliases)?;
        }
        Ok(())
    }

    fn store_aliases(
        &mut self,
        call: Call<'_>,
        aliases: Vec<PendingAlias<'_>>,
    ) -> Result<(), ExitKind> {
        aliases.into_iter().try_for_each(|(address, alias, ty)| {
            let pointer = self.resolve_alias(call, alias, ty)?;
            self.machine.memory.store(address, Scalar::Pointer, 8, pointer)
        })
    }

    /// The pointer of type `ty` that `alias` stands for. It points at a part of the matching type.
    fn resolve_alias(
        &mut self,
        call: Call<'_>,
        alias: &Datum,
        ty: &Type,
    ) -> Result<Value, ExitKind> {
        let (Datum::Alias { target, offset }, Type::Pointer(pointee)) = (alias, ty) else {
            return Err(ExitKind::IMPOSSIBLE_EFFECT);
        };
        let (pointer, path) = self
            .find_alias_target(call, target, *offset, pointee)
            .ok_or(ExitKind::IMPOSSIBLE_EFFECT)?;
        self.confirm_resolution(call, format!("{target} + {offset}"), Resolution::Part(path))?;
        Ok(pointer)
    }

    fn find_alias_target(
        &self,
        Call { external, arguments, .. }: Call<'_>,
        target: &str,
        offset: i64,
        pointee: &Type,
    ) -> Option<(Value, Vec<PathStep>)> {
        let (program, reader) = (self.version.program, self.machine.reader(self.version));
        let (start, element, indices) = match ExternalResult::parse_argument_name(target) {
            _ if external.is_library => return None,
            Some(position) => {
                let &(pointer, _) =
                    arguments.get(position).filter(|argument| argument.1 == Kind::Pointer)?;
                if pointer.is_zero() && offset == 0 {
                    return Some((pointer, Vec::new()));
                }
                let (element, capacity) =
                    reader.row(pointer, pointer_parameter(external, position)?.0)?;
                (pointer, element, 0..i64::try_from(capacity).unwrap_or(i64::MAX))
            }
            None => {
                let mut objects = self.machine.exposure.list_live_objects();
                let object = objects.find(|object| object.name == target)?;
                // A `const` function cannot load a retained pointer.
                let is_fixed = matches!(
                    object.source,
                    PointerSource::Global(_) | PointerSource::Allocation(_)
                );
                if external.purity == Purity::Const && !is_fixed {
                    return None;
                }
                (object.pointer, &object.element, object.indices.clone())
            }
        };
        let is_untyped = *pointee == Type::Opaque;
        let bytes = offset.checked_mul(if is_untyped {
            1
        } else {
            pointee.size(&program.structs)? as i64
        })?;
        let is_compatible = |ty: &Type| match (ty, pointee) {
            (Type::Int(own), Type::Int(expected)) => own.bits == expected.bits,
            _ => is_untyped || ty == pointee,
        };
        let (path, ty) = find_path(program, element, bytes, is_compatible)?;
        let is_inside =
            matches!(path.first(), Some(PathStep::Index(index)) if indices.contains(index));
        (is_inside && is_compatible(ty) && bytes.unsigned_abs() < 1 << 48)
            .then(|| (start.moved(bytes), path))
    }

    /// Records how this version resolves an operand of `call`, and fails if the other has not.
    fn confirm_resolution(
        &mut self,
        call: Call<'_>,
        operand: String,
        resolution: Resolution,
    ) -> Result<(), ExitKind> {
        match self.environment.resolutions.entry((call.result_index, operand)) {
            Entry::Vacant(entry) => drop(entry.insert(resolution)),
            Entry::Occupied(entry) if *entry.get() == resolution => {}
            Entry::Occupied(_) => return Err(ExitKind::IMPOSSIBLE_EFFECT),
        }
        Ok(())
    }
}
