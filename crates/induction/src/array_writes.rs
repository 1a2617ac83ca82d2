//! The contents of an array after some iterations of a loop nest, as a function of the index.
//!
//! Each store has an index that is affine in the iteration numbers of its loops. Solving that for the
//! iteration numbers gives the iteration that writes a cell, and so its value, as in Feautrier's
//! "Dataflow Analysis of Array and Scalar References" (1991). No iteration is taken to read what an
//! earlier one wrote. If one does, the solver refutes the candidate.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_certificate::{Call, Failure, Substitution};
use lockstep_ir::IntRange;
use lockstep_solver::{Node, Sort, Term};

use crate::prover::Prover;
use crate::transition::{Transition, remove_wraps};

const MAX_WRITE_COUNT: usize = 16;
const MAX_LOOP_DEPTH: usize = 6;

/// A store in some iteration of a loop nest.
pub(crate) struct Write {
    /// The variables that number the iterations of the loops around it.
    iterations: Vec<Term>,
    /// That it is executed, its index, and its value.
    terms: [Term; 3],
}

impl Prover<'_, '_> {
    /// The stores of one iteration into the array at `port`, in order, if all are found.
    pub(crate) fn list_writes(
        &mut self,
        transition: &Transition,
        port: usize,
        depth: usize,
    ) -> Result<Option<Vec<Write>>, Failure> {
        let (mut writes, mut pending) = (Vec::new(), vec![(transition.next[port], Term::TRUE)]);
        // The history of the array is walked backwards.
        while let Some((array, condition)) = pending.pop() {
            self.budget.consume_steps(10)?;
            if writes.len() > MAX_WRITE_COUNT || depth > MAX_LOOP_DEPTH {
                return Ok(None);
            }
            let terms = self.derivation.terms();
            match *terms.node(array) {
                _ if array == transition.now[port] || condition == Term::FALSE => {}
                Node::Store(earlier, index, value) => {
                    writes.push(Write { iterations: Vec::new(), terms: [condition, index, value] });
                    pending.push((earlier, condition));
                }
                Node::Ite(branch, then, otherwise) => {
                    let opposite = terms.not(branch);
                    pending.push((then, terms.and(condition, branch)));
                    pending.push((otherwise, terms.and(condition, opposite)));
                }
                _ => {
                    let mut calls = transition.inner_loops.iter();
                    let call = calls.find(|call| {
                        call.outcome.values.contains(&array) && !call.arguments.contains(&array)
                    });
                    let Some(call) = call else { return Ok(None) };
                    let inner = self.list_loop_writes(call, array, condition, depth)?;
                    let Some((earlier, inner)) = inner else { return Ok(None) };
                    writes.extend(inner.into_iter().rev());
                    pending.push((earlier, condition));
                }
            }
        }
        writes.reverse();
        Ok(Some(writes))
    }

    /// Puts `writes` in the iteration numbered `iteration`, of which `condition` says that it is made.
    pub(crate) fn bind_writes(
        &mut self,
        writes: &mut [Write],
        iteration: Term,
        substitution: &mut Substitution,
        condition: Term,
    ) -> Result<(), Failure> {
        for write in writes {
            let images = self.substitute(substitution, &write.terms)?;
            write.terms = [self.derivation.terms().and(condition, images[0]), images[1], images[2]];
            write.iterations.push(iteration);
        }
        Ok(())
    }

    /// The element at `index` of the array `start` after `writes`, if each has an affine index.
    pub(crate) fn build_final_element(
        &mut self,
        start: Term,
        writes: &[Write],
        index: Term,
    ) -> Result<Option<Term>, Failure> {
        let mut element = self.derivation.read_element(start, index, IntRange::ALL);
        for write in writes {
            let Some((mut solution, is_hit)) = self.solve_index(write, index)? else {
                return Ok(None);
            };
            let images = self.substitute(&mut solution, &[write.terms[0], write.terms[2]])?;
            let terms = self.derivation.terms();
            let is_written = terms.and(is_hit, images[0]);
            element = terms.ite(is_written, images[1], element);
        }
        Ok(Some(element))
    }

