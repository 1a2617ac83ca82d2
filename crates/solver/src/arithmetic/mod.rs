//! The theory of linear integer arithmetic.
//!
//! A literal stands for bounds on variables, and a sum gets a variable of its own. The rational
//! relaxation is checked after each propagation, and integrality once every literal has a value.

mod branch;
mod integral;
mod lattice;
mod simplex;
mod system;
mod tableau;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

pub(crate) use tableau::Variable;

use crate::integer::{div_ceil, div_floor};
use crate::sat::{Circuit, Conflict, Literal, Theory, Trail};
use crate::{Interval, Linear};
use branch::{Outcome, branch_and_bound};
use simplex::{Bound, Reason, Side, Simplex};
use system::System;

/// Branches tried in the main simplex before equalities are eliminated.
const QUICK_BRANCHES: u64 = 6;

/// A linear sum of the theory's variables.
pub(crate) type LinearExpression = Linear<Variable>;

pub(crate) struct Arithmetic {
    simplex: Simplex<Literal>,
    /// The variables that are not sums. When these are integers, all are.
    unknowns: Vec<Variable>,
    /// By variable, its value as a sum of unknowns.
    definitions: Vec<LinearExpression>,
    sums: FxHashMap<LinearExpression, Variable>,
    /// The literal for each `variable <= value`.
    atoms: FxHashMap<(Variable, IBig), Literal>,
    triggers: Vec<Trigger>,
    by_literal: Vec<Vec<u32>>,
    by_variable: Vec<Vec<u32>>,
    /// How much of the trail has been turned into bounds.
    read: usize,
}

/// A bound that holds whenever a literal does.
struct Trigger {
    literal: Literal,
    variable: Variable,
    side: Side,
    value: IBig,
    /// Whether the bound also fails whenever the literal does.
    is_atom: bool,
}

impl Arithmetic {
    pub(crate) fn new() -> Self {
        Self {
            simplex: Simplex::new(),
            unknowns: Vec::new(),
            definitions: Vec::new(),
            sums: FxHashMap::default(),
            atoms: FxHashMap::default(),
            triggers: Vec::new(),
            by_literal: Vec::new(),
            by_variable: Vec::new(),
            read: 0,
        }
    }

    pub(crate) fn add_unknown(&mut self) -> LinearExpression {
        self.add_unknown_at(&IBig::ZERO)
    }

    /// An unknown that has the value `start` until a bound moves it.
    pub(crate) fn add_unknown_at(&mut self, start: &IBig) -> LinearExpression {
        let variable = self.simplex.add_variable();
        self.simplex.move_to(variable, start);
        self.unknowns.push(variable);
        self.definitions.push(LinearExpression::from_term(variable));
        self.by_variable.push(Vec::new());
        LinearExpression::from_term(variable)
    }

    /// Requires `expression` to lie in `interval` whenever `guard` holds.
    pub(crate) fn constrain(
        &mut self,
        circuit: &mut Circuit,
        guard: Literal,
        expression: &LinearExpression,
        interval: &Interval,
    ) {
        if expression.is_constant() {
            circuit.require(&[!guard, Literal::constant(interval.contains(&expression.constant))]);
            return;
        }
        circuit.connect(&[guard]);
        for (side, limit) in [(Side::Lower, &interval.lo), (Side::Upper, &interval.hi)] {
            let Some(limit) = limit else { continue };
            let (variable, side, value) = self.as_bound(expression, side, limit);
            if self.excludes(variable, side, &value) {
                circuit.require(&[!guard]);
            } else if guard == Literal::TRUE {
                self.simplex.tighten(variable, side, Bound { value, reason: Reason::Given(guard) });
            } else if !self.simplex.entails(variable, side, &value) {
                self.add_trigger(Trigger { literal: guard, variable, side, value, is_atom: false });
            }
        }
    }

    /// The literal for `form <= limit`.
    pub(crate) fn at_most(
        &mut self,
        circuit: &mut Circuit,
        expression: &LinearExpression,
        limit: &IBig,
    ) -> Literal {
        if expression.is_constant() {
            return Literal::constant(expression.constant <= *limit);
        }
        match self.as_bound(expression, Side::Upper, limit) {
            (variable, Side::Upper, value) => self.atom(circuit, variable, value),
            (variable, Side::Lower, value) => !self.atom(circuit, variable, value - 1),
        }
    }

