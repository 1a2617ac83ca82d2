//! Recognises loops that end because a counter walks toward a bound that stays put.
//!
//! The counter must be unable to leave its type on the way, so that the answer is the same in every
//! integer model and never rests on an overflow.

use std::collections::BTreeSet;

use crate::flow::{Loop, Part};
use crate::{
    BlockId, Comparison, Exit, Expr, Function, IntOp, IntRange, Op, Program, Scalar, VariableId,
};

/// Whether a loop iterates finitely often each time that it is entered.
pub fn is_counted(program: &Program, function: &Function, cycle: &Loop) -> bool {
    let context = Context { program, function, cycle };
    context.own_blocks().any(|block| {
        let Exit::Branch(Expr::Compare(comparison, left, right), yes, no) =
            &function.blocks[block].exit
        else {
            return false;
        };
        let stays_if_true = cycle.blocks.contains(yes);
        let (left_is_below, is_strict) = match comparison {
            Comparison::Less => (true, true),
            Comparison::LessOrEqual => (true, false),
            Comparison::Greater => (false, true),
            Comparison::GreaterOrEqual => (false, false),
            Comparison::Equal | Comparison::NotEqual => return false,
        };
        let (low, high) =
            if left_is_below == stays_if_true { (left, right) } else { (right, left) };
        let gap = i128::from(is_strict == stays_if_true);
        stays_if_true != cycle.blocks.contains(no)
            && (context.reaches(low, high, 1, gap) || context.reaches(high, low, -1, gap))
            && context.is_on_every_iteration(block)
    })
}

struct Context<'a> {
    program: &'a Program,
    function: &'a Function,
    cycle: &'a Loop,
}

impl Context<'_> {
    /// Whether `counter` moves in `direction` on every iteration, and has room to do so as long as it is
    /// at least `gap` short of `bound`.
    fn reaches(&self, counter: &Expr, bound: &Expr, direction: i128, gap: i128) -> bool {
        let Expr::Variable(variable) = *counter else { return false };
        let Some(stride) = self.stride(variable).map(|stride| stride * direction) else {
            return false;
        };
        let end = |range: IntRange| if direction > 0 { range.hi } else { range.lo.map(|min| -min) };
        let has_room = end(self.range(counter)).is_none_or(|limit| {
            end(self.range(bound)).is_some_and(|bound| bound - gap + stride <= limit)
        });
        let mut is_fixed = true;
        bound.walk(&mut |node| is_fixed &= !matches!(node, Expr::Load(..)));
        bound.for_each_variable(&mut |read| is_fixed &= self.assignments(read).next().is_none());
        stride > 0 && has_room && is_fixed
    }

    /// What is added to a variable that is assigned exactly once on every iteration.
    fn stride(&self, variable: VariableId) -> Option<i128> {
        let mut assignments = self.assignments(variable);
        let (Some((block, Op::Assign(_, value))), None) = (assignments.next(), assignments.next())
        else {
            return None;
        };
        let own = self.range(&Expr::Variable(variable));
        let mut value = value;
        while let Expr::Fit(ty, _, inner) = value
            && ty.range().intersect(&own) == own
        {
            value = inner;
        }
        let Expr::Arithmetic(op, left, right) = value else { return None };
        let stride = match (op, &**right) {
            (IntOp::Add, Expr::Int(stride)) => i64::try_from(stride).ok()?,
            (IntOp::Subtract, Expr::Int(stride)) => i64::try_from(-stride).ok()?,
            _ => return None,
        };
        let runs_once =
            self.own_blocks().any(|own| own == block) && self.is_on_every_iteration(block);
        (**left == Expr::Variable(variable) && runs_once).then_some(stride.into())
    }

    fn assignments(&self, variable: VariableId) -> impl Iterator<Item = (BlockId, &Op)> {
        let ops = self.cycle.blocks.iter().flat_map(|&block| {
            self.function.blocks[block]
                .instructions
                .iter()
                .map(move |instruction| (block, &instruction.op))
        });
        ops.filter(move |(_, op)| op.assigned() == Some(variable))
    }

    fn range(&self, value: &Expr) -> IntRange {
        match value {
            Expr::Int(constant) => {
                let constant = i64::try_from(constant).ok().map(i128::from);
                IntRange { lo: constant, hi: constant }
            }
            Expr::Fit(ty, ..) => ty.range(),
            Expr::Variable(id) => match self.function.variables[*id].ty {
                Scalar::Int(ty) => self.program.range(ty),
                _ => IntRange::ALL,
            },
            _ => IntRange::ALL,
        }
    }

    /// The blocks that lie in no inner loop.
    fn own_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.cycle.body.iter().filter_map(|part| match part {
            Part::Block(block) => Some(*block),
            Part::Loop(_) => None,
        })
    }

    fn is_on_every_iteration(&self, block: BlockId) -> bool {
        let mut seen = BTreeSet::from([block]);
        let mut pending = vec![self.cycle.head];
        while let Some(from) = pending.pop() {
            if self.cycle.blocks.contains(&from) && seen.insert(from) {
                let successors = || self.function.blocks[from].exit.successors();
                if successors().any(|to| to == self.cycle.head) {
                    return false;
                }
                pending.extend(successors());
            }
        }
        true
    }
}
