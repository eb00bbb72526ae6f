//! Compares what is on disk with what the ledger knows, and decides which files to read.

use std::cmp::Reverse;
use std::path::Path;

use tokledger_adapters::{Adapter, Flaw, Listing, LogFile};
use tokledger_core::{Batch, End, Id, Position, Problem, Start};
use tokledger_store::{FileKey, FileUpdate, SourceKey, Writer, hidden_path};

use super::Collect;
use super::discover::FoundRoot;
use crate::{Ledger, Result};

/// A file is large if this many of its size would be all that there is to read.
const LARGE_FILES: u64 = 64;

/// A file to read.
pub(super) struct Job<'a> {
    pub adapter: &'a dyn Adapter,
    pub file: LogFile,
    pub key: FileKey,
    pub cursor: Option<String>,
    pub is_reparse: bool,
    pub is_unchanged: bool,
}

impl Ledger {
    /// The files to read: the large ones first, so that the threads end together, and the rest in the order of
    /// their rows, which keeps a commit to few pages. Notes what is gone on the way.
    pub(super) fn plan<'a>(
        &self,
        writer: &mut Writer<'_>,
        roots: &[FoundRoot<'a>],
        how: Collect<'_>,
    ) -> Result<Vec<Job<'a>>> {
        let mut jobs = Vec::new();
        let mut present = Vec::new();
        std::thread::scope(|scope| {
            let listings: Vec<_> =
                roots.iter().map(|root| root.is_read.then(|| scope.spawn(|| list(root)))).collect();
            for (root, listing) in roots.iter().zip(listings) {
                let source = writer.source(root.adapter.agent().id, &root.path, root.label.as_deref())?;
                present.push(source);
                if let Some(listing) = listing {
                    let listed = || listing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    self.plan_source(writer, source, root.adapter, listed, how.rescan, &mut jobs)?;
                }
            }
            Result::<()>::Ok(())
        })?;
        for source in writer.sources()? {
            // A root that this run's variables or settings do not name may well still be there.
            let root = Path::new(&source.root);
            let is_ours = source.host == writer.host() && root.is_absolute() && how.includes(&source.agent);
            if is_ours && !source.is_missing && !present.contains(&source.key) && !root.exists() {
                writer.source_is_missing(source.key)?;
            }
        }
        let large_bytes = jobs.iter().map(|job| job.file.size_bytes).sum::<u64>() / LARGE_FILES;
        jobs.sort_by_key(|job| Reverse(job.file.size_bytes.max(large_bytes)));
        Ok(jobs)
    }

    fn plan_source<'a>(
        &self,
        writer: &mut Writer<'_>,
        source: SourceKey,
        adapter: &'a dyn Adapter,
        listed: impl FnOnce() -> Listing,
        is_rescan: bool,
        jobs: &mut Vec<Job<'a>>,
    ) -> Result<()> {
        let parser = adapter.agent().parser_version;
        let mut unseen = writer.known_files(source)?;
        let Listing { files, failures } = listed();
        for file in files {
            let path = file.path.as_os_str().as_encoded_bytes();
            let Some(known) = unseen.remove(path).or_else(|| unseen.remove(&hidden_path(path))) else {
                let key = writer.file(source, &file.path)?;
                jobs.push(Job { adapter, file, key, cursor: None, is_reparse: false, is_unchanged: false });
                continue;
            };
            let (is_unchanged, is_reparse) =
                (known.stamp == Some(file.stamp), is_rescan || known.parser != parser);
            if is_reparse || !is_unchanged {
                jobs.push(Job {
                    adapter,
                    file,
                    key: known.key,
                    cursor: writer.cursor(known.key)?,
                    is_reparse,
                    is_unchanged,
                });
            }
        }
        for (path, Flaw { code, message }) in failures {
            // What lies in a folder that cannot be listed is out of sight, not gone.
            let file = writer.file(source, &path)?;
            unseen.remove(&hidden_path(path.as_os_str().as_encoded_bytes()));
            unseen.retain(|known, _| {
                !Path::new(&*String::from_utf8_lossy(known)).starts_with(&*path.to_string_lossy())
            });
            let problems = vec![Problem { code, message, position: Position::default(), count: 1 }];
            let batch = Batch {
                start: Some(Start::Continued),
                problems,
                end: Some(End::Postponed),
                ..Batch::default()
            };
            writer.apply(FileUpdate { file, stamp: Id(0), parser, now: self.now() }, batch)?;
        }
        Ok(unseen
            .into_values()
            .filter(|known| !known.is_gone)
            .try_for_each(|known| writer.file_is_gone(known.key))?)
    }
}

fn list(root: &FoundRoot<'_>) -> Listing {
    if let Some(reason) = root.exclusion.clone() {
        return Listing { files: Vec::new(), failures: vec![(root.path.clone(), reason)] };
    }
    if let Err(error) = root.path.metadata()
        && root.is_required
    {
        return Listing { files: Vec::new(), failures: vec![(root.path.clone(), error.into())] };
    }
    let mut listing = Listing::of(root.adapter, &root.path);
    listing.files.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    listing.files.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
    listing
}
