//! Running both entries from one start, and the conditions under which their outcomes agree.

use std::rc::Rc;

use lockstep_budget::Exhausted;
use lockstep_ir::{DroppedInputs, Exit, FunctionId, IntType, Scalar, Side, Sides, Type};
use lockstep_solver::{Interval, Sort, Term, Terms};

use super::agreement::{Agreement, Effects, Observable, Observations, ObservedLocation};
use super::cell::InputKind;
use super::contents::AgreementBuilder;
use super::start::Start;
use crate::info::GlobalKind;
use crate::interface::{Call, CallSite};
use crate::memory::layout::Layout;
use crate::state::{EXITS, NO_RESULT, Slot, State, Target};
use crate::theory::integer::{equals, exit_status, non_zero};
use crate::{Events, ProcedureId, Symbolic, Unfolder};

impl Start {
    /// The procedures that the entries are, in this state.
    pub fn procedures(&self, symbolic: &mut Symbolic<'_>) -> Sides<ProcedureId> {
        Sides::from_fn(|side| self.call(symbolic, side, self.pair.entry[side]).procedure)
    }

    /// Runs both entries.
    pub fn run(&self, unfolder: &mut Unfolder<'_, '_>) -> Result<Observations, Exhausted> {
        let runs = Sides::try_from_fn(|side| self.run_entry(unfolder, side))?;
        let (mut events, finals) =
            (runs.as_ref().map(|run| run.0), runs.as_ref().map(|run| run.1.clone()));
        let symbolic = &mut *unfolder.symbolic;
        let changeable = self.observed.iter().filter(|(targets, _)| {
            targets.old != targets.new || !matches!(targets.old, Target::Constant(_))
        });
        let observed: Vec<_> = changeable
            .map(|(targets, name)| {
                let objects = Sides::from_fn(|side| {
                    self.contents(symbolic, &finals[side], side, targets[side])
                });
                (objects, name, self.may_be_freed_pool(symbolic, targets.old))
            })
            .collect();
        let has_pointer_codes = !symbolic.program_info.encodings.is_empty();
        let mut builder = AgreementBuilder::new(&mut symbolic.theory, has_pointer_codes);
        let exits = finals.as_ref().map(|state| {
            equals(&mut builder.theory.terms, state.get(Slot::ExitSelector).number, EXITS)
        });
        let terms = &mut builder.theory.terms;
        let aborts = Sides::from_fn(|side| {
            let is_abort =
                equals(terms, finals[side].get(Slot::ExitCode).number, Exit::STATUS_COUNT);
            terms.and(exits[side], is_abort)
        });
        let statuses =
            Sides::from_fn(|side| self.get_main_status(terms, &finals[side], exits[side]));
        events.old.drops = self.get_dropped(terms, events.old, aborts.old, statuses.old);
        let has_null_argument = self.has_null_argument(terms);
        // An input on which both versions use a null argument is left out, whatever they print first.
        let is_counted =
            if self.faults_only_by_misuse { terms.not(has_null_argument) } else { Term::TRUE };
        for side in Side::BOTH {
            events[side].marked_fault = terms.and(is_counted, events[side].marked_fault);
        }
        let either_exits = terms.or(exits.old, exits.new);
        let memory_is_observed =
            if self.pair.is_main() { Term::FALSE } else { terms.not(either_exits) };
        self.compare_exits(&mut builder, &finals, exits, statuses);
        let traces = finals.as_ref().map(|state| state.get(Slot::Trace).number);
        builder.same.push(builder.theory.terms.eq(traces.old, traces.new));
        for (objects, name, may_be_freed) in observed {
            if may_be_freed {
                let is_same = builder.test_same(objects);
                builder.same.push(builder.theory.terms.implies(memory_is_observed, is_same));
            } else {
                builder.objects(objects, memory_is_observed, |index, path| {
                    ObservedLocation::Memory(name.clone(), index, path)
                });
            }
        }
        self.compare_escaped_heap(&mut builder, &finals, memory_is_observed);
        let AgreementBuilder { same, differ, observables, theory, .. } = builder;
        let terms = &mut theory.terms;
        let (same, differ) = (terms.all(same), terms.any(differ));
        let (agreement, calls) = (
            Agreement::new(terms, events, same, differ),
            runs.map(|(.., call)| (call.procedure, call.arguments)),
        );
        Ok(Observations {
            agreement,
            exits,
            aborts,
            has_null_argument,
            observables,
            traces,
            calls,
            finals,
        })
    }

