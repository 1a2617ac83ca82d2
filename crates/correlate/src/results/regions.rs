//! Regions from the final sub-states.
//!
//! Every input on which both versions end lies in some final sub-state. So one that lies outside all
//! that may differ is the same, and one that lies outside all that may be the same is different.

use dashu_int::IBig;
use lockstep_budget::Budget;
use lockstep_domains::{Constraint, Dim, Domain, Polyhedron, Relation};
use lockstep_ir::{Shape, Side};
use lockstep_report::Regions;
use lockstep_substate::{Condition, Slot, SubState};

use super::outcome::{Comparison, parts};
use super::text::{conjunction, disjunction, readable};
use crate::analysis::Analysis;
use crate::transfer::Machine;

/// A union of more cases than this is no region for people.
const MAX_CASES: usize = 8;

/// The regions of a pair that is proved to end together.
pub(crate) fn regions(analysis: &mut Analysis<'_, '_, '_>) -> Option<Regions> {
    let parts = parts(analysis, false);
    let machine = &mut analysis.machine;
    let inputs = InputNames::of(machine);
    let budget = machine.terms.budget.clone();
    let (mut may_differ, mut may_agree) = (Vec::new(), Vec::new());
    for (_, comparison, state) in &parts {
        budget.check().ok()?;
        let case = inputs.describe(machine, state);
        if *comparison != Comparison::Differs {
            may_agree.push(case.clone());
        }
        if *comparison != Comparison::Same {
            may_differ.push(case);
        }
    }
    let is_clear =
        |case: &[Constraint]| may_agree.iter().all(|other| are_disjoint(case, other, &budget));
    let mut regions = Regions::default();
    regions.complete = always_terminate(analysis) && may_differ.iter().all(|case| is_clear(case))
        || may_differ.is_empty();
    if regions.complete {
        // Whatever meets no case that may be the same holds only inputs that differ.
        for case in &mut may_differ {
            for index in (0..case.len()).rev() {
                let dropped = case.remove(index);
                let looser = loosened(&dropped).into_iter().map(Some).chain([None]).rev();
                let mut options = looser
                    .map(|constraint| [case.clone(), constraint.into_iter().collect()].concat());
                match options.find(|option| is_clear(option)) {
                    Some(option) => *case = option,
                    None => case.insert(index, dropped),
                }
            }
        }
    }
    let mut may_differ = without_subsumed(may_differ, &budget);
    if covers_all_inputs(&may_differ, &[], &budget) {
        may_differ = vec![Vec::new()];
    }
    if may_differ.len() > MAX_CASES || !regions.complete && may_differ.iter().any(Vec::is_empty) {
        return None;
    }
    regions.same = match &may_differ[..] {
        [case] => disjunction(
            &case.iter().map(|constraint| vec![constraint.negated()]).collect::<Vec<_>>(),
            &inputs.names,
        ),
        cases if cases.iter().all(|case| case.len() == 1) => {
            let rest: Vec<_> = cases.iter().map(|case| case[0].negated()).collect();
            if polyhedron(&rest, &budget).is_bottom() {
                "0".into()
            } else {
                conjunction(&rest, &inputs.names)
            }
        }
        cases => format!("!({})", disjunction(cases, &inputs.names)),
    };
    if regions.complete {
        regions.different = disjunction(&may_differ, &inputs.names);
    }
    Some(regions)
}

/// The inputs that a region can speak of: integers, and whether pointers are null.
pub(super) struct InputNames {
    slots: Vec<Slot>,
    /// The integers come first.
    integers: usize,
    pub(super) names: Vec<String>,
}

impl InputNames {
    pub(super) fn of(machine: &Machine<'_, '_, '_>) -> Self {
        let (layout, pair) = (&machine.layout, machine.product.pair);
        let inputs = || pair.inputs.iter().zip(&layout.inputs);
        let integers: Vec<_> = inputs()
            .filter_map(|(input, initial)| Some((input.name.clone(), initial.value?)))
            .collect();
        let pointers = inputs()
            .filter(|(input, _)| matches!(pair.shapes[input.shape], Shape::Pointer(..)))
            .filter_map(|(input, initial)| {
                Some((input.name.clone(), layout.objects[initial.object?.0].null?))
            });
        let count = integers.len();
        let (names, slots) = integers.into_iter().chain(pointers).unzip();
        Self { slots, integers: count, names }
    }

