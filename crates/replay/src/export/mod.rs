//! One input as a C test: a single file with both versions, which runs each and prints what it does.
//!
//! The test holds the user's own text, with the names at file scope told apart by macros, and none
//! of the interpreter's results: what it prints is what the compiled code does. The interpreter
//! only says where to look, and which sanitizer a fault needs. `memory.c` and `runtime.c` are its fixed part.

mod by_value;
mod call;
mod cell;
mod functions;
mod library;
mod lvalue;
mod outside;
mod standard_macros;
mod stubs;
mod types;
mod version;
mod volatile;

use lockstep_budget::Budget;
use lockstep_interpreter::{Event, ExecutionPair, ExitKind, InputClassification, Observed, Runner};
use lockstep_ir::{
    Builtin, Callee, Datum, Extent, Fault, Inputs, Liveness, Op, Pair, Side, Sides, Stream,
};
use lockstep_report::{IntegerModel, Options};
use lockstep_results::formatting::{self, format_untruncated_string};

use self::outside::Outside;
use self::standard_macros::GNU_SOURCE;
use self::types::Types;
use self::version::Version;
use crate::steps::STEPS;

/// What the versions may use with no `#include`.
const HEADERS: &str = "assert ctype errno float inttypes limits math stdarg stdbool stddef stdio \
                       stdlib string strings time";
const PRELUDE: &str = r#"#pragma GCC diagnostic ignored "-Wattributes"
#define SPELL(text) #text
#define JOIN(prefix, name) SPELL(prefix) name
#define LOCKSTEP_SYMBOL(name) __asm__(JOIN(__USER_LABEL_PREFIX__, name))
#define __builtin_assume(condition) ((void)(condition))
#define assume(condition) ((void)(condition))
__attribute__((noreturn)) void lockstep_exit(int), lockstep_exit_immediately(int), lockstep_abort(void);
int lockstep_set_errno(int result, int code);
void lockstep_free(void *), *lockstep_realloc(void *, size_t), *lockstep_reallocarray(void *, size_t, size_t);
extern int lockstep_is_seeded;
char *__strtok_rest;
"#;
/// The most elements that the test looks at behind one pointer.
const MAX_INSPECTED_ELEMENTS: i64 = 1 << 24;

/// The bytes by which the trace of an endless run may outgrow the part that the interpreter compared.
const SPARE_TRACE_LENGTH: usize = 1 << 16;

/// What a test is made from.
struct TestSpec<'a> {
    pair: &'a Pair,
    runner: &'a Runner<'a>,
    calls: &'a [Inputs],
    execution_pair: &'a ExecutionPair,
    versions: Sides<Version>,
    /// For each input that is a global, its initial value.
    initial_values: Vec<Option<Datum>>,
}

/// The test of some calls in a row, or why there can be none.
pub(crate) fn test(
    pair: &Pair,
    texts: Sides<&str>,
    options: &Options,
    calls: &[Inputs],
) -> Result<String, String> {
    let runner = &Runner::new(pair);
    let initial_values = (0..pair.inputs.len()).map(|index| runner.initial_value(index)).collect();
    let execution_pair = &runner.compare_calls(calls, None, &Budget::new(STEPS));
    if execution_pair.classification() == InputClassification::Dropped {
        return Err("an assumption is false on this input".into());
    }
    let versions = Sides::try_from_fn(|side| Version::read(pair, side, texts[side], options))?;
    let spec = TestSpec { pair, runner, calls, execution_pair, versions, initial_values };
    let mut types = Types::new(pair);
    let mut harness = String::new();
    for side in Side::BOTH {
        let outside = Outside::new(&spec, side);
        harness += &call::define_globals(&spec, side);
        harness += &outside.define_pointers();
        harness += &stubs::define(&spec, side, &outside, &mut types)?;
        harness += &call::define(&spec, side, &outside, &mut types)?;
    }

    let is_cpp = Side::BOTH.into_iter().any(|side| {
        let functions = pair.programs[side].functions.values();
        functions
            .flat_map(|function| &function.parameters)
            .any(|parameter| parameter.extent == Extent::Reference)
    });
    let compiler = if is_cpp { "g++ -fpermissive -w" } else { "gcc" };
    let (flags, if_same) = sanitizers(execution_pair);
    let mut test = heading(&spec, &format!("{compiler}{flags} test.c -lm && ./a.out"));
    test += match options.ints {
        IntegerModel::Wrap => "#pragma GCC optimize(\"O0\", \"wrapv\")\n",
        _ if flags.contains("overflow") => "#pragma GCC optimize(\"O0\", \"trapv\")\n",
        _ => "#pragma GCC optimize(\"O0\")\n",
    };
    let is_gnu = Side::BOTH.into_iter().any(|side| spec.versions[side].defines_macro(GNU_SOURCE));
    test += if is_gnu && !is_cpp { "#define _GNU_SOURCE\n" } else { "#define _DEFAULT_SOURCE 1\n" };
    test.extend(HEADERS.split_whitespace().map(|name| format!("#include <{name}.h>\n")));
    test.extend(Side::BOTH.map(|side| spec.versions[side].includes.clone()));
    test += if is_cpp { "extern \"C\" {\n" } else { "" };
    test += PRELUDE;
    for side in Side::BOTH {
        test += &format!("\n// The {} version.\n\n", side.name());
        spec.versions[side].write(&stubs::declare(&spec, side), &mut test);
    }
    test += "\n// What runs and compares them.\n\n";
    test += concat!(include_str!("memory.c"), include_str!("runtime.c"));
    test +=
        if volatile::list_statements(&spec).is_empty() { "" } else { include_str!("volatile.c") };
    let functions = functions::define(&spec, &types.function_addresses);
    test += &format!("\n// The input.\n{functions}{harness}\n{}", types.tables());
    test += &define_settings(&spec);
    test += if is_cpp { "}\n" } else { "" };
    test += &format!(
        "\nint main(void) {{\n    return compare_versions(run_old, run_new, \"{if_same}\");\n}}\n"
    );
    Ok(lockstep_syntax::escape_raw_bytes(&test))
}

