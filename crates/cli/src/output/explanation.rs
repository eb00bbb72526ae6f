//! An explanation as text, and its calls and spans as CSV.

use std::io;

use serde::Serialize;
use tokledger::core::{Context, Tokens, Zone};
use tokledger::pricing::Card;
use tokledger::{CallDetail, CostKind, Explanation, Instant, Money, Place, RateUse, SpanDetail};

use super::cell::UNKNOWN;
use super::report::cost;
use super::{Cell, Column, Sheet, counted, grouped, line};

pub fn print(explanation: &Explanation, zone: &Zone) -> io::Result<()> {
    let (totals, page) = (&explanation.totals, &explanation.calls);
    if totals.calls == 0
        && page.call_count == 0
        && explanation.spans.is_empty()
        && explanation.sources.is_empty()
    {
        super::note("No usage matches.");
        return Ok(());
    }
    line(format_args!(
        "{}, {}, {}",
        counted(totals.calls, "call"),
        counted(totals.known_tokens, "token"),
        cost(totals, CostKind::Reference)
    ))?;
    line(format_args!(
        "{} merged, {}",
        counted(page.duplicates_merged, "duplicate"),
        counted(page.conflicts, "conflict")
    ))?;
    let local = |at: Instant| zone.local(at).format("%F %T").to_string();
    section("Calls", &page.calls, |call| print_call(call, &local))?;
    if page.call_count > page.calls.len() as u64 {
        line(format_args!(
            "  … and {} more; --limit shows them",
            grouped((page.call_count - page.calls.len() as u64).into())
        ))?;
    }
    section("Sums that add to the calls", &explanation.spans, |span| print_span(span, &local))?;
    section("Rates, per million tokens or thousand tool uses", &explanation.rates, print_rate)?;
    section("Sources and their gaps", &explanation.sources, |source| {
        let verified = if source.verified { "" } else { ", unverified" };
        line(format_args!(
            "  {} ({}{verified}) {}",
            source.name,
            source.status.label(),
            source.root.as_deref().unwrap_or_default()
        ))?;
        source.gaps.split_inclusive(". ").try_for_each(|gap| line(format_args!("    {}", gap.trim_end())))?;
        source.diagnostics.iter().try_for_each(|found| line(format_args!("    {found}")))
    })
}

fn section<T>(title: &str, items: &[T], print: impl FnMut(&T) -> io::Result<()>) -> io::Result<()> {
    if !items.is_empty() {
        line("")?;
        line(title)?;
    }
    items.iter().try_for_each(print)
}

fn print_call(call: &CallDetail, local: &impl Fn(Instant) -> String) -> io::Result<()> {
    line(format_args!(
        "  {}  {}  {}  {}",
        call.id,
        local(call.at),
        subject(&call.context),
        exact(call.price.quote.cost)
    ))?;
    line(format_args!("    {}", counts(&call.tokens)))?;
    line(format_args!("    read at {}", place(&call.place)))?;
    call.duplicates.iter().try_for_each(|other| {
        let counts =
            if other.tokens == call.tokens { String::new() } else { format!(" ({})", counts(&other.tokens)) };
        line(format_args!("    {} at {}{counts}", name(&other.reason), place(&other.place)))
    })
}

fn print_span(span: &SpanDetail, local: &impl Fn(Instant) -> String) -> io::Result<()> {
    let when = span
        .first_at
        .zip(span.last_at)
        .map_or("undated".to_owned(), |(first, last)| format!("{} to {}", local(first), local(last)));
    let cost = if span.is_counted {
        exact(span.price.quote.cost)
    } else {
        "not counted: beyond the range".to_owned()
    };
    line(format_args!("  {when}  {}  {cost}", subject(&span.context)))?;
    for (label, tokens) in
        [("stated ", span.stated), ("covered", span.covered), ("excess ", Some(span.excess))]
    {
        tokens.iter().try_for_each(|tokens| line(format_args!("    {label} {}", counts(tokens))))?;
    }
    span.place.iter().try_for_each(|read_at| line(format_args!("    read at {}", place(read_at))))
}

