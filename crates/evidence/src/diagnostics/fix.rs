use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use super::{Applicability, Finding, Fix, SourceText};
use crate::files::write_atomically;

/// Applies to the file at `path` the machine-applicable fixes of its unwaived findings, and returns how
/// many. No other file is touched, whatever the findings name.
///
/// A fix is left out if it overlaps an earlier one, or if the file no longer holds what it would replace.
/// The file changes atomically and keeps its permissions and every other byte; a link to it stays a link.
///
/// # Errors
/// The file cannot be read as UTF-8, is marked read-only, or cannot be replaced. It is then unchanged.
pub fn apply_fixes(path: &Path, findings: &[Finding]) -> io::Result<usize> {
    let file = path.display().to_string();
    let is_certain = |fix: &&Fix| fix.applicability == Applicability::MachineApplicable;
    let open = findings.iter().filter(|finding| finding.waiver.is_none() && finding.location.file == file);
    let fixes: Vec<&Fix> = open.filter_map(|finding| finding.fixes.iter().find(is_certain)).collect();
    if fixes.is_empty() {
        return Ok(0);
    }

    let target = fs::canonicalize(path)?;
    let source = SourceText::new(file, fs::read_to_string(&target)?);
    let mut patch = Patch::default();
    let applied = fixes.into_iter().filter(|fix| patch.add(&source, fix)).count();
    if applied > 0 {
        if fs::metadata(&target)?.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        write_atomically(&target, patch.apply(source.text()).as_bytes())?;
    }
    Ok(applied)
}

/// Replacements that do not overlap: each one's end and text, by its start.
#[derive(Default)]
struct Patch<'a>(BTreeMap<usize, (usize, &'a str)>);

impl<'a> Patch<'a> {
    /// Takes all of a fix's edits, or none.
    fn add(&mut self, source: &SourceText, fix: &'a Fix) -> bool {
        let mut own = Self::default();
        for edit in &fix.edits {
            let bytes = source.bytes_of(&edit.location).filter(|bytes| {
                source.text()[bytes.clone()] == edit.original && self.is_free(bytes) && own.is_free(bytes)
            });
            let Some(bytes) = bytes else { return false };
            own.0.insert(bytes.start, (bytes.end, &edit.replacement));
        }
        self.0.extend(own.0);
        true
    }

    fn is_free(&self, bytes: &Range<usize>) -> bool {
        let nearest = self.0.range(..bytes.end).next_back();
        !self.0.contains_key(&bytes.start) && nearest.is_none_or(|(_, &(end, _))| end <= bytes.start)
    }

    fn apply(&self, text: &str) -> String {
        let (mut patched, mut copied_to) = (String::with_capacity(text.len()), 0);
        for (&start, &(end, replacement)) in &self.0 {
            patched.extend([&text[copied_to..start], replacement]);
            copied_to = end;
        }
        patched + &text[copied_to..]
    }
}
