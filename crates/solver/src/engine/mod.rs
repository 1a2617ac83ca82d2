//! The refinement loop that both encodings of the integers share.
//!
//! Formulas are encoded with some terms left opaque. The encoding only ever has more models than
//! the formulas, so its refutation is one of theirs. A model of it is a candidate: either it
//! satisfies the formulas when evaluated, or it violates a lemma, which is then added.

mod axioms;
mod bit_vector;
mod bits;
mod linear;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use bits::BitEncoding;
pub(crate) use linear::LinearEncoding;

use crate::lemmas::{self, Verdict};
use crate::sat::{Circuit, Literal};
use crate::{GaveUp, Node, SolverResult, Sort, Term, Terms, Value};

/// The steps that encoding one term costs, beyond the gates and rows that it needs.
const STEPS_PER_TERM: u64 = 16;

/// A way to represent integer terms.
pub(crate) trait Encoding: Default {
    /// How an integer term is to be encoded.
    fn plan(terms: &mut Terms, term: Term) -> Plan;

    /// Encodes an integer term as planned, once the terms that the plan names have been.
    fn encode(&mut self, context: &mut Context, term: Term, plan: &Plan) -> Result<(), Exhausted>;

    /// The literal for `term <= 0`.
    fn non_positive(&mut self, context: &mut Context, term: Term) -> Result<Literal, Exhausted>;

    /// The literal for `term = 0`.
    fn is_zero(&mut self, context: &mut Context, term: Term) -> Result<Literal, Exhausted>;

    fn solve(
        &mut self,
        circuit: &mut Circuit,
        assumptions: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted>;

    /// The value of an opaque term in the last model.
    fn value(&self, circuit: &Circuit, term: Term) -> IBig;
}

pub(crate) enum Plan {
    /// The term can have any value within its bounds, until axioms and lemmas say more.
    Opaque,
    /// The term has the value of another.
    Same(Term),
    /// The term is computed from these.
    From(Vec<Term>),
}

/// What an encoding works with.
pub(crate) struct Context<'a, 'b> {
    terms: &'a Terms,
    circuit: &'a mut Circuit,
    literals: &'a FxHashMap<Term, Literal>,
    budget: &'a Budget<'b>,
}

pub(crate) struct Engine<E> {
    encoding: E,
    circuit: Circuit,
    literals: FxHashMap<Term, Literal>,
    encoded: FxHashSet<Term>,
    /// The encoded terms whose values the encoding chooses freely.
    opaque: Vec<Term>,
    /// Every subterm of every formula, encoded or not.
    known: FxHashSet<Term>,
    /// The known terms that the theories of arrays and functions have to look at.
    uninterpreted: Vec<Term>,
    asserted: FxHashSet<Term>,
    /// Assertions that are not encoded yet.
    pending: Vec<Term>,
}

impl<E: Encoding> Engine<E> {
    pub(crate) fn new(assertions: &[Term]) -> Self {
        let mut engine = Self {
            encoding: E::default(),
            circuit: Circuit::new(),
            literals: FxHashMap::default(),
            encoded: FxHashSet::default(),
            opaque: Vec::new(),
            known: FxHashSet::default(),
            uninterpreted: Vec::new(),
            asserted: FxHashSet::default(),
            pending: Vec::new(),
        };
        engine.assert(assertions);
        engine
    }

    /// Adds formulas for good, and says whether any was new.
    pub(crate) fn assert(&mut self, formulas: &[Term]) -> bool {
        let waiting = self.pending.len();
        self.pending
            .extend(formulas.iter().rev().filter(|formula| self.asserted.insert(**formula)));
        self.pending.len() > waiting
    }

    /// The number of terms that the engine has seen.
    pub(crate) fn size(&self) -> usize {
        self.known.len()
    }

