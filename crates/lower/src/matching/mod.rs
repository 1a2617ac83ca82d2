//! What corresponds to what in the two versions, and so what each entry's question is.

mod allocation;
mod change;
mod conversions;
mod edited;
mod entries;
mod environment;
mod globals;
mod inputs;
mod narrow;
mod opaque;
mod outward;
mod retyped;
mod same_named_statics;
mod shapes;
mod types;
mod uninitialised;

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_ir::{
    Change, DroppedInputs, FunctionId, FunctionMatch, Id, Origin, Pair, Premise, Program,
    Relaxation, Side, Sides, Table, footprint,
};
use lockstep_report::Diagnostic;

use self::edited::Edit;
pub(crate) use self::edited::Texts;
use self::environment::GlobalAccess;
use self::globals::Globals;
use self::inputs::Interface;
pub use self::uninitialised::{calls_realloc, may_copy_uninitialised};
use crate::assumption::{Conditions, require_exact};
use crate::diagnostic::{in_options, in_version};
use crate::offset_bounds;
use crate::reachability::{Uses, closure, with_callers};
use crate::types::{Kind, Type};
use crate::unit::Unit;
use crate::{Prepared, Request, translate};

type Units<'a> = Sides<Unit<'a>>;

/// For each thing of each version, its counterpart in the other.
struct Counterparts<I>(Sides<Table<I, Option<I>>>);

/// One entry, and the functions that drop its inputs.
#[derive(Clone, Copy)]
struct EntrySpec {
    entry: Sides<FunctionId>,
    assumption: Sides<Option<FunctionId>>,
}

/// All that one pair is made from, but for the programs.
struct Draft {
    spec: EntrySpec,
    interface: Interface,
    functions: Vec<FunctionMatch>,
    accesses: Vec<GlobalAccess>,
    /// Whether the entry calls a library function whose write to `errno` is not lowered.
    omits_errno: bool,
}

/// What holds of the two versions, whichever of the entries is compared.
struct Correspondence {
    uses: Sides<Table<FunctionId, Uses>>,
    functions: Counterparts<FunctionId>,
    /// The functions that are unreadable or call one that is.
    unusable: Sides<BTreeSet<FunctionId>>,
    changes: Table<FunctionId, Change>,
    globals: Globals,
}

