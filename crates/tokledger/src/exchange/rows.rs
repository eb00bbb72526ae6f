//! Flat rows for a warehouse, as `docs/warehouse.md` describes them.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use chrono::{NaiveDate, NaiveTime, SecondsFormat};
use foldhash::HashMap;
use serde::Serialize;
use tokledger_core::{Amount, Context, Currency, Id, Instant, Rank, Stage, Usage};
use tokledger_store::{ContextKey, Depth, SessionKey, StoredSum, TimeRange};

use super::{Export, ExportFormat};
use crate::reader::Tariffs;
use crate::{Error, Reader, Result, spreadsheet};

/// A call, a sum of calls or a span.
struct Counted<'a> {
    kind: &'static str,
    id: Id,
    bounds: Option<(Instant, Instant)>,
    session: SessionKey,
    context: ContextKey,
    rank: Rank,
    calls: u64,
    request_input: Option<u64>,
    usage: &'a Usage,
}

#[derive(Default, Serialize)]
struct Row<'a> {
    id: String,
    kind: &'a str,
    revision: i64,
    exporter_id: &'a str,
    host_id: &'a str,
    host: Text<'a>,
    source_id: &'a str,
    agent: Text<'a>,
    day: Option<NaiveDate>,
    first_at: Option<String>,
    last_at: Option<String>,
    session: Text<'a>,
    parent_session: Text<'a>,
    provider: Text<'a>,
    model: Text<'a>,
    service_tier: Text<'a>,
    project: Text<'a>,
    branch: Text<'a>,
    purpose: &'a str,
    outcome: &'a str,
    channel: &'a str,
    is_final: bool,
    edition: u64,
    is_original: bool,
    calls: u64,
    known_tokens: u128,
    total_input: Option<u64>,
    uncached_input: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    cache_write_long: Option<u64>,
    output: Option<u64>,
    reasoning: Option<u64>,
    reference_cost: Option<Amount>,
    reference_currency: Option<Currency>,
    reported_cost: Option<Amount>,
    reported_currency: Option<Currency>,
}

type Text<'a> = Option<std::borrow::Cow<'a, str>>;

enum Sink<W: Write> {
    Json(BufWriter<W>),
    Csv(Box<csv::Writer<W>>),
}

impl<W: Write> Sink<W> {
    /// Starts with the header, which an export without rows needs too.
    fn csv(out: W) -> io::Result<Self> {
        let mut sample = csv::Writer::from_writer(Vec::new());
        sample.serialize(Row::default())?;
        let sample = sample.into_inner().map_err(csv::IntoInnerError::into_error)?;
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
        writer.write_byte_record(csv::Reader::from_reader(&sample[..]).byte_headers()?)?;
        Ok(Self::Csv(Box::new(writer)))
    }

    fn text<'a>(&self, text: Option<&'a str>) -> Text<'a> {
        text.map(|text| if matches!(self, Self::Csv(_)) { spreadsheet::text(text) } else { text.into() })
    }

    fn write(&mut self, row: &Row<'_>) -> io::Result<()> {
        match self {
            Self::Json(out) => serde_json::to_writer(&mut *out, row)
                .map_err(io::Error::from)
                .and_then(|()| out.write_all(b"\n")),
            Self::Csv(out) => out.serialize(row).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(cause) => cause,
                other => io::Error::other(format!("{other:?}")),
            }),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Json(out) => out.flush(),
            Self::Csv(out) => out.flush(),
        }
    }
}

