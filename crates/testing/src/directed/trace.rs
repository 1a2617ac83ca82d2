//! Records which comparisons a run makes, and which parts of its input it has read by then.

use std::collections::BTreeMap;

use lockstep_interpreter::{
    CellOwner, Compared, Decision, InputAddress, InputCell, ObservedEvents, Observer, Operands,
    PathStep, Runner,
};
use lockstep_ir::{Binding, Datum, ExternalId, Id, Inputs, Pair, Side, Type};

use super::distance::Distances;
use crate::coverage::rough;

/// The most reads that are recorded of one execution pair.
const MAX_READ_COUNT: usize = 2048;
/// Calls beyond this many from different call sites share one branch.
const MAX_CONTEXT_COUNT: usize = 12;
/// The distance of a comparison from which no change is reachable.
const MAX_DISTANCE: u32 = 64;
/// Above this magnitude, operands that differ by one are a case of their own. Smaller ones are
/// mostly characters and loop counters.
const MIN_BOUNDARY_MAGNITUDE: i128 = 128;

/// A comparison in one calling context.
#[derive(Default)]
pub(super) struct Branch {
    /// Whether it has been false, and whether it has been true.
    pub(super) outcomes: [bool; 2],
    pub(super) distance: u32,
    /// How often the search has tried to invert it.
    pub(super) attempt_count: u64,
    /// The indices of some corpus entries that reach it.
    pub(super) entry_indices: Vec<usize>,
    /// One bit for each relation and rough count, among the runs that finish and among the others.
    features: [u64; 2],
    /// How often the operands had each relation in the present execution pair.
    counts: [u32; 5],
    /// The index in `Tracer::events` of its last evaluation.
    event_index: usize,
}

/// One evaluation of a [`Branch`].
#[derive(Clone, Copy)]
struct Event {
    branch_index: usize,
    compared: Compared,
    read_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RawRead {
    Memory(InputAddress, u32),
    /// The call of an external function that follows this many others.
    Call(Side, ExternalId, usize),
}

/// A part of an input that a run can depend on.
pub(super) enum Read {
    /// A scalar, and how many consecutive elements the load covers.
    Cell(InputCell, u32),
    /// A call of an external function for which the input has no result.
    OpenCall(Side, ExternalId),
}

/// A comparison that a run made.
pub(super) struct Test {
    pub(super) branch_index: usize,
    /// The operands, if they are numbers.
    pub(super) operands: Option<Operands>,
    /// For pointers, the assignments to the input that would put them into one object.
    pub(super) aliases: Vec<(InputCell, Datum)>,
    /// The length of [`Trace::order`] at that time.
    pub(super) read_count: usize,
}

/// What one execution pair did.
pub(super) struct Trace {
    /// Starts with those whose reads are not observed: parameters, and what external calls write.
    pub(super) reads: Vec<Read>,
    pub(super) unordered_count: usize,
    /// Indices into `reads`, in the order of the run.
    pub(super) order: Vec<usize>,
    pub(super) tests: Vec<Test>,
}

/// The observer, with the coverage of all runs so far.
pub(super) struct Tracer {
    pub(super) branches: Vec<Branch>,
    /// The least distance to a change that the present execution pair has reached.
    pub(super) min_distance: u32,
    distances: Distances,
    /// For each site, its contexts with their indices in `branches`.
    contexts: Vec<Vec<(u32, usize)>>,
    /// The first few evaluations of each branch, and its last.
    events: Vec<Event>,
    reads: Vec<RawRead>,
    call_counts: BTreeMap<(Side, ExternalId), usize>,
    /// The distance of the last comparison that has one. A callee inherits it.
    last_distance: u32,
}

impl Observer for Tracer {
    fn watches(&self) -> ObservedEvents {
        ObservedEvents::Decisions
    }

    fn decide(&mut self, decision: &Decision) {
        let branch_index = self.get_branch_index(decision);
        if let Some(distance) = self.distances.get(decision.side, decision.function, decision.block)
        {
            self.last_distance = distance.min(MAX_DISTANCE);
            self.min_distance = self.min_distance.min(distance);
        }
        let (relation, holds) = classify(decision.compared);
        let branch = &mut self.branches[branch_index];
        branch.distance = branch.distance.min(self.last_distance);
        branch.outcomes[usize::from(holds)] = true;
        let event =
            Event { branch_index, compared: decision.compared, read_count: self.reads.len() };
        if branch.counts.iter().sum::<u32>() < 4 {
            branch.event_index = self.events.len();
            self.events.push(event);
        } else {
            self.events[branch.event_index] = event;
        }
        branch.counts[relation] += 1;
    }

