//! Ways to spoil a log. They work on bytes, and those that edit JSON keep its length, so that they also reach
//! the JSON inside a database.

use std::ops::Range;

use tokledger_core::Id;

pub struct Damage {
    pub name: &'static str,
    pub apply: fn(&[u8]) -> Vec<u8>,
}

pub const DAMAGES: &[Damage] = &[
    Damage { name: "cut near the start", apply: |content| cut(content, 20) },
    Damage { name: "cut in the middle", apply: |content| cut(content, content.len() / 2) },
    Damage { name: "replaced by noise", apply: noise },
    Damage { name: "replaced by other JSON", apply: |_| b"{\"unrelated\":true}\n".to_vec() },
    Damage { name: "some bytes changed", apply: scatter },
    Damage {
        name: "negative counts",
        apply: |content| edit_counts(content, |bytes, _, digits| bytes[digits.start] = b'-'),
    },
    Damage { name: "counts of another type", apply: |content| edit_counts(content, retype) },
    Damage {
        name: "renamed counts",
        apply: |content| edit_counts(content, |bytes, key, _| bytes[key.start] = b'x'),
    },
    Damage { name: "huge counts", apply: inflate },
];

/// Parts of the names of token counts.
const COUNT_NAMES: [&str; 6] = ["token", "input", "output", "cache", "prompt", "completion"];

/// Never at the end of a line: what is left would be a sound, shorter log.
fn cut(content: &[u8], length: usize) -> Vec<u8> {
    let kept = &content[..length.min(content.len() / 2)];
    kept[..kept.iter().rposition(|byte| !b"}\r\n".contains(byte)).map_or(0, |last| last + 1)].to_vec()
}

pub fn noise(content: &[u8]) -> Vec<u8> {
    (0..32).flat_map(|index| Id(index).bytes(content).0.to_le_bytes()).chain(*b"\n").collect()
}

fn scatter(content: &[u8]) -> Vec<u8> {
    let mut bytes = content.to_vec();
    for index in 0..content.len().div_ceil(512) {
        let random = Id(index as i64).number(content.len() as u64).0.unsigned_abs();
        bytes[(random >> 8) as usize % content.len()] = random as u8;
    }
    bytes
}

fn retype(bytes: &mut [u8], _: Range<usize>, digits: Range<usize>) {
    let value = &mut bytes[digits];
    value.fill(b' ');
    value.iter_mut().zip(b"{}").for_each(|(byte, new)| *byte = *new);
}

/// Each count becomes the largest that a record may hold, so that any sum of two overflows.
fn inflate(content: &[u8]) -> Vec<u8> {
    let (mut bytes, mut copied) = (Vec::new(), 0);
    for (_, digits) in counts(content) {
        bytes.extend(&content[copied..digits.start]);
        bytes.extend(i64::MAX.to_string().bytes());
        copied = digits.end;
    }
    [&bytes, &content[copied..]].concat()
}

fn edit_counts(content: &[u8], edit: fn(&mut [u8], Range<usize>, Range<usize>)) -> Vec<u8> {
    let mut bytes = content.to_vec();
    counts(content).for_each(|(key, digits)| edit(&mut bytes, key, digits));
    bytes
}

/// The places of the key and the digits of each `"name": 123` whose name is that of a count.
fn counts(content: &[u8]) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let before = |end: usize, is_part: fn(&u8) -> bool| {
        end - content[..end].iter().rev().take_while(|byte| is_part(byte)).count()
    };
    let after = |start: usize, is_part: fn(&u8) -> bool| {
        start + content[start..].iter().take_while(|byte| is_part(byte)).count()
    };
    (0..content.len()).filter(|&index| content[index] == b':').filter_map(move |colon| {
        let (key_end, first_digit) =
            (before(colon, |byte| b"\"\\".contains(byte)), after(colon + 1, |byte| *byte == b' '));
        let key = before(key_end, |byte| byte.is_ascii_alphanumeric() || *byte == b'_')..key_end;
        let digits = first_digit..after(first_digit, u8::is_ascii_digit);
        let name = String::from_utf8_lossy(&content[key.clone()]).to_ascii_lowercase();
        (!digits.is_empty() && COUNT_NAMES.iter().any(|part| name.contains(part))).then_some((key, digits))
    })
}
