//! Terms over formals, laid out so that putting arguments in their place is one pass.

use lockstep_solver::Term;
use rustc_hash::FxHashMap;

use crate::{Operator, ProcedureId, Theory};

/// Some terms as a function of formals.
pub struct Template {
    /// Every subterm, operands first.
    pub(crate) nodes: Vec<Node>,
    /// The positions in `nodes` of the terms themselves.
    pub(crate) roots: Vec<usize>,
}

pub(crate) enum Node {
    /// A term that no argument changes.
    Fixed(Term),
    Formal(usize),
    /// The operation of a term, on the nodes at these positions.
    Operation(Term, Vec<usize>),
    /// A call: its condition, then its arguments.
    Site(ProcedureId, Vec<usize>),
    /// A term of the outcome of the site at a position.
    Output {
        site: usize,
        position: usize,
    },
}

impl Template {
    /// `roots` as a function of `formals`.
    pub fn new(theory: &Theory, formals: &[Term], roots: &[Term]) -> Self {
        let formals: FxHashMap<_, _> = formals.iter().copied().zip(0..).collect();
        let (mut positions, mut nodes) = (FxHashMap::default(), Vec::new());
        for term in theory.terms.subterms(roots) {
            let operands: Vec<usize> =
                theory.terms.children(term).into_iter().map(|child| positions[&child]).collect();
            let node = match (formals.get(&term), theory.application(term)) {
                (Some(&formal), _) => Node::Formal(formal),
                (_, Some((&Operator::Site(id), _))) => Node::Site(id, operands),
                (_, Some((&Operator::Output(_, position), _)))
                    if matches!(nodes[operands[0]], Node::Site(..)) =>
                {
                    Node::Output { site: operands[0], position }
                }
                _ if operands.iter().all(|&operand| matches!(nodes[operand], Node::Fixed(_))) => {
                    Node::Fixed(term)
                }
                _ => Node::Operation(term, operands),
            };
            positions.insert(term, nodes.len());
            nodes.push(node);
        }
        Self { nodes, roots: roots.iter().map(|root| positions[root]).collect() }
    }
}
