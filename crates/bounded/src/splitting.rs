//! Chooses how to split a hard formula into cases.
//!
//! An unrolled loop compares its limit with one constant after another. Once that limit is a
//! constant too, merged paths and symbolic indices fold away, and the two versions are often the
//! same term. Failing such a limit, the earliest branch is split, as symbolic execution would.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_solver::{Interval, Node, Sort, Term, Terms};

/// One case of a split. For every input, the condition of some case can hold.
pub(crate) struct Alternative {
    pub(crate) condition: Term,
    /// A term, and what it equals under `condition`: a constant, or a variable with tighter bounds.
    pub(crate) binding: [Term; 2],
}

/// A way to split a formula.
pub(crate) enum Split {
    /// On each of some consecutive values of a loop's limit, and on those below and above them.
    Limit(Term, Vec<i64>),
    /// On a condition.
    Branch(Term),
}

/// Which splits a search may make.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SplitStrategy {
    /// Only on limits, which leaves merged branches to the solver.
    Limits,
    /// On branches too, which suits code whose addresses depend on them.
    Branches,
}

impl Split {
    /// Chooses among `subterms`, which are in topological order. `used_limits` are not split again.
    pub(crate) fn choose(
        terms: &Terms,
        subterms: &[Term],
        strategy: SplitStrategy,
        bound: u32,
        used_limits: &[Term],
    ) -> Option<Self> {
        choose_limit(terms, subterms, bound, used_limits).or_else(|| {
            (strategy == SplitStrategy::Branches).then(|| choose_branch(terms, subterms))?
        })
    }

    pub(crate) fn list_alternatives(&self, terms: &mut Terms) -> Vec<Alternative> {
        match *self {
            Self::Branch(atom) => [(terms.not(atom), Term::FALSE), (atom, Term::TRUE)]
                .map(|(condition, value)| Alternative { condition, binding: [atom, value] })
                .into(),
            Self::Limit(limit, ref values) => {
                let (first, last) = (values[0], values[values.len() - 1]);
                let Interval { lo, hi } = terms.bounds(limit).clone();
                let below = Interval { lo, hi: Some((first - 1).into()) };
                let above = Interval { lo: Some((last + 1).into()), hi };
                let mut images: Vec<_> = values.iter().map(|&value| terms.int(value)).collect();
                for (range, end) in [(below, first - 1), (above, last + 1)] {
                    if terms.bounds(limit).contains(&end.into()) {
                        images.push(terms.variable("limit", Sort::Int, range));
                    }
                }
                let bind_limit = |image| Alternative {
                    condition: terms.eq(limit, image),
                    binding: [limit, image],
                };
                images.into_iter().map(bind_limit).collect()
            }
        }
    }
}

/// The term that is compared with the most small constants, if they are many for `bound`.
fn choose_limit(
    terms: &Terms,
    subterms: &[Term],
    bound: u32,
    used_limits: &[Term],
) -> Option<Split> {
    let max_value = 2 * i64::from(bound) + 2;
    let mut thresholds = BTreeMap::<Term, BTreeSet<i64>>::new();
    for &term in subterms {
        let Node::NonPositive(sum) = *terms.node(term) else { continue };
        let sum = terms.linear(sum);
        if let [(limit, factor)] = &sum.summands[..]
            && factor.abs() == IBig::ONE
            && let Ok(threshold) = i64::try_from(-&sum.constant * factor)
            && (-1..=max_value).contains(&threshold)
            && !used_limits.contains(limit)
        {
            thresholds.entry(*limit).or_default().insert(threshold);
        }
    }
    // Of two limits with equal counts, the earlier term cannot depend on the later.
    let (limit, thresholds) =
        thresholds.into_iter().rev().max_by_key(|(_, thresholds)| thresholds.len())?;
    let values = *thresholds.first()?..=*thresholds.last()? + 1;
    let values: Vec<_> =
        values.filter(|&value| terms.bounds(limit).contains(&value.into())).collect();
    let is_loop_limit = thresholds.len() > bound as usize / 2 + 1 && !values.is_empty();
    is_loop_limit.then_some(Split::Limit(limit, values))
}

/// The atom that decides the most choices, of those that depend on none.
fn choose_branch(terms: &Terms, subterms: &[Term]) -> Option<Split> {
    let mut has_choice = BTreeSet::new();
    for &term in subterms {
        let node = terms.node(term);
        if matches!(node, Node::Ite(..)) || node.children().any(|child| has_choice.contains(&child))
        {
            has_choice.insert(term);
        }
    }
    let mut weights = BTreeMap::<Term, u64>::new();
    let mut best = None;
    for &term in subterms.iter().rev() {
        let weight = weights.get(&term).copied().unwrap_or(0);
        let mut add_weight = |operand, weight| {
            let total = weights.entry(operand).or_default();
            *total = total.saturating_add(weight);
        };
        match terms.node(term) {
            &Node::Ite(condition, ..) => add_weight(condition, 1),
            node @ (Node::And(_) | Node::Not(_)) => {
                node.children().for_each(|operand| add_weight(operand, weight));
            }
            Node::Bool(_) => {}
            _ if terms.sort(term) != Sort::Bool || has_choice.contains(&term) => {}
            _ if best.is_none_or(|(max_weight, _)| weight >= max_weight) => {
                best = Some((weight, term))
            }
            _ => {}
        }
    }
    best.filter(|&(weight, _)| weight > 0).map(|(_, atom)| Split::Branch(atom))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_images_of_a_limit_partition_its_range() {
        for (range, expected) in
            [((-9, 9), vec![(0, 0), (1, 1), (-9, -1), (2, 9)]), ((0, 1), vec![(0, 0), (1, 1)])]
        {
            let mut terms = Terms::default();
            let limit = terms.variable("n", Sort::Int, Interval::new(range.0, range.1));
            let alternatives = Split::Limit(limit, vec![0, 1]).list_alternatives(&mut terms);
            let get_range = |case: &Alternative| terms.bounds(case.binding[1]).clone();
            let expected = expected.into_iter().map(|(lo, hi)| Interval::new(lo, hi));
            assert_eq!(
                Vec::from_iter(alternatives.iter().map(get_range)),
                Vec::from_iter(expected)
            );
        }
    }
}
