//! A random pair of programs over the accepted C, with random options to check it under.
//!
//! Every function takes narrow integers first, so that enumerating them gives an oracle.

pub(crate) mod environment;
mod expand;
mod features;
mod layout;
mod rules;
mod text;

use lockstep::{Domain, Engine, IntegerModel, Options, Partition, Refine, Widening};
use lockstep_ir::Sides;

use self::expand::{Context, Expander, concatenate};
use self::features::{FEATURES, Feature};
pub(crate) use self::text::generate_text;
use crate::choices::Choices;

/// The functions of a program, each of which may call those before it.
pub(crate) const FUNCTIONS: [&str; 3] = ["inner", "outer", "entry"];
pub(crate) const ENGINES: [Engine; 6] = [
    Engine::Auto,
    Engine::Summaries,
    Engine::Correlate,
    Engine::Speculate,
    Engine::Induction,
    Engine::Bounded,
];

const MACROS: &str = "#define LIMIT 127\n#define SMALLER(a, b) ((a) > (b) ? (b) : (a))\n";
/// A kernel is one loop and nothing else, so that a proof gets as far as its hardest rules.
const KERNEL_FEATURES: [&str; 2] = ["pointers", "kernels"];
const TRIES: u32 = 8;
const STEPS: u64 = 400_000;
/// `induction` alone gets more, so that it reaches its strategies with quantified invariants.
const INDUCTION_STEPS: u64 = 1_000_000;

/// A pair, and how to check it.
pub(crate) struct Case {
    pub(crate) sources: Sides<String>,
    pub(crate) options: Options,
    pub(crate) features: Vec<&'static Feature>,
}

impl Case {
    pub(crate) fn new(choices: &mut Choices, engines: &[Engine]) -> Self {
        let options = options(choices, engines);
        let mut features: Vec<_> =
            FEATURES.iter().filter(|feature| choices.percent(feature.chance)).collect();
        let is_kernel = features.iter().any(|feature| feature.name == "kernels");
        if is_kernel {
            features =
                FEATURES.iter().filter(|feature| KERNEL_FEATURES.contains(&feature.name)).collect();
        }
        let (rewrites, slips) =
            choices.pick(&[(10, 0), (25, 0), (45, 0), (10, 2), (25, 3), (0, 3), (0, 6)]);
        let functions = &FUNCTIONS[choices.pick(&[2, 2, 2, 1, 1, 0])..];
        let sources = retry_until_changed(choices, |choices| {
            let (rules, features) = (&rules::RULES, &features);
            let expander = Expander { choices, rules, features, rewrites, slips, names: 0 };
            match is_kernel {
                true => program(expander, "kernel", &["entry"]),
                false => program(expander, "function", functions),
            }
        });
        Self { sources, options, features }
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|enabled| enabled.name == feature)
    }

    pub(crate) fn texts(&self) -> Sides<&str> {
        self.sources.as_ref().map(String::as_str)
    }

    pub(crate) fn size(&self) -> usize {
        self.sources.old.len() + self.sources.new.len()
    }
}

/// Two versions that are one text test little, so `generate` gets up to [`TRIES`] attempts.
fn retry_until_changed(
    choices: &mut Choices,
    generate: impl Fn(&mut Choices) -> Sides<String>,
) -> Sides<String> {
    let mut sources = Sides::default();
    for _ in 0..TRIES {
        let start = choices.made.len();
        sources = generate(choices);
        if sources.old != sources.new {
            break;
        }
        choices.close_span(start);
    }
    sources
}

/// `kind` is that of the rules which write each of `functions`.
fn program(mut expander: Expander<'_>, kind: &str, functions: &[&'static str]) -> Sides<String> {
    let mut context = Context::default();
    let mut parts = vec![expander.declare_all(&context)];
    for function in functions {
        context.function = function;
        parts.push(expander.part(kind, &context));
        context.callees.push(function);
    }
    concatenate(parts).map(|code| MACROS.to_owned() + &layout::lay_out(&code))
}

fn options(choices: &mut Choices, engines: &[Engine]) -> Options {
    use IntegerModel::{C, Ideal, Wrap};

    let mut options = Options::default();
    (options.entry, options.engine) = (Some("entry".into()), choices.pick(engines));
    options.steps = Some(if options.engine == Engine::Induction { INDUCTION_STEPS } else { STEPS });
    options.ints = choices.pick(&[C, C, Wrap, Ideal]);
    let domains = [Domain::Interval, Domain::Octagon, Domain::Polyhedra].map(Some);
    options.domain = choices.pick(&[&[None, None][..], &domains].concat());
    // The papers' parameters keep their defaults in most cases.
    if choices.percent(30) {
        options.refine = choices.pick(&[Refine::Eager, Refine::Never]);
        options.unwind = choices.pick(&[5, 0, 1, 2]);
        options.partition = choices.pick(&[Partition::On, Partition::Off]);
        options.widening = choices.pick(&[Widening::Equivalence, Widening::Guards]);
        options.window = choices.pick(&[None, Some(1), Some(3), Some(7)]);
        options.partition_every = choices.pick(&[1, 3]);
    }
    options
}
