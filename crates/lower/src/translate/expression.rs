//! Expressions (C11 6.5): the dispatch on their form, names and literals.

use lockstep_ir::{FloatType, Global, GlobalId, IntType, Object};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{
    Derived, Designator, Expr, ExprKind, FloatLiteral, IntegerLiteral, IntegerType, TypeName,
    UnaryOp,
};

use super::lvalue::{Lvalue, Operand, Purpose, StorageLocation};
use super::scope::Symbol;
use super::specifier::{float_type, integer_type};
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::graph::Mark;
use crate::library;
use crate::term::{Term, constant_location};
use crate::types::{INT128, Kind, Length, Type, UNSIGNED_CHAR, UNSIGNED_INT};
use crate::unit::Unit;

/// The global in which `strtok` keeps its position.
const STRTOK_STATE: &str = "__strtok_rest";

impl Lowerer<'_, '_> {
    /// The value of an expression that must have one.
    pub(super) fn value(&mut self, expr: &Expr) -> LowerResult<Value> {
        let value = self.evaluate(expr, Use::Value)?;
        self.require_value(value, expr.span)
    }

    pub(super) fn require_value(&self, value: Value, span: Span) -> LowerResult<Value> {
        if value.ty.is_void() {
            return Err(error(span, "this has the type `void`, so it has no value to use"));
        }
        Ok(value)
    }

    pub(super) fn effect(&mut self, expr: &Expr) -> LowerResult<()> {
        // `(void)unused;` is written to say that there is no use, and no compiler reads it.
        if let ExprKind::Identifier(name) = &expr.kind
            && !self.identifier(name, expr.span)?.ty().is_volatile
        {
            return Ok(());
        }
        let value = self.evaluate(expr, Use::Effect)?;
        self.code.discard(value.term);
        Ok(())
    }

    pub(super) fn evaluate(&mut self, expr: &Expr, usage: Use) -> LowerResult<Value> {
        let operand = self.operand(expr, usage)?;
        let value = self.read(operand, expr.span)?;
        Ok(self.shallow(value))
    }

    pub(super) fn shallow(&mut self, value: Value) -> Value {
        let term = match value.ty.kind {
            // A conversion to this type may repeat its operand.
            Kind::Int(ty) if ty.is_wide() => self.code.repeatable(value.term, value.ty.carrier()),
            _ => self.code.shallow(value.term, value.ty.carrier()),
        };
        Value { term, ..value }
    }

    /// The value as it was at the mark.
    pub(super) fn stabilize(&mut self, mark: Mark, value: Value) -> Value {
        Value { term: self.code.stabilize(mark, value.term, value.ty.carrier()), ..value }
    }

    pub(super) fn operand(&mut self, expr: &Expr, usage: Use) -> LowerResult<Operand> {
        self.consume_step()?;
        let lvalue = match &expr.kind {
            ExprKind::Identifier(name) => return self.identifier(name, expr.span),
            ExprKind::String(text) => Ok(self.string(text)),
            ExprKind::WideString(ty, units) => Ok(self.create_wide_string(*ty, units)),
            ExprKind::Generic { control, associations } => {
                let selected = self.select_association(control, associations)?;
                return self.operand(selected, usage);
            }
            ExprKind::Unary { op: UnaryOp::Dereference, operand } => self.dereference(operand),
            ExprKind::Index { base, index } => self.element(base, index, Purpose::Operand),
            ExprKind::Member { base, member } => self.member(base, member, Purpose::Operand),
            ExprKind::Arrow { base, member } => self.arrow(base, member, Purpose::Operand),
            ExprKind::CompoundLiteral { ty, initializer } => self.compound_literal(ty, initializer),
            _ => return self.computation(expr, usage).map(Operand::Value),
        };
        lvalue.map(Operand::Lvalue)
    }

