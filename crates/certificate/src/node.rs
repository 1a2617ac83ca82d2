//! The rule for loops that iterate together: a node of the product graph.
//!
//! Each loop's run is a sequence of states at its head. Take those that are a whole number of
//! strides from the start, the same number for all. The invariant holds in each, by induction. Either
//! there is a last one, from which some loop cannot make its stride, or all the loops diverge. The
//! node's variables stand for any of those states while its obligations are proved, and for the
//! last one afterwards. If there is none, they stand for one after which nothing new overflows,
//! and after which two traces that end up different are never equal.
//!
//! The node also has ghost values: the position of that state in the sequence, and for each integer
//! input the array of its values along the whole sequence.

use lockstep_budget::Budget;
use lockstep_solver::{Interval, Node, Sort, Term};
use lockstep_symbolic::{Code, Outcome, Port};

use crate::calls::Stride;
use crate::derivation::Overflow;
use crate::{Call, CallId, Claim, Derivation, Fact, Failure, Frame, History, View, require};

/// The most iterations that a loop may make on one edge.
const MAX_STRIDE_ITERATIONS: u32 = 64;

/// A node whose edge has been executed, and about which nothing is claimed yet.
pub struct OpenNode {
    /// That the run makes all its calls, and that no earlier step has explained one of them.
    pub guard: Term,
    /// That every loop makes its stride and continues.
    pub continues: Term,
    /// The loops as they start.
    pub start: Frame,
    /// The loops at the node.
    pub now: Frame,
    /// The loops after one more stride.
    pub next: Frame,
    strides: Vec<(CallId, Stride)>,
}

/// A node whose invariant has been proved, for later nodes to refer to.
#[derive(Clone)]
pub struct ClosedNode {
    /// Its loops.
    pub members: Vec<CallId>,
    /// The loops in its last state.
    pub frame: Frame,
}

