//! Runs a pair on inputs, and compares what the two versions do.

use std::borrow::Cow;
use std::cell::{OnceCell, Ref, RefCell};
use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_ir::footprint::Footprint;
use lockstep_ir::{
    Binding, Datum, DroppedInputs, Extent, Fault, GlobalId, Inputs, Liveness, Location, Pair,
    Shape, Side, Sides, Type, footprint,
};

use crate::agreement::compare;
use crate::execution::{Execution, INSTRUCTIONS_PER_STEP};
use crate::externals::ExternalEnvironment;
use crate::floats::Variation;
use crate::inputs::{InputWriter, are_admissible, overlaps};
use crate::machine::{Machine, Version};
use crate::memory::global_address;
use crate::object_comparison::{ObjectPair, compare_global};
use crate::outcomes::{compare_outcomes, drop_if_invalid, is_long};
use crate::uninitialised::{Filler, excuse_copies};
use crate::{
    Access, Agreement, Claim, Difference, ExecutionPair, ExitKind, Exposure, InputClassification,
    Observed, Observer, Part, Run, Witness, completion, heap,
};

/// A run that an engine says never ends is followed this far, in case it does.
const DIVERGENCE_CHECK_STEPS: u64 = 20_000;

/// A pair that is ready to run very many inputs. It runs each as [`completed`](Self::completed), unless
/// the caller has a proof about that very input.
pub struct Runner<'p> {
    pair: &'p Pair,
    versions: Sides<Version<'p>>,
    pub(crate) machines: RefCell<Sides<Machine>>,
    /// For each shared global, whether it may start otherwise in the two versions.
    starts_apart: Vec<bool>,
    footprints: Sides<OnceCell<Footprint>>,
    has_pointer_input: bool,
    argument_use: completion::ArgumentUse,
}

/// What a run takes where C leaves a value open: the last bits of libm, and uninitialised scalars.
type Choices = (Variation, Option<Filler>);

/// An observer, if there is one.
type OptionalObserver<'a, 'o> = Option<&'a mut (dyn Observer + 'o)>;

impl<'p> Runner<'p> {
    /// Prepares a pair.
    pub fn new(pair: &'p Pair) -> Self {
        let sites = Rc::default();
        let versions = Sides::from_fn(|side| Version::new(pair, side, Rc::clone(&sites)));
        let machines = versions.as_ref().map(|version| Machine::new(version.program));
        let starts_apart = pair.shared_globals.iter().map(|ids| {
            let readers = Sides::from_fn(|side| machines[side].reader(&versions[side]));
            compare_global(&readers, "", *ids, &mut Vec::new()) != Agreement::Same
                || readers.old.is_partial()
                || readers.new.is_partial()
        });
        let starts_apart = starts_apart.collect();
        Self {
            pair,
            versions,
            machines: RefCell::new(machines),
            starts_apart,
            footprints: Sides::default(),
            has_pointer_input: pair.shapes.values().any(|shape| {
                matches!(shape, Shape::Pointer(_, Extent::Unknown)) || shape.is_function_address()
            }),
            argument_use: completion::ArgumentUse::from_pair(pair),
        }
    }

