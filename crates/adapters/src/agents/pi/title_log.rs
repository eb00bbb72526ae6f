//! Oh My Pi's debug log, the only record of its title calls.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Channel, Context, Id, Purpose};

use super::NAMESPACE;
use super::entry::Counts;
use crate::agents::common::{Time, Words};
use crate::fields::Text;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

const UUID_BYTES: usize = 36;

static TITLE: LazyLock<Words> = LazyLock::new(|| Words::new(&[r#""title-generator: "#]));

#[derive(Serialize, Deserialize)]
pub struct TitleLog;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    timestamp: Time,
    #[serde(borrow)]
    session_id: Text<'a>,
    provider: Text<'a>,
    /// The model, without its provider.
    id: Text<'a>,
    usage: Option<Counts>,
}

impl LineParser for TitleLog {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["level"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        if !TITLE.any_in(line) {
            return Ok(());
        }
        let line: Line<'_> = serde_json::from_slice(line)?;
        let Some(usage) = line.usage.as_ref().map(Counts::usage).transpose()?.flatten() else {
            return Ok(());
        };
        let at = line.timestamp.millis()?;
        let context = Context {
            // For a subagent this is a name that the model chose.
            session: line.session_id.owned().filter(|session| session.len() == UUID_BYTES),
            provider: line.provider.owned(),
            model: line.id.owned(),
            purpose: Purpose::Auxiliary,
            channel: Channel::SideFile,
            is_verified: true,
            ..Context::default()
        };
        let id = Id::of(NAMESPACE).text("title").number(at.timestamp_millis()).tokens(&usage.tokens);
        reading.call(Call::new(id, at, context.into(), usage))
    }
}
