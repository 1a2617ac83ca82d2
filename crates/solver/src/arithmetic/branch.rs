//! Depth-first branch and bound with backjumping.

use std::collections::BTreeSet;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

use super::simplex::{Reason, Side, Simplex};
use super::tableau::Variable;

pub(super) enum Outcome<R> {
    /// The simplex is left at an integer solution.
    Integral,
    /// The bounds with these reasons have no integer solution.
    Infeasible(Vec<Reason<R>>),
    /// The limit on branches was reached.
    Undecided,
}

struct Branch<R> {
    /// The other half of the split, while it has not been tried.
    alternative: Option<(Variable, Side, IBig)>,
    /// What refuted the first half.
    reasons: BTreeSet<Reason<R>>,
}

/// Searches for integer values of `variables`, and splits on the last fractional one first.
pub(super) fn branch_and_bound<R: Copy + Ord>(
    simplex: &mut Simplex<R>,
    variables: &[Variable],
    max_branches: u64,
    budget: &Budget,
) -> Result<Outcome<R>, Exhausted> {
    let level = simplex.level();
    let outcome = search(simplex, variables, max_branches, budget);
    simplex.backtrack(level);
    outcome
}

fn search<R: Copy + Ord>(
    simplex: &mut Simplex<R>,
    variables: &[Variable],
    mut branches_left: u64,
    budget: &Budget,
) -> Result<Outcome<R>, Exhausted> {
    let mut path: Vec<Branch<R>> = Vec::new();
    let mut infeasible = simplex.check(budget)?;
    loop {
        budget.consume_steps(8 + variables.len() as u64 / 2)?;
        let bound = if let Some(reasons) = infeasible {
            let mut reasons: BTreeSet<Reason<R>> = reasons.into_iter().collect();
            loop {
                let Some(mut branch) = path.pop() else {
                    return Ok(Outcome::Infeasible(reasons.into_iter().collect()));
                };
                simplex.backtrack(simplex.level() - 1);
                if !reasons.remove(&Reason::Trial(simplex.level())) {
                    continue;
                }
                budget.consume_steps(reasons.len() as u64)?;
                reasons.append(&mut branch.reasons);
                if let Some(alternative) = branch.alternative {
                    path.push(Branch { alternative: None, reasons });
                    break alternative;
                }
            }
        } else {
            let Some(&variable) = variables.iter().rfind(|v| !simplex.is_integral(**v)) else {
                return Ok(Outcome::Integral);
            };
            if branches_left == 0 {
                return Ok(Outcome::Undecided);
            }
            branches_left -= 1;
            let floor = simplex.floor(variable);
            let is_floor_nearer = simplex.rounded(variable) == floor;
            let (up, down) = ((variable, Side::Lower, &floor + 1), (variable, Side::Upper, floor));
            let (first, second) = if is_floor_nearer { (down, up) } else { (up, down) };
            path.push(Branch { alternative: Some(second), reasons: BTreeSet::new() });
            first
        };
        infeasible = simplex.try_bound(bound, budget)?;
    }
}