pub(crate) fn match_versions(
    mut units: Units<'_>,
    texts: Texts<'_>,
    request: &Request,
    conditions: &Conditions<'_>,
) -> Result<Prepared, Vec<Diagnostic>> {
    let mut notes = Vec::new();
    let mut entry_specs = create_entry_specs(&mut units, texts, request, conditions, &mut notes)?;
    let entries: Vec<_> = entry_specs.iter().map(|spec| spec.entry).collect();
    share_declared_globals(&mut units);
    retyped::normalize_retyped_functions(&mut units);
    finish_units(&mut units, &entries);
    let correspondence = Correspondence::new(&units, texts, entries[0], request);
    let unaffected_entries = correspondence.remove_unaffected(&units, &mut entry_specs);
    let drafts = entry_specs
        .into_iter()
        .map(|spec| correspondence.create_draft(&mut units, spec, &mut notes));
    let mut drafts = drafts.collect::<Result<Vec<_>, _>>().map_err(|error| vec![error])?;
    let mut unmatched_exports = Sides::default();
    if request.entry.is_none() && !is_main(&units, entries[0]) {
        unmatched_exports = entries::find_unmatched_exports(&units, &entries);
    } else if request.entry.is_none()
        && Side::BOTH.into_iter().all(|side| !units[side].program.reads_input(entries[0][side]))
    {
        drafts.extend(
            correspondence
                .draft_changed_functions(&mut units, texts, request, conditions, &mut notes),
        );
    }
    let entry_specs: Vec<_> = drafts.iter().map(|draft| draft.spec).collect();

    let entries: Vec<_> = entry_specs.iter().map(|spec| spec.entry).collect();
    let find_callbacks = |draft: &Draft| {
        let scope = request.entry.map(|_| (draft.spec.entry, &draft.interface));
        correspondence.find_changed_callbacks(&units, &entries, scope)
    };
    let mut changed_callbacks: Vec<_> = drafts.iter().map(find_callbacks).collect();
    let (mut warnings, mut may_exceed_max_offset) = (Vec::new(), false);
    for side in Side::BOTH {
        let reached = correspondence.called(side, entry_specs.iter().map(|spec| spec.entry[side]));
        warnings.extend(warnings_of(side, &units[side], &reached));
        let program = &units[side].program;
        may_exceed_max_offset |=
            !program.unbounded && offset_bounds::may_exceed_max_offset(program, &reached);
    }
    warnings.extend(find_unused_pure_names(&units, request));
    let mut seen = BTreeSet::new();
    notes.retain(|note| seen.insert(note.clone()));

    let programs = units.map(|unit| Rc::new(Program { may_exceed_max_offset, ..unit.program }));
    let is_one_of_many = entry_specs.len() + unaffected_entries.len() > 1;
    let last_index = drafts.len() - 1;
    let mut programs = Some(programs);
    let pairs = drafts.into_iter().enumerate().filter_map(
        |(index, Draft { spec, interface, functions, accesses, omits_errno })| {
            let pair = Pair {
                // The last pair takes them, so that a single pair changes them without a copy.
                programs: if index == last_index { programs.take()? } else { programs.clone()? },
                entry: spec.entry,
                inputs: interface.inputs,
                shapes: interface.shapes,
                shared_globals: interface.shared_globals,
                functions,
                assumption: spec.assumption,
                dropped: if request.reference {
                    DroppedInputs::Invalid
                } else {
                    DroppedInputs::None
                },
                premises: Vec::new(),
                is_callee: false,
            };
            let mut pair = if is_one_of_many { narrow::narrowed(pair) } else { pair };
            conversions::convert_parameters(&mut pair, &interface.retyped_parameters, request.ints);
            environment::model_environment(
                &mut pair,
                &accesses,
                &interface.narrowed_inputs,
                omits_errno,
                request.relaxations,
            );
            let names = std::mem::take(&mut changed_callbacks[index]);
            pair.premises.extend((!names.is_empty()).then_some(Premise::EscapingFunctions(names)));
            Some(pair)
        },
    );
    Ok(Prepared {
        pairs: pairs.collect(),
        warnings,
        notes,
        header_guesses: Vec::new(),
        inferred_defines: Vec::new(),
        unmatched_exports,
        unaffected_entries,
    })
}

/// At least one entry, from which no unreadable function is reachable.
fn create_entry_specs(
    units: &mut Units<'_>,
    texts: Texts<'_>,
    request: &Request,
    conditions: &Conditions<'_>,
    notes: &mut Vec<String>,
) -> Result<Vec<EntrySpec>, Vec<Diagnostic>> {
    let mut entries = entries::choose(units, request.entry, notes).map_err(|error| vec![error])?;
    let list_entries = |side: Side| entries.iter().map(|entry| entry[side]).collect();
    if check_readable(units, list_entries).is_err() {
        notes.extend(opaque::replace_unreadable(units, &Edit::new(units, texts), texts));
    }
    if let Err(errors) = check_readable(units, list_entries) {
        entries = match request.entry {
            Some(_) => return Err(errors),
            None => edited_entries(units, &Edit::new(units, texts), errors, notes)?,
        };
    }
    let entry_spec = |entry| Ok(EntrySpec { entry, assumption: conditions.lower(units, entry)? });
    let entry_specs: Vec<_> = entries
        .into_iter()
        .map(entry_spec)
        .collect::<Result<_, _>>()
        .map_err(|error| vec![error])?;
    check_readable(units, |side| {
        entry_specs.iter().filter_map(|spec| spec.assumption[side]).collect()
    })?;
    Ok(entry_specs)
}

