//! Finding a contract for recursive calls, or for a recursion and a loop.
//!
//! What it requires is inferred from the arguments along the runs, and weakened until the inner calls
//! meet it. What it ensures is inferred from their outcomes, and weakened until it follows.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::{
    CallId, Claim, Contract, Fact, Failure, ObligationKind, OpenContract, Polynomial, Quantity,
    Solved, Step,
};
use lockstep_solver::Term;
use lockstep_symbolic::PortRole;

use crate::candidates::{Candidates, State};
use crate::powers::generate_power_outcomes;
use crate::prover::Prover;
use crate::ranking::Edge;
use crate::simulation::Valuation;
use crate::templates::{InvariantTemplates, Kind};

/// How many levels of each of two recursions may match.
const UNFOLDINGS: [[usize; 2]; 5] = [[1, 1], [2, 1], [1, 2], [3, 1], [1, 3]];
/// How far down a recursion its calls are sampled.
const MAX_SAMPLED_DEPTH: usize = 6;

/// A contract that is being proved, and so may be used of calls within its members.
pub(crate) struct Hypothesis {
    open: OpenContract,
    contract: Contract,
    /// The calls of which it has been used.
    recalled: Vec<Vec<CallId>>,
}

/// The members of a contract, unfolded.
struct Unfolded {
    steps: Vec<Step>,
    /// Calls within them that take their places.
    matched: Vec<Vec<CallId>>,
    /// All the calls that are left open.
    within: Vec<CallId>,
}

impl Prover<'_, '_> {
    /// Explains one call, or one of each version, by a contract.
    pub(crate) fn relate(
        &mut self,
        members: &[CallId],
        valuations: &mut [Valuation],
    ) -> Result<Step, Failure> {
        self.choices.has_invariant = true;
        let mut starts = Vec::new();
        for valuation in valuations {
            let each = members.iter().map(|&id| self.arguments_in(valuation, id));
            starts.extend(
                each.collect::<Result<Option<Vec<_>>, _>>()?
                    .map(|arguments| (valuation.clone(), arguments)),
            );
        }
        let open = self.derivation.open_contract(members, self.budget)?;
        let (frame, mark) =
            (self.derivation.frame_of(&open, &open.generic), self.derivation.mark());
        let (arguments, outcomes) =
            (self.build_templates(members, &frame)?, self.build_outcome_templates(&open, members)?);
        let columns = [self.columns(&arguments, &frame)?, self.columns(&outcomes, &frame)?];

        let mut options = Vec::new();
        let is_in_step = members.len() == 1 || self.strategy.infers_only_equalities;
        for depths in &UNFOLDINGS[..if is_in_step { 1 } else { UNFOLDINGS.len() }] {
            let unfolded = self.unfold_members(&open, depths)?;
            let (mut valuations, mut states) = (Vec::new(), [BTreeSet::new(), BTreeSet::new()]);
            let matched = self.match_calls(&open, &unfolded.within, &starts)?;
            for (valuation, start) in &starts {
                self.descend(&open, &matched, (valuation, start.clone()), &mut valuations)?;
            }
            for valuation in &mut valuations {
                for (states, columns) in states.iter_mut().zip(&columns) {
                    states.extend(self.state_in_valuation(columns, valuation)?);
                }
            }
            self.derivation.roll_back(mark);
            // Until a run has gone down a level, what is equal says nothing about the depths.
            let score = if valuations.len() > starts.len() {
                1 + equal_columns(&outcomes, &states[1])
            } else {
                0
            };
            options.push((Reverse(score), Unfolded { matched, ..unfolded }, valuations, states));
        }
        options.sort_by_key(|option| option.0);
        let choice = usize::from(self.strategy.is_second_choice).min(options.len() - 1);
        let (_, unfolded, mut valuations, [before, after]) = options.swap_remove(choice);
        valuations.truncate(2 * self.strategy.valuation_count() as usize);
        let powers = if self.strategy.uses_powers {
            generate_power_outcomes(&outcomes, &after)
        } else {
            Vec::new()
        };
        let mut candidates = [
            Candidates::new(arguments, before, vec![], self.budget)?,
            Candidates::new(outcomes, after, powers, self.budget)?,
        ];
        self.establish(&mut candidates[0], &self.derivation.frame_of(&open, members), &[])?;

        let (requires, ensures, ranking, inner) = Default::default();
        let blank = Contract { members: members.to_vec(), requires, ensures, ranking, inner };
        let (mut contract, edges) = self.iterate_to_fixpoint(
            &open,
            blank.clone(),
            &unfolded,
            &mut candidates,
            &valuations,
        )?;
        if self.derivation.claim != Claim::Outcome
            && (members.len() == 1 || self.derivation.claim == Claim::Overflow)
        {
            let ranking = self.rank(&candidates[0].templates, &edges, Vec::new())?;
            if ranking.is_empty() && self.strategy.is_one_sided {
                return Err(Failure::Unproved(ObligationKind::Ranking));
            } else if !ranking.is_empty() {
                self.derivation.roll_back(mark);
                contract = self
                    .iterate_to_fixpoint(
                        &open,
                        Contract { ranking, ..blank },
                        &unfolded,
                        &mut candidates,
                        &valuations,
                    )?
                    .0;
            }
        }
        self.derivation.close_contract(&open, &contract, self.budget)?;
        Ok(Step::Contract(contract))
    }

