mod sheets;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use tokledger::pricing::PastPrices;
use tokledger::{Ledger, ModelPrices, PriceReport, PriceUpdate, PublishedPrices, Query};

use crate::app::{self, Freshness};
use crate::output::{self, Cell, Column, Format, FormatArgs, Sheet};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Show every card of this model, instead of the models in the ledger
    model: Option<String>,
    /// Show the model's cards on this channel, such as aws or openrouter
    #[arg(long, value_name = "NAME", requires = "model")]
    channel: Option<String>,
    /// List only the models in the ledger that have unpriced tokens
    #[arg(long, conflicts_with = "model")]
    unpriced: bool,
    #[command(flatten)]
    freshness: Freshness,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download current prices; this is the only use of the network
    #[cfg(feature = "refresh")]
    Refresh {
        /// A mirror of genai-prices' data.json
        #[arg(long, value_name = "URL")]
        genai_prices_url: Option<String>,
        /// A mirror of LiteLLM's model_prices_and_context_window.json
        #[arg(long, value_name = "URL")]
        litellm_url: Option<String>,
        #[command(flatten)]
        update: UpdateArgs,
    },
    /// Take the prices.snapshot file of another machine
    Import {
        /// The file
        file: PathBuf,
        #[command(flatten)]
        update: UpdateArgs,
    },
    /// Save the prices in use, so that a later release leaves past amounts alone
    Pin(FormatArgs),
}

#[derive(clap::Args)]
struct UpdateArgs {
    /// Also take the new prices for the past, which changes earlier amounts
    #[arg(long)]
    reprice: bool,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        match (&self.action, &self.model) {
            (Some(action), _) => action.run(&ledger)?,
            (None, Some(model)) => self.show_model(&ledger.model_prices(model, self.channel.as_deref()))?,
            (None, None) => return self.show_used(&ledger),
        }
        Ok(ExitCode::SUCCESS)
    }

    fn show_model(&self, prices: &ModelPrices) -> Result<()> {
        let Some(first) = prices.cards.first() else {
            let place = prices
                .channel
                .as_ref()
                .map(|channel| format!(" on the channel {channel:?}"))
                .unwrap_or_default();
            bail!(
                "no price is known for {:?}{place}; prices.toml can give it a card or an alias",
                prices.model
            );
        };
        if self.format.get() != Format::Table {
            return Ok(self.format.print(prices, || sheets::card_records(&prices.cards))?);
        }
        output::line(format_args!("{}, per million tokens", first.model))?;
        sheets::print_cards(&prices.cards)?;
        note_age(&prices.published);
        Ok(())
    }

    fn show_used(&self, ledger: &Ledger) -> Result<ExitCode> {
        self.freshness.refresh(ledger)?;
        let (mut report, sources) =
            ledger.read(|reader| Ok((reader.prices(&Query::default())?, reader.sources()?)))?;
        report.models.retain(|used| used.unpriced_tokens > 0 || !self.unpriced);
        if self.format.get() == Format::Table {
            sheets::used_table(&report).print_table()?;
            note_gaps(ledger, &report);
            note_age(&report.published);
        } else {
            self.format.print(&report, || sheets::used_records(&report))?;
        }
        output::notes::on_sources(ledger, &sources);
        Ok(app::status_of(&sources))
    }
}

impl Action {
    fn run(&self, ledger: &Ledger) -> Result<()> {
        match self {
            #[cfg(feature = "refresh")]
            Self::Refresh { genai_prices_url, litellm_url, update } => {
                let usual = tokledger::PriceFeeds::default();
                let feeds = tokledger::PriceFeeds {
                    genai_prices_url: genai_prices_url.clone().unwrap_or(usual.genai_prices_url),
                    litellm_url: litellm_url.clone().unwrap_or(usual.litellm_url),
                    ..usual
                };
                update.print(&ledger.refresh_prices(&feeds, update.past())?)
            }
            Self::Import { file, update } => update.print(&ledger.import_prices(file, update.past())?),
            Self::Pin(format) => {
                let published = ledger.pin_prices()?;
                let mut sheet = Sheet::new(["Snapshot", "As of", "File"].map(Column::path));
                let file = ledger.paths().price_snapshot().display().to_string();
                sheet.push([published.id.clone(), sheets::time(published.as_of), file].map(Cell::from));
                Ok(format.print(&published, || sheet)?)
            }
        }
    }
}

impl UpdateArgs {
    fn past(&self) -> PastPrices {
        if self.reprice { PastPrices::Replace } else { PastPrices::Keep }
    }

    fn print(&self, update: &PriceUpdate) -> Result<()> {
        let past = if update.is_past_replaced { "past replaced" } else { "past differs" };
        let mut sheet = Sheet::new([Column::fixed("Change"), Column::path("Model")]);
        for (change, models) in
            [("added", &update.added), ("changed", &update.changed), (past, &update.differ_in_past)]
        {
            models.iter().for_each(|model| sheet.push([change.into(), model.as_str().into()]));
        }
        self.format.print(update, || sheet)?;
        let [added, changed] =
            [&update.added, &update.changed].map(|models| output::counted(models.len() as u64, "model"));
        output::note(format_args!("Using {}: {added} added, {changed} changed.", update.published));
        if !update.differ_in_past.is_empty() && !update.is_past_replaced {
            output::note("Past amounts are unchanged. To take the new history too, repeat with --reprice.");
        }
        Ok(())
    }
}

fn note_gaps(ledger: &Ledger, report: &PriceReport) {
    for used in &report.models {
        used.gaps.iter().for_each(|gap| output::note(format_args!("{}: {gap}.", used.title())));
    }
    if report.models.iter().any(|used| used.unpriced_tokens > 0) {
        output::note(format_args!("Add cards or aliases to {}.", ledger.paths().price_file().display()));
    } else {
        output::note("No token in the ledger is unpriced.");
    }
}

fn note_age(published: &PublishedPrices) {
    output::note(format_args!("Using {published}, snapshot {}.", published.id));
}
