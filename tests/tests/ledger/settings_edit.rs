use serde_json::json;
use tokledger::{Ledger, SettingChange, SourceStatus};
use tokledger_tests::User;

use crate::{LOG, line};

fn changes(json: serde_json::Value) -> Vec<SettingChange> {
    serde_json::from_value(json).unwrap()
}

fn saved(ledger: &Ledger) -> String {
    std::fs::read_to_string(ledger.paths().settings()).unwrap()
}

#[test]
fn an_edit_keeps_comments_and_other_keys() {
    let user = User::default();
    user.configure("config.toml", "# Mine\ntimezone = \"UTC\" # at work\nweek_start = \"sun\"\n\n# Rent\n[[budgets]]\nperiod = \"day\"\ntokens = 5\n");
    let ledger = user.collected().change_settings(&changes(json!([
        {"action": "set", "key": "timezone", "value": "Asia/Tokyo"},
        {"action": "set", "key": "week_start", "value": null},
        {"action": "append", "key": "budgets", "value": {"name": null, "period": "week", "tokens": 9}},
        {"action": "set", "key": "desktop.tray", "value": true},
    ])));
    let ledger = ledger.unwrap();
    let expected = "# Mine\ntimezone = \"Asia/Tokyo\" # at work\n\n# Rent\n[[budgets]]\nperiod = \"day\"\ntokens = 5\n\n\
                    [[budgets]]\nperiod = \"week\"\ntokens = 9\n\n[desktop]\ntray = true\n";
    assert_eq!(saved(&ledger), expected);
    assert_eq!(ledger.settings(), ledger.reopen().unwrap().settings());
}

#[test]
fn an_edit_reads_the_file_as_windows_saves_it() {
    let user = User::default();
    user.configure("config.toml", "\u{FEFF}# Mine\r\nsources = { disabled = [\"codex\"] }\r\n");
    let edit = changes(json!([{"action": "append", "key": "sources.disabled", "value": "pi"}]));
    let ledger = user.collected().change_settings(&edit).unwrap();
    assert_eq!(ledger.reopen().unwrap().settings().sources.disabled, ["codex", "pi"]);
    assert!(saved(&ledger).contains("# Mine"));
}

#[test]
fn a_refused_edit_names_its_cause_and_changes_nothing() {
    let user = User::default();
    user.configure("config.toml", "timezone = \"UTC\"\n");
    let ledger = user.collected();
    for (wrong, cause) in [
        (json!({"action": "set", "key": "timezone", "value": "Mars/Base"}), "Mars/Base"),
        (json!({"action": "set", "key": "timezone.inner", "value": 1}), "not in a table"),
        (json!({"action": "set", "key": "colour", "value": 1}), "unknown field `colour`"),
        (
            json!({"action": "append", "key": "sources.roots", "value": {"agent": "clod", "path": "x"}}),
            "clod",
        ),
        (json!({"action": "remove", "key": "budgets", "index": 0}), "no such entry"),
    ] {
        let both = changes(json!([{"action": "set", "key": "desktop.tray", "value": true}, wrong]));
        let error = ledger.change_settings(&both).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(saved(&ledger), "timezone = \"UTC\"\n");
    }
}

#[test]
fn enabling_one_folder_of_a_disabled_agent_leaves_its_others_off() {
    let user = User::default();
    user.write(LOG, line("a", 1, 1));
    user.write("work/projects/app/s2.jsonl", line("b", 1, 1));
    user.configure("config.toml", "[[sources.roots]]\nagent = \"claude\"\npath = \"~/work\"\n");
    let off = changes(json!([{"action": "append", "key": "sources.disabled", "value": "Claude"}]));
    let ledger = user.collected().change_settings(&off).unwrap();
    let states =
        |ledger: &Ledger| ledger.sources().unwrap().iter().map(|source| source.status).collect::<Vec<_>>();
    let first = ledger.sources().unwrap().remove(0).id.unwrap();

    let ledger = ledger.set_source_enabled(&first, true).unwrap();
    assert_eq!(states(&ledger), [SourceStatus::Ok, SourceStatus::Disabled]);
    assert_eq!(states(&ledger.set_source_enabled(&first, false).unwrap()), [SourceStatus::Disabled; 2]);
}