    /// Whether a call is of a procedure whose contract is being proved.
    pub(crate) fn is_under_induction(&self, id: CallId) -> bool {
        let calls = &self.derivation.calls;
        let mut members = self.hypotheses.iter().flat_map(|hypothesis| &hypothesis.open.generic);
        members.any(|&member| calls[member].procedure == calls[id].procedure)
    }

    /// Uses the innermost hypothesis of the first pending call and of a counterpart for it, which is how
    /// recursive calls in a loop are matched. The first is pending no more.
    pub(crate) fn recall_among(
        &mut self,
        lead: CallId,
        pending: &mut Vec<CallId>,
    ) -> Result<Option<Step>, Failure> {
        pending.remove(0);
        let Some(Hypothesis { open, contract, recalled }) = self.hypotheses.last_mut() else {
            return Ok(None);
        };
        let pairs = pending.iter().flat_map(|&other| [vec![lead, other], vec![other, lead]]);
        let is_new =
            |calls: &Vec<CallId>| !recalled.iter().flatten().any(|call| calls.contains(call));
        let Some(calls) = pairs
            .chain([vec![lead]])
            .find(|calls| is_new(calls) && self.derivation.is_within(open, calls))
        else {
            return Ok(None);
        };
        self.derivation.recall(open, contract, &calls, self.budget)?;
        recalled.push(calls.clone());
        Ok(Some(Step::Recall(calls)))
    }

