//! The four formats, through the public interface.

mod ctrf;
mod diagnostics;
mod documentation;
mod history;
mod mutations;
mod reference;
mod rules;
mod streams;
mod verdicts;
mod writer;
