//! The queries about one entry, which may be the user's or any changed function below it.

use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Pair, Side};
use lockstep_report::{FunctionReport, FunctionStatus, PathDifference, Regions, Status, Verdict};
use lockstep_results::{AnalysisResults, InputClassification, Property};
use lockstep_solver::{Model, Term};
use lockstep_symbolic::{Agreement, Observations, ProcedureId, Start, inputs_of, is_input_exact};

use crate::analysis::Analysis;
use crate::exploration::Exploration;
use crate::regions::Summary;
use crate::search::{Goal, Limits, SearchResult};
use crate::smallest::smaller_model;

/// The verdict is worth unrolling a long way.
const DEEP: Limits = Limits { depth: 5120, learns: true };
/// Side questions and regions are not.
pub(crate) const SHALLOW: Limits = Limits { depth: 80, learns: true };
/// Nor is a callee on its own: its loops are often bounded only by its callers.
const CALLEE: Limits = Limits { depth: 10, learns: true };

/// The search for an input on which both versions are undefined can rarely show that there is none,
/// so it is made once, and kept short.
const UNDEFINED: Limits = Limits { depth: 10, learns: false };
const UNDEFINED_STEPS: u64 = 30_000;

/// Two entries from one start, and how far they have been explored.
pub(crate) struct Comparison {
    pub(crate) pair: Rc<Pair>,
    pub(crate) start: Start,
    pub(crate) exploration: Exploration,
    pub(crate) summary: Summary,
}

/// Both runs as terms, at one stage of refinement.
pub(crate) struct Runs {
    pub(crate) observations: Observations,
    /// The calls that are known to diverge, each with the condition.
    divergent: Vec<(ProcedureId, Term)>,
}

/// The limits, goal and stop condition of a search.
pub(crate) struct Query<'a> {
    pub(crate) limits: Limits,
    pub(crate) goal: &'a dyn Fn(&mut Analysis<'_>, &Observations) -> Goal,
    /// Whether the results now hold what was looked for.
    pub(crate) is_found: &'a dyn Fn(&AnalysisResults<'_>) -> bool,
}

impl Comparison {
    pub(crate) fn new(analysis: &mut Analysis<'_>, pair: Rc<Pair>) -> Result<Self, String> {
        let start = Start::new(&mut analysis.symbolic, Rc::clone(&pair))?;
        Ok(Self { pair, start, exploration: Exploration::default(), summary: Summary::default() })
    }

    /// Looks for a witness, or a proof that there is none.
    pub(crate) fn decide(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        if results.witness().is_none() && !results.is_proved() {
            let query = Query {
                limits: self.limits(analysis, results),
                goal: &|analysis, runs| analysis.outcome_goal(&runs.agreement),
                is_found: &|results| results.witness().is_some(),
            };
            let search_result =
                self.run_query(analysis, results, &query, budget).inspect_err(|_| {
                    results.give_up("the paths explored so far do not cover every input".into());
                });
            match search_result? {
                SearchResult::Never => {
                    results.prove_equivalent();
                    if analysis.settings.writes_proof
                        && self.pair.entry == analysis.symbolic.pair.entry
                    {
                        results.proof = Some(analysis.proof());
                    }
                }
                SearchResult::Confirmed => {}
                SearchResult::Open(reason) => results.give_up(reason),
            }
        }
        if results.is_proved() && !results.has_finishing_input() {
            let default_inputs =
                inputs_of(&analysis.symbolic.theory, &self.start, &self.pair, None);
            results.try_input(&default_inputs, &replay_share(budget));
        }
        if results.is_proved() && !results.has_finishing_input() {
            let query = Query {
                limits: SHALLOW,
                goal: &finishing_goal,
                is_found: &|results| results.has_finishing_input(),
            };
            self.run_query(analysis, results, &query, budget)?;
        }
        Ok(())
    }

    /// Looks for an input on which both versions are undefined, which the verdict must then name.
    pub(crate) fn find_undefined_input(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let query = Query {
            limits: UNDEFINED,
            goal: &undefined_goal,
            is_found: &|results| results.get_undefined_input().is_some(),
        };
        // The other questions must not inherit what this one explores.
        let exploration = self.exploration.clone();
        let search_result =
            self.run_query(analysis, results, &query, &budget.slice(UNDEFINED_STEPS));
        self.exploration = exploration;
        if matches!(search_result, Ok(SearchResult::Never)) {
            results.rule_out_undefined_inputs();
        }
        search_result.map(drop).or_else(|_| budget.check())
    }

