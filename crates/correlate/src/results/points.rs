//! The points of the report: what is proved at each recorded pair of locations, and what runs show there.

use std::collections::BTreeMap;

use lockstep_guarded::NodeId;
use lockstep_ir::{Location, Side, Sides, have_same_layout};
use lockstep_report::{
    self as report, Alone, Delta, Point, PointKind, PointVariable, Status, VariableKind,
};
use lockstep_results::hints::{LinearConstraint, LoopHint, Operand};
use lockstep_substate::{Operator, SubState, Term};

use super::hints::to_hint;
use super::outcome::split;
use super::regions::InputNames;
use super::relation::describe_relation;
use super::text::{Notation, format_constraint, readable, to_report};
use crate::analysis::{Analysis, Matched, NamedVariable, View};
use crate::product::{ExitKind, Joint, ProgramLocation};
use crate::transfer::Machine;

/// A point with more sub-states than this shows only what they have in common.
const MAX_SUB_STATES: usize = 8;
/// A point with more integers than this shows only those that may differ.
const MAX_INTEGERS: usize = 16;

/// Points, with what is needed to find them in a run.
pub(crate) struct Points {
    pub(super) points: Vec<Point>,
    pub(crate) loop_hints: Vec<LoopHint>,
    /// For each pair of nodes, its point and that point's variables.
    pub(super) joints: BTreeMap<Sides<NodeId>, (usize, Vec<Matched>)>,
    /// For each statement, the point that says whether it is reached by one version only.
    pub(super) statements: BTreeMap<(Side, NodeId), usize>,
    pub(super) exit: Option<(usize, Vec<Matched>)>,
}

/// A sub-state of the report, and the same constraints as typed data.
type Described = (report::SubState, Vec<LinearConstraint>);

/// A sub-state, and what the user can name in it. Inlined copies of a statement differ in their slots.
struct Case {
    state: SubState,
    matched: Vec<Matched>,
    unmatched: Sides<Vec<NamedVariable>>,
}

/// The sub-states in which one version is at a point unmatched, and its nodes there.
type UnmatchedVisits = (Vec<SubState>, Vec<NodeId>);

/// What makes two recorded pairs of locations one point.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    locations: Sides<Location>,
    kind: PointKind,
    function: String,
}

impl Points {
    /// The points of a finished analysis, unless the budget runs out first.
    pub(crate) fn of(analysis: &mut Analysis<'_, '_, '_>) -> Option<Self> {
        let mut sites: BTreeMap<Site, (Vec<Case>, Vec<Joint>)> = BTreeMap::new();
        for (joint, states) in analysis.visits() {
            let Some(site) = site_of(analysis, joint).filter(|_| !states.is_empty()) else {
                continue;
            };
            let scope = analysis.scope(joint);
            let (cases, joints) = sites.entry(site).or_default();
            let case = |state| Case {
                state,
                matched: scope.matched.clone(),
                unmatched: scope.unmatched.clone(),
            };
            cases.extend(states.into_iter().map(case));
            joints.push(joint);
            analysis
                .machine
                .terms
                .budget
                .consume_steps((cases.len() * scope.matched.len()) as u64)
                .ok()?;
        }
        let mut one_sided: BTreeMap<Site, Sides<UnmatchedVisits>> = BTreeMap::new();
        for ((side, node), states) in analysis.unmatched_visits() {
            let Some(site) = unmatched_site(analysis, side, node).filter(|_| !states.is_empty())
            else {
                continue;
            };
            sites.entry(site.clone()).or_default();
            let (all, nodes) = &mut one_sided.entry(site).or_default()[side];
            all.extend(states);
            nodes.push(node);
        }

        let mut this = Self {
            points: Vec::new(),
            loop_hints: Vec::new(),
            joints: BTreeMap::new(),
            statements: BTreeMap::new(),
            exit: None,
        };
        let inputs = InputNames::of(&analysis.machine);
        for (site, (mut cases, joints)) in sites {
            analysis.machine.terms.budget.check().ok()?;
            let index = this.points.len();
            pair_by_value(&analysis.machine, &mut cases);
            let (mut point, constraints) = describe(&mut analysis.machine, &site, &cases);
            if site.kind == PointKind::Loop {
                let lines = site.locations.map(|location| location.line);
                this.loop_hints.push(LoopHint { lines, cases: constraints });
            }
            for (side, (states, nodes)) in one_sided
                .remove(&site)
                .into_iter()
                .flat_map(|visits| [(Side::Old, visits.old), (Side::New, visits.new)])
            {
                let mut unmatched = Alone::default();
                unmatched.condition = inputs.cover(&mut analysis.machine, &states);
                let target =
                    if side == Side::Old { &mut point.old_alone } else { &mut point.new_alone };
                *target = (!states.is_empty()).then_some(unmatched);
                this.statements.extend(nodes.into_iter().map(|node| ((side, node), index)));
            }
            for joint in joints {
                let entry = (index, analysis.scope(joint).matched.clone());
                match joint.map(ProgramLocation::node).both() {
                    Some(nodes) => drop(this.joints.insert(nodes, entry)),
                    None => this.exit = Some(entry),
                }
            }
            this.points.push(point);
        }
        Some(this)
    }

