//! Random pairs: every claim of `correlate` and `speculate` is checked against the interpreter.
//!
//! The two versions of a pair have the same statements on the same lines, with other expressions, and
//! each loop counts its iterations. So they are at a point together exactly when they are on its
//! line with the same counts, and that can be told without the engine's help. `SEEDS=N` tries more
//! pairs.

use std::collections::BTreeMap;

use dashu_int::IBig;
use fastrand::Rng;
use lockstep::{
    Domain, Engine, IntegerModel, Options, Partition, Point, PointKind, Report, Status, Verdict,
    Widening,
};
use lockstep_budget::Budget;
use lockstep_interpreter::{
    Claim, InputClassification, Observed, ObservedEvents, Observer, Runner, State,
};
use lockstep_ir::{Datum, Inputs, Pair, Role, Side, Sides};
use lockstep_lower::Request;

const PRELUDE: &str = "int g; int printf(const char *, ...);
int h(int v) { int s = 0; for (int i = 0; i < v % 4; i++) s += g; return s + 12 / (v + 2); }
int f(int a, int b, int m[4]) { int x = 0, y = 1, k0 = 0, k1 = 0, t[2]; unsigned u = a; signed char c = 126; t[0] = b;";
const NUMBERS: [i32; 9] = [-3, -2, -1, 0, 1, 2, 3, 5, i32::MAX];

#[test]
fn every_joint_state_lies_inside_its_point() {
    let seeds = std::env::var("SEEDS").map_or(150, |count| count.parse().unwrap());
    let (mut proofs, mut states) = (0, 0);
    for seed in 0..seeds {
        let mut generator = Generator { rng: Rng::with_seed(seed), lines: Vec::new() };
        let sources = generator.pair();
        let options = generator.options();
        let report = lockstep::check(&sources.old, &sources.new, &options);
        match check_claims(sources.as_ref().map(String::as_str), &options, &report, &mut generator)
        {
            Ok(count) => states += count,
            Err(why) => panic!("seed {seed}: {why}\n{options:?}\n{}\n{}", sources.old, sources.new),
        }
        proofs += u64::from(report.verdict == Verdict::Equivalent && sources.old != sources.new);
    }
    assert!(proofs > seeds / 6 && states > 50 * seeds, "{proofs} proofs, {states} joint states");
}

/// Gives the number of joint states that were checked.
fn check_claims(
    sources: Sides<&str>,
    options: &Options,
    report: &Report,
    generator: &mut Generator,
) -> Result<u64, String> {
    if report.verdict == Verdict::Error
        || report.notes.iter().any(|note| note.starts_with("Internal"))
    {
        return Err(format!("{} {:?}", report.headline, report.notes));
    }
    let pair = prepare(sources, options.ints);
    let runner = Runner::new(&pair);
    let regions = [&report.regions.same, &report.regions.different].map(|region| {
        let source = format!("int f(long a, long b, int m[4], long g) {{ return {region}; }}");
        prepare(Sides { old: &source, new: &source }, IntegerModel::Ideal)
    });
    let mut states = 0;
    for _ in 0..24 {
        let mut number = || Datum::Int(generator.pick(&NUMBERS).into());
        let memory = Datum::Elements((0..4).map(|index| (index, number())).collect());
        let all = vec![number(), number(), memory, number()];
        let inputs = Inputs { values: all[..pair.inputs.len()].to_vec(), ..Inputs::default() };
        let mut recorder =
            Recorder { pair: &pair, lines: &generator.lines, visits: Sides::default() };
        let execution_pair = runner.compare(&inputs, &Budget::new(100_000));
        // Regions and points end a run where it reads an uninitialised value.
        if Side::BOTH.into_iter().any(|side| execution_pair.runs[side].copies_uninitialised) {
            continue;
        }
        if execution_pair.claim == Some(Claim::Overflow) && report.overflow.status == Status::Same {
            return Err(format!("overflow differs on {inputs:?}"));
        }
        let is_different = match execution_pair.classification() {
            InputClassification::Same => false,
            InputClassification::Different => true,
            _ => continue,
        };
        let [in_same, in_different] = regions.each_ref().map(|region| {
            let inputs = Inputs { values: all.clone(), ..Inputs::default() };
            let value = Runner::new(region).run(Side::Old, &inputs, &Budget::new(1_000)).value;
            matches!(value, Some(Observed::Int(value)) if !value.is_zero())
        });
        let is_uncovered = report.regions.complete && !in_same && !in_different;
        if is_uncovered
            || if is_different {
                in_same || report.verdict == Verdict::Equivalent
            } else {
                in_different
            }
        {
            return Err(format!(
                "{:?} with {:?} is false of {inputs:?}",
                report.verdict, report.regions
            ));
        }
        if options.engine != Engine::Correlate {
            continue;
        }
        for side in Side::BOTH {
            runner.run_observed(side, &inputs, &mut recorder, &Budget::new(100_000));
        }
        for (moment, old) in &recorder.visits.old {
            let Some(new) = recorder.visits.new.get(moment) else { continue };
            let mut values = old.clone();
            values.extend(new.iter().map(|(name, value)| (format!("{name}′"), value.clone())));
            for (input, value) in pair.inputs.iter().zip(&inputs.values) {
                if let Datum::Int(value) = value {
                    values.insert(format!("{}₀", input.name), value.clone());
                }
            }
            let kind = if generator.line(moment.0).is_some_and(|line| line.is_head) {
                PointKind::Loop
            } else {
                PointKind::Statement
            };
            for point in report.points.iter().filter(|point| {
                (point.old_line, point.new_line, point.kind) == (moment.0, moment.0, kind)
            }) {
                if !contains(point, &values) {
                    return Err(format!("{values:?} on {inputs:?} is outside {point:#?}"));
                }
                states += 1;
            }
        }
    }
    Ok(states)
}

fn contains(point: &Point, values: &BTreeMap<String, IBig>) -> bool {
    let differs = |variable: &&lockstep::PointVariable| {
        let new_name = format!("{}′", variable.new_name.as_ref().unwrap_or(&variable.name));
        values.get(&variable.name) != values.get(&new_name)
    };
    let differing: Vec<_> = point.variables.iter().filter(differs).collect();
    let holds = |constraint: &lockstep::Constraint| {
        let terms = constraint
            .terms
            .iter()
            .map(|[name, factor]| &values[name] * factor.parse::<IBig>().unwrap());
        let sum = terms.sum::<IBig>() + constraint.constant.parse::<IBig>().unwrap();
        match &*constraint.relation {
            "==" => sum.is_zero(),
            "!=" => !sum.is_zero(),
            _ => sum <= IBig::ZERO,
        }
    };
    differing.iter().all(|variable| variable.status != Status::Same)
        && point.sub_states.iter().any(|case| {
            differing.iter().all(|variable| case.differing.contains(&variable.name))
                && case.constraints.iter().all(holds)
        })
}

fn prepare(sources: Sides<&str>, ints: IntegerModel) -> Pair {
    let request = Request { entry: Some("f"), ints, ..Request::default() };
    lockstep_lower::prepare(sources, &request).unwrap().pairs.remove(0)
}

/// The integers of each version at each line and count of iterations.
struct Recorder<'a> {
    pair: &'a Pair,
    lines: &'a [Line],
    visits: Sides<BTreeMap<Moment, BTreeMap<String, IBig>>>,
}