    /// What one version has done in runs from this start, which must have it on both sides.
    pub fn effects(&self, symbolic: &mut Symbolic<'_>, runs: &Observations, side: Side) -> Effects {
        let states = Sides { old: &self.states[side], new: &runs.finals[side] };
        let mut numbers: Vec<_> = runs
            .observables
            .iter()
            .filter(|observable| observable.location.is_complete_result())
            .cloned()
            .collect();
        if let Some(Type::Pointer(_)) = self.pair.entry_function(side).result {
            numbers.push(Observable {
                location: ObservedLocation::Result(vec![]),
                types: Sides::from_fn(|_| Scalar::Pointer),
                values: Sides::from_fn(|_| states.new.get(Slot::Result).number),
            });
        }
        if let Some(index) = self.results[side] {
            let (layout, parts) = self.contents(symbolic, states.new, side, Target::Frame(index));
            for (leaf, description) in layout.leaves.iter().enumerate() {
                let cell = symbolic.theory.read_cell(&layout, &parts, leaf, Term::ZERO);
                let terms = &mut symbolic.theory.terms;
                let unset = terms.variable("unset", Sort::Int, Interval::ALL);
                let value = terms.ite(cell.written, cell.value, unset);
                numbers.push(Observable {
                    location: ObservedLocation::Result(description.path.clone()),
                    types: Sides::from_fn(|_| description.ty),
                    values: Sides::from_fn(|_| value),
                });
            }
        }
        for (targets, name) in &self.observed {
            let objects = states.map(|state| self.contents(symbolic, state, side, targets[side]));
            let mut builder = AgreementBuilder::new(&mut symbolic.theory, false);
            builder.objects(objects, Term::TRUE, |index, path| {
                ObservedLocation::Memory(name.clone(), index, path)
            });
            numbers.extend(builder.observables);
        }
        Effects { numbers, first_trace: states.old.get(Slot::Trace).number }
    }

    fn call(&self, symbolic: &mut Symbolic<'_>, side: Side, id: FunctionId) -> Call {
        let count = self.pair.programs[side].functions[id].argument_variables().count();
        let (frame, state) = (&self.frames[side][..], &self.states[side]);
        symbolic.call_function(
            CallSite { side, frame, state, heap_type: None },
            id,
            &self.arguments[side][..count],
        )
    }

    fn run_entry(
        &self,
        unfolder: &mut Unfolder<'_, '_>,
        side: Side,
    ) -> Result<(Events, State, Call), Exhausted> {
        let call = self.call(unfolder.symbolic, side, self.pair.entry[side]);
        let outcome = unfolder.call(call.procedure, &call.arguments)?;
        let mut state = self.states[side].clone();
        unfolder.symbolic.receive(&call, &outcome.values, &mut state);
        let is_marked = unfolder.symbolic.get_trace_port(call.procedure).is_some();
        let theory = &mut unfolder.symbolic.theory;
        let faults = equals(&mut theory.terms, state.get(Slot::ExitSelector).number, NO_RESULT);
        let (mut events, mut last) = (outcome.events, Events { faults, ..Events::NONE });
        let trace = state.get(Slot::Trace).number;
        if self.has_trace {
            last = last.mark_at(theory, trace);
            events = if is_marked { events } else { events.mark_at(theory, trace) };
        }
        let mut events = events.then(&mut theory.terms, Term::TRUE, last);
        if let Some(assumption) = self.pair.assumption[side] {
            let call = self.call(unfolder.symbolic, side, assumption);
            let Events { faults, diverges, overflows, drops, .. } =
                unfolder.call(call.procedure, &call.arguments)?.events;
            events.drops = unfolder.symbolic.theory.terms.any([
                faults,
                diverges,
                overflows,
                drops,
                events.drops,
            ]);
        }
        Ok((events, state, call))
    }

    /// The exit status of the process, if the entry is `main`.
    fn get_main_status(&self, terms: &mut Terms, last: &State, exits: Term) -> Term {
        if !self.pair.is_main() {
            return Term::ZERO;
        }
        let returned = exit_status(terms, last.get(Slot::Result).number);
        terms.ite(exits, last.get(Slot::ExitCode).number, returned)
    }

    /// The inputs that the old version drops, given its `events` and its exit `status`.
    fn get_dropped(&self, terms: &mut Terms, events: Events, aborts: Term, status: Term) -> Term {
        match self.pair.dropped {
            DroppedInputs::None => events.drops,
            DroppedInputs::Undefined => terms.or(events.drops, events.faults),
            DroppedInputs::Invalid => {
                let is_error = non_zero(terms, status);
                let (fails, finishes) = (terms.or(aborts, is_error), events.running(terms));
                let fails = terms.and(finishes, fails);
                terms.any([events.drops, events.faults, events.diverges, events.overflows, fails])
            }
        }
    }

    fn has_null_argument(&self, terms: &mut Terms) -> Term {
        let flags = self.cells.iter().filter(|(_, cell)| cell.kind == InputKind::NonNull);
        let nulls: Vec<_> = flags.map(|(&flag, _)| equals(terms, flag, 0)).collect();
        terms.any(nulls)
    }

