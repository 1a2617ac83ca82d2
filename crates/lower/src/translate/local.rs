//! Automatic variables and objects. A scalar is a variable unless its address is taken.

use lockstep_ir::{Local, LocalId, Object, Op, Role, Scalar, VariableId};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Initializer, InitializerList, Name, TypeName};

use super::Lowerer;
use super::lvalue::Lvalue;
use super::scope::Symbol;
use crate::diagnostic::{LowerResult, error};
use crate::term::Term;
use crate::types::{Kind, Length, Type};

impl Lowerer<'_, '_> {
    pub(super) fn declare_local(
        &mut self,
        name: &Name,
        ty: Type,
        initializer: Option<&Initializer>,
    ) -> LowerResult<()> {
        match ty.scalar() {
            Some(scalar) if !ty.is_volatile && !self.prepass.needs_memory(&name.text, scalar) => {
                self.declare_variable(name, ty, scalar, initializer)
            }
            _ if ty.is_variably_modified() && ty.fixed_element().is_some() => {
                self.declare_variable_length_array(name, ty, initializer)
            }
            _ => {
                let local = self.begin_local(Some(&name.text), &ty, name.span);
                self.code.locals[local].starts_uninitialised = initializer.is_none();
                self.declare(name, Symbol::Local(local, ty.clone()))?;
                let ty = match initializer {
                    Some(initializer) => self.local_initializer(local, &ty, initializer.into())?,
                    None => ty,
                };
                self.unit.records.size(&ty, name.span)?;
                self.innermost().names.insert(name.text.clone(), Symbol::Local(local, ty));
                Ok(())
            }
        }
    }

    fn declare_variable(
        &mut self,
        name: &Name,
        ty: Type,
        scalar: Scalar,
        initializer: Option<&Initializer>,
    ) -> LowerResult<()> {
        let variable = self.named_variable(name, &ty, scalar);
        self.declare(name, Symbol::Variable(variable, ty.clone()))?;
        self.code.own_variable(self.block_region(), variable);
        self.code.unset(variable);
        if let Some(initializer) = initializer {
            let value = self.scalar_initializer(&ty, initializer)?;
            if ty.is_const && value.term.is_constant() {
                self.constants.insert(variable, value.term.clone());
            }
            self.code.assign(variable, value.term);
        }
        Ok(())
    }

    fn declare_variable_length_array(
        &mut self,
        name: &Name,
        ty: Type,
        initializer: Option<&Initializer>,
    ) -> LowerResult<()> {
        if initializer.is_some() {
            return Err(error(name.span, "a variable-length array cannot have an initialiser"));
        }
        let size = self.size_of(&ty, name.span)?;
        let local = self.new_local(Some(&name.text), &ty, name.span);
        self.code.locals[local].starts_uninitialised = true;
        self.code.own_local(self.code.region(), local);
        self.code.emit(Op::Begin(local, Some(size.expr)));
        self.declare(name, Symbol::Local(local, ty))
    }

    pub(super) fn compound_literal(
        &mut self,
        name: &TypeName,
        list: &InitializerList,
    ) -> LowerResult<Lvalue> {
        let ty = self.type_name(name)?;
        if !matches!(ty.kind, Kind::Array(_, Length::Unknown)) {
            self.unit.records.size(&ty, name.span)?;
        }
        if self.function.is_none() {
            return self.define_static_literal(ty, list, name.span);
        }
        let local = self.begin_local(None, &ty, name.span);
        let ty = self.local_initializer(local, &ty, list.into())?;
        Ok(Lvalue::at(Term::address(Object::Local(local)), ty))
    }

    pub(super) fn named_variable(&mut self, name: &Name, ty: &Type, scalar: Scalar) -> VariableId {
        if ty.is_extended() {
            // Its encoding would mean nothing in a report.
            return self.code.new_temporary(scalar);
        }
        let role = Role::Named {
            ty: self.unit.records.lower_value(ty),
            scope: self.scope_from(name.span),
        };
        self.code.new_variable(&name.text, scalar, role)
    }

    /// An object that lives as long as the call.
    pub(super) fn new_local(&mut self, name: Option<&str>, ty: &Type, span: Span) -> LocalId {
        let (name, is_const) = (name.map(str::to_owned), ty.is_const);
        let (ty, scope) = (self.unit.records.lower(ty), self.scope_from(span));
        self.code.locals.push(Local {
            name,
            ty,
            scope,
            is_const,
            is_shared: false,
            starts_uninitialised: false,
        })
    }

    /// An object of a fixed size that lives until its block ends, and has no value here.
    fn begin_local(&mut self, name: Option<&str>, ty: &Type, span: Span) -> LocalId {
        let local = self.new_local(name, ty, span);
        self.code.own_local(self.block_region(), local);
        if self.scopes.len() > 1 || self.prepass.has_goto {
            self.code.emit(Op::Begin(local, None));
        }
        local
    }

    fn block_region(&self) -> crate::graph::RegionId {
        self.scopes.last().map_or(self.code.region(), |block| block.region)
    }

    fn scope_from(&self, declared: Span) -> lockstep_ir::Location {
        self.locate(self.rest_of_block(declared))
    }

    pub(super) fn rest_of_block(&self, declared: Span) -> Span {
        let end = self.scopes.last().map_or(0, |block| block.span.end);
        Span { start: declared.start, end: end.max(declared.end) }
    }
}
