//! One iteration of a loop as terms, its induction variables, and the same terms at any iteration.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use lockstep_certificate::{Call, Failure, Substitution};
use lockstep_solver::{Interval, Node, Rounding, Sort, Term, Terms};
use lockstep_symbolic::{
    Code, Depths, Events, Operator, Outcome, PortRole, ProcedureId, Symbolic, Theory, Unfolder,
};

use crate::prover::Prover;

/// An inner loop is replaced by its result if constants end it within this many iterations.
pub(crate) const MAX_UNFOLDED_ITERATIONS: u32 = 10;
const UNFOLDING_STEPS: u64 = 15_000;
/// The values at which a variable's step is sampled.
const STEP_SAMPLES: [u8; 2] = [20, 41];

/// What one iteration of a loop does. It only guides candidates, so it may be inexact.
pub(crate) struct Transition {
    pub(crate) start: Vec<Term>,
    /// A variable for each input that changes, and otherwise its start.
    pub(crate) now: Vec<Term>,
    pub(crate) next: Vec<Term>,
    /// For each induction variable, what an iteration adds to it.
    pub(crate) steps: Vec<Option<IBig>>,
    /// The path to the next iteration.
    pub(crate) again: Term,
    /// That path, with no fault on it.
    pub(crate) continues: Term,
    /// The inner loops, whose outputs are variables in the other terms.
    pub(crate) inner_loops: Vec<Call>,
}

struct ShortLoops;

impl Depths for ShortLoops {
    fn depth(&self, _: &Symbolic<'_>, _: ProcedureId) -> u32 {
        MAX_UNFOLDED_ITERATIONS
    }

    fn concrete_factor(&self) -> u32 {
        1
    }
}

impl Transition {
    /// The inputs that change and are not induction variables.
    pub(crate) fn list_data_ports(&self) -> impl Iterator<Item = usize> {
        (0..self.now.len())
            .filter(|&port| self.now[port] != self.start[port] && self.steps[port].is_none())
    }
}

impl Prover<'_, '_> {
    /// The transition of the loop `procedure`, which starts with the inputs `start`.
    pub(crate) fn build_transition(
        &mut self,
        procedure: ProcedureId,
        start: Vec<Term>,
    ) -> Result<Transition, Failure> {
        let ports = self.derivation.symbolic.procedures[procedure].inputs.clone();
        let mut now = start.clone();
        for port in 0..ports.len() {
            if self.derivation.may_change(procedure, port, self.budget)? {
                now[port] = self.derivation.variable(&ports[port]);
            }
        }
        let preview = self.derivation.preview_iteration(procedure, &now, self.budget)?;
        let (mut outcomes, mut inner_loops) = (Substitution::default(), Vec::new());
        for mut call in preview.calls {
            call.arguments = self.substitute(&mut outcomes, &call.arguments)?;
            let code = self.derivation.symbolic.procedures[call.procedure].code();
            let is_loop = matches!(code, Code::Loop(..));
            let unfolded = is_loop.then(|| self.unfold_short_loop(&call)).flatten();
            inner_loops.extend((is_loop && unfolded.is_none()).then(|| call.clone()));
            let outcome = unfolded.unwrap_or(Outcome { events: Events::NONE, values: Vec::new() });
            outcomes.extend(&call.outcome.flatten(), &outcome.flatten());
        }
        let next = self.substitute(&mut outcomes, &preview.next)?;
        let conditions = self.substitute(&mut outcomes, &[preview.again, preview.continues])?;
        let mut passed_tests = bind_conjuncts(self.derivation.terms(), conditions[1]);
        let next = self.substitute(&mut passed_tests, &next)?;
        let mut steps = vec![None; now.len()];
        let [roles, _] = self.derivation.symbolic.port_roles(procedure);
        for port in (0..now.len()).filter(|&port| now[port] != start[port]) {
            // A pointer's target changes in form, since a dereference shows that it is not null.
            if roles[port] == PortRole::PointerTarget {
                steps[port] = Some(IBig::ZERO);
            } else if ports[port].kind.0 == Sort::Int {
                steps[port] = self.find_step(now[port], next[port])?;
            }
        }
        let (again, continues) = (conditions[0], conditions[1]);
        Ok(Transition { start, now, next, steps, again, continues, inner_loops })
    }

