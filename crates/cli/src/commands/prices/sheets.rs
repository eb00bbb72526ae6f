//! Price cards and the models that use them, as tables and as CSV.

use std::io;

use chrono::NaiveTime;
use tokledger::pricing::{Card, Rate};
use tokledger::{Instant, PriceReport};

use crate::output::{self, Cell, Column, Sheet};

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

/// Prints a table for each service tier, source and window.
pub fn print_cards(cards: &[Card]) -> io::Result<()> {
    for group in cards.chunk_by(|a, b| heading(a) == heading(b)) {
        output::line("")?;
        output::line(heading(&group[0]))?;
        card_table(group).print_table()?;
        if let Some(extras) = group.iter().rev().map(extras).find(|extras| !extras.is_empty()) {
            output::line(extras.join(" · "))?;
        }
    }
    Ok(())
}

pub fn card_records(cards: &[Card]) -> Sheet {
    let mut sheet = Sheet::new(CARD_FIELDS.map(Column::text));
    cards.iter().for_each(|card| sheet.push(card_record(card)));
    sheet
}

pub fn used_table(report: &PriceReport) -> Sheet {
    let rates = ["Input", "Read", "Write", "Output"].map(Column::number);
    let columns = [Column::text("Model"), Column::number("Tokens"), Column::number("Unpriced")]
        .into_iter()
        .chain(rates);
    let mut sheet = Sheet::new(columns.chain([Column::fixed("Per M"), Column::text("Source").optional()]));
    for used in &report.models {
        let card = used.current_card.as_ref();
        let rates = card.map_or_default(|card| card.rates);
        let counts = [used.known_tokens, used.unpriced_tokens].map(|count| Cell::Count(Some(count)));
        let rates = [rates.input, rates.cache_read, rates.cache_write, rates.output].map(rate);
        let origin = card.map_or_default(|card| [card.currency.to_string(), card.source.clone()]);
        sheet
            .push([used.title().into()].into_iter().chain(counts).chain(rates).chain(origin.map(Cell::from)));
    }
    sheet
}

pub fn used_records(report: &PriceReport) -> Sheet {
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
    let channel = card.channel.as_deref().map_or_default(|channel| format!(" on {channel}"));
    let doubt = if card.is_assumed { ", assumed" } else { "" };
    let hours = card.window.map_or_default(|window| format!(", {window} UTC"));
    format!("{tier}{channel}{hours}, in {} ({}){doubt}", card.currency, card.source)
}

fn card_table(cards: &[Card]) -> Sheet {
    let figures = ["Min input", "Input", "Read", "Write", "Long write", "Output"].map(Column::number);
    let mut sheet = Sheet::new(["From", "Until"].map(Column::fixed).into_iter().chain(figures));
    for card in cards {
        let dates = [card.from, card.until].map(|at| at.map_or_default(time).into());
        let rates = card.rates.to_array().into_iter().take(5).map(rate);
        sheet.push(
            dates.into_iter().chain([Cell::Number(output::grouped(card.min_input.into()))]).chain(rates),
        );
    }
    sheet
}

fn extras(card: &Card) -> Vec<String> {
    let fees = [("web", card.rates.web_search), ("file", card.rates.file_search)];
    let fees = fees.into_iter().filter_map(|(tool, fee)| Some(format!("{tool} search {} per 1,000", fee?)));
    fees.chain(card.regions.iter().map(|(region, factor)| format!("in {region} ×{factor}"))).collect()
}

fn rate(rate: Option<Rate>) -> Cell {
    Cell::Number(rate.map_or("-".to_owned(), |rate| rate.to_string()))
}

pub fn time(at: Instant) -> String {
    at.format(if at.time() == NaiveTime::MIN { "%F" } else { "%FT%RZ" }).to_string()
}
