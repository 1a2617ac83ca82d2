//! Code at the documented limits gets an answer from every engine, on a stack as small as a browser's.

use lockstep::{Engine, Monitor, Options, Report, Stop, Verdict};

use crate::ENGINES;

const STACK_BYTES: usize = 1 << 20;

/// The body of `f(int x, int y)`, in which `@` is 1 in the old version and 2 in the new.
fn check(body: &str, engine: Engine) -> Report {
    let [old, new] = ["1", "2"]
        .map(|constant| format!("int f(int x, int y) {{ {} }}", body.replace('@', constant)));
    let mut options = Options::default();
    (options.engine, options.steps) = (engine, Some(1_500_000));
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || lockstep::check(&old, &new, &options)).unwrap().join().unwrap()
}

/// Each of these bodies differs on some small input.
fn is_never_wrong_about(body: &str) {
    for engine in ENGINES {
        let report = check(body, engine);
        let is_true = [Verdict::Different, Verdict::Unknown].contains(&report.verdict);
        assert!(is_true && report.notes.is_empty(), "{engine:?}: {}", report.headline);
        assert!(engine != Engine::Testing || report.verdict == Verdict::Different);
    }
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn an_expression_of_10_000_terms() {
    let terms = each(10_000, |n| [" ^ y", " + x", " - 7", " + y"][n % 4].into());
    is_never_wrong_about(&format!("return @ + (x{terms});"));
}

#[test]
fn a_chain_of_2_000_branches() {
    let chain = each(2_000, |n| format!("if (x == {}) y = {}; else ", n + 5, n % 13));
    is_never_wrong_about(&format!("{chain} y = @; return y;"));
}

#[test]
fn statements_nested_250_deep() {
    let nest =
        each(250, |n| [format!("if (x < {n} + 9) "), "while (y-- > 0) ".into()][n % 2].clone());
    is_never_wrong_about(&format!("{nest} x++; return x + @;"));
}

#[test]
fn operators_nested_250_deep() {
    let nest = each(250, |n| ["(y & ", "(x | "][n % 2].into());
    is_never_wrong_about(&format!("return @ + {nest}3{};", ")".repeat(250)));
}

#[test]
fn many_entries_cost_in_proportion() {
    let steps = |count| {
        let file = |twice| {
            each(count, |n| format!("unsigned f{n}(unsigned x) {{ return {twice} + {n}; }}"))
        };
        let report = lockstep::check(&file("2 * x"), &file("x + x"), &Options::default());
        assert_eq!(report.verdict, Verdict::Equivalent);
        report.stats.steps
    };
    assert!(steps(200) <= 15 * steps(20));
}

#[test]
fn lack_of_memory_is_a_reason() {
    struct Full;
    impl Monitor for Full {
        fn interrupt(&self) -> Option<Stop> {
            Some(Stop::Memory)
        }
    }
    let [old, new] =
        ["x + x", "2 * x"].map(|expression| format!("long f(long x) {{ return {expression}; }}"));
    let mut options = Options::default();
    options.engine = Engine::Testing;
    let report = lockstep::check_with(&old, &new, &options, &Full);
    assert_eq!((report.verdict, report.stats.stop), (Verdict::Unknown, Some(Stop::Memory)));
    assert!(report.reason.unwrap().contains("memory limit"));
}

#[test]
fn an_interrupt_ends_the_reading_of_a_file() {
    struct Expired;
    impl Monitor for Expired {
        fn interrupt(&self) -> Option<Stop> {
            Some(Stop::Timeout)
        }
    }
    let file = each(5_000, |n| format!("int f{n}(int x) {{ return x + {n}; }}\n"));
    let report = lockstep::check_with(&file, &file, &Options::default(), &Expired);
    assert_eq!((report.verdict, report.stats.stop), (Verdict::Unknown, Some(Stop::Timeout)));
    assert_eq!(report.reason.unwrap(), "the time ran out while the code was being read");
}
