//! Reads the two versions.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lockstep::{Diagnostic, MAX_FILE_BYTES, Source};

use crate::create_unlocated_error;
use crate::deadline::Deadline;

/// Both versions.
#[derive(Clone)]
pub(crate) struct Files {
    pub(crate) old: File,
    pub(crate) new: File,
}

/// One version, and the name that the user knows it by.
#[derive(Clone)]
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Files {
    /// Reads both files, or returns an error for each that fails. A pipe must end by `deadline`.
    pub(crate) fn read(
        old: &Path,
        new: &Path,
        deadline: Deadline,
    ) -> Result<Self, Vec<Diagnostic>> {
        match (File::read(old, Source::Old, deadline), File::read(new, Source::New, deadline)) {
            (Ok(old), Ok(new)) => Ok(Self { old, new }),
            (old, new) => Err(old.err().into_iter().chain(new.err()).collect()),
        }
    }

    /// Names them as git does, whatever copies they were read from.
    pub(crate) fn set_git_names(&mut self, [old, new]: &[PathBuf; 2]) {
        self.old.name = format!("a/{}", old.display());
        self.new.name = format!("b/{}", new.display());
    }
}

impl File {
    fn read(path: &Path, source: Source, deadline: Deadline) -> Result<Self, Diagnostic> {
        let text =
            read_text(path, deadline).map_err(|message| create_unlocated_error(source, message))?;
        Ok(Self { name: path.display().to_string(), text })
    }
}

/// The text of a C file, or a message that names it. `deadline` applies to a pipe or a device.
pub(crate) fn read_text(path: &Path, deadline: Deadline) -> Result<String, String> {
    let bytes = fs::metadata(path).and_then(|metadata| {
        let path = path.to_owned();
        let read = move || read_bytes(&path);
        if metadata.is_file() { read() } else { deadline.run_io(read) }
    });
    match bytes {
        Ok(bytes) => Ok(lockstep::decode(&bytes)),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

/// The bytes are counted while reading, because a pipe or a device has no size.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes)
}

pub(crate) fn check_size(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if bytes.len() > MAX_FILE_BYTES {
        let megabytes = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than the limit of {megabytes} MB")));
    }
    Ok(bytes)
}