/// The edited functions in place of the default entries, which have these errors, if missing headers
/// may be to blame. Failing that, the errors say which function could be compared by name.
fn edited_entries(
    units: &Units<'_>,
    edit: &Edit,
    mut errors: Vec<Diagnostic>,
    notes: &mut Vec<String>,
) -> Result<Vec<Sides<FunctionId>>, Vec<Diagnostic>> {
    let check = |entries: &[Sides<FunctionId>]| {
        check_readable(units, |side| entries.iter().map(|entry| entry[side]).collect())
    };
    if edit.is_confined && !edit.functions.is_empty() && units.old.tree.lacks_headers {
        check(&edit.functions)?;
        notes.push(
            "Parts of the file cannot be read without its headers. Their text has not changed, so \
             only the edited functions are compared, on all their inputs."
                .into(),
        );
        return Ok(edit.functions.clone());
    }
    if let Some(entry) = edit.functions.iter().find(|&&entry| check(&[entry]).is_ok()) {
        let (name, span) =
            (&units.new.program.functions[entry.new].name, units.new.functions[entry.new].span);
        let hint = lockstep_syntax::Diagnostic::warning(
            span,
            format!("`{name}` is edited, and has no error"),
        )
        .with_help("name it as the entry, to compare it alone");
        errors.push(in_version(Side::New, units.new.lines, &hint));
    }
    Err(errors)
}

impl Correspondence {
    /// It serves every entry that is like `entry` in being `main` or not. One with two names is the only one.
    fn new(
        units: &Units<'_>,
        texts: Texts<'_>,
        entry: Sides<FunctionId>,
        request: &Request,
    ) -> Self {
        let uses = units.as_ref().map(|unit| Uses::of_functions(&unit.program));
        let unusable = Sides::from_fn(|side| {
            let facts = units[side].functions.iter();
            with_callers(
                facts.filter(|(_, facts)| facts.diagnostic.is_some()).map(|(id, _)| id),
                &uses[side],
            )
        });
        let is_relaxed = request.relaxations.contains(&Relaxation::Globals);
        let mut functions = entries::match_by_name(units, entry);
        let globals = Globals::new(units, texts, &functions, is_main(units, entry), is_relaxed);
        let changes = change::compare(units, &mut functions, &globals, &uses.old);
        Self { uses, functions, unusable, changes, globals }
    }

    fn called(
        &self,
        side: Side,
        starts: impl IntoIterator<Item = FunctionId>,
    ) -> BTreeSet<FunctionId> {
        closure(starts, |id| self.uses[side][id].callees.iter().copied())
    }

    fn create_draft(
        &self,
        units: &mut Units<'_>,
        mut spec: EntrySpec,
        notes: &mut Vec<String>,
    ) -> Result<Draft, Diagnostic> {
        let interface = self.interface(units, &mut spec, notes)?;
        let accesses = self.find_global_accesses(units, &interface);
        let omits_errno = !units.old.context.sets_errno
            && Side::BOTH.into_iter().any(|side| {
                !self.called(side, [spec.entry[side]]).is_disjoint(&units[side].usage.errno_writers)
            });
        Ok(Draft { spec, interface, functions: self.matches(spec.entry), accesses, omits_errno })
    }

