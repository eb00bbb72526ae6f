//! The files beside the ledger and the settings, each read or replaced whole.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The largest file that holds settings or a little state.
pub(crate) const MAX_BYTES: usize = 4 << 20;

/// The text of a small file, if it exists.
pub(crate) fn read(path: &Path) -> Result<Option<String>> {
    read_at_most(path, MAX_BYTES)
}

pub(crate) fn read_at_most(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    match std::fs::File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.and_then(|file| read_text(file, max_bytes)).map(Some).map_err(Error::io(path)),
    }
}

pub(crate) fn read_text(source: impl Read, max_bytes: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    if source.take(max_bytes as u64 + 1).read_to_end(&mut bytes)? > max_bytes {
        return Err(io::Error::other(format!("it is larger than {} MiB", max_bytes >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not saved as UTF-8"))
}

/// The value in a file, if it exists.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| serde_json::from_str(&text).map_err(|error| Error::io(path)(error.into()));
    read(path)?.map(parse).transpose()
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_vec(value).map_err(|error| Error::io(path)(error.into()))?)
}

/// Writes an owner-only file whole or not at all, through any link to it, making its folder if need be.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let replace = |builder: &mut std::fs::DirBuilder| {
        builder.recursive(true).create(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        draft.as_file().sync_all()?;
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    replace(&mut builder).map_err(Error::io(path))
}

/// Removes a file, if it exists.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io(path)),
    }
}
