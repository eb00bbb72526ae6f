use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use tokledger_core::{Id, codes};
use walkdir::Metadata;
use walkdir::cursor::Cursor;

use crate::{Adapter, Flaw};

/// How deep below a root folders are searched.
const MAX_DEPTH: usize = 32;

/// A file that may hold usage.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogFile {
    /// Where it is.
    pub path: PathBuf,
    /// Its length when listed, with that of its companions.
    pub size_bytes: u64,
    /// Changes whenever the file does. While it stays the same, the file is not opened.
    pub stamp: Id,
}

impl LogFile {
    /// Describes a file as it is now.
    pub fn at(path: impl Into<PathBuf>) -> io::Result<Self> {
        let path = path.into();
        Ok(Self::described(&walkdir::metadata(&path)?, path))
    }

    /// Makes a change of another file, such as a database's journal, count as a change of this one.
    pub fn watch(&mut self, companion: &Path) {
        if let Ok(companion) = Self::at(companion) {
            self.size_bytes += companion.size_bytes;
            self.stamp = self.stamp.number(companion.stamp.0);
        }
    }

    fn described(metadata: &Metadata, path: PathBuf) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let stamp = Id(0).number(metadata.len()).number(modified.unwrap_or_default().as_nanos() as i128);
        // Sync tools and `cp -p` restore the modification time, but cannot restore these.
        #[cfg(unix)]
        let stamp = {
            use walkdir::os::unix::MetadataExt;
            stamp.number(metadata.ino()).number(metadata.ctime()).number(metadata.ctime_nsec())
        };
        Self { path, size_bytes: metadata.len(), stamp }
    }
}

/// The files of one root. What does not exist is passed over; what cannot be looked at is recorded.
#[derive(Debug, Default)]
pub struct Listing {
    /// The files found.
    pub files: Vec<LogFile>,
    /// The folders and files that could not be looked at.
    pub failures: Vec<(PathBuf, Flaw)>,
}

impl Listing {
    /// Lists a root with an adapter.
    pub fn of(adapter: &dyn Adapter, root: &Path) -> Self {
        let mut listing = Self::default();
        adapter.list(root, &mut listing);
        listing
    }

    /// Adds one file, if it exists.
    pub fn file(&mut self, path: PathBuf) {
        self.add(walkdir::metadata(&path), path);
    }

    fn add(&mut self, metadata: io::Result<Metadata>, path: PathBuf) {
        match metadata {
            Ok(metadata) if metadata.is_file() => self.files.push(LogFile::described(&metadata, path)),
            Ok(_) => {}
            Err(error) => self.fail(path, error),
        }
    }

    /// Adds the files at any depth under `folder` whose names `wants` accepts. Links are followed, not loops.
    pub fn walk(&mut self, folder: &Path, wants: impl Fn(&str) -> bool) {
        self.walk_to_depth(folder, MAX_DEPTH, wants);
    }

    /// Like [`Listing::walk`], where depth 1 is the folder's own files.
    pub fn walk_to_depth(&mut self, folder: &Path, depth: usize, wants: impl Fn(&str) -> bool) {
        // On a disk or share without extended attributes, macOS keeps those of `NAME` in `._NAME`.
        let wants = |name: &str| !name.starts_with("._") && wants(name);
        let mut cursor = Cursor::builder().follow_links(true).max_depth(depth).build(folder);
        while let Some(found) = cursor.next() {
            match found {
                Ok(found) => {
                    let (entry, name) = (found.dir_entry(), found.dir_entry().file_name());
                    if entry.file_type().is_file() && wants(&name.to_string_lossy()) {
                        // Asking the open folder spares the system a look-up of the whole path.
                        let metadata = match found.parent() {
                            Some(parent) => parent.metadata(name),
                            None => walkdir::metadata(entry.path()),
                        };
                        self.add(metadata, entry.path().to_owned());
                    } else if entry.file_type().is_dir() && entry.depth() == MAX_DEPTH {
                        let message = format!("folders more than {MAX_DEPTH} deep are not searched");
                        self.failures.push((entry.path().to_owned(), Flaw::new(codes::OVERSIZED, message)));
                    }
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    // A link that leads nowhere, or back to itself, hides no logs.
                    let hides_nothing =
                        |error: &io::Error| path.is_symlink() && error.kind() != ErrorKind::PermissionDenied;
                    if let Some(error) = error.into_io_error().filter(|error| !hides_nothing(error)) {
                        self.fail(path, error);
                    }
                }
            }
        }
    }

    fn fail(&mut self, path: PathBuf, error: io::Error) {
        if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            self.failures.push((path, error.into()));
        }
    }
}