    /// Weakens a contract until it is proved. Gives the ways from its members to the calls within.
    fn iterate_to_fixpoint(
        &mut self,
        open: &OpenContract,
        mut contract: Contract,
        unfolded: &Unfolded,
        [requires, ensures]: &mut [Candidates; 2],
        valuations: &[Valuation],
    ) -> Result<(Contract, Vec<Edge>), Failure> {
        let (frame, mark) = (self.derivation.frame_of(open, &open.generic), self.derivation.mark());
        'weaker: loop {
            self.derivation.roll_back(mark);
            contract.requires = requires.facts(self.budget)?;
            contract.ensures = outcome_facts(ensures, self.budget)?;
            let matched = unfolded.matched.iter().cloned().map(Step::Recall);
            contract.inner = unfolded.steps.iter().cloned().chain(matched).collect();
            self.replay(open, &contract)?;
            let met = self.derivation.calls_since(mark);
            if !unfolded.within.iter().all(|id| met.contains(id)) {
                return Err(Failure::Unproved(ObligationKind::Contract));
            }
            let recalled = unfolded.matched.clone();
            self.hypotheses.push(Hypothesis {
                open: open.clone(),
                contract: contract.clone(),
                recalled,
            });
            let steps = self.explain(unfolded.within.clone(), &mut valuations.to_vec());
            let mut recalled =
                self.hypotheses.pop().map(|hypothesis| hypothesis.recalled).unwrap_or_default();
            contract.inner.extend(steps?);

            recalled.retain(|calls| self.derivation.is_within(open, calls));
            let mut edges = Vec::new();
            for calls in &recalled {
                let given: Vec<_> =
                    calls.iter().map(|&id| self.derivation.calls[id].reached).collect();
                let inner = self.derivation.frame_of(open, calls);
                if !self.confirm(requires, &contract.requires, &inner, &given)? {
                    continue 'weaker;
                }
                edges.push(Edge { given, frames: [frame.clone(), inner] });
            }
            let bare = Contract { ensures: Vec::new(), ..contract.clone() };
            let finishes = self.derivation.is_fulfilled(open, &bare, &open.generic, self.budget)?;
            if !matches!(self.counterexample(&[], finishes)?, Solved::Never(_)) {
                return Err(Failure::Unproved(ObligationKind::Contract));
            } else if self.confirm(ensures, &contract.ensures, &frame, &[])? {
                return Ok((contract, edges));
            }
            // Steps that have no candidates of their own need not be searched for again each time.
            while contract
                .inner
                .iter()
                .all(|step| matches!(step, Step::Unfold(_) | Step::Recall(_)))
            {
                self.derivation.roll_back(mark);
                contract.ensures = outcome_facts(ensures, self.budget)?;
                self.replay(open, &contract)?;
                if self.confirm(ensures, &contract.ensures, &frame, &[])? {
                    break;
                }
            }
        }
    }

    /// Assumes what a contract requires, and takes those of its steps that unfold and recall.
    fn replay(&mut self, open: &OpenContract, contract: &Contract) -> Result<(), Failure> {
        self.derivation.assume_requirement(open, contract, self.budget)?;
        contract.inner.iter().try_for_each(|step| match step {
            Step::Unfold(id) => self.derivation.unfold(*id, self.budget).map(drop),
            Step::Recall(calls) => self.derivation.recall(open, contract, calls, self.budget),
            Step::Node(_) | Step::Contract(_) => Ok(()),
        })
    }

    /// Unfolds each member to its depth. No calls are matched yet.
    fn unfold_members(
        &mut self,
        open: &OpenContract,
        depths: &[usize],
    ) -> Result<Unfolded, Failure> {
        let (mut steps, mut within) = (Vec::new(), Vec::new());
        for (&member, &depth) in open.generic.iter().zip(depths) {
            let (mut frontier, procedure) = (vec![member], self.derivation.calls[member].procedure);
            for _ in 0..depth {
                let mark = self.derivation.mark();
                for id in std::mem::take(&mut frontier) {
                    self.derivation.unfold(id, self.budget)?;
                    steps.push(Step::Unfold(id));
                }
                // A loop that calls its own function reaches itself through that call.
                let mut owners = self.derivation.calls_since(mark);
                owners.retain(|&id| self.is_loop_of(member, id));
                for &id in &owners {
                    self.derivation.unfold(id, self.budget)?;
                    steps.push(Step::Unfold(id));
                }
                let met =
                    self.derivation.calls_since(mark).into_iter().filter(|id| !owners.contains(id));
                let others: Vec<_>;
                (frontier, others) =
                    met.partition(|&id| self.derivation.calls[id].procedure == procedure);
                within.extend(others);
            }
            within.extend(frontier);
        }
        Ok(Unfolded { steps, matched: Vec::new(), within })
    }

    /// Gives each inner call of either member the other's call that the runs most often make with
    /// it, and on the most equal arguments.
    fn match_calls(
        &mut self,
        open: &OpenContract,
        within: &[CallId],
        starts: &[(Valuation, Vec<Vec<Term>>)],
    ) -> Result<Vec<Vec<CallId>>, Failure> {
        if open.generic.len() == 1 {
            return Ok(within
                .iter()
                .map(|&id| vec![id])
                .filter(|calls| self.derivation.is_within(open, calls))
                .collect());
        }
        let mut valuations: Vec<_> =
            starts.iter().map(|(valuation, start)| self.enter(open, valuation, start)).collect();
        let mut scored = Vec::new();
        for calls in
            within.iter().flat_map(|&first| within.iter().map(move |&second| vec![first, second]))
        {
            if self.derivation.is_within(open, &calls) {
                let mut score = 0;
                for valuation in &mut valuations {
                    if let (Some(first), Some(second)) = (
                        self.arguments_in(valuation, calls[0])?,
                        self.arguments_in(valuation, calls[1])?,
                    ) {
                        score += 1 + 2 * first
                            .iter()
                            .filter(|argument| second.contains(argument))
                            .count();
                    }
                }
                scored.push((Reverse(score), calls));
            }
        }
        scored.sort();
        let mut matched = Vec::<Vec<CallId>>::new();
        for (Reverse(score), calls) in scored {
            let taken =
                calls.iter().filter(|id| matched.iter().any(|group| group.contains(id))).count();
            if taken == 0 || taken == 1 && score > 0 && self.excludes(&calls, &matched) {
                matched.push(calls);
            }
        }
        matched.sort();
        Ok(matched)
    }

    /// Whether some calls are provably never made together with those that one of them is matched with.
    fn excludes(&mut self, calls: &[CallId], matched: &[Vec<CallId>]) -> bool {
        matched.iter().filter(|others| others.iter().any(|call| calls.contains(call))).all(
            |others| {
                let conditions: Vec<_> = calls
                    .iter()
                    .chain(others)
                    .map(|&id| self.derivation.calls[id].reached)
                    .collect();
                matches!(self.solve(&conditions), Ok(Solved::Never(_)))
            },
        )
    }

    /// Follows matched calls down a run, and adds a valuation for each level.
    fn descend(
        &mut self,
        open: &OpenContract,
        matched: &[Vec<CallId>],
        (outer, start): (&Valuation, Vec<Vec<Term>>),
        valuations: &mut Vec<Valuation>,
    ) -> Result<(), Failure> {
        let mut levels = vec![start];
        for level in 0..MAX_SAMPLED_DEPTH {
            let Some(arguments) = levels.get(level) else { break };
            let mut valuation = self.enter(open, outer, arguments);
            for calls in matched {
                let each = calls.iter().map(|&id| self.arguments_in(&mut valuation, id));
                levels.extend(each.collect::<Result<Option<Vec<_>>, _>>()?);
            }
            valuations.push(valuation);
        }
        Ok(())
    }

    /// A valuation in which a contract's members have some arguments.
    fn enter(&self, open: &OpenContract, outer: &Valuation, arguments: &[Vec<Term>]) -> Valuation {
        let mut valuation = outer.clone();
        for (&member, values) in open.generic.iter().zip(arguments) {
            valuation.set(&self.derivation.calls[member].arguments, values);
        }
        valuation
    }

    /// The templates of the members' inputs and outcomes.
    fn build_outcome_templates(
        &mut self,
        open: &OpenContract,
        members: &[CallId],
    ) -> Result<InvariantTemplates, Failure> {
        let mut templates =
            self.build_templates(members, &self.derivation.frame_of(open, &open.generic))?;
        templates.deciding.clear();
        templates.bounds.clear();
        let (inputs, mut faults): (Vec<_>, _) =
            (templates.numbers().collect(), Polynomial::default());
        let mut targets = Vec::new();
        for (member, &id) in open.generic.iter().enumerate() {
            let call = &self.derivation.calls[id];
            if call.outcome.events.faults != Term::FALSE {
                faults = faults.plus(vec![Quantity::Faults(member)], 1.into());
                templates.add_flag(Quantity::Faults(member));
            }
            if call.outcome.events.overflows != Term::FALSE {
                templates.add_flag(Quantity::Overflows(member));
            }
            let [_, roles] = self.derivation.symbolic.port_roles(call.procedure);
            for (position, port) in
                self.derivation.symbolic.procedures[call.procedure].outputs.iter().enumerate()
            {
                templates.add_port(Quantity::Output(member, position), port, true);
                // A pointer that a search leaves null has no offset.
                if roles[position] == PortRole::PointerTarget {
                    let target = Polynomial::from(Quantity::Output(member, position));
                    templates.conditions.push(Fact::Zero(target.clone()));
                    if self.is_loop(id) {
                        templates.conditions.push(Fact::Zero(target.clone()).negated());
                    }
                    targets.push(target);
                }
                // What a loop leaves in its variables means something else on each way out of it.
                let ways = port
                    .kind
                    .1
                    .lo
                    .zip(port.kind.1.hi)
                    .filter(|_| roles[position] == PortRole::ExitSelector);
                for way in ways.into_iter().flat_map(|(first, last)| first..=last) {
                    let route = Polynomial::from(Quantity::Output(member, position));
                    templates.conditions.push(Fact::Zero(route.minus(&Polynomial::constant(way))));
                }
            }
        }
        for output in templates.numbers().skip(inputs.len()).collect::<Vec<_>>() {
            templates.add_bounds(output.clone());
            for input in inputs.iter().filter(|_| self.strategy.splits_cases) {
                templates.add_bounds(output.clone().minus(input));
            }
        }
        if self.strategy.infers_only_equalities || self.strategy.uses_powers {
            templates.bounds.clear();
            targets.into_iter().for_each(|target| templates.add_bounds(target));
        }
        self.add_final_elements(&mut templates, &open.generic)?;
        templates.premise = (!faults.0.is_empty()).then_some(Fact::Zero(faults));
        Ok(templates)
    }
}

