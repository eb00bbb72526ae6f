//! OS tasks, against a stand-in for each system's tools.

use std::cell::Cell;
use std::path::PathBuf;

use chrono::TimeDelta;
use tokledger::adapters::Platform;
use tokledger::schedule::{Reply, Task, TaskRun, TaskState, run_task};
use tokledger::{Environment, Ledger};

use crate::user::{User, at, totals};

const PLATFORMS: [Platform; 3] = [Platform::Linux, Platform::MacOs, Platform::Windows];
const LOG: &str = ".claude/projects/app/s.jsonl";

/// A system with room for one task.
#[derive(Default)]
struct System {
    is_registered: Cell<bool>,
    is_foreign: Cell<bool>,
    refuses_changes: Cell<bool>,
    is_down: Cell<bool>,
}

impl System {
    fn task<'a>(&'a self, ledger: &'a Ledger) -> Task<'a> {
        ledger.task(std::env::current_exe().unwrap()).with_tools(|command| Ok(self.answer(command)))
    }

    fn answer(&self, command: &[&str]) -> Reply {
        let says = |output: &str| Reply { output: output.to_owned(), ..Reply::default() };
        let fails = |status| Reply { status, complaint: "denied".to_owned(), ..Reply::default() };
        let change = |is_registered| {
            if self.refuses_changes.get() {
                return fails(1);
            }
            self.is_registered.set(is_registered);
            says("")
        };
        match (command, self.is_registered.get()) {
            _ if self.is_down.get() => fails(1),
            (["systemctl", "--user", "enable", "--now", _], _) => change(true),
            (["launchctl", "bootstrap", "gui/501", _], false) => change(true),
            (["schtasks", "/Create", "/TN", _, "/XML", file, "/F"], _) => {
                assert!(std::fs::read(file).unwrap().starts_with(b"\xFF\xFE<\0?\0"));
                change(true)
            }
            (["systemctl", "--user", "disable", "--now", _], _) => change(false),
            (["launchctl", "bootout", _] | ["schtasks", "/Delete", "/TN", _, "/F"], true) => change(false),
            (["systemctl", "--user", "show", ..], true) => {
                says("LoadState=loaded\nActiveState=active\nUnitFileState=enabled\nResult=success\n")
            }
            (["systemctl", "--user", "show", ..], false) => says("LoadState=not-found\n"),
            (["launchctl", "print", _], true) => says("\tlast exit code = (never exited)\n"),
            (["launchctl", "print", _], false) => fails(113),
            (["schtasks", "/Query", "/TN", ..], true) if self.is_foreign.get() => says("<Task/>"),
            (["schtasks", "/Query", "/TN", ..], true) => {
                says("<Task>Made by tokledger schedule install</Task>")
            }
            (["schtasks", "/Query", "/TN", ..], false) => fails(1),
            (["id", "-u"], _) => says("501\n"),
            (
                ["systemctl", "--user", "daemon-reload"]
                | ["launchctl", "enable", _]
                | ["schtasks", "/Query", ..],
                _,
            ) => says(""),
            _ => panic!("{command:?} is not expected now"),
        }
    }
}

fn user_on(platform: Platform) -> User {
    let mut user = User::new();
    user.environment.platform = platform;
    user.log(LOG, "a", "2026-03-01T10:00:00Z", 1);
    user
}

/// Wakes the task as a system does, with none of the user's variables.
fn wake(user: &User) -> TaskRun {
    let now = user.ledger().now();
    let options = tokledger::Options::new(Environment::with_home(user.path("elsewhere"))).clock(move || now);
    run_task(options, &user.path("own/task.json")).unwrap()
}

fn files(task: &Task<'_>) -> Vec<PathBuf> {
    task.definitions().unwrap().into_iter().map(|file| file.path).filter(|path| path.exists()).collect()
}

#[test]
fn installing_and_removing_can_be_repeated_and_the_status_comes_from_the_system() {
    for user in PLATFORMS.map(user_on) {
        let (system, ledger) = (System::default(), user.ledger());
        let task = system.task(&ledger);
        assert_eq!(task.status().unwrap().state, TaskState::NotInstalled);
        for status in [task.install().unwrap(), task.install().unwrap()] {
            let next_run = Some(at("2026-03-02T10:05:00Z"));
            assert_eq!((status.state, status.problem, status.next_run), (TaskState::Active, None, next_run));
        }
        system.is_down.set(true);
        assert_eq!(task.status().unwrap().state, TaskState::Unknown);
        system.is_down.set(false);
        system.is_registered.set(false);
        assert!(
            task.status().is_ok_and(|status| status.state != TaskState::Active && status.next_run.is_none())
        );
        task.install().unwrap();
        assert_eq!(
            [task.remove(), task.remove()].map(|status| status.unwrap().state),
            [TaskState::NotInstalled; 2]
        );
        assert!(files(&task).is_empty() && !system.is_registered.get());
    }
}

