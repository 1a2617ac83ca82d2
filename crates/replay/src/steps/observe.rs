//! What aligned runs show at each pair of corresponding statements, gathered over many inputs.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_budget::Budget;
use lockstep_interpreter::{Agreement, InputClassification, Observed, Runner};
use lockstep_ir::{Extent, FunctionId, GlobalId, Inputs, Pair, Program, Side, Sides};
use lockstep_report::{PointVariable, Storage};

use super::align::{AlignedStep, AlignmentState};
use super::correspondence::Correspondence;
use super::differences::Differences;
use super::first_difference::differing;
use super::record::{Recorder, Recording, RecordingLimits, SlotId, Snapshot};
use super::{Runs, flags};
use crate::source::{Source, start_of};

/// Reading one scalar from a run and comparing it costs about this many steps.
const STEPS_PER_SCALAR: u64 = 3;
/// The most locals, objects and globals that are compared at one statement, of each.
const MAX_NAME_COUNT: usize = 512;

/// Runs a pair on inputs, and compares the versions statement by statement.
pub struct Comparer {
    /// The pair, with a flag for every variable that can be uninitialised.
    pair: Pair,
    sources: Sides<Source>,
    correspondence: Correspondence,
}

/// The variables that were seen to differ, by the names that a point gives them, each with its
/// first old and new values if they are numbers.
pub type SeenDifferences = BTreeMap<Sides<String>, Option<[String; 2]>>;

/// What runs have shown. A statement is identified by the line and the column where it starts.
#[derive(Default)]
pub struct Observations {
    /// The differences before each pair of corresponding statements.
    pub at_statements: BTreeMap<Sides<(u32, u32)>, SeenDifferences>,
    /// The differences where both versions have returned or exited.
    pub at_exit: SeenDifferences,
    /// The statements that one version has run while the other did not run a counterpart.
    pub one_sided: Sides<BTreeSet<(u32, u32)>>,
    /// The statement in which the difference that decides the witness's outcome starts.
    pub origin: Sides<Option<(u32, u32)>>,
}

impl Comparer {
    /// `pair` is what `texts` were lowered to, and `matches` are the user's `old=new` pairs of variables.
    pub fn new(pair: &Pair, texts: Sides<&str>, matches: &[String]) -> Self {
        let sources = texts.map(Source::new);
        let correspondence = Correspondence::new(pair, sources.as_ref(), matches);
        Self { pair: flags::with_flags(pair), sources, correspondence }
    }

    /// The statements and variables that are compared with each other.
    pub fn get_correspondence(&self) -> &Correspondence {
        &self.correspondence
    }

    /// Adds what the runs on `inputs` show. The caller knows that `inputs` is not set aside.
    pub fn observe_witness(
        &self,
        inputs: &Inputs,
        observations: &mut Observations,
        budget: &Budget<'_>,
    ) {
        let runs = self.record_runs(inputs, budget);
        let aligned_steps = runs.first_steps();
        observations.add_runs(&runs, &aligned_steps);
        let Some((_, position)) = Differences::new(&runs, &aligned_steps).find_decisive() else {
            return;
        };
        let here = runs.snapshots(&aligned_steps[position]);
        let next = runs.snapshots(&aligned_steps[position + 1]);
        let unmatched = Sides::from_fn(|side| {
            runs.link(side, next[side]).is_none().then(|| start_of(next[side].location))
        });
        // After a statement that is the same text, the origin is what only one version has.
        let is_exact = runs.link(Side::Old, here.old).is_some_and(|link| link.is_exact);
        observations.origin = match is_exact && unmatched != Sides::default() {
            true => unmatched,
            false => here.map(|snapshot| Some(start_of(snapshot.location))),
        };
    }

    /// Adds what the runs on `inputs` show, unless it may be set aside or dropped.
    pub fn observe_sample(
        &self,
        inputs: &Inputs,
        observations: &mut Observations,
        budget: &Budget<'_>,
    ) {
        let runs = self.record_runs(inputs, budget);
        let classification = runs.execution_pair.classification();
        if matches!(classification, InputClassification::Same | InputClassification::Different) {
            observations.add_runs(&runs, &runs.first_steps());
        }
    }

