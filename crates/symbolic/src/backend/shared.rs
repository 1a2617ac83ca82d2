//! The memory that an external call can read and write without being given its address.
//!
//! That is the shared globals, the objects of the input, and the locals and heap objects whose
//! address has been stored or given to an earlier call.
//! Each is known by its identity, so the order of a frame does not matter.

use std::rc::Rc;

use lockstep_ir::{External, Id, IntRange, Purity, Scalar};
use lockstep_semantics::Argument;
use lockstep_solver::{Sort, Term};

use crate::execute::Executor;
use crate::info::GlobalKind;
use crate::memory::layout::{IDENTITY, PartKind};
use crate::memory::lifetime::FIRST_LOCAL_IDENTITY;
use crate::state::{Owner, Target, Value};
use crate::theory::Operator;
use crate::theory::integer::non_zero;
use crate::theory::keys::{ObjectIdentity, ObjectKey};

/// The identities of locals. Those of inputs are smaller, and those of globals negative.
const LOCAL_IDENTITIES: IntRange = IntRange { lo: Some(FIRST_LOCAL_IDENTITY), hi: None };

impl Executor<'_, '_> {
    /// The frame indices of the objects that `external` may hold, or reach through the stored
    /// pointers in the objects `arguments`.
    pub(super) fn find_shared_objects(
        &mut self,
        external: &External,
        arguments: &[Term],
    ) -> Result<Vec<usize>, &'static str> {
        let targets: Vec<_> =
            arguments.iter().flat_map(|&object| self.list_targets(object)).collect();
        let passes_pointers = targets.iter().any(|(target, _)| {
            self.get_layout(*target).is_some_and(|layout| layout.holds_pointers())
        });
        let is_library_with_pointers = external.purity == Purity::Observed
            && external.is_library
            && (passes_pointers || external.gives_pointers(self.program));
        let info = &self.symbolic.program_info;
        let is_held = |&index: &usize| match self.frame[index].owner {
            Owner::Global(key)
                if is_library_with_pointers && info.stored_objects.contains(&key) =>
            {
                !self.frame[index].layout.read_only
            }
            Owner::Global(key) if let Some(id) = info.globals[key].ids[self.side] => {
                external.can_modify(&self.program.globals[id])
            }
            _ => self.frame[index].is_shared && external.runs_other_code(),
        };
        let shared: Vec<_> = (0..self.frame.len()).filter(is_held).collect();
        if shared.iter().any(|&index| self.frame[index].layout.leaves.is_empty()) {
            return Err("shares a very large struct with an external function");
        }
        Ok(shared)
    }

    /// The object at `index` of the frame, with its name or identity and all that it holds.
    pub(crate) fn describe_object(&mut self, index: usize) -> Term {
        let (object, mut parts) = (&self.frame[index], self.state.memory[index].to_vec());
        let mut global = None;
        if let Owner::Global(key) = object.owner {
            (parts[IDENTITY], global) = (Term::ZERO, Some(key));
        }
        let key = ObjectKey(ObjectIdentity::Frame(Rc::clone(&object.layout), global));
        self.symbolic.theory.number(Operator::Object(key), &parts)
    }

    /// One term for the set of held objects. A sum serves, since descriptions may be distinct
    /// powers of two.
    pub(crate) fn describe_shared(&mut self, shared: &[usize]) -> Term {
        shared.iter().fold(Term::ZERO, |sum, &index| {
            let (identity, object) = (self.get_identity(index), self.describe_object(index));
            let terms = self.terms();
            let is_held = non_zero(terms, identity);
            let summand = terms.ite(is_held, object, Term::ZERO);
            terms.add(sum, summand)
        })
    }

    /// Gives an identity to each local that `call` is the first to get a pointer into.
    pub(crate) fn retain_arguments(
        &mut self,
        call: Term,
        external: &External,
        arguments: &[Argument<Value>],
    ) {
        for (position, &Argument { value: pointer, ty }) in arguments.iter().enumerate() {
            if ty != Scalar::Pointer {
                continue;
            }
            for (target, chosen) in self.list_targets(pointer.object) {
                self.mark_escaped(target, chosen);
                let Target::Frame(index) = target else { continue };
                if matches!(self.frame[index].owner, Owner::Global(_))
                    || !external.runs_other_code()
                {
                    continue;
                }
                let (theory, identity) =
                    (&mut self.symbolic.theory, self.state.memory[index][IDENTITY]);
                let operator = Operator::ExternalIdentity(position);
                let fresh = theory.apply(operator, (Sort::Int, LOCAL_IDENTITIES), &[call]);
                let is_private = theory.terms.eq(identity, Term::ZERO);
                let is_first = theory.terms.and(chosen, is_private);
                Rc::make_mut(&mut self.state.memory[index])[IDENTITY] =
                    theory.terms.ite(is_first, fresh, identity);
            }
        }
    }

    /// Lets `call` write any cell of each held object. No cell becomes uninitialised.
    pub(crate) fn overwrite_shared(&mut self, call: Term, shared: &[usize]) {
        for &index in shared {
            let (identity, layout) =
                (self.get_identity(index), Rc::clone(&self.frame[index].layout));
            let theory = &mut self.symbolic.theory;
            let (is_held, usual) =
                (non_zero(&mut theory.terms, identity), theory.blank(&layout, Term::TRUE));
            let parts = Rc::make_mut(&mut self.state.memory[index]);
            for (part, kind) in layout.parts().enumerate() {
                match kind {
                    PartKind::Value(..) => {}
                    PartKind::Written if parts[part] != usual[part] => {}
                    _ => continue,
                }
                let ((sort, range), number) = (layout.kind_of(kind), theory.terms.int(part));
                let operator = Operator::SharedWrite(sort, range);
                let mut after = theory.apply(operator, (sort, range), &[call, identity, number]);
                if sort == Sort::Bool {
                    after = theory.terms.or(parts[part], after);
                }
                parts[part] = theory.terms.ite(is_held, after, parts[part]);
            }
        }
    }

    /// The number by which other code knows an object, or zero if it does not.
    fn get_identity(&mut self, index: usize) -> Term {
        match self.frame[index].owner {
            Owner::Global(key) => {
                let (number, flag) =
                    (self.terms().int(-1 - key.index() as i64), self.state.memory[index][IDENTITY]);
                let is_allocated = self.get_kind(index).is_some_and(GlobalKind::is_allocated);
                let is_known = if is_allocated { non_zero(self.terms(), flag) } else { Term::TRUE };
                self.terms().ite(is_known, number, Term::ZERO)
            }
            _ => self.state.memory[index][IDENTITY],
        }
    }
}
