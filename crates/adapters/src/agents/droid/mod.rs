//! Droid: `~/.factory/sessions/**/<session>.settings.json`, with folder and times in `<session>.jsonl`.
//!
//! `tokenUsage` is the session's running total; `inclusiveTokenUsage` adds children that have their own files.
//! `inputTokens` excludes the cache. `thinkingTokens` is the part of the output that OpenAI reports as
//! reasoning, but for other providers Droid estimates it from text, so it is left out. Checked against the
//! bundle of `droid` 0.215.0.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;
use tokledger_core::{Context, Id, codes};

use super::common::records::{self, Bounds};
use super::common::{Counts, Input, Words, main_or_subagent, name_without};
use crate::Field::*;
use crate::fields::{Count, Text};
use crate::readers::document::{self, Document};
use crate::{Agent, Reading, Spec, Stop};

const SETTINGS: &str = ".settings.json";
static REPLY: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""assistant""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[CacheRead, CacheWrite, Model, Session, Project],
        gaps: "There is one running total a session, under the model chosen last.",
        ..Agent::new("droid", "Droid")
    },
    roots: |environment| {
        let other_home = environment.path("FACTORY_HOME_OVERRIDE");
        other_home.iter().chain([&environment.home]).map(|home| home.join(".factory")).collect()
    },
    list: |root, listing| {
        listing.walk(&root.join("sessions"), |name| name.ends_with(SETTINGS));
        listing.files.iter_mut().for_each(|file| file.watch(&transcript_path(&file.path)));
    },
    read,
}];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    model: Option<String>,
    provider_lock: Option<String>,
    token_usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    timestamp: Text<'a>,
    cwd: Text<'a>,
    calling_session_id: Text<'a>,
}

fn transcript_path(settings: &Path) -> PathBuf {
    settings.with_extension("").with_extension("jsonl")
}

fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let Some(Settings { model, provider_lock, token_usage }) = document::read(reading)? else {
        return Ok(());
    };
    let session = name_without(&reading.file.path, SETTINGS);
    let series = Id::of("droid").text(session.as_deref().unwrap_or_default());
    let mut context = Context { session, model, provider: provider_lock, ..Context::default() };
    let bounds = match Document::load(&transcript_path(&reading.file.path)) {
        Ok(transcript) => describe(transcript.bytes(), &mut context),
        Err(flaw) if flaw.code == codes::BUSY_SOURCE => return Err(flaw.into()),
        Err(_) => (None, None),
    };
    // A session that has a model and no reply yet has nothing to count.
    if token_usage.is_none() && context.model.is_some() && bounds.1.is_none() {
        return Ok(());
    }
    reading.attempt(|reading| {
        let usage =
            Counts { reasoning: Count::default(), ..token_usage.unwrap_or_default() }.usage(Input::Net)?;
        records::sum(reading, series, &context, vec![records::part(&context, None, usage)], bounds)
    });
    Ok(())
}

/// The total lies between the first message and the last reply.
fn describe(transcript: &[u8], context: &mut Context) -> Bounds {
    let lines = || transcript.split(|byte| *byte == b'\n');
    let decode = |line| serde_json::from_slice::<Entry<'_>>(line).ok();
    let time = |line| decode(line)?.timestamp.instant().ok();
    if let Some(header) = lines().next().and_then(decode) {
        (context.project, context.parent_session) = (header.cwd.owned(), header.calling_session_id.owned());
        context.purpose = main_or_subagent(context.parent_session.is_some());
    }
    (lines().find_map(time), lines().rev().filter(|line| REPLY.any_in(line)).find_map(time))
}
