//! Pairing procedures, and proving what each pair shares, so that callers need not explore it.
//!
//! A loop or a recursive function is compared on the assumption that its inner calls share what is
//! being proved. That is an induction on the depth of the old version's calls, as in Godlin and
//! Strichman's regression verification. Termination follows the same way, because the solver may
//! choose any call that only one version makes to be one that diverges.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Id, Side, Sides};
use lockstep_solver::{Node, Term};
use lockstep_symbolic::{
    AfterOverflow, Agreement, Code, Link, Port, ProcedureId, Shared, Template, Unfolder,
};

use crate::analysis::Analysis;
use crate::exploration::Exploration;
use crate::search::{Goal, Limits, SearchResult};

/// The most that one pair may cost. If it needs more, its callers explore it instead.
const STEPS_PER_PAIR: u64 = 100_000;
const LIMITS: Limits = Limits { depth: 10, learns: false };

/// The pairs of procedures, and how far the work on them has got.
#[derive(Default)]
pub(crate) struct Linker {
    /// The number of procedures that have been offered a counterpart.
    scanned: usize,
    /// New procedures that are paired and not yet decided; the last is decided first.
    pending: Vec<ProcedureId>,
    decided: BTreeSet<ProcedureId>,
    /// New procedures whose loops have been paired with those of their counterparts.
    opened: BTreeSet<ProcedureId>,
}

/// One thing to prove of a pair, given those before it.
#[derive(Clone, Copy)]
enum Claim {
    Outcome,
    Termination,
    Overflow,
}

