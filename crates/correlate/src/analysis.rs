//! The fixpoint over pairs of locations.
//!
//! Pairs are visited in the order of the correlating program, so that the paths into a location arrive
//! before it is left. Every cycle passes a cut, where a sub-state that has come round a loop is either
//! covered by an invariant there, or is joined into one that is then followed afresh. What an earlier
//! revision of that invariant led to is thereby covered too, and is dropped as stale.

mod partition;
mod scope;
mod speculate;
mod termination;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_domains::Thresholds;
use lockstep_guarded::{Next, NodeId};
use lockstep_ir::{Comparison, Expr, Id, Side, Sides};
use lockstep_report::{Choice, FixpointOperation, Partition, Widening};
use lockstep_substate::{Extrapolation, SubState};

use self::partition::Key;
pub(crate) use self::scope::{Matched, NamedVariable, Scope, View};
use self::termination::StutterSteps;
use crate::failure::Failure;
use crate::history::History;
use crate::product::{ExitKind, Joint, ProductProgram, ProgramLocation};
use crate::transfer::Machine;

/// An invariant is joined once, then widened with thresholds, then without, then keeps only equalities.
const JOINS: u32 = 1;
const ROUNDS_WITH_THRESHOLDS: u32 = 6;
const ROUNDS_WITH_RELATIONS: u32 = 14;
const MAX_ROUNDS: u32 = 200;
/// Sub-states are partitioned anywhere once there are this many times more than are tolerated.
const CROWDING: usize = 8;
/// With partitioning off, this many sub-states are still tolerated at most.
const UNPARTITIONED: usize = 256;

/// How to analyse.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub(crate) schedule: Schedule,
    pub(crate) partition: Partition,
    pub(crate) widening: Widening,
    /// How many sub-states a location may have before they are partitioned.
    pub(crate) tolerance: usize,
    /// Names that correspond, old and new.
    pub(crate) matches: &'a [(String, String)],
    pub(crate) records_history: bool,
}

/// Who moves next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// Whoever comes first in the correlating program.
    Correlating,
    /// Whoever leaves the versions closest.
    Speculative { window: u32, partition_every: u32 },
}

/// A sub-state on its way through the programs.
#[derive(Clone)]
pub(crate) struct Flow {
    pub(crate) state: SubState,
    /// The one invariant that it all comes from, and which revision of it.
    origin: Option<(usize, u32)>,
    /// Whether it has passed a latch since it last left a cut.
    has_iterated: bool,
    /// Where the branches since the last cut went, if sub-states are widened by guards.
    guards: Vec<(Side, NodeId)>,
}

struct Invariant {
    state: SubState,
    /// How often it has changed.
    revision: u32,
    /// How often since its loop was last entered.
    rounds: u32,
}

/// One analysis, and then its results.
pub(crate) struct Analysis<'a, 'b, 'p> {
    pub(crate) machine: Machine<'a, 'b, 'p>,
    pub(crate) product: &'a ProductProgram<'a, 'p>,
    settings: Settings<'a>,
    thresholds: Thresholds,
    scopes: BTreeMap<Joint, Rc<Scope>>,
    invariants: Vec<Invariant>,
    cuts: BTreeMap<Joint, BTreeMap<Key, usize>>,
    stutter_steps: StutterSteps,
    /// The sub-states at each correlation point and cut, and where both versions have ended.
    visits: BTreeMap<Joint, Vec<Flow>>,
    /// The sub-states in which a statement starts without a counterpart.
    unmatched_visits: BTreeMap<(Side, NodeId), Vec<Flow>>,
    /// The choices that speculation made.
    pub(crate) choices: Vec<Choice>,
    /// Whether speculation always gave each version one iteration at a time.
    pub(crate) is_in_step: bool,
    pub(crate) history: History,
}

/// Sub-states by location, in the order of their visits.
#[derive(Default)]
struct Frontier(BTreeMap<((u32, u32), Joint), Vec<Flow>>);

