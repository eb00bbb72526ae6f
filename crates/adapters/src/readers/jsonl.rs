//! Logs that grow by lines, plain or compressed with zstd.
//!
//! Only what was appended since the cursor is parsed. A file that was replaced, rotated or rewritten, even
//! at the same length, is read from its start. An unfinished last line never moves the cursor.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use memchr::memmem::Finder;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokledger_core::{Id, Position, Start, codes};

use super::BOM;
pub use super::lines::MAX_LINE_BYTES;
use super::lines::{Line, Lines};
use crate::{Flaw, Reading, Stop};

/// How much of each end of the part already read is compared to tell an append from a rewrite.
const SAMPLE_BYTES: u64 = 8 << 10;
/// A checkpoint is made at least this often, so that progress and cancellation work in logs without usage.
const CHECKPOINT_BYTES: u64 = 64 << 20;

/// Turns lines into records. Its fields are saved with the cursor, so they hold identifiers and numbers only.
pub trait LineParser: Serialize + DeserializeOwned {
    /// Whether every line is a JSON object. A text log sets this to `false` and gets every line.
    const IS_JSON: bool = true;

    /// Whether a line shows that the file has this parser's format. It is asked until it says yes, and a
    /// file in which it never does is reported as unknown.
    fn recognizes(line: &[u8]) -> bool;

    /// Reads one line, which is trimmed and not empty. A flaw is reported, and costs only this line.
    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw>;
}

/// Whether a line is a JSON object with any of these keys; for [`LineParser::recognizes`].
pub fn has_key(line: &[u8], keys: &[&str]) -> bool {
    let object = serde_json::from_slice::<std::collections::BTreeMap<String, IgnoredAny>>(line);
    object.is_ok_and(|object| keys.iter().any(|key| object.contains_key(*key)))
}

/// Whether `member`, such as `"type":"user"`, stands before the line's first nested object, where it can only
/// be the line's own. A `false` proves nothing, so this can only serve to skip work.
pub fn opens_with(line: &[u8], member: &Finder<'_>) -> bool {
    const HEAD_BYTES: usize = 512;
    let head = line.get(1..line.len().min(HEAD_BYTES)).unwrap_or_default();
    member.find(&head[..memchr::memchr(b'{', head).unwrap_or(head.len())]).is_some()
}

#[derive(Serialize, Deserialize)]
struct Cursor<P> {
    place: Place,
    parser: P,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Place {
    lines: u64,
    /// After any decompression.
    offset_bytes: u64,
    /// How much of the file on disk the fingerprint stands for.
    known_bytes: u64,
    fingerprint: i64,
    /// The length of the file, once it has been read to its end.
    final_bytes: Option<u64>,
    is_recognized: bool,
    has_content: bool,
}

/// Reads what is new in the file. `fresh` is the parser for a file that is read from its start.
pub fn read<P: LineParser>(reading: &mut Reading<'_>, fresh: P) -> Result<(), Stop> {
    let mut file = File::open(&reading.file.path)?;
    let length_bytes = file.metadata()?.len();
    let mut cursor = resume(reading, &mut file, length_bytes)?
        .unwrap_or(Cursor { place: Place::default(), parser: fresh });
    let is_compressed =
        reading.file.path.extension().is_some_and(|extension| extension == "zst" || extension == "zstd");
    let mut lines = Lines::new(open_at(&file, is_compressed, cursor.place.offset_bytes, length_bytes)?);
    let save = |cursor: &mut Cursor<P>, reading: &mut Reading<'_>| {
        cursor.place.known_bytes = if is_compressed { length_bytes } else { cursor.place.offset_bytes };
        cursor.place.fingerprint = fingerprint(&file, cursor.place.known_bytes)?;
        reading.set_cursor(cursor)
    };

    let (mut saved_at_bytes, mut tail) = (cursor.place.offset_bytes, None);
    loop {
        reading.position = Position { line: cursor.place.lines + 1, offset_bytes: cursor.place.offset_bytes };
        let line = match lines.next() {
            Ok(Some(line)) => line,
            Ok(None) => break,
            Err(error) if error.raw_os_error().is_some() => return Err(error.into()),
            Err(_) => {
                reading
                    .report(Flaw::new(codes::UNKNOWN_FORMAT, "the compressed data is damaged from here on"));
                break;
            }
        };
        cursor.place.offset_bytes += match line {
            Line::Whole(line) => {
                cursor.parse(trimmed(line), reading);
                line.len() as u64
            }
            Line::Oversized { length_bytes, is_ended } => {
                reading.report(Flaw::new(
                    codes::OVERSIZED,
                    format!("a line is longer than {} MiB", MAX_LINE_BYTES >> 20),
                ));
                if !is_ended {
                    break;
                }
                length_bytes
            }
            Line::Tail(line) => {
                tail = Some(trimmed(line).to_vec()).filter(|line| !line.is_empty());
                break;
            }
        };
        cursor.place.lines += 1;
        if reading.is_full() || cursor.place.offset_bytes - saved_at_bytes >= CHECKPOINT_BYTES {
            save(&mut cursor, reading)?;
            reading.checkpoint()?;
            saved_at_bytes = cursor.place.offset_bytes;
        }
    }
    cursor.place.final_bytes = Some(length_bytes);
    save(&mut cursor, reading)?;
    cursor.finish(tail.as_deref(), lines.is_torn, reading);
    Ok(())
}

