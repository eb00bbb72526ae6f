//! Findings that people and programs can act on.
//!
//! A [`Finding`] serializes to the stable shape that `docs/diagnostics.md` describes. A [`SourceText`] turns
//! byte ranges into its [`Location`]s. [`waive`] honours `# waive` comments, [`apply_fixes`] repairs a file,
//! and [`render`] shows a finding to people.
//!
//! ```
//! use tokledger_core::codes;
//! use tokledger_evidence::diagnostics::{Finding, SourceText, closest};
//!
//! let source = SourceText::new("config.toml", "timezon = 'UTC'\n");
//! let meant = closest("timezon", ["timezone", "week_start"]).unwrap();
//! let finding = Finding::new(codes::UNKNOWN_KEY, "unknown key `timezon`", source.locate(0..7))
//!     .suggest(source.edit(0..7, meant), meant, false);
//! assert_eq!(finding.help, "did you mean `timezone`?");
//! ```

mod finding;
mod fix;
mod render;
mod source;
mod suggest;
mod text;
mod waiver;

pub(crate) use finding::Findings;
pub use finding::{Applicability, Edit, Finding, Fix, Location, MAX_FINDINGS, Related, Waiver, has_errors};
pub use fix::apply_fixes;
pub use render::{Style, render};
pub use source::SourceText;
pub use suggest::{closest, is_same_word};
pub use text::{printable, quoted, steers_terminals};
pub use waiver::waive;
