//! Converting calls into terms: a summary where the procedure is explored, and an uninterpreted
//! function where it is not (section 6.1 of the paper).
//!
//! Linked procedures share that function for whatever they are known to have in common. Its real
//! meaning is then the old procedure's behaviour, or the new one's on inputs where the old one is
//! excluded or, for outputs, diverges.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_budget::{Budget, Exhausted};
use lockstep_solver::{Sort, Term};
use rustc_hash::FxHashMap;

use crate::execute::STEPS_PER_TERM;
use crate::template::Node;
use crate::theory::integer::{MAX_UNWRAPPED_BITS, has_at_most_bits};
use crate::{Code, Events, Operator, Outcome, ProcedureId, Symbolic, Template};

/// Calls nested deeper than this stay uninterpreted, which bounds the native stack.
const MAX_NESTING: usize = 256;

/// How far to explore each procedure.
pub trait Depths {
    /// The iterations of a loop, or the nested calls of a function, to explore. With 0 it is left
    /// uninterpreted, and only then does reaching it not count as uncovered.
    fn depth(&self, symbolic: &Symbolic<'_>, procedure: ProcedureId) -> u32;

    /// How many times further to go while constants alone decide that a procedure goes on.
    fn concrete_factor(&self) -> u32;

    /// Whether a run counts as uncovered only if it really goes past the depth, and then ends as
    /// unsupported. Otherwise it goes on with an uninterpreted call, and may be cut short to share
    /// an outcome or because its terms are too large.
    fn is_exact(&self) -> bool {
        false
    }
}

/// One pass of converting calls into terms, with a fixed choice of depths.
pub struct Unfolder<'a, 'p> {
    /// The procedures.
    pub symbolic: &'a mut Symbolic<'p>,
    /// For each call that was found to be in a recurrent set: the procedure, and the condition.
    pub divergent: Vec<(ProcedureId, Term)>,
    /// Under [exact](Depths::is_exact) depths: the procedures at which some run has been cut off.
    pub cut_procedures: BTreeSet<ProcedureId>,
    depths: &'a dyn Depths,
    budget: &'a Budget<'a>,
    /// Equal calls are unfolded once, so two calls a level do not mean 2^depth copies.
    outcomes: FxHashMap<(ProcedureId, Vec<Term>), Rc<Outcome>>,
    /// Under [exact](Depths::is_exact) depths: the outcomes that hold only within these active calls.
    partial_outcomes: FxHashMap<(Vec<ProcedureId>, ProcedureId, Vec<Term>), Rc<Outcome>>,
    /// The functions that are being unfolded, outermost first.
    active: Vec<ProcedureId>,
}

impl<'a, 'p> Unfolder<'a, 'p> {
    /// Starts a pass.
    pub fn new(
        symbolic: &'a mut Symbolic<'p>,
        depths: &'a dyn Depths,
        budget: &'a Budget<'a>,
    ) -> Self {
        Self {
            symbolic,
            divergent: Vec::new(),
            cut_procedures: BTreeSet::new(),
            depths,
            budget,
            outcomes: FxHashMap::default(),
            partial_outcomes: FxHashMap::default(),
            active: Vec::new(),
        }
    }

    /// Takes the outcome of a call as given, in place of unfolding it.
    pub fn give(&mut self, id: ProcedureId, arguments: &[Term], outcome: Outcome) {
        self.outcomes.insert((id, arguments.to_vec()), Rc::new(outcome));
    }

    /// What a call does.
    pub fn call(&mut self, id: ProcedureId, arguments: &[Term]) -> Result<Rc<Outcome>, Exhausted> {
        let key = (id, arguments.to_vec());
        if let Some(outcome) = self.outcomes.get(&key) {
            return Ok(Rc::clone(outcome));
        }
        let partial_key = self.depths.is_exact().then(|| (self.active.clone(), id, key.1.clone()));
        if let Some(outcome) = partial_key.as_ref().and_then(|key| self.partial_outcomes.get(key)) {
            return Ok(Rc::clone(outcome));
        }
        let depth = self.depths.depth(self.symbolic, id) as usize;
        let nested = self.active.iter().filter(|&&active| active == id).count();
        let terms = &self.symbolic.theory.terms;
        let is_concrete = arguments.iter().all(|&argument| terms.as_int(argument).is_some());
        let allowed =
            if is_concrete { depth * self.depths.concrete_factor() as usize } else { depth };
        let is_huge = arguments.iter().any(|&argument| self.symbolic.theory.is_huge(argument));
        let outcome = if nested >= allowed && self.depths.is_exact() {
            let values = self.symbolic.no_values(id);
            self.cut_off(id, values)
        } else if nested >= allowed || self.active.len() >= MAX_NESTING || is_huge {
            self.uninterpreted(id, arguments, depth > 0 && !self.depths.is_exact())?
        } else {
            self.active.push(id);
            let outcome = match self.symbolic.procedures[id].code() {
                Code::Function(_) => {
                    self.body(id, arguments).map(|terms| Outcome::from_flat(&terms))
                }
                Code::Loop(..) => self.iterations(id, arguments, depth),
            };
            self.active.pop();
            outcome?
        };
        let outcome = Rc::new(outcome);
        match partial_key.filter(|_| outcome.events.uncovered != Term::FALSE) {
            Some(key) => self.partial_outcomes.insert(key, Rc::clone(&outcome)),
            None => self.outcomes.insert(key, Rc::clone(&outcome)),
        };
        Ok(outcome)
    }

