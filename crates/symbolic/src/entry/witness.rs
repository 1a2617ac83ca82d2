//! Converting a model into an input that the interpreter can run.

use std::collections::BTreeMap;
use std::rc::Rc;

use dashu_int::IBig;
use dashu_int::ops::DivRemEuclid;
use lockstep_ir::{Datum, Extent, ExternalResult, Inputs, Pair, Scalar, Shape, Side};
use lockstep_solver::{Evaluator, Model, Node, Sort, Term};

use crate::entry::stdin::synthesize_stdin;
use crate::info::encoding::POOL_SELECTOR;
use crate::memory::layout::Leaf;
use crate::{InputKind, Observations, Operator, Start, Step, Theory};

/// The input that a model stands for. With no model: zeros, and pointers to zeros.
pub fn inputs_of(
    theory: &Theory,
    start: &Start,
    pair: &Pair,
    model: Option<(&Model, &Observations)>,
) -> Inputs {
    let blank = |input: &lockstep_ir::Input| match pair.shapes[input.shape] {
        Shape::Pointer(..) => Datum::Elements(BTreeMap::new()),
        _ => Datum::Zero,
    };
    let mut inputs =
        Inputs { values: pair.inputs.iter().map(blank).collect(), ..Inputs::default() };
    let Some((model, observations)) = model else { return inputs };
    let (terms, mut values) = (&theory.terms, model.evaluator(&theory.terms));

    let agreement = &observations.agreement;
    let events = Side::BOTH.map(|side| agreement.events[side]);
    let roots = events
        .iter()
        .flat_map(|events| [events.overflows, events.drops, events.faults])
        .chain([agreement.same]);
    let everything = terms.subterms(&roots.collect::<Vec<_>>());
    let reads = everything.iter().filter_map(|&term| match theory.application(term)? {
        (Operator::Cell(_), &[array, index]) => Some((start.cells.get(&array)?, Some(index), term)),
        _ => None,
    });
    let scalars = start.cells.iter().filter(|(term, _)| terms.sort(**term) == Sort::Int);
    let (mut null, mut pools) = (Vec::new(), Pools::read(theory, start, &mut values, &everything));
    for (cell, index, term) in reads.chain(scalars.map(|(&term, cell)| (cell, None, term))) {
        let value = values.int(term);
        let Ok(index) = index.map(|index| i64::try_from(values.int(index))).transpose() else {
            continue;
        };
        let index = index.or((cell.name.extent == Some(Extent::Reference)).then_some(0));
        let is_outside =
            index.is_some_and(|index| index < 0 && cell.name.extent != Some(Extent::Unknown));
        let (mut index, mut path) = (index, cell.path.clone());
        for &length in cell.inner_lengths.iter().rev() {
            path.splice(..0, index.map(|index| Step::Index(index.rem_euclid(length as i64))));
            index = index.map(|index| index.div_euclid(length as i64));
        }
        match cell.kind {
            InputKind::NonNull => null.extend(value.is_zero().then_some(cell.input)),
            _ if is_outside => {}
            _ if let Some(pool) = &cell.pointee => {
                *part(&mut inputs.values[cell.input], index, &path) = pools.follow(pool, value, 0);
            }
            _ if value.is_zero() => {}
            kind => *part(&mut inputs.values[cell.input], index, &path) = datum(kind, value),
        }
    }
    null.into_iter().for_each(|input| inputs.values[input] = Datum::Zero);
    inputs.stdin = synthesize_stdin(theory, &mut values, &everything);
    inputs.externals = externals(theory, &mut values, observations, &everything);
    inputs
}

/// Whether [`inputs_of`] gives exactly the model's value to every input among some terms. It cuts a
/// cycle of pointers, takes liberties with floats, and leaves out cells that cannot be addressed.
pub fn is_input_exact(theory: &Theory, start: &Start, model: &Model, terms: &[Term]) -> bool {
    let is_exact = |term: &Term| match start.cells.get(term) {
        Some(cell) => matches!(cell.kind, InputKind::Int | InputKind::NonNull),
        None => !start.pooled.contains_key(term),
    };
    terms.iter().all(|term| match theory.application(*term) {
        Some((Operator::Cell(_), &[array, index])) => {
            is_exact(&array) && i32::try_from(model.int(&theory.terms, index)).is_ok()
        }
        Some((Operator::Input(_), _)) => false,
        _ => is_exact(term),
    })
}

/// What a model puts in the cells of the pools that are read.
struct Pools<'a> {
    cells: Vec<(&'a str, IBig, &'a Leaf, IBig)>,
    selector_counts: &'a BTreeMap<Rc<str>, u64>,
    /// How many more cells an input may be given.
    remaining_cells: usize,
}

impl<'a> Pools<'a> {
    const MAX_CELL_COUNT: usize = 512;
    const MAX_DEPTH: u32 = 6;

    fn read(theory: &Theory, start: &'a Start, values: &mut Evaluator<'_>, terms: &[Term]) -> Self {
        let mut cells = Vec::new();
        for &term in terms {
            if let Some((Operator::Cell(_), &[array, index])) = theory.application(term)
                && let Some((pool, leaf)) = start.pooled.get(&array)
            {
                let cell = (&**pool, values.int(index), leaf, values.int(term));
                cells.extend((!cell.3.is_zero() && !cells.contains(&cell)).then_some(cell));
            }
        }
        Self {
            cells,
            selector_counts: &start.selector_counts,
            remaining_cells: Self::MAX_CELL_COUNT,
        }
    }

