//! The objects of one version: their lives, their bounds, and what has been written since when.
//!
//! Time is cut into *epochs*. The first change to an object in an epoch takes a slow path, which
//! checks that it is writable, notes that the next run must restore it, and keeps its earlier
//! state if a repetition is being looked for. Every later store costs one comparison for all that.

use std::cell::Cell;
use std::ops::Range;

use lockstep_ir::{
    Expr, Fault, FunctionId, GlobalId, Id, LocalId, Object as Named, Program, Scalar, Type,
};

use crate::ExitKind;
use crate::access::AccessLog;
use crate::contents::{Contents, Transfer};
use crate::value::{Handle, Value};

/// The offsets of an object with no known start or end.
pub const UNBOUNDED_EXTENT: Range<i64> = -Program::MAX_OFFSET_BYTES..Program::MAX_OFFSET_BYTES;
pub(crate) const OUT_OF_MEMORY: ExitKind = ExitKind::Unsupported("it needs too much memory");

/// The most granules in use at once: 32 MB here, for 16 MB of the program's.
const MAX_GRANULE_COUNT: usize = 1 << 21;
/// A copy of more bytes than this skips those that were never written, and a fill costs less for each.
const MAX_SMALL_BLOCK_BYTES: i64 = 1 << 16;
/// A whole object of this size that is filled stores only the pattern. It can then no longer be
/// listed element by element, which would exceed the reader's limit anyway.
const MIN_PATTERN_BYTES: i64 = 1 << 20;

/// All objects of one version.
pub(crate) struct Memory {
    /// Null, the globals, the literals, and then the slots that a run uses.
    objects: Vec<Object>,
    /// The first slot that a run uses, and the first that this run has not used yet.
    used: Range<usize>,
    vacant: Vec<Handle>,
    initial: Vec<Contents>,
    /// The globals that are no longer as their initialiser has them.
    stale: Vec<usize>,
    epoch: u64,
    /// The epoch in which the run started, and that in which the entry was called.
    run_epoch: u64,
    call_epoch: u64,
    journal: Option<Journal>,
    transfer: Transfer,
    weight: usize,
    /// Set by an access outside the bounds of an object that the caller gave.
    pub(crate) has_left_input: Cell<bool>,
    /// Work done and not yet paid for, in instructions.
    pub(crate) work: u64,
    pub(crate) access_log: AccessLog,
}

#[derive(Clone, Default)]
pub(crate) struct Object {
    handle: Handle,
    /// Empty while it is not live.
    pub(crate) bounds: Range<i64>,
    pub(crate) live: bool,
    pub(crate) read_only: bool,
    /// Whether outside code has got a pointer into it during its present lifetime.
    pub(crate) is_exposed: bool,
    pub(crate) owner: Owner,
    /// For an object from [outside](Owner::Outside), the least offset that the run has accessed.
    pub(crate) min_offset: Cell<Option<i64>>,
    /// When it was last made or changed.
    epoch: u64,
    pub(crate) contents: Contents,
}

/// Where an object comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Owner {
    /// A struct on its way into or out of a call.
    #[default]
    Temporary,
    Global(GlobalId),
    Literal,
    Local(FunctionId, LocalId),
    Heap,
    /// The caller or an external function, with the position among the machine's roots.
    Outside(usize),
}

/// The objects that have changed since a mark, as they were then.
#[derive(Default)]
struct Journal {
    earlier: Vec<Object>,
    /// The entry and the granule that differed last time, and so probably still do.
    last_mismatch: (usize, i64),
}

impl Memory {
    pub(crate) fn new(program: &Program) -> Self {
        let mut objects = vec![Object::default()];
        let mut add = |owner, size: Option<u64>, read_only, contents| {
            let bounds = 0..size
                .map_or(UNBOUNDED_EXTENT.end, |size| size.min(UNBOUNDED_EXTENT.end as u64) as i64);
            let handle = Handle::first(objects.len());
            objects.push(Object {
                handle,
                bounds,
                live: true,
                read_only,
                is_exposed: false,
                owner,
                min_offset: Cell::new(None),
                epoch: 0,
                contents,
            });
        };
        let mut initial = vec![Contents::default()];
        for (id, global) in program.globals.iter() {
            let mut contents = Contents::default();
            contents.zero();
            for cell in global.initial.iter().flatten() {
                match constant(program, &cell.value) {
                    Some(value) => contents.store(cell.offset as i64, cell.ty, value),
                    None => contents.store_poison(cell.offset as i64, cell.ty),
                }
            }
            initial.push(contents.clone());
            add(Owner::Global(id), global.ty.size(&program.structs), global.read_only, contents);
        }
        for text in program.literals.values() {
            let mut contents = Contents::default();
            (0..).zip(text).for_each(|(offset, &byte)| contents.fill(offset, 1, byte));
            add(Owner::Literal, Some(text.len() as u64), true, contents);
        }
        Self {
            used: objects.len()..objects.len(),
            objects,
            vacant: Vec::new(),
            initial,
            stale: Vec::new(),
            epoch: 1,
            run_epoch: 1,
            call_epoch: 1,
            journal: None,
            transfer: Transfer::default(),
            weight: 0,
            has_left_input: Cell::new(false),
            work: 0,
            access_log: AccessLog::default(),
        }
    }

