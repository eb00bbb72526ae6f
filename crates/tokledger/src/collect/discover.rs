//! Finds the agents' folders on this machine.

use std::io::ErrorKind;
use std::path::PathBuf;

use tokledger_adapters::{Adapter, Flaw, Support};

use crate::Ledger;

/// A folder of an agent that exists, or that cannot be shown not to.
pub(crate) struct FoundRoot<'a> {
    pub adapter: &'a dyn Adapter,
    pub path: PathBuf,
    pub label: Option<String>,
    /// Whether it has usage to offer and the settings let it be read.
    pub is_read: bool,
    /// Whether the user named it, so that its absence is a fault.
    pub is_required: bool,
    /// Why it is not taken to be this machine's own.
    pub exclusion: Option<Flaw>,
}

impl Ledger {
    /// Each root once, however many links or variables lead to it.
    pub(crate) fn find_roots(&self, includes: impl Fn(&str) -> bool) -> Vec<FoundRoot<'_>> {
        let mut found: Vec<FoundRoot<'_>> = Vec::new();
        for adapter in self.options.adapters().into_iter().filter(|adapter| includes(adapter.agent().id)) {
            let named = self
                .settings
                .sources
                .roots
                .iter()
                .filter(|root| root.agent.eq_ignore_ascii_case(adapter.agent().id));
            let named = named.map(|root| (self.user_path(&root.path), root.label.clone(), true));
            let usual = adapter.roots(self.environment()).into_iter().map(|path| (path, None, false));
            let mut targets: Vec<PathBuf> = Vec::new();
            let first = found.len();
            for (path, label, is_required) in usual.chain(named) {
                let is_absent = |error: std::io::Error| {
                    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                };
                if !is_required && path.metadata().is_err_and(is_absent) {
                    continue;
                }
                let path = std::path::absolute(&path).unwrap_or(path);
                let target = path.canonicalize().unwrap_or_else(|_| path.clone());
                match targets.iter().position(|known| *known == target) {
                    Some(index) => found[first + index].label = found[first + index].label.take().or(label),
                    None => {
                        targets.push(target);
                        found.push(FoundRoot {
                            adapter,
                            path,
                            label,
                            is_read: false,
                            is_required,
                            exclusion: None,
                        });
                    }
                }
            }
        }
        let mounts = super::origin::Mounts::read();
        for root in &mut found {
            root.exclusion = self.exclusion(root, &mounts);
            root.is_read = root.adapter.agent().support != Support::None
                && self.is_enabled(root.adapter, &root.path, root.label.as_deref());
        }
        found
    }
}
