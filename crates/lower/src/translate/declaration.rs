//! Declarations (C11 6.7), and the things that outlive a call: functions, globals, static locals.

use std::rc::Rc;

use lockstep_ir::{FunctionId, Global, GlobalId, Object, Purity};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{
    Attribute, BaseType, Declaration, InitDeclarator, Initializer, InitializerList, Name,
    StaticAssert, Storage,
};

use super::attribute::{self, AttributeTarget};
use super::lvalue::Lvalue;
use super::scope::{Callable, Symbol, redeclared};
use super::{Lowerer, Value};
use crate::diagnostic::{LowerResult, SharedDiagnostic, error};
use crate::term::Term;
use crate::types::{Arity, Kind, Length, Signature, Type};

impl Lowerer<'_, '_> {
    pub(super) fn block_declaration(&mut self, declaration: &Declaration) -> LowerResult<()> {
        self.move_to(declaration.span);
        if let (BaseType::Record(record), []) =
            (&declaration.specifiers.base, &declaration.declarators[..])
        {
            self.hide_outer_tag(record);
        }
        let base = self.base_type(&declaration.specifiers)?;
        for declared in &declaration.declarators {
            self.declarator(declaration, declared, base.clone())?;
        }
        Ok(())
    }

    pub(super) fn declarator(
        &mut self,
        declaration: &Declaration,
        declared: &InitDeclarator,
        base: Type,
    ) -> LowerResult<()> {
        let (declarator, initializer) = (&declared.declarator, declared.initializer.as_ref());
        let Some(name) = &declarator.name else { return Ok(()) };
        let storage = declaration.specifiers.storage;
        let attributes = attribute::of(&declaration.specifiers, declarator);
        let file_level_error = attribute::find_file_level_error(attributes.clone());
        self.unit.diagnostics.extend(file_level_error.as_deref().cloned());
        let is_automatic = self.function.is_some()
            && matches!(storage, None | Some(Storage::Auto | Storage::Register));
        if let (true, Some(initializer)) = (is_automatic, initializer) {
            let own = declarator.span.to(super::initializer::span_of(initializer));
            self.start_statement(if declaration.declarators.len() == 1 {
                declaration.span
            } else {
                own
            });
        }
        let ty = self.derive(base, &declarator.derived, declarator.span)?;
        if ty.is_variably_modified() {
            self.code.open_sealed_region();
        }
        let is_object = storage != Some(Storage::Typedef) && !matches!(ty.kind, Kind::Function(_));
        if initializer.is_some() && !is_object {
            return Err(error(name.span, format!("`{}` cannot have an initialiser", name.text)));
        }
        if storage == Some(Storage::Typedef) {
            attribute::check(attributes, AttributeTarget::Layout)?;
            return self.declare(name, Symbol::Typedef(ty));
        }
        if let Kind::Function(signature) = ty.kind {
            let is_prototype = signature.arity != Arity::Unspecified;
            return self.declare_function(name, signature, attributes, None, is_prototype);
        }
        let is_cleanup = |attribute: &&Attribute| is_automatic && attribute.text == "cleanup";
        attribute::check(
            attributes.clone().filter(|attribute| !is_cleanup(attribute)),
            AttributeTarget::Object,
        )?;
        match storage {
            _ if let Some(cleanup) = attributes.filter(is_cleanup).last() => {
                self.declare_with_cleanup(name, ty, initializer, cleanup)
            }
            _ if is_automatic => {
                let extended = self.find_extended_type(&declaration.specifiers, declarator);
                let extended =
                    extended.filter(|ty| !self.prepass.needs_memory(&name.text, ty.carrier()));
                self.declare_local(name, extended.unwrap_or(ty), initializer)
            }
            Some(Storage::Static) if self.function.is_some() => {
                self.declare_static_local(name, ty, initializer)
            }
            _ => self.declare_global(name, ty, storage, initializer),
        }
    }

