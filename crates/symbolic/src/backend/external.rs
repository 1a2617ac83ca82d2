//! Calls of functions that the file does not define.
//!
//! A call is one term over its arguments, the objects that they point into and, if it is observed,
//! the trace and the [shared memory](crate::backend::shared). Its result and what it writes are functions of
//! that term.

use std::mem::discriminant;

use lockstep_ir::{Access, External, IntRange, Purity, Scalar};
use lockstep_semantics::Argument;
use lockstep_solver::{Sort, Term};

use crate::execute::Executor;
use crate::memory::layout::PartKind;
use crate::state::{Slot, Target, Value};
use crate::theory::Operator;
use crate::theory::keys::{CallSignature, ObjectIdentity, ObjectKey};

const DANGLING: &str = "passes a dangling pointer to an external function";

impl Executor<'_, '_> {
    /// The term of a call. An error completes the sentence "the code ...".
    pub(super) fn apply_external(
        &mut self,
        external: &External,
        arguments: &[Argument<Value>],
    ) -> Result<Term, &'static str> {
        if external.purity == Purity::Pure && !self.symbolic.program_info.memory_is_fixed {
            return Err("calls a pure external function while memory changes");
        }
        let is_observed = external.purity == Purity::Observed;
        let mut operands =
            vec![if is_observed { self.state.get(Slot::Trace).number } else { Term::ZERO }];
        let (mut pointers, mut written) = (Vec::new(), Vec::new());
        for (position, &Argument { value, ty }) in arguments.iter().enumerate() {
            operands.push(value.number);
            if ty == Scalar::Pointer {
                operands.push(self.describe(value, external)?);
                for earlier in &pointers {
                    let is_together = self.terms().eq(*earlier, value.object);
                    operands.push(self.terms().ite(is_together, Term::ONE, Term::ZERO));
                }
                pointers.push(value.object);
                written
                    .extend((external.get_access(position) == Access::Write).then_some(position));
            }
        }
        let shared = self.find_shared_objects(external, &pointers)?;
        operands.extend((!shared.is_empty()).then(|| self.describe_shared(&shared)));
        let signature = CallSignature {
            has_shared_memory: !shared.is_empty(),
            purity: external.purity,
            argument_kinds: arguments.iter().map(|argument| discriminant(&argument.ty)).collect(),
            written_arguments: written.clone(),
        };
        let operator = Operator::ExternalCall(external.name.clone(), signature);
        let call = self.symbolic.theory.number(operator, &operands);
        if external.runs_other_code() || external.gives_pointers(self.program) {
            self.retain_arguments(call, external, arguments);
        }
        if is_observed {
            self.overwrite_shared(call, &shared);
        }
        for position in written {
            self.overwrite(call, position, arguments[position].value);
        }
        Ok(call)
    }

    /// The object that a pointer points into, by name if it has one, and with all that it holds.
    fn describe(&mut self, pointer: Value, external: &External) -> Result<Term, &'static str> {
        let mut described = None;
        for (target, chosen) in self.list_targets(pointer.object) {
            let object = match (target, self.get_layout(target)) {
                (Target::Dangling, _) => {
                    self.mark_unsupported(chosen, DANGLING);
                    continue;
                }
                (_, Some(layout)) if layout.leaves.is_empty() => {
                    return Err("shares a very large struct with an external function");
                }
                (_, Some(layout))
                    if layout.holds_pointers()
                        && !self.symbolic.program_info.has_external_pointers
                        && !(external.runs_other_code()
                            && self.symbolic.program_info.encodings.is_empty()) =>
                {
                    return Err("passes an external function memory that holds pointers");
                }
                (Target::Frame(_), _) if external.purity == Purity::Const => {
                    return Err("passes a pointer to a `const` external function");
                }
                (Target::Frame(index), Some(_)) => {
                    if self.is_pool(target) {
                        let is_live = self.test_live(target, pointer.number);
                        let is_freed = self.terms().not(is_live);
                        let passes_freed = self.terms().and(chosen, is_freed);
                        self.mark_unsupported(passes_freed, DANGLING);
                    }
                    self.describe_object(index)
                }
                _ => self
                    .symbolic
                    .theory
                    .number(Operator::Object(ObjectKey(ObjectIdentity::Immutable(target))), &[]),
            };
            described =
                Some(described.map_or(object, |other| self.terms().ite(chosen, object, other)));
        }
        Ok(described.unwrap_or(Term::ZERO))
    }

    /// Lets a call write any cell of the object behind an argument. None becomes uninitialised.
    fn overwrite(&mut self, call: Term, position: usize, pointer: Value) {
        for (target, chosen) in self.list_targets(pointer.object) {
            let (Target::Frame(index), Some(layout)) = (target, self.get_layout(target)) else {
                continue;
            };
            if layout.read_only {
                continue;
            }
            let theory = &mut self.symbolic.theory;
            let (usual, stride) =
                (theory.blank(&layout, Term::TRUE), theory.terms.int(layout.stride));
            let first = theory.terms.div_floor(pointer.number, stride);
            let mut parts = self.state.memory[index].to_vec();
            for (part, kind) in layout.parts().enumerate() {
                let (sort, range) = layout.kind_of(kind);
                let (ty, cell_index) = match kind {
                    PartKind::Value(leaf, Some(element)) if leaf.path.is_empty() => {
                        let element = theory.terms.int(element);
                        (Some(leaf.ty), theory.terms.sub(element, first))
                    }
                    PartKind::Written if parts[part] == usual[part] => continue,
                    PartKind::Value(..) | PartKind::Written => (None, theory.terms.int(part)),
                    PartKind::Live | PartKind::Size | PartKind::Identity => continue,
                };
                let mut after = theory.apply(
                    write(position, ty, sort, range),
                    (sort, range),
                    &[call, cell_index],
                );
                if sort == Sort::Bool {
                    after = theory.terms.or(parts[part], after);
                }
                parts[part] = theory.terms.ite(chosen, after, parts[part]);
            }
            self.state.memory[index] = parts.into();
        }
    }
}

fn write(argument: usize, element: Option<Scalar>, sort: Sort, range: IntRange) -> Operator {
    match element {
        Some(ty) => Operator::ExternalWrite(argument, ty),
        None => Operator::ExternalPart(argument, sort, range),
    }
}
