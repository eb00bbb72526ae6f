//! JSON documents that their agent rewrites whole.

use std::fs::File;
use std::io::Read;

use serde::de::DeserializeOwned;
use tokledger_core::{Position, Start, codes};

use super::BOM;
use crate::{Flaw, Reading, Stop};

/// The largest document that is read.
pub const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

/// Decodes the whole file. `None` means that it is being written: that is noted, and earlier results stay.
pub fn read<T: DeserializeOwned>(reading: &mut Reading<'_>) -> Result<Option<T>, Stop> {
    let file = File::open(&reading.file.path)?;
    let length_bytes = file.metadata()?.len();
    if length_bytes > MAX_DOCUMENT_BYTES {
        return Err(Flaw::new(
            codes::OVERSIZED,
            format!("the file is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20),
        )
        .into());
    }
    let mut bytes = Vec::with_capacity(length_bytes as usize);
    file.take(length_bytes).read_to_end(&mut bytes)?;
    match serde_json::from_slice(bytes.strip_prefix(BOM).unwrap_or(&bytes)) {
        Ok(document) => Ok(Some(document)),
        Err(error) if error.is_eof() => {
            reading.begin(Start::Continued);
            reading.report(Flaw::new(codes::UNFINISHED, "the document is unfinished"));
            Ok(None)
        }
        Err(error) => {
            reading.position = Position { line: error.line() as u64, offset_bytes: 0 };
            Err(Flaw { code: codes::UNKNOWN_FORMAT, ..error.into() }.into())
        }
    }
}
