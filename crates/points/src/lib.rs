//! Points for any pair: a dependence analysis gives `same`, and runs give `differs`.
//!
//! Neither needs a numeric domain or a model of the heap, so both work where `correlate` gives up.
//! Where it does not, its points are kept, and these settle what it has left `unknown`.
//!
//! `dependence` proves equalities, `sites` and `scope` turn them into points, and [`Evidence`] merges
//! those with the engines' points and with what runs show.

mod dependence;
mod scope;
mod sites;

use std::collections::{BTreeMap, BTreeSet};

use lockstep_budget::Budget;
use lockstep_ir::{Inputs, Pair, Side, Sides};
use lockstep_replay::{Comparer, Observations};
use lockstep_report::{Point, PointKind, Status};

use crate::dependence::Memory;
use crate::scope::Scopes;
use crate::sites::{Sites, get_alone_mut, list_single_visits};

/// A pair, and the inputs to run.
pub struct Request<'a> {
    /// The pair.
    pub pair: &'a Pair,
    /// The texts that it was lowered from.
    pub texts: Sides<&'a str>,
    /// The variables that the user has matched, each as `old=new`.
    pub matches: &'a [String],
    /// The input of the verdict's witness.
    pub witness: Option<&'a Inputs>,
    /// Further inputs.
    pub samples: &'a [Inputs],
}

/// The line and the column where a statement starts.
type Position = (u32, u32);

/// What is known about the points of one pair without any engine.
pub struct Evidence {
    points: Vec<Point>,
    observations: Observations,
    /// The statements that a run reaches at most once, so that every interleaving pairs the same visits.
    single_visits: Sides<BTreeSet<Position>>,
}

impl Evidence {
    /// Runs the dependence analysis and then the inputs, as far as `budget` goes.
    pub fn collect(request: &Request<'_>, budget: &Budget<'_>) -> Self {
        let pair = request.pair;
        let comparer = Comparer::new(pair, request.texts, request.matches);
        let correspondence = comparer.get_correspondence();
        let memory = Memory::new(pair, |side, function, name| {
            correspondence.get_key(side, function, name).into()
        });
        let get_share = || budget.slice(budget.remaining() / 2);
        let equalities = dependence::find_equalities(pair, correspondence, &memory, &get_share())
            .unwrap_or_default();
        let scopes = Scopes::new(pair, correspondence, &memory);
        let points = Sites { pair, correspondence, scopes, equalities }.list_points(&get_share());

        let mut observations = Observations::default();
        if let Some(inputs) = request.witness {
            comparer.observe_witness(inputs, &mut observations, &get_share());
        }
        for inputs in request.samples.iter().take_while(|_| budget.check().is_ok()) {
            comparer.observe_sample(inputs, &mut observations, &get_share());
        }
        let single_visits = Sides::from_fn(|side| list_single_visits(pair, side));
        Self { points, observations, single_visits }
    }

    /// Adds to the engines' `points` those that they lack, and decides `unknown` statuses.
    /// `has_custom_alignment` says whether they pair iterations otherwise than one for one along the diff.
    pub fn complete_points(self, points: &mut Vec<Point>, has_custom_alignment: bool) {
        let Self { points: added, observations, single_visits } = self;
        let is_aligned_otherwise = |point: &Point| {
            let is_single_visit = |side| {
                get_positions(point)[side]
                    .is_some_and(|position| single_visits[side].contains(&position))
            };
            has_custom_alignment
                && point.kind != PointKind::Exit
                && !point.sub_states.is_empty()
                && !Side::BOTH.into_iter().all(is_single_visit)
        };
        merge_points(points, added, &is_aligned_otherwise);
        for point in points.iter_mut() {
            mark_start(point, &observations);
            if !is_aligned_otherwise(point) {
                mark_differences(point, &observations);
            }
        }
        sort_points(points);
    }
}

