//! The playground's state, as reducers over plain data.
//!
//! A [`Comparison`] is one pair with its check, and stands alone. A [`Playground`] adds the
//! gallery and the user's drafts around one.

pub mod banner;
mod check_input;
mod classroom;
pub mod comparison;
mod document;
mod draft;
pub mod environment;
pub mod exercise;
pub mod gallery;
pub mod headers;
pub mod import;
mod inherited;
pub mod lesson;
pub mod lesson_library;
mod library;
pub mod marks;
pub mod messages;
mod next_steps;
pub mod omitted_lines;
pub mod open_lesson;
pub mod output_diff;
pub mod playground;
pub mod qr;
pub mod revisions;
pub mod settings;
mod theme;

pub use check_input::{CheckInput, ReadOnly, Side};
pub use classroom::Classroom;
pub use comparison::Comparison;
pub use document::Document;
pub use draft::{Draft, DraftId};
pub use gallery::{Example, gallery};
pub use library::DraftLibrary;
pub use next_steps::next_steps;
pub use playground::Playground;
pub use theme::Theme;
