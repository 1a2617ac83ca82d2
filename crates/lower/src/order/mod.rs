//! The expressions whose result depends on an order of evaluation that C leaves open (C11 6.5p2).
//!
//! The lowering evaluates in gcc's order. It logs each access, and notes which ranges of the log C
//! would let run in any order. [`conflicts`] compares those once the callees' effects are known.
//! Where gcc's order is not certain, the lowering emits a guard that forbids every claim, and the
//! guard is deleted again if the operands commute.

mod conflicts;

use std::collections::BTreeSet;

use lockstep_ir::{Callee, Expr, Id, IntOp, Object, VariableId};
use lockstep_syntax::Span;

pub(crate) use self::conflicts::resolve_conflicts;

/// What one function's expressions read, write and call.
#[derive(Default)]
pub(crate) struct Accesses {
    log: Vec<Access>,
    /// The length of the log just after its latest write or call.
    effects_end: usize,
    groups: Vec<Group>,
    variable_names: Vec<String>,
    /// Whether an lvalue is being lowered only to learn its type.
    pub(crate) is_probing_type: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read(Cell),
    Write(Cell),
    /// A call, with its number of arguments.
    Call(Callee, usize),
    /// The argument at this index of the call that was logged last points into the cell.
    Argument(usize, Cell),
}

/// A range of bytes in a part of the state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cell {
    base: Base,
    /// Offsets that include every byte accessed. The end is exclusive.
    range: (i64, i64),
    /// Whether every byte of `range` is certainly accessed.
    is_exact: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    Variable(VariableId),
    Object(Object),
    /// What a pointer variable points at.
    Pointee(VariableId),
    /// What any pointer in memory points at.
    Unknown,
    /// What an external function can reach.
    Shared,
    /// The printed text and the external calls.
    Trace,
}

/// How far gcc is known to evaluate some operands in the order of the lowering.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// It does.
    Certain,
    /// It does, and C sequences them one after another, as it does initialisers.
    Sequential,
    /// It does, unless an enclosing operator is folded into theirs: `-(a - b)` becomes `b - a`.
    Foldable,
    /// Like `Foldable`, and a narrowing conversion of the result may change when a variable is read.
    TypeDependent,
    /// It may not.
    Uncertain,
}

/// Operands in no fixed order. Each is the range of the log between two of `bounds`.
struct Group {
    span: Span,
    bounds: Vec<usize>,
    order: Order,
    /// The expression whose guard stands for this group, if it has one.
    guard: Option<Span>,
}

const ALL_OFFSETS: (i64, i64) = (i64::MIN, i64::MAX);

impl Cell {
    pub(crate) fn from_variable(variable: VariableId) -> Self {
        Self { is_exact: true, ..Self::from_base(Base::Variable(variable)) }
    }

    fn from_base(base: Base) -> Self {
        Self { base, range: ALL_OFFSETS, is_exact: false }
    }

    /// The `size` bytes at `address`, or with no size any part of its object.
    pub(crate) fn from_address(address: &Expr, size: Option<u64>) -> Option<Self> {
        let base = match *address {
            Expr::Address(object) => Base::Object(object),
            Expr::Variable(pointer) => Base::Pointee(pointer),
            Expr::Load(..) => return Some(Self::from_base(Base::Unknown)),
            Expr::Offset(ref start, ref bytes) => {
                let cell = Self::from_address(start, size)?;
                let moved = bound_offset(bytes).filter(|_| cell.range != ALL_OFFSETS);
                let moved = moved.and_then(|(min, max)| {
                    let range = (cell.range.0.checked_add(min)?, cell.range.1.checked_add(max)?);
                    Some(Self { range, is_exact: cell.is_exact && min == max, ..cell })
                });
                return Some(moved.unwrap_or(Self::from_base(cell.base)));
            }
            _ => return None,
        };
        let exact = |size| Self { base, range: (0, size as i64), is_exact: true };
        Some(size.map_or(Self::from_base(base), exact))
    }
}

/// The least and the greatest value of an offset, if it is constant or an index that is checked.
fn bound_offset(bytes: &Expr) -> Option<(i64, i64)> {
    match bytes {
        Expr::Int(value) => i64::try_from(value).ok().map(|value| (value, value)),
        Expr::Below { limit, .. } => Some((0, bound_offset(limit)?.1.checked_sub(1)?)),
        Expr::Arithmetic(IntOp::Multiply, index, stride) => {
            let ((min, max), (min_stride, max_stride)) =
                (bound_offset(index)?, bound_offset(stride)?);
            (min >= 0 && min_stride >= 0).then_some((0, max.checked_mul(max_stride)?))
        }
        _ => None,
    }
}