impl Analysis<'_> {
    /// Pairs and decides all procedures met so far, callees first. Says whether there were any.
    pub(crate) fn link_procedures(&mut self, budget: &Budget) -> Result<bool, Exhausted> {
        let decided = self.linker.decided.len();
        loop {
            self.pair_functions();
            let Some(&new) = self.linker.pending.last() else {
                // Refinement may have executed a pair that was decided without looking inside it.
                let has_summary =
                    |id: &ProcedureId| self.symbolic.procedures[*id].summary.is_some();
                let mut closed = self.linker.decided.difference(&self.linker.opened);
                match closed
                    .find(|new| has_summary(new) && has_summary(&self.index.counterparts[new]))
                {
                    Some(&new) => self.open(self.pair_of(new), budget)?,
                    None => return Ok(self.linker.decided.len() > decided),
                }
                continue;
            };
            if !self.linker.decided.contains(&new) {
                let known = self.index.shared(&self.symbolic, new);
                if !known.outcome && !self.linker.opened.contains(&new) {
                    self.open(self.pair_of(new), budget)?;
                    continue;
                }
                // Nothing calls the entry unless it is recursive, and it is compared anyway.
                let is_entry = self.symbolic.procedures[new].code()
                    == Code::Function(self.symbolic.pair.entry.new);
                let is_called = !is_entry || self.index.repeats(&self.symbolic, new);
                let shared =
                    if known.outcome || !is_called { known } else { self.prove_link(new, budget)? };
                self.assume(new, shared);
                self.linker.decided.insert(new);
            }
            self.linker.pending.pop();
        }
    }

    /// Pairs the loops of two entries that cannot be counterparts themselves, as their inputs differ.
    pub(crate) fn open_entries(
        &mut self,
        ids: Sides<ProcedureId>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        self.pair_functions();
        let is_handled =
            self.index.counterparts.contains_key(&ids.new) || self.linker.opened.contains(&ids.new);
        if is_handled || self.index.shared(&self.symbolic, ids.new).outcome {
            Ok(())
        } else {
            self.open(ids, budget)
        }
    }

    fn pair_of(&self, new: ProcedureId) -> Sides<ProcedureId> {
        Sides { old: self.index.counterparts[&new], new }
    }

    fn pair_functions(&mut self) {
        while self.linker.scanned < self.symbolic.procedures.len() {
            let id = ProcedureId::new(self.linker.scanned);
            self.linker.scanned += 1;
            let (side, code) =
                (self.symbolic.procedures[id].side(), self.symbolic.procedures[id].code());
            if let (Code::Function(_), Some(position)) =
                (code, self.index.match_of(&self.symbolic, id))
                && let Some(function) = self.symbolic.pair.functions[position].ids[side.other()]
                && let Some(counterpart) = self.symbolic.counterpart(id, function)
            {
                let pair = Sides::from_fn(|version| if version == side { id } else { counterpart });
                let count = |ports: &[Port]| 0..ports.len();
                let procedure = &self.symbolic.procedures[id];
                let (inputs, outputs) = (
                    count(&procedure.inputs).collect(),
                    count(&procedure.outputs).map(Some).collect(),
                );
                self.pair(pair, inputs, outputs);
            }
        }
    }

    /// Executes both bodies, pairs their loops in order, and puts their callees first in line.
    fn open(&mut self, ids: Sides<ProcedureId>, budget: &Budget) -> Result<(), Exhausted> {
        let summaries = Sides::try_from_fn(|side| self.symbolic.summary(ids[side], budget))?;
        self.linker.opened.insert(ids.new);
        self.pair_functions();
        let loops = Sides::from_fn(|side| {
            let callees = summaries[side].callees.iter().copied();
            callees
                .filter(|&id| matches!(self.symbolic.procedures[id].code(), Code::Loop(..)))
                .collect::<Vec<_>>()
        });
        for &new in &loops.new {
            for &old in &loops.old {
                let (old_loop, new_loop) =
                    (&self.symbolic.procedures[old], &self.symbolic.procedures[new]);
                let inputs = match_ports(&old_loop.inputs, &new_loop.inputs)
                    .into_iter()
                    .collect::<Option<Vec<_>>>();
                if let Some(inputs) = inputs.filter(|inputs| inputs.len() == new_loop.inputs.len())
                {
                    self.pair(
                        Sides { old, new },
                        inputs,
                        match_ports(&new_loop.outputs, &old_loop.outputs),
                    );
                }
            }
        }
        let waiting =
            summaries.new.callees.iter().filter(|&id| self.index.counterparts.contains_key(id));
        self.linker.pending.extend(waiting.filter(|id| !self.linker.opened.contains(id)));
        Ok(())
    }

    /// Makes two procedures counterparts, unless either has one. Sameness apart from inputs that are
    /// excluded is not transitive, so none may have two.
    fn pair(&mut self, ids: Sides<ProcedureId>, inputs: Vec<usize>, outputs: Vec<Option<usize>>) {
        let counterparts = &mut self.index.counterparts;
        if counterparts.contains_key(&ids.old) || counterparts.contains_key(&ids.new) {
            return;
        }
        counterparts.extend([(ids.old, ids.new), (ids.new, ids.old)]);
        let link = Link { old: ids.old, inputs, outputs, shared: Shared::NOTHING, same_on: None };
        self.symbolic.procedures[ids.new].link = Some(link);
        self.linker.pending.push(ids.new);
    }

    /// Lets counterparts share their unexplored calls on a region of their inputs, if it proves to be
    /// one on which they are the same.
    pub(crate) fn share_on(
        &mut self,
        new: ProcedureId,
        region: Template,
        exploration: &Exploration,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let formals = self.symbolic.procedures[self.index.counterparts[&new]].formals.clone();
        let (inside, agreement) = self.unfold(exploration, budget, |unfolder| {
            Ok((unfolder.instantiate(&region, &formals)?[0], compare(unfolder, new)?))
        })?;
        let conditions = [self.scope(&agreement), inside, self.terms().not(agreement.same)];
        let terms = &self.symbolic.theory.terms;
        let mut variables = terms
            .subterms(&[inside])
            .into_iter()
            .filter(|&term| matches!(terms.node(term), Node::Variable(_)));
        if variables.all(|variable| formals.contains(&variable))
            && self.refutes(&conditions, budget)?
            && let Some(link) = &mut self.symbolic.procedures[new].link
        {
            link.same_on = Some(Rc::new(region));
        }
        Ok(())
    }

    fn assume(&mut self, new: ProcedureId, shared: Shared) {
        if let Some(link) = &mut self.symbolic.procedures[new].link {
            link.shared = shared;
        }
    }

    fn prove_link(&mut self, new: ProcedureId, total_budget: &Budget) -> Result<Shared, Exhausted> {
        let (budget, mut proved) = (total_budget.slice(STEPS_PER_PAIR), Shared::NOTHING);
        let wraps = self.symbolic.after_overflow == AfterOverflow::Wrapped;
        let claims = [Claim::Outcome, Claim::Termination]
            .into_iter()
            .chain(wraps.then_some(Claim::Overflow));
        for claim in claims {
            let hypothesis = match claim {
                Claim::Outcome => Shared { outcome: true, ..proved },
                Claim::Termination => Shared { termination: true, ..proved },
                Claim::Overflow => Shared { overflow: true, ..proved },
            };
            self.assume(new, hypothesis);
            self.refutations.procedure = Some(new);
            let holds = self.prove_claim(new, claim, &budget);
            self.refutations.procedure = None;
            self.assume(new, Shared::NOTHING);
            if holds != Ok(true) {
                break;
            }
            proved = hypothesis;
        }
        total_budget.check().map(|()| proved)
    }

    fn prove_claim(
        &mut self,
        new: ProcedureId,
        claim: Claim,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let old = self.index.counterparts[&new];
        let is_function = matches!(self.symbolic.procedures[new].code(), Code::Function(_));
        // One version may do two steps of a recursion at a time.
        let depths: &[_] = if is_function && self.index.repeats(&self.symbolic, new) {
            &[(1, 1), (2, 1), (1, 2)]
        } else {
            &[(1, 1)]
        };
        for &(old_depth, new_depth) in depths {
            let mut exploration = Exploration::pinning([(old, old_depth), (new, new_depth)]);
            let search_result = self.search(
                &mut exploration,
                LIMITS,
                budget,
                &mut |analysis, exploration| {
                    let agreement =
                        analysis.unfold(exploration, budget, |unfolder| compare(unfolder, new))?;
                    Ok(analysis.goal_against(claim, &agreement))
                },
                &mut |_, _, _| Ok(false),
            )?;
            if let SearchResult::Never = search_result {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn goal_against(&mut self, claim: Claim, agreement: &Agreement) -> Goal {
        match claim {
            Claim::Outcome => self.outcome_goal(agreement),
            Claim::Termination => self.termination_goal(agreement),
            Claim::Overflow => self.overflow_goal(agreement),
        }
    }
}

/// How a linked procedure and its counterpart compare on the old one's formals.
fn compare(unfolder: &mut Unfolder<'_, '_>, new: ProcedureId) -> Result<Agreement, Exhausted> {
    let link = unfolder.symbolic.procedures[new].link.clone().expect("only partners are compared");
    let formals = unfolder.symbolic.procedures[link.old].formals.clone();
    let mut arguments = formals.clone();
    for (&formal, &position) in formals.iter().zip(&link.inputs) {
        arguments[position] = formal;
    }
    let outcomes = Sides::try_from_fn(|side| match side {
        Side::Old => unfolder.call(link.old, &formals),
        Side::New => unfolder.call(new, &arguments),
    })?;
    let terms = &mut unfolder.symbolic.theory.terms;
    let matched = outcomes
        .new
        .values
        .iter()
        .zip(link.outputs)
        .filter_map(|(&value, output)| Some((value, output?)));
    let equal: Vec<_> =
        matched.map(|(value, position)| terms.eq(outcomes.old.values[position], value)).collect();
    let same = terms.all(equal);
    Ok(Agreement::new(terms, outcomes.map(|outcome| outcome.events), same, Term::FALSE))
}

/// For each of `these`, a distinct port of its kind among `those`: by label, or else in order.
fn match_ports(these: &[Port], those: &[Port]) -> Vec<Option<usize>> {
    let mut matched: Vec<Option<usize>> = vec![None; these.len()];
    let mut free: Vec<usize> = (0..those.len()).collect();
    for by_label in [true, false] {
        for (port, found) in these.iter().zip(&mut matched).filter(|(_, found)| found.is_none()) {
            let fits = |&index: &usize| {
                those[index].kind == port.kind && (!by_label || those[index].label == port.label)
            };
            *found = free.iter().position(fits).map(|position| free.remove(position));
        }
    }
    matched
}