    pub(crate) fn into_report(self) -> Vec<Point> {
        self.points
    }
}

/// Some sub-states at a pair of locations, in the variables of a point.
pub(crate) fn snapshot(
    analysis: &mut Analysis<'_, '_, '_>,
    joint: Joint,
    states: Vec<SubState>,
) -> Point {
    let scope = analysis.scope(joint);
    let case =
        |state| Case { state, matched: scope.matched.clone(), unmatched: scope.unmatched.clone() };
    let cases: Vec<_> = states.into_iter().map(case).collect();
    let locations = Sides::from_fn(|_| Location::default());
    let site = Site { locations, kind: PointKind::Statement, function: String::new() };
    describe(&mut analysis.machine, &site, &cases).0
}

fn site_of(analysis: &Analysis<'_, '_, '_>, joint: Joint) -> Option<Site> {
    let graphs = &analysis.product.graphs;
    if let Some(exit_kinds) = joint.map(ProgramLocation::exit_kind).both() {
        let closing_brace = |side: Side| {
            let Location { end_line, end_column, .. } = graphs[side].root().function.location;
            Location { line: end_line, column: end_column, end_line, end_column }
        };
        let function = graphs.old.root().function.name.clone();
        return [exit_kinds.old, exit_kinds.new]
            .iter()
            .all(|exit_kind| exit_kind.is_normal())
            .then(|| Site {
                locations: Sides::from_fn(closing_brace),
                kind: PointKind::Exit,
                function,
            });
    }
    let nodes = joint.map(ProgramLocation::node).both()?;
    let statement = |side: Side| {
        graphs[side]
            .source_statement(nodes[side])
            .filter(|_| !graphs[side].frame_of(nodes[side]).is_assumed)
    };
    let is_loop = Side::BOTH.into_iter().all(|side| analysis.product.is_at_head(side, joint));
    Some(Site {
        locations: Sides::from_fn(statement).both()?.map(|statement| statement.location),
        kind: if is_loop { PointKind::Loop } else { PointKind::Statement },
        function: graphs.old.frame_of(nodes.old).function.name.clone(),
    })
}

/// The point of a statement and its counterpart, or else one of its own, placed by the next counterparts.
fn unmatched_site(analysis: &Analysis<'_, '_, '_>, side: Side, node: NodeId) -> Option<Site> {
    let product = analysis.product;
    let later =
        product.interleaving.order()[product.interleaving.position(side, node) as usize..].iter();
    let mut sites = later.filter_map(|nodes| {
        Some((nodes[side], site_of(analysis, nodes.both()?.map(ProgramLocation::At))?))
    });
    let (graph, other) = (&product.graphs[side], &product.graphs[side.other()]);
    let mut locations = match sites.next() {
        Some((own, site)) if own == Some(node) => return Some(site),
        Some((_, site)) => site.locations,
        None => Sides::from_fn(|_| Location {
            line: other.root().function.location.end_line,
            ..Location::default()
        }),
    };
    locations[side] =
        graph.source_statement(node).filter(|_| !graph.frame_of(node).is_assumed)?.location;
    let kind = if side == Side::Old { PointKind::Removed } else { PointKind::Added };
    Some(Site { locations, kind, function: graph.frame_of(node).function.name.clone() })
}

/// Pairs renamed variables: those with no counterpart by name that hold one value in every case.
fn pair_by_value(machine: &Machine<'_, '_, '_>, cases: &mut [Case]) {
    let Some(first) = cases.first() else { return };
    let mut names = first.unmatched.as_ref().map(|variables| {
        variables.iter().map(|named_variable| named_variable.name.clone()).collect::<Vec<_>>()
    });
    for old in names.old {
        let pair_in = |case: &Case, new: &str| {
            let find = |side: Side, name: &str| {
                case.unmatched[side].iter().rfind(|variable| variable.name == name).cloned()
            };
            let named_variable = Sides { old: find(Side::Old, &old)?, new: find(Side::New, new)? };
            (case.state[named_variable.old.slot] == case.state[named_variable.new.slot]
                && named_variable.old.cell == named_variable.new.cell)
                .then_some(named_variable)
        };
        let is_informative = |case: &Case, named_variable: &Matched| {
            let value = case.state[named_variable.old.slot];
            ![Term::NOTHING, Term::UNINITIALISED].contains(&value)
                && machine.terms.constant(value).is_none()
        };
        let found = names.new.iter().enumerate().find_map(|(position, new)| {
            let pairs = cases.iter().map(|case| pair_in(case, new)).collect::<Option<Vec<_>>>()?;
            cases
                .iter()
                .zip(&pairs)
                .any(|(case, named_variable)| is_informative(case, named_variable))
                .then_some((position, pairs))
        });
        let Some((position, pairs)) = found else { continue };
        names.new.remove(position);
        for (case, named_variable) in cases.iter_mut().zip(pairs) {
            Side::BOTH.into_iter().for_each(|side| {
                case.unmatched[side].retain(|variable| variable.slot != named_variable[side].slot)
            });
            case.matched.push(named_variable);
        }
    }
}

