//! The symbolic state on a set of paths, and how states merge where paths join.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::{Id, LocalId, VariableId};
use lockstep_solver::{Term, Terms};

use crate::ids::{ConstantId, GlobalKey};
use crate::memory::layout::Layout;

/// The state on some paths. Whatever it does not hold is zero.
#[derive(Clone)]
pub(crate) struct State {
    /// The branch conditions that lead here, oldest first.
    pub(crate) path: Vec<Term>,
    /// How many paths of the graph lead here.
    pub(crate) paths: u32,
    pub(crate) scalars: BTreeMap<Slot, Value>,
    /// The [parts](crate::memory::layout) of each object of the frame.
    pub(crate) memory: Vec<Rc<Vec<Term>>>,
}

/// Something that holds a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Slot {
    Variable(VariableId),
    /// An argument of a function that is being called.
    Argument(usize),
    /// The value that is returned.
    Result,
    /// How the procedure ends: one of the constants below, or which exit of a loop is taken.
    ExitSelector,
    /// The exit status, or [`Exit::STATUS_COUNT`](lockstep_ir::Exit::STATUS_COUNT) after an abort.
    ExitCode,
    /// All that has been printed and called so far.
    Trace,
}

/// The exit selector of a run that calls `exit`.
pub(crate) const EXITS: i64 = -1;
/// The exit selector of a function that should return a value and does not. Any other return is 0.
pub(crate) const NO_RESULT: i64 = 1;

/// An integer, a float, or a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    /// The integer, the float's bits, or the pointer's offset.
    pub(crate) number: Term,
    /// The [number](Target::number) of the pointer's target, and otherwise zero.
    pub(crate) object: Term,
}

impl Value {
    pub(crate) const ZERO: Self = Self::of(Term::ZERO);

    pub(crate) const fn of(number: Term) -> Self {
        Self { number, object: Term::ZERO }
    }
}

/// What a pointer can point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Target {
    Null,
    /// A local of a call that has returned.
    Dangling,
    Constant(ConstantId),
    /// An object of the running procedure's frame. Calls renumber these.
    Frame(usize),
}

impl Target {
    pub(crate) fn number(self) -> i64 {
        match self {
            Self::Null => 0,
            Self::Dangling => -1,
            Self::Constant(id) => -2 - id.index() as i64,
            Self::Frame(index) => index as i64 + 1,
        }
    }

    pub(crate) fn from_number(number: i64) -> Self {
        match number {
            0 => Self::Null,
            -1 => Self::Dangling,
            ..-1 => Self::Constant(ConstantId::new((-2 - number) as usize)),
            1.. => Self::Frame(number as usize - 1),
        }
    }

    /// A pointer to its first byte.
    pub(crate) fn pointer(self, terms: &mut Terms) -> Value {
        Value { number: Term::ZERO, object: terms.int(self.number()) }
    }
}

/// A byte of one object, on the paths where `chosen` holds.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub(crate) target: Target,
    pub(crate) offset: Term,
    pub(crate) chosen: Term,
}

impl Address {
    /// The byte that lies `distance` further on.
    pub(crate) fn moved(self, terms: &mut Terms, distance: u64) -> Self {
        let distance = terms.int(distance);
        Self { offset: terms.add(self.offset, distance), ..self }
    }
}

/// An object that a procedure can use.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FrameObject {
    pub(crate) owner: Owner,
    pub(crate) layout: Rc<Layout>,
    /// Whether other code may hold its address: from the start, or for a local once its
    /// [identity](crate::memory::layout::IDENTITY) is set.
    pub(crate) is_shared: bool,
}

/// How the running code names an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Global(GlobalKey),
    Local(LocalId),
    /// It does not: it only has a pointer to it.
    Caller,
}

impl State {
    /// The state at the start of a procedure, before its inputs are put in.
    pub(crate) fn new(memory: Vec<Rc<Vec<Term>>>) -> Self {
        Self { path: Vec::new(), paths: 1, scalars: BTreeMap::new(), memory }
    }

    pub(crate) fn get(&self, slot: Slot) -> Value {
        self.scalars.get(&slot).copied().unwrap_or(Value::ZERO)
    }

    pub(crate) fn set(&mut self, slot: Slot, value: Value) {
        self.scalars.insert(slot, value);
    }

    /// Removes the value of `slot`, and returns it.
    pub(crate) fn take(&mut self, slot: Slot) -> Value {
        self.scalars.remove(&slot).unwrap_or(Value::ZERO)
    }

    /// The condition under which the run is here, if nothing has ended it.
    pub(crate) fn condition(&self, terms: &mut Terms) -> Term {
        terms.all(self.path.iter().copied())
    }

    /// This state where `condition` holds too, unless that is plainly nowhere.
    pub(crate) fn given(mut self, terms: &mut Terms, condition: Term) -> Option<Self> {
        if condition == Term::FALSE || self.path.contains(&terms.not(condition)) {
            return None;
        }
        if condition != Term::TRUE && !self.path.contains(&condition) {
            self.path.push(condition);
        }
        Some(self)
    }

    /// One state for several whose paths exclude each other. Those that parted last merge first,
    /// so that both arms of an `if` give back the path that led to it.
    pub(crate) fn merge(terms: &mut Terms, mut states: Vec<Self>) -> Option<Self> {
        states.sort_by(|a, b| a.path.cmp(&b.path));
        let mut stack: Vec<Self> = Vec::new();
        let mut rest = states.into_iter().peekable();
        loop {
            while let [.., a, b] = &stack[..]
                && rest.peek().is_none_or(|next| a.shared_path(b) >= b.shared_path(next))
            {
                let (b, a) = (stack.pop()?, stack.pop()?);
                stack.push(a.join(terms, b));
            }
            match rest.next() {
                Some(next) => stack.push(next),
                None => return stack.pop(),
            }
        }
    }

    fn shared_path(&self, other: &Self) -> usize {
        self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count()
    }

    fn join(mut self, terms: &mut Terms, other: Self) -> Self {
        let shared = self.shared_path(&other);
        let mine = terms.all(self.path.split_off(shared));
        let theirs = terms.all(other.path[shared..].iter().copied());
        let either = terms.or(mine, theirs);
        self.path.extend((either != Term::TRUE).then_some(either));
        self.paths = self.paths.saturating_add(other.paths);
        for slot in other.scalars.keys() {
            self.scalars.entry(*slot).or_insert(Value::ZERO);
        }
        for (slot, a) in &mut self.scalars {
            let b = other.get(*slot);
            a.number = terms.ite(mine, a.number, b.number);
            a.object = terms.ite(mine, a.object, b.object);
        }
        for (a, b) in self.memory.iter_mut().zip(&other.memory).filter(|(a, b)| !Rc::ptr_eq(a, b)) {
            *a = Rc::new(a.iter().zip(b.iter()).map(|(&a, &b)| terms.ite(mine, a, b)).collect());
        }
        self
    }
}
