use std::fs;

use proptest::prelude::*;
use tokledger_core::{Diagnostic, Position, codes};
use tokledger_evidence::diagnostics::{
    Finding, Location, SourceText, Style, apply_fixes, closest, has_errors, is_same_word, render, waive,
};

use crate::streams::seeded;

/// An unknown key at each of `words`, whose fix writes it in lower case.
fn miscased(source: &SourceText, words: &[&str]) -> Vec<Finding> {
    let finding = |word: &&str| {
        let start = source.text().find(word).unwrap();
        let (bytes, meant) = (start..start + word.len(), word.to_lowercase());
        Finding::new(codes::UNKNOWN_KEY, "unknown key", source.locate(bytes.clone())).suggest(
            source.edit(bytes, &meant),
            &meant,
            true,
        )
    };
    words.iter().map(finding).collect()
}

/// Findings that use every field between them.
pub fn fixture() -> Vec<Finding> {
    let source = SourceText::new("F", "\"é\" = Zone\n# waive T0202: kept for an older release\nWeek = 1\n");
    let mut findings = miscased(&source, &["Week"]);
    let guess = Finding::new(codes::UNKNOWN_ZONE, "unknown zone", source.locate(7..11))
        .suggest(source.edit(7..11, "UTC"), "UTC", false)
        .with_related(source.locate(0..4), "its key");
    findings.extend([guess, Finding::new(codes::UNPRICED_MODEL, "m", Location::of_file("L")).with_help("h")]);
    waive(&source, &mut findings, |_| false);
    findings
}

#[test]
fn the_json_shape_is_stable_to_the_byte() {
    let expected = [
        r#"{"code":"T0202","slug":"unknown-key","severity":"error","message":"unknown key","file":"F","line":3,"column":1,"end_line":3,"end_column":5,"byte_start":53,"byte_end":57,"help":"did you mean `week`?","related":[],"fixes":[{"message":"replace with `week`","applicability":"machine-applicable","edits":[{"file":"F","line":3,"column":1,"end_line":3,"end_column":5,"byte_start":53,"byte_end":57,"original":"Week","replacement":"week"}]}],"waiver":{"reason":"kept for an older release","line":2}}"#,
        r#"{"code":"T0204","slug":"unknown-zone","severity":"error","message":"unknown zone","file":"F","line":1,"column":7,"end_line":1,"end_column":11,"byte_start":7,"byte_end":11,"help":"did you mean `UTC`?","related":[{"file":"F","line":1,"column":1,"end_line":1,"end_column":4,"byte_start":0,"byte_end":4,"message":"its key"}],"fixes":[{"message":"replace with `UTC`","applicability":"maybe-incorrect","edits":[{"file":"F","line":1,"column":7,"end_line":1,"end_column":11,"byte_start":7,"byte_end":11,"original":"Zone","replacement":"UTC"}]}],"waiver":null}"#,
        r#"{"code":"T0302","slug":"unpriced-model","severity":"warning","message":"m","file":"L","line":null,"column":null,"end_line":null,"end_column":null,"byte_start":null,"byte_end":null,"help":"h","related":[],"fixes":[],"waiver":null}"#,
    ];
    let lines: Vec<_> = fixture().iter().map(|finding| serde_json::to_string(finding).unwrap()).collect();
    assert_eq!(lines, expected);
}

#[test]
fn people_get_the_line_with_the_fault_marked() {
    let source = SourceText::new("config.toml", "\u{feff}a = 1\r\n  Week = 1\r\n");
    let expected = "\
error[T0202]: unknown key
 --> config.toml:2:3
  |
2 |   Week = 1
  |   ^^^^
  |
  = help: did you mean `week`?
  = note: `--fix` repairs this";
    assert_eq!(render(&miscased(&source, &["Week"])[0], &[source], Style::Plain), expected);
}

#[test]
fn a_finding_about_a_log_shows_its_place_and_none_of_its_text() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("log.jsonl").display().to_string();
    fs::write(&file, "{}\nmy secret prompt\n").unwrap();
    let position = Position { line: 2, offset_bytes: 3 };
    let diagnostic =
        Diagnostic { code: codes::BAD_LINE, message: "not JSON".into(), file, position, count: 4 };
    let shown =
        render(&Finding::from(&diagnostic), &[SourceText::new("config.toml", "a = 1\n")], Style::Plain);
    assert!(
        shown.starts_with("warning[T0103]: not JSON (4 times)") && shown.contains("log.jsonl:2"),
        "{shown}"
    );
    assert!(!shown.contains("secret") && !shown.contains("a = 1"));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_text_or_range_gets_a_control_character_to_the_terminal(
        text in "[a \t\r\n\u{1b}\u{9b}\u{7f}\u{202e}\u{feff}\u{301}é界]{0,200}", start in 0..400usize, length in 0..200usize,
    ) {
        let source = SourceText::new(&text, &text);
        let finding = Finding::new(codes::INVALID_VALUE, &text, source.locate(start..start + length))
            .with_help(&text)
            .with_related(source.locate(length..start), &text);
        for showable in [&[source][..], &[]] {
            let shown = render(&finding, showable, Style::Plain);
            prop_assert!(shown.chars().all(|c| c == '\n' || !(c.is_control() || c == '\u{202e}')), "{shown:?}");
        }
    }

    #[test]
    fn lines_and_columns_equal_a_plain_count(text in "[a界\n]{0,40}[é]{0,1500}[a界\n]{0,900}", at in 0..6000usize) {
        let before = &text[..text.floor_char_boundary(at)];
        let location = SourceText::new("f", &text).locate(at..at);
        prop_assert_eq!(location.line, Some(before.split('\n').count() as u64));
        prop_assert_eq!(location.column, Some(before.split('\n').next_back().unwrap().chars().count() as u64 + 1));
    }
}

