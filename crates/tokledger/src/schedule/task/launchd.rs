//! An agent in the user's login session on macOS.

use std::path::PathBuf;

use super::{Definition, MARK, System, Task, TaskState, WAKE_MINUTES, save, text_of, xml_text};
use crate::Result;

/// launchctl's exit status for "could not find specified service".
const NO_SUCH_SERVICE: i32 = 113;

pub(super) struct Launchd;

impl System for Launchd {
    fn kind(&self) -> &'static str {
        "launchd agent"
    }

    fn files(&self, task: &Task<'_>) -> Vec<PathBuf> {
        vec![plist(task)]
    }

    fn definitions(&self, task: &Task<'_>, command: &[&str]) -> Result<Vec<Definition>> {
        let arguments: String =
            command.iter().map(|word| format!("    <string>{}</string>\n", xml_text(word))).collect();
        // Unlike `StartInterval`, these fall on the clock, and those missed in sleep become one on waking.
        let minutes: String = (0..60)
            .step_by(WAKE_MINUTES as usize)
            .map(|minute| format!("    <dict><key>Minute</key><integer>{minute}</integer></dict>\n"))
            .collect();
        let name = task.name();
        let text = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{name}</string>
  <key>ProgramArguments</key>
  <array>
{arguments}  </array>
  <key>StartCalendarInterval</key>
  <array>
{minutes}  </array>
  <key>RunAtLoad</key><true/>
  <key>ProcessType</key><string>Background</string>
</dict>
</plist>
"#
        );
        Ok(vec![Definition { path: plist(task), text }])
    }

    fn query(&self, task: &Task<'_>) -> Result<(TaskState, Option<String>)> {
        let Some(description) = describe(task)? else { return Ok((TaskState::NotInstalled, None)) };
        let last_status = description.lines().find_map(|line| line.trim().strip_prefix("last exit code = "));
        let failure = last_status.filter(|status| status.starts_with(|digit| matches!(digit, '1'..='9')));
        Ok((TaskState::Active, failure.map(|status| format!("its last run ended with status {status}"))))
    }

    fn register(&self, task: &Task<'_>, definitions: &[Definition]) -> Result<()> {
        self.unregister(task)?;
        save(definitions)?;
        task.demand(&["launchctl", "enable", &service(task)?])?;
        task.demand(&["launchctl", "bootstrap", &domain(task)?, text_of(&plist(task))?]).map(drop)
    }

    fn unregister(&self, task: &Task<'_>) -> Result<()> {
        if describe(task)?.is_some() {
            task.demand(&["launchctl", "bootout", &service(task)?])?;
        }
        task.remove_files()
    }
}

/// What launchd says of the agent, if it is loaded.
fn describe(task: &Task<'_>) -> Result<Option<String>> {
    let command = ["launchctl", "print", &service(task)?];
    let reply = task.ask(&command)?;
    match reply.status {
        0 => Ok(Some(reply.output)),
        NO_SUCH_SERVICE => Ok(None),
        _ => Err(reply.into_error(&command)),
    }
}

fn plist(task: &Task<'_>) -> PathBuf {
    task.ledger.environment().home.join(format!("Library/LaunchAgents/{}.plist", task.name()))
}

fn domain(task: &Task<'_>) -> Result<String> {
    Ok(format!("gui/{}", task.demand(&["id", "-u"])?.trim()))
}

fn service(task: &Task<'_>) -> Result<String> {
    Ok(format!("{}/{}", domain(task)?, task.name()))
}
