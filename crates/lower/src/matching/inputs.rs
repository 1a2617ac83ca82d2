//! What one entry starts from and what it leaves behind: parameters, result and globals.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{
    Binding, Extent, FloatType, FunctionId, GlobalId, Input, Shape, ShapeId, Side, Sides, Table,
};
use lockstep_report::Diagnostic;
use lockstep_syntax::Span;

use super::Units;
use super::globals::Globals;
use super::shapes::{Common, Typed, common_extent, intersect};
use crate::diagnostic::{error, in_version};
use crate::reachability::{closure, pointed_at};
use crate::types::{Kind, Parameter, Signature, Type};

#[derive(Default)]
pub(super) struct Interface {
    pub(super) inputs: Vec<Input>,
    pub(super) shapes: Table<ShapeId, Shape>,
    pub(super) shared_globals: Vec<Sides<GlobalId>>,
    /// The globals that either entry reaches or that start differently, with their counterparts.
    pub(super) globals: Vec<Sides<Option<GlobalId>>>,
    /// The positions of the arithmetic parameters whose type differs between the versions.
    pub(super) retyped_parameters: Vec<Sides<usize>>,
    /// The indices of the inputs that leave out values of their old type.
    pub(super) narrowed_inputs: Vec<usize>,
    /// The integer inputs that the other version holds in a float that could round them.
    pub(super) limits: Vec<(Side, Binding, FloatType)>,
}

/// Something that one version or both declare.
struct MatchedDeclaration<'u> {
    /// How a sentence names it.
    title: String,
    declared: Sides<Option<(&'u Type, Span)>>,
}

struct Matcher<'u, 'a> {
    units: &'u Units<'a>,
    interface: Interface,
    /// For each input, the name to use if its own is ambiguous.
    long_names: Vec<Option<String>>,
    notes: &'u mut Vec<String>,
}

impl Interface {
    /// `named` holds the globals that the entry's code names.
    pub(super) fn of(
        units: &Units<'_>,
        entry: Sides<FunctionId>,
        globals: &Globals,
        named: Sides<Vec<GlobalId>>,
        notes: &mut Vec<String>,
    ) -> Result<Self, Diagnostic> {
        let mut matcher = Matcher { units, interface: Self::default(), long_names: vec![], notes };
        let signatures =
            Sides::from_fn(|side| units[side].functions[entry[side]].signature.as_deref());
        if let Some(signatures) = signatures.both() {
            matcher.parameters(entry, signatures)?;
            matcher.result(entry, signatures)?;
        }
        for ids in matcher.relevant_globals(globals, named) {
            matcher.global(ids, globals)?;
            matcher.interface.globals.push(ids);
        }
        Ok(matcher.finish())
    }
}

