//! Grades many submissions against one reference.
//!
//! This crate links no engine, and has no file, clock or thread. A host takes each [`Task`] from a
//! [`Scheduler`], runs it wherever it likes, and records its [`TaskResult`]. The command's host is a
//! pool of processes, and the page's is a pool of workers. Start reading at `scheduler.rs`.

mod export;
mod grades;
mod scheduler;
mod task;

pub use export::{Cells, TestFile, format_csv};
pub use grades::{Grades, Group, Row};
pub use scheduler::Scheduler;
pub use task::{Failure, ReplayResult, Task, TaskKind, TaskResult, TestInput};
