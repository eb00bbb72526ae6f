use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::JoinHandle;

use tokledger::dashboard::Overview;
use tokledger::receiver::Receiver;
use tokledger::schedule::{Scheduler, Task};
use tokledger::{DesktopSettings, Ledger, Options, Regrouping, Restored, Settings, WeekStart};

use crate::{Activity, Error, Language};

/// What the system around the window does for the app.
pub trait Shell: Send + Sync {
    /// Tells the UI how collecting is going.
    fn show_activity(&self, activity: &Activity);
    /// Sends a native notification.
    fn notify(&self, title: &str, body: &str);
    /// Asks the user for a path with the system's dialog. The UI never names a file itself.
    fn pick(&self, what: Pick<'_>) -> Option<PathBuf>;
    /// Brings the window's frame and the tray into line with the settings.
    fn apply(&self, settings: &DesktopSettings, language: &Language);
}

/// What a dialog asks for.
#[derive(Debug, Clone, Copy)]
pub enum Pick<'a> {
    /// A folder.
    Folder,
    /// A file to read.
    Open,
    /// A file to read, with the folder to start in.
    OpenIn(&'a Path),
    /// A file to write, with the name to suggest.
    Save(&'a str),
}

/// The open ledger, and all that the app remembers between commands.
pub struct Backend {
    options: Options,
    system_locales: Vec<String>,
    /// `None` until it has been opened, so that wrong settings are shown in the window.
    ledger: Mutex<Option<Ledger>>,
    pub(crate) scheduler: OnceLock<Scheduler>,
    /// The first overview, until it has been asked for.
    pub(crate) first_page: Mutex<Option<JoinHandle<Option<Overview>>>>,
    /// The telemetry receiver, or why it could not start.
    pub(crate) receiver: Mutex<Option<Result<Receiver, String>>>,
    /// The file that a confirmed import reads.
    pub(crate) previewed_import: Mutex<Option<PathBuf>>,
    /// The file that a confirmed restore reads.
    previewed_backup: Mutex<Option<PathBuf>>,
    pub(crate) shell: Box<dyn Shell>,
}

impl Backend {
    /// Opens nothing yet. `system_locales` are in the user's order of preference.
    pub fn new(options: Options, system_locales: Vec<String>, shell: impl Shell + 'static) -> Arc<Self> {
        Arc::new(Self {
            options,
            system_locales,
            ledger: Mutex::default(),
            scheduler: OnceLock::new(),
            first_page: Mutex::default(),
            receiver: Mutex::default(),
            previewed_import: Mutex::default(),
            previewed_backup: Mutex::default(),
            shell: Box::new(shell),
        })
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn ledger(&self) -> tokledger::Result<Ledger> {
        let open = lock(&self.ledger).clone();
        open.map_or_else(|| self.reopen(), Ok)
    }

    /// Takes up the settings and prices that are on disk now.
    pub(crate) fn reopen(&self) -> tokledger::Result<Ledger> {
        self.replace_ledger(Ok)
    }

    /// Changes the settings, and has everything that follows them do so at once.
    pub(crate) fn change(
        &self,
        change: impl FnOnce(Ledger) -> tokledger::Result<Ledger>,
    ) -> tokledger::Result<()> {
        self.replace_ledger(change)?;
        self.scheduler.get().inspect(|scheduler| scheduler.reload());
        self.send_alerts();
        Ok(())
    }

    /// What these two settings would do to the history. No zone means the system's, as in the settings.
    pub(crate) fn preview_calendar(
        &self,
        timezone: Option<String>,
        week_start: WeekStart,
    ) -> tokledger::Result<Regrouping> {
        let settings = Settings { timezone, week_start, ..self.ledger()?.settings().clone() };
        Ledger::open(self.options.clone().settings(settings))?.preview_regrouping(None, None)
    }

    /// Asks for a backup. Like [`Backend::restore`], it works when the ledger is too damaged to open.
    pub(crate) fn preview_restore(&self) -> tokledger::Result<Option<Restored>> {
        let path = self.shell.pick(Pick::OpenIn(&self.options.paths().data_folder.join("backups")));
        lock(&self.previewed_backup).clone_from(&path);
        path.map(|path| Ledger::preview_restore(self.options.clone(), &path)).transpose()
    }

    /// Replaces the ledger with the backup that was last previewed.
    pub(crate) fn restore(&self) -> tokledger::Result<Option<Restored>> {
        let path = lock(&self.previewed_backup).clone();
        path.map(|path| Ledger::restore(self.options.clone(), &path)).transpose()
    }

    /// This ledger's OS task, which runs this program. An AppImage's own path lasts only while it runs.
    pub(crate) fn with_task<T>(
        &self,
        act: impl FnOnce(Task<'_>) -> tokledger::Result<T>,
    ) -> Result<T, Error> {
        let program = self.options.environment().path("APPIMAGE").map_or_else(std::env::current_exe, Ok);
        Ok(act(self.ledger()?.task(program.map_err(Error::Program)?))?)
    }

    /// One change at a time, so that none overwrites another.
    fn replace_ledger(
        &self,
        change: impl FnOnce(Ledger) -> tokledger::Result<Ledger>,
    ) -> tokledger::Result<Ledger> {
        let mut open = lock(&self.ledger);
        let ledger = change(Ledger::open(self.options.clone())?)?;
        self.keep_receiver(&ledger, open.as_ref());
        let ledger = open.insert(ledger);
        self.shell.apply(&ledger.settings().desktop, &self.language(ledger));
        Ok(ledger.clone())
    }

    /// A receiver holds the settings that it started with, so other settings need another.
    fn keep_receiver(&self, ledger: &Ledger, before: Option<&Ledger>) {
        let mut receiver = lock(&self.receiver);
        if matches!(*receiver, Some(Ok(_))) && before.map(Ledger::settings) == Some(ledger.settings()) {
            return;
        }
        // The port has to be free first.
        *receiver = None;
        let start =
            |port: NonZeroU16| Receiver::start(ledger.clone(), port.get()).map_err(|error| error.to_string());
        *receiver = ledger.settings().desktop.receiver_port.map(start);
    }

    pub(crate) fn language(&self, ledger: &Ledger) -> Language {
        Language::negotiate(ledger.settings().desktop.language.as_deref(), &self.system_locales)
    }
}

/// Every value behind a lock here is whole at all times, so a panic elsewhere spoils none.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
