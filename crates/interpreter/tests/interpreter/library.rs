//! The model of libc, checked against glibc's declarations and results.

use std::fmt::Write;
use std::path::Path;

use fastrand::Rng;
use lockstep_interpreter::Event;
use lockstep_ir::{ExternalKind, FloatType, MathFunction, Sides, Stream};

use crate::gcc::run_natively;
use crate::run;

const HEADERS: &str = "assert complex ctype errno fenv inttypes locale math setjmp signal stdio \
    stdlib string threads time uchar wchar wctype strings unistd fcntl dirent dlfcn fnmatch getopt \
    glob grp iconv libgen malloc netdb poll pthread pwd regex sched search semaphore syslog termios \
    arpa/inet sys/file sys/ioctl sys/mman sys/random sys/resource sys/select sys/socket sys/stat \
    sys/time sys/times sys/uio sys/utsname sys/wait";
const INEXACT_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp \
    exp2 expm1 hypot lgamma log log10 log1p log2 pow sin sinh tan tanh tgamma";
const SAMPLE_COUNT: usize = 1000;

#[test]
fn no_function_of_glibc_is_an_arbitrary_external() {
    let mut source = "#define _GNU_SOURCE\n".to_owned();
    HEADERS.split_whitespace().for_each(|name| writeln!(source, "#include <{name}.h>").unwrap());
    source += "#if __GLIBC_MINOR__ == 36\nint main(void) { return 36; }\n#else\nint main(void) {}\n#endif\n";
    let listing = Path::new(env!("CARGO_TARGET_TMPDIR")).join("prototypes.txt");
    let flags = ["-aux-info", listing.to_str().unwrap()];
    // Another release of glibc declares other functions.
    let Some((_, 36)) = run_natively("prototypes", &source, &flags) else { return };
    let listing = std::fs::read_to_string(&listing).unwrap();
    let prototypes = listing.lines().filter(|line| !line.contains("_Float"));
    let names = prototypes.filter_map(|line| {
        line.split_once("*/ extern ")?.1.split_once(" (")?.0.rsplit([' ', '*']).next()
    });
    let names: Vec<_> = names.filter(|name| !name.starts_with('_') && *name != "main").collect();
    assert!(names.len() > 1500, "{} functions", names.len());
    for name in names {
        let source = &format!("void f(void) {{ {name}(); }}");
        let Ok(prepared) =
            lockstep_lower::prepare(Sides { old: source, new: source }, &Default::default())
        else {
            continue;
        };
        assert!(
            prepared.pairs[0]
                .programs
                .old
                .externals
                .values()
                .all(|external| external.is_library || external.kind == ExternalKind::Unmodelled),
            "{name}"
        );
    }
}

#[test]
fn bundled_libm_is_within_its_error_bound_of_glibc() {
    let mut rng = Rng::with_seed(7);
    let samples: Vec<_> = (0..=SAMPLE_COUNT)
        .map(|index| (rng.f64() * 2.0 - 1.0) * [1.0, 4.0, 30.0, 800.0, 1e5][index % 5])
        .collect();
    let names: Vec<_> = INEXACT_FUNCTIONS
        .split_whitespace()
        .flat_map(|name| [name.to_owned(), format!("{name}f")])
        .collect();
    let mut source = format!(
        "#include <math.h>\n#include <stdio.h>\ndouble x[] = {{{}}};\nint main(void) {{\n",
        samples.iter().map(|sample| format!("{sample:e}")).collect::<Vec<_>>().join(", ")
    );
    for name in &names {
        let operands =
            ["x[i]", "x[i + 1]"][..MathFunction::named(name).unwrap().0.arity()].join(", ");
        writeln!(
            source,
            "for (int i = 0; i < {SAMPLE_COUNT}; i++) printf(\"%.17g\\n\", {name}({operands}));"
        )
        .unwrap();
    }
    let Some((output, _)) = run_natively("libm", &(source + "}\n"), &["-O0"]) else { return };
    let mut results = output.lines().map(|line| line.parse::<f64>().unwrap());
    for name in &names {
        let (function, ty) = MathFunction::named(name).unwrap();
        let get_rank = |value: f64| match ty {
            FloatType::Single => (value as f32).to_bits().into(),
            FloatType::Double => value.to_bits(),
        };
        for pair in samples.windows(2) {
            let operands = [ty.round(pair[0]), ty.round(pair[1])];
            let (expected, actual) =
                (ty.round(results.next().unwrap()), function.apply(ty, &operands));
            let limit = match function.fold(ty, &operands) {
                Some(_) => 0,
                None if function == MathFunction::Lgamma && operands[0] < 0.0 => u64::MAX,
                None => function.get_max_error_ulps().into(),
            };
            assert!(
                get_rank(expected).abs_diff(get_rank(actual)) <= limit,
                "{name}{operands:?}: {actual} for {expected}"
            );
        }
    }
}

#[test]
fn perror_prints_the_message_of_glibc() {
    let source = r#"
        #include <errno.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
        #ifdef NATIVE
            dup2(1, 2);
        #endif
            for (int code = -1; code < 140; code++) errno = code, perror(code % 3 ? "at" : code % 2 ? "" : NULL);
        }"#;
    let Some((expected, _)) = run_natively("perror", source, &["-DNATIVE"]) else { return };
    let trace = run(source, &[]).trace;
    let [Event::Text(Stream::Error, text)] = &trace[..] else { panic!("{trace:?}") };
    assert_eq!(String::from_utf8_lossy(text), expected);
}
