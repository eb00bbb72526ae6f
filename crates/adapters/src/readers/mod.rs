//! The containers that agents keep their records in, each read in one place.

pub mod document;
pub mod json;
pub mod jsonl;
mod lines;
pub mod sqlite;

/// What Windows editors put at the start of a UTF-8 file.
const BOM: &[u8] = b"\xEF\xBB\xBF";
