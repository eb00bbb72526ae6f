//! Copies of the ledger.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use crate::open::{create_private_folder, open_private};
use crate::{Bands, Error, Machine, Result, Store, Writer, schema};

/// Added to the revision when the one reached is unknown. No ledger commits this often between backups.
const LOST_REVISIONS: u64 = 100_000_000;

/// A checked, private copy of some ledger file, in the current format. It is deleted when dropped.
pub struct Staged {
    store: Store,
    _lock: File,
}

impl Store {
    /// A ledger at a path, which need not exist or be sound. Nothing is opened.
    pub fn at(path: &Path) -> Self {
        Self { path: path.to_owned() }
    }

    /// The folder of the backups that retention looks after.
    pub fn backups_folder(&self) -> PathBuf {
        self.path.with_file_name("backups")
    }

    /// The ledger's write-ahead log.
    pub fn wal_path(&self) -> PathBuf {
        beside(&self.path, "-wal")
    }

    /// A path in the [`Store::backups_folder`] that has this in its name and is not taken.
    pub fn backup_path(&self, name: &str) -> Result<PathBuf> {
        let folder = self.backups_folder();
        create_private_folder(&folder)?;
        let mut paths = (1..).map(|number| {
            folder.join(if number == 1 { format!("{name}.db") } else { format!("{name}-{number}.db") })
        });
        Ok(paths.find(|path| !path.exists()).unwrap_or(folder))
    }

    /// Writes the ledger as of its last commit to a new file. Collection can go on meanwhile.
    pub fn back_up(&self, to: &Path) -> Result<()> {
        if to.exists() {
            return Err(Error::Io { path: to.to_owned(), cause: ErrorKind::AlreadyExists.into() });
        }
        let partial = beside(to, ".partial");
        remove_database(&partial)?;
        let file = open_private(&partial)?;
        // SQLite would read a relative name that starts with `file:` as a URI.
        let name = std::path::absolute(&partial).map_err(Error::io(&partial))?;
        let write = || {
            self.connect()?.execute("VACUUM INTO CAST(? AS TEXT)", [crate::columns::path_bytes(&name)])?;
            file.sync_all().and_then(|()| fs::rename(&partial, to)).map_err(Error::io(to))
        };
        write().inspect_err(|_| drop(remove_database(&partial)))
    }

