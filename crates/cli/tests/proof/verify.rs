use std::fs;

use serde_json::{Value, json};
use tokledger_tests::ClaudeCall;

use crate::user::{FIXTURES, User, claude_call};

const LOG: &str = ".claude/projects/p/s.jsonl";

/// A collected ledger with copies and spans, and its totals before `sql` damaged it.
fn damaged(sql: &str) -> (User, Value) {
    let user = User::of_fixture("claude/2.1.358-interactive");
    user.run("collect");
    damage(user, sql)
}

fn damage(user: User, sql: &str) -> (User, Value) {
    let totals = user.totals();
    let database = rusqlite::Connection::open(user.path("ledger.db")).unwrap();
    database.execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
    assert!(database.total_changes() > 0 || sql.starts_with("DROP"), "{sql} changed nothing");
    (user, totals)
}

fn failed_steps(user: &User) -> Vec<String> {
    let ran = user.run("verify --json");
    let steps = ran.json()["steps"].as_array().unwrap().clone();
    let failed = steps.iter().filter(|step| step["status"] == "failed");
    let kinds = Vec::from_iter(failed.map(|step| step["kind"].as_str().unwrap().to_owned()));
    assert_eq!(ran.status, i32::from(!kinds.is_empty()));
    kinds
}

#[test]
fn every_fixture_gives_a_sound_ledger() {
    let agents =
        fs::read_dir(FIXTURES).unwrap().flatten().filter_map(|agent| fs::read_dir(agent.path()).ok());
    let cases = Vec::from_iter(agents.flatten().flatten().filter(|case| case.path().join("home").is_dir()));
    assert!(cases.len() > 50);
    for case in cases {
        let ran = User::of_fixture(case.path()).run("verify");
        assert_eq!(ran.status, 0, "{case:?}: {ran:?}");
    }
}

#[test]
fn planted_damage_is_caught_and_the_stated_repair_restores_the_totals() {
    const ONE_CALL: &str = "(SELECT min(id) FROM sightings WHERE is_counted)";
    let change_rollup = |field: &str, how: &str| {
        format!("UPDATE rollups SET page = json_set(page, '$[0]{field}', (page ->> '$[0]{field}') {how})")
    };
    for (sql, steps) in [
        (&*change_rollup("[2][5]", "+ 1"), &["rollups"][..]),
        (&change_rollup("[2][5]", "* 0 - 1"), &["rollups"]),
        (&change_rollup("[2][5]", "+ NULL"), &["rollups"]),
        (&change_rollup("[0][0]", "+ 1000"), &["rollups"]),
        (&change_rollup("[1]", "+ 1"), &["rollups"]),
        ("UPDATE rollups SET page = '[['", &["rollups"]),
        ("UPDATE rollups SET quarter = quarter + 1000", &["rollups"]),
        ("DELETE FROM rollups", &["rollups"]),
        ("DELETE FROM copies", &["rollups"]),
        ("UPDATE sightings SET is_counted = 1 WHERE NOT is_counted", &["rollups"]),
        ("UPDATE spans SET output = output + 1", &["spans"]),
        ("INSERT INTO spans SELECT * FROM spans", &["spans"]),
        ("DELETE FROM spans", &["spans"]),
        ("DELETE FROM snapshots; DELETE FROM spans", &["logs"]),
        (&format!("UPDATE sightings SET output = output + 7 WHERE id = {ONE_CALL}"), &["rollups", "logs"]),
        (&format!("DELETE FROM sightings WHERE id = {ONE_CALL}"), &["rollups", "logs"]),
        // Consistent within the ledger, so that only the logs can tell.
        (
            "UPDATE contexts SET facts = json_set(facts, '$.service_tier', 'batch'), fingerprint = id",
            &["spans", "logs"],
        ),
        (
            "UPDATE sightings SET at = at + 900000; UPDATE rollups SET quarter = quarter + 1, page = (
                 SELECT json_group_array(json_set(value, '$[0][0]', (value ->> '$[0][0]') + 1)) FROM json_each(page));
             DELETE FROM snapshots; DELETE FROM spans",
            &["logs"],
        ),
    ] {
        let (user, totals) = damaged(sql);
        assert_eq!(failed_steps(&user), steps, "{sql}");
        assert!(user.run("verify").stderr.contains("`tokledger verify --repair`"), "{sql}");
        let ran = user.run("verify --repair");
        assert_eq!((ran.status, user.totals()), (0, totals), "{sql}: {ran:?}");
    }
}

#[test]
fn a_repair_keeps_the_ledger_as_it_was_in_a_backup() {
    let (user, totals) = damaged("UPDATE rollups SET page = json_set(page, '$[0][1]', 99)");
    let wrong_totals = user.totals();
    let backup = user.run("verify --repair --json").json()["backup"].take();
    assert_eq!(
        (user.run("verify --repair --json").json()["backup"].take(), user.totals()),
        (Value::Null, totals)
    );
    fs::rename(backup.as_str().unwrap(), user.path("kept.db")).unwrap();
    user.run("restore kept.db --yes");
    assert_eq!(user.totals(), wrong_totals);
}

