use std::fs::{self, File};
use std::io::Read;

use tokledger::verify::{Verify, verify};
use tokledger::{Environment, Grouping, Ledger, Options, Query};
use walkdir::WalkDir;

use crate::fuzz;
use crate::mutate::mutated;

const VARIANTS_A_ROUND: usize = 10;

#[test]
fn a_mutated_request_is_refused_or_leaves_a_sound_ledger() {
    let captures = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/otlp")).sort_by_file_name();
    let paths = captures.into_iter().flatten().map(|entry| entry.into_path());
    let bodies: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "gz")).collect();
    fuzz(15, |_, rng| {
        let body = &bodies[rng.usize(..bodies.len())];
        let capture = body.ancestors().nth(2).and_then(|folder| folder.file_name()?.to_str()).unwrap();
        let agent = capture.split('-').next().unwrap();
        let mut original = Vec::new();
        flate2::read::MultiGzDecoder::new(File::open(body).unwrap()).read_to_end(&mut original).unwrap();

        let scratch = tempfile::tempdir().unwrap();
        let options = Options::new(Environment::with_home(scratch.path())).folder(scratch.path());
        let ledger = Ledger::open(options.clone()).unwrap();
        let path = scratch.path().join(body.file_stem().unwrap());
        for _ in 0..VARIANTS_A_ROUND {
            // Protobuf states its lengths, so only changes in place get past the first of them.
            let mut variant = original.clone();
            if path.extension().is_some_and(|end| end == "pb") {
                (0..rng.u8(1..8)).for_each(|_| variant[rng.usize(..original.len())] = rng.u8(..));
            } else {
                variant = mutated(&original, rng);
            }
            fs::write(&path, variant).unwrap();
            if let Err(error) = ledger.import_telemetry(agent, &path) {
                assert!(matches!(error, tokledger::Error::Io { .. }), "{body:?}: {error}");
            }
        }
        ledger.report(&Query::new(Grouping::Day)).unwrap();
        let verification = verify(&options, Verify::default()).unwrap();
        assert!(verification.is_sound(), "{body:?}: {:?}", verification.steps);
    });
}