    /// An expression that is not an lvalue.
    fn computation(&mut self, expr: &Expr, usage: Use) -> LowerResult<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Unary { op, operand } => match op {
                UnaryOp::Plus | UnaryOp::Negate | UnaryOp::BitNot => self.sign(*op, operand, span),
                UnaryOp::Not => {
                    self.translate_condition(operand).map(|test| Value::int(test.not()))
                }
                UnaryOp::AddressOf => self.address_of(operand),
                _ => self.step(*op, operand, usage),
            },
            ExprKind::Binary { first, rest } => self.chain(first, rest),
            ExprKind::Logical { .. } => self.logical(expr, usage),
            ExprKind::Comma(operands) => self.comma(operands, usage),
            ExprKind::Assign { op, target, value } => self.assign(*op, target, value, usage),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, then.as_deref(), otherwise, usage)
            }
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, span, usage),
            ExprKind::Cast { ty, operand } => self.cast(ty, operand, span),
            ExprKind::Statements(block) => self.statement_expression(block, usage),
            ExprKind::VaArg { list, ty } => self.read_next_argument(list, ty),
            _ => self.constant(expr),
        }
    }

    /// A literal, or a question about a type.
    fn constant(&mut self, expr: &Expr) -> LowerResult<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Integer(literal) => {
                Ok(Value::new(Term::int(literal.value), type_of(literal)))
            }
            ExprKind::Character(value) => Ok(Value::int(Term::int(*value))),
            ExprKind::Float(FloatLiteral { value, is_exact: true, .. })
                if self.supports_extended() =>
            {
                let double = Value::new(
                    Term::float(FloatType::Double, *value),
                    Kind::Float(FloatType::Double),
                );
                self.convert_extended(double, &Kind::Extended.into(), span)
            }
            ExprKind::Float(FloatLiteral { value, ty, .. }) => match float_type(*ty, span).kind {
                Kind::Float(ty) => Ok(Value::new(Term::float(ty, *value), Kind::Float(ty))),
                _ => Err(unsupported_error(span, "this `long double` constant")),
            },
            ExprKind::SizeOfExpr(operand) => self.size_of_operand(operand, span),
            ExprKind::SizeOfType(name) => {
                // Only the lengths of an array are evaluated, not those behind a pointer.
                let ty = match name.declarator.derived.last() {
                    Some(Derived::Pointer(_)) => self.unevaluated(|this| this.type_name(name))?,
                    _ => self.type_name(name)?,
                };
                self.size_value(&ty, span)
            }
            ExprKind::AlignOf(name) => {
                let ty = self.unevaluated(|this| this.type_name(name))?;
                Ok(Value::new(Term::int(self.unit.records.alignment(&ty, span)?), IntType::SIZE))
            }
            ExprKind::OffsetOf { ty, path } => self.offset_of(ty, path, span),
            ExprKind::WideCharacter(ty, unit) => Ok(create_code_unit(*ty, *unit)),
            _ => unreachable!("`operand` and `computation` handle every other form"),
        }
    }

    fn comma(&mut self, operands: &[Expr], usage: Use) -> LowerResult<Value> {
        let Some((last, earlier)) = operands.split_last() else { return Ok(Value::void()) };
        earlier.iter().try_for_each(|operand| self.effect(operand))?;
        self.evaluate(last, usage)
    }

    fn offset_of(
        &mut self,
        name: &TypeName,
        path: &[Designator],
        span: Span,
    ) -> LowerResult<Value> {
        // Any object will do as the origin, since only the distance from it is kept.
        let origin = Term::address(Object::Local(lockstep_ir::Id::new(0)));
        let mut lvalue = Lvalue::at(origin, self.type_name(name)?);
        for step in path {
            lvalue = match (step, &lvalue.storage, &lvalue.ty.kind) {
                (Designator::Member(name), ..) => self.member_of(lvalue, name, Purpose::Operand)?,
                (
                    Designator::Index(index),
                    StorageLocation::Memory(address),
                    Kind::Array(element, _),
                ) => {
                    let index = self.integer_constant(index, "an index in `offsetof`")?;
                    let bytes = index * self.unit.records.size(element, span)?;
                    Lvalue::at(address.clone().offset(Term::int(bytes)), Type::clone(element))
                }
                _ => return Err(error(span, "only an array has elements")),
            };
        }
        let StorageLocation::Memory(address) = lvalue.storage else {
            return Err(error(span, "a bit-field has no offset"));
        };
        let offset = constant_location(&address.expr).map(|(_, offset)| offset).unwrap_or_default();
        let offset = self.convert_integer(
            Term::int(offset),
            IntType::SIZE,
            lockstep_ir::OverflowBehavior::Wrap,
        );
        Ok(Value::new(offset, IntType::SIZE))
    }

    fn string(&mut self, text: &[u8]) -> Lvalue {
        let length = Length::Fixed(text.len() as u64 + 1);
        Lvalue::at(self.unit.literal(text), Type::from(IntType::CHAR).array_of(length))
    }

    /// A wide string is a literal of its bytes.
    fn create_wide_string(&mut self, ty: IntegerType, units: &[u32]) -> Lvalue {
        let element = integer_type(ty);
        let size = element.carrier().size() as usize;
        let bytes: Vec<_> = units
            .iter()
            .chain(&[0])
            .flat_map(|unit| unit.to_le_bytes().into_iter().take(size))
            .collect();
        let address = self.unit.literal(&bytes[..bytes.len() - 1]);
        Lvalue::at(address, element.array_of(Length::Fixed(units.len() as u64 + 1)))
    }

    fn identifier(&mut self, name: &str, span: Span) -> LowerResult<Operand> {
        let lvalue = match self.lookup(name) {
            Some(Symbol::Variable(id, ty)) => {
                Lvalue { storage: StorageLocation::Variable(*id), ty: ty.clone() }
            }
            Some(Symbol::Local(id, ty)) => {
                Lvalue::at(Term::address(Object::Local(*id)), ty.clone())
            }
            Some(Symbol::Reference(id, ty)) => Lvalue::at(self.code.read(*id), ty.clone()),
            Some(&Symbol::Global(id))
                if self.is_premature(name, span, self.unit.globals[id].span) =>
            {
                return Err(error(span, format!("`{name}` is used before it is declared")));
            }
            Some(&Symbol::Global(id)) => self.global(id),
            Some(&Symbol::Enumerator(value, ty)) => {
                return Ok(Operand::Value(Value::new(Term::int(value), ty)));
            }
            Some(Symbol::Function(callable)) => {
                let signature = callable.signature.clone();
                self.designate_function(name, signature)
            }
            Some(Symbol::Typedef(_)) => return Err(error(span, format!("`{name}` is a type"))),
            Some(Symbol::Unsupported(diagnostic)) => return Err(diagnostic.clone()),
            None if name == Global::STANDARD_INPUT => {
                return Ok(Operand::Value(self.standard_input()));
            }
            None => self.predeclared(name, span)?,
        };
        Ok(Operand::Lvalue(lvalue))
    }

    fn global(&self, id: GlobalId) -> Lvalue {
        Lvalue::at(Term::address(Object::Global(id)), self.unit.globals[id].ty.clone())
    }

    pub(super) fn standard_input(&mut self) -> Value {
        let id = library_global(self.unit, Global::STANDARD_INPUT);
        Value::new(Term::address(Object::Global(id)), Type::from(Kind::Void).pointer_to())
    }

    fn predeclared(&mut self, name: &str, span: Span) -> LowerResult<Lvalue> {
        match (name, self.function) {
            ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(id)) => {
                let name = self.unit.program.functions[id].name.clone();
                Ok(self.string(name.as_bytes()))
            }
            ("errno", _) => {
                self.unit.usage.names_errno |= self.origin != lockstep_ir::Origin::Library;
                let id = library_global(self.unit, name);
                Ok(self.global(id))
            }
            ("stdout" | "stderr", _) => Err(unsupported_error(
                span,
                &format!("using `{name}` for anything but printing to it"),
            )),
            (STRTOK_STATE, _) if self.origin == lockstep_ir::Origin::Library => {
                let id = library_global(self.unit, name);
                Ok(self.global(id))
            }
            _ if let Some(signature) = self.get_standard_signature(name) => {
                Ok(self.designate_function(name, signature))
            }
            _ if library::is_declared(name, None) => {
                Err(unsupported_error(span, &format!("`{name}`")))
            }
            _ => {
                let mut diagnostic =
                    lockstep_syntax::Diagnostic::error(span, format!("`{name}` is not declared"));
                if name.len() > 1 && !name.contains(char::is_lowercase) {
                    diagnostic = diagnostic.with_help(format!(
                        "if it is a constant, add its `#define {name} ...` above"
                    ));
                }
                Err(diagnostic.with_missing(name, lockstep_syntax::NameRole::Value).into())
            }
        }
    }
}

