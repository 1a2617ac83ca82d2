//! Columns for the tests that a loop makes of its data, each 0 or 1. An affine relation over them
//! says how far one version is ahead of another that looks at the next or the previous element.

use lockstep_certificate::{Failure, Polynomial, Quantity, Substitution};
use lockstep_solver::{Node, Term};

use crate::closed_forms::MemberLoop;
use crate::prover::Prover;
use crate::templates::{Column, InvariantTemplates, Kind};

/// The most columns that one member adds.
const MAX_PREDICATE_COUNT: usize = 8;

impl Prover<'_, '_> {
    /// Adds a column for each test of an array element, in this iteration and in the one before it, and
    /// a case split for each test of a flag.
    pub(crate) fn add_predicates(
        &mut self,
        templates: &mut InvariantTemplates,
        member: &MemberLoop,
    ) -> Result<(), Failure> {
        let (transition, terms) = (&member.transition, self.derivation.terms());
        let mut previous = Substitution::default();
        for (&now, step) in transition.now.iter().zip(&transition.steps) {
            if let Some(step) = step.as_ref().filter(|step| !step.is_zero()) {
                previous.extend(&[now], &[terms.weighted_sum([(now, 1.into())], -step)]);
            }
        }
        let flags: Vec<_> = transition.list_data_ports().map(|port| transition.now[port]).collect();
        let (mut element_tests, mut flag_tests) = (Vec::new(), Vec::new());
        for test in terms.subterms(&[&transition.next[..], &[transition.again]].concat()) {
            let (Node::IsZero(sum) | Node::NonPositive(sum)) = *terms.node(test) else { continue };
            let operands: Vec<Term> =
                terms.linear(sum).summands.iter().map(|summand| summand.0).collect();
            if operands.iter().any(|&operand| matches!(terms.node(operand), Node::Apply(..))) {
                element_tests.push(test);
            } else if matches!(operands[..], [operand] if flags.contains(&operand)) {
                flag_tests.push(test);
            }
        }
        for test in flag_tests {
            let condition = self.create_translator(member).translate_fact(test);
            condition.into_iter().for_each(|condition| templates.add_case_split(condition));
        }
        let previous_tests = self.substitute(&mut previous, &element_tests)?;
        for test in element_tests.into_iter().chain(previous_tests).take(MAX_PREDICATE_COUNT) {
            let Some(test) = self.create_translator(member).translate_fact(test) else { continue };
            let quantity = Quantity::Choice(Box::new(test), [1, 0].map(Polynomial::constant));
            if templates.column(&quantity).is_none() {
                templates.columns.push(Column {
                    quantity,
                    kind: Kind::Number,
                    changes: true,
                    modulus: None,
                });
            }
        }
        Ok(())
    }
}
