//! Syntax errors, and the slips of quoting that cause most of them.

use tokledger_core::codes;
use tokledger_evidence::diagnostics::{Applicability, Finding, SourceText, closest, quoted};

use super::files::Refusal;

pub fn explain(source: &SourceText, refusal: Refusal) -> Finding {
    let finding = Finding::new(codes::SYNTAX_ERROR, refusal.message, source.locate(refusal.bytes.clone()));
    let at_fault = source.lines().find(|(line, _)| refusal.bytes.start <= line.end);
    // Text copied from a web page has spaces that look like any other.
    let odd_space = at_fault.as_ref().and_then(|(line, text)| {
        let before_strings = text.split(['"', '\'', '#']).next()?;
        let (at, space) = before_strings.char_indices().find(|(_, c)| c.is_whitespace() && !c.is_ascii())?;
        Some(line.start + at..line.start + at + space.len_utf8())
    });
    if let Some(bytes) = odd_space {
        let finding =
            Finding::new(codes::SYNTAX_ERROR, "this is not an ordinary space", source.locate(bytes.clone()));
        return finding.with_fix("write a space", Applicability::MachineApplicable, source.edit(bytes, " "));
    }
    let repair = at_fault.and_then(|(line, text)| {
        let (key, rest) = text.split_once('=')?;
        let value = rest.split(" #").next()?.trim();
        let start = line.end - rest.trim_start().len();
        let is_value_at_fault = refusal.bytes.start >= start && !key.contains(['{', '#']);
        let (replacement, applicability) = requote(value).filter(|_| is_value_at_fault)?;
        Some((source.edit(start..start + value.len(), replacement), applicability))
    });
    let Some((edit, applicability)) = repair else { return finding };
    let advice = format!("write {}", quoted(&edit.replacement));
    finding.with_help(&advice).with_fix(advice, applicability, edit)
}

fn requote(value: &str) -> Option<(String, Applicability)> {
    const CURLY_QUOTES: [char; 5] = ['“', '”', '„', '‘', '’'];
    let curly = value.strip_prefix(CURLY_QUOTES).and_then(|rest| rest.strip_suffix(CURLY_QUOTES));
    // In double quotes, a Windows path is a row of broken escapes.
    let path =
        value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| inner.contains('\\'));
    let lowered = value.to_lowercase();
    let (inner, is_certain) = match (curly, path) {
        (Some(inner), _) => (inner, true),
        (_, Some(inner)) => (inner, inner.get(1..3) == Some(":\\") && !inner.contains("\\\\")),
        _ if lowered != value && lowered.parse::<bool>().is_ok() => {
            return Some((lowered, Applicability::MachineApplicable));
        }
        _ if value.starts_with(|first: char| first.is_alphabetic() || "~/".contains(first)) => {
            let may_be_switch =
                closest(value, ["true", "false", "yes", "no", "on", "off", "none", "null"]).is_some();
            (value, !may_be_switch && !value.contains([' ', ',', '#', ';']))
        }
        _ => return None,
    };
    if inner.contains(['"', '\'']) || inner.contains(CURLY_QUOTES) || inner.contains(char::is_control) {
        return None;
    }
    let quote = if inner.contains('\\') { '\'' } else { '"' };
    let applicability =
        if is_certain { Applicability::MachineApplicable } else { Applicability::MaybeIncorrect };
    Some((format!("{quote}{inner}{quote}"), applicability))
}