/// Whether `extern` may declare this name without making it the file's own.
pub(super) fn is_library_global(name: &str) -> bool {
    matches!(name, "errno" | "stdin" | "stdout" | "stderr")
}

/// `errno`, the object that `stdin` points at, or the hidden state of standard input. All start as zero.
pub(crate) fn library_global(unit: &mut Unit<'_>, name: &str) -> GlobalId {
    let mut known = unit.library_globals.iter().copied();
    if let Some(id) = known.find(|&id| unit.program.globals[id].name == name) {
        return id;
    }
    let is_errno = name == "errno";
    let ty = match name {
        "errno" => IntType::INT.into(),
        STRTOK_STATE => Type::from(IntType::CHAR).pointer_to(),
        Global::STANDARD_INPUT => Type::from(UNSIGNED_CHAR).into_const(),
        _ => IntType::LONG.into(),
    };
    let id = unit.add_global(name, ty, Span::default());
    unit.program.globals[id].initial = Some(Vec::new());
    unit.globals[id].has_initializer = !is_errno && name != STRTOK_STATE;
    if name == STRTOK_STATE {
        unit.program.globals[id].liveness = lockstep_ir::Liveness::Uncertain;
    }
    unit.library_globals.push(id);
    id
}

/// The value of a wide character, or of one element of a wide string.
pub(super) fn create_code_unit(ty: IntegerType, unit: u32) -> Value {
    let ty = integer_type(ty);
    let value = if let Kind::Int(ty) = ty.kind { ty.wrap(unit.into()) } else { 0 };
    Value::new(Term::int(value), ty)
}

/// The first type of C11 6.4.4.1p5 that holds the value.
fn type_of(literal: &IntegerLiteral) -> IntType {
    let may_be_unsigned = literal.is_unsigned || literal.radix != 10;
    let is_allowed = |ty: &IntType| {
        (literal.longs == 0 || ty.bits == 64)
            && if ty.signed { !literal.is_unsigned } else { may_be_unsigned }
            && i128::from(literal.value) <= ty.max_value()
    };
    [IntType::INT, UNSIGNED_INT, IntType::LONG]
        .into_iter()
        .find(is_allowed)
        .unwrap_or(if may_be_unsigned { IntType::SIZE } else { INT128 })
}
