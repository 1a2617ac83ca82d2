//! How far each block is from the changed code, as in AFLGo (Böhme and others, "Directed greybox
//! fuzzing", 2017).

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use lockstep_ir::{
    Block, BlockId, Callee, Change, Expr, Function, FunctionId, Op, Origin, Pair, Role, Side,
    Sides, Table,
};

/// For each block of each version, the least number of jumps and calls to a changed block.
pub(super) struct Distances(Sides<Table<FunctionId, Table<BlockId, Option<u32>>>>);

type Node = (FunctionId, BlockId);

impl Distances {
    pub(super) fn from_pair(pair: &Pair) -> Self {
        let changed = list_changed_blocks(pair);
        Self(Sides::from_fn(|side| {
            let functions = &pair.programs[side].functions;
            let mut predecessors = BTreeMap::<Node, Vec<Node>>::new();
            for id in pair.functions.iter().filter_map(|matched| matched.ids[side]) {
                for (own, block) in functions[id].blocks.iter() {
                    let callees =
                        block.instructions.iter().filter_map(|instruction| match instruction.op {
                            Op::Call { callee: Callee::Defined(callee), .. } => {
                                Some((callee, functions[callee].entry()))
                            }
                            _ => None,
                        });
                    for successor in block.exit.successors().map(|next| (id, next)).chain(callees) {
                        predecessors.entry(successor).or_default().push((id, own));
                    }
                }
            }
            let mut distances = functions.map(|function| function.blocks.map(|_| None));
            let mut pending = VecDeque::from_iter(changed[side].iter().map(|&node| (node, 0)));
            while let Some((node @ (function, block), distance)) = pending.pop_front() {
                if distances[function][block].is_none() {
                    distances[function][block] = Some(distance);
                    pending.extend(
                        predecessors
                            .get(&node)
                            .into_iter()
                            .flatten()
                            .map(|&node| (node, distance + 1)),
                    );
                }
            }
            distances
        }))
    }

    /// `None` if no changed block follows `block` before its function returns.
    pub(super) fn get(&self, side: Side, function: FunctionId, block: BlockId) -> Option<u32> {
        self.0[side][function][block]
    }
}

/// The blocks of modified functions that have no equal in the other version.
fn list_changed_blocks(pair: &Pair) -> Sides<Vec<Node>> {
    let mut changed = Sides::<Vec<Node>>::default();
    for matched in pair.functions.iter().filter(|matched| matched.change == Change::Modified) {
        let fingerprints = Sides::from_fn(|side| {
            let function = matched.ids[side].map(|id| &pair.programs[side].functions[id]);
            let function = function.filter(|function| function.origin == Origin::Source);
            let blocks = function.into_iter().flat_map(|function| {
                function
                    .blocks
                    .iter()
                    .map(move |(id, block)| (id, compute_fingerprint(function, block)))
            });
            blocks.collect::<Vec<_>>()
        });
        let mut surplus = BTreeMap::<u64, i64>::new();
        for (side, weight) in [(Side::Old, 1), (Side::New, -1)] {
            fingerprints[side]
                .iter()
                .for_each(|&(_, fingerprint)| *surplus.entry(fingerprint).or_default() += weight);
        }
        let is_located = surplus.values().any(|&count| count != 0);
        for side in Side::BOTH {
            let blocks = fingerprints[side]
                .iter()
                .filter(|(_, fingerprint)| !is_located || surplus[fingerprint] != 0);
            changed[side]
                .extend(blocks.filter_map(|&(block, _)| Some((matched.ids[side]?, block))));
        }
    }
    changed
}

/// A hash of `block` that does not depend on the numbering of variables, objects and blocks.
fn compute_fingerprint(function: &Function, block: &Block) -> u64 {
    let hasher = &mut DefaultHasher::new();
    block.instructions.iter().for_each(|instruction| discriminant(&instruction.op).hash(hasher));
    for expression in block.expressions() {
        expression.walk(&mut |node| {
            discriminant(node).hash(hasher);
            match node {
                Expr::Int(_) | Expr::Float(..) => node.hash(hasher),
                Expr::Variable(id)
                    if matches!(function.variables[*id].role, Role::Named { .. }) =>
                {
                    function.variables[*id].name.hash(hasher)
                }
                Expr::Arithmetic(op, ..) => op.hash(hasher),
                Expr::Bits(op, ..) => op.hash(hasher),
                Expr::Compare(comparison, ..) | Expr::FloatCompare(comparison, ..) => {
                    comparison.hash(hasher)
                }
                Expr::Fit(ty, ..) => ty.hash(hasher),
                _ => {}
            }
        });
    }
    hasher.finish()
}
