//! Scheduling, OS tasks and the telemetry receiver, through the library.

mod captures;
mod client;
mod guards;
mod plan;
mod scheduler;
mod tasks;
mod telemetry;
mod user;
