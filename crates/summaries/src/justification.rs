//! Why a model satisfies a formula: the branches that it takes and the atoms that it needs.
//!
//! A merged summary holds all its paths in one term. A justification picks out the one path that a
//! model follows, which gives back the paper's path summary: a condition, and values with no `ite`.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Evaluator, Model, Node, Rounding, Sort, Term};
use lockstep_symbolic::{Operator, Theory};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;

/// A remainder by at least this much is a wrap, and reads better as a case split.
const MIN_WRAP_MODULUS: u32 = 256;
/// A wrap that can have more cases than this stays a remainder.
const MAX_CASE_COUNT: u32 = 3;

/// The part of some terms that decides their values in a model.
#[derive(Default)]
pub(crate) struct Justification {
    /// The uninterpreted applications that it rests on, apart from reads of input memory.
    pub(crate) applications: Vec<Term>,
    /// Every term that it visits, operands first.
    pub(crate) visited: Vec<Term>,
    /// The comparisons that it needs, each with its truth value.
    atoms: Vec<(Term, bool)>,
    choices: FxHashMap<Term, Choice>,
}

enum Choice {
    Branch(Term),
    /// The quotient of a wrap.
    Period(IBig),
}

/// One path through the terms of a justification.
pub(crate) struct Path {
    /// Comparisons, or their negations, that hold in the model and have no `ite` in them.
    pub(crate) conditions: Vec<Term>,
    values: FxHashMap<Term, Term>,
}

impl Path {
    /// What a justified integer term is on this path.
    pub(crate) fn value(&self, term: Term) -> Term {
        self.values[&term]
    }
}

/// For each term of the arena, whether an uninterpreted application lies within it.
#[derive(Default)]
pub(crate) struct Taint(FxHashMap<Term, bool>);

impl Taint {
    fn of(&mut self, theory: &Theory, root: Term) -> bool {
        for term in theory.terms.subterms_where(&[root], |term| !self.0.contains_key(&term)) {
            let below = theory.terms.node(term).children().any(|child| self.0[&child]);
            self.0.insert(term, below || is_uninterpreted(theory, term));
        }
        self.0[&root]
    }
}

fn is_uninterpreted(theory: &Theory, term: Term) -> bool {
    theory.application(term).is_some_and(|(operator, _)| !matches!(operator, Operator::Cell(_)))
}

impl Analysis<'_> {
    /// What decides the values of `roots` in a model, with as little uninterpreted as it can find.
    pub(crate) fn justify(
        &mut self,
        model: &Model,
        roots: &[Term],
        budget: &Budget,
    ) -> Result<Justification, Exhausted> {
        let (theory, taint) = (&self.symbolic.theory, &mut self.taint);
        let (terms, mut values) = (&theory.terms, model.evaluator(&theory.terms));
        let (mut found, mut seen) = (Justification::default(), FxHashSet::default());
        let mut pending = roots.to_vec();
        for &root in roots {
            values.try_value(root, budget)?;
        }
        while let Some(term) = pending.pop() {
            if !seen.insert(term) {
                continue;
            }
            budget.consume_steps(4)?;
            found.visited.push(term);
            found.applications.extend(is_uninterpreted(theory, term).then_some(term));
            match terms.node(term) {
                Node::And(conjuncts) if !values.holds(term) => {
                    let reasons =
                        conjuncts.iter().copied().filter(|&conjunct| !values.holds(conjunct));
                    pending.extend(
                        reasons.min_by_key(|reason| {
                            (taint.of(theory, *reason), !seen.contains(reason))
                        }),
                    );
                }
                &Node::Ite(condition, then, otherwise) => {
                    let branch = if values.holds(condition) { then } else { otherwise };
                    found.choices.insert(term, Choice::Branch(branch));
                    pending.extend([condition, branch]);
                }
                node => {
                    if let Node::NonPositive(_) | Node::IsZero(_) = node {
                        found.atoms.push((term, values.holds(term)));
                    }
                    found.choices.extend(
                        period(theory, &mut values, node)
                            .map(|period| (term, Choice::Period(period))),
                    );
                    pending.extend(node.children());
                }
            }
        }
        found.visited.sort_unstable();
        found.applications.sort_unstable();
        Ok(found)
    }
}

/// Which of its few cases a wrap takes.
fn period(theory: &Theory, values: &mut Evaluator<'_>, node: &Node) -> Option<IBig> {
    let (Node::Remainder(Rounding::Floor, value, modulus)
    | Node::Quotient(Rounding::Floor, value, modulus)) = *node
    else {
        return None;
    };
    let (modulus, bounds) = (theory.terms.as_int(modulus)?, theory.terms.bounds(value));
    let width = bounds.hi.as_ref()? - bounds.lo.as_ref()?;
    let is_wrap = *modulus >= IBig::from(MIN_WRAP_MODULUS) && width < modulus * MAX_CASE_COUNT;
    is_wrap.then(|| dashu_int::ops::DivEuclid::div_euclid(values.int(value), modulus))
}

impl Justification {
    /// The terms with every choice made.
    pub(crate) fn path(&self, theory: &mut Theory) -> Path {
        let mut path = Path { conditions: Vec::new(), values: FxHashMap::default() };
        for &term in &self.visited {
            let node = theory.terms.node(term).clone();
            let value = match (self.choices.get(&term), &node) {
                (Some(Choice::Branch(branch)), _) => path.value(*branch),
                (
                    Some(Choice::Period(period)),
                    &(Node::Remainder(_, value, modulus) | Node::Quotient(_, value, modulus)),
                ) => {
                    let terms = &mut theory.terms;
                    let period = terms.int(period.clone());
                    let start = terms.mul(period, modulus);
                    let rest = terms.sub(path.value(value), start);
                    path.conditions.extend([terms.le(Term::ZERO, rest), terms.lt(rest, modulus)]);
                    if let Node::Quotient(..) = node { period } else { rest }
                }
                (_, Node::And(_) | Node::Not(_)) => term,
                (_, Node::Equal(a, _)) if theory.terms.sort(*a) == Sort::Bool => term,
                _ => {
                    let operands: Vec<_> = node.children().map(|child| path.value(child)).collect();
                    theory.rebuild(term, &operands)
                }
            };
            path.values.insert(term, value);
        }
        for &(atom, holds) in &self.atoms {
            let atom = path.value(atom);
            path.conditions.push(if holds { atom } else { theory.terms.not(atom) });
        }
        path.conditions.retain(|&condition| condition != Term::TRUE);
        path
    }
}
