//! Open calls, and the rule that a call does what its body does.
//!
//! Loops, recursions and functions that both versions share stay open. All others are inlined.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::footprint::callees;
use lockstep_ir::{Change, FunctionId, IntRange, Location, Program};
use lockstep_solver::{Sort, Term};
use lockstep_symbolic::{Body, Code, Events, Operator, Outcome, Port, ProcedureId};

use crate::derivation::Overflow;
use crate::{Claim, Derivation, Failure, Substitution, require};

/// Inlining goes no deeper than this, which bounds the native stack.
const MAX_INLINE_DEPTH: usize = 100;

lockstep_ir::ids! {
    /// An open call.
    pub CallId;
}

/// A call of a loop or a function, whose outcome is unknown until a step explains it.
#[derive(Clone)]
pub struct Call {
    /// What is called.
    pub procedure: ProcedureId,
    /// Where that is written.
    pub location: Location,
    /// What it is given.
    pub arguments: Vec<Term>,
    /// A condition under which the run really makes the call.
    pub reached: Term,
    /// What it does.
    pub outcome: Outcome,
    /// The open call within which it is made.
    pub parent: Option<CallId>,
}

/// A function's body or some iterations of a loop, from a given state.
pub(crate) struct Stride {
    /// What each iteration does, and the path on which another follows.
    iterations: Vec<(Outcome, Term)>,
    /// That all the iterations are made, and another follows.
    pub(crate) continues: Term,
    /// The state in which that one starts.
    pub(crate) next: Vec<Term>,
    /// That one of the iterations overflows.
    pub(crate) overflows: Term,
}

/// One iteration of a loop from a given state, for an engine to derive candidates from.
pub struct IterationPreview {
    /// The path to the next iteration.
    pub again: Term,
    /// That this path is taken, with no event that ends the run and no false assumption.
    pub continues: Term,
    /// The state in which the next iteration starts.
    pub next: Vec<Term>,
    /// The calls that are left open, in order.
    pub calls: Vec<Call>,
}

