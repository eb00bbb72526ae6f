//! Changes `config.toml` for a front end, and keeps the user's comments and layout.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::ser::ValueSerializer;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use crate::settings::settings_error;
use crate::{Error, Ledger, Result, Settings, private_file};

/// One change to the settings file. A key is dotted, such as `sources.roots`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum SettingChange {
    /// Gives a key a value.
    Set {
        /// The key.
        key: String,
        /// Its value; null brings back the default.
        value: serde_json::Value,
    },
    /// Adds to the end of a list.
    Append {
        /// The list.
        key: String,
        /// The new entry.
        value: serde_json::Value,
    },
    /// Takes an entry out of a list.
    Remove {
        /// The list.
        key: String,
        /// The entry's place, from 0.
        index: u32,
    },
}

impl Ledger {
    /// Makes all the changes to `config.toml` or none, and returns the ledger with the new settings.
    ///
    /// Fails, and leaves the file as it was, if [`Ledger::open`] would refuse the result.
    pub fn change_settings(&self, changes: &[SettingChange]) -> Result<Self> {
        let path = self.paths().settings();
        let text = private_file::read(&path)?.unwrap_or_default();
        let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            settings_error(
                &path,
                &text,
                error.span().map_or(0, |span| span.start),
                error.message().to_owned(),
            )
        })?;
        changes.iter().try_for_each(|change| change.apply(&mut document))?;
        let text = document.to_string();
        let checked =
            Settings::parse(&text, &path).and_then(|new| Self::open(self.options.clone().settings(new)));
        let changed = checked.map_err(|error| match error {
            // The line would be one of a file that is never written.
            Error::Settings { path: at, message, .. } if at == path => Error::Query(message),
            error => error,
        })?;
        private_file::write(&path, text.as_bytes())?;
        Ok(Self { options: self.options.clone(), ..changed })
    }

    /// Has one source read, or no longer read. What was collected from it stays either way.
    pub fn set_source_enabled(&self, source_id: &str, is_enabled: bool) -> Result<Self> {
        let (current, view) = (self.reopen()?, self.store.view()?);
        let mut sources = view.sources()?;
        sources.retain(|source| source.host == view.host());
        let unknown = || Error::Query(format!("no source on this machine has the id {source_id:?}"));
        let source = sources.iter().find(|source| source.uid == source_id).ok_or_else(unknown)?;
        let adapter = self.adapter(&source.agent).ok_or_else(unknown)?;
        let append =
            |key: &str, value: &str| SettingChange::Append { key: key.to_owned(), value: value.into() };
        if !is_enabled {
            return current.change_settings(&[append("sources.disabled", &source.root)]);
        }

        let mut changes = Vec::new();
        let mut probe = current.clone();
        probe.settings.sources.disabled.clear();
        if !probe.is_enabled(adapter, source.root.as_ref(), source.label.as_deref()) {
            changes.push(append("sources.enabled", &source.agent));
            probe.settings.sources.enabled.push(source.agent.clone());
        }
        for (index, entry) in current.settings.sources.disabled.iter().enumerate().rev() {
            probe.settings.sources.disabled = vec![entry.clone()];
            let mut barred = sources.iter().filter(|other| other.agent == source.agent).collect::<Vec<_>>();
            barred.retain(|other| !probe.is_enabled(adapter, other.root.as_ref(), other.label.as_deref()));
            if barred.contains(&source) {
                // An entry may name the whole agent, whose other folders stay off.
                changes
                    .push(SettingChange::Remove { key: "sources.disabled".to_owned(), index: index as u32 });
                let others = barred.into_iter().filter(|other| *other != source);
                changes.extend(others.map(|other| append("sources.disabled", &other.root)));
            }
        }
        current.change_settings(&changes)
    }
}

impl SettingChange {
    fn apply(&self, document: &mut DocumentMut) -> Result<()> {
        let (Self::Set { key, .. } | Self::Append { key, .. } | Self::Remove { key, .. }) = self;
        let refuse = |why: &str| Error::Query(format!("cannot change {key}: {why}"));
        let (table, name) = parent_of(document, key).ok_or_else(|| refuse("it is not in a table"))?;
        let to_toml = |value: &serde_json::Value| {
            without_nulls(value).serialize(ValueSerializer::new()).map_err(|error| refuse(&error.to_string()))
        };
        match (self, table.get_mut(name)) {
            (Self::Set { value: serde_json::Value::Null, .. }, _) => drop(table.remove(name)),
            (Self::Set { value, .. }, Some(Item::Value(old))) => {
                let comments = old.decor().clone();
                *old = to_toml(value)?;
                *old.decor_mut() = comments;
            }
            (Self::Set { value, .. }, _) => drop(table.insert(name, Item::Value(to_toml(value)?))),
            (Self::Append { value, .. }, list) => match (list, to_toml(value)?) {
                (Some(Item::Value(Value::Array(list))), entry) => list.push(entry),
                (Some(Item::ArrayOfTables(list)), Value::InlineTable(entry)) => list.push(entry.into_table()),
                (Some(_), _) => return Err(refuse("it is not a list of such entries")),
                (None, Value::InlineTable(entry)) => {
                    drop(table.insert(name, ArrayOfTables::from_iter([entry.into_table()]).into()))
                }
                (None, entry) => drop(table.insert(name, Array::from_iter([entry]).into())),
            },
            (&Self::Remove { index, .. }, list) => match (list, index as usize) {
                (Some(Item::Value(Value::Array(list))), index) if index < list.len() => {
                    drop(list.remove(index))
                }
                (Some(Item::ArrayOfTables(list)), index) if index < list.len() => drop(list.remove(index)),
                _ => return Err(refuse("the list has no such entry")),
            },
        }
        Ok(())
    }
}

/// The table that holds a dotted key, made if need be, and the key's last part.
fn parent_of<'a, 'k>(
    document: &'a mut DocumentMut,
    key: &'k str,
) -> Option<(&'a mut dyn TableLike, &'k str)> {
    let mut parts = key.split('.');
    let name = parts.next_back()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for part in parts {
        if !table.contains_key(part) {
            let mut inner = Table::new();
            inner.set_implicit(true);
            table.insert(part, inner.into());
        }
        table = table.get_mut(part)?.as_table_like_mut()?;
    }
    Some((table, name))
}

/// TOML has no null: it leaves the key out.
fn without_nulls(value: &serde_json::Value) -> serde_json::Value {
    match value {
        serde_json::Value::Object(fields) => fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.clone(), without_nulls(value)))
            .collect(),
        serde_json::Value::Array(entries) => entries.iter().map(without_nulls).collect(),
        value => value.clone(),
    }
}
