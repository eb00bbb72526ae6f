//! The space that the ledger takes, and its backups.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use tokledger_core::{Context, Instant};
use tokledger_store::{Store, View};

use crate::{Error, Ledger, Options, Result};

/// What the ledger takes on disk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Storage {
    /// The database.
    pub path: String,
    /// Its size.
    pub database_bytes: u64,
    /// The part of it that holds nothing, which [`Ledger::reclaim`] gives back.
    pub free_bytes: u64,
    /// The size of its write-ahead log.
    pub wal_bytes: u64,
    /// The size of all backups.
    pub backup_bytes: u64,
    /// The backups, the oldest first.
    pub backups: Vec<Backup>,
}

/// A copy of the ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Backup {
    /// Its file.
    #[serde(serialize_with = "as_shown")]
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// When the file was made.
    pub made_at: Option<Instant>,
}

/// What [`Ledger::reclaim`] did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Reclaimed {
    /// How much smaller the database and its log have become.
    pub freed_bytes: u64,
    /// Whether a reader was in the way, even after some tries. Nothing is lost; try again when it has left.
    pub was_blocked: bool,
}

/// What [`Ledger::restore`] did, or would do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Restored {
    /// The calls in the ledger before; `None` if it could not be read.
    pub calls_before: Option<u128>,
    /// The calls in it afterwards.
    pub calls: u128,
    /// Where the ledger that was replaced is kept.
    #[serde(serialize_with = "any_as_shown")]
    pub replaced: Option<PathBuf>,
}

/// JSON cannot hold a path that is not UTF-8, which is no reason to fail after the work is done.
fn as_shown<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn any_as_shown<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}

impl Backup {
    fn at(path: PathBuf) -> Result<Self> {
        let metadata = path.metadata().map_err(Error::io(&path))?;
        Ok(Self {
            bytes: metadata.len(),
            made_at: metadata.created().or(metadata.modified()).ok().map(Instant::from),
            path,
        })
    }
}

impl Ledger {
    /// The sizes of the database, its log and the backups.
    pub fn storage(&self) -> Result<Storage> {
        let (free_bytes, backups) = (self.store.free_bytes()?, self.backups()?);
        let [database_bytes, wal_bytes] = [self.store.path(), &self.store.wal_path()]
            .map(|path| path.metadata().map_or(0, |metadata| metadata.len()));
        let (path, backup_bytes) =
            (self.store.path().display().to_string(), backups.iter().map(|backup| backup.bytes).sum());
        Ok(Storage { path, database_bytes, free_bytes, wal_bytes, backup_bytes, backups })
    }

    /// Gives unused space back to the system. It needs room for a second copy of the ledger meanwhile.
    pub fn reclaim(&self) -> Result<Reclaimed> {
        let size = || self.storage().map(|storage| storage.database_bytes + storage.wal_bytes);
        let before = size()?;
        let was_blocked = !self.store.reclaim()?;
        Ok(Reclaimed { freed_bytes: before.saturating_sub(size()?), was_blocked })
    }

    /// Copies the ledger as of its last commit, while collection goes on, to a file that must not exist.
    /// Without one it goes to the `backups` folder, where the limits of retention go on applying to it.
    pub fn backup(&self, to: Option<&Path>) -> Result<Backup> {
        let path = to.map_or_else(
            || self.store.backup_path(&self.backup_name("ledger")),
            |path| Ok(path.to_owned()),
        )?;
        if self.retention()? != Default::default() {
            self.write(|writer| self.catch_up_with_retention(writer))?;
        }
        self.store.back_up(&path)?;
        Backup::at(path)
    }

    /// Says what [`Ledger::restore`] would do, and changes nothing.
    pub fn preview_restore(options: Options, from: &Path) -> Result<Restored> {
        let ledger = Self::unopened(options)?;
        let staged = ledger.store.stage(from).map_err(refusal(from))?;
        let original = ledger.store.view().ok();
        ledger.prepare_restore(&staged, original.as_ref())
    }

    /// Replaces the ledger, which may be damaged or missing, with a backup. The ledger that was there is
    /// kept in the `backups` folder, and its limits of retention apply to what is restored.
    pub fn restore(options: Options, from: &Path) -> Result<Restored> {
        let ledger = Self::unopened(options)?;
        let staged = ledger.store.stage(from).map_err(refusal(from))?;
        let mut restored = Restored { calls_before: None, calls: 0, replaced: None };
        restored.replaced = ledger.options.on_machine(|machine| {
            ledger.store.restore(&staged, machine, &ledger.backup_name("replaced"), |original| {
                restored =
                    ledger.prepare_restore(&staged, original.map(Store::view).transpose()?.as_ref())?;
                Result::<()>::Ok(())
            })
        })?;
        Ok(restored)
    }

    fn prepare_restore(&self, staged: &Store, original: Option<&View>) -> Result<Restored> {
        let bands = |agent: &str, context: &Context| self.bands(agent, context);
        let mut writer = staged.writer(&bands)?;
        match original {
            Some(original) => self.follow(original, &mut writer)?,
            None => drop(self.apply_retention(&mut writer)?),
        }
        writer.commit()?;
        let calls_before =
            original.and_then(|view| crate::exchange::totals(view).ok()).map(|(calls, _)| calls);
        Ok(Restored { calls_before, calls: crate::exchange::totals(&writer)?.0, replaced: None })
    }

    pub(crate) fn backup_name(&self, kind: &str) -> String {
        format!("{kind}-{}", self.now().format("%Y%m%dT%H%M%SZ"))
    }

    pub(crate) fn backups(&self) -> Result<Vec<Backup>> {
        let folder = self.store.backups_folder();
        let entries = match folder.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io(&folder))?,
        };
        // File managers leave hidden files in any folder that they show.
        let is_backup = |entry: &std::fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut backups: Vec<_> =
            entries.flatten().filter(is_backup).filter_map(|entry| Backup::at(entry.path()).ok()).collect();
        backups.sort_by(|a, b| (a.made_at, &a.path).cmp(&(b.made_at, &b.path)));
        Ok(backups)
    }

    /// Makes the backups lose what the ledger has. One that cannot be read is left for its owner to see.
    pub(crate) fn trim_backups(&self, original: &View) -> Result<()> {
        let bands = |agent: &str, context: &Context| self.bands(agent, context);
        for Backup { path, .. } in self
            .backups()?
            .iter()
            .filter(|backup| backup.path.extension().is_some_and(|extension| extension == "db"))
        {
            match Store::amend_backup(path, &bands, |copy| self.follow(original, copy)) {
                Err(Error::Store(error))
                    if error.is_damage() || matches!(error, tokledger_store::Error::Newer { .. }) => {}
                trimmed => trimmed?,
            }
        }
        Ok(())
    }
}

/// Blames the file, not the ledger, for what is wrong with it.
pub(crate) fn refusal(path: &Path) -> impl Fn(tokledger_store::Error) -> Error {
    use tokledger_store::Error::{Invalid, Migration, Newer, Refused};
    move |error| match error {
        Refused(_) | Newer { .. } | Migration { .. } | Invalid(_) => {
            Error::Refused { path: path.to_owned(), reason: error.to_string() }
        }
        error => error.into(),
    }
}
