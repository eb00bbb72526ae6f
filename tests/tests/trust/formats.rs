//! Every build must read the stored ledger and packages of every released format.
//!
//! `UPDATE_FIXTURES=1 cargo test -p tokledger-tests --test trust formats` writes those of the current one.

use std::fs;

use tokledger::{Dimension, ExportFormat, Ledger};
use tokledger_tests::fixture;

use crate::{Host, call};

const PACKAGE_FORMAT: &str = "format-1";
const LEDGER_FORMAT: &str = "format-2";
const HISTORY: [&str; 4] = ["02-20=4000", "03-01=100", "03-05=20", "03-10=3"];

/// A history with a call, an archived call, another machine's sum and a legacy day.
fn write_fixtures() {
    let host = Host::with("laptop", &[call("1", 1, 100), call("3", 10, 3)]);
    host.import(&Host::with("desktop", &[call("2", 5, 20)]).export(ExportFormat::Aggregate));
    host.import(&host.write(
        "saved.json",
        r#"{"daily": [{"date": "2026-02-20", "inputTokens": 1, "outputTokens": 4000}]}"#,
    ));
    host.keep(2, 0);
    host.keep(0, 0);
    host.ledger().forget_projects().unwrap();
    for (kind, format) in [("detail", ExportFormat::Detail), ("aggregate", ExportFormat::Aggregate)] {
        fs::copy(host.export(format), fixture(&format!("packages/{PACKAGE_FORMAT}-{kind}.tokledger")))
            .unwrap();
    }
    let backup = host.ledger().backup(None).unwrap().path;
    let sql = "UPDATE sources SET root = CAST('/home/dev/.claude' AS BLOB) WHERE id = 1; UPDATE files SET stamp = NULL; VACUUM";
    rusqlite::Connection::open(&backup).unwrap().execute_batch(sql).unwrap();
    let packed = zstd::encode_all(fs::File::open(backup).unwrap(), 19).unwrap();
    fs::write(fixture(&format!("ledgers/{LEDGER_FORMAT}.db.zst")), packed).unwrap();
}

#[test]
fn stored_ledgers_and_packages_of_every_format_still_open() {
    if std::env::var_os("UPDATE_FIXTURES").is_some() {
        write_fixtures();
    }
    let files =
        |folder| fixture(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let (ledgers, packages) = (files("ledgers"), files("packages"));
    assert!(!ledgers.is_empty() && packages.len() >= 2);
    for path in ledgers {
        let bytes = zstd::decode_all(fs::File::open(path).unwrap()).unwrap();
        let [opener, importer, restorer] = ["laptop", "b", "c"].map(Host::new);
        fs::create_dir(opener.data()).unwrap();
        fs::write(opener.data().join("ledger.db"), &bytes).unwrap();
        importer.import(&importer.write("old.db", &bytes));
        Ledger::restore(restorer.options(), &restorer.write("old.db", &bytes)).unwrap();
        assert_eq!([&opener, &importer, &restorer].map(Host::daily), [HISTORY; 3]);
        opener.log("new", &[call("4", 10, 1)]);
        assert_eq!(opener.sums(), (4, 4124));
    }
    for path in packages {
        let host = Host::new("b");
        host.import(&path);
        assert_eq!(host.daily(), HISTORY);
        assert_eq!(host.by(Dimension::Host), ["desktop=20", "laptop=4103"]);
    }
}
