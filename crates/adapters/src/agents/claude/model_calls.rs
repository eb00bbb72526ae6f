//! `calls.jsonl.record`: the only itemised record of compaction. A `sent` line names the model, and the
//! `came` line that descends from it has the usage.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use tokledger_core::{Call, Context, Id, Outcome, Purpose};

use super::NAMESPACE;
use super::usage::{ApiUsage, describe_place, plain_model, provider};
use crate::fields::Text;
use crate::readers::jsonl::{LineParser, has_key};
use crate::{Flaw, Reading};

/// More requests than this are never under way at once; older ones went unanswered.
const MAX_OPEN_REQUESTS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct ModelCalls {
    /// The latest line of each open request, with its model.
    open: VecDeque<(Option<Id>, Option<String>)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    uuid: Text<'a>,
    parent_uuid: Text<'a>,
    timestamp: Text<'a>,
    session_id: Text<'a>,
    cwd: Text<'a>,
    git_branch: Text<'a>,
    version: Text<'a>,
    attachment: Attachment<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment<'a> {
    #[serde(borrow)]
    sent: Option<Sent<'a>>,
    came: Option<Came<'a>>,
}

#[derive(Deserialize)]
struct Sent<'a> {
    #[serde(borrow, default)]
    model: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Came<'a> {
    #[serde(borrow)]
    request_id: Text<'a>,
    is_aborted: Option<bool>,
    is_answered: Option<bool>,
    usage: Option<ApiUsage<'a>>,
}

impl LineParser for ModelCalls {
    fn recognizes(line: &[u8]) -> bool {
        has_key(line, &["attachment"])
    }

    fn line(&mut self, line: &[u8], reading: &mut Reading<'_>) -> Result<(), Flaw> {
        let entry: Entry<'_> = serde_json::from_slice(line)?;
        let (uuid, parent) = (entry.uuid.get().map(Id::of), entry.parent_uuid.get().map(Id::of));
        let request = self
            .open
            .iter()
            .position(|(latest, _)| *latest == parent)
            .and_then(|index| self.open.remove(index));
        let model = match &entry.attachment.sent {
            Some(sent) => sent.model.get().map(|model| plain_model(model).to_owned()),
            None => request.and_then(|(_, model)| model),
        };
        let Some(came) = &entry.attachment.came else {
            self.open.push_front((uuid, model));
            self.open.truncate(MAX_OPEN_REQUESTS);
            return Ok(());
        };
        let outcome = match (came.is_aborted, came.is_answered) {
            (Some(true), _) => Outcome::Cancelled,
            (_, Some(false)) => Outcome::Failed,
            _ => Outcome::Completed,
        };
        let Some(api_usage) = &came.usage else {
            return if outcome == Outcome::Completed { Err(Flaw::missing_usage()) } else { Ok(()) };
        };
        let Some(usage) = api_usage.usage()? else { return Ok(()) };
        let provider = provider("", came.request_id.get()).map(str::to_owned);
        let mut context =
            Context { model, provider, purpose: Purpose::Auxiliary, outcome, ..Context::default() };
        describe_place(
            &mut context,
            reading.agent,
            [&entry.session_id, &entry.cwd, &entry.git_branch, &entry.version],
        );
        api_usage.describe_service(&mut context);
        let link = came.request_id.get().map(|id| Id::of(NAMESPACE).text(id));
        let id = link.or(uuid).ok_or_else(|| Flaw::missing("requestId"))?;
        let call = Call::new(id, entry.timestamp.instant()?, reading.share(&context), usage);
        reading.call(Call { link, ..call })
    }
}
