//! Omnigent: `~/.omnigent/chat.db`.
//!
//! `omnigent_conversation_metadata.session_usage` is a conversation's running total, split in `by_model`. It
//! is JSON, in newer releases after a zero byte and one that names the compression. `input_tokens` excludes the
//! cache, whatever `total_tokens` says. Checked against `omnigent/server/routes/_sessions/orchestration.py` and
//! `omnigent/db` of omnigent-ai/omnigent.

use std::collections::BTreeMap;

use serde::Deserialize;
use tokledger_core::{Context, Id, Part, Usage};

use crate::Field::*;
use crate::agents::common::{Counts, Input, Time, decompress, records};
use crate::readers::sqlite::{self, Database, Digests};
use crate::{Agent, Flaw, Reading, Spec, Stop, Support};

pub const ADAPTER: Spec = Spec {
    agent: Agent {
        support: Support::Repeats,
        parser_version: 2,
        fields: &[CacheRead, CacheWrite, Model, Session, Project, Branch, Cost],
        gaps: "It keeps a running total of the agents that it runs for each conversation, for some only a cost.",
        ..Agent::new("omnigent", "Omnigent")
    },
    roots: |environment| environment.roots("OMNIGENT_DATA_DIR", [".omnigent"]),
    list: |root, listing| sqlite::list(listing, root.join("chat.db")),
    read: |reading| sqlite::read_changes(reading, read),
};

const TABLE: &str = "omnigent_conversation_metadata";

#[derive(Deserialize)]
struct Total {
    #[serde(default)]
    by_model: BTreeMap<String, Counts>,
    #[serde(flatten)]
    counts: Counts,
}

fn read(database: &Database, digests: &mut Digests, reading: &mut Reading<'_>) -> Result<(), Stop> {
    let metadata = database.require(TABLE, &["workspace_id", "id", "session_usage"])?;
    let time = |column| {
        format!(
            "(SELECT {column} FROM conversations c WHERE (c.workspace_id, c.id) = ({TABLE}.workspace_id, {TABLE}.id))"
        )
    };
    let (id, from, to) =
        ("iif(typeof(id) = 'blob', lower(hex(id)), id)", time("created_at"), time("updated_at"));
    let totals = metadata
        .select(&[id, "session_usage", "workspace", &from, &to, "git_branch"])
        .filter("length(session_usage) > 0");
    totals.changed(reading, digests, &["session_usage"], |row, reading| {
        let parts = decode(row.bytes(1).unwrap_or_default())?.parts()?;
        let context = Context {
            session: row.owned(0),
            project: row.owned(2),
            branch: row.owned(5),
            ..Context::default()
        };
        // A migration turned ids such as `conv_<hex>` into their bytes.
        let series = Id::of("omnigent").text(row.text(0).unwrap_or_default().trim_start_matches("conv_"));
        let time = |column| Time::from(row.real(column)).seconds().ok();
        records::sum(reading, series, &context, parts, (time(3), time(4)))
    })
}

fn decode(value: &[u8]) -> Result<Total, Flaw> {
    Ok(match value {
        [0, 1, compressed @ ..] => serde_json::from_slice(&decompress(compressed)?)?,
        [0, 0, plain @ ..] | plain => serde_json::from_slice(plain)?,
    })
}

impl Total {
    /// What ran on an unknown model is only in the total itself.
    fn parts(self) -> Result<Vec<Part>, Flaw> {
        let usage = |counts: Counts| match counts.is_absent() && !counts.has_unknown_names {
            true => Ok(Usage::default().reported(counts.cost)),
            false => counts.with_omitted_zeros().usage(Input::Net),
        };
        let (mut parts, mut rest) = (Vec::new(), usage(self.counts)?);
        for (model, counts) in self.by_model {
            let usage = usage(counts)?;
            rest = records::minus(&rest, &usage);
            parts.push(Part { model: Some(model), usage, ..Part::default() });
        }
        if parts.is_empty() || !rest.tokens.is_empty() {
            parts.push(Part { usage: rest, ..Part::default() });
        }
        Ok(parts)
    }
}
