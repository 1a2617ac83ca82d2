//! Finds the groups of operands in which one may write what another accesses.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{
    Builtin, Callee, Expr, Function, FunctionId, GlobalId, LocalId, Location, Object, Op, Program,
    Unspecified,
};
use lockstep_syntax::Diagnostic;

use super::{Access, Accesses, Base, Cell, Group};
use crate::diagnostic::locate;
use crate::effects::{EffectTable, Effects, Region};
use crate::unit::Unit;

/// Fills [`Function::unsequenced`], adds the warnings, and deletes the guards of operands that
/// commute. The globals' `escapes` must be set.
pub(crate) fn resolve_conflicts(unit: &mut Unit<'_>) {
    if !unit.functions.values().any(|facts| facts.accesses.has_groups()) {
        return;
    }
    let (program, mut results) = (&unit.program, Vec::new());
    let effects = EffectTable::new(program);
    for (id, facts) in unit.functions.iter().filter(|(_, facts)| facts.accesses.has_groups()) {
        let finder = ConflictFinder {
            program,
            effects: &effects,
            accesses: &facts.accesses,
            function: id,
            library_globals: &unit.library_globals,
            escaping_locals: find_escaping_locals(&program.functions[id], &effects),
        };
        let (mut unsequenced, mut guards, mut warnings) = (Vec::new(), BTreeSet::new(), Vec::new());
        for group in &facts.accesses.groups {
            let Some(conflict) = finder.find_conflict(group) else { continue };
            unsequenced.push(locate(unit.lines, group.span));
            guards.extend(group.guard.map(|span| locate(unit.lines, span)));
            warnings.extend(finder.create_warning(group, conflict));
        }
        results.push((id, unsequenced, guards, warnings));
    }
    for (id, mut unsequenced, guards, warnings) in results {
        unsequenced.sort();
        unsequenced.dedup();
        delete_guards(&mut unit.program.functions[id], &guards);
        unit.program.functions[id].unsequenced = unsequenced;
        unit.functions[id].warnings.extend(warnings);
    }
}

/// Deletes the guards, but for those at the `retained` locations.
fn delete_guards(function: &mut Function, retained: &BTreeSet<Location>) {
    const GUARD: Callee = Callee::Builtin(Builtin::Require(Unspecified::EvaluationOrder));
    for block in function.blocks.values_mut() {
        block.instructions.retain(|instruction| {
            !matches!(instruction.op, Op::Call { callee: GUARD, .. })
                || retained.contains(&instruction.location)
        });
    }
}

/// The locals whose address may be in a variable, in memory or in other code.
fn find_escaping_locals(function: &Function, effects: &EffectTable<'_>) -> BTreeSet<LocalId> {
    let mut pointers: Vec<&Expr> = Vec::new();
    for instruction in function.instructions() {
        match &instruction.op {
            Op::Assign(_, value) | Op::Store { value, .. } => pointers.push(value),
            Op::Call { callee, arguments, result } => {
                let call = effects.get_call_effects(*callee, arguments.len());
                let escapes = |&index: &usize| {
                    call.retains.contains(&Region::Argument(index))
                        || result.is_some() && call.returns.contains(&Region::Argument(index))
                };
                pointers
                    .extend((0..arguments.len()).filter(escapes).map(|index| &arguments[index]));
            }
            _ => {}
        }
    }
    let get_local = |pointer: &Expr| match pointer.base_object()? {
        Object::Local(id) => Some(id),
        _ => None,
    };
    pointers.into_iter().filter_map(get_local).collect()
}

struct ConflictFinder<'a> {
    program: &'a Program,
    effects: &'a EffectTable<'a>,
    accesses: &'a Accesses,
    function: FunctionId,
    library_globals: &'a [GlobalId],
    escaping_locals: BTreeSet<LocalId>,
}

#[derive(Clone, Copy)]
enum Conflict {
    /// Two operands access this.
    Direct(Base),
    /// Two operands access memory under different names, which may be one object.
    Aliased,
}

/// Cells, merged into one range for each base.
#[derive(Default)]
struct CellSet {
    ranges: BTreeMap<Base, (i64, i64)>,
    /// The bases that stand for objects which are not known.
    indirect_bases: BTreeSet<Base>,
    has_escaping_object: bool,
    has_exported_object: bool,
}

