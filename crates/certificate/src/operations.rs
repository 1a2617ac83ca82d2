//! The operations of the code that a fact may use: array reads, divisions, bit operations and
//! uninterpreted functions. It may also use powers.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::IntRange;
use lockstep_solver::{BitOp, Sort, Symbol, Term};
use lockstep_symbolic::{Operator, ProcedureId, Theory};

use crate::powers::build_power;
use crate::reads::convert_to_select;
use crate::{Derivation, Frame, Substitution};

/// The widest bit operation in a fact.
const MAX_BIT_WIDTH: u32 = 128;

/// An operation on integers. Each but a function takes two operands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    /// The quotient, rounded down.
    FloorQuotient,
    /// The remainder, with the sign of the divisor.
    FloorRemainder,
    /// The quotient, rounded toward zero.
    TruncatedQuotient,
    /// The remainder, with the sign of the dividend.
    TruncatedRemainder,
    /// `&` on this many low bits.
    And(u32),
    /// `|` on this many low bits.
    Or(u32),
    /// `^` on this many low bits.
    Xor(u32),
    /// A base to the power of an exponent, as [`Operator::Power`] with this modulus.
    Power(u128),
    /// An uninterpreted function that the members' code applies. A Boolean result is 0 or 1.
    Function(Box<Function>),
}

/// An operator of the symbolic semantics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// What is applied.
    pub operator: Operator,
    /// Orders the functions of one certificate, and has no other meaning.
    pub sort_key: Symbol,
}

impl Ord for Function {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key.cmp(&other.sort_key)
    }
}

impl PartialOrd for Function {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Derivation<'_> {
    /// `array[index]`. Every element of `array` must lie in `range`.
    pub fn read_element(&mut self, array: Term, index: Term, range: IntRange) -> Term {
        let theory = &mut self.symbolic.theory;
        let element = theory.apply(Operator::Cell(range), (Sort::Int, range), &[array, index]);
        if range != IntRange::ALL {
            return element;
        }
        // A read without a range says no more than the solver's own, which needs no definition.
        let simplify = |theory: &mut Theory, term| match theory.application(term) {
            Some((&Operator::Cell(IntRange::ALL), _)) => {
                convert_to_select(theory, term).unwrap_or(term)
            }
            _ => term,
        };
        let images =
            Substitution::default().apply(theory, &[element], &simplify, &Budget::new(u64::MAX));
        images.map_or(element, |images| images[0])
    }

    /// The range with which `procedure` reads the elements of its input `port`, if it reads them.
    pub(crate) fn find_read_range(
        &mut self,
        procedure: ProcedureId,
        port: usize,
        budget: &Budget,
    ) -> Result<Option<IntRange>, Exhausted> {
        let (mut pending, mut seen) = (vec![(procedure, port)], BTreeSet::new());
        while let Some((procedure, port)) = pending.pop() {
            let formal = self.symbolic.procedures[procedure].formals.get(port).copied();
            let Some(formal) = formal.filter(|_| seen.insert((procedure, port))) else { continue };
            for term in self.list_applications(procedure, budget)? {
                if let Some((&Operator::Cell(range), &[array, _])) =
                    self.symbolic.theory.application(term)
                    && array == formal
                {
                    return Ok(Some(range));
                }
            }
            for site in &self.body(procedure, budget)?.sites {
                let port = site.arguments.iter().position(|&argument| argument == formal);
                pending.extend(port.map(|port| (site.procedure, port)));
            }
        }
        Ok(None)
    }

    /// The result of `operation`, unless `operands` do not fit it.
    pub(crate) fn apply_operation(
        &mut self,
        frame: &Frame,
        operation: &Operation,
        operands: &[Term],
        budget: &Budget,
    ) -> Result<Option<Term>, Exhausted> {
        if let Operation::Function(function) = operation {
            return self.apply_function(frame, &function.operator, operands, budget);
        }
        let (&[left, right], terms) = (operands, self.terms()) else { return Ok(None) };
        let (operator, width) = match *operation {
            Operation::FloorQuotient => return Ok(Some(terms.div_floor(left, right))),
            Operation::FloorRemainder => return Ok(Some(terms.mod_floor(left, right))),
            Operation::TruncatedQuotient => return Ok(Some(terms.div_trunc(left, right))),
            Operation::TruncatedRemainder => return Ok(Some(terms.rem_trunc(left, right))),
            Operation::Power(modulus) => {
                return Ok(build_power(&mut self.symbolic.theory, modulus, left, right));
            }
            Operation::And(width) => (BitOp::And, width),
            Operation::Or(width) => (BitOp::Or, width),
            Operation::Xor(width) => (BitOp::Xor, width),
            Operation::Function(_) => return Ok(None),
        };
        Ok((1..=MAX_BIT_WIDTH).contains(&width).then(|| {
            let [left, right] = [left, right].map(|operand| terms.wrap(operand, width, false));
            terms.bitwise(operator, width, left, right)
        }))
    }

    /// Rebuilds an application of `operator` in the members' code, so that the certificate cannot
    /// choose the sort or the range of its result.
    fn apply_function(
        &mut self,
        frame: &Frame,
        operator: &Operator,
        operands: &[Term],
        budget: &Budget,
    ) -> Result<Option<Term>, Exhausted> {
        let mut pending: Vec<_> = frame.iter().map(|view| view.procedure).collect();
        let mut seen: BTreeSet<_> = pending.iter().copied().collect();
        while let Some(procedure) = pending.pop() {
            for term in self.list_applications(procedure, budget)? {
                let theory = &mut self.symbolic.theory;
                if theory.application(term).is_some_and(|(applied, arguments)| {
                    applied == operator
                        && arguments.len() == operands.len()
                        && arguments.iter().all(|&term| theory.terms.sort(term) == Sort::Int)
                }) {
                    return Ok(Some(theory.rebuild(term, operands)));
                }
            }
            let body = self.body(procedure, budget)?;
            pending
                .extend(body.sites.iter().map(|site| site.procedure).filter(|&id| seen.insert(id)));
        }
        Ok(None)
    }

    /// The applications of uninterpreted functions in the body of `procedure`.
    fn list_applications(
        &mut self,
        procedure: ProcedureId,
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        let (body, theory) = (self.body(procedure, budget)?, &self.symbolic.theory);
        let roots = [&body.outcome.flatten()[..], &[body.again], &body.next].concat();
        let mut subterms = theory.terms.subterms(&roots);
        budget.consume_steps(subterms.len() as u64 / 4)?;
        subterms.retain(|&term| theory.application(term).is_some());
        Ok(subterms)
    }
}
