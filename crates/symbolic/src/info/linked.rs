//! Lists and trees under [`MemoryShape::Uniform`], where all nodes of one type lie in its pool.
//!
//! A loop or a recursion then sees its first node as it does every later one. The pool may also hold
//! nodes that overlap, so a proof covers more inputs than the trees that it is about.

use std::rc::Rc;

use lockstep_ir::{Binding, Extent, Pair, Program, Shape, Sides, Type};

use super::ProgramInfo;
use crate::MemoryShape;
use crate::ids::GlobalKey;
use crate::memory::layout::{Layout, type_name};

impl ProgramInfo {
    /// The name of the node type that the entry's `input` points at in both versions.
    pub(crate) fn find_linked_argument(&self, pair: &Pair, input: usize) -> Option<Rc<str>> {
        let input = &pair.inputs[input];
        let Shape::Pointer(_, Extent::Unknown) = pair.shapes[input.shape] else { return None };
        let names = Sides::from_fn(|side| {
            let Binding::Parameter(position) = input.binding[side]? else { return None };
            let ty = &pair.entry_function(side).parameters[position].ty;
            self.find_node_type(&pair.programs[side], ty)
        });
        names.old.filter(|old| Some(old) == names.new.as_ref())
    }

    /// The pool of the nodes that a pointer of type `ty` leads to, if no stored one leads elsewhere.
    pub(crate) fn find_only_pool(&self, program: &Program, ty: &Type) -> Option<GlobalKey> {
        let encoding = self.encodings.get(&self.find_node_type(program, ty)?)?;
        encoding.pool.filter(|_| encoding.list_others().next().is_none())
    }

    /// The name of the type that `ty` points at, if that holds a pointer to its own type.
    fn find_node_type(&self, program: &Program, ty: &Type) -> Option<Rc<str>> {
        let (MemoryShape::Uniform, Type::Pointer(pointee)) = (self.memory_shape, ty) else {
            return None;
        };
        let layout = Layout::behind_pointer(program, pointee, Extent::Unknown);
        let name = type_name(program, pointee);
        layout.leaves.iter().any(|leaf| leaf.pointee.as_ref() == Some(&name)).then_some(name)
    }
}
