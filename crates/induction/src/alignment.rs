//! Finding from runs which loops belong together, and how their iterations line up.
//!
//! As in Churchill, Padon, Sharma and Aiken, "Semantic Program Alignment for Equivalence Checking"
//! (PLDI 2019), the states decide and the text does not. An alignment is good if variables that change
//! are equal in the states that it pairs, and if the loops end together.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use lockstep_budget::Exhausted;
use lockstep_certificate::CallId;

use crate::prover::Prover;
use crate::simulation::{LoopTrace, Valuation};

const STRIDES: [[usize; 2]; 17] = [
    [1, 1],
    [2, 1],
    [1, 2],
    [3, 1],
    [1, 3],
    [4, 1],
    [1, 4],
    [2, 3],
    [3, 2],
    [5, 1],
    [1, 5],
    [6, 1],
    [1, 6],
    [7, 1],
    [1, 7],
    [8, 1],
    [1, 8],
];
const PEELS: [[usize; 2]; 5] = [[0, 0], [1, 0], [0, 1], [2, 0], [0, 2]];

/// How the iterations of two loops correspond.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct LoopAlignment {
    /// The iterations that each makes first, on its own.
    pub(crate) peels: [usize; 2],
    /// The iterations that each then makes at a time.
    pub(crate) strides: [usize; 2],
}

impl LoopAlignment {
    pub(crate) const IN_STEP: Self = Self { peels: [0, 0], strides: [1, 1] };

    /// How many variables that change are equal in all the states that it pairs.
    fn matches(self, runs: &[[LoopTrace; 2]]) -> usize {
        let states = runs.iter().flat_map(|run| {
            let [first, second] = [0, 1].map(|member| {
                run[member].states.iter().skip(self.peels[member]).step_by(self.strides[member])
            });
            first.zip(second).map(|(first, second)| (&run[0].states[self.peels[0]], first, second))
        });
        let states: Vec<_> = states.collect();
        let Some((_, first, second)) = states.first() else { return 0 };
        let find_match = |a: usize| {
            let changes = states.iter().any(|(start, now, _)| start[a] != now[a]);
            (0..second.len()).find(|&b| changes && states.iter().all(|row| row.1[a] == row.2[b]))
        };
        // Where few states are paired, several variables may equal one by chance.
        (0..first.len()).filter_map(find_match).collect::<BTreeSet<_>>().len()
    }

    /// The most strides that one loop has left when the other ends.
    fn lag(self, runs: &[[LoopTrace; 2]]) -> usize {
        let lag = |run: &[LoopTrace; 2]| {
            let [a, b] = [0, 1].map(|member| {
                (run[member].states.len() - 1).saturating_sub(self.peels[member])
                    / self.strides[member]
            });
            usize::from(run[1].ends) * a.saturating_sub(b)
                + usize::from(run[0].ends) * b.saturating_sub(a)
        };
        runs.iter().map(lag).max().unwrap_or(0)
    }

    fn score(self, runs: &[[LoopTrace; 2]]) -> usize {
        let ends_together = [12, 8].get(self.lag(runs)).unwrap_or(&0);
        let simplicity =
            usize::from(self.peels == [0, 0]) + 2 * usize::from(self.strides == [1, 1]);
        10 * self.matches(runs) + ends_together + 2 * simplicity
    }
}

impl Prover<'_, '_> {
    /// The calls that are explained together with one, which comes first.
    pub(crate) fn group(
        &mut self,
        lead: CallId,
        pending: &[CallId],
        valuations: &mut Vec<Valuation>,
    ) -> Result<Vec<CallId>, Exhausted> {
        let (own, others): (Vec<_>, Vec<_>) =
            pending.iter().partition(|&&id| self.side(id) == self.side(lead));
        let mut counterparts = Vec::new();
        for &other in others.iter().filter(|_| !self.strategy.is_one_sided).collect::<Vec<_>>() {
            if !self.is_under_induction(other) && self.can_happen(&[lead, other], valuations)? {
                counterparts.extend(
                    self.affinity([lead, other], valuations)?.map(|score| (Reverse(score), other)),
                );
            }
        }
        counterparts.sort_by_key(|entry| entry.0);
        for &(Reverse(score), counterpart) in &counterparts {
            let mut group = vec![lead, counterpart];
            for (more, fewer, [first, fused]) in
                [(&own, &others, [lead, counterpart]), (&others, &own, [counterpart, lead])]
            {
                for &next in more.iter().filter(|&&id| id != first) {
                    let is_spare = group.len() - 2 + fewer.len() < more.len();
                    if is_spare && self.is_fused([first, next], fused, valuations)? {
                        group.push(next);
                    }
                }
            }
            // A counterpart is left to a later call that suits it better.
            let mut has_better_match = false;
            for &rival in own.iter().filter(|id| !group.contains(id)) {
                has_better_match |= self.affinity([rival, counterpart], valuations)? > Some(score)
                    && self.can_happen(&[lead, rival], valuations)?;
            }
            if !has_better_match {
                self.choices.has_counterparts = true;
                return Ok(group);
            }
        }
        Ok(vec![lead])
    }

