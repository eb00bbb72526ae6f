//! The contexts and sessions that records refer to by number, loaded as they are needed.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Row;
use tokledger_core::Context;

use crate::{ContextKey, HostKey, Result, SessionKey, SourceKey, View};

/// What many records share.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredContext {
    /// The source that they came from.
    pub source: SourceKey,
    /// That source's machine.
    pub host: HostKey,
    /// That source's agent.
    pub agent: String,
    /// The version of the parser that read them.
    pub parser: u32,
    /// Their context, less the session and its parent.
    pub context: Context,
    /// The request sizes, ascending, at which their rollups are divided.
    pub bands: Vec<u64>,
}

/// A session of an agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredSession {
    /// The agent.
    pub agent: String,
    /// As the agent names it; `None` holds the records without a session.
    pub name: Option<String>,
    /// The session that started it as a subagent.
    pub parent: Option<String>,
}

type Cache<K, V> = RefCell<HashMap<K, Arc<V>>>;

#[derive(Default)]
pub struct Dictionary {
    pub contexts: Cache<ContextKey, StoredContext>,
    pub sessions: Cache<SessionKey, StoredSession>,
    pub precedence: RefCell<HashMap<SourceKey, usize>>,
    whole: Cache<(ContextKey, SessionKey), Context>,
}

fn cached<K: Eq + std::hash::Hash, V>(
    cache: &Cache<K, V>,
    key: K,
    load: impl FnOnce() -> Result<V>,
) -> Result<Arc<V>> {
    if let Some(value) = cache.borrow().get(&key) {
        return Ok(Arc::clone(value));
    }
    let value = Arc::new(load()?);
    cache.borrow_mut().insert(key, Arc::clone(&value));
    Ok(value)
}

macro_rules! select_contexts {
    ($condition:literal) => {
        concat!(
            "SELECT source, host, agent, parser, facts, bands, contexts.id
             FROM contexts CROSS JOIN sources ON sources.id = source ",
            $condition
        )
    };
}

fn read_context(row: &Row<'_>) -> Result<StoredContext> {
    let json = |column| row.get_ref(column).map(|value| value.as_str().unwrap_or_default());
    Ok(StoredContext {
        source: row.get(0)?,
        host: row.get(1)?,
        agent: row.get(2)?,
        parser: row.get(3)?,
        context: serde_json::from_str(json(4)?)?,
        bands: serde_json::from_str(json(5)?)?,
    })
}

impl View {
    /// A context by its key.
    pub fn context(&self, key: ContextKey) -> Result<Arc<StoredContext>> {
        cached(&self.dictionary.contexts, key, || {
            self.load_contexts_if_many_are_used()?;
            self.one(select_contexts!("WHERE contexts.id = ?"), [key], read_context)
        })
    }

    /// A scan takes half as long for each as a look-up, and a query that has needed many will need most.
    fn load_contexts_if_many_are_used(&self) -> Result<()> {
        let mut contexts = self.dictionary.contexts.borrow_mut();
        let used = contexts.len() as i64;
        if used < 64
            || used.count_ones() > 1
            || used * 16 < self.one("SELECT max(id) FROM contexts", [], |row| Ok(row.get(0)?))?
        {
            return Ok(());
        }
        self.each(select_contexts!(""), [], |row| {
            contexts.insert(row.get(6)?, Arc::new(read_context(row)?));
            Ok(())
        })
    }

    /// The keys of all contexts, including any that no record uses any more.
    pub fn context_keys(&self) -> Result<Vec<ContextKey>> {
        self.column("SELECT id FROM contexts", [])
    }

    /// A session by its key.
    pub fn session(&self, key: SessionKey) -> Result<Arc<StoredSession>> {
        let read =
            |row: &Row<'_>| Ok(StoredSession { agent: row.get(0)?, name: row.get(1)?, parent: row.get(2)? });
        let sql = "SELECT agent, nullif(name, ''), parent FROM sessions WHERE id = ?";
        cached(&self.dictionary.sessions, key, || self.one(sql, [key], read))
    }

    /// The context that a record had when it was stored, with its session.
    pub fn whole_context(&self, context: ContextKey, session: SessionKey) -> Result<Arc<Context>> {
        /// Long scans meet every session; this keeps their memory flat.
        const MAX_CACHED: usize = 4096;
        if self.dictionary.whole.borrow().len() >= MAX_CACHED {
            self.dictionary.whole.borrow_mut().clear();
        }
        cached(&self.dictionary.whole, (context, session), || {
            let StoredSession { name, parent, .. } = (*self.session(session)?).clone();
            Ok(Context { session: name, parent_session: parent, ..self.context(context)?.context.clone() })
        })
    }

    /// The repository of each project that lay in one, or was a worktree of one.
    pub fn repositories(&self) -> Result<HashMap<String, String>> {
        Ok(self
            .all("SELECT project, repository FROM repositories", [], |row| Ok(row.try_into()?))?
            .into_iter()
            .collect())
    }

    /// An agent's session of this name.
    pub fn find_session(&self, agent: &str, name: &str) -> Result<Option<SessionKey>> {
        Ok(self.column("SELECT id FROM sessions WHERE name = ? AND agent = ?", [name, agent])?.pop())
    }

    /// The stand-ins, one an agent, that hold the records without a session.
    pub fn sessionless(&self) -> Result<Vec<SessionKey>> {
        self.column("SELECT id FROM sessions WHERE name = ''", [])
    }

    /// The sessions, of any agent, whose names start with `prefix`.
    pub fn sessions_starting_with(&self, prefix: &str) -> Result<Vec<SessionKey>> {
        self.column(
            "SELECT id FROM sessions WHERE name >= ?1 AND name < ?1 || char(0x10FFFF) AND name <> ''",
            [prefix],
        )
    }

    /// A session and, at any depth, its subagents.
    pub fn family(&self, session: SessionKey) -> Result<Vec<SessionKey>> {
        let sql = "WITH RECURSIVE family (id, agent, name) AS (
                       SELECT id, agent, name FROM sessions WHERE id = ?
                       UNION SELECT child.id, child.agent, child.name
                       FROM family JOIN sessions AS child ON child.parent = family.name AND child.agent = family.agent)
                   SELECT id FROM family";
        self.column(sql, [session])
    }

    /// A session, its parent, and so on up to the one that the user started.
    pub fn ancestry(&self, session: SessionKey) -> Result<Vec<SessionKey>> {
        let mut line = vec![session];
        let mut child = self.session(session)?;
        while let Some(name) = &child.parent
            && let Some(parent) =
                self.find_session(&child.agent, name)?.filter(|parent| !line.contains(parent))
        {
            line.push(parent);
            child = self.session(parent)?;
        }
        Ok(line)
    }
}
