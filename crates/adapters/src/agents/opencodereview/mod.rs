//! OpenCodeReview: `~/.opencodereview/sessions/<repository>/<session>.jsonl`.
//!
//! An `llm_response` is one call, named by its `uuid`. `prompt_tokens` includes the cache, except from proxies
//! that return Anthropic's fields on OpenAI's protocol. Checked against `internal/session/persist.go`,
//! `internal/session/history.go` and `internal/llm/client.go` of alibaba/open-code-review.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Accuracy, Context, Id, Rank};

use super::common::{Counts, Input, Words, records};
use crate::Field::*;
use crate::fields::{Text, assign};
use crate::readers::jsonl::{self, LineParser, has_key};
use crate::{Agent, Flaw, Reading, Spec};

static MARKERS: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""llm_response""#, r#""session_start""#]));

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        fields: &[Calls, CacheRead, CacheWrite, Model, Session, Project, Branch],
        gaps: "When a provider returns no usage, the agent writes an unmarked estimate, so calls without cache \
               counts are labelled as possibly estimated.",
        ..Agent::new("opencodereview", "OpenCodeReview")
    },
    roots: |environment| vec![environment.home.join(".opencodereview")],
    list: |root, listing| listing.walk(&root.join("sessions"), |name| name.ends_with(".jsonl")),
    read: |reading| jsonl::read(reading, Review::default()),
}];

#[derive(Default, Serialize, Deserialize)]
struct Review(Context);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Text<'a>,
    uuid: Text<'a>,
    session_id: Text<'a>,
    timestamp: Text<'a>,
    cwd: Text<'a>,
    git_branch: Text<'a>,
    model: Text<'a>,
    usage: Counts,
}

impl LineParser for Review {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["sessionId"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !MARKERS.any_in(line) {
            return Ok(());
        }
        let (entry, context): (Entry<'_>, _) = (serde_json::from_slice(line)?, &mut self.0);
        if entry.kind.is("session_start") {
            (context.project, context.branch) = (entry.cwd.owned(), entry.git_branch.owned());
        }
        if !entry.kind.is("llm_response") {
            return Ok(());
        }
        let (usage, at) = (entry.usage.reconciled(Input::Gross)?, entry.timestamp.instant()?);
        assign(&mut context.session, entry.session_id.get());
        assign(&mut context.model, entry.model.get());
        let has_cache = usage.tokens.cache_read.max(usage.tokens.cache_write) > Some(0);
        context.accuracy = if has_cache { Accuracy::Exact } else { Accuracy::PossiblyEstimated };
        let id = Id::of("opencodereview").text(entry.uuid.get().unwrap_or_default());
        let id = id.number(at.timestamp_millis()).tokens(&usage.tokens);
        records::call(reading, id, at, context, usage, Rank::FINAL)
    }
}
