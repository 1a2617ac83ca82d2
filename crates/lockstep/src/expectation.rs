//! Checks an example against what its author expects.
//!
//! Lockstep itself decides whether two regions mean the same. Each becomes a function of the
//! entry's inputs, over unbounded integers, and the two are compared like any other pair.

use std::fmt::Write;

use lockstep_budget::Budget;
use lockstep_examples::{Caveat, Example};
use lockstep_ir::{Binding, Datum, Extent, Inputs, Pair, Shape, ShapeId};
use lockstep_report::{Engine, IntegerModel, Options, Report, Status, Verdict};
use lockstep_results::{AnalysisResults, InputClassification};

use crate::entry::Entry;
use crate::{check, prepare, schedule};

/// The limit on each check, unless the example sets its own.
const STEPS: u64 = 20_000_000;
/// The pointers that a region may follow, one behind the other.
const POINTER_DEPTH: u32 = 3;

/// Checks an example under a step limit, and compares the report with its `expect` line. With no
/// such line, the code must only be accepted.
///
/// ````
/// let block = "```lockstep\n//! expect: equivalent\n-int f() { return 1; }\n+int f() { return 2; }\n```";
/// let example = lockstep::examples::blocks(block).remove(0).unwrap();
/// let mismatch = lockstep::verify(&example).unwrap_err();
/// assert!(mismatch.starts_with("expected `equivalent`, but got: `f` differs"));
/// ````
///
/// # Errors
///
/// A message that says how the report departs from the expectation.
pub fn verify(example: &Example) -> Result<Report, String> {
    let mut options = example.options.clone();
    options.steps.get_or_insert(STEPS);
    let report = check(&example.old, &example.new, &options);
    let mut got = report.headline.clone();
    if let (Verdict::Error, Some(error)) = (report.verdict, report.diagnostics.first()) {
        got += &format!(" (line {} here)", example.markdown_line(error.file, error.line));
    }
    let Some(expect) = &example.expect else {
        return if report.verdict == Verdict::Error { Err(got) } else { Ok(report) };
    };
    let has_caveat = expect.unless.is_none_or(|caveat| match caveat {
        Caveat::Termination => report.termination.status != Status::Same,
        Caveat::Overflow => report.overflow.status == Status::Differs,
        Caveat::Aliasing => report.aliasing.status == Status::Differs,
        Caveat::Assumption(id) => report.assumptions.iter().any(|assumption| assumption.id == id),
        Caveat::State => report.state.status != Status::Same,
    });
    if report.verdict != expect.verdict || !has_caveat {
        return Err(format!("expected `{expect}`, but got: {got}"));
    }
    if let Some(region) = &expect.when {
        options.entry = Some(report.entry.clone());
        compare_regions(example, &options, &report, region)
            .map_err(|why| format!("expected `{expect}`, but {why}"))?;
    }
    Ok(report)
}

fn compare_regions(
    example: &Example,
    options: &Options,
    report: &Report,
    expected: &str,
) -> Result<(), String> {
    let found = report.regions.different.as_str();
    if !report.regions.complete {
        return Err(format!("the regions are not complete; known to differ: `{found}`"));
    }
    if found == expected {
        return Ok(());
    }
    let refused =
        |diagnostics| format!("it cannot be read: {}", crate::refusal(diagnostics).headline);
    let real = &prepare(&example.old, &example.new, options).map_err(refused)?.pairs[0];
    let mut ideal = Options::default();
    ideal.ints = IntegerModel::Ideal;
    let [old, new] = [expected, found].map(|region| region_function(real, region));
    let mut regions = prepare(&old, &new, &ideal).map_err(refused)?.pairs.swap_remove(0);
    // The generated types say nothing of ranges, so the real inputs lend their shapes.
    regions.shapes = real.shapes.clone();
    for input in &mut regions.inputs {
        input.shape = real
            .inputs
            .iter()
            .find(|candidate| candidate.name == input.name)
            .ok_or("an input is lost")?
            .shape;
    }
    let mut entries = [Entry::new(&regions, &ideal)];
    schedule::run(&mut entries, &Budget::new(STEPS), &|_| {});
    let results = &entries[0].results;
    let Some(witness) = results.witness() else {
        let undecided = || format!("it is undecided whether `{found}` means the same");
        return results.is_proved().then_some(()).ok_or_else(undecided);
    };
    let value_of = |name: &str| {
        let position = regions.inputs.iter().position(|input| input.name == name)?;
        witness.inputs().values.get(position).cloned()
    };
    let values = real.inputs.iter().map(|input| value_of(&input.name).unwrap_or(Datum::Zero));
    let inputs = Inputs { values: values.collect(), ..Inputs::default() };
    let judgement = AnalysisResults::new(real).try_input(&inputs, &Budget::new(STEPS));
    if matches!(judgement, InputClassification::SetAside | InputClassification::Dropped)
        && no_input_is_left(example, options, &format!("!({expected}) != !({found})"))
    {
        return Ok(());
    }
    let input = results.report_witness(witness).assignments.join(", ");
    Err(format!("they differ when `{found}`; the two part at `{input}`"))
}

/// Whether every input that meets `condition` is set aside or dropped. Any other would have
/// decided the verdict, one way or the other. An assumption is read as C, not over unbounded
/// integers, so this is only asked once the exact comparison has stumbled on such an input.
fn no_input_is_left(example: &Example, options: &Options, condition: &str) -> bool {
    let mut options = options.clone();
    options.assume.push(condition.to_owned());
    options.engine = Engine::Summaries;
    let report = check(&example.old, &example.new, &options);
    report.verdict == Verdict::Unknown && report.regions.complete
}

/// C text of a function that says whether its input, which is that of `pair`, lies in `region`.
fn region_function(pair: &Pair, region: &str) -> String {
    let mut text = String::new();
    let mut parameters = Vec::new();
    // An input that the region cannot name, such as `f.count`, is left out.
    for input in pair.inputs.iter().filter(|input| !input.name.contains('.')) {
        let (name, shape) = (&input.name, input.shape);
        if let Some(Binding::Global(_)) = input.binding.old.or(input.binding.new) {
            let _ = writeln!(text, "extern {};", declaration(pair, shape, name, POINTER_DEPTH));
        } else {
            parameters.push(declaration(pair, shape, name, POINTER_DEPTH));
        }
    }
    format!("{text}int lockstep_region({}) {{ return ({region}) != 0; }}", parameters.join(", "))
}

fn declaration(pair: &Pair, shape: ShapeId, declarator: &str, depth: u32) -> String {
    let inner = |shape, declarator: String, depth| declaration(pair, shape, &declarator, depth);
    match pair.shapes[shape] {
        Shape::Opaque => format!("char {declarator}"),
        Shape::Int(_) => format!("long {declarator}"),
        Shape::Float(_) => format!("double {declarator}"),
        Shape::Pointer(..) if depth == 0 => format!("void *{declarator}"),
        Shape::Pointer(target, Extent::Reference) => {
            inner(target, format!("&{declarator}"), depth - 1)
        }
        Shape::Pointer(target, _) => inner(target, format!("(*{declarator})"), depth - 1),
        Shape::Array(element, length) => {
            let length = length.map(|length| length.to_string()).unwrap_or_default();
            inner(element, format!("{declarator}[{length}]"), depth)
        }
        Shape::Struct(ref fields) => {
            let fields =
                fields.iter().map(|(name, shape)| inner(*shape, name.clone(), depth) + "; ");
            format!("struct {{ {}}} {declarator}", fields.collect::<String>())
        }
    }
}
