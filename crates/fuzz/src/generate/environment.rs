//! The pairs of the gcc oracle: one function or a whole program that uses external functions, libc
//! and standard input. `environment_rules.txt` keeps them free of undefined behaviour.

use std::sync::LazyLock;

use lockstep::{Engine, Options};
use lockstep_ir::Sides;

use super::expand::{Context, Expander, both, concatenate};
use super::features::{Feature, feature};
use super::rules::{self, Rule};
use super::{Case, layout, retry_until_changed};
use crate::choices::Choices;

static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| rules::read(include_str!("environment_rules.txt")));

/// The step limit of one check. More decides few more pairs, and slows the campaign.
const STEPS: u64 = 250_000;
/// The headers that a version includes, each if it has this feature.
const HEADERS: [(&str, &str); 12] = [
    ("variadic", "stdarg"),
    ("casts", "stdint"),
    ("dialects", "wchar"),
    ("layouts", "stddef"),
    ("layouts", "string"),
    ("exits", "assert"),
    ("errno", "errno"),
    ("errno", "math"),
    ("strings", "ctype"),
    ("strings", "string"),
    ("strings", "strings"),
    ("discard", "unistd"),
];
/// A pair that has the first feature does not get the second. The order of `stdout` and `stderr` is
/// observable only without buffering, and the text that `_exit` discards only with it.
const CONFLICTS: [(&str, &str); 4] =
    [("program", "hooks"), ("program", "pointers"), ("program", "text"), ("discard", "stderr")];

pub(crate) static FEATURES: [Feature; 34] = [
    feature("program", 30),
    Feature {
        declarations: "int sense(int); void notify(int); void fill(int *); \
                       void inspect(const int *); int *locate(void);",
        ..feature("externals", 50)
    },
    Feature {
        declarations: "int counter, table[3]; int limit = 3; extern int mode;",
        ..feature("globals", 50)
    },
    Feature { declarations: "static int hidden;", ..feature("statics", 35) },
    feature("accessors", 60),
    Feature {
        parameters: ", int *p, int q[2]",
        arguments: ", p, q",
        locals: "if (!p) return -1;",
        ..feature("pointers", 30)
    },
    Feature { parameters: ", const char text[]", arguments: ", text", ..feature("text", 12) },
    Feature { locals: "int *at = &b;", ..feature("cursors", 20) },
    Feature {
        declarations: "__attribute__((const)) int gauge(int); \
                       __attribute__((pure)) int probe(void);",
        ..feature("pure", 5)
    },
    Feature { locals: "char buffer[8] = \"4 a\";", ..feature("strings", 20) },
    feature("output", 45),
    feature("input", 40),
    feature("discard", 10),
    feature("stderr", 20),
    feature("errno", 12),
    feature("exits", 20),
    feature("heap", 10),
    feature("order", 20),
    feature("loops", 20),
    feature("dispatch", 15),
    Feature { locals: "struct flags flags = {x, y};", ..feature("bitfields", 12) },
    Feature { locals: "union word word = {x};", ..feature("unions", 12) },
    feature("variadic", 10),
    feature("casts", 8),
    feature("dialects", 10),
    feature("sorting", 6),
    feature("int128", 10),
    feature("extended", 6),
    feature("cleanups", 8),
    Feature {
        declarations: "struct pair { int first; long second; }; void report(struct pair); struct pair measure(void);",
        ..feature("records", 10)
    },
    Feature { declarations: "static volatile int port;", ..feature("volatile", 6) },
    Feature { parameters: ", int (*hook)(int)", arguments: ", hook", ..feature("hooks", 8) },
    feature("layouts", 8),
    feature("macros", 6),
];

/// A pair whose entry is `main` if it has the feature `program`, and otherwise `entry`.
pub(crate) fn generate_case(choices: &mut Choices, engines: &[Engine]) -> Case {
    let mut options = Options::default();
    // Only `auto` runs `testing`, which finds the witnesses that need an environment.
    let default = engines.iter().filter(|&&engine| engine == Engine::Auto).cycle().take(3);
    options.engine = choices.pick(&default.chain(engines).copied().collect::<Vec<_>>());
    options.steps = Some(STEPS);
    let mut features: Vec<&Feature> = Vec::new();
    for feature in &FEATURES {
        let conflicts = |other: &&Feature| CONFLICTS.contains(&(other.name, feature.name));
        if choices.percent(feature.chance) && !features.iter().any(conflicts) {
            features.push(feature);
        }
    }
    let (rewrites, slips) = choices.pick(&[(20, 0), (40, 0), (10, 5), (0, 8), (0, 12)]);
    let mut case = Case { sources: Sides::default(), options, features };
    case.options.entry = Some(if case.has("program") { "main" } else { "entry" }.into());
    let headers = HEADERS.iter().filter(|(feature, _)| case.has(feature)).map(|entry| entry.1);
    let includes: String = ["stdio", "stdlib"]
        .into_iter()
        .chain(headers)
        .map(|header| format!("#include <{header}.h>\n"))
        .collect();
    case.sources = retry_until_changed(choices, |choices| {
        let features = &case.features;
        let expander = Expander { choices, rules: &RULES, features, rewrites, slips, names: 0 };
        generate_code(expander, case.has("program"))
            .map(|code| includes.clone() + &layout::lay_out(&code))
    });
    case
}

fn generate_code(mut expander: Expander<'_>, is_program: bool) -> Sides<String> {
    let context = Context::default();
    let head = match is_program {
        true => "int main(void) { int x = 2, y = 3;".to_owned(),
        false => format!("int entry(int x, int y{}) {{", expander.all(|entry| entry.parameters)),
    };
    concatenate([
        expander.declare_all(&context),
        both(&format!("{head} int a = x, b = y; {}", expander.all(|feature| feature.locals))),
        expander.part("statement", &context),
        expander.statements(&context, 55, 3),
        expander.part("result", &context),
        both("}"),
    ])
}
