use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use tokledger_core::Zone;

/// Whose conventions for folders apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    /// Linux and other systems that follow XDG.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}

impl Platform {
    /// The platform of this build.
    pub const CURRENT: Self = cfg_select! {
        windows => Self::Windows,
        target_os = "macos" => Self::MacOs,
        _ => Self::Linux,
    };
}

/// The user's surroundings, passed in so that nothing depends on the state of the process.
#[derive(Clone)]
pub struct Environment {
    /// The home folder.
    pub home: PathBuf,
    /// Environment variables.
    pub variables: BTreeMap<OsString, OsString>,
    /// Whose conventions apply.
    pub platform: Platform,
    /// The zone of the machine's clock: the default for reports, and that of logs without offsets.
    pub zone: Zone,
}

/// Variables may hold credentials, so they are left out.
impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Environment").field("home", &self.home).finish_non_exhaustive()
    }
}

impl Environment {
    /// The surroundings of this process; `None` if it has no home folder.
    pub fn of_process() -> Option<Self> {
        let variables = std::env::vars_os().collect();
        Some(Self {
            home: std::env::home_dir()?,
            variables,
            platform: Platform::CURRENT,
            zone: Zone::system(),
        })
    }

    /// A home folder with no variables, in UTC.
    pub fn with_home(home: impl Into<PathBuf>) -> Self {
        Self { home: home.into(), variables: BTreeMap::new(), platform: Platform::CURRENT, zone: Zone::UTC }
    }

    /// Adds a variable.
    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// The value of a variable, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The path in a variable.
    pub fn path(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).map(|value| self.expand(value))
    }

    /// A path as a user typed it, with a leading `~` replaced by the home folder.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }

    /// The folder that a variable names, if any, and the usual ones, which may hold history from before it
    /// was set. A relative default is under the home folder.
    pub fn roots<P: AsRef<Path>>(
        &self,
        variable: &str,
        defaults: impl IntoIterator<Item = P>,
    ) -> Vec<PathBuf> {
        self.path(variable).into_iter().chain(defaults.into_iter().map(|path| self.home.join(path))).collect()
    }

    /// `$XDG_DATA_HOME` or `~/.local/share`, on every platform.
    pub fn xdg_data(&self) -> PathBuf {
        self.path_or("XDG_DATA_HOME", ".local/share")
    }

    /// `$XDG_CONFIG_HOME` or `~/.config`, on every platform.
    pub fn xdg_config(&self) -> PathBuf {
        self.path_or("XDG_CONFIG_HOME", ".config")
    }

    /// The platform's folder for application data.
    pub fn data_dir(&self) -> PathBuf {
        match self.platform {
            Platform::Linux => self.xdg_data(),
            Platform::MacOs => self.home.join("Library/Application Support"),
            Platform::Windows => self.path_or("APPDATA", "AppData/Roaming"),
        }
    }

    /// Like [`Environment::data_dir`], but the folder that does not roam on Windows.
    pub fn local_data_dir(&self) -> PathBuf {
        match self.platform {
            Platform::Windows => self.path_or("LOCALAPPDATA", "AppData/Local"),
            _ => self.data_dir(),
        }
    }

    /// The platform's folder for application settings.
    pub fn config_dir(&self) -> PathBuf {
        match self.platform {
            Platform::Linux => self.xdg_config(),
            _ => self.data_dir(),
        }
    }

    /// The path in a variable, or else one under the home folder.
    pub fn path_or(&self, variable: &str, under_home: &str) -> PathBuf {
        self.path(variable).unwrap_or_else(|| self.home.join(under_home))
    }
}
