//! Expressions in C. Integers in the IR are unbounded, so each operation is given a C type in which
//! it has the same value, and casts appear only where the operands would not give that type.

use dashu_int::IBig;
use lockstep_ir::{
    BitOp, Comparison, Expr, FloatOp, FloatType, Function, IntOp, IntType, LocalId, MathFunction,
    Object, OverflowBehavior, Role, Scalar, Table, Type, VariableId,
};

use super::storage::{Names, Storage};

/// Holds the values of every other integer type.
const WIDEST: IntType = IntType { bits: 128, signed: true };

/// The names of one frame.
pub(super) struct Scope<'a, 'p> {
    storage: &'a Storage<'p>,
    pub(super) function: &'p Function,
    pub(super) variables: Table<VariableId, String>,
    pub(super) locals: Table<LocalId, String>,
}

/// An expression and its C type.
struct Printed {
    text: String,
    ty: Scalar,
    /// Whether it needs parentheses as an operand.
    is_compound: bool,
}

impl<'a, 'p> Scope<'a, 'p> {
    pub(super) fn new(storage: &'a Storage<'p>, function: &'p Function, names: &mut Names) -> Self {
        let variables = function.variables.map(|variable| {
            let is_named = matches!(variable.role, Role::Named { .. });
            names.fresh(if is_named { &variable.name } else { "t" }, storage.side)
        });
        let locals = function
            .locals
            .map(|local| names.fresh(local.name.as_deref().unwrap_or("t"), storage.side));
        Self { storage, function, variables, locals }
    }

    pub(super) fn text(&self, expression: &Expr) -> String {
        self.print(expression).text
    }

    /// The scalar at an address, as something that can be assigned.
    pub(super) fn cell(&self, ty: Scalar, address: &Expr) -> String {
        if let Expr::Address(object) = address
            && let Some((name, declared)) = self.object(*object)
            && declared.scalar() == Some(ty)
        {
            return name.to_owned();
        }
        let (mut pointer, mut index) = (address, "0".to_owned());
        match address {
            Expr::Offset(base, offset) if ty.size() == 1 => {
                (pointer, index) = (base, self.text(offset))
            }
            Expr::Offset(base, offset) => {
                if let Expr::Arithmetic(IntOp::Multiply, count, size) = &**offset
                    && **size == Expr::Int(ty.size().into())
                {
                    (pointer, index) = (base, self.text(count));
                }
            }
            _ => {}
        }
        format!("(({}){})[{index}]", super::declare(ty, "*"), self.print(pointer).operand())
    }