    /// Maps each induction variable to its value after `count` iterations, and each array to its start.
    pub(crate) fn bind_iteration(&mut self, transition: &Transition, count: Term) -> Substitution {
        let (terms, mut substitution) = (self.derivation.terms(), Substitution::default());
        for (port, &now) in transition.now.iter().enumerate() {
            let start = transition.start[port];
            if let Some(step) = &transition.steps[port] {
                let distance = terms.scale(count, step);
                substitution.extend(&[now], &[terms.add(start, distance)]);
            } else if terms.sort(now) == Sort::Array {
                substitution.extend(&[now], &[start]);
            }
        }
        substitution
    }

    /// The images of `roots`, in which no index of a read wraps.
    pub(crate) fn substitute(
        &mut self,
        substitution: &mut Substitution,
        roots: &[Term],
    ) -> Result<Vec<Term>, Failure> {
        let unwrap_index = |theory: &mut Theory, term| match theory.application(term) {
            Some((Operator::Cell(_), &[array, index])) => {
                let index = remove_wraps(theory, index);
                theory.rebuild(term, &[array, index])
            }
            _ => term,
        };
        let theory = &mut self.derivation.symbolic.theory;
        Ok(substitution.apply(theory, roots, &unwrap_index, self.budget)?)
    }

    /// An integer variable without bounds.
    pub(crate) fn create_integer(&mut self) -> Term {
        self.derivation.create_variable("iteration", Sort::Int, Interval::ALL)
    }

    /// What the loop `call` does, if constants end it within [`MAX_UNFOLDED_ITERATIONS`].
    pub(crate) fn unfold_short_loop(&mut self, call: &Call) -> Option<Outcome> {
        let budget = self.budget.slice(UNFOLDING_STEPS);
        let mut unfolder = Unfolder::new(&mut self.derivation.symbolic, &ShortLoops, &budget);
        let outcome = unfolder.call(call.procedure, &call.arguments).ok()?;
        (outcome.events.uncovered == Term::FALSE).then(|| Outcome::clone(&outcome))
    }

    /// `next − now`, if that is one constant other than zero while `now` does not wrap.
    fn find_step(&mut self, now: Term, next: Term) -> Result<Option<IBig>, Failure> {
        let mut steps = Vec::new();
        for sample in STEP_SAMPLES {
            let mut substitution = Substitution::default();
            substitution.extend(&[now], &[self.derivation.terms().int(sample)]);
            let value = self.substitute(&mut substitution, &[next])?[0];
            steps.push(
                self.derivation.terms().as_int(value).map(|value| value - IBig::from(sample)),
            );
        }
        Ok(steps[0].clone().filter(|step| !step.is_zero() && steps[0] == steps[1]))
    }
}

/// The operands of `condition` if it is a conjunction, and otherwise `condition` itself.
pub(crate) fn list_conjuncts(terms: &Terms, condition: Term) -> Vec<Term> {
    match terms.node(condition) {
        Node::And(conjuncts) => conjuncts.to_vec(),
        _ => vec![condition],
    }
}

/// Maps each conjunct of `condition` to true.
fn bind_conjuncts(terms: &Terms, condition: Term) -> Substitution {
    let mut substitution = Substitution::default();
    for conjunct in list_conjuncts(terms, condition) {
        match *terms.node(conjunct) {
            Node::Not(operand) => substitution.extend(&[operand], &[Term::FALSE]),
            _ => substitution.extend(&[conjunct], &[Term::TRUE]),
        }
    }
    substitution
}

/// `index` without the remainders by which its summands wrap to 32 bits or more.
pub(crate) fn remove_wraps(theory: &mut Theory, index: Term) -> Term {
    let mut sum = theory.terms.linear(index);
    for (summand, _) in &mut sum.summands {
        if let Node::Remainder(Rounding::Floor, value, modulus) = *theory.terms.node(*summand)
            && let Some(modulus) = theory.terms.as_int(modulus).filter(|value| value.bit_len() > 32)
        {
            // The normal form of a remainder may hold a small negative constant as a large one.
            let (modulus, constant) = (modulus.clone(), theory.terms.linear(value).constant);
            let excess = if constant > &modulus * 3 / 4 { modulus } else { IBig::ZERO };
            let value = theory.terms.weighted_sum([(value, IBig::ONE)], -excess);
            *summand = remove_wraps(theory, value);
        }
    }
    theory.terms.weighted_sum(sum.summands, sum.constant)
}
