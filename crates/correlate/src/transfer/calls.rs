//! Calls that are not inlined, as uninterpreted functions.
//!
//! A call is one term over everything that it can read. Its result, its writes, its output and the
//! way that it ends are all functions of that term, so two versions that make one call agree on all.

use std::collections::BTreeSet;

use lockstep_ir::footprint::Footprint;
use lockstep_ir::{Access, Exit, Function, FunctionId, IntType, Program, Scalar, Side, VariableId};
use lockstep_semantics::{Argument, Backend};
use lockstep_substate::{FunctionKey, Kind, Term};

use super::pointers::{StorageLocation, Target};
use super::{Step, Stop};
use crate::callees::{CalleeRelation, is_intractable};
use crate::layout::Numbered;
use crate::product::{ExitKind, Sharing};

/// What a call can read, and the objects that it can write.
#[derive(Default)]
pub(super) struct CallFootprint {
    pub(super) operands: Vec<Term>,
    pub(super) written: Vec<Option<StorageLocation>>,
    /// The objects behind its arguments.
    pub(super) targets: Vec<Term>,
}

impl<'p> Backend<'p> for Step<'_, '_, '_, 'p> {
    fn get_program(&self) -> &'p Program {
        self.product.graphs[self.side].program
    }

    fn get_function(&self) -> &'p Function {
        self.frame.function
    }

    fn call_function(
        &mut self,
        id: FunctionId,
        arguments: &[Argument<Term>],
        result: Option<VariableId>,
    ) -> Result<Term, Stop> {
        let call = self.call_defined(id, arguments, result.is_some())?;
        Ok(result.map_or(Term::NOTHING, |variable| {
            self.get_result(call, self.frame.function.variables[variable].ty)
        }))
    }
}

impl Step<'_, '_, '_, '_> {
    /// The value of type `ty` that `call` returns.
    pub(super) fn get_result(&mut self, call: Term, ty: Scalar) -> Term {
        self.apply_uninterpreted("result", self.terms.kind_of(ty), &[call])
    }

    fn call_defined(
        &mut self,
        id: FunctionId,
        arguments: &[Argument<Term>],
        uses_result: bool,
    ) -> Result<Term, Stop> {
        let product = self.product;
        let relation =
            product.non_inlined[self.side].get(&id).copied().unwrap_or(CalleeRelation::Unrelated);
        let (key, functions) = match relation {
            CalleeRelation::Unchanged(ids) | CalleeRelation::Assumed(ids) => {
                (FunctionKey::Shared(ids.old), Side::BOTH.map(|side| (side, ids[side])))
            }
            CalleeRelation::Unrelated => {
                (FunctionKey::Defined(self.side, id), [(self.side, id); 2])
            }
        };
        let footprints = functions.map(|(side, id)| (side, &product.callees.footprints[side][id]));
        let mut either = Footprint::default();
        footprints.iter().for_each(|(_, footprint)| either.absorb(footprint));
        let access = if either.writes_indirectly { Access::Write } else { Access::Read };
        let mut accessed = CallFootprint::default();
        for &argument in arguments {
            self.add_argument(&mut accessed, argument, access)?;
        }
        let globals = self.add_globals(&mut accessed, footprints, either.writes_indirectly);
        let pool = self.layout.pool(self.side);
        let changes_pool =
            !functions.iter().all(|&(side, id)| product.callees.is_tractable(side, id));
        if changes_pool {
            self.require_pooled(&accessed.targets, footprints)?;
            accessed.operands.push(self.state[pool.newest]);
        }
        if changes_pool || either.loads_pointers || either.shares_pointers {
            self.add_pool(&mut accessed)?;
        }
        let runs_other_code = either.runs_other_code;
        if runs_other_code {
            self.add_shared_memory(&mut accessed)?;
        }
        if let CalleeRelation::Assumed(ids) = relation {
            self.require_separate(&accessed.targets, &globals)?;
            self.assumed.insert(ids);
        }
        let trace = self.layout.trace(self.side);
        accessed.operands.extend(either.traces.then_some(self.state[trace]));
        let call = self.apply_uninterpreted(key, Kind::Other, &accessed.operands);

        if either.overflows {
            let fits = self.apply_uninterpreted("fits", Kind::BOOLEAN, &[call]);
            self.record_overflow(|step| step.is_true(fits))?;
        }
        let final_trace = if either.traces { call } else { self.state[trace] };
        let end_if = |step: &mut Self, predicate, exit_kind| {
            let stop = step.end_if(predicate, call, exit_kind);
            if matches!(stop, Err(Stop::End(_))) {
                step.state[trace] = final_trace;
            }
            stop
        };
        if either.may_diverge {
            end_if(self, "diverges", ExitKind::Diverges)?;
        }
        if either.faults {
            end_if(self, "faults", ExitKind::Faults)?;
        }
        let exits = either.exits && self.decide_predicate("exits", &[call])?;
        let may_return_nothing = functions.iter().any(|&(side, id)| {
            let mut blocks = product.graphs[side].program.functions[id].blocks.values();
            blocks.any(|block| block.exit == Exit::Return(None))
        });
        if uses_result && may_return_nothing && !exits {
            end_if(self, "returns nothing", ExitKind::Faults)?;
        }
        self.write_results(call, &accessed, either.copies);
        if changes_pool {
            self.write_pool(call, &either);
        }
        if runs_other_code {
            self.overwrite_pool(call);
        }
        self.state[trace] = final_trace;
        if exits {
            let kind = self.terms.kind_of(Scalar::Int(IntType::INT));
            self.state[self.layout.result(self.side)] =
                self.apply_uninterpreted("status", kind, &[call]);
            return Err(Stop::End(ExitKind::Exits));
        }
        Ok(call)
    }

