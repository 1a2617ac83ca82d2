//! Checks C and builds its IR, in one pass over each function.
//!
//! All file-scope declarations are read first, so a body sees every signature and the final type of
//! every global. A constant expression is an ordinary one that folds to a constant, so there is no
//! second evaluator that could disagree with the first.

mod address;
mod assignment;
mod attribute;
mod bit_field;
mod call;
mod checks;
mod cleanup;
mod condition;
mod conversion;
mod declaration;
mod erased_function;
mod expression;
mod extended;
mod external;
mod file;
mod function;
mod function_pointer;
mod generic;
mod initializer;
mod input;
mod intrinsic;
mod jump;
mod local;
mod lvalue;
mod math;
mod opaque;
mod operator;
mod prepass;
mod record;
mod redefinition;
mod scope;
mod sequencing;
mod specifier;
mod standard;
mod statement;
mod static_cells;
mod variadic;
mod volatile;

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_ir::{FunctionId, GlobalId, IntType, Location, Op, Origin, VariableId};
use lockstep_syntax::ast::Expr;
use lockstep_syntax::{Diagnostic, Span};

pub(crate) use self::expression::library_global;
pub(crate) use self::file::translate;
pub(crate) use self::function::{add_assumption, check_assumption};
pub(crate) use self::function_pointer::FunctionPointers;
pub(crate) use self::input::{InputModel, InputState};
use self::jump::Jumps;
pub(crate) use self::opaque::define_opaque;
use self::prepass::Prepass;
pub(crate) use self::scope::Scope;
#[cfg(test)]
pub(crate) use self::standard::lower_library_function;
use crate::diagnostic::{LowerResult, error, locate};
use crate::graph::Builder;
use crate::order::Accesses;
use crate::term::Term;
use crate::types::{Kind, Type};
use crate::unit::Unit;

/// The state of lowering one function, or the declarations at file scope.
struct Lowerer<'u, 'a> {
    unit: &'u mut Unit<'a>,
    code: Builder,
    /// `None` at file scope.
    function: Option<FunctionId>,
    origin: Origin,
    result: Type,
    result_pointer: Option<VariableId>,
    /// In a variadic function, the parameter that points at the unnamed arguments.
    unnamed_arguments: Option<VariableId>,
    /// The open block scopes, innermost last.
    scopes: Vec<scope::Block>,
    prepass: Prepass,
    jumps: Jumps,
    /// The values of `const` variables with constant initialisers.
    constants: BTreeMap<VariableId, Term>,
    /// Whether C asks for a constant here, so that `constants` stand for their variables.
    requires_constant: bool,
    /// Whether this is a parameter list, where a length that is not constant is not evaluated.
    in_prototype: bool,
    /// The global whose initialiser is being evaluated.
    initialized_global: Option<GlobalId>,
    has_assume: bool,
    /// How often a pointer to a struct with padding has lost its type.
    padding_casts: u32,
    /// How often a `long double` has been converted to another type.
    narrowing_count: u32,
    accesses: Accesses,
    calls: Vec<FunctionId>,
    warnings: Vec<Diagnostic>,
}

/// The result of an expression. A struct's term is its address, and a `void` one's is zero.
#[derive(Clone)]
struct Value {
    term: Term,
    ty: Type,
}

/// What becomes of an expression's result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Value,
    /// It is thrown away, so the expression may give `void` instead.
    Effect,
}

impl Value {
    fn new(term: Term, ty: impl Into<Type>) -> Self {
        Self {
            term,
            ty: Type { is_const: false, is_volatile: false, is_restrict: false, ..ty.into() },
        }
    }

    fn int(term: Term) -> Self {
        Self::new(term, IntType::INT)
    }

    fn void() -> Self {
        Self::new(Term::int(0), Kind::Void)
    }
}

impl<'u, 'a> Lowerer<'u, 'a> {
    fn new(unit: &'u mut Unit<'a>, function: Option<FunctionId>, origin: Origin) -> Self {
        Self {
            code: Builder::new(unit.program.unbounded),
            unit,
            function,
            origin,
            result: Kind::Void.into(),
            result_pointer: None,
            unnamed_arguments: None,
            scopes: Vec::new(),
            prepass: Prepass::default(),
            jumps: Jumps::default(),
            constants: BTreeMap::new(),
            requires_constant: false,
            in_prototype: false,
            initialized_global: None,
            has_assume: false,
            padding_casts: 0,
            narrowing_count: 0,
            accesses: Accesses::default(),
            calls: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn locate(&self, span: Span) -> Location {
        match self.origin {
            Origin::Source => locate(self.unit.lines, span),
            _ => Location::default(),
        }
    }

    /// Attributes the code that follows to `span`.
    fn move_to(&mut self, span: Span) {
        self.code.location = self.locate(span);
    }

    fn start_statement(&mut self, span: Span) {
        self.move_to(span);
        self.code.emit(Op::Statement);
    }

    /// Attributes what `build` makes to `span`, and what follows to the enclosing location again.
    fn at<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.code.location;
        self.move_to(span);
        let built = build(self);
        self.code.location = outer;
        built
    }

    /// Checks something that is never evaluated, by building it where control cannot reach.
    fn unevaluated<T>(
        &mut self,
        build: impl FnOnce(&mut Self) -> LowerResult<T>,
    ) -> LowerResult<T> {
        let (block, position) = (self.code.suspend(), self.accesses.position());
        let built = build(self);
        self.code.switch_to(block);
        self.accesses.forget(position);
        built
    }

    /// The value of an expression where C would like a constant.
    fn folded(&mut self, expr: &Expr) -> LowerResult<Value> {
        let outer = std::mem::replace(&mut self.requires_constant, true);
        let value = self.value(expr);
        self.requires_constant = outer;
        value
    }

    /// The value of an integer constant expression. `what` is its role, for the error.
    fn integer_constant(&mut self, expr: &Expr, what: &str) -> LowerResult<IBig> {
        self.typed_integer_constant(expr, what).map(|(value, _)| value)
    }

    /// The value and the type of an integer constant expression.
    fn typed_integer_constant(&mut self, expr: &Expr, what: &str) -> LowerResult<(IBig, IntType)> {
        self.unevaluated(|this| {
            let start = this.code.mark();
            let value = this.folded(expr)?;
            match (value.term.as_int(), value.ty.kind) {
                (Some(constant), Kind::Int(ty)) if this.code.is_at(start) => {
                    Ok((constant.clone(), ty))
                }
                _ => Err(error(expr.span, format!("{what} must be an integer constant"))),
            }
        })
    }

    /// A type in backticks, for messages.
    fn quote(&self, ty: &Type) -> String {
        format!("`{}`", self.unit.records.format_type(ty))
    }
}