    /// Goes back to the state before any run.
    pub(crate) fn reset(&mut self) {
        while let Some(slot) = self.stale.pop() {
            self.objects[slot].contents.restore(&self.initial[slot]);
            self.work += 4 + self.initial[slot].weight() as u64 / 4;
        }
        self.objects[self.used.clone()].iter_mut().for_each(|object| object.contents.forget());
        self.used.end = self.used.start;
        self.vacant.clear();
        self.weight = 0;
        self.start_call();
        self.run_epoch = self.epoch;
    }

    /// Starts the time over which [`is_written`](Self::is_written) looks back.
    pub(crate) fn start_call(&mut self) {
        self.journal = None;
        self.has_left_input.set(false);
        self.epoch += 1;
        self.call_epoch = self.epoch;
    }

    pub(crate) fn is_written(&self, pointer: Value) -> bool {
        self.objects[pointer.object().slot()].epoch >= self.call_epoch
    }

    /// Makes a live, uninitialised object.
    pub(crate) fn create(&mut self, owner: Owner, bounds: Range<i64>) -> Result<Value, ExitKind> {
        let handle = match self.vacant.pop() {
            Some(handle) => handle,
            None if self.used.end >= Handle::SLOTS => return Err(OUT_OF_MEMORY),
            None => {
                self.used.end += 1;
                if self.objects.len() < self.used.end {
                    self.objects.push(Object::default());
                }
                Handle::first(self.used.end - 1)
            }
        };
        let object = &mut self.objects[handle.slot()];
        (object.handle, object.owner, object.bounds) = (handle, owner, bounds);
        (object.live, object.epoch) = (true, self.epoch);
        object.min_offset.set(matches!(owner, Owner::Outside(_)).then_some(i64::MAX));
        self.work += 8;
        Ok(Value::from_pointer(handle, 0))
    }

    /// Starts an object's life afresh with these bounds, or with `None` ends it.
    pub(crate) fn renew(&mut self, pointer: Value, bounds: Option<Range<i64>>) {
        let object = self.change(pointer.object());
        let freed = object.contents.weight();
        (object.live, object.bounds) = (bounds.is_some(), bounds.unwrap_or_default());
        object.is_exposed = false;
        object.contents.forget();
        self.weight = self.weight.saturating_sub(freed);
    }

    /// Ends an object's life for good.
    pub(crate) fn destroy(&mut self, pointer: Value) {
        self.renew(pointer, None);
        self.vacant.extend(pointer.object().successor());
    }

    pub(crate) fn set_exposed(&mut self, pointer: Value, is_exposed: bool) {
        self.objects[pointer.object().slot()].is_exposed = is_exposed;
    }

    pub(crate) fn is_exposed(&self, pointer: Value) -> bool {
        self.object(pointer).is_ok_and(|object| object.is_exposed)
    }

    /// The live object that a pointer points into.
    pub(crate) fn object(&self, pointer: Value) -> Result<&Object, ExitKind> {
        let object = &self.objects[pointer.object().slot()];
        if pointer.object() == Handle::NULL {
            Err(ExitKind::Faults(Fault::NullPointer))
        } else if object.handle != pointer.object() || !object.live {
            Err(ExitKind::Faults(Fault::DanglingPointer))
        } else {
            Ok(object)
        }
    }

    #[inline(always)]
    pub(crate) fn load(&self, pointer: Value, ty: Scalar, size: u32) -> Result<Value, ExitKind> {
        let object = &self.objects[pointer.object().slot()];
        if !object.holds(pointer, size.into()) {
            return Err(self.fault_at(pointer));
        } else if object.is_exposed {
            self.access_log.record_access(pointer, size.into());
        }
        object.record_offset(pointer);
        object.contents.load(pointer.word(), ty, size)
    }

    /// Like [`load`](Self::load), for a read that the program does not make.
    pub(crate) fn inspect(&self, pointer: Value, ty: Scalar) -> Result<Value, ExitKind> {
        let min_offset = &self.objects[pointer.object().slot()].min_offset;
        let earlier = min_offset.get();
        let value = self.load(pointer, ty, ty.size() as u32);
        min_offset.set(earlier);
        value
    }