/// Groups `points` by function, and orders the groups and their points as the text does.
fn sort_points(points: &mut [Point]) {
    let mut first_lines = BTreeMap::<String, u32>::new();
    for point in &*points {
        let line = if point.kind == PointKind::Added { u32::MAX } else { point.old_line };
        let first_line = first_lines.entry(point.function.clone()).or_insert(line);
        *first_line = line.min(*first_line);
    }
    points.sort_by_cached_key(|point| {
        let positions = [point.old_line, point.old_column, point.new_line, point.new_column];
        (first_lines[&point.function], point.function.clone(), positions)
    });
}

/// Where the statements of `point` start. One without a counterpart has only its own position.
fn get_positions(point: &Point) -> Sides<Option<Position>> {
    Sides {
        old: (point.kind != PointKind::Added).then_some((point.old_line, point.old_column)),
        new: (point.kind != PointKind::Removed).then_some((point.new_line, point.new_column)),
    }
}

/// Adds each of `added` unless `points` has one of its statements, and else what it proves there.
fn merge_points(
    points: &mut Vec<Point>,
    added: Vec<Point>,
    is_aligned_otherwise: &dyn Fn(&Point) -> bool,
) {
    let mut indices = Sides::<BTreeMap<_, _>>::default();
    for (index, point) in points.iter().enumerate() {
        for side in Side::BOTH {
            indices[side].extend(get_positions(point)[side].map(|position| (position, index)));
        }
    }
    for point in added {
        let positions = get_positions(&point);
        let found = Sides::from_fn(|side| indices[side].get(&positions[side]?).copied());
        let Some(index) = found.old.or(found.new) else {
            points.push(point);
            continue;
        };
        let known = &mut points[index];
        if get_positions(known) != positions || is_aligned_otherwise(known) {
            continue;
        }
        // An engine lists no variable where it has proved that the versions never meet.
        let has_joint_state = !known.sub_states.is_empty();
        for variable in point.variables {
            let get_new_name = |other: &lockstep_report::PointVariable| {
                other.new_name.clone().unwrap_or(other.name.clone())
            };
            let is_related = |other: &&mut lockstep_report::PointVariable| {
                other.name == variable.name || get_new_name(other) == get_new_name(&variable)
            };
            match known.variables.iter_mut().find(is_related) {
                Some(other)
                    if (&other.name, &other.new_name) != (&variable.name, &variable.new_name) => {}
                Some(other)
                    if (other.status, variable.status) == (Status::Unknown, Status::Same) =>
                {
                    (other.status, other.relation) = (Status::Same, None);
                }
                None if has_joint_state
                    && (variable.new_name.is_some() || point.kind == PointKind::Exit) =>
                {
                    if variable.status != Status::Same {
                        known
                            .sub_states
                            .iter_mut()
                            .for_each(|sub_state| sub_state.differing.push(variable.name.clone()));
                    }
                    known.variables.push(variable);
                }
                _ => {}
            }
        }
    }
}

fn mark_differences(point: &mut Point, observations: &Observations) {
    let positions = get_positions(point);
    let seen = match point.kind {
        PointKind::Exit => Some(&observations.at_exit),
        _ => positions.both().and_then(|positions| observations.at_statements.get(&positions)),
    };
    for variable in point.variables.iter_mut().filter(|variable| variable.status == Status::Unknown)
    {
        let names = Sides {
            old: &variable.name,
            new: variable.new_name.as_ref().unwrap_or(&variable.name),
        };
        if let Some(values) = seen.and_then(|seen| seen.get(&names.map(String::clone))) {
            (variable.status, variable.seen) = (Status::Differs, values.clone());
        }
    }
    for side in Side::BOTH {
        let is_seen = positions[side]
            .is_some_and(|position| observations.one_sided[side].contains(&position));
        // A narrower condition is an engine's, and speaks of that engine's interleaving.
        if let Some(alone) =
            get_alone_mut(point, side).as_mut().filter(|alone| alone.condition == "1")
        {
            alone.is_confirmed |= is_seen;
        }
    }
}

fn mark_start(point: &mut Point, observations: &Observations) {
    let positions = get_positions(point);
    point.starts_difference = point.kind != PointKind::Exit
        && Side::BOTH
            .into_iter()
            .any(|side| positions[side].is_some() && positions[side] == observations.origin[side]);
}
