//! Running both versions on small inputs, in the very terms that a proof speaks of.
//!
//! A value is a constant term, and an array is an input with constants stored in it. What the terms
//! leave uninterpreted gets an arbitrary meaning. Nothing here is evidence: it only guides candidates.

use std::rc::Rc;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::{Call, CallId, Derivation, Substitution};
use lockstep_ir::InputQuery;
use lockstep_solver::{Model, Node, Sort, Term};
use lockstep_symbolic::{Events, Operator, Outcome, ProcedureId, Theory};
use rustc_hash::FxHashMap;

use crate::prover::Prover;

/// The values of inputs. Their number is prime, so that variables step through them out of step.
const SMALL_VALUES: [i64; 13] = [3, 6, 0, 9, 1, 17, 4, -2, 2, 253, 5, 12, 8];
/// The iterations and calls that one query to the simulator may run.
const FUEL: u32 = 120;
/// The iterations of a loop that are sampled.
const MAX_TRACE_LENGTH: usize = 20;
const MAX_CALL_DEPTH: usize = 40;
/// From this position on, an element of a pool links to nothing.
const MAX_LINKED_POSITION: i64 = 6;

/// One pair of runs, as far as it has been looked at.
#[derive(Clone, Default)]
pub(crate) struct Valuation {
    seed: u64,
    values: Substitution,
    /// Whether the history of some loop lacks iterations that were not sampled.
    pub(crate) has_partial_history: bool,
}

/// The states of a loop at its head.
pub(crate) struct LoopTrace {
    pub(crate) states: Vec<Vec<Term>>,
    /// Whether the loop is left from the last of them.
    pub(crate) ends: bool,
}

/// What a body does on constants, and the state of the next iteration if there is one.
type Iteration = Rc<(Outcome, Option<Vec<Term>>)>;

/// Remembers the iterations that have been run.
#[derive(Default)]
pub(crate) struct Simulator {
    iterations: FxHashMap<(u64, ProcedureId, Vec<Term>), Iteration>,
    fuel: u32,
}

impl Valuation {
    pub(crate) fn several(count: u64) -> Vec<Self> {
        (0..count).map(|seed| Self { seed, ..Self::default() }).collect()
    }

    /// A valuation that agrees with a model on all that some terms depend on.
    pub(crate) fn from_model(
        derivation: &mut Derivation<'_>,
        model: &Model,
        roots: &[Term],
    ) -> Self {
        let (terms, mut valuation) = (derivation.terms(), Self::default());
        for term in terms.subterms(roots) {
            let value = match terms.sort(term) {
                _ if terms.symbol(term).is_none() => continue,
                Sort::Bool => terms.bool(model.holds(terms, term)),
                Sort::Int => terms.int(model.int(terms, term)),
                Sort::Array => continue,
            };
            valuation.set(&[term], &[value]);
        }
        valuation
    }

    /// Gives values to terms that have none yet.
    pub(crate) fn set(&mut self, terms: &[Term], values: &[Term]) {
        self.values.extend(terms, values);
    }
}

impl Prover<'_, '_> {
    /// The values of some terms, unless they depend on a call that is too long or overflows.
    pub(crate) fn values(
        &mut self,
        valuation: &mut Valuation,
        roots: &[Term],
    ) -> Result<Option<Vec<Term>>, Exhausted> {
        while let Some(call) = self.first_call_under(valuation, roots) {
            let call = self.derivation.calls[call].clone();
            let roots = [&[call.reached], &call.arguments[..]].concat();
            let Some(given) = self.values(valuation, &roots)? else { return Ok(None) };
            let outcome = if given[0] == Term::TRUE {
                self.simulate(valuation, call.procedure, &given[1..])?
            } else {
                Some(self.simulator.nothing(self.derivation, call.procedure))
            };
            let Some(outcome) = outcome else { return Ok(None) };
            valuation.set(&list_unknowns(&call), &outcome.flatten());
        }
        let (theory, seed) = (&mut self.derivation.symbolic.theory, valuation.seed);
        valuation
            .values
            .apply(theory, roots, &|theory, term| interpret(theory, seed, term), self.budget)
            .map(Some)
    }

