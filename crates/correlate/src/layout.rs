//! The slots of a sub-state, the objects that pointers can name, and the state where a run starts.
//!
//! An input object or a shared global has one number in both versions, and one slot of contents in
//! each. Objects that a pointer of unknown origin may reach share one slot instead, the pool.

mod start;

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_ir::{Binding, GlobalId, LiteralId, Object, Program, Side, Sides, Table, Type};
use lockstep_substate::{Kind, NumericDomain, Operator, Slot, SubState, Term, Terms};

use crate::failure::Failure;
use crate::product::{ProductProgram, Sharing};

/// The heap objects that a version can have at once before the heap needs the pool.
const SEPARATE_ALLOCATIONS: usize = 4;
/// The slots that a version has whatever its code.
const FIXED_SLOTS: usize = 6;

/// Where everything is stored.
pub(crate) struct Layout<'p> {
    variables: usize,
    locals: usize,
    /// The numbers of the locals that stand for heap objects.
    pub(crate) allocations: Range<usize>,
    /// The slots so far. Those of objects and of inputs come after the fixed ones.
    pub(crate) slot_count: usize,
    pub(crate) objects: Vec<Outer<'p>>,
    pub(crate) globals: Sides<Table<GlobalId, usize>>,
    texts: Vec<&'p [u8]>,
    literals: Sides<Table<LiteralId, usize>>,
    /// For each of the pair's inputs, what it was at the start.
    pub(crate) inputs: Vec<Initial>,
    /// The slots that belong to neither version.
    pub(crate) constants: Vec<(Slot, Kind)>,
}

/// An object that exists before the function starts.
pub(crate) struct Outer<'p> {
    pub(crate) name: String,
    /// Its type, or that of its elements if it is behind a pointer.
    pub(crate) ty: &'p Type,
    /// The version whose structs that type refers to.
    pub(crate) program: &'p Program,
    pub(crate) bounds: Bounds,
    pub(crate) contents: Sides<Slot>,
    pub(crate) read_only: Sides<bool>,
    /// Holds 1 if the pointer to it is null.
    pub(crate) null: Option<Slot>,
    /// Whether its final contents are part of the outcome.
    pub(crate) is_compared: bool,
    /// Whether other code may hold its address.
    pub(crate) is_shared: Sides<bool>,
    /// Whether it lies in the pool, whose slots `contents` then names.
    pub(crate) is_pooled: bool,
    /// Whether it never changes, and holds the same in each version that has it.
    pub(crate) is_immutable: bool,
    /// The global that it is.
    pub(crate) global: Sides<Option<GlobalId>>,
}

/// The slots of one version's pool.
#[derive(Clone, Copy)]
pub(crate) struct Pool {
    pub(crate) contents: Slot,
    /// A second pool, in which an object is initialised until it is freed.
    pub(crate) lives: Slot,
    /// The object that was allocated last.
    pub(crate) newest: Slot,
}

/// The offsets at which an object may be accessed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bounds {
    Any,
    FromZero,
    /// From zero to this size.
    Size(Term),
    /// Those that this term allows, in a way that only the caller knows.
    Unknown(Term),
}

/// An input as it started.
#[derive(Clone, Copy, Default)]
pub(crate) struct Initial {
    /// Holds its value, if it is an integer or refers to one.
    pub(crate) value: Option<Slot>,
    /// The number of its object, and the first contents.
    pub(crate) object: Option<(usize, Term)>,
}

/// What an object's number stands for.
#[derive(Clone, Copy)]
pub(crate) enum Numbered<'p> {
    Outer(usize),
    /// The local with this number on the stack.
    Local(usize),
    Literal(&'p [u8]),
}

impl<'p> Layout<'p> {
    /// Lays out a product program, and gives the state in which it starts.
    pub(crate) fn new(
        product: &ProductProgram<'_, 'p>,
        terms: &mut Terms<'_>,
        domain: NumericDomain,
    ) -> Result<(Self, SubState), Failure> {
        let Sides { old, new } = &product.graphs;
        let locals = old.local_count().max(new.local_count());
        let has_own_heap =
            product.sharing == Sharing::Separate && product.callees.overall.uses_heap();
        let allocations = locals..locals + if has_own_heap { SEPARATE_ALLOCATIONS } else { 0 };
        let mut layout = Self {
            variables: old.variable_count().max(new.variable_count()),
            locals: allocations.end,
            allocations,
            slot_count: 0,
            objects: Vec::new(),
            globals: Sides::default(),
            texts: Vec::new(),
            literals: Sides::default(),
            inputs: vec![Initial::default(); product.pair.inputs.len()],
            constants: Vec::new(),
        };
        layout.slot_count = 2 * layout.side_width();
        let mut numbers = BTreeMap::new();
        for side in Side::BOTH {
            layout.literals[side] = (product.graphs[side].program.literals.values())
                .map(|text| {
                    *numbers.entry(text).or_insert_with(|| {
                        layout.texts.push(text);
                        layout.texts.len() - 1
                    })
                })
                .collect();
        }
        let values = start::add_start(&mut layout, product, terms)?;
        let mut state = SubState::new(layout.slot_count, domain);
        let trace = terms.symbol(Kind::Other);
        for side in Side::BOTH {
            (state[layout.trace(side)], state[layout.overflowed(side)]) = (trace, Term::ZERO);
        }
        for (slot, value) in values {
            state[slot] = value;
        }
        Ok((layout, state))
    }

