//! A pass over the syntax tree that collects what must be known before it is lowered or if it cannot be.
//!
//! It goes by names alone, so a name that shadows another stands for both.

use lockstep_ir::{Extent, Scalar};
use lockstep_syntax::ast::{
    Block, Declaration, Derived, Expr, ExprKind, Initializer, InitializerList, Stmt, StmtKind,
    UnaryOp,
};
use rustc_hash::FxHashSet;

use super::input::ScanTargets;
use super::scope::{Scope, Symbol};

#[derive(Default)]
pub(super) struct Prepass {
    /// The names whose address is taken, which must live in memory.
    addressed: FxHashSet<String>,
    pub(super) scan_targets: ScanTargets,
    pub(super) has_goto: bool,
}

/// A piece of code to walk.
#[derive(Clone, Copy)]
pub(super) enum Node<'t> {
    Block(&'t Block),
    Stmt(&'t Stmt),
    Declaration(&'t Declaration),
    List(&'t InitializerList),
    Expr(&'t Expr),
}

impl Prepass {
    pub(super) fn of<'t>(roots: impl IntoIterator<Item = Node<'t>>, file: &Scope) -> Self {
        let mut prepass = Self::default();
        walk(roots, |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Goto(_), .. }) => prepass.has_goto = true,
            Node::Expr(expr) => prepass.note(expr, file),
            _ => {}
        });
        prepass
    }

    /// Whether a local called `name`, of type `ty`, must be an object and not a variable.
    pub(super) fn needs_memory(&self, name: &str, ty: Scalar) -> bool {
        self.addressed.contains(name) || self.scan_targets.has_mismatch(name, ty)
    }

    pub(super) fn require_memory(&mut self, name: &str) {
        self.addressed.insert(name.to_owned());
    }

    fn note(&mut self, expr: &Expr, file: &Scope) {
        match &expr.kind {
            _ if self.scan_targets.contains(expr) => {}
            ExprKind::Unary { op: UnaryOp::AddressOf, operand } => self.address(operand),
            ExprKind::Call { callee, arguments } => {
                self.scan_targets.record_call(callee, arguments, file);
                if let ExprKind::Identifier(name) = &callee.kind
                    && let Some(Symbol::Function(callable)) = file.names.get(name)
                {
                    for (argument, parameter) in
                        arguments.iter().zip(&callable.signature.parameters)
                    {
                        if parameter.extent == Extent::Reference {
                            self.address(argument);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn address(&mut self, operand: &Expr) {
        if let ExprKind::Generic { associations, .. } = &operand.kind {
            associations.iter().for_each(|association| self.address(&association.value));
        }
        if let ExprKind::Identifier(name) = &operand.kind {
            self.addressed.insert(name.clone());
        }
    }
}

/// Every name that some code uses as a variable or a function.
pub(super) fn mentions(root: Node<'_>) -> Vec<String> {
    let mut names = Vec::new();
    walk([root], |node| match node {
        Node::Expr(Expr { kind: ExprKind::Identifier(name), .. }) => names.push(name.clone()),
        Node::Declaration(Declaration { specifiers, declarators, .. }) => {
            let attributes = declarators
                .iter()
                .flat_map(|declared| super::attribute::of(specifiers, &declared.declarator));
            names.extend(
                attributes
                    .filter(|attribute| attribute.text == "cleanup")
                    .flat_map(|attribute| attribute.arguments.clone()),
            );
        }
        Node::Stmt(Stmt { kind: StmtKind::Asm { mentions }, .. }) => {
            names.extend(mentions.iter().map(|name| name.text.clone()));
        }
        _ => {}
    });
    names
}

fn walk<'t>(roots: impl IntoIterator<Item = Node<'t>>, mut visit: impl FnMut(Node<'t>)) {
    let mut pending: Vec<_> = roots.into_iter().collect();
    while let Some(node) = pending.pop() {
        visit(node);
        match node {
            Node::Block(block) => pending.extend(block.statements.iter().map(Node::Stmt)),
            Node::Stmt(statement) => push_parts(statement, &mut pending),
            Node::Expr(expr) => push_operands(expr, &mut pending),
            Node::List(list) => {
                pending.extend(list.items.iter().map(|item| Node::from(&item.value)))
            }
            Node::Declaration(declaration) => {
                for declared in &declaration.declarators {
                    pending.extend(declared.initializer.as_ref().map(Node::from));
                    for derived in &declared.declarator.derived {
                        if let Derived::Array { length: Some(length), .. } = derived {
                            pending.push(Node::Expr(length));
                        }
                    }
                }
            }
        }
    }
}

impl<'t> From<&'t Initializer> for Node<'t> {
    fn from(initializer: &'t Initializer) -> Self {
        match initializer {
            Initializer::Expr(expr) => Self::Expr(expr),
            Initializer::List(list) => Self::List(list),
        }
    }
}

fn push_parts<'t>(statement: &'t Stmt, pending: &mut Vec<Node<'t>>) {
    match &statement.kind {
        StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => pending.push(Node::Expr(expr)),
        StmtKind::Declaration(declaration) => pending.push(Node::Declaration(declaration)),
        StmtKind::Block(block) => pending.push(Node::Block(block)),
        StmtKind::If { branches, otherwise } => {
            for branch in branches {
                pending.extend([Node::Expr(&branch.condition), Node::Stmt(&branch.body)]);
            }
            pending.extend(otherwise.as_deref().map(Node::Stmt));
        }
        StmtKind::Switch { value: condition, body }
        | StmtKind::While { condition, body }
        | StmtKind::DoWhile { body, condition } => {
            pending.extend([Node::Expr(condition), Node::Stmt(body)]);
        }
        StmtKind::For { init, condition, step, body } => {
            pending.extend(init.iter().chain([body]).map(|statement| Node::Stmt(statement)));
            pending.extend(condition.iter().chain(step).map(|expr| Node::Expr(expr)));
        }
        StmtKind::Empty
        | StmtKind::StaticAssert(_)
        | StmtKind::Label(_)
        | StmtKind::Case { .. }
        | StmtKind::Default
        | StmtKind::Goto(_)
        | StmtKind::Continue
        | StmtKind::Break
        | StmtKind::Return(None)
        | StmtKind::Asm { .. } => {}
    }
}

fn push_operands<'t>(expr: &'t Expr, pending: &mut Vec<Node<'t>>) {
    let mut push = |operand: &'t Expr| pending.push(Node::Expr(operand));
    match &expr.kind {
        ExprKind::Unary { operand, .. }
        | ExprKind::Cast { operand, .. }
        | ExprKind::SizeOfExpr(operand)
        | ExprKind::Member { base: operand, .. }
        | ExprKind::Arrow { base: operand, .. }
        | ExprKind::VaArg { list: operand, .. } => push(operand),
        ExprKind::Binary { first, rest } => {
            rest.iter().map(|(_, operand)| operand).chain([&**first]).for_each(push);
        }
        ExprKind::Logical { operands, .. } | ExprKind::Comma(operands) => {
            operands.iter().for_each(push);
        }
        ExprKind::Assign { target: a, value: b, .. } | ExprKind::Index { base: a, index: b } => {
            [&**a, b].into_iter().for_each(push);
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            then.iter().chain([condition, otherwise]).for_each(|operand| push(operand));
        }
        ExprKind::Call { callee, arguments } => arguments.iter().chain([&**callee]).for_each(push),
        ExprKind::Generic { control, associations } => {
            associations
                .iter()
                .map(|association| &association.value)
                .chain([&**control])
                .for_each(push);
        }
        ExprKind::CompoundLiteral { initializer, .. } => pending.push(Node::List(initializer)),
        ExprKind::Statements(block) => pending.push(Node::Block(block)),
        ExprKind::Identifier(_)
        | ExprKind::Integer(_)
        | ExprKind::Float(_)
        | ExprKind::Character(_)
        | ExprKind::String(_)
        | ExprKind::WideCharacter(..)
        | ExprKind::WideString(..)
        | ExprKind::SizeOfType(_)
        | ExprKind::AlignOf(_)
        | ExprKind::OffsetOf { .. } => {}
    }
}