    fn print(&self, expression: &Expr) -> Printed {
        match expression {
            Expr::Int(value) => integer(value),
            Expr::Float(ty, bits) => float(*ty, f64::from_bits(*bits)),
            Expr::Null => Printed::simple("(char *)0".into(), Scalar::Pointer),
            Expr::Address(object) => Printed::simple(self.address(*object), Scalar::Pointer),
            Expr::Variable(variable) | Expr::IfSet { variable, .. } => Printed::simple(
                self.variables[*variable].clone(),
                self.function.variables[*variable].ty,
            ),
            Expr::Load(ty, address) => Printed::simple(self.cell(*ty, address), *ty),
            Expr::Below { value, .. } => self.print(value),
            Expr::Arithmetic(
                op @ (IntOp::Add | IntOp::Subtract | IntOp::Multiply | IntOp::ShiftLeft),
                a,
                b,
            ) => {
                let (a, b) = (self.print(a), self.print(b));
                let is_unsigned = a.promoted() == IntType::SIZE || b.promoted() == IntType::SIZE;
                a.modular(*op, b, if is_unsigned { IntType::SIZE } else { IntType::LONG })
            }
            Expr::Arithmetic(IntOp::ShiftRight, a, b) => {
                let a = self.print(a);
                let ty = Scalar::Int(a.promoted());
                a.binary(">>", self.print(b), ty)
            }
            Expr::Arithmetic(op, a, b) => self.exact(arithmetic_sign(*op), a, b),
            Expr::Bits(op, _, a, b) => {
                let sign = match op {
                    BitOp::And => "&",
                    BitOp::Or => "|",
                    BitOp::Xor => "^",
                };
                self.exact(sign, a, b)
            }
            Expr::Fit(ty, overflow_behavior, value) => {
                self.convert(*ty, *overflow_behavior, value).cast(Scalar::Int(*ty))
            }
            Expr::Compare(comparison, a, b) => Printed {
                ty: Scalar::Int(IntType::INT),
                ..self.exact(comparison_sign(*comparison), a, b)
            },
            Expr::FloatArithmetic(op, ty, a, b) => {
                let sign = match op {
                    FloatOp::Add => "+",
                    FloatOp::Subtract => "-",
                    FloatOp::Multiply => "*",
                    FloatOp::Divide => "/",
                };
                self.print(a).binary(sign, self.print(b), Scalar::Float(*ty))
            }
            Expr::FloatCompare(comparison, a, b) => self.print(a).binary(
                comparison_sign(*comparison),
                self.print(b),
                Scalar::Int(IntType::INT),
            ),
            Expr::Math(function, ty, operands) => {
                let name = match function {
                    MathFunction::Negate => "-".into(),
                    MathFunction::IsExpanded => return float(*ty, 0.0),
                    _ => format!("__builtin_{}", math_name(function.name(), *ty)),
                };
                let operands: Vec<_> = operands.iter().map(|operand| self.text(operand)).collect();
                Printed::simple(format!("{name}({})", operands.join(", ")), Scalar::Float(*ty))
            }
            Expr::IntToFloat(ty, value) | Expr::FloatToFloat(ty, value) => {
                self.print(value).cast(Scalar::Float(*ty))
            }
            Expr::FloatToInt(_, value) => self.print(value).cast(Scalar::Int(WIDEST)),
            Expr::Offset(a, b) => self.print(a).binary("+", self.print(b), Scalar::Pointer),
            Expr::SamePointer(a, b) => {
                self.print(a).binary("==", self.print(b), Scalar::Int(IntType::INT))
            }
            Expr::InRange(operands) => {
                let [pointer, start, size] = operands.each_ref().map(|operand| self.print(operand));
                let distance = pointer.binary("-", start, Scalar::Int(IntType::LONG));
                distance.cast(Scalar::Int(IntType::SIZE)).binary(
                    "<",
                    size,
                    Scalar::Int(IntType::INT),
                )
            }
            Expr::Distance(a, b) => {
                self.print(a).binary("-", self.print(b), Scalar::Int(IntType::LONG))
            }
        }
    }

    /// A value that is right modulo the size of `ty`.
    fn convert(&self, ty: IntType, overflow_behavior: OverflowBehavior, value: &Expr) -> Printed {
        match value {
            Expr::Arithmetic(
                op @ (IntOp::Add | IntOp::Subtract | IntOp::Multiply | IntOp::ShiftLeft),
                a,
                b,
            ) => {
                let signed = ty.signed && overflow_behavior == OverflowBehavior::Overflow;
                self.print(a).modular(*op, self.print(b), IntType { bits: ty.bits.max(32), signed })
            }
            Expr::FloatToInt(_, value) => self.print(value),
            _ => self.print(value),
        }
    }

    /// An operation in a type that holds both operands.
    fn exact(&self, sign: &str, a: &Expr, b: &Expr) -> Printed {
        let operands = [a, b].map(|operand| (operand, self.print(operand)));
        let holds_all = |ty: &IntType| {
            operands.iter().all(|(operand, printed)| match (operand, printed.ty) {
                (Expr::Int(value), _) => ty.range().contains(value),
                (_, Scalar::Int(own)) => {
                    own != WIDEST && ty.range().intersect(&own.range()) == own.range()
                }
                _ => false,
            })
        };
        let types =
            [IntType::INT, IntType { bits: 32, signed: false }, IntType::LONG, IntType::SIZE];
        let ty = types.into_iter().find(holds_all).unwrap_or(WIDEST);
        let [(_, a), (_, b)] = operands;
        let is_converted = |operand: &Printed, other: &Printed| {
            operand.promoted() == ty && (other.promoted() == IntType::INT)
        };
        match (is_converted(&a, &b), is_converted(&b, &a)) {
            (false, false) => a.converted(ty).binary(sign, b.converted(ty), Scalar::Int(ty)),
            _ => a.binary(sign, b, Scalar::Int(ty)),
        }
    }

    fn address(&self, object: Object) -> String {
        match (self.object(object), object) {
            (Some((name, Type::Array(_, None))), _) => name.to_owned(),
            (Some((name, _)), _) => format!("(char *)&{name}"),
            (None, Object::Literal(id)) => {
                let text =
                    self.storage.program.literals[id].split_last().map_or(&[][..], |split| split.1);
                let escaped = text.iter().map(|&byte| match byte {
                    b'\n' => "\\n".into(),
                    b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
                    b' '..=b'~' => char::from(byte).to_string(),
                    _ => format!("\\{byte:03o}"),
                });
                format!("\"{}\"", escaped.collect::<String>())
            }
            (None, _) => String::new(),
        }
    }