/// Each finding's slug, with the line of its waiver.
fn waived(text: &str, words: &[&str]) -> Vec<(&'static str, Option<u64>)> {
    let source = SourceText::new("f", text);
    let mut findings = miscased(&source, words);
    waive(&source, &mut findings, |_| false);
    findings.into_iter().map(|finding| (finding.slug, finding.waiver.map(|waiver| waiver.line))).collect()
}

#[test]
fn a_waiver_covers_its_code_on_the_next_line_only() {
    let (key, unused) = ("unknown-key", ("unused-waiver", None));
    assert_eq!(waived("# waive T0202: why\nA=1\nB=2", &["A", "B"]), [(key, Some(1)), (key, None)]);
    assert_eq!(waived("\u{feff} #Waive unknown-key : why\r\n# more\r\nA=1", &["A"]), [(key, Some(1))]);
    assert_eq!(waived("# waive T0203: why\nA=1", &["A"]), [(key, None), unused]);
    assert_eq!(waived("# waive T0202: why\n\nA=1", &["A"]), [(key, None), unused]);
    assert_eq!(waived("A=1\n# waive T0202: why", &["A"]), [(key, None), unused]);
}

#[test]
fn a_waiver_needs_a_known_code_and_a_reason() {
    for comment in ["# waive T0202", "# waive T0202:  ", "# waive T9999: why", "# waive T0202 why"] {
        assert_eq!(
            waived(&format!("{comment}\nA=1"), &["A"]),
            [("unknown-key", None), ("malformed-waiver", None)]
        );
    }
    assert_eq!(waived("# waive this later", &[]), []);
}

#[test]
fn findings_without_a_line_can_be_waived_but_syntax_errors_cannot() {
    let source = SourceText::new("f", "# waive T0302: local models\n# waive T0201: no\n= 1\n");
    let mut findings = vec![
        Finding::new(codes::UNPRICED_MODEL, "m", Location::of_file("ledger")),
        Finding::new(codes::SYNTAX_ERROR, "m", source.locate(46..47)),
    ];
    waive(&source, &mut findings, |_| true);
    assert_eq!(findings.iter().map(|finding| finding.waiver.is_some()).collect::<Vec<_>>(), [true, false]);
    assert!(has_errors(&findings));
}

#[test]
fn only_certain_unwaived_and_current_fixes_are_applied() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    let text = "\u{feff}AB = 1 # kept\r\n# waive T0202: why\r\nC = 2\r\nD = 3\r\nE = 4\r\nF = 5";
    let source = SourceText::new(path.display().to_string(), text);
    let mut findings = miscased(&source, &["AB", "B", "C", "E", "F"]);
    let guess = text.find('D').unwrap()..text.find('D').unwrap() + 1;
    findings.push(Finding::new(codes::UNKNOWN_KEY, "m", source.locate(guess.clone())).suggest(
        source.edit(guess, "d"),
        "d",
        false,
    ));
    waive(&source, &mut findings, |_| false);

    fs::write(&path, text.replace('E', "X")).unwrap();
    assert_eq!(apply_fixes(&folder.path().join("other.toml"), &findings).unwrap(), 0);
    assert_eq!(apply_fixes(&path, &findings).unwrap(), 2);
    let fixed = "\u{feff}ab = 1 # kept\r\n# waive T0202: why\r\nC = 2\r\nD = 3\r\nX = 4\r\nf = 5";
    assert_eq!(fs::read_to_string(&path).unwrap(), fixed);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_fix_keeps_links_and_permissions_and_respects_read_only() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("dotfile"), folder.path().join("config.toml"));
    fs::write(&target, "A = 1").unwrap();
    symlink(&target, &link).unwrap();
    let findings = miscased(&SourceText::new(link.display().to_string(), "A = 1"), &["A"]);

    fs::set_permissions(&target, fs::Permissions::from_mode(0o440)).unwrap();
    assert!(apply_fixes(&link, &findings).is_err());
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(apply_fixes(&link, &findings).unwrap(), 1);
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&target).unwrap(), "a = 1");
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn near_names_are_suggested_and_far_ones_are_not() {
    let known = ["Europe/Berlin", "Europe/Dublin", "America/New_York", "claude-code", "codex", "timezone"];
    for (written, meant) in [
        ("Europe/Berlim", Some("Europe/Berlin")),
        ("berlin", Some("Europe/Berlin")),
        ("New York", Some("America/New_York")),
        ("claude", Some("claude-code")),
        ("cdoex", Some("codex")),
        ("Time-Zone", Some("timezone")),
        ("banana", None),
        ("", None),
    ] {
        assert_eq!(closest(written, known), meant, "{written}");
    }
    assert!(is_same_word("weekStart", "week_start"));
    assert!(!is_same_word("Etc/GMT1", "Etc/GMT-1"));
}
