//! JSON documents that their agent rewrites whole.
//!
//! [`read`] decodes into owned values. To borrow from the file, [`Document::load`] it and then
//! [`Document::decode`]. A document that is caught half written changes nothing: earlier results stay.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokledger_core::{Position, Start, codes};

use super::BOM;
use super::json::decode;
use crate::{Flaw, Reading, Stop};

/// The largest document that is read.
pub const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

/// Decodes the whole file. `None` means that it is being written: that is noted, and earlier results stay.
pub fn read<T: DeserializeOwned>(reading: &mut Reading<'_>) -> Result<Option<T>, Stop> {
    Document::load(&reading.file.path)?.decode(reading)
}

/// Decodes a file that only describes the one being read, such as one with its working folder. Usage counts
/// without it, so any failure gives `None`.
pub fn companion<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(Document::load(path).ok()?.bytes()).ok()
}

/// The content of a file at one moment.
#[derive(Debug)]
pub struct Document(Vec<u8>);

impl Document {
    /// Reads a file. It fails if the file is above [`MAX_DOCUMENT_BYTES`], or changes meanwhile: the old start
    /// and the new end of a document can be valid JSON together.
    pub fn load(path: &Path) -> Result<Self, Flaw> {
        // Opening a pipe would wait for its writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file").into());
        }
        let file = File::open(path)?;
        let before = file.metadata()?;
        if before.len() > MAX_DOCUMENT_BYTES {
            let message = format!("the file is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20);
            return Err(Flaw::new(codes::OVERSIZED, message));
        }
        let mut bytes = Vec::with_capacity(before.len() as usize);
        (&file).take(before.len()).read_to_end(&mut bytes)?;
        let after = file.metadata()?;
        if (after.len(), after.modified().ok()) != (before.len(), before.modified().ok()) {
            return Err(Flaw::new(codes::BUSY_SOURCE, "the file changed while it was read"));
        }
        Ok(Self(bytes))
    }

    /// The content, without any byte order mark.
    pub fn bytes(&self) -> &[u8] {
        self.0.strip_prefix(BOM).unwrap_or(&self.0)
    }

    /// Like [`read`], for types that borrow.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self, reading: &mut Reading<'_>) -> Result<Option<T>, Stop> {
        match decode(self.bytes()) {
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
}
