//! Certificates that are written out, so that each rule is tested without an engine.

use lockstep_budget::Budget;
use lockstep_certificate::{
    CallId, Certificate, Claim, Derivation, Fact, Failure, Node, ObligationKind, Polynomial,
    Quantity, Step, check,
};
use lockstep_ir::{Id, Pair, Sides};
use lockstep_lower::{Request, prepare};

const STEPS: u64 = 2_000_000;

/// Two bodies of `f(a, n)`, whose first loops are the calls 0 and 1.
struct Fixture {
    pair: Pair,
    input_names: Vec<Vec<String>>,
}

impl Fixture {
    fn new(old: &str, new: &str) -> Self {
        let [old, new] = [old, new]
            .map(|body| format!("int f(int a[], int n) {{ int s = 0; {body} return s; }}"));
        let sources = Sides { old: &*old, new: &*new };
        let pair = prepare(sources, &Request::default()).ok().unwrap().pairs.remove(0);
        let mut derivation = Derivation::new(&pair, Claim::Outcome, &[]);
        derivation.run_entries(&Budget::new(STEPS)).unwrap();
        let get_names = |procedure| derivation.symbolic.port_names(procedure)[0].clone();
        let input_names = derivation.calls.values().map(|call| get_names(call.procedure)).collect();
        Self { input_names, pair: pair.clone() }
    }

    fn find_port(&self, call: usize, name: &str) -> usize {
        self.input_names[call].iter().position(|input| input == name).unwrap()
    }

    fn get_now(&self, call: usize, name: &str) -> Polynomial {
        Quantity::Now(0, self.find_port(call, name)).into()
    }

    /// Checks one node for each loop alone, with these `invariants`.
    fn check_nodes(&self, invariants: Vec<Vec<Fact>>) -> Result<(), Failure> {
        let create_step = |(call, invariant)| {
            Step::Node(Node {
                members: vec![(CallId::new(call), 1)],
                invariant,
                ranking: vec![],
                inner: vec![],
            })
        };
        let steps = invariants.into_iter().enumerate().map(create_step).collect();
        let certificate = Certificate { claim: Claim::Outcome, borrowed: vec![], steps };
        check(&self.pair, &certificate, &mut |_, _, _| {}, &Budget::new(STEPS)).map(drop)
    }
}

fn add(sum: &Polynomial, constant: i32) -> Polynomial {
    sum.clone().plus(vec![], constant.into())
}

fn is_at_most(left: &Polynomial, right: &Polynomial) -> Fact {
    Fact::NonPositive(left.clone().minus(right))
}

fn is_equal(left: impl Into<Polynomial>, right: impl Into<Polynomial>) -> Fact {
    Fact::Zero(left.into().minus(&right.into()))
}

/// `first <= k < end`.
fn is_in_range(first: &Polynomial, end: &Polynomial) -> Fact {
    let index = Polynomial::from(Quantity::Index);
    Fact::All(vec![is_at_most(first, &index), is_at_most(&add(&index, 1), end)])
}

/// The counter `i` of `call` lies from 0 to `n`, unless `n` is negative and it has not moved.
fn bound_counter(fixture: &Fixture, call: usize, limit: &Polynomial) -> Vec<Fact> {
    let (counter, zero) = (fixture.get_now(call, "i"), Polynomial::default());
    let has_moved =
        is_equal(counter.clone(), Quantity::Start(0, fixture.find_port(call, "i"))).negated();
    vec![Fact::All(vec![is_at_most(&zero, &counter), is_at_most(&counter, limit)]).given(has_moved)]
}

const FILL_UP: &str = "for (int i = 0; i < n; i++) a[i] = 7;";
const FILL_DOWN: &str = "for (int i = n; i > 0; i--) a[i - 1] = 7;";

/// Checks that each loop has stored 7 in its range so far, where the first range ends at `i + excess`.
fn check_fills(old: &str, excess: i32) -> Result<(), Failure> {
    let fixture = Fixture::new(old, FILL_DOWN);
    let limits = [fixture.get_now(0, "n"), Quantity::Start(0, fixture.find_port(1, "i")).into()];
    let ranges = [
        is_in_range(&Polynomial::default(), &add(&fixture.get_now(0, "i"), excess)),
        is_in_range(&fixture.get_now(1, "i"), &limits[1]),
    ];
    let create_invariant = |(call, range)| {
        let port = fixture.find_port(call, "a[]");
        let [start, now] =
            [Quantity::Start, Quantity::Now].map(|array| array(0, port).at(Quantity::Index.into()));
        let value = Quantity::Choice(Box::new(range), [Polynomial::constant(7), start.into()]);
        let contents = Fact::ForAll(Box::new(is_equal(now, value)), None);
        [bound_counter(&fixture, call, &limits[call]), vec![contents]].concat()
    };
    fixture.check_nodes(ranges.into_iter().enumerate().map(create_invariant).collect())
}

