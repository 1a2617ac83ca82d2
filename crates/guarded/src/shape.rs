//! What the diff sees of a node: fingerprints of its text, from exact to vague.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use fnv::FnvHasher;
use lockstep_ir::{Callee, Expr, Function, Object, Op, Program, Role, VariableId};

use crate::graph::{Graph, Next, NodeId};

/// Fingerprints of one node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    /// Its code, with the names of its variables.
    exact: u64,
    /// Its code without them.
    nameless: u64,
    /// What it assigns and calls.
    targets: u64,
    /// Only what sort of statement it is, and at what depth of calls.
    kind: u64,
}

impl Shape {
    /// The greatest [`similarity_score`](Self::similarity_score).
    pub(crate) const IDENTICAL: u32 = 8;

    pub(crate) fn from_node(graph: &Graph<'_>, id: NodeId) -> Self {
        let (node, frame) = (&graph.nodes[id], graph.frame_of(id));
        let mut fingerprints = Fingerprints {
            program: graph.program,
            function: frame.function,
            names: Fingerprint::default(),
            code: Fingerprint::default(),
            targets: Fingerprint::default(),
        };
        for instruction in node.instructions {
            fingerprints.add_op(&instruction.op);
        }
        let (exit_kind, operands) = match node.next {
            Next::Jump(_) => (0u8, &[][..]),
            Next::Branch(test, ..) => (1, std::slice::from_ref(test)),
            Next::Repeat(_) => (2, &[][..]),
            Next::Enter(_, arguments) => (3, arguments),
            Next::Return(value, _) => (4, value.map_or(&[][..], std::slice::from_ref)),
            Next::Assume(_) | Next::Terminate(_) | Next::Fault(_) => (5, &[][..]),
        };
        operands.iter().for_each(|operand| fingerprints.add_expression(operand));
        let mut kind = Fingerprint::default();
        (exit_kind, node.statement.is_some(), frame.depth as u32).hash(&mut kind);
        let (kind, nameless) = (kind.finish(), fingerprints.code.finish());
        let exact = nameless ^ fingerprints.names.finish();
        Self { exact, nameless, targets: fingerprints.targets.finish(), kind }
    }

    /// How much is gained by running two nodes together. Zero if they should not be counterparts.
    pub(crate) fn similarity_score(self, other: Self) -> u32 {
        if self.kind != other.kind {
            0
        } else if self.exact == other.exact {
            Self::IDENTICAL
        } else {
            1 + 2 * u32::from(self.nameless == other.nameless)
                + 3 * u32::from(self.targets == other.targets)
        }
    }
}

struct Fingerprints<'p> {
    program: &'p Program,
    function: &'p Function,
    names: Fingerprint,
    code: Fingerprint,
    targets: Fingerprint,
}

impl<'p> Fingerprints<'p> {
    fn add_op(&mut self, op: &Op) {
        discriminant(op).hash(&mut self.code);
        let target = match op {
            Op::Call { callee: Callee::Defined(id), .. } => &self.program.functions[*id].name,
            Op::Call { callee: Callee::External(id), .. } => &self.program.externals[*id].name,
            Op::Call { .. } => "call",
            Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. } => "store",
            _ => op.assigned().map_or("", |variable| self.name(variable)),
        };
        self.targets.write(target.as_bytes());
        self.names.write(target.as_bytes());
        op.operands().for_each(|operand| self.add_expression(operand));
    }

    fn add_expression(&mut self, expression: &Expr) {
        expression.walk(&mut |node| {
            discriminant(node).hash(&mut self.code);
            match node {
                Expr::Int(value) => self.code.write_u64(i64::try_from(value).unwrap_or(0) as u64),
                Expr::Float(_, bits) => self.code.write_u64(*bits),
                Expr::Arithmetic(op, ..) => op.hash(&mut self.code),
                Expr::FloatArithmetic(op, ..) => op.hash(&mut self.code),
                Expr::Compare(op, ..) | Expr::FloatCompare(op, ..) => op.hash(&mut self.code),
                Expr::Variable(variable) | Expr::IfSet { variable, .. } => {
                    self.names.write(self.name(*variable).as_bytes());
                }
                Expr::Address(Object::Global(id)) => {
                    self.names.write(self.program.globals[*id].name.as_bytes());
                }
                Expr::Address(Object::Literal(id)) => self.code.write(&self.program.literals[*id]),
                _ => {}
            }
        });
    }

    fn name(&self, variable: VariableId) -> &'p str {
        let variable = &self.function.variables[variable];
        if matches!(variable.role, Role::Named { .. }) { &variable.name } else { "" }
    }
}

/// FNV-1a, which unlike the usual hashers does not depend on the width of a pointer.
#[derive(Default)]
struct Fingerprint(FnvHasher);

impl Hasher for Fingerprint {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    /// Discriminants are hashed as `isize`.
    fn write_isize(&mut self, value: isize) {
        self.write_u8(value as u8);
    }

    fn finish(&self) -> u64 {
        self.0.finish()
    }
}
