use serde_json::{Value, json};
use tokledger::{Dimension, ExportFormat, Grouping, Import, Query};
use tokledger_tests::ClaudeCall;

use crate::{Host, call};

fn model(name: &str, input: u64, output: u64) -> Value {
    json!({"modelName": name, "inputTokens": input, "outputTokens": output, "cacheReadTokens": 0, "cacheCreationTokens": 0, "cost": 0.5})
}

fn claude_days(days: &[(u32, u64)]) -> String {
    let day = |&(day, output): &(u32, u64)| json!({"date": format!("2026-03-{day:02}"), "modelBreakdowns": [model("claude-sonnet-4-6", 10, output)]});
    json!({"daily": days.iter().map(day).collect::<Vec<_>>(), "totals": {}}).to_string()
}

#[test]
fn saved_days_are_labelled_and_yield_to_real_calls_also_when_those_are_archived() {
    let host = Host::with("a", &[call("1", 2, 30)]);
    let saved = host.write("saved.json", claude_days(&[(1, 100), (2, 50)]));
    let id = host.import(&saved).id.unwrap();
    assert_eq!(
        (host.daily(), host.import(&saved).id),
        (vec!["03-01=100".to_owned(), "03-02=50".to_owned()], None)
    );
    assert_eq!(host.ledger().report(&Query::new(Grouping::Total)).unwrap().totals.legacy_tokens, 130);
    host.keep(1, 0);
    host.log("found", &[call("2", 1, 140)]);
    let other = Host::new("b");
    other.import(&host.export(ExportFormat::Detail));
    assert_eq!([host.daily(), other.daily()], [["03-01=140", "03-02=50"]; 2]);
    host.ledger().undo_import(id, false).unwrap();
    assert_eq!(host.daily(), ["03-01=140", "03-02=30"]);
}

#[test]
fn overlapping_reports_count_each_day_once_at_its_fullest() {
    let reports = [claude_days(&[(1, 100), (2, 5)]), claude_days(&[(1, 60), (2, 50), (3, 7)])];
    for order in [[0, 1], [1, 0]] {
        let host = Host::new("a");
        order.into_iter().for_each(|index| drop(host.import(&host.write("saved.json", &reports[index]))));
        assert_eq!(host.daily(), ["03-01=100", "03-02=50", "03-03=7"]);
    }
}

#[test]
fn a_day_of_several_agents_is_not_split_and_yields_to_each() {
    let host = Host::with("a", &[call("1", 1, 30)]);
    let models = [model("claude-sonnet-4-6", 10, 100), model("gpt-5.5", 10, 7)];
    let mixed = json!({"daily": [{"period": "2026-03-01", "agent": "all", "metadata": {"agents": ["codex", "claude"]}, "modelBreakdowns": models}]});
    host.import(&host.write("all.json", mixed.to_string()));
    assert_eq!(host.by(Dimension::Agent), ["claude+codex=77", "claude=30"]);
    host.import(&host.write("claude.json", claude_days(&[(1, 100)])));
    assert_eq!(host.by(Dimension::Agent), ["claude+codex=7", "claude=100"]);
}

#[test]
fn an_early_codex_report_has_its_cache_inside_its_input() {
    let host = Host::new("a");
    let models = json!({"gpt-5": {"inputTokens": 100, "cachedInputTokens": 80, "outputTokens": 9, "reasoningOutputTokens": 4}});
    host.import(
        &host.write("codex.json", json!({"daily": [{"date": "Sep 11, 2025", "models": models}]}).to_string()),
    );
    let totals = host.ledger().report(&Query::new(Grouping::Total)).unwrap().totals;
    assert_eq!(
        (totals.uncached_input, totals.total_tokens, totals.reasoning, totals.agents),
        (Some(20), Some(109), Some(4), vec!["codex".to_owned()])
    );
}

#[test]
fn a_report_is_read_in_its_own_zone_and_as_powershell_saves_it() {
    let host = Host::with("a", &[ClaudeCall::new("1", "2026-02-28T16:00:00Z", 10, 100)]);
    let utf16: Vec<u8> = format!("\u{feff}{}\r\n", claude_days(&[(1, 100)]))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let how = Import { timezone: Some("Asia/Tokyo"), ..Import::default() };
    let imported = host.ledger().import(&host.write("saved.json", utf16), how).unwrap();
    assert_eq!((imported.records_added, host.sums()), (1, (1, 100)));
}

#[test]
fn a_saved_day_yields_to_its_hosts_calls_also_where_another_host_counts_them() {
    let (shared, only_there) = (call("1", 1, 30), call("2", 1, 4).with("sessionId", "other"));
    // One of the two has the sighting that counts, so each takes a turn at having the report.
    for swapped in [false, true] {
        let mut hosts = ["a", "b"].map(|name| Host::with(name, std::slice::from_ref(&shared)));
        hosts.iter().for_each(|host| drop(host.ledger()));
        hosts.rotate_left(swapped.into());
        let [saver, other] = hosts;
        other.log("more", std::slice::from_ref(&only_there));
        saver.import(&saver.write("saved.json", claude_days(&[(1, 100)])));
        let packages = [&saver, &other].map(|host| host.export(ExportFormat::Detail));
        saver.import(&packages[1]);
        other.import(&packages[0]);
        for host in [saver, other] {
            assert_eq!(host.daily(), ["03-01=104"]);
            host.keep(1, 0);
            host.log("late", &[call("3", 1, 0).with("sessionId", "late")]);
            assert_eq!(host.daily(), ["03-01=104"]);
        }
    }
}
