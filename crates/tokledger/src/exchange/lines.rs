//! The lines of a package, as `docs/exchange.md` describes them.

use std::io::{self, Write};
use std::sync::Arc;

use chrono::Datelike;
use serde::{Deserialize, Serialize};
use tokledger_core::{
    Call, Context, Covers, Id, Instant, LimitReading, Position, QUARTER_HOUR_MS, Rank, Record, Snapshot,
    Stage, Tokens, Usage,
};
use tokledger_store::{Claim, Item, Provenance, Sum};

const MAX_SOURCES: usize = 10_000;
const MAX_NAME_BYTES: usize = 256;

type Measures = [Option<u64>; Usage::MEASURES];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Line {
    Source(Box<Source>),
    /// The version of the parser, and the context of the lines that follow.
    Context(u32, Arc<Context>),
    /// Id, link, time, is final, edition, is original, line, offset and measures.
    Call(i64, Option<i64>, i64, bool, u64, bool, u64, u64, Measures),
    Snapshot(Box<Snapshot>),
    Limit(LimitReading),
    Sum(SumLine),
    Span(SumLine),
}

/// Witness, first and last time, least and most input, calls and measures.
type SumLine = (i64, Option<i64>, Option<i64>, u64, u64, Option<u64>, Measures);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    host_id: String,
    host_name: String,
    id: String,
    serial: u32,
    agent: String,
    root: Option<String>,
    label: Option<String>,
    revision: i64,
    has_projects: bool,
    has_calls: bool,
    since: Option<i64>,
    calls_since: Option<i64>,
}

/// Writes sources, each followed by its items.
pub struct LineWriter<W> {
    pub out: W,
    has_projects: bool,
    context: Option<(u32, Arc<Context>)>,
}

impl<W: Write> LineWriter<W> {
    pub fn new(out: W, has_projects: bool) -> Self {
        Self { out, has_projects, context: None }
    }

    pub fn source(&mut self, from: &Provenance) -> io::Result<()> {
        let Provenance { host_id, host_name, source_id: id, serial, agent, root, label, claim } =
            from.clone();
        let Claim { revision, since_ms, calls_since_ms, has_projects } = claim;
        let [since, calls_since] =
            [since_ms, calls_since_ms].map(|at| Some(at).filter(|at| ![i64::MIN, i64::MAX].contains(at)));
        let (serial, has_calls) = (serial as u32, calls_since_ms < i64::MAX);
        self.context = None;
        let source = Source {
            host_id,
            host_name,
            id,
            serial,
            agent,
            root,
            label,
            revision,
            has_projects,
            has_calls,
            since,
            calls_since,
        };
        self.write(&Line::Source(Box::new(source)))
    }

    pub fn item(&mut self, parser: u32, item: Item) -> io::Result<()> {
        let sum_line = |Sum { bounds, witness, inputs, calls, usage }| {
            let (first, last) =
                bounds.map(|(a, b): (Instant, Instant)| (a.timestamp_millis(), b.timestamp_millis())).unzip();
            (witness.0, first, last, inputs.0, inputs.1, calls, usage.to_array())
        };
        let (context, line) = match item {
            Item::Sum(context, sum) => (context, Line::Sum(sum_line(sum))),
            Item::Span(context, sum) => (context, Line::Span(sum_line(sum))),
            Item::Record(Record::Call(Call { id, link, at, context, usage, rank, position })) => {
                let (link, at, is_final) =
                    (link.map(|link| link.0), at.timestamp_millis(), rank.stage == Stage::Final);
                let Position { line, offset_bytes } = position;
                (
                    context,
                    Line::Call(
                        id.0,
                        link,
                        at,
                        is_final,
                        rank.edition,
                        rank.is_original,
                        line,
                        offset_bytes,
                        usage.to_array(),
                    ),
                )
            }
            Item::Record(Record::Snapshot(mut snapshot)) => {
                (std::mem::take(&mut snapshot.context), Line::Snapshot(snapshot))
            }
            Item::Record(Record::Limit(reading)) => return self.write(&Line::Limit(reading)),
            Item::Record(Record::Retraction { .. }) => return Ok(()),
        };
        if self
            .context
            .as_ref()
            .is_none_or(|(known_parser, known)| *known_parser != parser || *known != context)
        {
            let shown = match self.has_projects {
                true => Arc::clone(&context),
                false => Arc::new(Context { project: None, branch: None, ..Context::clone(&context) }),
            };
            self.write(&Line::Context(parser, shown))?;
            self.context = Some((parser, context));
        }
        self.write(&line)
    }

    fn write(&mut self, line: &Line) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, line)?;
        self.out.write_all(b"\n")
    }
}

/// What a line says.
#[expect(
    clippy::large_enum_variant,
    reason = "nearly all are items, and a box would cost an allocation each"
)]
pub enum Entry {
    Source(Box<Provenance>),
    Item(u32, Item),
}

/// Decodes lines, and refuses any that no ledger could have written.
#[derive(Default)]
pub struct LineReader {
    sources: foldhash::HashSet<String>,
    context: Option<(u32, Arc<Context>)>,
}