    /// The array from which the inner loop `call` computes its `output`, and the stores into it.
    fn list_loop_writes(
        &mut self,
        call: &Call,
        output: Term,
        condition: Term,
        depth: usize,
    ) -> Result<Option<(Term, Vec<Write>)>, Failure> {
        let body = self.derivation.body(call.procedure, self.budget)?;
        let symbolic = &self.derivation.symbolic;
        let (terms, formals) =
            (&symbolic.theory.terms, &symbolic.procedures[call.procedure].formals);
        let results = std::iter::zip(&call.outcome.values, &body.outcome.values);
        let results: Vec<_> =
            results.filter(|pair| *pair.0 == output).map(|pair| *pair.1).collect();
        let sources = terms.subterms_where(&results, |term| terms.sort(term) == Sort::Array);
        let Some(port) = formals.iter().position(|formal| sources.contains(formal)) else {
            return Ok(None);
        };
        let transition = self.build_transition(call.procedure, call.arguments.clone())?;
        let Some(mut writes) = self.list_writes(&transition, port, depth + 1)? else {
            return Ok(None);
        };
        let iteration = self.create_integer();
        let mut substitution = self.bind_iteration(&transition, iteration);
        let again = self.substitute(&mut substitution, &[transition.again])?[0];
        let terms = self.derivation.terms();
        let is_made = [condition, terms.le(Term::ZERO, iteration), again];
        let is_made = terms.all(is_made);
        self.bind_writes(&mut writes, iteration, &mut substitution, is_made)?;
        Ok(Some((call.arguments[port], writes)))
    }

    /// The iteration numbers at which `write` stores at `index`, and the condition that there are any.
    /// They are the digits of `index` in the mixed radix of their strides.
    fn solve_index(
        &mut self,
        write: &Write,
        index: Term,
    ) -> Result<Option<(Substitution, Term)>, Failure> {
        let written = remove_wraps(&mut self.derivation.symbolic.theory, write.terms[1]);
        let mut evaluate_at = |unit: Option<Term>| {
            let mut substitution = Substitution::default();
            for &iteration in &write.iterations {
                let value = if unit == Some(iteration) { Term::ONE } else { Term::ZERO };
                substitution.extend(&[iteration], &[value]);
            }
            self.substitute(&mut substitution, &[written]).map(|images| images[0])
        };
        let origin = evaluate_at(None)?;
        let units = write.iterations.iter().map(|&iteration| evaluate_at(Some(iteration)));
        let units = units.collect::<Result<Vec<_>, _>>()?;
        let terms = self.derivation.terms();
        let (mut affine, mut digits) = (origin, Vec::new());
        for (&iteration, unit) in write.iterations.iter().zip(units) {
            let stride = terms.sub(unit, origin);
            let distance = terms.mul(stride, iteration);
            affine = terms.add(affine, distance);
            digits.push((iteration, stride, terms.as_int(stride).cloned()));
        }
        if affine != written || digits.iter().any(|digit| digit.1 == Term::ZERO) {
            return Ok(None);
        }
        // A stride that is not constant is a row length, and so the largest.
        digits.sort_by_key(|(.., constant)| constant.as_ref().map(|stride| -stride.abs()));
        let get_sign = |position: usize| match digits.get(position) {
            Some((.., Some(stride))) => stride.signum(),
            _ => IBig::ONE,
        };
        let (mut remainder, mut solution) = (terms.sub(index, origin), Substitution::default());
        solution.extend(&[written], &[index]);
        for (position, &(iteration, stride, _)) in digits.iter().enumerate() {
            // The remainder gets the sign of the next stride.
            let direction = get_sign(position + 1);
            let dividend = terms.scale(remainder, &direction);
            let divisor = terms.scale(stride, &get_sign(position));
            let (quotient, rest) =
                (terms.div_floor(dividend, divisor), terms.mod_floor(dividend, divisor));
            remainder = terms.scale(rest, &direction);
            solution
                .extend(&[iteration], &[terms.scale(quotient, &(direction * get_sign(position)))]);
        }
        Ok(Some((solution, terms.eq(remainder, Term::ZERO))))
    }
}
