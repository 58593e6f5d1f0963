//! Reads what a server says when it gives no answer.

use crate::problem::{Fault, Problem};
use bursar_engine::redact::Redactor;
use bursar_engine::text::{head, one_line};
use serde_json::Value;

const MESSAGE_BYTES: usize = 160;
/// A stretch this long that was also in the request is an echo of the conversation.
const ECHO_BYTES: usize = 24;
const MESSAGE_PLACES: [&str; 7] =
    ["/error", "/error/message", "/message", "/detail", "/detail/message", "/detail/0/msg", "/detail/error_type"];
const TOO_LONG: [&str; 4] = ["max_tokens_exceeded", "exceed_context_size", "context length", "context size"];
const NO_SUCH_MODEL: [&str; 5] = ["not found", "unknown", "unavailable", "invalid model", "no models loaded"];

/// `speaker` answered `request` with `status` and `body`, which holds no answer.
pub fn read(speaker: &str, status: u16, body: &str, request: &Value, redactor: &Redactor) -> Problem {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let message = MESSAGE_PLACES.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or("");
    let message = without_echo(&redactor.excerpt(head(message, 4000), 4000), request);
    let said = message.to_lowercase();
    let names_model = said.contains("model") && NO_SUCH_MODEL.iter().any(|words| said.contains(words));
    let (fault, meaning) = match status {
        401 => (Fault::BadKey, "refused the key"),
        402 => (Fault::NoCredit, "has no credit for this key"),
        403 => (Fault::BadKey, "denied access"),
        _ if status == 413 || says_too_long(body) => (Fault::TooLong, "found the request too long"),
        429 => (Fault::Throttled, "is limiting requests"),
        408 | 500.. => (Fault::ServerError, "failed"),
        _ if names_model || body.contains("api_usage_error") => (Fault::UnknownModel, "does not have the model"),
        300..=399 => (Fault::WrongPath, "redirects, which is never followed"),
        _ if matches!(status, 404 | 405) || said.contains("unexpected endpoint") => {
            (Fault::WrongPath, "is the wrong path")
        }
        _ if said.contains("logprobs") => (Fault::NoLogProbabilities, "gives no log-probabilities"),
        200..300 => (Fault::Refused, "sent an error in place of an answer"),
        _ => (Fault::Refused, "refused the request"),
    };
    let colon = if message.is_empty() { "" } else { ": " };
    fault.because(format!("{speaker} {meaning} (HTTP {status}{colon}{message})"))
}

/// Gateways wrap the server's own words, so they are looked for anywhere.
pub fn says_too_long(body: &str) -> bool {
    TOO_LONG.iter().any(|words| body.contains(words))
}

/// One short line of a server's message, up to where it starts to quote the request.
pub fn without_echo(message: &str, request: &Value) -> String {
    let fields = request.as_object().into_iter().flatten().filter(|(name, _)| *name != "model");
    let sent: String = fields.map(|(_, value)| value.to_string()).collect();
    let starts = head(message, MESSAGE_BYTES * 4).char_indices().map(|(at, _)| at);
    let mut stretches = starts.filter_map(|at| Some((at, message.as_bytes().get(at..at + ECHO_BYTES)?)));
    let echo = stretches.find(|(_, stretch)| memchr::memmem::find(sent.as_bytes(), stretch).is_some());
    one_line(&message[..echo.map_or(message.len(), |(at, _)| at)], MESSAGE_BYTES)
}
