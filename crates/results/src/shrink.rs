//! Makes a witness simpler by trying small changes, as QuickCheck does with a failing test
//! (Claessen and Hughes, 2000). Nothing here knows what the code does: a replay checks each change.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Datum, FloatType, Inputs, Pair, Shape};

use crate::data::{self, Role, ValueShape};
use crate::effects::{count_written_cells, remove_written_cell};
use crate::stdin::shrink_text;

/// Proposes ever simpler forms of `calls`. `accept` says whether one is a simpler witness.
pub(crate) fn shrink(
    pair: &Pair,
    initial: &[Option<Datum>],
    calls: Vec<Inputs>,
    budget: &Budget<'_>,
    accept: &mut dyn FnMut(&[Inputs]) -> bool,
) {
    let best = calls.iter().map(|call| data::normalised(pair, call)).collect();
    let mut shrinker = Shrinker { pair, initial, best, budget, accept, accepted: 0 };
    while shrinker.pass() == Ok(true) {}
}

struct Shrinker<'a, 'b> {
    pair: &'a Pair,
    initial: &'a [Option<Datum>],
    best: Vec<Inputs>,
    budget: &'a Budget<'b>,
    accept: &'a mut dyn FnMut(&[Inputs]) -> bool,
    accepted: u64,
}

impl Shrinker<'_, '_> {
    /// Tries every kind of change, and says whether any helped.
    fn pass(&mut self) -> Result<bool, Exhausted> {
        let before = self.accepted;
        self.drop_calls()?;
        if self.pair.reads_stdin() {
            shrink_text(self.best[0].stdin.clone(), &mut |text| {
                self.propose(&|_, calls| calls[0].stdin = text.to_vec())
            })?;
        }
        self.drop_external_results()?;
        // First the changes that remove a lot, so that no time goes into values that do not matter.
        self.replace_each_value(&|shrinker, datum, value_shape, role| {
            shrinker.blanks(datum, value_shape, role)
        })?;
        while self.propose(&|pair, calls| map_integers(pair, calls, &|integer| integer / 2))? {}
        self.replace_repeated_integers()?;
        self.replace_each_value(&|_, datum, value_shape, role| {
            neighbours(datum, value_shape, role)
        })?;
        Ok(self.accepted > before)
    }

    fn propose(&mut self, change: &dyn Fn(&Pair, &mut Vec<Inputs>)) -> Result<bool, Exhausted> {
        let mut candidate = self.best.clone();
        change(self.pair, &mut candidate);
        let mut values = 0;
        data::walk(self.pair, &mut candidate, &mut |_, _, _| values += 1);
        self.budget.consume_steps(8 + 2 * values + candidate[0].stdin.len() as u64 / 4)?;
        let is_simpler = (self.accept)(&candidate);
        if is_simpler {
            self.best = candidate.iter().map(|call| data::normalised(self.pair, call)).collect();
            self.accepted += 1;
        }
        Ok(is_simpler)
    }

