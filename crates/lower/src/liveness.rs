//! Which statics a later call may read before it writes them.
//!
//! A forward analysis of each function finds the bytes that are written on every path, and so the
//! reads that are upward exposed. It is made twice. Counting only the writes that surely happen
//! shows a static to be dead. Counting every write that may happen shows it to be live.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::flow::Loops;
use lockstep_ir::{
    Block, Builtin, Callee, Exit, Expr, FunctionId, GlobalId, Liveness, Object, Op, Origin,
    Program, Table, footprint,
};

use crate::exposure::Exposure;
use crate::term::constant_location;
use crate::unit::Unit;

/// Sets the `liveness` of each global that has no linkage. Other code calls the exported functions
/// and `entries`.
pub(crate) fn mark_liveness(unit: &mut Unit<'_>, entries: &[FunctionId]) {
    let (program, exposure) = (&unit.program, &unit.exposure);
    let is_private = |&id: &GlobalId| {
        !program.globals[id].is_exported
            && !program.globals[id].read_only
            && !unit.library_globals.contains(&id)
    };
    let private: BTreeSet<_> = program.globals.ids().filter(is_private).collect();
    if private.is_empty() {
        return;
    }
    let [possible, certain] = [Writes::Certain, Writes::Possible].map(|writes| {
        let summaries = program.functions.map(|_| Summary::default());
        Analysis { program, exposure, private: &private, entries, writes, summaries }.find_exposed()
    });
    let has_unreadable =
        program.functions.values().any(|function| function.origin == Origin::Unreadable);
    for id in private {
        let global = &mut unit.program.globals[id];
        let is_hidden = unit.obscured.contains(&global.name) || has_unreadable && global.escapes;
        global.liveness = if certain.contains(&id) || exposure.published.contains(&id) {
            Liveness::Live
        } else if possible.contains(&id) || exposure.reachable.contains(&id) || is_hidden {
            Liveness::Uncertain
        } else {
            Liveness::Dead
        };
    }
}

/// The writes that hide an earlier value from a read.
#[derive(Clone, Copy, PartialEq)]
enum Writes {
    /// Those at constant offsets.
    Certain,
    /// Also all others, as if each covered its whole object and each loop were entered.
    Possible,
}

/// Some bytes of a global.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ByteRange {
    global: GlobalId,
    start: u64,
    end: u64,
}

type Ranges = BTreeSet<ByteRange>;

#[derive(Clone, Default)]
struct Summary {
    /// What a call may read before it writes it.
    exposed: Ranges,
    /// What it has written whenever it returns.
    written: Ranges,
}

struct Analysis<'a> {
    program: &'a Program,
    exposure: &'a Exposure,
    private: &'a BTreeSet<GlobalId>,
    entries: &'a [FunctionId],
    writes: Writes,
    summaries: Table<FunctionId, Summary>,
}

