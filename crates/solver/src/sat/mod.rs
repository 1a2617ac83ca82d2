//! Conflict-driven clause learning modulo a theory, after MiniSat (Eén and Sörensson) and DPLL(T).
//!
//! Between calls the solver is at decision level 0, even after its budget ran out, so clauses can
//! always be added and what it learned is retained.

mod analysis;
mod circuit;
mod clauses;
mod collapse;
mod diagram;
mod literal;
mod order;
mod trail;

use lockstep_budget::{Budget, Exhausted};

pub(crate) use circuit::Circuit;
pub(crate) use literal::Literal;
pub(crate) use trail::Trail;

use analysis::Analysis;
use clauses::Clauses;
use order::Order;
use trail::Cause;

/// Conflicts in the shortest run between restarts.
const RESTART_UNIT: u64 = 64;
/// Conflicts before learned clauses are first thinned out.
const FIRST_REDUCTION: u64 = 2000;
/// Literals and watches read in one budget step.
const VISITS_PER_STEP: u64 = 5;

/// True literals that cannot all hold, if there are any.
pub(crate) type Conflict = Option<Vec<Literal>>;

/// What literals mean beyond their clauses. The defaults are those of no theory at all.
pub(crate) trait Theory {
    /// Reads the new part of the trail, and may extend it. A conflict need not be found yet.
    fn propagate(&mut self, _trail: &mut Trail, _budget: &Budget) -> Result<Conflict, Exhausted> {
        Ok(None)
    }

    /// Decides whether a full assignment is consistent.
    fn final_check(&mut self, _budget: &Budget) -> Result<Conflict, Exhausted> {
        Ok(None)
    }

    /// Starts a decision level.
    fn push(&mut self) {}

    /// Forgets the levels above `level`, which leaves `assigned` literals on the trail.
    fn backtrack(&mut self, _level: usize, _assigned: usize) {}

    /// The value of a variable that is cheapest for the theory.
    fn preferred_value(&self, _variable: usize) -> Option<bool> {
        None
    }
}

pub(crate) struct Sat {
    trail: Trail,
    clauses: Clauses,
    order: Order,
    analysis: Analysis,
    /// The last value of each variable: after a successful search, the model.
    phases: Vec<bool>,
    is_refuted: bool,
    conflicts: u64,
    next_reduction: u64,
    /// Knuth's reluctant doubling, whose second part is the Luby sequence.
    luby: (u64, u64),
}

impl Sat {
    pub(crate) fn new() -> Self {
        let mut sat = Self {
            trail: Trail::default(),
            clauses: Clauses::default(),
            order: Order::new(),
            analysis: Analysis::default(),
            phases: Vec::new(),
            is_refuted: false,
            conflicts: 0,
            next_reduction: FIRST_REDUCTION,
            luby: (1, 1),
        };
        let true_literal = sat.add_variable();
        sat.add_clause(&[true_literal]);
        sat
    }

    /// A variable that the search ignores until it is [activated](Self::activate).
    pub(crate) fn add_variable(&mut self) -> Literal {
        self.clauses.add_variable();
        self.order.add_variable();
        self.analysis.add_variable();
        self.phases.push(self.phases.is_empty());
        self.trail.add_variable()
    }

    pub(crate) fn activate(&mut self, literal: Literal) {
        self.order.insert(literal.variable());
    }

    pub(crate) fn add_clause(&mut self, literals: &[Literal]) {
        let mut open = literals.to_vec();
        open.retain(|literal| self.trail.value(*literal) != Some(false));
        open.sort_unstable();
        open.dedup();
        if open.iter().any(|literal| self.trail.value(*literal) == Some(true))
            || open.windows(2).any(|pair| pair[0] == !pair[1])
        {
            return;
        }
        match open[..] {
            [] => self.is_refuted = true,
            [unit] => self.trail.assign(unit, Cause::Nothing),
            _ => drop(self.clauses.add(&open, 0)),
        }
    }

    /// The value of a literal in the model that the last search found.
    pub(crate) fn value(&self, literal: Literal) -> bool {
        self.trail
            .value(literal)
            .unwrap_or(self.phases[literal.variable()] == literal.is_positive())
    }

    /// Whether the clauses and the assumptions have a model in the theory.
    pub(crate) fn solve(
        &mut self,
        theory: &mut impl Theory,
        assumptions: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let result = self.search(theory, assumptions, budget);
        self.backtrack(theory, 0);
        result
    }

