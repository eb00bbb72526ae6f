//! The checks themselves. [`Check`] says what each promises.

use super::damage::{self, DAMAGES};
use super::trial::{Fixture, Trial, contents};
use super::{Check, Failures, Outcome, require};
use crate::{Collect, Figures, Report};

/// A fixture with more files than this gets several at a time, which keeps the checks quick.
const MAX_ARRIVALS: usize = 6;
/// How often growing files are caught unfinished.
const GROWTH_STEPS: usize = 4;

pub fn run_all(fixture: &Fixture<'_>, failures: &mut Failures) {
    let first_reading = || {
        let trial = fixture.trial()?;
        trial.write_all()?;
        trial.collect()?;
        Ok((trial.report()?, trial))
    };
    let Some((whole, mut trial)) = failures.run(Check::Whole, first_reading) else { return };
    failures
        .run(Check::Whole, || fixture.expected.compare(&whole).and_then(|()| labels(fixture, &whole.totals)));
    failures.run(Check::Private, || trial.check_privacy(&whole));
    failures.run(Check::Untouched, || {
        require(contents(&trial.home)? == fixture.files, "the agent's files changed")
    });
    failures.run(Check::Repeated, || repeated(&trial, &whole));
    // Each of these is compared with what the ledger said before it, so that one fault is one failure.
    failures.run(Check::Durable, || durable(&trial));
    failures.run(Check::Copied, || {
        trial.write_all()?;
        let before = trial.report()?;
        trial.add_copy()?;
        collects_to(&trial, &before)
    });
    failures.run(Check::Incremental, || incremental(fixture, &whole));
    for is_reversed in [false, true] {
        failures.run(Check::Reordered, || reordered(fixture, is_reversed, &whole));
    }
    for damage in DAMAGES {
        failures.run(Check::Damaged, || {
            damaged(fixture, damage, &whole).map_err(|error| format!("{}: {error}", damage.name).into())
        });
    }
}

fn labels(fixture: &Fixture<'_>, totals: &Figures) -> Outcome {
    let agent = fixture.adapter.agent();
    if agent.verifies(fixture.expected.version.as_deref()) {
        return require(totals.unverified_tokens == 0, "a verified release is labelled as unverified");
    }
    let is_own = totals.agents.iter().all(|id| id == agent.id);
    let is_labelled = !agent.verified_versions.is_empty() || totals.unverified_tokens == totals.known_tokens;
    require(is_labelled || !is_own, "an unverified agent's usage is labelled as verified")
}

fn repeated(trial: &Trial<'_>, whole: &Report) -> Outcome {
    require(trial.collect()?.files_read == 0, "unchanged files were read again")?;
    trial.collect_with(Collect { rescan: true, ..Collect::default() })?;
    same_totals(&trial.report()?, whole)
}

fn durable(trial: &Trial<'_>) -> Outcome {
    let before = trial.report()?;
    trial.logs().into_iter().try_for_each(|(path, content)| trial.write(path, &damage::noise(content)))?;
    collects_to(trial, &before).map_err(|error| format!("overwritten: {error}"))?;
    std::fs::remove_dir_all(&trial.home)?;
    Ok(collects_to(trial, &before).map_err(|error| format!("deleted: {error}"))?)
}

fn incremental(fixture: &Fixture<'_>, whole: &Report) -> Outcome {
    let trial = fixture.trial()?;
    trial.write_all()?;
    for step in 1..=GROWTH_STEPS {
        for (path, content) in trial.logs() {
            trial.write(path, &content[..content.len() * step / (GROWTH_STEPS + 1)])?;
        }
        trial.collect()?;
    }
    trial.write_all()?;
    collects_to(&trial, whole)
}

fn reordered(fixture: &Fixture<'_>, is_reversed: bool, whole: &Report) -> Outcome {
    let mut files: Vec<_> = fixture.files.iter().collect();
    if is_reversed {
        files.reverse();
    }
    let trial = fixture.trial()?;
    for arrival in files.chunks(files.len().div_ceil(MAX_ARRIVALS).max(1)) {
        arrival.iter().try_for_each(|(path, content)| trial.write(path, content))?;
        trial.collect()?;
    }
    let order = if is_reversed { "last file first" } else { "first file first" };
    Ok(same_totals(&trial.report()?, whole).map_err(|error| format!("{order}: {error}"))?)
}

fn damaged(fixture: &Fixture<'_>, damage: &damage::Damage, whole: &Report) -> Outcome {
    let trial = fixture.trial()?;
    trial.write_all()?;
    trial.logs().into_iter().try_for_each(|(path, content)| trial.write(path, &(damage.apply)(content)))?;
    trial.collect()?;
    let report = trial.report()?;
    trial.check_privacy(&report)?;
    let has_usage = |report: &Report| {
        report.totals.known_tokens > 0 || (whole.totals.known_tokens == 0 && !report.totals.cost.is_empty())
    };
    let is_noticed = report.sources.iter().any(|source| source.diagnostic_count > 0);
    require(
        has_usage(&report) || is_noticed || !has_usage(whole),
        "it passes as zero usage, with no diagnostic",
    )
}

fn collects_to(trial: &Trial<'_>, expected: &Report) -> Outcome {
    trial.collect()?;
    same_totals(&trial.report()?, expected)
}

/// The cost stands for the models too.
fn same_totals(found: &Report, expected: &Report) -> Outcome {
    let sums = |Report { totals, .. }: &Report| {
        let cost: Vec<_> = totals.reference_cost().map(|cost| cost.amount.to_string()).collect();
        let Figures {
            calls, total_input, uncached_input, cache_read, cache_write, output, reasoning, ..
        } = totals;
        serde_json::json!({
            "calls": calls, "total_input": total_input, "uncached_input": uncached_input, "cache_read": cache_read,
            "cache_write": cache_write, "output": output, "reasoning": reasoning, "cost": cost,
        })
    };
    let (found, expected) = (sums(found), sums(expected));
    let differing = found.as_object().into_iter().flatten().filter(|(name, value)| expected[name] != **value);
    let differences: Vec<_> =
        differing.map(|(name, value)| format!("{name} is {value}, not {}", expected[name])).collect();
    require(differences.is_empty(), differences.join("; "))
}
