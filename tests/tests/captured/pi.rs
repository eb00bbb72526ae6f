use serde_json::{Value, json};
use tokledger::Dimension;

use crate::home::{Home, T0, iso, with};

const SESSION: &str = ".pi/agent/sessions/app/s.jsonl";

fn header(id: &str) -> Value {
    json!({"type": "session", "version": 3, "id": id, "timestamp": iso(T0), "cwd": "/app"})
}

fn usage(output: u64) -> Value {
    json!({"input": output, "output": output, "cacheRead": 0, "cacheWrite": 0})
}

fn reply(id: &str, output: u64, further: Value) -> Value {
    let message = with(
        json!({"role": "assistant", "model": "m", "timestamp": T0 + 1, "usage": usage(output)}),
        further,
    );
    json!({"type": "message", "id": id, "timestamp": iso(T0 + 2), "message": message})
}

#[test]
fn failures_and_cancellations_count_only_what_they_billed() {
    let home = Home::new();
    let ended = |id, output, reason: &str| reply(id, output, json!({"stopReason": reason}));
    home.append(
        SESSION,
        &[
            header("s"),
            ended("a", 0, "error"),
            ended("b", 1, "error"),
            ended("c", 20, "aborted"),
            ended("d", 300, "stop"),
        ],
    );
    assert_eq!(home.counts(), [3, 321, 321]);
    assert_eq!(home.output_by(Dimension::Outcome), ["cancelled=20", "completed=300", "failed=1"]);
}

#[test]
fn a_compaction_runs_on_the_model_last_chosen() {
    let home = Home::new();
    let change = json!({"type": "model_change", "id": "b", "model": "maker/other"});
    let compaction = json!({"type": "compaction", "id": "c", "timestamp": iso(T0 + 5), "usage": usage(20)});
    home.append(SESSION, &[header("s"), reply("a", 1, json!({})), change, compaction]);
    assert_eq!(home.output_by(Dimension::Model), ["m=1", "other=20"]);
}

#[test]
fn each_member_is_read_in_its_own_folder_and_is_unverified() {
    let members = [
        ("gjc", ".gjc/agent/sessions/app"),
        ("senpi", ".senpi/agent/sessions/app"),
        ("senpi", ".omo/senpi-task/children/t/sessions"),
        ("omo", ".omo/agent/sessions/app"),
        ("omo", ".omo/agent/projects/app/senpi-task/children/t"),
        ("kimchi", ".config/kimchi/harness/sessions/app"),
        ("stepcode", ".stepcode/agent/sessions/app"),
        ("prime-agent", ".prime/agent/sessions"),
        ("prime-agent", ".prime/agent/session-artifacts/s/child"),
        ("qclaw", ".qclaw/agents/main/sessions"),
        ("openclaw", ".clawdbot/agents/main/sessions"),
    ];
    for (agent, folder) in members {
        let home = Home::new();
        home.append(&format!("{folder}/s.jsonl"), &[header("s"), reply("a", 4, json!({}))]);
        let totals = home.totals();
        assert_eq!((totals.agents, totals.unverified_tokens), (vec![agent.to_owned()], 8), "{folder}");
    }
}

#[test]
fn tau_has_its_own_header_and_an_index_that_is_no_session() {
    let home = Home::new();
    let info = json!({"type": "session_info", "id": "i", "timestamp": 1_780_308_000.5, "cwd": "/app"});
    home.append(
        ".tau/sessions/app/s.jsonl",
        &[info, with(reply("a", 4, json!({})), json!({"timestamp": 1_780_308_001.25}))],
    );
    home.append(".tau/sessions/app/index.jsonl", &[json!({"id": "s"})]);
    assert_eq!((home.counts(), home.output_by(Dimension::Project)), ([1, 4, 4], vec!["/app=4".to_owned()]));
}

#[test]
fn prime_agent_counts_a_child_once_whether_or_not_its_parent_was_rewritten() {
    let note = |child, sum| json!({"type": "child_usage_attributed", "targetId": "a", "childUsage": usage(child), "aggregateUsage": usage(sum)});
    for logged in [100, 123] {
        let home = Home::new();
        home.append(
            ".prime/agent/sessions/s.jsonl",
            &[header("s"), reply("a", logged, json!({})), note(20, 120), note(3, 123)],
        );
        let child =
            [with(header("c"), json!({"rlmDepth": 1})), reply("b", 20, json!({})), reply("c", 3, json!({}))];
        home.append(".prime/agent/session-artifacts/s/c.jsonl", &child);
        assert_eq!(home.output_by(Dimension::Purpose), ["main=100", "subagent=23"]);
    }
}

