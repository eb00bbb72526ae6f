use std::num::NonZeroU32;
use std::process::ExitCode;

use anyhow::Result;
use tokledger::{Ledger, Loss, Retention, WeekStart};

use super::confirm::{Confirmation, Outcome};
use crate::app;
use crate::output::{self, compact, counted, note};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Keep single calls for this many local days, today included, or `unlimited`; totals stay
    #[arg(long, value_name = "DAYS", value_parser = limit)]
    details: Option<Limit>,
    /// Keep anything at all for this many local days, or `unlimited`
    #[arg(long, value_name = "DAYS", value_parser = limit)]
    summaries: Option<Limit>,
    #[command(flatten)]
    confirmation: Confirmation,
    /// Print JSON
    #[arg(short, long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Delete the projects, branches and log paths collected so far; usage stays
    ForgetProjects(Confirmation),
    /// Show which history regroups exactly in another zone or with another week start
    Regroup {
        /// An IANA zone
        #[arg(short = 'z', long, value_name = "ZONE")]
        timezone: Option<String>,
        /// The first day of a week
        #[arg(long, value_name = "DAY")]
        week_start: Option<WeekStart>,
    },
}

#[derive(Clone, Copy)]
struct Limit(Option<NonZeroU32>);

fn limit(text: &str) -> Result<Limit, &'static str> {
    let text = text.trim().to_lowercase();
    if text == "unlimited" {
        return Ok(Limit(None));
    }
    let days = text.trim_end_matches("days").trim_end_matches('d').trim().parse();
    days.map(|days| Limit(Some(days))).map_err(|_| "give a number of days from 1, or `unlimited`")
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        match &self.command {
            Some(Command::ForgetProjects(confirmation)) => forget_projects(&ledger, confirmation, self.json),
            Some(Command::Regroup { timezone, week_start }) => {
                regroup(&ledger, timezone.as_deref(), *week_start, self.json)
            }
            None => self.set_limits(&ledger),
        }
    }

    fn set_limits(&self, ledger: &Ledger) -> Result<ExitCode> {
        let now = ledger.retention()?;
        if self.details.or(self.summaries).is_none() {
            if self.json { output::json(&now) } else { output::line(in_words(now)) }?;
            return Ok(ExitCode::SUCCESS);
        }
        let retention = Retention {
            details_days: self.details.map_or(now.details_days, |limit| limit.0),
            summaries_days: self.summaries.map_or(now.summaries_days, |limit| limit.0),
        };
        let mut effect = ledger.preview_retention(retention)?;
        for (since, what, loss) in [
            (effect.details_since, "Single calls", ("Kept only as sums", effect.details)),
            (effect.summaries_since, "Totals", ("Deleted for good", effect.summaries)),
        ] {
            if let Some(since) = since {
                note(format_args!(
                    "{what} are kept from {since} ({}). {}: {}.",
                    effect.timezone,
                    loss.0,
                    amount(&loss.1)
                ));
            }
        }
        let is_unlimited = retention == Retention::default();
        if !is_unlimited {
            note(format_args!(
                "Each new day deletes another, also from {}. The agents' logs are not touched.",
                counted(effect.backups, "backup")
            ));
        }
        let is_applied = self.confirmation.ask_unless(is_unlimited, "Set these limits?")?;
        if is_applied {
            effect = ledger.set_retention(retention, None)?;
        }
        Outcome { is_applied, effect }.print(self.json, in_words(retention))
    }
}

fn in_words(retention: Retention) -> String {
    let [details, summaries] =
        [retention.details_days.or(retention.summaries_days), retention.summaries_days].map(|days| {
            days.map_or("without limit".to_owned(), |days| format!("for {}", counted(days.get(), "day")))
        });
    format!("Single calls are kept {details}, and summaries {summaries}.")
}

fn amount(loss: &Loss) -> String {
    let Some((first, last)) = loss.first_day.zip(loss.last_day) else { return "nothing".to_owned() };
    format!("{} and {} tokens, {first} to {last}", counted(loss.calls, "call"), compact(loss.known_tokens))
}

fn forget_projects(ledger: &Ledger, confirmation: &Confirmation, as_json: bool) -> Result<ExitCode> {
    let mut effect = ledger.preview_forget_projects()?;
    let (projects, backups) = (counted(effect.projects, "project path"), counted(effect.backups, "backup"));
    note(format_args!(
        "This deletes {projects}, their branches and the paths of logs from the ledger and {backups}."
    ));
    if ledger.settings().privacy.projects {
        note(
            "New usage still gets its project; `projects = false` under [privacy] in config.toml stops that.",
        );
    }
    let is_applied = confirmation.ask("Delete them for good?")?;
    if is_applied {
        effect = ledger.forget_projects()?;
    }
    Outcome { is_applied, effect }.print(as_json, "The projects are deleted.")
}

fn regroup(
    ledger: &Ledger,
    timezone: Option<&str>,
    week_start: Option<WeekStart>,
    as_json: bool,
) -> Result<ExitCode> {
    let regrouping = ledger.preview_regrouping(timezone, week_start)?;
    if as_json {
        output::json(&regrouping)?;
        return Ok(ExitCode::SUCCESS);
    }
    output::line(format_args!(
        "Regroups exactly in {}: {}.",
        regrouping.timezone,
        amount(&regrouping.exact)
    ))?;
    for (period, stretches) in [("day", &regrouping.apart_from_days), ("week", &regrouping.apart_from_weeks)]
    {
        for stretch in stretches {
            output::line(format_args!(
                "In sums that fit no single {period}, and are shown apart: {}.",
                amount(stretch)
            ))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
