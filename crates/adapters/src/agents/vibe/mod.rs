//! Mistral Vibe. Both formats under `logs/session` have one running sum a session, and no count of calls.
//!
//! | File | Releases | Read by |
//! |---|---|---|
//! | `unified/<session>/CURRENT`, which names the generation that has the sum | from 3 | [`unified`] |
//! | `<session>/meta.json`, subagents under `agents` | before | [`legacy`] |
//!
//! Input includes the cache, and output includes reasoning.

mod legacy;
mod unified;

use std::sync::Arc;

use serde::Deserialize;
use tokledger_core::{Context, Id, Part, Snapshot, Tokens};

use super::common::{Time, is_named, subfolders};
use crate::Field::*;
use crate::{Agent, Spec};

const META: &str = "meta.json";

pub const ADAPTERS: &[Spec] = &[Spec {
    agent: Agent {
        verified_versions: &["3.0.2"],
        fields: &[CacheRead, Model, Session, Project, Branch],
        gaps: "Usage is one sum a session, under the model last chosen. A subagent's model is not recorded.",
        ..Agent::new("vibe", "Mistral Vibe")
    },
    roots: |environment| environment.roots("VIBE_HOME", [".vibe"]),
    list: |root, listing| {
        for folder in subfolders(listing, &root.join("logs/session")) {
            match folder.ends_with("unified") {
                true => unified::list(&folder, listing),
                false => listing.walk_to_depth(&folder, 3, |name| name == META),
            }
        }
    },
    read: |reading| {
        if is_named(&reading.file.path, META) { legacy::read(reading) } else { unified::read(reading) }
    },
}];

/// `meta.json`. Only the older format has `stats`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    session_id: Option<String>,
    parent_session_id: Option<String>,
    start_time: Time,
    end_time: Time,
    git_branch: Option<String>,
    environment: Option<Place>,
    config: Option<Config>,
    stats: Option<legacy::Stats>,
}

#[derive(Deserialize)]
struct Place {
    working_directory: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    model_name: Option<String>,
    /// An alias, which `models` explains.
    active_model: Option<String>,
    models: serde_json::Value,
}

impl Meta {
    fn context(&self) -> Context {
        Context {
            model: self.config.as_ref().and_then(Config::model),
            project: self.environment.as_ref().and_then(|place| place.working_directory.clone()),
            branch: self.git_branch.clone(),
            ..Context::default()
        }
    }
}

impl Config {
    fn model(&self) -> Option<String> {
        let aliased = self.active_model.as_deref().map(|alias| {
            let listed = self.models.as_array().into_iter().flatten().find(|model| model["alias"] == alias);
            listed
                .or(self.models.get(alias))
                .and_then(|model| model["name"].as_str())
                .unwrap_or(alias)
                .to_owned()
        });
        self.model_name.clone().or(aliased)
    }
}

/// A reading of a session's counter.
fn running_sum(context: Context, tokens: Tokens, [from, to]: [Time; 2]) -> Snapshot {
    let series = Id::of("vibe").text(context.session.as_deref().unwrap_or_default());
    let part = Part { model: context.model.clone(), usage: tokens.into(), ..Part::default() };
    Snapshot {
        sequence: tokens.known_tokens() as u64,
        from: from.millis().ok(),
        to: to.millis().ok(),
        ..Snapshot::new(series, Arc::new(context), vec![part])
    }
}