impl Derivation<'_> {
    /// Executes one iteration of the loop `procedure` from `state`, and learns nothing from it.
    pub fn preview_iteration(
        &mut self,
        procedure: ProcedureId,
        state: &[Term],
        budget: &Budget,
    ) -> Result<IterationPreview, Failure> {
        let mark = self.mark();
        let stride = self.stride(procedure, state, 1, Term::TRUE, None, budget);
        let calls = self.calls_since(mark).into_iter().map(|id| self.calls[id].clone()).collect();
        self.roll_back(mark);
        let Stride { iterations, continues, next, .. } = stride?;
        let (events, again) = (iterations[0].0.events, iterations[0].1);
        let is_valid = self.terms().not(events.drops);
        Ok(IterationPreview {
            again,
            continues: self.terms().and(continues, is_valid),
            next,
            calls,
        })
    }

    /// Learns that a call does what its body does, where no step has explained it yet. For a loop,
    /// gives the call that is the rest of it.
    pub fn unfold(&mut self, id: CallId, budget: &Budget) -> Result<Option<CallId>, Failure> {
        let call = Call { reached: self.guard([id].into_iter())?, ..self.calls[id].clone() };
        self.explained.push((id, Term::TRUE));
        self.unfold_call(&call, Some(id), budget)
    }

    /// A procedure's body over its formals.
    pub fn body(&mut self, id: ProcedureId, budget: &Budget) -> Result<Rc<Body>, Exhausted> {
        if !self.bodies.contains_key(&id) {
            self.bodies.insert(id, Rc::new(self.symbolic.body(id, budget)?));
        }
        Ok(Rc::clone(&self.bodies[&id]))
    }

    /// A procedure's body, if it has been executed.
    pub fn known_body(&self, id: ProcedureId) -> Option<&Body> {
        self.bodies.get(&id).map(|body| &**body)
    }

    /// Whether a procedure is a function that can call itself.
    pub fn is_recursive(&self, id: ProcedureId) -> bool {
        let procedure = &self.symbolic.procedures[id];
        matches!(procedure.code(), Code::Function(function) if self.heads[procedure.side()].contains(&function))
    }

    /// The other version's function that is known to do what this procedure does.
    pub fn get_equivalent_function(&self, id: ProcedureId) -> Option<FunctionId> {
        let (procedure, pair) = (&self.symbolic.procedures[id], self.symbolic.pair);
        let (side, Code::Function(function)) = (procedure.side(), procedure.code()) else {
            return None;
        };
        let position =
            pair.functions.iter().position(|matched| matched.ids[side] == Some(function))?;
        let is_unchanged = pair.functions[position].change == Change::Unchanged
            && procedure.possible.diverges == Term::TRUE;
        let is_borrowed = self.borrowed.contains(&position) && self.symbolic.starts_as_entry(id);
        pair.functions[position].ids[side.other()].filter(|_| is_unchanged || is_borrowed)
    }

    pub(crate) fn call(&self, id: CallId) -> Result<&Call, Failure> {
        require(
            self.calls.ids().any(|known| known == id),
            "a step names a call that is not there",
        )?;
        Ok(&self.calls[id])
    }

    pub(crate) fn unfold_call(
        &mut self,
        call: &Call,
        id: Option<CallId>,
        budget: &Budget,
    ) -> Result<Option<CallId>, Failure> {
        let stride = self.stride(call.procedure, &call.arguments, 1, call.reached, id, budget)?;
        let (outcome, rest) = self.with_rest(call.procedure, &stride, call.reached, id, budget)?;
        self.equate(call.reached, &call.outcome, &outcome);
        Ok(rest)
    }

    /// Executes `count` iterations from a state that the run really reaches where `reached` holds.
    pub(crate) fn stride(
        &mut self,
        procedure: ProcedureId,
        state: &[Term],
        count: u32,
        reached: Term,
        parent: Option<CallId>,
        budget: &Budget,
    ) -> Result<Stride, Failure> {
        let (iterations, next) = (Vec::new(), state.to_vec());
        let mut stride = Stride { iterations, continues: Term::TRUE, next, overflows: Term::FALSE };
        for _ in 0..count {
            let reached = self.terms().and(reached, stride.continues);
            let (outcome, onward) =
                self.run(procedure, &stride.next, reached, parent, 0, budget)?;
            self.assume_in_scope(reached, outcome.events);
            let (terms, again) = (self.terms(), onward[0]);
            let overflows = terms.and(stride.continues, outcome.events.overflows);
            stride.overflows = terms.or(stride.overflows, overflows);
            let running = outcome.events.running(terms);
            stride.continues = terms.all([stride.continues, again, running]);
            stride.iterations.push((outcome, again));
            if stride.continues == Term::FALSE {
                break;
            }
            stride.next = onward[1..].to_vec();
        }
        Ok(stride)
    }

    /// The outcome of a stride and of all that follows it, with the open call for the latter. That
    /// call is taken to be reached only where `condition` holds too.
    pub(crate) fn with_rest(
        &mut self,
        procedure: ProcedureId,
        stride: &Stride,
        condition: Term,
        parent: Option<CallId>,
        budget: &Budget,
    ) -> Result<(Outcome, Option<CallId>), Exhausted> {
        let reached = self.terms().and(condition, stride.continues);
        // Under any other claim, the rest of a loop that is never left stands for its divergence.
        let has_rest =
            if self.claim == Claim::Outcome { reached } else { stride.continues } != Term::FALSE;
        let rest = has_rest
            .then(|| self.open(procedure, stride.next.clone(), reached, parent, budget))
            .transpose()?;
        let mut later = rest.map(|id| self.calls[id].outcome.clone());
        let terms = self.terms();
        for (iteration, again) in stride.iterations.iter().rev() {
            later = Some(later.map_or(iteration.clone(), |later| {
                Outcome {
                    events: iteration.events.then(terms, *again, later.events),
                    values: std::iter::zip(later.values, &iteration.values)
                        .map(|(later, &now)| terms.ite(*again, later, now))
                        .collect(),
                }
            }));
        }
        Ok((later.expect("a stride has an iteration"), rest))
    }

    /// Learns that an open call has an outcome, where `guard` holds and that outcome is modelled.
    pub(crate) fn equate(&mut self, guard: Term, open: &Outcome, actual: &Outcome) {
        let wraps = self.overflow == Overflow::Wrapped;
        let (terms, events) = (self.terms(), actual.events);
        let mut equal = vec![
            terms.not(open.events.unsupported),
            terms.eq(open.events.faults, events.faults),
            terms.eq(open.events.diverges, events.diverges),
            terms.eq(open.events.marked_fault, events.marked_fault),
            terms.eq(open.events.marked_divergence, events.marked_divergence),
        ];
        equal.extend(wraps.then(|| terms.eq(open.events.overflows, events.overflows)));
        let values = std::iter::zip(&open.values, &actual.values).map(|(&a, &b)| terms.eq(a, b));
        let (values, equal) = (values.collect::<Vec<_>>(), terms.all(equal));
        let (modelled, running) = (terms.not(events.unsupported), events.running(terms));
        let (modelled, running) = (terms.and(guard, modelled), terms.and(guard, running));
        let values = terms.all(values);
        self.learn(modelled, equal);
        self.learn(running, values);
    }

    /// Learns that code which is really run meets no event that the claim is not about.
    pub(crate) fn assume_in_scope(&mut self, reached: Term, events: Events) {
        let excluded = [
            Some(events.drops),
            (self.overflow == Overflow::Excluded).then_some(events.overflows),
            (self.claim == Claim::Outcome).then_some(events.diverges),
        ];
        let excluded = self.terms().any(excluded.into_iter().flatten());
        let in_scope = self.terms().not(excluded);
        self.learn(reached, in_scope);
    }

    /// What a call does: its body if it is inlined, and otherwise an unknown outcome.
    pub(crate) fn outcome(
        &mut self,
        procedure: ProcedureId,
        arguments: Vec<Term>,
        reached: Term,
        parent: Option<CallId>,
        depth: usize,
        budget: &Budget,
    ) -> Result<Outcome, Failure> {
        let is_loop = matches!(self.symbolic.procedures[procedure].code(), Code::Loop(..));
        if reached == Term::FALSE {
            Ok(Outcome { events: Events::NONE, values: self.symbolic.no_values(procedure) })
        } else if is_loop
            || self.is_recursive(procedure)
            || self.get_equivalent_function(procedure).is_some()
        {
            let id = self.open(procedure, arguments, reached, parent, budget)?;
            Ok(self.calls[id].outcome.clone())
        } else {
            require(depth < MAX_INLINE_DEPTH, "the calls are nested too deeply to inline")?;
            Ok(self.run(procedure, &arguments, reached, parent, depth + 1, budget)?.0)
        }
    }

    /// A body's outcome, then the path to its next iteration and the inputs of that.
    fn run(
        &mut self,
        procedure: ProcedureId,
        arguments: &[Term],
        reached: Term,
        parent: Option<CallId>,
        depth: usize,
        budget: &Budget,
    ) -> Result<(Outcome, Vec<Term>), Failure> {
        let body = self.body(procedure, budget)?;
        let mut images = Substitution::default();
        images.extend(&self.symbolic.procedures[procedure].formals, arguments);
        for site in &body.sites {
            let roots = [&[site.reached], &site.arguments[..]].concat();
            let mut given =
                images.apply(&mut self.symbolic.theory, &roots, &|_, term| term, budget)?;
            let reached = self.terms().and(reached, given.remove(0));
            let outcome = self.outcome(site.procedure, given, reached, parent, depth, budget)?;
            images.extend(&site.outcome.flatten(), &outcome.flatten());
        }
        let outcome = body.outcome.flatten();
        let roots = [&outcome[..], &[body.again], &body.next].concat();
        let mut terms = images.apply(&mut self.symbolic.theory, &roots, &|_, term| term, budget)?;
        let onward = terms.split_off(outcome.len());
        Ok((Outcome::from_flat(&terms), onward))
    }

    pub(crate) fn open(
        &mut self,
        procedure: ProcedureId,
        arguments: Vec<Term>,
        reached: Term,
        parent: Option<CallId>,
        budget: &Budget,
    ) -> Result<CallId, Exhausted> {
        if self.claim == Claim::Outcome && self.is_recursive(procedure) {
            let regular = self.is_regular(procedure, &arguments);
            self.learn(reached, regular);
        }
        let mut outcome = self.unknown_outcome(procedure, &arguments);
        for output in 0..outcome.values.len() {
            if let Some(port) = self.find_unchanged_input(procedure, output, 0, budget)? {
                outcome.values[output] = arguments[port];
            }
        }
        let location = self.symbolic.location(procedure);
        Ok(self.calls.push(Call { procedure, location, arguments, reached, outcome, parent }))
    }

    /// That a call's arguments are valid, and that it finishes with no overflow or false assumption.
    pub(crate) fn is_regular(&mut self, procedure: ProcedureId, arguments: &[Term]) -> Term {
        let kind = (Sort::Bool, IntRange::ALL);
        self.symbolic.theory.apply(Operator::IsRegular(procedure), kind, arguments)
    }

    /// Fresh variables for a loop. For a function they are a function of the arguments, which its
    /// equivalent function shares. An event that the claim is not about does not happen.
    pub(crate) fn unknown_outcome(&mut self, id: ProcedureId, arguments: &[Term]) -> Outcome {
        let equivalent = self.get_equivalent_function(id);
        let counterpart = equivalent.and_then(|function| self.symbolic.counterpart(id, function));
        let owner = counterpart.and_then(|other| self.owners.get(&other).copied()).unwrap_or(id);
        let owner = *self.owners.entry(id).or_insert(owner);
        let (procedure, terms) = (&self.symbolic.procedures[id], &self.symbolic.theory.terms);
        let (is_loop, possible) = (matches!(procedure.code(), Code::Loop(..)), procedure.possible);
        let only_if = |is_open: bool, event| if is_open { event } else { Term::FALSE };
        let events = Events {
            faults: terms.bool(equivalent.is_some() || possible.faults == Term::TRUE),
            diverges: only_if(self.claim != Claim::Outcome, possible.diverges),
            overflows: only_if(self.overflow == Overflow::Wrapped, possible.overflows),
            unsupported: possible.unsupported,
            marked_fault: possible.marked_fault,
            marked_divergence: only_if(self.claim != Claim::Outcome, possible.marked_divergence),
            ..Events::NONE
        };
        let event = Port { label: "event".into(), kind: (Sort::Bool, IntRange::ALL) };
        let events = Outcome { events, values: Vec::new() }.flatten().into_iter();
        let ports: Vec<_> = events
            .map(|flag| (flag == Term::TRUE).then(|| event.clone()))
            .chain(procedure.outputs.iter().cloned().map(Some))
            .collect();
        let unknown = |(position, port): (usize, &Option<Port>)| match port {
            None => Term::FALSE,
            Some(port) if is_loop => self.variable(port),
            Some(port) => {
                let kind = self.kind_of(port);
                self.symbolic.theory.apply(Operator::Open(owner, position), kind, arguments)
            }
        };
        let mut outcome =
            Outcome::from_flat(&ports.iter().enumerate().map(unknown).collect::<Vec<_>>());
        let Events { marked_fault, marked_divergence, .. } = outcome.events;
        outcome.events =
            outcome.events.restrict_marks(self.terms(), marked_fault, marked_divergence);
        outcome
    }
}

/// Functions such that every cycle of calls has one: those that a search from the entry comes back to.
pub(crate) fn recursion_heads(program: &Program, entry: FunctionId) -> BTreeSet<FunctionId> {
    let (mut heads, mut seen) = (BTreeSet::new(), BTreeSet::from([entry]));
    let mut path = vec![(entry, callees(&program.functions[entry]))];
    while let Some((_, rest)) = path.last_mut() {
        match rest.next() {
            None => drop(path.pop()),
            Some(next) if seen.insert(next) => path.push((next, callees(&program.functions[next]))),
            Some(next) => {
                heads.extend(path.iter().map(|entry| entry.0).find(|&caller| caller == next))
            }
        }
    }
    heads
}
