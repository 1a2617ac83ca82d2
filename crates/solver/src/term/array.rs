//! Arrays as values: reads see through the writes whose index is provably the same or another.

use dashu_int::IBig;

use super::{Node, Sort, Term, Terms};

/// The most writes that one read looks past. The solver deals with the rest.
const MAX_SKIPPED_STORES: usize = 4096;

impl Terms {
    /// The array that holds `value` at every index.
    pub fn constant_array(&mut self, value: Term) -> Term {
        self.intern(Node::ConstantArray(value))
    }

    /// `array[index]`.
    pub fn select(&mut self, mut array: Term, index: Term) -> Term {
        debug_assert_eq!((self.sort(array), self.sort(index)), (Sort::Array, Sort::Int));
        for _ in 0..MAX_SKIPPED_STORES {
            match *self.node(array) {
                Node::ConstantArray(value) => return value,
                Node::Store(_, written, value) if written == index => return value,
                Node::Store(inner, written, _) if self.always_differ(written, index) => {
                    array = inner;
                }
                _ => break,
            }
        }
        self.intern(Node::Select(array, index))
    }

    /// `array` with `value` at `index`.
    pub fn store(&mut self, array: Term, index: Term, value: Term) -> Term {
        debug_assert_eq!((self.sort(index), self.sort(value)), (Sort::Int, Sort::Int));
        let array = self.without_store_at(array, index);
        let is_there_already = *self.node(value) == Node::Select(array, index)
            || *self.node(array) == Node::ConstantArray(value);
        if is_there_already { array } else { self.intern(Node::Store(array, index, value)) }
    }

    pub(super) fn arrays_equal(&mut self, a: Term, b: Term) -> Term {
        if let Some((_, index)) = self.sole_difference(a, b) {
            let (a, b) = (self.select(a, index), self.select(b, index));
            return self.eq(a, b);
        }
        match (self.node(a), self.node(b)) {
            (&Node::ConstantArray(a), &Node::ConstantArray(b)) => self.eq(a, b),
            _ => self.intern(Node::Equal(a.min(b), a.max(b))),
        }
    }

    /// An array and an index such that both `a` and `b` equal the array at every other index.
    fn sole_difference(&self, a: Term, b: Term) -> Option<(Term, Term)> {
        [(a, b), (b, a)].into_iter().find_map(|(written, other)| {
            let Node::Store(base, index, _) = *self.node(written) else { return None };
            (self.without_store_at(other, index) == base).then_some((base, index))
        })
    }

    fn without_store_at(&self, array: Term, index: Term) -> Term {
        match *self.node(array) {
            Node::Store(inner, written, _) if written == index => inner,
            _ => array,
        }
    }

    fn always_differ(&self, a: Term, b: Term) -> bool {
        if let (Some(a), Some(b)) = (self.as_int(a), self.as_int(b)) {
            return a != b;
        }
        !self.difference_bounds(a, b).contains(&IBig::ZERO)
            || !self.linear_bounds(&self.difference(a, b)).contains(&IBig::ZERO)
    }
}
