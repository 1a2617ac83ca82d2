//! A normal form for a long function in which only the types of local variables may have changed.
//!
//! Such an edit, often made to silence a warning, adds and removes conversions. An interval for each
//! variable shows which of them change nothing. Without those the two versions may be the same code,
//! which needs no proof.

use lockstep_ir::{
    Block, BlockId, Exit, Expr, Function, Id, Instruction, Op, Role, Scalar, Side, Sides, Table,
    VariableId,
};

use super::Units;
use crate::graph::{drop_unused_temporaries, operand_mut, operands_mut, renumber};
use crate::term::{Bounds, Term, range_of};

/// A shorter function is left to the engines, whose proofs speak of its variables.
const MIN_INSTRUCTION_COUNT: usize = 60;
/// An interval that still grows after this many passes becomes that of its type.
const MAX_GROWTH_PASS_COUNT: usize = 3;

/// For each variable, an interval that holds every value that is assigned to it. `None` before any is.
type Intervals = Table<VariableId, Option<Bounds>>;

/// Normalises both versions of each long function that has a variable whose type differs.
pub(super) fn normalize_retyped_functions(units: &mut Units<'_>) {
    let list_types = |function: &Function| {
        let mut types = Vec::from_iter(function.variables.values().map(|variable| variable.ty));
        types.sort();
        types
    };
    let pairs = units.old.source_functions().filter_map(|(old, function)| {
        let ids = Sides { old, new: *units.new.defined.get(&function.name)? };
        let other = &units.new.program.functions[ids.new];
        let is_candidate = function.blocks.len() == other.blocks.len()
            && function.instructions().count() >= MIN_INSTRUCTION_COUNT
            && list_types(function) != list_types(other);
        (is_candidate && !units.old.program.unbounded).then_some(ids)
    });
    for ids in pairs.collect::<Vec<_>>() {
        for side in Side::BOTH {
            let function = &mut units[side].program.functions[ids[side]];
            simplify_expressions(function);
            coalesce_temporaries(function);
            sort_variables(function);
        }
    }
}

fn simplify_expressions(function: &mut Function) {
    let intervals = compute_intervals(function);
    let simplify = |expr: &mut Expr| *expr = rebuild(expr, &intervals).expr;
    for block in function.blocks.values_mut() {
        block
            .instructions
            .iter_mut()
            .flat_map(|instruction| operands_mut(&mut instruction.op))
            .for_each(simplify);
        operand_mut(&mut block.exit).into_iter().for_each(simplify);
    }
}

fn compute_intervals(function: &Function) -> Intervals {
    let declared = function.variables.map(|variable| match variable.ty {
        Scalar::Int(ty) if !ty.is_wide() => Some(range_of(ty)),
        _ => None,
    });
    let mut intervals = declared.map(|_| None);
    function.argument_variables().for_each(|variable| intervals[variable] = declared[variable]);
    for pass in 0.. {
        let mut has_grown = false;
        for instruction in function.instructions() {
            let Some((variable, range)) =
                instruction.op.assigned().and_then(|id| Some((id, declared[id]?)))
            else {
                continue;
            };
            let assigned = match &instruction.op {
                Op::Assign(_, value) => rebuild(value, &intervals).bounds(),
                _ => None,
            };
            let (min, max) =
                assigned.filter(|&(min, max)| range.0 <= min && max <= range.1).unwrap_or(range);
            let hull = intervals[variable]
                .map_or((min, max), |known: Bounds| (known.0.min(min), known.1.max(max)));
            if intervals[variable] != Some(hull) {
                intervals[variable] = Some(if pass < MAX_GROWTH_PASS_COUNT { hull } else { range });
                has_grown = true;
            }
        }
        if !has_grown {
            break;
        }
    }
    intervals
}

