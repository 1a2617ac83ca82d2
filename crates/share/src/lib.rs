//! The forms in which a pair is sent to someone else.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`link`] | a pair and the state of its page, to and from a URL fragment |
//! | [`markdown`] | a pair and its result, to paste elsewhere |
//! | [`lesson_file`] | a lesson, as a Markdown file |
//!
//! All of it is pure, and knows of a check only its options and its report.

pub mod lesson_file;
pub mod link;
pub mod markdown;

mod fields;
