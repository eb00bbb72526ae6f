//! What a reader of a table needs to know besides its figures.

use tokledger::core::Severity;
use tokledger::{CostKind, Figures, Ledger, Report, Source, SourceStatus};

use super::report::cost;
use super::{compact, counted, grouped, money, note};

/// How many diagnostics of a source are shown under a report.
const SHOWN_DIAGNOSTICS: usize = 3;

pub fn on_report(report: &Report) {
    let totals = &report.totals;
    if report.rows.is_empty() && report.spans.is_empty() {
        if !report.sources.is_empty() {
            note("No usage matches.");
        }
    } else {
        on_figures(totals, report.at_todays_prices);
    }
    if report.rows.iter().any(|row| row.is_partial) {
        note("* The period is not over, or the range cuts it.");
    }
    if report.spans.iter().any(|span| span.period.is_some()) {
        note("→ Known only as a sum that starts in this period and ends in a later one.");
    }
    let apart = [
        (&report.straddling, "in sums that reach beyond the range"),
        (&report.declined, "in attempts that a model declined"),
    ];
    for (figures, place) in apart {
        figures.iter().for_each(|figures| {
            note(format_args!("Not counted: {} tokens {place}.", compact(figures.known_tokens)))
        });
    }
}

fn on_figures(totals: &Figures, at_todays_prices: bool) {
    let mut summary = vec![counted(totals.sessions, "session"), counted(totals.active_days, "active day")];
    summary.extend(totals.cache_savings.iter().map(|saved| format!("caching saved {}", money(*saved))));
    note(summary.join(" · "));
    if let Some(sizes) = totals.tokens_per_call {
        let [p50, p95, p99] = [sizes.p50, sizes.p95, sizes.p99].map(|size| grouped(size.into()));
        note(format_args!(
            "Tokens a call: P50 {p50}, P95 {p95}, P99 {p99}, of {}.",
            counted(sizes.sample_size, "call")
        ));
    }
    let when = if at_todays_prices { "today's API list prices" } else { "API list prices" };
    note(format_args!("Cost is at {when}, not a bill. Some calls never reach the logs."));
    if totals.reference_cost().any(|cost| cost.is_assumed) {
        note("Some of it rests on assumptions; `tokledger explain` names them.");
    }
    for (kind, meaning) in
        [(CostKind::Estimate, "On your declared channels"), (CostKind::Reported, "As reported by the agents")]
    {
        if totals.costs(kind).next().is_some() {
            note(format_args!("{meaning}: {}", cost(totals, kind)));
        }
    }
    if totals.total_tokens.is_none() {
        note("Some records lack their input or output, so the tokens are a lower bound.");
    }
    for (tokens, flaw) in [
        (totals.unpriced_tokens, "have no price; `tokledger prices` lists their models"),
        (totals.unverified_tokens, "come from agent versions that are unverified"),
        (totals.inexact_tokens, "may be the agent's estimates or a lower bound"),
        (totals.legacy_tokens, "come from imported legacy summaries"),
    ] {
        if tokens > 0 {
            note(format_args!("{} tokens {flaw}.", compact(tokens)));
        }
    }
}

/// Says which sources could not be read in full, and why.
pub fn on_sources(ledger: &Ledger, sources: &[Source]) {
    on_no_sources(ledger, sources);
    for source in sources.iter().filter(|source| source.status.is_faulty()) {
        let outcome =
            if source.status == SourceStatus::Failed { "could not be read" } else { "was read only in part" };
        note(format_args!("warning: {} {outcome}; `tokledger check` has the details", source.name));
        let faults = source.diagnostics.iter().filter(|found| found.code.severity > Severity::Note);
        faults.take(SHOWN_DIAGNOSTICS).for_each(|found| note(format_args!("  {found}")));
    }
}

pub fn on_no_sources(ledger: &Ledger, sources: &[Source]) {
    if sources.is_empty() {
        note(format_args!("No agent's logs were found under {}.", ledger.environment().home.display()));
        note("`tokledger sources --all` lists the agents that can be read. If yours keeps");
        note(format_args!("its logs elsewhere, add its folder to {}:", ledger.paths().settings().display()));
        ["  [[sources.roots]]", "  agent = \"claude\"", "  path = \"/path/to/.claude\""]
            .into_iter()
            .for_each(note);
    }
}