/// The definitions of the variables that the fixed part declares.
fn define_settings(TestSpec { pair, calls, execution_pair, .. }: &TestSpec<'_>) -> String {
    let stdin = &calls[0].stdin;
    // A question mark could start a trigraph.
    let literal = format_untruncated_string(stdin).replace('?', "\\?");
    let compares_unread_input = pair.shared_globals.iter().any(|&ids| {
        pair.programs.old.globals[ids.old].is_input_state()
            && pair.get_liveness(ids) == Liveness::Live
    });
    [
        format!("const long inspected_count = {};\n", count_inspected_elements(execution_pair)),
        format!("const char standard_input[] = {literal};\n"),
        format!("const long standard_input_size = {};\n", stdin.len()),
        format!("const int compares_unread_input = {};\n", u8::from(compares_unread_input)),
        format!("const int buffers_output = {};\n", u8::from(needs_buffer(pair, execution_pair))),
        format!("int lockstep_is_seeded = {};\n", u8::from(pair.is_main())),
        define_limits(execution_pair, Side::Old),
        define_limits(execution_pair, Side::New),
    ]
    .concat()
}

/// A version that is expected to go on for ever is stopped soon after the traces have parted.
fn define_limits(execution_pair: &ExecutionPair, side: Side) -> String {
    let run = &execution_pair.runs[side];
    let estimate_length = |event: &Event| match event {
        Event::Text(_, text) => text.len(),
        Event::Call(name, arguments, _) => 4 * formatting::call(name, arguments).len(),
    };
    let common_count = execution_pair.trace_difference.map_or(usize::MAX, |position| position + 1);
    let (length, microseconds) = match run.exit_kind {
        ExitKind::Diverges | ExitKind::OutOfSteps => {
            let length: usize = run.trace.iter().take(common_count).map(estimate_length).sum();
            ((length + SPARE_TRACE_LENGTH).to_string(), 250_000)
        }
        _ => ("MAX_TRACE_LENGTH".into(), 900_000),
    };
    format!("const struct limits {}_limits = {{ {length}, {microseconds} }};\n", side.name())
}

/// Whether text may be lost at `_exit`, unless the runs differ only in the order of their streams.
fn needs_buffer(pair: &Pair, execution_pair: &ExecutionPair) -> bool {
    let mut instructions =
        pair.reached_functions().flat_map(|(_, function)| function.instructions());
    let outputs = execution_pair.runs.as_ref().map(|run| {
        let texts = run.trace.iter().filter_map(|event| match event {
            Event::Text(Stream::Output, text) => Some(text),
            _ => None,
        });
        texts.flatten().collect::<Vec<_>>()
    });
    (outputs.old != outputs.new || execution_pair.trace_difference.is_none())
        && instructions.any(|instruction| {
            matches!(
                instruction.op,
                Op::Call { callee: Callee::Builtin(Builtin::DiscardOutput), .. }
            )
        })
}

