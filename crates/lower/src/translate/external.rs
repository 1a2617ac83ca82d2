//! Calls of functions outside the file: the user's, and those of libc that read the world.

use std::rc::Rc;

use lockstep_ir::{
    Callee, Comparison, Exit, External, ExternalId, ExternalKind, Fault, IntType, Object, Op,
    Purity, Scalar,
};

use super::call::Site;
use super::scope::{Callable, Symbol};
use super::{Lowerer, Use, Value, library_global};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::library::{self, Treatment};
use crate::order::{Access, Cell};
use crate::term::Term;
use crate::types::{Arity, Kind, Parameter, Signature, Type};

impl Lowerer<'_, '_> {
    #[inline(never)]
    pub(super) fn call_external(
        &mut self,
        callable: &Callable,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let Signature { result, parameters, .. } = &*callable.signature;
        let types = || values.iter().map(|value| &value.ty).chain([result]);
        for ty in types() {
            match &ty.kind {
                Kind::Unsupported(diagnostic) => return Err(diagnostic.clone()),
                Kind::Int(ty) if ty.is_wide() => {
                    return Err(unsupported_error(
                        site.span,
                        "passing an `__int128` to or from an external function",
                    ));
                }
                _ => {}
            }
        }
        if types().any(|ty| matches!(ty.kind, Kind::Struct(_))) {
            return self.call_external_by_value(callable, values, site);
        }
        if values.iter().any(|value| self.is_argument_list(&value.ty)) {
            self.require(Term::int(0), lockstep_ir::Unspecified::ArgumentList);
        }
        let agreed_count = self.unit.context.agreed_parameter_counts.get(site.name).copied();
        let parameters = &parameters[..agreed_count.unwrap_or(usize::MAX).min(parameters.len())];
        for value in values.iter_mut().skip(parameters.len()) {
            if let Kind::Int(IntType::LONG) = value.ty.kind {
                *value = self.convert(value.clone(), &IntType::SIZE.into());
            }
        }
        let purity = match callable.purity {
            Purity::Observed if self.unit.pure.iter().any(|pure| pure == site.name) => Purity::Pure,
            purity => purity,
        };
        let id = self.declare_external(site.name, (result, parameters), purity, false);
        self.unit.program.externals[id].returns_new_object |= callable.returns_new_object;
        self.at(site.span, |this| this.check_nonnull(&mut values, &callable.nonnull));
        let mut value = [self.invoke(Callee::External(id), values, result, site)];
        if callable.returns_nonnull {
            self.at(site.span, |this| this.check_nonnull(&mut value, &[0]));
        }
        let [value] = value;
        if !callable.returns {
            self.unit.usage.noreturn_externals.insert(site.name.to_owned());
            let exit = if self.unit.context.returning_externals.contains(site.name) {
                Exit::Fault(Fault::Unreachable)
            } else {
                Exit::Terminate(Term::int(1).expr)
            };
            self.at(site.span, |this| this.code.exit(exit));
        }
        Ok(value)
    }

    /// Calls an external function that takes or returns a struct, as an [`ExternalKind::ByValue`].
    fn call_external_by_value(
        &mut self,
        callable: &Callable,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let mut signature = Signature::clone(&callable.signature);
        if signature.arity != Arity::Exact
            || values.len() >= u32::BITS as usize
            || callable.purity != Purity::Observed
            || self.unit.pure.iter().any(|pure| pure == site.name)
        {
            let construct = "passing a struct by value to or from an external function that is pure, variadic or has no prototype";
            return Err(unsupported_error(site.span, construct));
        }
        let mut parameter_mask = 0;
        for (index, (value, parameter)) in
            values.iter_mut().zip(&mut signature.parameters).enumerate()
        {
            if let Kind::Struct(_) = value.ty.kind {
                parameter.ty = value.ty.clone().into_const().pointer_to();
                *value =
                    Value::new(self.materialize(value.clone(), site.span)?, parameter.ty.clone());
                parameter_mask |= 1 << index;
            }
        }
        let mut result = None;
        if let Kind::Struct(_) = signature.result.kind {
            let ty = std::mem::replace(&mut signature.result, Kind::Void.into());
            let size = Term::int(self.unit.records.size(&ty, site.span)?).expr;
            let receiver = Term::address(Object::Local(self.new_local(None, &ty, site.span)));
            self.code.emit(Op::Fill { to: receiver.expr.clone(), byte: Term::int(0).expr, size });
            signature.parameters.push(ty.clone().pointer_to().into());
            values.push(Value::new(receiver.clone(), ty.clone().pointer_to()));
            result = Some(Value::new(receiver, ty));
        }
        let value = self.call_external(
            &Callable { signature: signature.into(), ..callable.clone() },
            values,
            site,
        )?;
        let id = self.unit.externals[site.name];
        self.unit.program.externals[id].kind =
            ExternalKind::ByValue { parameter_mask, has_result: result.is_some() };
        // The function must not keep the address of the value that the caller goes on with.
        result.map_or(Ok(value), |result| self.snapshot(result, site.span))
    }

    /// Calls a function of `library/unmodelled.h`, or one that prints to a file.
    #[inline(never)]
    pub(super) fn call_unmodelled(
        &mut self,
        signature: &Rc<Signature>,
        values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let types: Vec<_> =
            signature.parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        self.unit.usage.has_system_call |=
            library::find(site.name).is_some_and(|entry| entry.treatment == Treatment::Unmodelled);
        self.declare_special(site.name, ExternalKind::Unmodelled, &signature.result, &types);
        self.call_external(&Callable::new(signature.clone(), site.span), values, site)
    }