    /// Adds the globals that either of two counterparts names, and gives their addresses.
    fn add_globals(
        &mut self,
        accessed: &mut CallFootprint,
        footprints: [(Side, &Footprint); 2],
        writes_indirectly: bool,
    ) -> Vec<Term> {
        let (mut named, mut written) = (BTreeSet::new(), BTreeSet::new());
        for (side, footprint) in footprints {
            named.extend(footprint.globals.iter().map(|&id| self.layout.globals[side][id]));
            written
                .extend(footprint.written_globals.iter().map(|&id| self.layout.globals[side][id]));
        }
        let mut addresses = Vec::new();
        for index in named {
            let (object, storage) = (&self.layout.objects[index], self.outer_storage(index));
            let address = self.layout.outer_address(self.terms, index);
            let is_written = written.contains(&index)
                || writes_indirectly && accessed.targets.contains(&address);
            if object.is_pooled || self.layout.can_vary(self.product, index) {
                accessed.operands.push(self.contents(storage));
            }
            accessed.written.push((is_written && !object.read_only[self.side]).then_some(storage));
            addresses.push(address);
        }
        addresses
    }

    /// Lets a call read whatever a pointer in memory leads to.
    pub(super) fn add_pool(&mut self, accessed: &mut CallFootprint) -> Result<(), Stop> {
        let pool = self.layout.pool(self.side);
        accessed.operands.extend([self.state[pool.contents], self.state[pool.lives]]);
        self.follow()
    }

    /// A call that may keep or return a pointer must have none but into the pool.
    fn require_pooled(
        &mut self,
        targets: &[Term],
        footprints: [(Side, &Footprint); 2],
    ) -> Result<(), Stop> {
        if footprints.iter().any(|(_, footprint)| is_intractable(footprint)) {
            return Err(Stop::from_reason(
                "a recursive function subtracts pointers, or calls a pure external function",
            ));
        }
        let mut bases = targets.to_vec();
        for (side, footprint) in footprints {
            let globals = &self.product.graphs[side].program.globals;
            for &id in footprint.globals.iter().filter(|&&id| globals[id].escapes) {
                bases.push(self.layout.outer_address(self.terms, self.layout.globals[side][id]));
            }
        }
        if self.product.sharing == Sharing::Separate
            || !bases.into_iter().all(|base| self.layout.may_escape(self.terms, base))
        {
            return Err(Stop::NeedsPool("a recursive function may keep the address of a local"));
        }
        Ok(())
    }

