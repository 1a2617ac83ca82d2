//! Checks the promise of a `restrict` parameter (C11 6.7.3.1): if the call writes an object, and
//! accesses it through that pointer, then it accesses it through no other.
//!
//! Two accesses in one block that break the promise fault. Any other call in which the pointers
//! share an object may or may not keep it, so nothing is claimed of a run in which it returns.
//! Every check is false when the pointers have different objects, which costs a prover nothing.

use std::collections::BTreeSet;

use lockstep_ir::{
    Block, Builtin, Callee, Comparison, Exit, Expr, Fault, Function, Instruction, IntOp, Object,
    Op, Program, Role, Scalar, Unspecified, Variable,
};

use crate::effects::{EffectTable, PointsTo, Region};
use crate::types::MAX_OBJECT_BYTES;
use crate::unit::Unit;

/// An access is checked against this many earlier ones, which bounds the code that is added.
const MAX_TRACKED_ACCESS_COUNT: usize = 8;

/// Pairs of regions that must not overlap, the lesser first.
type RegionPairs = BTreeSet<(Region, Region)>;

/// The globals' `escapes` must be set.
pub(crate) fn insert_checks(unit: &mut Unit<'_>) {
    let functions =
        unit.functions.iter().filter(|(_, facts)| !facts.restrict_parameters.is_empty());
    let functions: Vec<_> = functions.collect();
    if functions.is_empty() {
        return;
    }
    let (effects, mut checked) = (EffectTable::new(&unit.program), Vec::new());
    for (id, facts) in functions {
        let mut function = unit.program.functions[id].clone();
        let pairs = list_pairs(&unit.program, &effects, &function, &facts.restrict_parameters);
        if !pairs.is_empty() {
            let points_to = effects.compute_points_to(&function);
            function.blocks.values_mut().for_each(|block| check_block(block, &points_to, &pairs));
            guard_exits(&mut function, &pairs);
            checked.push((id, function));
        }
    }
    checked.into_iter().for_each(|(id, function)| unit.program.functions[id] = function);
}

fn list_pairs(
    program: &Program,
    effects: &EffectTable<'_>,
    function: &Function,
    restrict_parameters: &[usize],
) -> RegionPairs {
    let effects = effects.summarize_function(function);
    let is_accessed = |region| effects.reads.contains(&region) || effects.writes.contains(&region);
    let mut pairs = RegionPairs::new();
    for own in restrict_parameters.iter().map(|&index| Region::Argument(index)) {
        for &other in effects.reads.union(&effects.writes) {
            let may_alias = match other {
                Region::Argument(_) => other != own,
                Region::Global(id) => program.globals[id].escapes,
                _ => false,
            };
            if may_alias
                && is_accessed(own)
                && [own, other].iter().any(|region| effects.writes.contains(region))
            {
                pairs.insert((own.min(other), own.max(other)));
            }
        }
    }
    pairs
}

/// A load or a store whose address can be computed again.
struct Access {
    region: Region,
    address: Expr,
    size: u64,
    is_write: bool,
}

fn check_block(block: &mut Block, points_to: &PointsTo, pairs: &RegionPairs) {
    let mut earlier: Vec<Access> = Vec::new();
    let mut check = |op: &Op, location, instructions: &mut Vec<Instruction>| {
        for access in list_accesses(op, points_to) {
            for other in earlier.iter().filter(|other| other.is_write || access.is_write) {
                if pairs
                    .contains(&(access.region.min(other.region), access.region.max(other.region)))
                {
                    let op = Op::Evaluate(create_overlap_check(&access, other));
                    instructions.push(Instruction { op, location });
                }
            }
            earlier.push(access);
            earlier.drain(..earlier.len().saturating_sub(MAX_TRACKED_ACCESS_COUNT));
        }
        earlier.retain(|access| {
            let mut is_stale = false;
            access
                .address
                .for_each_variable(&mut |variable| is_stale |= op.assigned() == Some(variable));
            !is_stale
        });
    };
    for instruction in std::mem::take(&mut block.instructions) {
        check(&instruction.op, instruction.location, &mut block.instructions);
        block.instructions.push(instruction);
    }
    if let Some(operand) = block.exit.operand() {
        check(&Op::Evaluate(operand.clone()), block.exit_location, &mut block.instructions);
    }
}

fn list_accesses(op: &Op, points_to: &PointsTo) -> Vec<Access> {
    let mut accesses = Vec::new();
    let mut add = |ty: Scalar, address: &Expr, is_write| {
        let (mut node_count, mut has_load) = (0, false);
        address.walk(&mut |node| {
            node_count += 1;
            has_load |= matches!(node, Expr::Load(..));
        });
        let regions = Vec::from_iter(points_to.get_regions(address));
        if let ([region], false, ..=32) = (&regions[..], has_load, node_count) {
            accesses.push(Access {
                region: *region,
                address: address.clone(),
                size: ty.size(),
                is_write,
            });
        }
    };
    for operand in op.operands() {
        operand.walk(&mut |node| {
            if let Expr::Load(ty, address) = node {
                add(*ty, address, false);
            }
        });
    }
    if let Op::Store { ty, address, .. } = op {
        add(*ty, address, true);
    }
    accesses
}

fn create_overlap_check(a: &Access, b: &Access) -> Expr {
    let value = count_containments((&a.address, a.size), (&b.address, b.size)).into();
    Expr::Below { value, limit: Expr::Int(1.into()).into(), fault: Fault::Restrict }
}

/// How many of two ranges start in the other.
fn count_containments(a: (&Expr, u64), b: (&Expr, u64)) -> Expr {
    let [first, second] = [(a.0, b), (b.0, a)].map(|(pointer, (start, size))| {
        Box::new(Expr::InRange(Box::new([pointer.clone(), start.clone(), Expr::Int(size.into())])))
    });
    Expr::Arithmetic(IntOp::Add, first, second)
}

/// Notes on entry whether the regions of each pair have different objects, and requires that at
/// each exit.
fn guard_exits(function: &mut Function, pairs: &RegionPairs) {
    let location = function.location;
    for &(a, b) in pairs {
        let [Some(a), Some(b)] = [a, b].map(|region| match region {
            Region::Argument(index) => function.argument_variables().nth(index).map(Expr::Variable),
            Region::Global(id) => Some(Expr::Address(Object::Global(id))),
            _ => None,
        }) else {
            continue;
        };
        let count = count_containments((&a, MAX_OBJECT_BYTES), (&b, MAX_OBJECT_BYTES));
        let is_apart = Expr::Compare(Comparison::Equal, count.into(), Expr::Int(0.into()).into());
        let name = format!("apart.{}", function.variables.len());
        let ty = Scalar::Int(lockstep_ir::IntType::BOOL);
        let flag = function.variables.push(Variable { name, ty, role: Role::Temporary });
        let entry = function.entry();
        let op = Op::Assign(flag, is_apart);
        function.blocks[entry].instructions.insert(0, Instruction { op, location });
        let ends_call = |block: &&mut Block| {
            matches!(block.exit, Exit::Return(_) | Exit::Terminate(_)) || block.exit.is_abort()
        };
        for block in function.blocks.values_mut().filter(ends_call) {
            let callee = Callee::Builtin(Builtin::Require(Unspecified::Restrict));
            let op = Op::Call { callee, arguments: vec![Expr::Variable(flag)], result: None };
            block.instructions.push(Instruction { op, location: block.exit_location });
        }
    }
}
