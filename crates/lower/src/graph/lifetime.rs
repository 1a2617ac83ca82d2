//! The lives of block-scoped objects and variables (C11 6.2.4).
//!
//! Regions form a tree. Whichever way control passes from one region to another, the objects of
//! the regions that it leaves end, and those of the regions that it enters begin with no value.
//! A jump may come before the declarations that it skips, so jumps are completed at the end.

use lockstep_ir::{BlockId, Exit, Id, LocalId, Op, Scalar, Table, VariableId};

use super::Builder;
use crate::term::Term;

lockstep_ir::ids! {
    pub(crate) RegionId;
    pub(crate) JumpId;
}

pub(super) struct Lifetimes {
    regions: Table<RegionId, Region>,
    current: RegionId,
    jumps: Table<JumpId, Jump>,
}

#[derive(Default)]
struct Region {
    parent: Option<RegionId>,
    /// Whether it follows a variable-length array or a `cleanup`, so that no jump may enter it.
    is_sealed: bool,
    /// What runs whenever control leaves it.
    cleanup: Vec<Op>,
    locals: Vec<LocalId>,
    variables: Vec<VariableId>,
}

struct Jump {
    block: BlockId,
    from: RegionId,
}

impl Lifetimes {
    pub(super) fn new() -> Self {
        let mut regions = Table::default();
        Self { current: regions.push(Region::default()), regions, jumps: Table::default() }
    }

    /// The regions between `from` and `to`: those that are left, and those that are entered.
    fn route(&self, mut from: RegionId, mut to: RegionId) -> (Vec<RegionId>, Vec<RegionId>) {
        let (mut left, mut entered) = (Vec::new(), Vec::new());
        // A region is made after its parent, so the later of two is never the other's ancestor.
        while from != to {
            let (region, passed) =
                if from > to { (&mut from, &mut left) } else { (&mut to, &mut entered) };
            passed.push(*region);
            *region = self.regions[*region].parent.unwrap_or(RegionId::new(0));
        }
        (left, entered)
    }
}

impl Builder {
    pub(crate) fn region(&self) -> RegionId {
        self.lifetimes.current
    }

    pub(crate) fn open_region(&mut self) -> RegionId {
        let region = Region { parent: Some(self.region()), ..Region::default() };
        self.lifetimes.current = self.lifetimes.regions.push(region);
        self.region()
    }

    /// Opens the scope of a variable-length array, which lasts until the enclosing block ends.
    pub(crate) fn open_sealed_region(&mut self) -> RegionId {
        let region = self.open_region();
        self.lifetimes.regions[region].is_sealed = true;
        region
    }

    /// Opens a sealed region, and emits `cleanup` wherever control leaves it.
    pub(crate) fn open_cleanup_region(&mut self, cleanup: Vec<Op>) {
        let region = self.open_sealed_region();
        self.lifetimes.regions[region].cleanup = cleanup;
    }

    /// Returns from the function, with a `value` of the given type that is evaluated before any cleanup.
    pub(crate) fn emit_return(&mut self, mut value: Option<(Term, Scalar)>) {
        let (left, _) = self.lifetimes.route(self.region(), RegionId::new(0));
        if left.iter().any(|&region| !self.lifetimes.regions[region].cleanup.is_empty()) {
            value = value.map(|(term, ty)| (self.spill(term, ty), ty));
            self.end_all(&left);
        }
        self.exit(Exit::Return(value.map(|(term, _)| term.expr)));
    }

    /// Falls out of every region inside `outer`.
    pub(crate) fn close_regions(&mut self, outer: RegionId) {
        let (left, _) = self.lifetimes.route(self.region(), outer);
        self.end_all(&left);
        self.lifetimes.current = outer;
    }

    pub(crate) fn own_local(&mut self, region: RegionId, local: LocalId) {
        self.lifetimes.regions[region].locals.push(local);
    }

    pub(crate) fn own_variable(&mut self, region: RegionId, variable: VariableId) {
        self.lifetimes.regions[region].variables.push(variable);
    }

    /// Jumps to `target` and goes on in dead code. [`Self::complete`] must follow.
    pub(crate) fn emit_jump(&mut self, target: BlockId) -> JumpId {
        let jump = Jump { block: self.current, from: self.region() };
        self.exit(Exit::Jump(target));
        self.lifetimes.jumps.push(jump)
    }

    /// Ends and begins what a jump into the region `to` must. Fails if it enters a sealed region.
    pub(crate) fn complete(&mut self, jump: JumpId, to: RegionId) -> Result<(), ()> {
        let Jump { block, from } = self.lifetimes.jumps[jump];
        let (left, entered) = self.lifetimes.route(from, to);
        if entered.iter().any(|&region| self.lifetimes.regions[region].is_sealed) {
            return Err(());
        }
        let current = self.switch_to(block);
        self.location = self.blocks[block].exit_location;
        self.end_all(&left);
        for region in entered {
            for local in self.lifetimes.regions[region].locals.clone() {
                self.emit(Op::Begin(local, None));
            }
            for variable in self.lifetimes.regions[region].variables.clone() {
                self.unset(variable);
            }
        }
        self.switch_to(current);
        Ok(())
    }

    fn end_all(&mut self, regions: &[RegionId]) {
        for &region in regions {
            self.lifetimes.regions[region].cleanup.clone().into_iter().for_each(|op| self.emit(op));
            for local in self.lifetimes.regions[region].locals.clone().into_iter().rev() {
                self.emit(Op::End(local));
            }
        }
    }
}
