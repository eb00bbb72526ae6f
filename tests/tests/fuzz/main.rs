//! A seeded mutation fuzzer for the parsers that we wrote.
//!
//! `cargo test` makes a few rounds. `TOKLEDGER_FUZZ_SECONDS=120 cargo test -p tokledger-tests --test fuzz`
//! keeps each target going for that long, `TOKLEDGER_FUZZ_SEED` picks other rounds, and
//! `TOKLEDGER_FUZZ_ROUND` repeats one.

mod evidence;
mod logs;
mod mutate;
mod packages;
mod telemetry;
mod user_files;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// A long run goes on past a failure, to find others, up to this many.
const MAX_FAILURES: usize = 30;

/// Runs `attempt`, which panics on a fault, with the number and the generator of each round.
fn fuzz(quick_rounds: u64, mut attempt: impl FnMut(u64, &mut Rng)) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let seed = setting("TOKLEDGER_FUZZ_SEED").unwrap_or(0);
    let end = setting("TOKLEDGER_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let rounds = match setting("TOKLEDGER_FUZZ_ROUND") {
        Some(round) => round..round + 1,
        None => 0..if end.is_some() { u64::MAX } else { quick_rounds },
    };
    let (mut made, mut failed) = (0, Vec::new());
    for round in rounds {
        let mut rng = Rng::with_seed(seed << 32 ^ round);
        if catch_unwind(AssertUnwindSafe(|| attempt(round, &mut rng))).is_err() {
            println!("round {round} failed");
            failed.push(round);
        }
        made += 1;
        if failed.len() == MAX_FAILURES || end.is_some_and(|end| Instant::now() > end) {
            break;
        }
    }
    println!("{made} rounds");
    assert!(failed.is_empty(), "with seed {seed}, these rounds failed: {failed:?}");
}