impl LineReader {
    /// The error never repeats text from the line.
    pub fn read(&mut self, line: &[u8]) -> Result<Option<Entry>, String> {
        let line = serde_json::from_slice(line)
            .map_err(|error| format!("it is not a line of this format, at column {}", error.column()))?;
        ensure(matches!(line, Line::Source(_)) || !self.sources.is_empty(), "it comes before any source")?;
        let context = || self.context.clone().ok_or("it comes before any context");
        let (parser, item) = match line {
            Line::Source(source) => return self.source(*source).map(Some),
            Line::Context(parser, context) => {
                ensure(context.is_within_limits(), "an identifier is too long")?;
                self.context = Some((parser, context));
                return Ok(None);
            }
            Line::Call(id, link, at, is_final, edition, is_original, line, offset_bytes, measures) => {
                let ((parser, context), usage) = (context()?, Usage::from_array(measures));
                usage.validate().map_err(|fault| fault.to_string())?;
                let rank = Rank {
                    stage: if is_final { Stage::Final } else { Stage::Partial },
                    edition,
                    is_original,
                };
                let (position, at) = (Position { line, offset_bytes }, instant(at)?);
                (
                    parser,
                    Item::Record(Record::Call(Call {
                        id: Id(id),
                        link: link.map(Id),
                        at,
                        context,
                        usage,
                        rank,
                        position,
                    })),
                )
            }
            Line::Snapshot(snapshot) => {
                let (parser, context) = context()?;
                check_snapshot(&snapshot)?;
                (parser, Item::Record(Record::Snapshot(Box::new(Snapshot { context, ..*snapshot }))))
            }
            Line::Limit(reading) => {
                ensure(reading.name.len() <= Context::MAX_TEXT_BYTES, "an identifier is too long")?;
                check_times([Some(reading.at), reading.resets_at])?;
                (0, Item::Record(Record::Limit(reading)))
            }
            Line::Sum(line) => {
                let ((parser, context), sum) = (context()?, sum(line)?);
                sum.usage.validate().map_err(|fault| fault.to_string())?;
                let quarter = |at: Instant| at.timestamp_millis().div_euclid(QUARTER_HOUR_MS);
                let is_whole = sum.calls.is_some()
                    && sum.bounds.is_some_and(|(first, last)| quarter(first) == quarter(last));
                ensure(is_whole, "a sum needs a number of calls, and times in one quarter hour")?;
                (parser, Item::Sum(context, sum))
            }
            Line::Span(line) => context()
                .map_err(String::from)
                .and_then(|(parser, context)| Ok((parser, Item::Span(context, sum(line)?))))?,
        };
        Ok(Some(Entry::Item(parser, item)))
    }

    fn source(&mut self, source: Source) -> Result<Entry, String> {
        let Source {
            host_id,
            host_name,
            id,
            serial,
            agent,
            root,
            label,
            revision,
            has_projects,
            has_calls,
            since,
            calls_since,
        } = source;
        let is_id =
            |id: &str| id.len() == 32 && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        ensure(is_id(&host_id) && is_id(&id), "an id is not 32 hexadecimal digits")?;
        ensure(is_agent_name(&agent), "an agent's id has other characters than letters, digits and `-_.+`")?;
        let is_plain = |text: &str, max_bytes| text.len() <= max_bytes && !text.contains(char::is_control);
        let has_plain_names = is_plain(&host_name, MAX_NAME_BYTES)
            && [&label, &root].into_iter().flatten().all(|text| is_plain(text, Context::MAX_TEXT_BYTES));
        ensure(has_plain_names, "a name or path is too long or has control characters")?;
        ensure((0..1 << 62).contains(&revision), "a revision is out of range")?;
        ensure(self.sources.len() < MAX_SOURCES, "there are more than 10,000 sources")?;
        ensure(self.sources.insert(id.clone()), "a source is given twice")?;
        since.into_iter().chain(calls_since).try_for_each(|at| instant(at).map(drop))?;
        self.context = None;
        let since_ms = since.unwrap_or(i64::MIN);
        let calls_since_ms = if has_calls { calls_since.unwrap_or(since_ms).max(since_ms) } else { i64::MAX };
        let claim = Claim { revision, since_ms, calls_since_ms, has_projects };
        Ok(Entry::Source(Box::new(Provenance {
            host_id,
            host_name,
            source_id: id,
            serial: serial.into(),
            agent,
            root,
            label,
            claim,
        })))
    }
}

pub fn is_agent_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.+".contains(letter))
}

fn ensure(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    holds.ok_or(fault)
}

fn instant(millis: i64) -> Result<Instant, &'static str> {
    Instant::from_timestamp_millis(millis)
        .filter(|at| (1970..9000).contains(&at.year()))
        .ok_or("a time is out of range")
}

fn check_times<const N: usize>(times: [Option<Instant>; N]) -> Result<(), &'static str> {
    times.into_iter().flatten().try_for_each(|at| instant(at.timestamp_millis()).map(drop))
}

fn check_snapshot(snapshot: &Snapshot) -> Result<(), String> {
    let (since, until) = match snapshot.covers {
        Covers::Session { until, .. } => (None, until),
        Covers::Summary { since, until, .. } => (since, until),
        Covers::Nothing | Covers::Process { .. } => (None, None),
    };
    check_times([snapshot.from, snapshot.to, since, until])?;
    for part in &snapshot.parts {
        part.usage.validate().map_err(|fault| fault.to_string())?;
        ensure(part.calls <= Some(Tokens::MAX_COUNT), "a count is too large")?;
        ensure(
            [&part.model, &part.provider]
                .into_iter()
                .flatten()
                .all(|name| name.len() <= Context::MAX_TEXT_BYTES),
            "an identifier is too long",
        )?;
    }
    Ok(())
}

fn sum((witness, first, last, least, most, calls, measures): SumLine) -> Result<Sum, &'static str> {
    ensure(
        measures
            .into_iter()
            .chain([calls, Some(least), Some(most)])
            .all(|count| count <= Some(Tokens::MAX_COUNT)),
        "a count is too large",
    )?;
    ensure(
        first.is_some() == last.is_some() && first <= last && least <= most,
        "a range ends before it starts",
    )?;
    let bounds = first.map(instant).transpose()?.zip(last.map(instant).transpose()?);
    Ok(Sum { bounds, witness: Id(witness), inputs: (least, most), calls, usage: Usage::from_array(measures) })
}
