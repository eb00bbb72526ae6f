//! Findings, as annotated text on stderr or as JSON Lines on stdout.

use std::collections::HashMap;
use std::io::{self, Write};

use tokledger::core::Severity;
use tokledger::evidence::diagnostics::{Finding, SourceText, Style, render};

use super::{counted, even_if_unread, json_line, note};

/// How many findings of one code a person is shown.
const SHOWN_OF_A_CODE: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct FindingsFormat {
    /// `json` prints one finding a line on stdout
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Short for `--format json`
    #[arg(short, long)]
    json: bool,
}

impl FindingsFormat {
    pub fn is_json(&self) -> bool {
        self.json || self.format == Some(Format::Json)
    }

    pub fn print(&self, findings: &[Finding], showable: &[SourceText]) -> io::Result<()> {
        if !self.is_json() {
            show(findings, showable);
            return Ok(());
        }
        even_if_unread(findings.iter().try_for_each(json_line))
    }
}

/// Shows findings to a person, quoting only the `showable` files.
pub fn show(findings: &[Finding], showable: &[SourceText]) {
    let style = if console::colors_enabled_stderr() { Style::Colored } else { Style::Plain };
    let mut seen = HashMap::<_, usize>::new();
    for finding in findings {
        if *seen.entry(finding.code).and_modify(|count| *count += 1).or_insert(1) <= SHOWN_OF_A_CODE {
            let _ = writeln!(io::stderr(), "{}\n", render(finding, showable, style));
        }
    }
    let hidden: usize = seen.values().map(|count| count.saturating_sub(SHOWN_OF_A_CODE)).sum();
    if hidden > 0 {
        note(format_args!("{hidden} more of the same kinds are not shown; `--json` lists them."));
    }
}

/// "1 error, 2 warnings, 1 waived".
pub fn tally(findings: &[Finding]) -> String {
    let open =
        |severity| findings.iter().filter(|one| one.waiver.is_none() && one.severity == severity).count();
    let kinds = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "note")];
    let present =
        kinds.into_iter().filter(|(severity, _)| *severity == Severity::Error || open(*severity) > 0);
    let mut parts: Vec<String> =
        present.map(|(severity, noun)| counted(open(severity) as u64, noun)).collect();
    let waived = findings.iter().filter(|finding| finding.waiver.is_some()).count();
    parts.extend((waived > 0).then(|| format!("{waived} waived")));
    parts.join(", ")
}