impl<'a, 'b, 'p> Analysis<'a, 'b, 'p> {
    /// Runs both versions from a state until nothing new is reached.
    pub(crate) fn run(
        machine: Machine<'a, 'b, 'p>,
        state: SubState,
        settings: Settings<'a>,
    ) -> Result<Self, Failure> {
        let product = machine.product;
        let mut this = Self {
            machine,
            product,
            settings,
            thresholds: thresholds(product),
            scopes: BTreeMap::new(),
            invariants: Vec::new(),
            cuts: BTreeMap::new(),
            stutter_steps: StutterSteps::default(),
            visits: BTreeMap::new(),
            unmatched_visits: BTreeMap::new(),
            choices: Vec::new(),
            is_in_step: true,
            history: History::new(settings.records_history),
        };
        let mut frontier = Frontier::default();
        let start = Sides::from_fn(|_| ProgramLocation::At(NodeId::new(0)));
        this.add(
            &mut frontier,
            start,
            Flow { state, origin: None, has_iterated: false, guards: Vec::new() },
        );
        while let Some(((_, joint), flows)) = frontier.0.pop_first() {
            for (joint, flow) in this.visit(joint, flows)? {
                this.add(&mut frontier, joint, flow);
            }
        }
        this.machine.terms.budget.check()?;
        Ok(this)
    }

    /// The sub-states that hold every visit of both versions to a recorded pair of locations.
    pub(crate) fn visits(&self) -> Vec<(Joint, Vec<SubState>)> {
        self.visits.iter().map(|(&joint, flows)| (joint, self.current(flows))).collect()
    }

    /// The sub-states in which each statement can start without a counterpart.
    pub(crate) fn unmatched_visits(&self) -> Vec<((Side, NodeId), Vec<SubState>)> {
        self.unmatched_visits
            .iter()
            .map(|(&location, flows)| (location, self.current(flows)))
            .collect()
    }

    /// The sub-states in which both versions have ended. Stale ones are more exact, and tell less.
    pub(crate) fn ends(&self, with_stale: bool) -> Vec<(Sides<ExitKind>, SubState)> {
        let ends = self.visits.iter().filter_map(|(joint, flows)| {
            Some((joint.map(ProgramLocation::exit_kind).both()?, flows))
        });
        let ends =
            ends.flat_map(|(exit_kinds, flows)| flows.iter().map(move |flow| (exit_kinds, flow)));
        ends.filter(|entry| with_stale || self.is_current(entry.1))
            .map(|(exit_kinds, flow)| (exit_kinds, flow.state.clone()))
            .collect()
    }

    /// The invariants at the cuts where neither version has ended.
    pub(crate) fn joint_invariants(&self) -> impl Iterator<Item = &SubState> {
        let cuts =
            self.cuts.iter().filter(|(joint, _)| joint.map(ProgramLocation::node).both().is_some());
        cuts.flat_map(|(_, keys)| keys.values()).map(|&index| &self.invariants[index].state)
    }

    /// Whether no version can go round a loop for ever while the other stands still.
    pub(crate) fn loops_end_together(&self) -> bool {
        self.stutter_steps.are_finite(self.product)
    }

    pub(crate) fn scope(&mut self, joint: Joint) -> Rc<Scope> {
        let scope = self.scopes.entry(joint);
        scope
            .or_insert_with(|| Scope::at(&self.machine, joint, self.settings.matches).into())
            .clone()
    }

    fn visit(&mut self, joint: Joint, mut flows: Vec<Flow>) -> Result<Vec<(Joint, Flow)>, Failure> {
        if joint.map(ProgramLocation::exit_kind).both().is_some() {
            self.visits.entry(joint).or_default().extend(flows);
            return Ok(Vec::new());
        }
        flows.retain(|flow| self.is_current(flow));
        let is_speculative = self.settings.schedule != Schedule::Correlating;
        let movers = self.product.interleaving.movers(joint.map(ProgramLocation::node));
        let is_cut = Side::BOTH
            .into_iter()
            .any(|side| (is_speculative || movers[side]) && self.product.is_at_head(side, joint));
        let is_point = !is_speculative && self.product.is_correlation_point(joint);
        let flows =
            if is_cut { self.cut(joint, flows)? } else { self.thin(joint, flows, is_point) };
        if is_point || is_cut && movers.old && movers.new || is_cut && is_speculative {
            let mut visits = self.visits.remove(&joint).unwrap_or_default();
            self.record(&mut visits, &flows);
            self.visits.insert(joint, visits);
        }
        if is_speculative {
            return self.speculate(joint, flows);
        }
        let single_mover = Side::BOTH.into_iter().find(|&side| !movers[side.other()]);
        if let Some(side) = single_mover {
            self.record_unmatched_visit(side, joint, &flows);
        }
        let mut moved: Vec<_> = flows.into_iter().map(|flow| (joint, flow)).collect();
        moved.iter_mut().for_each(|successor| successor.1.has_iterated &= !is_cut);
        for side in Side::BOTH.into_iter().filter(|&side| movers[side]) {
            moved = self.step(side, moved, |_| true)?;
        }
        if let Some(side) = single_mover {
            self.stutter_steps.add(
                side,
                (joint, false),
                moved.iter().map(|successor| (successor.0, false)),
            );
        }
        Ok(moved)
    }

