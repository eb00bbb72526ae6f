//! The SQLite stores. A message is inserted without counts and updated in place.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Id, codes};

use super::message::{Message, Session, Thread};
use crate::agents::common::{Time, Words};
use crate::readers::json::decode;
use crate::readers::sqlite::{self, Database, Digests, Row, Table};
use crate::{Agent, Flaw, Reading, Stop};

/// How many of the latest calls are compared to find two that started together.
const RECENT_CALLS: usize = 16;

static ASSISTANT: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""assistant""#]));

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    messages: Digests,
    version_2: Digests,
    /// For each session with undone messages, the number of its last removal.
    undone: BTreeMap<String, i64>,
}

#[derive(Deserialize)]
struct Update<'a> {
    #[serde(borrow)]
    info: Message<'a>,
}

struct Store<'a> {
    database: &'a Database,
    session_tables: Vec<Table<'a>>,
    is_captured: bool,
    /// Each session, and whether the costs of its messages include those of subagents.
    threads: HashMap<String, (Thread, bool)>,
    /// The identities of the latest original calls, and of their messages.
    recent: VecDeque<(Id, Id)>,
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    sqlite::read_changes(reading, |database, cursor: &mut Cursor, reading| {
        let (messages, version_2) = (database.table("message")?, database.table("session_message")?);
        if messages.is_none() && version_2.is_none() {
            return Err(Flaw::new(codes::UNKNOWN_FORMAT, "there is no table of messages").into());
        }
        if let Some(table) = messages {
            let mut store = Store::new(database, true)?;
            store.messages(&table.with(&["data"])?, "1", &mut cursor.messages, reading)?;
            store.undone(&mut cursor.undone, reading)?;
        }
        let Some(table) = version_2 else { return Ok(()) };
        let table = table.with(&["data", "type"])?;
        Store::new(database, false)?.messages(&table, "type = 'assistant'", &mut cursor.version_2, reading)
    })
}

impl<'a> Store<'a> {
    fn new(database: &'a Database, is_captured: bool) -> Result<Self, Flaw> {
        let session_tables =
            [database.table("session_v2")?, database.table("session")?].into_iter().flatten().collect();
        Ok(Self {
            database,
            session_tables,
            is_captured,
            threads: HashMap::default(),
            recent: VecDeque::new(),
        })
    }

    fn messages(
        &mut self,
        table: &Table<'_>,
        filter: &str,
        digests: &mut Digests,
        reading: &mut Reading<'_>,
    ) -> Result<(), Stop> {
        let is_typed = table.has("type");
        // A message can be updated twice in a millisecond, and its length is known without reading it.
        let version: &[_] =
            if table.has("time_updated") { &["time_updated", "octet_length(data)"] } else { &["data"] };
        let rows = table.select(&["id", "session_id", "time_updated", "data"]).filter(filter);
        rows.changed(reading, digests, version, |row, reading| {
            let data = row.bytes(3).unwrap_or(b"null");
            if !is_typed && data.ends_with(b"}") && !ASSISTANT.any_in(data) {
                return Ok(());
            }
            let mut message: Message<'_> = decode(data)?;
            if !is_typed && !message.role.is("assistant") {
                return Ok(());
            }
            let (database, id) = (self.database, row.text(0).unwrap_or_default());
            let (thread, has_inflated_costs) = self.thread(row.text(1), reading.agent)?;
            if *has_inflated_costs {
                message.cost = own_cost(database, id)?.or(message.cost);
            }
            let is_dated = thread.created_at.is_some();
            let edition = row.integer(2).and_then(|time| u64::try_from(time).ok()).unwrap_or(0);
            match thread.call(&message, edition)? {
                Some(call) if is_dated && call.rank.is_original => reading.call(self.told_apart(call, id)),
                Some(call) => reading.call(call),
                None => Ok(()),
            }
        })
    }

    /// Undo deletes messages, whose calls survive as events.
    fn undone(&mut self, known: &mut BTreeMap<String, i64>, reading: &mut Reading<'_>) -> Result<(), Stop> {
        let database = self.database;
        let has_events =
            database.table("event")?.is_some_and(|table| table.has("aggregate_id") && table.has("seq"));
        if !has_events || database.table("session")?.is_none() {
            return Ok(());
        }
        let mut removals = BTreeMap::new();
        let sql = "SELECT aggregate_id, max(seq) FROM event
                   WHERE aggregate_id IN (SELECT id FROM session) AND type GLOB 'message.removed.*' GROUP BY 1";
        database.query(reading, sql, [], |row, _| {
            removals.extend(row.owned(0).zip(row.integer(1)));
            Ok(())
        })?;
        for (session, _) in removals.iter().filter(|(session, last)| known.get(*session) != Some(last)) {
            let sql = "SELECT data FROM event WHERE aggregate_id = ? AND type GLOB 'message.updated.*' ORDER BY seq";
            database.query(reading, sql, [session], |row, reading| {
                if !ASSISTANT.any_in(row.bytes(0).unwrap_or_default()) {
                    return Ok(());
                }
                let Update { info } = row.json(0)?;
                let row = database.first("SELECT 1 FROM message WHERE id = ?", [info.id.get()], |_| ())?;
                if row.is_some() || !info.role.is("assistant") {
                    return Ok(());
                }
                let (thread, _) = self.thread(Some(session), reading.agent)?;
                thread.call(&info, 0)?.map_or(Ok(()), |call| reading.call(call))
            })?;
        }
        *known = removals;
        Ok(())
    }

    fn thread(&mut self, id: Option<&str>, agent: &Agent) -> Result<&mut (Thread, bool), Flaw> {
        let key = id.unwrap_or_default();
        if !self.threads.contains_key(key) {
            let (mut session, mut has_inflated_costs) = (None, false);
            for table in &self.session_tables {
                let sessions = table.select(&["parent_id", "directory", "version", "time_created"]);
                session = session.or(sessions.find("id", key, describe)?);
                has_inflated_costs |=
                    agent.id == "kilo" && sessions.find("parent_id", key, |_| ())?.is_some();
            }
            has_inflated_costs = has_inflated_costs && self.database.table("part")?.is_some();
            let thread = Thread::new(id, session.unwrap_or_default(), agent, self.is_captured);
            self.threads.insert(key.to_owned(), (thread, has_inflated_costs));
        }
        Ok(self.threads.get_mut(key).expect("the thread was just added"))
    }

    /// Parallel subagents can start in one millisecond with prompts of one size. Two originals are two calls.
    fn told_apart(&mut self, mut call: Call, message_id: &str) -> Call {
        let message = Id(0).text(message_id);
        if self.recent.iter().any(|&(id, other)| id == call.id && other != message) {
            call.id = call.id.text(message_id);
        }
        self.recent.truncate(RECENT_CALLS - 1);
        self.recent.push_front((call.id, message));
        call
    }
}

fn describe(row: &Row<'_>) -> Session {
    let created_at = Time::from(row.real(3)).millis_or_seconds().ok();
    Session { parent: row.owned(0), directory: row.owned(1), version: row.owned(2), created_at }
}

/// Kilo adds a subagent's cost to the message that ran it, but not to that message's step.
fn own_cost(database: &Database, message_id: &str) -> Result<Option<f64>, Flaw> {
    let sql = "SELECT data ->> 'cost' FROM part WHERE message_id = ?
               AND CASE WHEN json_valid(data) THEN data ->> 'type' = 'step-finish' END ORDER BY id DESC";
    Ok(database.first(sql, [message_id], |row| row.real(0))?.flatten())
}