    /// Calls a function of `library/external.h`, and narrows its result to what glibc can give.
    #[inline(never)]
    pub(super) fn call_library_external(
        &mut self,
        signature: &Signature,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        self.at(site.span, |this| this.check_nonnull(&mut values, get_nonnull_indices(site.name)));
        match site.name {
            "time" => return Ok(self.read_time(signature, values.remove(0), site)),
            "perror" => {
                self.unit.usage.names_errno = true;
                let errno = Term::address(Object::Global(library_global(self.unit, "errno")));
                values.push(Value::int(self.code.load(Scalar::Int(IntType::INT), errno)));
            }
            _ => {}
        }
        Ok(self.invoke_library(signature, values, site))
    }

    pub(super) fn invoke_library(
        &mut self,
        signature: &Signature,
        values: Vec<Value>,
        site: Site<'_>,
    ) -> Value {
        let is_query = site.name == "getenv" || site.name == "isatty" && !self.may_set_errno();
        let purity = if is_query { Purity::Pure } else { Purity::Observed };
        let id = self.declare_external(
            site.name,
            (&signature.result, &signature.parameters),
            purity,
            true,
        );
        let value = self.invoke(Callee::External(id), values, &signature.result, site);
        if let (Kind::Int(ty), Some((min, max))) = (&value.ty.kind, get_result_range(site.name)) {
            for (comparison, bound) in
                [(Comparison::GreaterOrEqual, min), (Comparison::LessOrEqual, max)]
            {
                let holds =
                    value.term.clone().compare(comparison, Scalar::Int(*ty), Term::int(bound));
                self.code.emit(Op::Assume(holds.expr));
            }
        }
        value
    }

    /// `time(target)` is `time(NULL)`, and a store of its result unless `target` is null.
    fn read_time(&mut self, signature: &Signature, target: Value, site: Site<'_>) -> Value {
        let address = self.code.repeatable(target.term, Scalar::Pointer);
        let null = Value::new(Term::null(), target.ty);
        let mut now =
            self.invoke_library(signature, vec![null], Site { usage: Use::Value, ..site });
        now.term = self.code.repeatable(now.term, now.ty.carrier());
        let (store, next) = (self.code.new_block(), self.code.new_block());
        self.code.branch(address.clone().same_pointer(Term::null()), next, store);
        self.code.switch_to(store);
        let size = now.ty.carrier().size();
        Cell::from_address(&address.expr, None)
            .into_iter()
            .for_each(|cell| self.accesses.note(Access::Write(cell)));
        self.at(site.span, |this| this.write_memory(address, now.clone(), size));
        self.code.fall_into(next);
        now
    }

    /// Declares the function `name`, whose address is taken, if it is an external one.
    pub(super) fn declare_addressed_external(&mut self, name: &str) {
        if let Some(Symbol::Function(Callable { definition: None, signature, purity, .. })) =
            self.lookup(name).cloned()
            && !library::is_declared(name, Some(&signature))
            && !signature.passes_struct()
        {
            self.declare_external(name, (&signature.result, &signature.parameters), purity, false);
        }
    }

    /// Declares an external function that stands for a construct of the language.
    pub(super) fn declare_special(
        &mut self,
        name: &str,
        kind: ExternalKind,
        result: &Type,
        types: &[Type],
    ) -> ExternalId {
        let parameters: Vec<_> = types.iter().cloned().map(Parameter::from).collect();
        let purity = if kind == ExternalKind::Address { Purity::Const } else { Purity::Observed };
        let is_library = matches!(kind, ExternalKind::Address | ExternalKind::VolatileAccess);
        let id = self.declare_external(name, (result, &parameters), purity, is_library);
        self.unit.program.externals[id].kind = kind;
        id
    }

    fn declare_external(
        &mut self,
        name: &str,
        (result, parameters): (&Type, &[Parameter]),
        purity: Purity,
        is_library: bool,
    ) -> ExternalId {
        if let Some(&id) = self.unit.externals.get(name) {
            return id;
        }
        let records = &self.unit.records;
        let parameter = |Parameter { ty, .. }: &Parameter| {
            let is_writable =
                ty.target().is_some_and(|target| !target.is_const) && !ty.is_function_pointer();
            (records.lower_value(ty), is_writable && purity == Purity::Observed)
        };
        let id = self.unit.program.externals.push(External {
            name: name.to_owned(),
            result: (!result.is_void()).then(|| records.lower_value(result)),
            parameters: parameters.iter().map(parameter).collect(),
            purity,
            is_library,
            returns_new_object: false,
            kind: ExternalKind::Named,
        });
        self.unit.externals.insert(name.to_owned(), id);
        id
    }
}

/// The least and the greatest result of a function of `library/external.h`.
fn get_result_range(name: &str) -> Option<(i64, i64)> {
    Some(match name {
        "rand" | "random" => (0, i32::MAX.into()),
        "fgetc" | "ungetc" => (-1, u8::MAX.into()),
        "fclose" | "fflush" | "fseek" | "remove" | "rename" => (-1, 0),
        "isatty" | "feof" | "ferror" => (0, 1),
        "system" => (-1, u16::MAX.into()),
        "fscanf" => (-1, i32::MAX.into()),
        "time" | "clock" => (0, i64::MAX),
        "ftell" => (-1, i64::MAX),
        _ => return None,
    })
}

/// The arguments that a function of `library/external.h` always dereferences.
fn get_nonnull_indices(name: &str) -> &'static [usize] {
    match name {
        "getenv" | "fgetc" | "fclose" | "feof" | "ferror" | "fseek" | "ftell" | "rewind" => &[0],
        "fscanf" => &[0, 1],
        "ungetc" | "fopen" => &[1],
        "fgets" => &[0, 2],
        "fread" => &[3],
        _ => &[],
    }
}
