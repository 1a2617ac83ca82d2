//! Looking for an input that meets a goal, with refinement on demand (the paper's section 6.2).
//!
//! The solver is free to give uninterpreted calls any meaning. If it still finds nothing, nothing
//! exists. If what it finds is not confirmed by a replay, the calls that it leaned on are explored.
//! A summary is unfolded on the caller's own arguments, so only paths that the caller allows matter.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Model, Term};
use lockstep_symbolic::{Agreement, Code, Operator, ProcedureId, Unfolder};

use crate::analysis::{Analysis, Solved};
use crate::exploration::{Exploration, Plan};

/// A set of inputs to look for.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub(crate) condition: Term,
    /// The inputs that count at all.
    pub(crate) scope: Term,
    /// The inputs that stay within the explored iterations of every loop and recursion.
    pub(crate) covered: Term,
}

/// How far a search may go.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The most iterations of a loop, or nested calls, to explore.
    pub(crate) depth: u32,
    /// Whether it may prove new facts about procedures, and explore to see what is excluded. The
    /// proof of a link does neither: it assumes a fact, and a real difference ends it.
    pub(crate) learns: bool,
}

/// How a search ends.
pub(crate) enum SearchResult {
    /// No input meets the goal.
    Never,
    /// One does, and was confirmed.
    Confirmed,
    /// Neither, for this reason.
    Open(String),
}

