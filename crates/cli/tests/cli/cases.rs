//! Every Claude Code and Codex case gives its known totals through the command line.

use serde_json::Value;
use tokledger_tests::{User, fixture};

use crate::json;

fn assert_matches(got: &Value, want: &Value, case: &str) {
    let count = |figures: &Value, key: &str| figures[key].as_u64().unwrap_or(0);
    for key in
        ["calls", "cache_read", "cache_write", "output"].into_iter().filter(|key| want.get(key).is_some())
    {
        assert_eq!(count(got, key), count(want, key), "{case}: {key}");
    }
    assert_eq!(
        count(got, "total_input"),
        count(want, "input") + count(want, "cache_read") + count(want, "cache_write"),
        "{case}"
    );
}

#[test]
fn every_case_is_exact_and_survives_the_deletion_of_its_logs() {
    let names = |agent: &'static str| {
        fixture(agent)
            .read_dir()
            .unwrap()
            .map(move |case| format!("{agent}/{}", case.unwrap().file_name().display()))
    };
    let cases: Vec<String> = names("claude").chain(names("codex")).collect();
    assert!(cases.len() >= 24);
    for case in cases {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(fixture(&case).join("expected.json")).unwrap()).unwrap();
        let (user, arguments) = (
            User::with_fixtures(&[&case]),
            format!("daily --json -z {}", expected["timezone"].as_str().unwrap()),
        );
        let report = json(&user, &arguments);
        assert_matches(&report["totals"], &expected["totals"], &case);
        for (day, want) in expected["days"].as_object().into_iter().flatten() {
            assert_matches(
                report["rows"].as_array().unwrap().iter().find(|row| row["period"] == **day).unwrap(),
                want,
                &case,
            );
        }
        assert!(
            report["sources"]
                .as_array()
                .unwrap()
                .iter()
                .all(|source| source["status"] == "ok" || case.ends_with("damaged-lines")),
            "{case}"
        );
        std::fs::remove_dir_all(user.home()).unwrap();
        assert_eq!(json(&user, &arguments)["totals"], report["totals"], "{case}");
    }
}
