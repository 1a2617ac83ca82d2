//! A sub-state as linear constraints on values that have names, for people to read.
//!
//! Each named value is solved for one of its atoms, and whatever can then be said without atoms is
//! reported. The result holds in every state of the sub-state, and may hold in more.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_domains::{Constraint, Dim, LinearExpression, Relation};

use crate::state::SubState;
use crate::term::{Term, Terms};

/// While solving, the value at position `n` is the dimension `FIRST_NAME + n`.
const FIRST_NAME: u32 = 1 << 31;

impl SubState {
    /// Constraints on some integers, in which `Dim(n)` is the one at position `n`. Later values are
    /// expressed by earlier ones.
    pub fn describe(&self, terms: &mut Terms<'_>, values: &[Term]) -> Vec<Constraint> {
        let mut names = Names::default();
        let mut atoms = BTreeSet::new();
        let mut found = Vec::new();
        for (position, &value) in values.iter().enumerate() {
            terms.consume_steps(8 + names.0.len());
            let expression = terms.expression(value);
            atoms.extend(expression.variables());
            let name = LinearExpression::from(Dim(FIRST_NAME + position as u32));
            let equation = expression.clone() - name.clone();
            if !names.solve(&equation) {
                // A value such as `2·x` cannot be solved for `x`, but what is known of it still counts.
                if names.reduce(&equation).variables().any(|dim| dim.0 < FIRST_NAME) {
                    let excluded_values = self.range(terms, &expression).excluded_values;
                    found.extend(
                        excluded_values
                            .into_iter()
                            .map(|excluded_value| Constraint::unequal(&name, excluded_value)),
                    );
                }
                found.push(Constraint::new(equation, Relation::Equal));
            }
        }
        let mut numeric = self.numeric.clone();
        numeric.retain(|dim| atoms.contains(&dim), &terms.budget);
        found.extend(numeric.constraints(&terms.budget));
        for (&direction, fact) in self.facts.iter() {
            let expression = terms.expression(direction);
            if expression.variables().all(|dim| atoms.contains(&dim)) {
                let implied = numeric.bounds(&expression, &terms.budget);
                if !implied.is_within(&fact.interval) {
                    found.extend(Constraint::within(&expression, &fact.interval));
                }
                let excluded_values = fact
                    .excluded_values
                    .iter()
                    .filter(|excluded_value| implied.contains(excluded_value));
                found.extend(excluded_values.map(|excluded_value| {
                    Constraint::unequal(&expression, excluded_value.clone())
                }));
            }
        }
        terms.consume_steps(8 * found.len());
        tightest(found.iter().filter_map(|constraint| {
            let named = names.reduce(constraint.expression());
            let is_named = named.variables().next().is_some_and(|first| first.0 >= FIRST_NAME);
            let named = is_named.then(|| named.renamed(|dim| Dim(dim.0 - FIRST_NAME)))?;
            Some(Constraint::new(named, constraint.relation()))
        }))
    }
}

/// Atoms, each in terms of names and of atoms that are not among them.
#[derive(Default)]
struct Names(BTreeMap<Dim, LinearExpression>);

impl Names {
    fn solve(&mut self, equation: &LinearExpression) -> bool {
        let equation = self.reduce(equation);
        let is_pivot =
            |summand: &&(Dim, IBig)| summand.0.0 < FIRST_NAME && (&summand.1).abs().is_one();
        let Some((atom, sign)) = equation.summands.iter().rfind(is_pivot) else { return false };
        let value = LinearExpression::from(*atom) - equation.clone() * sign.clone();
        let solved = Self(BTreeMap::from([(*atom, value.clone())]));
        for earlier in self.0.values_mut().filter(|solution| solution.coefficient(*atom).is_some())
        {
            *earlier = solved.reduce(earlier);
        }
        self.0.insert(*atom, value);
        true
    }

    fn reduce(&self, expression: &LinearExpression) -> LinearExpression {
        expression.summands.iter().fold(expression.clone(), |sum, (dim, factor)| {
            match self.0.get(dim) {
                Some(value) => sum + (value.clone() - *dim) * factor.clone(),
                None => sum,
            }
        })
    }
}

/// The constraints in order, with only the tightest inequality in each direction.
fn tightest(constraints: impl Iterator<Item = Constraint>) -> Vec<Constraint> {
    let mut sorted: Vec<_> = constraints.collect::<BTreeSet<_>>().into_iter().collect();
    sorted.reverse();
    sorted.dedup_by(|weaker, retained| {
        [&*weaker, &*retained]
            .iter()
            .all(|constraint| constraint.relation() == Relation::LessOrEqual)
            && weaker.expression().summands == retained.expression().summands
    });
    sorted.reverse();
    sorted
}
