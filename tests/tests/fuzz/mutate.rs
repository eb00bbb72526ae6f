//! Small changes that keep most of a file's structure, so that they reach deep into its parser.

use std::ops::Range;

use fastrand::Rng;

/// Values at the edges of what parsers expect. All but a few are valid in both JSON and TOML.
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "0", "-1", "1", "1.5", "1e400", "1e-400", "-0.0", "4294967296", "9007199254740993", "4611686018427387904",
    "9223372036854775807", "-9223372036854775808", "18446744073709551615", "99999999999999999999999", "null",
    "true", "[]", "{}", "[[]]", "\"\"", "\" \"", "\"-1\"", "\"9223372036854775807\"", "\"NaN\"", "\"é界😀\"",
    "\"\\u0000\\u001b[2J\"", "\"\\ud800\"", "\"../..\"", "\"0000-00-00T00:00:00Z\"", "\"9999-12-31T23:59:60-23:59\"",
    "\"2199-12-31T23:59:59.999Z\"", "\"2000-01-01T00:00:00Z\"", "0000-01-01", "9999-12-31",
];

/// The input after one to six changes.
pub fn mutated(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..rng.usize(1..=6) {
        let (place, replacement) = change(&bytes, rng);
        bytes.splice(place, replacement);
    }
    bytes
}

fn change(bytes: &[u8], rng: &mut Rng) -> (Range<usize>, Vec<u8>) {
    let (at, other) = (rng.usize(..=bytes.len()), rng.usize(..=bytes.len()));
    let edge = VALUES[rng.usize(..VALUES.len())].into();
    let is_digit = |byte: u8| byte.is_ascii_digit();
    match rng.u8(..16) {
        0..=4 => (value_after(bytes, at, is_digit), edge),
        5..=7 => (value_after(bytes, at, |_| true), edge),
        8..=9 => (value_after(bytes, at, |_| true), bytes[value_after(bytes, other, |_| true)].to_vec()),
        10 => (line_at(bytes, at), Vec::new()),
        11..=12 => {
            (line_at(bytes, at).start..line_at(bytes, at).start, bytes[line_at(bytes, other)].to_vec())
        }
        13 => (at..bytes.len().min(at + 1), vec![rng.u8(..)]),
        14 => (at..at, "界".into()),
        _ => (at..bytes.len(), Vec::new()),
    }
}

fn line_at(bytes: &[u8], at: usize) -> Range<usize> {
    let start = bytes[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    start..bytes[at..].iter().position(|&byte| byte == b'\n').map_or(bytes.len(), |length| at + length + 1)
}

/// The next string or bare word that follows a `:` or `=`, or number in an array, that starts as wanted.
fn value_after(bytes: &[u8], from: usize, starts: impl Fn(u8) -> bool) -> Range<usize> {
    let starts_value = |at: usize| {
        let before = bytes[..at].strip_suffix(b" ").unwrap_or(&bytes[..at]);
        before.ends_with(b"\":")
            || before.ends_with(b"=")
            || (matches!(before, [.., b'[' | b',']) && matches!(bytes[at], b'0'..=b'9' | b'-' | b'n'))
    };
    let is_start = |&at: &usize| !b" {[".contains(&bytes[at]) && starts(bytes[at]) && starts_value(at);
    let Some(start) = (from..bytes.len()).chain(0..from).find(is_start) else { return from..from };
    let length = match bytes[start] {
        b'"' => {
            bytes[start..].windows(2).position(|pair| pair[0] != b'\\' && pair[1] == b'"').map(|at| at + 2)
        }
        _ => bytes[start..].iter().position(|byte| b",}] \n".contains(byte)),
    };
    start..length.map_or(bytes.len(), |length| start + length)
}
