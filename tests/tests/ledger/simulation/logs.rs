//! One machine's logs, and what agents and people do to them.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};
use tokledger_tests::{ClaudeCall, codex_count, codex_meta, codex_turn};

/// Even files are Claude Code's and odd ones Codex's.
pub const FILES: usize = 4;

/// A set of calls. Call n is bit n and has 2^n input tokens, so a set is also its own total.
pub type Calls = u64;

#[derive(Debug, Clone, Copy)]
pub enum Edit {
    Call {
        file: usize,
        day: u8,
    },
    /// The agent's other file is rewritten with this one's calls.
    Fork {
        from: usize,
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
}

pub fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        10 => (0..FILES, 1u8..4).prop_map(|(file, day)| Edit::Call { file, day }),
        2 => (0..FILES).prop_map(|from| Edit::Fork { from }),
        1 => (0..FILES, 0usize..3).prop_map(|(file, keep)| Edit::Truncate { file, keep }),
        1 => (0..FILES).prop_map(|file| Edit::Rotate { file }),
        1 => (0..FILES).prop_map(|file| Edit::Delete { file }),
    ]
}

pub struct Logs {
    home: PathBuf,
    files: [Vec<usize>; FILES],
    rotated: Vec<Vec<usize>>,
}

impl Logs {
    pub fn in_home(home: PathBuf) -> Self {
        Self { home, files: Default::default(), rotated: Vec::new() }
    }

    /// The calls that are on disk now.
    pub fn calls(&self) -> Calls {
        self.files.iter().chain(&self.rotated).flatten().fold(0, |set, call| set | 1 << call)
    }

    pub fn edit(&mut self, edit: Edit, days: &mut Vec<u8>) {
        let changed = match edit {
            Edit::Call { file, day } => {
                self.files[file].push(days.len());
                days.push(day);
                file
            }
            Edit::Fork { from } => {
                let to = (from + 2) % FILES;
                self.files[to] = self.files[from].clone();
                to
            }
            Edit::Truncate { file, keep } => {
                self.files[file].truncate(keep);
                file
            }
            Edit::Rotate { file } => {
                self.save(file, days);
                let old = self.path(file, &format!("old{}-", self.rotated.len()));
                fs::rename(self.path(file, "log"), old).unwrap();
                self.rotated.push(std::mem::take(&mut self.files[file]));
                file
            }
            Edit::Delete { file } => {
                self.files[file].clear();
                self.save(file, days);
                return fs::remove_file(self.path(file, "log")).unwrap();
            }
        };
        self.save(changed, days);
    }

    pub fn copy(&mut self, other: &Self, file: usize, days: &[u8]) {
        self.files[file] = other.files[file].clone();
        self.save(file, days);
    }

    /// Logs a call, and runs `meanwhile` when only a part of it is written.
    pub fn tear(&mut self, file: usize, cut_percent: usize, days: &mut Vec<u8>, meanwhile: impl FnOnce()) {
        let before = self.content(file, days).len();
        self.edit(Edit::Call { file, day: 1 }, days);
        let whole = self.content(file, days).into_bytes();
        write(&self.path(file, "log"), &whole[..before + (whole.len() - before) * cut_percent / 100]);
        meanwhile();
        self.save(file, days);
    }

    fn save(&self, file: usize, days: &[u8]) {
        write(&self.path(file, "log"), self.content(file, days).as_bytes());
    }

    fn path(&self, file: usize, name: &str) -> PathBuf {
        self.home
            .join([".claude/projects/p", ".codex/sessions"][file % 2])
            .join(format!("{name}{file}.jsonl"))
    }

    fn content(&self, file: usize, days: &[u8]) -> String {
        let is_codex = file % 2 == 1;
        let mut text = if is_codex {
            codex_meta("2026-03-01T00:00:00Z", &format!("t{file}"), json!({}))
        } else {
            "".into()
        };
        let mut total = 0;
        for &call in &self.files[file] {
            let (id, at, input) = (call.to_string(), format!("2026-03-0{}T12:00:00Z", days[call]), 1 << call);
            total += input;
            text += &if is_codex {
                codex_turn(&at, Some(&id), "gpt-5")
                    + &codex_count(&at, (input, 0), (total, 0), Value::Null).repeat(2)
            } else {
                let line = ClaudeCall::new(&id, &at, input, 0).with("sessionId", format!("s{file}"));
                line.clone().with("message.stop_reason", Value::Null).line() + &line.line()
            };
        }
        text
    }
}

fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
