//! Calls of `<math.h>`, and the library's results that depend on how gcc compiles a call.

use lockstep_ir::{
    Builtin, Callee, Comparison, Expr, FloatType, IntOp, IntType, MathFunction, Origin, Scalar,
    Unspecified,
};
use lockstep_syntax::ast::{Body, FunctionDefinition, Item};

use super::call::Site;
use super::prepass::{self, Node};
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::term::Term;
use crate::types::Kind;

const DOUBLE: FloatType = FloatType::Double;
const INT: Scalar = Scalar::Int(IntType::INT);

impl Lowerer<'_, '_> {
    #[inline(never)]
    pub(super) fn call_math(
        &mut self,
        (function, ty): (MathFunction, FloatType),
        values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let mut operands: Vec<_> = values.into_iter().map(|value| value.term).collect();
        if function == MathFunction::Copysign && self.origin != Origin::Library {
            let mark = self.code.mark();
            operands[1] =
                self.at(site.span, |this| this.require_known_sign(operands[1].clone(), ty));
            operands[0] = self.code.stabilize(mark, operands[0].clone(), Scalar::Float(ty));
        }
        let Some(check) = get_errno_check(function, ty).filter(|_| self.may_set_errno()) else {
            return Ok(Value::new(Term::math(function, ty, operands), Kind::Float(ty)));
        };
        let operands: Vec<_> =
            operands.into_iter().map(|term| self.code.spill(term, Scalar::Float(ty))).collect();
        let result = Term::math(function, ty, operands.clone());
        self.set_math_errno(check, ty, &operands, result, site)
    }

    /// `ldexp`, which may overflow or underflow.
    pub(super) fn call_ldexp(
        &mut self,
        ty: FloatType,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let (callee, result) = (Callee::Builtin(Builtin::Ldexp(ty)), Kind::Float(ty).into());
        if !self.may_set_errno() {
            return Ok(self.invoke(callee, values, &result, site));
        }
        values[0].term = self.code.spill(values[0].term.clone(), Scalar::Float(ty));
        let operand = values[0].term.clone();
        let scaled = self.invoke(callee, values, &result, Site { usage: Use::Value, ..site });
        self.set_math_errno("__check_range", ty, &[operand], scaled.term, site)
    }

    /// Records that the caller can set `errno`, and returns whether it must.
    pub(super) fn may_set_errno(&mut self) -> bool {
        self.unit.usage.errno_writers.extend(self.function);
        self.unit.context.sets_errno
    }

    /// Calls the helper `check` of `math_errno.c`, and gives `result` back.
    fn set_math_errno(
        &mut self,
        check: &str,
        ty: FloatType,
        operands: &[Term],
        result: Term,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let result = self.code.repeatable(result, Scalar::Float(ty));
        let second = operands.get(1).cloned().unwrap_or(Term::float(ty, 0.0));
        let values = [operands[0].clone(), second, result.clone()].map(|term| {
            self.convert(Value::new(term, Kind::Float(ty)), &Kind::Float(DOUBLE).into())
        });
        self.call_library(check, values.into(), Site { usage: Use::Effect, ..site })?;
        Ok(Value::new(result, Kind::Float(ty)))
    }

    /// The questions about a `double`. Like gcc's, `isinf` gives the sign of the infinity.
    pub(super) fn classify_float(&mut self, value: Term, site: Site<'_>) -> LowerResult<Term> {
        let compare = |a: Term, comparison, b| a.compare(comparison, Scalar::Float(DOUBLE), b);
        let float = |value| Term::float(DOUBLE, value);
        if site.name == "signbit" {
            let operands = vec![float(1.0), self.require_known_sign(value, DOUBLE)];
            let sign = Term::math(MathFunction::Copysign, DOUBLE, operands);
            return Ok(compare(sign, Comparison::Less, float(0.0)));
        }
        let x = self.code.repeatable(value, Scalar::Float(DOUBLE));
        Ok(match site.name {
            "isnan" => compare(x.clone(), Comparison::NotEqual, x),
            "isinf" => {
                let is = |infinity| compare(x.clone(), Comparison::Equal, float(infinity));
                is(f64::INFINITY).arithmetic(IntOp::Subtract, is(f64::NEG_INFINITY))
            }
            "isfinite" => {
                let magnitude = Term::math(MathFunction::Fabs, DOUBLE, vec![x]);
                compare(magnitude, Comparison::Less, float(f64::INFINITY))
            }
            name => return Err(unsupported_error(site.span, &format!("`{name}`"))),
        })
    }

