//! `check`, `verify` and `evidence`, through the real binary.

mod check;
mod evidence;
mod user;
mod verify;
