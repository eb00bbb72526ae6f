//! Which event may follow which. The writer and the validator share these rules.

use std::collections::{HashMap, HashSet};

use serde_json::json;
use tokledger_core::{Code, codes};

use super::{Attempt, Counts, Event, Identity, Outcome, Plan, Replay, TestResult};
use crate::diagnostics::quoted;

const MAX_REPLAY_CHARS: usize = 65_536;

/// A broken rule. Lines are numbered from 0.
pub(super) struct Fault {
    pub code: Code,
    pub message: String,
    /// The line at fault, when it is not the one being read.
    pub line: Option<usize>,
    /// An earlier line that it contradicts.
    pub earlier_line: Option<usize>,
}

impl Fault {
    fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), line: None, earlier_line: None }
    }

    fn of_order(message: impl Into<String>, earlier_line: Option<usize>) -> Self {
        Self { earlier_line, ..Self::new(codes::EVIDENCE_LIFECYCLE, message) }
    }
}

#[derive(Default)]
struct Test {
    started_line: Option<usize>,
    outcome: Option<(Outcome, usize)>,
}

/// An attempt from its `begin` on.
pub(super) struct Lifecycle {
    plan: Plan,
    tests: HashMap<String, Test>,
    setup_errors: Vec<String>,
    replay: Option<(Replay, usize)>,
    complete_line: Option<usize>,
}

impl Lifecycle {
    /// The state after `begin`, and the faults of its plan.
    pub fn begin(plan: Plan) -> (Self, Vec<Fault>) {
        let discovered: Option<HashSet<&String>> =
            plan.discovered_ids.as_ref().map(|ids| ids.iter().collect());
        let is_unknown = |id: &&String| discovered.as_ref().is_some_and(|known| !known.contains(id));
        let fault = |id: &String| {
            Fault::new(codes::EVIDENCE_MEMBERSHIP, format!("{} is selected but not discovered", quoted(id)))
        };
        let faults = plan.selected_ids.iter().filter(is_unknown).map(fault).collect();
        let tests = plan.selected_ids.iter().map(|id| (id.clone(), Test::default())).collect();
        (Self { plan, tests, setup_errors: Vec::new(), replay: None, complete_line: None }, faults)
    }

    /// The rules that `event` would break as the next record.
    pub fn check(&self, event: &Event) -> Vec<Fault> {
        if self.complete_line.is_some() {
            return vec![Fault::of_order("a record follows `complete`", self.complete_line)];
        }
        match event {
            Event::Begin(_) => vec![Fault::of_order("`begin` is repeated", None)],
            Event::Started { test_id } | Event::Skipped { test_id } | Event::SetupFailed { test_id, .. } => {
                self.check_step(test_id, false).into_iter().collect()
            }
            Event::Passed { test_id } | Event::Failed { test_id } => {
                self.check_step(test_id, true).into_iter().collect()
            }
            Event::Replay { replay, .. } => self.check_replay(replay).into_iter().collect(),
            Event::Complete { counts } => self.check_completion(counts),
            Event::SetupError { .. } | Event::Invalidated { .. } => Vec::new(),
        }
    }

    /// Takes note of `event`, even of a faulty one, so that one fault does not bring on others. Whatever
    /// was said first stands.
    pub fn apply(&mut self, event: Event, line: usize) {
        match event {
            Event::Started { test_id } => {
                if let Some(test) = self.tests.get_mut(&test_id) {
                    test.started_line.get_or_insert(line);
                }
            }
            Event::Passed { test_id } => self.conclude(&test_id, Outcome::Passed, line),
            Event::Failed { test_id } => self.conclude(&test_id, Outcome::Failed, line),
            Event::Skipped { test_id } => self.conclude(&test_id, Outcome::Skipped, line),
            Event::SetupFailed { test_id, message } => {
                self.conclude(&test_id, Outcome::SetupFailed(message), line)
            }
            Event::SetupError { message } => self.setup_errors.push(message),
            Event::Replay { replay, .. } => _ = self.replay.get_or_insert((replay, line)),
            Event::Complete { .. } => _ = self.complete_line.get_or_insert(line),
            Event::Begin(_) | Event::Invalidated { .. } => {}
        }
    }

