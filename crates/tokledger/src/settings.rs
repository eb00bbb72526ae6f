//! `config.toml`. Every key is optional, and an unknown one is an error, so that a typo is never ignored.

use std::path::{Path, PathBuf};

use chrono::Weekday;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use tokledger_core::Zone;

use crate::{Error, Result, private_file, waivers};

/// Entries of one list are compared with those of others, and each budget is a report of its own.
const MAX_ENTRIES: usize = 1000;

/// The user's settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The IANA zone of reports; the system's if unset.
    #[serde(deserialize_with = "known_zone")]
    pub timezone: Option<String>,
    /// The first day of a week.
    pub week_start: WeekStart,
    /// The day, from 1 to 31, on which a billing month starts; the 1st if unset.
    #[serde(deserialize_with = "day_of_month")]
    pub month_start_day: Option<u8>,
    /// What is collected.
    pub sources: SourceSettings,
    /// What is left out of the ledger.
    pub privacy: crate::PrivacySettings,
    /// When a running scheduler or an installed task collects.
    pub schedule: crate::schedule::ScheduleSettings,
    /// Limits on usage; there are none unless set.
    #[serde(deserialize_with = "short_list")]
    pub budgets: Vec<crate::Budget>,
    /// How the desktop app looks.
    pub desktop: crate::DesktopSettings,
}

/// The first day of a week, such as `monday` or `sun`, in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(with = "String")]
pub struct WeekStart(pub Weekday);

/// What is collected.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSettings {
    /// Agent ids, root labels or root folders that are not read. What was collected from them stays.
    #[serde(deserialize_with = "short_list")]
    pub disabled: Vec<String>,
    /// Ids of agents that repeat other agents' calls, and are read only if listed here.
    #[serde(deserialize_with = "short_list")]
    pub enabled: Vec<String>,
    /// Folders to read besides each agent's usual ones.
    #[serde(deserialize_with = "short_list")]
    pub roots: Vec<Root>,
    /// Root labels or folders that are read though they are on a network mount or synchronized.
    #[serde(deserialize_with = "short_list")]
    pub authorized: Vec<String>,
}

/// A further folder of an agent: a second account's, or one in WSL or a container.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Root {
    /// The agent's id.
    pub agent: String,
    /// The folder that stands for the agent's usual one, such as `~/.claude-work`. A relative path starts
    /// at the folder of the settings.
    pub path: PathBuf,
    /// A name for it in reports and filters.
    pub label: Option<String>,
}

impl Settings {
    /// Reads a settings file. Without one, every setting has its default.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&private_file::read(path)?.unwrap_or_default(), path)
    }

    /// Reads the text of a settings file; `path` is for the error, which has the line. An unknown key or
    /// zone under a `# waive` comment is left out.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        waivers::deserialize(text).map_err(|error| {
            settings_error(path, text, error.span().map_or(0, |span| span.start), error.message().to_owned())
        })
    }
}

impl SourceSettings {
    /// Every agent id that must be known for these settings to mean anything.
    pub(crate) fn agent_ids(&self) -> impl Iterator<Item = &String> {
        let is_label = |entry: &str| {
            self.roots.iter().flat_map(|root| &root.label).any(|label| label.eq_ignore_ascii_case(entry))
        };
        let disabled =
            self.disabled.iter().filter(move |entry| !is_label(entry) && !entry.contains(['/', '\\']));
        self.enabled.iter().chain(disabled).chain(self.roots.iter().map(|root| &root.agent))
    }
}

pub(crate) fn settings_error(path: &Path, text: &str, offset_bytes: usize, message: String) -> Error {
    let line = text.bytes().take(offset_bytes).filter(|&byte| byte == b'\n').count() + 1;
    Error::Settings { path: path.to_owned(), line, message }
}

fn known_zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let name = Option::<String>::deserialize(deserializer)?;
    name.map(|name| Zone::named(name.trim()).map(|zone| zone.name().to_owned()).map_err(D::Error::custom))
        .transpose()
}

fn short_list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let list = Vec::deserialize(deserializer)?;
    if list.len() > MAX_ENTRIES {
        return Err(D::Error::custom(format!("the list has more than {MAX_ENTRIES} entries")));
    }
    Ok(list)
}

fn day_of_month<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u8>, D::Error> {
    match Option::<i64>::deserialize(deserializer)? {
        Some(day @ 1..=31) => Ok(Some(day as u8)),
        Some(day) => Err(D::Error::custom(format!("a month cannot start on day {day}: use 1 to 31"))),
        None => Ok(None),
    }
}

impl Default for WeekStart {
    fn default() -> Self {
        Self(Weekday::Mon)
    }
}

impl std::str::FromStr for WeekStart {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.trim()
            .parse()
            .map(Self)
            .map_err(|_| format!("{name:?} is not a day of the week, such as monday"))
    }
}

impl TryFrom<String> for WeekStart {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<WeekStart> for String {
    fn from(WeekStart(day): WeekStart) -> Self {
        let names = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
        names[day.num_days_from_monday() as usize].to_owned()
    }
}
