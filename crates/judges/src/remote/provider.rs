//! Who serves System One, and on what terms.

use super::address::Address;
use super::query::Limits;
use bursar_protocol::config::JevProvider;

const LIST_USD_PER_MILLION: f64 = 0.042;

/// Hosted Jev refuses some requests from 32,000 tokens up, and counts them in its own way.
pub const HOSTED: Limits = Limits { tokens: 25_000, bytes: 1 << 20, questions: 40 };
/// Ollama takes 64 KiB. Small queries let a slow model finish some of them by the deadline.
pub const ON_THIS_MACHINE: Limits = Limits { tokens: 4000, bytes: 60 << 10, questions: 8 };

pub struct Provider {
    pub name: JevProvider,
    pub url: &'static str,
    pub model: &'static str,
    /// Absent for a server on the user's machine.
    pub key_variable: Option<&'static str>,
}

const fn provider(name: JevProvider, url: &'static str, model: &'static str, key: Option<&'static str>) -> Provider {
    Provider { name, url, model, key_variable: key }
}

pub const TYPESAFE: Provider =
    provider(JevProvider::Typesafe, "https://api.typesafe.ai", "jev-latest", Some("TYPESAFE_API_KEY"));
pub const JEV_STYLE: Provider = provider(JevProvider::JevStyle, "http://127.0.0.1:8765", "jev-style", None);
pub const OLLAMA: Provider = provider(JevProvider::Ollama, "http://127.0.0.1:11434", "nimble", None);

static ALL: [Provider; 6] = [
    TYPESAFE,
    provider(JevProvider::Zen, "https://opencode.ai/zen", "jev-1.13", Some("OPENCODE_API_KEY")),
    provider(JevProvider::Openrouter, "https://openrouter.ai/api", "~typesafe/jev-latest", Some("OPENROUTER_API_KEY")),
    provider(
        JevProvider::Vercel,
        "https://ai-gateway.vercel.sh/typesafe",
        "typesafe-ai/jev",
        Some("AI_GATEWAY_API_KEY"),
    ),
    OLLAMA,
    JEV_STYLE,
];

pub fn named(name: JevProvider) -> Option<&'static Provider> {
    ALL.iter().find(|provider| provider.name == name)
}

pub fn at(address: &Address) -> Option<&'static Provider> {
    ALL.iter().find(|provider| Address::parse(provider.url, "").is_ok_and(|own| own.is_same_server(address)))
}

pub fn is_free(model: &str) -> bool {
    model.ends_with("free")
}

/// USD for a million input tokens of hosted Jev. Output is free.
pub fn list_price(model: &str) -> f64 {
    if is_free(model) { 0.0 } else { LIST_USD_PER_MILLION }
}
