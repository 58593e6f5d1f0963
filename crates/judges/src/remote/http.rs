//! JSON over HTTP, on connections that are kept, with retries inside one deadline.

use super::address::{Address, shown};
use super::key::Key;
use super::refusal;
use super::wait::{Wait, timeout};
use crate::problem::{Fault, Problem};
use bursar_engine::redact::Redactor;
use serde_json::Value;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};
use ureq::http::{HeaderMap, Request};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

const FIRST_BACKOFF: Duration = Duration::from_millis(400);
const MAX_REPLY_BYTES: u64 = 4 << 20;

pub struct Http {
    pub address: Address,
    key: Option<Key>,
    retries: u32,
    redactor: Arc<Redactor>,
    agent: OnceLock<Agent>,
}

impl Http {
    pub fn new(address: Address, key: Option<Key>, retries: u32, redactor: Arc<Redactor>) -> Result<Http, Problem> {
        if let Some(key) = key.as_ref().filter(|key| !key.secret.bytes().all(|byte| byte.is_ascii_graphic())) {
            let cause = format!("the key from {} holds a space or an odd character. Copy it again", key.source);
            return Err(Fault::Setup.because(cause));
        }
        Ok(Http { address, key, retries, redactor, agent: OnceLock::new() })
    }

    pub fn describe(&self, url: &str) -> String {
        let key = self.key.as_ref().map_or("no key".into(), |key| format!("key from {}", key.source));
        format!("at {}, {key}", shown(url))
    }

    /// Posts `body`, or gets `url` if the body is null.
    pub fn call(&self, url: &str, body: &Value, wait: &Wait) -> Result<Value, Problem> {
        let mut tries = 0;
        loop {
            let problem = match self.call_once(url, body, wait.left()?) {
                Err(problem) if problem.fault.passes() && tries < self.retries => problem,
                outcome => return outcome,
            };
            // Jitter keeps requests that failed together from coming back together.
            let backoff = (FIRST_BACKOFF * (1 << tries)).mul_f64(1.0 - fastrand::f64() / 4.0);
            let pause = problem.retry_after.unwrap_or(backoff);
            if !wait.left().is_ok_and(|left| pause < left) {
                return Err(problem);
            }
            std::thread::sleep(pause);
            tries += 1;
        }
    }

    fn call_once(&self, url: &str, body: &Value, limit: Duration) -> Result<Value, Problem> {
        let failed = |error: ureq::Error| match error {
            ureq::Error::Timeout(_) => timeout(),
            ureq::Error::BodyExceedsLimit(_) => Fault::InvalidAnswer.because("the reply is far too long"),
            _ => {
                let detail = self.redactor.excerpt(&error.to_string(), 200);
                Fault::Unreachable.because(format!("{} cannot be reached ({detail})", shown(url)))
            }
        };
        let (method, text) = if body.is_null() { ("GET", String::new()) } else { ("POST", body.to_string()) };
        let mut request = Request::builder().method(method).uri(url).header("content-type", "application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {}", key.secret));
        }
        let request = request.body(text).map_err(|error| failed(error.into()))?;
        let agent = self.agent.get_or_init(|| self.new_agent());
        let request = agent.configure_request(request).timeout_global(Some(limit)).build();
        let mut response = agent.run(request).map_err(failed)?;
        let reader = response.body_mut().with_config().limit(MAX_REPLY_BYTES).lossy_utf8(true);
        let (text, status) = (reader.read_to_string().map_err(failed)?, response.status());
        match serde_json::from_str::<Value>(&text) {
            Ok(reply) if status.is_success() && reply["error"].is_null() => Ok(reply),
            Err(_) if status.is_success() => Err(Fault::InvalidAnswer.because("the reply is not JSON")),
            _ => Err(Problem {
                retry_after: retry_after(response.headers()),
                ..refusal::read(&shown(url), status.as_u16(), &text, body, &self.redactor)
            }),
        }
    }

    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
    fn new_agent(&self) -> Agent {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("bursar/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // The conversation goes to the address that the user gave, and to no other.
            .max_redirects(0)
            .proxy(Proxy::try_from_env().filter(|_| !self.address.is_loopback()))
            .max_idle_connections_per_host(8)
            .max_idle_age(Duration::from_secs(90))
            .build()
            .into()
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |name, scale: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * scale).ok();
    let date = || httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(date)
}
