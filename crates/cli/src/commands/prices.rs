use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use chrono::NaiveTime;
use tokledger::pricing::{Card, PastPrices, Rate};
use tokledger::{Instant, Ledger, ModelPrices, PriceReport, PriceUpdate, PublishedPrices, Query};

use crate::app::{self, Freshness};
use crate::output::{self, Cell, Column, Format, FormatArgs, Sheet};

/// The CSV columns of a card.
const CARD_FIELDS: [&str; 18] = [
    "priced_as",
    "channel",
    "card_service_tier",
    "from",
    "until",
    "window",
    "min_input",
    "currency",
    "input",
    "cache_read",
    "cache_write",
    "cache_write_long",
    "output",
    "web_search",
    "file_search",
    "regions",
    "is_assumed",
    "source",
];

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
            let mut records = Sheet::new(CARD_FIELDS.map(Column::text));
            prices.cards.iter().for_each(|card| records.push(card_record(card)));
            return Ok(self.format.print(prices, || records)?);
        }
        output::line(format_args!("{}, per million tokens", first.model))?;
        for group in prices.cards.chunk_by(|a, b| heading(a) == heading(b)) {
            output::line("")?;
            output::line(heading(&group[0]))?;
            card_table(group).print_table()?;
            if let Some(extras) = group.iter().rev().map(extras).find(|extras| !extras.is_empty()) {
                output::line(extras.join(" · "))?;
            }
        }
        note_age(&prices.published);
        Ok(())
    }

    fn show_used(&self, ledger: &Ledger) -> Result<ExitCode> {
        self.freshness.refresh(ledger)?;
        let (mut report, sources) =
            ledger.read(|reader| Ok((reader.prices(&Query::default())?, reader.sources()?)))?;
        report.models.retain(|used| used.unpriced_tokens > 0 || !self.unpriced);
        if self.format.get() == Format::Table {
            used_table(&report).print_table()?;
            note_gaps(ledger, &report);
            note_age(&report.published);
        } else {
            self.format.print(&report, || used_records(&report))?;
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
                sheet.push([published.id.clone(), time(published.as_of), file].map(Cell::from));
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

fn used_table(report: &PriceReport) -> Sheet {
    let rates = ["Input", "Read", "Write", "Output"].map(Column::number);
    let columns = [Column::text("Model"), Column::number("Tokens"), Column::number("Unpriced")]
        .into_iter()
        .chain(rates);
    let mut sheet = Sheet::new(columns.chain([Column::fixed("Per M"), Column::text("Source").optional()]));
    for used in &report.models {
        let card = used.current_card.as_ref();
        let rates = card.map(|card| card.rates).unwrap_or_default();
        let counts = [used.known_tokens, used.unpriced_tokens].map(|count| Cell::Count(Some(count)));
        let rates = [rates.input, rates.cache_read, rates.cache_write, rates.output].map(rate);
        let origin = card.map(|card| [card.currency.to_string(), card.source.clone()]).unwrap_or_default();
        sheet
            .push([used.title().into()].into_iter().chain(counts).chain(rates).chain(origin.map(Cell::from)));
    }
    sheet
}

fn used_records(report: &PriceReport) -> Sheet {
    let titles = ["model", "service_tier", "known_tokens", "unpriced_tokens", "gaps"];
    let mut sheet = Sheet::new(titles.into_iter().chain(CARD_FIELDS).map(Column::text));
    for used in &report.models {
        let names =
            [&used.model, &used.service_tier].map(|name| Cell::from(name.clone().unwrap_or_default()));
        let counts = [used.known_tokens, used.unpriced_tokens].map(|count| Cell::Count(Some(count)));
        let gaps: Vec<_> = used.gaps.iter().map(ToString::to_string).collect();
        let card =
            used.current_card.as_ref().map_or_else(|| vec![Cell::from(""); CARD_FIELDS.len()], card_record);
        sheet.push(names.into_iter().chain(counts).chain([gaps.join("; ").into()]).chain(card));
    }
    sheet
}

fn card_record(card: &Card) -> Vec<Cell> {
    let scope = [
        Some(card.model.clone()),
        card.channel.clone(),
        card.service_tier.clone(),
        card.from.map(time),
        card.until.map(time),
        card.window.map(|window| window.to_string()),
        Some(card.min_input.to_string()),
        Some(card.currency.to_string()),
    ];
    let regions: Vec<_> = card.regions.iter().map(|(region, factor)| format!("{region}={factor}")).collect();
    let notes = [regions.join(" "), card.is_assumed.to_string(), card.source.clone()];
    let scope = scope.into_iter().map(|text| Cell::from(text.unwrap_or_default()));
    scope.chain(card.rates.to_array().map(Cell::exact)).chain(notes.map(Cell::from)).collect()
}

/// What the cards of one table share.
fn heading(card: &Card) -> String {
    let tier = card.service_tier.as_deref().unwrap_or("standard");
    let channel = card.channel.as_deref().map(|channel| format!(" on {channel}")).unwrap_or_default();
    let doubt = if card.is_assumed { " (assumed)" } else { "" };
    format!("{tier}{channel} in {}, from {}{doubt}", card.currency, card.source)
}

fn card_table(cards: &[Card]) -> Sheet {
    let has_windows = cards.iter().any(|card| card.window.is_some());
    let rates = ["Min input", "Input", "Read", "Write", "Long", "Output"].map(Column::number);
    let window = has_windows.then(|| Column::fixed("UTC hours"));
    let mut sheet = Sheet::new(["From", "Until"].map(Column::fixed).into_iter().chain(rates).chain(window));
    for card in cards {
        let dates = [card.from, card.until].map(|at| at.map(time).unwrap_or_default().into());
        let rates = card.rates.to_array().into_iter().take(5).map(rate);
        let window = has_windows.then(|| Cell::exact(card.window));
        sheet.push(
            dates
                .into_iter()
                .chain([Cell::Number(output::grouped(card.min_input.into()))])
                .chain(rates)
                .chain(window),
        );
    }
    sheet
}

fn extras(card: &Card) -> Vec<String> {
    let fees = [("web", card.rates.web_search), ("file", card.rates.file_search)];
    let fees = fees.into_iter().filter_map(|(tool, fee)| Some(format!("1,000 {tool} searches {}", fee?)));
    fees.chain(card.regions.iter().map(|(region, factor)| format!("region {region} ×{factor}"))).collect()
}

fn rate(rate: Option<Rate>) -> Cell {
    Cell::Number(rate.map_or("-".to_owned(), |rate| rate.to_string()))
}

fn time(at: Instant) -> String {
    at.format(if at.time() == NaiveTime::MIN { "%F" } else { "%FT%RZ" }).to_string()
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