    /// Compares how the runs end, and what they return or give to `exit`.
    fn compare_exits(
        &self,
        builder: &mut AgreementBuilder<'_>,
        finals: &Sides<State>,
        exits: Sides<Term>,
        statuses: Sides<Term>,
    ) {
        let int = Scalar::Int(IntType::INT);
        let types = Sides::from_fn(|side| self.pair.entry_function(side).result.as_ref());
        let scalars = types.map(|ty| ty?.scalar()).both();
        let codes = finals.as_ref().map(|state| state.get(Slot::ExitCode).number);
        let results = finals.as_ref().map(|state| state.get(Slot::Result));
        let terms = &mut builder.theory.terms;
        let is_integer = |ty: Option<&Type>| matches!(ty, Some(Type::Int(_)));
        if self.pair.is_main() && is_integer(types.old) && is_integer(types.new) {
            let values =
                Sides::from_fn(|side| terms.ite(exits[side], codes[side], results[side].number));
            // The first test follows from the second, but spares the solver a remainder.
            let is_identical = [terms.eq(exits.old, exits.new), terms.eq(values.old, values.new)];
            let ways = [terms.all(is_identical), terms.eq(statuses.old, statuses.new)];
            let is_same = terms.any(ways);
            builder.same.push(is_same);
            builder.differ.push(terms.not(is_same));
            let (location, types) =
                (ObservedLocation::Result(vec![]), Sides { old: int, new: int });
            return builder.observables.push(Observable { location, types, values });
        }
        let (equal, either) = (terms.eq(exits.old, exits.new), terms.or(exits.old, exits.new));
        let (both_exit, both_return) = (terms.and(exits.old, exits.new), terms.not(either));
        builder.same.push(equal);
        builder.differ.extend((!self.pair.is_main()).then(|| terms.not(equal)));
        builder.numbers(both_exit, ObservedLocation::ExitCode, Sides { old: int, new: int }, codes);
        match (scalars, self.results.both()) {
            (Some(Sides { old: Scalar::Pointer, new: Scalar::Pointer }), _) => {
                self.compare_pointers(builder, both_return, finals)
            }
            (Some(types), _) => builder.numbers(
                both_return,
                ObservedLocation::Result(vec![]),
                types,
                results.map(|result| result.number),
            ),
            (_, Some(objects)) => {
                let object = |side: Side| {
                    let index = objects[side];
                    (
                        Rc::clone(&self.frames[side][index].layout),
                        Rc::clone(&finals[side].memory[index]),
                    )
                };
                builder.objects(Sides::from_fn(object), both_return, |_, path| {
                    ObservedLocation::Result(path)
                });
            }
            _ if types.old.is_none() && types.new.is_none() => {}
            _ => builder.same.push(either),
        }
    }

    /// Pointers are compared if each is null, or into an object that both versions have.
    fn compare_pointers(
        &self,
        builder: &mut AgreementBuilder<'_>,
        condition: Term,
        finals: &Sides<State>,
    ) {
        let pointers = finals.as_ref().map(|state| state.get(Slot::Result));
        let is_same_new_object = self.compare_returned_heap(builder, finals);
        let terms = &mut builder.theory.terms;
        let shared = self
            .observed
            .iter()
            .filter_map(|(targets, _)| (targets.old == targets.new).then_some(targets.old));
        let shared: Vec<_> = shared
            .filter(|target| matches!(target, Target::Frame(_)))
            .chain([Target::Null])
            .collect();
        let known = pointers.map(|pointer| {
            let cases: Vec<_> = shared
                .iter()
                .map(|target| equals(terms, pointer.object, target.number()))
                .collect();
            terms.any(cases)
        });
        let equal = [
            terms.eq(pointers.old.object, pointers.new.object),
            terms.eq(pointers.old.number, pointers.new.number),
        ];
        let (equal, dangling) = (terms.all(equal), terms.int(Target::Dangling.number()));
        let (is_constant, unequal) = (terms.lt(pointers.old.object, dangling), terms.not(equal));
        let is_comparable = terms.or(known.old, is_constant);
        let same = terms.and(equal, is_comparable);
        let same = terms.or(same, is_same_new_object);
        builder.same.push(terms.implies(condition, same));
        builder.differ.push(terms.all([condition, known.old, known.new, unequal]));
    }

    /// Whether `target` is a pool in which the code may free objects, whose contents then mean nothing.
    fn may_be_freed_pool(&self, symbolic: &Symbolic<'_>, target: Target) -> bool {
        let (Target::Frame(index), info) = (target, &symbolic.program_info) else { return false };
        info.footprint.frees
            && matches!(
                info.get_kind(self.frames.old[index].owner),
                Some(GlobalKind::Pool | GlobalKind::FreedFlags)
            )
    }

    fn contents(
        &self,
        symbolic: &mut Symbolic<'_>,
        state: &State,
        side: Side,
        target: Target,
    ) -> (Rc<Layout>, Rc<Vec<Term>>) {
        match target {
            Target::Constant(id) => (
                Rc::clone(&symbolic.program_info.constants[id].layout),
                symbolic.constant_parts(id),
            ),
            Target::Frame(index) => {
                (Rc::clone(&self.frames[side][index].layout), Rc::clone(&state.memory[index]))
            }
            Target::Null | Target::Dangling => unreachable!("only objects are observed"),
        }
    }
}
