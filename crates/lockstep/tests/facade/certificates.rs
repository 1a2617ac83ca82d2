//! The checker accepts the certificates that are found, and rejects each once it is corrupted.

use lockstep_budget::Budget;
use lockstep_certificate::{
    CallId, Certificate, Claim, Contract, Fact, Failure, Node, ObligationKind, Polynomial,
    Quantity, Step, check,
};
use lockstep_ir::{Id, Pair, Sides};
use lockstep_lower::{Request, prepare};
use lockstep_results::AnalysisResults;

const UNROLLED: &str = "unsigned fare(int stops) {
  unsigned cents = 0;
- for (int stop = 0; stop < stops; stop++) cents += 7;
+ int left = stops;
+ for (; left > 1; left -= 2) cents += 14;
+ if (left == 1) cents += 7;
  return cents;
}";

const RECURSIVE: &str = "int rungs(int height) {
- return height < 1 ? 0 : 3 + rungs(height - 1);
+ return height < 1 ? 0 : height == 1 ? 3 : 6 + rungs(height - 2);
}";

fn pair(diff: &str) -> Pair {
    let example = crate::example(diff);
    let sources = Sides { old: &*example.old, new: &*example.new };
    prepare(sources, &Request::default()).ok().unwrap().pairs.remove(0)
}

fn verdict(pair: &Pair, certificate: &Certificate) -> Result<(), Failure> {
    check(pair, certificate, &mut |_, _, _| {}, &Budget::new(5_000_000)).map(drop)
}

fn certified(diff: &str) -> (Pair, Certificate) {
    let pair = pair(diff);
    let certificate =
        lockstep_induction::certify(&mut AnalysisResults::new(&pair), &Budget::new(10_000_000))
            .unwrap();
    assert_eq!(verdict(&pair, &certificate), Ok(()));
    (pair, certificate)
}

/// What the checker says once the first node is changed.
fn with_node(corrupt: impl Fn(&mut Node)) -> Result<(), Failure> {
    let (pair, mut certificate) = certified(UNROLLED);
    let Step::Node(node) = &mut certificate.steps[0] else { panic!("{certificate:?}") };
    corrupt(node);
    verdict(&pair, &certificate)
}

fn with_contract(corrupt: impl Fn(&mut Contract)) -> Result<(), Failure> {
    let (pair, mut certificate) = certified(RECURSIVE);
    let Step::Contract(contract) = &mut certificate.steps[0] else { panic!("{certificate:?}") };
    corrupt(contract);
    verdict(&pair, &certificate)
}

fn is_rejected(result: Result<(), Failure>) -> bool {
    matches!(result, Err(Failure::Rejected(_)))
}

#[test]
fn a_weakened_invariant_is_rejected() {
    assert_eq!(
        with_node(|node| node.invariant.clear()),
        Err(Failure::Unproved(ObligationKind::Conclusion))
    );
    let without_equalities =
        with_node(|node| node.invariant.retain(|fact| !matches!(fact, Fact::Zero(_))));
    assert!(matches!(without_equalities, Err(Failure::Unproved(_))));
}

#[test]
fn a_strengthened_invariant_is_rejected() {
    let falsehood = Fact::Zero(Polynomial::constant(1));
    assert_eq!(
        with_node(|node| node.invariant.push(falsehood.clone())),
        Err(Failure::Unproved(ObligationKind::Initiation))
    );
    let stands_still =
        Fact::Zero(Polynomial::from(Quantity::Now(0, 0)).minus(&Quantity::Start(0, 0).into()));
    assert_eq!(
        with_node(|node| node.invariant.push(stands_still.clone())),
        Err(Failure::Unproved(ObligationKind::Preservation))
    );
}

#[test]
fn a_changed_edge_is_rejected() {
    assert_eq!(
        with_node(|node| node.members[0].1 = 1),
        Err(Failure::Unproved(ObligationKind::Preservation))
    );
    assert!(is_rejected(with_node(|node| node.members[0].1 = 0)));
}

#[test]
fn a_dropped_edge_is_rejected() {
    let second_loop = "  for (int i = 0; i < stops; i++) cents ^= i;\n  return";
    let (pair, certificate) = certified(&UNROLLED.replace("  return", second_loop));
    // The four loops are the first calls. The search may also leave a node for a later call unused.
    let is_of_a_loop =
        |step: &Step| matches!(step, Step::Node(node) if node.members[0].0.index() < 4);
    let nodes =
        (0..certificate.steps.len()).filter(|&index| is_of_a_loop(&certificate.steps[index]));
    assert!(nodes.clone().count() > 1, "each pair of loops has a node");
    for dropped in nodes {
        let mut corrupt = certificate.clone();
        corrupt.steps.remove(dropped);
        assert!(verdict(&pair, &corrupt).is_err(), "step {dropped} is not missed");
    }
}

#[test]
fn a_certificate_does_not_prove_a_near_miss() {
    for (diff, from, to) in [(UNROLLED, "left == 1", "left == 2"), (RECURSIVE, "? 3", "? 2")] {
        let (_, certificate) = certified(diff);
        assert!(matches!(
            verdict(&pair(&diff.replace(from, to)), &certificate),
            Err(Failure::Unproved(_))
        ));
    }
}

#[test]
fn names_of_things_that_are_not_there_are_rejected() {
    assert!(is_rejected(with_node(|node| node.members[1].0 = CallId::new(99))));
    assert!(is_rejected(with_node(|node| node.members.clear())));
    for quantity in [Quantity::Now(7, 0), Quantity::Now(0, 99), Quantity::Output(0, 0)] {
        assert!(is_rejected(with_node(|node| node
            .invariant
            .push(Fact::Zero(quantity.clone().into())))));
    }
    assert!(is_rejected(with_node(|node| node
        .invariant
        .push(Fact::SameArray(Quantity::Now(0, 0), Quantity::Now(1, 0))))));
}

#[test]
fn a_corrupted_contract_is_rejected() {
    assert_eq!(
        with_contract(|contract| contract.requires.clear()),
        Err(Failure::Unproved(ObligationKind::Contract))
    );
    assert_eq!(
        with_contract(|contract| contract.ensures.clear()),
        Err(Failure::Unproved(ObligationKind::Conclusion))
    );
    assert!(
        with_contract(|contract| contract.inner.retain(|step| !matches!(step, Step::Recall(_))))
            .is_err()
    );
}

#[test]
fn a_contract_cannot_assume_itself() {
    let generic = vec![CallId::new(2), CallId::new(3)];
    assert!(is_rejected(with_contract(
        |contract| contract.inner = vec![Step::Recall(generic.clone())]
    )));
    assert!(is_rejected(with_contract(
        |contract| contract.inner = vec![Step::Recall(contract.members.clone())]
    )));
}

#[test]
fn a_ranking_cannot_depend_on_overflow() {
    let certificate = |pair: &Pair| {
        let ranking = vec![Polynomial::constant(i32::MAX).minus(&Quantity::Now(0, 0).into())];
        let node =
            Node { members: vec![(CallId::new(0), 1)], invariant: vec![], ranking, inner: vec![] };
        let steps = vec![Step::Node(node)];
        verdict(pair, &Certificate { claim: Claim::Termination, borrowed: vec![], steps })
    };
    let counting = "void wait(int n) {\n+ for (int i = 0; i < n; i++) {}\n}";
    assert_eq!(certificate(&pair(counting)), Ok(()));
    assert_eq!(
        certificate(&pair(&counting.replace('<', "!="))),
        Err(Failure::Unproved(ObligationKind::Ranking))
    );
}