    /// How the first two loops of a group line up. Any further ones are in step with them.
    pub(crate) fn choose_alignment(
        &mut self,
        group: &[CallId],
        valuations: &mut [Valuation],
    ) -> Result<LoopAlignment, Exhausted> {
        let &[first, second] = group else { return Ok(LoopAlignment::IN_STEP) };
        let ranked = self.rank_alignments([first, second], valuations)?;
        Ok(ranked[usize::from(self.strategy.is_second_choice)].1)
    }

    /// How well two calls of different versions suit each other, if they may be counterparts at all.
    fn affinity(
        &mut self,
        calls: [CallId; 2],
        valuations: &mut [Valuation],
    ) -> Result<Option<usize>, Exhausted> {
        let lines = calls.map(|id| self.derivation.calls[id].location.line);
        Ok(match calls.map(|id| self.is_loop(id)) {
            [true, true] => {
                let is_hinted = self.hints.iter().any(|hint| {
                    let mut hint_lines = [hint.lines.old, hint.lines.new];
                    hint_lines.rotate_left(self.side(calls[0]) as usize);
                    hint_lines == lines
                });
                Some(2 + self.rank_alignments(calls, valuations)?[0].0.0 + usize::from(is_hinted))
            }
            _ if calls.iter().any(|&id| {
                !self.is_loop(id)
                    && !self.derivation.is_recursive(self.derivation.calls[id].procedure)
            }) =>
            {
                None
            }
            [false, false] => Some(1),
            _ => {
                self.choices.has_recursion_against_loop = true;
                (!self.strategy.uses_ghost_calls).then_some(0)
            }
        })
    }

    /// Whether one loop does the work of two of the other version, which do not need each other.
    fn is_fused(
        &mut self,
        parts: [CallId; 2],
        fused: CallId,
        valuations: &mut [Valuation],
    ) -> Result<bool, Exhausted> {
        let calls = &self.derivation.calls;
        let needs = |(a, b): (CallId, CallId)| {
            let inputs = self.derivation.symbolic.theory.terms.subterms(&calls[a].arguments);
            let mut enclosing = std::iter::successors(Some(b), |&id| calls[id].parent);
            enclosing.any(|id| {
                calls[id]
                    .outcome
                    .values
                    .iter()
                    .any(|value| inputs.contains(value) && !calls[id].arguments.contains(value))
            })
        };
        if self.strategy.is_second_choice
            || !parts.iter().chain([&fused]).all(|&id| self.is_loop(id))
            || [(parts[0], parts[1]), (parts[1], parts[0])].into_iter().any(needs)
            || self.runs(parts, valuations)?.is_empty()
        {
            return Ok(false);
        }
        for part in parts {
            if LoopAlignment::IN_STEP.lag(&self.runs([part, fused], valuations)?) > 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Every alignment of two loops with its score, the best first.
    fn rank_alignments(
        &mut self,
        calls: [CallId; 2],
        valuations: &mut [Valuation],
    ) -> Result<Vec<(Reverse<usize>, LoopAlignment)>, Exhausted> {
        let runs = self.runs(calls, valuations)?;
        let states: usize =
            runs.iter().map(|run| run[0].states.len() + run[0].states[0].len()).sum();
        self.budget.consume_steps(20 * states as u64)?;
        let alignments =
            STRIDES.iter().flat_map(|&strides| PEELS.map(|peels| LoopAlignment { peels, strides }));
        let mut scored: Vec<_> =
            alignments.map(|alignment| (Reverse(alignment.score(&runs)), alignment)).collect();
        scored.sort_by_key(|entry| entry.0);
        Ok(scored)
    }

    /// The runs of two loops, in the valuations that have both.
    fn runs(
        &mut self,
        [first, second]: [CallId; 2],
        valuations: &mut [Valuation],
    ) -> Result<Vec<[LoopTrace; 2]>, Exhausted> {
        let mut runs = Vec::new();
        for valuation in valuations {
            runs.extend(
                self.trace_loop(valuation, first)?
                    .zip(self.trace_loop(valuation, second)?)
                    .map(<[_; 2]>::from),
            );
        }
        Ok(runs)
    }
}
