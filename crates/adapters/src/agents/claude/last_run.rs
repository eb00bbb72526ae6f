//! `.claude.json`: the sums of each project's last terminal run. In 2.0 they are the only trace of compaction
//! and helper calls. The file also holds account details, none of which are decoded.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use tokledger_core::{Context, Covers, Id, Purpose, Snapshot};

use super::NAMESPACE;
use super::cost_state::{ModelUsage, parts};
use crate::readers::document;
use crate::{Reading, Stop};

#[derive(Deserialize)]
struct State {
    #[serde(default)]
    projects: BTreeMap<String, Project>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Project {
    last_session_id: Option<String>,
    last_duration: Option<f64>,
    last_version_base: Option<String>,
    last_model_usage: Option<BTreeMap<String, ModelUsage>>,
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let Some(state) = document::read::<State>(reading)? else { return Ok(()) };
    for (folder, project) in state.projects {
        let (Some(session), Some(models)) = (project.last_session_id, project.last_model_usage) else {
            continue;
        };
        let series = Id::of(NAMESPACE).text("last-run").text(&session);
        let context = Context {
            session: Some(session),
            project: Some(folder),
            purpose: Purpose::Auxiliary,
            // 2.0 does not name its version here.
            is_verified: project
                .last_version_base
                .as_deref()
                .is_none_or(|version| reading.agent.verifies(Some(version))),
            agent_version: project.last_version_base,
            ..Context::default()
        };
        let covers = Covers::Process { duration_ms: project.last_duration.unwrap_or(0.0) as u64 };
        reading.attempt(|reading| {
            reading.snapshot(Snapshot {
                covers,
                ..Snapshot::new(series, Arc::new(context), parts(&models, &None)?)
            })
        });
    }
    Ok(())
}
