//! Builds and runs gcc's executables. One holds both versions of many pairs, under name prefixes,
//! since starting gcc and linking cost more than compiling a pair.

use std::fmt;
use std::io::{BufRead, Read};
use std::path::Path;
use std::process::Command;

use lockstep_ir::{Side, Sides};

use super::scenario::Scenario;
use crate::claims::Failure;
use crate::generate::Case;
use crate::native::TemporaryDirectory;

/// The names that a version may define at file scope.
const NAMES: &str = "main entry counter table limit hidden peek poke combine subtract advance next \
    show halve mask steps apply flags word mix say narrow classes compare \
    pair report measure flip port settle primes origin handler handlers packet slot render \
    inner_mask outer_mask total raise_total write_port";
/// The members of `struct version`, each with the features that a version needs to define it.
const MEMBERS: [(&str, &[&str]); 6] = [
    ("counter", &["globals"]),
    ("table", &["globals"]),
    ("limit", &["globals"]),
    ("hidden", &["statics"]),
    ("peek", &["statics", "accessors"]),
    ("poke", &["statics", "accessors"]),
];
/// The external functions of the feature `records`, which need each version's own struct type.
const RECORD_FUNCTIONS: &str = "int sense(int); void notify(int);
void report(struct pair pair) { notify(pair.first); notify(pair.second); }
struct pair measure(void) { struct pair pair = {sense(0)}; pair.second = sense(1); return pair; }
";
const FLAGS: [&str; 3] = ["-O0", "-pipe", "-w"];

/// Holds the compiled `runtime.c`.
pub(super) struct Compiler {
    runtime_directory: TemporaryDirectory,
}

/// All that other code observes of one version in one scenario.
#[derive(PartialEq)]
pub(super) struct Run {
    pub(super) ending: Ending,
    pub(super) stdout: Vec<u8>,
    trace: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Returns(i32),
    Exits(i32),
    Signal(i32),
}

impl Ending {
    pub(super) const ABORTS: Self = Self::Signal(6);

    /// Whether the run crashed or timed out.
    pub(super) fn is_crash(self) -> bool {
        matches!(self, Self::Signal(_)) && self != Self::ABORTS
    }
}

impl Compiler {
    pub(super) fn new() -> Result<Self, Failure> {
        let runtime_directory = TemporaryDirectory::new()?;
        let directory = runtime_directory.path();
        std::fs::write(directory.join("runtime.h"), include_str!("runtime.h"))?;
        std::fs::write(directory.join("runtime.c"), include_str!("runtime.c"))?;
        run_command(create_gcc_command(directory).args(["-c", "runtime.c"]))?;
        Ok(Self { runtime_directory })
    }

    /// Runs both versions of each pair in each of its scenarios, and returns the runs in that order.
    pub(super) fn run_batch(
        &self,
        batch: &[(&Case, Vec<&Scenario>)],
    ) -> Result<Vec<Sides<Run>>, Failure> {
        let (mut code, mut table, mut scenarios) = <(String, String, String)>::default();
        let used = batch.iter().filter(|(_, scenarios)| !scenarios.is_empty());
        for (index, (case, own_scenarios)) in used.enumerate() {
            for side in Side::BOTH {
                let prefix = format!("{}{index}_", side.name());
                code += &format_version(case, side, &prefix);
                table += &format!("{},\n", format_descriptor(case, &prefix));
            }
            scenarios.extend(own_scenarios.iter().map(|own| own.format_for_runtime(index, case)));
        }
        if scenarios.is_empty() {
            return Ok(Vec::new());
        }
        let (temporary, runtime) = (TemporaryDirectory::new()?, self.runtime_directory.path());
        let directory = temporary.path();
        let unit = format!(
            "#include \"runtime.h\"\n{code}const struct version versions[] = {{\n{table}}};\n"
        );
        std::fs::write(directory.join("batch.c"), unit)?;
        std::fs::write(directory.join("scenarios"), scenarios)?;
        let mut gcc = create_gcc_command(directory);
        gcc.arg("-I").arg(runtime).arg("batch.c").arg(runtime.join("runtime.o"));
        // Symbols are bound before the first `fork`, and not again in every child.
        run_command(gcc.args(["-Wl,--wrap=malloc,--wrap=calloc,-z,now", "-lm"]))?;
        let output =
            run_command(Command::new(directory.join("a.out")).arg(directory.join("scenarios")))?;
        let mut output = &output[..];
        let runs = batch.iter().flat_map(|(_, scenarios)| scenarios).map(|_| {
            Sides::try_from_fn(|_| read_run(&mut output).ok_or(()))
                .map_err(|()| Failure::new("harness", "the executable's output is malformed"))
        });
        runs.collect()
    }
}

