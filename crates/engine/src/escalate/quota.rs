//! Tells a spent quota from a passing error, and marks it for all sessions.

use super::builtin;
use crate::context::Context;
use crate::ledger::{Mark, Record};
use bursar_protocol::Millis;
use bursar_protocol::config::Job;
use bursar_protocol::wire::ProviderError;

/// These name a meter that the whole account shares.
const ACCOUNT_SPENT: [&str; 9] = [
    "gousagelimiterror",
    "account_rate_limit",
    "provider.go-limit",
    "provider.chatgpt-limit",
    "billing_error",
    "insufficient_quota",
    "insufficient balance",
    "credit balance",
    "available balance",
];
const FREE_TIER_SPENT: [&str; 3] = ["freeusagelimiterror", "free_tier_limit", "provider.free-limit"];
const MODEL_SPENT: [&str; 9] = [
    "usage limit",
    "usage_limit",
    "provider.quota",
    "budget-limit",
    "out of budget",
    "quota exceeded",
    "exceeded your current quota",
    "allowance",
    "\"1308\"",
];
const PASSING: [&str; 3] = ["per minute", "perminute", "per_minute"];
/// Subscriptions with one meter for all their paid models.
const ONE_METER: [&str; 2] = [builtin::PROVIDER, "openai-codex"];
/// A shorter wait is a throttle, whatever it is called.
const SHORT_WAIT_SECONDS: f64 = 60.0;
/// No throttle asks for a wait this long.
const LONG_WAIT_SECONDS: f64 = 300.0;

pub fn mark_on<'a>(cx: &'a Context, model: &str) -> Option<&'a Mark> {
    cx.world.marks.iter().find(|mark| mark.until > cx.world.now && covers(&mark.scope, model))
}

pub fn covers(scope: &str, model: &str) -> bool {
    match scope.strip_suffix('*') {
        Some(provider) => model.starts_with(provider) && !builtin::is_free(model),
        None => scope.eq_ignore_ascii_case(model),
    }
}

/// Marks `model`, or its account, if `error` says that the quota is spent.
pub fn notice_error(cx: &mut Context, model: &str, error: &ProviderError) -> Option<Mark> {
    let (scope, seconds) = spent(cx, model, error)?;
    // The provider's own words may name the account, so they are not stored.
    Some(set(cx, scope, seconds, "the provider says that the quota is spent"))
}

/// Whose quota `error` says is spent, and for how many seconds.
pub fn spent(cx: &Context, model: &str, error: &ProviderError) -> Option<(String, f64)> {
    let text = error.message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let provider = model.split('/').next().unwrap_or(model);
    let wait = error.retry_after_seconds.or_else(|| number_after(&text, "resets_in_seconds"));
    let wait = wait.or_else(|| number_after(&text, "resets_at").map(|at| at - cx.world.now as f64 / 1e3));
    let long_wait =
        error.status.is_none_or(|status| status == 429) && wait.is_some_and(|wait| wait >= LONG_WAIT_SECONDS);
    let passes = says(&PASSING) || wait.is_some_and(|wait| wait < SHORT_WAIT_SECONDS);
    let model_spent = says(&MODEL_SPENT) && !passes || error.status == Some(402);
    let whole_account = says(&ACCOUNT_SPENT) || model_spent && ONE_METER.contains(&provider);
    if !(whole_account || model_spent || long_wait || says(&FREE_TIER_SPENT)) {
        return None;
    }
    let shared = whole_account && !says(&FREE_TIER_SPENT) && !builtin::is_free(model);
    let scope = if shared { format!("{provider}/*") } else { model.to_owned() };
    let seconds = wait.unwrap_or(cx.config().escalate.quota_cooldown_hours.0 * 3600.0);
    Some((scope, seconds.clamp(SHORT_WAIT_SECONDS, 31.0 * 86_400.0)))
}

pub fn set(cx: &mut Context, scope: String, seconds: f64, reason: &str) -> Mark {
    let mark = Mark { scope, until: cx.world.now + (seconds * 1e3) as Millis, reason: reason.into() };
    cx.decide(Job::Escalate, "mark", reason).with("scope", &mark.scope).with("until", mark.until);
    cx.world.marks.retain(|other| other.scope != mark.scope);
    cx.world.marks.push(mark.clone());
    cx.records.push(Record::Mark(mark.clone()));
    mark
}

/// Returns the scopes that were cleared.
pub fn clear(cx: &mut Context, chosen: impl Fn(&Mark) -> bool) -> Vec<String> {
    let scopes: Vec<String> = cx.world.marks.extract_if(.., |mark| chosen(mark)).map(|mark| mark.scope).collect();
    cx.records.extend(scopes.iter().map(|scope| Record::Unmark { scope: scope.clone() }));
    scopes
}

fn number_after(text: &str, key: &str) -> Option<f64> {
    let rest = text.split_once(key)?.1.trim_start_matches(['"', '\\', ':', ' ']);
    rest[..rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len())].parse().ok()
}
