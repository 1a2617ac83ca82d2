//! Calls (C11 6.5.2.2). A name means the file's definition, else the library's, else an external.
//!
//! Calls nest as deep as the user writes them, so `#[inline(never)]` keeps the work that does not
//! recurse out of the stack frames that do.

use std::rc::Rc;

use lockstep_ir::{Callee, Extent, FloatType, FunctionId, IntType, MathFunction, Object, Scalar};
use lockstep_syntax::ast::{Expr, ExprKind, UnaryOp};
use lockstep_syntax::{Diagnostic, Span};

use super::lvalue::{Lvalue, Operand, StorageLocation};
use super::redefinition::is_same_function;
use super::scope::{Callable, Symbol};
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, error, format_count, unsupported_error};
use crate::order::{Access, Cell, Order};
use crate::term::Term;
use crate::types::{Arity, Kind, Parameter, Signature, Type};

/// One call in the text.
#[derive(Clone, Copy)]
pub(super) struct Site<'t> {
    pub(super) name: &'t str,
    pub(super) arguments: &'t [Expr],
    pub(super) span: Span,
    pub(super) usage: Use,
}

/// A call whose function is known.
pub(super) struct ResolvedCall<'t> {
    /// For a function of the library, the site has the library's own name.
    pub(super) site: Site<'t>,
    pub(super) meaning: Meaning,
    pub(super) signature: Rc<Signature>,
    /// The integer type that the user's own prototype gives a result of the library, if another.
    pub(super) declared_result: Option<IntType>,
    /// Whether the result is only compared with zero.
    pub(super) is_sign_only: bool,
    /// Whether gcc converts the arguments to the types of the parameters.
    pub(super) has_prototype: bool,
}

/// What the name in a call stands for.
pub(super) enum Meaning {
    /// A function of the file.
    Defined(FunctionId),
    /// A function of the file, which gcc may take for its built-in of that name.
    Redefined(FunctionId),
    External(Callable),
    /// The function that a pointer points at, with the position in the log where that pointer starts.
    Indirect(Value, usize),
    /// A function of the library that is defined in C.
    Library(FunctionId),
    /// A function of the library that reads the world.
    LibraryExternal,
    /// A function of the library of which only the prototype is known.
    Unmodelled,
    Intrinsic,
    /// A function of the library that reads a stream or a string.
    Input,
    Math(MathFunction, FloatType),
}

