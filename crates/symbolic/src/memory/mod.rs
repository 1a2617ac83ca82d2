//! Objects of bytes, represented as typed cells.
//!
//! `layout` divides an object into cells, and `cells` reads and writes them as terms. An access that
//! meets whole cells of its own type is in `scalar`, and any other in `bytes`. `pointer` encodes the
//! pointers in cells, `block` copies and fills, and `lifetime` creates and destroys objects.

mod block;
mod bytes;
pub(crate) mod cells;
pub(crate) mod layout;
pub(crate) mod lifetime;
mod object;
mod pointer;
mod scalar;
