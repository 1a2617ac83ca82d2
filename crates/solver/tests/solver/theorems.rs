//! Facts of the kinds that programs need, each decided within a budget of steps.

use lockstep_budget::Budget;
use lockstep_solver::{Interval, SolverResult, Sort};

use crate::expression::{
    Expression, between, build, ints, number, unbounded, unsigneds, variables, with_terms,
};

const EASY: u64 = 100_000;
const HARD: u64 = 6_000_000;

#[track_caller]
fn prove(steps: u64, claim: Expression) {
    assert_eq!((!claim).solve(&Budget::new(steps)), SolverResult::Unsat);
}

#[track_caller]
fn satisfy(steps: u64, goal: Expression) {
    let result = goal.solve(&Budget::new(steps));
    assert!(matches!(result, SolverResult::Sat(_)), "{result:?}");
}

fn all(formulas: impl IntoIterator<Item = Expression>) -> Expression {
    formulas.into_iter().reduce(|a, b| a & b).unwrap()
}

#[test]
fn wrapping() {
    let [m, n] = ints();
    prove(EASY, (m.unsigned(32) - 1).unsigned(32).lt(12).equals(number(1).le(m) & m.le(12)));
    let overflows = !(m + n).signed(32).equals(m + n);
    prove(EASY, overflows.equals(!(m + n).signed(32).lt(m).equals(n.lt(0))));
    let [x, y] = between(0, u64::MAX);
    satisfy(EASY, (x * 6_364_136_223_846_793_005 + 1).unsigned(64).equals(12345));
    prove(
        EASY,
        (x * 2_654_435_761)
            .unsigned(64)
            .equals((y * 2_654_435_761).unsigned(64))
            .implies(x.equals(y)),
    );
    let [z] = between(i64::MIN, i64::MAX);
    prove(EASY, (-z).signed(64).equals(z).equals(z.equals(0) | z.equals(i64::MIN)));
    satisfy(EASY, number(i64::MAX).lt(z * i64::MIN) & (z / -1).lt(3));
}

#[test]
fn remainders() {
    for [d] in [ints(), unbounded()] {
        let r = d % 7;
        prove(EASY, ((d % 7 + 7) % 7).equals(r.lt(0).choose(r + 7, r)));
        let by = |divisor: i64| (d % divisor).equals(0);
        let leap = by(100).choose(by(16), (d & 3).equals(0));
        prove(EASY, ((by(4) & !by(100)) | by(400)).equals(leap));
        let rounded_up = d / 60 + by(60).choose(0, 1);
        prove(EASY, number(0).le(d).implies(((d + 59) / 60).equals(rounded_up)));
        satisfy(EASY, !((d + 59) / 60).equals(rounded_up));
        prove(EASY, (d * (d + 1) * 3 % 3).equals(0));
    }
}

#[test]
fn many_remainders_of_one_number() {
    for [x] in [ints(), unbounded()] {
        satisfy(EASY, all((2..=19).map(|k| (x % k).equals(k - 1))));
        let primes = [2, 3, 5, 7, 11, 13, 17, 19];
        let coprime = |divisors: Vec<i64>| all(divisors.into_iter().map(|k| !(x % k).equals(0)));
        prove(EASY, coprime((2..=19).collect()).equals(coprime(primes.into())));
        prove(EASY, all(primes.map(|k| (x % k).equals(0))).equals((x % 9_699_690).equals(0)));
    }
}

#[test]
fn decimal_digits() {
    for [x] in [ints(), unsigneds()] {
        let (mut rest, mut sum, mut rebuilt, mut count) = (x, number(0), number(0), number(0));
        let mut by_size = number(0);
        for weight in (0..10).map(|exponent| 10i64.pow(exponent)) {
            (sum, rebuilt) = (sum + rest % 10, rebuilt + rest % 10 * weight);
            count = count + rest.equals(0).choose(0, 1);
            by_size = (number(weight).le(x) | x.le(-weight)).choose(by_size + 1, by_size);
            rest = rest / 10;
        }
        prove(EASY, rebuilt.equals(x));
        prove(EASY, count.equals(by_size));
        prove(EASY, (sum % 9).equals(0).equals((x % 9).equals(0)));
        satisfy(EASY, sum.equals(80));
    }
}

