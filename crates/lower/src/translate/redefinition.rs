//! Calls of a function that the file defines, under the name and the type of one of gcc's built-ins.
//!
//! gcc takes an exported definition for the standard function. It expands some calls inline and
//! folds others, even at `-O0`, and those never reach the file's code.

use lockstep_ir::{Exit, Expr, Function, FunctionId, Object, Unspecified};

use super::call::ResolvedCall;
use super::math::is_expanded;
use super::{Lowerer, Use, Value};
use crate::diagnostic::LowerResult;
use crate::term::Term;
use crate::types::{Signature, Type};

/// The built-ins that are expanded if a string or a size is constant.
const EXPANDED_FOR_ANY_CONSTANT: &str = "strlen strnlen strcmp strncmp strcasecmp strncasecmp \
    strcpy strncpy stpcpy stpncpy strcat strncat strchr strrchr index rindex strstr strspn strcspn \
    strpbrk memcmp memchr memcpy mempcpy memmove memset modf modff frexp frexpf copysign copysignf";
/// Those, beside `<math.h>`'s functions of floats, that are folded if all arguments are constant.
const FOLDED: &str = "ffs ffsl ffsll signbit lround lroundf llround llroundf lrint lrintf llrint \
    llrintf ldexp ldexpf scalbn scalbnf";
/// Those that return an integral argument unchanged.
const ROUNDING: &str = "ceil floor round trunc rint nearbyint";
/// Those whose call is deleted if its result is not used, beside all of the above that are pure.
const PURE: &str = "isalnum isalpha isblank iscntrl isgraph islower isprint ispunct isspace \
    isupper isxdigit tolower toupper";
/// The functions that gcc or glibc may call in place of others, with those others.
const IMPLICIT_CALLS: [(&str, &str); 3] = [
    ("puts putchar", "printf"),
    ("fputs fputc fwrite", "fprintf fputs"),
    ("malloc free", "strdup strndup reallocarray getline fopen"),
];

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// Whether gcc takes a definition with the signature `own` for the built-in with `standard`.
pub(super) fn is_same_function(own: &Signature, standard: &Signature) -> bool {
    let get_mode = |ty: &Type| ty.scalar().map(|ty| (std::mem::discriminant(&ty), ty.size()));
    let has_same_mode = |a: &Type, b: &Type| get_mode(a) == get_mode(b);
    has_same_mode(&own.result, &standard.result) && own.takes_same(standard, has_same_mode)
}

impl Lowerer<'_, '_> {
    /// An exported function of the file that a call of the library's `name` may reach.
    pub(super) fn find_implicit_callee(&self, name: &str) -> Option<&'static str> {
        let rows = IMPLICIT_CALLS.iter().filter(|(_, callers)| is_listed(callers, name));
        rows.flat_map(|(callees, _)| callees.split_whitespace()).find(|&callee| {
            self.unit
                .defined
                .get(callee)
                .is_some_and(|&id| self.unit.program.functions[id].is_exported)
        })
    }

    /// Calls the file's function `id`, or the built-in where gcc does, or either where it may.
    #[inline(never)]
    pub(super) fn call_redefined(
        &mut self,
        id: FunctionId,
        call: &ResolvedCall<'_>,
        mut values: Vec<Value>,
    ) -> LowerResult<Value> {
        let (site, result) = (call.site, &call.signature.result);
        let is_always = is_listed(Function::ALWAYS_EXPANDED, site.name);
        if !is_always && !self.may_expand(call, &values) {
            return self.call_defined(id, &call.signature, values, site);
        }
        let Ok(Some(mut builtin)) = self.resolve_standard_call(site, None, site.span) else {
            self.at(site.span, |this| this.require(Term::int(0), Unspecified::Expansion));
            return self.call_defined(id, &call.signature, values, site);
        };
        builtin.is_sign_only = call.is_sign_only || site.name == "isdigit";
        if is_always {
            return self.expand_builtin(&builtin, values, result);
        }
        for value in &mut values {
            value.term = self.code.spill(value.term.clone(), value.ty.carrier());
        }
        let (yes, no, end) = (self.code.new_block(), self.code.new_block(), self.code.new_block());
        self.code.branch(is_expanded(site.name), yes, no);
        self.code.switch_to(yes);
        let expanded = self.expand_builtin(&builtin, values.clone(), result)?;
        let yes = self.code.switch_to(no);
        let called = self.call_defined(id, &call.signature, values, site)?;
        if called.ty.is_void() {
            self.code.exit_then(Exit::Jump(end), yes);
            self.code.fall_into(end);
            return Ok(called);
        }
        let no = self.code.switch_to(end);
        let term = self.code.join([(yes, expanded.term), (no, called.term)], result.carrier());
        Ok(Value::new(term, result.clone()))
    }

    fn expand_builtin(
        &mut self,
        builtin: &ResolvedCall<'_>,
        values: Vec<Value>,
        result: &Type,
    ) -> LowerResult<Value> {
        let typed = values.into_iter().zip(&builtin.signature.parameters);
        let values = typed.map(|(value, parameter)| self.convert(value, &parameter.ty)).collect();
        let mut value = self.apply_call(builtin, values)?;
        if value.ty.is_void() {
            return Ok(value);
        }
        if builtin.site.name == "isdigit" {
            value.term = value.term.into_condition(value.ty.carrier());
        }
        Ok(self.convert(value, result))
    }

    fn may_expand(&self, call: &ResolvedCall<'_>, values: &[Value]) -> bool {
        let name = call.site.name;
        let is_constant = |value: &Value| match value.term.expr.base_object() {
            Some(Object::Global(id)) => self.unit.program.globals[id].read_only,
            Some(object) => matches!(object, Object::Literal(_)),
            None => value.term.is_constant(),
        };
        let is_unused = call.site.usage == Use::Effect;
        let is_math = lockstep_ir::MathFunction::named(name).is_some();
        if is_listed(EXPANDED_FOR_ANY_CONSTANT, name) {
            let writes = ["cpy", "cat", "move", "set"].iter().any(|suffix| name.ends_with(suffix));
            return values.iter().any(is_constant) || call.is_sign_only || is_unused && !writes;
        }
        if !is_math && !is_listed(FOLDED, name) {
            return is_unused && is_listed(PURE, name);
        }
        let is_simplified = match (name.strip_suffix('f').unwrap_or(name), values) {
            ("pow", [base, exponent]) => {
                let is_unit = |value: &Value| matches!(value.term.expr, Expr::Float(_, bits) if [-1.0, 0.0, 1.0].contains(&f64::from_bits(bits)));
                is_unit(base) || is_unit(exponent)
            }
            (name, [value]) if is_listed(ROUNDING, name) => {
                matches!(value.term.expr, Expr::IntToFloat(..) | Expr::Math(..))
            }
            _ => false,
        };
        is_unused
            || is_simplified
            || values.iter().all(is_constant)
            || !is_math && call.is_sign_only
    }
}
