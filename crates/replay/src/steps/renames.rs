//! Which variable of the new version has taken over the role of one of the old version.

use std::collections::BTreeMap;

use lockstep_ir::{Binding, Function, FunctionId, Location, Pair, Role, Side, Sides, Type};

use crate::source::is_in_scope;

/// A named variable or local of a function.
struct Declaration<'p> {
    name: &'p str,
    ty: &'p Type,
    scope: Location,
}

/// The old name of each renamed variable of `ids`, by its new name. `statements` are the pairs of
/// corresponding statements, and `matches` the user's own pairs, each as `old=new`.
pub(super) fn find_renames(
    pair: &Pair,
    ids: Sides<FunctionId>,
    statements: &[Sides<Location>],
    matches: &[String],
) -> BTreeMap<String, String> {
    let functions = Sides::from_fn(|side| &pair.programs[side].functions[ids[side]]);
    let declarations = functions.map(list_declarations);
    let is_declared = |side: Side, name: &str| {
        declarations[side].iter().any(|declaration| declaration.name == name)
    };
    let mut pairs = Vec::<Sides<&str>>::new();
    let is_paired = |pairs: &[Sides<&str>], side: Side, name: &str| {
        pairs.iter().any(|names| names[side] == name)
    };

    let requested = matches.iter().filter_map(|text| text.split_once('='));
    let requested = requested.map(|(old, new)| Sides { old, new }.map(str::trim));
    let inputs = pair.inputs.iter().filter(|_| ids == pair.entry).filter_map(|input| {
        Sides::from_fn(|side| match input.binding[side]? {
            Binding::Parameter(index) => Some(&*functions[side].parameters[index].name),
            Binding::Global(_) => None,
        })
        .both()
    });
    let same_names =
        declarations.old.iter().map(|declaration| Sides::from_fn(|_| declaration.name));
    let parameters = functions.old.parameters.iter().zip(&functions.new.parameters);
    let parameters = parameters
        .filter(|_| functions.old.parameters.len() == functions.new.parameters.len())
        .map(|(old, new)| Sides { old: &*old.name, new: &*new.name });
    let targets = functions.map(list_assigned_names);
    let assigned = statements.iter().flat_map(|locations| {
        let names = Sides::from_fn(|side| {
            let later = targets[side].partition_point(|(location, _)| {
                (location.line, location.column) < (locations[side].line, locations[side].column)
            });
            let statement = Location { line: 0, ..locations[side] };
            let inside = targets[side][later..]
                .iter()
                .take_while(|(location, _)| is_in_scope(statement, *location));
            inside.map(|(_, name)| *name).collect::<Vec<_>>()
        });
        let has_same_count = names.old.len() == names.new.len();
        names
            .old
            .into_iter()
            .zip(names.new)
            .filter(move |_| has_same_count)
            .map(|(old, new)| Sides { old, new })
    });
    let find_type = |side: Side, name: &str| {
        declarations[side]
            .iter()
            .find(|declaration| declaration.name == name)
            .map(|declaration| std::mem::discriminant(declaration.ty))
    };
    let by_role = parameters
        .chain(assigned)
        .filter(|names| find_type(Side::Old, names.old) == find_type(Side::New, names.new));
    for names in requested.chain(inputs).chain(same_names).chain(by_role) {
        if Side::BOTH
            .into_iter()
            .all(|side| is_declared(side, names[side]) && !is_paired(&pairs, side, names[side]))
        {
            pairs.push(names);
        }
    }
    // Arrays and structs are never assigned by name, so those that are left correspond in order.
    let rest = Sides::from_fn(|side| {
        let aggregates =
            declarations[side].iter().filter(|declaration| declaration.ty.scalar().is_none());
        aggregates
            .filter(|declaration| !is_paired(&pairs, side, declaration.name))
            .collect::<Vec<_>>()
    });
    if rest
        .old
        .iter()
        .map(|declaration| declaration.ty)
        .eq(rest.new.iter().map(|declaration| declaration.ty))
    {
        pairs.extend(
            rest.old.iter().zip(rest.new).map(|(old, new)| Sides { old: old.name, new: new.name }),
        );
    }
    let mut renames = BTreeMap::new();
    for names in pairs.iter().filter(|names| names.old != names.new) {
        // A new variable that merely reuses the old name has no counterpart. No C name has a prime.
        if !is_paired(&pairs, Side::New, names.old) {
            renames.insert(names.old.to_owned(), format!("{}′", names.old));
        }
        renames.insert(names.new.to_owned(), names.old.to_owned());
    }
    renames
}

/// The declarations of `function`, in the order of the text.
fn list_declarations(function: &Function) -> Vec<Declaration<'_>> {
    let variables = function.variables.values().filter_map(|variable| match &variable.role {
        Role::Named { ty, scope } => Some(Declaration { name: &variable.name, ty, scope: *scope }),
        _ => None,
    });
    let locals = function.locals.values().filter_map(|local| {
        Some(Declaration { name: local.name.as_ref()?, ty: &local.ty, scope: local.scope })
    });
    let mut declarations: Vec<_> = variables.chain(locals).collect();
    declarations.sort_by_key(|declaration| declaration.scope);
    declarations
}

/// Each assignment to a named scalar of `function`, in the order of the text.
fn list_assigned_names(function: &Function) -> Vec<(Location, &str)> {
    let assignments = function.instructions().filter_map(|instruction| {
        let name = match instruction.op {
            lockstep_ir::Op::Store {
                address: lockstep_ir::Expr::Address(lockstep_ir::Object::Local(id)),
                ..
            } => function.locals[id].name.as_ref()?,
            ref op => {
                let variable = &function.variables[op.assigned()?];
                matches!(variable.role, Role::Named { .. }).then_some(&variable.name)?
            }
        };
        Some((instruction.location, name.as_str()))
    });
    let mut assignments: Vec<_> = assignments.collect();
    assignments.sort();
    assignments
}
