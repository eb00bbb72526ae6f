use std::path::Path;

use chrono::NaiveDate;
use tokledger_adapters::{Adapter, Environment, Support};
use tokledger_core::{Calendar, Context, Instant, Zone, codes};
use tokledger_pricing::PriceBook;
use tokledger_store::{Store, Writer};

use crate::settings::settings_error;
use crate::{Options, Paths, Result, Settings, private_file, waivers};

/// A user's ledger with their settings and prices, as they were when it was opened.
///
/// It holds no connection and no lock between calls, so any number of threads and processes can have one.
#[derive(Clone)]
pub struct Ledger {
    pub(crate) options: Options,
    pub(crate) settings: Settings,
    pub(crate) prices: PriceBook,
    pub(crate) store: Store,
}

impl Ledger {
    /// Opens the ledger, which is made if need be.
    ///
    /// Fails if the settings are wrong, or the ledger is damaged or of a later format; nothing is changed then.
    pub fn open(options: Options) -> Result<Self> {
        let ledger = Self::unopened(options)?;
        ledger.options.on_machine(|machine| Store::open_on(ledger.store.path(), machine))?;
        Ok(ledger)
    }

    /// Reads the settings and prices, and leaves the database alone.
    pub(crate) fn unopened(options: Options) -> Result<Self> {
        let settings = match &options.settings {
            Some(settings) => settings.clone(),
            None => Settings::load(&options.paths.settings())?,
        };
        check_agents(&settings, &options)?;
        let prices = options.load_prices()?;
        let store = Store::at(&options.paths.ledger());
        Ok(Self { options, settings, prices, store })
    }

    /// Opens the same ledger with the settings and prices that are on disk now.
    pub fn reopen(&self) -> Result<Self> {
        Self::open(self.options.clone())
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Where the settings and the ledger are.
    pub fn paths(&self) -> &Paths {
        &self.options.paths
    }

    /// The user's surroundings.
    pub fn environment(&self) -> &Environment {
        &self.options.environment
    }

    /// The time by the ledger's clock.
    pub fn now(&self) -> Instant {
        (self.options.clock)()
    }

    /// The user's way of dividing time, in their own zone or in a named one.
    pub fn calendar(&self, zone: Option<&str>) -> Result<Calendar> {
        let named = zone.or(self.settings.timezone.as_deref()).map(Zone::named).transpose()?;
        Ok(Calendar {
            zone: named.unwrap_or_else(|| self.environment().zone.clone()),
            week_start: self.settings.week_start.0,
            month_start_day: self.settings.month_start_day.unwrap_or(1),
        })
    }

    /// Today's date, in the user's own zone or in a named one.
    pub fn today(&self, zone: Option<&str>) -> Result<NaiveDate> {
        Ok(self.calendar(zone)?.date(self.now()))
    }

    pub(crate) fn adapter(&self, agent: &str) -> Option<&dyn Adapter> {
        self.options.adapter_for(agent)
    }

    /// Whether the settings let a root be read.
    pub(crate) fn is_enabled(&self, adapter: &dyn Adapter, root: &Path, label: Option<&str>) -> bool {
        let (agent, sources) = (adapter.agent(), &self.settings.sources);
        let is_name = |entry: &String| {
            entry.eq_ignore_ascii_case(agent.id)
                || label.is_some_and(|label| entry.eq_ignore_ascii_case(label))
        };
        let is_folder = |entry: &String| {
            self.user_path(entry.as_ref())
                .canonicalize()
                .is_ok_and(|path| root.canonicalize().is_ok_and(|root| root == path))
        };
        !sources.disabled.iter().any(|entry| is_name(entry) || is_folder(entry))
            && (agent.support != Support::Repeats || sources.enabled.iter().any(is_name))
    }

    /// A path from the settings.
    pub(crate) fn user_path(&self, path: &Path) -> std::path::PathBuf {
        self.paths().config_folder.join(self.environment().expand(path))
    }

    /// Runs `change` as the ledger's only writer, waiting for any other, and commits if it succeeds.
    pub(crate) fn write<T>(&self, change: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        let bands = |agent: &str, context: &Context| self.bands(agent, context);
        let mut writer = self.store.writer(&bands)?;
        self.heed_privacy(&mut writer);
        let result = change(&mut writer)?;
        writer.commit()?;
        Ok(result)
    }

    /// The request sizes at which a context's price changes.
    pub(crate) fn bands(&self, agent: &str, context: &Context) -> Vec<u64> {
        self.prices.resolve(agent, context).thresholds()
    }
}

/// A root under a misspelt agent would silently go unread.
fn check_agents(settings: &Settings, options: &Options) -> Result<()> {
    let waivable = settings.sources.agent_ids().chain(settings.schedule.sources.keys()).map(|id| (id, true));
    // A budget for an unknown agent could not be measured.
    let budgeted = settings.budgets.iter().flat_map(|budget| &budget.agent).map(|id| (id, false));
    let mut unknown = waivable.chain(budgeted).filter(|(id, _)| options.adapter_for(id).is_none()).peekable();
    if unknown.peek().is_none() {
        return Ok(());
    }
    let path = options.paths.settings();
    let text = private_file::read(&path)?.unwrap_or_default();
    let waived = waivers::waived_lines(&text, codes::UNKNOWN_AGENT);
    for (id, is_waivable) in unknown {
        if is_waivable && waived.contains(id.as_str()) {
            continue;
        }
        let quoted = ['"', '\''].iter().find_map(|quote| text.find(&format!("{quote}{id}{quote}")));
        let offset_bytes = quoted.or(text.find(id.as_str())).unwrap_or(0);
        return Err(settings_error(&path, &text, offset_bytes, unknown_agent(id)));
    }
    Ok(())
}

pub(crate) fn unknown_agent(id: &str) -> String {
    format!("unknown agent {id:?}: `tokledger sources --all` lists them")
}
