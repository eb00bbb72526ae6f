use std::path::PathBuf;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Serialize;
use tokledger::{Paths, Settings};

use crate::backend::lock;
use crate::{Backend, Language};

/// What every page needs to know besides the figures.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "AppSetup")]
pub(crate) struct Setup {
    version: &'static str,
    revision: u64,
    settings: Settings,
    paths: Paths,
    home: PathBuf,
    /// The zone in force.
    timezone: String,
    today: NaiveDate,
    /// The catalogue in force.
    language: &'static str,
    /// The locale of numbers and dates.
    locale: String,
    languages: Vec<&'static str>,
    /// Why telemetry is not received, though the settings ask for it.
    receiver_error: Option<String>,
    /// The agents whose usage can be read.
    agents: Vec<AgentName>,
}

#[derive(Serialize, JsonSchema)]
struct AgentName {
    id: &'static str,
    name: &'static str,
}

impl Backend {
    pub(crate) fn setup(&self) -> tokledger::Result<Setup> {
        let ledger = self.reopen()?;
        let Language { tag, locale } = self.language(&ledger);
        let agents = self.options().adapters().into_iter().map(|adapter| adapter.agent());
        Ok(Setup {
            version: env!("CARGO_PKG_VERSION"),
            revision: ledger.read(|reader| Ok(reader.revision()))?,
            settings: ledger.settings().clone(),
            paths: ledger.paths().clone(),
            home: ledger.environment().home.clone(),
            timezone: ledger.calendar(None)?.zone.name().to_owned(),
            today: ledger.today(None)?,
            language: tag,
            locale,
            languages: Language::tags(),
            receiver_error: lock(&self.receiver).as_ref().and_then(|started| started.as_ref().err().cloned()),
            agents: agents
                .filter(|agent| agent.support.has_tokens())
                .map(|agent| AgentName { id: agent.id, name: agent.name })
                .collect(),
        })
    }
}
