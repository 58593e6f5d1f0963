//! Quota marks, by hand.

use crate::context::Context;
use crate::escalate::quota;
use crate::escalate::tiers::Tiers;
use crate::ledger::Mark;
use crate::text::one_line;
use crate::wording;

const HOURS: std::ops::RangeInclusive<f64> = 0.1..=168.0;

pub fn list(cx: &Context) -> String {
    let now = cx.world.now;
    let line =
        |mark: &Mark| format!("{} for {} more: {}", mark.scope, wording::duration(mark.until - now), mark.reason);
    let lines: Vec<String> = cx.world.marks.iter().filter(|mark| mark.until > now).map(line).collect();
    if lines.is_empty() {
        "No model is marked as out of quota.".into()
    } else {
        format!("Out of quota:\n{}", lines.join("\n"))
    }
}

pub fn set(cx: &mut Context, target: &str, hours: Option<&str>) -> String {
    let given = |hours: &str| hours.trim_end_matches(['h', 'H']).parse().ok().filter(|hours| HOURS.contains(hours));
    let Some(hours) = hours.map_or(Some(cx.config().escalate.quota_cooldown_hours.0), given) else {
        return format!("The hours must be a number from {} to {}.", HOURS.start(), HOURS.end());
    };
    let Some(models) = models(cx, target) else { return unknown(target) };
    for model in &models {
        quota::set(cx, model.clone(), hours * 3600.0, "marked by hand");
    }
    format!("Marked as out of quota for {hours} h: {}.", models.join(", "))
}

pub fn clear(cx: &mut Context, target: Option<&str>) -> String {
    let cleared = match target.map(|target| models(cx, target).unwrap_or_else(|| vec![target.to_owned()])) {
        Some(models) => quota::clear(cx, |mark| models.iter().any(|model| quota::covers(&mark.scope, model))),
        None => quota::clear(cx, |_| true),
    };
    match target {
        _ if !cleared.is_empty() => format!("Cleared: {}.", cleared.join(", ")),
        Some(target) if models(cx, target).is_none() => unknown(target),
        _ => "There was no such mark.".into(),
    }
}

fn models(cx: &Context, target: &str) -> Option<Vec<String>> {
    let tiers = Tiers::of(cx);
    let of_tier = tiers.named(target).map(|tier| tiers.get(tier).models.clone());
    of_tier.or_else(|| Some(vec![cx.view.find(target)?.id.clone()]))
}

fn unknown(target: &str) -> String {
    format!("`{}` is neither a tier in use nor one of the host's models (provider/model).", one_line(target, 80))
}