    pub(crate) fn decide_termination(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let limits = self.limits(analysis, results);
        self.decide_property(
            Property::Termination,
            limits,
            |analysis, agreement| analysis.termination_goal(agreement),
            analysis,
            results,
            budget,
        )
    }

    /// How far it is worth exploring, given what is known.
    pub(crate) fn limits(&self, analysis: &Analysis<'_>, results: &AnalysisResults<'_>) -> Limits {
        match results.verdict() {
            _ if self.pair.entry != analysis.symbolic.pair.entry => CALLEE,
            Verdict::Unknown => DEEP,
            _ => SHALLOW,
        }
    }

    /// Proves a side question the same, or finds its witness.
    pub(crate) fn decide_property(
        &mut self,
        property: Property,
        limits: Limits,
        goal: fn(&mut Analysis<'_>, &Agreement) -> Goal,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let query = Query {
            limits,
            goal: &|analysis, runs| goal(analysis, &runs.agreement),
            is_found: &|results| results.status(property) == Status::Differs,
        };
        if let SearchResult::Never = self.run_query(analysis, results, &query, budget)? {
            results.prove_same(property);
        }
        Ok(())
    }

    /// Fills in the report of a function below the user's entry.
    pub(crate) fn report_on(
        &mut self,
        analysis: &mut Analysis<'_>,
        report: &mut FunctionReport,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let pair = Rc::clone(&self.pair);
        let mut results = AnalysisResults::new(&pair);
        let finished = self.decide(analysis, &mut results, budget).and_then(|()| {
            if results.status(Property::Termination) == Status::Unknown && results.is_proved() {
                self.decide_termination(analysis, &mut results, budget)?;
            }
            self.find_regions(analysis, &mut results, budget)
        });
        if results.verdict() != Verdict::Unknown || report.verdict == Verdict::Unknown {
            record(report, results.verdict(), results.regions.clone(), results.differences.clone());
        }
        self.list_refinements(analysis, report);
        finished
    }

    pub(crate) fn list_refinements(
        &self,
        analysis: &mut Analysis<'_>,
        report: &mut FunctionReport,
    ) {
        for exploration in [&self.exploration, &self.summary.exploration] {
            exploration.list_refinements(analysis, &mut report.refinements);
        }
    }

    fn run_query(
        &mut self,
        analysis: &mut Analysis<'_>,
        results: &mut AnalysisResults<'_>,
        query: &Query<'_>,
        budget: &Budget,
    ) -> Result<SearchResult, Exhausted> {
        let latest = std::cell::RefCell::new(None);
        let Self { pair, start, exploration, .. } = self;
        analysis.search(
            exploration,
            query.limits,
            budget,
            &mut |analysis, exploration| {
                let runs = Runs::of(analysis, start, exploration, budget)?;
                let goal = (query.goal)(analysis, &runs.observations);
                latest.replace(Some(runs));
                Ok(goal)
            },
            &mut |analysis, goal, model| {
                let latest = latest.borrow();
                let Some(runs) = latest.as_ref() else { return Ok(false) };
                runs.replay_smallest(analysis, (start, pair), goal, model, results, budget)?;
                Ok((query.is_found)(results))
            },
        )
    }
}

impl Runs {
    pub(crate) fn of(
        analysis: &mut Analysis<'_>,
        start: &Start,
        exploration: &Exploration,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let entries = start.procedures(&mut analysis.symbolic);
        analysis.open_entries(entries, budget)?;
        analysis.unfold_linked(exploration, budget, |unfolder| {
            Ok(Self {
                observations: start.run(unfolder)?,
                divergent: std::mem::take(&mut unfolder.divergent),
            })
        })
    }

