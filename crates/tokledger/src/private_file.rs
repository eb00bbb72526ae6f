//! Small JSON files of tokledger's own, beside the ledger.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::settings::read_optional;
use crate::{Error, Result};

/// The value in a file, if it exists.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| serde_json::from_str(&text).map_err(|error| Error::io(path)(error.into()));
    read_optional(path)?.map(parse).transpose()
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_vec(value).map_err(|error| Error::io(path)(error.into()))?)
}

/// Replaces a file whole, readable by its owner only, making its folder if need be.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let replace = |builder: &mut std::fs::DirBuilder| {
        builder.recursive(true).create(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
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
