//! Every command that the UI can send. One that opens a dialog gives `None` if the user dismisses it.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};
use tokledger::core::Zone;
use tokledger::dashboard::{Exploration, ExploreQuery, Overview, OverviewQuery, TableFormat};
use tokledger::pricing::PastPrices;
use tokledger::receiver::{self, IssuedToken, Token};
use tokledger::schedule::{Status, TaskStatus};
use tokledger::{
    Backup, Dimension, Export, ExportFormat, Import, ImportRecord, Imported, PriceFeeds, PriceReport,
    PriceUpdate, ProjectsPreview, Query, Regrouping, Restored, Retention, RetentionPreview, Root,
    SettingChange, Source, Storage, WeekStart,
};

use crate::backend::lock;
use crate::setup::Setup;
use crate::{Activity, Backend, Pick, to_json};

/// Why a command failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no command of that name.
    #[error("unknown command {0:?}")]
    Unknown(String),
    /// Its input has the wrong shape.
    #[error("wrong input: {0}")]
    Input(#[from] serde_json::Error),
    /// The system does not say where this program is.
    #[error("cannot find this program's own file: {0}")]
    Program(std::io::Error),
    /// The library refused or failed.
    #[error(transparent)]
    Ledger(#[from] tokledger::Error),
}

/// Declares each command once, for both its dispatch and its TypeScript type.
macro_rules! commands {
    ($backend:ident; $(fn $name:ident($pattern:pat => $input:ty) -> $output:ty $body:block)*) => {
        /// Runs a command, and returns its answer as [`to_json`] writes it. It may take long.
        pub fn answer($backend: &Arc<Backend>, command: &str, input: Value) -> Result<String, Error> {
            match command {
                $(stringify!($name) => {
                    let $pattern: $input = serde_json::from_value(input)?;
                    let output: $output = $body;
                    Ok(to_json(&output)?)
                })*
                _ => Err(Error::Unknown(command.to_owned())),
            }
        }

        /// The JSON Schema of every command's input and output, and of the activity event.
        pub fn schema() -> Schema {
            let mut generator = SchemaSettings::draft07().for_serialize().into_generator();
            let commands = object([$((stringify!($name), object([
                ("input", generator.subschema_for::<$input>().into()),
                ("output", generator.subschema_for::<$output>().into()),
            ]))),*]);
            generator.subschema_for::<Activity>();
            schemars::json_schema!({"title": "Commands", "allOf": [commands], "definitions": generator.take_definitions(true)})
        }
    };
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let required = fields.each_ref().map(|(name, _)| *name).to_vec();
    json!({"type": "object", "required": required, "properties": Value::from_iter(fields)})
}

#[derive(Deserialize, JsonSchema)]
struct FilterValues {
    selection: ExploreQuery,
    dimension: Dimension,
}

#[derive(Deserialize, JsonSchema)]
struct TableExport {
    selection: ExploreQuery,
    format: TableFormat,
}

#[derive(Deserialize, JsonSchema)]
struct SourceSwitch {
    id: String,
    is_enabled: bool,
}

#[derive(Deserialize, JsonSchema)]
struct NewRoot {
    agent: String,
    label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Telemetry {
    agent: String,
    port: u16,
    secret: String,
}

#[derive(Deserialize, JsonSchema)]
struct CalendarChoice {
    timezone: Option<String>,
    week_start: WeekStart,
}

commands! {
    backend;

    fn setup(() => ()) -> Setup { backend.setup()? }
    fn zones(() => ()) -> Vec<String> { Zone::names() }
    fn start_collecting(() => ()) -> Status { backend.scheduler()?.status() }
    fn refresh(() => ()) -> () { backend.refresh()? }
    fn cancel(() => ()) -> () { backend.cancel()? }

    fn overview(query => OverviewQuery) -> Overview { backend.overview(query)? }
    fn explore(query => ExploreQuery) -> Exploration { backend.ledger()?.explore(&query)? }
    fn filter_values(FilterValues { selection, dimension } => FilterValues) -> Vec<String> {
        backend.ledger()?.filter_values(&selection, dimension)?
    }
    fn export_table(TableExport { selection, format } => TableExport) -> Option<PathBuf> {
        let path = backend.shell.pick(Pick::Save(&format!("tokledger.{}", format.extension())));
        path.map(|path| backend.ledger()?.export_table(&selection, format, &path).map(|()| path)).transpose()?
    }

    fn sources(() => ()) -> Vec<Source> { backend.ledger()?.read(|reader| reader.all_sources())? }
    fn set_source_enabled(SourceSwitch { id, is_enabled } => SourceSwitch) -> () {
        backend.change(|ledger| ledger.set_source_enabled(&id, is_enabled))?;
    }
    fn add_root(NewRoot { agent, label } => NewRoot) -> Option<PathBuf> {
        let path = backend.shell.pick(Pick::Folder);
        if let Some(path) = path.clone() {
            let value = serde_json::to_value(Root { agent, path, label })?;
            let change = SettingChange::Append { key: "sources.roots".to_owned(), value };
            backend.change(|ledger| ledger.change_settings(&[change]))?;
        }
        path
    }
    fn change_settings(changes => Vec<SettingChange>) -> () {
        backend.change(|ledger| ledger.change_settings(&changes))?;
    }

    fn task(() => ()) -> TaskStatus { backend.with_task(|task| task.status())? }
    fn install_task(() => ()) -> TaskStatus { backend.with_task(|task| task.install())? }
    fn remove_task(() => ()) -> TaskStatus { backend.with_task(|task| task.remove())? }

    fn tokens(() => ()) -> Vec<Token> { backend.ledger()?.tokens()? }
    fn issue_token(agent => String) -> IssuedToken { backend.ledger()?.issue_token(&agent)? }
    fn revoke_token(id => String) -> Vec<Token> { backend.ledger()?.revoke_tokens(&id)? }
    fn telemetry_setup(Telemetry { agent, port, secret } => Telemetry) -> receiver::Setup {
        backend.ledger()?.telemetry_setup(&agent, port, Some(&secret))?
    }

    fn storage(() => ()) -> Storage { backend.ledger()?.storage()? }
    fn back_up(() => ()) -> Backup { backend.ledger()?.backup(None)? }
    fn preview_restore(() => ()) -> Option<Restored> { backend.preview_restore()? }
    fn confirm_restore(() => ()) -> Option<Restored> { backend.restore()? }
    fn retention(() => ()) -> Retention { backend.ledger()?.retention()? }
    fn preview_retention(limits => Retention) -> RetentionPreview { backend.ledger()?.preview_retention(limits)? }
    fn set_retention(limits => Retention) -> RetentionPreview { backend.ledger()?.set_retention(limits, None)? }
    fn preview_regrouping(CalendarChoice { timezone, week_start } => CalendarChoice) -> Regrouping {
        backend.preview_calendar(timezone, week_start)?
    }
    fn preview_forget_projects(() => ()) -> ProjectsPreview { backend.ledger()?.preview_forget_projects()? }
    fn forget_projects(() => ()) -> ProjectsPreview { backend.ledger()?.forget_projects()? }

    fn export_package(format => ExportFormat) -> Option<PathBuf> {
        let path = backend.shell.pick(Pick::Save("usage.tokledger"));
        path.map(|path| backend.ledger()?.export(&Export::new(format), &path).map(|_| path)).transpose()?
    }
    fn preview_import(() => ()) -> Option<Imported> {
        let path = backend.shell.pick(Pick::Open);
        lock(&backend.previewed_import).clone_from(&path);
        path.map(|path| backend.ledger()?.import(&path, Import { dry_run: true, ..Import::default() })).transpose()?
    }
    fn confirm_import(() => ()) -> Option<Imported> {
        let path = lock(&backend.previewed_import).clone();
        path.map(|path| backend.ledger()?.import(&path, Import::default())).transpose()?
    }
    fn imports(() => ()) -> Vec<ImportRecord> { backend.ledger()?.imports()? }
    fn preview_undo_import(id => i64) -> Imported { backend.ledger()?.undo_import(id, true)? }
    fn undo_import(id => i64) -> Imported { backend.ledger()?.undo_import(id, false)? }

    fn prices(() => ()) -> PriceReport { backend.ledger()?.prices(&Query::default())? }
    fn price_file(() => ()) -> String { backend.ledger()?.price_file_text()? }
    fn save_price_file(text => String) -> () { backend.ledger()?.save_price_file(&text)? }
    fn refresh_prices(() => ()) -> PriceUpdate {
        backend.ledger()?.refresh_prices(&PriceFeeds::default(), PastPrices::Keep)?
    }
}