    fn write_pool(&mut self, call: Term, either: &Footprint) {
        let pool = self.layout.pool(self.side);
        let unsure = Kind::Memory { initialised: false };
        let uses_heap = either.uses_heap();
        if either.writes_indirectly || !either.written_globals.is_empty() {
            let unsets = uses_heap || either.copies;
            let kind = if unsets { unsure } else { self.terms.kind(self.state[pool.contents]) };
            self.state[pool.contents] = self.apply_uninterpreted("pool", kind, &[call]);
        }
        if uses_heap {
            self.state[pool.lives] = self.apply_uninterpreted("lives", unsure, &[call]);
            self.state[pool.newest] = self.apply_uninterpreted("newest", Kind::Other, &[call]);
        }
    }

    /// A proof of a callee holds only where its arguments and globals do not overlap, but in the pool.
    fn require_separate(&self, targets: &[Term], globals: &[Term]) -> Result<(), Stop> {
        let is_pooled = |base| {
            self.product.sharing != Sharing::Separate && self.layout.may_escape(self.terms, base)
        };
        let objects: Vec<_> =
            targets.iter().filter(|&&base| base != Term::NULL && !is_pooled(base)).collect();
        let may_overlap = objects.iter().enumerate().any(|(position, &base)| {
            let is_unknown = self.layout.object_at(self.terms, *base).is_none();
            objects[..position].contains(&base)
                || globals.contains(base)
                || is_unknown && objects.len() > 1
        });
        if may_overlap {
            Err(Stop::NeedsPool("a changed recursive function gets pointers that may overlap"))
        } else {
            Ok(())
        }
    }

    pub(super) fn add_argument(
        &mut self,
        accessed: &mut CallFootprint,
        argument: Argument<Term>,
        access: Access,
    ) -> Result<(), Stop> {
        if argument.ty == Scalar::Pointer && access != Access::None {
            let target = self.find_target(argument.value)?;
            self.add_target(accessed, target, access);
        } else {
            accessed.operands.push(argument.value);
        }
        Ok(())
    }

    pub(super) fn add_target(
        &mut self,
        accessed: &mut CallFootprint,
        target: Target,
        access: Access,
    ) {
        let Target { base, storage, .. } = target;
        // A local is known only by what it holds, and by which other arguments point into it.
        let identity = match self.layout.object_at(self.terms, base) {
            Some(Numbered::Local(_)) => self
                .terms
                .int(accessed.targets.iter().take_while(|&&target| target != base).count()),
            _ => base,
        };
        accessed.operands.extend([identity, self.describe(target)]);
        accessed.written.push(storage.filter(|_| access == Access::Write));
        accessed.targets.push(base);
    }

    pub(super) fn write_results(&mut self, call: Term, accessed: &CallFootprint, may_copy: bool) {
        for (position, storage) in accessed.written.iter().enumerate() {
            let Some(storage) = *storage else { continue };
            let before = self.contents(storage);
            let kind = if may_copy {
                Kind::Memory { initialised: false }
            } else {
                self.terms.kind(before)
            };
            let position = self.terms.int(position);
            let operator = self.terms.uninterpreted("written", kind);
            let contents = self.terms.apply(operator, &[call, position]);
            self.set_contents(storage, contents);
        }
    }

    pub(super) fn end_if(
        &mut self,
        predicate: &'static str,
        call: Term,
        exit_kind: ExitKind,
    ) -> Result<(), Stop> {
        if self.decide_predicate(predicate, &[call])? { Err(Stop::End(exit_kind)) } else { Ok(()) }
    }
}
