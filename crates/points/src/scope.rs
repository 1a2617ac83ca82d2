//! The matched variables at a point, and the fact that would prove each the same.

use std::collections::BTreeMap;

use lockstep_ir::footprint::{self, Footprint};
use lockstep_ir::{
    Binding, Extent, FunctionId, GlobalId, Location, Object, Pair, Role, Scalar, Shape, Side,
    Sides, Type, VariableId,
};
use lockstep_replay::{Correspondence, is_in_scope};
use lockstep_report::{PointVariable, Status, VariableKind};

use crate::dependence::{Class, Fact, Facts, Memory};

/// Lists the variables of points.
pub(crate) struct Scopes<'a> {
    pair: &'a Pair,
    correspondence: &'a Correspondence,
    memory: &'a Memory<'a>,
    /// What each version's entry can touch.
    footprints: Sides<Footprint>,
}

/// A named variable or local of one version.
struct Declaration<'p> {
    name: &'p str,
    scope: Location,
    storage: Storage,
}

#[derive(Clone, Copy)]
enum Storage {
    Variable(VariableId),
    /// A `T &x`, which the user sees as what it points at.
    Reference(VariableId),
    Memory(Object),
}

impl<'a> Scopes<'a> {
    pub(crate) fn new(
        pair: &'a Pair,
        correspondence: &'a Correspondence,
        memory: &'a Memory<'a>,
    ) -> Self {
        let footprints =
            Sides::from_fn(|side| footprint::of_function(&pair.programs[side], pair.entry[side]));
        Self { pair, correspondence, memory, footprints }
    }

    /// The variables before the statements at `locations` of `functions`, where `facts` hold.
    pub(crate) fn list_at_statement(
        &self,
        functions: Sides<FunctionId>,
        locations: Sides<Location>,
        facts: &Facts,
    ) -> Vec<PointVariable> {
        let visible =
            Sides::from_fn(|side| self.list_declarations(side, functions[side], locations[side]));
        let mut matched: Vec<_> = visible
            .old
            .iter()
            .filter_map(|(key, old)| Some((old, visible.new.get(key)?)))
            .collect();
        matched.sort_by_key(|(old, _)| old.scope);
        let to_variable = |(old, new): (&Declaration<'_>, &Declaration<'_>)| {
            let has_pair = |old, new| facts.contains(&Fact::Variables(Sides { old, new }));
            let is_same = match (old.storage, new.storage) {
                (Storage::Variable(old), Storage::Variable(new)) => has_pair(old, new),
                (Storage::Reference(old), Storage::Reference(new)) => {
                    has_pair(old, new) && facts.contains(&Fact::Memory(Class::Shared))
                }
                (Storage::Memory(old), Storage::Memory(new)) => {
                    self.are_equal_objects(functions, Sides { old, new }, facts)
                }
                _ => false,
            };
            let mut variable = create_variable(old.name, VariableKind::Variable, is_same);
            variable.new_name = (new.name != old.name).then(|| new.name.into());
            variable
        };
        let mut variables: Vec<_> = matched.into_iter().map(to_variable).collect();
        let is_hidden = |name: &str| {
            visible
                .old
                .values()
                .chain(visible.new.values())
                .any(|declaration| declaration.name == name)
        };
        let outer = self.list_outer_variables(functions, facts);
        variables.extend(outer.into_iter().filter(|variable| !is_hidden(&variable.name)));
        variables
    }

    /// The variables where both versions have returned or exited, and `facts` hold.
    pub(crate) fn list_at_exit(&self, facts: &Facts) -> Vec<PointVariable> {
        let types = Sides::from_fn(|side| self.pair.entry_function(side).result.as_ref()).both();
        let has_result = types.is_some() || self.footprints.old.exits && self.footprints.new.exits;
        let is_number = |ty: &Type| ty.scalar().is_some_and(|scalar| scalar != Scalar::Pointer);
        // A result that points at memory is compared by what that memory holds.
        let is_same = facts.contains(&Fact::Result)
            && types.is_none_or(|types| {
                is_number(types.old) && is_number(types.new)
                    || facts.contains(&Fact::Memory(Class::Shared))
                        && self.memory.have_same_layout(types)
            });
        let result = create_variable(PointVariable::RESULT_NAME, VariableKind::Result, is_same);
        let outer = self.list_outer_variables(self.pair.entry, facts);
        has_result.then_some(result).into_iter().chain(outer).collect()
    }

