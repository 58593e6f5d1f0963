//! System One through the host's own Jev client, with the host's key.

use super::{Backend, system_one};
use crate::problem::{Fault, Problem};
use crate::remote::query::{Query, Reply};
use crate::remote::wait::{Wait, timeout};
use crate::remote::{Host, provider, refusal};
use bursar_engine::redact::Redactor;
use bursar_protocol::wire::{HostAnswer, HostQuestion};
use serde_json::Value;
use std::sync::{Arc, OnceLock};

/// Those that serve Jev first hand come before gateways.
const PREFERRED_PROVIDERS: [&str; 3] = ["typesafe/", "opencode-go/", "opencode/"];

pub struct HostClient {
    pub host: Option<Arc<dyn Host>>,
    /// `provider/model`: the user's, or else chosen at the first question.
    pub model: OnceLock<String>,
    pub usd_per_million: Option<f64>,
    pub redactor: Arc<Redactor>,
}

impl HostClient {
    fn call(&self, question: HostQuestion, request: &Value, wait: &Wait) -> Result<Value, Problem> {
        let host =
            self.host.as_ref().ok_or_else(|| no_key("only `/bursar test` inside a host can try that host's own"))?;
        match host.ask(question, wait.left()?).ok_or_else(timeout)? {
            HostAnswer::Value { value } => Ok(value),
            HostAnswer::Unsupported => Err(no_key("this host has no client for it")),
            HostAnswer::Error { message } => {
                let said = refusal::without_echo(&self.redactor.excerpt(&message, 4000), request);
                let fault = if refusal::says_too_long(&message) { Fault::TooLong } else { Fault::HostClient };
                Err(fault.because(format!("the host's Jev client failed ({said})")))
            }
        }
    }

    fn model(&self, wait: &Wait) -> Result<&str, Problem> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        let listed = self.call(HostQuestion::JevModels, &Value::Null, wait)?;
        let names = listed.as_array().into_iter().flatten().filter_map(Value::as_str);
        // Free models may keep what they are sent, so they are used only by name.
        let paid = names.filter(|name| name.contains("jev") && !provider::is_free(name));
        let preference = |name: &str| PREFERRED_PROVIDERS.iter().rev().position(|start| name.starts_with(start));
        let best =
            paid.max_by_key(|name| (preference(name), *name)).ok_or_else(|| no_key("the host has none either"))?;
        Ok(self.model.get_or_init(|| best.into()))
    }
}

impl Backend for HostClient {
    fn describe(&self) -> String {
        format!("{} through the host's own client and key", self.model.get().map_or("Jev", String::as_str))
    }

    fn lacks_host(&self) -> bool {
        self.host.is_none()
    }

    fn ask(&self, query: &Query, wait: &Wait) -> Result<Reply, Problem> {
        let model = self.model(wait)?;
        let request = system_one::request(query, model);
        let reply = self.call(HostQuestion::Jev { request: request.clone() }, &request, wait)?;
        Ok(system_one::read(query, &request, &reply, self.usd_per_million.or(Some(provider::list_price(model)))))
    }
}

fn no_key(nor: &str) -> Problem {
    Fault::Setup
        .because(format!("no key for Jev is set, and {nor}. Set TYPESAFE_API_KEY, or `jev.provider` and its key"))
}