impl Reader<'_> {
    pub(super) fn write_rows(&self, what: &Export, name: &Path, out: impl Write) -> Result<u64> {
        if let Some((since, until)) = what.since.zip(what.until).filter(|(since, until)| since > until) {
            return Err(Error::Query(format!("the range starts on {since}, after it ends on {until}")));
        }
        let start = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
        let range = TimeRange {
            since: what.since.map(start),
            until: what.until.and_then(|day| day.succ_opt()).map(start),
        };
        let mut sink = match what.format {
            ExportFormat::Csv => Sink::csv(out).map_err(Error::io(name))?,
            _ => Sink::Json(BufWriter::with_capacity(128 << 10, out)),
        };
        let mut sources = HashMap::default();
        for source in &self.stored_sources {
            sources.insert(
                source.key,
                (source, self.view.provenance(source, Depth::Aggregate, false)?.claim.revision),
            );
        }
        let (exporter_id, tariffs) = (self.view.host_uid()?, Tariffs::new(self.ledger.prices.clone()));
        let (mut priced, mut rows) = (HashMap::default(), 0);
        self.each_counted(range, |counted| {
            let Counted { kind, id, bounds, rank, calls, usage, .. } = counted;
            let (stored, session) =
                (self.view.context(counted.context)?, self.view.session(counted.session)?);
            let (context, (source, revision)): (&Context, _) = (&stored.context, sources[&stored.source]);
            let tariff = priced.entry(counted.context).or_insert_with(|| tariffs.of(&stored, Some(source)));
            let cost = tariff.quote(bounds.map(|(first, _)| first), counted.request_input, usage)?.cost;
            let [total_input, uncached_input, cache_read, cache_write, cache_write_long, output, reasoning] =
                usage.tokens.to_array();
            let time = |at: Instant| at.to_rfc3339_opts(SecondsFormat::Millis, true);
            let row = Row {
                id: id.to_string(),
                kind,
                revision,
                exporter_id: &exporter_id,
                host_id: &source.host_uid,
                host: sink.text(Some(&source.host_name)),
                source_id: &source.uid,
                agent: sink.text(Some(&source.agent)),
                day: bounds.map(|(_, last)| last.date_naive()),
                first_at: bounds.map(|(first, _)| time(first)),
                last_at: bounds.map(|(_, last)| time(last)),
                session: sink.text(session.name.as_deref()),
                parent_session: sink.text(session.parent.as_deref()),
                provider: sink.text(context.provider.as_deref()),
                model: sink.text(context.model.as_deref()),
                service_tier: sink.text(context.service_tier.as_deref()),
                project: sink.text(context.project.as_deref().filter(|_| what.projects)),
                branch: sink.text(context.branch.as_deref().filter(|_| what.projects)),
                purpose: context.purpose.label(),
                outcome: context.outcome.label(),
                channel: context.channel.label(),
                is_final: rank.stage == Stage::Final,
                edition: rank.edition,
                is_original: rank.is_original,
                calls,
                known_tokens: usage.tokens.known_tokens(),
                total_input,
                uncached_input,
                cache_read,
                cache_write,
                cache_write_long,
                output,
                reasoning,
                reference_cost: cost.map(|money| money.amount),
                reference_currency: cost.map(|money| money.currency),
                reported_cost: usage.reported_nanos.map(Amount::from_nanos),
                reported_currency: usage.reported_nanos.map(|_| context.currency.unwrap_or(Currency::USD)),
            };
            rows += 1;
            sink.write(&row).map_err(Error::io(name))
        })?;
        sink.flush().map_err(Error::io(name))?;
        Ok(rows)
    }

    /// Visits everything that counts and ends in a range of whole UTC days.
    fn each_counted(&self, range: TimeRange, mut visit: impl FnMut(Counted<'_>) -> Result<()>) -> Result<()> {
        self.view.sightings(range, |seen| {
            let tokledger_store::Sighting { id, at, session, context, rank, ref usage, is_counted, .. } =
                seen;
            let (bounds, request_input) = (Some((at, at)), Some(usage.tokens.known_input()));
            if is_counted {
                visit(Counted {
                    kind: "call",
                    id,
                    bounds,
                    session,
                    context,
                    rank,
                    calls: 1,
                    request_input,
                    usage,
                })
            } else {
                Ok(())
            }
        })?;
        let rank = Rank::FINAL;
        self.view.sums(range, |StoredSum { session, context, sum }| {
            let (id, request_input) =
                (sum.witness.text("sum"), sum.request_input(&self.view.context(context)?.bands));
            visit(Counted {
                kind: "sum",
                id,
                bounds: sum.bounds,
                session,
                context,
                rank,
                calls: sum.calls.unwrap_or(0),
                request_input,
                usage: &sum.usage,
            })
        })?;
        self.view.spans(range, |span| {
            let tokledger_store::StoredSpan { bounds, session, context, ref usage, .. } = span;
            if bounds.is_some_and(|(_, last)| !range.contains(last)) {
                return Ok(());
            }
            let stored = self.view.context(context)?;
            let names = [&stored.context.model, &stored.context.provider];
            let id = names
                .into_iter()
                .fold(span.origin.text("span"), |id, name| id.text(name.as_deref().unwrap_or_default()));
            let calls = span.calls.unwrap_or(0);
            let request_input = (calls == 1).then(|| usage.tokens.known_input());
            visit(Counted { kind: "span", id, bounds, session, context, rank, calls, request_input, usage })
        })
    }
}