    fn read_input(&mut self, address: InputAddress, size: u32) {
        self.record_read(RawRead::Memory(address, size));
    }

    fn call_external(&mut self, side: Side, external: ExternalId) {
        let count = self.call_counts.entry((side, external)).or_default();
        let index = std::mem::replace(count, *count + 1);
        self.record_read(RawRead::Call(side, external, index));
    }
}

impl Tracer {
    pub(super) fn new(pair: &Pair) -> Self {
        Self {
            branches: Vec::new(),
            min_distance: MAX_DISTANCE,
            distances: Distances::from_pair(pair),
            contexts: Vec::new(),
            events: Vec::new(),
            reads: Vec::new(),
            call_counts: BTreeMap::new(),
            last_distance: MAX_DISTANCE,
        }
    }

    /// Forgets the last execution pair.
    pub(super) fn reset(&mut self) {
        for event in self.events.drain(..) {
            self.branches[event.branch_index].counts = Default::default();
        }
        self.reads.clear();
        self.call_counts.clear();
        (self.min_distance, self.last_distance) = (MAX_DISTANCE, MAX_DISTANCE);
    }

    /// Adds the last execution pair to the coverage, and returns whether it did anything new.
    pub(super) fn commit(&mut self, has_finished: bool) -> bool {
        let mut is_new = false;
        for event in &self.events {
            let Branch { features, counts, .. } = &mut self.branches[event.branch_index];
            let taken = counts.iter().zip(0..).filter(|&(&count, _)| count > 0);
            let own: u64 = taken.map(|(&count, relation)| 1 << (8 * relation + rough(count))).sum();
            is_new |= own & !(features[0] | if has_finished { 0 } else { features[1] }) != 0;
            features[usize::from(!has_finished)] |= own;
        }
        is_new
    }

    /// The last execution pair of `runner`, which ran `inputs`.
    pub(super) fn create_trace(&self, runner: &Runner<'_>, inputs: &Inputs) -> Trace {
        let mut reads = list_unordered_reads(runner.pair(), inputs);
        let (unordered_count, mut indices) = (reads.len(), BTreeMap::new());
        let (mut order, mut order_lengths) = (Vec::new(), vec![0]);
        for &read in &self.reads {
            order.extend(*indices.entry(read).or_insert_with(|| {
                reads.push(resolve_read(runner, inputs, read)?);
                Some(reads.len() - 1)
            }));
            order_lengths.push(order.len());
        }
        let create_test = |&Event { branch_index, compared, read_count }: &Event| {
            let (operands, aliases) = match compared {
                Compared::Numbers(_, operands) => (Some(operands), Vec::new()),
                Compared::Pointers { have_same_object: true, .. } => (None, Vec::new()),
                Compared::Pointers { addresses, .. } => {
                    let last_read =
                        order[..order_lengths[read_count]].last().map(|&index| &reads[index]);
                    (None, list_aliases(runner, addresses, last_read))
                }
            };
            Test { branch_index, operands, aliases, read_count: order_lengths[read_count] }
        };
        let tests = self.events.iter().map(create_test).collect();
        Trace { reads, unordered_count, order, tests }
    }

    fn record_read(&mut self, read: RawRead) {
        if self.reads.len() < MAX_READ_COUNT {
            self.reads.push(read);
        }
    }

