//! Boolean structure, reduced to negation, conjunction, equivalence and choice.
//!
//! Unit propagation and factoring make the path conditions of two branches collapse at their join:
//! `(a and c) or (a and not c) = a`.

use super::{Node, Sort, Term, Terms};

/// A longer conjunction is not flattened into another, so that a chain takes linear space.
const MAX_FLATTENED: usize = 48;
/// The most passes of unit propagation over one conjunction.
const MAX_PASSES: usize = 32;

impl Terms {
    /// `not a`.
    pub fn not(&mut self, a: Term) -> Term {
        debug_assert_eq!(self.sort(a), Sort::Bool);
        match *self.node(a) {
            Node::Bool(value) => self.bool(!value),
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(a)),
        }
    }

    /// `a and b`.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::TRUE, other) | (other, Term::TRUE) => other,
            _ => self.all([a, b]),
        }
    }

    /// `a or b`.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::FALSE, other) | (other, Term::FALSE) => other,
            _ => self.any([a, b]),
        }
    }

    /// `not a or b`.
    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        self.or(not_a, b)
    }

    /// The disjunction, false if there are none.
    pub fn any(&mut self, disjuncts: impl IntoIterator<Item = Term>) -> Term {
        let negated: Vec<Term> = disjuncts.into_iter().map(|term| self.not(term)).collect();
        let none = self.conjoin(negated);
        self.not(none)
    }

    /// The conjunction, true if there are none.
    pub fn all(&mut self, conjuncts: impl IntoIterator<Item = Term>) -> Term {
        self.conjoin(conjuncts.into_iter().collect())
    }

    pub(super) fn iff(&mut self, a: Term, b: Term) -> Term {
        let ((a, a_holds), (b, b_holds)) = (self.polarity(a), self.polarity(b));
        let same = match (a.min(b), a.max(b)) {
            _ if a == b => Term::TRUE,
            (Term::TRUE, other) => other,
            (a, b) => self.intern(Node::Equal(a, b)),
        };
        if a_holds == b_holds { same } else { self.not(same) }
    }

    /// `term` without a negation at the top, and whether it had none.
    pub(crate) fn polarity(&self, term: Term) -> (Term, bool) {
        match *self.node(term) {
            Node::Bool(value) => (Term::TRUE, value),
            Node::Not(inner) => (inner, false),
            _ => (term, true),
        }
    }

    pub(super) fn boolean_ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let opposite = self.not(condition);
        if then == Term::TRUE || then == condition {
            self.or(condition, otherwise)
        } else if then == Term::FALSE || then == opposite {
            self.and(opposite, otherwise)
        } else if otherwise == Term::TRUE || otherwise == opposite {
            self.or(opposite, then)
        } else if otherwise == Term::FALSE || otherwise == condition {
            self.and(condition, then)
        } else if self.negation(then) == Some(otherwise) {
            self.iff(condition, then)
        } else {
            self.intern(Node::Ite(condition, then, otherwise))
        }
    }

    fn conjoin(&mut self, mut conjuncts: Vec<Term>) -> Term {
        for pass in 0.. {
            if let [only] = conjuncts[..] {
                return only;
            }
            let mut flat = Vec::with_capacity(conjuncts.len());
            for conjunct in &conjuncts {
                debug_assert_eq!(self.sort(*conjunct), Sort::Bool);
                match self.conjuncts(conjunct) {
                    inner if inner.len() <= MAX_FLATTENED => flat.extend(inner),
                    _ => flat.push(*conjunct),
                }
            }
            flat.retain(|conjunct| *conjunct != Term::TRUE);
            flat.sort();
            flat.dedup();
            let known = Known::new(self, &flat);
            if flat.iter().any(|&conjunct| {
                conjunct == Term::FALSE
                    || matches!(*self.node(conjunct), Node::Not(inner) if known.holds(inner))
            }) {
                return Term::FALSE;
            }
            let changes = if pass < MAX_PASSES { self.propagate_units(&known) } else { Vec::new() };
            conjuncts = flat;
            if changes.is_empty() {
                break;
            }
            changes.into_iter().for_each(|(position, simpler)| conjuncts[position] = simpler);
        }
        self.nested(|terms| terms.factor(&conjuncts)).unwrap_or_else(|| self.conjunction(conjuncts))
    }

    /// The clauses among the conjuncts that the others simplify, by position. A clause is only
    /// simplified by shallower conjuncts, so the changes cannot justify each other.
    fn propagate_units(&mut self, known: &Known<'_>) -> Vec<(usize, Term)> {
        let mut changes = Vec::new();
        for (position, &clause) in known.conjuncts.iter().enumerate() {
            let Node::Not(inner) = *self.node(clause) else { continue };
            let Node::And(parts) = self.node(inner) else { continue };
            if parts.iter().any(|&part| known.refutes(self, part)) {
                changes.push((position, Term::TRUE));
            } else if parts.iter().any(|&part| known.holds(part)) {
                let open = parts.iter().copied().filter(|&part| !known.holds(part)).collect();
                let rest = self.conjunction(open);
                changes.push((position, self.not(rest)));
            }
        }
        changes
    }

    /// `not (a and b) and not (a and c) = not (a and (b or c))`.
    fn factor(&mut self, clauses: &[Term]) -> Option<Term> {
        let mut cubes = Vec::new();
        for clause in clauses {
            let Node::Not(inner) = self.node(*clause) else { return None };
            cubes.push(self.conjuncts(inner));
        }
        if cubes.len() < 2 {
            return None;
        }
        // A conjunction that grew too long to flatten in one branch still shares its older parts.
        let shared = intersection(&cubes);
        let opened = |cube: &&[Term]| {
            let mut parts: Vec<Term> = Vec::new();
            for part in *cube {
                let is_shared = shared.binary_search(part).is_ok();
                parts.extend(if is_shared {
                    std::slice::from_ref(part)
                } else {
                    self.conjuncts(part)
                });
            }
            parts.sort();
            parts.dedup();
            parts
        };
        let cubes: Vec<Vec<Term>> = cubes.iter().map(opened).collect();
        let mut common = intersection(&cubes);
        if common.is_empty() {
            return None;
        }
        let is_own = |part: &&Term| common.binary_search(part).is_err();
        let rests: Vec<Vec<Term>> =
            cubes.iter().map(|cube| cube.iter().filter(is_own).copied().collect()).collect();
        let rests: Vec<Term> = rests.into_iter().map(|rest| self.conjunction(rest)).collect();
        let some_rest = self.any(rests);
        if some_rest == Term::TRUE {
            let common = self.conjunction(common);
            return Some(self.not(common));
        }
        common.push(some_rest);
        let some_cube = self.conjoin(common);
        Some(self.not(some_cube))
    }

    /// The negation of `term`, if it has been built.
    fn negation(&self, term: Term) -> Option<Term> {
        match *self.node(term) {
            Node::Not(inner) => Some(inner),
            _ => self.nodes.get_index_of(&Node::Not(term)).map(|index| Term(index as u32)),
        }
    }

    fn conjunction(&mut self, ordered: Vec<Term>) -> Term {
        match ordered[..] {
            [] => Term::TRUE,
            [only] => only,
            _ => self.intern(Node::And(ordered.into())),
        }
    }

    fn conjuncts<'a>(&'a self, term: &'a Term) -> &'a [Term] {
        match self.node(*term) {
            Node::And(conjuncts) => conjuncts,
            _ => std::slice::from_ref(term),
        }
    }
}

