//! A pool: the contents of any number of objects, as one term.
//!
//! `Get(pool, p)` is the object that `p` points into, shifted so that `p` is at offset 0, and
//! `Put(pool, p, contents)` replaces it. Two pointers may be into one object unless they are
//! [apart](Terms::are_apart), so nothing here assumes that lists end or that arguments are separate.

use crate::memory::MAX_DEPTH;
use crate::term::{Operator, Term, Terms};

impl Terms<'_> {
    /// Whether two bases are known to be those of different objects.
    pub fn are_apart(&self, a: Term, b: Term) -> bool {
        match [a, b].map(|base| self.application(base).map(|application| application.0)) {
            [Some(Operator::Object(_)), Some(Operator::Object(_))] => a != b,
            [Some(Operator::Allocation), Some(Operator::Allocation)] => {
                self.earlier_allocations(a.max(b)).any(|earlier| earlier == a.min(b))
            }
            [Some(Operator::Object(_)), Some(Operator::Allocation)]
            | [Some(Operator::Allocation), Some(Operator::Object(_))] => true,
            _ => false,
        }
    }

    pub(crate) fn get(&mut self, mut pool: Term, base: Term) -> Term {
        for _ in 0..MAX_DEPTH {
            match self.application(pool) {
                Some((Operator::Put, &[_, at, contents])) if at == base => return contents,
                Some((Operator::Put, &[rest, at, _])) if self.are_apart(at, base) => pool = rest,
                _ if pool == Term::ZEROED => return pool,
                _ => break,
            }
            self.consume_steps(2);
        }
        self.node_of(Operator::Get, &[pool, base])
    }

    /// Objects that are apart are kept sorted, so the order in which they change does not matter.
    pub(crate) fn put(&mut self, pool: Term, base: Term, contents: Term) -> Term {
        let (mut entries, mut below) = (Vec::new(), pool);
        while entries.len() < MAX_DEPTH
            && let Some((Operator::Put, &[rest, at, held])) = self.application(below)
            && (at == base || self.are_apart(at, base))
        {
            entries.extend((at != base).then_some((at, held)));
            below = rest;
        }
        if self.get(below, base) != contents {
            let newer = entries.iter().take_while(|entry| entry.0 > base).count();
            entries.insert(newer, (base, contents));
        }
        let write = |pool, (at, held)| self.node_of(Operator::Put, &[pool, at, held]);
        entries.into_iter().rev().fold(below, write)
    }

    fn earlier_allocations(&self, newest: Term) -> impl Iterator<Item = Term> {
        let previous = |&later: &Term| match self.application(later)? {
            (Operator::Allocation, &[earlier, _]) => Some(earlier),
            _ => None,
        };
        std::iter::successors(Some(newest), previous).skip(1).take(MAX_DEPTH)
    }
}