#[test]
fn an_archived_sum_that_cannot_be_true_is_damage() {
    for sql in [
        "UPDATE sums SET cache_read = cache_read + 1",
        "UPDATE sums SET total_input = total_input * 2, uncached_input = uncached_input + total_input",
        "UPDATE sums SET calls = 0",
        "UPDATE sums SET last_at = last_at + 900000",
        "DELETE FROM expired",
    ] {
        let user = User::new();
        user.write(
            LOG,
            ["a", "b"].map(|id| ClaudeCall::new(id, "2026-03-01T10:00:00Z", 10, 1).line()).concat(),
        );
        user.run("collect");
        user.run("retention --details 1 --yes");
        assert!(user.run("verify").stdout.contains("the sums of 2 expired call(s) are consistent"));
        assert_eq!(failed_steps(&damage(user, sql).0), ["database"], "{sql}");
    }
}

#[test]
fn the_sums_of_a_package_are_derived_again() {
    let (origin, user) = (User::of_fixture("claude/2.1.358-interactive"), User::new());
    origin.run("export --package aggregate package");
    user.write("package", fs::read(origin.path("package")).unwrap());
    user.run("import package");
    let (user, totals) = damage(user, "UPDATE sums SET output = output + 1");
    assert_eq!(failed_steps(&user), ["spans"]);
    assert_eq!((user.run("verify --repair").status, user.totals()), (0, totals));
}

#[test]
fn damage_beyond_repair_is_reported_and_left_as_it_is() {
    let overwritten = damaged("DELETE FROM cursors").0;
    let mut bytes = fs::read(overwritten.path("ledger.db")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..].fill(0x5a);
    overwritten.write("ledger.db", bytes);

    let planted =
        ["DELETE FROM sessions", "DELETE FROM runs", "UPDATE sightings SET output = -1", "DROP TABLE calls"];
    for user in planted.map(|sql| damaged(sql).0).into_iter().chain([overwritten]) {
        let before = fs::read(user.path("ledger.db")).unwrap();
        assert_eq!(failed_steps(&user), ["database"]);
        let ran = user.run("verify --repair");
        assert!(ran.status == 1 && ran.stderr.contains("Restore a backup"), "{ran:?}");
        assert!(fs::read(user.path("ledger.db")).unwrap() == before);
    }
}

#[test]
fn logs_that_grew_shrank_or_vanished_are_no_damage() {
    let user = User::new();
    let call = |id, output| claude_call(id, "claude-sonnet-4-5", output);
    for log in
        [call("a", 1), call("a", 1) + &call("b", 2), call("b", 3), call("b", 3) + &call("b", 4) + "{\"ty"]
    {
        user.write(LOG, log);
        assert_eq!(user.run("verify --no-collect").status, 0);
        assert!(user.run("verify").stdout.contains("logs     passed"));
    }
    fs::remove_file(user.path(LOG)).unwrap();
    let ran = user.run("verify");
    assert!(ran.status == 0 && ran.stdout.contains("logs     skipped"), "{ran:?}");
    assert_eq!(user.totals()["calls"], 2);
}

#[test]
fn a_verification_gives_valid_evidence_and_ctrf() {
    let (user, _) = damaged("DELETE FROM rollups");
    assert_eq!(user.run("verify --evidence e.jsonl --ctrf r.json").status, 1);
    assert!(user.run("evidence validate e.jsonl").stdout.contains("4 tests, 2 passed, 1 failed, 1 skipped"));
    assert_eq!(user.run("evidence validate --ctrf r.json").status, 0);
    let report: Value = serde_json::from_str(&user.read("r.json")).unwrap();
    assert_eq!(report["results"]["tests"][1]["labels"], json!({"codes": "T0402"}));
}

#[test]
fn a_test_runner_gets_evidence_under_the_identity_it_issued() {
    let mut user = User::new();
    user.variables = vec![("HENI_RUN_ID", "run 9".to_owned())];
    assert_eq!(user.run("verify").status, 2);

    let others =
        [("HENI_CASE_ID", "c"), ("HENI_STAGE", "test"), ("HENI_ROLE", "candidate"), ("HENI_ATTEMPT", "a1")];
    let all = others.into_iter().chain([("HENI_EVIDENCE_FILE", "a1/evidence.jsonl")]);
    user.variables.extend(all.map(|(name, value)| (name, value.to_owned())));
    assert_eq!(user.run("verify").status, 0);
    assert_eq!(user.run("evidence ctrf a1/evidence.jsonl").json()["runId"], "run 9");
    assert_eq!(user.run("verify").status, 2, "an attempt is never written twice");
}
