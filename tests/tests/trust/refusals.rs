use std::fs;

use sha2::{Digest, Sha256};
use tokledger::{Dimension, Error, ExportFormat, Import};

use crate::{Host, call};

/// A package with a right checksum, made as `docs/exchange.md` says.
fn package(lines: &[u8]) -> Vec<u8> {
    let body =
        [b"\x50\x2a\x4d\x18\x0c\0\0\0tokledger\0\x01\0", &zstd::encode_all(lines, 1).unwrap()[..]].concat();
    [&body[..], b"\x51\x2a\x4d\x18\x20\0\0\0", &Sha256::digest(&body)].concat()
}

fn lines_of(host: &Host) -> String {
    String::from_utf8(zstd::decode_all(fs::File::open(host.export(ExportFormat::Detail)).unwrap()).unwrap())
        .unwrap()
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_changes_nothing() {
    let (a, b) = (Host::with("a", &[call("1", 1, 100)]), Host::with("b", &[call("2", 1, 20)]));
    let (good, lines) = (fs::read(a.export(ExportFormat::Detail)).unwrap(), lines_of(&a));
    let with_byte = |index: usize, byte| [&good[..index], &[byte], &good[index + 1..]].concat();
    let edited = |from: &str, to: &str| {
        assert!(lines.contains(from), "{from}");
        package(lines.replace(from, to).as_bytes())
    };
    let id_of = |lines: &str| lines.split("\"id\":\"").nth(1).unwrap()[..32].to_owned();
    let last_call = format!("{}\n", lines.lines().last().unwrap());
    let cases = [
        (good[..good.len() - 9].to_vec(), "cut short"),
        (good[..25].to_vec(), "cut short"),
        (with_byte(60, !good[60]), "checksum"),
        (with_byte(18, 9), "format 9"),
        (package(&vec![b' '; 2 << 20]), "longer than 1 MiB"),
        (
            package((lines.clone() + &format!("{}{last_call}", " ".repeat(500_000)).repeat(40)).as_bytes()),
            "100 times its size",
        ),
        (package(format!("{lines}{{\"call\":[1]}}\n").as_bytes()), "line 4"),
        (package(last_call.as_bytes()), "before any source"),
        (edited("\"host_name\":\"a\"", "\"host_name\":\"\\u001b[2J\""), "control characters"),
        (edited("\"agent\":\"claude\"", "\"agent\":\"../../x\""), "agent's id"),
        (edited("[10,10,", "[10,11,"), "contradicts"),
        (edited("1772359200000", "9000000000000000"), "time is out of range"),
        (edited(&id_of(&lines), &id_of(&lines_of(&b))), "another machine"),
        (b"date,cost\n2026-03-01,5\n".to_vec(), "not a tokledger package"),
        (br#"{"daily": [{"date": "01/03/2026", "inputTokens": 1}]}"#.to_vec(), "year first"),
        (br#"{"daily": [{"date": "2026-03-01", "inputTokens": -1}]}"#.to_vec(), "line 1"),
        (format!("{{\"daily\": [{}{{}}]}}", "{},".repeat(300_000)).into_bytes(), "300000 rows"),
        ([&b"SQLite format 3\0"[..], &[1; 4000]].concat(), "damaged"),
        (Vec::new(), "not a tokledger package"),
    ];
    let ledger = b.ledger();
    let revision = ledger.collect().unwrap().revision;
    for (bytes, cause) in cases {
        let error = ledger.import(&b.write("bad", bytes), Import::default()).unwrap_err();
        assert!(
            matches!(&error, Error::Refused { reason, .. } if reason.contains(cause)),
            "{cause}: {error}"
        );
    }
    assert_eq!((ledger.collect().unwrap().revision, b.sums(), b.count("hosts")), (revision, (1, 20), 1));
}

#[cfg(unix)]
#[test]
fn an_oversized_package_is_refused_unread() {
    let host = Host::new("a");
    let path = host.write("huge", package(b""));
    fs::OpenOptions::new().write(true).open(&path).unwrap().set_len(5 << 30).unwrap();
    assert!(
        host.ledger().import(&path, Import::default()).unwrap_err().to_string().contains("larger than 4 GiB")
    );
}

#[test]
fn names_and_paths_in_a_package_stay_text() {
    let (a, b) = (Host::with("a", &[call("1", 1, 100)]), Host::with("b", &[call("2", 1, 20)]));
    let elsewhere = Host::with("c", &[call("3", 1, 3)]);
    let root = serde_json::to_string(&elsewhere.home().join(".claude")).unwrap();
    let lines = lines_of(&a)
        .replace("\"root\":null", &format!("\"root\":{root}"))
        .replace("\"host_name\":\"a\"", "\"host_name\":\"'); DROP TABLE hosts; --\"");
    b.import(&b.write("odd", package(lines.as_bytes())));
    b.rescan();
    assert_eq!(b.by(Dimension::Host), ["'); DROP TABLE hosts; --=100", "b=20"]);
}