impl Derivation<'_> {
    /// Executes one stride of each loop, from unknown values of the inputs that it changes.
    pub fn open_node(
        &mut self,
        members: &[(CallId, u32)],
        budget: &Budget,
    ) -> Result<OpenNode, Failure> {
        let guard = self.guard(members.iter().map(|member| member.0))?;
        let (start, now, next, strides) = Default::default();
        let mut node = OpenNode { guard, continues: Term::TRUE, start, now, next, strides };
        let natural = Interval { lo: Some(0.into()), hi: None };
        let edge_count = self.create_variable("iterations", Sort::Int, natural);
        let edge_counts = [Term::ZERO, edge_count, self.terms().add(edge_count, Term::ONE)];
        for &(id, iterations) in members {
            let call = self.calls[id].clone();
            let procedure = &self.symbolic.procedures[call.procedure];
            require(matches!(procedure.code(), Code::Loop(..)), "a node's member is not a loop")?;
            require(
                (1..=MAX_STRIDE_ITERATIONS).contains(&iterations),
                "a loop stands still, or strides too far",
            )?;
            let ports = procedure.inputs.clone();
            let mut state = call.arguments.clone();
            for port in 0..ports.len() {
                if self.may_change(call.procedure, port, budget)? {
                    state[port] = self.variable(&ports[port]);
                }
            }
            let stride =
                self.stride(call.procedure, &state, iterations, guard, Some(id), budget)?;
            let is_tracked =
                self.overflow == Overflow::Wrapped && call.outcome.events.overflows != Term::FALSE;
            let mut overflows = [Term::FALSE; 2];
            if is_tracked {
                let so_far = self.create_variable("overflowed", Sort::Bool, Interval::ALL);
                overflows = [so_far, self.terms().or(so_far, stride.overflows)];
            }
            let conditions = [guard, guard, self.terms().and(guard, stride.continues)];
            let histories = (0..ports.len()).map(|port| {
                let values = [call.arguments[port], state[port], stride.next[port]];
                (ports[port].kind.0 == Sort::Int && values[0] != values[1])
                    .then(|| self.create_history(&ports[port], conditions, edge_counts, values))
            });
            let histories: Vec<_> = histories.collect();
            let earlier_node_count = self.closed_nodes.len();
            let view = |now: &[Term], overflows, iterations| View {
                procedure: call.procedure,
                start: call.arguments.clone(),
                now: now.to_vec(),
                overflows,
                outcome: None,
                iterations: Some(iterations),
                histories: histories.clone(),
                earlier_node_count,
            };
            node.continues = self.terms().and(node.continues, stride.continues);
            node.start.push(view(&call.arguments, Term::FALSE, edge_counts[0]));
            node.now.push(view(&state, overflows[0], edge_counts[1]));
            node.next.push(view(&stride.next, overflows[1], edge_counts[2]));
            node.strides.push((id, stride));
        }
        Ok(node)
    }

    /// The history of `port`, which holds each of `values` at its index where its condition holds.
    fn create_history(
        &mut self,
        port: &Port,
        conditions: [Term; 3],
        indices: [Term; 3],
        values: [Term; 3],
    ) -> History {
        let array = self.create_variable("history", Sort::Array, Interval::ALL);
        let range = self.kind_of(port).1;
        let entries = [0, 1, 2].map(|entry| {
            let element = self.read_element(array, indices[entry], range);
            let is_equal = self.terms().eq(element, values[entry]);
            self.terms().implies(conditions[entry], is_equal)
        });
        History { array, range, definition: self.terms().all(entries) }
    }

    /// Takes the invariant to hold at the node, and gives it as a term.
    pub fn assume_invariant(
        &mut self,
        node: &OpenNode,
        invariant: &[Fact],
        budget: &Budget,
    ) -> Result<Term, Failure> {
        let invariant = self.facts(&node.now, invariant, budget)?;
        self.learn(node.guard, invariant);
        Ok(invariant)
    }

    /// Learns that each loop does what it does from the node's last state, and gives the open calls
    /// for what is left of them. The invariant must have been proved.
    pub fn close_node(
        &mut self,
        node: &OpenNode,
        is_ranked: bool,
        budget: &Budget,
    ) -> Result<Vec<CallId>, Failure> {
        let stops = self.terms().not(node.continues);
        let left = self.terms().and(node.guard, stops);
        let mut traces: Vec<(Term, Term)> = Vec::new();
        let may_diverge = !is_ranked && self.claim != Claim::Outcome;
        let (mut rests, mut divergent) = (Vec::new(), vec![self.terms().bool(may_diverge)]);
        for ((id, stride), view) in node.strides.iter().zip(&node.now) {
            let call = self.calls[*id].clone();
            let (mut outcome, rest) =
                self.with_rest(call.procedure, stride, left, Some(*id), budget)?;
            outcome.events.overflows = self.terms().or(view.overflows, outcome.events.overflows);
            self.identify_arrays(node, &call, &outcome, view);
            self.equate(node.guard, &call.outcome, &outcome);
            self.explained.push((*id, node.guard));
            if let Some(rest) = rest {
                let (events, terms) = (self.calls[rest].outcome.events, self.terms());
                let otherwise = terms.any([events.faults, events.unsupported, events.overflows]);
                divergent.extend([events.diverges, terms.not(otherwise)]);
                rests.push(rest);
                if let Some(port) = self.symbolic.get_trace_port(call.procedure) {
                    let (terms, mark) = (self.terms(), events.marked_divergence);
                    for &(other_trace, other_mark) in &traces {
                        let is_same_trace = terms.eq(view.now[port], other_trace);
                        let is_same_mark = terms.eq(mark, other_mark);
                        divergent.push(terms.implies(is_same_trace, is_same_mark));
                    }
                    traces.push((view.now[port], mark));
                }
            }
        }
        let terms = self.terms();
        let (repeats, divergent) = (terms.and(node.guard, node.continues), terms.all(divergent));
        self.learn(repeats, divergent);
        self.add_splits(node);
        let members = node.strides.iter().map(|member| member.0).collect();
        self.closed_nodes.push(ClosedNode { members, frame: node.now.clone() });
        Ok(rests)
    }

    /// Learns outright that an output of `call` is the node's variable that `outcome` has for it, if
    /// `node` explains the call wherever it is made. Elsewhere, and after a fault, an output is free.
    /// Within a contract it is not, since the hypothesis may speak of it too.
    fn identify_arrays(&mut self, node: &OpenNode, call: &Call, outcome: &Outcome, view: &View) {
        for (&output, &array) in call.outcome.values.iter().zip(&outcome.values) {
            let is_unknown =
                !call.arguments.contains(&output) && self.terms().sort(output) == Sort::Array;
            let is_state = view.now.contains(&array) && !view.start.contains(&array);
            if self.open_contract_count == 0 && node.guard == call.reached && is_unknown && is_state
            {
                let is_equal = self.terms().eq(output, array);
                self.learn(Term::TRUE, is_equal);
            }
        }
    }

    /// Notes the cases of a node's end: whether it is reached, and whether a bound has just been met.
    fn add_splits(&mut self, node: &OpenNode) {
        let terms = &mut self.symbolic.theory.terms;
        self.splits.extend((node.guard != Term::TRUE).then_some(node.guard));
        let tests = terms.subterms_where(&[node.continues], |term| terms.sort(term) == Sort::Bool);
        let bound = tests.into_iter().find_map(|test| match *terms.node(test) {
            Node::NonPositive(sum) => Some(sum),
            _ => None,
        });
        self.splits.extend(
            bound
                .into_iter()
                .flat_map(|sum| [Term::ZERO, Term::ONE].map(|value| terms.eq(sum, value))),
        );
    }

    /// That the run makes all of some calls, and that no earlier step has explained one of them.
    pub(crate) fn guard(&mut self, members: impl Iterator<Item = CallId>) -> Result<Term, Failure> {
        let mut conditions = Vec::new();
        for id in members {
            self.call(id)?;
            conditions.push(self.unexplained(id));
        }
        require(!conditions.is_empty(), "a step has no members")?;
        Ok(self.terms().all(conditions))
    }
}
