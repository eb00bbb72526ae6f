//! The flags that choose usage.

use anyhow::{Context, Result};
use chrono::NaiveDate;
use tokledger::{Filter, Ledger, Query, dates};

#[derive(clap::Args)]
#[command(next_help_heading = "Which usage")]
pub struct Selection {
    /// From this day on: 2026-03-01, 20260301, 2026-03, today, yesterday, or the last 7d, 2w, 3m
    #[arg(short, long, value_name = "DATE")]
    since: Option<String>,
    /// Up to and including this day
    #[arg(short, long, value_name = "DATE")]
    until: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

/// A [`Selection`] without dates.
#[derive(clap::Args)]
#[command(next_help_heading = "Which usage")]
pub struct Filters {
    /// Divide days in this IANA zone instead of your own
    #[arg(short = 'z', long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Only these agents; `sources --all` lists their ids
    #[arg(short, long, value_name = "ID", value_delimiter = ',')]
    agent: Vec<String>,
    /// Only these models; * stands for any text
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    model: Vec<String>,
    /// Only this project, by its path or its last parts
    #[arg(short, long, value_name = "PATH")]
    project: Vec<String>,
    /// Only these providers
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    provider: Vec<String>,
    /// Only this branch
    #[arg(long, value_name = "NAME")]
    branch: Vec<String>,
    /// Only these sessions, by their ids or the starts of them
    #[arg(long, visible_alias = "id", value_name = "ID", value_delimiter = ',')]
    session: Vec<String>,
    /// Only this source, by its label, folder or id
    #[arg(long, value_name = "NAME")]
    source: Vec<String>,
    /// Only these machines, by name or id
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    host: Vec<String>,
    /// Count subagents as the session that started them
    #[arg(long)]
    fold_subagents: bool,
}

/// The first and the last day that `--since` and `--until` name.
pub fn range(
    since: Option<&str>,
    until: Option<&str>,
    today: NaiveDate,
) -> Result<(Option<NaiveDate>, Option<NaiveDate>)> {
    let days = |text: Option<&str>, flag: &'static str| {
        text.map(|text| dates::parse(text, today)).transpose().context(flag)
    };
    // "--until 7d" reads as "until a week ago", so a stretch that ends today ends at its start here.
    let is_recent = until.is_some_and(|text| text.trim().ends_with(char::is_alphabetic));
    let last = days(until, "--until")?.map(|days| if is_recent { *days.start() } else { *days.end() });
    Ok((days(since, "--since")?.map(|days| *days.start()), last))
}

impl Selection {
    pub fn query(&self, ledger: &Ledger) -> Result<Query> {
        let query = self.filters.query(ledger)?;
        let today = ledger.today(query.timezone.as_deref())?;
        let (since, until) = range(self.since.as_deref(), self.until.as_deref(), today)?;
        Ok(Query { since, until, ..query })
    }
}

impl Filters {
    /// Checks the zone now, so that a typo does not wait for an import.
    pub fn query(&self, ledger: &Ledger) -> Result<Query> {
        ledger.calendar(self.timezone.as_deref())?;
        let project = |typed: &String| match typed.as_str() {
            "." => Ok(std::env::current_dir()?.to_string_lossy().into_owned()),
            _ => Ok(ledger.environment().expand(typed).to_string_lossy().into_owned()),
        };
        let filter = Filter {
            agents: self.agent.clone(),
            models: self.model.clone(),
            providers: self.provider.clone(),
            projects: self.project.iter().map(project).collect::<Result<_>>()?,
            branches: self.branch.clone(),
            sessions: self.session.clone(),
            sources: self.source.clone(),
            hosts: self.host.clone(),
            ..Filter::default()
        };
        Ok(Query {
            timezone: self.timezone.clone(),
            filter,
            fold_subagents: self.fold_subagents,
            ..Query::default()
        })
    }
}
