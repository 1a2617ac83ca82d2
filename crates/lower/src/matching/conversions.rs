//! Parameters whose type has changed. The input has the old type, and the new version converts it
//! as a call from old code would.

use std::rc::Rc;

use lockstep_ir::{
    Change, Comparison, Expr, Function, FunctionMatch, Instruction, IntType, Op, OverflowBehavior,
    Pair, Role, Scalar, Sides, Type, Variable, footprint,
};
use lockstep_report::IntegerModel;

use crate::term::Term;

/// Gives the new entry the old type for each parameter at `positions` that cannot hold the input as it is.
pub(super) fn convert_parameters(pair: &mut Pair, positions: &[Sides<usize>], model: IntegerModel) {
    let functions = Sides::from_fn(|side| pair.entry_function(side));
    let lossy = positions.iter().filter_map(|positions| {
        let types = Sides::from_fn(|side| &functions[side].parameters[positions[side]].ty);
        is_lossy(types, model).then(|| (positions.new, types.old.clone()))
    });
    let lossy: Vec<_> = lossy.collect();
    if lossy.is_empty() {
        return;
    }
    let (original, program) = (pair.entry.new, Rc::make_mut(&mut pair.programs.new));
    let mut callers = pair.functions.iter().filter_map(|matched| matched.ids.new);
    // A recursive call still passes the new type, so the entry is then a copy.
    if callers.any(|id| footprint::callees(&program.functions[id]).any(|callee| callee == original))
    {
        pair.entry.new = program.functions.push(program.functions[original].clone());
        for matched in &mut pair.functions {
            if matched.ids.new == Some(original) {
                matched.ids.new = Some(pair.entry.new);
            }
            if matched.change == Change::CallsModified {
                matched.change = Change::Modified;
            }
        }
        let ids = Sides { old: None, new: Some(original) };
        pair.functions.push(FunctionMatch { ids, change: Change::Modified });
    }
    for id in [pair.entry.new].into_iter().chain(pair.assumption.new) {
        for (position, ty) in &lossy {
            retype_parameter(&mut program.functions[id], *position, ty, model);
        }
    }
}

/// Whether the new version needs code to convert the input. An engine converts an integer to a float itself.
fn is_lossy(types: Sides<&Type>, model: IntegerModel) -> bool {
    match (types.old, types.new) {
        (Type::Int(_), Type::Int(new)) if model == IntegerModel::Ideal => *new == IntType::BOOL,
        (Type::Int(old), Type::Int(new)) => {
            old.range().intersect(&new.range()) != old.range() || old.is_wide() && old != new
        }
        (Type::Float(old), Type::Float(new)) => old > new,
        (Type::Float(_), Type::Int(_)) => true,
        _ => false,
    }
}

fn retype_parameter(function: &mut Function, position: usize, ty: &Type, model: IntegerModel) {
    let (parameter, Some(from)) = (&mut function.parameters[position], ty.scalar()) else { return };
    let name = format!("%{}_argument", parameter.name);
    let argument = function.variables.push(Variable { name, ty: from, role: Role::Temporary });
    let declared = std::mem::replace(&mut parameter.variable, argument);
    parameter.ty = ty.clone();
    let value = convert(Expr::Variable(argument), from, function.variables[declared].ty, model);
    let instruction = Instruction { op: Op::Assign(declared, value), location: function.location };
    let start = function.entry();
    function.blocks[start].instructions.insert(0, instruction);
}

fn convert(value: Expr, from: Scalar, to: Scalar, model: IntegerModel) -> Expr {
    let value = Box::new(value);
    match (from, to) {
        (Scalar::Float(ty), Scalar::Int(IntType::BOOL)) => {
            Expr::FloatCompare(Comparison::NotEqual, value, Box::new(Expr::Float(ty, 0)))
        }
        (_, Scalar::Int(IntType::BOOL)) => {
            Expr::Compare(Comparison::NotEqual, value, Box::new(Expr::Int(0.into())))
        }
        (Scalar::Float(_), Scalar::Int(_)) if model == IntegerModel::Ideal => {
            Expr::FloatToInt(OverflowBehavior::Fault, value)
        }
        (Scalar::Float(_), Scalar::Int(ty)) => {
            let behavior = if model == IntegerModel::C {
                OverflowBehavior::OverflowAndFault
            } else {
                OverflowBehavior::Fault
            };
            Expr::Fit(ty, behavior, Box::new(Expr::FloatToInt(behavior, value)))
        }
        (_, Scalar::Int(ty)) => {
            Term::read(*value, 0, None).convert_integer(ty, OverflowBehavior::Wrap).expr
        }
        (_, Scalar::Float(ty)) => Expr::FloatToFloat(ty, value),
        (_, Scalar::Pointer) => *value,
    }
}
