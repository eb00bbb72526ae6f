//! Turns contexts and sessions into the numbers that rows refer to them by.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::params;
use tokledger_core::{Context, Id};

use super::Writer;
use crate::{ContextKey, Result, SessionKey, SourceKey, StoredContext};

/// Bounds the memory of an import with very many sessions.
const MAX_REMEMBERED: usize = 4096;

/// Who delivered a record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub source: SourceKey,
    pub parser: u32,
}

#[derive(Default)]
pub struct Interned {
    keys: HashMap<(Origin, Arc<Context>), (SessionKey, ContextKey)>,
    /// By the context less its session, which most new sessions share with an earlier one.
    contexts: HashMap<(Origin, Context), ContextKey>,
    new_projects: BTreeSet<String>,
}

impl Interned {
    /// For when contexts or sessions have been deleted or changed.
    pub fn forget_keys(&mut self) {
        self.keys.clear();
        self.contexts.clear();
    }
}

impl Writer<'_> {
    /// Asks which repository each project in newly added contexts belongs to, and keeps the answers.
    pub fn place_projects(&mut self, repository_of: impl Fn(&str) -> Option<String>) -> Result<()> {
        for project in std::mem::take(&mut self.interned.new_projects) {
            if let Some(repository) = repository_of(&project).filter(|repository| *repository != project) {
                self.execute("INSERT OR IGNORE INTO repositories VALUES (?, ?)", [project, repository])?;
            }
        }
        Ok(())
    }

    pub(super) fn intern(
        &mut self,
        origin: Origin,
        context: &Arc<Context>,
    ) -> Result<(SessionKey, ContextKey)> {
        let entry = (origin, Arc::clone(context));
        if let Some(keys) = self.interned.keys.get(&entry) {
            return Ok(*keys);
        }
        let facts = (origin, Context { session: None, parent_session: None, ..(**context).clone() });
        let key = match self.interned.contexts.get(&facts) {
            Some(key) => *key,
            None => self.intern_context(origin, facts.1.clone())?,
        };
        self.interned.contexts.insert(facts, key);
        let keys = (self.intern_session(&self.context(key)?.agent, context)?, key);
        if self.interned.keys.len() >= MAX_REMEMBERED {
            self.interned.forget_keys();
            self.dictionary.sessions.borrow_mut().clear();
        }
        self.interned.keys.insert(entry, keys);
        Ok(keys)
    }

    fn intern_session(&self, agent: &str, context: &Context) -> Result<SessionKey> {
        let name = context.session.as_deref().unwrap_or_default();
        let parent = context.parent_session.as_deref().filter(|parent| !name.is_empty() && *parent != name);
        let Some(key) = self.find_session(agent, name)? else {
            self.execute(
                "INSERT INTO sessions (agent, name, parent) VALUES (?, ?, ?)",
                params![agent, name, parent],
            )?;
            return Ok(SessionKey(self.connection.last_insert_rowid()));
        };
        // Not every record of a session names its parent, and the order of arrival must not decide.
        let sql = "UPDATE sessions SET parent = ?2 WHERE id = ?1 AND (parent IS NULL OR parent > ?2)";
        if parent.is_some() && self.execute(sql, params![key, parent])? > 0 {
            self.dictionary.sessions.borrow_mut().remove(&key);
        }
        Ok(key)
    }

    fn intern_context(&mut self, Origin { source, parser }: Origin, context: Context) -> Result<ContextKey> {
        let facts = serde_json::to_string(&context)?;
        let fingerprint = Id::of(&facts).number(source.0).number(parser).0;
        if let Some(key) = self.column("SELECT id FROM contexts WHERE fingerprint = ?", [fingerprint])?.pop()
        {
            return Ok(key);
        }
        self.interned.new_projects.extend(context.project.clone());
        let (agent, host): (String, _) =
            self.one("SELECT agent, host FROM sources WHERE id = ?", [source], |row| Ok(row.try_into()?))?;
        let bands = (self.bands)(&agent, &context);
        let sql = "INSERT INTO contexts (fingerprint, source, parser, is_verified, facts, bands) VALUES (?, ?, ?, ?, ?, ?)";
        self.execute(
            sql,
            params![fingerprint, source, parser, context.is_verified, facts, serde_json::to_string(&bands)?],
        )?;
        let key = ContextKey(self.connection.last_insert_rowid());

        self.dictionary
            .contexts
            .borrow_mut()
            .insert(key, Arc::new(StoredContext { source, host, agent, parser, context, bands }));
        Ok(key)
    }
}
