//! The command line's grammar. The doc comments on its fields are the text of `--help`.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use lockstep::{Domain, Engine, IntegerModel, Options, Partition, Refine, Widening};
use serde::de::DeserializeOwned;

/// Proves two versions of a C function equivalent, or shows an input on which they differ
#[derive(Parser)]
#[command(name = "lockstep", version, args_override_self = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compare two versions of a C file
    #[command(after_help = "Exit code: 0 equivalent, 1 different, 2 error, 3 unknown")]
    Check(Box<Check>),
    /// Check every C file that differs between two git revisions
    #[command(after_help = "Exit code: 0 equivalent, 1 different, 2 error, 3 unknown")]
    Diff(Box<Diff>),
    /// Check many submissions against one reference, and group them by mistake
    #[command(after_help = "Exit code: 0 every submission has a row, 2 error, 3 stopped by Ctrl-C")]
    Grade(Box<Grade>),
    /// Run one task of `grade`, which starts this itself
    #[command(hide = true)]
    GradeTask {
        #[command(flatten)]
        pair: Pair,
        #[command(flatten)]
        includes: Includes,
    },
    /// Print both versions as one C function, with their statements interleaved
    Correlate(Correlate),
    /// Check that every `lockstep` block in some documents gives what it expects
    #[command(after_help = "Exit code: 0 all as expected, 1 a block failed, 2 error")]
    Test {
        /// Markdown or reStructuredText files, or directories of them
        #[arg(value_name = "DOCS", required = true)]
        paths: Vec<PathBuf>,
    },
    /// Print a link that opens two versions in the playground
    Link(Box<Link>),
}

#[derive(Args)]
pub(crate) struct Pair {
    /// The file before the change
    #[arg(value_name = "OLD.c")]
    pub(crate) old: PathBuf,

    /// The file after it
    #[arg(value_name = "NEW.c")]
    pub(crate) new: PathBuf,
}

#[derive(Args)]
pub(crate) struct Macros {
    /// Define a macro in both versions (may repeat)
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Includes {
    /// Look for headers in this directory too (may repeat)
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    pub(crate) directories: Vec<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Link {
    #[command(flatten)]
    pub(crate) pair: Pair,

    /// The address of the playground
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8080/")]
    #[arg(value_parser = crate::link::parse_site_url)]
    pub(crate) site: String,

    #[command(flatten)]
    pub(crate) method: Method,
}

#[derive(Args)]
pub(crate) struct Correlate {
    #[command(flatten)]
    pub(crate) pair: Pair,

    /// The function to interleave [default: main, or else the function that nothing calls]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,

    /// Signed overflow is undefined, or wraps
    #[arg(long, value_name = "MODEL", default_value = "c")]
    #[arg(value_parser = create_enum_parser::<IntegerModel>(&["c", "wrap"]))]
    ints: IntegerModel,

    #[command(flatten)]
    macros: Macros,

    #[command(flatten)]
    pub(crate) includes: Includes,
}

impl Correlate {
    pub(crate) fn to_options(&self) -> Options {
        let mut options = Options::default();
        options.entry.clone_from(&self.entry);
        options.ints = self.ints;
        options.define.clone_from(&self.macros.define);
        options
    }
}

#[derive(Args)]
pub(crate) struct Check {
    #[command(flatten)]
    pub(crate) pair: Pair,

    #[command(flatten)]
    pub(crate) method: Method,

    #[command(flatten)]
    pub(crate) includes: Includes,

    /// Show which edits cause the difference, and what is the same and what differs at each point
    #[arg(long)]
    pub(crate) points: bool,

    /// Also show path summaries, the interleaving, and what each numeric domain finds
    #[arg(long)]
    pub(crate) explain: bool,

    /// Write the proof of an `equivalent` verdict as SMT-LIB 2, for another solver to check
    #[arg(long, value_name = "FILE")]
    pub(crate) emit_proof: Option<PathBuf>,

    /// Write each solver query into this directory, as SMT-LIB 2
    #[arg(long, value_name = "DIR")]
    pub(crate) dump_queries: Option<PathBuf>,

    /// Write the witness as a C test, which gcc compiles and which shows the difference
    #[arg(long, value_name = "FILE")]
    pub(crate) emit_test: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) reporting: Reporting,
}

// How `check` and `diff` give their answer.
#[derive(Args)]
pub(crate) struct Reporting {
    /// Exit with 0 only if `equivalent` rests on no assumption but your own
    #[arg(long)]
    pub(crate) strict: bool,

    /// The format of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// The old and the new revision, or a range, as for `git diff` [default: the index, and the working tree]
    #[arg(value_name = "REV", num_args = 0..=2)]
    pub(crate) revisions: Vec<String>,

    /// Check only the C files that match these pathspecs
    #[arg(value_name = "PATH", last = true)]
    pub(crate) pathspecs: Vec<String>,

    #[command(flatten)]
    pub(crate) method: Method,

    #[command(flatten)]
    pub(crate) includes: Includes,

    #[command(flatten)]
    pub(crate) reporting: Reporting,
}

#[derive(Args)]
pub(crate) struct Grade {
    /// The correct solution, which defines the valid inputs
    #[arg(value_name = "REFERENCE.c")]
    pub(crate) reference_path: PathBuf,

    /// Files, or directories whose *.c files are taken recursively
    #[arg(value_name = "SUBMISSION", required = true)]
    pub(crate) submission_paths: Vec<PathBuf>,

    #[command(flatten)]
    pub(crate) method: Method,

    #[command(flatten)]
    pub(crate) includes: Includes,

    /// The number of checks to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub(crate) jobs: Option<NonZero<usize>>,

