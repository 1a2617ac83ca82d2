//! What an access says about the counter that made it.
//!
//! No object has 2^62 bytes. So the `size_t` that has just indexed a string does not wrap when it
//! is incremented, and keeps pace with a walking pointer.

use dashu_int::IBig;
use lockstep_domains::Interval;
use lockstep_ir::IntType;

use crate::range::Range;
use crate::state::SubState;
use crate::term::{Operator, Term, Terms};

const MAX_OBJECT_BYTES: i64 = 1 << 62;
/// How far a counter may be from the offset that it is compared with.
const MAX_COUNTER_DISTANCE: i64 = 1 << 32;

impl SubState {
    /// Records that an object with no known end was accessed at this offset.
    pub fn note_access(&mut self, terms: &mut Terms<'_>, offset: Term) {
        if terms.unbounded
            || terms.range(offset).is_within(&Interval::new(-MAX_OBJECT_BYTES, MAX_OBJECT_BYTES))
        {
            return;
        }
        let accessed = terms.node_of(Operator::Accessed, &[offset]);
        if !self.facts.contains_key(&accessed) {
            self.add_fact(accessed, &Range::non_zero());
            self.remove_needless_wraps(terms, offset);
        }
    }

    /// Whether a value fits a 64-bit type because a multiple of it, or nearly, has been accessed.
    pub(crate) fn fits_as_index(&self, terms: &Terms<'_>, value: Term, ty: IntType) -> bool {
        let expression = terms.expression(value);
        let Some((atom, factor)) = expression.summands.first().filter(|_| ty.bits == 64) else {
            return false;
        };
        let is_index = |&fact: &Term| {
            let Some((Operator::Accessed, &[offset])) = terms.application(fact) else {
                return false;
            };
            let offset = terms.expression(offset);
            let stride =
                offset.coefficient(*atom).map_or(IBig::ZERO, |coefficient| coefficient / factor);
            let rest = offset - expression.clone() * stride;
            rest.as_constant().is_some_and(|constant| {
                Interval::new(-MAX_COUNTER_DISTANCE, MAX_COUNTER_DISTANCE).contains(constant)
            })
        };
        terms.consume_steps(self.facts.len() / 4);
        self.facts.iter().any(|(fact, values)| !values.contains(&IBig::ZERO) && is_index(fact))
            && (ty.signed || self.bounds(terms, value).lo >= Some(IBig::ZERO))
    }
}