    /// Runs one node of a version in each flow whose location `may_move`.
    fn step(
        &mut self,
        side: Side,
        flows: Vec<(Joint, Flow)>,
        may_move: impl Fn(Joint) -> bool,
    ) -> Result<Vec<(Joint, Flow)>, Failure> {
        let mut moved = Vec::new();
        for (mut joint, flow) in flows {
            let Some(node) = joint[side].node().filter(|_| may_move(joint)) else {
                moved.push((joint, flow));
                continue;
            };
            let Flow { state, origin, has_iterated, guards } = flow;
            let next = self.product.graphs[side].nodes[node].next;
            let has_iterated = has_iterated || matches!(next, Next::Repeat(_));
            let is_guard =
                self.settings.widening == Widening::Guards && matches!(next, Next::Branch(..));
            for (location, state) in self.machine.run(side, node, state)? {
                let mut guards = guards.clone();
                guards.extend(location.node().filter(|_| is_guard).map(|target| (side, target)));
                joint[side] = location;
                moved.push((joint, Flow { state, origin, has_iterated, guards }));
            }
        }
        Ok(moved)
    }

    /// Lets the flows that enter a loop pass, and replaces those that have come round it by the
    /// invariants that they change. The first iteration is thus analysed apart from the rest.
    fn cut(&mut self, joint: Joint, flows: Vec<Flow>) -> Result<Vec<Flow>, Failure> {
        let (iterated, entering): (Vec<_>, Vec<_>) =
            flows.into_iter().partition(|flow| flow.has_iterated);
        let mut passing = self.thin(joint, entering, true);
        passing.iter_mut().for_each(|flow| flow.guards.clear());
        self.history.arrive(&passing);
        let entered = passing.iter().map(|flow| &flow.state);
        self.history.record_step(joint, FixpointOperation::Enter, None, entered);
        let mut invariants = self.cuts.remove(&joint).unwrap_or_default();
        if !passing.is_empty() {
            invariants.values().for_each(|&index| self.invariants[index].rounds = 0);
        }
        let scope = self.scope(joint);
        let mut groups = BTreeMap::new();
        for mut flow in iterated {
            flow.state.forget(&scope.precisions);
            let key = self.key_among(
                &scope,
                &flow,
                |key| invariants.contains_key(key) || groups.contains_key(key),
                invariants.len() + groups.len(),
            );
            groups.entry(key).or_insert_with(Vec::new).push(flow);
        }
        for (key, mut group) in groups {
            let known = invariants.get(&key).copied();
            self.history.arrive(&group);
            if let Some(index) = known {
                let invariant = &self.invariants[index].state;
                group.retain(|flow| {
                    !invariant.covers(&flow.state, &mut self.machine.terms, &scope.precisions)
                });
                if group.is_empty() {
                    self.history.record_step(joint, FixpointOperation::Cover, known, [invariant]);
                }
            }
            let Some(Flow { state, .. }) = self.join_all(&scope, group) else { continue };
            let index = known.unwrap_or(self.invariants.len());
            match known {
                Some(index) => self.extend_invariant(index, &state, &scope)?,
                None => self.invariants.push(Invariant { state, revision: 0, rounds: 0 }),
            }
            invariants.insert(key, index);
            let Invariant { state, revision, rounds } = &self.invariants[index];
            let operation = match *rounds {
                0 => FixpointOperation::Start,
                1..=JOINS => FixpointOperation::Join,
                _ => FixpointOperation::Widen,
            };
            self.history.record_step(joint, operation, Some(index), [state]);
            let origin = Some((index, *revision));
            passing.push(Flow {
                state: state.clone(),
                origin,
                has_iterated: true,
                guards: Vec::new(),
            });
        }
        self.cuts.insert(joint, invariants);
        Ok(passing)
    }