/// A line, and the iterations of the loops around it.
type Moment = (u32, Vec<IBig>);

impl Observer for Recorder<'_> {
    fn watches(&self) -> ObservedEvents {
        ObservedEvents::Statements
    }

    fn statement(&mut self, state: &State<'_>) {
        let index = (state.location.line as usize).checked_sub(PRELUDE.lines().count() + 1);
        let Some(line) = index.and_then(|index| self.lines.get(index)) else { return };
        let variables = self.pair.entry_function(state.side).variables.iter();
        let named = variables.filter(|variable| matches!(variable.1.role, Role::Named { .. }));
        let named = named.map(|(id, variable)| (variable.name.clone(), state.variable(id)));
        let globals = self.pair.programs[state.side].globals.iter();
        let all = named.chain(globals.map(|(id, global)| (global.name.clone(), state.global(id))));
        let values: BTreeMap<_, _> =
            all.filter_map(|(name, value)| {
                if let Observed::Int(value) = value { Some((name, value)) } else { None }
            })
            .collect();
        let iterations =
            (0..line.loops).map(|depth| values[&format!("k{depth}")].clone()).collect();
        self.visits[state.side].insert((state.location.line, iterations), values);
    }
}

struct Line {
    text: Sides<String>,
    /// How many loops it is in, or is the head of.
    loops: u32,
    is_head: bool,
}

struct Generator {
    rng: Rng,
    lines: Vec<Line>,
}

impl Generator {
    fn pair(&mut self) -> Sides<String> {
        for _ in 0..self.rng.u32(2..6) {
            self.statement(0, 0);
        }
        self.add(0, "return @;");
        Sides::from_fn(|side| {
            let lines: Vec<_> = self.lines.iter().map(|line| &*line.text[side]).collect();
            format!("{PRELUDE}\n{}\n}}", lines.join("\n"))
        })
    }

    fn options(&mut self) -> Options {
        let mut options = Options::default();
        options.entry = Some("f".into());
        options.engine = self.pick(&[Engine::Correlate, Engine::Correlate, Engine::Speculate]);
        options.domain = Some(self.pick(&[Domain::Interval, Domain::Octagon, Domain::Polyhedra]));
        options.ints =
            self.pick(&[IntegerModel::C, IntegerModel::C, IntegerModel::Wrap, IntegerModel::Ideal]);
        options.partition = self.pick(&[Partition::On, Partition::On, Partition::Off]);
        options.widening =
            self.pick(&[Widening::Equivalence, Widening::Equivalence, Widening::Guards]);
        options.steps = Some(1_000_000);
        options
    }

