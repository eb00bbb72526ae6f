//! Bearer tokens. Each is a file named after its hash, so issuing and revoking need no lock and take effect
//! at once in a running receiver.

use std::io::ErrorKind;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokledger_core::Instant;

use crate::{Error, Ledger, Result, private_file};

/// The sender for programs that tokledger has no adapter for.
pub(super) const GENERIC_AGENT: &str = "gen-ai";
const ID_DIGITS: usize = 8;

/// A token as it is kept, without its secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Token {
    /// The start of its hash, by which it is revoked.
    pub id: String,
    /// The agent that whatever is sent with it belongs to.
    pub agent: String,
    /// When it was issued.
    pub created_at: Instant,
}

/// A new token. Its secret cannot be shown again.
#[derive(Clone, Serialize, JsonSchema)]
pub struct IssuedToken {
    /// What follows `Bearer` in the `Authorization` header.
    pub secret: String,
    /// What is kept of it.
    #[serde(flatten)]
    pub token: Token,
}

impl Ledger {
    /// Makes a token with which an agent, or any program under the id `gen-ai`, may send telemetry. Earlier
    /// tokens stay valid. Fails on an unknown agent.
    pub fn issue_token(&self, agent: &str) -> Result<IssuedToken> {
        let agent = self.telemetry_agent(agent)?.to_owned();
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| Error::System(format!("no random numbers: {error}")))?;
        let secret = format!("tkl_{}", hex(&random));
        let id = hash(&secret)[..ID_DIGITS].to_owned();
        let token = Token { id, agent, created_at: self.now() };
        private_file::write_json(&self.token_file(&secret), &token)?;
        Ok(IssuedToken { secret, token })
    }

    /// The valid tokens, oldest first.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        Ok(self.token_files()?.into_iter().map(|(token, _)| token).collect())
    }

    /// Revokes the token with this id or secret, or all tokens of this agent, and returns them. Fails if
    /// there is none.
    pub fn revoke_tokens(&self, which: &str) -> Result<Vec<Token>> {
        let which = which.trim();
        let mut revoked = Vec::new();
        for (token, file) in self.token_files()? {
            let is_named = [&token.id, &token.agent].iter().any(|name| name.eq_ignore_ascii_case(which));
            if is_named || file == self.token_file(which) {
                private_file::remove(&file)?;
                revoked.push(token);
            }
        }
        // The argument may be a secret, so it is not repeated.
        let none =
            || Error::Query("no token has that id or agent: `tokledger receiver tokens` lists them".into());
        Some(revoked).filter(|revoked| !revoked.is_empty()).ok_or_else(none)
    }

    /// The id of an agent that may send telemetry. Under a misspelt one, its calls would count beside its logs.
    pub(super) fn telemetry_agent(&self, name: &str) -> Result<&str> {
        let name = name.trim();
        if name.replace('_', "-").eq_ignore_ascii_case(GENERIC_AGENT) {
            return Ok(GENERIC_AGENT);
        }
        self.adapter(name).map(|adapter| adapter.agent().id).ok_or_else(|| {
            Error::Query(format!(
                "unknown agent {name:?}: use claude, codex, gemini, another id from `tokledger sources --all`, \
                 or {GENERIC_AGENT} for any other program"
            ))
        })
    }

    fn token_files(&self) -> Result<Vec<(Token, PathBuf)>> {
        let folder = self.token_folder();
        let entries = match folder.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::io(&folder))?,
        };
        let mut tokens = Vec::new();
        for entry in entries {
            let file = entry.map_err(Error::io(&folder))?.path();
            if file.extension().is_some_and(|extension| extension == "json") {
                tokens.extend(private_file::read_json::<Token>(&file)?.map(|token| (token, file)));
            }
        }
        tokens.sort_by(|(a, _), (b, _)| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(tokens)
    }

    fn token_folder(&self) -> PathBuf {
        self.paths().data_folder.join("receiver-tokens")
    }

    /// Only the hash is ever compared, so the time that a look-up takes tells nothing of a secret.
    pub(super) fn token_file(&self, secret: &str) -> PathBuf {
        self.token_folder().join(hash(secret)).with_extension("json")
    }
}

/// A secret has 256 random bits, so it needs neither salt nor a slow hash.
fn hash(secret: &str) -> String {
    hex(&Sha256::digest(secret))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