    /// Replays the smallest input on a model's path, or failing that the model's own.
    pub(crate) fn replay_smallest(
        &self,
        analysis: &mut Analysis<'_>,
        entry: (&Start, &Pair),
        goal: &Goal,
        model: &Model,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<InputClassification, Exhausted> {
        let mut classification = InputClassification::Inconclusive;
        for model in smaller_model(analysis, entry.0, goal, model, budget)?.iter().chain([model]) {
            classification = self.replay(analysis, entry, model, results, budget)?;
            if classification == InputClassification::Different {
                break;
            }
        }
        Ok(classification)
    }

    fn replay(
        &self,
        analysis: &mut Analysis<'_>,
        (start, pair): (&Start, &Pair),
        model: &Model,
        results: &mut AnalysisResults<'_>,
        budget: &Budget,
    ) -> Result<InputClassification, Exhausted> {
        let inputs =
            inputs_of(&analysis.symbolic.theory, start, pair, Some((model, &self.observations)));
        let share = replay_share(budget);
        let classification = match self.proved_divergence(analysis, start, model, budget)? {
            Some((side, id)) => {
                results.try_divergence(&inputs, side, analysis.symbolic.location(id), &share)
            }
            None => results.try_input(&inputs, &share),
        };
        budget.check().map(|()| classification)
    }

    /// The version that diverges on a model's input whatever the uninterpreted calls mean, if only
    /// one does, and the procedure that it never leaves.
    fn proved_divergence(
        &self,
        analysis: &mut Analysis<'_>,
        start: &Start,
        model: &Model,
        budget: &Budget,
    ) -> Result<Option<(Side, ProcedureId)>, Exhausted> {
        let agreement = &self.observations.agreement;
        let holds =
            |analysis: &Analysis<'_>, term| model.holds(&analysis.symbolic.theory.terms, term);
        if self.divergent.is_empty() || !holds(analysis, agreement.termination_differs) {
            return Ok(None);
        }
        let side =
            if holds(analysis, agreement.events.old.diverges) { Side::Old } else { Side::New };
        let events = agreement.events[side];
        let reasons =
            analysis.justify(model, &[events.diverges, events.overflows, events.drops], budget)?;
        if !reasons.applications.is_empty()
            || !is_input_exact(&analysis.symbolic.theory, start, model, &reasons.visited)
            || holds(analysis, events.overflows)
            || holds(analysis, events.drops)
        {
            return Ok(None);
        }
        let calls = self.divergent.iter().filter(|&&(id, call)| {
            analysis.symbolic.procedures[id].side() == side && holds(analysis, call)
        });
        Ok(calls
            .min_by_key(|(_, call)| reasons.visited.binary_search(call).is_err())
            .map(|&(id, _)| (side, id)))
    }
}

/// Puts a function's own verdict and difference summary into its report.
pub(crate) fn record(
    report: &mut FunctionReport,
    verdict: Verdict,
    regions: Regions,
    differences: Vec<PathDifference>,
) {
    report.verdict = verdict;
    report.status = match verdict {
        Verdict::Equivalent => FunctionStatus::Equivalent,
        Verdict::Different => FunctionStatus::Different,
        _ => FunctionStatus::Unknown,
    };
    report.regions = (regions != Regions::default()).then_some(regions);
    report.differences = differences;
}

/// A replay of a spurious input may run for ever, so it gets only part of the steps.
pub(crate) fn replay_share<'a>(budget: &Budget<'a>) -> Budget<'a> {
    budget.slice(budget.remaining() / 4)
}

/// Inputs on which both versions return or exit.
fn finishing_goal(analysis: &mut Analysis<'_>, runs: &Observations) -> Goal {
    let (agreement, terms) = (&runs.agreement, analysis.terms());
    let conditions = [
        terms.not(runs.aborts.old),
        agreement.neither(terms, |events| events.faults),
        agreement.neither(terms, |events| events.diverges),
    ];
    Goal { condition: terms.all(conditions), ..analysis.outcome_goal(agreement) }
}

/// Inputs on which both versions are undefined, though no argument is null.
fn undefined_goal(analysis: &mut Analysis<'_>, runs: &Observations) -> Goal {
    let (events, terms) = (runs.agreement.events, analysis.terms());
    let conditions = [events.old.faults, events.new.faults, terms.not(runs.has_null_argument)];
    Goal { condition: terms.all(conditions), ..analysis.outcome_goal(&runs.agreement) }
}