    /// The value of `expression` in the last solution.
    pub(crate) fn value(&self, expression: &LinearExpression) -> IBig {
        expression.evaluate(|variable| self.simplex.rounded(variable))
    }

    /// Spends the steps for the sums added since the last call.
    pub(crate) fn flush_steps(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        self.simplex.flush_steps(budget)
    }

    fn atom(&mut self, circuit: &mut Circuit, variable: Variable, value: IBig) -> Literal {
        if self.simplex.entails(variable, Side::Upper, &value) {
            return Literal::TRUE;
        }
        if self.excludes(variable, Side::Upper, &value) {
            return Literal::FALSE;
        }
        let key = (variable, value.clone());
        if let Some(literal) = self.atoms.get(&key) {
            return *literal;
        }
        let atom = circuit.input();
        self.atoms.insert(key, atom);
        for (literal, side, value) in [(!atom, Side::Lower, &value + 1), (atom, Side::Upper, value)]
        {
            self.add_trigger(Trigger { literal, variable, side, value, is_atom: true });
        }
        atom
    }

    /// Whether the current bounds contradict this one.
    fn excludes(&self, variable: Variable, side: Side, value: &IBig) -> bool {
        let other = self.simplex.bound(variable, side.opposite());
        other.is_some_and(|other| other.value.cmp(value) == side.outside())
    }

    /// A bound on an expression as a bound on the one variable that all its multiples share.
    fn as_bound(
        &mut self,
        expression: &LinearExpression,
        side: Side,
        limit: &IBig,
    ) -> (Variable, Side, IBig) {
        let (factor, sum) = LinearExpression {
            summands: expression.summands.clone(),
            ..LinearExpression::default()
        }
        .factored();
        let side = if expression.leads_negative() { side.opposite() } else { side };
        let round = if side == Side::Lower { div_ceil } else { div_floor };
        let variable = match sum.summands[..] {
            [(only, _)] => only,
            _ => *self.sums.entry(sum).or_insert_with_key(|sum| {
                self.definitions.push(sum.clone());
                self.by_variable.push(Vec::new());
                self.simplex.add_sum(&sum.summands)
            }),
        };
        (variable, side, round(&(limit - &expression.constant), &factor))
    }

    fn add_trigger(&mut self, trigger: Trigger) {
        let (index, literal) = (self.triggers.len() as u32, trigger.literal.index());
        self.by_literal.resize_with(self.by_literal.len().max(literal + 1), Vec::new);
        self.by_literal[literal].push(index);
        self.by_variable[trigger.variable.index()].push(index);
        self.triggers.push(trigger);
        // The literal may be on the trail already.
        self.read = 0;
    }

    fn triggered_by(&self, literal: Literal) -> &[u32] {
        self.by_literal.get(literal.index()).map_or(&[], Vec::as_slice)
    }

    /// Adds a trigger's bound, and falsifies the literals whose bounds it contradicts.
    fn fire(&mut self, index: u32, trail: &mut Trail, visits: &mut u64) -> Conflict {
        let Trigger { literal, variable, side, ref value, .. } = self.triggers[index as usize];
        if self.simplex.entails(variable, side, value) {
            return None;
        }
        let bound = Bound { value: value.clone(), reason: Reason::Given(literal) };
        if let Some(reasons) = self.simplex.tighten(variable, side, bound) {
            return Some(premises(reasons));
        }
        for other in &self.by_variable[variable.index()] {
            let other = &self.triggers[*other as usize];
            *visits += 1;
            if other.side != side
                && trail.value(other.literal).is_none()
                && other.value.cmp(value) == side.outside()
            {
                trail.imply(!other.literal, literal);
            }
        }
        None
    }

