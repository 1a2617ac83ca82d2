//! The type as which each heap object is used, and how many of each type a run may create.
//!
//! Both are estimates. A wrong one makes some runs unsupported or costly, and no claim false.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::flow::Loops;
use lockstep_ir::{
    Callee, Exit, Expr, Function, IntType, Object, Op, Pair, Program, Role, Scalar, Side, Sides,
    Type, VariableId,
};

use super::{GlobalKind, ProgramInfo, VariableGlobal};
use crate::memory::layout::Layout;

/// The most slots for one type. An allocation in a loop or a recursion gets them all.
const MAX_SLOT_COUNT: usize = 6;

/// How many assignments are followed to find a declared type.
const MAX_DEPTH: usize = 6;

const CHAR: Type = Type::Int(IntType::CHAR);

/// Whether only the callers of `function` know the type of what its result points at.
pub(crate) fn returns_untyped_pointer(function: &Function) -> bool {
    matches!(&function.result, Some(Type::Pointer(pointee)) if **pointee == Type::Opaque)
}

impl ProgramInfo {
    /// Creates the slots, and returns the types of each version's heap objects.
    pub(super) fn assign_heap_slots<'p>(&mut self, pair: &'p Pair) -> Sides<Vec<&'p Type>> {
        let (mut layouts, mut types) =
            (Vec::<(Layout, Sides<usize>)>::new(), Sides::<Vec<_>>::default());
        for side in Side::BOTH.into_iter().filter(|_| self.footprint.allocates) {
            let (program, version) = (&*pair.programs[side], &mut self.versions[side]);
            let mut call_counts = BTreeMap::from([(pair.entry[side], 1)]);
            for &id in
                version.functions.iter().rev().filter(|&&id| version.footprints[id].allocates)
            {
                let function = &program.functions[id];
                let is_wrapper = returns_untyped_pointer(function) && id != pair.entry[side];
                let call_count = if version.footprints[id].is_recursive {
                    MAX_SLOT_COUNT
                } else {
                    call_counts.get(&id).copied().unwrap_or(1)
                };
                for (callee, result, is_in_loop) in list_calls(function) {
                    let count =
                        if is_in_loop { MAX_SLOT_COUNT } else { call_count.min(MAX_SLOT_COUNT) };
                    let returns_new_object = match callee {
                        Callee::Defined(callee) => {
                            *call_counts.entry(callee).or_default() += count;
                            version.footprints[callee].allocates
                                && returns_untyped_pointer(&program.functions[callee])
                        }
                        Callee::Builtin(builtin) => builtin.allocates(),
                        Callee::External(_) => false,
                    };
                    let Some(result) = result.filter(|_| returns_new_object) else { continue };
                    let declared = TypeFinder { program, function }.find_use(result, MAX_DEPTH);
                    let Some(ty) = declared
                        .filter(|&ty| !is_wrapper || *ty != CHAR)
                        .or((!is_wrapper).then_some(&CHAR))
                    else {
                        continue;
                    };
                    let layout = Layout::on_heap(program, ty);
                    let index =
                        layouts.iter().position(|known| known.0 == layout).unwrap_or_else(|| {
                            layouts.push((layout, Sides::default()));
                            layouts.len() - 1
                        });
                    layouts[index].1[side] += count;
                    types[side].push(ty);
                    version.heap_types.insert((id, result), index);
                }
            }
        }
        for (layout, counts) in layouts {
            let (layout, count) = (Rc::new(layout), counts.old.max(counts.new).min(MAX_SLOT_COUNT));
            let slots = (0..count).map(|_| {
                self.globals.push(VariableGlobal::from_layout(GlobalKind::Heap, Rc::clone(&layout)))
            });
            self.heap_slots.push(slots.collect());
        }
        types
    }
}

/// Each call in `function`, with the variable for its result, and whether it is in a loop.
fn list_calls(function: &Function) -> Vec<(Callee, Option<VariableId>, bool)> {
    let (loops, mut calls) = (Loops::of(function).loops, Vec::new());
    for (id, block) in function.blocks.iter() {
        let is_in_loop = loops.values().any(|cycle| cycle.blocks.contains(&id));
        calls.extend(block.instructions.iter().filter_map(|instruction| match instruction.op {
            Op::Call { callee, result, .. } => Some((callee, result, is_in_loop)),
            _ => None,
        }));
    }
    calls
}

