//! Whether projects are collected, and the deleting of those that were.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokledger_store::Writer;

use crate::{Ledger, Result};

/// What is left out of the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PrivacySettings {
    /// Whether projects, branches and the paths of logs are collected. Turning it off deletes nothing.
    pub projects: bool,
}

/// What deleting the collected projects deletes. No usage is among it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ProjectsPreview {
    /// Distinct project folders.
    pub projects: u64,
    /// Distinct branches.
    pub branches: u64,
    /// How many backups lose the same.
    pub backups: u64,
}

impl Default for PrivacySettings {
    fn default() -> Self {
        Self { projects: true }
    }
}

impl Ledger {
    /// Says what [`Ledger::forget_projects`] would delete, and changes nothing.
    pub fn preview_forget_projects(&self) -> Result<ProjectsPreview> {
        let view = self.store.view()?;
        let (mut projects, mut branches) = (BTreeSet::new(), BTreeSet::new());
        for key in view.context_keys()? {
            let stored = view.context(key)?;
            projects.extend(stored.context.project.clone());
            branches.extend(stored.context.branch.clone());
        }
        Ok(ProjectsPreview {
            projects: projects.len() as u64,
            branches: branches.len() as u64,
            backups: self.backups()?.len() as u64,
        })
    }

    /// Deletes the projects, branches and paths of logs collected so far, from the ledger and its backups.
    /// Whether new usage gets them is up to [`PrivacySettings::projects`].
    pub fn forget_projects(&self) -> Result<ProjectsPreview> {
        let preview = self.preview_forget_projects()?;
        self.write(|writer| {
            writer.forget_projects(self.now())?;
            writer.commit()?;
            self.trim_backups(writer)
        })?;
        // Pages that were freed earlier may still hold paths.
        self.store.reclaim()?;
        Ok(preview)
    }

    /// Call it before adding records.
    pub(crate) fn heed_privacy(&self, writer: &mut Writer<'_>) {
        if !self.settings.privacy.projects {
            writer.omit_projects();
        }
    }
}
