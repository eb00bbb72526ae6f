//! The keys and values that the settings can have, as their type declares them.

use std::collections::VecDeque;
use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde_json::Value;
use tokledger_evidence::diagnostics::is_same_word;

use crate::Settings;

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let flat = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    flat.into_generator().root_schema_for::<Settings>().to_value()
});

/// A schema with its alternatives and, for an array, those of its elements.
fn forms(schema: &Value) -> Vec<&Value> {
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    [schema].into_iter().chain(choices.chain(schema.get("items")).flat_map(forms)).collect()
}

fn members(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    forms(schema).into_iter().filter_map(|form| form["properties"].as_object()).flatten()
}

fn at(path: &[String]) -> Option<&'static Value> {
    path.iter().try_fold(&*SCHEMA, |table, key| {
        let any_key = || forms(table).into_iter().find_map(|form| form.get("additionalProperties"));
        members(table).find(|(name, _)| *name == key).map(|(_, member)| member).or_else(any_key)
    })
}

/// The keys of the table in which `path` ends.
pub fn keys_beside(path: &[String]) -> Vec<&'static str> {
    let table = path.split_last().and_then(|(_, table)| at(table));
    table.into_iter().flat_map(members).map(|(name, _)| name.as_str()).collect()
}

/// The words that the key at `path` can be set to, if they are few.
pub fn values_at(path: &[String]) -> Vec<&'static str> {
    let listed =
        |form: &'static Value| form["enum"].as_array().into_iter().flatten().chain(form.get("const"));
    at(path).into_iter().flat_map(forms).flat_map(listed).filter_map(Value::as_str).collect()
}

/// The one table that has this key, as its header names it.
pub fn table_of_key(key: &str) -> Option<String> {
    let mut tables = VecDeque::from([(Vec::new(), &*SCHEMA)]);
    let mut owners = Vec::new();
    while let Some((path, table)) = tables.pop_front() {
        for (name, member) in members(table) {
            owners.extend(is_same_word(name, key).then(|| path.join(".")));
            tables.push_back(([&path[..], &[name.as_str()]].concat(), member));
        }
    }
    owners.pop().filter(|_| owners.is_empty())
}