    /// The arguments of a call, if it is made in a valuation and no step has explained it there.
    pub(crate) fn arguments_in(
        &mut self,
        valuation: &mut Valuation,
        id: CallId,
    ) -> Result<Option<Vec<Term>>, Exhausted> {
        let unexplained = self.derivation.unexplained(id);
        if self.values(valuation, &[unexplained])? != Some(vec![Term::TRUE]) {
            return Ok(None);
        }
        self.values(valuation, &self.derivation.calls[id].arguments.clone())
    }

    /// The run of a loop, if [`arguments_in`](Self::arguments_in) gives it a start.
    pub(crate) fn trace_loop(
        &mut self,
        valuation: &mut Valuation,
        id: CallId,
    ) -> Result<Option<LoopTrace>, Exhausted> {
        let Some(start) = self.arguments_in(valuation, id)? else { return Ok(None) };
        let (procedure, mut states) = (self.derivation.calls[id].procedure, vec![start]);
        self.simulator.fuel = FUEL;
        while let Some(state) = states.last().filter(|_| states.len() < MAX_TRACE_LENGTH)
            && let Some(iteration) = self.simulator.run_iteration(
                self.derivation,
                (valuation.seed, procedure, state.clone()),
                0,
                self.budget,
            )?
        {
            let Some(next) = &iteration.1 else {
                return Ok(Some(LoopTrace { states, ends: true }));
            };
            states.push(next.clone());
        }
        Ok(Some(LoopTrace { states, ends: false }))
    }

    /// What a call on constants does, unless it is too long or overflows.
    pub(crate) fn simulate(
        &mut self,
        valuation: &Valuation,
        procedure: ProcedureId,
        arguments: &[Term],
    ) -> Result<Option<Outcome>, Exhausted> {
        self.simulator.fuel = FUEL;
        let call = (valuation.seed, procedure, arguments.to_vec());
        self.simulator.call(self.derivation, call, 0, self.budget)
    }

    /// An open call whose outcome some terms need, and which has none in a valuation yet.
    fn first_call_under(&self, valuation: &Valuation, roots: &[Term]) -> Option<CallId> {
        let theory = &self.derivation.symbolic.theory;
        let missing = valuation.values.missing(theory, roots);
        let is_missing = |term: &Term| *term != Term::FALSE && missing.binary_search(term).is_ok();
        let mut calls = self.derivation.calls.iter();
        calls.find(|(_, call)| list_unknowns(call).iter().any(is_missing)).map(|(id, _)| id)
    }
}

impl Simulator {
    fn call(
        &mut self,
        derivation: &mut Derivation<'_>,
        (seed, procedure, mut state): (u64, ProcedureId, Vec<Term>),
        depth: usize,
        budget: &Budget,
    ) -> Result<Option<Outcome>, Exhausted> {
        while let Some(iteration) =
            self.run_iteration(derivation, (seed, procedure, state), depth, budget)?
        {
            let Some(next) = &iteration.1 else { return Ok(Some(iteration.0.clone())) };
            state = next.clone();
        }
        Ok(None)
    }

    fn run_iteration(
        &mut self,
        derivation: &mut Derivation<'_>,
        key: (u64, ProcedureId, Vec<Term>),
        depth: usize,
        budget: &Budget,
    ) -> Result<Option<Iteration>, Exhausted> {
        budget.consume_steps(4)?;
        if self.fuel == 0 || depth > MAX_CALL_DEPTH {
            return Ok(None);
        }
        self.fuel -= 1;
        if let Some(iteration) = self.iterations.get(&key) {
            return Ok(Some(Rc::clone(iteration)));
        }
        let (seed, procedure) = (key.0, key.1);
        let finish = |theory: &mut Theory, term| interpret(theory, seed, term);
        let (body, mut values) = (derivation.body(procedure, budget)?, Substitution::default());
        values.extend(&derivation.symbolic.procedures[procedure].formals, &key.2);
        for site in &body.sites {
            let theory = &mut derivation.symbolic.theory;
            let outcome = if values.apply(theory, &[site.reached], &finish, budget)? == [Term::TRUE]
            {
                let arguments = values.apply(theory, &site.arguments, &finish, budget)?;
                self.call(derivation, (seed, site.procedure, arguments), depth + 1, budget)?
            } else {
                Some(self.nothing(derivation, site.procedure))
            };
            let Some(outcome) = outcome else { return Ok(None) };
            values.extend(&site.outcome.flatten(), &outcome.flatten());
        }
        let (theory, events) = (&mut derivation.symbolic.theory, body.outcome.events);
        let excluded = [events.overflows, events.unsupported, events.drops];
        if values.apply(theory, &excluded, &finish, budget)?.contains(&Term::TRUE) {
            return Ok(None);
        }
        let ways = values.apply(theory, &[events.faults, body.again], &finish, budget)?;
        let iteration = if ways == [Term::FALSE, Term::TRUE] {
            let next = values.apply(theory, &body.next, &finish, budget)?;
            (self.nothing(derivation, procedure), Some(next))
        } else {
            let values = values.apply(theory, &body.outcome.values, &finish, budget)?;
            (Outcome { events: Events { faults: ways[0], ..Events::NONE }, values }, None)
        };
        Ok(Some(Rc::clone(self.iterations.entry(key).or_insert(Rc::new(iteration)))))
    }

