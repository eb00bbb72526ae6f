//! Decodes JSON into the narrow structs of parsers.
//!
//! Most of a first import is spent passing over text that no parser wants. serde_json checks all of that text
//! and keeps track of positions for its errors, so a leaner reader goes first, at twice the speed. Whatever that
//! one does not take, errors included, is serde_json's to decide.

mod scan;
mod skim;
#[cfg(test)]
mod tests;

use serde::Deserialize;

/// Like [`serde_json::from_slice`], except that bad escapes and control characters in a string that is skipped
/// are no error.
#[inline]
pub fn decode<'a, T: Deserialize<'a>>(json: &'a [u8]) -> serde_json::Result<T> {
    if let Ok(text) = simdutf8::basic::from_utf8(json) {
        let mut scanner = scan::Scanner::new(text);
        if let Ok(value) = T::deserialize(&mut scanner)
            && scanner.is_at_end()
        {
            return Ok(value);
        }
    }
    serde_json::from_slice(json)
}