    fn record_runs(&self, inputs: &Inputs, budget: &Budget<'_>) -> Runs<'_> {
        let (runner, correspondence) = (Runner::new(&self.pair), &self.correspondence);
        let max_read_count = (budget.remaining() / (4 * STEPS_PER_SCALAR)) as usize;
        let limits = RecordingLimits { max_name_count: MAX_NAME_COUNT, max_read_count };
        let mut recorder =
            Recorder(Sides::from_fn(|side| Recording::new(&runner, side, correspondence, limits)));
        let execution_pair =
            runner.compare_calls(std::slice::from_ref(inputs), Some(&mut recorder), budget);
        let size =
            self.pair.reached_functions().map(|(_, function)| function.instructions().count());
        let read_count = recorder.0.old.read_count + recorder.0.new.read_count;
        let _ = budget.consume_steps(STEPS_PER_SCALAR * (read_count + size.sum::<usize>()) as u64);
        let summaries = Sides::default();
        Runs {
            pair: &self.pair,
            sources: self.sources.as_ref(),
            execution_pair,
            summaries,
            recordings: recorder.0,
            correspondence,
        }
    }
}

/// Whether the points in `function` list the global `id` under its name. A static local hides the
/// other globals of that name, and is itself hidden outside its function if there are any.
pub fn is_global_visible(program: &Program, id: GlobalId, function: FunctionId) -> bool {
    let global = &program.globals[id];
    let mut same_named = program
        .globals
        .iter()
        .filter(|(other_id, other)| *other_id != id && other.name == global.name);
    !global.is_input_state()
        && same_named.all(|(_, other)| {
            other.owner != Some(function) && global.owner.is_none_or(|owner| owner == function)
        })
}

impl Observations {
    fn add_runs(&mut self, runs: &Runs<'_>, aligned_steps: &[AlignedStep]) {
        let agreed = runs.find_trace_agreement();
        let mut matched = Sides::<BTreeSet<usize>>::default();
        let mut last_match = Sides::<usize>::default();
        for aligned_step in
            aligned_steps.iter().filter(|step| step.state == AlignmentState::Matched)
        {
            last_match = aligned_step.at;
            Side::BOTH.into_iter().for_each(|side| matched[side].extend([aligned_step.at[side]]));
            let here = runs.snapshots(aligned_step);
            if !here.old.is_end {
                let positions = here.map(|snapshot| start_of(snapshot.location));
                let is_output_different =
                    here.old.printed != here.new.printed || here.old.printed > agreed;
                add_differences(
                    self.at_statements.entry(positions).or_default(),
                    runs,
                    here,
                    is_output_different,
                );
            }
        }
        for side in Side::BOTH {
            // Past the last match, the other version's counterpart may just not have been recorded.
            let indices = (0..last_match[side]).filter(|index| !matched[side].contains(index));
            let snapshots = &runs.recordings[side].snapshots;
            self.one_sided[side].extend(indices.map(|index| start_of(snapshots[index].location)));
        }
        self.add_exit(runs);
    }

    fn add_exit(&mut self, runs: &Runs<'_>) {
        let execution_pair = &runs.execution_pair;
        let ends = runs
            .recordings
            .as_ref()
            .map(|recording| recording.snapshots.last().filter(|last| last.is_end));
        let is_normal =
            Side::BOTH.into_iter().all(|side| execution_pair.runs[side].exit_kind.is_normal());
        let Some(here) = ends.both().filter(|_| is_normal) else { return };
        add_differences(&mut self.at_exit, runs, here, execution_pair.trace_difference.is_some());
        if let Some(values) = execution_pair.runs.as_ref().map(|run| run.value.as_ref()).both()
            && execution_pair.agreement.is_different()
            && Agreement::of(values.old, values.new).is_different()
        {
            let names = Sides::from_fn(|_| PointVariable::RESULT_NAME.into());
            self.at_exit.entry(names).or_insert_with(|| format_numbers(values));
        }
    }
}

fn add_differences(
    seen: &mut SeenDifferences,
    runs: &Runs<'_>,
    here: Sides<&Snapshot>,
    is_output_different: bool,
) {
    for slots in differing(runs, here) {
        if let Some(names) =
            Sides::from_fn(|side| get_point_name(runs, side, here[side], slots[side].0)).both()
        {
            seen.entry(names).or_insert_with(|| format_numbers(slots.map(|(_, value)| value)));
        }
    }
    if is_output_different {
        seen.insert(Sides::from_fn(|_| PointVariable::OUTPUT_NAME.into()), None);
    }
}

/// The name of `slot` in the point at `snapshot`, unless it is not listed there.
fn get_point_name(runs: &Runs<'_>, side: Side, snapshot: &Snapshot, id: SlotId) -> Option<String> {
    let (slots, program) = (&runs.recordings[side].slots, &runs.pair.programs[side]);
    let slot = &slots[id];
    let function = if snapshot.is_end { runs.pair.entry[side] } else { snapshot.function };
    let name = match (slot.storage, slot.global) {
        (Storage::Local, _) => return (!snapshot.is_end).then(|| slot.name.clone()),
        (_, Some(global)) => is_global_visible(program, global, function)
            .then(|| program.globals[global].name.clone())?,
        _ if slot.extent == Some(Extent::Reference) => slot.name.clone(),
        _ => format!("{}[]", slot.name),
    };
    let mut others = snapshot.values.iter().map(|(other, _)| &slots[*other]);
    let is_hidden = !snapshot.is_end
        && others.any(|other| other.storage == Storage::Local && other.name == name);
    (!is_hidden).then_some(name)
}

fn format_numbers(values: Sides<&Observed>) -> Option<[String; 2]> {
    let format_number = |value: &Observed| {
        matches!(value, Observed::Int(_) | Observed::Float(..))
            .then(|| lockstep_results::formatting::value(value))
    };
    Some([format_number(values.old)?, format_number(values.new)?])
}
