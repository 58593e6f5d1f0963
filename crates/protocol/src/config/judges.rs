//! The settings of the remote judges. The comments here are the schema's descriptions.

use crate::bounded::{Count, Usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Jev {
    /// Who serves Jev. Unset: whoever `url` names, else TypeSafe if its key is found, else the host's own client.
    pub provider: Option<JevProvider>,
    /// Replaces the provider's address: an origin, a `/v1` base or the full `/systemone` URL.
    pub url: Option<String>,
    /// Replaces the provider's usual model. For the host's own client: `provider/model`.
    pub model: Option<String>,
    /// The key itself. `apiKeyEnv` keeps it out of this file.
    pub api_key: Option<Secret>,
    /// The environment variable that holds the key, in place of the provider's usual ones.
    pub api_key_env: Option<String>,
    /// Milliseconds that a prompt or a step may wait for the judge, retries included.
    pub deadline_ms: Count<100, 600_000>,
    /// Milliseconds that a prune may wait for the judge, retries included.
    pub compact_deadline_ms: Count<100, 600_000>,
    /// Further tries after a request that was throttled or met a server error.
    pub retries: Count<0, 5>,
    /// Requests under way at once.
    pub concurrency: Count<1, 32>,
    /// Estimated tokens in one request, if not the provider's limit.
    pub max_request_tokens: Option<Count<1000, 250_000>>,
    /// USD for a million input tokens, where the reply names no cost and it is not the provider's list price.
    pub usd_per_million_tokens: Option<Usd>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum JevProvider {
    Typesafe,
    /// OpenCode Zen.
    Zen,
    Openrouter,
    /// Vercel AI Gateway.
    Vercel,
    Ollama,
    /// `jev-style serve`.
    JevStyle,
    /// The Jev client of Pi or OpenCode V2, with the host's key.
    Host,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Local {
    /// The program that serves the model.
    pub server: LocalServer,
    /// Replaces the server's usual address on this machine: an origin, a `/v1` base or the full URL.
    pub url: Option<String>,
    /// The model, as the server names it.
    pub model: Option<String>,
    /// How the model's answer is read, on llama.cpp. Unset: `verdict` if the model's name has "0.8b", else `letter`.
    pub readout: Option<Readout>,
    /// The server's key, if it wants one. A key for hosted Jev is never sent here.
    pub api_key: Option<Secret>,
    /// The environment variable that holds that key.
    pub api_key_env: Option<String>,
    /// Milliseconds that a prompt or a step may wait for the judge.
    pub deadline_ms: Count<100, 600_000>,
    /// Milliseconds that a prune may wait for the judge. `embedded` ranks what is unanswered by then.
    pub compact_deadline_ms: Count<100, 600_000>,
    /// Requests under way at once.
    pub concurrency: Count<1, 32>,
    /// Estimated tokens in one prompt.
    pub context_tokens: Count<500, 250_000>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LocalServer {
    /// LM Studio, or any server whose chat completions give log-probabilities.
    LmStudio,
    /// llama.cpp's `llama-server`.
    LlamaCpp,
    Ollama,
    /// `jev-style serve`, or any server that speaks System One.
    JevStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Readout {
    /// Jev-Style 2B v1: the probability of each option's letter.
    Letter,
    /// Jev-Style 0.8B v3: yes against no after each option.
    Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StandIn {
    /// The embedded judge ranks.
    Embedded,
    /// Nothing is set aside, and the host writes its own summary when it compacts.
    Summary,
}

/// A key. Printing or serialising it shows only that it is set.
#[derive(Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Secret(pub String);

impl Secret {
    const SHOWN: &str = "(set)";
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(Secret::SHOWN)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Secret::SHOWN)
    }
}

impl Default for Jev {
    fn default() -> Jev {
        Jev {
            provider: None,
            url: None,
            model: None,
            api_key: None,
            api_key_env: None,
            deadline_ms: Count(3000),
            compact_deadline_ms: Count(10_000),
            retries: Count(2),
            concurrency: Count(4),
            max_request_tokens: None,
            usd_per_million_tokens: None,
        }
    }
}

impl Default for Local {
    fn default() -> Local {
        Local {
            server: LocalServer::LmStudio,
            url: None,
            model: None,
            readout: None,
            api_key: None,
            api_key_env: None,
            deadline_ms: Count(5000),
            compact_deadline_ms: Count(20_000),
            concurrency: Count(2),
            context_tokens: Count(1000),
        }
    }
}
