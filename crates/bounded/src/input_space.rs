//! The inputs that pass a bound, if they are few: a range for each integer that the runs depend on.
//!
//! An integer is a parameter, a global, or the one number that the program reads from standard input.
//! All else that the outcomes mention of standard input must follow from that read succeeding. Then
//! any text that starts with the number gives the same runs as the number alone.

use std::collections::BTreeSet;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Datum, InputItem, InputQuery, Inputs, IntRange, IntType, Shape};
use lockstep_solver::{Interval, Node, SolverResult, Sort, Term};
use lockstep_symbolic::{
    Code, Depths, InputKind, Operator, Outcome, ProcedureId, Start, Symbolic, Theory, Unfolder,
    inputs_of,
};

const MAX_INPUT_COUNT: u64 = 1 << 17;
/// The limit on each query about a range.
const QUERY_STEPS: u64 = 30_000;

/// A product of ranges that holds every input which passes a bound.
pub(crate) struct InputSpace {
    /// The values of the inputs that no run depends on.
    base: Inputs,
    dimensions: Vec<Dimension>,
    pub(crate) input_count: u64,
}

struct Dimension {
    source: Source,
    min: IBig,
    count: u64,
}

#[derive(Clone, Copy)]
enum Source {
    /// The input at this index.
    Input(usize),
    /// The number at the start of standard input.
    Stdin(InputItem),
}

/// What the outcomes depend on.
#[derive(Default)]
struct Dependencies {
    integers: Vec<(Term, Source)>,
    /// The comparisons of lengths and offsets in standard input.
    stdin_tests: Vec<Term>,
}

/// Looks once into each function, and into no loop.
struct FunctionsOnly;

impl Depths for FunctionsOnly {
    fn depth(&self, symbolic: &Symbolic<'_>, procedure: ProcedureId) -> u32 {
        u32::from(matches!(symbolic.procedures[procedure].code(), Code::Function(_)))
    }

    fn concrete_factor(&self) -> u32 {
        1
    }
}

impl InputSpace {
    /// The space around the inputs on which all of `conditions` hold, if it is small.
    pub(crate) fn find(
        symbolic: &mut Symbolic<'_>,
        start: &Start,
        conditions: &[Term],
        budget: &Budget,
    ) -> Result<Option<Self>, Exhausted> {
        let agreement = start.run(&mut Unfolder::new(symbolic, &FunctionsOnly, budget))?.agreement;
        let roots = [agreement.events.old, agreement.events.new]
            .map(|events| Outcome { events, values: vec![agreement.same] }.flatten());
        let space =
            Dependencies::collect(symbolic, start, roots.concat()).and_then(|dependencies| {
                let (pair, theory) = (symbolic.pair, &mut symbolic.theory);
                let base = inputs_of(theory, start, pair, None);
                let mut space = Self { base, dimensions: Vec::new(), input_count: 1 };
                for &(term, source) in &dependencies.integers {
                    let (min, count) = find_range(theory, conditions, term, budget)?;
                    space.input_count *= count;
                    (space.input_count <= MAX_INPUT_COUNT).then_some(())?;
                    space.dimensions.push(Dimension { source, min, count });
                }
                dependencies.check_stdin(theory, conditions, budget).then_some(space)
            });
        budget.check().map(|()| space)
    }

    /// The input numbered `index`.
    pub(crate) fn get_input(&self, mut index: u64) -> Inputs {
        let mut inputs = self.base.clone();
        for Dimension { source, min, count } in &self.dimensions {
            let value = Datum::Int(min + index % count);
            index /= count;
            match *source {
                Source::Input(position) => inputs.values[position] = value,
                Source::Stdin(item) => {
                    inputs.stdin = (item.format_number(&value) + "\n").into_bytes()
                }
            }
        }
        inputs
    }

    /// What a run may read from standard input, once.
    pub(crate) fn get_stdin_item(&self) -> Option<InputItem> {
        self.dimensions.iter().find_map(|dimension| match dimension.source {
            Source::Stdin(item) => Some(item),
            Source::Input(_) => None,
        })
    }
}