/// The point at `site`, and the constraints of each of its sub-states.
fn describe(
    machine: &mut Machine<'_, '_, '_>,
    site: &Site,
    cases: &[Case],
) -> (Point, Vec<Vec<LinearConstraint>>) {
    let mut point = Point::default();
    (point.function, point.kind) = (site.function.clone(), site.kind);
    (point.old_line, point.new_line) = (site.locations.old.line, site.locations.new.line);
    (point.old_column, point.new_column) = (site.locations.old.column, site.locations.new.column);
    let mut differing = vec![Vec::new(); cases.len()];
    for names in cases.first().into_iter().flat_map(|case| &case.matched) {
        let values = cases.iter().map(|case| {
            let named_variable =
                case.matched.iter().find(|pair| pair.old.name == names.old.name)?;
            let programs = machine.product.pair.programs.as_ref().map(|program| &**program);
            let types = named_variable.as_ref().map(|variable| variable.aggregate.as_ref());
            // Equal bytes are equal values only if they are laid out identically.
            types
                .both()
                .map_or(types.old == types.new, |types| have_same_layout(programs, types))
                .then_some(())?;
            let values = named_variable
                .as_ref()
                .map(|named_variable| value(machine, &case.state, named_variable));
            // An index that has become a pointer shares only its name.
            let is_comparable =
                machine.terms.is_int(values.old) == machine.terms.is_int(values.new);
            (values.old != Term::NOTHING && values.new != Term::NOTHING && is_comparable)
                .then_some(values)
        });
        let Some(values) = values.collect::<Option<Vec<_>>>() else { continue };
        let mut variable = PointVariable::default();
        (variable.name, variable.status) = (names.old.name.clone(), Status::Same);
        variable.kind = match names.old.view {
            View::Result => VariableKind::Result,
            View::Trace => VariableKind::Output,
            View::Argument => VariableKind::Memory,
            View::Variable(_) | View::Local(_) | View::Global(_) => VariableKind::Variable,
        };
        variable.new_name = Some(names.new.name.clone()).filter(|name| *name != variable.name);
        for ((case, values), differing) in cases.iter().zip(&values).zip(&mut differing) {
            if !case.state.are_equal(&machine.terms, values.old, values.new) {
                variable.status = Status::Unknown;
                differing.push(variable.name.clone());
            }
        }
        if variable.status != Status::Same {
            variable.relation = describe_relation(
                &mut machine.terms,
                names,
                &Vec::from_iter(cases.iter().map(|case| &case.state).zip(values)),
            );
        }
        point.variables.push(variable);
    }
    let mut sub_states = Vec::new();
    for (case, differing) in cases.iter().zip(differing) {
        let sub_state = sub_state(machine, case, differing, site.kind == PointKind::Exit);
        if !sub_states.contains(&sub_state) {
            sub_states.push(sub_state);
        }
    }
    if sub_states.len() > MAX_SUB_STATES {
        sub_states = merged(sub_states);
    }
    let constraints;
    (point.sub_states, constraints) = sub_states.into_iter().unzip();
    (point, constraints)
}

/// One sub-state for each set of differing variables, with the constraints that all of them have.
fn merged(sub_states: Vec<Described>) -> Vec<Described> {
    let mut merged: Vec<Described> = Vec::new();
    for (sub_state, hints) in sub_states {
        match merged.iter_mut().find(|existing| existing.0.differing == sub_state.differing) {
            Some((retained, retained_hints)) => {
                retained_hints.retain(|hint| hints.contains(hint));
                retained
                    .constraints
                    .retain(|constraint| sub_state.constraints.contains(constraint));
                retained.delta = None;
            }
            None => merged.push((sub_state, hints)),
        }
    }
    merged
}

/// The value of a variable, or of an object that is one scalar, or the contents of any other.
fn value(
    machine: &mut Machine<'_, '_, '_>,
    state: &SubState,
    named_variable: &NamedVariable,
) -> Term {
    let (terms, held) = (&mut machine.terms, state[named_variable.slot]);
    if named_variable.flag.is_some_and(|flag| state[flag] != Term::ONE) {
        return Term::NOTHING;
    }
    match named_variable.cell.filter(|_| held != Term::NOTHING) {
        Some(ty)
            if state.apply(terms, Operator::Initialised(ty), &[held, Term::ZERO]) != Term::ONE =>
        {
            Term::NOTHING
        }
        Some(ty) => state.apply(terms, Operator::Load(ty), &[held, Term::ZERO]),
        None => held,
    }
}

