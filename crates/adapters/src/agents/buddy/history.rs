//! The CodeBuddy IDE: `history/<workspace>/<session>/index.json` has one sum a turn in `requests`, and
//! `messages/<id>.json` beside it the times and the model. Profiles hold copies under the same request id.
//! The IDE is closed, so this shape is that which other programs' parsers read.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokledger_core::{Context, Id, Instant};

use super::NAMESPACE;
use crate::agents::common::{Counts, Input, Time, each_entry, folder_name, records};
use crate::readers::document::{self, Document};
use crate::{Listing, Reading, Stop};

pub const ROOT: &str = "CodeBuddyExtension/Data";
pub const INDEX: &str = "index.json";
/// `<user>/<client>/<user>/history/<workspace>/<session>/index.json`.
const DEPTH: usize = 7;

pub fn list(root: &Path, listing: &mut Listing) {
    listing.walk_to_depth(root, DEPTH, |name| name == INDEX);
    listing
        .files
        .retain(|file| file.path.ancestors().nth(3).is_some_and(|folder| folder.ends_with("history")));
}

#[derive(Deserialize)]
struct Index<'a> {
    #[serde(borrow, default)]
    requests: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    id: String,
    #[serde(default)]
    started_at: Time,
    #[serde(default)]
    messages: Vec<String>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    #[serde(default)]
    created_at: Time,
    /// An object, or one as JSON text.
    #[serde(default)]
    extra: Value,
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let document = Document::load(path)?;
    let Some(index) = document.decode::<Index<'_>>(reading)? else { return Ok(()) };
    let message = |id: &String| -> Option<Message> {
        let name = format!("{id}.json");
        document::companion(&path.with_file_name("messages").join(Path::new(&name).file_name()?))
    };
    each_entry(reading, &index.requests, |request: Request, reading| {
        let Some(counts) = request.usage else { return Ok(()) };
        let messages = || request.messages.iter().filter_map(message);
        let model = messages().rev().find_map(Message::model);
        let from = request.started_at.millis().ok().or_else(|| messages().find_map(Message::time));
        let bounds = (from, messages().rev().find_map(Message::time));
        let context = Context { session: folder_name(path), model, ..Context::default() };
        let parts = vec![records::part(&context, None, counts.reconciled(Input::Gross)?)];
        records::sum(reading, Id::of(NAMESPACE).text(&request.id), &context, parts, bounds)
    });
    Ok(())
}

impl Message {
    fn time(self) -> Option<Instant> {
        self.created_at.millis().ok()
    }

    fn model(self) -> Option<String> {
        let extra = match self.extra {
            Value::String(text) => serde_json::from_str(&text).ok()?,
            object => object,
        };
        extra.get("modelId")?.as_str().map(str::to_owned)
    }
}
