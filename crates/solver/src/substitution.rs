//! Simplification by what is asserted outright: definitions of variables, bounds on them, and
//! formulas that recur inside others.
//!
//! The simplified goal has a model exactly when the original does. Substitution lets the normal
//! forms do what search cannot, such as multiplying out a loop invariant.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::integer::magnitude;
use crate::{Interval, Linear, Model, Node, Sort, Term, Terms};

const MAX_PASSES: usize = 12;
/// The steps that rebuilding a term costs, and those for each of its children.
const STEPS_PER_TERM: u64 = 20;
const STEPS_PER_CHILD: u64 = 8;

pub(crate) struct Substitution {
    goal: Vec<Term>,
    /// The variables that are gone, each with its value in terms of those that were left then.
    definitions: Vec<(Term, Term)>,
}

impl Substitution {
    pub(crate) fn find(
        terms: &mut Terms,
        goal: &[Term],
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let mut found = Self { goal: conjuncts(terms, goal), definitions: Vec::new() };
        for _ in 0..MAX_PASSES {
            let mut images = found.solve_equalities(terms, budget)?;
            if images.is_empty() {
                images = found.narrow_bounds(terms);
            }
            let simpler = found.apply(terms, &images, budget)?;
            found.definitions.extend(images);
            if simpler == std::mem::replace(&mut found.goal, simpler.clone()) {
                break;
            }
        }
        Ok(found)
    }

    pub(crate) fn goal(&self) -> &[Term] {
        &self.goal
    }

    /// Extends a model of the simplified goal to the variables that are gone.
    pub(crate) fn restore(
        &self,
        terms: &Terms,
        mut model: Model,
        budget: &Budget,
    ) -> Result<Model, Exhausted> {
        for &(variable, image) in self.definitions.iter().rev() {
            let value = model.evaluator(terms).try_value(image, budget)?;
            model.set_value(variable, value);
        }
        Ok(model)
    }

    /// Definitions of variables, none of which occurs in any definition.
    fn solve_equalities(
        &self,
        terms: &mut Terms,
        budget: &Budget,
    ) -> Result<BTreeMap<Term, Term>, Exhausted> {
        let (mut images, mut used) = (BTreeMap::new(), FxHashSet::default());
        for &formula in &self.goal {
            for (variable, image) in solutions(terms, formula) {
                if images.contains_key(&variable) || used.contains(&variable) {
                    continue;
                }
                let inside = terms.subterms_where(&[image], |term| !used.contains(&term));
                budget.consume_steps(STEPS_PER_TERM + 2 * inside.len() as u64)?;
                if inside.iter().all(|term| *term != variable && !images.contains_key(term)) {
                    used.extend(inside);
                    images.insert(variable, image);
                    break;
                }
            }
        }
        Ok(images)
    }

    /// For each variable whose bounds are asserted to be tighter, a new one that has them built in.
    fn narrow_bounds(&self, terms: &mut Terms) -> BTreeMap<Term, Term> {
        let mut narrowed: BTreeMap<Term, Interval> = BTreeMap::new();
        for &formula in &self.goal {
            let (atom, holds) = terms.polarity(formula);
            let Node::NonPositive(sum) = *terms.node(atom) else { continue };
            let Linear { summands, constant } = terms.linear(sum);
            if let [(variable, factor)] = &summands[..]
                && factor.is_one()
                && terms.is_integer_variable(*variable)
            {
                let stated = match holds {
                    true => Interval::at_most(-constant),
                    false => Interval::at_least(IBig::ONE - constant),
                };
                let bounds = narrowed.entry(*variable).or_insert(terms.bounds(*variable).clone());
                *bounds = bounds.intersect(&stated);
            }
        }
        narrowed.retain(|_, bounds| !bounds.is_empty());
        let replace = |(variable, bounds): (Term, Interval)| match bounds.as_point() {
            Some(value) => (variable, terms.int(value.clone())),
            None => (variable, terms.variable("narrowed", Sort::Int, bounds)),
        };
        narrowed.into_iter().map(replace).collect()
    }

    /// The goal with variables replaced, and each of its formulas taken as true inside the others.
    fn apply(
        &self,
        terms: &mut Terms,
        images: &BTreeMap<Term, Term>,
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        // Facts are only used once no variable is replaced, since a definition must stay as it is.
        let facts = self.goal.iter().filter(|_| images.is_empty());
        let facts: FxHashMap<Term, bool> = facts.map(|formula| terms.polarity(*formula)).collect();
        let mut rebuilt: FxHashMap<Term, Term> = FxHashMap::default();
        for term in terms.subterms(&self.goal) {
            consume_rebuild_steps(terms, term, budget)?;
            let image = images.get(&term).copied().unwrap_or_else(|| {
                terms.rebuild(term, |child| match facts.get(&child) {
                    Some(&holds) => {
                        if holds {
                            Term::TRUE
                        } else {
                            Term::FALSE
                        }
                    }
                    None => rebuilt[&child],
                })
            });
            rebuilt.insert(term, image);
        }
        let mut goal = Vec::new();
        for &formula in &self.goal {
            let (atom, holds) = terms.polarity(formula);
            let atom = rebuilt.get(&atom).copied().unwrap_or(atom);
            goal.push(if holds { atom } else { terms.not(atom) });
        }
        for (variable, image) in images {
            if terms.sort(*variable) == Sort::Int {
                let bounds = terms.bounds(*variable).clone();
                goal.push(terms.within(*image, &bounds));
            }
        }
        Ok(conjuncts(terms, &goal))
    }
}

pub(crate) fn consume_rebuild_steps(
    terms: &Terms,
    term: Term,
    budget: &Budget,
) -> Result<(), Exhausted> {
    budget.consume_steps(
        STEPS_PER_TERM + STEPS_PER_CHILD * terms.node(term).children().count() as u64,
    )
}

/// The ways to read `formula` as `variable = image`. The variable may occur in its image.
fn solutions(terms: &mut Terms, formula: Term) -> Vec<(Term, Term)> {
    const MAX_TRIED: usize = 4;
    let (atom, holds) = terms.polarity(formula);
    let mut solutions = match *terms.node(atom) {
        Node::Variable(_) => vec![(atom, terms.bool(holds))],
        Node::Equal(a, b) if holds => vec![(b, a), (a, b)],
        Node::IsZero(sum) if holds => {
            let sum = terms.linear(sum);
            let mut units = sum.summands.clone();
            units.retain(|(term, k)| terms.is_integer_variable(*term) && magnitude(k).is_one());
            let solve = |(variable, sign): (Term, IBig)| {
                (variable, terms.sum(Linear::from_term(variable).plus(&-sign, &sum)))
            };
            units.into_iter().rev().take(MAX_TRIED).map(solve).collect()
        }
        _ => Vec::new(),
    };
    solutions.retain(|(variable, _)| matches!(terms.node(*variable), Node::Variable(_)));
    solutions
}

/// The formulas with every conjunction taken apart: ordered, distinct, and none of them true.
fn conjuncts(terms: &Terms, formulas: &[Term]) -> Vec<Term> {
    let is_conjunction = |term: Term| matches!(terms.node(term), Node::And(_));
    let nested = terms.subterms_where(formulas, is_conjunction);
    let parts = nested.iter().flat_map(|conjunction| terms.node(*conjunction).children());
    let mut parts: Vec<Term> = parts.chain(formulas.iter().copied()).collect();
    parts.retain(|part| *part != Term::TRUE && !is_conjunction(*part));
    parts.sort_unstable();
    parts.dedup();
    parts
}
