//! Checking candidates with the solver, and turning its counterexamples into states.

use dashu_int::IBig;
use lockstep_certificate::{Fact, Failure, Frame, Solved};
use lockstep_solver::{Model, Sort, Term, Value};

use crate::candidates::{Candidates, State};
use crate::prover::Prover;
use crate::simulation::Valuation;
use crate::templates::InvariantTemplates;

impl Prover<'_, '_> {
    /// Whether some candidates hold in a frame wherever `given` does. If not, the candidates learn why.
    pub(crate) fn confirm(
        &mut self,
        candidates: &mut Candidates,
        facts: &[Fact],
        frame: &Frame,
        given: &[Term],
    ) -> Result<bool, Failure> {
        let (quantified, ground): (Vec<_>, Vec<_>) =
            facts.iter().cloned().partition(Fact::needs_instances);
        let mut holds = self.confirm_together(candidates, &ground, frame, given)?;
        for fact in if holds { quantified } else { Vec::new() } {
            let goal = self.derivation.fact(frame, &fact, self.budget)?;
            if !matches!(self.counterexample(given, goal)?, Solved::Never(_)) {
                candidates.dropped.insert(fact);
                holds = false;
            }
        }
        Ok(holds)
    }

    /// [`confirm`](Self::confirm) for `facts` without quantifiers, in one query if that is decided.
    fn confirm_together(
        &mut self,
        candidates: &mut Candidates,
        facts: &[Fact],
        frame: &Frame,
        given: &[Term],
    ) -> Result<bool, Failure> {
        let each = facts.iter().map(|fact| self.derivation.fact(frame, fact, self.budget));
        let each = each.collect::<Result<Vec<_>, _>>()?;
        let all = self.derivation.terms().all(each.iter().copied());
        let mut model = match self.counterexample(given, all)? {
            Solved::Never(_) => return Ok(true),
            Solved::Model(model) => Some(model),
            Solved::TooHard => None,
        };
        let dropped = candidates.dropped.len();
        for (fact, &term) in facts.iter().zip(&each) {
            if model.is_none() {
                match self.counterexample(given, term)? {
                    Solved::Never(_) => {}
                    Solved::Model(found) => model = Some(found),
                    Solved::TooHard => candidates.dropped.extend([fact.clone()]),
                }
            }
            if model.as_ref().is_some_and(|model| !model.holds(self.derivation.terms(), term)) {
                candidates.dropped.insert(fact.clone());
            }
        }
        if let Some(model) = model {
            let state = self.state_in_model(&candidates.templates, frame, &model)?;
            candidates.states.push(state);
        }
        Ok(candidates.dropped.len() == dropped)
    }

    /// Weakens the candidates until they hold in a frame wherever `given` does.
    pub(crate) fn establish(
        &mut self,
        candidates: &mut Candidates,
        frame: &Frame,
        given: &[Term],
    ) -> Result<(), Failure> {
        loop {
            let (mark, facts) = (self.derivation.mark(), candidates.facts(self.budget)?);
            let holds = self.confirm(candidates, &facts, frame, given)?;
            self.derivation.roll_back(mark);
            if holds {
                return Ok(());
            }
        }
    }

    pub(crate) fn counterexample(&mut self, given: &[Term], fact: Term) -> Result<Solved, Failure> {
        let fails = self.derivation.terms().not(fact);
        Ok(self.solve(&[given, &[fails]].concat())?)
    }

    pub(crate) fn state_in_model(
        &mut self,
        templates: &InvariantTemplates,
        frame: &Frame,
        model: &Model,
    ) -> Result<State, Failure> {
        let columns = self.columns(templates, frame)?;
        let mut evaluator = model.evaluator(self.derivation.terms());
        let values: Vec<_> = columns.into_iter().map(|term| evaluator.value(term)).collect();
        let number = |value: &Value| match value {
            Value::Int(value) => value.clone(),
            _ => values.iter().position(|other| other == value).unwrap_or_default().into(),
        };
        Ok(values.iter().map(number).collect())
    }

    /// The state that some columns have in a valuation. A run builds equal arrays in different ways, so
    /// they all count as equal until the solver tells them apart.
    pub(crate) fn state_in_valuation(
        &mut self,
        columns: &[Term],
        valuation: &mut Valuation,
    ) -> Result<Option<State>, Failure> {
        let Some(values) = self.values(valuation, columns)? else { return Ok(None) };
        let terms = self.derivation.terms();
        let number = |value| {
            if terms.sort(value) == Sort::Array {
                Some(IBig::ZERO)
            } else {
                terms.as_int(value).cloned()
            }
        };
        Ok(values.into_iter().map(number).collect())
    }

    pub(crate) fn columns(
        &mut self,
        templates: &InvariantTemplates,
        frame: &Frame,
    ) -> Result<Vec<Term>, Failure> {
        templates
            .columns
            .iter()
            .map(|column| self.derivation.quantity(frame, &column.quantity, self.budget))
            .collect()
    }
}