    /// Forbids claims where `value` is a NaN, since the IR has only one. Gives `value` back.
    fn require_known_sign(&mut self, value: Term, ty: FloatType) -> Term {
        let value = match &value.expr {
            Expr::FloatToFloat(_, operand) if matches!(**operand, Expr::Variable(_)) => value,
            _ => self.code.repeatable(value, Scalar::Float(ty)),
        };
        let is_number = value.clone().compare(Comparison::Equal, Scalar::Float(ty), value.clone());
        self.require(is_number, Unspecified::NanSign);
        value
    }

    /// Whether `name` compares strings, one of which only another file can pass. gcc cannot fold that
    /// call, so it gives the difference of two bytes.
    pub(super) fn compares_input_string(&self, name: &str, values: &[Value]) -> bool {
        let (Some(id), "strcmp" | "strncmp" | "strcasecmp" | "strncasecmp") = (self.function, name)
        else {
            return false;
        };
        let parameters =
            self.unit.functions[id].signature.iter().flat_map(|signature| &signature.parameters);
        let is_parameter = |value: &Value| {
            matches!(value.term.expr, Expr::Variable(variable)
                if parameters.clone().any(|parameter| parameter.name.as_deref() == Some(self.code.variable_name(variable))))
        };
        let own_name = &self.unit.program.functions[id].name;
        let is_caller = |item: &Item| {
            matches!(item, Item::Function(FunctionDefinition { body: Body::Block(body), .. })
                if prepass::mentions(Node::Block(body)).contains(own_name))
        };
        values[..2].iter().any(is_parameter) && !self.unit.tree.items.iter().any(is_caller)
    }

    /// The result of the library function `name`, where more than its sign is used. gcc's built-in
    /// and glibc's function agree only on the sign, so either result is possible.
    #[inline(never)]
    pub(super) fn vary_magnitude(&mut self, name: &str, value: Value) -> Value {
        let is_comparison =
            matches!(name, "strcmp" | "strncmp" | "strcasecmp" | "strncasecmp" | "memcmp");
        let is_folded = is_comparison && value.term.is_constant();
        if !(is_comparison || matches!(name, "isdigit" | "signbit")) || is_folded {
            return value;
        }
        let called = self.code.repeatable(value.term, INT);
        let is = |comparison| called.clone().compare(comparison, INT, Term::int(0));
        let expanded = match name {
            "signbit" => is(Comparison::NotEqual).scaled(Term::int(i32::MIN)),
            _ => is(Comparison::Greater).arithmetic(IntOp::Subtract, is(Comparison::Less)),
        };
        let (yes, no) = (self.code.new_block(), self.code.new_block());
        self.code.branch(is_expanded(name), yes, no);
        Value::int(self.code.join([(yes, expanded), (no, called)], INT))
    }
}

/// Whether gcc expands the built-in `name`. Provers and witnesses allow for both answers.
pub(super) fn is_expanded(name: &str) -> Term {
    let number = name.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte));
    let answer =
        Term::math(MathFunction::IsExpanded, DOUBLE, vec![Term::float(DOUBLE, number.into())]);
    answer.into_condition(Scalar::Float(DOUBLE))
}

/// The helper of `math_errno.c` that sets `errno` as glibc's `function` does.
fn get_errno_check(function: MathFunction, ty: FloatType) -> Option<&'static str> {
    use MathFunction::*;
    Some(match function {
        Sqrt => "__check_root",
        Log | Log2 | Log10 => "__check_logarithm",
        Log1p => "__check_log1p",
        Acos | Asin => "__check_inverse_circular",
        Acosh => "__check_acosh",
        Atanh => "__check_atanh",
        Sin | Cos | Tan => "__check_circular",
        Fmod | Remainder => "__check_remainder",
        Cosh | Sinh | Expm1 | Hypot | Fdim | Lgamma => "__check_overflow",
        Exp | Exp2 | Erfc | Atan2 => "__check_range",
        Pow => "__check_pow",
        Tgamma => "__check_tgamma",
        Nextafter if ty == DOUBLE => "__check_nextafter",
        Nextafter => "__check_nextafterf",
        _ => return None,
    })
}