/// `expr` with its constants folded, and without the conversions and checks that `intervals` rule out.
fn rebuild(expr: &Expr, intervals: &Intervals) -> Term {
    let operand = |operand: &Expr| rebuild(operand, intervals);
    match expr {
        Expr::Variable(id) => match intervals[*id] {
            Some((min, max)) if min == max => Term::int(min),
            bounds => Term::node(expr.clone(), 0, bounds),
        },
        Expr::Load(ty, address) => {
            let range = if let Scalar::Int(ty) = *ty { Some(ty) } else { None };
            Term::read(Expr::Load(*ty, operand(address).expr.into()), 0, range)
        }
        Expr::Arithmetic(op, a, b) => operand(a).arithmetic(*op, operand(b)),
        Expr::Bits(op, ty, a, b) => operand(a).bits(*op, *ty, operand(b)),
        Expr::Fit(ty, behavior, value) => operand(value).convert_integer(*ty, *behavior),
        Expr::Below { value, limit, fault } => operand(value).below(operand(limit), *fault),
        Expr::Compare(comparison, a, b) => {
            // It stays a comparison, since a branch on a constant is no normal form either.
            Term::node(
                Expr::Compare(*comparison, operand(a).expr.into(), operand(b).expr.into()),
                0,
                Some((0, 1)),
            )
        }
        Expr::Offset(pointer, bytes) => Term::node(
            Expr::Offset(operand(pointer).expr.into(), operand(bytes).expr.into()),
            0,
            None,
        ),
        _ => Term::node(expr.clone(), 0, None),
    }
}

/// Assigns directly to a variable what is assigned to a temporary only to be copied there next.
fn coalesce_temporaries(function: &mut Function) {
    let mut read_counts = function.variables.map(|_| 0);
    function.expressions().for_each(|expr| expr.for_each_variable(&mut |id| read_counts[id] += 1));
    let mut assignment_counts = function.variables.map(|_| 0);
    function
        .instructions()
        .filter_map(|instruction| instruction.op.assigned())
        .for_each(|id| assignment_counts[id] += 1);
    let mut predecessors = function.blocks.map(|_| Vec::new());
    for (id, block) in function.blocks.iter() {
        block.exit.successors().for_each(|next| predecessors[next].push(id));
    }
    for (id, sources) in predecessors.iter() {
        let first = function.blocks[id].instructions.first().map(|first| &first.op);
        let Some(&Op::Assign(variable, Expr::Variable(temporary))) = first else { continue };
        let ends_with_assignment = |source: &BlockId| {
            let Block { instructions, exit, .. } = &function.blocks[*source];
            *exit == Exit::Jump(id)
                && instructions
                    .last()
                    .is_some_and(|last| matches!(last.op, Op::Assign(own, _) if own == temporary))
        };
        let is_copy = matches!(function.variables[temporary].role, Role::Temporary)
            && (read_counts[temporary], assignment_counts[temporary]) == (1, sources.len())
            && !sources.is_empty()
            && sources.iter().all(ends_with_assignment);
        if is_copy {
            for &source in sources {
                if let Some(Instruction { op: Op::Assign(target, _), .. }) =
                    function.blocks[source].instructions.last_mut()
                {
                    *target = variable;
                }
            }
            function.blocks[id].instructions.remove(0);
            assignment_counts[variable] += sources.len() - 1;
        }
    }
    drop_unused_temporaries(function);
}

/// Numbers the variables in the order of their first assignment, not of their declaration.
fn sort_variables(function: &mut Function) {
    let assigned = function.instructions().filter_map(|instruction| instruction.op.assigned());
    let mut ranks = function.variables.map(|_| usize::MAX);
    for (rank, variable) in function.argument_variables().chain(assigned).enumerate() {
        ranks[variable] = ranks[variable].min(rank);
    }
    let mut order: Vec<_> = function.variables.ids().collect();
    order.sort_by_key(|&id| (matches!(function.variables[id].role, Role::SetFlag(_)), ranks[id]));
    let mut numbers = function.variables.map(|_| VariableId::new(0));
    order.iter().enumerate().for_each(|(index, &id)| numbers[id] = VariableId::new(index));
    function.variables = order.iter().map(|&id| function.variables[id].clone()).collect();
    for variable in function.variables.values_mut() {
        if let Role::SetFlag(flagged) = &mut variable.role {
            *flagged = numbers[*flagged];
        }
    }
    renumber(function, &numbers);
}
