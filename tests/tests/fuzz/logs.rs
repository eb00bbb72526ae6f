//! Every agent's fixtures, with one file mutated at a time.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rusqlite::types::Value;
use tokledger::adapters::{Listing, Resume, read_file, registry};
use tokledger::conformance::{CANARY, Expected};
use tokledger::verify::{Verify, verify};
use tokledger::{Environment, Grouping, Ledger, Options, Query, Settings};
use walkdir::WalkDir;

use crate::fuzz;
use crate::mutate::mutated;

/// Reading is cheap beside setting up a home and a ledger, so each round reads this many variants.
const VARIANTS_A_ROUND: usize = 8;

#[test]
fn mutated_logs_never_crash_leak_or_damage_the_ledger() {
    let fixtures =
        WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures")).min_depth(2).max_depth(2);
    let folders = fixtures.sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    let cases: Vec<_> = folders.filter_map(|folder| Some((Expected::load(&folder).ok()?, folder))).collect();
    fuzz(30, |_, rng| {
        let (expected, folder) = &cases[rng.usize(..cases.len())];
        let Some(adapter) = registry().into_iter().find(|one| one.agent().id == expected.agent) else {
            return;
        };
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().join("home");
        let files = copy(&folder.join("home"), &home);
        let variables = expected.variables.iter();
        let environment = variables
            .fold(Environment::with_home(&home), |all, (name, value)| all.with_variable(name, value));
        let listed =
            || adapter.roots(&environment).into_iter().flat_map(|root| Listing::of(adapter, &root).files);

        // Files beside the logs, such as indexes, are read too, but less often matter.
        let logs: Vec<PathBuf> = listed().map(|file| file.path).filter(|path| path.is_file()).collect();
        let choices = if logs.is_empty() || rng.u8(..5) == 0 { &files } else { &logs };
        let path = &choices[rng.usize(..choices.len())];
        let (original, name) =
            (fs::read(path).unwrap(), folder.join(path.strip_prefix(&home).unwrap_or(path)));
        for _ in 0..VARIANTS_A_ROUND {
            mutate_file(path, &original, rng);
            for file in listed() {
                read_file(adapter, &environment, &file, Resume::default(), &mut |batch| {
                    assert!(
                        !format!("{:?}", batch.problems).contains(CANARY),
                        "{name:?}: {:?}",
                        batch.problems
                    );
                    ControlFlow::Continue(())
                });
            }
        }

        let mut settings = Settings::default();
        settings.sources.enabled.push(expected.agent.clone());
        let options = Options::new(environment).folder(scratch.path().join("ledger")).settings(settings);
        let verification =
            verify(&options, Verify::default()).unwrap_or_else(|error| panic!("{name:?}: {error}"));
        assert!(verification.is_sound(), "{name:?}: {:?}", verification.steps);
        let report = Ledger::open(options).and_then(|ledger| ledger.report(&Query::new(Grouping::Day)));
        report.unwrap_or_else(|error| panic!("{name:?}: {error}"));
    });
}

fn copy(from: &Path, to: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(from).sort_by_file_name().into_iter().flatten();
    let copies = entries.filter(|entry| entry.file_type().is_file()).map(|entry| {
        let copy = to.join(entry.path().strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(&copy, fs::read(entry.path()).unwrap()).unwrap();
        copy
    });
    copies.collect()
}

fn mutate_file(path: &Path, original: &[u8], rng: &mut Rng) {
    if original.starts_with(b"SQLite format 3") {
        fs::write(path, original).unwrap();
        // A change that the schema forbids is simply not made.
        (0..rng.u8(1..=6)).for_each(|_| drop(mutate_cell(path, rng)));
    } else {
        fs::write(path, mutated_within_compression(original, rng)).unwrap();
    }
}

fn mutated_within_compression(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    match zstd::decode_all(original).ok().filter(|_| rng.u8(..8) > 0) {
        Some(plain) => zstd::encode_all(&mutated(&plain, rng)[..], 1).unwrap(),
        None => mutated(original, rng),
    }
}

/// Changes one cell.
fn mutate_cell(path: &Path, rng: &mut Rng) -> rusqlite::Result<()> {
    let database = rusqlite::Connection::open(path)?;
    database.execute_batch("PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF")?;
    let sql = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND NOT t.wr AND t.name NOT LIKE 'sqlite%' ORDER BY 1, 2";
    let mut columns: Vec<(String, String)> =
        database.prepare(sql)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    rng.shuffle(&mut columns);
    for (table, column) in columns {
        let sql = format!(r#"SELECT rowid, "{column}" FROM "{table}" WHERE "{column}" IS NOT NULL"#);
        let cells: Vec<(i64, Value)> =
            database.prepare(&sql)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let Some((row, value)) = rng.choice(cells) else { continue };
        let edges = [0, -1, 1 << 62, i64::MAX, i64::MIN].map(Value::Integer);
        let value = match value {
            Value::Text(text) if rng.u8(..4) > 0 => {
                Value::Text(String::from_utf8_lossy(&mutated(text.as_bytes(), rng)).into_owned())
            }
            Value::Blob(blob) => Value::Blob(mutated_within_compression(&blob, rng)),
            _ => rng
                .choice([&edges[..], &[Value::Null, Value::Real(1e300), Value::Text("é".into())]].concat())
                .unwrap(),
        };
        database.execute(&format!(r#"UPDATE "{table}" SET "{column}" = ? WHERE rowid = ?"#), (value, row))?;
        break;
    }
    Ok(())
}
