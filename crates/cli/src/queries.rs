//! `--dump-queries`: each solver query as a file of SMT-LIB 2, for other solvers to try.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use lockstep::QueryLog;

use crate::output::{OutputWriter, create_temporary_file};

/// Writes `000001.smt2` and so on. The first line of each has the result and the microseconds.
pub(crate) struct QueryDirectory {
    path: PathBuf,
    writer: OutputWriter,
    query_count: Cell<u32>,
    pending_query: RefCell<Option<(String, Instant)>>,
    first_error: Arc<OnceLock<String>>,
}

impl QueryDirectory {
    /// Fails if no file can be created in `path`. A later failure is stored in `first_error`.
    pub(crate) fn create(
        path: &Path,
        writer: OutputWriter,
        first_error: Arc<OnceLock<String>>,
    ) -> Result<Self, String> {
        fs::create_dir_all(path).and_then(|()| create_temporary_file(path)).map_err(|error| {
            let reason = if path.is_file() { "it is a file".into() } else { error.to_string() };
            format!("cannot write to the directory {} for --dump-queries: {reason}", path.display())
        })?;
        let (query_count, pending_query) = Default::default();
        Ok(Self { path: path.to_owned(), writer, query_count, pending_query, first_error })
    }
}

impl QueryLog for QueryDirectory {
    fn asked(&self, smtlib: String) {
        self.pending_query.replace(Some((smtlib, Instant::now())));
    }

    fn answered(&self, result: &str) {
        let Some((smtlib, start)) = self.pending_query.take() else { return };
        let micros = start.elapsed().as_secs_f64() * 1e6;
        self.query_count.set(self.query_count.get() + 1);
        let file = self.path.join(format!("{:06}.smt2", self.query_count.get()));
        if let Err(error) = self.writer.write(&file, format!("; {result} {micros:.1}\n{smtlib}")) {
            self.first_error.get_or_init(|| error);
        }
    }
}
