//! Lvalues (C11 6.3.2.1): where they are, and reading them.

use std::rc::Rc;

use lockstep_ir::{Expr as IrExpr, Fault, IntOp, IntType, Object, Scalar, Unspecified, VariableId};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Expr, ExprKind, Name};

use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::layout::BitField;
use crate::order::{Access, Cell, Order};
use crate::term::Term;
use crate::types::{Kind, Length, Type};

/// Keeps the product of an array's lengths within the depth that one operator may add.
const MAX_VARIABLE_RANK: usize = 6;

/// An expression before it is read.
pub(super) enum Operand {
    Value(Value),
    Lvalue(Lvalue),
}

#[derive(Clone)]
pub(super) struct Lvalue {
    pub(super) storage: StorageLocation,
    pub(super) ty: Type,
}

#[derive(Clone)]
pub(super) enum StorageLocation {
    Variable(VariableId),
    Memory(Term),
    /// The address from which the offsets of its pieces count.
    BitField(Term, Rc<BitField>),
}

/// What an element or a member is named for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To be indexed in turn, and whether the text reaches it through a pointer.
    Index { is_indirect: bool },
    /// Any use but a further index. A row is then only an address, so `m[n]` may end a loop.
    Operand,
    /// `&a[n]` may point just past the end.
    Address,
}

impl Lvalue {
    pub(super) fn at(address: Term, ty: Type) -> Self {
        Self { storage: StorageLocation::Memory(address), ty }
    }

    pub(super) fn at_member(address: Term, ty: Type, bit_field: Option<Rc<BitField>>) -> Self {
        match bit_field {
            Some(bit_field) => Self { storage: StorageLocation::BitField(address, bit_field), ty },
            None => Self::at(address, ty),
        }
    }

    pub(super) fn cell(&self) -> Option<Cell> {
        match &self.storage {
            StorageLocation::Variable(variable) => Some(Cell::from_variable(*variable)),
            StorageLocation::BitField(address, _) => Cell::from_address(&address.expr, None),
            StorageLocation::Memory(address) => {
                Cell::from_address(&address.expr, self.ty.scalar().map(Scalar::size))
            }
        }
    }
}

impl Operand {
    pub(super) fn ty(&self) -> &Type {
        match self {
            Self::Value(Value { ty, .. }) | Self::Lvalue(Lvalue { ty, .. }) => ty,
        }
    }
}

