use tokledger::{Dimension, Error, Grouping, Ledger, Query, SourceStatus, dates};
use tokledger_tests::User;

use crate::{LOG, counts, line, only_source, user_with};

#[test]
fn extra_roots_have_labels_and_a_copy_counts_once() {
    let user = user_with(line("a", 10, 1));
    user.write("work/projects/p/s.jsonl", line("b", 200, 2));
    user.write("backup/projects/p/s.jsonl", line("a", 10, 1));
    let root =
        |path, label| format!("[[sources.roots]]\nagent = 'Claude'\npath = '~/{path}'\nlabel = '{label}'\n");
    user.configure(
        "config.toml",
        &[root("work", "work"), root("backup", "copy"), root("work/../.claude", "own")].concat(),
    );
    let report = user.report(&Query { by: vec![Dimension::Source], ..Query::new(Grouping::Total) });
    assert_eq!(
        (counts(&report.totals), report.rows[0].keys[&Dimension::Source].as_deref()),
        ((2, 213), Some("work"))
    );
    assert_eq!(
        report.sources.iter().map(|source| source.label.as_deref().unwrap()).collect::<Vec<_>>(),
        ["own", "copy", "work"]
    );
}

#[test]
fn a_named_root_that_is_missing_fails_and_is_forgotten_with_its_setting() {
    let user = User::default();
    user.configure("config.toml", "[[sources.roots]]\nagent = 'codex'\npath = '~/typo'");
    assert_eq!(only_source(&user.collected()).status, SourceStatus::Failed);
    user.configure("config.toml", "");
    assert_eq!(user.collected().sources().unwrap(), []);
}

#[test]
fn a_disabled_source_is_not_read_and_keeps_its_history() {
    for entry in ["claude", "~/.claude"] {
        let user = user_with(line("a", 10, 1));
        user.collected();
        user.configure("config.toml", &format!("sources.disabled = ['{entry}']"));
        user.append(LOG, line("b", 200, 2));
        assert_eq!(
            (counts(&user.totals()), only_source(&user.collected()).status),
            ((1, 11), SourceStatus::Disabled)
        );
    }
}

#[test]
fn settings_saved_on_windows_apply() {
    let user = user_with(line("a", 10, 1));
    user.configure(
        "config.toml",
        "\u{FEFF}timezone = 'pacific/auckland'\r\nweek_start = 'Sunday'\r\nmonth_start_day = 15\r\n",
    );
    let periods = [Grouping::Day, Grouping::Week, Grouping::Month]
        .map(|grouping| user.report(&Query::new(grouping)).rows[0].period.clone().unwrap());
    assert_eq!(periods, ["2026-03-02", "2026-03-01", "2026-02-15"]);
}

#[test]
fn a_wrong_setting_is_an_error_with_its_line() {
    for (setting, named) in [
        ("timezone = 'Europe/Berlim'", "Europe/Berlim"),
        ("time_zone = 'UTC'", "time_zone"),
        ("week_start = 'someday'", "someday"),
        ("month_start_day = 32", "32"),
        ("sources.enabled = ['claud']", "claud"),
        ("sources.disabled = ['codx']", "codx"),
    ] {
        let user = User::default();
        user.configure("config.toml", &format!("# mine\n{setting}\n"));
        let Err(Error::Settings { line, message, .. }) = Ledger::open(user.options()) else {
            panic!("{setting} was accepted")
        };
        assert!(line == 2 && message.contains(named), "{setting}: line {line}, {message}");
    }
}

#[test]
fn dates_are_read_as_people_type_them() {
    let days = |text| {
        dates::parse(text, "2026-03-10".parse().unwrap())
            .map(|days| format!("{} {}", days.start(), days.end()))
    };
    for text in ["2026-03-01", "20260301", " 2026/3/1 ", "2026.03.01", "1 Mar 2026", "March 1, 2026"] {
        assert_eq!(days(text).unwrap(), "2026-03-01 2026-03-01");
    }
    assert_eq!(days("Yesterday").unwrap(), "2026-03-09 2026-03-09");
    assert_eq!(days("2028-02").unwrap(), "2028-02-01 2028-02-29");
    assert_eq!(
        ["1d", "2w", "1m"].map(|text| days(text).unwrap()),
        ["2026-03-10 2026-03-10", "2026-02-25 2026-03-10", "2026-02-11 2026-03-10"]
    );
    for text in ["01/03/2026", "26-03-01", "2026-02-30", "0d", "99999999999d", "", "soon"] {
        assert!(days(text).unwrap_err().to_string().contains(&format!("{text:?}")));
    }
}
