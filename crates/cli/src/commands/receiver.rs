use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use tokledger::Ledger;
use tokledger::receiver::{DEFAULT_PORT, Receiver, TOKEN_PLACEHOLDER, Token};

use crate::app;
use crate::output::{self, Cell, Column, FormatArgs, Sheet, counted};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new bearer token for an agent; it cannot be shown again
    Token {
        /// claude, codex, gemini, another agent's id, or gen-ai for any other program
        agent: String,
    },
    /// Print the settings that make an agent send its telemetry here
    Setup {
        /// As for `token`
        agent: String,
        /// The receiver's port
        #[arg(short, long, default_value_t = DEFAULT_PORT)]
        port: u16,
        /// Issue a token and put it in the settings
        #[arg(long)]
        new_token: bool,
    },
    /// Listen on 127.0.0.1 until interrupted
    Run {
        /// The port; 0 takes any free one
        #[arg(short, long, default_value_t = DEFAULT_PORT)]
        port: u16,
    },
    /// List the valid tokens, without their secrets
    Tokens(FormatArgs),
    /// Revoke a token, or all of an agent's; a running receiver refuses them at once
    Revoke {
        /// A token, its id, or an agent's id
        which: String,
    },
    /// Read OTLP files as if the agent had sent them
    Import {
        /// As for `token`
        agent: String,
        /// JSON requests, or one protobuf request in a .pb file; either may end in .gz
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
}

#[derive(Serialize)]
struct Tokens {
    tokens: Vec<Token>,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let ledger = app::open()?;
        match self {
            Self::Token { agent } => output::line(ledger.issue_token(&agent)?.secret)?,
            Self::Setup { agent, port, new_token } => setup(&ledger, &agent, port, new_token)?,
            Self::Run { port } => listen(ledger, port)?,
            Self::Tokens(format) => {
                let answer = Tokens { tokens: ledger.tokens()? };
                format.print(&answer, || sheet(&answer.tokens))?;
            }
            Self::Revoke { which } => {
                let revoked = ledger.revoke_tokens(&which)?.len() as u64;
                output::line(format_args!("Revoked {}.", counted(revoked, "token")))?;
            }
            Self::Import { agent, files } => {
                for file in files {
                    let read = ledger.import_telemetry(&agent, &file)?;
                    let (records, requests) =
                        (counted(read.records, "record"), counted(read.requests, "request"));
                    output::line(format_args!("{}: {records} in {requests}", file.display()))?;
                    if read.rejected_items > 0 {
                        let items = counted(read.rejected_items, "item");
                        output::note(format_args!("Left out {items}: flawed, or not from {agent}."));
                    }
                    if read.is_unfinished {
                        output::note("Its last request is unfinished; import it again once that is written.");
                    }
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn setup(ledger: &Ledger, agent: &str, port: u16, has_new_token: bool) -> Result<()> {
    let secret = has_new_token.then(|| ledger.issue_token(agent)).transpose()?.map(|issued| issued.secret);
    let setup = ledger.telemetry_setup(agent, port, secret.as_deref())?;
    output::note(format_args!("Add this to {}:", setup.place));
    writeln!(std::io::stdout(), "{}", setup.text)?;
    if secret.is_none() {
        let agent = setup.agent;
        output::note(format_args!(
            "For {TOKEN_PLACEHOLDER}, put what `tokledger receiver token {agent}` prints."
        ));
    }
    Ok(())
}

/// Agents drop refused telemetry silently, so each kind of refusal is told here, once.
fn listen(ledger: Ledger, port: u16) -> Result<()> {
    let has_tokens = !ledger.tokens()?.is_empty();
    let receiver = Receiver::start(ledger, port)?;
    output::note(format_args!("Listening on http://{}", receiver.address()));
    if !has_tokens {
        output::note("No agent has a token yet: see `tokledger receiver setup --help`.");
    }
    let mut told = BTreeSet::new();
    loop {
        std::thread::sleep(Duration::from_secs(1));
        let traffic = receiver.traffic();
        let refused = traffic.refused_requests.keys().map(|reason| format!("Refused a request: {reason}."));
        let rejected = traffic.rejected_items.keys().map(|reason| format!("Left out an item: {reason}."));
        refused.chain(rejected).filter(|note| told.insert(note.clone())).for_each(output::note);
    }
}

fn sheet(tokens: &[Token]) -> Sheet {
    let mut sheet = Sheet::new(["Id", "Agent", "Issued"].map(Column::fixed));
    for token in tokens {
        let issued = token.created_at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
        sheet.push([&token.id, &token.agent, &issued].map(|text| Cell::from(text.as_str())));
    }
    sheet
}
