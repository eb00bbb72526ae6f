//! Random histories of the agents' files and of collections, against a model that knows only which calls a
//! finished collection has seen whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use proptest::prelude::*;
use serde_json::{Value, json};
use tokledger::{Collect, Ledger, Query};
use tokledger_tests::{ClaudeCall, User, codex_count, codex_meta, codex_turn, seeded};

#[derive(Debug, Clone, Copy)]
enum Step {
    Call {
        file: usize,
        day: u8,
    },
    /// The file's next call is written in two pieces, with a collection between them.
    TornCall {
        file: usize,
        cut_percent: usize,
    },
    Fork {
        from: usize,
        to: usize,
    },
    /// The file loses all but its first calls.
    Truncate {
        file: usize,
        keep: usize,
    },
    Rotate {
        file: usize,
    },
    Delete {
        file: usize,
    },
    Collect,
    Rescan,
    /// A collection is cancelled at once, and another runs beside its successor.
    InterruptThenRace,
}

/// Even files are Claude Code's and odd ones Codex's.
const FILES: usize = 4;

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => (0..FILES, 1u8..4).prop_map(|(file, day)| Step::Call { file, day }),
        2 => (0..FILES, 1usize..99).prop_map(|(file, cut_percent)| Step::TornCall { file, cut_percent }),
        2 => (0..FILES).prop_map(|from| Step::Fork { from, to: (from + 2) % FILES }),
        1 => (0..FILES, 0usize..3).prop_map(|(file, keep)| Step::Truncate { file, keep }),
        1 => (0..FILES).prop_map(|file| Step::Rotate { file }),
        1 => (0..FILES).prop_map(|file| Step::Delete { file }),
        3 => Just(Step::Collect),
        1 => Just(Step::Rescan),
        1 => Just(Step::InterruptThenRace),
    ]
}

struct World {
    user: User,
    ledger: Ledger,
    /// The day of each call. Call n has 2^n input tokens, so a total names its calls.
    days: Vec<u8>,
    files: [Vec<usize>; FILES],
    rotated: Vec<usize>,
    seen: BTreeSet<usize>,
}

fn path(file: usize, name: &str) -> String {
    format!("{}/{name}{file}.jsonl", [".claude/projects/p", ".codex/sessions"][file % 2])
}

impl World {
    fn content(&self, file: usize) -> String {
        let mut text = if file % 2 == 1 {
            codex_meta("2026-03-01T00:00:00Z", &format!("t{file}"), json!({}))
        } else {
            String::new()
        };
        let mut total = 0;
        for &call in &self.files[file] {
            let (at, input) = (format!("2026-03-0{}T12:00:00Z", self.days[call]), 1 << call);
            total += input;
            text += &if file % 2 == 1 {
                codex_turn(&at, Some(&call.to_string()), "gpt-5")
                    + &codex_count(&at, (input, 0), (total, 0), Value::Null).repeat(2)
            } else {
                let line =
                    ClaudeCall::new(&call.to_string(), &at, input, 0).with("sessionId", format!("s{file}"));
                line.clone().with("message.stop_reason", Value::Null).line() + &line.line()
            };
        }
        text
    }

    fn save(&self, file: usize) {
        self.user.write(&path(file, "log"), self.content(file));
    }

    fn add_call(&mut self, file: usize, day: u8) {
        self.files[file].push(self.days.len());
        self.days.push(day);
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Call { file, day } => {
                self.add_call(file, day);
                self.save(file);
            }
            Step::TornCall { file, cut_percent } => {
                let before = self.content(file).len();
                self.add_call(file, 1);
                let whole = self.content(file).into_bytes();
                self.user
                    .write(&path(file, "log"), &whole[..before + (whole.len() - before) * cut_percent / 100]);
                self.ledger.collect().unwrap();
                self.save(file);
                self.take(Step::Collect);
            }
            Step::Fork { from, to } => {
                self.files[to] = self.files[from].clone();
                self.save(to);
            }
            Step::Truncate { file, keep } => {
                self.files[file].truncate(keep);
                self.save(file);
            }
            Step::Rotate { file } => {
                self.user.write(&path(file, &format!("old{}-", self.rotated.len())), self.content(file));
                self.rotated.append(&mut self.files[file]);
                self.save(file);
            }
            Step::Delete { file } => {
                self.files[file].clear();
                std::fs::remove_file(self.user.write(&path(file, "log"), "")).unwrap();
            }
            Step::Collect | Step::Rescan => {
                self.ledger
                    .collect_with(Collect { rescan: matches!(step, Step::Rescan), ..Collect::default() })
                    .unwrap();
                self.check();
            }
            Step::InterruptThenRace => {
                let cancel = AtomicBool::new(false);
                let stop = |_| cancel.store(true, Ordering::Relaxed);
                self.ledger
                    .collect_with(Collect {
                        rescan: true,
                        progress: Some(&stop),
                        cancel: Some(&cancel),
                        ..Collect::default()
                    })
                    .unwrap();
                std::thread::scope(|scope| {
                    [(); 2]
                        .map(|()| scope.spawn(|| self.ledger.collect().unwrap()))
                        .map(|thread| thread.join().unwrap())
                });
                self.check();
            }
        }
    }

    fn check(&mut self) {
        self.seen.extend(self.files.iter().flatten().chain(&self.rotated));
        let mut expected: BTreeMap<String, (u128, u128)> = BTreeMap::new();
        for &call in &self.seen {
            let day = expected.entry(format!("2026-03-0{}", self.days[call])).or_default();
            *day = (day.0 + 1, day.1 + (1 << call));
        }
        let rows = self.ledger.report(&Query::default()).unwrap().rows;
        assert_eq!(
            rows.into_iter()
                .map(|row| (row.period.unwrap(), crate::counts(&row.figures)))
                .collect::<BTreeMap<_, _>>(),
            expected
        );
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn no_history_of_files_and_collections_loses_or_doubles_a_call(steps in prop::collection::vec(step(), 1..40)) {
        let user = User::default();
        let mut world = World { ledger: user.collected(), user, days: Vec::new(), files: Default::default(), rotated: Vec::new(), seen: BTreeSet::new() };
        steps.into_iter().chain([Step::Collect]).for_each(|step| world.take(step));
    }
}
