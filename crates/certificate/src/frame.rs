//! What a fact means at one moment of a proof.

use dashu_int::IBig;
use lockstep_budget::Budget;
use lockstep_ir::IntRange;
use lockstep_solver::{Sort, Term};
use lockstep_symbolic::{Events, Outcome, ProcedureId};

use crate::{
    Call, CallId, Claim, Derivation, Fact, Failure, GhostCall, Polynomial, Quantity, require,
};

/// The terms that the quantities of each member stand for.
pub type Frame = Vec<View>;

/// One member of a frame.
#[derive(Clone)]
pub struct View {
    /// What it runs.
    pub procedure: ProcedureId,
    /// Its inputs as the run made the call.
    pub start: Vec<Term>,
    /// Its inputs now.
    pub now: Vec<Term>,
    /// See [`Quantity::Overflows`].
    pub overflows: Term,
    /// In a contract, what it does.
    pub outcome: Option<Outcome>,
    /// In a node, see [`Quantity::Iterations`].
    pub iterations: Option<Term>,
    /// In a node, the history of each integer input that changes.
    pub histories: Vec<Option<History>>,
    /// How many nodes were closed before its own was opened. Later ones differ from edge to edge.
    pub(crate) earlier_node_count: usize,
}

/// See [`Quantity::History`].
#[derive(Clone, Copy)]
pub struct History {
    /// The array variable.
    pub array: Term,
    /// The range of its elements.
    pub(crate) range: IntRange,
    /// What it holds at the start, at the node, and after the edge. It is learned on first use.
    pub(crate) definition: Term,
}

