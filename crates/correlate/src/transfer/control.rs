//! Variables, and the ways in which a sub-state ends or is discarded.

use lockstep_ir::VariableId;
use lockstep_semantics::{Control, Predicate, Values};
use lockstep_substate::Term;

use super::{Overflow, Step, Stop};
use crate::failure::Failure;
use crate::product::ExitKind;

impl Control for Step<'_, '_, '_, '_> {
    fn get_variable(&self, id: VariableId) -> Term {
        self.state[self.layout.variable(self.side, self.frame.variable(id))]
    }

    fn set_variable(&mut self, id: VariableId, value: Term) {
        self.state[self.layout.variable(self.side, self.frame.variable(id))] = value;
    }

    fn branch_on(
        &mut self,
        condition: bool,
        then: impl FnOnce(&mut Self) -> Result<Term, Stop>,
        otherwise: impl FnOnce(&mut Self) -> Result<Term, Stop>,
    ) -> Result<Term, Stop> {
        if condition { then(self) } else { otherwise(self) }
    }

    fn fault_if(&mut self, condition: bool) -> Result<(), Stop> {
        if condition { Err(Stop::End(ExitKind::Faults)) } else { Ok(()) }
    }

    fn drop_if(&mut self, condition: bool) -> Result<(), Stop> {
        if condition { Err(Stop::Discard) } else { Ok(()) }
    }

    fn reject_if(&mut self, condition: bool, construct: &'static str) -> Result<(), Stop> {
        if condition { Err(Stop::Fail(Failure::Unsupported(construct))) } else { Ok(()) }
    }

    fn overflow_unless(&mut self, predicate: Predicate, value: Term) -> Result<bool, Stop> {
        if let (Overflow::SetAside, Predicate::Fits(ty)) = (self.overflow, predicate) {
            // A loop is never taken to end because its counter overflows.
            let entry = self.product.pair.entry[self.side];
            let is_outside = !self.product.callees.footprints[self.side][entry].repeats
                && self
                    .terms
                    .constant(value)
                    .is_some_and(|constant| !ty.range().contains(constant));
            self.drop_if(is_outside)?;
        }
        self.record_overflow(|step| step.test_predicate(predicate, &[value]))
    }

    fn follows_overflow(&self) -> bool {
        self.overflow == Overflow::Followed
    }
}

impl Step<'_, '_, '_, '_> {
    /// Marks the version as overflowed unless `test_fits` holds, and returns whether it is known to.
    /// The state is split only if overflow is followed and has not yet happened.
    pub(super) fn record_overflow(
        &mut self,
        test_fits: impl FnOnce(&mut Self) -> Result<bool, Stop>,
    ) -> Result<bool, Stop> {
        let overflowed = self.layout.overflowed(self.side);
        if !self.follows_overflow() || self.state[overflowed] != Term::ZERO {
            return Ok(false);
        }
        let fits = test_fits(self)?;
        self.drop_if(!fits && self.frame.is_assumed)?;
        self.state[overflowed] = Term::from_bool(!fits);
        Ok(fits)
    }
}
