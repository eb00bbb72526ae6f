//! The shared line reader, as collection drives it.

use tokledger::SourceStatus;
use tokledger::adapters::readers::jsonl::MAX_LINE_BYTES;
use tokledger_tests::{ClaudeCall, User, codex_count, codex_meta};

use crate::{LOG, NOON, counts, findings, line, only_source, user_with};

#[test]
fn a_line_split_at_any_byte_counts_once_it_is_whole() {
    let (user, second) = (user_with(line("a", 10, 1)), line("b", 200, 2));
    let inside_a_character = second.find('日').unwrap() + 1;
    for (from, to) in [(0, 1), (1, inside_a_character), (inside_a_character, second.len() - 2)] {
        user.append(LOG, &second.as_bytes()[from..to]);
        let source = only_source(&user.collected());
        assert_eq!(
            (counts(&user.totals()), source.status, findings(&source)),
            ((1, 11), SourceStatus::Ok, vec![("unfinished", 2)])
        );
    }
    for last in ["}", "\n"] {
        user.append(LOG, last);
        assert_eq!((counts(&user.totals()), findings(&only_source(&user.collected()))), ((2, 213), vec![]));
    }
}

#[test]
fn line_ends_bom_spacing_and_blank_lines_change_nothing() {
    let spaced = line("b", 200, 2).replace("\":", "\" : ").replace(",\"", " , \"");
    let user = user_with(format!("\u{FEFF}{}\n  \n{spaced}", line("a", 10, 1)).replace('\n', "\r\n"));
    assert_eq!((counts(&user.totals()), findings(&only_source(&user.collected()))), ((2, 213), vec![]));
}

#[test]
fn each_bad_line_is_reported_without_its_text_and_the_rest_counts() {
    let bad = |path, value: serde_json::Value| ClaudeCall::new("bad", NOON, 5, 5).with(path, value).line();
    let user = user_with(
        [
            line("a", 10, 1),
            "{\"type\":\"user\",\"message\":\"CANARY-BODY torn\n".to_owned(),
            bad("message.usage.output_tokens", "CANARY-BODY".into()),
            bad("message.usage.input_tokens", (-5).into()),
            bad("message.usage.output_tokens_details.thinking_tokens", 6.into()),
            bad("timestamp", "CANARY-BODY".into()),
            bad("message.usage", serde_json::json!({"renamed": 1})),
            bad("cwd", "x".repeat(5000).into()),
            line("b", 200, 2),
        ]
        .concat(),
    );
    let source = only_source(&user.collected());
    let slugs = [
        "bad-line",
        "bad-line",
        "invalid-tokens",
        "invalid-tokens",
        "invalid-time",
        "missing-usage",
        "oversized",
    ];
    assert_eq!(findings(&source), slugs.into_iter().zip(2..).collect::<Vec<_>>());
    assert_eq!((counts(&user.totals()), source.status), ((2, 213), SourceStatus::Partial));
    assert!(!format!("{source:?}").contains("CANARY"));
}

#[test]
fn an_oversized_line_is_skipped_and_a_merely_long_one_read() {
    let long = ClaudeCall::new("long", NOON, 200, 2).with("padding", "x".repeat(1 << 20)).line();
    let user = user_with(line("a", 10, 1) + &"x".repeat(MAX_LINE_BYTES + 1) + "\n" + &long);
    assert_eq!(
        (counts(&user.totals()), findings(&only_source(&user.collected()))),
        ((2, 213), vec![("oversized", 2)])
    );
}

#[test]
fn replacement_at_equal_length_is_noticed_anywhere_in_the_file() {
    let padding = |id: &str| ClaudeCall::new(id, NOON, 1, 0).with("padding", "x".repeat(40_000)).line();
    let user = user_with(padding("first") + &line("a", 10, 30) + &padding("last"));
    assert_eq!(counts(&user.totals()), (3, 42));
    let modified = user.home().join(LOG).metadata().unwrap().modified().unwrap();
    let path = user.write(LOG, padding("first") + &line("a", 10, 20) + &padding("last"));
    let step = std::time::Duration::from_secs(1);
    std::fs::File::options().write(true).open(path).unwrap().set_modified(modified - step).unwrap();
    assert_eq!(counts(&user.totals()), (3, 32));
}

#[test]
fn rotation_and_truncation_lose_nothing() {
    let user = user_with(line("a", 10, 1));
    user.collected();
    user.write(LOG, line("b", 200, 2) + &line("c", 3000, 3));
    assert_eq!(counts(&user.totals()), (3, 3216));
    user.write(LOG, "");
    user.write(".claude/projects/new folder/s2.jsonl", line("a", 10, 1) + &line("d", 40_000, 4));
    assert_eq!(counts(&user.totals()), (4, 43_220));
}

#[test]
fn compressed_frames_are_read_as_they_are_appended() {
    let frame = |text: String| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let (user, path) = (User::default(), ".codex/sessions/rollout.jsonl.zst");
    user.write(
        path,
        frame(codex_meta(NOON, "t", serde_json::json!({})) + &codex_count(NOON, (10, 1), (10, 1), ().into())),
    );
    let second = frame(codex_count(NOON, (200, 2), (210, 3), ().into()));
    user.append(path, &second[..20]);
    assert_eq!(
        (counts(&user.totals()), findings(&only_source(&user.collected()))),
        ((1, 11), vec![("unfinished", 3)])
    );
    user.append(path, &second[20..]);
    assert_eq!((counts(&user.totals()), findings(&only_source(&user.collected()))), ((2, 213), vec![]));
}

#[test]
fn an_unknown_format_fails_its_source_and_is_never_a_clean_zero() {
    for content in [&b"{\"something\":\"else\"}\n"[..], b"\x00\x01binary", b"plain text\n"] {
        let user = user_with(content);
        let source = only_source(&user.collected());
        assert_eq!(source.status, SourceStatus::Failed);
        assert!(findings(&source).contains(&("unknown-format", 1)));
    }
}
