//! Finds the reads of variables that may have no value, and guards them with flags.
//!
//! A forward may-analysis on bit sets. A variable that is assigned on every path to each of its
//! reads gets no flag, so ordinary code pays nothing.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use lockstep_ir::{
    Block, BlockId, Expr, Id, Instruction, IntType, Op, Role, Scalar, Table, Variable, VariableId,
};

use super::simplify::reverse_postorder;
use super::{Draft, Step, operand_mut, operands_mut, walk_mut};

pub(super) fn add_flags(
    mut drafts: Table<BlockId, Draft>,
    variables: &mut Table<VariableId, Variable>,
) -> Table<BlockId, Block> {
    let mut flags = BTreeMap::new();
    for (id, mut unset) in unset_at_starts(&drafts) {
        let mut guard = |expr: &mut Expr, unset: &FixedBitSet| {
            walk_mut(expr, &mut |node| {
                if let Expr::Variable(variable) = *node
                    && unset.contains(variable.index())
                {
                    let flag = flags.entry(variable).or_insert_with(|| flag(variables, variable));
                    *node = Expr::IfSet { variable, flag: *flag };
                }
            });
        };
        let draft = &mut drafts[id];
        for step in &mut draft.steps {
            if let Step::Do(instruction) = step {
                operands_mut(&mut instruction.op).for_each(|operand| guard(operand, &unset));
            }
            advance(&mut unset, step);
        }
        if let Some(operand) = operand_mut(&mut draft.exit) {
            guard(operand, &unset);
        }
    }
    let blocks = drafts.values_mut().map(|draft| {
        let instructions = maintain(std::mem::take(&mut draft.steps), &flags);
        std::mem::replace(draft, Draft::empty()).with(instructions)
    });
    blocks.collect()
}

/// For each reachable block, the variables that may be unset at its start.
fn unset_at_starts(drafts: &Table<BlockId, Draft>) -> Vec<(BlockId, FixedBitSet)> {
    // Whatever is unset anywhere is unset at first too, as a jump may skip its declaration.
    let steps = drafts.values().flat_map(|draft| &draft.steps);
    let declared = steps.filter_map(|step| match step {
        Step::Unset(variable, _) => Some(variable.index()),
        Step::Do(_) => None,
    });
    let order = reverse_postorder(drafts, Draft::successors);
    let mut starts = drafts.map(|_| FixedBitSet::new());
    starts[BlockId::new(0)] = declared.collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for &id in &order {
            let mut unset = starts[id].clone();
            drafts[id].steps.iter().for_each(|step| advance(&mut unset, step));
            for next in drafts[id].successors() {
                has_grown |= !unset.is_subset(&starts[next]);
                starts[next].union_with(&unset);
            }
        }
    }
    order.into_iter().map(|id| (id, std::mem::take(&mut starts[id]))).collect()
}

fn advance(unset: &mut FixedBitSet, step: &Step) {
    match step {
        Step::Unset(variable, _) => unset.grow_and_insert(variable.index()),
        Step::Do(instruction) => {
            if let Some(variable) = instruction.op.assigned()
                && variable.index() < unset.len()
            {
                unset.remove(variable.index());
            }
        }
    }
}

fn flag(variables: &mut Table<VariableId, Variable>, variable: VariableId) -> VariableId {
    let name = format!("%{}_is_set", variables[variable].name);
    variables.push(Variable { name, ty: Scalar::Int(IntType::BOOL), role: Role::SetFlag(variable) })
}

/// The instructions of a block, with those that keep the flags true.
fn maintain(steps: Vec<Step>, flags: &BTreeMap<VariableId, VariableId>) -> Vec<Instruction> {
    let mut instructions = Vec::with_capacity(steps.len());
    for step in steps {
        let (variable, is_set, location) = match step {
            Step::Unset(variable, location) => (Some(variable), false, location),
            Step::Do(instruction) => {
                let change = (instruction.op.assigned(), true, instruction.location);
                instructions.push(instruction);
                change
            }
        };
        if let Some(&flag) = variable.and_then(|variable| flags.get(&variable)) {
            let op = Op::Assign(flag, Expr::Int(is_set.into()));
            instructions.push(Instruction { op, location });
        }
    }
    instructions
}
