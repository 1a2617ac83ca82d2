//! Walks over terms. None recurses, since a term may be far deeper than the stack.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Node, Term, Terms};

impl Terms {
    /// The direct subterms, from left to right.
    pub fn children(&self, term: Term) -> Vec<Term> {
        self.node(term).children().collect()
    }

    /// The roots and all terms below them, each once, children first.
    pub fn subterms(&self, roots: &[Term]) -> Vec<Term> {
        self.subterms_where(roots, |_| true)
    }

    /// Like [`subterms`](Self::subterms), but leaves out, and does not look below, unwanted terms.
    pub fn subterms_where(&self, roots: &[Term], should_visit: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut is_new = |term: &Term| should_visit(*term) && seen.insert(*term);
        let mut found: Vec<Term> = roots.iter().copied().filter(&mut is_new).collect();
        let mut visited = 0;
        while let Some(&term) = found.get(visited) {
            found.extend(self.node(term).children().filter(&mut is_new));
            visited += 1;
        }
        found.sort_unstable();
        found
    }

    /// Rebuilds `roots` from the bottom up. Each term is rebuilt once from its rewritten children,
    /// and then offered to `replace`.
    ///
    /// Terms were simplified using the bounds of their variables and functions. So the result means
    /// the same as substitution only where each replacement lies within the bounds it replaces.
    pub fn rewrite(
        &mut self,
        roots: &[Term],
        mut replace: impl FnMut(&mut Terms, Term) -> Option<Term>,
    ) -> Vec<Term> {
        let mut images: FxHashMap<Term, Term> = FxHashMap::default();
        for term in self.subterms(roots) {
            let rebuilt = self.rebuild(term, |child| images[&child]);
            images.insert(term, replace(self, rebuilt).unwrap_or(rebuilt));
        }
        roots.iter().map(|root| images[root]).collect()
    }

    /// `term` with each direct subterm replaced by its image, simplified.
    pub fn rebuild(&mut self, term: Term, image: impl Fn(Term) -> Term) -> Term {
        if self.node(term).children().all(|child| image(child) == child) {
            return term;
        }
        let images = |terms: &[Term]| terms.iter().map(|term| image(*term)).collect::<Vec<_>>();
        match self.node(term).clone() {
            Node::Bool(_) | Node::Int(_) | Node::Variable(_) => term,
            Node::Sum(linear) => {
                let summands = linear.summands.into_iter().map(|(term, k)| (image(term), k));
                self.weighted_sum(summands, linear.constant)
            }
            Node::Product(factors) => {
                factors.iter().fold(Term::ONE, |product, factor| self.mul(product, image(*factor)))
            }
            Node::Quotient(rounding, a, b) => self.quotient(rounding, image(a), image(b)),
            Node::Remainder(rounding, a, b) => self.remainder(rounding, image(a), image(b)),
            Node::Bitwise(op, bits, a, b) => self.bitwise(op, bits, image(a), image(b)),
            Node::Ite(condition, a, b) => self.ite(image(condition), image(a), image(b)),
            Node::NonPositive(a) => self.le(image(a), Term::ZERO),
            Node::IsZero(a) => self.eq(image(a), Term::ZERO),
            Node::Equal(a, b) => self.eq(image(a), image(b)),
            Node::Not(a) => self.not(image(a)),
            Node::And(conjuncts) => self.all(images(&conjuncts)),
            Node::Apply(function, arguments) => self.apply(function, &images(&arguments)),
            Node::Select(array, index) => self.select(image(array), image(index)),
            Node::Store(array, index, value) => {
                self.store(image(array), image(index), image(value))
            }
            Node::ConstantArray(value) => self.constant_array(image(value)),
        }
    }
}
