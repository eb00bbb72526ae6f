//! What the captured agents and their families can write beyond the fixtures. The logs here are model-made.

mod cline;
mod copilot;
mod dsh;
mod gemini;
mod hermes;
mod home;
mod kimi;
mod opencode;
mod pi;
mod qwen;
mod sums;