    /// The changed functions as entries beside a `main` that reads no input, and so is only one test.
    fn draft_changed_functions(
        &self,
        units: &mut Units<'_>,
        texts: Texts<'_>,
        request: &Request,
        conditions: &Conditions<'_>,
        notes: &mut Vec<String>,
    ) -> Vec<Draft> {
        let is_changed = |ids: &Sides<FunctionId>| {
            self.changes[ids.old] == Change::Modified
                && !is_main(units, *ids)
                && Side::BOTH.into_iter().all(|side| {
                    units[side].program.functions[ids[side]].origin == Origin::Source
                        && !self.unusable[side].contains(&ids[side])
                })
        };
        let entries: Vec<_> = self.functions.pairs().filter(is_changed).collect();
        let specs = entries.iter().filter_map(|&entry| {
            Some(EntrySpec { entry, assumption: conditions.lower(units, entry).ok()? })
        });
        let specs: Vec<_> = specs.collect();
        let Some(first) = specs.first() else { return Vec::new() };
        finish_units(units, &entries);
        let correspondence = Self::new(units, texts, first.entry, request);
        let drafts = specs.into_iter().filter_map(|spec| {
            let draft = correspondence.create_draft(units, spec, notes);
            let name = &units.old.program.functions[spec.entry.old].name;
            draft
                .inspect_err(|error| {
                    notes.push(format!(
                        "`{name}` is compared only as `main` calls it: {}.",
                        error.message
                    ))
                })
                .ok()
        });
        drafts.collect()
    }

    /// An entry's inputs and outputs. The limits on its inputs join its assumption.
    fn interface(
        &self,
        units: &mut Units<'_>,
        entry_spec: &mut EntrySpec,
        notes: &mut Vec<String>,
    ) -> Result<Interface, Diagnostic> {
        let EntrySpec { entry, assumption } = entry_spec;
        let named = Sides::from_fn(|side| {
            let called = self.called(side, assumption[side].into_iter().chain([entry[side]]));
            called.into_iter().flat_map(|id| &self.uses[side][id].globals).copied().collect()
        });
        let interface = Interface::of(units, *entry, &self.globals, named, notes)?;
        for &(side, input, float) in &interface.limits {
            require_exact(&mut units[side], entry[side], &mut assumption[side], (input, float))
                .map_err(|diagnostic| in_version(side, units[side].lines, &diagnostic))?;
        }
        Ok(interface)
    }

    /// The functions that either entry calls: the old version's in order, then those that are
    /// added. No engine may be led to an unreadable one, so that is nobody's counterpart.
    fn matches(&self, entry: Sides<FunctionId>) -> Vec<FunctionMatch> {
        let usable = |ids: Sides<Option<_>>| {
            Sides::from_fn(|side| ids[side].filter(|id| !self.unusable[side].contains(id)))
        };
        let each = |side: Side| {
            let called = self.called(side, [entry[side]]).into_iter();
            called.map(move |id| usable(self.functions.with(side, id)))
        };
        let mut all: Vec<_> = each(Side::Old).chain(each(Side::New)).collect();
        all.sort_by_key(|ids| (ids.old.is_none(), *ids));
        all.dedup();
        let change = |ids: Sides<Option<_>>| {
            ids.both().map_or(Change::Modified, |ids| self.changes[ids.old])
        };
        all.into_iter().map(|ids| FunctionMatch { ids, change: change(ids) }).collect()
    }
}

impl<I: Id> Counterparts<I> {
    fn none(counts: Sides<usize>) -> Self {
        Self(counts.map(|count| std::iter::repeat_n(None, count).collect()))
    }

    fn link(&mut self, Sides { old, new }: Sides<I>) {
        (self.0.old[old], self.0.new[new]) = (Some(new), Some(old));
    }

    fn of(&self, side: Side, id: I) -> Option<I> {
        self.0[side][id]
    }

    /// Something of one version, beside its counterpart.
    fn with(&self, side: Side, id: I) -> Sides<Option<I>> {
        Sides::from_fn(|each| if each == side { Some(id) } else { self.of(side, id) })
    }

    /// Those that both versions have, in the old version's order.
    fn pairs(&self) -> impl Iterator<Item = Sides<I>> {
        self.0.old.iter().filter_map(|(old, new)| Some(Sides { old, new: (*new)? }))
    }
}

