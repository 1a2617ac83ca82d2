//! Comparing the numbers and the objects that two runs leave behind.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_ir::{Scalar, Sides};
use lockstep_solver::{Interval, Node, Sort, Term};

use super::agreement::{Observable, ObservedLocation};
use crate::memory::cells::Content;
use crate::memory::layout::{LIVE, Layout, SIZE, Step};
use crate::theory::Theory;

/// Past this many stores, comparing two arrays index by index costs more than it tells.
const MAX_COMPARED_INDICES: usize = 32;

/// Conditions that are all needed for "the same", and each enough for "different".
pub(super) struct AgreementBuilder<'a> {
    pub(super) theory: &'a mut Theory,
    /// Whether the code in a pointer cell has a meaning, which depends on the type of the cell.
    has_pointer_codes: bool,
    pub(super) same: Vec<Term>,
    pub(super) differ: Vec<Term>,
    pub(super) observables: Vec<Observable>,
}

impl<'a> AgreementBuilder<'a> {
    pub(super) fn new(theory: &'a mut Theory, has_pointer_codes: bool) -> Self {
        Self {
            theory,
            has_pointer_codes,
            same: Vec::new(),
            differ: Vec::new(),
            observables: Vec::new(),
        }
    }

    /// A condition that is enough for two `objects` to be the same. Adds nothing to this comparison.
    pub(super) fn test_same(&mut self, objects: Sides<(Rc<Layout>, Rc<Vec<Term>>)>) -> Term {
        let mut builder = AgreementBuilder::new(self.theory, self.has_pointer_codes);
        builder.objects(objects, Term::TRUE, |_, path| ObservedLocation::Result(path));
        builder.theory.terms.all(builder.same)
    }

    /// Compares two numbers where `condition` holds.
    pub(super) fn numbers(
        &mut self,
        condition: Term,
        location: ObservedLocation,
        types: Sides<Scalar>,
        values: Sides<Term>,
    ) {
        let terms = &mut self.theory.terms;
        let equal = terms.eq(values.old, values.new);
        let (same, differ) = match (types.old, types.new) {
            (Scalar::Int(_), Scalar::Int(_)) | (Scalar::Float(_), Scalar::Float(_)) => {
                (equal, terms.not(equal))
            }
            (Scalar::Pointer, Scalar::Pointer) => (equal, Term::FALSE),
            _ => (Term::FALSE, Term::FALSE),
        };
        self.same.push(terms.implies(condition, same));
        self.differ.push(terms.and(condition, differ));
        if condition != Term::FALSE {
            self.observables.push(Observable { location, types, values });
        }
    }

    pub(super) fn objects(
        &mut self,
        objects: Sides<(Rc<Layout>, Rc<Vec<Term>>)>,
        condition: Term,
        location: impl Fn(Option<Term>, Vec<Step>) -> ObservedLocation,
    ) {
        let (layouts, parts) = (
            objects.as_ref().map(|object| &*object.0),
            objects.as_ref().map(|object| &object.1[..]),
        );
        let is_scalar = |layout: &Layout| {
            !layout.indexed && matches!(&layout.leaves[..], [leaf] if leaf.path.is_empty())
        };
        let layout = layouts.old;
        let has_other_codes = self.has_pointer_codes
            && layout.holds_pointers()
            && layout.leaves != layouts.new.leaves;
        if has_other_codes
            || !(layout.has_same_cells(layouts.new) || is_scalar(layout) && is_scalar(layouts.new))
        {
            return self.same.push(self.theory.terms.not(condition));
        }
        if layout.leaves.is_empty() {
            // Its cells are not modelled, so a callee may have written anything into it.
            return self.same.push(self.theory.terms.not(condition));
        }
        let terms = &mut self.theory.terms;
        let equally_live = terms.eq(parts.old[LIVE], parts.new[LIVE]);
        self.same.push(terms.implies(condition, equally_live));
        let condition = terms.all([condition, parts.old[LIVE], parts.new[LIVE]]);
        let has_same_size = terms.eq(parts.old[SIZE], parts.new[SIZE]);
        self.same.push(terms.implies(condition, has_same_size));
        for (leaf, description) in layout.leaves.iter().enumerate() {
            let elements: Vec<_> = match layout.few() {
                Some(count) => (0..count).map(|index| self.theory.terms.int(index)).collect(),
                None => self.written_elements(parts, layout.part(0, leaf)),
            };
            for element in elements {
                let cells = Sides::from_fn(|side| {
                    self.theory.read_cell(layouts[side], parts[side], leaf, element)
                });
                let location =
                    location(layout.indexed.then_some(element), description.path.clone());
                self.cells(
                    condition,
                    location,
                    layouts.map(|layout| layout.leaves[leaf].ty),
                    cells,
                );
            }
        }
    }

    fn cells(
        &mut self,
        condition: Term,
        location: ObservedLocation,
        types: Sides<Scalar>,
        cells: Sides<Content>,
    ) {
        let terms = &mut self.theory.terms;
        let equally_written = terms.eq(cells.old.written, cells.new.written);
        self.same.push(terms.implies(condition, equally_written));
        if cells.old.value != cells.new.value || types.old != types.new {
            let both_written = terms.all([condition, cells.old.written, cells.new.written]);
            self.numbers(both_written, location, types, cells.map(|cell| cell.value));
        }
    }

    /// The indices at which two versions of a leaf's arrays can differ: those that either stores to
    /// or, unless both come from one array, a fresh variable that stands for any.
    fn written_elements(&mut self, parts: Sides<&[Term]>, part: usize) -> Vec<Term> {
        let terms = &mut self.theory.terms;
        let mut indices = BTreeSet::new();
        for part in [part, part + 1].into_iter().filter(|&part| parts.old[part] != parts.new[part])
        {
            let history = terms.subterms_where(&[parts.old[part], parts.new[part]], |term| {
                terms.sort(term) == Sort::Array
            });
            let mut origins = 0;
            for array in history {
                match *terms.node(array) {
                    Node::Store(_, index, _) => indices.extend([index]),
                    Node::Ite(..) => {}
                    _ => origins += 1,
                }
            }
            if origins > 1 || indices.len() > MAX_COMPARED_INDICES {
                return vec![terms.variable("index", Sort::Int, Interval::ALL)];
            }
        }
        indices.into_iter().collect()
    }
}