impl Derivation<'_> {
    /// That all of some facts hold in a frame.
    pub fn facts(
        &mut self,
        frame: &Frame,
        facts: &[Fact],
        budget: &Budget,
    ) -> Result<Term, Failure> {
        let each = facts.iter().map(|fact| self.fact(frame, fact, budget));
        let each = each.collect::<Result<Vec<_>, _>>()?;
        Ok(self.terms().all(each))
    }

    /// That a fact holds in a frame.
    pub fn fact(&mut self, frame: &Frame, fact: &Fact, budget: &Budget) -> Result<Term, Failure> {
        Ok(match fact {
            Fact::Zero(value) => {
                let value = self.polynomial(frame, value, budget)?;
                self.terms().eq(value, Term::ZERO)
            }
            Fact::NonPositive(value) => {
                let value = self.polynomial(frame, value, budget)?;
                self.terms().le(value, Term::ZERO)
            }
            Fact::Multiple(value, modulus) => {
                require(*modulus > IBig::ZERO, "a modulus is not positive")?;
                let (value, terms) = (self.polynomial(frame, value, budget)?, self.terms());
                let modulus = terms.int(modulus.clone());
                let remainder = terms.mod_floor(value, modulus);
                terms.eq(remainder, Term::ZERO)
            }
            Fact::SameArray(a, b) => {
                let (a, b) = (self.array(frame, a, budget)?, self.array(frame, b, budget)?);
                self.terms().eq(a, b)
            }
            Fact::Not(fact) => {
                let fact = self.fact(frame, fact, budget)?;
                self.terms().not(fact)
            }
            Fact::All(facts) => self.facts(frame, facts, budget)?,
            Fact::If(condition, fact) => {
                let condition = self.fact(frame, condition, budget)?;
                let fact = self.fact(frame, fact, budget)?;
                self.terms().implies(condition, fact)
            }
            Fact::ForAll(fact, trigger) => {
                self.quantify(frame, fact, trigger.as_deref(), budget)?
            }
        })
    }

    /// The value of a polynomial in a frame.
    pub fn polynomial(
        &mut self,
        frame: &Frame,
        polynomial: &Polynomial,
        budget: &Budget,
    ) -> Result<Term, Failure> {
        let mut summands = Vec::new();
        for (factors, coefficient) in &polynomial.0 {
            budget.consume_steps(4)?;
            let mut product = Term::ONE;
            for factor in factors {
                let factor = self.quantity(frame, factor, budget)?;
                require(self.terms().sort(factor) == Sort::Int, "an array is used as a number")?;
                product = self.terms().mul(product, factor);
            }
            summands.push((product, coefficient.clone()));
        }
        Ok(self.terms().weighted_sum(summands, IBig::ZERO))
    }

    /// The value of a quantity in a frame: an integer, or an array.
    pub fn quantity(
        &mut self,
        frame: &Frame,
        quantity: &Quantity,
        budget: &Budget,
    ) -> Result<Term, Failure> {
        let outcome = |member: usize| frame.get(member)?.outcome.as_ref();
        let value = match *quantity {
            Quantity::Start(member, port) => {
                frame.get(member).and_then(|view| view.start.get(port)).copied()
            }
            Quantity::Now(member, port) => {
                frame.get(member).and_then(|view| view.now.get(port)).copied()
            }
            Quantity::Output(member, port) => {
                outcome(member).and_then(|result| result.values.get(port)).copied()
            }
            Quantity::Faults(member) => {
                outcome(member).map(|result| self.encode_fault(result.events))
            }
            Quantity::Overflows(member) => frame.get(member).map(|view| view.overflows),
            Quantity::Element(ref array, ref index) => {
                let range = self.find_element_range(frame, array, budget)?;
                let array = self.array(frame, array, budget)?;
                let index = self.polynomial(frame, index, budget)?;
                Some(self.read_element(array, index, range))
            }
            Quantity::Index => self.bound_variable,
            Quantity::Iterations => frame.first().and_then(|view| view.iterations),
            Quantity::History(member, port) => get_history(frame, member, port).map(|history| {
                self.learn(Term::TRUE, history.definition);
                history.array
            }),
            Quantity::Earlier(node, ref quantity) => {
                let earlier = self.get_earlier_frame(frame, node)?;
                Some(self.quantity(&earlier, quantity, budget)?)
            }
            Quantity::Choice(ref condition, [ref then, ref otherwise]) => {
                let condition = self.fact(frame, condition, budget)?;
                let then = self.polynomial(frame, then, budget)?;
                let otherwise = self.polynomial(frame, otherwise, budget)?;
                Some(self.terms().ite(condition, then, otherwise))
            }
            Quantity::Operation(ref operation, ref operands) => {
                let operands = operands.iter().map(|sum| self.polynomial(frame, sum, budget));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                self.apply_operation(frame, operation, &operands, budget)?
            }
            Quantity::GhostCall(like, ref arguments, part) => {
                let call = self.build_ghost_call(frame, like, arguments, budget)?;
                match part {
                    GhostCall::IsRegular => Some(call.reached),
                    GhostCall::Faults => Some(self.encode_fault(call.outcome.events)),
                    GhostCall::Output(port) => call.outcome.values.get(port).copied(),
                }
            }
        };
        let value =
            value.ok_or(Failure::Rejected("a fact names a value that is not there".into()))?;
        let terms = self.terms();
        Ok(if terms.sort(value) == Sort::Bool {
            terms.ite(value, Term::ONE, Term::ZERO)
        } else {
            value
        })
    }

    /// That some ranks are lexicographically lower in one frame than in another, the deciding one
    /// having been no less than zero. No infinite chain of frames can do so.
    pub fn decreases(
        &mut self,
        [before, after]: [&Frame; 2],
        ranking: &[Polynomial],
        budget: &Budget,
    ) -> Result<Term, Failure> {
        let mut decreases = Term::FALSE;
        for rank in ranking.iter().rev() {
            let high = self.polynomial(before, rank, budget)?;
            let (low, terms) = (self.polynomial(after, rank, budget)?, self.terms());
            let decides = [terms.le(Term::ZERO, high), terms.lt(low, high)];
            let defers = [terms.le(low, high), decreases];
            let ways = [terms.all(decides), terms.all(defers)];
            decreases = terms.any(ways);
        }
        Ok(decreases)
    }

    /// The last frame of the closed node at position `node`, if `frame` may refer to it.
    fn get_earlier_frame(&self, frame: &Frame, node: usize) -> Result<Frame, Failure> {
        let is_earlier = frame.first().is_some_and(|view| node < view.earlier_node_count);
        let closed = self.closed_nodes.get(node).filter(|_| is_earlier);
        let reason = "a fact names a node that does not come before its own";
        Ok(closed.ok_or(Failure::Rejected(reason.into()))?.frame.clone())
    }

    /// A range that every element of `array` lies in.
    fn find_element_range(
        &mut self,
        frame: &Frame,
        array: &Quantity,
        budget: &Budget,
    ) -> Result<IntRange, Failure> {
        let range = match *array {
            Quantity::Start(member, port) | Quantity::Now(member, port) if member < frame.len() => {
                self.find_read_range(frame[member].procedure, port, budget)?
            }
            Quantity::History(member, port) => {
                get_history(frame, member, port).map(|history| history.range)
            }
            Quantity::Earlier(node, ref array) => {
                let earlier = self.get_earlier_frame(frame, node)?;
                Some(self.find_element_range(&earlier, array, budget)?)
            }
            _ => None,
        };
        Ok(range.unwrap_or(IntRange::ALL))
    }

    /// 0 without a fault, and otherwise 1 or 2 by its mark, so that equal codes mean equal traces.
    fn encode_fault(&mut self, events: Events) -> Term {
        let terms = self.terms();
        let marked_code = terms.int(2);
        let code = terms.ite(events.marked_fault, marked_code, Term::ONE);
        terms.ite(events.faults, code, Term::ZERO)
    }

    fn array(&mut self, frame: &Frame, array: &Quantity, budget: &Budget) -> Result<Term, Failure> {
        let array = self.quantity(frame, array, budget)?;
        require(self.terms().sort(array) == Sort::Array, "a number is used as an array")?;
        Ok(array)
    }

    /// A call like an open one, with some other arguments. If it is regular then all that is known
    /// of a call that the run makes holds of it, so it is unfolded once on that condition.
    fn build_ghost_call(
        &mut self,
        frame: &Frame,
        like: CallId,
        changes: &[Option<Polynomial>],
        budget: &Budget,
    ) -> Result<Call, Failure> {
        let mut call = self.call(like)?.clone();
        let is_allowed = self.claim == Claim::Outcome && self.is_recursive(call.procedure);
        require(is_allowed, "only a recursive function's outcome can be supposed")?;
        for (argument, change) in call.arguments.iter_mut().zip(changes) {
            if let Some(change) = change {
                require(
                    self.terms().sort(*argument) == Sort::Int,
                    "only a number can be supposed",
                )?;
                *argument = self.polynomial(frame, change, budget)?;
            }
        }
        call.reached = self.is_regular(call.procedure, &call.arguments);
        call.outcome = self.unknown_outcome(call.procedure, &call.arguments);
        // No step can name the calls that it makes, so they take up no numbers.
        let calls = std::mem::take(&mut self.calls);
        let unfolded = self.unfold_call(&call, None, budget);
        self.calls = calls;
        unfolded.map(|_| call)
    }
}

fn get_history(frame: &Frame, member: usize, port: usize) -> Option<History> {
    *frame.get(member)?.histories.get(port)?
}
