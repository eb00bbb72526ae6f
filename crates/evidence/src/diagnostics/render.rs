use annotate_snippets::{AnnotationKind, Element, Level, Renderer, Snippet};
use tokledger_core::Severity;

use super::text::{head, tail};
use super::{Applicability, Finding, Location, SourceText, printable};

/// The most characters shown before, inside and after the range at fault.
const EXCERPT_CHARS: usize = 60;

/// Whether rendered text carries colours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Text alone.
    Plain,
    /// With ANSI colours.
    Colored,
}

/// Shows a finding to people.
///
/// Only files among `showable` are quoted, and no file is ever opened, so a finding about an agent's log
/// gives its place and nothing of its text. No control character of a file, name or message gets through.
pub fn render(finding: &Finding, showable: &[SourceText], style: Style) -> String {
    let level = match finding.severity {
        _ if finding.waiver.is_some() => Level::NOTE.with_name("waived"),
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut parts = vec![place(&finding.location, None, showable)];
    parts.extend(finding.related.iter().map(|other| place(&other.location, Some(&other.message), showable)));
    match &finding.waiver {
        Some(waiver) => parts.push(Level::NOTE.message(printable(&waiver.reason)).into()),
        None => {
            parts.push(Level::HELP.message(printable(&finding.help)).into());
            if finding.fixes.iter().any(|fix| fix.applicability == Applicability::MachineApplicable) {
                parts.push(Level::NOTE.message("`--fix` repairs this").into());
            }
        }
    }
    let group = level.primary_title(printable(&finding.message)).id(finding.code).elements(parts);
    let renderer = if style == Style::Colored { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(8 * EXCERPT_CHARS).render(&[group])
}

/// The first line of a location with its range marked, or else only its address.
fn place<'a>(location: &Location, label: Option<&str>, showable: &[SourceText]) -> Element<'a> {
    let (file, label) = (printable(&location.file), label.map(printable));
    let excerpt = showable.iter().find_map(|source| Some((source.text(), source.bytes_of(location)?)));
    let (Some((text, bytes)), Some(line)) = (excerpt, location.line) else {
        let address = location.line.map_or(file.clone(), |line| format!("{file}:{line}"));
        return match label {
            Some(label) => Level::NOTE.message(format!("{address}: {label}")).into(),
            None => annotate_snippets::Origin::path(address).into(),
        };
    };

    let line_start = text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
    let rest = text[bytes.start..].lines().next().unwrap_or_default();
    let (inside, after) = rest.split_at(bytes.len().min(rest.len()));
    let before = tail(text[line_start..bytes.start].trim_start_matches('\u{feff}'), EXCERPT_CHARS);
    let [before, inside, after] = [before, head(inside, EXCERPT_CHARS), head(after, EXCERPT_CHARS)]
        .map(|part| printable(&part.replace('\t', " ")));

    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    let mark = kind.span(before.len()..before.len() + inside.len()).label(label);
    let shown = format!("{before}{inside}{after}\n");
    Snippet::source(shown).path(file).line_start(line as usize).annotation(mark).into()
}
