use crate::host::*;
use bursar_protocol::effect::Effect;
use bursar_protocol::wire::{ChildOutcome, HostEvent, ProviderError};

fn error(status: u16, message: &str, retry_after_seconds: Option<f64>) -> ProviderError {
    ProviderError { message: message.into(), status: Some(status), retry_after_seconds }
}

#[test]
fn a_spent_quota_is_told_from_a_passing_error() {
    let cases = [
        (error(429, r#"{"type":"GoUsageLimitError"}"#, Some(7200.0)), Some(("p/*", 7200))),
        (error(429, "insufficient_quota", None), Some(("p/*", 18_000))),
        (error(402, "Insufficient Balance", None), Some(("p/*", 18_000))),
        (error(429, r#"{"type":"usage_limit_reached","resets_in_seconds": 900}"#, None), Some(("p/cheap", 900))),
        (error(403, "Your usage limit has been reached", None), Some(("p/cheap", 18_000))),
        (error(429, "FreeUsageLimitError", Some(1.0)), Some(("p/cheap", 60))),
        (error(429, "RESOURCE_EXHAUSTED", Some(600.0)), Some(("p/cheap", 600))),
        (error(429, "Quota exceeded for metric: requests per minute", Some(20.0)), None),
        (error(429, "usage limit reached", Some(10.0)), None),
        (error(429, "rate_limit_error", Some(7.0)), None),
        (error(529, "overloaded_error", None), None),
        (error(503, "maintenance", Some(3600.0)), None),
    ];
    for (error, expected) in cases {
        let mut host = Host::new();
        host.prompt("go");
        let retries = host.send(HostEvent::ProviderError(error.clone())).contains(&Effect::Retry);
        let mark = host.marks.first().map(|mark| (mark.scope.as_str(), (mark.until - host.now) / 1000));
        assert_eq!((mark, retries), (expected, expected.is_some()), "{error:?}");
    }
}

#[test]
fn the_parent_falls_back_and_returns_when_the_quota_does() {
    let mut host = Host::with(|host| host.opens_on_a_pick = true);
    host.prompt("go");
    host.send(HostEvent::ProviderError(error(429, "usage limit", Some(600.0))));
    host.step([]);
    host.prompt("more");
    assert_eq!(host.state.model, "q/spare");
    host.send(HostEvent::TaskEnd { aborted: false });
    host.restart();
    host.now += 600_000;
    host.prompt("more");
    assert_eq!(host.state.model, "p/cheap");
}

#[test]
fn a_parent_with_no_fall_back_never_moves_up_to_a_strong_model() {
    let mut host = Host::with(|host| host.config.tiers.fast.fallbacks.clear());
    host.prompt("go");
    let effects = host.send(HostEvent::ProviderError(error(429, "usage limit", None)));
    assert!(effects.contains(&Effect::GiveUp) && !effects.contains(&Effect::Retry));
    host.prompt("again");
    assert_eq!((host.state.model.as_str(), host.notices("no fall-back")), ("p/cheap", 1));
}

#[test]
fn each_strong_model_is_tried_once_and_then_left_alone() {
    let mut host = Host::new();
    let (mut effects, mut tried) = (host.prompt("HARD"), Vec::new());
    while let Some(start) = child_start(&effects) {
        tried.push(start.model);
        effects =
            host.child_end(start.run, ChildOutcome::Failed, Some(error(429, "usage limit has been reached", None)));
    }
    assert_eq!(tried, ["p/strong", "q/strong"]);
    assert!(text(&effects).contains("out of quota"));
    assert_eq!(child_start(&host.prompt("HARD")), None);
    assert_eq!(host.notices("out of quota"), 1);
}

#[test]
fn marks_are_set_listed_and_cleared_by_hand() {
    let mut host = Host::new();
    assert!(host.command("jev-exhausted strong 500").contains("0.1 to 168"));
    assert!(host.command("jev-exhausted nothing").contains("neither a tier"));
    assert!(host.marks.is_empty());
    host.command("jev-exhausted luna 2");
    assert!(host.command("jev-quota").contains("q/strong for 2.0 h"));
    host.command("jev-reset q/strong");
    assert_eq!(child_start(&host.prompt("HARD")).unwrap().model, "q/strong");
    host.command("bursar reset");
    assert!(host.marks.is_empty());
}
