//! Candidates that relate a loop to the history of an earlier one, so that the two need not iterate
//! together: a reduction that runs the other way, or a second pass over what a first one stored.

use dashu_int::IBig;
use lockstep_certificate::{Fact, Failure, Frame, Polynomial, Quantity, View};
use lockstep_solver::Term;
use lockstep_symbolic::Port;

use crate::closed_forms::MemberLoop;
use crate::prover::Prover;
use crate::simulation::{LoopTrace, Valuation};

/// How many of the latest nodes a loop is related to.
const MAX_EARLIER_NODE_COUNT: usize = 3;
/// The most states in which a candidate is evaluated before the solver gets it.
const MAX_SAMPLE_COUNT: usize = 24;
/// The iterations by which a loop may start later than the earlier one.
const OFFSETS: [u8; 2] = [0, 1];

impl Prover<'_, '_> {
    /// Gives the histories of `view` the values of `trace`.
    pub(crate) fn record_histories(
        &mut self,
        view: &View,
        trace: &LoopTrace,
        valuation: &mut Valuation,
    ) {
        valuation.has_partial_history |= !trace.ends;
        let terms = self.derivation.terms();
        for (port, history) in view.histories.iter().enumerate() {
            let Some(history) = history else { continue };
            let mut array = terms.constant_array(Term::ZERO);
            for (index, state) in trace.states.iter().enumerate() {
                let index = terms.int(index);
                array = terms.store(array, index, state[port]);
            }
            valuation.set(&[history.array], &[array]);
        }
    }

    /// The relations of `member` to earlier nodes that no state of `visits` refutes. A variable that
    /// repeats an earlier one adopts its history.
    pub(crate) fn generate_history_relations(
        &mut self,
        member: &mut MemberLoop,
        frame: &Frame,
        visits: &[Valuation],
    ) -> Result<Vec<Fact>, Failure> {
        let Some(count) = self.create_translator(member).translate_sum(member.count) else {
            return Ok(Vec::new());
        };
        let (nodes, mut facts) = (self.derivation.get_closed_nodes().to_vec(), Vec::new());
        let mut repetitions = Vec::new();
        let ports =
            self.derivation.symbolic.procedures[frame[member.member].procedure].inputs.clone();
        for (node, closed) in nodes.iter().enumerate().rev().take(MAX_EARLIER_NODE_COUNT) {
            let view = &closed.frame[0];
            let get_earlier = |quantity| Quantity::Earlier(node, Box::new(quantity));
            let total = Polynomial::from(get_earlier(Quantity::Iterations));
            facts.extend(OFFSETS.map(|offset| build_range(&count, offset, &total)));
            let earlier = self.build_member_loop(0, view, 1)?.transition;
            let earlier_ports = &self.derivation.symbolic.procedures[view.procedure].inputs;
            for source in earlier.list_data_ports().filter(|&port| view.histories[port].is_some()) {
                let history = get_earlier(Quantity::History(0, source));
                for port in member.transition.list_data_ports() {
                    if ports[port].kind == earlier_ports[source].kind {
                        let values = [Quantity::Start, Quantity::Now]
                            .map(|state| state(member.member, port));
                        let is_repeated = build_equality(&values[1], &history, 0, [&count, &total]);
                        repetitions.push((is_repeated, port, history.clone()));
                        facts.extend(relate_to_history(
                            values,
                            &ports[port],
                            &history,
                            [&count, &total],
                        ));
                    }
                }
            }
        }
        let complete = visits.iter().filter(|visit| !visit.has_partial_history);
        let mut samples: Vec<_> =
            complete.step_by(1 + visits.len() / MAX_SAMPLE_COUNT).cloned().collect();
        let (mark, mut retained) = (self.derivation.mark(), Vec::new());
        'facts: for fact in facts {
            let holds = self.derivation.fact(frame, &fact, self.budget)?;
            for sample in &mut samples {
                if self.values(sample, &[holds])? == Some(vec![Term::FALSE]) {
                    continue 'facts;
                }
            }
            retained.push(fact);
        }
        self.derivation.roll_back(mark);
        // The earliest node comes last, and its history is the one that the others adopt.
        for (_, port, history) in
            repetitions.into_iter().filter(|entry| retained.contains(&entry.0))
        {
            member.adopt_history(port, history);
        }
        Ok(retained)
    }
}

/// `count + offset ≤ total`.
fn build_range(count: &Polynomial, offset: u8, total: &Polynomial) -> Fact {
    Fact::NonPositive(count.clone().plus(Vec::new(), offset.into()).minus(total))
}

/// That after `count` iterations a variable has the value that `history` has, or has moved as far as
/// `history` does in the first or the last `count` of its `total` iterations.
fn relate_to_history(
    [start, now]: [Quantity; 2],
    port: &Port,
    history: &Quantity,
    [count, total]: [&Polynomial; 2],
) -> Vec<Fact> {
    let read = |index: Polynomial| Polynomial::from(history.clone().at(index));
    let moves_as = |from: Polynomial, to: Polynomial| {
        let difference = Polynomial::from(now.clone())
            .minus(&start.clone().into())
            .minus(&read(to).minus(&read(from)));
        match (port.kind.1.lo, port.kind.1.hi) {
            (Some(0), Some(max)) => Fact::Multiple(difference, IBig::from(max) + 1),
            _ => Fact::Zero(difference),
        }
    };
    let reversed = moves_as(total.clone().minus(count), total.clone());
    let mut facts = vec![reversed.given(build_range(count, 0, total))];
    for offset in OFFSETS {
        let index = count.clone().plus(Vec::new(), offset.into());
        let has_moved = moves_as(Polynomial::constant(offset), index);
        facts.push(build_equality(&now, history, offset, [count, total]));
        facts.push(has_moved.given(build_range(count, offset, total)));
    }
    facts
}

/// That after `count` iterations, if any, `now` is what `history` holds `offset` iterations later.
fn build_equality(
    now: &Quantity,
    history: &Quantity,
    offset: u8,
    [count, total]: [&Polynomial; 2],
) -> Fact {
    let element = history.clone().at(count.clone().plus(Vec::new(), offset.into()));
    let is_equal = Fact::Zero(Polynomial::from(now.clone()).minus(&element.into()));
    let has_started = Fact::NonPositive(count.clone()).negated();
    is_equal.given(has_started).given(build_range(count, offset, total))
}
