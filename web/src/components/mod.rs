//! Yew components, each of which draws one thing from plain props.
//!
//! Only [`Page`] has effects beyond its own element and the worker. Text from the user or from a
//! report is only ever given to Yew as a text node. A position is set through `~style`, the
//! property, because a host's Content-Security-Policy may forbid the attribute.

mod code;
pub(crate) mod copy;
mod diagnostics;
pub(crate) mod dialog;
mod editor;
mod edits;
mod headers;
mod icons;
mod omitted_lines;
mod options;
mod page;
pub(crate) mod parts;
mod points;
mod questions;
mod quiz;
mod results;
mod verdict;
mod witness;
mod workbench;

pub(crate) use page::Page;
pub(crate) use workbench::Workbench;
