//! All that narrows a verdict, read from the side questions, the proofs' premises and the options.
//!
//! The headline, `assumptions` and `--strict` are made from this one list, so none can leave one out.

use indexmap::IndexSet;
use lockstep_ir::{Extent, Origin, Premise, Side};
use lockstep_lower::Prepared;
use lockstep_report::{
    AssumptionKind, IntegerModel, Options, Report, SideQuestion, Status, Verdict, Witness,
};

use crate::entry::Entry;
use crate::phrases::{
    describe_input, describe_later_call, describe_overflow, describe_runs, enumerate, list_names,
};

/// The guesses about missing headers that a headline states.
const MAX_GUESS_COUNT: usize = 3;

/// One assumption, before it has its position in the headline.
pub(crate) struct Clause {
    pub(crate) kind: AssumptionKind,
    pub(crate) wording: Wording,
}

/// How an assumption is stated.
pub(crate) enum Wording {
    /// Words that follow "is equivalent", and a later sentence that says why.
    Qualifier { words: &'static str, explanation: Option<String> },
    /// A clause that follows "provided that", which a headline says once for all of them.
    Proviso(String),
    /// A clause that starts with "if".
    Condition(String),
    /// A known input: as a clause that ends the claim, or as a sentence if another has done so.
    Exception { clause: String, sentence: String },
    /// A sentence at the end.
    Sentence(String),
}

/// The assumptions of `report`, whose verdict is about the `covered` entries.
pub(crate) fn collect(
    report: &Report,
    covered: &[&Entry<'_>],
    prepared: &Prepared,
    options: &Options,
) -> Vec<Clause> {
    let has_several_entries = covered.len() > 1;
    let mut clauses = describe_side_questions(report, has_several_entries);
    let mut add = |kind, wording: Option<Wording>| {
        clauses.extend(wording.map(|wording| Clause { kind, wording }))
    };
    if claims_agreement(report) {
        let mut premises = covered.iter().flat_map(|entry| entry.results.get_premises());
        let needs_initialised =
            premises.any(|premise| matches!(premise, Premise::Initialised { .. }));
        let undefined = covered
            .iter()
            .find_map(|entry| describe_undefined(entry, has_several_entries, needs_initialised));
        let uninitialised =
            needs_initialised.then(|| Wording::Proviso("no uninitialised value is read".into()));
        add(AssumptionKind::Undefined, undefined.or(uninitialised));
        for (kind, condition) in describe_premises(covered) {
            add(kind, Some(Wording::Proviso(condition)));
        }
    } else if report.verdict == Verdict::Different {
        add(AssumptionKind::Globals, describe_moved_globals(&covered[0].results.moved_globals()));
    }
    if report.verdict != Verdict::Unknown || report.bounded.is_some() {
        add(AssumptionKind::Order, describe_order(covered));
        add(AssumptionKind::Headers, describe_header_guesses(covered, prepared));
    }
    add(AssumptionKind::User, describe_options(covered, options));
    clauses
}

/// Whether `report` claims that the versions agree, on all inputs or within a bound.
pub(crate) fn claims_agreement(report: &Report) -> bool {
    report.verdict == Verdict::Equivalent || report.bounded.is_some()
}

/// The side questions that are not proved the same, if `report` claims that the versions agree.
pub(crate) fn describe_side_questions(report: &Report, has_several_entries: bool) -> Vec<Clause> {
    let mut clauses = Vec::new();
    if !claims_agreement(report) {
        return clauses;
    }
    let evidence = |question: &SideQuestion, describe: fn(&Witness) -> String| {
        let description = describe(question.witness.as_ref()?);
        let entry = question.entry.as_ref().unwrap_or(&report.entry);
        Some(if has_several_entries { format!("in `{entry}`, {description}") } else { description })
    };
    let mut add = |kind, question: &SideQuestion, wording| {
        clauses.extend((question.status != Status::Same).then_some(Clause { kind, wording }));
    };
    let later_call = evidence(&report.state, describe_later_call);
    let explanation = later_call.map(|evidence| format!("A later call can differ: {evidence}"));
    let first_call = Wording::Qualifier { words: "on the first call", explanation };
    add(AssumptionKind::State, &report.state, first_call);
    // Within a bound, both versions finish.
    if report.bounded.is_none() {
        let finish =
            Wording::Qualifier { words: "whenever both versions finish", explanation: None };
        add(AssumptionKind::Termination, &report.termination, finish);
    }
    let set_aside = [
        (
            AssumptionKind::Overflow,
            &report.overflow,
            describe_overflow as fn(&Witness) -> String,
            "a signed integer overflows",
            "no signed integer overflows",
        ),
        (
            AssumptionKind::Aliasing,
            &report.aliasing,
            describe_runs,
            "pointers overlap",
            "no pointer in the input overlaps another or a global",
        ),
        (
            AssumptionKind::Allocation,
            &report.allocation,
            describe_runs,
            "an allocation fails",
            "no allocation fails",
        ),
    ];
    for (kind, question, describe, event, absence) in set_aside {
        let wording = match evidence(question, describe) {
            Some(evidence) => Wording::Exception {
                clause: format!("unless {event}: {evidence}"),
                sentence: format!("The versions also differ if {event}: {evidence}"),
            },
            None => Wording::Proviso(absence.into()),
        };
        add(kind, question, wording);
    }
    clauses
}

/// `needs_initialised` says whether the proof also leaves out the runs that read an uninitialised value.
fn describe_undefined(
    entry: &Entry<'_>,
    has_several_entries: bool,
    needs_initialised: bool,
) -> Option<Wording> {
    let (witness, fault) = entry.results.get_undefined_input()?;
    let line = witness.execution_pair().runs.old.location.line;
    let function =
        if has_several_entries { format!("in `{}`, ", entry.name()) } else { String::new() };
    let input = describe_input(&entry.results.report_witness(witness));
    let evidence = format!("{function}{input}{fault} (old line {line})");
    let (alternative, proviso) = match needs_initialised {
        true => ("an uninitialised value is read or ", "No uninitialised value may be read. "),
        false => ("", ""),
    };
    Some(Wording::Exception {
        clause: format!("except where {alternative}both are undefined: {evidence}"),
        sentence: format!("{proviso}Both are undefined on some inputs: {evidence}"),
    })
}

/// The premises that are no side question, each kind once, as clauses that follow "provided that".
fn describe_premises(covered: &[&Entry<'_>]) -> Vec<(AssumptionKind, String)> {
    let [mut globals, mut arrays, mut externals, mut callbacks, mut retyped, mut escaping] =
        std::array::from_fn(|_| IndexSet::<&str>::new());
    let (mut has_length, mut omits_errno) = (false, false);
    for premise in covered.iter().flat_map(|entry| entry.results.get_premises()) {
        match premise {
            Premise::Allocation | Premise::Initialised { .. } => {}
            Premise::Globals(names) => globals.extend(names.iter().map(String::as_str)),
            Premise::Arrays(parameters) => {
                arrays.extend(parameters.iter().map(|(name, _)| name.as_str()));
                has_length |=
                    parameters.iter().any(|(_, extent)| matches!(extent, Extent::Elements(_)));
            }
            Premise::Callbacks { externals: callers, callbacks: callees } => {
                externals.extend(callers.iter().map(String::as_str));
                callbacks.extend(callees.iter().map(String::as_str));
            }
            Premise::Errno => omits_errno = true,
            Premise::EscapingFunctions(names) => escaping.extend(names.iter().map(String::as_str)),
            Premise::Types(names) => retyped.extend(names.iter().map(String::as_str)),
        }
    }
    let list = |names: &IndexSet<&str>| list_names(&Vec::from_iter(names.iter().copied()));
    let bounds = match (arrays.len(), has_length) {
        (1, false) => "points to the start of an array",
        (1, true) => "points to an array of its declared length",
        (_, false) => "each point to the start of an array",
        (_, true) => "each point to an array of its declared length",
    };
    let verb = if externals.len() == 1 { "does" } else { "do" };
    let conditions = [
        (AssumptionKind::Globals, &globals, format!("no other file changes {}", list(&globals))),
        (AssumptionKind::Arrays, &arrays, format!("{} {bounds}", list(&arrays))),
        (
            AssumptionKind::Callbacks,
            &callbacks,
            format!("{} {verb} not call back into {}", list(&externals), list(&callbacks)),
        ),
        (
            AssumptionKind::Callbacks,
            &escaping,
            format!("no other file calls {} through a pointer", list(&escaping)),
        ),
        (
            AssumptionKind::Types,
            &retyped,
            format!("the values in {} fit the types of both versions", list(&retyped)),
        ),
    ];
    conditions
        .into_iter()
        .filter(|(_, names, _)| !names.is_empty())
        .map(|(kind, _, text)| (kind, text))
        .chain(omits_errno.then(|| (AssumptionKind::Errno, "no other code reads `errno`".into())))
        .collect()
}

fn describe_moved_globals(globals: &[&str]) -> Option<Wording> {
    Some(Wording::Sentence(match globals {
        [] => return None,
        [global] => format!("In this input, `{global}` is not at its initial value"),
        _ => format!("In this input, {} are not at their initial values", list_names(globals)),
    }))
}

/// Names the first expression whose order of evaluation matters, in the new version if it has one.
fn describe_order(covered: &[&Entry<'_>]) -> Option<Wording> {
    let mut expressions = IndexSet::new();
    for side in [Side::New, Side::Old] {
        for pair in covered.iter().filter(|entry| !entry.is_identical).map(|entry| entry.pair) {
            let functions = pair
                .functions
                .iter()
                .filter_map(|matched| Some(&pair.programs[side].functions[matched.ids[side]?]));
            let locations = functions
                .filter(|function| function.origin == Origin::Source)
                .flat_map(|function| &function.unsequenced);
            expressions.extend(locations.map(|location| (side.name(), location.line)));
        }
    }
    let (version, line) = expressions.first()?;
    let others = if expressions.len() > 1 { " and elsewhere" } else { "" };
    Some(Wording::Condition(format!(
        "if the operands on {version} line {line}{others} are evaluated in gcc's order"
    )))
}

fn describe_header_guesses(covered: &[&Entry<'_>], prepared: &Prepared) -> Option<Wording> {
    let is_covered = |pair| covered.iter().any(|entry| std::ptr::eq(entry.pair, pair));
    let guesses = std::iter::zip(&prepared.pairs, &prepared.header_guesses)
        .filter(|(pair, _)| is_covered(*pair));
    let guesses: IndexSet<_> =
        guesses.flat_map(|(_, guesses)| guesses).map(ToString::to_string).collect();
    let mut listed: Vec<_> = guesses.iter().take(MAX_GUESS_COUNT).cloned().collect();
    if guesses.len() > listed.len() {
        listed.push(format!("{} more such guesses are right", guesses.len() - listed.len()));
    }
    (!listed.is_empty()).then(|| Wording::Condition(format!("if {}", listed.join(", and "))))
}

fn describe_options(covered: &[&Entry<'_>], options: &Options) -> Option<Wording> {
    let mut assumed: Vec<_> =
        options.assume.iter().map(|condition| format!("`{}`", condition.trim())).collect();
    let mut functions = covered.iter().flat_map(|entry| entry.pair.reached_functions());
    if functions.any(|(_, function)| function.origin == Origin::Source && function.has_assume) {
        assumed.push("that every `assume` in the code holds".into());
    }
    assumed.extend(options.pure.iter().map(|name| format!("that `{name}` is pure")));
    assumed
        .extend(options.reference.then(|| "that the old version defines the valid inputs".into()));
    match options.ints {
        IntegerModel::C => {}
        IntegerModel::Wrap => assumed.push("that signed integers wrap".into()),
        IntegerModel::Ideal => assumed.push("that integers are unbounded".into()),
    }
    (!assumed.is_empty())
        .then(|| Wording::Sentence(format!("This assumes {}", enumerate(&assumed))))
}