    fn nothing(&self, derivation: &mut Derivation<'_>, procedure: ProcedureId) -> Outcome {
        Outcome { events: Events::NONE, values: derivation.symbolic.no_values(procedure) }
    }
}

/// The terms of the outcome of `call`, with false for each array that it hands back unchanged.
fn list_unknowns(call: &Call) -> Vec<Term> {
    let hide_argument = |term| if call.arguments.contains(&term) { Term::FALSE } else { term };
    call.outcome.flatten().into_iter().map(hide_argument).collect()
}

/// A constant for a variable or an application that did not fold. Equal terms get equal ones.
fn interpret(theory: &mut Theory, seed: u64, term: Term) -> Term {
    let scramble = |operands: &[Term], salt: usize| {
        let mix = |hash: u64, part: usize| {
            (hash.rotate_left(23) ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        operands.iter().map(|operand| operand.index()).chain([salt]).fold(seed + 1, mix) >> 44
    };
    let value = match (theory.terms.node(term), theory.application(term)) {
        _ if theory.terms.sort(term) == Sort::Array => return term,
        (Node::Variable(_), _) if theory.terms.bounds(term).hi == Some(IBig::ONE) => 1,
        (Node::Variable(_), _) => {
            let pace = 1 + term.index() as u64 % 12 + seed / 13;
            SMALL_VALUES[((seed * pace + seed / 13 + term.index() as u64) % 13) as usize]
        }
        // Small, and now and then the zero that ends a string.
        (&Node::Select(array, index), _) | (_, Some((Operator::Cell(_), &[array, index]))) => {
            let value = (scramble(&[array, index], 0) % 8) as i64;
            let position = theory.terms.as_int(index).and_then(|index| i64::try_from(index).ok());
            // Only a stored pointer has a fact. It is null, or the odd code of a later element of its
            // pool, so that lists and trees end.
            match position {
                _ if theory.facts(&[term]).is_empty() => value,
                Some(position @ 0..MAX_LINKED_POSITION) if value > 0 => {
                    2 * (position + 1 + value / 3) + 1
                }
                _ => 0,
            }
        }
        (_, Some((Operator::Unsupported(_), _))) => 1,
        (_, Some((Operator::ExternalResult(..), operands))) => (scramble(operands, 0) % 8) as i64,
        // A short input of small numbers and common characters, each one or two bytes long.
        (_, Some((&Operator::Input(query), operands))) => match (query, operands) {
            (InputQuery::End(_), &[_, offset, ..]) => {
                let length = theory.terms.int(1 + scramble(operands, 0) % 2);
                return theory.terms.add(offset, length);
            }
            (InputQuery::Length, _) => 9 + (scramble(operands, 0) % 18) as i64,
            (InputQuery::Space, _) => 0,
            (InputQuery::Size(_), _) => 1,
            (InputQuery::Byte, _) => b"aZ7 \n\t,b"[(scramble(operands, 0) % 8) as usize].into(),
            _ => (scramble(operands, 0) % 8) as i64,
        },
        (_, Some(_)) => scramble(&[term], 0) as i64,
        _ => return term,
    };
    let terms = &mut theory.terms;
    if terms.sort(term) == Sort::Bool {
        return terms.bool(value % 2 == 1);
    }
    let bounds = terms.bounds(term);
    let value = [value, value.abs(), value % 2]
        .map(IBig::from)
        .into_iter()
        .find(|candidate| bounds.contains(candidate));
    terms.int(value.unwrap_or_else(|| bounds.nearest_zero()))
}
