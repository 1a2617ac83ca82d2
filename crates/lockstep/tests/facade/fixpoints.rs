//! The steps of an analysis, as the Point view shows them.

use lockstep::FixpointOperation::{Cover, Enter, Join, Partition, Start, Widen};
use lockstep::{Domain, Fixpoint};
use lockstep_examples::Example;

use crate::example;

fn fixpoint(block: &str, domain: Domain) -> Fixpoint {
    let Example { old, new, mut options, .. } = example(block);
    options.domain = Some(domain);
    lockstep::fixpoint(&old, &new, &options).unwrap()
}

#[test]
fn an_invariant_is_joined_then_widened_until_it_is_stable() {
    let block = "unsigned f(unsigned s, short n) {
-  for (int t = 0; t < n; t++) s /= 3;
+  for (int t = 0; t < 7 * n; t += 7) s /= 3;
  return s;
}";
    let polyhedra = fixpoint(block, Domain::Polyhedra);
    let mut operations: Vec<_> = polyhedra.steps.iter().map(|step| step.operation).collect();
    operations.dedup();
    assert_eq!(operations, [Enter, Start, Join, Widen, Cover]);
    let last = polyhedra.steps.last().unwrap();
    assert!(
        last.result[0].constraints.iter().any(|constraint| constraint.text == "t′ = 7·t"),
        "{last:?}"
    );
    assert!(polyhedra.proves_same && !fixpoint(block, Domain::Interval).proves_same);
}

#[test]
fn partitions_are_reported_and_the_record_is_bounded() {
    let branches: String = (0..400).map(|at| format!("if (a[{at}]) s++;\n")).collect();
    let block = format!("int f(int a[]) {{\nint s = 0;\n{branches}+s++;\nreturn s;\n}}");
    let fixpoint = fixpoint(&block, Domain::Interval);
    assert_eq!(fixpoint.failure, None);
    assert!(fixpoint.has_more && fixpoint.steps.len() <= 120);
    let first = &fixpoint.steps[0];
    assert!(first.operation == Partition && first.result.len() < first.arriving.len());
}
