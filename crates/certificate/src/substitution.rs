//! Putting terms in the place of others, a few roots at a time.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Node, Term, Terms};
use lockstep_symbolic::{Operator, Theory};
use rustc_hash::FxHashMap;

/// The steps that rebuilding a term is worth.
const STEPS_PER_TERM: u64 = 5;

/// The images of some terms, and of every term that has been rebuilt over them.
#[derive(Clone, Default)]
pub struct Substitution {
    images: FxHashMap<Term, Term>,
}

impl Substitution {
    /// Gives images to some terms, in order. One that has an image keeps it, and so does false,
    /// which stands for an event that cannot happen.
    pub fn extend(&mut self, terms: &[Term], images: &[Term]) {
        for (&term, &image) in terms.iter().zip(images).filter(|(term, _)| **term != Term::FALSE) {
            self.images.entry(term).or_insert(image);
        }
    }

    /// The terms under `roots` that have no image yet, operands first.
    pub fn missing(&self, theory: &Theory, roots: &[Term]) -> Vec<Term> {
        theory.terms.subterms_where(roots, |term| !self.images.contains_key(&term))
    }

    /// The images of `roots`. Each term that is rebuilt on the way passes through `finish`.
    pub fn apply(
        &mut self,
        theory: &mut Theory,
        roots: &[Term],
        finish: &dyn Fn(&mut Theory, Term) -> Term,
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        let mut operands = Vec::new();
        for term in self.missing(theory, roots) {
            operands.clear();
            operands.extend(theory.terms.node(term).children().map(|child| self.images[&child]));
            if let (Some((Operator::Cell(_), _)), [array, index]) =
                (theory.application(term), &mut operands[..])
            {
                *array = skip_other_stores(&theory.terms, *array, *index);
            }
            let size = theory.size();
            let rebuilt = theory.rebuild(term, &operands);
            self.images.insert(term, finish(theory, rebuilt));
            budget.consume_steps(STEPS_PER_TERM * (1 + theory.size() - size))?;
        }
        Ok(roots.iter().map(|root| self.images[root]).collect())
    }
}

/// `array` without its last stores, as far as they are at other constants than the constant `index`.
/// A read would look past them too, but remembers its result for each.
fn skip_other_stores(terms: &Terms, mut array: Term, index: Term) -> Term {
    while let Node::Store(earlier, stored_index, _) = *terms.node(array)
        && stored_index != index
        && terms.as_int(stored_index).and(terms.as_int(index)).is_some()
    {
        array = earlier;
    }
    array
}
