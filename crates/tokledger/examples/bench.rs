//! Times the library on a made-up year of 20 agents and 50 models, beside a plain `GROUP BY` over the calls.
//!
//! `cargo run --release -p tokledger --example bench -- CALLS`. The calls come from adapters that invent them,
//! so the import's time is that of the ledger alone, without any parsing.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use tokledger::adapters::{Listing, Reading, Stop};
use tokledger::core::{Call, Context, Id, Tokens, from_epoch_millis};
use tokledger::{Adapter, Agent, Dimension, Environment, Filter, Grouping, Ledger, Options, Page, Query};

const AGENTS: u64 = 20;
const CALLS_A_FILE: u64 = 10_000;
const CALLS_A_SESSION: u64 = 100;
const YEAR_START_MS: u64 = 1_767_225_600_000;
const YEAR_MS: u64 = 364 * 86_400_000;
const MODELS: [&str; 10] = [
    "claude-sonnet-4-5",
    "claude-sonnet-4-6",
    "claude-opus-4-5",
    "claude-opus-4-6",
    "claude-haiku-4-5",
    "gpt-5",
    "gpt-5.2",
    "gpt-5-mini",
    "gemini-2.5-pro",
    "gemini-2.5-flash",
];
/// Five spellings of each model make 50.
const ROUTES: [&str; 5] = ["", "openrouter/", "azure/", "vertex_ai/", "gateway/"];

struct Invented(Agent);

impl Adapter for Invented {
    fn agent(&self) -> &Agent {
        &self.0
    }

    fn roots(&self, environment: &Environment) -> Vec<PathBuf> {
        vec![environment.home.join(self.0.id)]
    }

    fn list(&self, root: &Path, listing: &mut Listing) {
        listing.walk(root, |_| true);
    }

    fn read(&self, reading: &mut Reading<'_>) -> Result<(), Stop> {
        let file = Id::of(&std::fs::read_to_string(&reading.file.path)?);
        for session in (0..CALLS_A_FILE / CALLS_A_SESSION).map(|index| file.number(index)) {
            let pick = |what: &str, below: u64| session.text(what).0.cast_unsigned() % below;
            let context = reading.share(&Context {
                session: Some(session.to_string()),
                model: Some([ROUTES[pick("route", 5) as usize], MODELS[pick("model", 10) as usize]].concat()),
                project: Some(format!("/projects/{}", pick("project", 8))),
                ..Context::default()
            });
            for index in 0..CALLS_A_SESSION {
                let at = from_epoch_millis(
                    (YEAR_START_MS + pick("start", YEAR_MS) + index * 14_000).cast_signed(),
                )?;
                let tokens =
                    Tokens::with_uncached_input(Some(index + 1), Some(9000 + index * 1600), Some(index * 50));
                reading.call(Call::new(
                    session.number(index),
                    at,
                    context.clone(),
                    tokens.output(Some(20 + index * 20)),
                ))?;
            }
            if reading.is_full() {
                reading.checkpoint()?;
            }
        }
        Ok(())
    }
}

/// Prints and returns the median of some runs, in milliseconds.
fn time<T, E: Error>(name: &str, runs: usize, mut work: impl FnMut() -> Result<T, E>) -> Result<f64, E> {
    let run = |_| {
        let started = Instant::now();
        work().map(|_| started.elapsed().as_secs_f64() * 1000.0)
    };
    let mut millis = (0..runs).map(run).collect::<Result<Vec<_>, _>>()?;
    millis.sort_by(f64::total_cmp);
    println!("| {name} | {:.1} ms |", millis[runs / 2]);
    Ok(millis[runs / 2])
}

fn main() -> Result<(), Box<dyn Error>> {
    let calls: u64 = std::env::args().nth(1).map_or(Ok(1_000_000), |calls| calls.parse())?;
    let home = tempfile::tempdir()?;
    let mut options = Options::new(Environment::with_home(home.path())).folder(home.path());
    for agent in 0..AGENTS {
        let id = format!("agent{agent}").leak();
        std::fs::create_dir(home.path().join(&*id))?;
        options = options.adapter(Invented(Agent::new(id, id)));
    }
    for file in 0..calls.div_ceil(CALLS_A_FILE) {
        std::fs::write(home.path().join(format!("agent{}/{file}", file % AGENTS)), file.to_string())?;
    }
    let ledger = Ledger::open(options)?;
    time("first collection", 1, || ledger.collect())?;
    println!("| ledger | {} bytes a call |", ledger.paths().ledger().metadata()?.len() / calls);
    if let Some(peak) = std::fs::read_to_string("/proc/self/status")
        .unwrap_or_default()
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
    {
        println!("| peak memory so far | {} |", peak.trim());
    }
    time("collection with nothing new", 5, || ledger.collect())?;

    let database = rusqlite::Connection::open(ledger.paths().ledger())?;
    let plain = time("plain GROUP BY day", 3, || {
        let sql = "SELECT date(at / 1000, 'unixepoch'), count(*), count(DISTINCT session), sum(total_input), sum(cache_read),
                          sum(cache_write), sum(output)
                   FROM sightings JOIN runs ON runs.id = run WHERE is_counted GROUP BY 1";
        database.prepare(sql)?.query_map([], |_| Ok(()))?.collect::<Result<Vec<_>, _>>()
    })?;
    let one = |name: &str| vec![name.to_owned()];
    let filtered = |filter| Query { filter, ..Query::default() };
    for (name, query) in [
        ("daily", Query::default()),
        ("daily in Asia/Kathmandu", Query { timezone: Some("Asia/Kathmandu".into()), ..Query::default() }),
        ("daily of one agent", filtered(Filter { agents: one("agent3"), ..Filter::default() })),
        ("daily of some models", filtered(Filter { models: one("*opus*"), ..Filter::default() })),
        ("monthly by model", Query { by: vec![Dimension::Model], ..Query::new(Grouping::Month) }),
        ("sessions", Query::new(Grouping::Session)),
    ] {
        println!("|   times faster | {:.0} |", plain / time(name, 5, || ledger.report(&query))?);
    }
    let day =
        Query { since: "2026-06-01".parse().ok(), until: "2026-06-01".parse().ok(), ..Query::default() };
    time("explain a day", 5, || ledger.read(|reader| reader.explain(&day, Page::default())))?;
    time("blocks", 3, || ledger.read(|reader| reader.blocks(&Query::default())))?;
    time("daily with percentiles", 1, || ledger.report(&Query { percentiles: true, ..Query::default() }))?;
    Ok(())
}
