//! Decoding of the values that documents, rows and file names hold.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokledger_core::{Context, Position, codes};

use super::name_at;
use crate::fields::assign;
use crate::readers::document::MAX_DOCUMENT_BYTES;
use crate::{Flaw, Reading};

/// Decodes the entries of a document's array one by one, so that a flaw costs only its entry. The position's
/// line is the number of the entry.
pub fn each_entry<'a, T: Deserialize<'a>>(
    reading: &mut Reading<'_>,
    entries: &[&'a RawValue],
    mut each: impl FnMut(T, &mut Reading<'_>) -> Result<(), Flaw>,
) {
    for (line, entry) in (1..).zip(entries) {
        reading.position = Position { line, offset_bytes: 0 };
        reading.attempt(|reading| each(serde_json::from_str(entry.get())?, reading));
    }
}

/// Sets provider and model from a name such as `anthropic/claude-opus-4-5`, whose first part is optional.
pub fn assign_qualified_model(context: &mut Context, name: Option<&str>, separator: char) {
    let (provider, model) = name.and_then(|name| name.split_once(separator)).unzip();
    assign(&mut context.provider, provider);
    assign(&mut context.model, model.or(name));
}

/// The name of the folder that holds a file, which many agents name after its session.
pub fn folder_name(file: &Path) -> Option<String> {
    name_at(file, 1).map(str::to_owned)
}

/// The parent of a subagent whose file is `<parent>/<children>/<session>/<file>`.
pub fn parent_folder(file: &Path, children: &str) -> Option<String> {
    name_at(file, 3).filter(|_| name_at(file, 2) == Some(children)).map(str::to_owned)
}

/// A file's name without this ending.
pub fn name_without(file: &Path, ending: &str) -> Option<String> {
    name_at(file, 0)?.strip_suffix(ending).map(str::to_owned)
}

/// The document in a database's zstd value.
pub fn decompress(bytes: &[u8]) -> Result<Vec<u8>, Flaw> {
    let mut document = Vec::new();
    let length_bytes = zstd::Decoder::new(bytes)
        .and_then(|decoder| decoder.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut document))
        .map_err(|_| Flaw::new(codes::BAD_LINE, "a compressed value is damaged"))?;
    if length_bytes as u64 > MAX_DOCUMENT_BYTES {
        let message = format!("a value is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20);
        return Err(Flaw::new(codes::OVERSIZED, message));
    }
    Ok(document)
}
