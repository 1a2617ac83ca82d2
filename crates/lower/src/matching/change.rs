//! Which functions are unchanged, by comparing their IR.
//!
//! Two functions have the same code when the old one's, with each global, literal and callee put
//! into the new version's terms, equals the new one's instruction for instruction. Whatever has no
//! exact counterpart makes them differ, since a wrong `Unchanged` would be a false proof.

use lockstep_ir::{
    Block, Builtin, Callee, Change, Expr, ExternalId, Function, FunctionId, LiteralId, Object, Op,
    Origin, Program, Scalar, Side, Sides, Table, Unspecified, footprint,
};
use rustc_hash::FxHashMap;

use super::globals::Globals;
use super::types::SameTypes;
use super::{Counterparts, Units};
use crate::graph::{operand_mut, operands_mut, walk_mut};
use crate::reachability::{Uses, with_callers};

/// The change of each old function. A removed and an added one with the same code become counterparts.
pub(super) fn compare(
    units: &Units<'_>,
    functions: &mut Counterparts<FunctionId>,
    globals: &Globals,
    uses: &Table<FunctionId, Uses>,
) -> Table<FunctionId, Change> {
    let programs = units.as_ref().map(|unit| &unit.program);
    let mut comparer = Comparer::new(programs, globals);
    comparer.link_renamed(functions);

    let mut changes = programs.old.functions.map(|_| Change::Modified);
    for ids in functions.pairs() {
        if comparer.same_code(ids, functions) {
            changes[ids.old] = Change::Unchanged;
        }
    }

    for id in crate::nan_sign::find_constant_sign_readers(programs.old) {
        changes[id] = Change::Modified;
    }

    mark_callers(&mut changes, uses);
    // A call through a pointer of another type may reach any function whose address is taken.
    let has_changed_target = programs.old.functions.iter().any(|(id, function)| {
        changes[id] != Change::Unchanged
            && programs.old.find_function_address(&function.name).is_some()
    });
    if has_changed_target {
        let is_retyped_call = |op: &Op| {
            matches!(
                op,
                Op::Call {
                    callee: Callee::Builtin(Builtin::Require(Unspecified::FunctionType)),
                    ..
                }
            )
        };
        for (id, function) in programs.old.functions.iter() {
            if function.instructions().any(|instruction| is_retyped_call(&instruction.op)) {
                changes[id] = Change::Modified;
            }
        }
        mark_callers(&mut changes, uses);
    }
    changes
}

fn mark_callers(changes: &mut Table<FunctionId, Change>, uses: &Table<FunctionId, Uses>) {
    let modified = changes.ids().filter(|&id| changes[id] == Change::Modified);
    for id in with_callers(modified, uses) {
        if changes[id] == Change::Unchanged {
            changes[id] = Change::CallsModified;
        }
    }
}

struct Comparer<'p> {
    programs: Sides<&'p Program>,
    globals: &'p Globals,
    types: SameTypes<'p>,
    /// For each of the old version's, the new version's that is the same.
    literals: Table<LiteralId, Option<LiteralId>>,
    externals: Table<ExternalId, Option<ExternalId>>,
}

impl<'p> Comparer<'p> {
    fn new(programs: Sides<&'p Program>, globals: &'p Globals) -> Self {
        let mut types = SameTypes::new(programs);
        let by_text: FxHashMap<_, _> =
            programs.new.literals.iter().map(|(id, bytes)| (bytes, id)).collect();
        let literals = programs.old.literals.map(|text| by_text.get(text).copied());
        let by_name: FxHashMap<_, _> = programs
            .new
            .externals
            .iter()
            .map(|(id, external)| (&external.name, (id, external)))
            .collect();
        let externals = programs.old.externals.values().map(|old| {
            let &(id, new) = by_name.get(&old.name)?;
            let mut parameters = old.parameters.iter().zip(&new.parameters);
            let is_same = (old.purity, old.parameters.len()) == (new.purity, new.parameters.len())
                && types.check_optional(&old.result, &new.result)
                && parameters.all(|(a, b)| a.1 == b.1 && types.check(&a.0, &b.0));
            is_same.then_some(id)
        });
        let externals = externals.collect();
        Self { programs, globals, types, literals, externals }
    }

