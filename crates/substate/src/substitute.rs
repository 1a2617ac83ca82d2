//! Replacing subterms, and finding the symbols of a term. Terms can be as deep as a function is
//! long, so nothing here recurses.

use dashu_int::IBig;
use lockstep_domains::LinearExpression;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::state::SubState;
use crate::term::{Node, Term, Terms};

/// A simultaneous replacement of terms, which remembers the results that it has given.
pub(crate) struct Substitution<'a> {
    results: FxHashMap<Term, Term>,
    /// No older term is replaced, so none needs a visit.
    oldest: Term,
    /// The state in whose light rebuilt terms are simplified.
    context: Option<&'a SubState>,
}

impl<'a> Substitution<'a> {
    pub(crate) fn new(context: Option<&'a SubState>) -> Self {
        Self { results: FxHashMap::default(), oldest: Term(u32::MAX), context }
    }

    /// Adds a replacement. Terms that were already visited keep their results.
    pub(crate) fn insert(&mut self, from: Term, to: Term) {
        self.results.insert(from, to);
        self.oldest = self.oldest.min(from);
    }

    pub(crate) fn apply(&mut self, terms: &mut Terms<'_>, root: Term) -> Term {
        let mut pending = Vec::new();
        let mut next = self.result(root).is_none().then_some(root);
        while let Some(term) = next {
            let waiting = pending.len();
            pending.push(term);
            pending.extend(terms.operands(term).filter(|&operand| self.result(operand).is_none()));
            if pending.len() == waiting + 1 {
                pending.pop();
                if self.result(term).is_none() {
                    let rebuilt = self.rebuild(terms, term);
                    self.results.insert(term, rebuilt);
                }
            }
            next = pending.pop();
        }
        self.result(root).unwrap_or(root)
    }

    pub(crate) fn apply_to_expression(
        &mut self,
        terms: &mut Terms<'_>,
        expression: &LinearExpression,
    ) -> LinearExpression {
        let (mut sum, mut constant) = (Vec::new(), IBig::ZERO);
        for (atom, factor) in &expression.summands {
            let image = self.apply(terms, Term::of(*atom));
            let image = terms.expression(image) * factor.clone();
            sum.extend_from_slice(&image.summands);
            constant += &image.constant;
        }
        LinearExpression::new(sum, constant + &expression.constant)
    }

    fn result(&self, term: Term) -> Option<Term> {
        if term < self.oldest { Some(term) } else { self.results.get(&term).copied() }
    }

    /// A term whose operands all have their results.
    fn rebuild(&mut self, terms: &mut Terms<'_>, term: Term) -> Term {
        terms.consume_steps(1);
        if terms.operands(term).all(|operand| self.result(operand) == Some(operand)) {
            return term;
        }
        match terms.node(term).clone() {
            Node::Symbol(_) => term,
            Node::Linear(expression) => {
                let expression = self.apply_to_expression(terms, &expression);
                terms.linear(expression)
            }
            Node::Apply(operator, mut operands) => {
                operands
                    .iter_mut()
                    .for_each(|operand| *operand = self.result(*operand).unwrap_or(*operand));
                match self.context {
                    Some(state) => state.apply(terms, operator, &operands),
                    None => terms.apply(operator, &operands),
                }
            }
        }
    }
}

impl Terms<'_> {
    /// These terms, and all that they are made of.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<_> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&term) = found.get(next) {
            found.extend(self.operands(term).filter(|&operand| seen.insert(operand)));
            next += 1;
        }
        self.consume_steps(found.len());
        found
    }

    /// Whether `predicate` holds of every subterm of `root`. The search stops at those that are `known`.
    pub(crate) fn all_subterms(
        &self,
        root: Term,
        known: impl Fn(Term) -> bool,
        predicate: impl Fn(Term) -> bool,
    ) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
        while let Some(term) = pending.pop() {
            self.consume_steps(1);
            if !known(term) && seen.insert(term) {
                if !predicate(term) {
                    return false;
                }
                pending.extend(self.operands(term));
            }
        }
        true
    }
}