#[test]
fn unbounded_thin_polytopes() {
    let [x, y, z] = unbounded();
    let within = |sum: Expression, lo: i64, hi: i64| number(lo).le(sum) & sum.le(hi);
    let (u, v) = (x - z, y - z);
    prove(EASY, !(within(u * 11 + v * 13, 27, 45) & within(u * 7 - v * 9, -10, 4)));
    prove(
        EASY,
        !(number(1).le(u * 3 + v)
            & (u * 3 - v).le(1)
            & (u + v * 5).le(2)
            & number(1).le(u * 4 - v)),
    );
    satisfy(EASY, (x * 12_345 + y * 54_321 + z * 99_991).equals(1) & x.lt(y) & y.lt(z));
}

#[test]
fn long_runs_of_branches() {
    let (mut sum, mut old, mut new) = (number(0), number(0), number(0));
    for (q, weight) in between::<60>(-1000, 1000).into_iter().zip(1..) {
        sum = q.lt(weight).choose(sum + weight, sum);
        old = q.lt(0).choose(old, old + q);
        new = new + q - q.lt(0).choose(q, 0);
    }
    prove(EASY, sum.le(1830) & number(0).le(sum));
    satisfy(HARD, sum.equals(1000));
    prove(HARD, old.equals(new));
    let [first, others @ ..] = ints::<30>();
    let largest = others.iter().fold(first, |best, x| best.lt(*x).choose(*x, best));
    let by_gaps =
        others.iter().fold(first, |best, x| best + (*x - best).lt(0).choose(0, *x - best));
    prove(HARD, all(others.map(|x| x.le(largest))));
    prove(HARD, largest.equals(by_gaps));
}

#[test]
fn chained_random_number_steps() {
    const MODULUS: i64 = 2_147_483_647;
    let [seed] = between(1, MODULUS - 1);
    let unreduced = |s: Expression| (s - s / 127_773 * 127_773) * 16807 - s / 127_773 * 2836;
    let schrage = |s: Expression| unreduced(s).lt(0).choose(unreduced(s) + MODULUS, unreduced(s));
    prove(HARD, schrage(seed).equals(seed * 16807 % MODULUS));
    let states: Vec<_> =
        std::iter::successors(Some(seed), |s| Some(schrage(*s))).take(41).collect();
    prove(EASY, all(states.iter().map(|s| unreduced(*s).signed(32).equals(unreduced(*s)))));
    satisfy(HARD, states[40].lt(MODULUS / 4));
    satisfy(HARD, states[3].equals(12345));
}

#[test]
fn products_and_division_by_a_variable() {
    for [a, b, c] in [ints(), unbounded()] {
        let positive = |x: Expression| number(0).lt(x);
        prove(EASY, (a * b).equals(0).equals(a.equals(0) | b.equals(0)));
        prove(EASY, (a.lt(b) & positive(c)).implies((a * c).lt(b * c)));
        prove(EASY, a.le(a * a));
        prove(HARD, (!b.equals(0)).implies((a * b / b).equals(a)));
        prove(HARD, (positive(a) & a.lt(b)).implies((a % b).equals(a)));
        prove(HARD, (positive(a) & positive(b)).implies(((a + b) % b).equals(a % b)));
        let rounded_up = a / b + (a % b).equals(0).choose(0, 1);
        prove(HARD, (positive(a) & positive(b)).implies(((a + b - 1) / b).equals(rounded_up)));
        prove(HARD, (a * (a + 1) % 2).equals(0));
        prove(HARD, a.equals(b + 1).implies((a * c).equals(b * c + c)));
        prove(HARD, (a * a).le(1_000_000).implies(a.le(1000)));
        satisfy(HARD, (a * b).equals(391) & number(1).lt(a) & a.lt(b));
        satisfy(HARD, (a * a + b * b).equals(c * c) & number(4).lt(a) & a.lt(b));
    }
}

#[test]
fn bit_tricks() {
    let ([a, b], [x, y]) = (unsigneds(), ints());
    prove(HARD, ((a & b) + ((a ^ b) >> 1)).equals((a + b) / 2));
    let sign = x >> 31;
    prove(HARD, ((x ^ sign).signed(32) - sign).equals(x.lt(0).choose(-x, x)));
    prove(HARD, (y ^ ((x ^ y) & -x.lt(y).choose(1, 0))).signed(32).equals(x.lt(y).choose(x, y)));
    prove(HARD, (x ^ y).signed(32).lt(0).equals(!x.lt(0).equals(y.lt(0))));
    prove(HARD, ((a & (a - 1)) + (a & -a)).equals(a));
    let is_power = (0..32).map(|exponent| !a.equals(1 << exponent));
    prove(HARD, ((a & (a - 1)).equals(0) & !a.equals(0)).equals(!all(is_power)));
}

