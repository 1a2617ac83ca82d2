//! Refutes a query with its nonlinear operations left uninterpreted.
//!
//! Where the factors are array elements, or lemmas say all that matters of a product, that is enough,
//! and the solver's own lemmas about products would only hide it. If the abstract query has a model, it
//! is split on a condition within a product, or on a law of powers that applies in the model. Each case
//! is rewritten, so that equal polynomials become one term.

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Interval, Node, SolverResult, Sort, Symbol, Term, Terms, solve};

use crate::definitions::rewrite;
use crate::powers::{PowerRule, list_power_rules};

/// The most case splits above one abstract query.
const MAX_SPLIT_DEPTH: usize = 10;

/// The uninterpreted functions of one query.
pub(crate) struct Abstraction {
    product: Symbol,
    /// For each rounding, the quotient and the remainder.
    divisions: [[Symbol; 2]; 2],
    /// Each function that is a power, with its modulus.
    powers: Vec<(Symbol, u128)>,
    /// The instances of the laws of powers that have been used.
    pub(crate) lemmas: Vec<Term>,
}

impl Abstraction {
    pub(crate) fn new(terms: &mut Terms, powers: Vec<(Symbol, u128)>) -> Self {
        let mut declare = |name| terms.declare(name, Sort::Int, Interval::ALL);
        let product = declare("product");
        let divisions = [(); 2].map(|()| ["quotient", "remainder"].map(&mut declare));
        Self { product, divisions, powers, lemmas: Vec::new() }
    }

    /// Whether `query` is shown to have no model, within half of `budget`.
    pub(crate) fn refute(&mut self, terms: &mut Terms, query: &[Term], budget: &Budget) -> bool {
        self.refute_cases(terms, query, 0, &budget.slice(budget.remaining() / 2)) == Ok(true)
    }

    fn refute_cases(
        &mut self,
        terms: &mut Terms,
        query: &[Term],
        depth: usize,
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let abstract_query = self.hide_nonlinear(terms, query, budget)?;
        let model = match solve(terms, &abstract_query, budget) {
            SolverResult::Sat(model) if depth < MAX_SPLIT_DEPTH => model,
            result => return Ok(result == SolverResult::Unsat),
        };
        let subterms = terms.subterms(query);
        let cases = if let Some(condition) = self.find_inner_condition(terms, &subterms) {
            let opposite = terms.not(condition);
            [(condition, Some([condition, Term::TRUE])), (opposite, Some([condition, Term::FALSE]))]
        } else {
            let list_rules = |&function| list_power_rules(terms, &subterms, function);
            let rules: Vec<_> = self.powers.iter().flat_map(list_rules).collect();
            let conditions: Vec<_> = rules.iter().map(|rule| rule.condition).collect();
            let conditions = self.hide_nonlinear(terms, &conditions, budget)?;
            let Some(index) = conditions.iter().position(|&term| model.holds(terms, term)) else {
                return Ok(false);
            };
            let PowerRule { condition, replaced, value } = rules[index];
            let is_equal = terms.eq(replaced, value);
            self.lemmas.push(terms.implies(condition, is_equal));
            [(condition, Some([replaced, value])), (terms.not(condition), None)]
        };
        for (condition, replacement) in cases {
            let replace = |_: &mut Terms, term| {
                replacement.filter(|&[replaced, _]| replaced == term).map(|[_, image]| image)
            };
            let case = [rewrite(terms, query, replace, budget)?, vec![condition]].concat();
            if !self.refute_cases(terms, &case, depth + 1, budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The first condition that chooses a factor of a product, or an operand of a power.
    fn find_inner_condition(&self, terms: &Terms, subterms: &[Term]) -> Option<Term> {
        let is_nonlinear = |term: &Term| match terms.node(*term) {
            Node::Apply(function, _) => self.powers.iter().any(|power| power.0 == *function),
            node => matches!(node, Node::Product(_)),
        };
        let roots: Vec<_> = subterms.iter().copied().filter(is_nonlinear).collect();
        let operands = terms.subterms_where(&roots, |term| terms.sort(term) == Sort::Int);
        operands.into_iter().find_map(|term| match *terms.node(term) {
            Node::Ite(condition, ..) if !self.powers.is_empty() => Some(condition),
            _ => None,
        })
    }

    /// `formulas`, with a function for each product and each division by a variable.
    fn hide_nonlinear(
        &self,
        terms: &mut Terms,
        formulas: &[Term],
        budget: &Budget,
    ) -> Result<Vec<Term>, Exhausted> {
        let hide = |terms: &mut Terms, term| match terms.node(term).clone() {
            Node::Product(factors) => {
                factors.into_iter().reduce(|left, right| terms.apply(self.product, &[left, right]))
            }
            node @ (Node::Quotient(rounding, dividend, divisor)
            | Node::Remainder(rounding, dividend, divisor))
                if terms.as_int(divisor).is_none() =>
            {
                let is_remainder = matches!(node, Node::Remainder(..));
                let function = self.divisions[rounding as usize][usize::from(is_remainder)];
                Some(terms.apply(function, &[dividend, divisor]))
            }
            _ => None,
        };
        rewrite(terms, formulas, hide, budget)
    }
}

/// Whether `term` is a product of variables, or a division by one.
pub(crate) fn is_nonlinear(terms: &Terms, term: Term) -> bool {
    match *terms.node(term) {
        Node::Quotient(_, _, divisor) | Node::Remainder(_, _, divisor) => {
            terms.as_int(divisor).is_none()
        }
        ref node => matches!(node, Node::Product(_)),
    }
}
