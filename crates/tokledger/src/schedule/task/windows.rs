//! A task of the Windows Task Scheduler that runs while its user is logged on.

use std::path::PathBuf;

use super::{Definition, MARK, System, Task, TaskState, WAKE_MINUTES, text_of, xml_text};
use crate::{Error, Result, private_file};

pub(super) struct TaskScheduler;

impl System for TaskScheduler {
    fn kind(&self) -> &'static str {
        "Windows scheduled task"
    }

    /// Windows keeps its own copy of the definition.
    fn files(&self, _: &Task<'_>) -> Vec<PathBuf> {
        Vec::new()
    }

    fn definitions(&self, task: &Task<'_>, command: &[&str]) -> Result<Vec<Definition>> {
        if let Some(path) = command.iter().find(|word| word.matches('%').count() > 1) {
            return Err(Error::System(format!(
                "a task cannot name {path}: Windows takes %…% for a variable"
            )));
        }
        let words: Vec<String> = command.iter().map(|word| xml_text(&quoted(word))).collect();
        let (program, arguments) = (&words[0], words[1..].join(" "));
        let text = format!(
            r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>Collects the token usage of AI coding agents. {MARK}.</Description>
  </RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <StartBoundary>2020-01-01T00:00:00Z</StartBoundary>
      <Repetition><Interval>PT{WAKE_MINUTES}M</Interval></Repetition>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT1H</ExecutionTimeLimit>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"#
        );
        Ok(vec![Definition { path: task.ledger.paths().data_folder.join("task.xml"), text }])
    }

    /// Its messages are translated, so only exit statuses, names and XML are read.
    fn query(&self, task: &Task<'_>) -> Result<(TaskState, Option<String>)> {
        let name = task.name();
        let command = ["schtasks", "/Query", "/TN", &name, "/XML"];
        let reply = task.ask(&command)?;
        if reply.status != 0 {
            let all = task.demand(&["schtasks", "/Query", "/FO", "CSV", "/NH"])?;
            let is_listed = all.contains(&format!(r#""\{name}""#));
            return if is_listed {
                Err(reply.into_error(&command))
            } else {
                Ok((TaskState::NotInstalled, None))
            };
        }
        Ok(match reply.output {
            xml if !xml.contains(MARK) => (TaskState::Foreign, None),
            xml if xml.contains("<Enabled>false</Enabled>") => {
                (TaskState::Inactive, Some("it is disabled in the Task Scheduler".to_owned()))
            }
            _ => (TaskState::Active, None),
        })
    }

    fn register(&self, task: &Task<'_>, definitions: &[Definition]) -> Result<()> {
        definitions.iter().try_for_each(|Definition { path, text }| {
            let units = "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
            private_file::write(path, &units.flat_map(u16::to_le_bytes).collect::<Vec<u8>>())?;
            let created =
                task.demand(&["schtasks", "/Create", "/TN", &task.name(), "/XML", text_of(path)?, "/F"]);
            created.and(private_file::remove(path))
        })
    }

    fn unregister(&self, task: &Task<'_>) -> Result<()> {
        task.demand(&["schtasks", "/Delete", "/TN", &task.name(), "/F"]).map(drop)
    }
}

/// No path on Windows holds a double quote, and none of a file ends in a backslash, so nothing needs escaping.
fn quoted(word: &str) -> String {
    if word.contains(' ') { format!("\"{word}\"") } else { word.to_owned() }
}