    /// The least offset at which the run has accessed the object from outside that `pointer` is into.
    pub(crate) fn get_min_offset(&self, pointer: Value) -> i64 {
        self.objects[pointer.object().slot()].min_offset.get().unwrap_or(i64::MAX)
    }

    #[inline(always)]
    pub(crate) fn store(
        &mut self,
        to: Value,
        ty: Scalar,
        size: u32,
        value: Value,
    ) -> Result<(), ExitKind> {
        let object = &mut self.objects[to.object().slot()];
        if object.is_exposed {
            self.access_log.record_access(to, size.into());
        }
        object.record_offset(to);
        if object.epoch == self.epoch
            && object.holds(to, size.into())
            && object.contents.try_overwrite(to.word(), ty, size, value)
        {
            return Ok(());
        }
        self.store_slowly(to, ty, value)
    }

    #[inline(never)]
    fn store_slowly(&mut self, to: Value, ty: Scalar, value: Value) -> Result<(), ExitKind> {
        self.check_write(to, ty.size() as i64)?;
        self.edit(to, |contents| contents.store(to.word(), ty, value))
    }

    pub(crate) fn copy(&mut self, to: Value, from: Value, size: i64) -> Result<(), ExitKind> {
        if size == 0 {
            return Ok(());
        }
        self.check_write(to, size)?;
        self.check(from, size)?;
        let (source, target) = (&self.object(from)?.contents, &self.object(to)?.contents);
        let skips_blank = size > MAX_SMALL_BLOCK_BYTES
            && (to.word() ^ from.word()) & 7 == 0
            && source.has_same_blank(target);
        let stored_size = 8 * source.weight().max(target.weight()) as i64;
        let copied_size = if skips_blank { size.min(stored_size) } else { size };
        check_block_size(copied_size)?;
        self.work += copied_size as u64 / 2;
        let mut transfer = std::mem::take(&mut self.transfer);
        self.object(from)?.contents.copy_out(from.word(), size, skips_blank, &mut transfer);
        let result = self.edit(to, |contents| contents.copy_in(to.word(), &transfer));
        self.transfer = transfer;
        result
    }

    pub(crate) fn fill(&mut self, to: Value, byte: u8, size: i64) -> Result<(), ExitKind> {
        if size == 0 {
            return Ok(());
        }
        self.check_write(to, size)?;
        if (byte == 0 || size >= MIN_PATTERN_BYTES)
            && self.object(to)?.bounds == (to.word()..to.word() + size)
        {
            return self.edit(to, |contents| contents.fill_all(byte));
        }
        check_block_size(size)?;
        self.work += (size.min(MAX_SMALL_BLOCK_BYTES) / 2).max(size / 16) as u64;
        self.edit(to, |contents| contents.fill(to.word(), size, byte))
    }

    /// Changes the bytes of a live object, whatever its bounds and even if it is read-only.
    pub(crate) fn edit(
        &mut self,
        at: Value,
        edit: impl FnOnce(&mut Contents),
    ) -> Result<(), ExitKind> {
        let contents = &mut self.change(at.object()).contents;
        let before = contents.weight();
        edit(contents);
        let after = contents.weight();
        self.work += 4 + after.saturating_sub(before) as u64 / 2;
        self.weight = (self.weight + after).saturating_sub(before);
        if self.weight > MAX_GRANULE_COUNT { Err(OUT_OF_MEMORY) } else { Ok(()) }
    }

    /// Starts to keep the present state, for [`is_as_marked`](Self::is_as_marked).
    pub(crate) fn mark(&mut self) {
        self.epoch += 1;
        self.journal = Some(Journal::default());
    }

    /// Whether every object that existed at the mark is as it was then.
    pub(crate) fn is_as_marked(&mut self) -> bool {
        let Some(Journal { earlier, last_mismatch }) = &mut self.journal else { return false };
        let now = |then: &Object| &self.objects[then.handle.slot()];
        let still_differs = |then: &Object| {
            !then.has_same_life(now(then))
                || then.contents.differs_at(&now(then).contents, last_mismatch.1)
        };
        if earlier.get(last_mismatch.0).is_some_and(still_differs) {
            return false;
        }
        earlier.iter().enumerate().all(|(entry, then)| {
            self.work += 4 + now(then).contents.weight() as u64;
            let mismatch = then.contents.mismatch(&now(then).contents);
            *last_mismatch = (entry, mismatch.unwrap_or_default());
            mismatch.is_none()
                && then.has_same_life(now(then))
                && then.contents.has_same_rest(&now(then).contents)
        })
    }

