//! The sparse simplex tableau, with its current solution.
//!
//! A row is `denominator * basic = Σ coefficient * non-basic`, in integers with no common divisor.
//! Non-basic variables always have integer values, so there is no need for rational numbers.

use std::cmp::Ordering;

use dashu_int::IBig;

use crate::Linear;
use crate::integer::{cost, gcd, is_negative, magnitude};

/// An integer variable of a linear problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Variable(pub(super) u32);

impl Variable {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub(super) struct Tableau {
    rows: Vec<Row>,
    statuses: Vec<VariableStatus>,
}

#[derive(Clone, Default)]
pub(super) struct Row {
    basic: Option<Variable>,
    /// Positive.
    denominator: IBig,
    /// The value of the right-hand side.
    numerator: IBig,
    /// Ordered by variable.
    entries: Vec<(Variable, IBig)>,
}

enum VariableStatus {
    Basic { row: u32 },
    NonBasic { value: IBig, rows: Vec<u32> },
}

impl Tableau {
    pub(super) fn add_variable(&mut self) -> Variable {
        self.statuses.push(VariableStatus::NonBasic { value: IBig::ZERO, rows: Vec::new() });
        Variable(self.statuses.len() as u32 - 1)
    }

    /// A basic variable that equals the sum, and the steps it took.
    pub(super) fn add_row(&mut self, summands: &[(Variable, IBig)]) -> (Variable, u64) {
        let (basic, index) = (Variable(self.statuses.len() as u32), self.rows.len() as u32);
        let mut denominator = IBig::ONE;
        for (variable, _) in summands {
            let own = self.value(*variable).1;
            denominator *= own / gcd(&denominator, own);
        }
        let (mut entries, mut numerator) = (Vec::new(), IBig::ZERO);
        for (variable, coefficient) in summands {
            let (value, own) = self.value(*variable);
            let factor = coefficient * &denominator / own;
            numerator += value * &factor;
            match self.row(*variable) {
                Some(row) => entries.extend(row.iter().map(|(other, k)| (*other, k * &factor))),
                None => entries.push((*variable, factor)),
            }
        }
        let steps = 2 * entries.len() as u64 * cost(&denominator);
        let entries = Linear::new(entries, IBig::ZERO).summands;
        let mut row = Row { basic: Some(basic), denominator, numerator, entries };
        row.reduce();
        row.entries.iter().for_each(|(variable, _)| self.column_mut(*variable).push(index));
        self.rows.push(row);
        self.statuses.push(VariableStatus::Basic { row: index });
        (basic, steps)
    }

    /// The numerator and the positive denominator of a variable's value.
    pub(super) fn value(&self, variable: Variable) -> (&IBig, &IBig) {
        static ONE: IBig = IBig::ONE;
        match &self.statuses[variable.index()] {
            VariableStatus::NonBasic { value, .. } => (value, &ONE),
            VariableStatus::Basic { row } => {
                let row = &self.rows[*row as usize];
                (&row.numerator, &row.denominator)
            }
        }
    }

    pub(super) fn compare(&self, variable: Variable, other: &IBig) -> Ordering {
        match self.value(variable) {
            (value, denominator) if denominator.is_one() => value.cmp(other),
            (numerator, denominator) => numerator.cmp(&(other * denominator)),
        }
    }

    /// The right-hand side of a basic variable.
    pub(super) fn row(&self, variable: Variable) -> Option<&[(Variable, IBig)]> {
        let VariableStatus::Basic { row } = self.statuses[variable.index()] else { return None };
        Some(&self.rows[row as usize].entries)
    }

    /// The basic variables that depend on `variable`.
    pub(super) fn dependents(&self, variable: Variable) -> impl Iterator<Item = Variable> {
        self.column(variable).iter().filter_map(|row| self.rows[*row as usize].basic)
    }

    pub(super) fn column(&self, variable: Variable) -> &[u32] {
        match &self.statuses[variable.index()] {
            VariableStatus::NonBasic { rows, .. } => rows,
            VariableStatus::Basic { .. } => &[],
        }
    }

    /// Moves a non-basic variable, and the basic ones with it.
    pub(super) fn update(&mut self, variable: Variable, target: &IBig) {
        let VariableStatus::NonBasic { value, rows } = &mut self.statuses[variable.index()] else {
            return;
        };
        let change = target - std::mem::replace(value, target.clone());
        for row in rows {
            let row = &mut self.rows[*row as usize];
            row.numerator += &row.entries[row.position(variable)].1 * &change;
        }
    }