    fn get_branch_index(&mut self, Decision { site, context, .. }: &Decision) -> usize {
        if self.contexts.len() <= site.index() {
            self.contexts.resize(site.index() + 1, Vec::new());
        }
        let contexts = &mut self.contexts[site.index()];
        match contexts.iter().find(|known| known.0 == *context).or(contexts.get(MAX_CONTEXT_COUNT))
        {
            Some(&(_, index)) => index,
            None => {
                contexts.push((*context, self.branches.len()));
                self.branches.push(Branch { distance: MAX_DISTANCE, ..Branch::default() });
                self.branches.len() - 1
            }
        }
    }
}

/// The index of the relation between the operands, and whether the comparison holds.
fn classify(compared: Compared) -> (usize, bool) {
    let (comparison, order, is_boundary) = match compared {
        Compared::Pointers { have_same_object, .. } => {
            return (have_same_object.into(), have_same_object);
        }
        Compared::Numbers(comparison, Operands::Floats(a, b)) => {
            (comparison, a.partial_cmp(&b), false)
        }
        Compared::Numbers(comparison, Operands::Ints(a, b)) => {
            (comparison, Some(a.cmp(&b)), a.abs_diff(b) == 1 && a > MIN_BOUNDARY_MAGNITUDE)
        }
    };
    let sign = order.map_or(1, |order| order as i8);
    ((2 + sign * if is_boundary { 1 } else { 2 }) as usize, comparison.holds(order))
}

fn resolve_read(runner: &Runner<'_>, inputs: &Inputs, read: RawRead) -> Option<Read> {
    Some(match read {
        RawRead::Memory(address, size) => {
            let cell = runner.find_input_cell(address)?;
            let is_element =
                matches!((&cell.ty, cell.path.last()), (Type::Int(_), Some(PathStep::Index(_))));
            let count = if is_element { size / cell.ty.scalar()?.size() as u32 } else { 1 };
            Read::Cell(cell, count.max(1))
        }
        RawRead::Call(side, id, call_index) => {
            let external = &runner.pair().programs[side].externals[id];
            let mut results = inputs
                .externals
                .iter()
                .enumerate()
                .filter(|(_, result)| result.name == external.name);
            let ty = external.result.clone()?;
            match results.nth(call_index) {
                Some((index, _)) => Read::Cell(
                    InputCell { owner: CellOwner::Result(index), path: Vec::new(), ty },
                    1,
                ),
                None => Read::OpenCall(side, id),
            }
        }
    })
}

/// The parameters, and the elements that external calls write.
fn list_unordered_reads(pair: &Pair, inputs: &Inputs) -> Vec<Read> {
    let mut pending = Vec::new();
    for (index, input) in pair.inputs.iter().enumerate() {
        if let Some(Binding::Parameter(position)) = input.binding.old {
            let ty = pair.entry_function(Side::Old).parameters[position].ty.clone();
            pending.push(InputCell { owner: CellOwner::Input(index), path: Vec::new(), ty });
        }
    }
    for (index, result) in inputs.externals.iter().enumerate() {
        let mut externals =
            pair.programs.old.externals.values().chain(pair.programs.new.externals.values());
        let Some(external) = externals.find(|external| external.name == result.name) else {
            continue;
        };
        for (&position, datum) in &result.writes {
            if let (Datum::Elements(cells), Some((Type::Pointer(ty), _))) =
                (datum, external.parameters.get(position))
            {
                let owner = CellOwner::Write(index, position);
                pending.extend(cells.keys().map(|&index| InputCell {
                    owner,
                    path: vec![PathStep::Index(index)],
                    ty: Type::clone(ty),
                }));
            }
        }
    }
    // A pointer to a struct is a cell, and a struct is made of cells.
    let mut reads = Vec::new();
    while let Some(cell) = pending.pop() {
        match cell.ty {
            Type::Struct(id) if matches!(cell.owner, CellOwner::Input(_)) => {
                pending.extend(pair.programs.old.structs[id].fields.iter().map(|field| {
                    let path = [&cell.path[..], &[PathStep::Field(field.name.clone())]].concat();
                    InputCell { owner: cell.owner, path, ty: field.ty.clone() }
                }));
            }
            _ => reads.extend(cell.ty.scalar().map(|_| Read::Cell(cell, 1))),
        }
    }
    reads
}

/// The ways to make a pointer in memory point into the object of the one that it is compared with.
/// A null pointer has no address, and is taken to be `last_read`.
fn list_aliases(
    runner: &Runner<'_>,
    [a, b]: [Option<InputAddress>; 2],
    last_read: Option<&Read>,
) -> Vec<(InputCell, Datum)> {
    let create_assignment = |(own, other): (Option<InputAddress>, Option<InputAddress>)| {
        let cell = match (own, last_read) {
            (Some(address), _) => runner.find_input_pointer(address)?,
            (None, Some(Read::Cell(cell, _))) => cell.clone(),
            (None, _) => return None,
        };
        let alias = runner.create_alias(other?, &cell.ty)?;
        // A pointer that leads to the target would be lost, and an input with an aliased argument is set aside.
        let target = runner.find_input_pointer(other?);
        let leads_to_target = target.is_some_and(|target| {
            target.owner == cell.owner && target.path.starts_with(&cell.path)
        });
        (!cell.path.is_empty() && !leads_to_target).then_some((cell, alias))
    };
    [(a, b), (b, a)].into_iter().filter_map(create_assignment).collect()
}
