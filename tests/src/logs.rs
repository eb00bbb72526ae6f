use serde_json::{Value, json};

/// An `assistant` line of Claude Code, to be changed before it is written.
#[derive(Debug, Clone)]
pub struct ClaudeCall(pub Value);

impl ClaudeCall {
    /// A finished response of Sonnet 4.6 in session `s1`, with no cache use.
    pub fn new(id: &str, at: &str, input: u64, output: u64) -> Self {
        Self(json!({
            "type": "assistant", "sessionId": "s1", "cwd": "/home/dev/app", "gitBranch": "main", "version": "2.1.358",
            "uuid": format!("line-{id}"), "requestId": format!("req_{id}"), "timestamp": at,
            "message": {
                "id": format!("msg_{id:0>24}"), "model": "claude-sonnet-4-6", "stop_reason": "end_turn",
                "content": [{"type": "text", "text": "CANARY-BODY é 日本語"}],
                "usage": {"input_tokens": input, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0, "output_tokens": output},
            },
        }))
    }

    /// Sets the field at a path such as `message.usage.speed`.
    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split('.').fold(&mut self.0, |object, key| &mut object[key]) = value.into();
        self
    }

    /// The line, with its line feed.
    pub fn line(&self) -> String {
        format!("{}\n", self.0)
    }
}

fn codex_line(at: &str, kind: &str, payload: Value) -> String {
    format!("{}\n", json!({"timestamp": at, "type": kind, "payload": payload}))
}

/// A `session_meta` line of Codex, with any further fields.
pub fn codex_meta(at: &str, thread: &str, mut fields: Value) -> String {
    fields["id"] = thread.into();
    fields["cli_version"] = "0.130.0".into();
    codex_line(at, "session_meta", fields)
}

/// A `turn_context` line of Codex.
pub fn codex_turn(at: &str, turn: Option<&str>, model: &str) -> String {
    codex_line(at, "turn_context", json!({"turn_id": turn, "model": model}))
}

/// A `token_count` line of Codex; each pair is input and output.
pub fn codex_count(at: &str, last: (u64, u64), total: (u64, u64), rate_limits: Value) -> String {
    let usage =
        |(input, output)| json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": output});
    let info = json!({"last_token_usage": usage(last), "total_token_usage": usage(total)});
    codex_line(at, "event_msg", json!({"type": "token_count", "info": info, "rate_limits": rate_limits}))
}