#[test]
fn counting_bits_three_ways() {
    let [x] = between(0, u16::MAX);
    let one_by_one = (0..16).fold(number(0), |count, index| count + ((x >> index) & 1));
    let pairs = x - ((x >> 1) & 0x5555);
    let nibbles = (pairs & 0x3333) + ((pairs >> 2) & 0x3333);
    let bytes = (nibbles + (nibbles >> 4)) & 0x0F0F;
    prove(HARD, one_by_one.equals((bytes + (bytes >> 8)) & 0x1F));
    let (mut rest, mut cleared) = (x, number(0));
    for _ in 0..16 {
        (rest, cleared) = (rest & (rest - 1), cleared + rest.equals(0).choose(0, 1));
    }
    prove(HARD, one_by_one.equals(cleared));
}

#[test]
fn hash_and_inverse() {
    let [x] = unsigneds();
    let mixed = ((x ^ (x >> 15)) * 0x85EB_CA6B).unsigned(32);
    let hash = mixed ^ (mixed >> 13);
    satisfy(HARD, hash.equals(0xDEAD_BEEF));
    let unmixed = ((hash ^ (hash >> 13) ^ (hash >> 26)) * 0xA5CB_9243).unsigned(32);
    prove(HARD, (unmixed ^ (unmixed >> 15) ^ (unmixed >> 30)).equals(x));
}

#[test]
fn arrays_and_functions() {
    let ([a, b], [i, j, k]) = (variables(Sort::Array, Interval::ALL), ints());
    let swap = |a: Expression, i, j| a.with(i, a.at(j)).with(j, a.at(i));
    prove(EASY, swap(a, i, j).equals(swap(a, j, i)));
    prove(EASY, swap(swap(a, i, j), i, j).equals(a));
    satisfy(EASY, !a.with(i, 1).with(j, 2).equals(a.with(j, 2).with(i, 1)));
    satisfy(EASY, a.with(i, 1).equals(b.with(j, 2)) & !a.equals(b) & a.at(k).equals(9));
    let symbol = with_terms(|terms| terms.declare("f", Sort::Int, Interval::new(0, 1)));
    let f = |argument: Expression| build(|terms| terms.apply(symbol, &[argument.0]));
    prove(EASY, f(f(f(f(i)))).equals(f(f(i))));
    prove(EASY, f(swap(a, i, j)).equals(f(swap(a, j, i))));
    prove(EASY, (i.le(j) & j.le(i)).implies(f(i * k).equals(f(j * k))));
    let order = |a: Expression, (i, j): (i64, i64)| {
        a.at(j).lt(a.at(i)).choose(swap(a, i.into(), j.into()), a)
    };
    let bubble = [(0, 1), (1, 2), (2, 3), (0, 1), (1, 2), (0, 1)].into_iter().fold(a, order);
    let network = [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)].into_iter().fold(a, order);
    prove(HARD, bubble.equals(network));
}

/// Floating-point code has this shape: a long computation on uninterpreted operations.
#[test]
fn long_chains_of_applications() {
    let declare = |sort| with_terms(|terms| terms.declare("f", sort, Interval::ALL));
    let (add, mul, less) = (declare(Sort::Int), declare(Sort::Int), declare(Sort::Bool));
    let apply = |f, a: Expression, b: Expression| build(|terms| terms.apply(f, &[a.0, b.0]));
    let [x, y, scale] = unbounded();
    for branch_every in [1000, 10] {
        let run = |start: Expression, odd_step: i64| {
            (1..=300).fold(start, |value, step| {
                let next = apply(
                    add,
                    apply(mul, value, scale),
                    number(step + i64::from(step == odd_step)),
                );
                if step % branch_every == 0 {
                    apply(less, next, value).choose(next, apply(mul, next, next))
                } else {
                    next
                }
            })
        };
        let same_start = (x * 2).le(y * 2 + 1) & y.le(x);
        prove(HARD, same_start.implies(run(x, 0).equals(run(y, 0))));
        prove(HARD, run(x.lt(y).choose(x, y) - x, 0).equals(run(y.le(x).choose(y - x, 0), 0)));
        satisfy(HARD, x.equals(y + 7) & !run(x, 0).equals(run(x, 150)));
    }
}