/// How many numbers vary, and always equal an earlier one.
fn equal_columns(templates: &InvariantTemplates, states: &BTreeSet<State>) -> usize {
    let is_equal = |&later: &usize| {
        templates.columns[later].kind == Kind::Number
            && states
                .iter()
                .any(|state| states.first().is_some_and(|first| first[later] != state[later]))
            && (0..later).any(|earlier| states.iter().all(|state| state[earlier] == state[later]))
    };
    (0..templates.columns.len()).filter(is_equal).count()
}

fn outcome_facts(candidates: &Candidates, budget: &Budget) -> Result<Vec<Fact>, Exhausted> {
    Ok(candidates.facts(budget)?.into_iter().filter(is_about_outcomes).collect())
}

fn is_about_outcomes(fact: &Fact) -> bool {
    match fact {
        Fact::Zero(sum) | Fact::NonPositive(sum) | Fact::Multiple(sum, _) => {
            sum.quantities().any(|quantity| !matches!(quantity, Quantity::Now(..)))
        }
        Fact::SameArray(later, _) => matches!(later, Quantity::Output(..)),
        Fact::Not(inner) | Fact::If(_, inner) | Fact::ForAll(inner, _) => is_about_outcomes(inner),
        Fact::All(facts) => facts.iter().any(is_about_outcomes),
    }
}
