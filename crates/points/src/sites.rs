//! A point for each pair of corresponding statements, each statement without a counterpart, and the exit.

use std::collections::BTreeSet;

use lockstep_budget::Budget;
use lockstep_ir::flow::Loops;
use lockstep_ir::{
    Builtin, Callee, Change, Function, FunctionMatch, Instruction, Location, Op, Origin, Pair,
    Side, Sides,
};
use lockstep_replay::Correspondence;
use lockstep_report::{Alone, Point, PointKind};

use crate::Position;
use crate::dependence::{Equalities, Fact, Facts};
use crate::scope::Scopes;

/// What the points of one pair are made from.
pub(crate) struct Sites<'a> {
    pub(crate) pair: &'a Pair,
    pub(crate) correspondence: &'a Correspondence,
    pub(crate) scopes: Scopes<'a>,
    pub(crate) equalities: Equalities,
}

impl Sites<'_> {
    /// The exit's point, and the others for as long as `budget` lasts, edited functions first.
    pub(crate) fn list_points(&self, budget: &Budget<'_>) -> Vec<Point> {
        let mut functions: Vec<_> = self.pair.functions.iter().collect();
        functions.sort_by_key(|matched| matched.change != Change::Modified);
        let mut points = vec![self.create_exit_point()];
        for matched in functions {
            self.add_function_points(matched, &mut points, budget);
        }
        points
    }

    fn create_exit_point(&self) -> Point {
        let functions = Sides::from_fn(|side| self.pair.entry_function(side));
        let locations = functions.map(get_closing_brace);
        let mut point = create_point(&functions.old.name, PointKind::Exit, locations);
        point.variables =
            self.scopes.list_at_exit(self.equalities.exit.as_ref().unwrap_or(&Facts::new()));
        point
    }

    fn add_function_points(
        &self,
        matched: &FunctionMatch,
        points: &mut Vec<Point>,
        budget: &Budget<'_>,
    ) {
        let functions = Sides::from_fn(|side| {
            let function = &self.pair.programs[side].functions[matched.ids[side]?];
            (function.origin == Origin::Source).then_some(function)
        });
        let Some(name) = functions.old.or(functions.new).map(|function| &function.name) else {
            return;
        };
        // Only the output of a helper that no edit touches is of interest.
        let is_output_only =
            matched.change == Change::Unchanged && matched.ids.old != Some(self.pair.entry.old);
        let loop_heads =
            functions.map(|function| function.map(list_loop_heads).unwrap_or_default());
        for side in Side::BOTH {
            let statements =
                functions[side].map(|function| list_statements(function, is_output_only));
            let other = functions[side.other()].unwrap_or(self.pair.entry_function(side.other()));
            // A statement without a counterpart stands before the next one that has one.
            let mut next = get_closing_brace(other);
            for location in statements.into_iter().flatten().rev() {
                if budget.consume_steps(20).is_err() {
                    return;
                }
                match (self.correspondence.find_counterparts(side, location), matched.ids.both()) {
                    (Some(locations), Some(ids)) => {
                        next = locations[side.other()];
                        if side == Side::New {
                            continue;
                        }
                        let is_loop = Side::BOTH
                            .into_iter()
                            .all(|side| loop_heads[side].contains(&locations[side]));
                        let kind = if is_loop { PointKind::Loop } else { PointKind::Statement };
                        let (point, no_facts) =
                            (points.push_mut(create_point(name, kind, locations)), Facts::new());
                        let facts = self.equalities.statements.get(&location).unwrap_or(&no_facts);
                        point.variables = self.scopes.list_at_statement(ids, locations, facts);
                        if !facts.contains(&Fact::Synchronized) {
                            (point.old_alone, point.new_alone) =
                                (Some(create_alone()), Some(create_alone()));
                        }
                        let _ = budget.consume_steps(
                            other.variables.len() as u64 + 6 * point.variables.len() as u64,
                        );
                    }
                    _ => {
                        let mut locations = Sides { old: next, new: next };
                        locations[side] = location;
                        let kind =
                            if side == Side::Old { PointKind::Removed } else { PointKind::Added };
                        *get_alone_mut(
                            points.push_mut(create_point(name, kind, locations)),
                            side,
                        ) = Some(create_alone());
                    }
                }
            }
        }
    }
}

/// When the version `side` is at `point` without the other.
pub(crate) fn get_alone_mut(point: &mut Point, side: Side) -> &mut Option<Alone> {
    match side {
        Side::Old => &mut point.old_alone,
        Side::New => &mut point.new_alone,
    }
}

/// A version may get here alone on any input.
fn create_alone() -> Alone {
    let mut alone = Alone::default();
    alone.condition = "1".into();
    alone
}

fn create_point(function: &str, kind: PointKind, locations: Sides<Location>) -> Point {
    let mut point = Point::default();
    (point.function, point.kind) = (function.into(), kind);
    (point.old_line, point.old_column) = (locations.old.line, locations.old.column);
    (point.new_line, point.new_column) = (locations.new.line, locations.new.column);
    point
}

fn get_closing_brace(function: &Function) -> Location {
    let Location { end_line, end_column, .. } = function.location;
    Location { line: end_line, column: end_column, end_line, end_column }
}

/// The statements of `function`, or only those that print.
fn list_statements(function: &Function, is_output_only: bool) -> BTreeSet<Location> {
    let statements = function.instructions().filter(|instruction| instruction.op == Op::Statement);
    let statements: BTreeSet<_> = statements.map(|instruction| instruction.location).collect();
    if !is_output_only {
        return statements;
    }
    let calls = function.instructions().filter(|instruction| {
        matches!(instruction.op, Op::Call { callee: Callee::Builtin(Builtin::Print(_)), .. })
    });
    let find_statement = |call: Location| {
        statements.range(..=Location { end_line: u32::MAX, ..call }).next_back().copied()
    };
    calls.filter_map(|call| find_statement(call.location)).collect()
}

/// The statements of the entry that lie in no loop. None, if the entry is also a callee.
pub(crate) fn list_single_visits(pair: &Pair, side: Side) -> BTreeSet<Position> {
    let calls_entry = |instruction: &Instruction| matches!(instruction.op, Op::Call { callee: Callee::Defined(id), .. } if id == pair.entry[side]);
    if pair.programs[side]
        .functions
        .values()
        .any(|function| function.instructions().any(calls_entry))
    {
        return BTreeSet::new();
    }
    let function = pair.entry_function(side);
    let loops = Loops::of(function).loops;
    let (mut outside, mut inside) = (BTreeSet::new(), BTreeSet::new());
    for (id, block) in function.blocks.iter() {
        let is_in_loop = loops.values().any(|cycle| cycle.blocks.contains(&id));
        let statements =
            block.instructions.iter().filter(|instruction| instruction.op == Op::Statement);
        let positions =
            statements.map(|statement| (statement.location.line, statement.location.column));
        if is_in_loop { &mut inside } else { &mut outside }.extend(positions);
    }
    &outside - &inside
}

/// The statements with which an iteration of a loop starts.
fn list_loop_heads(function: &Function) -> BTreeSet<Location> {
    let loops = Loops::of(function).loops;
    let heads = loops.values().filter_map(|cycle| function.blocks[cycle.head].instructions.first());
    heads.filter(|head| head.op == Op::Statement).map(|head| head.location).collect()
}
