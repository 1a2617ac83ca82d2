//! Counted steps and cancellation for every search in Lockstep.
//!
//! Work is scheduled in steps, never by the clock, so one input gives one report on every machine.
//! A step is meant to cost about 50 ns natively: eight interpreted instructions, or one
//! coefficient touched in a pivot. The clock reaches a search only through the caller's interrupt
//! callback.

use std::cell::Cell;
use std::rc::Rc;

/// The interrupt callback is polled once in this many steps.
const POLL_INTERVAL: u64 = 4096;

/// An allowance of steps. A [`slice`](Self::slice) or a clone draws on the same counter.
#[derive(Clone)]
pub struct Budget<'a> {
    meter: Rc<Meter<'a>>,
    /// The meter reading past which this allowance is spent.
    limit: u64,
}

struct Meter<'a> {
    spent: Cell<u64>,
    next_poll: Cell<u64>,
    interrupted: Cell<bool>,
    interrupt: &'a dyn Fn() -> bool,
    query_log: Option<&'a dyn QueryLog>,
}

/// Receives each query to the solver, to measure it. It rides on the budget, which goes everywhere.
pub trait QueryLog {
    /// The solver starts on this script.
    fn asked(&self, smtlib: String);
    /// It has answered `sat`, `unsat` or `unknown`.
    fn answered(&self, answer: &str);
}

/// Why a search has to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    /// This allowance is spent. A larger one may get further.
    Steps,
    /// The caller asked for all work to end: a time-out, or a cancel.
    Interrupted,
}

impl std::fmt::Debug for Budget<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Budget({} of {} steps)", self.spent(), self.limit)
    }
}

impl<'a> Budget<'a> {
    /// An allowance of `steps` that nothing interrupts.
    pub fn new(steps: u64) -> Self {
        Self::interruptible(steps, &|| false)
    }

    /// An allowance of `steps` that ends for good once `interrupt` returns true.
    pub fn interruptible(steps: u64, interrupt: &'a dyn Fn() -> bool) -> Self {
        Self::logged(steps, interrupt, None)
    }

    /// Like [`interruptible`](Self::interruptible), with a log of the queries that it counts steps for.
    pub fn logged(
        steps: u64,
        interrupt: &'a dyn Fn() -> bool,
        query_log: Option<&'a dyn QueryLog>,
    ) -> Self {
        let meter = Meter {
            spent: Cell::new(0),
            next_poll: Cell::new(POLL_INTERVAL),
            interrupted: Cell::new(false),
            interrupt,
            query_log,
        };
        Self { meter: Rc::new(meter), limit: steps }
    }

    /// At most `steps` of what is left here, for one part of the work.
    pub fn slice(&self, steps: u64) -> Self {
        let limit = self.limit.min(self.spent().saturating_add(steps));
        Self { meter: Rc::clone(&self.meter), limit }
    }

    /// An unlimited allowance that is interrupted like this one, but has a counter of its own.
    pub fn fork_unlimited(&self) -> Self {
        let fork = Self::interruptible(u64::MAX, self.meter.interrupt);
        fork.meter.interrupted.set(self.meter.interrupted.get());
        fork
    }

    /// Counts `steps` of work, and says whether the search may go on.
    #[inline]
    pub fn consume_steps(&self, steps: u64) -> Result<(), Exhausted> {
        let meter = &*self.meter;
        let spent = meter.spent.get().saturating_add(steps);
        meter.spent.set(spent);
        if spent >= meter.next_poll.get() && !meter.interrupted.get() {
            meter.next_poll.set(spent.saturating_add(POLL_INTERVAL));
            meter.interrupted.set((meter.interrupt)());
        }
        self.check()
    }

    /// Says whether the search may go on, without counting any work.
    #[inline]
    pub fn check(&self) -> Result<(), Exhausted> {
        if self.meter.interrupted.get() {
            Err(Exhausted::Interrupted)
        } else if self.spent() > self.limit {
            Err(Exhausted::Steps)
        } else {
            Ok(())
        }
    }

    /// The steps counted so far by this budget, its parents and all their slices.
    pub fn spent(&self) -> u64 {
        self.meter.spent.get()
    }

    /// The log that receives the solver's queries.
    pub fn query_log(&self) -> Option<&'a dyn QueryLog> {
        self.meter.query_log
    }

    /// The steps left in this allowance.
    pub fn remaining(&self) -> u64 {
        self.limit.saturating_sub(self.spent())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slice_exhausts_first_and_consumes_parent_steps() {
        let total = Budget::new(100);
        let part = total.slice(10);
        assert_eq!(part.consume_steps(10), Ok(()));
        assert_eq!(part.consume_steps(1), Err(Exhausted::Steps));
        assert_eq!((total.check(), total.remaining()), (Ok(()), 89));
    }

    #[test]
    fn slice_is_bounded_by_parent() {
        assert_eq!(Budget::new(5).slice(u64::MAX).consume_steps(6), Err(Exhausted::Steps));
    }

    #[test]
    fn fork_shares_interrupt_but_not_steps() {
        let total = Budget::interruptible(1, &|| true);
        let fork = total.fork_unlimited();
        assert_eq!(fork.consume_steps(2), Ok(()));
        assert_eq!(fork.consume_steps(POLL_INTERVAL), Err(Exhausted::Interrupted));
        assert_eq!(total.spent(), 0);
    }

    #[test]
    fn interrupt_permanently_stops_all_slices() {
        let stop = Cell::new(true);
        let interrupt = || stop.replace(false);
        let total = Budget::interruptible(u64::MAX, &interrupt);
        assert_eq!(total.slice(u64::MAX).consume_steps(POLL_INTERVAL), Err(Exhausted::Interrupted));
        assert_eq!(total.consume_steps(POLL_INTERVAL), Err(Exhausted::Interrupted));
    }
}