impl<'u> Matcher<'u, '_> {
    fn parameters(
        &mut self,
        entry: Sides<FunctionId>,
        signatures: Sides<&'u Signature>,
    ) -> Result<(), Diagnostic> {
        let units = self.units;
        let functions = Sides::from_fn(|side| &units[side].program.functions[entry[side]]);
        for positions in parameter_positions(signatures.map(|signature| &signature.parameters[..]))
        {
            let declared =
                Sides::from_fn(|side| positions[side].map(|at| &signatures[side].parameters[at]));
            let (side, position) = first(positions);
            let name = &functions[side].parameters[position].name;
            let title = format!("parameter `{name}` of `{}`", functions.old.name);
            if positions.both().is_none() {
                self.notes.push(format!(
                    "Only the {} version has {title}; the other ignores it.",
                    side.name()
                ));
            }
            let mut declaration = MatchedDeclaration {
                title,
                declared: declared
                    .map(|parameter| parameter.map(|parameter| (&parameter.ty, parameter.span))),
            };
            let is_arithmetic =
                |(_, ty): Typed<'_>| matches!(ty.kind, Kind::Int(_) | Kind::Float(_));
            if let Some(positions) = positions.both()
                && declaration.types().into_iter().all(is_arithmetic)
                && declaration.types()[0].1.scalar() != declaration.types()[1].1.scalar()
            {
                self.note_difference(
                    &declaration,
                    "each value of the old type is converted, as in a call",
                );
                self.interface.retyped_parameters.push(positions);
                declaration.declared.new = None;
            }
            let shape = self.input(
                &declaration,
                name,
                None,
                positions.map(|position| position.map(Binding::Parameter)),
            )?;
            if let Some(input) = self.interface.inputs.last_mut() {
                input.type_name = units[side].records.format_parameter_type(first(declared).1);
            }
            let is_argc =
                positions == Sides::from_fn(|_| Some(0)) && functions.old.takes_command_line();
            if let (Shape::Int(range), true) = (&mut self.interface.shapes[shape], is_argc) {
                range.lo = Some(0);
            }
            let extents = declared
                .map(|parameter| parameter.map_or(Extent::Unknown, |parameter| parameter.extent));
            if let Shape::Pointer(_, extent) = &mut self.interface.shapes[shape] {
                *extent = common_extent(extents);
                if positions.both().is_some() && extents.old != extents.new {
                    let (title, promise) = (&declaration.title, describe(*extent));
                    self.notes.push(format!(
                        "The versions declare {title} differently; it is taken to be {promise}."
                    ));
                }
            }
        }
        Ok(())
    }

    fn result(
        &mut self,
        entry: Sides<FunctionId>,
        signatures: Sides<&'u Signature>,
    ) -> Result<(), Diagnostic> {
        let declaration = MatchedDeclaration {
            title: format!("the result of `{}`", self.units.old.program.functions[entry.old].name),
            declared: Sides::from_fn(|side| {
                Some((&signatures[side].result, self.units[side].functions[entry[side]].span))
            }),
        };
        if signatures.old.result.is_void() != signatures.new.result.is_void() {
            return Err(self.mismatch(&declaration));
        }
        self.output(&declaration)
    }

    /// The globals that an entry reaches or that start differently, with all that they point at.
    fn relevant_globals(
        &self,
        globals: &Globals,
        named: Sides<Vec<GlobalId>>,
    ) -> Vec<Sides<Option<GlobalId>>> {
        let programs = self.units.as_ref().map(|unit| &unit.program);
        // Of two that nothing reaches and that cannot be compared, the name is all that they share.
        let comparable = globals.differing.iter().filter(|ids| {
            let types = Side::BOTH.map(|side| (side, &self.units[side].globals[ids[side]].ty));
            intersect(self.units, &mut Table::default(), types, true).is_some()
        });
        let named =
            Side::BOTH.into_iter().flat_map(|side| named[side].iter().map(move |&id| (side, id)));
        let starts = named.chain(comparable.map(|ids| (Side::Old, ids.old)));
        let reached = closure(starts, |(side, id)| {
            let counterpart =
                globals.counterparts.of(side, id).map(|counterpart| (side.other(), counterpart));
            pointed_at(&programs[side].globals[id])
                .map(move |target| (side, target))
                .chain(counterpart)
        });
        let all = reached.into_iter().map(|(side, id)| (side, globals.counterparts.with(side, id)));
        all.filter(|(side, ids)| first(*ids).0 == *side).map(|(_, ids)| ids).collect()
    }

    fn global(
        &mut self,
        ids: Sides<Option<GlobalId>>,
        globals: &Globals,
    ) -> Result<(), Diagnostic> {
        let units = self.units;
        let (side, id) = first(ids);
        let global = &units[side].program.globals[id];
        // A rejected global has no counterpart, and must not pass for one that only one version has.
        let same_named = units[side.other()]
            .file_scope
            .get_diagnostic(&global.name)
            .filter(|_| global.owner.is_none());
        for (side, diagnostic) in
            [(side, units[side].globals[id].diagnostic.as_ref()), (side.other(), same_named)]
        {
            if let Some(diagnostic) = diagnostic {
                return Err(in_version(side, units[side].lines, diagnostic));
            }
        }
        let facts = Sides::from_fn(|side| ids[side].map(|id| &units[side].globals[id]));
        let declaration = MatchedDeclaration {
            title: format!("`{}`", global.name),
            declared: facts.map(|facts| facts.map(|facts| (&facts.ty, facts.span))),
        };
        if ids.both().is_none() && global.initial.is_none() && global.written {
            let message = format!(
                "`{}` is written, but only the {} version declares it, so its final values cannot be compared",
                global.name,
                side.name()
            );
            let diagnostic =
                lockstep_syntax::Diagnostic::error(units[side].globals[id].span, message)
                    .with_help("declare it in both versions");
            return Err(in_version(side, units[side].lines, &diagnostic));
        }
        self.interface.shared_globals.extend(ids.both());
        let binding = Sides::from_fn(|side| {
            ids[side].filter(|&id| globals.is_input[side][id]).map(Binding::Global)
        });
        if binding == Sides::default() {
            return self.output(&declaration);
        }
        let owner =
            global.owner.map_or("global", |owner| &units[side].program.functions[owner].name);
        self.input(&declaration, &global.name, Some(format!("{owner}.{}", global.name)), binding)?;
        // A static is compared after each call, so it never holds a value that only one type can.
        let index = self.interface.inputs.len() - 1;
        self.interface.narrowed_inputs.retain(|&narrowed| narrowed != index || global.is_exported);
        Ok(())
    }

    fn input(
        &mut self,
        declaration: &MatchedDeclaration<'u>,
        name: &str,
        long_name: Option<String>,
        binding: Sides<Option<Binding>>,
    ) -> Result<ShapeId, Diagnostic> {
        let is_global = matches!(binding.old.or(binding.new), Some(Binding::Global(_)));
        let common =
            intersect(self.units, &mut self.interface.shapes, declaration.types(), is_global);
        let Common { shape, differs, narrows, rounded_by } =
            common.ok_or_else(|| self.mismatch(declaration))?;
        if let (Some(float), Some(binding)) = (rounded_by, binding.both()) {
            let integer =
                declaration.types().into_iter().find(|(_, ty)| matches!(ty.kind, Kind::Int(_)));
            let (side, _) = integer.ok_or_else(|| self.mismatch(declaration))?;
            self.interface.limits.push((side, binding[side], float));
        }
        self.interface.narrowed_inputs.extend(narrows.then_some(self.interface.inputs.len()));
        if differs {
            self.note_difference(declaration, "it ranges over the values that both hold");
        }
        let [(side, ty), _] = declaration.types();
        let type_name = self.units[side].records.format_type(ty);
        self.interface.inputs.push(Input { name: name.to_owned(), type_name, shape, binding });
        self.long_names.push(long_name);
        Ok(shape)
    }

    /// Checks that something whose final value is compared can be.
    fn output(&mut self, declaration: &MatchedDeclaration<'u>) -> Result<(), Diagnostic> {
        let common = intersect(self.units, &mut Table::default(), declaration.types(), false);
        if common.ok_or_else(|| self.mismatch(declaration))?.differs {
            self.note_difference(declaration, "the two are compared by value");
        }
        Ok(())
    }

    fn note_difference(&mut self, declaration: &MatchedDeclaration<'_>, consequence: &str) {
        self.notes.push(format!(
            "The type of {} {}; {consequence}.",
            declaration.title,
            self.contrast(declaration)
        ));
    }

    fn mismatch(&self, declaration: &MatchedDeclaration<'_>) -> Diagnostic {
        let side = if declaration.declared.new.is_some() { Side::New } else { Side::Old };
        let span = declaration.declared[side].map(|(_, span)| span).unwrap_or_default();
        let (title, contrast) = (&declaration.title, self.contrast(declaration));
        let diagnostic =
            error(span, format!("the type of {title} {contrast}, so the two cannot be matched"));
        in_version(side, self.units[side].lines, &diagnostic)
    }

    fn contrast(&self, declaration: &MatchedDeclaration<'_>) -> String {
        let [old, new] =
            declaration.types().map(|(side, ty)| self.units[side].records.format_type(ty));
        if old == new {
            format!("is `{old}`, which the versions define differently")
        } else {
            format!("is `{old}` in the old version and `{new}` in the new")
        }
    }

    /// Makes the inputs' names unique.
    fn finish(mut self) -> Interface {
        let mut counts = BTreeMap::<_, u32>::new();
        self.interface
            .inputs
            .iter()
            .for_each(|input| *counts.entry(input.name.clone()).or_default() += 1);
        let mut taken = BTreeSet::new();
        for (input, long_name) in self.interface.inputs.iter_mut().zip(self.long_names) {
            // A global keeps its name beside static locals, and gives it up only to a parameter.
            let must_yield = |long: &String| {
                counts[&input.name] > 1
                    && (!long.starts_with("global.") || taken.contains(&input.name))
            };
            let stem = long_name.filter(must_yield).unwrap_or_else(|| input.name.clone());
            let numbered = (2..).map(|number| format!("{stem}#{number}"));
            let mut candidates = [stem.clone()].into_iter().chain(numbered);
            input.name = candidates.find(|name| taken.insert(name.clone())).unwrap_or_default();
        }
        self.interface
    }
}

