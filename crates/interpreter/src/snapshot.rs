//! The memory that an external call can read without being passed its address.

use std::rc::Rc;

use lockstep_ir::Sides;

use crate::{Agreement, Difference, Observed};

/// The values of the [exposed objects](crate::ExposedObject) at one call.
///
/// Consecutive snapshots share the states of the objects that have not changed.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(crate) objects: Rc<[Rc<ObjectState>]>,
    /// Whether the run had reached its limit on reading, so that `objects` is empty.
    pub(crate) is_truncated: bool,
}

/// The value of one exposed object.
#[derive(Debug)]
pub struct ObjectState {
    /// The object's [name](crate::ExposedObject::name).
    pub name: String,
    /// Its elements. Pointers among them are not followed, since their targets are exposed too.
    pub value: Observed,
}

impl Snapshot {
    /// The first object that is certainly different in two snapshots.
    pub fn find_different_object(snapshots: Sides<&Self>) -> Option<Sides<&ObjectState>> {
        Self::list_different_objects(snapshots, None).next()
    }

    /// The first scalar or string that is certainly different in two snapshots.
    pub fn find_difference(snapshots: Sides<&Self>) -> Option<Difference> {
        let states = Self::find_different_object(snapshots)?;
        Difference::first(&states.old.name, states.map(|state| &state.value))
    }

    /// Compares two snapshots, given that `previous` is not different. A part that either leaves
    /// uninitialised or has freed is ignored, since well-defined code cannot read it.
    pub(crate) fn compare(snapshots: Sides<&Self>, previous: Option<Sides<&Self>>) -> Agreement {
        if snapshots.old.is_truncated || snapshots.new.is_truncated {
            Agreement::Uncertain
        } else if Self::list_different_objects(snapshots, previous).next().is_some() {
            Agreement::Different
        } else {
            Agreement::Same
        }
    }

    /// The objects that are different, apart from those that are unchanged since `previous`.
    pub(crate) fn list_different_objects<'a>(
        Sides { old, new }: Sides<&'a Self>,
        previous: Option<Sides<&Self>>,
    ) -> impl Iterator<Item = Sides<&'a ObjectState>> {
        old.objects.iter().enumerate().filter_map(move |(index, state)| {
            let has_name = |&other: &usize| new.objects[other].name == state.name;
            let count = new.objects.len();
            let other_index = (index..count).chain(0..index.min(count)).find(has_name)?;
            let other = &new.objects[other_index];
            let is_unchanged = previous.is_some_and(|previous| {
                previous.old.has_state(index, state) && previous.new.has_state(other_index, other)
            });
            (!is_unchanged && Agreement::of_objects(&state.value, &other.value).is_different())
                .then_some(Sides { old: &**state, new: &**other })
        })
    }

    fn has_state(&self, index: usize, state: &Rc<ObjectState>) -> bool {
        self.objects.get(index).is_some_and(|own| Rc::ptr_eq(own, state))
    }
}