    fn object(&self, object: Object) -> Option<(&str, &'p Type)> {
        match object {
            Object::Global(id) => {
                Some((&self.storage.globals[id], &self.storage.program.globals[id].ty))
            }
            Object::Local(id) => Some((&self.locals[id], &self.function.locals[id].ty)),
            Object::Literal(_) => None,
        }
    }
}

impl Printed {
    fn simple(text: String, ty: Scalar) -> Self {
        Self { text, ty, is_compound: false }
    }

    fn operand(self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text }
    }

    fn binary(self, sign: &str, other: Self, ty: Scalar) -> Self {
        Self {
            text: format!("{} {sign} {}", self.operand(), other.operand()),
            ty,
            is_compound: true,
        }
    }

    fn modular(self, op: IntOp, other: Self, ty: IntType) -> Self {
        // C converts the right operand by itself, unless that has the wider or the unsigned type.
        let own = other.promoted();
        let needs_cast = op != IntOp::ShiftLeft && own.bits >= ty.bits && own != IntType::INT;
        let other = if needs_cast { other.converted(ty) } else { other };
        self.converted(ty).binary(arithmetic_sign(op), other, Scalar::Int(ty))
    }

    fn cast(self, ty: Scalar) -> Self {
        if self.ty == ty {
            self
        } else {
            Self::simple(format!("({}){}", c_type(ty), self.operand()), ty)
        }
    }

    /// The same, with a cast unless C promotes it to `ty`.
    fn converted(self, ty: IntType) -> Self {
        if self.promoted() == ty { self } else { self.cast(Scalar::Int(ty)) }
    }

    fn promoted(&self) -> IntType {
        match self.ty {
            Scalar::Int(ty) if ty.bits >= 32 => ty,
            _ => IntType::INT,
        }
    }
}

/// How C writes a scalar type. Every pointer is a `char *`.
pub fn c_type(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Int(IntType { bits, signed }) => match (bits, signed) {
            (1, _) => "_Bool",
            (8, true) => "signed char",
            (8, false) => "unsigned char",
            (16, true) => "short",
            (16, false) => "unsigned short",
            (32, true) => "int",
            (32, false) => "unsigned",
            (64, true) => "long",
            (57 | 64, false) => "unsigned long",
            (_, true) => "__int128",
            (_, false) => "unsigned __int128",
        },
        Scalar::Float(FloatType::Single) => "float",
        Scalar::Float(FloatType::Double) => "double",
        Scalar::Pointer => "char *",
    }
}

pub(super) fn math_name(name: &str, ty: FloatType) -> String {
    format!("{name}{}", if ty == FloatType::Single { "f" } else { "" })
}

fn integer(value: &IBig) -> Printed {
    let is_minimum = |ty: IntType| *value == ty.min_value().into();
    let (text, ty) = if is_minimum(IntType::INT) {
        (format!("({} - 1)", value + 1), IntType::INT)
    } else if is_minimum(IntType::LONG) {
        (format!("({}L - 1)", value + 1), IntType::LONG)
    } else if IntType::INT.range().contains(value) {
        (value.to_string(), IntType::INT)
    } else if IntType::LONG.range().contains(value) {
        (format!("{value}L"), IntType::LONG)
    } else {
        (format!("{value}UL"), IntType::SIZE)
    };
    Printed::simple(text, Scalar::Int(ty))
}

fn float(ty: FloatType, value: f64) -> Printed {
    let text = match ty {
        _ if value.is_nan() => format!("__builtin_{}(\"\")", math_name("nan", ty)),
        _ if value.is_infinite() => {
            format!("{}__builtin_{}()", if value < 0.0 { "-" } else { "" }, math_name("inf", ty))
        }
        FloatType::Single => format!("{:?}f", value as f32),
        FloatType::Double => format!("{value:?}"),
    };
    Printed::simple(text, Scalar::Float(ty))
}

fn arithmetic_sign(op: IntOp) -> &'static str {
    match op {
        IntOp::Add => "+",
        IntOp::Subtract => "-",
        IntOp::Multiply => "*",
        IntOp::Divide => "/",
        IntOp::Remainder => "%",
        IntOp::ShiftLeft => "<<",
        IntOp::ShiftRight => ">>",
    }
}

fn comparison_sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::NotEqual => "!=",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
    }
}
