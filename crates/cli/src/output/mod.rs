//! Everything that reaches the terminal. Data goes to stdout and the rest to stderr, and text from logs
//! passes through [`printable`] on the way.

mod cell;
pub mod explanation;
pub mod findings;
pub mod notes;
pub mod report;
mod sheet;

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

pub use cell::{Cell, amounts, compact, duration, grouped, limit_name, money};
use serde::Serialize;
pub use sheet::{Column, Sheet};
pub use tokledger::evidence::diagnostics::printable;
use tokledger::evidence::diagnostics::steers_terminals;
use tokledger::spreadsheet::{self, Lines};

/// How an answer is printed.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    /// ccusage 20's JSON, for daily, weekly, monthly and session
    Ccusage,
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct FormatArgs {
    /// Print JSON
    #[arg(short, long)]
    json: bool,
    /// Print CSV, with exact, unlocalized figures
    #[arg(long)]
    csv: bool,
    /// How to print the answer
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
}

impl FormatArgs {
    pub fn get(&self) -> Format {
        self.format
            .or(self.json.then_some(Format::Json))
            .or(self.csv.then_some(Format::Csv))
            .unwrap_or(Format::Table)
    }

    /// Prints an answer as JSON, or its sheet as a table or CSV.
    pub fn print(&self, answer: &impl Serialize, sheet: impl FnOnce() -> Sheet) -> io::Result<()> {
        match self.get() {
            Format::Json => json(answer),
            Format::Ccusage => {
                Err(io::Error::other("--format ccusage is only for daily, weekly, monthly and session"))
            }
            Format::Csv => sheet().print_csv(),
            Format::Table => sheet().print_table(),
        }
    }
}

/// Prints one JSON value, indented for a person and on one line for a program.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let text = if io::stdout().is_terminal() {
        serde_json::to_string_pretty(value)
    } else {
        serde_json::to_string(value)
    }?;
    print_json(text)
}

/// Prints one value of JSON Lines.
pub fn json_line(value: &impl Serialize) -> io::Result<()> {
    print_json(serde_json::to_string(value)?)
}

fn print_json(text: String) -> io::Result<()> {
    // JSON escapes only the C0 controls, and terminals obey others too.
    let is_raw_control = |character: char| character > '~' && steers_terminals(character);
    let escaped = |character: char| {
        if is_raw_control(character) { format!("\\u{:04x}", character as u32) } else { character.into() }
    };
    let is_safe = (text.is_ascii() && !text.as_bytes().contains(&0x7f)) || !text.contains(is_raw_control);
    let text = if is_safe { text } else { text.chars().map(escaped).collect() };
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.write_all(b"\n")
}

/// Prints a header and rows as CSV.
pub fn csv(mut lines: Lines) -> io::Result<()> {
    for field in lines.iter_mut().flatten().filter(|field| field.contains(steers_terminals)) {
        *field = printable(field);
    }
    io::stdout().write_all(&spreadsheet::to_csv(&lines)?)
}

/// For a command whose exit status is its verdict, which a script that stops reading early must still learn.
pub fn even_if_unread(printed: io::Result<()>) -> io::Result<()> {
    printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Prints one line of data.
pub fn line(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(&text.to_string()))
}

/// Prints one line for the user on stderr. If that is closed, there is nobody to tell.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

pub fn stdout() -> BufWriter<io::StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// "1 file", "1,200 files".
pub fn counted(count: impl Into<u128>, noun: &str) -> String {
    let count = count.into();
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
