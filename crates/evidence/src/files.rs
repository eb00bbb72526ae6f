//! Bounded reads and atomic writes.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// Reads up to one byte more than `limit_bytes`, so that the caller can tell a file that is too large.
pub(crate) fn read_capped(path: &Path, limit_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit_bytes as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Gives `path` this content whole or not at all. A file that exists keeps its permissions and owner; a
/// new one is private.
pub(crate) fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(content)?;
    if let Ok(old) = fs::metadata(path) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and only root needs to.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
