//! Proving divergence by a recurrent set: inputs from which a procedure always calls itself again,
//! on inputs in the same set (Gupta, Henzinger, Majumdar, Rybalchenko and Xu, POPL 2008).
//!
//! The set is generalised from one state that seems not to end, as the facts about that state which a
//! iteration preserves. It counts only once the solver has shown it closed.

use std::rc::Rc;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Model, Sort, Term};
use lockstep_symbolic::{Depths, Events, Operator, ProcedureId, Symbolic, Template, Unfolder};

use crate::analysis::{Analysis, Solved};

/// A state seems not to end if it goes on for this many iterations.
const PROBE_ITERATION_COUNT: u32 = 24;
const MAX_ATTEMPT_COUNT: u32 = 6;
/// Besides the model's state, this many are tried that differ from it by one in one input.
const NEIGHBOURS: usize = 4;

/// Explores everything once, and this many times while constants decide it.
struct Once(u32);

impl Depths for Once {
    fn depth(&self, _: &Symbolic<'_>, _: ProcedureId) -> u32 {
        1
    }

    fn concrete_factor(&self) -> u32 {
        self.0
    }
}

impl Analysis<'_> {
    /// Tries to prove that one of some uninterpreted calls diverges near its arguments in a model.
    pub(crate) fn find_recurrent_set(
        &mut self,
        calls: &[Term],
        model: &Model,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        for &call in calls {
            let Some((&Operator::Call(old), operands)) = self.symbolic.theory.application(call)
            else {
                continue;
            };
            let operands = operands.to_vec();
            for id in [Some(old), self.index.counterparts.get(&old).copied()].into_iter().flatten()
            {
                let attempts = self.recurrent_attempts.get(&id).copied().unwrap_or(0);
                if !(attempts < MAX_ATTEMPT_COUNT
                    && self.index.repeats(&self.symbolic, id)
                    && self.may_explore(id))
                {
                    continue;
                }
                let arguments = self.arguments_of(id, &operands);
                let Some(state) = self.find_divergent_state(id, &arguments, model, budget)? else {
                    continue;
                };
                let found = self.generalise(id, &state, budget)?;
                self.recurrent_attempts.insert(id, attempts + 1);
                if found {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Looking inside a procedure for the first time is a refinement.
    fn may_explore(&self, id: ProcedureId) -> bool {
        self.symbolic.procedures[id].summary.is_some()
    }

    /// A procedure's own arguments, from the operands of a call that it may share with a counterpart.
    fn arguments_of(&self, id: ProcedureId, operands: &[Term]) -> Vec<Term> {
        let mut arguments = operands.to_vec();
        for (&operand, &position) in operands
            .iter()
            .zip(self.symbolic.procedures[id].link.iter().flat_map(|link| &link.inputs))
        {
            arguments[position] = operand;
        }
        arguments
    }

    fn find_divergent_state(
        &mut self,
        id: ProcedureId,
        arguments: &[Term],
        model: &Model,
        budget: &Budget,
    ) -> Result<Option<Vec<(Term, IBig)>>, Exhausted> {
        let (terms, formals) = (&self.symbolic.theory.terms, &self.symbolic.procedures[id].formals);
        let mut values = model.evaluator(terms);
        let integers =
            formals.iter().zip(arguments).filter(|(formal, _)| terms.sort(**formal) == Sort::Int);
        let state: Vec<_> =
            integers.map(|(&formal, &argument)| (formal, values.int(argument))).collect();
        for changed in [None].into_iter().chain((0..state.len().min(NEIGHBOURS)).map(Some)) {
            let mut state = state.clone();
            if let Some(position) = changed {
                state[position].1 += IBig::ONE;
            }
            let terms = &self.symbolic.theory.terms;
            if state.iter().all(|(formal, value)| terms.bounds(*formal).contains(value))
                && self.keeps_iterating(id, &state, budget)?
            {
                return Ok(Some(state));
            }
        }
        Ok(None)
    }

    fn keeps_iterating(
        &mut self,
        id: ProcedureId,
        state: &[(Term, IBig)],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let mut arguments = self.symbolic.procedures[id].formals.clone();
        for argument in &mut arguments {
            if let Some((_, value)) = state.iter().find(|(formal, _)| formal == argument) {
                *argument = self.terms().int(value.clone());
            }
        }
        let events = Unfolder::new(&mut self.symbolic, &Once(PROBE_ITERATION_COUNT), budget)
            .call(id, &arguments)?
            .events;
        Ok(events.uncovered == Term::TRUE && events.overflows != Term::TRUE)
    }

    fn generalise(
        &mut self,
        id: ProcedureId,
        state: &[(Term, IBig)],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let iteration = self.unfold_iteration(id, budget)?;
        let mut facts = self.facts_about(state, iteration.uncovered, budget)?;
        let Some(next) = self.next_arguments(id, iteration) else { return Ok(false) };
        let template =
            Template::new(&self.symbolic.theory, &self.symbolic.procedures[id].formals, &facts);
        let mut later =
            Unfolder::new(&mut self.symbolic, &Once(1), budget).instantiate(&template, &next)?;
        loop {
            let terms = self.terms();
            let (now, preserved) =
                (terms.all(facts.iter().copied()), terms.all(later.iter().copied()));
            let lost = terms.not(preserved);
            match self.solve(&[now, iteration.uncovered, lost], budget)? {
                Solved::Never => break,
                Solved::TooHard => return Ok(false),
                Solved::Model(model) => {
                    let mut values = model.evaluator(&self.symbolic.theory.terms);
                    (facts, later) = facts
                        .into_iter()
                        .zip(later)
                        .filter(|(_, later)| values.holds(*later))
                        .unzip();
                }
            }
        }
        if !self.is_closed(id, &facts, budget)? {
            return Ok(false);
        }
        for position in (0..facts.len()).rev() {
            let fact = facts.remove(position);
            if !self.is_closed(id, &facts, budget)? {
                facts.insert(position, fact);
            }
        }
        self.symbolic.procedures[id].recurrent = Some(self.extended(id, &facts, budget)?);
        Ok(true)
    }

    /// What holds of a state, the most informative first: the conditions on its way to the next iteration,
    /// then each input's parity and its bounds.
    fn facts_about(
        &mut self,
        state: &[(Term, IBig)],
        keeps_iterating: Term,
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        let mut model = Model::default();
        state.iter().for_each(|(formal, value)| model.set(*formal, value.clone()));
        let mut facts = self
            .justify(&model, &[keeps_iterating], budget)?
            .path(&mut self.symbolic.theory)
            .conditions;
        let (terms, mut bounds) = (self.terms(), Vec::new());
        for (formal, value) in state {
            let (value, two) = (terms.int(value.clone()), terms.int(2));
            let parities = [*formal, value].map(|term| terms.mod_floor(term, two));
            facts.push(terms.eq(parities[0], parities[1]));
            bounds.extend([terms.le(value, *formal), terms.le(*formal, value)]);
        }
        facts.extend(bounds);
        Ok(facts)
    }

    fn unfold_iteration(&mut self, id: ProcedureId, budget: &Budget) -> Result<Events, Exhausted> {
        let formals = self.symbolic.procedures[id].formals.clone();
        Ok(Unfolder::new(&mut self.symbolic, &Once(1), budget).call(id, &formals)?.events)
    }

    /// The arguments of the first call that an iteration makes of its own procedure.
    fn next_arguments(&self, id: ProcedureId, iteration: Events) -> Option<Vec<Term>> {
        let owner = self.symbolic.procedures[id].link.as_ref().map_or(id, |link| link.old);
        let theory = &self.symbolic.theory;
        theory.terms.subterms(&[iteration.diverges]).into_iter().find_map(|term| {
            match theory.application(term)? {
                (&Operator::Call(callee), operands) if callee == owner => {
                    Some(self.arguments_of(id, operands))
                }
                _ => None,
            }
        })
    }

    /// The procedure's recurrent set together with the inputs that meet all `facts`.
    fn extended(
        &mut self,
        id: ProcedureId,
        facts: &[Term],
        budget: &Budget,
    ) -> Result<Rc<Template>, Exhausted> {
        let (formals, known) = (
            self.symbolic.procedures[id].formals.clone(),
            self.symbolic.procedures[id].recurrent.clone(),
        );
        let mut set = self.terms().all(facts.iter().copied());
        if let Some(known) = known {
            let known = Unfolder::new(&mut self.symbolic, &Once(1), budget)
                .instantiate(&known, &formals)?[0];
            set = self.terms().or(known, set);
        }
        Ok(Rc::new(Template::new(&self.symbolic.theory, &formals, &[set])))
    }

    /// Whether, if inner calls on such inputs diverge cleanly, one iteration from such inputs does too.
    fn is_closed(
        &mut self,
        id: ProcedureId,
        facts: &[Term],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let hypothesis = self.extended(id, facts, budget)?;
        let known = self.symbolic.procedures[id].recurrent.replace(hypothesis);
        let iteration = self.unfold_iteration(id, budget);
        self.symbolic.procedures[id].recurrent = known;
        let (iteration, terms) = (iteration?, self.terms());
        let ends = terms.not(iteration.diverges);
        let conditions = [
            terms.all(facts.iter().copied()),
            terms.any([ends, iteration.overflows, iteration.drops]),
        ];
        self.refutes(&conditions, budget)
    }
}
