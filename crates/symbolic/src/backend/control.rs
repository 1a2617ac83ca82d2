//! Variables, branches and events on merged paths.

use lockstep_ir::{Function, FunctionId, Program, VariableId};
use lockstep_semantics::{Argument, Backend, Control, Predicate, Values};
use lockstep_solver::Term;

use crate::execute::{Executor, NoReturn};
use crate::state::{Slot, State, Value};
use crate::{AfterOverflow, Events};

impl<'p> Backend<'p> for Executor<'_, 'p> {
    fn get_program(&self) -> &'p Program {
        self.program
    }

    fn get_function(&self) -> &'p Function {
        self.function
    }

    fn call_function(
        &mut self,
        id: FunctionId,
        arguments: &[Argument<Value>],
        result: Option<VariableId>,
    ) -> Result<Value, NoReturn> {
        let values: Vec<_> = arguments.iter().map(|argument| argument.value).collect();
        self.run_call(id, &values, result)
    }
}

impl Control for Executor<'_, '_> {
    fn get_variable(&self, id: VariableId) -> Value {
        self.state.get(Slot::Variable(id))
    }

    fn set_variable(&mut self, id: VariableId, value: Value) {
        self.state.set(Slot::Variable(id), value);
    }

    fn branch_on(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Result<Value, NoReturn>,
        otherwise: impl FnOnce(&mut Self) -> Result<Value, NoReturn>,
    ) -> Result<Value, NoReturn> {
        let (before, opposite) = (self.state.clone(), self.terms().not(condition));
        let mut states = Vec::new();
        states.extend(self.run_branch(&before, condition, then));
        states.extend(self.run_branch(&before, opposite, otherwise));
        let merged = State::merge(self.terms(), states).ok_or(NoReturn)?;
        self.state = State { path: before.path, paths: before.paths, ..merged };
        Ok(self.state.take(Slot::Result))
    }

    fn fault_if(&mut self, condition: Term) -> Result<(), NoReturn> {
        self.fault(condition);
        Ok(())
    }

    fn drop_if(&mut self, drops: Term) -> Result<(), NoReturn> {
        self.record(Events { drops, ..Events::NONE });
        Ok(())
    }

    fn reject_if(&mut self, condition: Term, construct: &'static str) -> Result<(), NoReturn> {
        self.mark_unsupported(condition, construct);
        Ok(())
    }

    fn overflow_unless(&mut self, predicate: Predicate, value: Value) -> Result<bool, NoReturn> {
        let fits = self.test_predicate(predicate, &[value])?;
        let overflows = self.terms().not(fits);
        self.record(Events { overflows, ..Events::NONE });
        Ok(false)
    }

    fn follows_overflow(&self) -> bool {
        self.symbolic.after_overflow == AfterOverflow::Wrapped
    }
}

impl Executor<'_, '_> {
    /// The state after `branch`, from `before` where `condition` holds, with its value as the result.
    fn run_branch(
        &mut self,
        before: &State,
        condition: Term,
        branch: impl FnOnce(&mut Self) -> Result<Value, NoReturn>,
    ) -> Option<State> {
        self.state = before.clone().given(self.terms(), condition)?;
        let value = branch(self).ok()?;
        self.state.set(Slot::Result, value);
        Some(self.take_state())
    }
}
