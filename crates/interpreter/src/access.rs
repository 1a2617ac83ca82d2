//! Where a run accesses exposed memory after an external call. Those are the only cells in which a
//! write by that call can make a difference, so they guide the search.

use std::cell::{Cell, RefCell};

use lockstep_ir::{Program, Type};

use crate::value::Value;

/// The most distinct accesses that are recorded after one call.
const MAX_ACCESS_COUNT: usize = 16;

/// A scalar or a larger part of an exposed object that a run loads or stores.
#[derive(Clone, Debug)]
pub struct Access {
    /// The last call before it that can write there, as an index into the
    /// [calls](crate::Exposure::get_calls).
    pub call: usize,
    /// The object, as an index into the [objects](crate::Exposure::get_objects).
    pub object: usize,
    /// The path from the object to the part. It starts with the index of an element.
    pub path: Vec<PathStep>,
}

/// One step from an array or a struct to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathStep {
    /// An element.
    Index(i64),
    /// A field.
    Field(String),
}

/// The first few accesses after each of the first few calls.
#[derive(Default)]
pub(crate) struct AccessLog {
    /// The call, address and size of each.
    entries: RefCell<Vec<(usize, Value, i64)>>,
    call: usize,
    remaining_count: Cell<usize>,
}

impl AccessLog {
    pub(crate) fn clear(&mut self) {
        self.entries.get_mut().clear();
        self.stop_recording();
    }

    pub(crate) fn start_recording(&mut self, call: usize) {
        self.call = call;
        self.remaining_count.set(MAX_ACCESS_COUNT);
    }

    pub(crate) fn stop_recording(&mut self) {
        self.remaining_count.set(0);
    }

    #[inline(never)]
    pub(crate) fn record_access(&self, address: Value, size: i64) {
        let Some(remaining_count) = self.remaining_count.get().checked_sub(1) else { return };
        let (entries, entry) = (&mut self.entries.borrow_mut(), (self.call, address, size));
        if !entries.iter().rev().take(MAX_ACCESS_COUNT).any(|earlier| *earlier == entry) {
            entries.push(entry);
            self.remaining_count.set(remaining_count);
        }
    }

    pub(crate) fn list_entries(&self) -> Vec<(usize, Value, i64)> {
        self.entries.borrow().clone()
    }
}

/// The path from an array of `element` to the outermost part that starts at byte `offset` and for
/// which `is_target` holds, or else to the scalar that contains that byte, with the part's type.
pub(crate) fn find_path<'p>(
    program: &'p Program,
    element: &'p Type,
    mut offset: i64,
    is_target: impl Fn(&Type) -> bool,
) -> Option<(Vec<PathStep>, &'p Type)> {
    let (mut path, mut ty, mut is_array) = (Vec::new(), element, true);
    loop {
        if is_array {
            let size = i64::try_from(ty.size(&program.structs)?).ok().filter(|&size| size > 0)?;
            path.push(PathStep::Index(offset.div_euclid(size)));
            offset = offset.rem_euclid(size);
        }
        (ty, is_array) = match ty {
            _ if offset == 0 && is_target(ty) => return Some((path, ty)),
            Type::Array(element, _) => (&**element, true),
            Type::Struct(id) => {
                let mut fields = program.structs[*id].fields.iter();
                let field = fields.rfind(|field| field.offset as i64 <= offset)?;
                path.push(PathStep::Field(field.name.clone()));
                offset -= field.offset as i64;
                (&field.ty, false)
            }
            _ => return (offset < ty.scalar()?.size() as i64).then_some((path, ty)),
        };
    }
}
