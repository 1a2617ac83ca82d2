//! The solver's front: which method gets which part of the budget.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

use crate::engine::{BitEncoding, Engine, LinearEncoding};
use crate::integer::bit_length;
use crate::{Model, Term, Terms, portfolio};

/// The steps, and those for each term, that the incremental engine gets before the others start.
const FIRST_TRY_STEPS: u64 = 40_000;
const FIRST_TRY_STEPS_PER_TERM: u64 = 300;
/// The engine starts afresh once it holds this many times the terms of the current query.
const MAX_STALENESS: usize = 4;
const MIN_RETAINED_TERM_COUNT: usize = 200;

/// Whether formulas can all hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SolverResult {
    /// They can: they were evaluated in this model, and hold.
    Sat(Model),
    /// They cannot.
    Unsat,
    /// The solver does not know.
    Unknown(GaveUp),
}

/// Why there is no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GaveUp {
    /// The budget ran out.
    Exhausted(Exhausted),
    /// No method had anything left to try, and more steps would not help.
    Incomplete,
}

/// Decides whether all of `assertions` can hold.
pub fn solve(terms: &mut Terms, assertions: &[Term], budget: &Budget) -> SolverResult {
    let mut solver = Solver { assertions: assertions.to_vec(), engine: None };
    solver.check(terms, &[], budget)
}

/// One part of the solver, to be run alone when it is tested or measured.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// Linear arithmetic with lemmas on demand.
    Linear,
    /// Bit-blasting with lemmas on demand.
    Bits,
    /// What hard queries get: substitution, sweeping, and both of the others in alternating time slices.
    Portfolio,
}

impl Method {
    /// Decides whether all of `goal` can hold.
    pub fn solve(self, terms: &mut Terms, goal: &[Term], budget: &Budget) -> SolverResult {
        let result = match self {
            Self::Linear => Engine::<LinearEncoding>::new(goal).check(terms, goal, &[], budget),
            Self::Bits => Engine::<BitEncoding>::new(goal).check(terms, goal, &[], budget),
            Self::Portfolio => portfolio::decide(terms, goal, budget),
        };
        result.unwrap_or_else(out_of_budget)
    }
}

/// A solver for many queries that share their assertions. All its terms are of one arena.
#[derive(Default)]
pub struct Solver {
    assertions: Vec<Term>,
    /// Made when first needed, since many queries are decided without it.
    engine: Option<Engine<LinearEncoding>>,
}

impl Solver {
    /// A solver with no assertions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a formula to all later checks.
    pub fn assert(&mut self, formula: Term) {
        self.assertions.push(formula);
        if let Some(engine) = &mut self.engine {
            engine.assert(&[formula]);
        }
    }

    /// Decides whether the assertions and the `assumptions` can all hold.
    pub fn check(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        budget: &Budget,
    ) -> SolverResult {
        if let Some(log) = budget.query_log() {
            log.asked(terms.to_smtlib(&[assumptions, &self.assertions].concat()));
        }
        let result = self.decide(terms, assumptions, budget).unwrap_or_else(out_of_budget);
        if let Some(log) = budget.query_log() {
            log.answered(match result {
                SolverResult::Sat(_) => "sat",
                SolverResult::Unsat => "unsat",
                SolverResult::Unknown(_) => "unknown",
            });
        }
        result
    }

    fn decide(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<SolverResult, Exhausted> {
        let goal = [assumptions, &self.assertions].concat();
        if goal.contains(&Term::FALSE) {
            return Ok(SolverResult::Unsat);
        }
        let subterms = terms.subterms(&goal);
        budget.consume_steps(2 * subterms.len() as u64)?;
        let first_try =
            budget.slice(FIRST_TRY_STEPS + FIRST_TRY_STEPS_PER_TERM * subterms.len() as u64);
        if Model::default().evaluator(terms).try_all(&goal, &first_try) == Ok(true) {
            return Ok(SolverResult::Sat(Model::default()));
        }
        self.engine.take_if(|engine| {
            engine.size() > MIN_RETAINED_TERM_COUNT + MAX_STALENESS * subterms.len()
        });
        let engine = self.engine.get_or_insert_with(|| Engine::new(&self.assertions));
        let result = match engine.check(terms, &goal, assumptions, &first_try) {
            Ok(SolverResult::Unknown(_)) | Err(_) => portfolio::decide(terms, &goal, budget)?,
            Ok(result) => result,
        };
        Ok(match result {
            SolverResult::Sat(model) => {
                SolverResult::Sat(shrink(terms, &goal, &subterms, model, budget))
            }
            other => other,
        })
    }
}

fn out_of_budget(exhausted: Exhausted) -> SolverResult {
    SolverResult::Unknown(GaveUp::Exhausted(exhausted))
}

/// Moves large values toward zero, one variable at a time, for as long as `goal` still holds.
fn shrink(
    terms: &Terms,
    goal: &[Term],
    subterms: &[Term],
    mut model: Model,
    budget: &Budget,
) -> Model {
    const SMALL_BITS: usize = 7;
    const STEPS_PER_TERM: u64 = 64;
    let budget = budget.slice(STEPS_PER_TERM * subterms.len() as u64);
    for variable in subterms.iter().copied().filter(|term| terms.is_integer_variable(*term)) {
        let (value, bounds) = (model.int(terms, variable), terms.bounds(variable));
        if bit_length(&value) <= SMALL_BITS {
            continue;
        }
        let smaller = [bounds.nearest_zero(), value.signum(), &value % (IBig::ONE << SMALL_BITS)];
        for smaller in smaller.into_iter().filter(|smaller| bounds.contains(smaller)) {
            model.set(variable, smaller);
            if model.evaluator(terms).try_all(goal, &budget) == Ok(true) {
                break;
            }
            model.set(variable, value.clone());
        }
    }
    model
}
