//! Actions for declarations, declarators and initialisers.

use super::{Builder, Specifier, too_deep};
use crate::Diagnostic;
use crate::ast::*;
use crate::parser::scopes::Meaning;

impl Builder<'_> {
    /// Adds the declarator at `start` to a declaration, and brings its name into scope.
    pub(in crate::parser) fn declare(
        &self,
        mut declaration: Box<Declaration>,
        start: usize,
        declarator: Declarator,
    ) -> Box<Declaration> {
        let is_typedef = declaration.specifiers.storage == Some(Storage::Typedef);
        if let Some(name) = &declarator.name {
            self.scopes.declare(
                &name.text,
                if is_typedef { Meaning::Type } else { Meaning::Value },
                start,
            );
        }
        declaration.declarators.push(InitDeclarator { declarator, initializer: None });
        declaration
    }

    /// The `asm("name")` after a declarator, and the attributes after that.
    pub(in crate::parser) fn assembler_label(&self, start: usize, end: usize) -> Vec<Attribute> {
        let mut attributes = self.attributes.borrow_mut().claim(start, end);
        attributes.push(Attribute::new("asm", self.span(start, end)));
        attributes
    }

    pub(in crate::parser) fn derive(
        &self,
        mut declarator: Box<Declarator>,
        step: Derived,
    ) -> Box<Declarator> {
        declarator.derived.push(step);
        declarator
    }

    /// Finishes a declarator that is part of no other.
    pub(in crate::parser) fn declarator(
        &self,
        start: usize,
        mut declarator: Box<Declarator>,
        end: usize,
    ) -> Result<Box<Declarator>, Diagnostic> {
        declarator.span = self.span(start, end);
        // The list is flat, but the type that it stands for is not.
        if declarator.derived.len() > MAX_NESTING as usize {
            return Err(too_deep(declarator.span));
        }
        declarator.derived.reverse();
        declarator.attributes = self.attributes.borrow_mut().claim(start, end);
        Ok(declarator)
    }

    pub(in crate::parser) fn pointer(
        &self,
        modifiers: Vec<Specifier>,
    ) -> Result<Derived, Diagnostic> {
        self.qualifiers(&modifiers, &[]).map(Derived::Pointer)
    }

    pub(in crate::parser) fn array(
        &self,
        modifiers: Vec<Specifier>,
        length: Option<Box<Expr>>,
    ) -> Result<Derived, Diagnostic> {
        let is_static =
            modifiers.iter().any(|modifier| self.tokens[modifier.location()].text == "static");
        Ok(Derived::Array {
            length,
            is_static,
            qualifiers: self.qualifiers(&modifiers, &["static"])?,
        })
    }

    pub(in crate::parser) fn function(
        &self,
        start: usize,
        mut parameters: Parameters,
    ) -> Result<Derived, Diagnostic> {
        self.scopes.close(start);
        self.nest(start)?;
        if let [Parameter { specifiers: Specifiers { base: BaseType::Void, .. }, declarator, .. }] =
            &parameters.list[..]
            && declarator.name.is_none()
            && declarator.derived.is_empty()
            && !parameters.is_variadic
        {
            parameters.list.clear();
        }
        Ok(Derived::Function(parameters))
    }

    pub(in crate::parser) fn parameter(
        &self,
        start: usize,
        specifiers: Specifiers,
        declarator: Declarator,
    ) -> Parameter {
        if let Some(name) = &declarator.name {
            self.scopes.declare(&name.text, Meaning::Value, start);
        }
        Parameter { span: specifiers.span.to(declarator.span), specifiers, declarator }
    }

    pub(in crate::parser) fn type_name(
        &self,
        specifiers: Specifiers,
        declarator: Option<Declarator>,
    ) -> Box<TypeName> {
        let declarator =
            declarator.unwrap_or(Declarator { span: specifiers.span, ..Declarator::default() });
        Box::new(TypeName { span: specifiers.span.to(declarator.span), specifiers, declarator })
    }

    pub(in crate::parser) fn initializer_list(
        &self,
        start: usize,
        items: Vec<InitializerItem>,
        end: usize,
    ) -> Result<InitializerList, Diagnostic> {
        self.nest(start)?;
        Ok(InitializerList { items, span: self.span(start, end) })
    }

    pub(in crate::parser) fn static_assert(
        &self,
        start: usize,
        condition: Expr,
        message: Option<Expr>,
        end: usize,
    ) -> Result<Box<StaticAssert>, Diagnostic> {
        let message = match message {
            None => None,
            Some(Expr { kind: ExprKind::String(bytes), .. }) => {
                Some(String::from_utf8_lossy(&bytes).into_owned())
            }
            Some(other) => {
                return Err(Diagnostic::error(
                    other.span,
                    "expected the assertion's message, as a string",
                ));
            }
        };
        Ok(Box::new(StaticAssert { condition, message, span: self.span(start, end) }))
    }
}
