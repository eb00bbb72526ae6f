//! Lets `config.toml` name a key, zone or agent that only another release or machine knows.

use serde::de::DeserializeOwned;
use tokledger_core::{Code, codes};
use toml::de::{DeTable, DeValue, Deserializer, Error};

/// Each costs a pass over the settings.
const MAX_LEFT_OUT: usize = 50;

/// Reads TOML without the entries whose unknown key or zone is waived.
pub(crate) fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let mut table = DeTable::parse(text)?;
    for _ in 0..MAX_LEFT_OUT {
        let error = match T::deserialize(Deserializer::from(table.clone())) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let code = match error.message() {
            message if message.starts_with("unknown field") => codes::UNKNOWN_KEY,
            message if message.starts_with("unknown time zone") => codes::UNKNOWN_ZONE,
            _ => return Err(error),
        };
        let waived = error.span().map(|span| span.start).filter(|&start| is_waived(text, start, code));
        remove_entry(table.get_mut(), waived.ok_or(error)?);
    }
    T::deserialize(Deserializer::from(table))
}

/// The lines for which the code is waived, joined.
pub(crate) fn waived_lines(text: &str, code: Code) -> String {
    let start_of = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
    text.split_inclusive('\n')
        .filter(|line| !is_comment(line) && is_waived(text, start_of(line), code))
        .collect()
}

fn is_comment(line: &str) -> bool {
    line.trim_start_matches('\u{feff}').trim_start().starts_with('#')
}

/// Whether the comments directly above the line of this byte waive the code.
fn is_waived(text: &str, offset_bytes: usize, code: Code) -> bool {
    let above = text.get(..offset_bytes).and_then(|before| before.rsplit_once('\n')).unwrap_or_default().0;
    let mut waivers = above.rsplit('\n').take_while(|line| is_comment(line)).filter_map(codes::waiver_in);
    waivers.any(|(name, reason)| codes::named(name) == Some(code) && !reason.is_empty())
}

/// Removes the entry whose key or value starts at this byte, at any depth.
fn remove_entry(table: &mut DeTable<'_>, start_bytes: usize) {
    let entries = std::mem::take(table).into_iter();
    table.extend(
        entries.filter(|(key, value)| ![key.span().start, value.span().start].contains(&start_bytes)),
    );
    for (_, value) in table.iter_mut() {
        match value.get_mut() {
            DeValue::Table(inner) => remove_entry(inner, start_bytes),
            DeValue::Array(elements) => {
                for element in elements.iter_mut() {
                    if let DeValue::Table(inner) = element.get_mut() {
                        remove_entry(inner, start_bytes);
                    }
                }
            }
            _ => {}
        }
    }
}
