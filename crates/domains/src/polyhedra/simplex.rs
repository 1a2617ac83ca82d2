//! An exact simplex over the rationals, which answers every query about a set of inequalities.
//!
//! Each inequality `side ≤ 0` has a slack variable `-side ≥ 0`. Rows are fraction-free, each with
//! its own denominator, and Bland's rule rules out cycling. Invariant: setting the columns to zero
//! gives a feasible point, and a column that is a dimension occurs in no slack's row.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_budget::{Budget, Exhausted};
use lockstep_numeric::integer::div_floor;

use crate::integer::{add_scaled, make_primitive, sign};
use crate::linear::{Dim, LinearExpression, dims_of};

/// A feasible dictionary.
#[derive(Clone, Debug)]
pub(super) struct Tableau {
    columns: Vec<Variable>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Variable {
    Dim(Dim),
    Slack(usize),
    Objective,
}

/// `denominator · basic = constant + Σ coefficient · column`, with a positive denominator.
#[derive(Clone, Debug)]
struct Row {
    basic: Variable,
    /// The denominator, the coefficients and the constant, in that order.
    cells: Vec<IBig>,
}

impl Tableau {
    /// The tableau of `side ≤ 0` for all `sides`, or `None` if they have no rational solution.
    pub(super) fn new(
        sides: &[LinearExpression],
        budget: &Budget,
    ) -> Result<Option<Self>, Exhausted> {
        let dims = dims_of(sides);
        budget.consume_steps((sides.len() * dims.len()) as u64 / 2)?;
        let rows = sides.iter().enumerate().map(|(index, side)| {
            let coefficients =
                dims.iter().map(|dim| side.coefficient(*dim).map_or(IBig::ZERO, |c| -c));
            let cells = [IBig::ONE].into_iter().chain(coefficients).chain([-&side.constant]);
            Row { basic: Variable::Slack(index), cells: cells.collect() }
        });
        let columns = dims.iter().copied().map(Variable::Dim).collect();
        let mut tableau = Self { columns, rows: rows.collect() };
        for column in 0..dims.len() {
            let usable = tableau.slack_rows().filter(|(_, row)| !row.coefficient(column).is_zero());
            let sparsest = usable.min_by_key(|(index, _)| sides[*index].summands.len());
            if let Some((row, _)) = sparsest {
                tableau.pivot(row, column, budget)?;
            }
        }
        loop {
            let violated = tableau.slack_rows().filter(|(_, row)| sign(row.constant()).is_lt());
            let Some((row, _)) = violated.min_by_key(|(_, row)| row.basic) else {
                return Ok(Some(tableau));
            };
            let Some(column) = tableau.entering(row, Ordering::Greater) else { return Ok(None) };
            tableau.pivot(row, column, budget)?;
        }
    }

    /// The maximum of a sum of terms, rounded down; `None` if it is unbounded or the budget ends.
    pub(super) fn maximum(&self, direction: &LinearExpression, budget: &Budget) -> Option<IBig> {
        let mut cells = vec![IBig::ZERO; self.columns.len() + 2];
        cells[0] = IBig::ONE;
        budget.consume_steps((cells.len() * direction.summands.len()) as u64).ok()?;
        for (dim, factor) in &direction.summands {
            let (variable, factor) = (Variable::Dim(*dim), factor * &cells[0]);
            if let Some(column) = self.column_of(variable) {
                cells[column + 1] += factor;
            } else {
                let row = &self.rows[self.row_of(variable)?];
                add_scaled(&mut cells[1..], &row.cells[0], &factor, &row.cells[1..]);
                cells[0] *= &row.cells[0];
            }
        }
        let objective = Row { basic: Variable::Objective, cells };
        let mut moving = (0..self.columns.len()).filter(|&at| !objective.coefficient(at).is_zero());
        if moving.clone().any(|column| matches!(self.columns[column], Variable::Dim(_))) {
            return None;
        }
        if moving.all(|column| sign(objective.coefficient(column)).is_lt()) {
            return Some(objective.floor());
        }
        budget.consume_steps((self.rows.len() * self.columns.len()) as u64 / 4).ok()?;
        let mut tableau = self.clone();
        let goal = tableau.rows.len();
        tableau.rows.push(objective);
        while let Some(column) = tableau.entering(goal, Ordering::Greater) {
            let row = tableau.leaving(column, Ordering::Greater, Variable::Objective)?;
            tableau.pivot(row, column, budget).ok()?;
        }
        Some(tableau.rows[goal].floor())
    }

    /// Whether inequality number `index` holds with equality at every solution.
    pub(super) fn is_equality(&mut self, index: usize, budget: &Budget) -> bool {
        self.can_have_sign(Variable::Slack(index), Ordering::Greater, budget) == Ok(false)
    }

