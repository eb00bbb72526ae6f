//! A file that lists all of an agent's sessions. Reading it anew for each would take quadratic time.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use tokledger_core::Id;

use crate::LogFile;
use crate::readers::document::Document;

/// The entries of the file that was last read, with its stamp.
pub struct Index<T>(Mutex<(Option<Id>, BTreeMap<String, T>)>);

impl<T: Clone> Index<T> {
    pub const fn new() -> Self {
        Self(Mutex::new((None, BTreeMap::new())))
    }

    /// A session's entry. Usage counts without one, so any failure gives `None`.
    pub fn get(
        &self,
        file: &Path,
        session: &str,
        parse: impl FnOnce(&[u8]) -> Option<BTreeMap<String, T>>,
    ) -> Option<T> {
        let stamp = Some(LogFile::at(file).ok()?.stamp.bytes(file.as_os_str().as_encoded_bytes()));
        let mut cached = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if cached.0 != stamp {
            *cached = (stamp, parse(Document::load(file).ok()?.bytes()).unwrap_or_default());
        }
        cached.1.get(session).cloned()
    }
}