#[test]
fn openclaw_counts_migrated_and_archived_copies_once_and_no_mirrors() {
    let home = Home::new();
    let mirrors = [json!({"model": "delivery-mirror"}), json!({"idempotencyKey": "codex-app-server:t:1"})];
    let entries = [
        header("s"),
        reply("a", 1, json!({})),
        reply("x", 9, mirrors[0].clone()),
        reply("y", 9, mirrors[1].clone()),
    ];
    home.append(".openclaw/agents/main/sessions/s.jsonl.reset.2026-06-01", &entries);
    let sql = "CREATE TABLE transcript_events (session_id, seq, event_json)";
    let database = home.database(".openclaw/agents/main/agent/openclaw-agent.sqlite", sql);
    let insert = |seq: usize, entry: &Value| {
        database
            .execute("INSERT INTO transcript_events VALUES ('s', ?, ?)", (seq as i64, entry.to_string()))
            .unwrap()
    };
    entries.iter().enumerate().for_each(|(seq, entry)| _ = insert(seq, entry));
    assert_eq!(home.counts(), [1, 1, 1]);
    insert(4, &reply("b", 20, json!({})));
    assert_eq!(home.output_by(Dimension::Project), ["/app=21"]);
}

#[test]
fn openclaw_counts_a_cold_archive_once_as_a_file_or_in_its_database() {
    let home = Home::copy_of("fixtures/openclaw/cold-archive");
    let cold = ".openclaw/agents/main/sessions/cold";
    let file = home.path(cold).read_dir().unwrap().next().unwrap().unwrap().path();
    let sql = "CREATE TABLE transcript_events (session_id, seq, event_json);
               CREATE TABLE session_transcript_cold_archives (session_id, storage, archive_blob)";
    let (archive, restored) = (std::fs::read(file).unwrap(), Home::new());
    for home in [home, restored] {
        let database = home.database(".openclaw/agents/main/agent/openclaw-agent.sqlite", sql);
        database
            .execute("INSERT INTO session_transcript_cold_archives VALUES ('s', 'sqlite', ?)", [&archive])
            .unwrap();
        assert_eq!(home.counts(), [4, 3805 + 42_922 + 6957, 2419]);
    }
}

#[test]
fn oh_my_pi_is_read_in_its_profiles_and_xdg_folders() {
    let home = Home::new();
    for (folder, output) in
        [(".omp/profiles/work/agent", 1), (".local/share/omp", 20), (".local/share/omp/profiles/work", 300)]
    {
        let id = output.to_string();
        home.append(&format!("{folder}/sessions/app/s.jsonl"), &[header(&id), reply(&id, output, json!({}))]);
    }
    assert_eq!(home.output_by(Dimension::Agent), ["omp=321"]);
}

#[test]
fn an_openclaw_subagent_stays_one_in_cold_storage() {
    let (home, entries) = (Home::new(), [header("s"), reply("a", 7, json!({}))]);
    let sql = "CREATE TABLE transcript_events (session_id, seq, event_json);
               CREATE TABLE session_windows AS SELECT 's' AS session_id, 'agent:main:subagent:1' AS session_key";
    let database = home.database(".openclaw/agents/main/agent/openclaw-agent.sqlite", sql);
    let mut archive = String::new();
    for (seq, entry) in (0..).zip(entries.map(|entry| entry.to_string())) {
        archive += &format!("{}\n", json!({"kind": "event", "row": {"seq": seq, "event_json": entry}}));
        database.execute("INSERT INTO transcript_events VALUES ('s', ?, ?)", (seq, entry)).unwrap();
    }
    assert_eq!(home.output_by(Dimension::Purpose), ["subagent=7"]);
    let compressed = zstd::encode_all(archive.as_bytes(), 0).unwrap();
    std::fs::write(home.path(".openclaw/agents/main/sessions/cold/0.jsonl.zst"), compressed).unwrap();
    database.execute_batch("DELETE FROM transcript_events").unwrap();
    assert_eq!(home.output_by(Dimension::Purpose), ["subagent=7"]);
}
