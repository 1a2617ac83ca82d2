//! Conflict analysis: the first unique implication point, then removal of implied literals.

use super::Literal;
use super::clauses::Clauses;
use super::order::Order;
use super::trail::{Cause, Trail};

/// How far back the search for a literal's redundancy goes. It also bounds the recursion.
const MAX_MINIMISATION_DEPTH: u32 = 24;

#[derive(Default)]
pub(super) struct Analysis {
    marks: Vec<Mark>,
    marked: Vec<usize>,
    /// The literals read since the caller last took this count.
    pub(super) visits: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    /// Implied by the literals of the clause being learned.
    Covered,
    Uncovered,
}

impl Analysis {
    pub(super) fn add_variable(&mut self) {
        self.marks.push(Mark::Unseen);
    }

    /// From a false clause with a literal of the current level, derives one with exactly one.
    /// That literal comes first, and the others follow by falling level.
    pub(super) fn learn(
        &mut self,
        conflict: &[Literal],
        (trail, clauses): (&Trail, &Clauses),
        order: &mut Order,
    ) -> Vec<Literal> {
        let mut learned = Vec::new();
        let (mut resolvent, mut open) = (conflict, 0);
        let mut earlier = trail.literals.iter().rev();
        let implication_point = loop {
            self.visits += resolvent.len() as u64;
            for &literal in resolvent {
                if self.marks[literal.variable()] == Mark::Unseen && trail.level_of(literal) > 0 {
                    self.mark(literal, Mark::Covered);
                    order.bump(literal.variable());
                    if trail.level_of(literal) == trail.level() {
                        open += 1;
                    } else {
                        learned.push(literal);
                    }
                }
            }
            let pivot = *earlier
                .find(|literal| self.marks[literal.variable()] == Mark::Covered)
                .expect("an open literal is on the trail");
            open -= 1;
            if open == 0 {
                break !pivot;
            }
            resolvent = antecedents(pivot, trail, clauses).expect("only a decision has no cause");
        };
        learned.retain(|literal| !self.is_implied(*literal, trail, clauses, 0));
        learned.push(implication_point);
        learned.sort_by_key(|literal| std::cmp::Reverse(trail.level_of(*literal)));
        for variable in self.marked.drain(..) {
            self.marks[variable] = Mark::Unseen;
        }
        learned
    }

    fn is_implied(
        &mut self,
        literal: Literal,
        trail: &Trail,
        clauses: &Clauses,
        depth: u32,
    ) -> bool {
        let Some(causes) = antecedents(literal, trail, clauses) else { return false };
        causes.iter().all(|&cause| {
            self.visits += 1;
            if cause.variable() == literal.variable() || trail.level_of(cause) == 0 {
                return true;
            }
            if self.marks[cause.variable()] == Mark::Unseen {
                let covered = depth < MAX_MINIMISATION_DEPTH
                    && self.is_implied(cause, trail, clauses, depth + 1);
                self.mark(cause, if covered { Mark::Covered } else { Mark::Uncovered });
            }
            self.marks[cause.variable()] == Mark::Covered
        })
    }

    fn mark(&mut self, literal: Literal, mark: Mark) {
        self.marks[literal.variable()] = mark;
        self.marked.push(literal.variable());
    }
}

/// The false literals that forced the variable of `literal`, perhaps with its own among them.
fn antecedents<'a>(
    literal: Literal,
    trail: &'a Trail,
    clauses: &'a Clauses,
) -> Option<&'a [Literal]> {
    match trail.cause(literal) {
        Cause::Nothing => None,
        Cause::Clause(clause) => Some(clauses.literals(*clause)),
        Cause::Theory(premise) => Some(std::slice::from_ref(premise)),
    }
}