impl Lowerer<'_, '_> {
    /// The value that is in an lvalue, or for an array the address of its first element.
    pub(super) fn read(&mut self, operand: Operand, span: Span) -> LowerResult<Value> {
        let lvalue = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Lvalue(lvalue) => lvalue,
        };
        if !matches!(lvalue.ty.kind, Kind::Array(..) | Kind::Function(_)) {
            lvalue.cell().into_iter().for_each(|cell| self.accesses.note(Access::Read(cell)));
        }
        let Lvalue { storage, ty } = lvalue;
        self.require(Term::int(!ty.is_restrict), Unspecified::UncheckedRestrict);
        let term = match (storage, &ty.kind) {
            (StorageLocation::Variable(variable), _) => match self.constants.get(&variable) {
                Some(constant) if self.requires_constant => constant.clone(),
                _ => self.code.read(variable),
            },
            (StorageLocation::BitField(address, bit_field), _) => {
                return self.read_bit_field(address, &bit_field, &ty, span);
            }
            (StorageLocation::Memory(address), Kind::Function(_)) => {
                return Ok(Value::new(address, ty.pointer_to()));
            }
            (StorageLocation::Memory(address), Kind::Array(element, _)) => {
                return Ok(Value::new(address, Kind::Pointer(element.clone())));
            }
            (StorageLocation::Memory(address), Kind::Struct(id)) => {
                self.guard_volatile_aggregate(&ty);
                self.unit.records.layout(*id, span).map(|_| address)?
            }
            (_, Kind::Unsupported(diagnostic)) => return Err(diagnostic.clone()),

            (_, Kind::Void) => return Err(error(span, "a `void *` does not point at a value")),
            (StorageLocation::Memory(address), _) if ty.is_volatile => {
                self.read_volatile(address, &ty)
            }
            (StorageLocation::Memory(address), _) => self.load(ty.carrier(), address),
        };
        Ok(Value::new(term, ty))
    }

    fn load(&self, ty: Scalar, address: Term) -> Term {
        if let IrExpr::Address(Object::Global(id)) = address.expr
            && let global = &self.unit.globals[id]
            && let Some(constant) =
                global.constant.as_ref().filter(|_| global.ty.scalar() == Some(ty))
        {
            return constant.clone();
        }
        self.code.load(ty, address)
    }

    pub(super) fn dereference(&mut self, pointer: &Expr) -> LowerResult<Lvalue> {
        let Value { term, ty } = self.value(pointer)?;
        match ty.target() {
            Some(target) => Ok(Lvalue::at(term, target.clone())),
            None => Err(error(pointer.span, format!("{} is not a pointer", self.quote(&ty)))),
        }
    }

    pub(super) fn address_of(&mut self, operand: &Expr) -> LowerResult<Value> {
        let found = match &operand.kind {
            ExprKind::Index { base, index } => {
                Operand::Lvalue(self.element(base, index, Purpose::Address)?)
            }
            _ => self.operand(operand, Use::Value)?,
        };
        match found {
            Operand::Lvalue(Lvalue { storage: StorageLocation::Memory(address), ty }) => {
                self.unit.records.checked_depth(&ty, operand.span)?;
                Ok(Value::new(address, ty.pointer_to()))
            }
            Operand::Lvalue(Lvalue { storage: StorageLocation::BitField(..), .. }) => {
                Err(error(operand.span, "a bit-field has no address"))
            }
            Operand::Lvalue(_) => {
                Err(unsupported_error(operand.span, "taking this variable's address here"))
            }
            Operand::Value(_) => Err(error(operand.span, "this value has no address")),
        }
    }

    pub(super) fn element(
        &mut self,
        base: &Expr,
        index: &Expr,
        purpose: Purpose,
    ) -> LowerResult<Lvalue> {
        let first = self.accesses.position();
        let (left, left_length) = self.subscripted(base)?;
        let (mark, second) = (self.code.mark(), self.accesses.position());
        let right = self.subscripted(index)?;
        let left = (self.stabilize(mark, left), left_length);
        let span = base.span.to(index.span);
        // gcc evaluates the pointer first, even in `index[pointer]`.
        let order = if left.0.ty.target().is_some() { Order::Certain } else { Order::Uncertain };
        self.end_operands(span, &[first, second], order);
        self.select_element([left, right], purpose, span)
    }

    /// An operand of `[]`, with the length of the array that it was.
    fn subscripted(&mut self, expr: &Expr) -> LowerResult<(Value, Length)> {
        let purpose = Purpose::Index { is_indirect: is_indirect(expr) };
        let operand = match &expr.kind {
            ExprKind::Index { base, index } => Operand::Lvalue(self.element(base, index, purpose)?),
            ExprKind::Member { base, member } => {
                Operand::Lvalue(self.member(base, member, purpose)?)
            }
            ExprKind::Arrow { base, member } => Operand::Lvalue(self.arrow(base, member, purpose)?),
            _ => self.operand(expr, Use::Value)?,
        };
        let length =
            if let Kind::Array(_, length) = operand.ty().kind { length } else { Length::Unknown };
        let value = self.read(operand, expr.span)?;
        Ok((self.shallow(value), length))
    }

    fn select_element(
        &self,
        mut operands: [(Value, Length); 2],
        purpose: Purpose,
        span: Span,
    ) -> LowerResult<Lvalue> {
        if operands[1].0.ty.target().is_some() {
            operands.reverse();
        }
        let [(pointer, length), (index, _)] = operands;
        let Some(element) = pointer.ty.target().cloned() else {
            let found = self.quote(&pointer.ty);
            return Err(error(span, format!("{found} is not an array or a pointer")));
        };
        if !matches!(index.ty.kind, Kind::Int(_)) {
            let found = self.quote(&index.ty);
            return Err(error(span, format!("an index must be an integer, not {found}")));
        }
        let is_address = purpose == Purpose::Address
            || purpose == Purpose::Operand && matches!(element.kind, Kind::Array(..));
        let checked = match self.count(length) {
            Some(count) if is_address => {
                index.term.below(count.arithmetic(IntOp::Add, Term::int(1)), Fault::OutOfBounds)
            }
            Some(count) => index.term.below(count, Fault::OutOfBounds),
            None => index.term,
        };
        Ok(Lvalue::at(self.advance(pointer, checked, span)?.term, element))
    }

    fn count(&self, length: Length) -> Option<Term> {
        match length {
            Length::Fixed(count) => Some(Term::int(count)),
            Length::Variable(variable) => Some(self.code.read(variable)),
            Length::Unknown => None,
        }
    }

    /// The size in bytes, which for a variable-length array is not a constant.
    pub(super) fn size_of(&self, ty: &Type, span: Span) -> LowerResult<Term> {
        if let (Kind::Array(element, length), true) = (&ty.kind, ty.is_variably_modified())
            && let Some(count) = self.count(*length)
        {
            let size = count.scaled(self.size_of(element, span)?);
            if size.depth() > MAX_VARIABLE_RANK + 1 {
                return Err(unsupported_error(
                    span,
                    "a variable-length array of so many dimensions",
                ));
            }
            return Ok(size);
        }
        self.unit.records.size(ty, span).map(Term::int)
    }

    pub(super) fn member(
        &mut self,
        base: &Expr,
        name: &Name,
        purpose: Purpose,
    ) -> LowerResult<Lvalue> {
        let whole = match self.operand(base, Use::Value)? {
            Operand::Lvalue(lvalue) => lvalue,
            Operand::Value(Value { term, ty }) => Lvalue::at(term, ty),
        };
        self.member_of(whole, name, purpose)
    }

    pub(super) fn arrow(
        &mut self,
        base: &Expr,
        name: &Name,
        purpose: Purpose,
    ) -> LowerResult<Lvalue> {
        self.dereference(base).and_then(|whole| self.member_of(whole, name, purpose))
    }

    pub(super) fn member_of(
        &self,
        whole: Lvalue,
        name: &Name,
        purpose: Purpose,
    ) -> LowerResult<Lvalue> {
        let (mut ty, mut offset, mut is_last) = (whole.ty.clone(), 0, true);
        let mut bit_field = None;
        for position in self.member_path(&whole.ty, name)? {
            if let Kind::Struct(id) = ty.kind {
                let layout = self.unit.records.layout(id, name.span)?;
                let members = &layout.members;
                is_last &= layout.is_union || position + 1 == members.len();
                bit_field.clone_from(&members[position].bit_field);
                (ty, offset) = (members[position].ty.clone(), offset + members[position].offset);
            }
        }
        // Before C99 a flexible member was spelled `data[1]`, and gcc still takes it as one.
        if let (Kind::Array(_, length @ Length::Fixed(1)), StorageLocation::Memory(address)) =
            (&mut ty.kind, &whole.storage)
            && is_last
            && let Purpose::Index { is_indirect } = purpose
            && (is_indirect || address.expr.base_object().is_none())
        {
            *length = Length::Unknown;
        }
        let ty = if whole.ty.is_const { ty.into_const() } else { ty };
        let ty = if whole.ty.is_volatile { ty.into_volatile() } else { ty };
        Ok(match whole.storage {
            StorageLocation::Memory(address) => {
                Lvalue::at_member(address.offset(Term::int(offset)), ty, bit_field)
            }
            storage => Lvalue { storage, ty },
        })
    }

    pub(super) fn member_path(&self, ty: &Type, name: &Name) -> LowerResult<Vec<usize>> {
        let records = &self.unit.records;
        let path = match &ty.kind {
            Kind::Struct(id) => records.path_to(&*records.layout(*id, name.span)?, &name.text),
            Kind::Unsupported(diagnostic) => return Err(diagnostic.clone()),
            _ => None,
        };
        path.ok_or_else(|| {
            let is_pointer =
                ty.target().is_some_and(|target| matches!(target.kind, Kind::Struct(_)));
            let hint = if is_pointer { ": it is a pointer, so use `->`" } else { "" };
            error(name.span, format!("{} has no member `{}`{hint}", self.quote(ty), name.text))
        })
    }

    /// The type of an expression that is not evaluated, with arrays as they are.
    pub(super) fn type_of(&mut self, expr: &Expr) -> LowerResult<Type> {
        self.unevaluated(|this| Ok(this.operand(expr, Use::Value)?.ty().clone()))
    }

    /// `sizeof` evaluates its operand only if that is a variable-length array (C11 6.5.3.4p2).
    pub(super) fn size_of_operand(&mut self, operand: &Expr, span: Span) -> LowerResult<Value> {
        let ty = self.type_of(operand)?;
        if matches!(ty.kind, Kind::Array(..)) && ty.is_variably_modified() {
            self.operand(operand, Use::Value)?;
        }
        self.size_value(&ty, span)
    }

    pub(super) fn size_value(&self, ty: &Type, span: Span) -> LowerResult<Value> {
        if self.is_argument_list(ty) {
            return Err(unsupported_error(span, "the size of `va_list`"));
        }
        let size = self.convert_integer(
            self.size_of(ty, span)?,
            IntType::SIZE,
            lockstep_ir::OverflowBehavior::Wrap,
        );
        Ok(Value::new(size, IntType::SIZE))
    }
}

/// Whether a member is named through a pointer, though that may be a cast of a named buffer.
fn is_indirect(mut expr: &Expr) -> bool {
    loop {
        match &expr.kind {
            ExprKind::Member { base, .. } | ExprKind::Index { base, .. } => expr = base,
            ExprKind::Arrow { .. } | ExprKind::Unary { .. } | ExprKind::Cast { .. } => return true,
            _ => return false,
        }
    }
}
