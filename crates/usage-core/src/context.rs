use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Currency;

/// Where and how usage happened. Consecutive records of a log usually share one, behind an `Arc`.
///
/// Every text here is an identifier. Prompts, replies, titles and credentials have no place in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Context {
    /// The session that owns the usage, as its agent names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The session that started this one as a subagent. A fork has no parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session: Option<String>,
    /// Who served the model, as logged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// The model, as logged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The service tier that the response reports (`batch`, `flex`, `priority`, `fast`); `None` is standard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_tier: Option<String>,
    /// The region that the response reports, where the provider prices it apart (`us`).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// The working folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The version control branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// What the usage was for.
    pub purpose: Purpose,
    /// How the attempt ended.
    pub outcome: Outcome,
    /// Which of the agent's outputs told of it.
    pub channel: Channel,
    /// How far the counts can be trusted.
    pub accuracy: Accuracy,
    /// The currency of any cost that the agent reported; `None` is US dollars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<Currency>,
    /// The release of the agent that wrote the record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_version: Option<String>,
    /// Whether the parser has passed a real capture of this format version.
    pub is_verified: bool,
}

impl Context {
    /// The longest identifier that is stored, in bytes. It is the usual limit of a path.
    pub const MAX_TEXT_BYTES: usize = 4096;

    /// Whether every identifier is within [`Context::MAX_TEXT_BYTES`].
    pub fn is_within_limits(&self) -> bool {
        let Self { session, parent_session, provider, model, service_tier, region, project, branch, .. } =
            self;
        [session, parent_session, provider, model, service_tier, region, project, branch, &self.agent_version]
            .into_iter()
            .flatten()
            .all(|text| text.len() <= Self::MAX_TEXT_BYTES)
    }
}

macro_rules! labels {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident = $label:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum $name { $($(#[$meta])* $variant,)+ }

        impl $name {
            /// The name used in JSON, in the ledger and on screen.
            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label,)+ }
            }

            /// The inverse of `label`.
            pub fn from_label(label: &str) -> Option<Self> {
                match label { $($label => Some(Self::$variant),)+ _ => None }
            }
        }
    };
}

labels! {
    /// What usage was for.
    Purpose {
        /// The conversation with the user.
        #[default]
        Main = "main",
        /// A subagent's work.
        Subagent = "subagent",
        /// Housekeeping, such as titles, compaction and approval reviews.
        Auxiliary = "auxiliary",
    }
}

labels! {
    /// How an attempt ended.
    Outcome {
        /// Nothing says that it went wrong.
        #[default]
        Completed = "completed",
        /// It ended in an error.
        Failed = "failed",
        /// The model declined, and another answered. Whether that is billed is disputed, so reports show it
        /// apart from their totals.
        Declined = "declined",
        /// The user interrupted it.
        Cancelled = "cancelled",
    }
}

labels! {
    /// One of several outputs that describe the same session. Where two hold the same call, the earlier
    /// variant counts (see [`crate::pairing`]).
    Channel {
        /// The agent's main record.
        #[default]
        Log = "log",
        /// A debug log or a second store beside it.
        SideFile = "side_file",
        /// OpenTelemetry events, traces and metrics.
        Telemetry = "telemetry",
        /// Totals that another tool or ledger saved.
        Legacy = "legacy",
    }
}

labels! {
    /// How far counts can be trusted.
    Accuracy {
        /// They are the provider's own.
        #[default]
        Exact = "exact",
        /// Some usage is known to be left out, as under sampling.
        LowerBound = "lower_bound",
        /// The agent may have estimated them.
        PossiblyEstimated = "possibly_estimated",
    }
}
