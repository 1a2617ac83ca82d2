//! Different ways to write one thing give one term.

use lockstep_solver::{Interval, Sort};

use crate::expression::{between, build, ints, number, unbounded, unsigneds, variables};

#[test]
fn polynomials_and_comparisons() {
    let [x, y] = unbounded();
    assert_eq!((x + y) * (x - y), x * x - y * y);
    assert_eq!((x * 2).lt(y * 2 + 1), !y.lt(x));
    assert_eq!((x * 6).equals(y * 3), y.equals(x + x));
    assert_eq!((x * 2).equals(y * 4 + 1), number(0).equals(1));
    assert_eq!(((x - y) * (x - y)).lt(0), number(0).equals(1));
}

#[test]
fn inner_wraps_vanish() {
    let [a, b, c] = ints();
    assert_eq!(((a + b).signed(32) + c).signed(32), (a + (b + c).signed(32)).signed(32));
    assert_eq!(((a + b).signed(32) * c).signed(32), ((a * c).signed(32) + b * c).signed(32));
    assert_eq!(a.unsigned(32).signed(32), a);
    assert_eq!((a + b).signed(64), a + b);
}

#[test]
fn divisions() {
    let [x, y] = ints();
    assert_eq!(x * 30 % 5, number(0));
    assert_eq!(x / 10 / 10, x / 100);
    assert_eq!(x - x / 7 * 7, x % 7);
    assert_eq!(x - x / y * y, x % y);
    assert_eq!((x % 2).equals(0), !(x & 1).equals(1));
}

#[test]
fn conditional_updates_stay_a_flat_sum() {
    let [s] = unsigneds();
    let (mut old, mut new, mut wrapped) = (s, s, s);
    for q in between::<60>(0, 100) {
        old = number(12).lt(q).choose(old + 4, old);
        new = q.le(12).choose(new, new + 4);
        wrapped = (wrapped + 4).unsigned(32);
        wrapped = q.le(12).choose((wrapped - 4).unsigned(32), wrapped);
    }
    assert_eq!(old, new);
    assert_eq!(old.unsigned(32), wrapped);
}

#[test]
fn choices() {
    let [a, b] = ints();
    assert_eq!(a.lt(b).choose(b, a), b.lt(a).choose(a, b));
    assert_eq!(!a.lt(b).choose(1, 0).equals(0), a.lt(b));
    assert_eq!(a.lt(b).choose(1, 0) & a.lt(0).choose(1, 0), (a.lt(b) & a.lt(0)).choose(1, 0));
}

#[test]
fn path_conditions_collapse_at_joins() {
    let [a, b] = variables(Sort::Bool, Interval::ALL);
    let mut path = a | !a;
    for guard in variables::<120>(Sort::Bool, Interval::ALL) {
        path = path & guard;
        assert_eq!((path & a) | (path & !a), path);
        assert_eq!((path & !a) | (path & a & !b) | (path & a & b), path);
    }
}

#[test]
fn bit_operations() {
    let [a, b] = unsigneds();
    assert_eq!((a ^ b) ^ b, a);
    assert_eq!(a & b & a, b & a);
    assert_eq!(a & 255, a % 256);
    assert_eq!(a & 0xF0, (a >> 4) % 16 * 16);
    assert_eq!(((a & 255) * 256) | (b & 255), a % 256 * 256 + b % 256);
}

#[test]
fn reads_see_through_writes() {
    let ([array], [i, v]) = (variables(Sort::Array, Interval::ALL), ints());
    assert_eq!(array.with(i, v).with(i + 1, 7).at(i), v);
    assert_eq!(array.with(i, v).with(i, array.at(i)), array);
    assert_eq!(build(|terms| terms.constant_array(v.0)).with(0, 1).at(5), v);
}