impl ResolvedCall<'_> {
    /// The type of the result, if the call is lowered from its arguments' values alone.
    pub(super) fn get_plain_result(&self) -> Option<&Type> {
        let is_plain =
            !matches!(self.meaning, Meaning::Intrinsic | Meaning::Input | Meaning::Indirect(..))
                && self.declared_result.is_none();
        is_plain.then_some(&self.signature.result)
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[Expr],
        span: Span,
        usage: Use,
    ) -> LowerResult<Value> {
        let call = self.resolve_call(callee, arguments, span, usage)?;
        self.perform_call(&call)
    }

    /// The value of an expression that is only compared with zero.
    pub(super) fn evaluate_sign(&mut self, expr: &Expr) -> LowerResult<Value> {
        let ExprKind::Call { callee, arguments } = &expr.kind else { return self.value(expr) };
        let mut call = self.resolve_call(callee, arguments, expr.span, Use::Value)?;
        call.is_sign_only = true;
        let value = self.perform_call(&call)?;
        let value = self.shallow(value);
        self.require_value(value, expr.span)
    }

    pub(super) fn perform_call(&mut self, call: &ResolvedCall<'_>) -> LowerResult<Value> {
        let value = match call.meaning {
            Meaning::Intrinsic => {
                let earlier_count = self.narrowing_count;
                let value = self.intrinsic(call.site, &call.signature)?;
                self.check_no_narrowing(call, earlier_count).map(|()| value)?
            }
            Meaning::Input => self.lower_input_call(call.site, &call.signature)?,
            Meaning::Indirect(_, start) => {
                let starts = [start, self.accesses.position()];
                let values = self.evaluate_arguments(call)?;
                self.end_operands(call.site.span, &starts, Order::Certain);
                return self.apply_call(call, values);
            }
            _ => {
                return self
                    .evaluate_arguments(call)
                    .and_then(|values| self.apply_call(call, values));
            }
        };
        Ok(self.finish_result(call, value, false))
    }

    pub(super) fn evaluate_arguments(
        &mut self,
        call: &ResolvedCall<'_>,
    ) -> LowerResult<Vec<Value>> {
        let Site { arguments, span, .. } = call.site;
        let earlier_count = self.narrowing_count;
        let values = self.convert_arguments(
            arguments,
            &call.signature.parameters,
            span,
            call.has_prototype,
        )?;
        self.check_no_narrowing(call, earlier_count).map(|()| values)
    }

    /// Makes a call whose arguments have been evaluated.
    #[inline(never)]
    pub(super) fn apply_call(
        &mut self,
        call: &ResolvedCall<'_>,
        values: Vec<Value>,
    ) -> LowerResult<Value> {
        let (site, signature) = (call.site, &call.signature);
        let is_exact = !call.is_sign_only && self.compares_input_string(site.name, &values);
        let value = match call.meaning {
            Meaning::Defined(id) => return self.call_defined(id, signature, values, site),
            Meaning::Indirect(ref pointer, _) => {
                return self.call_indirect(pointer.clone(), signature, values, site);
            }
            Meaning::Redefined(id) => return self.call_redefined(id, call, values),
            Meaning::External(ref callable) => return self.call_external(callable, values, site),
            Meaning::Library(id) => match self.fold_comparison(site.name, &values) {
                Some(sign) => Value::int(sign),
                None => self.call_defined(id, signature, values, site)?,
            },
            Meaning::Unmodelled => self.call_unmodelled(signature, values, site)?,
            Meaning::LibraryExternal => self.call_library_external(signature, values, site)?,
            Meaning::Intrinsic | Meaning::Input => {
                self.apply_intrinsic(values, &signature.result, site)?
            }
            Meaning::Math(function, ty) => self.call_math((function, ty), values, site)?,
        };
        Ok(self.finish_result(call, value, is_exact))
    }

    /// A library function's result, as the user has declared it. Unless it `is_exact`, gcc may
    /// compute another.
    #[inline(never)]
    fn finish_result(
        &mut self,
        call: &ResolvedCall<'_>,
        mut value: Value,
        is_exact: bool,
    ) -> Value {
        if value.ty.is_void() {
            return value;
        }
        if call.site.usage == Use::Value && !call.is_sign_only && !is_exact {
            value = self.vary_magnitude(call.site.name, value);
        }
        match call.declared_result {
            Some(ty) => self.convert(value, &ty.into()),
            None => value,
        }
    }

    #[inline(never)]
    pub(super) fn resolve_call<'t>(
        &mut self,
        callee: &'t Expr,
        arguments: &'t [Expr],
        span: Span,
        usage: Use,
    ) -> LowerResult<Box<ResolvedCall<'t>>> {
        let call = match self.find_direct_name(callee) {
            Some(name) => self.resolve_name(Site { name, arguments, span, usage }, callee.span)?,
            None => self.resolve_pointer(callee, Site { name: "", arguments, span, usage })?,
        };
        check_count(Site { name: get_callee_name(callee), ..call.site }, &call.signature)?;
        Ok(Box::new(call))
    }

    fn resolve_name<'t>(&mut self, site: Site<'t>, span: Span) -> LowerResult<ResolvedCall<'t>> {
        let name = site.name;
        let declared = match self.lookup(name) {
            Some(Symbol::Function(callable)) => Some(callable.clone()),
            Some(Symbol::Unsupported(diagnostic)) => return Err(diagnostic.clone()),
            Some(_) => return Err(error(span, format!("`{name}` is not a function"))),
            None => None,
        };
        if let Some(Callable { definition: Some(id), signature, span: first, prototype, .. }) =
            declared
        {
            let is_undeclared = self.is_premature(name, span, first);
            if is_undeclared {
                let message = format!("`{name}` is called before it is declared");
                self.warnings.push(Diagnostic::warning(span, message));
            }
            self.calls.push(id);
            let is_builtin = self.unit.program.functions[id].is_exported
                && self
                    .get_standard_signature(name)
                    .is_some_and(|standard| is_same_function(&signature, &standard));
            let meaning = if is_builtin { Meaning::Redefined(id) } else { Meaning::Defined(id) };
            // gcc rejects an undeclared function with any other result, so the prototype is meant.
            let is_implicit_result =
                matches!(signature.result.kind, Kind::Void | Kind::Int(IntType::INT));
            let has_prototype = is_builtin
                || is_undeclared && !is_implicit_result
                || prototype.is_some_and(|declared| !self.is_premature(name, span, declared));
            return Ok(ResolvedCall {
                has_prototype,
                ..ResolvedCall::new(site, meaning, signature)
            });
        }
        let prototype = declared.as_ref().map(|callable| &*callable.signature);
        if let Some(call) = self.resolve_standard_call(site, prototype, span)? {
            return Ok(call);
        }
        let callable = declared.unwrap_or_else(|| {
            let warning = Diagnostic::warning(span, format!("`{name}` is not declared"))
                .with_help("it is taken to be an external function that returns `int`");
            self.warnings.push(warning);
            Callable::new(Signature::unspecified(IntType::INT.into()), span)
        });
        let signature = callable.signature.clone();
        Ok(ResolvedCall::new(site, Meaning::External(callable), signature))
    }

    /// The name that `callee` is, unless it is another expression or names an object.
    fn find_direct_name<'t>(&self, callee: &'t Expr) -> Option<&'t str> {
        match &callee.kind {
            ExprKind::Unary { op: UnaryOp::Dereference, operand } => self.find_direct_name(operand),
            ExprKind::Identifier(name) => match self.lookup(name) {
                Some(
                    Symbol::Variable(..)
                    | Symbol::Local(..)
                    | Symbol::Reference(..)
                    | Symbol::Global(_),
                ) => None,
                _ => Some(name),
            },
            _ => None,
        }
    }

    /// gcc evaluates the pointer before the arguments.
    fn resolve_pointer<'t>(
        &mut self,
        callee: &Expr,
        site: Site<'t>,
    ) -> LowerResult<ResolvedCall<'t>> {
        let start = self.accesses.position();
        let Value { term, ty } = self.value(callee)?;
        let Some(signature) = ty.get_callee_signature().cloned() else {
            return Err(error(
                callee.span,
                format!("`{}` is not a function", get_callee_name(callee)),
            ));
        };
        let pointer = Value { term: self.code.spill(term, ty.carrier()), ty };
        Ok(ResolvedCall::new(site, Meaning::Indirect(pointer, start), signature))
    }

    /// Evaluates arguments from right to left, as gcc does, each converted for its parameter or
    /// promoted.
    pub(super) fn arguments(
        &mut self,
        arguments: &[Expr],
        parameters: &[Parameter],
        span: Span,
    ) -> LowerResult<Vec<Value>> {
        self.convert_arguments(arguments, parameters, span, true)
    }

    fn convert_arguments(
        &mut self,
        arguments: &[Expr],
        parameters: &[Parameter],
        span: Span,
        has_prototype: bool,
    ) -> LowerResult<Vec<Value>> {
        let (mut held, mut starts) = (Vec::new(), Vec::new());
        for (position, argument) in arguments.iter().enumerate().rev() {
            starts.push(self.accesses.position());
            let value = match parameters.get(position) {
                Some(Parameter { ty, extent, .. })
                    if !has_prototype
                        && *extent != Extent::Reference
                        && !self.is_argument_list(ty) =>
                {
                    self.pass_unconverted(argument, position, ty)?
                }
                parameter => self.argument(argument, parameter)?,
            };
            held.push((value, self.code.mark()));
        }
        let values =
            held.into_iter().rev().map(|(value, mark)| self.stabilize(mark, value)).collect();
        self.end_operands(span, &starts, Order::Certain);
        Ok(values)
    }

    fn argument(&mut self, argument: &Expr, parameter: Option<&Parameter>) -> LowerResult<Value> {
        match parameter {
            Some(Parameter { ty, .. }) if self.is_argument_list(ty) => {
                self.pass_argument_list(argument, ty)
            }
            Some(Parameter { ty, extent: Extent::Reference, .. }) => {
                self.bind_reference(argument, ty)
            }
            Some(Parameter { ty, .. }) => self.value_as(argument, ty),
            None => {
                let value = self.value(argument)?;
                if value.ty.is_extended() {
                    return Err(unsupported_error(argument.span, "passing a `long double`"));
                }
                self.record_pointer_cast(&value.ty, None);
                Ok(self.promote_argument(value))
            }
        }
    }

    /// The `argument` at `position` of a call with no prototype, for a parameter of the type `ty`. gcc
    /// only promotes it (C11 6.5.2.2p6), so no claim rests on a call that needs a conversion.
    #[inline(never)]
    fn pass_unconverted(
        &mut self,
        argument: &Expr,
        position: usize,
        ty: &Type,
    ) -> LowerResult<Value> {
        /// The System V ABI passes this many integers in registers.
        const REGISTER_COUNT: usize = 6;
        let value = self.value(argument)?;
        let is_zero_extended = position < REGISTER_COUNT
            && value.term.as_int().is_some_and(|constant| u32::try_from(constant).is_ok());
        let is_received = match (value.ty.carrier(), ty.carrier()) {
            (Scalar::Float(_), Scalar::Float(_)) => true,
            (Scalar::Float(_), _) | (_, Scalar::Float(_)) => false,
            (_, Scalar::Int(IntType::BOOL)) => value.ty.carrier() == ty.carrier(),
            (passed, expected) => {
                passed.size().next_power_of_two().max(4) >= expected.size() || is_zero_extended
            }
        };
        self.require(Term::int(is_received), lockstep_ir::Unspecified::ArgumentType);
        self.coerce(value, ty, argument.span)
    }

    /// The address that a `T &x` parameter, of type `pointer`, receives.
    fn bind_reference(&mut self, argument: &Expr, pointer: &Type) -> LowerResult<Value> {
        let (span, referent) = (argument.span, pointer.target().unwrap_or(pointer));
        let address = match self.operand(argument, Use::Value)? {
            Operand::Lvalue(Lvalue { storage: StorageLocation::Memory(address), ty })
                if ty.is_compatible(referent) && (referent.is_const || !ty.is_const) =>
            {
                address
            }
            operand if referent.is_const => {
                let value = self.read(operand, span)?;
                let value = self.coerce(value, referent, span)?;
                self.materialize(value, span)?
            }
            _ => {
                let expected = self.quote(referent);
                return Err(error(
                    span,
                    format!("this reference needs a variable of type {expected}"),
                ));
            }
        };
        Ok(self.shallow(Value::new(address, pointer.clone())))
    }

    /// Builds the call itself, with a result of type `result` if that is used.
    pub(super) fn invoke(
        &mut self,
        callee: Callee,
        values: Vec<Value>,
        result: &Type,
        site: Site<'_>,
    ) -> Value {
        self.accesses.note(Access::Call(callee, values.len()));
        for (index, Value { term, ty }) in values.iter().enumerate() {
            if let (Scalar::Pointer, Some(cell)) =
                (ty.carrier(), Cell::from_address(&term.expr, None))
            {
                self.accesses.note(Access::Argument(index, cell));
            }
        }
        let expected = (site.usage == Use::Value && !result.is_void()).then(|| result.carrier());
        let terms = values.into_iter().map(|value| value.term).collect();
        let term = self.at(site.span, |this| this.code.call(callee, terms, expected));
        term.map_or_else(Value::void, |term| Value::new(term, result.clone()))
    }

    #[inline(never)]
    pub(super) fn call_defined(
        &mut self,
        id: FunctionId,
        Signature { result, parameters, arity }: &Signature,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        if !result.is_void() {
            self.unit.records.size(result, site.span)?;
        }
        if *arity == Arity::Variadic {
            let unnamed = values.split_off(parameters.len());
            self.make_repeatable(&mut values);
            values.push(self.store_unnamed_arguments(unnamed, site.span)?);
        }
        if !matches!(result.kind, Kind::Struct(_)) {
            return Ok(self.invoke(Callee::Defined(id), values, result, site));
        }
        let receiver = Term::address(Object::Local(self.new_local(None, result, site.span)));
        values.push(Value::new(receiver.clone(), result.clone()));
        self.invoke(Callee::Defined(id), values, result, site);
        Ok(Value::new(receiver, result.clone()))
    }
}

