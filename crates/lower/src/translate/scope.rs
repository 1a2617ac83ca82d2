//! What names mean (C11 6.2.1).

use std::rc::Rc;

use lockstep_ir::{FunctionId, GlobalId, IntType, LocalId, Origin, Purity, StructId, VariableId};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Name, RecordKind};
use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::diagnostic::{LowerResult, SharedDiagnostic, error};
use crate::graph::RegionId;
use crate::types::{Signature, Type};

#[derive(Default)]
pub(crate) struct Scope {
    pub(super) names: FxHashMap<String, Symbol>,
    pub(super) tags: FxHashMap<String, Tag>,
}

/// A scope inside a function.
pub(super) struct Block {
    scope: Scope,
    pub(super) span: Span,
    /// The region that owns its objects of a fixed size.
    pub(super) region: RegionId,
    outer_region: RegionId,
}

#[derive(Clone)]
pub(super) enum Symbol {
    Typedef(Type),
    Enumerator(i128, IntType),
    Variable(VariableId, Type),
    Local(LocalId, Type),
    /// A `T &x` parameter: the variable holds the address of the `T`.
    Reference(VariableId, Type),
    Global(GlobalId),
    Function(Callable),
    /// Its declaration has this error, and so has every use.
    Unsupported(SharedDiagnostic),
}

/// All that the declarations of a function say.
#[derive(Clone)]
pub(super) struct Callable {
    pub(super) signature: Rc<Signature>,
    pub(super) definition: Option<FunctionId>,
    pub(super) purity: Purity,
    pub(super) returns: bool,
    /// The zero-based indices of the parameters that some declaration marks `nonnull`.
    pub(super) nonnull: Vec<usize>,
    pub(super) returns_nonnull: bool,
    pub(super) returns_new_object: bool,
    /// Its name in its first declaration that has a prototype.
    pub(super) prototype: Option<Span>,
    /// Its name in its first declaration.
    pub(super) span: Span,
}

#[derive(Clone)]
pub(super) enum Tag {
    Record(RecordKind, StructId),
    Enum(Type),
    /// Its definition could not be read.
    Unsupported(SharedDiagnostic),
}

impl Scope {
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// Why nothing can use this name, if its declaration is rejected.
    pub(crate) fn get_diagnostic(&self, name: &str) -> Option<&SharedDiagnostic> {
        match self.names.get(name)? {
            Symbol::Unsupported(diagnostic) => Some(diagnostic),
            _ => None,
        }
    }
}

impl Lowerer<'_, '_> {
    /// Runs `build` in a new block scope, and ends the lives of its objects.
    pub(super) fn scoped<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> T {
        self.open_scope(span);
        let built = build(self);
        self.close_scope();
        built
    }

    fn open_scope(&mut self, span: Span) {
        let outer_region = self.code.region();
        // A `goto` may skip declarations, so all the block's objects must begin as it is entered.
        let region = if self.prepass.has_goto {
            let start = self.code.new_block();
            let jump = self.code.emit_jump(start);
            self.code.switch_to(start);
            let region = self.code.open_region();
            self.jumps.defer(jump, region, span);
            region
        } else {
            self.code.open_region()
        };
        self.scopes.push(Block { scope: Scope::default(), span, region, outer_region });
    }

    fn close_scope(&mut self) {
        if let Some(block) = self.scopes.pop() {
            self.at(last_character(block.span), |this| this.code.close_regions(block.outer_region));
        }
    }

    /// Opens the scope of a function's parameters and body, whose objects live as long as the call.
    pub(super) fn open_function_scope(&mut self, span: Span) {
        let region = self.code.region();
        self.scopes.push(Block { scope: Scope::default(), span, region, outer_region: region });
    }

    pub(super) fn innermost(&mut self) -> &mut Scope {
        self.scopes.last_mut().map_or(&mut self.unit.file_scope, |block| &mut block.scope)
    }

    /// The scopes that are visible, innermost first.
    fn visible(&self) -> impl Iterator<Item = &Scope> {
        let file = (self.origin != Origin::Library).then_some(&self.unit.file_scope);
        self.scopes.iter().rev().map(|block| &block.scope).chain(file)
    }

    pub(super) fn lookup(&self, name: &str) -> Option<&Symbol> {
        self.visible().find_map(|scope| scope.names.get(name))
    }

    pub(super) fn lookup_tag(&self, name: &str) -> Option<&Tag> {
        self.visible().find_map(|scope| scope.tags.get(name))
    }

    /// Whether a use comes before the only declarations of its name, the first being `declared`.
    pub(super) fn is_premature(&self, name: &str, used: Span, declared: Span) -> bool {
        self.origin == Origin::Source
            && used.end <= declared.start
            && !self.scopes.iter().any(|block| block.scope.names.contains_key(name))
    }

    pub(super) fn declare(&mut self, name: &Name, symbol: Symbol) -> LowerResult<()> {
        let names = &mut self.innermost().names;
        let may_repeat = match (names.get(&name.text), &symbol) {
            (None, _) | (Some(Symbol::Function(_)), Symbol::Function(_)) => true,
            (Some(Symbol::Typedef(earlier)), Symbol::Typedef(ty)) => earlier.is_compatible(ty),
            (Some(Symbol::Global(earlier)), Symbol::Global(id)) => earlier == id,
            _ => false,
        };
        if !may_repeat {
            return Err(redeclared(name, names.get(&name.text)));
        }
        names.insert(name.text.clone(), symbol);
        Ok(())
    }
}

pub(super) fn redeclared(name: &Name, earlier: Option<&Symbol>) -> SharedDiagnostic {
    match earlier {
        Some(Symbol::Unsupported(diagnostic)) => diagnostic.clone(),
        _ => error(name.span, format!("`{}` is already declared", name.text)),
    }
}

pub(super) fn last_character(span: Span) -> Span {
    Span { start: span.end.saturating_sub(1).max(span.start), end: span.end }
}