    /// Changes a backup in place, in one transaction.
    pub fn amend_backup<E: From<Error>>(
        path: &Path,
        bands: &Bands<'_>,
        change: impl FnOnce(&mut Writer<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let backup = Self::at(path);
        backup.upgrade()?;
        let amend = || {
            let mut writer = backup.writer(bands)?;
            change(&mut writer)?;
            Ok(writer.commit().map(drop)?)
        };
        let amended = amend();
        remove(&backup.lock_path())?;
        amended
    }

    /// Copies a ledger file, which is only read, to a folder beside this ledger.
    ///
    /// Fails if the file is damaged, no ledger, or of a later format.
    pub fn stage(&self, from: &Path) -> Result<Staged> {
        if from.canonicalize().is_ok_and(|from| self.path.canonicalize().is_ok_and(|own| own == from)) {
            return Err(Error::Refused("it is the ledger that is in use".to_owned()));
        }
        let staged = self.empty_stage()?;
        for suffix in ["", "-wal"] {
            let source = beside(from, suffix);
            if suffix.is_empty() || source.is_file() {
                let mut reader = File::open(&source).map_err(Error::io(&source))?;
                let target = beside(&staged.path, suffix);
                std::io::copy(&mut reader, &mut open_private(&target)?).map_err(Error::io(target))?;
            }
        }
        staged.check().map_err(|error| match error {
            Error::Foreign(_) => Error::Refused("it is not a tokledger ledger".to_owned()),
            Error::Damaged(cause) => Error::Refused(format!("it is damaged ({cause})")),
            error => error,
        })?;
        staged.upgrade()?;
        Ok(staged)
    }

    pub(crate) fn empty_stage(&self) -> Result<Staged> {
        let folder = self.path.with_file_name("staging");
        create_private_folder(&folder)?;
        let lock = Self::at(&folder).lock()?;
        create_private_folder(&folder)?;
        let store = Self::at(&folder.join("ledger.db"));
        remove_database(&store.path)?;
        Ok(Staged { store, _lock: lock })
    }

    /// Reads every page. Triggers and views are refused, since a ledger has none and they would run here.
    fn check(&self) -> Result<()> {
        let connection = self.connect()?;
        schema::version(&connection, &self.path)?;
        let sql = "SELECT 'it holds a ' || type FROM sqlite_schema WHERE type IN ('trigger', 'view')
                   UNION ALL SELECT * FROM pragma_quick_check(1)";
        match connection.query_row(sql, [], |row| row.get::<_, String>(0))? {
            verdict if verdict == "ok" => Ok(()),
            verdict => Err(Error::Damaged(verdict)),
        }
    }

    fn upgrade(&self) -> Result<()> {
        let mut connection = self.connect()?;
        let found = schema::version(&connection, &self.path)?;
        schema::migrate(schema::MIGRATIONS, &mut connection, found)
    }

    /// Replaces the ledger with a staged one, at once for any reader, and returns where the old one went:
    /// to a backup of this name, as it is if it is damaged. `prepare` gets the old one if it can be read.
    pub fn restore<E: From<Error>>(
        &self,
        staged: &Staged,
        machine: Machine<'_>,
        name: &str,
        prepare: impl FnOnce(Option<&Self>) -> Result<(), E>,
    ) -> Result<Option<PathBuf>, E> {
        let _lock = self.lock()?;
        let is_sound = self.path.exists()
            && match self.check() {
                Err(Error::Damaged(_) | Error::Foreign(_)) => false,
                checked => checked.map(|()| true)?,
            };
        let restored = staged.view()?.revision();
        staged.move_in(machine)?;
        prepare(is_sound.then_some(self))?;
        let reached = if is_sound { self.view()?.revision() } else { restored + LOST_REVISIONS };
        // Other ledgers take a higher revision for a later one, so it must never fall.
        let revision = reached.max(staged.view()?.revision()) + 1;
        let source = staged.connect()?;
        let sql = format!(
            "INSERT INTO lost_revisions VALUES ({restored}, {revision}); UPDATE ledger SET revision = {revision}; UPDATE custody SET file = NULL"
        );
        source.execute_batch(&sql).map_err(Error::from)?;

        let kept = self.path.exists().then(|| self.backup_path(name)).transpose()?;
        match &kept {
            Some(kept) if is_sound => {
                self.back_up(kept)?;
                let mut target = self.connect()?;
                match_page_size(&source, &target)?;
                let step =
                    Backup::new(&source, &mut target).and_then(|copy| copy.step(-1)).map_err(Error::from)?;
                if step != StepResult::Done {
                    return Err(Error::Refused("another program is writing to the ledger".to_owned()).into());
                }
            }
            _ => {
                drop(source);
                staged.use_wal()?;
                kept.iter().try_for_each(|kept| self.move_to(&kept.with_extension("damaged")))?;
                self.install(&staged.path)?;
            }
        }
        self.move_in(machine)?;
        Ok(kept.map(|kept| if is_sound { kept } else { kept.with_extension("damaged") }))
    }

    fn move_to(&self, to: &Path) -> Result<()> {
        let present = ["-wal", ""].into_iter().filter(|suffix| beside(&self.path, suffix).exists());
        present.into_iter().try_for_each(|suffix| {
            fs::rename(beside(&self.path, suffix), beside(to, suffix)).map_err(Error::io(to))
        })
    }
}

impl Deref for Staged {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // What is left here is removed by the next use of the folder.
        let _ = self.store.path.parent().map(fs::remove_dir_all);
    }
}

/// A database in WAL mode can only be overwritten with pages of its own size.
fn match_page_size(source: &Connection, target: &Connection) -> Result<()> {
    let size =
        |database: &Connection| database.pragma_query_value(None, "page_size", |row| row.get::<_, u32>(0));
    let page_bytes = size(target)?;
    if size(source)? != page_bytes {
        source.execute_batch(&format!(
            "PRAGMA journal_mode = DELETE; PRAGMA page_size = {page_bytes}; VACUUM"
        ))?;
    }
    Ok(())
}

pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Removes a database with its side files, which SQLite would apply to the next one of that name.
pub(crate) fn remove_database(path: &Path) -> Result<()> {
    ["-wal", "-shm", "-journal", ""].into_iter().try_for_each(|suffix| remove(&beside(path, suffix)))
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io(path)),
    }
}
