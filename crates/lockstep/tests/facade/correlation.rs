//! What `correlate` and `speculate` say beyond the verdict, on the papers' phenomena.

use std::fs;

use lockstep::{
    Domain, Engine, Event, Options, Partition, Point, PointKind, PointVariable, Report, Status,
    Verdict, Widening,
};
use lockstep_examples::Example;

use crate::check;

const DOMAINS: [Domain; 3] = [Domain::Interval, Domain::Octagon, Domain::Polyhedra];

fn phenomena() -> Vec<Example> {
    lockstep_examples::read(include_str!("../pairs/papers.md")).unwrap()
}

fn analyse(heading: &str, adjust: impl FnOnce(&mut Options)) -> Report {
    let Example { old, new, mut options, .. } =
        phenomena().into_iter().find(|example| example.heading == heading).unwrap();
    adjust(&mut options);
    lockstep::check(&old, &new, &options)
}

fn point(report: &Report, kind: PointKind) -> &Point {
    report.points.iter().find(|point| point.kind == kind).unwrap()
}

fn variable<'a>(point: &'a Point, name: &str) -> &'a PointVariable {
    point.variables.iter().find(|variable| variable.name == name).unwrap()
}

/// The constraints of each sub-state in which something may differ.
fn differing_cases(point: &Point) -> Vec<Vec<&str>> {
    let cases = point.sub_states.iter().filter(|case| !case.differing.is_empty());
    cases
        .map(|case| case.constraints.iter().map(|constraint| &*constraint.text).collect())
        .collect()
}

#[test]
fn sign_differs_only_at_zero() {
    let report = analyse("Sign", |_| {});
    assert_eq!(
        differing_cases(point(&report, PointKind::Exit)),
        [["x = 0", "return = 1", "return′ = 0"]]
    );
    assert_eq!((&*report.regions.different, &*report.regions.same), ("x == 0", "x != 0"));
}

#[test]
fn the_strided_counters_stay_one_apart() {
    let report = analyse("Strided sum", |_| {});
    let head = point(&report, PointKind::Loop);
    assert_eq!(variable(head, "total").status, Status::Same);
    assert_eq!(variable(head, "i").status, Status::Differs);
    assert_eq!(variable(head, "i").relation.as_deref(), Some("i′ = i - 1"));
    assert_eq!(report.termination.status, Status::Same);
}

#[test]
fn a_guard_is_reached_by_one_version_only() {
    for widening in [Widening::Equivalence, Widening::Guards] {
        let report = analyse("Size guard", |options| options.widening = widening);
        let added = report.points.iter().rfind(|point| point.kind == PointKind::Added).unwrap();
        let one_sided = added.new_alone.as_ref().unwrap();
        assert_eq!(
            (added.new_line, &*one_sided.condition, one_sided.is_confirmed),
            (3, "count >= 65", true)
        );
        assert_eq!(
            point(&report, PointKind::Loop).old_alone.as_ref().unwrap().condition,
            "count >= 65"
        );
        assert_eq!(report.regions.same, "count <= 64");
    }
}

#[test]
fn the_delta_of_doubling_leaves_out_zero() {
    let report = analyse("Doubling", |_| {});
    let exit = point(&report, PointKind::Exit);
    assert_eq!(variable(exit, "return").relation.as_deref(), Some("return′ = 2·return"));
    let delta = exit.sub_states[0].delta.as_ref().unwrap();
    assert_eq!(delta.equal.as_ref().unwrap(), &["x = 0", "return = 0", "return′ = 0"]);
    assert!(delta.differing.contains(&"x ≠ 0".to_owned()));
    assert_eq!(delta.removed, ["return ≠ 0"]);
    assert_eq!(delta.added, ["return′ ≠ 0"]);
}

#[test]
fn only_an_empty_text_is_read_out_of_bounds() {
    let report = analyse("Zero-length guard", |_| {});
    assert_eq!(report.witness.unwrap().kind, lockstep::WitnessKind::Fault);
    assert_eq!(report.regions.same, "length != 0");
}

#[test]
fn the_clamp_matters_only_for_a_backspace() {
    let report = analyse("Clamp", |_| {});
    let exit = point(&report, PointKind::Exit);
    assert_eq!(variable(exit, "return").status, Status::Same);
    assert_eq!(variable(exit, "column").status, Status::Differs);
    let cases = differing_cases(exit);
    assert!(!cases.is_empty());
    assert!(
        cases.iter().all(|case| case.contains(&"key = 8") && case.contains(&"column′ = 0")),
        "{cases:?}"
    );
}

#[test]
fn the_range_check_gives_the_rejected_lengths() {
    let regions = analyse("Range check", |_| {}).regions;
    assert_eq!((&*regions.different, regions.complete), ("kept + added >= 65536", true));
}

#[test]
fn strength_reduction_has_its_factor() {
    let report = analyse("Strength reduction", |_| {});
    let z = variable(point(&report, PointKind::Loop), "z");
    assert_eq!((z.status, z.relation.as_deref()), (Status::Differs, Some("z′ = 5·z")));
}