    /// Takes the first of some changes that helps.
    fn propose_any<T>(
        &mut self,
        choices: Vec<T>,
        change: &dyn Fn(&Pair, &mut Vec<Inputs>, &T),
    ) -> Result<bool, Exhausted> {
        for choice in &choices {
            if self.propose(&|pair, calls| change(pair, calls, choice))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn drop_calls(&mut self) -> Result<(), Exhausted> {
        for call in (0..self.best.len() - 1).rev() {
            self.propose(&|_, calls| drop(calls.remove(call)))?;
        }
        Ok(())
    }

    fn drop_external_results(&mut self) -> Result<(), Exhausted> {
        for call in 0..self.best.len() {
            for result in (0..self.best[call].externals.len()).rev() {
                if self.propose(&|_, calls| drop(calls[call].externals.remove(result)))? {
                    continue;
                }
                if !self.best[call].externals[result].stores.is_empty() {
                    self.propose(&|_, calls| calls[call].externals[result].stores.clear())?;
                }
                self.propose(&|_, calls| calls[call].externals[result].writes.clear())?;
                for cell in (0..count_written_cells(&self.best[call].externals[result])).rev() {
                    self.propose(&|_, calls| {
                        remove_written_cell(&mut calls[call].externals[result], cell)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Goes through the values in order, and stays with each for as long as a replacement helps.
    fn replace_each_value(
        &mut self,
        replacements: &dyn Fn(&Self, &Datum, ValueShape<'_>, Role) -> Vec<Datum>,
    ) -> Result<(), Exhausted> {
        let mut position = 0;
        loop {
            let mut choices = None;
            with_value(
                self.pair,
                &mut self.best.clone(),
                position,
                &mut |datum, value_shape, role| {
                    choices = Some(replacements(self, datum, value_shape, role));
                },
            );
            let Some(choices) = choices else { return Ok(()) };
            self.budget.consume_steps(4 + position as u64 + choices.len() as u64)?;
            let has_changed = self.propose_any(choices, &|pair, calls, choice| {
                with_value(pair, calls, position, &mut |datum, _, _| datum.clone_from(choice));
            })?;
            position += usize::from(!has_changed);
        }
    }

    /// What a value could be if it played no part.
    fn blanks(&self, datum: &Datum, value_shape: ValueShape<'_>, role: Role) -> Vec<Datum> {
        let mut blanks = Vec::new();
        if let Role::Input(input) = role {
            blanks.extend(self.initial[input].clone());
            if value_shape.may_be_null() {
                blanks.push(Datum::Elements(BTreeMap::new()));
            }
        }
        if datum.is_alias() && role == Role::Other {
            blanks.push(Datum::Elements(BTreeMap::new()));
        }
        // Zeroing an aggregate would write more of it, not less.
        if role != Role::Written || !matches!(datum, Datum::Elements(_) | Datum::Fields(_)) {
            blanks.push(Datum::Zero);
        }
        if let Datum::Elements(cells) = datum
            && let Some(middle) = cells.keys().nth(cells.len() / 2).filter(|_| cells.len() > 2)
        {
            let mut front = cells.clone();
            let back = front.split_off(middle);
            blanks.extend([front, back].map(Datum::Elements));
        }
        blanks.retain(|blank| blank != datum);
        blanks
    }

    /// Changes all the locations that hold one integer at once, indices too, as they may have to
    /// agree.
    fn replace_repeated_integers(&mut self) -> Result<(), Exhausted> {
        let (mut seen, mut repeated) = (BTreeSet::new(), BTreeSet::new());
        data::walk(self.pair, &mut self.best, &mut |datum, _, _| {
            let integers = match datum {
                Datum::Int(integer) => vec![integer.clone()],
                Datum::Elements(cells) => cells.keys().map(|&index| index.into()).collect(),
                _ => Vec::new(),
            };
            repeated.extend(integers.into_iter().filter(|integer| !seen.insert(integer.clone())));
        });
        for from in repeated {
            let mut choices = smaller_integers(&from);
            choices.push(b'a'.into());
            self.propose_any(choices, &|pair, calls, to| {
                map_integers(pair, calls, &|integer| {
                    if *integer == from { to } else { integer }.clone()
                });
                if let (Ok(from), Ok(to)) = (i64::try_from(&from), i64::try_from(to)) {
                    data::walk(pair, calls, &mut |datum, _, _| move_cell(datum, from, to));
                }
            })?;
        }
        Ok(())
    }
}

fn with_value<'p>(
    pair: &'p Pair,
    calls: &mut [Inputs],
    position: usize,
    visit: &mut dyn FnMut(&mut Datum, ValueShape<'p>, Role),
) {
    let mut count = 0;
    data::walk(pair, calls, &mut |datum, value_shape, role| {
        if count == position {
            visit(datum, value_shape, role);
        }
        count += 1;
    });
}

fn map_integers(pair: &Pair, calls: &mut [Inputs], map: &dyn Fn(&IBig) -> IBig) {
    data::walk(pair, calls, &mut |datum, _, _| {
        if let Datum::Int(integer) = datum {
            *integer = map(integer);
        }
    });
}

fn move_cell(datum: &mut Datum, from: i64, to: i64) {
    if let Datum::Elements(cells) = datum
        && let Some(cell) = cells.remove(&from)
    {
        cells.insert(to, cell);
    }
}

/// Values like this one that may be simpler, the simplest first.
fn neighbours(datum: &Datum, value_shape: ValueShape<'_>, role: Role) -> Vec<Datum> {
    match datum {
        Datum::Int(_) if role == Role::Character => {
            b"abcz 01A".iter().map(|&code| Datum::Int(code.into())).collect()
        }
        Datum::Int(integer) => smaller_integers(integer).into_iter().map(Datum::Int).collect(),
        Datum::Float(float) => {
            let ty =
                if let Shape::Float(ty) = value_shape.shape() { *ty } else { FloatType::Double };
            rounder_floats(*float)
                .into_iter()
                .map(|rounded| Datum::Float(ty.round(rounded)))
                .collect()
        }
        Datum::Elements(cells) => {
            let closing_up = |&gap: &i64| {
                let retained = cells.iter().filter(|&(&index, _)| index != gap);
                let moved =
                    retained.map(|(&index, cell)| (index - i64::from(index > gap), cell.clone()));
                Datum::Elements(moved.collect())
            };
            let first = cells.keys().next().copied().filter(|&first| first != 0);
            let from_zero = first.map(|first| {
                Datum::Elements(cells.iter().map(|(at, cell)| (at - first, cell.clone())).collect())
            });
            let gaps: BTreeSet<i64> = cells.keys().take(16).flat_map(|&at| [at - 1, at]).collect();
            let shorter = gaps.range(0..).map(closing_up);
            from_zero.into_iter().chain(shorter).chain(tails(datum, value_shape)).collect()
        }
        Datum::Alias { target, offset } => {
            let offsets = [0, 1, -1, offset - offset.signum()];
            offsets.map(|offset| Datum::Alias { target: target.clone(), offset }).into()
        }
        Datum::Zero | Datum::Fields(_) => Vec::new(),
    }
}

/// The pointers of the same shape inside a pointer's object, such as the rest of a list.
fn tails(datum: &Datum, value_shape: ValueShape<'_>) -> Vec<Datum> {
    let mut tails = Vec::new();
    data::walk_value(&mut datum.clone(), value_shape, Role::Other, &mut |inner, inner_shape, _| {
        if tails.len() < 4
            && inner_shape.may_be_null()
            && inner_shape.shape() == value_shape.shape()
        {
            tails.push(inner.clone());
        }
    });
    tails.into_iter().skip(1).collect()
}

/// A few small integers, and then a binary search from the half to the next one.
pub(crate) fn smaller_integers(integer: &IBig) -> Vec<IBig> {
    let mut smaller: Vec<IBig> = [0, 1, -1, 2, 3, -2, 4, 8, 10, 100].map(IBig::from).into();
    smaller.push(-integer);
    let mut distance = integer / 2u8;
    while !distance.is_zero() {
        smaller.push(integer - &distance);
        distance /= 2u8;
    }
    smaller
}

pub(crate) fn rounder_floats(float: f64) -> Vec<f64> {
    let mut rounder = vec![1.0, -1.0, 2.0, 3.0, -2.0, 0.5, 5.0, 10.0, 0.1, 100.0, 1e30, -1e30];
    let with_digits =
        |float: f64, decimals: usize| format!("{float:.decimals$e}").parse::<f64>().ok();
    let towards_one = [float.abs().sqrt().copysign(float), float / 10.0, float * 10.0, float / 2.0];
    rounder.extend(towards_one.into_iter().filter_map(|float| with_digits(float, 0)));
    rounder.extend(
        [0, 1, 2, 3, 5, 8, 12]
            .into_iter()
            .filter_map(|digit_count| with_digits(float, digit_count)),
    );
    rounder.push(-float);
    rounder
}
