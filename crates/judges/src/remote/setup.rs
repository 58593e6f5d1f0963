//! Turns the settings and the environment into a backend. Nothing here opens a connection.

use super::address::Address;
use super::backend::Backend;
use super::backend::host::HostClient;
use super::backend::letter::{Api, Letter};
use super::backend::llama::{Llama, readout_of};
use super::backend::system_one::SystemOne;
use super::http::Http;
use super::key::{Key, variable};
use super::query::Limits;
use super::{Host, provider};
use crate::problem::{Fault, Problem};
use bursar_engine::redact::Redactor;
use bursar_protocol::config::{Jev, JevProvider, Local, LocalServer, Readout};
use std::sync::{Arc, OnceLock};

/// A server on this machine that fails is not helped by a second try.
const LOCAL_RETRIES: u32 = 0;

pub struct Setup {
    pub backend: Arc<dyn Backend>,
    pub limits: Limits,
    pub redactor: Arc<Redactor>,
}

pub fn jev(settings: &Jev, host: Option<Arc<dyn Host>>) -> Result<Setup, Problem> {
    let own_key = Key::configured("jev", settings.api_key.as_ref(), settings.api_key_env.as_deref())?;
    let own_address = settings.url.as_ref().map(|url| Address::parse(url, "`jev.url`")).transpose()?;
    let provider = settings.provider.and_then(provider::named).or_else(|| provider::at(own_address.as_ref()?));
    let provider = provider.unwrap_or(&provider::TYPESAFE);
    let is_typesafe = provider.name == JevProvider::Typesafe;
    // Each variable belongs to one provider, so that no key goes to a server that it was not made for.
    let typesafe_variable =
        |names: [&'static str; 2]| names.into_iter().filter(|_| is_typesafe).find_map(|n| Some((variable(n)?, n)));
    let url_variable = typesafe_variable(["JEV_ENDPOINT", "TYPESAFE_BASE_URL"]).filter(|_| own_address.is_none());
    let address = url_variable.map(|(url, name)| Address::parse(&url, name)).transpose()?.or(own_address);
    let key =
        own_key.or_else(|| if is_typesafe { Key::typesafe() } else { Key::from_variable(provider.key_variable?) });
    let redactor = redactor(key.as_ref());
    let usual_limits = if provider.key_variable.is_some() { provider::HOSTED } else { provider::ON_THIS_MACHINE };
    let limits = Limits { tokens: settings.max_request_tokens.map_or(usual_limits.tokens, |n| n.0), ..usual_limits };
    let own_price = settings.usd_per_million_tokens.map(|price| price.0);

    if settings.provider.map_or(address.is_none() && key.is_none(), |name| name == JevProvider::Host) {
        let model = settings.model.clone().map(OnceLock::from).unwrap_or_default();
        let client = HostClient { host, model, usd_per_million: own_price, redactor: redactor.clone() };
        return Ok(Setup { backend: Arc::new(client), limits, redactor });
    }
    let model = settings.model.clone().or_else(|| Some(typesafe_variable(["JEV_MODEL", "TYPESAFE_DEFAULT_MODEL"])?.0));
    let model = model.unwrap_or(provider.model.into());
    let is_hosted = address.as_ref().map_or(Some(provider), provider::at).is_some_and(|p| p.key_variable.is_some());
    if let Some(name) = provider.key_variable.filter(|_| is_hosted && key.is_none() && !provider::is_free(&model)) {
        return Err(Fault::Setup.because(format!("no key is set. Set {name} or `jev.apiKeyEnv`")));
    }
    let is_paid = provider.key_variable.is_some() && (is_hosted || key.is_some());
    let usd_per_million = own_price.or(is_paid.then(|| provider::list_price(&model)));
    let address = address.map_or_else(|| Address::parse(provider.url, ""), Ok)?;
    let http = Http::new(address, key, settings.retries.0, redactor.clone())?;
    Ok(Setup { backend: Arc::new(SystemOne { http, model, usd_per_million }), limits, redactor })
}

pub fn local(settings: &Local) -> Result<Setup, Problem> {
    let (usual_url, usual_model) = match settings.server {
        LocalServer::LmStudio => ("http://127.0.0.1:1234", "jev-style-qwen3.5-2b-decision-mlx"),
        LocalServer::LlamaCpp => ("http://127.0.0.1:8080", "jev-style"),
        LocalServer::Ollama => (provider::OLLAMA.url, "hf.co/chaoliangUNSW/Jev-Style-Qwen3.5-2B-Decision-GGUF"),
        LocalServer::JevStyle => (provider::JEV_STYLE.url, provider::JEV_STYLE.model),
    };
    let key = Key::configured("local", settings.api_key.as_ref(), settings.api_key_env.as_deref())?;
    let redactor = redactor(key.as_ref());
    let address = Address::parse(settings.url.as_deref().unwrap_or(usual_url), "`local.url`")?;
    let http = Http::new(address, key, LOCAL_RETRIES, redactor.clone())?;
    let model = settings.model.clone().unwrap_or(usual_model.into());
    let readout = settings.readout.or(settings.model.as_deref().map(readout_of));
    let mut limits = Limits { tokens: settings.context_tokens.0, questions: 1, ..provider::ON_THIS_MACHINE };
    let backend: Arc<dyn Backend> = match settings.server {
        LocalServer::JevStyle => {
            limits.questions = provider::ON_THIS_MACHINE.questions;
            Arc::new(SystemOne { http, model, usd_per_million: None })
        }
        LocalServer::LlamaCpp => Arc::new(Llama::new(Letter { http, model, api: Api::ChatCompletions }, readout)),
        _ if readout == Some(Readout::Verdict) => {
            let cause =
                "this server cannot give the 0.8B model's verdicts. Set `local.server` to `llama-cpp` or `jev-style`";
            return Err(Fault::Setup.because(cause));
        }
        LocalServer::LmStudio => Arc::new(Letter { http, model, api: Api::ChatCompletions }),
        // Twice the estimate leaves room for a tokenizer that needs more.
        LocalServer::Ollama => {
            Arc::new(Letter { http, model, api: Api::Ollama { context: 2 * limits.tokens.max(1024) } })
        }
    };
    Ok(Setup { backend, limits, redactor })
}

/// It knows the judges' keys, and the values of the environment variables that are named like secrets.
fn redactor(key: Option<&Key>) -> Arc<Redactor> {
    let is_secret = |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|end| name.ends_with(end));
    let variables = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_secret));
    let keys = key.cloned().into_iter().chain(Key::typesafe()).map(|key| key.secret);
    Arc::new(Redactor::knowing(variables.filter_map(|(_, value)| value.into_string().ok()).chain(keys)))
}