    fn conclude(&mut self, id: &str, outcome: Outcome, line: usize) {
        if let Some(test) = self.tests.get_mut(id) {
            test.outcome.get_or_insert((outcome, line));
        }
    }

    pub fn is_complete(&self) -> bool {
        self.complete_line.is_some()
    }

    pub fn has_failed(&self, id: &str) -> bool {
        matches!(self.outcome(id), Some(Outcome::Failed))
    }

    /// A recount of the records so far.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts {
            discovered: self.plan.discovered_ids.as_ref().map(|ids| ids.len() as u64),
            selected: self.plan.selected_ids.len() as u64,
            setup_errors: self.setup_errors.len() as u64,
            ..Counts::default()
        };
        for (outcome, _) in self.tests.values().filter_map(|test| test.outcome.as_ref()) {
            match outcome {
                Outcome::Passed => counts.passed += 1,
                Outcome::Failed => counts.failed += 1,
                Outcome::Skipped => counts.skipped += 1,
                Outcome::SetupFailed(_) => counts.setup_errors += 1,
            }
        }
        Counts { executed: counts.passed + counts.failed, ..counts }
    }

    pub fn summary(&self, identity: Identity) -> Attempt {
        let result = |id: &String| Some(TestResult { id: id.clone(), outcome: self.outcome(id)?.clone() });
        Attempt {
            identity,
            producer_version: self.plan.producer_version.clone(),
            tests: self.plan.selected_ids.iter().filter_map(result).collect(),
            setup_errors: self.setup_errors.clone(),
            replay: self.replay.as_ref().map(|(replay, _)| replay.clone()),
            counts: self.counts(),
        }
    }

    fn outcome(&self, id: &str) -> Option<&Outcome> {
        self.tests.get(id)?.outcome.as_ref().map(|(outcome, _)| outcome)
    }

    fn check_step(&self, id: &str, needs_start: bool) -> Option<Fault> {
        let Some(test) = self.tests.get(id) else {
            return Some(Fault::new(codes::EVIDENCE_MEMBERSHIP, format!("{} is not selected", quoted(id))));
        };
        let (fault, earlier_line) = match (&test.outcome, test.started_line) {
            (Some((_, line)), _) => ("already has an outcome", Some(*line)),
            (None, Some(line)) if !needs_start => ("has started, so it can only pass or fail", Some(line)),
            (None, None) if needs_start => ("has a result but never started", None),
            (None, _) => return None,
        };
        Some(Fault::of_order(format!("{} {fault}", quoted(id)), earlier_line))
    }

    fn check_replay(&self, replay: &Replay) -> Option<Fault> {
        if let Some((_, line)) = self.replay {
            let fault = Fault::new(codes::EVIDENCE_REPLAY, "`replay` is repeated");
            return Some(Fault { earlier_line: Some(line), ..fault });
        }
        let fields = [("token", &replay.token), ("generator", &replay.generator)];
        let (name, _) = fields.into_iter().find(|(_, text)| text.chars().count() > MAX_REPLAY_CHARS)?;
        Some(Fault::new(codes::EVIDENCE_REPLAY, format!("`{name}` has over {MAX_REPLAY_CHARS} characters")))
    }

    fn check_completion(&self, stated: &Counts) -> Vec<Fault> {
        let mut faults = Vec::new();
        for id in self.plan.selected_ids.iter().filter(|id| self.outcome(id).is_none()) {
            faults.push(Fault::of_order(format!("{} has no outcome", quoted(id)), None));
        }
        if let Some((replay, line)) = &self.replay {
            for id in replay.failures.iter().filter(|id| !self.has_failed(id)) {
                faults.push(Fault { line: Some(*line), ..Self::replay_of_no_failure(id) });
            }
        }
        let (stated, recounted) = (json!(stated), json!(self.counts()));
        for (name, recount) in recounted.as_object().into_iter().flatten() {
            if stated[name] != *recount {
                let message = format!("`counts.{name}` is {}, but a recount gives {recount}", stated[name]);
                faults.push(Fault::new(codes::EVIDENCE_COUNTS, message));
            }
        }
        faults
    }

    pub fn replay_of_no_failure(id: &str) -> Fault {
        Fault::new(codes::EVIDENCE_REPLAY, format!("the replay names {}, which has not failed", quoted(id)))
    }
}
