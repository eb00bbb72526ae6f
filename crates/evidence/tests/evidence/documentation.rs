//! `docs/diagnostics.md` must name every field and code.

use std::collections::HashSet;
use std::{env, fs};

use serde_json::{Value, json};
use tokledger_core::codes;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/diagnostics.md");
const TABLE_HEAD: &str = "| Code | Slug | Severity | What to do |\n|---|---|---|---|\n";

fn keys(value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => members.keys().cloned().chain(members.values().flat_map(keys)).collect(),
        Value::Array(items) => items.iter().flat_map(keys).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn every_field_and_code_is_documented() {
    let page = fs::read_to_string(PAGE).unwrap();
    for key in keys(&json!(crate::diagnostics::fixture())) {
        assert!(page.contains(&format!("`{key}`")), "the field `{key}` is not documented");
    }

    let mut expected =
        page.split_once(TABLE_HEAD).expect("the page ends with the codes").0.to_owned() + TABLE_HEAD;
    for code in codes::ALL {
        let severity = json!(code.severity);
        expected +=
            &format!("| {} | {} | {} | {} |\n", code.code, code.slug, severity.as_str().unwrap(), code.help);
    }
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, expected).unwrap();
    } else {
        assert!(page == expected, "the codes changed: run `UPDATE_DOCS=1 cargo test -p tokledger-evidence`");
    }
}

#[test]
fn codes_and_slugs_are_unique() {
    let names: HashSet<_> = codes::ALL.iter().flat_map(|code| [code.code, code.slug]).collect();
    assert_eq!(names.len(), 2 * codes::ALL.len());
}
