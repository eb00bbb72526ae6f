//! Checks against the formats' own schemas and samples, which are not part of this project.
//! `.ci/reference-checks` runs them.

use std::path::PathBuf;
use std::{env, fs};

use jsonschema::Validator;
use serde_json::{Value, json};
use tokledger_evidence::{attempt, ctrf};

use crate::streams::{events, invalidated, records};

fn folder() -> PathBuf {
    env::var_os("TOKLEDGER_REFERENCE_DIR").expect("the folder of reference schemas").into()
}

fn load(name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder().join(name)).unwrap()).unwrap()
}

/// CTRF's schema is draft 7, which lacks the `uuid` format that it uses, so a later draft reads it.
fn compile(schema: &Value) -> Validator {
    let mut schema = schema.clone();
    schema.as_object_mut().unwrap().remove("$schema");
    jsonschema::draft202012::options().should_validate_formats(true).build(&schema).unwrap()
}

/// Every property name that a schema mentions.
fn property_names(schema: &Value) -> Vec<String> {
    let own =
        schema.get("properties").and_then(Value::as_object).into_iter().flat_map(|all| all.keys().cloned());
    let members = schema.as_object().into_iter().flat_map(|all| all.values());
    let mut names: Vec<_> =
        own.chain(members.chain(schema.as_array().into_iter().flatten()).flat_map(property_names)).collect();
    names.sort();
    names.dedup();
    names
}

fn objects(value: &Value, pointer: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), member)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(step, child)| objects(child, format!("{pointer}/{step}")));
    below.chain(value.is_object().then(|| pointer.clone())).collect()
}

/// Sets each key that either schema knows, in each object of each document, to each of many values or to
/// nothing, and asserts that the schemas judge the result alike.
fn assert_agreement(ours: &Value, reference: &Value, documents: Vec<Value>) {
    let values = json!([null, true, -2, -1, 0, 1, 2, 1.5, "", "a b", "0.2.0", "2026-01-01T00:00:00Z", "https://a.example",
        "33333333-3333-4333-8333-333333333333", "begin", "started", "passed", "failed", "skipped", "pending", "other",
        "setup-failed", "setup-error", "replay", "complete", "invalidated", "setup", "build", "teardown", "candidate",
        [], [""], ["a"], ["a", "a"], [1], [[]], [{}], {}, {"a": 1}, {"a": []}, {"a": [null]}]);
    let keys = property_names(&json!([ours, reference, {"properties": {"unheard of": true}}]));
    let (ours, reference) = (compile(ours), compile(reference));
    let mut verdicts = [0, 0];
    for mut document in documents {
        assert!(reference.is_valid(&document));
        for pointer in objects(&document, String::new()) {
            for key in &keys {
                let original = document.pointer(&pointer).unwrap().get(key).cloned();
                for value in values.as_array().unwrap().iter().cloned().map(Some).chain([None, original]) {
                    let object = document.pointer_mut(&pointer).unwrap().as_object_mut().unwrap();
                    match value {
                        Some(value) => object.insert(key.clone(), value),
                        None => object.remove(key),
                    };
                    let is_valid = reference.is_valid(&document);
                    assert_eq!(ours.is_valid(&document), is_valid, "{pointer}/{key} in {document}");
                    verdicts[usize::from(is_valid)] += 1;
                }
            }
        }
    }
    println!("both schemas reject {} documents and accept {}", verdicts[0], verdicts[1]);
}

#[test]
#[ignore = "needs the reference schemas"]
fn our_evidence_schema_agrees_with_the_reference() {
    let all_kinds = records(&[events(), vec![invalidated()]].concat());
    let ours = serde_json::from_str(attempt::SCHEMA).unwrap();
    assert_agreement(&ours, &load("test-evidence-v1.schema.json"), all_kinds);
}

#[test]
#[ignore = "needs the reference schemas"]
fn our_ctrf_schema_agrees_with_the_reference() {
    let mut sample = load("samples/ctrf-comprehensive.json");
    // Its tests become one that has all their fields, which is as thorough and far quicker.
    let tests = sample["results"]["tests"].as_array().unwrap();
    let merged: serde_json::Map<_, _> =
        tests.iter().flat_map(|test| test.as_object().unwrap().clone()).collect();
    sample["results"]["tests"] = json!([merged]);
    assert_agreement(&ctrf::schema(), &load("ctrf.schema.json"), vec![sample]);
}

#[test]
#[ignore = "needs the reference schemas"]
fn our_reports_pass_the_reference_schema() {
    let reference = compile(&load("ctrf.schema.json"));
    reference.validate(&json!(crate::ctrf::exported())).unwrap();
    for path in env::var_os("TOKLEDGER_CTRF_REPORTS").iter().flat_map(env::split_paths) {
        reference.validate(&serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).unwrap();
    }
}

#[test]
#[ignore = "needs the reference schemas"]
fn the_ctrf_samples_are_read_without_loss() {
    for name in ["minimal", "with-diagnostics", "test-attempt-id", "merged-attempts", "comprehensive"] {
        let path = folder().join(format!("samples/ctrf-{name}.json"));
        let reading = ctrf::read_file(&path);
        let slugs: Vec<_> = reading.findings.iter().map(|finding| finding.slug).collect();
        // That sample lists the final attempt among the retries, as the format once did.
        assert_eq!(slugs, if name == "comprehensive" { &["ctrf-retries"][..] } else { &[] }, "{name}");
        // Unlike `==`, a schema takes 1 and 1.0 for the same number.
        let same = compile(&json!({"const": load(path.to_str().unwrap())}));
        assert!(same.is_valid(&json!(reading.report)), "{name}");
    }
}
