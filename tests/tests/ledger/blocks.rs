use serde_json::json;
use tokledger::{Blocks, Query, StatusInput};
use tokledger_tests::{ClaudeCall, User, codex_count, codex_meta};

use crate::{LOG, counts, user_with};

fn call(time: &str, input: u64) -> String {
    ClaudeCall::new(time, &format!("2026-03-{time}:00Z"), input, 0).line()
}

fn windows(blocks: &Blocks) -> Vec<String> {
    let describe = |block: &tokledger::Block| {
        let origin = if block.is_inferred { "inferred" } else { "recorded" };
        format!(
            "{}-{} {origin} {}",
            block.start.format("%dT%R"),
            block.end.format("%R"),
            block.figures.known_tokens
        )
    };
    blocks.blocks.iter().map(describe).collect()
}

fn epoch(time: &str) -> i64 {
    time.parse::<tokledger::Instant>().unwrap().timestamp()
}

#[test]
fn a_window_opens_on_the_hour_and_projects_its_pace() {
    let user = user_with(
        [call("01T09:40", 1), call("01T13:59", 20), call("01T14:00", 300), call("02T08:30", 60_000)].concat(),
    );
    let blocks =
        user.collected_at("2026-03-02T09:00:00Z").read(|reader| reader.blocks(&Query::default())).unwrap();
    assert_eq!(
        windows(&blocks),
        ["01T09:00-14:00 inferred 21", "01T14:00-19:00 inferred 300", "02T08:00-13:00 inferred 60000"]
    );
    assert_eq!(blocks.blocks.iter().map(|block| block.is_active).collect::<Vec<_>>(), [false, false, true]);
    // 60,000 tokens at $3 a million in 30 minutes, with 240 to go.
    let pace = blocks.blocks[2].pace.as_ref().unwrap();
    assert_eq!((pace.minutes_left, pace.tokens_per_minute, pace.projected_tokens), (240, 2000, 540_000));
    assert_eq!(
        [&pace.cost_per_hour, &pace.projected_cost].map(|cost| cost[0].amount.to_string()),
        ["0.36", "1.62"]
    );
}

#[test]
fn a_range_does_not_move_the_windows_of_unbroken_use() {
    let user = user_with(
        (0..96).map(|hour| call(&format!("{:02}T{:02}:10", hour / 24 + 1, hour % 24), 1)).collect::<String>(),
    );
    let query = Query { since: "2026-03-04".parse().ok(), ..Query::default() };
    // Hour 72 lies in the fifteenth window, which opens at hour 70.
    assert_eq!(
        windows(&user.collected().read(|reader| reader.blocks(&query)).unwrap())[0],
        "03T22:00-03:00 inferred 5"
    );
}

#[test]
fn recorded_reset_times_divide_calls_to_the_minute() {
    let limits = |percent, reset| json!({"primary": {"used_percent": percent, "window_minutes": 300, "resets_at": epoch(reset)}});
    let user = User::default();
    let rollout = [
        codex_meta("2026-03-01T09:07:00Z", "t", json!({})),
        codex_count("2026-03-01T09:07:30Z", (1, 0), (1, 0), limits(1.0, "2026-03-01T14:07:00Z")),
        codex_count("2026-03-01T14:06:00Z", (20, 0), (21, 0), limits(42.0, "2026-03-01T14:07:01Z")),
        codex_count("2026-03-01T14:09:30Z", (300, 0), (321, 0), limits(2.0, "2026-03-01T19:09:00Z")),
    ];
    user.write(".codex/sessions/rollout.jsonl", rollout.concat());
    let blocks =
        user.collected_at("2026-03-01T15:00:00Z").read(|reader| reader.blocks(&Query::default())).unwrap();
    assert_eq!(windows(&blocks), ["01T09:07-14:07 recorded 21", "01T14:09-19:09 recorded 300"]);
    assert_eq!(
        (blocks.blocks[0].used_percent, blocks.limits[0].reading.used_percent, blocks.limits[0].is_current),
        (Some(42.0), 2.0, true)
    );
}

#[test]
fn the_status_line_collects_and_keeps_the_limits_it_is_sent() {
    let user = user_with(call("01T23:00", 1));
    let ledger = user.collected_at("2026-03-02T10:00:00Z");
    user.append(
        LOG,
        call("02T09:30", 20)
            + &ClaudeCall::new("other", "2026-03-02T09:40:00Z", 300, 0).with("sessionId", "s2").line(),
    );
    let input = |percent| {
        let limits =
            json!({"five_hour": {"used_percentage": percent, "resets_at": epoch("2026-03-02T14:20:00Z")}});
        StatusInput::parse(
            &json!({"session_id": "s1", "rate_limits": limits, "context_window": {"used_percentage": null}})
                .to_string(),
        )
        .unwrap()
    };
    let status = ledger.status_line(&input(23.5), true).unwrap();
    let window = status.window.unwrap();
    assert_eq!(
        [&status.session.unwrap(), &status.today, &window.figures].map(counts),
        [(2, 21), (2, 320), (2, 320)]
    );
    assert_eq!(
        (window.is_inferred, window.pace.unwrap().minutes_left, status.is_behind),
        (false, 260, false)
    );

    let revision = ledger.collect().unwrap().revision;
    ledger.status_line(&input(20.0), true).unwrap();
    let blocks = ledger.read(|reader| reader.active_blocks(&Query::default())).unwrap();
    assert_eq!((blocks.revision, blocks.limits[0].reading.used_percent), (revision, 23.5));
}
