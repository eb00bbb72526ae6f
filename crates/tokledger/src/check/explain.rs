//! Turns a parser's refusal into a finding that says what was probably meant.

use tokledger_core::{Code, UnknownZone, Zone, codes};
use tokledger_evidence::diagnostics::{Applicability, Finding, SourceText, closest, is_same_word, quoted};

use super::files::{Refusal, UserFile};
use super::outline::{Node, Outline};
use super::settings_schema;
use crate::{Options, WeekStart};

pub struct Explainer<'a> {
    pub file: UserFile,
    pub options: &'a Options,
    pub source: &'a SourceText,
    pub outline: &'a Outline,
}

impl Refusal {
    pub fn is_unknown_key(&self) -> bool {
        self.message.starts_with("unknown field")
    }

    /// The keys or values that serde lists as the ones it would have taken.
    fn expected_names(&self) -> Vec<&str> {
        let listed = self.message.rsplit_once("`, expected ").map_or("", |(_, listed)| listed);
        listed.split('`').skip(1).step_by(2).collect()
    }
}

impl Explainer<'_> {
    pub fn explain(&self, refusal: &Refusal, node: Option<&Node>) -> Finding {
        let code = if self.file == UserFile::Prices { codes::INVALID_PRICE } else { codes::INVALID_VALUE };
        let plain = |code: Code, message: &str| {
            Finding::new(code, message, self.source.locate(refusal.bytes.clone()))
        };
        let finding = plain(code, &refusal.message);
        let Some(node) = node else { return finding };
        if refusal.is_unknown_key() {
            let finding = plain(codes::UNKNOWN_KEY, &format!("unknown key {}", quoted(node.name())));
            return self.suggest_key(finding, node, refusal);
        }
        let Some(written) = node.text.as_deref() else { return finding };

        if refusal.message == UnknownZone(written.trim().to_owned()).to_string() {
            let finding = plain(codes::UNKNOWN_ZONE, &format!("unknown time zone {}", quoted(written)));
            self.suggest_value(finding, node, Zone::names().iter().map(String::as_str))
        } else if written.parse::<WeekStart>().is_err_and(|message| message == refusal.message) {
            let days = std::iter::successors(Some(WeekStart::default()), |day| Some(WeekStart(day.0.succ())));
            self.suggest_value(
                finding,
                node,
                Vec::from_iter(days.take(7).map(String::from)).iter().map(String::as_str),
            )
        } else if let Some((_, wanted)) =
            refusal.message.strip_prefix("invalid type").and_then(|rest| rest.rsplit_once(", expected "))
        {
            self.retype(finding, node, written, wanted)
        } else {
            let listed = if self.file == UserFile::Settings {
                settings_schema::values_at(&node.path)
            } else {
                Vec::new()
            };
            self.suggest_value(finding, node, listed.into_iter().chain(refusal.expected_names()))
        }
    }

    fn suggest_key(&self, finding: Finding, node: &Node, refusal: &Refusal) -> Finding {
        let written = node.name();
        let known = match self.file {
            UserFile::Settings => settings_schema::keys_beside(&node.path),
            UserFile::Prices => refusal.expected_names(),
        };
        let meant = closest(written, known.iter().copied());
        if self.file == UserFile::Settings
            && !meant.is_some_and(|meant| is_same_word(written, meant))
            && let Some(table) = settings_schema::table_of_key(written)
        {
            let place =
                if table.is_empty() { "above the first [table]".to_owned() } else { format!("in [{table}]") };
            return finding.with_help(format!("this key belongs {place}"));
        }
        match meant {
            Some(meant) => {
                let is_taken = self.outline.keys_beside(node).any(|other| is_same_word(other, meant));
                // A table can be named in several places, and a fix to one of them would split it.
                let names_table_again = node.is_section && self.source.text().matches(written).count() > 1;
                let is_certain = is_same_word(written, meant) && !is_taken && !names_table_again;
                finding.suggest(self.source.edit(refusal.bytes.clone(), meant), meant, is_certain)
            }
            None if known.is_empty() => finding,
            None => finding.with_help(format!("the keys here are {}", known.join(", "))),
        }
    }

    fn suggest_value<'a>(
        &self,
        finding: Finding,
        node: &Node,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Finding {
        let written = node.text.as_deref().unwrap_or_default();
        let Some(meant) = closest(written, known) else { return finding };
        let Self { source, .. } = self;
        let (start, end) = (node.value_bytes.start, node.value_bytes.end);
        let edit = if source.text().get(start + 1..end - 1) == Some(written) {
            source.edit(start + 1..end - 1, meant)
        } else {
            source.edit(start..end, format!("{meant:?}"))
        };
        finding.suggest(edit, meant, is_same_word(written, meant))
    }

    /// Offers to write a string as the number, switch or list that is `wanted`.
    fn retype(&self, finding: Finding, node: &Node, written: &str, wanted: &str) -> Finding {
        let is_integer = wanted.strip_prefix(['i', 'u']).is_some_and(|bits| bits.parse::<u8>().is_ok());
        let replacement = match wanted {
            "a boolean" => written.trim().to_lowercase().parse::<bool>().ok().map(|flag| flag.to_string()),
            "a sequence" if !written.contains(',') => {
                Some(format!("[{}]", &self.source.text()[node.value_bytes.clone()]))
            }
            _ => written.trim().parse::<i64>().ok().filter(|_| is_integer).map(|number| number.to_string()),
        };
        let Some(replacement) = replacement else { return finding };
        let advice = format!("write {}", quoted(&replacement));
        let edit = self.source.edit(node.value_bytes.clone(), replacement);
        finding.with_help(&advice).with_fix(advice, Applicability::MachineApplicable, edit)
    }

    /// An entry under a misspelt agent would silently apply to nothing.
    pub fn unknown_agents(&self) -> impl Iterator<Item = Finding> {
        let options = self.options;
        let agents: Vec<&str> = options.adapters().iter().map(|adapter| adapter.agent().id).collect();
        let labels = self.outline.0.iter().filter(|node| node.path == ["sources", "roots", "label"]);
        let labels: Vec<&str> = labels.filter_map(|node| node.text.as_deref()).collect();
        self.outline.0.iter().filter_map(move |node| {
            let path = Vec::from_iter(node.path.iter().map(String::as_str));
            let key_bytes = node.key_bytes.clone().filter(|_| matches!(path[..], ["schedule", "sources", _]));
            let written = if key_bytes.is_some() { node.name() } else { node.text.as_deref()? };
            let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(written));
            let is_agent = match path[..] {
                ["aliases", _] => false,
                [.., "agent"] | ["sources", "enabled"] | ["schedule", "sources", _] => true,
                ["sources", "disabled"] => {
                    let is_folder =
                        written.contains(['/', '\\']) || options.paths.config_folder.join(written).exists();
                    !is_folder && !is_among(&labels)
                }
                _ => false,
            };
            (is_agent && !is_among(&agents)).then(|| {
                let location = self.source.locate(key_bytes.clone().unwrap_or(node.value_bytes.clone()));
                let finding = Finding::new(
                    codes::UNKNOWN_AGENT,
                    format!("unknown agent {}", quoted(written)),
                    location,
                );
                match (key_bytes, closest(written, agents.iter().copied())) {
                    (Some(bytes), Some(meant)) => {
                        finding.suggest(self.source.edit(bytes, meant), meant, false)
                    }
                    _ => self.suggest_value(finding, node, agents.iter().copied()),
                }
            })
        })
    }
}