    /// Callees come first, so that a function may be renamed together with those that it calls.
    fn link_renamed(&mut self, functions: &mut Counterparts<FunctionId>) {
        let programs = self.programs;
        let is_single = |functions: &Counterparts<_>, side: Side, id: FunctionId| {
            functions.of(side, id).is_none()
                && programs[side].functions[id].origin == Origin::Source
        };
        let added = programs.new.functions.ids().filter(|&id| is_single(functions, Side::New, id));
        let mut added: Vec<_> = added.collect();
        if added.is_empty() {
            return;
        }
        for old in footprint::call_cycles(programs.old).into_iter().flatten() {
            if is_single(functions, Side::Old, old)
                && let Some(found) =
                    added.iter().position(|&new| self.same_code(Sides { old, new }, functions))
            {
                functions.link(Sides { old, new: added.remove(found) });
            }
        }
    }

    fn same_code(&mut self, ids: Sides<FunctionId>, functions: &Counterparts<FunctionId>) -> bool {
        let Sides { old, new } = Sides::from_fn(|side| &self.programs[side].functions[ids[side]]);
        let callee = |id| if id == ids.old { Some(ids.new) } else { functions.of(Side::Old, id) };
        old.origin != Origin::Unreadable
            && old.blocks.len() == new.blocks.len()
            && self.same_frame(old, new)
            && old
                .blocks
                .values()
                .zip(new.blocks.values())
                .all(|(a, b)| self.same_block(a, b, callee))
    }

    fn same_frame(&mut self, old: &'p Function, new: &'p Function) -> bool {
        let sizes = |function: &Function| {
            (function.parameters.len(), function.locals.len(), function.result_pointer)
        };
        sizes(old) == sizes(new)
            && old.variables.len() == new.variables.len()
// Every conversion is explicit, so the width of an integer variable changes no run.
&& old.variables.values().zip(new.variables.values()).all(|(a, b)| a.ty == b.ty || matches!((a.ty, b.ty), (Scalar::Int(_), Scalar::Int(_))) )
            && self.types.check_optional(&old.result, &new.result)
            && old.parameters.iter().zip(&new.parameters).all(|(a, b)| {
                (a.variable, a.extent) == (b.variable, b.extent) && self.types.check(&a.ty, &b.ty)
            })
            && old
                .locals
                .values()
                .zip(new.locals.values())
                .all(|(a, b)| self.types.check(&a.ty, &b.ty))
    }

    fn same_block(
        &self,
        old: &Block,
        new: &Block,
        counterpart: impl Fn(FunctionId) -> Option<FunctionId>,
    ) -> bool {
        let same_op = |old: &Op, new: &Op| {
            let mut op = old.clone();
            if let Op::Call { callee, .. } = &mut op {
                let translated = match *callee {
                    Callee::Defined(id) => counterpart(id).map(Callee::Defined),
                    Callee::External(id) => self.externals[id].map(Callee::External),
                    builtin @ Callee::Builtin(_) => Some(builtin),
                };
                let Some(translated) = translated else { return false };
                *callee = translated;
            }
            let is_translated = operands_mut(&mut op).all(|operand| self.translate(operand));
            is_translated && op == *new
        };
        let mut exit = old.exit.clone();
        old.instructions.len() == new.instructions.len()
            && old.instructions.iter().zip(&new.instructions).all(|(a, b)| same_op(&a.op, &b.op))
            && operand_mut(&mut exit).is_none_or(|operand| self.translate(operand))
            && exit == new.exit
    }

    /// Renames the objects of an old expression. False if one has no exact counterpart.
    fn translate(&self, expr: &mut Expr) -> bool {
        let mut is_translated = true;
        walk_mut(expr, &mut |node| {
            let Expr::Address(object) = node else { return };
            let translated = match *object {
                Object::Global(id) if !self.globals.is_same[id] => None,
                Object::Global(id) => {
                    self.globals.counterparts.of(Side::Old, id).map(Object::Global)
                }
                Object::Literal(id) => self.literals[id].map(Object::Literal),
                local @ Object::Local(_) => Some(local),
            };
            is_translated &= translated.is_some();
            *object = translated.unwrap_or(*object);
        });
        is_translated
    }
}