fn print_rate(used: &RateUse) -> io::Result<()> {
    let model = used.model.as_deref().unwrap_or("unknown model");
    let Some(card) = &used.card else {
        let reason = used.unpriced.map_or_default(|reason| reason.to_string());
        return line(format_args!("  {model}: {} unpriced: {reason}", counted(used.known_tokens, "token")));
    };
    line(format_args!("  {model}: {}", describe(card)))?;
    for charge in &used.charges {
        let rate = charge.rate.map_or("no rate".to_owned(), |rate| rate.to_string());
        let amount = exact(charge.amount.map(|amount| Money { currency: card.currency, amount }));
        line(format_args!(
            "    {:<17}{:>15} × {rate} = {amount}",
            name(&charge.item),
            grouped(charge.count.into())
        ))?;
    }
    used.assumptions.iter().try_for_each(|assumption| line(format_args!("    assumed: {assumption}")))
}

fn describe(card: &Card) -> String {
    let facts = [
        Some(format!("card {} from {}", card.model, card.source)),
        card.service_tier.as_ref().map(|tier| format!("{tier} tier")),
        (card.min_input > 0).then(|| format!("for {} input tokens or more", grouped(card.min_input.into()))),
        card.from.map(|from| format!("since {}", from.date_naive())),
        card.until.map(|until| format!("before {}", until.date_naive())),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn subject(context: &Context) -> String {
    let remarks = [context.purpose.label(), context.outcome.label()]
        .into_iter()
        .filter(|label| !matches!(*label, "main" | "completed"));
    [context.model.as_deref().unwrap_or("unknown model")]
        .into_iter()
        .chain(remarks)
        .collect::<Vec<_>>()
        .join(", ")
}

fn counts(tokens: &Tokens) -> String {
    let [input, read, write, output] =
        [tokens.total_input, tokens.cache_read, tokens.cache_write, tokens.output]
            .map(|count| count.map_or(UNKNOWN.to_owned(), |count| grouped(count.into())));
    format!("input {input} (cache read {read}, write {write}), output {output}")
}

fn place(Place { file, position }: &Place) -> String {
    if position.line == 0 { file.clone() } else { format!("{file}:{}", position.line) }
}

fn exact(cost: Option<Money>) -> String {
    cost.map_or("unpriced".to_owned(), |Money { currency, amount }| format!("{amount} {currency}"))
}

/// An enum's name in JSON, as words.
fn name(value: &impl Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|name| Some(name.as_str()?.replace('_', " ")))
        .unwrap_or_default()
}

pub fn records(explanation: &Explanation) -> Sheet {
    let labels = [
        "kind",
        "id",
        "start",
        "end",
        "agent",
        "session",
        "model",
        "purpose",
        "file",
        "currency",
        "price_source",
    ];
    let numbers = [
        "line",
        "total_input",
        "uncached_input",
        "cache_read",
        "cache_write",
        "cache_write_long",
        "output",
        "reasoning",
        "reference_cost",
    ];
    let mut sheet = Sheet::new(labels.into_iter().chain(numbers).map(Column::text));
    let calls = explanation.calls.calls.iter().map(|call| {
        (
            ("call", &*call.id, [Some(call.at); 2], &call.agent),
            (&call.context, Some(&call.place), call.tokens, &call.price),
        )
    });
    let spans = explanation.spans.iter().filter(|span| span.is_counted);
    let spans = spans.map(|span| {
        (
            ("span", "", [span.first_at, span.last_at], &span.agent),
            (&span.context, span.place.as_ref(), span.excess, &span.price),
        )
    });
    for ((kind, id, times, agent), (context, place, tokens, price)) in calls.chain(spans) {
        let [start, end] = times.map(|at| at.map(|at| format!("{at:?}")));
        let (session, model, purpose) =
            (context.session.clone(), context.model.clone(), context.purpose.label().to_owned());
        let (currency, source) =
            price.card.as_ref().map(|card| (card.currency.to_string(), card.source.to_string())).unzip();
        let labels = [
            Some(kind.to_owned()),
            Some(id.to_owned()),
            start,
            end,
            Some(agent.clone()),
            session,
            model,
            Some(purpose),
            place.map(|place| place.file.clone()),
            currency,
            source,
        ];
        let counts = [place.map(|place| place.position.line)]
            .into_iter()
            .chain(tokens.to_array())
            .map(|count| Cell::Count(count.map(u128::from)));
        let cost = Cell::Number(price.quote.cost.map_or_default(|cost| cost.amount.to_string()));
        sheet.push(
            labels.map(|label| Cell::Text(label.unwrap_or_default())).into_iter().chain(counts).chain([cost]),
        );
    }
    sheet
}