    fn statement(&mut self, loops: u32, depth: u32) {
        match self.rng.u32(..if depth < 3 { 12 } else { 7 }) {
            0..=3 => {
                let target = self.pick(&["x", "x", "y", "u", "c", "g", "a"]);
                let operator = self.pick(&["=", "+=", "-="]);
                self.add(loops, &format!("{target} {operator} @;"));
            }
            4 => {
                let store = self.pick(&["m[1] = @;", "m[x & 3] = @;", "t[1] = @;", "t[y] += @;"]);
                self.add(loops, store);
            }
            5 => self.add(loops, "printf(\"%d;\", (int)@);"),
            6 => {
                let jump = if loops > 0 {
                    self.pick(&["break;", "continue;", "return @;"])
                } else {
                    "return @;"
                };
                self.add(loops, "if (?)");
                self.add(loops, jump);
            }
            9.. if loops < 2 => {
                self.add(loops, &format!("k{loops} = 0;"));
                let head = format!(
                    "while (k{loops} < {})",
                    self.pick(&["3", "b && k0 + k1 < 7", "5 && ?"])
                );
                self.add(loops + 1, &head);
                self.lines.last_mut().unwrap().is_head = true;
                self.add(loops + 1, "{");
                self.add(loops + 1, &format!("k{loops}++;"));
                self.block(loops + 1, depth);
            }
            _ => {
                for header in &["if (?)", "else"][..self.rng.u32(1..3) as usize] {
                    self.add(loops, header);
                    self.add(loops, "{");
                    self.block(loops, depth);
                }
            }
        }
    }

    fn block(&mut self, loops: u32, depth: u32) {
        for _ in 0..self.rng.u32(1..4) {
            self.statement(loops, depth + 1);
        }
        self.add(loops, "}");
    }

    /// Adds a line in which `@` stands for a number and `?` for a condition.
    fn add(&mut self, loops: u32, pattern: &str) {
        let parts = if pattern.contains('?') { self.condition() } else { self.number(2) };
        let text = parts.map(|part| pattern.replace(['@', '?'], &part));
        self.lines.push(Line { text, loops, is_head: false });
    }

    fn condition(&mut self) -> Sides<String> {
        let (a, b) = (self.number(1), self.number(0));
        let (sign, mirrored, near) = self.pick(&[
            ("<", ">", "<="),
            ("==", "==", "<="),
            ("!=", "!=", ">"),
            (">=", "<=", ">"),
        ]);
        let new = match self.rng.u32(..12) {
            0 => format!("{} {near} {}", a.new, b.new),
            1..=4 => format!("{} {mirrored} {}", b.new, a.new),
            _ => format!("{} {sign} {}", a.new, b.new),
        };
        Sides { old: format!("{} {sign} {}", a.old, b.old), new }
    }

    /// An expression, and one that is mostly the same in meaning.
    fn number(&mut self, depth: u32) -> Sides<String> {
        if depth == 0 || self.rng.u32(..3) == 0 {
            let leaves = [
                "a", "b", "x", "x", "y", "u", "c", "g", "k0", "0", "1", "2", "m[1]", "m[k0]",
                "t[0]",
            ];
            let old = self.pick(&leaves);
            return Sides {
                old,
                new: if self.rng.u32(..40) == 0 { self.pick(&leaves) } else { old },
            }
            .map(String::from);
        }
        let (a, b) = (self.number(depth - 1), self.number(depth - 1));
        let (old, new) = self.pick(&[
            ("A + B", "B + A"),
            ("A + 1", "1 + A"),
            ("A - B", "A - B"),
            ("A - B", "-(B - A)"),
            ("2 * A", "A + A"),
            ("A * B", "B * A"),
            ("A / 2", "A / 2"),
            ("A / 2", "A >> 1"),
            ("A % 3", "A - A / 3 * 3"),
            ("A / B", "A / B"),
            ("A & 1", "A % 2"),
            ("A ^ B", "B ^ A"),
            ("(signed char)A", "(signed char)(A + 256)"),
            ("h(A)", "h(A)"),
            ("t[A & 1]", "t[A & 1]"),
            ("A < B ? A : B", "B < A ? B : A"),
        ]);
        let fill = |pattern: &str, side: Side| {
            format!("({})", pattern.replace('A', &a[side]).replace('B', &b[side]))
        };
        Sides { old: fill(old, Side::Old), new: fill(new, Side::New) }
    }

    fn line(&self, number: u32) -> Option<&Line> {
        self.lines.get(number as usize - PRELUDE.lines().count() - 1)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }
}
