//! Collects without being asked each time. Nothing here runs until it is started or installed.
//!
//! [`ScheduleSettings`] give each agent a [`Rule`], and a [`Plan`] decides from rules, triggers and the time
//! what is due. With the `scheduler` feature, a `Scheduler` follows a plan on a thread of this process and
//! watches the logs, and a `Task` has the operating system follow one while no process is running.

mod plan;
mod settings;

pub use plan::{Plan, Run, Trigger, Watching};
pub use settings::{Interval, Rule, ScheduleSettings, SourceSchedule, TimeOfDay};

#[cfg(feature = "scheduler")]
mod scheduler;
#[cfg(feature = "scheduler")]
mod task;
#[cfg(feature = "scheduler")]
mod watch;
#[cfg(feature = "scheduler")]
mod worker;

#[cfg(feature = "scheduler")]
pub use scheduler::{Event, Scheduler, SourceRuns, Status};
#[cfg(feature = "scheduler")]
pub use task::{Definition, Reply, Task, TaskRun, TaskState, TaskStatus, run_task};