    /// A template's terms on some arguments.
    pub fn instantiate(
        &mut self,
        template: &Template,
        arguments: &[Term],
    ) -> Result<Vec<Term>, Exhausted> {
        let mut values: Vec<Term> = Vec::with_capacity(template.nodes.len());
        let mut sites = BTreeMap::new();
        for (here, node) in template.nodes.iter().enumerate() {
            let operands = |positions: &[usize]| {
                positions.iter().map(|&position| values[position]).collect::<Vec<_>>()
            };
            let value = match node {
                Node::Fixed(term) => *term,
                Node::Formal(position) => arguments[*position],
                Node::Operation(term, positions) => {
                    let theory = &mut self.symbolic.theory;
                    let size = theory.size();
                    let value = theory.rebuild(*term, &operands(positions));
                    self.budget.consume_steps(
                        positions.len() as u64 + STEPS_PER_TERM * (theory.size() - size),
                    )?;
                    value
                }
                Node::Site(id, positions) => {
                    let operands = operands(positions);
                    let outcome = if operands[0] == Term::FALSE {
                        Rc::new(Outcome {
                            events: Events::NONE,
                            values: self.symbolic.no_values(*id),
                        })
                    } else {
                        self.call(*id, &operands[1..])?
                    };
                    sites.insert(here, outcome);
                    Term::ZERO
                }
                Node::Output { site, position } => sites[site].at(*position),
            };
            values.push(value);
        }
        Ok(template.roots.iter().map(|&root| values[root]).collect())
    }

    fn body(&mut self, id: ProcedureId, arguments: &[Term]) -> Result<Vec<Term>, Exhausted> {
        let summary = self.symbolic.summary(id, self.budget)?;
        self.instantiate(&summary.template, arguments)
    }

    /// Unrolls a loop, and leaves the rest of it uninterpreted.
    fn iterations(
        &mut self,
        id: ProcedureId,
        arguments: &[Term],
        depth: usize,
    ) -> Result<Outcome, Exhausted> {
        let width = Events::COUNT + self.symbolic.procedures[id].outputs.len();
        let max_iterations = depth * self.depths.concrete_factor() as usize;
        let (mut arguments, mut iterations, mut undecided) = (arguments.to_vec(), Vec::new(), 0);
        let mut rest = loop {
            let terms = self.body(id, &arguments)?;
            let (outcome, next) = (Outcome::from_flat(&terms[..width]), &terms[width..]);
            let Some((&again, next)) =
                next.split_first().filter(|(again, _)| **again != Term::FALSE)
            else {
                break outcome;
            };
            let values = outcome.values.clone();
            iterations.push((outcome, again));
            undecided += usize::from(again != Term::TRUE);
            let is_stuck = next == arguments;
            arguments = self.wrap_arguments(id, next);
            let is_huge = arguments.iter().any(|&argument| self.symbolic.theory.is_huge(argument));
            if undecided >= depth || iterations.len() >= max_iterations || is_stuck || is_huge {
                let is_exact = self.depths.is_exact();
                break if is_exact && (iterations.len() >= depth || is_stuck) {
                    self.cut_off(id, values)
                } else {
                    self.uninterpreted(id, &arguments, !is_exact)?
                };
            }
        };
        let terms = &mut self.symbolic.theory.terms;
        for (iteration, again) in iterations.into_iter().rev() {
            self.budget.consume_steps(STEPS_PER_TERM * width as u64)?;
            rest.events = iteration.events.then(terms, again, rest.events);
            for (later, now) in rest.values.iter_mut().zip(iteration.values) {
                *later = terms.ite(again, *later, now);
            }
        }
        Ok(rest)
    }

