//! Omnigent: `~/.omnigent/chat.db`.
//!
//! `omnigent_conversation_metadata.session_usage` is a conversation's running total, split in `by_model`. It
//! is JSON, in newer releases after a zero byte and one that names the compression. The shape is that which
//! agentsview's parser reads.

use std::collections::BTreeMap;

use serde::Deserialize;
use tokledger_core::{Context, Id, Part};

use super::relayed_usage;
use crate::Field::*;
use crate::agents::common::{Counts, Time, decompress, records};
use crate::readers::sqlite::{self, Database, Digests};
use crate::{Agent, Flaw, Reading, Spec, Stop, Support};

pub const ADAPTER: Spec = Spec {
    agent: Agent {
        support: Support::Repeats,
        fields: &[CacheRead, CacheWrite, Model, Session, Project, Cost],
        gaps: "It keeps a running total of the agents that it runs for each conversation.",
        ..Agent::new("omnigent", "Omnigent")
    },
    roots: |environment| vec![environment.home.join(".omnigent")],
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
    let totals =
        metadata.select(&[id, "session_usage", "workspace", &from, &to]).filter("length(session_usage) > 0");
    totals.changed(reading, digests, &["session_usage"], |row, reading| {
        let Total { by_model, counts } = decode(row.bytes(1).unwrap_or_default())?;
        let mut sums: Vec<_> = by_model.into_iter().map(|(model, counts)| (Some(model), counts)).collect();
        if sums.is_empty() {
            sums.push((None, counts));
        }
        let mut context = Context { session: row.owned(0), project: row.owned(2), ..Context::default() };
        let mut parts = Vec::new();
        for (model, counts) in sums.into_iter().filter(|(_, counts)| !counts.is_absent()) {
            let (usage, accuracy) = relayed_usage(&counts)?;
            context.accuracy = context.accuracy.max(accuracy);
            parts.push(Part { model, usage, ..Part::default() });
        }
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