    /// Some calls as it makes them.
    pub fn completed<'i>(&self, calls: &'i [Inputs]) -> Cow<'i, [Inputs]> {
        completion::completed(calls, self.argument_use)
    }

    /// The pair.
    pub fn pair(&self) -> &'p Pair {
        self.pair
    }

    /// Runs one version.
    pub fn run(&self, side: Side, inputs: &Inputs, budget: &Budget<'_>) -> Run {
        self.run_one_side(side, inputs, None, budget)
    }

    /// Runs one version, and tells an observer about it. The observer must not use this runner.
    pub fn run_observed(
        &self,
        side: Side,
        inputs: &Inputs,
        observer: &mut dyn Observer,
        budget: &Budget<'_>,
    ) -> Run {
        self.run_one_side(side, inputs, Some(observer), budget)
    }

    /// Runs both versions, the old one on at most half of the budget.
    pub fn compare(&self, inputs: &Inputs, budget: &Budget<'_>) -> ExecutionPair {
        self.compare_calls(std::slice::from_ref(inputs), None, budget)
    }

    /// The last execution pair of [`replay`](Self::replay), whatever it shows. An observer is told
    /// about each call of the old version and then of the new one.
    pub fn compare_calls(
        &self,
        calls: &[Inputs],
        observer: Option<&mut dyn Observer>,
        budget: &Budget<'_>,
    ) -> ExecutionPair {
        self.confirm(&self.completed(calls), observer, None, budget)
    }

    /// Runs consecutive calls on both versions. Globals that are not inputs carry over, and so does
    /// the list of external results. Gives a witness if the last call shows a claim, and otherwise
    /// the last execution pair that was made.
    pub fn replay(
        &self,
        calls: &[Inputs],
        budget: &Budget<'_>,
    ) -> Result<Witness, Box<ExecutionPair>> {
        let calls = &self.completed(calls);
        Witness::new(calls, self.confirm(calls, None, None, budget))
    }

    /// Like [`replay`](Self::replay) for one call, and tells an observer about the old run and then
    /// the new one.
    pub fn replay_observed(
        &self,
        inputs: &Inputs,
        observer: &mut dyn Observer,
        budget: &Budget<'_>,
    ) -> Result<Witness, Box<ExecutionPair>> {
        let calls = &self.completed(std::slice::from_ref(inputs));
        Witness::new(calls, self.confirm(calls, Some(observer), None, budget))
    }

    /// Like [`replay`](Self::replay), when the caller has proved that `side` neither ends nor
    /// overflows on this input. That is checked only as far as a short run can.
    pub fn replay_divergence(
        &self,
        inputs: &Inputs,
        side: Side,
        location: Location,
        budget: &Budget<'_>,
    ) -> Result<Witness, Box<ExecutionPair>> {
        let calls = std::slice::from_ref(inputs);
        Witness::new(calls, self.confirm(calls, None, Some((side, location)), budget))
    }

    /// Like [`replay_divergence`](Self::replay_divergence), when the caller has proved that `side`
    /// overflows on this input and has no other end. Unless the short run shows an earlier overflow,
    /// it is put at the second location, where the counter steps.
    pub fn replay_hang(
        &self,
        inputs: &Inputs,
        side: Side,
        [location, counter]: [Location; 2],
        budget: &Budget<'_>,
    ) -> Result<Witness, Box<ExecutionPair>> {
        let calls = std::slice::from_ref(inputs);
        let mut execution_pair = self.confirm(calls, None, Some((side, location)), budget);
        let run = &mut execution_pair.runs[side];
        if matches!(run.exit_kind, ExitKind::Diverges | ExitKind::OutOfSteps) {
            (run.exit_kind, run.location) = (ExitKind::Diverges, location);
            run.overflow.get_or_insert(counter);
            execution_pair.agreement = Agreement::Uncertain;
            execution_pair.derive_claims(|_| false);
        }
        Witness::new(calls, execution_pair)
    }

    /// What one version exposed to outside code in its last run. No run may start while this is held.
    pub fn get_exposure(&self, side: Side) -> Ref<'_, Exposure> {
        Ref::map(self.machines.borrow(), |machines| &machines[side].exposure)
    }

    /// Where one version, in its last run, accessed exposed memory after an external call.
    pub fn list_accesses(&self, side: Side) -> Vec<Access> {
        self.machines.borrow()[side].list_accesses(&self.pair.programs[side])
    }

    /// The name that both versions know a global by, if both have it or it is an input.
    pub fn global_name(&self, side: Side, global: GlobalId) -> Option<&str> {
        self.versions[side].global_names[global].as_deref()
    }

    /// The value that an input which is a global has when the program starts, with no zeros
    /// formatted out. `None` for any other input, and for a global that is only declared or holds
    /// an address.
    pub fn initial_value(&self, input: usize) -> Option<Datum> {
        Side::BOTH.into_iter().find_map(|side| {
            let Binding::Global(id) = self.pair.inputs[input].binding[side]? else { return None };
            let global = &self.pair.programs[side].globals[id];
            global.initial.as_ref()?;
            let machine = &mut self.machines.borrow_mut()[side];
            machine.reset();
            machine.reader(&self.versions[side]).read(global_address(id), &global.ty).to_datum()
        })
    }

    fn run_one_side(
        &self,
        side: Side,
        inputs: &Inputs,
        observer: OptionalObserver,
        budget: &Budget<'_>,
    ) -> Run {
        let inputs = &self.completed(std::slice::from_ref(inputs))[0];
        if !are_admissible(self.pair, inputs) {
            return Run::new(ExitKind::Dropped, Location::default());
        }
        self.machines.borrow_mut()[side].reset();
        let environment = &mut ExternalEnvironment::new(inputs.externals.iter());
        self.call(side, inputs, environment, (Variation::None, None), observer, budget)
    }

    /// The execution pair of the last call, with no claim unless it holds under every C library.
    fn confirm(
        &self,
        calls: &[Inputs],
        observer: OptionalObserver,
        divergence: Option<(Side, Location)>,
        budget: &Budget<'_>,
    ) -> ExecutionPair {
        let run = |variation, observer| {
            excuse_copies(
                self.sequence(calls, (variation, None), observer, divergence, budget),
                budget,
                |filler, steps| {
                    self.sequence(
                        calls,
                        (variation, Some(filler)),
                        None,
                        divergence,
                        &budget.slice(steps),
                    )
                },
            )
        };
        let mut execution_pair = run(Variation::None, observer);
        let survives = |variation| run(variation, None).claim == execution_pair.claim;
        let may_update_bit_field = |side: Side| {
            let run = &execution_pair.runs[side];
            self.pair.programs[side].writes_bit_fields
                && run.invalid_exit.unwrap_or(run.exit_kind)
                    == ExitKind::Faults(Fault::Uninitialised)
        };
        if Side::BOTH.into_iter().any(may_update_bit_field)
            || execution_pair.claim.is_some()
                && execution_pair.any(|run| run.is_inexact)
                && !Variation::others(&execution_pair.runs).into_iter().all(survives)
        {
            (execution_pair.claim, execution_pair.agreement) = (None, Agreement::Uncertain);
        }
        execution_pair
    }

    fn sequence(
        &self,
        calls: &[Inputs],
        choices: Choices,
        mut observer: OptionalObserver,
        divergence: Option<(Side, Location)>,
        budget: &Budget<'_>,
    ) -> ExecutionPair {
        let dropped = || Run::new(ExitKind::Dropped, Location::default());
        let environment =
            &mut ExternalEnvironment::new(calls.iter().flat_map(|call| &call.externals));
        Side::BOTH.into_iter().for_each(|side| self.machines.borrow_mut()[side].reset());
        let mut was_inexact = false;
        for (position, inputs) in calls.iter().enumerate() {
            if !are_admissible(self.pair, inputs) {
                break;
            }
            let mut run = |side, steps: u64| {
                let divergent = divergence.filter(|(divergent, _)| *divergent == side);
                let steps = divergent.map_or(steps, |_| steps.min(DIVERGENCE_CHECK_STEPS));
                let observer = observer.as_deref_mut();
                let mut run =
                    self.call(side, inputs, environment, choices, observer, &budget.slice(steps));
                if let (Some((_, location)), ExitKind::OutOfSteps, None) =
                    (divergent, run.exit_kind, run.overflow)
                {
                    (run.exit_kind, run.location) = (ExitKind::Diverges, location);
                }
                run.is_inexact |= was_inexact;
                run
            };
            let mut old = run(Side::Old, budget.remaining() / 2);
            drop_if_invalid(self.pair, &mut old);
            let new = if old.exit_kind == ExitKind::Dropped {
                dropped()
            } else {
                run(Side::New, u64::MAX)
            };
            let mut execution_pair = self.compare_runs(Sides { old, new }, inputs, budget);
            let is_last = position + 1 == calls.len();
            if calls.len() > 1 {
                let is_different =
                    execution_pair.classification() == InputClassification::Different;
                execution_pair.claim = (is_last && is_different).then_some(Claim::State);
            }
            if is_last {
                return execution_pair;
            } else if execution_pair.classification() != InputClassification::Same
                || execution_pair.any(|run| run.exit_kind != ExitKind::Returns)
            {
                execution_pair.agreement = Agreement::Uncertain;
                return execution_pair;
            }
            was_inexact = execution_pair.any(|run| run.is_inexact);
        }
        ExecutionPair::new(Sides { old: dropped(), new: dropped() }, false)
    }

    /// Lays out the inputs, checks the assumption and calls the entry.
    fn call(
        &self,
        side: Side,
        inputs: &Inputs,
        environment: &mut ExternalEnvironment<'_>,
        (variation, filler): Choices,
        observer: OptionalObserver,
        budget: &Budget<'_>,
    ) -> Run {
        let (version, entry) = (&self.versions[side], self.pair.entry_function(side));
        let machine = &mut self.machines.borrow_mut()[side];
        machine.memory.work += 2 * INSTRUCTIONS_PER_STEP;
        let arguments = InputWriter::new(version, machine).inputs(self.pair, inputs);
        machine.memory.start_call();
        let mut execution = Execution {
            version,
            machine,
            environment,
            observer: observer.map(|observer| observer as _),
            budget: budget.clone(),
            variation,
            filler,
            run: Run::new(ExitKind::Returns, entry.location),
            trace_size: 0,
        };
        let first_step = budget.spent();
        let result = arguments.and_then(|arguments| execution.enter(self.pair, &arguments));
        let mut run = execution.run;
        run.exit_kind = match result {
            Ok(()) => ExitKind::Returns,
            Err(ExitKind::Faults(Fault::OutOfBounds)) if self.has_other_extents(side) => {
                ExitKind::Unsupported("it leaves an array whose bounds differ between the versions")
            }
            Err(exit_kind) => exit_kind,
        };
        run.step_count = budget.spent() - first_step;
        run.frees_input = machine.roots.iter().any(|root| root.freed_offset.is_some());
        run.misuses_input = match run.exit_kind {
            ExitKind::Faults(Fault::NullPointer) => self.has_pointer_input,
            ExitKind::Faults(Fault::OutOfBounds) => machine.memory.has_left_input.take(),
            _ => false,
        };
        run
    }

    /// Whether an input object is given tighter bounds than this version declares for it.
    fn has_other_extents(&self, side: Side) -> bool {
        let parameters = &self.pair.entry_function(side).parameters;
        self.pair.inputs.iter().any(|input| {
            match (input.binding[side], &self.pair.shapes[input.shape]) {
                (Some(Binding::Parameter(at)), Shape::Pointer(_, extent)) => {
                    parameters[at].extent != *extent
                }
                _ => false,
            }
        })
    }

    fn compare_runs(
        &self,
        mut runs: Sides<Run>,
        inputs: &Inputs,
        budget: &Budget<'_>,
    ) -> ExecutionPair {
        let frees_input = runs.old.frees_input || runs.new.frees_input;
        if frees_input
            && runs.old.exit_kind != ExitKind::Dropped
            && !heap::have_consistent_blocks(&self.machines.borrow())
        {
            runs = runs.map(|run| Run::new(heap::NOT_A_HEAP_BLOCK, run.location));
        }
        let mut execution_pair =
            ExecutionPair::new(runs, inputs.values.iter().any(Datum::is_alias));
        execution_pair.is_linked =
            inputs.values.iter().any(|value| !value.is_alias() && overlaps(value));
        let footprint = |side: Side| {
            self.footprints[side].get_or_init(|| {
                footprint::of_function(&self.pair.programs[side], self.pair.entry[side])
            })
        };
        let may_drop = |side: Side| {
            footprint(side).assumes || side == Side::Old && self.pair.dropped != DroppedInputs::None
        };
        execution_pair.agreement = compare_outcomes(self.pair, &mut execution_pair, may_drop);
        if !self.pair.is_main() && !execution_pair.any(|run| run.exit_kind != ExitKind::Returns) {
            execution_pair.agreement =
                execution_pair.agreement.max(self.compare_memory(&mut execution_pair, budget));
        }
        let traces_for_ever = |side: Side| {
            let run = &execution_pair.runs[side];
            let goes_on = run.exit_kind == ExitKind::Diverges
                || run.exit_kind == ExitKind::OutOfSteps
                    && is_long(run)
                    && !footprint(side).overflows
                    && !may_drop(side);
            goes_on && !run.is_silent && !run.trace.is_empty() && run.overflow.is_none()
        };
        execution_pair.traces_for_ever =
            !execution_pair.overlaps && Side::BOTH.into_iter().all(traces_for_ever);
        if self.reads_bytes_as_elements(inputs) {
            execution_pair.agreement = Agreement::Uncertain;
        }
        execution_pair.derive_claims(may_drop);
        execution_pair
    }

    fn compare_memory(&self, execution_pair: &mut ExecutionPair, budget: &Budget<'_>) -> Agreement {
        let machines = self.machines.borrow();
        let readers = Sides::from_fn(|side| machines[side].reader(&self.versions[side]));
        let is_written = |pointers: Sides<_>| {
            Side::BOTH.into_iter().any(|side| machines[side].memory.is_written(pointers[side]))
        };
        let mut agreement = Agreement::Same;
        if execution_pair.any(|run| run.frees_input) && heap::frees_result_once(&machines) {
            agreement = Agreement::Uncertain;
        }
        let returned_pointers = execution_pair.runs.as_ref().map(|run| run.returned_pointer).both();
        let mut heap_differences = Vec::new();
        if let Some((offset, difference)) =
            returned_pointers.and_then(|pointers| heap::find_header_difference(&machines, pointers))
        {
            execution_pair.header_offset = Some(offset);
            heap_differences.push(difference);
        }
        let differences = &mut execution_pair.differences;
        for old in &machines.old.roots[machines.old.input_roots.clone()] {
            let Some(new) = machines.new.input_root(&old.name) else { continue };
            let is_freed = Sides { old, new }.map(|root| root.freed_offset.is_some());
            if is_freed.old != is_freed.new {
                let part = Part::Freed(if is_freed.old { Side::Old } else { Side::New });
                let values = Sides::from_fn(|_| Observed::Unknown);
                heap_differences.push(Difference { part, name: old.name.clone(), values });
            } else if !is_freed.old && is_written(Sides { old: old.pointer, new: new.pointer }) {
                let roots = Sides { old, new };
                let objects = ObjectPair {
                    readers: &readers,
                    name: &old.name,
                    pointers: roots.map(|root| root.pointer),
                    types: roots.map(|root| &root.element),
                };
                let read = |side| readers[side].root(roots[side]);
                agreement = agreement.max(objects.compare(read, differences));
            }
        }
        for old in machines.old.list_retained_objects() {
            let mut others = machines.new.list_retained_objects();
            let Some(new) = others.find(|new| new.name == old.name) else { continue };
            let values =
                Sides { old: readers.old.read_exposed(old), new: readers.new.read_exposed(new) };
            if Agreement::of_objects(&values.old, &values.new).is_different() {
                agreement =
                    agreement.max(compare(Part::Memory, &old.name, values.as_ref(), differences));
            }
        }
        for (ids, &starts_apart) in self.pair.shared_globals.iter().zip(&self.starts_apart) {
            if starts_apart || is_written(ids.map(global_address)) {
                let name = self.versions.old.global_names[ids.old].as_deref().unwrap_or_default();
                agreement = agreement.max(match self.pair.get_liveness(*ids) {
                    Liveness::Dead => Agreement::Same,
                    Liveness::Uncertain => compare_global(&readers, name, *ids, &mut Vec::new())
                        .min(Agreement::Uncertain),
                    Liveness::Live => compare_global(&readers, name, *ids, differences),
                });
            }
        }
        if !heap_differences.is_empty() {
            agreement = Agreement::Different;
            execution_pair.differences.append(&mut heap_differences);
        }
        for side in Side::BOTH {
            execution_pair.runs[side].is_partly_seen |= readers[side].is_partial();
        }
        let work = 2 * (readers.old.work() + readers.new.work()) + self.starts_apart.len() as u64;
        // The comparison is made, so it stands whatever the budget says.
        let _ = budget.consume_steps(work / INSTRUCTIONS_PER_STEP);
        agreement
    }

    /// Whether an object is given that one version takes as `void *` and the other as elements of
    /// some type, so that no layout gives both the same input.
    fn reads_bytes_as_elements(&self, inputs: &Inputs) -> bool {
        self.pair.inputs.iter().zip(&inputs.values).any(|(input, value)| {
            let is_untyped = |side| match input.binding[side] {
                Some(Binding::Parameter(at)) => {
                    match &self.pair.entry_function(side).parameters[at].ty {
                        Type::Pointer(target) => Some(**target == Type::Opaque),
                        _ => None,
                    }
                }
                _ => None,
            };
            matches!(value, Datum::Elements(_))
                && Sides::from_fn(is_untyped).both().is_some_and(|flags| flags.old != flags.new)
        })
    }
}