fn sub_state(
    machine: &mut Machine<'_, '_, '_>,
    case: &Case,
    differing: Vec<String>,
    is_exit: bool,
) -> Described {
    let (mut operands, mut values) = integers(machine, case, &differing, is_exit);
    if values.len() > MAX_INTEGERS {
        let retained = operands.iter().zip(&values).filter(
            |entry| matches!(entry.0, Operand::Variable(_, name) if differing.contains(name)),
        );
        (operands, values) =
            retained.take(MAX_INTEGERS).map(|(operand, &value)| (operand.clone(), value)).unzip();
    }
    let names: Vec<_> = operands.iter().map(Operand::to_string).collect();
    let mut sub_state = report::SubState::default();
    let constraints = readable(case.state.describe(&mut machine.terms, &values));
    sub_state.constraints =
        constraints.iter().map(|constraint| to_report(constraint, &names)).collect();
    if is_exit && differing.iter().any(|name| name == "return") {
        sub_state.delta = delta(machine, case, &differing);
    }
    sub_state.differing = differing;
    (sub_state, constraints.iter().map(|constraint| to_hint(constraint, &operands)).collect())
}

/// The integers that have a name in a case: inputs that no variable still holds, then the old
/// version's variables, then those of the new one that may be otherwise.
fn integers(
    machine: &mut Machine<'_, '_, '_>,
    case: &Case,
    differing: &[String],
    is_exit: bool,
) -> (Vec<Operand>, Vec<Term>) {
    let old = case.matched.iter().map(|pair| &pair.old).chain(&case.unmatched.old);
    let new =
        case.matched.iter().filter(|pair| differing.contains(&pair.old.name)).map(|pair| &pair.new);
    let named_variable = old
        .map(|variable| (variable, Side::Old))
        .chain(new.chain(&case.unmatched.new).map(|variable| (variable, Side::New)));
    let mut named: Vec<_> = named_variable
        .filter(|entry| entry.0.view != View::Trace)
        .map(|(named_variable, side)| {
            (
                Operand::Variable(side, named_variable.name.clone()),
                value(machine, &case.state, named_variable),
            )
        })
        .collect();
    // A name that an inner declaration hides would be ambiguous.
    let all = named.clone();
    machine.terms.budget.consume_steps((all.len() * (32 + all.len()) / 8) as u64).ok();
    named.retain(|entry| {
        machine.terms.is_int(entry.1) && all.iter().filter(|other| other.0 == entry.0).count() == 1
    });
    let inputs = machine.product.pair.inputs.iter().zip(&machine.layout.inputs);
    let inputs = inputs.filter_map(|(input, initial)| {
        let variable = Operand::Variable(Side::Old, input.name.clone());
        let value = case.state[initial.value?];
        let is_held = named.iter().any(|entry| entry.0 == variable && entry.1 == value);
        let is_free = is_exit && !all.iter().any(|entry| entry.0 == variable);
        let operand = if is_free { variable } else { Operand::Input(input.name.clone()) };
        (!is_held).then_some((operand, value))
    });
    inputs.collect::<Vec<_>>().into_iter().chain(named).unzip()
}

fn delta(machine: &mut Machine<'_, '_, '_>, case: &Case, differing: &[String]) -> Option<Delta> {
    let [equal, Some(unequal)] =
        split(machine, Sides::from_fn(|_| ExitKind::Returns), &case.state)?
    else {
        return None;
    };
    let mut texts = |state: SubState, only: Option<Side>| -> Vec<String> {
        let (operands, values) = match only {
            Some(side) => (
                vec![Operand::Variable(side, "return".into())],
                vec![state[machine.layout.result(side)]],
            ),
            None => {
                let part = Case {
                    state: state.clone(),
                    matched: case.matched.clone(),
                    unmatched: Sides::default(),
                };
                integers(machine, &part, differing, true)
            }
        };
        let names: Vec<_> = operands.iter().map(Operand::to_string).collect();
        let constraints = state.describe(&mut machine.terms, &values);
        constraints
            .iter()
            .map(|constraint| format_constraint(constraint, &names, Notation::Mathematics))
            .collect()
    };
    let mut delta = Delta::default();
    delta.equal = equal.map(|part| texts(part, None));
    delta.removed = texts(unequal.clone(), Some(Side::Old));
    delta.added = texts(unequal.clone(), Some(Side::New));
    delta.differing = texts(unequal, None);
    Some(delta)
}