fn heading(
    TestSpec { pair, runner, calls, execution_pair, .. }: &TestSpec<'_>,
    command: &str,
) -> String {
    let witness = lockstep_results::describe(runner, calls, execution_pair);
    let input = match witness.assignments.join(", ") {
        none if none.is_empty() => "no input".into(),
        input => input,
    };
    let mut lines = vec![
        format!("Runs both versions of `{}` with {input}.", pair.entry_function(Side::Old).name),
        "Exits with 1 if they differ, and with 0 if no difference shows.".into(),
        String::new(),
        format!("    {command}"),
        String::new(),
    ];
    for (side, outcome) in Side::BOTH.into_iter().zip([witness.old, witness.new]) {
        if execution_pair.runs[side].exit_kind.is_outcome()
            || execution_pair.trace_difference.is_some()
        {
            lines.push(format!(
                "Lockstep found that the {} version {}.",
                side.name(),
                outcome.summary
            ));
        }
    }
    // No text of the user's may end the comment. No line ends in a backslash, which would extend it.
    let comment = |line: &String| format!("// {}", line.replace(char::is_control, " "));
    lines.iter().map(|line| comment(line).trim_end().to_owned() + "\n").collect::<String>() + "\n"
}

/// The flags with which the compiled runs end as the interpreter's do, and what to say if they
/// show no difference. C leaves most faults undefined, and plain gcc lets them pass.
fn sanitizers(execution_pair: &ExecutionPair) -> (&'static str, &'static str) {
    let meets = |faults: &[Fault]| {
        let exit_kinds = Side::BOTH.map(|side| execution_pair.runs[side].exit_kind);
        faults.iter().any(|&fault| exit_kinds.contains(&ExitKind::Faults(fault)))
    };
    let use_flags =
        "No difference shows. Compile with the flags at the top of the file to see the fault.";
    if execution_pair.runs.old.overflow.or(execution_pair.runs.new.overflow).is_some() {
        let flags = " -fsanitize=signed-integer-overflow,float-cast-overflow -fsanitize-undefined-trap-on-error";
        (flags, "No difference shows: both versions overflow, or the compiler has hidden it.")
    } else if meets(&[Fault::Uninitialised, Fault::MissingResult]) {
        ("", "No difference shows, but a version reads a value that was never set: try Valgrind.")
    } else if meets(&[
        Fault::OutOfBounds,
        Fault::DanglingPointer,
        Fault::InvalidFree,
        Fault::Overlap,
    ]) {
        (" -fsanitize=address,bounds -fsanitize-undefined-trap-on-error", use_flags)
    } else if meets(&[
        Fault::ShiftCount,
        Fault::ArrayLength,
        Fault::Unrepresentable,
        Fault::DivisionByZero,
    ]) {
        let flags = " -fsanitize=shift-exponent,vla-bound,float-cast-overflow,integer-divide-by-zero \
                     -fsanitize-undefined-trap-on-error";
        (flags, use_flags)
    } else if meets(&[Fault::NullArgument, Fault::Unreachable]) {
        (
            " -fsanitize=nonnull-attribute,unreachable,builtin -fsanitize-undefined-trap-on-error",
            use_flags,
        )
    } else if meets(&[Fault::Restrict]) {
        (
            "",
            "No difference shows, but a version breaks a `restrict` promise, which gcc does not check.",
        )
    } else {
        ("", "No difference shows.")
    }
}

/// How many elements behind a pointer take in the first that are known to differ.
fn count_inspected_elements(execution_pair: &ExecutionPair) -> i64 {
    let names =
        execution_pair.differences.iter().flat_map(|difference| difference.name.split(['[', ']']));
    let mut indices: Vec<i64> = names.filter_map(|part| part.parse().ok()).collect();
    let events = Side::BOTH
        .map(|side| execution_pair.runs[side].trace.get(execution_pair.trace_difference?));
    let mut pointers: Vec<_> = execution_pair
        .differences
        .iter()
        .flat_map(|difference| [&difference.values.old, &difference.values.new])
        .collect();
    for event in events.into_iter().flatten() {
        if let Event::Call(_, arguments, _) = event {
            pointers.extend(arguments);
        }
    }
    for contents in pointers.into_iter().filter_map(cell::get_target) {
        if let Observed::Elements(elements) = contents {
            indices.extend(elements.cells.keys());
        }
    }
    1 + indices.into_iter().map(i64::saturating_abs).max().unwrap_or(0).min(MAX_INSPECTED_ELEMENTS)
}
