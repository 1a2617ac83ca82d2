//! Brings a graph into its one normal form, so that equal code gives equal graphs.
//!
//! Empty blocks are skipped, straight lines are one block, dead blocks and unused temporaries are
//! gone, and blocks are numbered in reverse postorder with the `then` side of a branch first.

use lockstep_ir::{
    Block, BlockId, Exit, Expr, Function, Id, Instruction, Op, Role, Table, Variable, VariableId,
};

use super::rewrite::assigned_mut;
use super::{operand_mut, operands_mut, walk_mut};

pub(super) fn simplify(mut blocks: Table<BlockId, Block>) -> Table<BlockId, Block> {
    blocks.values_mut().for_each(drop_redundant_evaluations);
    skip_empty_blocks(&mut blocks);
    let order = reverse_postorder(&blocks, |block| block.exit.successors());
    let mut entries = blocks.map(|_| 0_u32);
    order.iter().flat_map(|&id| blocks[id].exit.successors()).for_each(|next| entries[next] += 1);

    let mut remaining: Table<BlockId, _> = blocks.values_mut().map(Some).collect();
    let mut numbers = entries.map(|_| BlockId::new(0));
    let mut merged = Table::default();
    for id in order {
        let Some(mut block) = remaining[id].take().map(take_block) else { continue };
        while let Exit::Jump(next) = block.exit
            && entries[next] == 1
            && let Some(mut rest) = remaining[next].take().map(take_block)
        {
            block.instructions.append(&mut rest.instructions);
            block = Block { instructions: block.instructions, ..rest };
        }
        numbers[id] = merged.push(block);
    }
    merged.values_mut().for_each(|block| retarget(&mut block.exit, |next| numbers[next]));
    merged
}

/// The blocks that the first one reaches, each before its successors unless the edge closes a loop.
pub(super) fn reverse_postorder<B, I: DoubleEndedIterator<Item = BlockId>>(
    blocks: &Table<BlockId, B>,
    successors: impl Fn(&B) -> I,
) -> Vec<BlockId> {
    let entry = BlockId::new(0);
    let mut seen = blocks.map(|_| false);
    let mut stack = vec![(entry, successors(&blocks[entry]))];
    let mut order = Vec::new();
    while let Some((id, edges)) = stack.last_mut() {
        match edges.next_back() {
            Some(next) if std::mem::replace(&mut seen[next], true) => {}
            Some(next) => stack.push((next, successors(&blocks[next]))),
            None => {
                order.push(*id);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

fn take_block(block: &mut Block) -> Block {
    Block {
        instructions: std::mem::take(&mut block.instructions),
        exit: std::mem::replace(&mut block.exit, Exit::Return(None)),
        exit_location: block.exit_location,
    }
}

fn drop_redundant_evaluations(block: &mut Block) {
    block
        .instructions
        .retain(|instruction| !matches!(instruction.op, Op::Evaluate(Expr::Variable(_))));
}

fn skip_empty_blocks(blocks: &mut Table<BlockId, Block>) {
    let mut destinations = blocks.map(|_| None);
    let mut passed = Vec::new();
    for start in blocks.ids() {
        // A block stands for itself while it is being passed, which ends a cycle of empty ones.
        let mut at = start;
        let destination = loop {
            if let Some(known) = destinations[at] {
                break known;
            }
            destinations[at] = Some(at);
            passed.push(at);
            match blocks[at].exit {
                Exit::Jump(next) if blocks[at].instructions.is_empty() => at = next,
                _ => break at,
            }
        };
        passed.drain(..).for_each(|id| destinations[id] = Some(destination));
    }
    for block in blocks.values_mut() {
        retarget(&mut block.exit, |next| destinations[next].unwrap_or(next));
        if let Exit::Branch(condition, yes, no) = &block.exit
            && yes == no
        {
            let op = Op::Evaluate(condition.clone());
            block.instructions.push(Instruction { op, location: block.exit_location });
            block.exit = Exit::Jump(*yes);
        }
    }
}

fn retarget(exit: &mut Exit, target: impl Fn(BlockId) -> BlockId) {
    match exit {
        Exit::Jump(next) => *next = target(*next),
        Exit::Branch(_, yes, no) => (*yes, *no) = (target(*yes), target(*no)),
        Exit::Return(_) | Exit::Terminate(_) | Exit::Fault(_) => {}
    }
}

/// Renumbers the variables without the temporaries that nothing sets, and names the others.
pub(crate) fn drop_unused_temporaries(function: &mut Function) {
    let mut is_used = function.variables.map(|variable| !matches!(variable.role, Role::Temporary));
    let assigned = function.instructions().filter_map(|instruction| instruction.op.assigned());
    assigned.chain(function.argument_variables()).for_each(|variable| is_used[variable] = true);

    let mut retained = Table::default();
    let mut numbers = is_used.map(|_| VariableId::new(0));
    let mut temporaries = 0;
    for (id, variable) in function.variables.ids().zip(function.variables.values_mut()) {
        if !is_used[id] {
            continue;
        }
        let mut name = std::mem::take(&mut variable.name);
        let role = match std::mem::replace(&mut variable.role, Role::Temporary) {
            Role::SetFlag(flagged) => Role::SetFlag(numbers[flagged]),
            Role::Temporary => {
                temporaries += 1;
                name = format!("%{temporaries}");
                Role::Temporary
            }
            named => named,
        };
        numbers[id] = retained.push(Variable { name, ty: variable.ty, role });
    }
    let has_gaps = retained.len() != function.variables.len();
    function.variables = retained;
    if has_gaps {
        renumber(function, &numbers);
    }
}

pub(crate) fn renumber(function: &mut Function, numbers: &Table<VariableId, VariableId>) {
    let number = |variable: &mut VariableId| *variable = numbers[*variable];
    let number_reads = |expr: &mut Expr| {
        walk_mut(expr, &mut |node| match node {
            Expr::Variable(variable) => number(variable),
            Expr::IfSet { variable, flag } => [variable, flag].into_iter().for_each(number),
            _ => {}
        });
    };
    let parameters = function.parameters.iter_mut().map(|parameter| &mut parameter.variable);
    parameters.chain(&mut function.result_pointer).for_each(number);
    for block in function.blocks.values_mut() {
        for Instruction { op, .. } in &mut block.instructions {
            operands_mut(op).for_each(number_reads);
            assigned_mut(op).into_iter().for_each(number);
        }
        operand_mut(&mut block.exit).into_iter().for_each(number_reads);
    }
}