    /// Makes `leaving` non-basic with the value `target`, in exchange for a variable of its row.
    /// The result is the steps it took.
    pub(super) fn pivot(&mut self, leaving: Variable, entering: Variable, target: IBig) -> u64 {
        let VariableStatus::Basic { row: index } = self.statuses[leaving.index()] else {
            unreachable!("only a basic variable leaves");
        };
        let VariableStatus::NonBasic { value: old_value, rows } = std::mem::replace(
            &mut self.statuses[entering.index()],
            VariableStatus::Basic { row: index },
        ) else {
            unreachable!("only a non-basic variable enters");
        };
        let mut solved = std::mem::take(&mut self.rows[index as usize]);
        let coefficient = solved.take(entering, &old_value);
        let position = solved.entries.partition_point(|(variable, _)| *variable < leaving);
        solved.numerator -= &solved.denominator * &target;
        solved.entries.insert(position, (leaving, -&solved.denominator));
        if !is_negative(&coefficient) {
            solved.entries.iter_mut().for_each(|(_, k)| *k = -std::mem::take(k));
            solved.numerator = -solved.numerator;
        }
        (solved.basic, solved.denominator) = (Some(entering), magnitude(&coefficient));
        self.statuses[leaving.index()] =
            VariableStatus::NonBasic { value: target, rows: vec![index] };
        let mut steps = solved.entries.len() as u64;
        for other in rows.into_iter().filter(|other| *other != index) {
            let mut row = std::mem::take(&mut self.rows[other as usize]);
            let coefficient = row.take(entering, &old_value);
            steps += self.substitute(&mut row, other, &coefficient, &solved);
            self.rows[other as usize] = row;
        }
        self.rows[index as usize] = solved;
        steps
    }

    /// Adds `coefficient` times the value that `solved` defines to the right-hand side of `row`.
    fn substitute(&mut self, row: &mut Row, index: u32, coefficient: &IBig, solved: &Row) -> u64 {
        let common = gcd(coefficient, &solved.denominator);
        let (own_factor, factor) = (&solved.denominator / &common, coefficient / &common);
        if !own_factor.is_one() {
            row.numbers_mut().for_each(|number| *number *= &own_factor);
        }
        row.numerator += &solved.numerator * &factor;
        let capacity = row.entries.len() + solved.entries.len();
        let old = std::mem::replace(&mut row.entries, Vec::with_capacity(capacity));
        let mut old = old.into_iter().peekable();
        for (variable, k) in &solved.entries {
            while let Some(entry) = old.next_if(|(other, _)| other < variable) {
                row.entries.push(entry);
            }
            let mut sum = k * &factor;
            match old.next_if(|(other, _)| other == variable) {
                Some((_, present)) => sum += present,
                None => self.column_mut(*variable).push(index),
            }
            if sum.is_zero() {
                self.column_mut(*variable).retain(|other| *other != index);
            } else {
                row.entries.push((*variable, sum));
            }
        }
        row.entries.extend(old);
        let steps = 4 + capacity as u64 * cost(&row.denominator).max(cost(&factor));
        row.reduce();
        steps
    }

    fn column_mut(&mut self, variable: Variable) -> &mut Vec<u32> {
        match &mut self.statuses[variable.index()] {
            VariableStatus::NonBasic { rows, .. } => rows,
            VariableStatus::Basic { .. } => {
                unreachable!("a basic variable is in no right-hand side")
            }
        }
    }
}

impl Row {
    fn position(&self, variable: Variable) -> usize {
        self.entries.partition_point(|(other, _)| *other < variable)
    }

    /// Removes a variable whose value is `value`, and gives its coefficient.
    fn take(&mut self, variable: Variable, value: &IBig) -> IBig {
        let (_, coefficient) = self.entries.remove(self.position(variable));
        self.numerator -= &coefficient * value;
        coefficient
    }

    fn numbers_mut(&mut self) -> impl Iterator<Item = &mut IBig> {
        let coefficients = self.entries.iter_mut().map(|(_, coefficient)| coefficient);
        coefficients.chain([&mut self.denominator, &mut self.numerator])
    }

    fn reduce(&mut self) {
        let mut common = self.denominator.clone();
        for (_, coefficient) in &self.entries {
            if common.is_one() {
                return;
            }
            common = gcd(&common, &(coefficient % &common));
        }
        self.numbers_mut().for_each(|number| *number /= &common);
    }
}
