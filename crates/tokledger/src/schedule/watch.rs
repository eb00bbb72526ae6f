//! Notices that files changed, at next to no cost while they do not.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use notify::event::ModifyKind;
use notify::{Config, ErrorKind, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::Watching;
use super::scheduler::Shared;
use crate::Ledger;
use crate::sync::lock;

/// The system's watch on one agent's folders.
pub(super) struct Watch {
    agent: String,
    /// Each root as the ledger names it, and as events do.
    roots: Vec<(PathBuf, PathBuf)>,
    watcher: Option<RecommendedWatcher>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The folders that hold logs; `None` while that may be out of date. Agents write much else, and often.
    log_folders: Option<BTreeSet<PathBuf>>,
    /// The ledger's path without its extension. If it lies in a root, each scan would cause the next.
    own_files: PathBuf,
    failure: Option<String>,
    /// A root was deleted or moved, which ends its watch even if another takes its place.
    is_lost: bool,
}

impl Watch {
    pub fn start(ledger: &Ledger, agent: &str, roots: &[PathBuf], shared: &Arc<Shared>) -> Self {
        let roots: Vec<_> =
            roots.iter().filter_map(|root| Some((root.clone(), root.canonicalize().ok()?))).collect();
        let database = ledger.paths().ledger();
        let own_files = database.canonicalize().unwrap_or(database).with_extension("");
        let state = Arc::new(Mutex::new(State { own_files, ..State::default() }));
        let handler = {
            let (agent, roots, state, shared) =
                (agent.to_owned(), roots.clone(), state.clone(), shared.clone());
            move |event| {
                if lock(&state).take_in(event, &roots) {
                    shared.tell(|inbox| _ = inbox.changed.insert(agent.clone()));
                }
            }
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(handler, config).and_then(|mut watcher| {
            roots.iter().try_for_each(|(_, real)| watcher.watch(real, RecursiveMode::Recursive))?;
            Ok(watcher)
        });
        let watcher = watcher.map_err(|error| lock(&state).failure = Some(reason(error))).ok();
        Self { agent: agent.to_owned(), roots, watcher, state }
    }

    pub fn is_lost(&self) -> bool {
        lock(&self.state).is_lost
    }

    /// Whether something has happened that needs a new watch or a [`Watch::check`].
    pub fn is_broken(&self) -> bool {
        let state = lock(&self.state);
        state.is_lost || (state.failure.is_some() && self.watcher.is_some())
    }

    /// How changes are noticed now. A watch that failed gives its share of the system's limit back.
    pub fn check(&mut self) -> Watching {
        let Some(reason) = lock(&self.state).failure.clone() else { return Watching::Events };
        self.watcher = None;
        Watching::Polling { reason }
    }

    /// Finds out, after a scan, which folders hold logs.
    pub fn learn_folders(&self, ledger: &Ledger) {
        // Held throughout, so that a file made meanwhile leaves the result out of date.
        let mut state = lock(&self.state);
        if state.log_folders.is_none() && self.watcher.is_some() {
            state.log_folders = self.log_folders(ledger).ok();
        }
    }

    fn log_folders(&self, ledger: &Ledger) -> crate::Result<BTreeSet<PathBuf>> {
        let (view, mut folders) = (ledger.store.view()?, BTreeSet::new());
        for source in view.sources()?.iter().filter(|source| source.agent == self.agent) {
            let Some((root, real)) = self.roots.iter().find(|(root, _)| *root == Path::new(&source.root))
            else {
                continue;
            };
            for file in view.known_files(source.key)?.keys() {
                let file = String::from_utf8_lossy(file);
                let folder = Path::new(&*file).parent().and_then(|folder| folder.strip_prefix(root).ok());
                folders.extend(folder.map(|folder| real.join(folder)));
            }
        }
        Ok(folders)
    }
}

impl State {
    /// Whether an event calls for a scan.
    fn take_in(&mut self, event: notify::Result<notify::Event>, roots: &[(PathBuf, PathBuf)]) -> bool {
        let event = match event {
            Ok(event) => event,
            Err(error) => {
                self.failure = Some(reason(error));
                return true;
            }
        };
        let is_own = |path: &PathBuf| path.with_extension("") == self.own_files;
        match event.kind {
            _ if event.paths.iter().any(is_own) => return false,
            EventKind::Access(_) => return false,
            EventKind::Modify(ModifyKind::Name(_)) | EventKind::Remove(_) => {
                self.is_lost |= roots.iter().any(|(_, real)| event.paths.contains(real));
            }
            _ => {}
        }
        let Some(folders) = &self.log_folders else { return true };
        let is_root = |path: &PathBuf| roots.iter().any(|(_, real)| real == path);
        let is_among_logs =
            |path: &PathBuf| is_root(path) || path.parent().is_some_and(|folder| folders.contains(folder));
        let is_write = matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
        if is_write {
            return event.paths.iter().any(is_among_logs);
        }
        // A new file or folder elsewhere, or an overflow of the system's queue, may add a folder of logs.
        if event.need_rescan() || !event.paths.iter().all(|path| is_among_logs(path) && !path.is_dir()) {
            self.log_folders = None;
        }
        true
    }
}

fn reason(error: notify::Error) -> String {
    match error.kind {
        ErrorKind::MaxFilesWatch => {
            "the system's limit of watched folders is reached (fs.inotify.max_user_watches)".to_owned()
        }
        _ => format!("the system cannot watch its folders: {error}"),
    }
}

/// A few files and folders, whose changes are found by looking at them.
pub(super) struct Landmarks(Vec<(PathBuf, Option<(SystemTime, u64)>)>);

impl Landmarks {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (stamp(&path), path)).map(|(stamp, path)| (path, stamp)).collect())
    }

    /// The nearest folder that exists above each place where an agent may keep its data. They are few.
    pub fn above_roots(ledger: &Ledger, includes: impl Fn(&str) -> bool) -> Self {
        let adapters = ledger.options.adapters().into_iter().filter(|adapter| includes(adapter.agent().id));
        let usual = adapters.flat_map(|adapter| adapter.roots(ledger.environment()));
        let named = ledger.settings.sources.roots.iter().filter(|root| includes(&root.agent));
        let roots = usual.chain(named.map(|root| ledger.user_path(&root.path)));
        let parents: BTreeSet<PathBuf> = roots.filter_map(|root| root.parent().map(Path::to_owned)).collect();
        let existing = parents.iter().filter_map(|parent| parent.ancestors().find(|folder| folder.exists()));
        Self::of(existing.map(Path::to_owned).collect::<BTreeSet<_>>())
    }

    /// Whether any differs from the last look.
    pub fn have_changed(&mut self) -> bool {
        let changed = self.0.iter_mut().map(|(path, last)| std::mem::replace(last, stamp(path)) != *last);
        changed.fold(false, |any, changed| any | changed)
    }
}

/// An empty file is as good as none: a reader of the ledger makes an empty write-ahead log.
fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_dir() || metadata.len() > 0)?;
    Some((metadata.modified().ok()?, metadata.len()))
}