    /// Adds what one more declaration says to what the file knows of a function.
    pub(super) fn declare_function<'t>(
        &mut self,
        name: &Name,
        signature: Rc<Signature>,
        attributes: impl Iterator<Item = &'t Attribute> + Clone,
        definition: Option<FunctionId>,
        is_prototype: bool,
    ) -> LowerResult<()> {
        attribute::check(attributes.clone(), AttributeTarget::Object)?;
        let mut callable = match self.unit.file_scope.names.get(&name.text) {
            None => Callable::new(signature.clone(), name.span),
            Some(Symbol::Function(earlier)) => earlier.clone(),
            other => return Err(redeclared(name, other)),
        };
        if !callable.signature.result.is_compatible(&signature.result)
            || !callable.signature.takes_same(&signature, Type::is_compatible)
        {
            return Err(conflicting(name));
        }
        if definition.is_some() || callable.signature.arity == Arity::Unspecified {
            callable.signature = signature;
        }
        callable.definition = callable.definition.or(definition);
        callable.prototype = callable.prototype.or(is_prototype.then_some(name.span));
        for attribute in attributes {
            match attribute.text.as_str() {
                "const" => callable.purity = Purity::Const,
                "pure" if callable.purity == Purity::Observed => callable.purity = Purity::Pure,
                "noreturn" => callable.returns = false,
                "nonnull" => {
                    callable
                        .nonnull
                        .extend(attribute::get_nonnull_parameters(attribute, &callable.signature)?);
                    callable.nonnull.sort_unstable();
                    callable.nonnull.dedup();
                }
                "malloc" if attribute.arguments.is_empty() => callable.returns_new_object = true,
                "returns_nonnull" => callable.returns_nonnull = true,
                _ => {}
            }
        }
        self.unit.file_scope.names.insert(name.text.clone(), Symbol::Function(callable.clone()));
        self.declare(name, Symbol::Function(callable))
    }

    fn declare_global(
        &mut self,
        name: &Name,
        ty: Type,
        storage: Option<Storage>,
        initializer: Option<&Initializer>,
    ) -> LowerResult<()> {
        if let Kind::Unsupported(diagnostic) = &ty.fixed_element().unwrap_or(&ty).kind {
            return Err(diagnostic.clone());
        }
        if ty.is_variably_modified() || (self.function.is_some() && initializer.is_some()) {
            return Err(error(name.span, format!("`{}` cannot be `extern` here", name.text)));
        }
        let id = match self.unit.file_scope.names.get(&name.text) {
            None if storage == Some(Storage::Extern)
                && super::expression::is_library_global(&name.text) =>
            {
                return Ok(());
            }
            None => self.unit.add_global(&name.text, ty, name.span),
            Some(&Symbol::Global(id)) => {
                let earlier = &mut self.unit.globals[id].ty;
                if !earlier.is_compatible(&ty) || earlier.is_const != ty.is_const {
                    return Err(conflicting(name));
                }
                if matches!(earlier.kind, Kind::Array(_, Length::Unknown)) {
                    *earlier = ty;
                }
                id
            }
            other => return Err(redeclared(name, other)),
        };
        self.unit.file_scope.names.insert(name.text.clone(), Symbol::Global(id));
        self.declare(name, Symbol::Global(id))?;
        if initializer.is_some() && self.unit.globals[id].has_initializer {
            return Err(error(name.span, format!("`{}` is defined twice", name.text)));
        }
        if initializer.is_some() || storage != Some(Storage::Extern) {
            self.define_global(id, initializer)?;
        }
        Ok(())
    }

    fn declare_static_local(
        &mut self,
        name: &Name,
        ty: Type,
        initializer: Option<&Initializer>,
    ) -> LowerResult<()> {
        let id = self.unit.add_global(&name.text, ty, name.span);
        self.unit.program.globals[id].owner = self.function;
        self.unit.globals[id].scope = self.rest_of_block(name.span);
        let defined = self.declare(name, Symbol::Global(id)).and_then(|()| {
            self.define_global(id, initializer)?;
            self.unit.records.size(&self.unit.globals[id].ty, name.span).map(drop)
        });
        self.unit.globals[id].diagnostic = defined.clone().err();
        defined
    }

    /// A compound literal at file scope, which is a global. It is named after the one that it initialises,
    /// so that the versions' literals match.
    pub(super) fn define_static_literal(
        &mut self,
        ty: Type,
        list: &InitializerList,
        span: Span,
    ) -> LowerResult<Lvalue> {
        let globals = &self.unit.program.globals;
        let owner = self.initialized_global.map_or("", |id| &globals[id].name);
        let stem = format!("{}{owner}_", Global::LITERAL_PREFIX);
        let name = format!(
            "{stem}{}",
            globals.values().filter(|global| global.name.starts_with(&stem)).count() + 1
        );
        let id = self.unit.add_global(&name, ty, span);
        self.define_global(id, Some(&Initializer::List(list.clone())))?;
        Ok(Lvalue::at(Term::address(Object::Global(id)), self.unit.globals[id].ty.clone()))
    }

    fn define_global(
        &mut self,
        id: GlobalId,
        initializer: Option<&Initializer>,
    ) -> LowerResult<()> {
        self.unit.program.globals[id].initial.get_or_insert_default();
        let Some(initializer) = initializer else { return Ok(()) };
        let declared = self.unit.globals[id].ty.clone();
        let outer = self.initialized_global.replace(id);
        let initialized = self.static_initializer(&declared, initializer);
        self.initialized_global = outer;
        let (ty, cells) = initialized?;
        let facts = &mut self.unit.globals[id];
        if let (true, Some(scalar)) =
            (ty.is_const && !ty.is_volatile, ty.scalar().filter(|scalar| scalar.size() <= 8))
        {
            let first = cells.first().map(|(_, value)| value.term.clone());
            facts.constant = Some(first.unwrap_or_else(|| Term::zero(scalar)));
        }
        (facts.ty, facts.has_initializer) = (ty, true);
        let cell = |(offset, Value { term, ty })| lockstep_ir::InitialCell {
            offset,
            ty: ty.carrier(),
            value: term.expr,
        };
        self.unit.program.globals[id].initial = Some(cells.into_iter().map(cell).collect());
        Ok(())
    }

    pub(super) fn static_assert(&mut self, assertion: &StaticAssert) -> LowerResult<()> {
        self.static_assert_failure(assertion)?.map_or(Ok(()), Err)
    }

    pub(super) fn static_assert_failure(
        &mut self,
        StaticAssert { condition, message, span }: &StaticAssert,
    ) -> LowerResult<Option<SharedDiagnostic>> {
        let value = self.integer_constant(condition, "the condition of a static assertion")?;
        let reason = message.as_ref().map_or(String::new(), |message| format!(": {message}"));
        Ok(value.is_zero().then(|| error(*span, format!("this static assertion fails{reason}"))))
    }
}

impl Callable {
    /// A function of which nothing but the signature is known.
    pub(super) fn new(signature: Rc<Signature>, span: Span) -> Self {
        Self {
            signature,
            definition: None,
            purity: Purity::Observed,
            returns: true,
            nonnull: Vec::new(),
            returns_nonnull: false,
            returns_new_object: false,
            prototype: None,
            span,
        }
    }
}

fn conflicting(name: &Name) -> SharedDiagnostic {
    error(name.span, format!("`{}` was declared earlier with another type", name.text))
}
