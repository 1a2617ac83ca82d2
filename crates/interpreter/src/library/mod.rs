//! The functions of libc that read the world: the clock, the environment, files and `rand`.
//!
//! A prover takes each as an external function, which can do more than glibc's. Here a run is a
//! witness only if glibc can give its results, and a call is in the trace only if other code can
//! observe it. Any other run continues, since it still shows that the versions can finish.

mod random;

use lockstep_ir::{ExternalId, IntType, Purity, Scalar, Side, Sides, Stream};

use self::random::Generator;
use crate::code::Kind;
use crate::execution::Execution;
use crate::memory::global_address;
use crate::value::Value;
use crate::{Event, ExitKind, Observed};

/// The message of each value of `errno`, one a line.
const ERROR_MESSAGES: &str = include_str!("errors.txt");
const ENOENT: i64 = 2;
const ENOSPC: i64 = 28;
/// The year 2242 in seconds, or 143 minutes in ticks of `clock`.
const MAX_CLOCK_VALUE: i64 = 1 << 33;

/// The state of libc in each version.
#[derive(Default)]
pub(crate) struct Library {
    states: Sides<LibraryState>,
    /// The old version's calls whose results depend on the earlier ones, by name and arguments.
    /// The new version gets the same results, which is right only while it makes the same calls.
    stateful_calls: Vec<(String, Vec<Vec<u8>>)>,
}

/// The state of libc in one version.
#[derive(Default)]
pub(crate) struct LibraryState {
    /// The bytes printed to `stdout` since it was last flushed.
    pub(crate) buffered_byte_count: usize,
    /// Whether a stream that may be `stdout` has been flushed or closed.
    pub(crate) may_have_flushed: bool,
    /// `None` while the state of `rand` is the caller's.
    generator: Option<Generator>,
    /// The latest result of `time`, and of `clock`.
    clock_values: [i64; 2],
    stateful_call_count: usize,
    streams_at_end: Vec<Value>,
}