    fn search(
        &mut self,
        theory: &mut impl Theory,
        assumptions: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let mut next_restart = self.conflicts + RESTART_UNIT;
        while !self.is_refuted {
            budget.consume_steps(2)?;
            if let Some(conflict) = self.propagate(theory, budget)? {
                self.resolve(theory, &conflict);
            } else if self.conflicts >= next_restart {
                self.backtrack(theory, 0);
                next_restart = self.conflicts + RESTART_UNIT * self.next_luby();
            } else if self.conflicts >= self.next_reduction && self.trail.level() == 0 {
                self.next_reduction = self.conflicts + FIRST_REDUCTION + self.conflicts / 32;
                budget.consume_steps(2 * self.clauses.reduce(&self.trail) as u64)?;
            } else if let Some(&assumption) = assumptions.get(self.trail.level()) {
                if self.trail.value(assumption) == Some(false) {
                    return Ok(false);
                }
                self.decide(theory, assumption);
            } else if let Some(decision) = self.next_decision(theory) {
                self.decide(theory, decision);
            } else if let Some(conflict) = theory.final_check(budget)? {
                self.resolve(theory, &negated(conflict));
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Propagates clauses and theory in turn. The result is a false clause, if one was found.
    fn propagate(
        &mut self,
        theory: &mut impl Theory,
        budget: &Budget,
    ) -> Result<Option<Vec<Literal>>, Exhausted> {
        loop {
            let mut visits = std::mem::take(&mut self.analysis.visits);
            let conflict = self.clauses.propagate(&mut self.trail, &mut visits);
            let allowed = budget.consume_steps(visits / VISITS_PER_STEP);
            // A conflict is not found twice, so it must be resolved even when the budget is spent.
            if let Some(clause) = conflict {
                return Ok(Some(self.clauses.literals(clause).to_vec()));
            }
            allowed?;
            if let Some(conflict) = theory.propagate(&mut self.trail, budget)? {
                return Ok(Some(negated(conflict)));
            }
            if self.clauses.propagated == self.trail.literals.len() {
                return Ok(None);
            }
        }
    }

    /// Learns from a false clause and jumps back to where the lesson applies.
    fn resolve(&mut self, theory: &mut impl Theory, conflict: &[Literal]) {
        self.conflicts += 1;
        let level = conflict.iter().map(|literal| self.trail.level_of(*literal)).max().unwrap_or(0);
        if level == 0 {
            self.is_refuted = true;
            return;
        }
        self.backtrack(theory, level);
        let learned = self.analysis.learn(conflict, (&self.trail, &self.clauses), &mut self.order);
        self.order.decay();
        let level_of = |literal: &Literal| self.trail.level_of(*literal);
        let glue = learned.chunk_by(|a, b| level_of(a) == level_of(b)).count() as u32;
        self.backtrack(theory, learned.get(1).map_or(0, level_of));
        let cause = match learned.len() {
            1 => Cause::Nothing,
            _ => Cause::Clause(self.clauses.add(&learned, glue)),
        };
        self.trail.assign(learned[0], cause);
    }

    fn next_decision(&mut self, theory: &impl Theory) -> Option<Literal> {
        loop {
            let variable = self.order.pop()?;
            self.analysis.visits += VISITS_PER_STEP;
            let literal = Literal::positive(variable);
            if self.trail.value(literal).is_none() {
                let value = theory.preferred_value(variable).unwrap_or(self.phases[variable]);
                return Some(literal.with_sign(value));
            }
        }
    }

    fn decide(&mut self, theory: &mut impl Theory, literal: Literal) {
        theory.push();
        self.trail.level_starts.push(self.trail.literals.len());
        if self.trail.value(literal).is_none() {
            self.trail.assign(literal, Cause::Nothing);
        }
    }

    fn backtrack(&mut self, theory: &mut impl Theory, level: usize) {
        if level < self.trail.level() {
            self.trail.shrink(level, |literal| {
                self.phases[literal.variable()] = literal.is_positive();
                self.order.insert(literal.variable());
            });
            self.clauses.propagated = self.trail.literals.len();
            theory.backtrack(level, self.trail.literals.len());
        }
    }

    fn next_luby(&mut self) -> u64 {
        let (count, run) = self.luby;
        let is_complete = count & count.wrapping_neg() == run;
        self.luby = if is_complete { (count + 1, 1) } else { (count, 2 * run) };
        run
    }
}

fn negated(literals: Vec<Literal>) -> Vec<Literal> {
    literals.into_iter().map(|literal| !literal).collect()
}
