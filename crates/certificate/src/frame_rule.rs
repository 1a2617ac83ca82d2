//! The inputs that a loop or a function provably hands back unchanged.
//!
//! The symbolic semantics lists every object that a procedure may write among its outputs. Most of
//! them it only reads, and an unknown value for each would cost every query an equality of arrays.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Node, Sort, Term};
use lockstep_symbolic::{Body, ProcedureId};

use crate::Derivation;

/// Calls are followed no deeper than this, which also ends a recursion.
const MAX_CALL_DEPTH: usize = 8;

impl Derivation<'_> {
    /// Whether the loop `procedure` may change its input `port` from one iteration to the next.
    pub fn may_change(
        &mut self,
        procedure: ProcedureId,
        port: usize,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        self.may_change_within(procedure, port, 0, budget)
    }

    /// The array input of `procedure` that its `output` equals whenever it finishes without a fault.
    pub(crate) fn find_unchanged_input(
        &mut self,
        procedure: ProcedureId,
        output: usize,
        depth: usize,
        budget: &Budget,
    ) -> Result<Option<usize>, Exhausted> {
        let sort = self.symbolic.procedures[procedure].outputs[output].kind.0;
        if sort != Sort::Array || depth > MAX_CALL_DEPTH || self.is_recursive(procedure) {
            return Ok(None);
        }
        let body = self.body(procedure, budget)?;
        let source = self.find_source(&body, body.outcome.values[output], depth, budget)?;
        let formals = &self.symbolic.procedures[procedure].formals;
        let Some(port) = formals.iter().position(|&formal| Some(formal) == source) else {
            return Ok(None);
        };
        Ok((!self.may_change_within(procedure, port, depth, budget)?).then_some(port))
    }

    fn may_change_within(
        &mut self,
        procedure: ProcedureId,
        port: usize,
        depth: usize,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let (body, formal) =
            (self.body(procedure, budget)?, self.symbolic.procedures[procedure].formals[port]);
        Ok(match body.next.get(port).copied().filter(|&next| next != formal) {
            None => false,
            Some(next) if self.terms().sort(next) != Sort::Array => true,
            Some(next) => self.find_source(&body, next, depth, budget)? != Some(formal),
        })
    }

    /// The one term that `array` is on every path of `body`, looking through calls that hand it back.
    fn find_source(
        &mut self,
        body: &Body,
        array: Term,
        depth: usize,
        budget: &Budget,
    ) -> Result<Option<Term>, Exhausted> {
        let (mut pending, mut seen, mut source) = (vec![array], Vec::new(), None);
        while let Some(array) = pending.pop() {
            budget.consume_steps(2)?;
            if seen.contains(&array) {
                continue;
            }
            seen.push(array);
            let call = body.sites.iter().find_map(|site| {
                Some((site, site.outcome.values.iter().position(|&value| value == array)?))
            });
            if let Node::Ite(_, then, otherwise) = *self.terms().node(array) {
                pending.extend([then, otherwise]);
            } else if let Some((site, output)) = call {
                let port = self.find_unchanged_input(site.procedure, output, depth + 1, budget)?;
                let Some(port) = port else { return Ok(None) };
                pending.push(site.arguments[port]);
            } else if source.replace(array).is_some() {
                return Ok(None);
            }
        }
        Ok(source)
    }
}
