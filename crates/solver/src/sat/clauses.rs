//! The clause store, and unit propagation with two watched literals.
//!
//! The first two literals of a clause are the watched ones.

use super::Literal;
use super::trail::{Cause, Trail};

/// Learned clauses that span no more decision levels than this are retained for good.
const LASTING_GLUE: u32 = 3;

#[derive(Default)]
pub(super) struct Clauses {
    literals: Vec<Literal>,
    /// Each clause with its glue, which is 0 for one that was not learned.
    stored: Vec<(Clause, u32)>,
    /// By literal, the clauses to visit when it becomes false.
    watches: Vec<Vec<Watch>>,
    /// How much of the trail has been propagated.
    pub(super) propagated: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Clause {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
struct Watch {
    clause: Clause,
    /// Another literal of the clause: while it is true, the clause need not be read.
    blocker: Literal,
}

impl Clauses {
    pub(super) fn add_variable(&mut self) {
        self.watches.extend([Vec::new(), Vec::new()]);
    }

    pub(super) fn add(&mut self, literals: &[Literal], glue: u32) -> Clause {
        let start = self.literals.len() as u32;
        self.literals.extend(literals);
        let clause = Clause { start, end: self.literals.len() as u32 };
        self.stored.push((clause, glue));
        self.watches[literals[0].index()].push(Watch { clause, blocker: literals[1] });
        self.watches[literals[1].index()].push(Watch { clause, blocker: literals[0] });
        clause
    }

    pub(super) fn literals(&self, clause: Clause) -> &[Literal] {
        &self.literals[clause.start as usize..clause.end as usize]
    }

    /// Propagates to a fixpoint, or to a false clause. Adds the watches it reads to `visits`.
    pub(super) fn propagate(&mut self, trail: &mut Trail, visits: &mut u64) -> Option<Clause> {
        let mut conflict = None;
        while conflict.is_none()
            && let Some(&assigned) = trail.literals.get(self.propagated)
        {
            self.propagated += 1;
            let falsified = !assigned;
            let mut watches = std::mem::take(&mut self.watches[falsified.index()]);
            *visits += 2 + watches.len() as u64;
            watches.retain_mut(|watch| {
                if conflict.is_some() || trail.value(watch.blocker) == Some(true) {
                    return true;
                }
                let Clause { start, end } = watch.clause;
                let literals = &mut self.literals[start as usize..end as usize];
                if literals[0] == falsified {
                    literals.swap(0, 1);
                }
                watch.blocker = literals[0];
                if trail.value(literals[0]) == Some(true) {
                    return true;
                }
                *visits += 1 + literals.len() as u64 / 8;
                let is_open = |&position: &usize| trail.value(literals[position]) != Some(false);
                if let Some(position) = (2..literals.len()).find(is_open) {
                    literals.swap(1, position);
                    self.watches[literals[1].index()].push(*watch);
                    return false;
                }
                match trail.value(literals[0]) {
                    None => trail.assign(literals[0], Cause::Clause(watch.clause)),
                    Some(_) => conflict = Some(watch.clause),
                }
                true
            });
            self.watches[falsified.index()] = watches;
        }
        conflict
    }

    /// Drops satisfied clauses and the worse half of the learned ones, and says how many it read.
    /// The trail must be at level 0 and fully propagated.
    pub(super) fn reduce(&mut self, trail: &Trail) -> usize {
        let mut stored = std::mem::take(&mut self.stored);
        let read = stored.len();
        stored.sort_by_key(|(clause, glue)| (*glue, std::cmp::Reverse(clause.start)));
        let lasting = stored.partition_point(|(_, glue)| *glue <= LASTING_GLUE);
        stored.truncate(lasting.midpoint(read));
        stored.sort_by_key(|(clause, _)| clause.start);
        let old = std::mem::take(&mut self.literals);
        self.watches.iter_mut().for_each(Vec::clear);
        let mut open = Vec::new();
        for (clause, glue) in stored {
            let literals = &old[clause.start as usize..clause.end as usize];
            if literals.iter().all(|literal| trail.value(*literal) != Some(true)) {
                open.clear();
                open.extend(literals.iter().filter(|literal| trail.value(**literal).is_none()));
                self.add(&open, glue);
            }
        }
        read
    }
}
