//! Which calls are inlined, and which become uninterpreted functions.
//!
//! An uninterpreted call is a function of its arguments, the objects that they point into, the
//! globals in its footprint and the trace. That is true only of code which can reach nothing else.

use std::collections::BTreeMap;

use lockstep_ir::footprint::{self, Footprint};
use lockstep_ir::{
    Change, Expr, Function, FunctionId, Op, Pair, Purity, Side, Sides, Table, Type, VariableId,
    have_same_layout,
};

/// Which calls are inlined. Those of a recursive function never are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inlining {
    /// All others.
    Everything,
    /// Those of functions that have changed.
    Changed,
    /// Only those that cannot be left uninterpreted. A changed callee then needs a proof of its own.
    Needed,
}

/// What is known of a call that is not inlined, beside that equal states give equal results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CalleeRelation {
    /// Its counterpart does exactly the same.
    Unchanged(Sides<FunctionId>),
    /// Its counterpart is assumed to do the same on objects that do not overlap. That must be proved of
    /// their bodies, under the same assumption for the calls in them: the recursion rule of Godlin
    /// and Strichman.
    Assumed(Sides<FunctionId>),
    /// Nothing.
    Unrelated,
}

/// What the text says about the functions of a pair.
pub(crate) struct Callees<'p> {
    pair: &'p Pair,
    pub(crate) footprints: Sides<Table<FunctionId, Footprint>>,
    /// Whether each variable is ever given a computed value, as a flag is not.
    pub(crate) computed: Sides<Table<FunctionId, Table<VariableId, bool>>>,
    /// Whether some pointer in memory may have been put there by the program.
    stores_pointers: bool,
    /// Whether every pointer in memory is an input, to an object that no name or argument reaches
    /// and that nothing outside writes.
    pub(crate) loads_only_inputs: bool,
    /// Whether some struct is laid out anew, so that equal bytes may not be equal values.
    pub(crate) has_changed_struct: bool,
    /// Whether some external function is observed, and so may change what a `pure` one reads.
    pub(crate) has_observed_external: bool,
    /// All that either entry may do.
    pub(crate) overall: Footprint,
}

impl<'p> Callees<'p> {
    pub(crate) fn new(pair: &'p Pair) -> Self {
        let footprints = Sides::from_fn(|side| footprint::of_functions(&pair.programs[side]));
        let roots =
            |side: Side| [Some(pair.entry[side]), pair.assumption[side]].into_iter().flatten();
        let any = |holds: &dyn Fn(Side, FunctionId) -> bool| {
            Side::BOTH.into_iter().any(|side| roots(side).any(|root| holds(side, root)))
        };
        let stores_pointers = any(&|side, root| {
            let globals = footprints[side][root].globals.iter();
            let mut cells =
                globals.flat_map(|&id| pair.programs[side].globals[id].initial.iter().flatten());
            footprints[side][root].stores_pointers
                || cells.any(|cell| cell.value.base_object().is_some())
        });
        let mut overall = Footprint::default();
        for side in Side::BOTH {
            roots(side).for_each(|root| overall.absorb(&footprints[side][root]));
        }
        let runs_other_code = overall.runs_other_code;
        let loads_only_inputs =
            !(runs_other_code || stores_pointers || overall.shares_pointers || overall.uses_heap());
        let computed = Sides::from_fn(|side| pair.programs[side].functions.map(computed_variables));
        let has_changed_struct =
            (runs_other_code || overall.shares_pointers || overall.gets_pointers)
                && has_changed_struct(pair);
        let mut externals =
            Side::BOTH.into_iter().flat_map(|side| pair.programs[side].externals.values());
        Self {
            pair,
            footprints,
            computed,
            stores_pointers,
            loads_only_inputs,
            has_changed_struct,
            has_observed_external: externals.any(|external| external.purity == Purity::Observed),
            overall,
        }
    }

    /// The functions whose calls are not inlined.
    pub(crate) fn non_inlined(
        &self,
        inlining: Inlining,
        assumes: bool,
    ) -> Sides<BTreeMap<FunctionId, CalleeRelation>> {
        let mut non_inlined: Sides<BTreeMap<_, _>> = Sides::default();
        for matched in &self.pair.functions {
            let present =
                || Side::BOTH.into_iter().filter_map(|side| Some((side, matched.ids[side]?)));
            let is_recursive = present().any(|(side, id)| self.footprints[side][id].is_recursive);
            let is_tractable = present().all(|(side, id)| self.is_tractable(side, id));
            let relation = match matched.ids.both() {
                Some(ids) if matched.change == Change::Unchanged => CalleeRelation::Unchanged(ids),
                Some(ids) if assumes && self.have_one_signature(ids) => {
                    CalleeRelation::Assumed(ids)
                }
                _ => CalleeRelation::Unrelated,
            };
            let is_requested = match relation {
                CalleeRelation::Unchanged(_) => inlining != Inlining::Everything,
                CalleeRelation::Assumed(_) => inlining == Inlining::Needed,
                CalleeRelation::Unrelated => false,
            };
            for (side, id) in present() {
                let is_needed = match relation {
                    CalleeRelation::Unrelated => self.footprints[side][id].is_recursive,
                    _ => is_recursive,
                };
                if is_needed || is_requested && is_tractable {
                    non_inlined[side].insert(id, relation);
                }
            }
        }
        non_inlined
    }

    /// Whether a call of this function can be an uninterpreted function that puts no pointer
    /// anywhere, and writes only what it names or is given.
    pub(crate) fn is_tractable(&self, side: Side, id: FunctionId) -> bool {
        let footprint = &self.footprints[side][id];
        let result = &self.pair.programs[side].functions[id].result;
        let follows_pointers =
            footprint.loads_pointers && (!self.loads_only_inputs || footprint.writes_indirectly);
        let leaks_pointers =
            footprint.stores_pointers || footprint.shares_pointers && self.stores_pointers;
        !(is_intractable(footprint)
            || footprint.uses_heap()
            || footprint.gets_pointers
            || follows_pointers
            || leaks_pointers
            || matches!(result, Some(Type::Pointer(_))))
    }

    fn have_one_signature(&self, ids: Sides<FunctionId>) -> bool {
        let signatures = Sides::from_fn(|side| {
            let function = &self.pair.programs[side].functions[ids[side]];
            let parameters = function.argument_variables().map(|id| function.variables[id].ty);
            (parameters.collect::<Vec<_>>(), function.result.as_ref().map(Type::scalar))
        });
        signatures.old == signatures.new
    }
}

/// Whether code depends on where objects lie, or on memory that it cannot reach.
pub(crate) fn is_intractable(footprint: &Footprint) -> bool {
    footprint.subtracts_pointers || footprint.reads_unnamed_memory
}

fn computed_variables(function: &Function) -> Table<VariableId, bool> {
    let mut computed = function.variables.map(|_| false);
    for instruction in function.instructions() {
        if let Op::Assign(variable, value) = &instruction.op {
            let mut value = value;
            while let Expr::Fit(_, _, inner) = value {
                value = inner;
            }
            computed[*variable] |=
                matches!(value, Expr::Arithmetic(..) | Expr::Bits(..) | Expr::Load(..));
        }
    }
    computed
}

/// Whether the nth struct of one version is unlike the nth of the other.
fn has_changed_struct(pair: &Pair) -> bool {
    let programs = pair.programs.as_ref().map(|program| &**program);
    let mut shared = programs.old.structs.ids().take(programs.new.structs.len()).map(Type::Struct);
    shared.any(|ty| !have_same_layout(programs, Sides { old: &ty, new: &ty }))
}