    /// Removes inequality number `index` if the others imply it, and says whether it did.
    pub(super) fn remove_if_redundant(&mut self, index: usize, budget: &Budget) -> bool {
        let slack = Variable::Slack(index);
        let redundant = self.can_have_sign(slack, Ordering::Less, budget) == Ok(false);
        if redundant {
            self.rows.retain(|row| row.basic != slack);
        }
        redundant
    }

    /// Whether the other inequalities let `slack` take the sign `target_sign`. It stops short of the
    /// pivot that would show so, and thus the tableau stays feasible.
    fn can_have_sign(
        &mut self,
        slack: Variable,
        target_sign: Ordering,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        budget.consume_steps(self.rows.len() as u64 / 2)?;
        if let Some(column) = self.column_of(slack) {
            match self.leaving(column, target_sign, slack) {
                Some(row) if self.rows[row].constant().is_zero() => {
                    self.pivot(row, column, budget)?
                }
                _ => return Ok(true),
            }
        }
        let Some(own) = self.row_of(slack) else { return Ok(true) };
        while sign(self.rows[own].constant()) != target_sign {
            let Some(column) = self.entering(own, target_sign) else { return Ok(false) };
            let Some(row) = self.leaving(column, Ordering::Greater, slack) else { break };
            let (moved, limit) = (&self.rows[own], &self.rows[row]);
            let reached = moved.coefficient(column) * limit.constant()
                - moved.constant() * limit.coefficient(column);
            if sign(&reached) == target_sign {
                break;
            }
            self.pivot(row, column, budget)?;
        }
        Ok(true)
    }

    /// The least column whose growth moves `row` in the direction `target_sign`.
    fn entering(&self, row: usize, target_sign: Ordering) -> Option<usize> {
        let columns = 0..self.columns.len();
        let useful =
            columns.filter(|&column| sign(self.rows[row].coefficient(column)) == target_sign);
        useful.min_by_key(|&column| self.columns[column])
    }

    /// The slack, other than `ignored`, that first reaches zero as `column` moves in `direction`.
    fn leaving(&self, column: usize, direction: Ordering, ignored: Variable) -> Option<usize> {
        let limiting = self.slack_rows().filter(|(_, row)| {
            row.basic != ignored && sign(row.coefficient(column)) == direction.reverse()
        });
        let first = limiting.min_by(|(_, left), (_, right)| {
            let left_ratio = left.constant() * right.coefficient(column).abs();
            let right_ratio = right.constant() * left.coefficient(column).abs();
            left_ratio.cmp(&right_ratio).then(left.basic.cmp(&right.basic))
        });
        first.map(|(index, _)| index)
    }

    fn pivot(&mut self, row: usize, column: usize, budget: &Budget) -> Result<(), Exhausted> {
        let affected = self.rows.iter().filter(|row| !row.coefficient(column).is_zero()).count();
        budget.consume_steps((affected * (self.columns.len() + 2)) as u64)?;
        let mut solved = std::mem::take(&mut self.rows[row].cells);
        solved.swap(0, column + 1);
        for cell in [0, column + 1] {
            solved[cell] = -&solved[cell];
        }
        if sign(&solved[0]).is_lt() {
            solved.iter_mut().for_each(|cell| *cell = -&*cell);
        }
        for (index, Row { cells, .. }) in self.rows.iter_mut().enumerate() {
            if index != row && !cells[column + 1].is_zero() {
                let factor = std::mem::take(&mut cells[column + 1]);
                add_scaled(&mut cells[1..], &solved[0], &factor, &solved[1..]);
                cells[0] *= &solved[0];
                make_primitive(cells);
            }
        }
        self.rows[row].cells = solved;
        std::mem::swap(&mut self.rows[row].basic, &mut self.columns[column]);
        Ok(())
    }

    fn slack_rows(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.rows.iter().enumerate().filter(|(_, row)| matches!(row.basic, Variable::Slack(_)))
    }

    fn row_of(&self, variable: Variable) -> Option<usize> {
        self.rows.iter().position(|row| row.basic == variable)
    }

    fn column_of(&self, variable: Variable) -> Option<usize> {
        self.columns.iter().position(|column| *column == variable)
    }
}

impl Row {
    fn coefficient(&self, column: usize) -> &IBig {
        &self.cells[column + 1]
    }

    fn constant(&self) -> &IBig {
        &self.cells[self.cells.len() - 1]
    }

    /// The value of the basic variable, rounded down.
    fn floor(&self) -> IBig {
        div_floor(self.constant(), &self.cells[0])
    }
}