#[test]
fn quantified_invariants_prove_a_reversed_loop() {
    assert_eq!(check_fills(FILL_UP, 0), Ok(()));
}

#[test]
fn a_quantified_invariant_is_checked_at_every_index() {
    assert_eq!(check_fills(FILL_UP, 1), Err(Failure::Unproved(ObligationKind::Initiation)));
    let late_slip = FILL_UP.replace("7", "i == 90000 ? 8 : 7");
    assert_eq!(check_fills(&late_slip, 0), Err(Failure::Unproved(ObligationKind::Preservation)));
}

/// Checks that a sum from the end has moved as far as the last iterations of a sum from the start.
fn check_sums(addend: &str, node: usize) -> Result<(), Failure> {
    let backwards = format!("for (int i = n; i > 0; i--) s += {addend};");
    let fixture = Fixture::new("for (int i = 0; i < n; i++) s += a[i];", &backwards);
    let (history, index) =
        (Quantity::History(0, fixture.find_port(0, "s")), Polynomial::from(Quantity::Index));
    let element = Quantity::Now(0, fixture.find_port(0, "a[]")).at(index.clone());
    let step = Polynomial::from(history.clone().at(add(&index, 1)))
        .minus(&history.clone().at(index).into());
    let is_past = is_in_range(&Polynomial::default(), &fixture.get_now(0, "i"));
    let mut first = bound_counter(&fixture, 0, &fixture.get_now(0, "n"));
    first.push(is_equal(fixture.get_now(0, "i"), Quantity::Iterations));
    first.push(Fact::ForAll(Box::new(is_equal(step, element).given(is_past)), None));

    let length = Polynomial::from(Quantity::Start(0, fixture.find_port(1, "i")));
    let read =
        |index| Polynomial::from(Quantity::Earlier(node, Box::new(history.clone())).at(index));
    let mut second = bound_counter(&fixture, 1, &length);
    second.push(is_equal(
        fixture.get_now(1, "s"),
        read(length).minus(&read(fixture.get_now(1, "i"))),
    ));
    fixture.check_nodes(vec![first, second])
}

#[test]
fn a_history_proves_a_reversed_sum() {
    assert_eq!(check_sums("a[i - 1]", 0), Ok(()));
    assert_eq!(check_sums("a[i]", 0), Err(Failure::Unproved(ObligationKind::Preservation)));
}

#[test]
fn a_node_cannot_refer_to_its_own_last_state() {
    assert!(matches!(check_sums("a[i - 1]", 1), Err(Failure::Rejected(_))));
}

#[test]
fn a_bound_variable_needs_exactly_one_quantifier() {
    let (fixture, is_zero) = (Fixture::new(FILL_UP, FILL_DOWN), Fact::Zero(Quantity::Index.into()));
    let quantify = |fact| Fact::ForAll(Box::new(fact), None);
    for fact in [is_zero.clone(), quantify(quantify(is_zero))] {
        assert!(matches!(fixture.check_nodes(vec![vec![fact]]), Err(Failure::Rejected(_))));
    }
}

#[test]
fn an_array_is_unchanged_only_if_no_path_of_an_inner_loop_writes_it() {
    for (statement, expected) in [("s += a[j];", false), ("if (j == 90000) a[j] = 0;", true)] {
        let nest = format!("for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) {statement}");
        let (fixture, budget) = (Fixture::new(&nest, FILL_DOWN), Budget::new(STEPS));
        let mut derivation = Derivation::new(&fixture.pair, Claim::Outcome, &[]);
        derivation.run_entries(&budget).unwrap();
        let procedure = derivation.calls[CallId::new(0)].procedure;
        assert_eq!(
            derivation.may_change(procedure, fixture.find_port(0, "a[]"), &budget),
            Ok(expected)
        );
    }
}
