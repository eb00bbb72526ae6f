//! A timer and a service of the user's own systemd.

use std::path::PathBuf;

use super::{Definition, MARK, System, Task, TaskState, WAKE_MINUTES, save};
use crate::Result;

pub(super) struct Systemd;

impl System for Systemd {
    fn kind(&self) -> &'static str {
        "systemd user timer"
    }

    fn files(&self, task: &Task<'_>) -> Vec<PathBuf> {
        let folder = task.ledger.environment().xdg_config().join("systemd/user");
        ["service", "timer"].map(|kind| folder.join(unit(task, kind))).into()
    }

    fn definitions(&self, task: &Task<'_>, command: &[&str]) -> Result<Vec<Definition>> {
        // systemd refuses a program with these in its path, however they are escaped, but not an argument.
        let is_refused = command[0].contains(['"', '\'', '\\', '$']);
        let detour = ["/bin/sh", "-c", r#"exec "$0" "$@""#].iter().filter(|_| is_refused);
        let words: Vec<String> = detour.chain(command).map(|word| quoted(word)).collect();
        let head = format!("# {MARK}\n[Unit]\nDescription=Collect the token usage of AI coding agents\n");
        let service = format!(
            "{head}\n[Service]\nType=oneshot\nExecStart={}\nNice=10\nTimeoutStartSec=1h\n",
            words.join(" ")
        );
        let timer = format!(
            "{head}\n[Timer]\nOnCalendar=*:0/{WAKE_MINUTES}\nAccuracySec=10s\nPersistent=true\n\n\
             [Install]\nWantedBy=timers.target\n"
        );
        let texts = self.files(task).into_iter().zip([service, timer]);
        Ok(texts.map(|(path, text)| Definition { path, text }).collect())
    }

    fn query(&self, task: &Task<'_>) -> Result<(TaskState, Option<String>)> {
        let properties = "--property=LoadState,ActiveState,UnitFileState,FragmentPath";
        let timer = systemctl(task, &["show", properties, &unit(task, "timer")])?;
        let [load, activity, enablement, fragment] =
            ["LoadState", "ActiveState", "UnitFileState", "FragmentPath"].map(|name| property(&timer, name));
        if load == "not-found" {
            return Ok((TaskState::NotInstalled, None));
        }
        if std::fs::read_to_string(fragment).is_ok_and(|text| !text.contains(MARK)) {
            return Ok((TaskState::Foreign, Some(format!("tokledger did not make {fragment}"))));
        }
        if (load, activity, enablement) != ("loaded", "active", "enabled") {
            return Ok((
                TaskState::Inactive,
                Some(format!("the timer is {load}, {activity} and {enablement}")),
            ));
        }
        let name = unit(task, "service");
        let service = systemctl(task, &["show", "--property=Result", &name])?;
        let has_failed = property(&service, "Result") != "success";
        Ok((
            TaskState::Active,
            has_failed.then(|| format!("its last run failed: see `journalctl --user -u {name}`")),
        ))
    }

    fn register(&self, task: &Task<'_>, definitions: &[Definition]) -> Result<()> {
        save(definitions)?;
        systemctl(task, &["daemon-reload"])?;
        systemctl(task, &["enable", "--now", &unit(task, "timer")]).map(drop)
    }

    fn unregister(&self, task: &Task<'_>) -> Result<()> {
        systemctl(task, &["disable", "--now", &unit(task, "timer")])?;
        task.remove_files()?;
        systemctl(task, &["daemon-reload"]).map(drop)
    }
}

fn unit(task: &Task<'_>, kind: &str) -> String {
    format!("{}.{kind}", task.name())
}

fn systemctl(task: &Task<'_>, arguments: &[&str]) -> Result<String> {
    task.demand(&[&["systemctl", "--user"], arguments].concat())
}

fn property<'a>(shown: &'a str, name: &str) -> &'a str {
    shown.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default()
}

/// One word of a command line, safe from splitting, specifiers and variables.
fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$"))
}