impl ConflictFinder<'_> {
    fn find_conflict(&self, group: &Group) -> Option<Conflict> {
        let (mut accessed, mut written) = (CellSet::default(), CellSet::default());
        let mut aliased = None;
        for ends in group.bounds.windows(2) {
            let cells = self.list_cells(&self.accesses.log[ends[0]..ends[1]]);
            for &(cell, is_write) in &cells {
                let earlier = if is_write { &accessed } else { &written };
                let overlaps =
                    |range: &(i64, i64)| range.0 < cell.range.1 && cell.range.0 < range.1;
                if !matches!(cell.base, Base::Unknown | Base::Shared)
                    && earlier.ranges.get(&cell.base).is_some_and(overlaps)
                {
                    return Some(Conflict::Direct(cell.base));
                }
                if self.may_alias(cell.base, earlier) {
                    aliased = Some(Conflict::Aliased);
                }
            }
            for (cell, is_write) in cells {
                self.insert_cell(&mut accessed, cell);
                if is_write {
                    self.insert_cell(&mut written, cell);
                }
            }
        }
        aliased
    }

    /// The cells that part of the log accesses, each with whether it is written.
    fn list_cells(&self, log: &[Access]) -> BTreeSet<(Cell, bool)> {
        let (mut cells, mut call) = (BTreeSet::new(), Effects::default());
        for &access in log {
            match access {
                Access::Read(cell) => cells.extend([(cell, false)]),
                Access::Write(cell) => cells.extend([(cell, true)]),
                Access::Call(callee, argument_count) => {
                    call = self.effects.get_call_effects(callee, argument_count);
                    for (regions, is_write) in [(&call.reads, false), (&call.writes, true)] {
                        let bases = regions.iter().filter_map(|&region| get_base(region));
                        cells.extend(bases.map(|base| (Cell::from_base(base), is_write)));
                    }
                }
                Access::Argument(index, cell) => {
                    let region = Region::Argument(index);
                    let is_writable = !matches!(cell.base, Base::Object(Object::Literal(_)));
                    cells.extend(call.reads.contains(&region).then_some((cell, false)));
                    cells.extend(
                        (is_writable && call.writes.contains(&region)).then_some((cell, true)),
                    );
                }
            }
        }
        cells
    }

    fn insert_cell(&self, set: &mut CellSet, cell: Cell) {
        let range = set.ranges.entry(cell.base).or_insert(cell.range);
        *range = (range.0.min(cell.range.0), range.1.max(cell.range.1));
        match cell.base {
            Base::Object(object) => {
                set.has_escaping_object |= self.is_escaping(object);
                set.has_exported_object |= self.is_exported(object);
            }
            Base::Pointee(_) | Base::Unknown | Base::Shared => {
                set.indirect_bases.extend([cell.base])
            }
            Base::Variable(_) | Base::Trace => {}
        }
    }

    /// Whether `base` may be the object of a cell of `set` that has another name.
    fn may_alias(&self, base: Base, set: &CellSet) -> bool {
        match base {
            Base::Variable(_) | Base::Trace => false,
            Base::Object(object) => {
                self.is_escaping(object) && !set.indirect_bases.is_empty()
                    || self.is_exported(object) && set.indirect_bases.contains(&Base::Shared)
            }
            Base::Pointee(_) => {
                set.has_escaping_object || set.indirect_bases.iter().any(|&other| other != base)
            }
            Base::Unknown | Base::Shared => {
                set.has_escaping_object
                    || !set.indirect_bases.is_empty()
                    || base == Base::Shared && set.has_exported_object
            }
        }
    }

    fn is_escaping(&self, object: Object) -> bool {
        match object {
            Object::Global(id) => {
                self.program.globals[id].escapes && self.program.globals[id].written
            }
            Object::Local(id) => self.escaping_locals.contains(&id),
            Object::Literal(_) => false,
        }
    }

    fn is_exported(&self, object: Object) -> bool {
        let Object::Global(id) = object else { return false };
        let global = &self.program.globals[id];
        !global.read_only && (global.is_exported || self.library_globals.contains(&id))
    }

    /// A conflict that may not exist gets no warning, unless it keeps a guard.
    fn create_warning(&self, group: &Group, conflict: Conflict) -> Option<Diagnostic> {
        let reason = match conflict {
            Conflict::Direct(Base::Trace) => "more than one part has output".to_owned(),
            Conflict::Direct(base) if let Some(name) = self.describe_base(base) => {
                format!("one part may change {name}, which another uses")
            }
            _ => group.guard.map(|_| "one part may change memory that another uses".to_owned())?,
        };
        let help = match group.guard {
            Some(_) => {
                "gcc's order is not certain either, so nothing is claimed of a run that gets here"
            }
            None => "Lockstep follows gcc's order; another compiler need not",
        };
        let message = format!("C leaves the order of evaluation open here, and {reason}");
        Some(Diagnostic::warning(group.span, message).with_help(help))
    }

    fn describe_base(&self, base: Base) -> Option<String> {
        let get_name = |variable: lockstep_ir::VariableId| {
            let name = &self.accesses.variable_names[lockstep_ir::Id::index(variable)];
            (!name.is_empty()).then_some(name)
        };
        Some(match base {
            Base::Variable(variable) => format!("`{}`", get_name(variable)?),
            Base::Pointee(pointer) => format!("what `{}` points at", get_name(pointer)?),
            Base::Object(Object::Global(id)) if self.library_globals.contains(&id) => {
                "the state of libc".to_owned()
            }
            Base::Object(Object::Global(id)) => format!("`{}`", self.program.globals[id].name),
            Base::Object(Object::Local(id)) => {
                format!("`{}`", self.program.functions[self.function].locals[id].name.as_ref()?)
            }
            _ => return None,
        })
    }
}

fn get_base(region: Region) -> Option<Base> {
    Some(match region {
        Region::Argument(_) => return None,
        Region::Global(id) => Base::Object(Object::Global(id)),
        Region::Unknown => Base::Unknown,
        Region::Shared => Base::Shared,
        Region::Trace => Base::Trace,
    })
}
