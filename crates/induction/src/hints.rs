//! Candidates that do not come from the states alone: what the correlating domain has found at the same
//! loops, and what the other version's recursion would return.

use dashu_int::IBig;
use lockstep_certificate::{CallId, Fact, Failure, Frame, GhostCall, Polynomial, Quantity};
use lockstep_ir::Sides;
use lockstep_results::hints::{LinearConstraint, Operand, Relation};
use lockstep_solver::{Sort, Term};

use crate::loops::Visits;
use crate::prover::Prover;
use crate::templates::InvariantTemplates;

/// How far from a loop's counter the argument of a ghost call may be.
const OFFSETS: [i8; 4] = [0, 1, -1, -2];
/// A candidate about a ghost call must have been seen to hold with this many different results.
const MIN_DISTINCT_RESULT_COUNT: usize = 3;

impl Prover<'_, '_> {
    /// The constraints at the point of two loops, each alone, and that one of its sub-states holds.
    pub(crate) fn hinted_facts(&self, calls: &[CallId], frame: &Frame) -> Vec<Fact> {
        let members = Sides::from_fn(|side| calls.iter().position(|&id| self.side(id) == side));
        let Some(members) = members.both() else { return Vec::new() };
        let lines = members.map(|member| self.derivation.calls[calls[member]].location.line);
        let quantity = |operand: &Operand| {
            let Operand::Variable(side, name) = operand else { return None };
            let member = members[*side];
            let port = self
                .ports(calls[member])
                .iter()
                .position(|port| port.label == *name && port.kind.0 == Sort::Int)?;
            let is_steady = frame[member].now[port] == frame[member].start[port];
            Some(if is_steady {
                Quantity::Start(member, port)
            } else {
                Quantity::Now(member, port)
            })
        };
        let fact = |constraint: &LinearConstraint| {
            let constant = Polynomial::constant(constraint.constant.clone());
            let sum = constraint.terms.iter().try_fold(constant, |sum, (operand, factor)| {
                Some(sum.plus(vec![quantity(operand)?], factor.clone()))
            })?;
            match constraint.relation {
                Relation::Equal => Some(Fact::Zero(sum)),
                Relation::NotEqual => Some(Fact::Zero(sum).negated()),
                Relation::LessOrEqual => Some(Fact::NonPositive(sum)),
            }
        };
        let mut facts = Vec::new();
        for hint in self.hints.iter().filter(|hint| hint.lines == lines) {
            let cases = hint.cases.iter().map(|case| case.iter().filter_map(fact).collect());
            let cases: Vec<Vec<_>> = cases.collect();
            facts.extend(cases.concat());
            if cases.len() > 1 {
                facts.push(
                    Fact::All(cases.into_iter().map(|facts| Fact::All(facts).negated()).collect())
                        .negated(),
                );
            }
        }
        facts
    }

    /// That a variable of an unmatched loop holds what the other version's recursion returns, were one of
    /// its arguments the loop's counter. This is how a loop that counts up meets a recursion that
    /// counts down.
    pub(crate) fn generate_ghost_call_facts(
        &mut self,
        calls: &[CallId],
        frame: &Frame,
        templates: &InvariantTemplates,
        visits: &mut Visits,
    ) -> Result<Vec<Fact>, Failure> {
        let (&[member], true) = (calls, self.strategy.uses_ghost_calls) else {
            return Ok(Vec::new());
        };
        let is_recursion = |&id: &CallId| {
            let call = &self.derivation.calls[id];
            call.parent.is_none()
                && self.derivation.is_recursive(call.procedure)
                && self.side(id) != self.side(member)
        };
        let recursions: Vec<_> = self.derivation.calls.ids().filter(is_recursion).collect();
        let counters = templates
            .deciding
            .iter()
            .map(|&index| &templates.columns[index])
            .filter(|column| column.changes);
        let arguments = counters.flat_map(|counter| {
            OFFSETS.map(|offset| {
                Polynomial::constant(offset).plus(vec![counter.quantity.clone()], IBig::ONE)
            })
        });
        let mut facts = Vec::new();
        for argument in arguments {
            for &like in &recursions {
                let ports = self.ports(like);
                for port in (0..ports.len()).filter(|&port| ports[port].kind.0 == Sort::Int) {
                    let mut changes = vec![None; ports.len()];
                    changes[port] = Some(argument.clone());
                    let mut arguments = self.derivation.calls[like].arguments.clone();
                    arguments[port] = self.derivation.polynomial(frame, &argument, self.budget)?;
                    let ghost =
                        |part| Polynomial::from(Quantity::GhostCall(like, changes.clone(), part));
                    for (variable, output) in self.equal_results(like, &arguments, frame, visits)? {
                        let equal = Polynomial::from(Quantity::Now(0, variable))
                            .minus(&ghost(GhostCall::Output(output)));
                        let returns = Fact::All(vec![
                            Fact::Zero(ghost(GhostCall::Faults)),
                            Fact::Zero(equal),
                        ]);
                        facts
                            .push(returns.given(Fact::Zero(ghost(GhostCall::IsRegular)).negated()));
                    }
                }
            }
        }
        Ok(facts)
    }

    /// The variables of a loop that, at every visit, equal an output of a call with other arguments.
    fn equal_results(
        &mut self,
        like: CallId,
        arguments: &[Term],
        frame: &Frame,
        visits: &mut Visits,
    ) -> Result<Vec<(usize, usize)>, Failure> {
        let (call, now) = (self.derivation.calls[like].clone(), &frame[0].now);
        let is_number = |term: Term| self.derivation.symbolic.theory.terms.sort(term) == Sort::Int;
        let outputs = || {
            (0..call.outcome.values.len()).filter(|&output| is_number(call.outcome.values[output]))
        };
        let mut pairs: Vec<_> = (0..now.len())
            .flat_map(|variable| outputs().map(move |output| (variable, output)))
            .collect();
        let mut results = Vec::new();
        for valuation in &mut visits.valuations {
            if !pairs.is_empty()
                && let Some(values) = self.values(valuation, &[now, arguments].concat())?
                && let Some(outcome) =
                    self.simulate(valuation, call.procedure, &values[now.len()..])?
                && outcome.events.faults == Term::FALSE
            {
                pairs.retain(|&(variable, output)| values[variable] == outcome.values[output]);
                results.extend((!results.contains(&outcome.values)).then_some(outcome.values));
            }
        }
        Ok(if results.len() < MIN_DISTINCT_RESULT_COUNT { Vec::new() } else { pairs })
    }
}
