//! Finds where the tokens of a JSON text end, without decoding them.

use std::ops::Range;

use wide::u8x16;

/// As deep as serde_json goes.
const MAX_DEPTH: u8 = 127;

/// The text is not what the fast path is made for. It may be valid all the same.
#[derive(Debug, thiserror::Error)]
#[error("unusual JSON")]
pub struct Unusual;

pub type Result<T> = std::result::Result<T, Unusual>;

pub struct Scanner<'a> {
    json: &'a str,
    at: usize,
    depth: u8,
}

impl<'a> Scanner<'a> {
    pub fn new(json: &'a str) -> Self {
        Self { json, at: 0, depth: 0 }
    }

    /// The next byte that is not white space, or 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        match self.json.as_bytes().get(self.at) {
            Some(&byte) if byte > b' ' => byte,
            _ => self.peek_after_spaces(),
        }
    }

    #[cold]
    fn peek_after_spaces(&mut self) -> u8 {
        self.at += self.rest().iter().take_while(|byte| b" \t\r\n".contains(byte)).count();
        self.rest().first().copied().unwrap_or(0)
    }

    /// Whether all of the text has been passed, and every bracket closed.
    pub fn is_at_end(&mut self) -> bool {
        self.depth == 0 && self.peek() == 0 && self.rest().is_empty()
    }

    /// Passes over `byte` if it comes next.
    #[inline(always)]
    pub fn take(&mut self, byte: u8) -> bool {
        let is_next = self.json.as_bytes().get(self.at) == Some(&byte) || self.peek() == byte;
        if is_next {
            self.at += 1;
        }
        is_next
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        self.take(byte).ok_or(Unusual)
    }

    /// Passes over `null`, `true` or `false`, whose first letter has been seen.
    #[inline(always)]
    pub fn word(&mut self, word: &str) -> Result<()> {
        let is_next = self.rest().starts_with(word.as_bytes());
        self.at += word.len();
        is_next.ok_or(Unusual)
    }

    /// Passes over an opening bracket.
    #[inline(always)]
    pub fn open(&mut self, bracket: u8) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Unusual) } else { self.expect(bracket) }
    }

    /// Whether another item follows. Passes over the comma, or else over the closing bracket.
    #[inline(always)]
    pub fn has_item(&mut self, is_first: &mut bool, bracket: u8) -> Result<bool> {
        let goes_on = if std::mem::take(is_first) { self.peek() != bracket } else { self.take(b',') };
        if goes_on {
            return Ok(true);
        }
        self.depth = self.depth.checked_sub(1).ok_or(Unusual)?;
        self.expect(bracket).map(|()| false)
    }

    /// Passes over a string that has no escapes, and returns it. `None` leaves the position as it is.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<&'a str> {
        let before = self.at;
        let text =
            self.take(b'"').then(|| self.up_to_quote()).flatten().and_then(|range| self.json.get(range));
        if text.is_none() {
            self.at = before;
        }
        text
    }

    /// Passes over a key without escapes, and its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<&'a [u8]> {
        self.expect(b'"')?;
        let range = self.up_to_quote().ok_or(Unusual)?;
        self.expect(b':')?;
        self.json.as_bytes().get(range).ok_or(Unusual)
    }

    /// Passes over a whole number that surely fits, and returns it. `None` leaves the position as it is.
    #[inline(always)]
    pub fn plain_number(&mut self) -> Option<u64> {
        let (rest, mut number, mut length) = (self.rest(), 0_u64, 0);
        while let Some(digit @ 0..=9) = rest.get(length).map(|byte| byte.wrapping_sub(b'0')) {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            length += 1;
        }
        let is_plain = (length == 1 || ((2..=18).contains(&length) && rest[0] != b'0'))
            && !matches!(rest.get(length), Some(b'.' | b'e' | b'E'));
        is_plain.then(|| self.at += length)?;
        Some(number)
    }

    /// Passes over any value, and returns its text.
    pub fn value(&mut self) -> Result<&'a str> {
        self.peek();
        let start = self.at;
        self.skip()?;
        self.json.get(start..self.at).ok_or(Unusual)
    }

    /// Passes over any value. Its structure is checked, but not what is inside its strings.
    #[inline(always)]
    pub fn skip(&mut self) -> Result<()> {
        match self.peek() {
            b'"' => self.skip_string(),
            b'n' => self.word("null"),
            _ => self.skip_other(),
        }
    }

    fn skip_other(&mut self) -> Result<()> {
        let mut is_first = true;
        match self.peek() {
            b'{' => {
                self.open(b'{')?;
                while self.has_item(&mut is_first, b'}')? {
                    self.skip_string()?;
                    self.expect(b':')?;
                    self.skip()?;
                }
                Ok(())
            }
            b'[' => {
                self.open(b'[')?;
                while self.has_item(&mut is_first, b']')? {
                    self.skip()?;
                }
                Ok(())
            }
            b't' => self.word("true"),
            b'f' => self.word("false"),
            b'-' | b'0'..=b'9' => {
                self.at += self
                    .rest()
                    .iter()
                    .take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'))
                    .count();
                Ok(())
            }
            _ => Err(Unusual),
        }
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Result<()> {
        self.expect(b'"')?;
        if self.up_to_quote().is_none() {
            self.at = self.closing_quote().ok_or(Unusual)? + 1;
        }
        Ok(())
    }

    /// Prose has an escape on each line but few quotes, so only those are stopped at.
    fn closing_quote(&self) -> Option<usize> {
        let rest = self.rest();
        let backslashes_before =
            |index: usize| rest[..index].iter().rev().take_while(|&&byte| byte == b'\\').count();
        memchr::memchr_iter(b'"', rest)
            .find(|&index| backslashes_before(index) % 2 == 0)
            .map(|index| self.at + index)
    }

    /// Passes over the rest of a string, unless it has an escape. Most strings are too short to pay
    /// for a call to `memchr`.
    #[inline(always)]
    fn up_to_quote(&mut self) -> Option<Range<usize>> {
        let (json, start) = (self.json.as_bytes(), self.at);
        let mut from = start;
        let end = loop {
            let Some(block) = json.get(from..from + 16) else {
                break from + json.get(from..)?.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
            };
            let block = u8x16::from_array(block.try_into().ok()?);
            let found = (block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))).to_bitmask();
            if found != 0 {
                break from + found.trailing_zeros() as usize;
            }
            from += 16;
        };
        (json.get(end) == Some(&b'"')).then(|| self.at = end + 1)?;
        Some(start..end)
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        self.json.as_bytes().get(self.at..).unwrap_or_default()
    }
}
