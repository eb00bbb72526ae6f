//! How the desktop app looks. Nothing here changes a figure or deletes anything.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[desktop]` table of the settings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DesktopSettings {
    /// A language tag, such as `de` or `zh-Hant`; the system's if unset.
    pub language: Option<String>,
    /// Light or dark; the system's if unset.
    pub theme: Option<Theme>,
    /// Whether the app stays in the tray when its window is closed.
    pub tray: bool,
    /// The port on which the app receives telemetry while it runs; none if unset.
    pub receiver_port: Option<std::num::NonZeroU16>,
    /// The columns that tables leave out; a usual few if unset.
    pub hidden_columns: Option<Vec<String>>,
}

/// A colour scheme.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    /// Dark on light.
    Light,
    /// Light on dark.
    Dark,
}
