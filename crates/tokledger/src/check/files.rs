//! The two files that users write.
//!
//! The parser that loads a file is also its judge, so a file that passes here always loads. As that parser
//! stops at its first fault, the entry at fault is erased and the rest is parsed again.

use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use tokledger_core::codes;
use tokledger_evidence::diagnostics::{Finding, Location, SourceText};
use tokledger_pricing::{PriceFile, PriceFileError};

use super::explain::Explainer;
use super::outline::Outline;
use super::syntax;
use crate::{Options, Settings};

const MAX_FAULTS: usize = 50;

/// How many faults to look for, or rounds of fixes to make. Each costs a parse, so a huge file gets fewer.
pub fn allowed_passes(text: &str) -> usize {
    const BUDGET_BYTES: usize = 4 << 20;
    (BUDGET_BYTES / text.len().max(1)).clamp(1, MAX_FAULTS)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UserFile {
    Settings,
    Prices,
}

/// What a parser refused, and where.
pub struct Refusal {
    pub message: String,
    pub bytes: Range<usize>,
}

pub struct Examined {
    /// `None` if the file is absent or is not text.
    pub source: Option<SourceText>,
    pub findings: Vec<Finding>,
    /// Whether a ledger can be opened with it.
    pub is_usable: bool,
}

impl From<PriceFileError> for Refusal {
    fn from(error: PriceFileError) -> Self {
        Self { message: error.message, bytes: error.span }
    }
}

impl From<toml::de::Error> for Refusal {
    fn from(error: toml::de::Error) -> Self {
        Self { message: error.message().to_owned(), bytes: error.span().unwrap_or_default() }
    }
}

impl UserFile {
    pub fn path(self, options: &Options) -> PathBuf {
        match self {
            Self::Settings => options.paths.settings(),
            Self::Prices => options.paths.price_file(),
        }
    }

    pub fn examine(self, options: &Options) -> Examined {
        let source = match read(&self.path(options)) {
            Ok(Some(source)) => source,
            Ok(None) => return Examined { source: None, findings: Vec::new(), is_usable: true },
            Err(fault) => return Examined { source: None, findings: vec![*fault], is_usable: false },
        };
        let (findings, is_usable) = match Outline::of(source.text()) {
            Err(error) => (vec![syntax::explain(&source, error.into())], false),
            Ok(outline) => {
                let explainer = Explainer { file: self, options, source: &source, outline: &outline };
                let mut findings = self.refusals(&explainer);
                let is_usable = findings.is_empty()
                    || (self == Self::Settings && Settings::parse(source.text(), Path::new("")).is_ok());
                // Where the parser refuses an agent too, the finding with a suggestion comes first and stays.
                findings.splice(..0, explainer.unknown_agents().take(MAX_FAULTS));
                findings.sort_by_key(|finding| finding.location.byte_start);
                findings.dedup_by_key(|finding| finding.location.byte_start);
                (findings, is_usable)
            }
        };
        Examined { source: Some(source), findings, is_usable }
    }

    fn refusals(self, explainer: &Explainer<'_>) -> Vec<Finding> {
        let mut text = explainer.source.text().to_owned();
        let mut findings = Vec::new();
        let mut thinned_sections: Vec<&String> = Vec::new();
        for _ in 0..allowed_passes(&text) {
            let Err(refusal) = self.parse(explainer.options, &text, findings.is_empty()) else { break };
            let Some(node) = explainer.outline.at(&refusal.bytes) else {
                findings.push(explainer.explain(&refusal, None));
                break;
            };
            // What a table lacks may be only what was erased.
            let is_echo =
                node.is_section && !refusal.is_unknown_key() && thinned_sections.contains(&&node.path[0]);
            if !is_echo {
                findings.push(explainer.explain(&refusal, Some(node)));
            }
            thinned_sections.push(&node.path[0]);
            explainer.outline.erase(node, &mut text);
        }
        findings
    }

    /// Whether a channel has a card can be told only of a whole file, from which nothing was erased.
    fn parse(self, options: &Options, text: &str, is_whole: bool) -> Result<(), Refusal> {
        match self {
            Self::Settings => drop(toml::from_str::<Settings>(text)?),
            Self::Prices => match is_whole.then(|| options.check_price_file(text)) {
                Some(Ok(book)) => drop(book?),
                // A damaged snapshot is reported with the ledger.
                Some(Err(_)) | None => drop(PriceFile::parse(text)?),
            },
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Option<SourceText>, Box<Finding>> {
    let mut bytes = Vec::new();
    let limit_bytes = crate::private_file::MAX_BYTES as u64;
    match std::fs::File::open(path).and_then(|file| file.take(limit_bytes + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| Finding::unreadable(path, &error))?,
    };
    let file = path.display().to_string();
    let refusal = |message, location| Box::new(Finding::new(codes::SYNTAX_ERROR, message, location));
    if bytes.len() as u64 > limit_bytes {
        return Err(refusal("the file is larger than 4 MiB", Location::of_file(file)));
    }
    SourceText::decode(&file, &bytes).map(Some).map_err(|location| refusal("the file is not UTF-8", location))
}