    fn extend_invariant(
        &mut self,
        index: usize,
        next: &SubState,
        scope: &Scope,
    ) -> Result<(), Failure> {
        let invariant = &mut self.invariants[index];
        let none = Thresholds::default();
        let extrapolation = match invariant.rounds {
            ..JOINS => Extrapolation::None,
            JOINS..ROUNDS_WITH_THRESHOLDS => Extrapolation::Widen(&self.thresholds),
            ROUNDS_WITH_THRESHOLDS..ROUNDS_WITH_RELATIONS => Extrapolation::Widen(&none),
            ROUNDS_WITH_RELATIONS..MAX_ROUNDS => Extrapolation::EqualitiesOnly,
            MAX_ROUNDS.. => {
                return Err(Failure::Unmodelled(
                    "the fixpoint iteration for a loop did not converge",
                ));
            }
        };
        invariant.state =
            invariant.state.join(next, &mut self.machine.terms, &scope.precisions, extrapolation);
        invariant.revision += 1;
        invariant.rounds += 1;
        Ok(self.machine.terms.budget.check()?)
    }

    /// Partitions the flows at a location if there are too many. Few are too many where that is `due`.
    fn thin(&mut self, joint: Joint, flows: Vec<Flow>, due: bool) -> Vec<Flow> {
        let tolerance = match self.settings.partition {
            Partition::On if due => self.settings.tolerance,
            Partition::On => UNPARTITIONED.min(CROWDING * self.settings.tolerance),
            Partition::Off => UNPARTITIONED,
        };
        if flows.len() <= tolerance { flows } else { self.partition(joint, flows) }
    }

    fn record_unmatched_visit(&mut self, side: Side, joint: Joint, flows: &[Flow]) {
        let is_statement =
            |&node: &NodeId| self.product.graphs[side].source_statement(node).is_some();
        let other_runs_on = joint[side.other()].exit_kind().is_none_or(ExitKind::is_normal);
        if let Some(node) = joint[side].node().filter(is_statement).filter(|_| other_runs_on) {
            let mut visits = self.unmatched_visits.remove(&(side, node)).unwrap_or_default();
            self.record(&mut visits, flows);
            self.unmatched_visits.insert((side, node), visits);
        }
    }

    fn record(&self, visits: &mut Vec<Flow>, flows: &[Flow]) {
        let size = flows.len() * (2 + self.machine.layout.slot_count / 8);
        self.machine.terms.budget.consume_steps((size + visits.len() / 4) as u64).ok();
        visits.retain(|flow| self.is_current(flow));
        visits.extend_from_slice(flows);
    }

    fn add(&self, frontier: &mut Frontier, joint: Joint, flow: Flow) {
        let positions = Side::BOTH.map(|side| match (joint[side], self.settings.schedule) {
            (ProgramLocation::Ended(_), _) => u32::MAX / 2,
            (ProgramLocation::At(node), Schedule::Correlating) => {
                self.product.interleaving.position(side, node)
            }
            (ProgramLocation::At(node), Schedule::Speculative { .. }) => node.index() as u32,
        });
        let [old, new] = positions;
        let rank = match self.settings.schedule {
            Schedule::Correlating => (old.min(new), old.max(new)),
            Schedule::Speculative { .. } => (old + new, 0),
        };
        frontier.0.entry((rank, joint)).or_default().push(flow);
    }

    fn is_current(&self, flow: &Flow) -> bool {
        flow.origin.is_none_or(|(index, revision)| self.invariants[index].revision == revision)
    }

    fn current(&self, flows: &[Flow]) -> Vec<SubState> {
        flows.iter().filter(|flow| self.is_current(flow)).map(|flow| flow.state.clone()).collect()
    }
}

/// The values at which a counter that is compared with a constant in a loop would stop.
fn thresholds(product: &ProductProgram<'_, '_>) -> Thresholds {
    let mut constants = BTreeSet::from([0.into()]);
    for graph in Side::BOTH.map(|side| &product.graphs[side]) {
        let mut last_latch = None;
        for (id, node) in graph.nodes.iter() {
            last_latch = last_latch.max(node.cycle.map(|cycle| cycle.latch));
            if let Next::Branch(Expr::Compare(comparison, _, right), ..) = node.next
                && let Expr::Int(constant) = &**right
                && Some(id) < last_latch
            {
                constants.insert(match comparison {
                    Comparison::LessOrEqual => constant + 1,
                    Comparison::GreaterOrEqual => constant - 1,
                    _ => constant.clone(),
                });
            }
        }
    }
    Thresholds { constants, constraints: Vec::new() }
}
