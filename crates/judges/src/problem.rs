//! The ways in which a remote judge fails, each with its remedy.

use serde::Serialize;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// The settings cannot work, so nothing was sent.
    Setup,
    Unreachable,
    Timeout,
    Cancelled,
    BadKey,
    NoCredit,
    WrongPath,
    UnknownModel,
    TooLong,
    Throttled,
    ServerError,
    Refused,
    /// The host's own Jev client gave an error.
    HostClient,
    NoLogProbabilities,
    InvalidAnswer,
    /// The circuit breaker is open, so nothing was sent.
    Paused,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub fault: Fault,
    /// Holds no key and none of the conversation.
    pub cause: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl Fault {
    pub(crate) fn because(self, cause: impl Into<String>) -> Problem {
        Problem { fault: self, cause: cause.into(), retry_after: None }
    }

    /// The same request may succeed in a moment.
    pub(crate) fn passes(self) -> bool {
        matches!(self, Fault::Unreachable | Fault::Throttled | Fault::ServerError)
    }

    /// No request will succeed until somebody mends it.
    pub(crate) fn lasts(self) -> bool {
        use Fault::*;
        matches!(self, Setup | BadKey | NoCredit | WrongPath | UnknownModel | NoLogProbabilities)
    }
}

impl Problem {
    /// The cause and the remedy. `judge` is also the name of its section in the settings.
    pub fn explain(&self, judge: &str) -> String {
        let remedy = match self.fault {
            Fault::Setup | Fault::Cancelled | Fault::Paused => return self.cause.clone(),
            Fault::Unreachable => "Start the server, or check the network and `*.url`",
            Fault::Timeout => "If it is only slow, raise `*.deadlineMs` or `*.compactDeadlineMs`",
            Fault::BadKey => "Check the key and its rights; `bursar doctor` says where it comes from",
            Fault::NoCredit => "Add credit, or choose another provider",
            Fault::WrongPath if judge == "local" => "Check `local.url` and `local.server`",
            Fault::WrongPath | Fault::Refused => "Check `*.url` and `*.model`",
            Fault::HostClient => "Check the host's key for that provider, or set `jev.model` to another of its models",
            Fault::UnknownModel => "Set `*.model` to a model that the server has",
            Fault::TooLong if judge == "local" => "Give the model a longer context, or lower `local.contextTokens`",
            Fault::TooLong => "Lower `*.maxRequestTokens`",
            Fault::Throttled => "Wait, or lower `*.concurrency`",
            Fault::ServerError => "Wait, or look at the server's log",
            Fault::NoLogProbabilities => "Use the model's GGUF build and a recent server, and check `local.server`",
            Fault::InvalidAnswer => "Check that `*.url` and `*.model` name a decision model",
        };
        format!("{}. {}", self.cause.trim_end_matches('.'), remedy.replace('*', judge))
    }
}
