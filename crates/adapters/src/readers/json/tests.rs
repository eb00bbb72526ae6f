//! serde_json is the reference.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::decode;
use super::scan::Scanner;
use crate::fields::{Count, Text};

#[derive(Debug, PartialEq, Deserialize)]
enum Kind {
    A,
    B(i8),
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    text: Text<'a>,
    count: Count,
    real: Option<f64>,
    signed: Option<i64>,
    small: Option<u32>,
    flag: Option<bool>,
    name: Option<String>,
    kind: Option<Kind>,
    any: Value,
    map: BTreeMap<String, Value>,
    list: Vec<Record<'a>>,
    inner: Option<Box<Record<'a>>>,
}

fn skimmed(json: &str) -> Option<Record<'_>> {
    let mut scanner = Scanner::new(json);
    Record::deserialize(&mut scanner).ok().filter(|_| scanner.is_at_end())
}

fn text() -> impl Strategy<Value = String> {
    r#"[a-c"\\{}\[\],:é日\n ]{0,40}"#
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        (0..2000).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map(text(), inner, 0..3).prop_map(|map| json!(map)),
        ]
    })
}

/// A record with fields of the right types, and others that nobody asks for.
fn record() -> impl Strategy<Value = Value> {
    let numbers = (any::<u64>(), 0..64, any::<f64>(), any::<i64>(), any::<Option<u32>>());
    let leaf = (text(), numbers, any::<Option<bool>>(), any_value(), any_value()).prop_map(
        |(text, (count, shift, real, signed, small), flag, any, skipped)| {
            json!({"text": text, "count": count >> shift, "real": real, "signed": signed >> shift, "small": small,
                   "flag": flag, "name": text, "kind": flag.map(|flag| if flag { json!("A") } else { json!({"B": -3}) }),
                   "any": any, "map": {text: 1}, "skipped": skipped})
        },
    );
    leaf.prop_recursive(2, 4, 2, |inner| {
        (inner.clone(), inner.clone(), prop::collection::vec(inner, 0..3)).prop_map(
            |(mut outer, inner, list)| {
                (outer["inner"], outer["list"]) = (inner, list.into());
                outer
            },
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_fast_path_reads_what_serde_json_does_however_it_is_spaced(record in record()) {
        for json in [record.to_string(), format!(" {record:#}\r\n")] {
            prop_assert_eq!(skimmed(&json), Some(serde_json::from_str(&json).unwrap()));
        }
    }

    #[test]
    fn a_damaged_text_never_gives_other_values_than_serde_json(record in record(), at in any::<prop::sample::Index>(), other in r#"[0-9"\\{}\[\],:.e -]?"#) {
        let mut json = record.to_string().into_bytes();
        let at = at.index(json.len());
        prop_assert!(decode::<Record<'_>>(&json[..at]).is_err());
        json.splice(at..=at, other.bytes());
        if let Ok(expected) = serde_json::from_slice::<Record<'_>>(&json) {
            prop_assert_eq!(decode::<Record<'_>>(&json).unwrap(), expected);
        }
    }
}

#[test]
fn a_text_with_a_broken_structure_is_an_error() {
    let torn_and_continued = r#"{"skipped":{"a":["b{"count":1}"#;
    for json in [
        torn_and_continued,
        r#"{"count":1}{"count":2}"#,
        r#"{"count":1,}"#,
        r#"{"count":1,"count":2}"#,
        r#"{"count":01}"#,
        r#"{"count":1 2}"#,
        r#"{"skipped":[1,2}}"#,
        r#"{"skipped":[,1]}"#,
        r#"{"skipped":{"a"}}"#,
        r#"{"skipped":nul}"#,
        r#"{"skipped":"a\"}"#,
        r#"{"list":[{}}}"#,
        r#"{"flag":0}"#,
        "{}\0",
    ] {
        assert!(decode::<Record<'_>>(json.as_bytes()).is_err(), "{json}");
    }
}

#[test]
fn what_the_fast_path_declines_is_read_all_the_same() {
    let deep = format!(r#"{{"skipped":{}{},"small":7}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for json in [br#"{"\u0073mall":7}"#, &b"{\"skipped\":\"\xFF\",\"small\":7}"[..], deep.as_bytes()] {
        assert_eq!(decode::<Record<'_>>(json).unwrap().small, Some(7));
    }
}

#[test]
fn a_raw_value_is_the_text_as_it_stands() {
    let raw = Vec::<&RawValue>::deserialize(&mut Scanner::new(r#"[ {"a": "]"} , 1.50]"#)).unwrap();
    assert_eq!(raw.iter().map(|raw| raw.get()).collect::<Vec<_>>(), [r#"{"a": "]"}"#, "1.50"]);
}