impl Analysis<'_> {
    /// The globals that some call from other code reads before it writes them.
    fn find_exposed(mut self) -> BTreeSet<GlobalId> {
        for cycle in footprint::call_cycles(self.program) {
            for &id in &cycle {
                self.summaries[id] = self.summarise(id);
            }
            // A member may have been summarised before another that it calls.
            let exposed: Ranges =
                cycle.iter().flat_map(|&id| &self.summaries[id].exposed).copied().collect();
            cycle.iter().for_each(|&id| self.summaries[id].exposed.clone_from(&exposed));
        }
        let is_root =
            |id: &FunctionId| self.program.functions[*id].is_exported || self.entries.contains(id);
        let roots = self.program.functions.ids().filter(is_root);
        roots.flat_map(|id| &self.summaries[id].exposed).map(|range| range.global).collect()
    }

    fn summarise(&self, id: FunctionId) -> Summary {
        let function = &self.program.functions[id];
        if function.blocks.is_empty() {
            return Summary::default();
        }
        let loop_writes = self.find_loop_writes(id);
        let (mut exposed, mut at_return) = (Ranges::new(), None);
        let mut starts = BTreeMap::from([(function.entry(), Ranges::new())]);
        let mut pending = BTreeSet::from([function.entry()]);
        while let Some(block_id) = pending.pop_first() {
            let block = &function.blocks[block_id];
            let mut state = Summary { exposed, written: starts[&block_id].clone() };
            self.run_block(id, block, &mut state);
            exposed = state.exposed;
            if matches!(block.exit, Exit::Return(_)) {
                at_return
                    .get_or_insert_with(|| state.written.clone())
                    .retain(|range| state.written.contains(range));
            }
            for next in block.exit.successors() {
                let mut written = state.written.clone();
                for (blocks, ranges) in &loop_writes {
                    if blocks.contains(&block_id) && !blocks.contains(&next) {
                        written.extend(ranges);
                    }
                }
                let earlier = starts.get(&next);
                written.retain(|range| earlier.is_none_or(|earlier| earlier.contains(range)));
                if earlier != Some(&written) {
                    starts.insert(next, written);
                    pending.insert(next);
                }
            }
        }
        // What an entry writes is compared, so a caller in the file that reads it keeps it live.
        let written = at_return.filter(|_| !self.entries.contains(&id)).unwrap_or_default();
        Summary { exposed, written }
    }

    /// The blocks of each loop that counts as entered, with what they write.
    fn find_loop_writes(&self, id: FunctionId) -> Vec<(BTreeSet<lockstep_ir::BlockId>, Ranges)> {
        let function = &self.program.functions[id];
        if self.writes == Writes::Certain {
            return Vec::new();
        }
        let loops = Loops::of(function).loops;
        let writes = loops.values().map(|cycle| {
            let mut state = Summary::default();
            cycle
                .blocks
                .iter()
                .for_each(|&block| self.run_block(id, &function.blocks[block], &mut state));
            (cycle.blocks.clone(), state.written)
        });
        writes.filter(|(_, written)| !written.is_empty()).collect()
    }

    fn run_block(&self, id: FunctionId, block: &Block, state: &mut Summary) {
        let constant =
            |size: &Expr| if let Expr::Int(size) = size { size.try_into().ok() } else { None };
        for instruction in &block.instructions {
            instruction.op.operands().for_each(|operand| self.read_loads(id, operand, state));
            match &instruction.op {
                Op::Store { ty, address, .. } => self.write(id, address, Some(ty.size()), state),
                Op::Fill { to, size, .. } => self.write(id, to, constant(size), state),
                Op::Copy { to, from, size } => {
                    self.read(id, from, constant(size), state);
                    self.write(id, to, constant(size), state);
                }
                Op::Call { callee: Callee::Defined(callee), .. } => {
                    let summary = &self.summaries[*callee];
                    summary.exposed.iter().for_each(|&range| state.note_read(range));
                    state.written.extend(&summary.written);
                }
                Op::Call { callee, arguments, .. } => {
                    let is_read = matches!(callee, Callee::Builtin(Builtin::Print(_)));
                    for argument in arguments {
                        if is_read || self.writes == Writes::Certain {
                            self.read(id, argument, None, state);
                        } else {
                            self.write(id, argument, None, state);
                        }
                    }
                }
                _ => {}
            }
        }
        block.exit.operand().into_iter().for_each(|operand| self.read_loads(id, operand, state));
    }

    fn read_loads(&self, id: FunctionId, expression: &Expr, state: &mut Summary) {
        expression.walk(&mut |node| {
            if let Expr::Load(ty, address) = node {
                self.read(id, address, Some(ty.size()), state);
            }
        });
    }

    fn read(&self, id: FunctionId, address: &Expr, size: Option<u64>, state: &mut Summary) {
        match self.get_exact_range(address, size) {
            Some(range) => state.note_read(range),
            None => self.get_whole_ranges(id, address).for_each(|range| state.note_read(range)),
        }
    }

    fn write(&self, id: FunctionId, address: &Expr, size: Option<u64>, state: &mut Summary) {
        match self.get_exact_range(address, size) {
            Some(range) => state.written.extend([range]),
            None if self.writes == Writes::Certain => {}
            None => state.written.extend(self.get_whole_ranges(id, address)),
        }
    }

    fn get_exact_range(&self, address: &Expr, size: Option<u64>) -> Option<ByteRange> {
        let (Object::Global(global), offset) = constant_location(address)? else { return None };
        let start = u64::try_from(offset).ok().filter(|_| self.private.contains(&global))?;
        Some(ByteRange { global, start, end: start.checked_add(size?)? })
    }

    /// All of each global that `address` may point into.
    fn get_whole_ranges(&self, id: FunctionId, address: &Expr) -> impl Iterator<Item = ByteRange> {
        let targets = self.exposure.get_targets(self.program, id, address).iter();
        targets.filter(|global| self.private.contains(global)).map(|&global| {
            let size = self.program.globals[global].ty.size(&self.program.structs);
            ByteRange { global, start: 0, end: size.unwrap_or(u64::MAX) }
        })
    }
}

impl Summary {
    fn note_read(&mut self, read: ByteRange) {
        let of_global =
            ByteRange { start: 0, end: 0, ..read }..ByteRange { start: read.end, end: 0, ..read };
        let covered_to = self.written.range(of_global).fold(read.start, |end, range| {
            if range.start <= end { end.max(range.end) } else { end }
        });
        if covered_to < read.end {
            self.exposed.insert(read);
        }
    }
}
