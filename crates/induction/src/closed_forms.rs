//! Candidates that are read off a loop's body: what all its iterations so far have tested, written
//! and accumulated. They are facts about every index of a range that grows with a counter, as in
//! Fedyukovich, Prabhu, Madhukar and Gupta, "Quantified Invariants via Syntax-Guided Synthesis"
//! (CAV 2019).

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_certificate::{Fact, Failure, Polynomial, Quantity, Substitution, View};
use lockstep_ir::IntRange;
use lockstep_solver::{Interval, Node, Sort, Term};

use crate::prover::Prover;
use crate::transition::{Transition, list_conjuncts, remove_wraps};
use crate::translation::Translator;

/// A member of a node, over variables that each stand for a quantity.
pub(crate) struct MemberLoop {
    pub(crate) member: usize,
    pub(crate) transition: Transition,
    pub(crate) quantities: BTreeMap<Term, Quantity>,
    /// The number of iterations so far.
    pub(crate) count: Term,
    /// The variable for [`Quantity::Index`].
    index: Term,
    /// The number of the iteration in which the loop's counter has the value `index`.
    indexed_iteration: Term,
    /// For each integer that is no induction variable: its port, and the variable for its history.
    histories: Vec<(usize, Term)>,
    /// The ports that take the values which an earlier loop has taken, and need no facts of their own.
    repeating_ports: BTreeSet<usize>,
}

impl MemberLoop {
    /// Lets the facts about `port` in past iterations name the `history` of an earlier node.
    pub(crate) fn adopt_history(&mut self, port: usize, history: Quantity) {
        let arrays = self.histories.iter().filter(|entry| entry.0 == port);
        self.quantities.extend(arrays.map(|&(_, array)| (array, history.clone())));
        self.repeating_ports.insert(port);
    }
}

impl Prover<'_, '_> {
    /// Prepares the `member` of a node that has `view` and makes `stride` iterations on each edge.
    pub(crate) fn build_member_loop(
        &mut self,
        member: usize,
        view: &View,
        stride: u32,
    ) -> Result<MemberLoop, Failure> {
        let ports = self.derivation.symbolic.procedures[view.procedure].inputs.clone();
        let (mut start, mut quantities) = (view.start.clone(), BTreeMap::new());
        for (port, term) in start.iter_mut().enumerate() {
            if !matches!(self.derivation.terms().node(*term), Node::Int(_) | Node::Bool(_)) {
                *term = self.derivation.variable(&ports[port]);
                quantities.insert(*term, Quantity::Start(member, port));
            }
        }
        let transition = self.build_transition(view.procedure, start)?;
        for (port, &now) in transition.now.iter().enumerate() {
            if now != transition.start[port] {
                quantities.insert(now, Quantity::Now(member, port));
            }
        }
        let mut histories = Vec::new();
        for port in transition.list_data_ports().filter(|&port| ports[port].kind.0 == Sort::Int) {
            let array = self.derivation.create_variable("history", Sort::Array, Interval::ALL);
            histories.push((port, array));
            if self.strategy.uses_histories && stride == 1 {
                quantities.insert(array, Quantity::History(member, port));
            }
        }
        let (index, edge_count) = (self.create_integer(), self.create_integer());
        quantities.extend([(index, Quantity::Index), (edge_count, Quantity::Iterations)]);
        let terms = self.derivation.terms();
        let tested = terms.subterms(&[transition.again]);
        let unit_steps = transition.steps.iter().enumerate().filter_map(|(port, step)| {
            Some((port, step.as_ref().filter(|step| step.abs() == IBig::ONE)?))
        });
        let counter = unit_steps.min_by_key(|&(port, _)| !tested.contains(&transition.now[port]));
        let [count, indexed_iteration] = match counter {
            Some((port, step)) => [transition.now[port], index].map(|value| {
                let distance = terms.sub(value, transition.start[port]);
                terms.scale(distance, step)
            }),
            None => [terms.scale(edge_count, &stride.into()), index],
        };
        Ok(MemberLoop {
            member,
            transition,
            quantities,
            count,
            index,
            indexed_iteration,
            histories,
            repeating_ports: BTreeSet::new(),
        })
    }

    /// The candidates for one member, whatever the others do.
    pub(crate) fn generate_closed_forms(
        &mut self,
        member: &MemberLoop,
    ) -> Result<Vec<Fact>, Failure> {
        let mut facts = self.generate_counter_facts(member)?;
        facts.extend(self.generate_condition_facts(member)?);
        for port in member.transition.list_data_ports() {
            if self.derivation.terms().sort(member.transition.now[port]) == Sort::Array {
                facts.extend(self.generate_array_fact(member, port)?);
            } else if !member.repeating_ports.contains(&port) {
                facts.extend(self.generate_accumulator_facts(member, port)?);
            }
        }
        if self.strategy.uses_histories {
            facts.extend(self.generate_recurrences(member)?);
        }
        Ok(facts)
    }