pub(crate) type GoalBuilder<'a, 'p> =
    dyn FnMut(&mut Analysis<'p>, &Exploration) -> Result<Goal, Exhausted> + 'a;
pub(crate) type Confirm<'a, 'p> =
    dyn FnMut(&mut Analysis<'p>, &Goal, &Model) -> Result<bool, Exhausted> + 'a;

impl<'p> Analysis<'p> {
    /// Rebuilds the goal after each refinement, until it is refuted, confirmed or out of reach.
    pub(crate) fn search(
        &mut self,
        exploration: &mut Exploration,
        limits: Limits,
        budget: &Budget,
        build_goal: &mut GoalBuilder<'_, 'p>,
        confirm: &mut Confirm<'_, 'p>,
    ) -> Result<SearchResult, Exhausted> {
        loop {
            let goal = build_goal(self, exploration)?;
            let mut model = match self.solve(&[goal.scope, goal.condition], budget)? {
                Solved::Never => {
                    self.note_refuted(&[goal.scope, goal.condition]);
                    return Ok(SearchResult::Never);
                }
                Solved::TooHard => {
                    return Ok(SearchResult::Open(
                        "the arithmetic is too hard for the solver".into(),
                    ));
                }
                Solved::Model(model) => model,
            };
            // An input that needs no unexplored iteration is far more likely to be real.
            if !model.holds(self.terms(), goal.covered)
                && let Solved::Model(nearer) =
                    self.solve(&[goal.scope, goal.condition, goal.covered], budget)?
            {
                model = nearer;
            }
            if confirm(self, &goal, &model)? {
                return Ok(SearchResult::Confirmed);
            }
            if let Err(reason) = self.refine(exploration, limits, &goal, &model, budget)? {
                return Ok(SearchResult::Open(reason));
            }
        }
    }

    /// Explores what a model leans on, or says why nothing can rule it out.
    pub(crate) fn refine(
        &mut self,
        exploration: &mut Exploration,
        limits: Limits,
        goal: &Goal,
        model: &Model,
        budget: &Budget,
    ) -> Result<Result<(), String>, Exhausted> {
        let mut leaned_on = Vec::new();
        // Whether the input is excluded matters only once the difference itself is real.
        for root in [goal.condition, goal.scope] {
            let applications = self.justify(model, &[root], budget)?.applications;
            let calls = applications.iter().filter_map(|&term| {
                match self.symbolic.theory.application(term)? {
                    (&Operator::Call(id), _) => Some((id, term)),
                    _ => None,
                }
            });
            let (procedures, calls): (Vec<_>, Vec<_>) = calls.unzip();
            leaned_on.extend(applications);
            if limits.learns && self.find_recurrent_set(&calls, model, budget)?
                || exploration.refine(self, &procedures, limits.depth)
            {
                return Ok(Ok(()));
            }
            if !procedures.is_empty() || !limits.learns {
                break;
            }
        }
        Ok(Err(self.explain(&leaned_on, model)))
    }

    /// Builds terms at the depths of an exploration.
    pub(crate) fn unfold<T>(
        &mut self,
        exploration: &Exploration,
        budget: &Budget,
        build: impl FnOnce(&mut Unfolder<'_, 'p>) -> Result<T, Exhausted>,
    ) -> Result<T, Exhausted> {
        let plan = Plan { exploration, index: &self.index, settings: self.settings };
        build(&mut Unfolder::new(&mut self.symbolic, &plan, budget))
    }

    /// Like [`unfold`](Self::unfold), and again for as long as that meets procedures to link.
    pub(crate) fn unfold_linked<T>(
        &mut self,
        exploration: &Exploration,
        budget: &Budget,
        build: impl Fn(&mut Unfolder<'_, 'p>) -> Result<T, Exhausted>,
    ) -> Result<T, Exhausted> {
        self.link_procedures(budget)?;
        loop {
            let built = self.unfold(exploration, budget, &build)?;
            if !self.link_procedures(budget)? {
                return Ok(built);
            }
        }
    }

    /// Inputs on which both versions may finish with different outcomes.
    pub(crate) fn outcome_goal(&mut self, agreement: &Agreement) -> Goal {
        let covered = agreement.neither(self.terms(), |events| events.uncovered);
        Goal { condition: agreement.outcome_may_differ, scope: self.scope(agreement), covered }
    }

    /// Inputs on which only one version may diverge. Overflow excludes none, or a counter that
    /// ends only by overflowing would pass for one that ends.
    pub(crate) fn termination_goal(&mut self, agreement: &Agreement) -> Goal {
        let Goal { scope, covered, .. } = self.outcome_goal(agreement);
        Goal {
            condition: agreement.termination_may_differ,
            scope: agreement.neither(self.terms(), |events| events.drops),
            covered: self.terms().and(covered, scope),
        }
    }

    /// Inputs on which only one version may overflow, or both may and then differ.
    pub(crate) fn overflow_goal(&mut self, agreement: &Agreement) -> Goal {
        let (old, new) = (agreement.events.old, agreement.events.new);
        let terms = self.terms();
        let agreeing =
            [terms.eq(old.overflows, new.overflows), terms.implies(old.overflows, agreement.same)];
        let supported = agreement.neither(terms, |events| events.unsupported);
        let harmless = terms.all(agreeing.into_iter().chain([supported]));
        Goal { condition: terms.not(harmless), ..self.outcome_goal(agreement) }
    }

    /// Why a model that leans on these applications can be neither confirmed nor ruled out.
    fn explain(&mut self, applications: &[Term], model: &Model) -> String {
        let theory = &self.symbolic.theory;
        let operators =
            || applications.iter().filter_map(|&term| Some((term, theory.application(term)?.0)));
        let unsupported_reason = operators().find_map(|(term, operator)| match operator {
            Operator::Unsupported(what) if model.holds(&theory.terms, term) => {
                Some(format!("the code {what}, which summaries do not model"))
            }
            _ => None,
        });
        let call =
            operators().find_map(
                |(_, operator)| if let Operator::Call(id) = *operator { Some(id) } else { None },
            );
        let operation = operators().find_map(|(_, operator)| match operator {
            Operator::Byte(_)
            | Operator::Text(..)
            | Operator::Conversion(..)
            | Operator::String
            | Operator::Flush
            | Operator::DiscardOutput
            | Operator::TraceProperty
            | Operator::IsUnreadable(_)
            | Operator::Length
            | Operator::Characters => Some("printed text"),
            Operator::ExternalCall(..)
            | Operator::ExternalResult(..)
            | Operator::Object(_)
            | Operator::ExternalWrite(..)
            | Operator::ExternalIdentity(_)
            | Operator::SharedWrite(..)
            | Operator::ExternalPart(..) => Some("calls of external functions"),
            Operator::Input(_) => Some("standard input"),
            Operator::IndexOfSelector(_)
            | Operator::PooledObject
            | Operator::IsAllocation
            | Operator::AllocationSize => Some("the lifetimes of objects"),
            Operator::Bits(_) => Some("bit operations on unbounded integers"),
            Operator::Table(_) | Operator::TableCell(_) => Some("the contents of a large table"),
            Operator::Cell(_)
            | Operator::Splice
            | Operator::Unsupported(_)
            | Operator::Site(_)
            | Operator::Call(_)
            | Operator::Output(..) => None,
            _ => Some("floating-point arithmetic"),
        });
        unsupported_reason.or_else(|| call.map(|id| self.explain_call(id))).unwrap_or_else(|| {
            match operation {
            Some(operation) => format!(
                "the versions may differ in {operation}, but no input was found that shows it"
            ),
            None => {
                "the solver found a possible difference, but running both versions did not show it"
                    .into()
            }
        }
        })
    }

    fn explain_call(&mut self, id: ProcedureId) -> String {
        let (side, code) =
            (self.symbolic.procedures[id].side(), self.symbolic.procedures[id].code());
        let name = &self.symbolic.pair.programs[side].functions[code.function()].name;
        let what = match code {
            Code::Function(_) => format!("`{name}`"),
            Code::Loop(..) => format!(
                "the loop at line {} of the {} version",
                self.symbolic.location(id).line,
                side.name()
            ),
        };
        if self.settings.refines {
            format!("{what} can repeat more often than summaries can unroll it")
        } else {
            format!("the answer depends on more of {what} than is explored without refinement")
        }
    }
}
