//! The queries that a verdict of `equivalent` rests on, written down for another solver.
//!
//! They are all that were refuted before the verdict, so a few may not be needed. How they combine,
//! through shared uninterpreted functions, is the engine's reasoning and is not checked.

use lockstep_ir::Side;
use lockstep_report::{Proof, ProofStep};
use lockstep_results::script::Script;
use lockstep_solver::Term;
use lockstep_symbolic::{Code, ProcedureId};

use crate::analysis::Analysis;

/// What the solver has refuted, if the user asks for a proof.
#[derive(Default)]
pub(crate) struct Refutations {
    /// The new procedure whose link is being proved.
    pub(crate) procedure: Option<ProcedureId>,
    /// The facts about floats and printing that the solver was given in its latest query.
    pub(crate) facts: Option<Term>,
    queries: Vec<(Option<ProcedureId>, Vec<Term>)>,
}

impl Analysis<'_> {
    /// Notes that some conditions never hold together.
    pub(crate) fn note_refuted(&mut self, conditions: &[Term]) {
        let query = (
            self.refutations.procedure,
            conditions.iter().copied().chain(self.refutations.facts).collect(),
        );
        if self.settings.writes_proof && !self.refutations.queries.contains(&query) {
            self.refutations.queries.push(query);
        }
    }

    /// The proof of a verdict that has just been reached.
    pub(crate) fn proof(&mut self) -> Proof {
        let (mut proof, queries) =
            (Proof::default(), std::mem::take(&mut self.refutations.queries));
        let mut procedures = Vec::new();
        for procedure in queries.iter().filter_map(|query| query.0).map(Some).chain([None]) {
            if !procedures.contains(&procedure) {
                procedures.push(procedure);
                proof.steps.push(self.step(procedure));
            }
        }
        let mut script = Script::new(&proof);
        for (procedure, query) in &queries {
            let number = 1 + procedures.iter().take_while(|other| *other != procedure).count();
            script.add_query(
                &format!("For step {number}."),
                &self.symbolic.theory.terms.to_smtlib(query),
            );
        }
        (proof.obligations, proof.smtlib) = (queries.len() as u32, Some(script.finish()));
        proof
    }

    fn step(&mut self, procedure: Option<ProcedureId>) -> ProofStep {
        let (mut step, pair) = (ProofStep::default(), self.symbolic.pair);
        step.entry.clone_from(&pair.entry_function(Side::Old).name);
        let Some(new) = procedure else {
            step.sentence = "With every path of both versions written as one formula, no input is left on which both finish and the outcomes differ.".into();
            return step;
        };
        let lines = [self.index.counterparts[&new], new].map(|id| self.symbolic.location(id).line);
        let code = self.symbolic.procedures[new].code();
        let function = &pair.programs.new.functions[code.function()];
        step.sentence = match code {
            Code::Loop(..) => format!(
                "The loops of `{}` take the same steps from equal states, so they end the same.",
                function.name
            ),
            Code::Function(_) => format!(
                "Both versions of `{}` do the same on equal arguments, so a call of one can stand for the other.",
                function.name
            ),
        };
        if function.origin == lockstep_ir::Origin::Source {
            [step.old_lines, step.new_lines] = lines.map(|line| vec![line]);
        }
        step
    }
}
