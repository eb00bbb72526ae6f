use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};
use tokledger::verify::{Verify, verify};
use tokledger::{Environment, Export, ExportFormat, Grouping, Import, Ledger, Options, Query};

use crate::fuzz;
use crate::mutate::mutated;

const HEAD_BYTES: usize = 20;
/// The header of the last frame, and the checksum in it.
const SEAL_BYTES: usize = 8 + 32;
const VARIANTS_A_ROUND: usize = 5;

/// A package with other lines and a checksum that fits them.
fn resealed(package: &[u8], lines: &[u8]) -> Vec<u8> {
    let content = [&package[..HEAD_BYTES], &zstd::encode_all(lines, 1).unwrap()].concat();
    [&content, &package[package.len() - SEAL_BYTES..][..8], &Sha256::digest(&content)].concat()
}

fn options(home: &Path, folder: &Path) -> Options {
    Options::new(Environment::with_home(home)).folder(folder)
}

#[test]
fn a_mutated_package_is_refused_whole_or_leaves_a_sound_ledger() {
    let origin = tempfile::tempdir().unwrap();
    let home = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/claude/2.1.358-interactive/home");
    let ledger = Ledger::open(options(home.as_ref(), origin.path())).unwrap();
    ledger.collect().unwrap();
    let packages = [ExportFormat::Detail, ExportFormat::Aggregate].map(|format| {
        let mut package = Vec::new();
        ledger.export_to(&Export::new(format), "package".as_ref(), &mut package).unwrap();
        package
    });

    fuzz(15, |round, rng| {
        let scratch = tempfile::tempdir().unwrap();
        let (options, path) = (options(scratch.path(), scratch.path()), scratch.path().join("package"));
        let ledger = Ledger::open(options.clone()).unwrap();
        let import = |package: &[u8], lines: &[u8]| {
            fs::write(&path, resealed(package, lines)).unwrap();
            ledger.import(&path, Import::default())
        };
        let totals = || ledger.report(&Query::new(Grouping::Day)).unwrap().totals;
        for _ in 0..VARIANTS_A_ROUND {
            let package = &packages[rng.usize(..2)];
            let lines = zstd::decode_all(&package[..]).unwrap();
            if round == 0 {
                import(package, &lines).expect("resealing alone changes nothing");
            }
            let before = totals();
            if import(package, &mutated(&lines, rng)).is_err() {
                assert_eq!(totals(), before);
            }
        }
        totals();
        let verification = verify(&options, Verify::default()).unwrap();
        assert!(verification.is_sound(), "{:?}", verification.steps);
    });
}
