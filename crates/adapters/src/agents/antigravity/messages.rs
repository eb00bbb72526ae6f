//! The few fields of Antigravity's protobuf messages that tell of usage. Zeros are left out on the wire.

use prost::Message;
use tokledger_core::{Id, Instant, Tokens, codes, from_epoch_millis};

use crate::Flaw;

/// Decodes a row's value.
pub fn decode<T: Message + Default>(bytes: Option<&[u8]>) -> Result<T, Flaw> {
    T::decode(bytes.unwrap_or_default())
        .map_err(|_| Flaw::new(codes::BAD_LINE, "not the expected protobuf message"))
}

/// `gen_metadata.data`.
#[derive(Message)]
pub struct Generation {
    #[prost(message, tag = "1")]
    pub chat: Option<Chat>,
    #[prost(int64, repeated, tag = "2")]
    pub step_indices: Vec<i64>,
}

#[derive(Message)]
pub struct Chat {
    #[prost(message, tag = "4")]
    pub usage: Option<Stats>,
    #[prost(message, tag = "9")]
    pub start: Option<ChatStart>,
    #[prost(message, repeated, tag = "17")]
    pub retries: Vec<Retry>,
    #[prost(string, tag = "19")]
    pub response_model: String,
    #[prost(string, tag = "21")]
    pub display_name: String,
}

#[derive(Message)]
pub struct ChatStart {
    /// Absent from CLI 1.1.18 on.
    #[prost(message, tag = "4")]
    pub created_at: Option<Timestamp>,
}

/// `steps.metadata`.
#[derive(Message)]
pub struct Step {
    #[prost(message, tag = "1")]
    pub created_at: Option<Timestamp>,
    #[prost(message, tag = "9")]
    pub usage: Option<Stats>,
    #[prost(message, repeated, tag = "28")]
    pub retries: Vec<Retry>,
}

/// One attempt. The one that succeeded is among them.
#[derive(Message)]
pub struct Retry {
    #[prost(message, tag = "2")]
    pub usage: Option<Stats>,
}

/// `trajectory_metadata_blob.data`.
#[derive(Message)]
pub struct Trajectory {
    #[prost(message, repeated, tag = "1")]
    pub workspaces: Vec<Workspace>,
    #[prost(message, tag = "2")]
    pub created_at: Option<Timestamp>,
}

#[derive(Message)]
pub struct Workspace {
    #[prost(string, tag = "1")]
    pub uri: String,
}

#[derive(Message)]
pub struct Stats {
    /// A number for the model, from 1000 on. It is not a count.
    #[prost(uint64, tag = "1")]
    pub model: u64,
    #[prost(uint64, tag = "2")]
    uncached_input: u64,
    #[prost(uint64, tag = "3")]
    output: u64,
    #[prost(uint64, tag = "4")]
    cache_write: u64,
    #[prost(uint64, tag = "5")]
    cache_read: u64,
    #[prost(string, tag = "7")]
    message_id: String,
    #[prost(uint64, tag = "9")]
    thinking_output: u64,
    #[prost(uint64, tag = "10")]
    response_output: u64,
    #[prost(string, tag = "11")]
    response_id: String,
    #[prost(string, tag = "12")]
    provider_message_id: String,
}

#[derive(Message)]
pub struct Timestamp {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

impl Stats {
    pub fn tokens(&self) -> Tokens {
        let parts = self.thinking_output.saturating_add(self.response_output);
        Tokens::with_uncached_input(Some(self.uncached_input), Some(self.cache_read), Some(self.cache_write))
            .output(Some(if self.output > 0 { self.output } else { parts }))
            .reasoning((parts > 0).then_some(self.thinking_output))
    }

    pub fn id(&self) -> Option<Id> {
        let ids = [&self.response_id, &self.provider_message_id, &self.message_id];
        ids.into_iter().find(|id| !id.is_empty()).map(|id| Id::of("antigravity").text(id))
    }
}

impl Timestamp {
    pub fn instant(self) -> Option<Instant> {
        from_epoch_millis(self.seconds.checked_mul(1000)?.checked_add((self.nanos / 1_000_000).into())?).ok()
    }
}

impl Workspace {
    /// The folder that a `file:` URI names, or any other URI as it is.
    pub fn folder(&self) -> String {
        let path = self.uri.strip_prefix("file://").unwrap_or(&self.uri);
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        let has_drive = path.starts_with('/') && path.get(2..3) == Some(":");
        path[usize::from(has_drive)..].to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::Workspace;

    #[test]
    fn workspace_uris_become_the_paths_that_other_agents_log() {
        for (uri, folder) in [("file:///work/my%20app", "/work/my app"), ("file:///c%3A/app", "c:/app")] {
            assert_eq!(Workspace { uri: uri.into() }.folder(), folder);
        }
    }
}