    /// Decides `goal`, which is all that was asserted together with the `assumptions`.
    pub(crate) fn check(
        &mut self,
        terms: &mut Terms,
        goal: &[Term],
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<SolverResult, Exhausted> {
        let mut assumed = Vec::new();
        for assumption in assumptions {
            assumed.push(self.literal(terms, *assumption, budget)?);
        }
        loop {
            self.encode_pending(terms, budget)?;
            if !self.encoding.solve(&mut self.circuit, &assumed, budget)? {
                return Ok(SolverResult::Unsat);
            }
            let value = |&term: &Term| match terms.sort(term) {
                Sort::Int => (term, Value::Int(self.encoding.value(&self.circuit, term))),
                _ => (term, Value::Bool(self.circuit.value(self.literals[&term]))),
            };
            let candidate: Vec<(Term, Value)> = self.opaque.iter().map(value).collect();
            match lemmas::examine(terms, goal, &candidate, &self.uninterpreted, budget)? {
                Verdict::Model(model) => return Ok(SolverResult::Sat(model)),
                Verdict::Lemmas(lemmas) if self.assert(&lemmas) => {}
                Verdict::Lemmas(_) => return Ok(SolverResult::Unknown(GaveUp::Incomplete)),
            }
        }
    }

    fn encode_pending(&mut self, terms: &mut Terms, budget: &Budget) -> Result<(), Exhausted> {
        while let Some(formula) = self.pending.pop() {
            // An assertion that the budget cuts short is taken up again by the next check.
            self.encode_assertion(terms, formula, budget)
                .inspect_err(|_| self.pending.push(formula))?;
        }
        Ok(())
    }

    fn encode_assertion(
        &mut self,
        terms: &mut Terms,
        formula: Term,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let (inner, holds) = terms.polarity(formula);
        let mut clause = Vec::new();
        match terms.node(inner).clone() {
            Node::And(conjuncts) if holds => {
                self.assert(&conjuncts);
                return Ok(());
            }
            Node::And(conjuncts) => {
                for conjunct in conjuncts {
                    clause.push(!self.literal(terms, conjunct, budget)?);
                }
            }
            _ => clause.push(self.literal(terms, formula, budget)?),
        }
        self.circuit.require(&clause);
        Ok(())
    }

    fn literal(
        &mut self,
        terms: &mut Terms,
        formula: Term,
        budget: &Budget,
    ) -> Result<Literal, Exhausted> {
        let mut stack: Vec<(Term, Option<Plan>)> = vec![(formula, None)];
        self.register(terms, formula, budget)?;
        while let Some((term, plan)) = stack.pop() {
            if self.encoded.contains(&term) {
                continue;
            }
            if let Some(plan) = plan {
                self.encode(terms, term, &plan, budget)?;
                continue;
            }
            budget.consume_steps(STEPS_PER_TERM)?;
            let plan = Self::plan(terms, term);
            let parts = match &plan {
                Plan::Opaque => Vec::new(),
                Plan::Same(other) => vec![*other],
                Plan::From(parts) => parts.clone(),
            };
            for part in &parts {
                self.register(terms, *part, budget)?;
            }
            stack.push((term, Some(plan)));
            stack.extend(parts.into_iter().rev().map(|part| (part, None)));
        }
        Ok(self.literals[&formula])
    }

    fn register(&mut self, terms: &Terms, root: Term, budget: &Budget) -> Result<(), Exhausted> {
        if self.known.contains(&root) {
            return Ok(());
        }
        let new = terms.subterms_where(&[root], |term| !self.known.contains(&term));
        self.known.extend(&new);
        self.uninterpreted
            .extend(new.iter().filter(|term| lemmas::is_uninterpreted(terms, **term)));
        budget.consume_steps(2 * new.len() as u64)
    }

    fn plan(terms: &mut Terms, term: Term) -> Plan {
        match terms.node(term) {
            Node::Variable(_) => Plan::Opaque,
            _ if lemmas::is_uninterpreted(terms, term) => Plan::Opaque,
            _ if terms.sort(term) == Sort::Bool => Plan::From(terms.children(term)),
            _ => axioms::by_floor_division(terms, term)
                .map_or_else(|| E::plan(terms, term), Plan::Same),
        }
    }

    fn encode(
        &mut self,
        terms: &mut Terms,
        term: Term,
        plan: &Plan,
        budget: &Budget,
    ) -> Result<(), Exhausted> {
        let mut context =
            Context { terms, circuit: &mut self.circuit, literals: &self.literals, budget };
        if terms.sort(term) == Sort::Int {
            self.encoding.encode(&mut context, term, plan)?;
        } else {
            let literal = |term: &Term| self.literals[term];
            let output = match terms.node(term) {
                _ if matches!(plan, Plan::Opaque) => self.circuit.input(),
                Node::NonPositive(sum) => self.encoding.non_positive(&mut context, *sum)?,
                Node::IsZero(sum) => self.encoding.is_zero(&mut context, *sum)?,
                Node::Not(inner) => !literal(inner),
                Node::And(conjuncts) => self.circuit.all(conjuncts.iter().map(literal).collect()),
                Node::Equal(a, b) => !self.circuit.xor(literal(a), literal(b)),
                Node::Ite(c, a, b) => self.circuit.ite(literal(c), literal(a), literal(b)),
                _ => Literal::constant(term == Term::TRUE),
            };
            self.literals.insert(term, output);
        }
        self.encoded.insert(term);
        if matches!(plan, Plan::Opaque) {
            self.opaque.push(term);
            self.assert(axioms::of_opaque(terms, term).as_slice());
        }
        self.circuit.flush_steps(budget)
    }
}