/// Recovers the declared types of the pointers in one function.
#[derive(Clone, Copy)]
struct TypeFinder<'p> {
    program: &'p Program,
    function: &'p Function,
}

impl<'p> TypeFinder<'p> {
    /// What the first typed pointer that the value of `variable` flows to points at.
    fn find_use(self, variable: VariableId, depth: usize) -> Option<&'p Type> {
        let depth = depth.checked_sub(1)?;
        let is_source = |value: &Expr| matches!(*value, Expr::Variable(id) | Expr::IfSet { variable: id, .. } if id == variable);
        let find_in_op = |op: &'p Op| match op {
            Op::Assign(to, value) if is_source(value) => self.find_use(*to, depth),
            Op::Store { ty: Scalar::Pointer, address, value } if is_source(value) => {
                get_pointee(self.find_cell_type(address, depth)?)
            }
            Op::Call { callee: Callee::Defined(id), arguments, .. } => get_pointee(
                &self.program.functions[*id]
                    .parameters
                    .get(arguments.iter().position(is_source)?)?
                    .ty,
            ),
            _ => None,
        };
        let is_returned = || {
            self.function
                .blocks
                .values()
                .any(|block| matches!(&block.exit, Exit::Return(Some(value)) if is_source(value)))
        };
        self.get_declared_pointee(variable)
            .or_else(|| {
                self.function.instructions().find_map(|instruction| find_in_op(&instruction.op))
            })
            .or_else(|| get_pointee(self.function.result.as_ref().filter(|_| is_returned())?))
    }

    /// The declared type of the scalar at `address`.
    fn find_cell_type(self, address: &'p Expr, depth: usize) -> Option<&'p Type> {
        let (mut ty, mut offset) = self.find_base(address, depth)?;
        loop {
            offset %= ty.size(&self.program.structs).unwrap_or(u64::MAX).max(1);
            match ty {
                Type::Array(element, _) => ty = element,
                Type::Struct(id) => {
                    let field = self.program.structs[*id]
                        .fields
                        .iter()
                        .rfind(|field| field.offset <= offset)?;
                    (ty, offset) = (&field.ty, offset - field.offset);
                }
                _ => return Some(ty),
            }
        }
    }

    /// The type of the object that `address` is computed from, and the constant bytes added to that.
    fn find_base(self, address: &'p Expr, depth: usize) -> Option<(&'p Type, u64)> {
        let depth = depth.checked_sub(1)?;
        let ty = match *address {
            Expr::Address(Object::Global(id)) => &self.program.globals[id].ty,
            Expr::Address(Object::Local(id)) => &self.function.locals[id].ty,
            Expr::Load(_, ref cell) => get_pointee(self.find_cell_type(cell, depth)?)?,
            Expr::Offset(ref base, ref distance) => {
                let (ty, offset) = self.find_base(base, depth + 1)?;
                let distance = if let Expr::Int(bytes) = &**distance {
                    u64::try_from(bytes).unwrap_or(0)
                } else {
                    0
                };
                return Some((ty, offset.saturating_add(distance)));
            }
            Expr::Variable(id) | Expr::IfSet { variable: id, .. } => {
                match self.get_declared_pointee(id) {
                    Some(ty) => ty,
                    None => {
                        return self
                            .function
                            .instructions()
                            .find_map(|instruction| match &instruction.op {
                                Op::Assign(to, value) if *to == id => Some(value),
                                _ => None,
                            })
                            .and_then(|value| self.find_base(value, depth));
                    }
                }
            }
            _ => return None,
        };
        Some((ty, 0))
    }

    fn get_declared_pointee(self, variable: VariableId) -> Option<&'p Type> {
        let Role::Named { ty, .. } = &self.function.variables[variable].role else { return None };
        get_pointee(ty)
    }
}

/// What `ty` points at, unless that is `void`.
fn get_pointee(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Pointer(pointee) if **pointee != Type::Opaque => Some(pointee),
        _ => None,
    }
}