/// The terms that are in each of one or more ordered lists.
/// The ordered conjuncts of a conjunction. Each clause asks about each of its parts, and nearly all
/// are not there, so a filter answers first.
struct Known<'a> {
    conjuncts: &'a [Term],
    /// A bit for each conjunct, and for what it negates, by the low bits of their numbers.
    filter: [u64; 16],
}

impl<'a> Known<'a> {
    fn new(terms: &Terms, conjuncts: &'a [Term]) -> Self {
        let mut filter = [0; 16];
        for term in conjuncts.iter().flat_map(|&conjunct| [conjunct, terms.polarity(conjunct).0]) {
            filter[term.0 as usize / 64 % 16] |= 1 << (term.0 % 64);
        }
        Self { conjuncts, filter }
    }

    fn may_mention(&self, term: Term) -> bool {
        self.filter[term.0 as usize / 64 % 16] >> (term.0 % 64) & 1 == 1
    }

    fn holds(&self, term: Term) -> bool {
        self.may_mention(term) && self.conjuncts.binary_search(&term).is_ok()
    }

    fn refutes(&self, terms: &Terms, term: Term) -> bool {
        self.may_mention(terms.polarity(term).0)
            && terms.negation(term).is_some_and(|negation| self.holds(negation))
    }
}

fn intersection(lists: &[impl AsRef<[Term]>]) -> Vec<Term> {
    let is_common =
        |term: &&Term| lists[1..].iter().all(|l| l.as_ref().binary_search(term).is_ok());
    lists[0].as_ref().iter().filter(is_common).copied().collect()
}