    pub(crate) fn create_translator<'a>(&'a self, member: &'a MemberLoop) -> Translator<'a> {
        Translator::new(&self.derivation.symbolic.theory, &member.quantities)
    }

    /// `term` as a fact, unless it has none or is trivial.
    fn translate(&self, member: &MemberLoop, term: Term) -> Option<Fact> {
        (term != Term::TRUE).then(|| self.create_translator(member).translate_fact(term))?
    }

    /// That `term` holds of each iteration so far, which `iteration` numbers by the bound variable.
    fn translate_for_all(
        &mut self,
        member: &MemberLoop,
        iteration: Term,
        term: Term,
        trigger: Option<Quantity>,
    ) -> Option<Fact> {
        let is_past = self.build_is_past(member, iteration);
        let body = self.translate(member, term)?.given(self.translate(member, is_past)?);
        Some(Fact::ForAll(Box::new(body), trigger.map(Box::new)))
    }

    /// That the iteration numbered `iteration` has been made.
    fn build_is_past(&mut self, member: &MemberLoop, iteration: Term) -> Term {
        let terms = self.derivation.terms();
        let bounds = [terms.le(Term::ZERO, iteration), terms.lt(iteration, member.count)];
        terms.all(bounds)
    }

    /// Maps the state to that in which the iteration numbered `iteration` started.
    fn bind_past_state(&mut self, member: &MemberLoop, iteration: Term) -> Substitution {
        let mut substitution = self.bind_iteration(&member.transition, iteration);
        for &(port, history) in &member.histories {
            let value = self.derivation.read_element(history, iteration, IntRange::ALL);
            substitution.extend(&[member.transition.now[port]], &[value]);
        }
        substitution
    }

    /// The induction variables move in step, and nothing has changed before the first iteration.
    fn generate_counter_facts(&mut self, member: &MemberLoop) -> Result<Vec<Fact>, Failure> {
        let transition = &member.transition;
        let mut substitution = self.bind_iteration(transition, member.count);
        let values = self.substitute(&mut substitution, &transition.now)?;
        let terms = self.derivation.terms();
        let (mut conditions, is_first) =
            (vec![terms.le(Term::ZERO, member.count)], terms.eq(member.count, Term::ZERO));
        for (port, &now) in transition.now.iter().enumerate() {
            if transition.steps[port].is_some() {
                conditions.push(terms.eq(now, values[port]));
            } else if terms.sort(now) != Sort::Array {
                let is_unchanged = terms.eq(now, transition.start[port]);
                conditions.push(terms.implies(is_first, is_unchanged));
            }
        }
        Ok(conditions.into_iter().filter_map(|term| self.translate(member, term)).collect())
    }

    /// Each iteration so far has passed the loop's tests. For a test of the counters alone, the first
    /// and the last iteration stand for all.
    fn generate_condition_facts(&mut self, member: &MemberLoop) -> Result<Vec<Fact>, Failure> {
        let terms = self.derivation.terms();
        let conditions = list_conjuncts(terms, member.transition.continues);
        let (last, has_started) =
            (terms.sub(member.count, Term::ONE), terms.lt(Term::ZERO, member.count));
        let mut substitutions = [member.indexed_iteration, Term::ZERO, last]
            .map(|iteration| self.bind_past_state(member, iteration));
        let mut facts = Vec::new();
        for condition in conditions {
            let indexed = self.substitute(&mut substitutions[0], &[condition])?[0];
            if self.has_trigger(member, indexed) {
                // A loop that repeats an earlier one has passed the tests that the earlier one has.
                let fact = self.translate_for_all(member, member.indexed_iteration, indexed, None);
                facts.extend(fact.filter(|_| member.repeating_ports.is_empty()));
                continue;
            }
            for substitution in &mut substitutions[1..] {
                let passed = self.substitute(substitution, &[condition])?[0];
                if self.derivation.terms().implies(has_started, passed) == Term::TRUE {
                    continue;
                }
                let passed =
                    self.translate(member, passed).zip(self.translate(member, has_started));
                facts.extend(passed.map(|(passed, has_started)| passed.given(has_started)));
            }
        }
        Ok(facts)
    }

    /// Whether `term` uses the bound variable as an index, an argument or a divisor.
    fn has_trigger(&mut self, member: &MemberLoop, term: Term) -> bool {
        let terms = self.derivation.terms();
        let uses_index = |&operand: &Term| {
            terms.sort(operand) == Sort::Int
                && terms.linear(operand).summands.iter().any(|summand| summand.0 == member.index)
        };
        terms.subterms(&[term]).into_iter().any(|term| match terms.node(term) {
            Node::Apply(_, operands) => operands.iter().any(uses_index),
            Node::Select(_, operand) | Node::Remainder(_, _, operand) => uses_index(operand),
            _ => false,
        })
    }

