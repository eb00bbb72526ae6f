use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use tokledger_adapters::{Adapter, Environment, registry};
use tokledger_core::Instant;

use crate::{Error, Result, Settings};

/// Where tokledger keeps its own files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Paths {
    /// The folder of the files that the user writes.
    pub config_folder: PathBuf,
    /// The folder of the ledger.
    pub data_folder: PathBuf,
}

impl Paths {
    /// `$TOKLEDGER_HOME` for both, or else the platform's usual folders.
    pub fn of(environment: &Environment) -> Self {
        match environment.path("TOKLEDGER_HOME") {
            Some(folder) => Self { config_folder: folder.clone(), data_folder: folder },
            None => Self {
                config_folder: environment.config_dir().join("tokledger"),
                data_folder: environment.local_data_dir().join("tokledger"),
            },
        }
    }

    /// The settings file.
    pub fn settings(&self) -> PathBuf {
        self.config_folder.join("config.toml")
    }

    /// The database.
    pub fn ledger(&self) -> PathBuf {
        self.data_folder.join("ledger.db")
    }
}

/// Everything that a [`crate::Ledger`] takes from outside.
#[derive(Clone)]
pub struct Options {
    pub(crate) environment: Environment,
    pub(crate) paths: Paths,
    pub(crate) settings: Option<Settings>,
    pub(crate) clock: Arc<dyn Fn() -> Instant + Send + Sync>,
    own_adapters: Vec<Arc<dyn Adapter>>,
}

impl Options {
    /// The current user's logs, settings and ledger.
    pub fn of_process() -> Result<Self> {
        Environment::of_process().map(Self::new).ok_or(Error::NoHome)
    }

    /// The logs, settings and ledger of any home folder, with the system clock.
    pub fn new(environment: Environment) -> Self {
        let paths = Paths::of(&environment);
        Self {
            environment,
            paths,
            settings: None,
            clock: Arc::new(chrono::Utc::now),
            own_adapters: Vec::new(),
        }
    }

    /// Keeps the settings and the ledger in this folder.
    pub fn folder(self, folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref();
        Self { paths: Paths { config_folder: folder.to_owned(), data_folder: folder.to_owned() }, ..self }
    }

    /// Uses these settings instead of `config.toml`.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings: Some(settings), ..self }
    }

    /// Uses this clock for "today" and "now". It never dates a record.
    pub fn clock(self, clock: impl Fn() -> Instant + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// Adds an adapter. It takes the place of any other with its agent's id.
    pub fn adapter(mut self, adapter: impl Adapter + 'static) -> Self {
        self.own_adapters.retain(|other| other.agent().id != adapter.agent().id);
        self.own_adapters.push(Arc::new(adapter));
        self
    }

    /// Where the settings and the ledger are.
    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// The user's surroundings.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The built-in adapters, then the added ones.
    pub fn adapters(&self) -> Vec<&dyn Adapter> {
        let is_replaced = |id| self.own_adapters.iter().any(|own| own.agent().id == id);
        let mut adapters: Vec<&dyn Adapter> = registry();
        adapters.retain(|built_in| !is_replaced(built_in.agent().id));
        adapters.extend(self.own_adapters.iter().map(Arc::as_ref));
        adapters
    }

    pub(crate) fn adapter_for(&self, agent: &str) -> Option<&dyn Adapter> {
        self.adapters().into_iter().find(|adapter| adapter.agent().id.eq_ignore_ascii_case(agent))
    }
}
