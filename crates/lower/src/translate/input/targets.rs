//! The arguments that `scanf` stores through.
//!
//! `scanf("%d", &n)` does not retain the address, so it is lowered to an assignment and `n` stays a
//! variable, about which the provers know more than about memory.

use lockstep_ir::format::until_zero;
use lockstep_ir::scan_format::{Destination, parse_directives};
use lockstep_ir::{Global, IntType, Scalar, VariableId};
use lockstep_syntax::ast::{Expr, ExprKind, UnaryOp};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::translate::Lowerer;
use crate::translate::call::Site;
use crate::translate::scope::{Scope, Symbol};
use crate::types::Type;

/// The `&name` arguments of the `scanf` calls in one function.
#[derive(Default)]
pub(in crate::translate) struct ScanTargets {
    /// The addresses of their syntax nodes.
    nodes: FxHashSet<*const Expr>,
    /// For each name, the types that are stored in it.
    stored_types: FxHashMap<String, Vec<Scalar>>,
}

impl ScanTargets {
    /// Records the targets of a call, if it is one of `scanf` with a literal format.
    pub(in crate::translate) fn record_call(
        &mut self,
        callee: &Expr,
        arguments: &[Expr],
        file: &Scope,
    ) {
        let ExprKind::Identifier(name) = &callee.kind else { return };
        let is_stdin = |stream: &Expr| matches!(&stream.kind, ExprKind::Identifier(name) if name == Global::STANDARD_INPUT);
        let (format, targets) = match (name.as_str(), arguments) {
            ("scanf", [format, targets @ ..]) | ("sscanf", [_, format, targets @ ..]) => {
                (format, targets)
            }
            ("fscanf", [stream, format, targets @ ..]) if is_stdin(stream) => (format, targets),
            _ => return,
        };
        let ExprKind::String(format) = &format.kind else { return };
        if matches!(file.names.get(name), Some(Symbol::Function(callable)) if callable.definition.is_some())
        {
            return;
        }
        let directives = parse_directives(until_zero(format)).unwrap_or_default();
        let destinations = directives.iter().filter_map(|directive| directive.get_destination());
        for (target, destination) in targets.iter().zip(destinations) {
            if let (Some(name), Destination::Scalar(ty)) = (get_addressed_name(target), destination)
            {
                self.nodes.insert(target);
                self.stored_types.entry(name.to_owned()).or_default().push(ty);
            }
        }
    }

    /// Whether `expr` is such an argument, and so does not by itself put its variable in memory.
    pub(in crate::translate) fn contains(&self, expr: &Expr) -> bool {
        self.nodes.contains(&std::ptr::from_ref(expr))
    }

    /// Whether a conversion of another type stores in `name`, which is declared as `ty`.
    pub(in crate::translate) fn has_mismatch(&self, name: &str, ty: Scalar) -> bool {
        self.stored_types.get(name).into_iter().flatten().any(|&stored| !is_assignable(stored, ty))
    }
}

/// Whether storing a `stored` in an object of type `declared` is an assignment with conversion.
pub(super) fn is_assignable(stored: Scalar, declared: Scalar) -> bool {
    match (stored, declared) {
        (Scalar::Int(IntType { bits, .. }), Scalar::Int(declared)) => bits == declared.bits,
        _ => stored == declared,
    }
}

fn get_addressed_name(argument: &Expr) -> Option<&str> {
    match &argument.kind {
        ExprKind::Unary { op: UnaryOp::AddressOf, operand } => match &operand.kind {
            ExprKind::Identifier(name) => Some(name),
            _ => None,
        },
        _ => None,
    }
}

/// For each argument of a call, the variable that it is the address of.
pub(super) type TargetVariables = Vec<Option<(VariableId, Type)>>;

impl Lowerer<'_, '_> {
    /// Returns the arguments of `site` that must be evaluated, and the variables among all of them.
    pub(super) fn split_scan_arguments(&self, site: Site<'_>) -> (Vec<Expr>, TargetVariables) {
        let get_variable = |argument: &Expr| match self.lookup(get_addressed_name(argument)?)? {
            Symbol::Variable(id, ty) if self.prepass.scan_targets.contains(argument) => {
                Some((*id, ty.clone()))
            }
            _ => None,
        };
        let variables: TargetVariables = site.arguments.iter().map(get_variable).collect();
        let evaluated = site.arguments.iter().zip(&variables).filter(|pair| pair.1.is_none());
        (evaluated.map(|pair| pair.0.clone()).collect(), variables)
    }
}