    /// The bounded variables that are linked to an unknown with a fractional value. A fixed
    /// unknown links nothing, so it can be among several such groups.
    fn fractional_groups(&self) -> Vec<Vec<Variable>> {
        let value = |variable, side| self.simplex.bound(variable, side).map(|bound| &bound.value);
        let mut uses = vec![Vec::new(); self.definitions.len()];
        for (index, definition) in self.definitions.iter().enumerate() {
            let variable = Variable(index as u32);
            if Side::BOTH.iter().any(|side| value(variable, *side).is_some()) {
                definition.summands.iter().for_each(|(part, _)| uses[part.index()].push(variable));
            }
        }
        let is_fixed =
            |v| value(v, Side::Lower).is_some_and(|lo| Some(lo) == value(v, Side::Upper));
        let mut group_of = vec![None; uses.len()];
        let mut groups = Vec::new();
        for &seed in &self.unknowns {
            if group_of[seed.index()].is_some() || self.simplex.is_integral(seed) {
                continue;
            }
            let (mut group, mut pending) = (Vec::new(), vec![seed]);
            while let Some(variable) = pending.pop() {
                if group_of[variable.index()].replace(seed) == Some(seed) {
                    continue;
                }
                group.push(variable);
                pending.extend(self.definitions[variable.index()].summands.iter().map(|(v, _)| v));
                if !is_fixed(variable) {
                    pending.extend(&uses[variable.index()]);
                }
            }
            group.sort_unstable();
            groups.push(group);
        }
        groups
    }

    /// The bounds on `group`, as constraints on each unknown's distance from its value in `origin`.
    fn system(&self, group: &[Variable], origin: &[IBig]) -> System {
        let mut system = System::default();
        for &variable in group {
            let bounds = Side::BOTH.map(|side| {
                let bound = self.simplex.bound(variable, side)?;
                Some((bound.value.clone(), system.given(premises(vec![bound.reason])[0])))
            });
            if bounds.iter().any(Option::is_some) {
                let expression = &self.definitions[variable.index()];
                let at_origin = expression.evaluate(|unknown| origin[unknown.index()].clone());
                system.add(expression.clone().shifted(&at_origin), bounds);
            }
        }
        system
    }
}

impl Theory for Arithmetic {
    fn propagate(&mut self, trail: &mut Trail, budget: &Budget) -> Result<Conflict, Exhausted> {
        let (mut visits, assigned) = (0, trail.literals().len());
        while let Some(&literal) = trail.literals().get(self.read) {
            for position in 0..self.triggered_by(literal).len() {
                let conflict = self.fire(self.triggered_by(literal)[position], trail, &mut visits);
                if conflict.is_some() {
                    return Ok(conflict);
                }
            }
            self.read += 1;
            budget.consume_steps(1 + std::mem::take(&mut visits) / 4)?;
        }
        // Clauses are cheaper than pivots, so they get the new literals first.
        if trail.literals().len() > assigned {
            return Ok(None);
        }
        Ok(self.simplex.check(budget)?.map(premises))
    }

    fn final_check(&mut self, budget: &Budget) -> Result<Conflict, Exhausted> {
        match branch_and_bound(&mut self.simplex, &self.unknowns, QUICK_BRANCHES, budget)? {
            Outcome::Integral => return Ok(None),
            Outcome::Infeasible(reasons) => return Ok(Some(premises(reasons))),
            Outcome::Undecided => {}
        }
        budget.consume_steps(
            self.definitions.iter().map(|expression| 4 + expression.summands.len() as u64).sum(),
        )?;
        let variables = || (0..self.definitions.len() as u32).map(Variable);
        let mut point: Vec<IBig> = variables().map(|v| self.simplex.rounded(v)).collect();
        for group in self.fractional_groups() {
            budget.consume_steps(16 * group.len() as u64)?;
            let mut moves = match integral::solve(self.system(&group, &point), budget)? {
                Ok(moves) => moves,
                Err(conflict) => return Ok(Some(conflict)),
            };
            for variable in group {
                point[variable.index()] += moves.remove(&variable).unwrap_or_default();
            }
        }
        for (variable, definition) in variables().zip(&self.definitions) {
            let value = definition.evaluate(|unknown| point[unknown.index()].clone());
            self.simplex.move_to(variable, &value);
        }
        Ok(None)
    }

    fn push(&mut self) {
        self.simplex.push();
    }

    fn backtrack(&mut self, level: usize, assigned: usize) {
        self.simplex.backtrack(level);
        self.read = self.read.min(assigned);
    }

    fn preferred_value(&self, variable: usize) -> Option<bool> {
        let first = self.triggered_by(Literal::positive(variable)).first()?;
        let atom = Some(&self.triggers[*first as usize]).filter(|trigger| trigger.is_atom)?;
        Some(self.simplex.compare(atom.variable, &atom.value).is_le())
    }
}

fn premises(reasons: Vec<Reason<Literal>>) -> Vec<Literal> {
    Reason::all_given(reasons).expect("no trial bound outlasts its search")
}