    pub(crate) fn trace(&self, side: Side) -> Slot {
        self.fixed(side, 0)
    }

    /// The value returned, or given to `exit`.
    pub(crate) fn result(&self, side: Side) -> Slot {
        self.fixed(side, 1)
    }

    /// Holds 1 once the version has overflowed, if overflow is followed.
    pub(crate) fn overflowed(&self, side: Side) -> Slot {
        self.fixed(side, 2)
    }

    pub(crate) fn pool(&self, side: Side) -> Pool {
        let [contents, lives, newest] = [3, 4, 5].map(|index| self.fixed(side, index));
        Pool { contents, lives, newest }
    }

    pub(crate) fn variable(&self, side: Side, number: usize) -> Slot {
        self.fixed(side, FIXED_SLOTS + number)
    }

    /// The variables of all the frames that a version can have at once.
    pub(crate) fn variables(&self, side: Side) -> impl Iterator<Item = Slot> {
        (0..self.variables).map(move |number| self.variable(side, number))
    }

    /// The contents of a local, or nothing while it is not live.
    pub(crate) fn local(&self, side: Side, number: usize) -> Slot {
        self.fixed(side, FIXED_SLOTS + self.variables + 2 * number)
    }

    pub(crate) fn local_size(&self, side: Side, number: usize) -> Slot {
        Slot(self.local(side, number).0 + 1)
    }

    /// The locals that a version can have at once.
    pub(crate) fn local_numbers(&self) -> Range<usize> {
        0..self.locals
    }

    /// A pointer to an object. `local` gives the stack number of a local.
    pub(crate) fn address(
        &self,
        terms: &mut Terms<'_>,
        side: Side,
        object: Object,
        local: impl FnOnce(lockstep_ir::LocalId) -> usize,
    ) -> Term {
        match object {
            Object::Literal(id) => {
                terms.apply(Operator::Object(self.literals[side][id] as u32), &[])
            }
            Object::Local(id) => self.local_address(terms, side, local(id)),
            Object::Global(id) => self.outer_address(terms, self.globals[side][id]),
        }
    }

    pub(crate) fn local_address(&self, terms: &mut Terms<'_>, side: Side, number: usize) -> Term {
        terms.apply(Operator::Object((self.texts.len() + 2 * number + side as usize) as u32), &[])
    }

    pub(crate) fn outer_address(&self, terms: &mut Terms<'_>, index: usize) -> Term {
        terms.apply(Operator::Object((self.texts.len() + 2 * self.locals + index) as u32), &[])
    }

    /// The object at the base of a pointer, unless that is null or has no number.
    pub(crate) fn object_at(&self, terms: &Terms<'_>, base: Term) -> Option<Numbered<'p>> {
        let (Operator::Object(number), _) = terms.application(base)? else { return None };
        Some(match (number as usize).checked_sub(self.texts.len()) {
            None => Numbered::Literal(self.texts[number as usize]),
            Some(rest) if rest < 2 * self.locals => Numbered::Local(rest / 2),
            Some(rest) => Numbered::Outer(rest - 2 * self.locals),
        })
    }

    /// The number of the local that stands for the heap object at a base.
    pub(crate) fn allocation_at(&self, terms: &Terms<'_>, base: Term) -> Option<usize> {
        match self.object_at(terms, base)? {
            Numbered::Local(number) if self.allocations.contains(&number) => Some(number),
            _ => None,
        }
    }

    /// Whether the pool says all there is to say about the object at a base.
    pub(crate) fn may_escape(&self, terms: &Terms<'_>, base: Term) -> bool {
        match self.object_at(terms, base) {
            Some(Numbered::Outer(index)) => {
                self.objects[index].is_pooled || self.objects[index].is_immutable
            }
            Some(Numbered::Local(_)) => false,
            Some(Numbered::Literal(_)) | None => true,
        }
    }

    /// Whether a global can hold anything but its initialiser.
    pub(crate) fn can_vary(&self, product: &ProductProgram<'_, '_>, index: usize) -> bool {
        Side::BOTH.into_iter().any(|side| {
            self.objects[index].global[side].is_some_and(|id| {
                product.graphs[side].program.globals[id].written
                    || product.pair.input_at(side, Binding::Global(id)).is_some()
            })
        })
    }

    fn side_width(&self) -> usize {
        FIXED_SLOTS + self.variables + 2 * self.locals
    }

    fn fixed(&self, side: Side, index: usize) -> Slot {
        Slot(side as usize * self.side_width() + index)
    }
}
