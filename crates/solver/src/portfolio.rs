//! Hard queries: simplify, then run both encodings in rounds of growing budgets, so that neither
//! starves the other.

use lockstep_budget::{Budget, Exhausted};

use crate::engine::{BitEncoding, Encoding, Engine, LinearEncoding};
use crate::enumeration::Enumeration;
use crate::substitution::Substitution;
use crate::sweep::{Sweep, Swept};
use crate::{GaveUp, Node, SolverResult, Term, Terms};

const FIRST_ROUND_STEPS: u64 = 50_000;
/// The encoding that suits a query gets this many times the steps of the other.
const PREFERRED_STEP_FACTOR: u64 = 4;

pub(crate) fn decide(
    terms: &mut Terms,
    goal: &[Term],
    budget: &Budget,
) -> Result<SolverResult, Exhausted> {
    budget.check()?;
    let substitution = Substitution::find(terms, goal, budget)?;
    let result = race(terms, substitution.goal().to_vec(), Some(Sweep::default()), budget)?;
    let SolverResult::Sat(model) = result else { return Ok(result) };
    let model = substitution.restore(terms, model, budget)?;
    let holds = model.evaluator(terms).try_all(goal, budget)?;
    Ok(if holds { SolverResult::Sat(model) } else { SolverResult::Unknown(GaveUp::Incomplete) })
}

/// Runs the encodings on `goal`. Before each round, `sweep` may replace it by an equivalent one.
pub(crate) fn race(
    terms: &mut Terms,
    mut goal: Vec<Term>,
    mut sweep: Option<Sweep>,
    budget: &Budget,
) -> Result<SolverResult, Exhausted> {
    let mut runners = Runners::new(terms, &goal);
    let mut steps = if sweep.is_some() { FIRST_ROUND_STEPS } else { FIRST_ROUND_STEPS / 16 };
    loop {
        if let Some(sweep) = &mut sweep {
            match sweep.run(terms, &goal, steps, budget)? {
                Swept::Model(model) => return Ok(SolverResult::Sat(model)),
                Swept::Goal(simpler) if simpler != goal => {
                    goal = simpler;
                    runners = Runners::new(terms, &goal);
                }
                Swept::Goal(_) => {}
            }
        }
        if let Some(result) = runners.round(terms, &goal, steps, budget)? {
            return Ok(result);
        }
        steps = steps.saturating_mul(3);
    }
}

/// The methods that have not given up. An engine has its share of each round.
struct Runners {
    linear: Option<(Engine<LinearEncoding>, u64)>,
    bits: Option<(Engine<BitEncoding>, u64)>,
    enumeration: Option<Enumeration>,
}

impl Runners {
    fn new(terms: &Terms, goal: &[Term]) -> Self {
        let subterms = terms.subterms(goal);
        let has = |kind: fn(&Node) -> bool| subterms.iter().any(|term| kind(terms.node(*term)));
        let (linear, bits) = if has(|node| matches!(node, Node::Bitwise(..))) {
            (1, PREFERRED_STEP_FACTOR)
        } else {
            (
                PREFERRED_STEP_FACTOR,
                if has(|node| matches!(node, Node::Product(_))) {
                    PREFERRED_STEP_FACTOR
                } else {
                    1
                },
            )
        };
        Self {
            linear: Some((Engine::new(goal), linear)),
            bits: Some((Engine::new(goal), bits)),
            enumeration: Enumeration::new(terms, &subterms),
        }
    }

    fn round(
        &mut self,
        terms: &mut Terms,
        goal: &[Term],
        steps: u64,
        budget: &Budget,
    ) -> Result<Option<SolverResult>, Exhausted> {
        let share = steps.saturating_mul(PREFERRED_STEP_FACTOR);
        if let Some(enumeration) = self.enumeration.take_if(|all| all.steps <= share)
            && let Ok(result) = enumeration.run(terms, goal, &budget.slice(share.saturating_mul(2)))
        {
            return Ok(Some(result));
        }
        let result = run(&mut self.linear, terms, goal, steps, budget)
            .or_else(|| run(&mut self.bits, terms, goal, steps, budget));
        if result.is_none() {
            budget.check()?;
        }
        let is_over = self.linear.is_none() && self.bits.is_none() && self.enumeration.is_none();
        Ok(result.or(is_over.then_some(SolverResult::Unknown(GaveUp::Incomplete))))
    }
}

fn run<E: Encoding>(
    runner: &mut Option<(Engine<E>, u64)>,
    terms: &mut Terms,
    goal: &[Term],
    steps: u64,
    budget: &Budget,
) -> Option<SolverResult> {
    let (engine, share) = runner.as_mut()?;
    let result =
        engine.check(terms, goal, &[], &budget.slice(steps.saturating_mul(*share))).ok()?;
    if let SolverResult::Unknown(_) = result {
        *runner = None;
        return None;
    }
    Some(result)
}
