use std::ops::Range;

use super::{Edit, Location};

/// Lines and columns are counted from the nearest mark, so a lookup is quick even in one huge line.
const MARK_SPACING_BYTES: usize = 1024;

/// The text of a file, for turning byte ranges into [`Location`]s.
#[derive(Debug, Clone)]
pub struct SourceText {
    file: String,
    text: String,
    marks: Vec<Point>,
}

#[derive(Debug, Clone, Copy)]
struct Point {
    offset_bytes: usize,
    line: u64,
    column: u64,
}

impl Point {
    fn advance(self, text: &str, to_bytes: usize) -> Self {
        let passed = &text[self.offset_bytes..to_bytes];
        let column = match passed.rsplit_once('\n') {
            Some((_, last_line)) => 1 + last_line.chars().count() as u64,
            None => self.column + passed.chars().count() as u64,
        };
        let line = self.line + passed.bytes().filter(|&byte| byte == b'\n').count() as u64;
        Self { offset_bytes: to_bytes, line, column }
    }
}

impl SourceText {
    /// The content of `file`, exactly as stored. A byte order mark takes up bytes but no column.
    pub fn new(file: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let mut last = Point { offset_bytes: 0, line: 1, column: 1 };
        let mut marks = vec![last];
        if text.starts_with('\u{feff}') {
            last.offset_bytes = '\u{feff}'.len_utf8();
            marks.push(last);
        }
        for offset in (MARK_SPACING_BYTES..text.len()).step_by(MARK_SPACING_BYTES) {
            last = last.advance(&text, text.floor_char_boundary(offset));
            marks.push(last);
        }
        Self { file: file.into(), text, marks }
    }

    /// The text of `bytes`, or else the place of the first byte that is not UTF-8.
    pub fn decode(file: &str, bytes: &[u8]) -> Result<Self, Location> {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let source = Self::new(file, valid);
        if valid.len() == bytes.len() { Ok(source) } else { Err(source.locate(valid.len()..valid.len())) }
    }

    /// The path that locations name.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The location of a byte range, cut to the text and widened to whole characters.
    pub fn locate(&self, bytes: Range<usize>) -> Location {
        let bytes = self.fit(bytes);
        let (start, end) = (self.point(bytes.start), self.point(bytes.end));
        Location {
            file: self.file.clone(),
            line: Some(start.line),
            column: Some(start.column),
            end_line: Some(end.line),
            end_column: Some(end.column),
            byte_start: Some(bytes.start as u64),
            byte_end: Some(bytes.end as u64),
        }
    }

    /// The edit that replaces a byte range.
    pub fn edit(&self, bytes: Range<usize>, replacement: impl Into<String>) -> Edit {
        let original = self.text[self.fit(bytes.clone())].to_owned();
        Edit { location: self.locate(bytes), original, replacement: replacement.into() }
    }

    /// Each line's byte range and text, without its line end.
    pub fn lines(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.text.lines().map(|line| {
            let start = line.as_ptr().addr() - self.text.as_ptr().addr();
            (start..start + line.len(), line)
        })
    }

    /// The bytes that a location covers, if it is a range in this file.
    pub(super) fn bytes_of(&self, location: &Location) -> Option<Range<usize>> {
        let bytes = location.byte_start? as usize..location.byte_end? as usize;
        (location.file == self.file && self.text.get(bytes.clone()).is_some()).then_some(bytes)
    }

    fn fit(&self, bytes: Range<usize>) -> Range<usize> {
        self.text.floor_char_boundary(bytes.start)..self.text.ceil_char_boundary(bytes.end.max(bytes.start))
    }

    fn point(&self, offset_bytes: usize) -> Point {
        let after = self.marks.partition_point(|mark| mark.offset_bytes <= offset_bytes);
        self.marks[after - 1].advance(&self.text, offset_bytes)
    }
}