    /// Each element of the array at `port` is what the iteration that writes it has stored.
    fn generate_array_fact(
        &mut self,
        member: &MemberLoop,
        port: usize,
    ) -> Result<Option<Fact>, Failure> {
        let Some(mut writes) = self.list_writes(&member.transition, port, 0)? else {
            return Ok(None);
        };
        let iteration = self.create_integer();
        let (mut substitution, is_past) =
            (self.bind_past_state(member, iteration), self.build_is_past(member, iteration));
        self.bind_writes(&mut writes, iteration, &mut substitution, is_past)?;
        let value =
            self.build_final_element(member.transition.start[port], &writes, member.index)?;
        let value = value.and_then(|value| self.create_translator(member).translate_sum(value));
        let element = Quantity::Now(member.member, port).at(Quantity::Index.into());
        Ok(value.map(|value| define_for_all(element, &value, None)))
    }

    /// For a variable that an iteration replaces or leaves alone, such as a maximum or a flag: repeating
    /// an earlier iteration would leave it alone, and some single iteration gives its value.
    fn generate_accumulator_facts(
        &mut self,
        member: &MemberLoop,
        port: usize,
    ) -> Result<Vec<Fact>, Failure> {
        let Transition { start, now, next, .. } = &member.transition;
        let (start, now, next, iteration) =
            (start[port], now[port], next[port], member.indexed_iteration);
        let theory = &mut self.derivation.symbolic.theory;
        let is_sum = theory.terms.sort(now) == Sort::Int && {
            let unwrapped = remove_wraps(theory, next);
            let addend = theory.terms.sub(unwrapped, now);
            !theory.terms.subterms(&[addend]).contains(&now)
        };
        if is_sum || !theory.terms.subterms(&[next]).contains(&now) {
            return Ok(Vec::new());
        }
        let mut substitution = self.bind_iteration(&member.transition, iteration);
        let mut from_start = substitution.clone();
        from_start.extend(&[now], &[start]);
        let repeated = self.substitute(&mut substitution, &[next])?[0];
        let single = self.substitute(&mut from_start, &[next])?[0];
        if !self.has_trigger(member, repeated) {
            return Ok(Vec::new());
        }
        let terms = self.derivation.terms();
        let [is_absorbed, is_attained, is_unchanged] =
            [repeated, single, start].map(|value| terms.eq(now, value));
        let [is_missed, is_changed] = [is_attained, is_unchanged].map(|term| terms.not(term));
        let bounds =
            (terms.sort(now) == Sort::Int).then(|| [terms.le(now, start), terms.le(start, now)]);
        let mut facts =
            Vec::from_iter(self.translate_for_all(member, iteration, is_absorbed, None));
        let is_never_attained = self.translate_for_all(member, iteration, is_missed, None);
        let attainment = is_never_attained.zip(self.translate(member, is_changed));
        facts.extend(attainment.map(|(never, is_changed)| never.negated().given(is_changed)));
        facts
            .extend(bounds.into_iter().flatten().filter_map(|bound| self.translate(member, bound)));
        Ok(facts)
    }

    /// Each value in a history follows from the state before it.
    fn generate_recurrences(&mut self, member: &MemberLoop) -> Result<Vec<Fact>, Failure> {
        let count = self.create_translator(member).translate_sum(member.count);
        let is_counted = count.map(|count| count.minus(&Quantity::Iterations.into()));
        let mut facts = Vec::from_iter(is_counted.filter(|sum| !sum.0.is_empty()).map(Fact::Zero));
        let mut substitution = self.bind_past_state(member, member.index);
        let is_past = self.build_is_past(member, member.index);
        for &(port, _) in
            member.histories.iter().filter(|entry| !member.repeating_ports.contains(&entry.0))
        {
            let value = self.substitute(&mut substitution, &[member.transition.next[port]])?[0];
            let value = self.create_translator(member).translate_sum(value);
            let successor = Polynomial::constant(1).plus(vec![Quantity::Index], IBig::ONE);
            let element = Quantity::History(member.member, port).at(successor);
            facts.extend(
                value.map(|value| define_for_all(element, &value, self.translate(member, is_past))),
            );
        }
        Ok(facts)
    }
}

/// That `element` equals `value` for every index that meets `condition`.
fn define_for_all(element: Quantity, value: &Polynomial, condition: Option<Fact>) -> Fact {
    let equality = Fact::Zero(Polynomial::from(element.clone()).minus(value));
    let body = condition.into_iter().fold(equality, Fact::given);
    Fact::ForAll(Box::new(body), Some(Box::new(element)))
}
