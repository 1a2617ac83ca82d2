//! A whole file: its declarations and signatures first, then its bodies.

use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{FunctionId, IntType, Origin};
use lockstep_syntax::Diagnostic;
use lockstep_syntax::ast::{
    Attribute, Body, Declaration, FunctionDefinition, InvalidItem, Item, Name,
};

use super::prepass::{self, Node};
use super::scope::{Symbol, Tag};
use super::{Lowerer, attribute, function};
use crate::diagnostic::{LowerResult, SharedDiagnostic, error, locate, unsupported_error};
use crate::types::{Arity, Kind, Length, Signature, Type};
use crate::unit::Unit;

/// Lowers the file of `unit`, which must be discarded if its budget is exhausted.
pub(crate) fn translate(unit: &mut Unit<'_>) -> Result<(), Exhausted> {
    let tree = unit.tree;
    let mut file = Lowerer::new(unit, None, Origin::Source);
    for name in file.unit.inferred_constants {
        let id =
            file.unit.add_global(name, Type::from(IntType::INT).into_const(), Default::default());
        file.unit.file_scope.names.insert(name.clone(), Symbol::Global(id));
    }
    let mut definitions = Vec::new();
    for (position, item) in tree.items.iter().enumerate() {
        file.unit.budget.consume_steps(1)?;
        match item {
            Item::Declaration(declaration) => file.file_declaration(declaration),
            Item::Function(definition) => {
                definitions.extend(file.function_head(definition, position).zip(Some(definition)));
            }
            Item::Invalid(invalid) => file.invalid_item(invalid),
            // One that cannot be evaluated is about something rejected, which no entry may use.
            Item::StaticAssert(assertion) => {
                if let Ok(Some(failure)) = file.static_assert_failure(assertion) {
                    file.unit.diagnostics.push(Diagnostic::clone(&failure));
                }
            }
        }
    }
    let warnings = file.warnings;
    unit.diagnostics.extend(warnings);
    unit.file_record_count = unit.records.count_records();
    complete_tentative_definitions(unit);
    // A call of an exported function may mean a built-in.
    crate::linkage::mark_exports(unit);

    for (id, definition) in definitions {
        let lowered = match (unit.functions[id].diagnostic.clone(), &definition.body) {
            (Some(diagnostic), _) => Err(diagnostic),
            (None, Body::Invalid(body)) => Err(Rc::new(body.diagnostic.clone())),
            (None, Body::Block(body)) => function::lower(unit, id, definition, body),
        };
        unit.budget.check()?;
        if let Err(diagnostic) = lowered {
            let names = match &definition.body {
                Body::Block(body) => prepass::mentions(Node::Block(body)),
                Body::Invalid(body) => body.mentions.iter().map(|name| name.text.clone()).collect(),
            };
            unit.make_unreadable(id, diagnostic);
            unit.functions[id].calls = defined_among(unit, &names);
            unit.obscured.extend(names);
        }
    }
    super::function_pointer::define_dispatchers(unit);
    for item in &tree.items {
        if let Item::Invalid(InvalidItem { text, declares, is_function: true, .. }) = item {
            let texts =
                |names: &[Name]| names.iter().map(|name| name.text.clone()).collect::<Vec<_>>();
            for id in defined_among(unit, &texts(declares)) {
                unit.functions[id].calls = defined_among(unit, &texts(&text.mentions));
            }
        }
    }
    // An exhausted budget has made items unreadable that are not.
    let budget = std::mem::replace(&mut unit.budget, Budget::new(u64::MAX));
    budget.check()
}

fn defined_among(unit: &Unit<'_>, names: &[String]) -> Vec<FunctionId> {
    names.iter().filter_map(|name| unit.defined.get(name).copied()).collect()
}

/// C11 6.9.2: a global that is defined with no initialiser needs a size by the end of the file.
fn complete_tentative_definitions(unit: &mut Unit<'_>) {
    for (id, global) in unit.program.globals.iter().filter(|(_, global)| global.initial.is_some()) {
        let facts = &mut unit.globals[id];
        if let Kind::Array(element, Length::Unknown) = &facts.ty.kind {
            facts.ty = Type::clone(element).array_of(Length::Fixed(1));
        }
        if let Err(diagnostic) = unit.records.size(&facts.ty, facts.span) {
            let diagnostic = facts.diagnostic.get_or_insert(diagnostic).clone();
            unit.file_scope.names.insert(global.name.clone(), Symbol::Unsupported(diagnostic));
        }
    }
}