#[test]
fn recursive_counterparts_end_together() {
    assert_eq!(analyse("Recursion", |_| {}).termination.status, Status::Same);
}

#[test]
fn speculation_lets_the_old_sequence_catch_up() {
    let report = analyse("Sequence, refactored", |_| {});
    assert_eq!(report.termination.status, Status::Same);
    let alignment = report.alignment.unwrap();
    let first = alignment.choices.iter().find(|choice| choice.between_loops).unwrap();
    assert_eq!((first.chosen.steps, first.chosen.difference), ([1, 0], 0));
    assert!(
        first
            .rejected
            .iter()
            .any(|candidate| candidate.steps == [1, 1] && candidate.difference > 0)
    );
    for (window, partition_every) in [(1, 1), (5, 3)] {
        let report = analyse("Sequence, refactored", |options| {
            (options.window, options.partition_every) = (Some(window), partition_every);
        });
        assert_eq!(
            (report.verdict, report.alignment.unwrap().window),
            (Verdict::Equivalent, window)
        );
    }
}

#[test]
fn the_patched_sequence_differs_only_in_its_last_number() {
    let report = analyse("Sequence, patched", |_| {});
    let iterations = point(&report, PointKind::Loop).sub_states.iter();
    let mut later_iterations = iterations
        .filter(|case| !case.constraints.iter().any(|constraint| constraint.text == "i = 0"))
        .peekable();
    assert!(later_iterations.peek().is_some());
    assert!(later_iterations.all(|case| case.differing.is_empty()));
    let witness = report.witness.unwrap();
    let ([Event::Stdout(old)], [Event::Stdout(new)]) =
        (&witness.old.trace[..], &witness.new.trace[..])
    else {
        panic!("{witness:?}");
    };
    assert_eq!(new.rsplit_once(',').unwrap().0, old.trim_end());
}

#[test]
fn a_local_that_never_reaches_the_output_still_differs_at_its_point() {
    let report = check(
        "int total(int n) {
-   int sum = 0, j = 0;
+   int sum = 0, j = 5;
    for (int i = 0; i < n; i++) {
        sum += i;
        j++;
    }
    return sum;
}",
    );
    let j = variable(point(&report, PointKind::Loop), "j");
    assert_eq!(report.verdict, Verdict::Equivalent);
    assert_eq!((j.status, j.relation.as_deref()), (Status::Differs, Some("j′ = j + 5")));
}

#[test]
fn renamed_variables_are_paired_by_value_or_by_request() {
    let pair =
        "int f(int n) {\n- int a = n + 1, b = n;\n+ int p = n + 1, q = n + 2;\n return 0;\n}";
    let at_return = |report: &Report| {
        report.points.iter().rfind(|point| point.kind == PointKind::Statement).unwrap().clone()
    };
    let inferred = at_return(&check(pair));
    assert_eq!(variable(&inferred, "a").new_name.as_deref(), Some("p"));
    assert!(inferred.variables.iter().all(|variable| variable.name != "b"));
    let requested = at_return(&check(&format!("//! match: b=q\n{pair}")));
    assert_eq!(variable(&requested, "b").relation.as_deref(), Some("q′ = b + 2"));
    assert_eq!(check(&format!("//! match: b\n{pair}")).verdict, Verdict::Error);
}

/// `UPDATE_DOCS=1 cargo test -p lockstep the_manual` writes the table.
#[test]
fn the_manual_has_the_current_table() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/internals/correlation.md");
    let manual = fs::read_to_string(path).unwrap();
    let (before, rest) = manual.split_once("<!-- table -->\n").unwrap();
    let (_, after) = rest.split_once("<!-- end -->\n").unwrap();
    let current = format!("{before}<!-- table -->\n{}<!-- end -->\n{after}", table());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, current).unwrap();
    }
    assert_eq!(manual, current);
}

fn table() -> String {
    let mut table = String::from(
        "| Program | Engine | Interval | unpartitioned | Octagon | unpartitioned | Polyhedra | unpartitioned |\n\
         | --- | --- | --- | --- | --- | --- | --- | --- |\n",
    );
    for Example { heading, .. } in phenomena() {
        for (engine, name) in [(Engine::Correlate, "correlate"), (Engine::Speculate, "speculate")] {
            table += &format!(
                "| {} | `{name}` |",
                if engine == Engine::Correlate { &heading } else { "" }
            );
            for (domain, partition) in DOMAINS
                .into_iter()
                .flat_map(|domain| [(domain, Partition::On), (domain, Partition::Off)])
            {
                let report = analyse(&heading, |options| {
                    (options.engine, options.domain, options.partition) =
                        (engine, Some(domain), partition);
                });
                table += match report.verdict {
                    Verdict::Equivalent => " proved |",
                    Verdict::Different if report.regions.complete => " exact |",
                    Verdict::Different => " witness |",
                    _ => " unknown |",
                };
            }
            table.push('\n');
        }
    }
    table
}