    /// The pointer with a code. It gets its own copy of the pool, as an input is a tree. A link to
    /// the same type is followed only in the element that it points at.
    fn follow(&mut self, pool: &str, code: IBig, depth: u32) -> Datum {
        let (first, selector) = code.div_rem_euclid(IBig::from(self.selector_counts[pool]));
        if selector != POOL_SELECTOR.into() || depth > Self::MAX_DEPTH {
            return Datum::Zero;
        }
        let mut object = Datum::Elements(BTreeMap::new());
        for (_, index, leaf, value) in self.cells.clone().into_iter().filter(|cell| cell.0 == pool)
        {
            let (Ok(index), 1..) = (i32::try_from(index - &first), self.remaining_cells) else {
                continue;
            };
            let datum = match &leaf.pointee {
                Some(next) if **next == *pool && index != 0 => continue,
                Some(next) => self.follow(next, value, depth + 1),
                None => datum(kind_of(leaf.ty), value),
            };
            self.remaining_cells = self.remaining_cells.saturating_sub(1);
            *part(&mut object, Some(index.into()), &leaf.path) = datum;
        }
        object
    }
}

pub(crate) fn kind_of(ty: Scalar) -> InputKind {
    if let Scalar::Float(ty) = ty { InputKind::Float(ty) } else { InputKind::Int }
}

fn part<'a>(root: &'a mut Datum, index: Option<i64>, path: &[Step]) -> &'a mut Datum {
    index.map(Step::Index).iter().chain(path).fold(root, |datum, step| match step {
        Step::Index(index) => datum.get_element_mut(*index),
        Step::Field(name) => datum.get_field_mut(name),
    })
}

pub(crate) fn datum(kind: InputKind, value: IBig) -> Datum {
    match kind {
        InputKind::Int => Datum::Int(value),
        // The solver knows only which floats are equal. A small integer is its way to say "another".
        InputKind::Float(ty) => Datum::Float(ty.round(match u64::try_from(&value) {
            Ok(bits) if bits > u64::from(u32::MAX) => f64::from_bits(bits),
            _ => ty.nearest(&value),
        })),
        InputKind::NonNull | InputKind::Opaque => Datum::Zero,
    }
}

/// The results of the external calls that the runs make, in their order.
fn externals(
    theory: &Theory,
    values: &mut Evaluator<'_>,
    observations: &Observations,
    everything: &[Term],
) -> Vec<ExternalResult> {
    let (mut results, mut writes) = (BTreeMap::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
    for &term in everything {
        match theory.application(term) {
            Some((Operator::ExternalResult(name, Scalar::Pointer), &[call])) => {
                let pointer = if values.int(term).is_zero() {
                    Datum::Zero
                } else {
                    Datum::Elements(BTreeMap::new())
                };
                results.insert(values.int(call), (name, pointer));
            }
            Some((Operator::ExternalResult(name, ty), &[call])) => {
                results.insert(values.int(call), (name, datum(kind_of(*ty), values.int(term))));
            }
            Some((&Operator::ExternalWrite(argument, ty), &[call, index]))
                if ty != Scalar::Pointer =>
            {
                if let Ok(index @ 0..) = i64::try_from(values.int(index)) {
                    let written = writes.entry(values.int(call)).or_default().entry(argument);
                    *part(written.or_default(), Some(index), &[]) =
                        datum(kind_of(ty), values.int(term));
                }
            }
            _ => {}
        }
    }
    let traces = Side::BOTH.map(|side| calls_in(theory, values, observations.traces[side]));
    let [old, new] = traces;
    let observed = if new.len() > old.len() { new } else { old };
    let mut listed = Vec::new();
    for (name, call) in observed {
        let value = results.remove(&call).map(|(_, value)| value).unwrap_or_default();
        let writes = writes.remove(&call).unwrap_or_default();
        listed.push(ExternalResult { writes, ..ExternalResult::new(name, value) });
    }
    // What is left are calls that no trace shows, and those on paths not taken.
    let unobserved = results.into_values().map(|(name, value)| ExternalResult::new(name, value));
    listed.extend(unobserved);
    listed
}

/// The external calls in a trace, oldest first, each with the model's value of the trace after it.
fn calls_in<'a>(
    theory: &'a Theory,
    values: &mut Evaluator<'_>,
    mut trace: Term,
) -> Vec<(&'a String, IBig)> {
    let mut calls = Vec::new();
    loop {
        trace = match (theory.terms.node(trace), theory.application(trace)) {
            (&Node::Ite(condition, then, otherwise), _) => {
                if values.holds(condition) {
                    then
                } else {
                    otherwise
                }
            }
            (_, Some((Operator::ExternalCall(name, _), &[earlier, ..]))) => {
                calls.push((name, values.int(trace)));
                earlier
            }
            (
                _,
                Some((
                    Operator::Byte(_) | Operator::Text(..) | Operator::Conversion(..),
                    &[earlier, ..],
                )),
            ) => earlier,
            _ => break,
        };
    }
    calls.reverse();
    calls
}