impl<'t> ResolvedCall<'t> {
    pub(super) fn new(site: Site<'t>, meaning: Meaning, signature: Rc<Signature>) -> Self {
        Self {
            site,
            meaning,
            signature,
            declared_result: None,
            is_sign_only: false,
            has_prototype: true,
        }
    }
}

/// The identifier by which a message refers to `callee`.
fn get_callee_name(callee: &Expr) -> &str {
    match &callee.kind {
        ExprKind::Identifier(name) => name,
        ExprKind::Member { member, .. } | ExprKind::Arrow { member, .. } => &member.text,
        ExprKind::Unary { operand, .. }
        | ExprKind::Cast { operand, .. }
        | ExprKind::Index { base: operand, .. } => get_callee_name(operand),
        _ => "(expression)",
    }
}

fn check_count(site: Site<'_>, signature: &Signature) -> LowerResult<()> {
    let (given, expected) = (site.arguments.len(), signature.parameters.len());
    let is_exact = signature.arity == Arity::Exact;
    if given == expected || (given > expected && !is_exact) {
        return Ok(());
    }
    let takes = format!(
        "{}{}",
        if is_exact { "" } else { "at least " },
        format_count(expected, "argument")
    );
    Err(error(site.span, format!("`{}` takes {takes}, but is given {given}", site.name)))
}