/// Whether the executable of a C test reports a difference, and what it prints.
pub(super) fn run_c_test(test: &str) -> Result<(bool, String), Failure> {
    let temporary = TemporaryDirectory::new()?;
    std::fs::write(temporary.path().join("test.c"), test)?;
    run_command(create_gcc_command(temporary.path()).args(["test.c", "-lm"]))?;
    let output = Command::new(temporary.path().join("a.out")).output()?;
    Ok((output.status.code() == Some(1), String::from_utf8_lossy(&output.stdout).into_owned()))
}

/// The text of one version with `prefix` before each of its names, and a function that calls its entry.
fn format_version(case: &Case, side: Side, prefix: &str) -> String {
    let define = |name| format!("#define {name} {prefix}{name}\n");
    let undefine = |name| format!("#undef {name}\n");
    let arguments: String = case.features.iter().map(|feature| feature.arguments).collect();
    let call =
        if case.has("program") { "main()".into() } else { format!("entry(x, y{arguments})") };
    format!(
        "{}{}static int {prefix}call(int x, int y, int *p, int *q, const char *text, \
         int (*hook)(int)) {{ return {call}; }}\n{}",
        NAMES.split(' ').map(define).collect::<String>(),
        case.sources[side].clone() + if case.has("records") { RECORD_FUNCTIONS } else { "" },
        NAMES.split(' ').map(undefine).collect::<String>(),
    )
}

fn format_descriptor(case: &Case, prefix: &str) -> String {
    let defined = MEMBERS.iter().filter(|(_, features)| features.iter().all(|name| case.has(name)));
    let members: String =
        defined.map(|(member, _)| format!(", .{member} = (void *)&{prefix}{member}")).collect();
    format!("{{ {prefix}call{members} }}")
}

fn read_run(output: &mut &[u8]) -> Option<Run> {
    let mut header = String::new();
    output.read_line(&mut header).ok()?;
    let [stdout_length, trace_length, ending, value] =
        header.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
    let mut read_text = |length: &str| {
        let mut bytes = vec![0; length.parse().ok()?];
        output.read_exact(&mut bytes).ok().map(|()| bytes)
    };
    let ending = match ending {
        "returns" => Ending::Returns,
        "exits" => Ending::Exits,
        _ => Ending::Signal,
    };
    let (stdout, trace) = (read_text(stdout_length)?, read_text(trace_length)?);
    Some(Run { ending: ending(value.parse().ok()?), stdout, trace })
}

fn create_gcc_command(directory: &Path) -> Command {
    let mut gcc = Command::new("gcc");
    gcc.args(FLAGS).current_dir(directory);
    gcc
}

/// The standard output of `command`, which must succeed.
fn run_command(command: &mut Command) -> Result<Vec<u8>, Failure> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    Err(Failure::new("harness", format!("{command:?} failed ({}): {errors}", output.status)))
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}, stdout \"{}\"", self.ending, self.stdout.escape_ascii())?;
        let mut events = self.trace.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        events.try_for_each(|event| write!(formatter, "\n  {}", event.escape_ascii()))
    }
}
