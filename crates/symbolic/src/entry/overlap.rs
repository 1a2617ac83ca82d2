//! The starts in which pointer arguments point into each other's objects, or into globals.

use std::rc::Rc;

use lockstep_ir::{Extent, Pair, Shape, Side, Sides};
use lockstep_solver::{Interval, Sort, Term, Terms};

use crate::memory::layout::{Layout, Length};
use crate::state::{Owner, Target, Value};
use crate::{Start, Symbolic};

impl Start {
    /// Starts for each way that arguments can overlap, with any offsets. There is no answer if there
    /// are more than `max_count` ways, if the code follows pointers in memory, or if a pointer could change a
    /// global that is taken to be constant.
    pub fn overlapping(&self, symbolic: &mut Symbolic<'_>, max_count: usize) -> Option<Vec<Self>> {
        let mut starts = self.within_bounds(symbolic, max_count)?;
        // Two arrays may be windows on a longer one, so that each sticks out of the other.
        let mut pair = Pair::clone(&self.pair);
        for shape in pair.shapes.values_mut() {
            if let Shape::Pointer(_, extent @ (Extent::Unbounded | Extent::Elements(_))) = shape {
                *extent = Extent::Unknown;
            }
        }
        if !pair.shapes.values().eq(self.pair.shapes.values()) {
            let mut wide = Self::new(symbolic, Rc::new(pair)).ok()?;
            wide.require_non_null(self, &mut symbolic.theory.terms);
            starts.extend(wide.within_bounds(symbolic, max_count)?);
        }
        Some(starts)
    }

    /// Makes the arguments that cannot be null in `narrow` point where they do there.
    fn require_non_null(&mut self, narrow: &Self, terms: &mut Terms) {
        for side in Side::BOTH {
            for (argument, known) in self.arguments[side].iter_mut().zip(&narrow.arguments[side]) {
                if terms.as_int(known.object).is_some() {
                    argument.object = known.object;
                }
            }
        }
    }

    /// The starts in which an argument that moves has the bounds of its host.
    fn within_bounds(&self, symbolic: &mut Symbolic<'_>, max_count: usize) -> Option<Vec<Self>> {
        symbolic.program_info.encodings.is_empty().then_some(())?;
        let objects: Vec<_> = self.observed.iter().map(|(targets, _)| *targets).collect();
        let layout = |targets: Sides<Target>| match targets.old {
            Target::Constant(id) => symbolic.program_info.constants[id].layout.clone(),
            Target::Frame(index) => self.frames.old[index].layout.clone(),
            Target::Null | Target::Dangling => unreachable!("only objects are observed"),
        };
        let layouts: Vec<_> = objects.iter().copied().map(layout).collect();
        let writes = Side::BOTH.into_iter().any(|side| {
            symbolic.program_info.versions[side].mod_refs[self.pair.entry[side]]
                .footprint
                .writes_indirectly
        });
        let is_constant = |at: usize| matches!(objects[at].old, Target::Constant(_));
        if writes && (0..objects.len()).any(|at| is_constant(at) && !layouts[at].read_only) {
            return None;
        }
        let is_argument = |&at: &usize| matches!(objects[at].old, Target::Frame(index) if self.frames.old[index].owner == Owner::Caller);
        // Each way lists the arguments that leave their own object, with where they go.
        let mut assignments = vec![Vec::<(usize, usize)>::new()];
        for from in (0..objects.len()).filter(is_argument) {
            // Between two arguments of one kind, it does not matter whose object they share.
            let hosts = (0..objects.len())
                .filter(|&to| to < from || !is_argument(&to) || layouts[to] != layouts[from]);
            let edges: Vec<_> = hosts.map(|to| (from, to)).collect();
            for assignment in assignments.clone() {
                let is_free = |&&(from, to): &&_| {
                    assignment.iter().all(|edge| edge.0 != to && edge.1 != from)
                };
                assignments.extend(
                    edges.iter().filter(is_free).map(|&edge| [&assignment[..], &[edge]].concat()),
                );
            }
            (assignments.len() <= max_count + 1).then_some(())?;
        }
        let terms = &mut symbolic.theory.terms;
        let start = |assignment: &Vec<(usize, usize)>| {
            let mut start = self.clone();
            for &(from, to) in assignment {
                let number = any_offset(terms, &layouts[from], &layouts[to]);
                for side in Side::BOTH {
                    let (own, host) =
                        (objects[from][side].pointer(terms), objects[to][side].pointer(terms));
                    for (argument, before) in
                        start.arguments[side].iter_mut().zip(&self.arguments[side])
                    {
                        if terms.bounds(before.object).hi == terms.bounds(own.object).hi {
                            *argument = Value { number, ..host };
                        }
                    }
                }
            }
            start
        };
        Some(assignments[1..].iter().map(start).collect())
    }
}

/// Any offset in `host` where an argument may point: an element, a member, or just past the end.
fn any_offset(terms: &mut Terms, argument: &Layout, host: &Layout) -> Term {
    let has_same_layout = argument.stride == host.stride && argument.leaves == host.leaves;
    let alignment = argument.get_alignment();
    let step = alignment.filter(|_| !has_same_layout).unwrap_or(argument.stride);
    let indices = match (host.length, argument.length) {
        (Length::Fixed(1), Length::NoBounds) if step == host.stride => Interval::new(0, 1),
        (Length::Fixed(1), _) if step == host.stride => return Term::ZERO,
        _ => Interval::ALL,
    };
    let index = terms.variable("overlap", Sort::Int, indices);
    terms.scale(index, &step.into())
}
