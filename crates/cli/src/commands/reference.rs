//! Descriptions of the program itself, for shells, `man` and validators.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use schemars::generate::SchemaSettings;

use super::Cli;

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for every command into this folder instead
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Schema {
    /// Whose JSON output to describe; `report` is that of daily and its siblings
    #[arg(value_enum, default_value = "report")]
    answer: Answer,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Answer {
    Report,
    Sources,
    Blocks,
    Explain,
    Statusline,
    Check,
    Verify,
    Prices,
    ModelPrices,
    Budget,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        // The generator panics on a closed pipe, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tokledger", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Man {
    pub fn run(self) -> Result<ExitCode> {
        match self.out {
            Some(folder) => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?,
            None => clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Schema {
    pub fn run(self) -> Result<ExitCode> {
        let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        let schema = match self.answer {
            Answer::Report => generator.into_root_schema_for::<tokledger::Report>(),
            Answer::Sources => generator.into_root_schema_for::<super::sources::Answer<'_>>(),
            Answer::Check => generator.into_root_schema_for::<tokledger::evidence::diagnostics::Finding>(),
            Answer::Verify => generator.into_root_schema_for::<tokledger::verify::Verification>(),
            Answer::Blocks => generator.into_root_schema_for::<tokledger::Blocks>(),
            Answer::Explain => generator.into_root_schema_for::<tokledger::Explanation>(),
            Answer::Prices => generator.into_root_schema_for::<tokledger::PriceReport>(),
            Answer::ModelPrices => generator.into_root_schema_for::<tokledger::ModelPrices>(),
            Answer::Budget => generator.into_root_schema_for::<tokledger::BudgetReport>(),
            Answer::Statusline => generator.into_root_schema_for::<tokledger::StatusLine>(),
        };
        writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(&schema)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
