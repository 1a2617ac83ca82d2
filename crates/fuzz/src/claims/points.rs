//! Checks each variable that a point before a statement calls `same` against runs.
//!
//! Which visits of two runs belong together depends on an interleaving, so this compares only those
//! that every interleaving pairs: the k-th visits of a point that neither version reaches alone, and
//! the only visits of a statement at the top level of the entry.

use std::collections::BTreeMap;

use lockstep::{Point, PointKind, PointVariable, Report, Status, VariableKind};
use lockstep_budget::Budget;
use lockstep_interpreter::{
    Agreement, Event, InputClassification, Observed, ObservedEvents, Observer, Runner, State,
};
use lockstep_ir::{Location, Origin, Pair, Role, Side, Sides};

use super::samples::Sampler;
use super::{Checked, Failure};

const RUN_STEPS: u64 = 4_000;
/// One in this many of the sampler's inputs is run.
const SAMPLE_STRIDE: usize = 5;
/// The column of a statement that the layout puts directly in a function's body.
const TOP_LEVEL_COLUMN: u32 = 3;

/// The values of a point's variables at one visit, with `None` for those that cannot be read.
struct Visit {
    values: Vec<Option<Observed>>,
    trace: Vec<Event>,
}

/// Records the visits of each point, by its index.
struct Recorder<'a> {
    pair: &'a Pair,
    points: &'a [&'a Point],
    visits: Sides<BTreeMap<usize, Vec<Visit>>>,
}

pub(super) fn check_points(pair: &Pair, report: &Report) -> Checked {
    let is_checked = |point: &&Point| {
        let has_own_alignment = report.alignment.is_some() && !point.sub_states.is_empty();
        matches!(point.kind, PointKind::Statement | PointKind::Loop) && !has_own_alignment
    };
    let points: Vec<_> = report.points.iter().filter(is_checked).collect();
    let runner = Runner::new(pair);
    for inputs in Sampler::new(pair).enumeration().into_iter().step_by(SAMPLE_STRIDE) {
        let mut recorder = Recorder { pair, points: &points, visits: Sides::default() };
        let calls = std::slice::from_ref(&inputs);
        let classification = runner
            .compare_calls(calls, Some(&mut recorder), &Budget::new(RUN_STEPS))
            .classification();
        if !matches!(classification, InputClassification::Same | InputClassification::Different) {
            continue;
        }
        for (index, old_visits) in &recorder.visits.old {
            let (point, new_visits) =
                (points[*index], recorder.visits.new.get(index).map_or(&[][..], Vec::as_slice));
            let is_synchronized = point.old_alone.is_none() && point.new_alone.is_none();
            let is_single = point.function == report.entry
                && [point.old_column, point.new_column] == [TOP_LEVEL_COLUMN; 2]
                && [old_visits.len(), new_visits.len()] == [1, 1];
            let mut visits =
                old_visits.iter().zip(new_visits).filter(|_| is_synchronized || is_single);
            if let Some(variable) = visits.find_map(|(old, new)| find_false_same(point, old, new)) {
                let (name, lines) = (&variable.name, [point.old_line, point.new_line]);
                return Err(Failure::new(
                    "point",
                    format!("`{name}` is not the same at lines {lines:?} on {inputs:?}"),
                ));
            }
        }
    }
    Ok(())
}

fn find_false_same<'a>(point: &'a Point, old: &Visit, new: &Visit) -> Option<&'a PointVariable> {
    let is_different = |index: usize| match (
        point.variables[index].kind,
        &old.values[index],
        &new.values[index],
    ) {
        (VariableKind::Output, ..) => Agreement::of_traces(&old.trace, &new.trace).0.is_different(),
        // A pointer is the same if it points at the counterpart, whatever that holds.
        (_, Some(Observed::PointerTo(_)), Some(Observed::PointerTo(_))) => false,
        (_, Some(old), Some(new)) => Agreement::of(old, new).is_different(),
        _ => false,
    };
    let mut variables = point.variables.iter().enumerate();
    variables
        .find(|&(index, variable)| variable.status == Status::Same && is_different(index))
        .map(|(_, variable)| variable)
}

impl Observer for Recorder<'_> {
    fn watches(&self) -> ObservedEvents {
        ObservedEvents::Steps
    }

    fn statement(&mut self, state: &State<'_>) {
        let Location { line, column, .. } = state.location;
        let is_here = |point: &&Point| match state.side {
            Side::Old => (point.old_line, point.old_column) == (line, column),
            Side::New => (point.new_line, point.new_column) == (line, column),
        };
        let is_source =
            self.pair.programs[state.side].functions[state.function].origin == Origin::Source;
        for (index, point) in
            self.points.iter().enumerate().filter(|(_, point)| is_source && is_here(point))
        {
            let values =
                point.variables.iter().map(|variable| read_variable(self.pair, state, variable));
            let visit = Visit { values: values.collect(), trace: state.trace.to_vec() };
            self.visits[state.side].entry(index).or_default().push(visit);
        }
    }
}

/// The value of the innermost declaration that `variable` names in the version of `state`.
fn read_variable(pair: &Pair, state: &State<'_>, variable: &PointVariable) -> Option<Observed> {
    let name =
        variable.new_name.as_ref().filter(|_| state.side == Side::New).unwrap_or(&variable.name);
    if variable.status != Status::Same {
        return None;
    } else if variable.kind == VariableKind::Memory {
        let mut objects = state.input_objects();
        return objects.find(|object| format!("{}[]", object.0) == *name).map(|object| object.2);
    }
    let program = &pair.programs[state.side];
    let (function, here) =
        (&program.functions[state.function], (state.location.line, state.location.column));
    let is_visible = |scope: Location| {
        ((scope.line, scope.column)..(scope.end_line, scope.end_column)).contains(&here)
    };
    let variables = function.variables.iter().filter_map(|(id, declared)| match declared.role {
        Role::Named { scope, .. } if declared.name == *name && is_visible(scope) => {
            Some((scope, state.variable(id)))
        }
        _ => None,
    });
    let locals = function
        .locals
        .iter()
        .filter(|(_, local)| local.name.as_ref() == Some(name) && is_visible(local.scope));
    let locals = locals.map(|(id, local)| (local.scope, state.local(id)));
    let innermost = variables.chain(locals).max_by_key(|(scope, _)| *scope);
    innermost.map(|(_, value)| value).or_else(|| {
        let globals: Vec<_> =
            program.globals.iter().filter(|(_, global)| global.name == *name).collect();
        (globals.len() == 1).then(|| state.global(globals[0].0))
    })
}