impl Dependencies {
    /// The inputs below `pending`, unless one is of another kind.
    fn collect(symbolic: &Symbolic<'_>, start: &Start, mut pending: Vec<Term>) -> Option<Self> {
        let (pair, theory) = (symbolic.pair, &symbolic.theory);
        let (mut dependencies, mut seen) = (Self::default(), BTreeSet::new());
        let is_stdin_test = |sum| {
            theory.terms.linear(sum).summands.iter().any(|summand| {
                matches!(theory.application(summand.0), Some((Operator::Input(query), _)) if !matches!(query, InputQuery::Value(..)))
            })
        };
        while let Some(term) = pending.pop() {
            match (theory.terms.node(term), theory.application(term)) {
                _ if !seen.insert(term) => {}
                (Node::Variable(_), _) => {
                    let cell = start.cells.get(&term).filter(|cell| cell.kind == InputKind::Int)?;
                    let Shape::Int(_) = pair.shapes[pair.inputs[cell.input].shape] else {
                        return None;
                    };
                    dependencies.integers.push((term, Source::Input(cell.input)));
                }
                (_, Some((&Operator::Input(query), operands))) => {
                    let InputQuery::Value(item @ InputItem::Integer { .. }, _) = query else {
                        return None;
                    };
                    let is_stdin =
                        theory.terms.as_int(operands[0]) == Some(&InputQuery::STDIN_SOURCE.into());
                    (is_stdin && item.get_width().is_none()).then_some(())?;
                    dependencies.integers.push((term, Source::Stdin(item)));
                }
                (&Node::IsZero(sum) | &Node::NonPositive(sum), _) if is_stdin_test(sum) => {
                    dependencies.stdin_tests.push(term);
                }
                (node, _) => pending.extend(node.children()),
            }
        }
        Some(dependencies)
    }

    /// Whether at most one number is read, `conditions` make that read succeed with a value that an
    /// `int` holds, and its success decides every test.
    fn check_stdin(&self, theory: &mut Theory, conditions: &[Term], budget: &Budget) -> bool {
        let reads = self.integers.iter().filter_map(|&(term, source)| match source {
            Source::Stdin(item) => Some((term, item)),
            Source::Input(_) => None,
        });
        let (value, item) = match reads.collect::<Vec<_>>()[..] {
            [] => return self.stdin_tests.is_empty(),
            [read] => read,
            _ => return false,
        };
        let operands = theory.terms.children(value);
        let [length, size] =
            [(InputQuery::Length, &operands[..1]), (InputQuery::Size(item), &operands[..2])].map(
                |(query, operands)| {
                    theory.apply(Operator::Input(query), (Sort::Int, IntRange::ALL), operands)
                },
            );
        let terms = &mut theory.terms;
        let is_mismatch = terms.eq(size, Term::ZERO);
        let premises = [
            terms.lt(operands[1], length),
            terms.not(is_mismatch),
            terms.within(value, &IntType::INT.range().to_exact()),
        ];
        let succeeds = terms.all(premises);
        implies(theory, conditions, succeeds, budget)
            && self.stdin_tests.iter().all(|&test| {
                [test, theory.terms.not(test)]
                    .into_iter()
                    .any(|case| implies(theory, &[succeeds], case, budget))
            })
    }
}

/// The least value of `term` under `conditions`, and a count of values from there that covers the rest.
fn find_range(
    theory: &mut Theory,
    conditions: &[Term],
    term: Term,
    budget: &Budget,
) -> Option<(IBig, u64)> {
    let SolverResult::Sat(model) =
        theory.solve(&mut conditions.to_vec(), &budget.slice(QUERY_STEPS))
    else {
        return None;
    };
    let center = model.int(&theory.terms, term);
    let mut find_distance = |sign: i8| {
        let mut is_within = |distance: u64| {
            let offset = theory.terms.weighted_sum([(term, sign.into())], -&center * sign);
            let bound =
                theory.terms.within(offset, &Interval { lo: None, hi: Some(distance.into()) });
            implies(theory, conditions, bound, budget)
        };
        let (mut low, mut high) = (0, MAX_INPUT_COUNT);
        is_within(high).then_some(())?;
        while low < high {
            let middle = low.midpoint(high);
            if is_within(middle) { high = middle } else { low = middle + 1 }
        }
        Some(high)
    };
    let (above, below) = (find_distance(1)?, find_distance(-1)?);
    Some((center - below, below + above + 1))
}

/// Whether `consequence` is proved to follow from `conditions`.
fn implies(theory: &mut Theory, conditions: &[Term], consequence: Term, budget: &Budget) -> bool {
    let mut query = [conditions, &[theory.terms.not(consequence)]].concat();
    theory.solve(&mut query, &budget.slice(QUERY_STEPS)) == SolverResult::Unsat
}
