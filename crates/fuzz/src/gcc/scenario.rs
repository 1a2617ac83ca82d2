//! One input of a pair with one definition of its external functions, as `runtime.c` performs it.

use std::fmt;

use fastrand::Rng;
use lockstep::{AssumptionKind, Report};

use crate::generate::{Case, generate_text};

/// The observed external functions that `runtime.c` defines. The last is the one that `hook` points at.
pub(super) const EXTERNALS: [&str; 6] =
    ["sense", "notify", "fill", "inspect", "locate", "__indirect_call"];
/// The function whose actions precede each call of the entry.
pub(super) const CALLER: &str = "caller";
/// The ordinal that matches every call of a function.
const EVERY_CALL: i32 = -1;
/// The cell of an action that needs none, and the null pointer.
pub(super) const NULL: Cell = ("null", 0);

const NUMBERS: [i32; 16] = [0, 0, 1, 1, 2, 3, 3, 5, -1, -7, 10, 32, 97, 256, i32::MAX, i32::MIN];
/// A region of `runtime.c`, and an index into it.
pub(super) type Cell = (&'static str, usize);

#[derive(Clone, Default)]
pub(super) struct Scenario {
    /// How many times the entry is called.
    pub(super) call_count: i32,
    pub(super) stdin: Vec<u8>,
    pub(super) actions: Vec<Action>,
    /// Whether the claim is only about programs whose other code does not read `errno`.
    pub(super) ignores_errno: bool,
}

/// One thing that other code does, in the call of `function` that follows `ordinal` others.
#[derive(Clone, Copy)]
pub(super) struct Action {
    pub(super) function: &'static str,
    pub(super) ordinal: i32,
    pub(super) verb: &'static str,
    pub(super) cell: Cell,
    pub(super) value: i32,
}

impl Scenario {
    /// A random scenario for `case`. Its actions are not yet restricted by any assumption.
    pub(super) fn generate(case: &Case, rng: &mut Rng) -> Self {
        let is_program = case.has("program");
        let call_count = if is_program { 1 } else { rng.i32(1..=2) };
        let mut scenario = Self { call_count, stdin: generate_text(rng), ..Self::default() };
        for ordinal in 0..call_count {
            scenario.generate_call(case, ordinal, rng);
        }
        let verbs = ["print", "flush", "read", "exit", "peek", "poke", "poke", "reenter"];
        let calls_externals = case.has("externals") || case.has("hooks");
        for function in EXTERNALS.into_iter().filter(|_| calls_externals) {
            for ordinal in EVERY_CALL..2 {
                for _ in 0..rng.u8(..4) {
                    let (verb, cell) = match rng.u8(..4) {
                        0 => (pick(&verbs, rng), NULL),
                        1 => ("write", pick(&[("argument", 0), ("errno", 0)], rng)),
                        _ => ("write", generate_cell(rng)),
                    };
                    // An early `exit` hides the rest of the run, so most are left out.
                    if !(verb == "reenter" && is_program || verb == "exit" && rng.u8(..3) > 0) {
                        scenario.push((function, ordinal), verb, cell, pick(&NUMBERS, rng));
                    }
                }
                let result = generate_cell(rng);
                scenario.push((function, ordinal), "return", result, pick(&NUMBERS, rng));
            }
        }
        scenario
    }

    /// Adds the actions that set the input of one call of the entry.
    fn generate_call(&mut self, case: &Case, ordinal: i32, rng: &mut Rng) {
        let call = (CALLER, ordinal);
        self.push(call, "write", ("mode", 0), pick(&NUMBERS, rng));
        if case.has("pure") && ordinal == 0 {
            self.push(call, "set_pure", NULL, rng.i32(1..4));
        }
        if case.has("heap") && rng.u8(..4) == 0 {
            self.push(call, "fail_allocation", NULL, 1);
        }
        if case.has("program") {
            return;
        }
        let cells = [("arguments", 0), ("arguments", 1), ("errno", 0), ("limit", 0)];
        for cell in cells.into_iter().chain(SHARED_CELLS) {
            if cell.0 == "arguments" || rng.bool() {
                self.push(call, "write", cell, pick(&NUMBERS, rng));
            }
        }
        if rng.bool() {
            self.push(call, "poke", NULL, pick(&NUMBERS, rng));
        }
        if case.has("pointers") && rng.u8(..4) == 0 {
            let target = pick(&[("q", 0), ("q", 1), ("counter", 0), ("table", 0), NULL], rng);
            self.push(call, "set_p", target, 0);
        }
        if case.has("hooks") && rng.u8(..4) > 0 {
            self.push(call, "set_hook", NULL, 0);
        }
        if case.has("text") {
            let bytes = generate_text(rng).into_iter().take(40).chain([0]);
            for (index, byte) in bytes.enumerate() {
                self.push(call, "write_text", (NULL.0, index), byte.into());
            }
        }
    }

    pub(super) fn push(
        &mut self,
        (function, ordinal): (&'static str, i32),
        verb: &'static str,
        cell: Cell,
        value: i32,
    ) {
        self.actions.push(Action { function, ordinal, verb, cell, value });
    }

    /// Removes what the assumptions of `report` leave out of its claim. Returns whether there was any.
    pub(super) fn restrict(&mut self, report: &Report) -> bool {
        let assumes = |kind| report.assumptions.iter().any(|assumption| assumption.id == kind);
        let before = (self.call_count, self.actions.len());
        if assumes(AssumptionKind::State) {
            self.call_count = 1;
        }
        self.actions.retain(|action| match action.verb {
            "reenter" => !assumes(AssumptionKind::Callbacks) && !assumes(AssumptionKind::State),
            "peek" | "poke" => action.function == CALLER || !assumes(AssumptionKind::Callbacks),
            "fail_allocation" => !assumes(AssumptionKind::Allocation),
            "set_p" => action.cell == NULL || !assumes(AssumptionKind::Aliasing),
            // No other global has an initialiser.
            _ => action.cell.0 != "limit" || !assumes(AssumptionKind::Globals),
        });
        self.ignores_errno = assumes(AssumptionKind::Errno);
        self.ignores_errno || before != (self.call_count, self.actions.len())
    }

    /// The scenario as `runtime.c` reads it, for `case`, which is pair `index` of its batch.
    pub(super) fn format_for_runtime(&self, index: usize, case: &Case) -> String {
        let [is_program, is_buffered] =
            ["program", "discard"].map(|feature| u8::from(case.has(feature)));
        let observes_errno = u8::from(case.has("errno") && !self.ignores_errno);
        let bytes: String = self.stdin.iter().map(|byte| format!(" {byte}")).collect();
        let actions: String = self.actions.iter().map(|action| format!("{action}\n")).collect();
        format!(
            "{index} program={is_program} buffered={is_buffered} errno={observes_errno} calls={} \
             actions={} stdin={}{bytes}\n{actions}",
            self.call_count,
            self.actions.len(),
            self.stdin.len(),
        )
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "stdin = \"{}\"", self.stdin.escape_ascii())?;
        self.actions.iter().try_for_each(|action| writeln!(formatter, "{action}"))
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, ordinal, verb, cell: (region, index), value } = self;
        write!(formatter, "{function} {ordinal}: {verb} {region} {index} {value}")
    }
}

/// The cells that a version may access by name or through a parameter.
const SHARED_CELLS: [Cell; 6] =
    [("counter", 0), ("table", 0), ("table", 1), ("p", 0), ("q", 0), ("q", 1)];

/// A cell that an external function can write, or return a pointer to.
fn generate_cell(rng: &mut Rng) -> Cell {
    match rng.u8(..3) {
        0 => pick(&SHARED_CELLS, rng),
        1 => pick(&[("counter", 0), ("counter", 0), ("mode", 0), ("limit", 0), ("pool", 0)], rng),
        _ => ("retained", rng.usize(..3)),
    }
}

fn pick<T: Copy>(items: &[T], rng: &mut Rng) -> T {
    items[rng.usize(..items.len())]
}
