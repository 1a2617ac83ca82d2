//! The laws of the `Domain` trait, for every domain, against sets of concrete points.

mod exactness;
mod scale;
mod soundness;
mod support;
mod widening;
