//! A fixture in memory, and a scratch home and ledger to play it into.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tokledger_adapters::{Listing, Support};
use tokledger_core::codes;

use super::{CANARY, Expected, Outcome, require};
use crate::{
    Adapter, Collect, Collected, Environment, Grouping, Ledger, Options, Query, Report, Root, Settings,
};

/// Contents by their path below a folder.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

pub struct Fixture<'a> {
    pub expected: Expected,
    pub files: Files,
    pub adapter: &'a dyn Adapter,
    options: &'a Options,
    /// Copying a ledger is much quicker than making one.
    empty_ledger: Files,
}

impl<'a> Fixture<'a> {
    pub fn load(options: &'a Options, folder: &Path) -> Outcome<Self> {
        let expected = Expected::load(folder).map_err(|error| format!("expected.json: {error}"))?;
        let files = contents(&folder.join("home")).map_err(|error| format!("home: {error}"))?;
        let adapter = options.adapters().into_iter().find(|adapter| adapter.agent().id == expected.agent);
        let adapter = adapter.ok_or_else(|| format!("no adapter has the id {:?}", expected.agent))?;
        let scratch = tempfile::tempdir()?;
        Ledger::open(options.clone().folder(scratch.path()))?;
        Ok(Self { expected, files, adapter, options, empty_ledger: contents(scratch.path())? })
    }

    /// An empty home and an empty ledger.
    pub fn trial(&self) -> Outcome<Trial<'_>> {
        let scratch = tempfile::tempdir()?;
        let home = scratch.path().join("home");
        fs::create_dir(&home)?;
        let folder = scratch.path().join("ledger");
        write_files(&folder, &self.empty_ledger)?;
        let mut options = self.options.clone().folder(folder);
        let variables = self.expected.variables.iter();
        options.environment = variables
            .fold(Environment::with_home(&home), |all, (name, value)| all.with_variable(name, value));
        let mut settings = Settings::default();
        settings.sources.enabled.push(self.expected.agent.clone());
        Ok(Trial { fixture: self, ledger: Ledger::open(options.settings(settings))?, home, scratch })
    }
}

pub struct Trial<'a> {
    pub home: PathBuf,
    fixture: &'a Fixture<'a>,
    ledger: Ledger,
    scratch: TempDir,
}

impl Trial<'_> {
    pub fn write(&self, path: &Path, content: &[u8]) -> Outcome {
        write(&self.home.join(path), content)
    }

    pub fn write_all(&self) -> Outcome {
        write_files(&self.home, &self.fixture.files)
    }

    /// The fixture's files that its adapter lists, once they are in the home.
    pub fn logs(&self) -> Vec<(&PathBuf, &Vec<u8>)> {
        let adapter = self.fixture.adapter;
        let roots = adapter.roots(self.ledger.environment());
        let listed: Vec<_> = roots.iter().flat_map(|root| Listing::of(adapter, root).files).collect();
        self.fixture
            .files
            .iter()
            .filter(|(path, _)| listed.iter().any(|file| file.path.ends_with(path)))
            .collect()
    }

    /// Copies the home, and names the copy of each source as a further root.
    pub fn add_copy(&mut self) -> Outcome {
        let copy = self.scratch.path().join("copy");
        write_files(&copy, &self.fixture.files)?;
        let mut settings = self.ledger.settings().clone();
        for source in self.ledger.sources()? {
            let root = PathBuf::from(source.root.unwrap_or_default());
            let path = copy.join(root.strip_prefix(&self.home)?);
            settings.sources.roots.push(Root { agent: source.agent, path, label: None });
        }
        self.ledger = Ledger::open(self.ledger.options.clone().settings(settings))?;
        Ok(())
    }

    pub fn collect(&self) -> Outcome<Collected> {
        self.collect_with(Collect::default())
    }

    pub fn collect_with(&self, how: Collect<'_>) -> Outcome<Collected> {
        // The agents whose calls a proxy repeats may be in its fixture too.
        let is_alone = self.fixture.adapter.agent().support == Support::Repeats;
        let agents = if is_alone { std::slice::from_ref(&self.fixture.expected.agent) } else { &[] };
        let collected = self.ledger.collect_with(Collect { agents, ..how })?;
        let diagnostics = self.ledger.read(|reader| reader.diagnostics())?;
        require(diagnostics.iter().all(|found| found.code != codes::PARSER_FAULT), "the adapter panicked")?;
        Ok(collected)
    }

    pub fn report(&self) -> Outcome<Report> {
        let timezone = Some(self.fixture.expected.timezone.clone());
        Ok(self.ledger.report(&Query { timezone, ..Query::new(Grouping::Day) })?)
    }

    pub fn check_privacy(&self, report: &Report) -> Outcome {
        let stored = contents(&self.ledger.paths().data_folder)?.into_values();
        let has_canary = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(CANARY);
        require(!stored.chain([serde_json::to_vec(report)?]).any(has_canary), "text from a log was stored")
    }
}

pub fn contents(folder: &Path) -> std::io::Result<Files> {
    let (mut files, mut pending) = (Files::new(), vec![PathBuf::new()]);
    while let Some(inner) = pending.pop() {
        for entry in fs::read_dir(folder.join(&inner))? {
            let entry = entry?;
            let path = inner.join(entry.file_name());
            if entry.file_type()?.is_dir() {
                pending.push(path);
            } else {
                files.insert(path, fs::read(entry.path())?);
            }
        }
    }
    Ok(files)
}

fn write_files(folder: &Path, files: &Files) -> Outcome {
    files.iter().try_for_each(|(path, content)| write(&folder.join(path), content))
}

fn write(path: &Path, content: &[u8]) -> Outcome {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, content)?)
}
