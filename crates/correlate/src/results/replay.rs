//! Confirms differences at points by running the interpreter.
//!
//! Each version's run is recorded as the statements and latches that it passes. Merging the two
//! records in the order of the correlating program gives the steps at which both are at a point.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_guarded::{Graph, Next, NodeId};
use lockstep_interpreter::{
    Agreement, ExecutionPair, InputClassification, Observed, ObservedEvents, Observer, Part,
    Runner, State,
};
use lockstep_ir::{Inputs, Side, Sides};
use lockstep_report::{Point, Status};

use super::Points;
use crate::analysis::{Matched, View};
use crate::product::ProductProgram;

/// How much of a run is recorded.
const MAX_STOPS: usize = 4_000;

/// How the analysis had the two versions meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TraceAlignment {
    /// As in the correlating program.
    Correlated,
    /// At their first loop heads, then at their second, and so on.
    PerIteration,
    /// In a way that only the analysis knows, but for the exit.
    AtExit,
}

impl Points {
    /// Whether a run could show anything that is not yet known.
    pub(crate) fn have_doubts(&self) -> bool {
        self.points.iter().any(|point| {
            point.variables.iter().any(|variable| variable.status == Status::Unknown)
                || point
                    .old_alone
                    .iter()
                    .chain(&point.new_alone)
                    .any(|unmatched| !unmatched.is_confirmed)
        })
    }

    /// Runs both versions, and marks what is seen to differ, unless the input is excluded.
    pub(crate) fn confirm(
        &mut self,
        product: &ProductProgram<'_, '_>,
        alignment: TraceAlignment,
        runner: &Runner<'_>,
        inputs: &Inputs,
        budget: &Budget<'_>,
    ) {
        let mut recorders = Sides::from_fn(|side| Recorder::new(&product.graphs[side], budget));
        for (nodes, (index, matched)) in &self.joints {
            for named_variable in
                matched.iter().filter(|pair| is_in_doubt(&self.points[*index], pair))
            {
                Side::BOTH.into_iter().for_each(|side| {
                    recorders[side].observe_view(nodes[side], named_variable[side].view)
                });
            }
        }
        let execution_pair = runner.compare(inputs, &budget.slice(budget.remaining() / 4));
        if !matches!(
            execution_pair.classification(),
            InputClassification::Same | InputClassification::Different
        ) {
            return;
        }
        self.confirm_exit(&execution_pair);
        if alignment == TraceAlignment::AtExit {
            return;
        }
        let mut stops = Sides::from_fn(|side| {
            let end = runner.run_observed(side, inputs, &mut recorders[side], budget).exit_kind;
            recorders[side].is_complete &= end.is_normal();
            std::mem::take(&mut recorders[side].stops)
        });
        if alignment == TraceAlignment::PerIteration {
            let is_stated = |side: Side| {
                product.graphs[side]
                    .nodes
                    .values()
                    .all(|node| node.cycle.is_none() || node.statement.is_some())
            };
            for side in Side::BOTH {
                stops[side].retain(|stop| {
                    is_stated(side) && product.graphs[side].nodes[stop.node].cycle.is_some()
                });
            }
            stops
                .old
                .iter()
                .zip(&stops.new)
                .for_each(|(old, new)| self.confirm_joint(Sides { old, new }));
            return;
        }
        let mut next = Sides::<usize>::default();
        loop {
            let at = Sides::from_fn(|side| stops[side].get(next[side]));
            if Side::BOTH.into_iter().any(|side| at[side].is_none() && !recorders[side].is_complete)
            {
                return;
            }
            let movers = product.interleaving.movers(at.map(|stop| stop.map(|stop| stop.node)));
            match Side::BOTH.map(|side| at[side].filter(|_| movers[side])) {
                [Some(old), Some(new)] => self.confirm_joint(Sides { old, new }),
                [Some(old), None] => self.confirm_unmatched(Side::Old, old.node),
                [None, Some(new)] => self.confirm_unmatched(Side::New, new.node),
                [None, None] => return,
            }
            next = Sides::from_fn(|side| next[side] + usize::from(movers[side]));
        }
    }

    fn confirm_joint(&mut self, stops: Sides<&Stop>) {
        let Some((index, matched)) = self.joints.get(&stops.map(|stop| stop.node)) else { return };
        for named_variable in matched {
            let value = |side: Side| {
                stops[side]
                    .values
                    .iter()
                    .find(|entry| entry.0 == named_variable[side].view)
                    .map(|entry| &entry.1)
            };
            if let Some(values) = Sides::from_fn(value).both()
                && Agreement::of(values.old, values.new) == Agreement::Different
            {
                mark(&mut self.points[*index], named_variable, Some(values));
            }
        }
    }

    fn confirm_unmatched(&mut self, side: Side, node: NodeId) {
        let Some(point) = self.statements.get(&(side, node)).map(|&index| &mut self.points[index])
        else {
            return;
        };
        let unmatched = if side == Side::Old { &mut point.old_alone } else { &mut point.new_alone };
        unmatched.iter_mut().for_each(|unmatched| unmatched.is_confirmed = true);
    }