    /// Write each distinct witness into this directory, as an input and an expected-output file
    #[arg(long, value_name = "DIR")]
    pub(crate) export_tests: Option<PathBuf>,

    /// Write the largest group's witness as a C test, which gcc compiles
    #[arg(long, value_name = "FILE")]
    pub(crate) emit_test: Option<PathBuf>,

    /// In the text, list apart each `equivalent` that rests on an assumption other than your own
    #[arg(long)]
    pub(crate) strict: bool,

    /// The format of the grades
    #[arg(long, value_enum, default_value_t = GradeFormat::Text)]
    pub(crate) format: GradeFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum GradeFormat {
    Text,
    Csv,
    Json,
}

// The flags that become `Options`. A doc comment here would replace a command's own in `--help`.
#[derive(Args)]
pub(crate) struct Method {
    /// The function to compare [default: main, or else every function that other code can call]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,

    /// The method to use
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = create_enum_parser::<Engine>(&["auto", "summaries", "correlate", "speculate", "induction", "bounded", "testing"]))]
    engine: Engine,

    /// Signed overflow sets the input aside, wraps, or cannot happen
    #[arg(long, value_name = "MODEL", default_value = "c")]
    #[arg(value_parser = create_enum_parser::<IntegerModel>(&["c", "wrap", "ideal"]))]
    ints: IntegerModel,

    /// Stop after this long, and report what is known
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().timeout)]
    #[arg(value_parser = parse_seconds, allow_negative_numbers = true)]
    timeout: f64,

    /// Stop after this much work, which is counted identically on every machine
    #[arg(long, value_name = "N")]
    steps: Option<u64>,

    /// Consider only the inputs for which this C condition holds (may repeat)
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    assume: Vec<String>,

    /// The old version defines the valid inputs: drop those on which it fails or never ends
    #[arg(long)]
    reference: bool,

    /// Take this external function to depend only on its arguments and memory (may repeat)
    #[arg(long, value_name = "NAME")]
    pure: Vec<String>,

    /// When `summaries` looks inside code that it has skipped
    #[arg(long, value_name = "MODE", default_value = "eager")]
    #[arg(value_parser = create_enum_parser::<Refine>(&["eager", "never"]))]
    refine: Refine,

    /// The iterations of a changed loop that `summaries` explores before it refines
    #[arg(long, value_name = "N", default_value_t = Options::default().unwind)]
    unwind: u32,

    /// The numeric domain of `correlate` and `speculate` [default: the cheapest that decides]
    #[arg(long, value_parser = create_enum_parser::<Domain>(&["interval", "octagon", "polyhedra"]))]
    domain: Option<Domain>,

    /// Compare these two variables at points, though their names differ (may repeat)
    #[arg(long = "match", value_name = "OLD=NEW")]
    matches: Vec<String>,

    /// Whether sub-states with the same equal variables are joined outside loop heads
    #[arg(long, default_value = "on", value_parser = create_enum_parser::<Partition>(&["on", "off"]))]
    partition: Partition,

    /// Which sub-states are widened together at a loop head
    #[arg(long, value_name = "BY", default_value = "equivalence")]
    #[arg(value_parser = create_enum_parser::<Widening>(&["equivalence", "guards"]))]
    widening: Widening,

    /// The steps that `speculate` distributes at a time [default: 2, then 4, then 8]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=64))]
    window: Option<u32>,

    /// After how many windows `speculate` partitions
    #[arg(long, value_name = "P", default_value_t = Options::default().partition_every)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    partition_every: u32,

    #[command(flatten)]
    macros: Macros,
}

impl Method {
    pub(crate) fn to_options(&self) -> Options {
        let mut options = Options::default();
        options.entry.clone_from(&self.entry);
        options.engine = self.engine;
        options.ints = self.ints;
        options.timeout = self.timeout;
        options.steps = self.steps;
        options.assume.clone_from(&self.assume);
        options.reference = self.reference;
        options.pure.clone_from(&self.pure);
        options.define.clone_from(&self.macros.define);
        options.refine = self.refine;
        options.unwind = self.unwind;
        options.domain = self.domain;
        options.matches.clone_from(&self.matches);
        options.partition = self.partition;
        options.widening = self.widening;
        options.window = self.window;
        options.partition_every = self.partition_every;
        options
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

/// Whether a command line that could not be parsed has `--format json`.
pub(crate) fn requests_json(arguments: impl Iterator<Item = OsString>) -> bool {
    let arguments: Vec<_> = arguments.take_while(|argument| argument != "--").collect();
    arguments.iter().any(|argument| argument == "--format=json")
        || arguments.windows(2).any(|pair| pair == ["--format", "json"])
}

/// The message of `error` on one line, without the usage.
pub(crate) fn summarize_error(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    lines.map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Parses an option's value by the name that it has in JSON.
fn create_enum_parser<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&seconds| seconds > 0.0).ok_or("expected a positive number")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_options(flags: &str) -> Options {
        let arguments = "lockstep check a.c b.c".split(' ').chain(flags.split_whitespace());
        match Arguments::try_parse_from(arguments).unwrap().command {
            Command::Check(check) => check.method.to_options(),
            _ => panic!("`check` was given"),
        }
    }

    #[test]
    fn no_flags_give_default_options() {
        assert_eq!(parse_options(""), Options::default());
    }

    #[test]
    fn repeated_flag_overrides_scalar_and_extends_list() {
        let options = parse_options("--ints wrap --assume -x<0 --ints ideal --assume y");
        assert_eq!(options.ints, IntegerModel::Ideal);
        assert_eq!(options.assume, ["-x<0", "y"]);
    }
}
