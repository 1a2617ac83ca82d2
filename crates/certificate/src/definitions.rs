//! Variables that a query defines by other variables, as an invariant does. Substituting them first
//! makes what two loops do in step the same terms, and spares the solver its theory of arrays.

use std::collections::BTreeMap;

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Model, Node, Sort, Term, Terms};

/// The steps that rewriting one term costs.
const STEPS_PER_TERM: u64 = 6;

/// The image of each eliminated variable. No image mentions an eliminated variable.
#[derive(Default)]
pub(crate) struct Definitions(BTreeMap<Term, Term>);

impl Definitions {
    /// Collects the definitions among the conjuncts of `formulas`.
    pub(crate) fn find(
        terms: &mut Terms,
        formulas: &[Term],
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let (mut definitions, mut pending) = (Self::default(), formulas.to_vec());
        while let Some(conjunct) = pending.pop() {
            if let Node::And(conjuncts) = terms.node(conjunct) {
                pending.extend(conjuncts);
            } else if solve_equality(terms, conjunct).is_some()
                && let equality = definitions.substitute(terms, &[conjunct], budget)?[0]
                && let Some((variable, image)) = solve_equality(terms, equality)
            {
                let latest = Self(BTreeMap::from([(variable, image)]));
                for earlier in definitions.0.values_mut() {
                    *earlier = latest.substitute(terms, &[*earlier], budget)?[0];
                }
                definitions.0.extend(latest.0);
            }
        }
        Ok(definitions)
    }

    /// Formulas without the eliminated variables, which have a model exactly if `formulas` do.
    pub(crate) fn eliminate(
        &self,
        terms: &mut Terms,
        formulas: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        let mut formulas = self.substitute(terms, formulas, budget)?;
        for (&variable, &image) in &self.0 {
            if terms.sort(variable) == Sort::Int {
                let bounds = terms.bounds(variable).clone();
                formulas.push(terms.within(image, &bounds));
            }
        }
        Ok(formulas)
    }

    /// `roots` with each eliminated variable replaced by its image.
    pub(crate) fn substitute(
        &self,
        terms: &mut Terms,
        roots: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        if self.0.is_empty() {
            Ok(roots.to_vec())
        } else {
            rewrite(terms, roots, |_, term| self.0.get(&term).copied(), budget)
        }
    }

    /// Extends `model` to the eliminated variables.
    pub(crate) fn restore(&self, terms: &Terms, mut model: Model) -> Model {
        for (&variable, &image) in &self.0 {
            let value = model.evaluator(terms).value(image);
            model.set_value(variable, value);
        }
        model
    }
}

/// [`Terms::rewrite`], with its steps counted. It uses no identity of an uninterpreted function, so
/// another solver can confirm the result from the original.
pub(crate) fn rewrite(
    terms: &mut Terms,
    roots: &[Term],
    mut replace: impl FnMut(&mut Terms, Term) -> Option<Term>,
    budget: &Budget,
) -> Result<Vec<Term>, Exhausted> {
    let mut term_count = 0;
    let images = terms.rewrite(roots, |terms, term| {
        term_count += 1;
        replace(terms, term)
    });
    budget.consume_steps(STEPS_PER_TERM * term_count).map(|()| images)
}

/// The latest variable that `equality` defines by other variables, with its definition.
fn solve_equality(terms: &mut Terms, equality: Term) -> Option<(Term, Term)> {
    let is_variable = |term: Term| matches!(terms.node(term), Node::Variable(_));
    match *terms.node(equality) {
        Node::Equal(left, right) if is_variable(left) && is_variable(right) => {
            Some((left.max(right), left.min(right)))
        }
        Node::IsZero(sum) => {
            let summands = terms.linear(sum).summands;
            let (variable, sign) = summands.iter().rfind(|(_, factor)| factor.abs().is_one())?;
            let is_affine = summands.iter().all(|summand| is_variable(summand.0));
            is_affine.then(|| {
                (*variable, terms.weighted_sum([(*variable, IBig::ONE), (sum, -sign)], IBig::ZERO))
            })
        }
        _ => None,
    }
}
