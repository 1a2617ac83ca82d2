//! What is known so far about the runs of both versions, on any one input that the claim is about.
//!
//! The invariant: give each open call that the runs really make its real outcome, and the variables
//! of each node a state that its loops really reach. Then every formula in `known` holds.
//!
//! An engine may build a derivation of its own to try steps out. Only [`check`](crate::check) says
//! that a claim is proved.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dashu_int::IBig;
use lockstep_ir::{FunctionId, IntRange, Pair, Sides, Table, footprint};
use lockstep_solver::{Interval, Sort, Term, Terms};
use lockstep_symbolic::{AfterOverflow, Body, MemoryShape, Port, ProcedureId, Symbolic};

use crate::calls::recursion_heads;
use crate::quantifiers::Universal;
use crate::{Call, CallId, Claim, ClaimedOutcome, ClosedNode};

/// The open calls of two runs, and what is known about them.
pub struct Derivation<'p> {
    /// The procedures and their terms.
    pub symbolic: Symbolic<'p>,
    /// What is to be proved.
    pub claim: Claim,
    /// The open calls.
    pub calls: Table<CallId, Call>,
    pub(crate) known: Vec<Term>,
    /// Open calls, each with a condition under which a step has explained it.
    pub(crate) explained: Vec<(CallId, Term)>,
    /// Conditions on which a hard query is worth splitting.
    pub(crate) splits: Vec<Term>,
    pub(crate) universals: Vec<Universal>,
    /// The variable of the [`Fact::ForAll`](crate::Fact::ForAll) that is being evaluated.
    pub(crate) bound_variable: Option<Term>,
    pub(crate) closed_nodes: Vec<ClosedNode>,
    pub(crate) open_contract_count: usize,
    /// For each ordinal, the variables that [`create_variable`](Self::create_variable) has returned.
    variables: Vec<Vec<Term>>,
    /// The next ordinal. Only [`restart`](Self::restart) lowers it.
    variable_count: usize,
    pub(crate) overflow: Overflow,
    pub(crate) borrowed: Vec<usize>,
    /// The functions that are left open so that inlining the others ends.
    pub(crate) heads: Sides<BTreeSet<FunctionId>>,
    /// For each open function, the one whose uninterpreted outcome it uses.
    pub(crate) owners: BTreeMap<ProcedureId, ProcedureId>,
    pub(crate) bodies: BTreeMap<ProcedureId, Rc<Body>>,
}

/// How a claim takes signed overflow.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overflow {
    /// The runs are known to have none.
    Excluded,
    /// The runs have none, but the proof may not use that: signed variables have no bounds.
    Unbounded,
    /// Values wrap, and each call says whether it overflows.
    Wrapped,
}

/// A stage of a derivation, to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    calls: usize,
    known: usize,
    explained: usize,
    splits: usize,
    universals: usize,
    closed_nodes: usize,
    open_contract_count: usize,
    variable_count: usize,
}

impl<'p> Derivation<'p> {
    /// A derivation in which nothing is known. See [`Certificate`](crate::Certificate).
    pub fn new(pair: &'p Pair, claim: Claim, borrowed: &[usize]) -> Self {
        let may_overflow = Sides::from_fn(|side| {
            footprint::of_function(&pair.programs[side], pair.entry[side]).overflows
        });
        let overflow = match claim {
            _ if !may_overflow.old && !may_overflow.new => Overflow::Excluded,
            Claim::Outcome | Claim::Run(_, ClaimedOutcome::Overflows, _) => Overflow::Excluded,
            Claim::Termination | Claim::Run(_, ClaimedOutcome::Hangs, _) => Overflow::Unbounded,
            Claim::Overflow | Claim::Run(_, ClaimedOutcome::Diverges, _) => Overflow::Wrapped,
        };
        let after_overflow = match overflow {
            Overflow::Wrapped => AfterOverflow::Wrapped,
            Overflow::Excluded | Overflow::Unbounded => AfterOverflow::Unspecified,
        };
        Self {
            symbolic: Symbolic::with_memory_shape(pair, after_overflow, MemoryShape::Uniform),
            borrowed: if claim == Claim::Outcome { borrowed.to_vec() } else { Vec::new() },
            claim,
            calls: Table::default(),
            known: Vec::new(),
            explained: Vec::new(),
            splits: Vec::new(),
            universals: Vec::new(),
            bound_variable: None,
            closed_nodes: Vec::new(),
            open_contract_count: 0,
            variables: Vec::new(),
            variable_count: 0,
            overflow,
            heads: Sides::from_fn(|side| recursion_heads(&pair.programs[side], pair.entry[side])),
            owners: BTreeMap::new(),
            bodies: BTreeMap::new(),
        }
    }