impl<P: LineParser> Cursor<P> {
    fn parse(&mut self, line: &[u8], reading: &mut Reading<'_>) {
        if line.is_empty() {
            return;
        }
        self.place.has_content = true;
        // Parsers skip most lines undecoded, so torn ones are caught here.
        if P::IS_JSON && !(line.starts_with(b"{") && line.ends_with(b"}")) {
            return reading.report(Flaw::new(codes::BAD_LINE, "not a whole JSON object"));
        }
        self.place.is_recognized = self.place.is_recognized || P::recognizes(line);
        reading.attempt(|reading| self.parser.line(line, reading));
    }

    /// Runs after the cursor is saved: a whole record that only lacks its line feed counts now, and is read
    /// again, harmlessly, when the file grows.
    fn finish(mut self, tail: Option<&[u8]>, is_torn: bool, reading: &mut Reading<'_>) {
        match tail {
            Some(line)
                if P::IS_JSON
                    && (!line.starts_with(b"{") || serde_json::from_slice::<IgnoredAny>(line).is_ok()) =>
            {
                self.parse(line, reading);
            }
            None if !is_torn => {}
            _ => reading.report(Flaw::new(codes::UNFINISHED, "the last line is unfinished")),
        }
        if self.place.has_content && !self.place.is_recognized {
            reading.position = Position { line: 1, offset_bytes: 0 };
            reading.report(Flaw::new(
                codes::UNKNOWN_FORMAT,
                format!("no line is a record of {}", reading.agent.name),
            ));
        }
    }
}

/// The cursor to go on from, if the file still starts with what it has read.
fn resume<P: LineParser>(
    reading: &mut Reading<'_>,
    file: &mut File,
    length_bytes: u64,
) -> io::Result<Option<Cursor<P>>> {
    let Some(Ok(Cursor { place, parser })) =
        reading.resume.cursor.map(serde_json::from_str::<Cursor<&RawValue>>)
    else {
        return Ok(None);
    };
    // A file that changed without growing was edited in place, wherever that was.
    let has_grown = place.final_bytes.is_none_or(|known| length_bytes > known);
    let is_intact = reading.resume.is_unchanged
        || (has_grown
            && length_bytes >= place.known_bytes
            && fingerprint(file, place.known_bytes)? == place.fingerprint);
    if !is_intact {
        return Ok(None);
    }
    let parser = serde_json::from_str(parser.get()).ok().filter(|_| !reading.resume.is_reparse);
    reading.begin(if parser.is_some() { Start::Continued } else { Start::Reparsed });
    Ok(parser.map(|parser| Cursor { place: Place { final_bytes: None, ..place }, parser }))
}

/// The lines from an offset up to the length that the file had when opened.
fn open_at(
    mut file: &File,
    is_compressed: bool,
    offset_bytes: u64,
    length_bytes: u64,
) -> io::Result<Box<dyn Read + '_>> {
    if !is_compressed || length_bytes == 0 {
        file.seek(SeekFrom::Start(offset_bytes))?;
        return Ok(Box::new(file.take(length_bytes.saturating_sub(offset_bytes))));
    }
    let mut decoder = zstd::Decoder::new(file.take(length_bytes))?;
    io::copy(&mut decoder.by_ref().take(offset_bytes), &mut io::sink())?;
    Ok(Box::new(decoder))
}

/// A hash of both ends of the first `length_bytes`. The file's position is left as it was.
fn fingerprint(mut file: &File, length_bytes: u64) -> io::Result<i64> {
    let position = file.stream_position()?;
    let mut buffer = [0; SAMPLE_BYTES as usize];
    let sample = &mut buffer[..length_bytes.min(SAMPLE_BYTES) as usize];
    let mut hash = Id(0);
    for start in [0, length_bytes.saturating_sub(SAMPLE_BYTES)] {
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(sample)?;
        hash = hash.bytes(sample);
    }
    file.seek(SeekFrom::Start(position))?;
    Ok(hash.0)
}

/// Concatenated files have a BOM on later lines too.
fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii()
}