    /// The outcome of a run that goes past the depth of `id`. Nothing depends on its `values`.
    fn cut_off(&mut self, id: ProcedureId, values: Vec<Term>) -> Outcome {
        self.cut_procedures.insert(id);
        Outcome {
            events: Events { unsupported: Term::TRUE, uncovered: Term::TRUE, ..Events::NONE },
            values,
        }
    }

    /// Wraps the arguments that overflow has let grow far beyond their types.
    fn wrap_arguments(&mut self, id: ProcedureId, arguments: &[Term]) -> Vec<Term> {
        let terms = &mut self.symbolic.theory.terms;
        let ports = &self.symbolic.procedures[id].inputs;
        let wrap_argument = |(&argument, port): (&Term, &crate::Port)| match (
            port.kind.0,
            port.kind.1.lo,
            port.kind.1.hi,
        ) {
            (Sort::Int, Some(_), Some(_))
                if !has_at_most_bits(terms, argument, MAX_UNWRAPPED_BITS) =>
            {
                terms.wrap(argument, 65, true)
            }
            _ => argument,
        };
        arguments.iter().zip(ports).map(wrap_argument).collect()
    }

    fn uninterpreted(
        &mut self,
        id: ProcedureId,
        arguments: &[Term],
        uncovered: bool,
    ) -> Result<Outcome, Exhausted> {
        let procedure = &self.symbolic.procedures[id];
        let (link, recurrent) = (procedure.link.clone(), procedure.recurrent.clone());
        self.budget
            .consume_steps(STEPS_PER_TERM * (Events::COUNT + procedure.outputs.len()) as u64)?;
        let (owner, operands) = match &link {
            Some(link) => (link.old, link.inputs.iter().map(|&input| arguments[input]).collect()),
            None => (id, arguments.to_vec()),
        };
        let call = self.symbolic.theory.number(Operator::Call(owner), &operands);
        let mut outcome = self.symbolic.outputs_of(id, call);
        if let Some(link) = link {
            let old = self.symbolic.outputs_of(link.old, call);
            let same =
                link.same_on.map(|region| self.instantiate(&region, &operands)).transpose()?;
            let same = same.map_or(Term::FALSE, |same| same[0]);
            let (shared, events) = (link.shared, &mut outcome.events);
            let terms = &mut self.symbolic.theory.terms;
            // What the text of one procedure rules out stays ruled out, as the other may be excluded.
            let mut share = |mine: &mut Term, theirs: Term, always: bool, sometimes: Term| {
                if *mine != Term::FALSE && theirs != Term::FALSE {
                    *mine = terms.ite(if always { Term::TRUE } else { sometimes }, theirs, *mine);
                }
            };
            share(&mut events.faults, old.events.faults, shared.outcome, same);
            share(&mut events.diverges, old.events.diverges, shared.termination, same);
            share(&mut events.marked_fault, old.events.marked_fault, shared.outcome, same);
            share(
                &mut events.marked_divergence,
                old.events.marked_divergence,
                shared.termination,
                same,
            );
            share(&mut events.overflows, old.events.overflows, shared.overflow, Term::FALSE);
            share(&mut events.drops, old.events.drops, shared.assumptions, Term::FALSE);
            for (mine, position) in outcome.values.iter_mut().zip(link.outputs) {
                if let Some(position) = position {
                    share(mine, old.values[position], shared.outcome, same);
                }
            }
        }
        let divergent = recurrent.map(|set| self.instantiate(&set, arguments)).transpose()?;
        let divergent = divergent.map_or(Term::FALSE, |divergent| divergent[0]);
        self.divergent.extend((divergent != Term::FALSE).then_some((id, divergent)));
        let terms = &mut self.symbolic.theory.terms;
        // One event after another, so that the ends exclude each other.
        let Events { faults, diverges, unsupported, overflows, drops, .. } = outcome.events;
        let Events { marked_fault, marked_divergence, .. } = outcome.events;
        let uncovered = terms.bool(uncovered);
        let steps = [
            Events { diverges: divergent, ..Events::NONE },
            Events { unsupported, overflows, drops, uncovered, ..Events::NONE },
            Events { diverges, ..Events::NONE },
            Events { faults, ..Events::NONE },
        ];
        outcome.events = steps
            .into_iter()
            .fold(Events::NONE, |accumulated, next| accumulated.then(terms, Term::TRUE, next))
            .restrict_marks(terms, marked_fault, marked_divergence);
        Ok(outcome)
    }
}
