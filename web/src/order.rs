//! Putting lists in order, with one copy of the sorting code.
//!
//! `sort_by_key`, `BTreeMap` and `BTreeSet` are compiled afresh for each use, at about a kilobyte
//! of the download each. `sort_by_cached_key` is compiled once for each type of key.

/// Sorts by a rank. Items of one rank keep their order.
pub(crate) fn sort<T>(items: &mut [T], rank: impl Fn(&T) -> i128) {
    items.sort_by_cached_key(rank);
}

/// The first item of each rank, in rising order.
pub(crate) fn distinct<T>(mut items: Vec<T>, rank: impl Fn(&T) -> i128) -> Vec<T> {
    sort(&mut items, &rank);
    items.dedup_by_key(|item| rank(item));
    items
}
