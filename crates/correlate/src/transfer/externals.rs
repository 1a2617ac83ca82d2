//! Calls of functions that the file does not define, as uninterpreted functions of all they can see.

use lockstep_ir::{Access, External, Purity, Scalar, Type};
use lockstep_semantics::Argument;
use lockstep_substate::{FunctionKey, Kind, Term};

use super::calls::CallFootprint;
use super::{Step, Stop};
use crate::layout::Numbered;

impl Step<'_, '_, '_, '_> {
    pub(super) fn apply_external(
        &mut self,
        external: &External,
        arguments: &[Argument<Term>],
    ) -> Result<Term, Stop> {
        let program = self.product.graphs[self.side].program;
        let (gives_pointers, mut accessed) =
            (external.gives_pointers(program), CallFootprint::default());
        let mut sees_pool = external.purity == Purity::Pure;
        for (position, &argument) in arguments.iter().enumerate() {
            let (value, is_pointer) = (argument.value, argument.ty == Scalar::Pointer);
            let (parameter, access) =
                (external.parameters.get(position), external.get_access(position));
            let is_read = is_pointer && access != Access::None;
            if is_pointer && gives_pointers {
                self.leak(value)?;
            }
            let base = self.terms.base_and_offset(value).0;
            let is_text =
                matches!(self.layout.object_at(self.terms, base), Some(Numbered::Literal(_)));
            let is_numbers = matches!(parameter, Some((Type::Pointer(target), _))
                if matches!(**target, Type::Int(_) | Type::Float(_)));
            sees_pool |= !external.runs_other_code()
                && is_read
                && base != Term::NULL
                && !is_text
                && !is_numbers;
            self.add_argument(&mut accessed, argument, access)?;
            accessed
                .operands
                .extend(is_pointer.then_some(Term::from_bool(access == Access::Write)));
        }
        if self.product.callees.has_changed_struct && (sees_pool || gives_pointers) {
            return Err(Stop::from_reason(
                "an external function shares memory, and a struct has changed",
            ));
        }
        if sees_pool {
            self.add_pool(&mut accessed)?;
        }
        if external.runs_other_code() {
            self.add_shared_memory(&mut accessed)?;
        } else {
            for (id, _) in program.globals.iter().filter(|(_, global)| external.can_modify(global))
            {
                let storage = self.outer_storage(self.layout.globals[self.side][id]);
                accessed.operands.push(self.contents(storage));
                accessed.written.push(Some(storage));
            }
        }
        let trace = self.layout.trace(self.side);
        match external.purity {
            Purity::Const => {}
            Purity::Pure => {
                let shared = self.layout.objects.iter().filter(|object| object.is_compared);
                accessed
                    .operands
                    .extend(shared.map(|object| self.state[object.contents[self.side]]));
                let locals = self.get_shared_locals().into_iter();
                accessed
                    .operands
                    .extend(locals.map(|number| self.state[self.layout.local(self.side, number)]));
                // An observed call may have changed memory that lies outside the file.
                let has_observed = self.product.callees.has_observed_external;
                accessed.operands.extend(has_observed.then_some(self.state[trace]));
            }
            Purity::Observed => accessed.operands.push(self.state[trace]),
        }
        let result = external.result.as_ref().map(Type::scalar);
        let key =
            FunctionKey::External { name: external.name.clone(), purity: external.purity, result };
        let call = self.apply_uninterpreted(key, Kind::Other, &accessed.operands);
        if external.purity == Purity::Observed {
            self.write_results(call, &accessed, false);
        }
        if external.runs_other_code() {
            self.overwrite_pool(call);
        }
        Ok(call)
    }
}