    /// The memory behind the entry's parameters, the globals, and the output.
    fn list_outer_variables(
        &self,
        functions: Sides<FunctionId>,
        facts: &Facts,
    ) -> Vec<PointVariable> {
        let (pair, mut variables) = (self.pair, Vec::new());
        let is_in_either = |test: &dyn Fn(Side, &Footprint) -> bool| {
            Side::BOTH.into_iter().any(|side| test(side, &self.footprints[side]))
        };
        let parameters = pair.inputs.iter().filter(|input| {
            matches!(input.binding.both(), Some(Sides { old: Binding::Parameter(_), .. }))
                && is_in_either(&|_, footprint| footprint.writes_indirectly)
        });
        for input in parameters {
            if let Shape::Pointer(_, extent) = pair.shapes[input.shape] {
                let suffix = if extent == Extent::Reference { "" } else { "[]" };
                let is_same = facts.contains(&Fact::Memory(Class::Shared));
                variables.push(create_variable(
                    &format!("{}{suffix}", input.name),
                    VariableKind::Memory,
                    is_same,
                ));
            }
        }
        let is_displayed = |ids: &&Sides<GlobalId>| {
            lockstep_replay::is_global_visible(&pair.programs.old, ids.old, functions.old)
                && is_in_either(&|side, footprint| {
                    footprint.globals.contains(&ids[side])
                        && !pair.programs[side].globals[ids[side]].read_only
                })
        };
        for ids in pair.shared_globals.iter().filter(is_displayed) {
            let is_same = self.are_equal_objects(functions, ids.map(Object::Global), facts);
            variables.push(create_variable(
                &pair.programs.old.globals[ids.old].name,
                VariableKind::Variable,
                is_same,
            ));
        }
        if is_in_either(&|_, footprint| footprint.traces) {
            let is_same = facts.contains(&Fact::Trace);
            variables.push(create_variable(
                PointVariable::OUTPUT_NAME,
                VariableKind::Output,
                is_same,
            ));
        }
        variables
    }

    fn are_equal_objects(
        &self,
        functions: Sides<FunctionId>,
        objects: Sides<Object>,
        facts: &Facts,
    ) -> bool {
        let class = self.memory.get_class(Side::Old, functions.old, Some(objects.old));
        self.memory.are_counterparts(functions, objects) && facts.contains(&Fact::Memory(class))
    }

    /// The innermost declaration of each key that is in scope at `location`.
    fn list_declarations(
        &self,
        side: Side,
        id: FunctionId,
        location: Location,
    ) -> BTreeMap<&'a str, Declaration<'a>> {
        let function = &self.pair.programs[side].functions[id];
        let variables = function.variables.iter().filter_map(|(id, variable)| {
            let Role::Named { ty, scope } = &variable.role else { return None };
            let mut parameters = function.parameters.iter();
            let is_reference = parameters
                .any(|parameter| parameter.variable == id && parameter.extent == Extent::Reference);
            let storage = if is_reference { Storage::Reference(id) } else { Storage::Variable(id) };
            ty.scalar().map(|_| Declaration { name: &variable.name, scope: *scope, storage })
        });
        let locals = function.locals.iter().filter_map(|(id, local)| {
            let storage = Storage::Memory(Object::Local(id));
            Some(Declaration { name: local.name.as_ref()?, scope: local.scope, storage })
        });
        let mut declarations: Vec<_> = variables
            .chain(locals)
            .filter(|declaration| is_in_scope(declaration.scope, location))
            .collect();
        declarations.sort_by_key(|declaration| declaration.scope);
        let mut by_key = BTreeMap::new();
        for declaration in declarations {
            by_key.insert(self.correspondence.get_key(side, id, declaration.name), declaration);
        }
        by_key
    }
}

fn create_variable(name: &str, kind: VariableKind, is_same: bool) -> PointVariable {
    let mut variable = PointVariable::default();
    (variable.name, variable.kind) = (name.into(), kind);
    variable.status = if is_same { Status::Same } else { Status::Unknown };
    variable
}
