//! Allocations that may fail. The nth allocation of each version fails or succeeds alike.

use std::rc::Rc;

use lockstep_ir::{
    Block, BlockId, Builtin, Callee, Exit, Expr, External, ExternalId, Function, Global, GlobalId,
    Id, Instruction, IntOp, IntType, Liveness, Location, Object, Op, OverflowBehavior, Pair,
    Purity, Relaxation, Role, Scalar, Side, Sides, Type, Variable,
};

/// Whether `op` allocates.
pub(super) fn is_allocation(op: &Op) -> bool {
    matches!(op, Op::Call { callee: Callee::Builtin(Builtin::Allocate | Builtin::Reallocate), .. })
}

/// Makes every allocation ask [`Relaxation::ALLOCATION_ORACLE`] whether it gives null instead.
pub(super) fn allow_failure(pair: &mut Pair) {
    let counters = Sides::from_fn(|side: Side| {
        let program = Rc::make_mut(&mut pair.programs[side]);
        let oracle = program.externals.push(External {
            name: Relaxation::ALLOCATION_ORACLE.into(),
            result: Some(Type::Int(IntType::BOOL)),
            parameters: vec![(Type::Int(IntType::SIZE), false)],
            purity: Purity::Const,
            is_library: true,
            returns_new_object: false,
            kind: lockstep_ir::ExternalKind::Named,
        });
        let counter = program.globals.push(Global {
            name: "%allocation_count".into(),
            owner: None,
            ty: Type::Int(IntType::SIZE),
            initial: Some(Vec::new()),
            read_only: false,
            written: true,
            escapes: false,
            is_exported: false,
            is_shared: false,
            liveness: Liveness::Dead,
            location: Location::default(),
        });
        program
            .functions
            .values_mut()
            .for_each(|function| guard_allocations(function, oracle, counter));
        counter
    });
    pair.shared_globals.push(counters);
}

fn guard_allocations(function: &mut Function, oracle: ExternalId, counter: GlobalId) {
    let mut pending: Vec<_> = function.blocks.ids().collect();
    while let Some(id) = pending.pop() {
        let instructions = &mut function.blocks[id].instructions;
        let Some(index) =
            instructions.iter().position(|instruction| is_allocation(&instruction.op))
        else {
            continue;
        };
        let rest = instructions.split_off(index + 1);
        let Some(call) = instructions.pop() else { continue };
        let (location, result) = (call.location, call.op.assigned());
        let at = |op| Instruction { op, location };

        let ty = Scalar::Int(IntType::BOOL);
        let fails = function.variables.push(Variable {
            name: "%allocation_fails".into(),
            ty,
            role: Role::Temporary,
        });
        let (ty, address) = (Scalar::Int(IntType::SIZE), Expr::Address(Object::Global(counter)));
        let count = Expr::Load(ty, Box::new(address.clone()));
        let next =
            Expr::Arithmetic(IntOp::Add, Box::new(count.clone()), Box::new(Expr::Int(1.into())));
        let value = Expr::Fit(IntType::SIZE, OverflowBehavior::Wrap, Box::new(next));

        let [failure, success, after] =
            [0, 1, 2].map(|offset| BlockId::new(function.blocks.len() + offset));
        let block = &mut function.blocks[id];
        block.instructions.extend([
            at(Op::Call {
                callee: Callee::External(oracle),
                arguments: vec![count],
                result: Some(fails),
            }),
            at(Op::Store { ty, address, value }),
        ]);
        let exit = std::mem::replace(
            &mut block.exit,
            Exit::Branch(Expr::Variable(fails), failure, success),
        );
        let exit_location = std::mem::replace(&mut block.exit_location, location);
        let evaluated = call.op.operands().map(|operand| at(Op::Evaluate(operand.clone())));
        let null =
            evaluated.chain(result.map(|variable| at(Op::Assign(variable, Expr::Null)))).collect();
        for instructions in [null, vec![call]] {
            function.blocks.push(Block {
                instructions,
                exit: Exit::Jump(after),
                exit_location: location,
            });
        }
        pending.push(function.blocks.push(Block { instructions: rest, exit, exit_location }));
    }
}