    /// The arena.
    pub fn terms(&mut self) -> &mut Terms {
        &mut self.symbolic.theory.terms
    }

    /// The present stage.
    pub fn mark(&self) -> Mark {
        Mark {
            calls: self.calls.len(),
            known: self.known.len(),
            explained: self.explained.len(),
            splits: self.splits.len(),
            universals: self.universals.len(),
            closed_nodes: self.closed_nodes.len(),
            open_contract_count: self.open_contract_count,
            variable_count: self.variable_count,
        }
    }

    /// Forgets all that has been learned since a stage.
    pub fn roll_back(&mut self, mark: Mark) {
        self.calls = self.calls.values().take(mark.calls).cloned().collect();
        self.known.truncate(mark.known);
        self.explained.truncate(mark.explained);
        self.splits.truncate(mark.splits);
        self.universals.truncate(mark.universals);
        self.closed_nodes.truncate(mark.closed_nodes);
        self.open_contract_count = mark.open_contract_count;
    }

    /// Rolls back to `mark`, and reuses the variables that were created since. The same steps then
    /// give the same terms, so an engine can cache its queries. The checker never restarts.
    pub fn restart(&mut self, mark: Mark) {
        self.roll_back(mark);
        self.variable_count = mark.variable_count;
    }

    /// The nodes that have been closed, in order.
    pub fn get_closed_nodes(&self) -> &[ClosedNode] {
        &self.closed_nodes
    }

    /// The calls that have been met since a stage.
    pub fn calls_since(&self, mark: Mark) -> Vec<CallId> {
        self.calls.ids().skip(mark.calls).collect()
    }

    /// That the run makes a call, and no step so far has explained it.
    pub fn unexplained(&mut self, id: CallId) -> Term {
        let terms = &mut self.symbolic.theory.terms;
        let explained =
            terms.any(self.explained.iter().filter(|entry| entry.0 == id).map(|entry| entry.1));
        let open = terms.not(explained);
        terms.and(self.calls[id].reached, open)
    }

    /// Learns that `fact` holds wherever `condition` does.
    pub(crate) fn learn(&mut self, condition: Term, fact: Term) {
        let formula = self.terms().implies(condition, fact);
        if formula != Term::TRUE && !self.known.contains(&formula) {
            self.known.push(formula);
        }
    }

    /// An unknown value of a port.
    pub fn variable(&mut self, port: &Port) -> Term {
        let (sort, IntRange { lo: min, hi: max }) = self.kind_of(port);
        let bounds = Interval { lo: min.map(IBig::from), hi: max.map(IBig::from) };
        self.create_variable(&port.label, sort, bounds)
    }

    /// A variable that nothing known mentions.
    pub fn create_variable(&mut self, name: &str, sort: Sort, bounds: Interval) -> Term {
        self.variable_count += 1;
        self.variables.resize(self.variables.len().max(self.variable_count), Vec::new());
        let (terms, earlier) =
            (&mut self.symbolic.theory.terms, &mut self.variables[self.variable_count - 1]);
        let is_reusable = |&variable: &Term| {
            terms.sort(variable) == sort && (sort != Sort::Int || *terms.bounds(variable) == bounds)
        };
        earlier.iter().copied().find(is_reusable).unwrap_or_else(|| {
            earlier.push(terms.variable(name, sort, bounds));
            earlier[earlier.len() - 1]
        })
    }

    /// The values that a port is taken to have. Narrower types than `int` wrap and never overflow.
    pub(crate) fn kind_of(&self, port: &Port) -> (Sort, IntRange) {
        let (sort, range) = port.kind;
        let can_overflow = range.lo.is_some_and(|min| min <= i32::MIN.into());
        (
            sort,
            if can_overflow && self.overflow == Overflow::Unbounded {
                IntRange::ALL
            } else {
                range
            },
        )
    }
}
