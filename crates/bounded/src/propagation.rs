//! Unit propagation on terms: a literal that a conjunction asserts is a constant everywhere else in it.
//!
//! The solver does this too, but only after encoding. Done on terms, it removes the merged paths that
//! the scope excludes, such as a failed read, and so makes the two versions' terms equal.

use std::collections::BTreeMap;

use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::Substitution;
use lockstep_solver::{Node, Term, Terms};
use lockstep_symbolic::Theory;

/// Each round may expose new literals. Later rounds rarely repay their cost.
const MAX_ROUND_COUNT: usize = 8;

/// Returns a conjunction that is equivalent to `formula`.
pub(crate) fn propagate_literals(
    theory: &mut Theory,
    mut formula: Vec<Term>,
    budget: &Budget,
) -> Result<Vec<Term>, Exhausted> {
    for _ in 0..MAX_ROUND_COUNT {
        let literals = collect_literals(&theory.terms, &formula);
        let (mut substitution, mut simplified) = (Substitution::default(), Vec::new());
        // Terms are in topological order, so each is simplified only by the ones before it.
        for (term, is_true) in literals {
            let operands = theory.terms.children(term);
            let operands = substitution.apply(theory, &operands, &|_, term| term, budget)?;
            let rebuilt = theory.rebuild(term, &operands);
            simplified.push(if is_true { rebuilt } else { theory.terms.not(rebuilt) });
            substitution.extend(&[term], &[theory.terms.bool(is_true)]);
        }
        let simplified = vec![theory.terms.all(simplified)];
        if std::mem::replace(&mut formula, simplified) == formula {
            break;
        }
    }
    Ok(formula)
}

/// The conjuncts of `formula`, each without its negation and with the value that it must have.
fn collect_literals(terms: &Terms, formula: &[Term]) -> BTreeMap<Term, bool> {
    let (mut literals, mut pending) = (BTreeMap::new(), formula.to_vec());
    while let Some(conjunct) = pending.pop() {
        let (term, is_true) = match *terms.node(conjunct) {
            Node::And(ref operands) => {
                pending.extend(operands);
                continue;
            }
            Node::Not(operand) => (operand, false),
            _ => (conjunct, true),
        };
        if literals.insert(term, is_true) == Some(!is_true) {
            return BTreeMap::from([(Term::TRUE, false)]);
        }
    }
    literals
}

#[cfg(test)]
mod tests {
    use lockstep_solver::{Interval, Sort};

    use super::*;

    #[test]
    fn an_asserted_condition_selects_its_branch_and_is_kept() {
        let mut theory = Theory::default();
        let terms = &mut theory.terms;
        let [a, b, c] = ["a", "b", "c"].map(|name| terms.variable(name, Sort::Int, Interval::ALL));
        let is_negative = terms.lt(a, Term::ZERO);
        let choice = terms.ite(is_negative, b, c);
        let (formula, is_b) = (vec![is_negative, terms.eq(choice, a)], terms.eq(b, a));
        let expected = vec![terms.and(is_negative, is_b)];
        assert_eq!(propagate_literals(&mut theory, formula, &Budget::new(10_000)), Ok(expected));
    }
}