impl Execution<'_, '_, '_> {
    pub(crate) fn get_library_state(&mut self) -> &mut LibraryState {
        &mut self.environment.library.states[self.version.side]
    }

    pub(crate) fn call_library(
        &mut self,
        id: ExternalId,
        arguments: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        let (name, is_main) = (&*self.version.program.externals[id].name, self.version.is_main);
        let generator = &mut self.get_library_state().generator;
        let value = match (name, arguments) {
            ("perror", &[(prefix, _), (code, _)]) => return self.print_error(prefix, code),
            ("srand" | "srandom", &[(seed, _)]) => {
                *generator = Some(Generator::from_seed(seed.word() as u32));
                self.machine.memory.work += 400;
                Value::ZERO
            }
            ("rand" | "random", _) if is_main || generator.is_some() => Value::from_word(
                generator.get_or_insert_with(|| Generator::from_seed(1)).generate_value(),
            ),
            _ => return self.call_with_input_result(id, arguments),
        };
        // Later code can observe the generator's state, which runs do not compare.
        self.run.is_inexact |= !is_main;
        Ok(value)
    }

    /// Calls a function whose result is part of the input.
    fn call_with_input_result(
        &mut self,
        id: ExternalId,
        arguments: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        let name = &*self.version.program.externals[id].name;
        let event_count = self.run.trace.len();
        let value = self.call_external(id, arguments)?;
        let operands = self.describe_arguments(name, arguments)?;
        let is_observable = match name {
            "system" | "remove" | "rename" => true,
            "fopen" => !self.version.is_main || operands[1] != b"r",
            "fclose" => !self.version.is_main,
            _ => false,
        };
        if !is_observable {
            self.run.trace.truncate(event_count);
            self.run.is_inexact = true;
        } else if let ("fopen", Some(Event::Call(_, seen, _))) = (name, self.run.trace.last_mut()) {
            seen[1] = Observed::PointerTo(Box::new(Observed::Text(operands[1].clone())));
        }
        match (name, value.is_zero()) {
            ("fopen", true) | ("remove" | "rename", false) => self.set_errno(ENOENT)?,
            ("fclose" | "fflush", false) => self.set_errno(ENOSPC)?,
            // It is observed where `errno` is named, and its results then need not repeat.
            ("isatty", _) if self.version.program.externals[id].purity == Purity::Observed => {
                self.forbid_witness()?
            }
            ("system", _) if value.word() == -1 => self.forbid_witness()?,
            _ => {}
        }
        let is_consistent = is_observable
            || matches!(name, "time" | "clock" | "getenv" | "isatty")
            || self.record_stateful_call(name, operands);
        if !(self.check_result(name, arguments, value) && is_consistent) {
            self.forbid_witness()?;
        }
        Ok(value)
    }

    /// The integers and strings that select what a call does.
    fn describe_arguments(
        &mut self,
        name: &str,
        arguments: &[(Value, Kind)],
    ) -> Result<Vec<Vec<u8>>, ExitKind> {
        let reader = self.machine.reader(self.version);
        let describe = |(index, &(value, kind)): (usize, &(Value, Kind))| match (name, index) {
            // glibc ignores `b` and `t` in a mode.
            ("fopen", 1) => reader.string(value, usize::MAX).map(|mut mode| {
                mode.retain(|letter| !b"bt".contains(letter));
                mode
            }),
            ("fopen" | "remove" | "rename" | "getenv", _) | ("fscanf", 1) => {
                reader.string(value, usize::MAX)
            }
            _ if kind == Kind::Int => Ok(value.word().to_le_bytes().to_vec()),
            _ => Ok(Vec::new()),
        };
        arguments.iter().enumerate().map(describe).collect()
    }

    /// Returns whether the two versions' calls agree so far.
    fn record_stateful_call(&mut self, name: &str, operands: Vec<Vec<u8>>) -> bool {
        let (library, side) = (&mut self.environment.library, self.version.side);
        let (call, index) = ((name.to_owned(), operands), library.states[side].stateful_call_count);
        library.states[side].stateful_call_count += 1;
        if let (Side::New, Some(old_call)) = (side, library.stateful_calls.get(index)) {
            return *old_call == call;
        }
        library.stateful_calls.push(call);
        true
    }

    /// Returns whether glibc can give `value` after the earlier results.
    fn check_result(&mut self, name: &str, arguments: &[(Value, Kind)], value: Value) -> bool {
        let state = self.get_library_state();
        let (stream_index, is_at_end) = match name {
            "time" | "clock" => {
                let latest = &mut state.clock_values[usize::from(name == "clock")];
                let earliest = std::mem::replace(latest, value.word());
                return (earliest..MAX_CLOCK_VALUE).contains(&value.word());
            }
            "fflush" | "fclose" => {
                state.may_have_flushed = true;
                return true;
            }
            "feof" => return state.streams_at_end.contains(&arguments[0].0) != value.is_zero(),
            "ferror" => return value.is_zero(),
            "fgetc" | "fscanf" => (0, value.word() == -1),
            "fgets" => (2, value.is_zero()),
            "fread" => (3, value.word() < arguments[2].0.word()),
            // Their results, and those of later reads, depend on contents that no input holds.
            "ungetc" | "fseek" | "ftell" | "rewind" | "clearerr" => return false,
            _ => return true,
        };
        let stream = arguments[stream_index].0;
        let was_at_end = state.streams_at_end.contains(&stream);
        if is_at_end && !was_at_end {
            state.streams_at_end.push(stream);
        }
        let is_in_range = name != "fread" || value.word() <= arguments[2].0.word();
        is_in_range && (!was_at_end || is_at_end && (name != "fread" || value.is_zero()))
    }

    fn set_errno(&mut self, code: i64) -> Result<(), ExitKind> {
        let mut globals = self.version.program.globals.iter();
        let Some((id, _)) = globals.find(|(_, global)| global.is_errno()) else { return Ok(()) };
        self.machine.memory.store(
            global_address(id),
            Scalar::Int(IntType::INT),
            4,
            Value::from_word(code),
        )
    }

    fn print_error(&mut self, prefix: Value, code: Value) -> Result<Value, ExitKind> {
        let mut text = Vec::new();
        if !prefix.is_zero() {
            text = self.machine.reader(self.version).string(prefix, usize::MAX)?;
        }
        if !text.is_empty() {
            text.extend(b": ");
        }
        let code = code.word();
        let message = usize::try_from(code).ok().and_then(|code| ERROR_MESSAGES.lines().nth(code));
        text.extend(message.map_or_else(|| format!("Unknown error {code}"), str::to_owned).bytes());
        text.push(b'\n');
        self.write_text(Stream::Error, text).map(|()| Value::ZERO)
    }
}