    fn confirm_exit(&mut self, execution_pair: &ExecutionPair) {
        let Some((index, matched)) = &self.exit else { return };
        for named_variable in matched {
            let object = named_variable.old.name.trim_end_matches("[]");
            let difference =
                execution_pair.differences.iter().find(|difference| match difference.part {
                    Part::Freed(_) => false,
                    Part::Result => object == "return",
                    Part::Memory => {
                        difference.name.trim_start_matches('*').split(['[', '.', '-']).next()
                            == Some(object)
                    }
                });
            let is_complete =
                named_variable.old.view == View::Result || named_variable.old.cell.is_some();
            if difference.is_some()
                || named_variable.old.view == View::Trace
                    && execution_pair.trace_difference.is_some()
            {
                mark(
                    &mut self.points[*index],
                    named_variable,
                    difference.filter(|_| is_complete).map(|difference| difference.values.as_ref()),
                );
            }
        }
    }
}

fn is_in_doubt(point: &Point, named_variable: &Matched) -> bool {
    point.variables.iter().any(|variable| {
        variable.name == named_variable.old.name && variable.status == Status::Unknown
    })
}

fn mark(point: &mut Point, named_variable: &Matched, values: Option<Sides<&Observed>>) {
    let number = |value: &Observed| match value {
        Observed::Int(value) => Some(value.to_string()),
        Observed::Float(_, value) => Some(format!("{value:?}")),
        _ => None,
    };
    for variable in point.variables.iter_mut().filter(|variable| {
        variable.name == named_variable.old.name && variable.status == Status::Unknown
    }) {
        variable.status = Status::Differs;
        variable.seen = values.and_then(|values| Some([number(values.old)?, number(values.new)?]));
    }
}

/// A statement or a latch that a run passes, with the values that are observed there.
struct Stop {
    node: NodeId,
    values: Vec<(View, Observed)>,
}

/// A statement that can come next, and the latches on the way there.
type LatchPath = (NodeId, Vec<NodeId>);

/// Follows one version's run through its graph.
struct Recorder<'a, 'p> {
    graph: &'a Graph<'p>,
    budget: &'a Budget<'a>,
    observed_views: BTreeMap<NodeId, Vec<View>>,
    latch_paths: BTreeMap<Option<NodeId>, Rc<[LatchPath]>>,
    last: Option<NodeId>,
    stops: Vec<Stop>,
    /// Whether the stops are all that the run has made so far.
    is_complete: bool,
}

impl<'a, 'p> Recorder<'a, 'p> {
    fn new(graph: &'a Graph<'p>, budget: &'a Budget<'a>) -> Self {
        let (observed_views, latch_paths, last, stops) = Default::default();
        Self { graph, budget, observed_views, latch_paths, last, stops, is_complete: true }
    }

    fn observe_view(&mut self, node: NodeId, view: View) {
        self.observed_views.entry(node).or_default().push(view);
    }

    fn latch_paths(&mut self) -> Rc<[LatchPath]> {
        let (graph, last) = (self.graph, self.last);
        let latch_paths = self.latch_paths.entry(last).or_insert_with(|| {
            let starts = last.map_or(vec![graph.body], |last| graph.successors(last).collect());
            let mut pending: Vec<LatchPath> =
                starts.into_iter().map(|node| (node, Vec::new())).collect();
            let (mut latch_paths, mut seen) = (Vec::new(), BTreeSet::new());
            while let Some((node, mut latches)) = pending.pop() {
                if latches.contains(&node) || !seen.insert((node, latches.clone())) {
                } else if graph.nodes[node].statement.is_some() {
                    latch_paths.push((node, latches));
                } else {
                    latches
                        .extend(matches!(graph.nodes[node].next, Next::Repeat(_)).then_some(node));
                    pending.extend(graph.successors(node).map(|next| (next, latches.clone())));
                }
            }
            latch_paths.into()
        });
        latch_paths.clone()
    }
}

impl Observer for Recorder<'_, '_> {
    fn watches(&self) -> ObservedEvents {
        ObservedEvents::Statements
    }

    /// A statement that no path leads to lies in a call that is not inlined.
    fn statement(&mut self, state: &State<'_>) {
        if !self.is_complete {
            return;
        }
        let latch_paths = self.latch_paths();
        let mut taken = latch_paths.iter().filter(|(node, _)| {
            let (frame, statement) =
                (self.graph.frame_of(*node), self.graph.nodes[*node].statement);
            (frame.id, frame.depth) == (state.function, state.depth)
                && statement.is_some_and(|statement| {
                    (statement.block, statement.index) == (state.block, state.index)
                })
        });
        let Some((node, latches)) = taken.next() else { return };
        let views = self.observed_views.get(node).map_or(&[][..], Vec::as_slice);
        let is_within_budget = self.budget.consume_steps(4 + 4 * views.len() as u64).is_ok();
        self.is_complete =
            is_within_budget && taken.next().is_none() && self.stops.len() < MAX_STOPS;
        if self.is_complete {
            let values = views.iter().filter_map(|&view| match view {
                View::Variable(id) => Some((view, state.variable(id))),
                View::Local(id) => Some((view, state.local(id))),
                View::Global(id) => Some((view, state.global(id))),
                View::Result | View::Trace | View::Argument => None,
            });
            self.stops.extend(latches.iter().map(|&node| Stop { node, values: Vec::new() }));
            self.stops.push(Stop { node: *node, values: values.collect() });
            self.last = Some(*node);
        }
    }
}