    fn change(&mut self, handle: Handle) -> &mut Object {
        let object = &mut self.objects[handle.slot()];
        if object.epoch != self.epoch {
            if object.epoch < self.run_epoch {
                self.stale.push(handle.slot());
            }
            if let Some(journal) = &mut self.journal {
                self.work += 16 + object.contents.weight() as u64 / 2;
                journal.earlier.push(object.clone());
            }
            object.epoch = self.epoch;
        }
        object
    }

    fn check(&self, pointer: Value, size: i64) -> Result<&Object, ExitKind> {
        let object = self.object(pointer)?;
        if object.is_exposed {
            self.access_log.record_access(pointer, size);
        }
        object.record_offset(pointer);
        let in_bounds = size >= 0 && object.holds(pointer, size);
        if in_bounds { Ok(object) } else { Err(self.fault_at(pointer)) }
    }

    fn check_write(&self, pointer: Value, size: i64) -> Result<(), ExitKind> {
        let read_only = self.check(pointer, size)?.read_only;
        if read_only { Err(ExitKind::Faults(Fault::ReadOnly)) } else { Ok(()) }
    }

    /// How a load that has failed ends the run. C lets code copy padding byte by byte, so that is
    /// no fault, though the byte has no value to go on with.
    #[cold]
    pub(crate) fn excuse_padding(
        &self,
        program: &Program,
        pointer: Value,
        size: u32,
        exit_kind: ExitKind,
    ) -> ExitKind {
        let (object, structs) = (&self.objects[pointer.object().slot()], &program.structs);
        let offset = pointer.word() as u64;
        let is_padding = match object.owner {
            _ if exit_kind != ExitKind::Faults(Fault::Uninitialised) => false,
            Owner::Local(function, id) => {
                program.functions[function].locals[id].ty.is_padding(offset, structs)
            }
            Owner::Global(id) => program.globals[id].ty.is_padding(offset, structs),
            // The heap has no types, so any struct that fills the object may be the one.
            Owner::Heap if size == 1 => structs.iter().any(|(id, definition)| {
                (object.bounds.end as u64).checked_rem(definition.size) == Some(0)
                    && Type::Struct(id).is_padding(offset % definition.size, structs)
            }),
            _ => false,
        };
        if is_padding { ExitKind::READS_PADDING } else { exit_kind }
    }

    #[cold]
    fn fault_at(&self, pointer: Value) -> ExitKind {
        let object = self.object(pointer);
        self.has_left_input
            .set(object.is_ok_and(|object| matches!(object.owner, Owner::Outside(_))));
        object.err().unwrap_or(ExitKind::Faults(Fault::OutOfBounds))
    }
}

fn check_block_size(size: i64) -> Result<(), ExitKind> {
    if size / 8 > MAX_GRANULE_COUNT as i64 { Err(OUT_OF_MEMORY) } else { Ok(()) }
}

impl Object {
    #[inline(always)]
    fn holds(&self, pointer: Value, size: i64) -> bool {
        self.handle == pointer.object()
            && self.bounds.start <= pointer.word()
            && pointer.word() <= self.bounds.end - size
    }

    #[inline(always)]
    fn record_offset(&self, pointer: Value) {
        if let Some(offset) = self.min_offset.get() {
            self.min_offset.set(Some(offset.min(pointer.word())));
        }
    }

    fn has_same_life(&self, other: &Self) -> bool {
        self.handle == other.handle && self.live == other.live && self.bounds == other.bounds
    }
}

/// The address of a global, which is the same in every run.
pub(crate) fn global_address(id: GlobalId) -> Value {
    Value::from_pointer(Handle::first(1 + id.index()), 0)
}

/// The value of an expression that is the same in every run, unless it is a large integer.
pub(crate) fn constant(program: &Program, expression: &Expr) -> Option<Value> {
    match expression {
        Expr::Int(integer) => Value::from_inline(integer.try_into().ok()?),
        Expr::Float(_, bits) => Some(Value::from_unsigned(*bits)),
        Expr::Null => Some(Value::ZERO),
        Expr::Address(Named::Global(id)) => Some(global_address(*id)),
        Expr::Address(Named::Literal(id)) => {
            Some(Value::from_pointer(Handle::first(1 + program.globals.len() + id.index()), 0))
        }
        Expr::Offset(pointer, bytes) => {
            let bytes = constant(program, bytes).filter(|bytes| bytes.is_word())?;
            let pointer = constant(program, pointer)?;
            Some(Value::from_pointer(pointer.object(), pointer.word().checked_add(bytes.word())?))
        }
        _ => None,
    }
}