/// Fails with the problem of every unreadable function that these can call.
fn check_readable(
    units: &Units<'_>,
    starts: impl Fn(Side) -> Vec<FunctionId>,
) -> Result<(), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    for side in Side::BOTH {
        let unit = &units[side];
        let reached = closure(starts(side), |id| footprint::callees(&unit.program.functions[id]));
        let mut diagnostics: Vec<_> =
            reached.into_iter().filter_map(|id| unit.functions[id].diagnostic.as_ref()).collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.dedup();
        errors.extend(
            diagnostics.into_iter().map(|diagnostic| in_version(side, unit.lines, diagnostic)),
        );
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn is_main(units: &Units<'_>, entry: Sides<FunctionId>) -> bool {
    Side::BOTH.into_iter().all(|side| units[side].program.functions[entry[side]].name == "main")
}

fn finish_units(units: &mut Units<'_>, entries: &[Sides<FunctionId>]) {
    for side in Side::BOTH {
        units[side].finish(&Vec::from_iter(entries.iter().map(|entry| entry[side])));
    }
}

/// A global that is only declared belongs to the rest of the program, so both versions have it.
/// One of a struct type is left alone, since the other version may not know that type.
fn share_declared_globals(units: &mut Units<'_>) {
    share_library_globals(units);
    for side in Side::BOTH {
        let names: BTreeSet<_> = (units[side.other()].program.globals.values())
            .filter(|global| global.owner.is_none())
            .map(|global| global.name.clone())
            .collect();
        for id in units[side].program.globals.ids() {
            let (global, facts) = (&units[side].program.globals[id], &units[side].globals[id]);
            if global.initial.is_none()
                && facts.diagnostic.is_none()
                && !names.contains(&global.name)
                && is_portable(&facts.ty)
            {
                let (name, ty, other) =
                    (global.name.clone(), facts.ty.clone(), &mut units[side.other()]);
                let copy = other.add_global(&name, ty, Default::default());
                other.program.globals[copy].is_exported = true;
            }
        }
    }
}

/// Whether `ty` means the same in either version.
fn is_portable(ty: &Type) -> bool {
    match &ty.kind {
        Kind::Void | Kind::Int(_) | Kind::Float(_) => true,
        Kind::Pointer(element) | Kind::Array(element, _) => is_portable(element),
        _ => false,
    }
}

/// Both versions have an `errno` and a `stdin`, even if only one of them names it.
fn share_library_globals(units: &mut Units<'_>) {
    for side in Side::BOTH {
        for id in units[side].library_globals.clone() {
            let (name, other) =
                (units[side].program.globals[id].name.clone(), &mut units[side.other()]);
            if other.program.globals.values().all(|global| global.name != name) {
                translate::library_global(other, &name);
            }
        }
    }
}

fn warnings_of(side: Side, unit: &Unit<'_>, reached: &BTreeSet<FunctionId>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, _) in unit.source_functions().filter(|(id, _)| reached.contains(id)) {
        let facts = &unit.functions[id];
        found.extend(facts.warnings.iter().cloned());
    }
    found.sort_by_key(|warning| warning.span);
    // An undeclared function is worth one warning, however often it is called.
    let mut undeclared = BTreeSet::new();
    found.retain(|warning| {
        !warning.message.ends_with("declared") || undeclared.insert(warning.message.clone())
    });
    found.dedup();
    found.iter().map(|warning| in_version(side, unit.lines, warning)).collect()
}

fn find_unused_pure_names(units: &Units<'_>, request: &Request) -> Vec<Diagnostic> {
    let is_idle =
        |name: &&String| Side::BOTH.iter().all(|&side| !units[side].externals.contains_key(*name));
    let warning = |name| {
        let message = format!("`{name}` is marked pure, but no such external function is called");
        in_options(&lockstep_syntax::Diagnostic::warning(Default::default(), message))
    };
    request.pure.iter().filter(is_idle).map(warning).collect()
}