impl Accesses {
    pub(crate) fn note(&mut self, access: Access) {
        self.log.push(access);
        if !matches!(access, Access::Read(_)) {
            self.effects_end = self.log.len();
        }
    }

    pub(crate) fn position(&self) -> usize {
        self.log.len()
    }

    /// Forgets what was logged from `position` on, since it is never evaluated.
    pub(crate) fn forget(&mut self, position: usize) {
        self.log.truncate(position);
        self.effects_end = self.effects_end.min(position);
        while self.groups.pop_if(|group| group.bounds[0] >= position).is_some() {}
    }

    /// Whether anything has been written or called since `position`.
    pub(crate) fn has_effects_since(&self, position: usize) -> bool {
        self.effects_end > position
    }

    /// Whether anything, or `only` this, has been written since `position`.
    pub(crate) fn writes_since(&self, position: usize, only: Option<Cell>) -> bool {
        let is_write = |access: &Access| match *access {
            Access::Write(cell) => only.is_none_or(|only| only == cell && cell.is_exact),
            _ => false,
        };
        self.has_effects_since(position) && self.log[position..].iter().any(is_write)
    }

    /// Notes that the operands that start at these positions may run in any order. Returns whether
    /// the expression needs a guard.
    pub(crate) fn add_group(&mut self, span: Span, starts: &[usize], order: Order) -> bool {
        if !starts.first().is_some_and(|&first| self.has_effects_since(first)) {
            return false;
        }
        let mut bounds = [starts, &[self.position()]].concat();
        bounds.dedup();
        if bounds.len() <= 2 {
            return false;
        }
        let needs_guard =
            order == Order::Uncertain || order != Order::Sequential && self.is_undefined(&bounds);
        self.groups.push(Group { span, bounds, order, guard: needs_guard.then_some(span) });
        needs_guard
    }

    /// Puts under the guard of the expression at `span` its groups, which start at `position`, if
    /// gcc may change their order there. Returns whether the expression needs a guard.
    pub(crate) fn guard_groups(
        &mut self,
        span: Span,
        position: usize,
        may_change: fn(Order) -> bool,
    ) -> bool {
        if !self.has_effects_since(position) {
            return false;
        }
        let inner = self.groups.iter_mut().rev().take_while(|group| group.bounds[0] >= position);
        let mut needs_guard = false;
        for group in inner.filter(|group| may_change(group.order) && group.guard.is_none()) {
            (group.guard, needs_guard) = (Some(span), true);
        }
        needs_guard
    }

    /// Whether one operand itself writes a scalar that another itself accesses, as in `i++ + i`.
    fn is_undefined(&self, bounds: &[usize]) -> bool {
        let (mut accessed, mut written) = (BTreeSet::new(), BTreeSet::new());
        bounds.windows(2).any(|ends| {
            let cells = self.log[ends[0]..ends[1]].iter().filter_map(|access| match *access {
                Access::Read(cell) => cell.is_exact.then_some((cell, false)),
                Access::Write(cell) => cell.is_exact.then_some((cell, true)),
                _ => None,
            });
            let conflicts = cells.clone().any(|(cell, is_write)| {
                written.contains(&cell) || is_write && accessed.contains(&cell)
            });
            accessed.extend(cells.clone().map(|(cell, _)| cell));
            written.extend(cells.filter_map(|(cell, is_write)| is_write.then_some(cell)));
            conflicts
        })
    }

    /// Notes that the assignment at `span` writes `cell`, which its right side has written too.
    pub(crate) fn add_double_write(&mut self, span: Span, cell: Cell) {
        let start = self.position();
        [Access::Write(cell); 2].into_iter().for_each(|access| self.note(access));
        self.add_group(span, &[start, start + 1], Order::Uncertain);
    }

    /// Ends the log. `name` gives those of the variables, whose numbers are about to change.
    pub(crate) fn finish<'n>(mut self, name: impl Fn(VariableId) -> &'n str) -> Self {
        if self.groups.is_empty() {
            return Self::default();
        }
        let variables = self.log.iter().filter_map(|access| match access {
            Access::Read(cell) | Access::Write(cell) | Access::Argument(_, cell) => match cell.base
            {
                Base::Variable(variable) | Base::Pointee(variable) => Some(variable.index()),
                _ => None,
            },
            Access::Call(..) => None,
        });
        let count = variables.max().map_or(0, |last| last + 1);
        self.variable_names =
            (0..count).map(|index| name(VariableId::new(index)).to_owned()).collect();
        self
    }

    pub(crate) fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }
}
