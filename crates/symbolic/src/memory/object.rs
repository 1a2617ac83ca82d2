//! The objects of the running procedure, by name, by storage and by pointer.

use std::rc::Rc;

use lockstep_ir::{Object, VariableId};
use lockstep_solver::Term;

use super::layout::Layout;
use crate::execute::Executor;
use crate::info::{GlobalKind, Storage};
use crate::state::{Address, Owner, Target};

impl Executor<'_, '_> {
    /// The object that the running code means by a name.
    pub(crate) fn find_object(&self, object: Object) -> Target {
        let info = &self.symbolic.program_info;
        let target = match object {
            Object::Local(id) => self.find_owner(info.get_owner(self.side, self.id, id)),
            _ => self.find_storage(
                info.get_storage(self.side, object).expect("what an entry names has storage"),
            ),
        };
        assert_ne!(target, Target::Dangling, "a frame holds every object that its code names");
        target
    }

    /// The target for `storage`, which dangles if this version does not have it.
    pub(crate) fn find_storage(&self, storage: Storage) -> Target {
        match storage {
            Storage::Constant(id) => Target::Constant(id),
            Storage::Variable(key) => self.find_owner(Owner::Global(key)),
        }
    }

    fn find_owner(&self, owner: Owner) -> Target {
        self.frame
            .iter()
            .position(|object| object.owner == owner)
            .map_or(Target::Dangling, Target::Frame)
    }

    /// The inverse of [`find_storage`](Self::find_storage).
    pub(crate) fn get_storage(&self, target: Target) -> Option<Storage> {
        match target {
            Target::Constant(id) => Some(Storage::Constant(id)),
            Target::Frame(index) if let Owner::Global(key) = self.frame[index].owner => {
                Some(Storage::Variable(key))
            }
            _ => None,
        }
    }

    /// What the object at `index` of the frame stands for, if it has a key.
    pub(crate) fn get_kind(&self, index: usize) -> Option<GlobalKind> {
        self.symbolic.program_info.get_kind(self.frame[index].owner)
    }

    /// The type of the heap objects whose address the variable `result` receives.
    pub(crate) fn find_heap_type(&self, result: Option<VariableId>) -> Option<usize> {
        let declared = result.and_then(|variable| {
            self.symbolic.program_info.versions[self.side].heap_types.get(&(self.id, variable))
        });
        declared.copied().or(self.heap_type)
    }

    /// Everything that a pointer with this `object` can point into, each with the condition that it does.
    pub(crate) fn list_targets(&mut self, object: Term) -> Vec<(Target, Term)> {
        self.symbolic.targets(self.frame.len(), object)
    }

    pub(crate) fn get_layout(&self, target: Target) -> Option<Rc<Layout>> {
        match target {
            Target::Null | Target::Dangling => None,
            Target::Constant(id) => {
                Some(Rc::clone(&self.symbolic.program_info.constants[id].layout))
            }
            Target::Frame(index) => Some(Rc::clone(&self.frame[index].layout)),
        }
    }

    /// The layout and the parts of `target`, if it is an object.
    pub(crate) fn get_object(&mut self, target: Target) -> Option<(Rc<Layout>, Rc<Vec<Term>>)> {
        let parts = match target {
            Target::Null | Target::Dangling => return None,
            Target::Constant(id) => self.symbolic.constant_parts(id),
            Target::Frame(index) => Rc::clone(&self.state.memory[index]),
        };
        Some((self.get_layout(target)?, parts))
    }

    /// The frame index and the layout of the object that a write at `address` changes.
    pub(crate) fn get_written_object(&mut self, address: Address) -> Option<(usize, Rc<Layout>)> {
        let Target::Frame(index) = address.target else {
            self.mark_unsupported(address.chosen, "writes a global through a pointer");
            return None;
        };
        Some((index, Rc::clone(&self.frame[index].layout)))
    }
}