    /// What a sub-state says of the inputs. A pointer is only ever compared with zero.
    pub(super) fn describe(
        &self,
        machine: &mut Machine<'_, '_, '_>,
        state: &SubState,
    ) -> Vec<Constraint> {
        let values: Vec<_> = self.slots.iter().map(|&slot| state[slot]).collect();
        let mut constraints = state.describe(&mut machine.terms, &values[..self.integers]);
        for (position, &is_null) in values.iter().enumerate().skip(self.integers) {
            let truth_value = state.decide(&machine.terms, Condition::Zero(is_null));
            let relation = truth_value
                .map(|is_valid| if is_valid { Relation::NotEqual } else { Relation::Equal });
            constraints.extend(
                relation.map(|relation| Constraint::new(Dim(position as u32).into(), relation)),
            );
        }
        constraints
    }

    /// A region that holds the inputs of all these sub-states.
    pub(super) fn cover(&self, machine: &mut Machine<'_, '_, '_>, states: &[SubState]) -> String {
        let cases = states.iter().map(|state| readable(self.describe(machine, state))).collect();
        let budget = &machine.terms.budget;
        let mut cases = without_subsumed(cases, budget);
        if covers_all_inputs(&cases, &[], budget) {
            cases = vec![Vec::new()];
        } else if cases.len() > 2 {
            let hull =
                cases.iter().map(|case| polyhedron(case, budget)).reduce(|a, b| a.join(&b, budget));
            let mut common = hull.map_or(Vec::new(), |hull| hull.constraints(budget));
            common.retain(|constraint| {
                constraint.expression().variables().all(|dim| (dim.0 as usize) < self.integers)
            });
            let disequalities =
                cases[0].iter().filter(|constraint| constraint.relation() == Relation::NotEqual);
            common.extend(
                disequalities
                    .filter(|disequality| cases.iter().all(|case| case.contains(disequality)))
                    .cloned(),
            );
            cases = vec![common];
        }
        disjunction(&cases, &self.names)
    }
}

/// Whether no loop can diverge, so that every input lies in a final sub-state.
fn always_terminate(analysis: &Analysis<'_, '_, '_>) -> bool {
    Side::BOTH.into_iter().any(|side| {
        let mut cycles = analysis.product.graphs[side].nodes.values().filter_map(|node| node.cycle);
        cycles.all(|cycle| cycle.is_counted)
    })
}

/// The two halves of an equality, or the other side of the excluded value next to a bound.
fn loosened(constraint: &Constraint) -> Vec<Constraint> {
    let expression = constraint.expression();
    match constraint.relation() {
        Relation::Equal => {
            vec![Constraint::at_most(expression, 0), Constraint::at_most(0, expression)]
        }
        Relation::LessOrEqual => vec![Constraint::unequal(expression, IBig::ONE)],
        Relation::NotEqual => Vec::new(),
    }
}

fn without_subsumed(cases: Vec<Vec<Constraint>>, budget: &Budget<'_>) -> Vec<Vec<Constraint>> {
    let implies = |a: &[Constraint], b: &[Constraint]| {
        b.iter().all(|constraint| {
            a.contains(constraint) || are_disjoint(a, &[constraint.negated()], budget)
        })
    };
    let mut retained: Vec<Vec<Constraint>> = Vec::new();
    for case in cases {
        if budget.check().is_err() {
            retained.push(case);
        } else if !retained.iter().any(|other| implies(&case, other)) {
            retained.retain(|other| !implies(other, &case));
            retained.push(case);
        }
    }
    retained
}

/// Whether every input that meets `assumed` is shown to lie in one of a few `cases`.
fn covers_all_inputs(
    cases: &[Vec<Constraint>],
    assumed: &[Constraint],
    budget: &Budget<'_>,
) -> bool {
    let Some((case, rest)) = cases.split_first().filter(|_| cases.len() <= MAX_CASES) else {
        return false;
    };
    case.iter().all(|constraint| {
        let outside = [constraint.negated()];
        are_disjoint(assumed, &outside, budget)
            || covers_all_inputs(rest, &[assumed, &outside].concat(), budget)
    })
}

fn are_disjoint(a: &[Constraint], b: &[Constraint], budget: &Budget<'_>) -> bool {
    budget.consume_steps(4).is_ok() && polyhedron(&[a, b].concat(), budget).is_bottom()
}

/// Disequalities come last, so that they can trim what the others leave.
pub(super) fn polyhedron(constraints: &[Constraint], budget: &Budget<'_>) -> Polyhedron {
    let (disequalities, convex): (Vec<_>, Vec<_>) = constraints
        .iter()
        .cloned()
        .partition(|constraint| constraint.relation() == Relation::NotEqual);
    let mut polyhedron = Polyhedron::top();
    polyhedron.guard_all(&convex, budget);
    polyhedron.guard_all(&disequalities, budget);
    polyhedron
}