impl<'u> MatchedDeclaration<'u> {
    /// The old type and the new one, or the only one twice.
    fn types(&self) -> [Typed<'u>; 2] {
        let only = first(self.declared);
        Side::BOTH.map(|side| self.declared[side].map_or((only.0, only.1.0), |(ty, _)| (side, ty)))
    }
}

/// By position, or by name if their numbers differ: the old version's, then the new one's extras.
fn parameter_positions(lists: Sides<&[Parameter]>) -> Vec<Sides<Option<usize>>> {
    let in_new = |position: usize| {
        if lists.old.len() == lists.new.len() {
            return Some(position);
        }
        let name = lists.old[position].name.as_ref()?;
        lists.new.iter().position(|parameter| parameter.name.as_ref() == Some(name))
    };
    let mut all: Vec<_> =
        (0..lists.old.len()).map(|index| Sides { old: Some(index), new: in_new(index) }).collect();
    let matched: BTreeSet<_> = all.iter().filter_map(|positions| positions.new).collect();
    let extras = (0..lists.new.len()).filter(|position| !matched.contains(position));
    all.extend(extras.map(|position| Sides { old: None, new: Some(position) }));
    all
}

/// The old version's if it has one, and otherwise the new version's.
fn first<T>(sides: Sides<Option<T>>) -> (Side, T) {
    let found =
        sides.old.map(|value| (Side::Old, value)).or(sides.new.map(|value| (Side::New, value)));
    found.expect("whatever is matched comes from one of the versions")
}

fn describe(extent: Extent) -> String {
    match extent {
        Extent::Unknown => "any pointer".to_owned(),
        Extent::Unbounded => "an array, and not null".to_owned(),
        Extent::Elements(count) => format!("an array of {count}"),
        Extent::Reference => "one cell, and not null".to_owned(),
    }
}