impl Lowerer<'_, '_> {
    fn file_declaration(&mut self, declaration: &Declaration) {
        let base = self.base_type(&declaration.specifiers);
        for declared in &declaration.declarators {
            let outcome =
                base.clone().and_then(|base| self.declarator(declaration, declared, base));
            if let (Err(diagnostic), Some(name)) = (outcome, &declared.declarator.name) {
                self.reject_name(name, &diagnostic);
                let initializer = declared.initializer.iter().map(Node::from);
                self.unit.obscured.extend(initializer.flat_map(prepass::mentions));
            }
            self.reject_constructor(attribute::of(&declaration.specifiers, &declared.declarator));
        }
        if let (Err(diagnostic), true) = (base, declaration.declarators.is_empty()) {
            self.unit.diagnostics.push(Diagnostic::clone(&diagnostic));
        }
    }

    /// Makes every use of a file-scope name raise `diagnostic`.
    fn reject_name(&mut self, name: &Name, diagnostic: &SharedDiagnostic) {
        let unsupported = Symbol::Unsupported(diagnostic.clone());
        if let Some(Symbol::Global(id)) =
            self.innermost().names.insert(name.text.clone(), unsupported)
        {
            self.unit.globals[id].diagnostic = Some(diagnostic.clone());
        }
        if let Some(&id) = self.unit.defined.get(&name.text) {
            self.unit.make_unreadable(id, diagnostic.clone());
        }
    }

    /// Such a function runs though nothing calls it, so it invalidates the whole file.
    fn reject_constructor<'t>(&mut self, mut attributes: impl Iterator<Item = &'t Attribute>) {
        if let Some(found) =
            attributes.find(|attribute| matches!(&*attribute.text, "constructor" | "destructor"))
        {
            let diagnostic =
                unsupported_error(found.span, &format!("the attribute `{}`", found.text));
            self.unit.diagnostics.push(Diagnostic::clone(&diagnostic));
        }
    }

    fn invalid_item(&mut self, InvalidItem { text, declares, tags, is_function }: &InvalidItem) {
        self.unit.obscured.extend(text.mentions.iter().map(|name| name.text.clone()));
        let diagnostic = Rc::new(text.diagnostic.clone());
        for name in declares {
            if *is_function {
                self.add_definition(name, text.span);
            }
            self.reject_name(name, &diagnostic);
        }
        for tag in tags {
            match self
                .innermost()
                .tags
                .insert(tag.text.clone(), Tag::Unsupported(diagnostic.clone()))
            {
                Some(Tag::Record(_, id)) if !self.unit.records.is_defined(id) => {
                    self.unit.records.define(id, Err(diagnostic.clone()))
                }
                _ => {}
            }
        }
        if declares.is_empty() && tags.is_empty() {
            self.unit.diagnostics.push(text.diagnostic.clone());
        }
    }

    /// Gives a definition its id, unless the name has one already.
    fn add_definition(&mut self, name: &Name, span: lockstep_syntax::Span) -> Option<FunctionId> {
        if self.unit.defined.contains_key(&name.text) {
            return None;
        }
        let id = self.unit.add_function(&name.text, Origin::Source);
        self.unit.defined.insert(name.text.clone(), id);
        self.unit.program.functions[id].location = locate(self.unit.lines, span);
        self.unit.functions[id].span = name.span;
        Some(id)
    }

    fn function_head(
        &mut self,
        definition: &FunctionDefinition,
        item: usize,
    ) -> Option<FunctionId> {
        let FunctionDefinition { specifiers, declarator, span, .. } = definition;
        let name = declarator.name.as_ref()?;
        self.reject_constructor(attribute::of(specifiers, declarator));
        let Some(id) = self.add_definition(name, *span) else {
            self.reject_name(name, &error(name.span, format!("`{}` is defined twice", name.text)));
            return None;
        };
        self.unit.functions[id].item = item;
        let declared = self.signature_of(definition).and_then(|signature| {
            self.unit.functions[id].signature = Some(self.add_unnamed_arguments(&signature));
            self.declare_function(
                name,
                signature,
                attribute::of(specifiers, declarator),
                Some(id),
                !definition.is_old_style,
            )
        });
        if let Err(diagnostic) = declared {
            self.reject_name(name, &diagnostic);
        }
        Some(id)
    }

    pub(super) fn signature_of(
        &mut self,
        definition: &FunctionDefinition,
    ) -> LowerResult<Rc<Signature>> {
        let FunctionDefinition { specifiers, declarator, .. } = definition;
        let base = self.base_type(specifiers)?;
        let Kind::Function(signature) =
            self.derive(base, &declarator.derived, declarator.span)?.kind
        else {
            return Err(error(declarator.span, "only a function can have a body"));
        };
        if signature.arity == Arity::Variadic {
            return Ok(signature);
        }
        Ok(Rc::new(Signature { arity: Arity::Exact, ..Rc::unwrap_or_clone(signature) }))
    }
}