#[test]
fn a_refused_install_leaves_nothing_and_a_refused_removal_stops_collection() {
    for user in PLATFORMS.map(user_on) {
        let (system, ledger) = (System::default(), user.ledger());
        let task = system.task(&ledger);
        system.refuses_changes.set(true);
        assert!(task.install().unwrap_err().to_string().contains("denied"));
        assert!(files(&task).is_empty() && task.status().unwrap().state == TaskState::NotInstalled);
        system.refuses_changes.set(false);
        task.install().unwrap();
        system.refuses_changes.set(true);
        assert!(task.remove().is_err());
        assert_eq!(task.status().unwrap().state, TaskState::Inactive);
        assert_eq!((wake(&user), totals(&ledger).calls), (TaskRun::default(), 0));
    }
}

#[test]
fn a_task_that_is_not_ours_is_left_alone() {
    for user in PLATFORMS.map(user_on) {
        let (system, ledger) = (System::default(), user.ledger());
        let task = system.task(&ledger);
        task.install().unwrap();
        system.is_foreign.set(true);
        files(&task).iter().for_each(|file| std::fs::write(file, "theirs").unwrap());
        assert_eq!(task.status().unwrap().state, TaskState::Foreign);
        assert!(task.install().is_err() && task.remove().is_err() && system.is_registered.get());
        assert!(files(&task).iter().all(|file| std::fs::read(file).unwrap() == b"theirs"));
    }
}

#[test]
fn a_woken_task_collects_what_is_due_from_the_folders_of_its_installation() {
    let mut user = User::new();
    user.log("work/projects/app/s.jsonl", "a", "2026-03-01T10:00:00Z", 1);
    let folder = user.path("work");
    user.environment =
        user.environment.with_variable("CLAUDE_CONFIG_DIR", folder).with_variable("API_KEY", "CANARY");
    let (system, ledger) = (System::default(), user.ledger());
    system.task(&ledger).install().unwrap();
    assert!(!std::fs::read_to_string(user.path("own/task.json")).unwrap().contains("CANARY"));
    assert_eq!((wake(&user).scanned.len(), totals(&ledger).calls), (1, 1));
    assert_eq!(system.task(&ledger).status().unwrap().next_run, Some(at("2026-03-02T10:15:00Z")));
    let minutes_and_scans = [(5, 0), (9, 1), (5, 0), (10_000, 1), (0, 0), (-20_000, 1), (0, 0)];
    for (minutes, scans) in minutes_and_scans {
        user.advance(TimeDelta::minutes(minutes));
        assert_eq!(wake(&user).scanned.len(), scans, "after {minutes} minutes");
    }
}

#[test]
fn a_woken_task_reads_nothing_while_disabled_and_gives_way_to_another_writer() {
    let user = user_on(Platform::CURRENT);
    let (system, ledger) = (System::default(), user.ledger());
    system.task(&ledger).install().unwrap();
    user.write("own/config.toml", "schedule.enabled = false");
    assert_eq!((wake(&user), ledger.sources().unwrap()), (TaskRun::default(), Vec::new()));
    user.write("own/config.toml", "");
    let lock = std::fs::File::create(user.path("own/ledger.lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(wake(&user).postponed, ["claude"]);
    drop(lock);
    assert_eq!(wake(&user).scanned, ["claude"]);
}

#[test]
fn a_program_that_an_upgrade_removed_shows_in_the_status() {
    let user = user_on(Platform::CURRENT);
    let (system, ledger) = (System::default(), user.ledger());
    let status =
        ledger.task(user.path("gone")).with_tools(|command| Ok(system.answer(command))).install().unwrap();
    assert_eq!(status.state, TaskState::Inactive);
    assert_eq!(system.task(&ledger).install().unwrap().state, TaskState::Active);
}

#[cfg(unix)]
#[test]
fn paths_with_spaces_and_quotes_stay_one_word() {
    let cases = [
        (Platform::Linux, "/a b/100%/t", r#"ExecStart="/a b/100%%/t" "schedule" "run" "--task" "/"#),
        (Platform::Linux, r#"/o'a "$b"\c"#, r#""exec \"$$0\" \"$$@\"" "/o'a \"$$b\"\\c" "schedule""#),
        (Platform::MacOs, "/a <b> & 'c'", "<string>/a &lt;b&gt; &amp; 'c'</string>"),
        (Platform::Windows, "/R&D tools/t.exe", r#"<Command>"/R&amp;D tools/t.exe"</Command>"#),
    ];
    let text = |platform, program| {
        let user = user_on(platform);
        user.ledger().task(program).definitions().map(|mut files| files.remove(0).text)
    };
    for (platform, program, wanted) in cases {
        assert!(text(platform, program).unwrap().contains(wanted), "{wanted}");
    }
    assert!(
        text(Platform::Linux, "/a\nExecStartPost=b").is_err()
            && text(Platform::Windows, "/%TEMP%/t").is_err()
    );
}
