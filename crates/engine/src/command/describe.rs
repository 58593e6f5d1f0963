//! The session's state in words.

use crate::context::Context;
use crate::escalate::tiers::Tiers;
use crate::ledger::Decision;
use crate::price::is_deepseek_peak;
use crate::session::State;
use crate::think::ladder;
use crate::wording;
use bursar_protocol::config::{Job, TierName};
use serde_json::Value;

/// For the host's footer.
pub fn status_line(cx: &Context, state: &State) -> String {
    if !Job::ALL.into_iter().any(|job| cx.is_on(job)) {
        return "bursar off".into();
    }
    let (children, set_aside) = (&state.escalation.children, cx.view.transcript.set_aside_tokens());
    let short = |model: &str| model.rsplit('/').next().unwrap_or(model).to_owned();
    let parts = [
        Some(if cx.config().shadow { "bursar (shadow)" } else { "bursar" }.into()),
        cx.is_on(Job::Think).then(|| format!("thinking {}", level(cx, state))),
        match children.at_work().collect::<Vec<_>>()[..] {
            [] => children.streak.as_deref().map(|model| format!("with {}", short(model))),
            [run] => Some(format!("{} at work", short(&run.model))),
            ref runs => Some(format!("{} children at work", runs.len())),
        },
        (set_aside > 0).then(|| format!("{} set aside", wording::tokens(cx.common.meter.scaled(set_aside)))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn status(cx: &Context, state: &State) -> String {
    let (tiers, caps, children) = (Tiers::of(cx), &cx.config().escalate, &state.escalation.children);
    let jobs = Job::ALL.map(|job| format!("{job} {}", if cx.is_on(job) { "on" } else { "off" })).join(", ");
    let shadow = if cx.config().shadow { " (shadow mode: nothing is changed)" } else { "" };
    let rank = tiers.rank(&cx.view.host.model).map_or("in no tier".into(), |tier| format!("tier {tier}"));
    let pinned = if state.escalation.parent.pinned { ", pinned by your pick" } else { "" };
    let counters = &state.task.counters;
    let mut lines = vec![format!("Jobs: {jobs}{shadow}"), format!("Parent: {} ({rank}{pinned})", cx.view.host.model)];
    lines.extend(tier_lines(cx, &tiers));
    lines.extend([
        format!(
            "Children: {} of {} starts, {} of {}, {} at work",
            children.starts,
            caps.max_child_starts.0,
            wording::usd(children.usd),
            wording::usd(caps.max_child_usd.0),
            children.at_work().count()
        ),
        format!(
            "Context: {} tokens, {} set aside in {} prunes",
            wording::tokens(cx.tokens()),
            wording::tokens(cx.common.meter.scaled(cx.view.transcript.set_aside_tokens())),
            state.pruning.prunes
        ),
        format!("Thinking: {}", level(cx, state)),
    ]);
    if state.task.number > 0 {
        lines.push(format!(
            "Task {}: {} steps, {} reasoning and {} environment failures, {} of {} test runs failed, {} up, {} down",
            state.task.number,
            counters.steps,
            counters.reasoning_failures,
            counters.environment_failures,
            counters.tests_failed,
            counters.tests_run,
            counters.steps_up,
            counters.steps_down
        ));
    }
    lines.join("\n")
}

pub fn explain(cx: &Context, state: &State) -> String {
    let line = |job: Job| match state.latest.get(&job) {
        Some(decision) => format!("{job}: {}, as {}\n  {}", deed(decision), decision.reason, figures(decision)),
        None if !cx.is_on(job) => format!("{job}: off"),
        None if job == Job::Compact => format!("{job}: no prune has been worth its lost cache yet"),
        None => format!("{job}: nothing decided yet"),
    };
    Job::ALL.map(line).into_iter().chain(tier_lines(cx, &Tiers::of(cx))).collect::<Vec<_>>().join("\n")
}

fn level(cx: &Context, state: &State) -> String {
    let name = cx.view.host.level.as_deref().unwrap_or("default");
    match state.thinking.source.as_str() {
        _ if !ladder::has_choice(&cx.view.model) => "n/a".into(),
        _ if state.thinking.manual => format!("{name} (manual)"),
        "" | "embedded" => name.into(),
        judge => format!("{name} ({judge})"),
    }
}

fn tier_lines(cx: &Context, tiers: &Tiers) -> Vec<String> {
    let mut lines = Vec::new();
    for name in TierName::ALL {
        let (tier, usable) = (tiers.get(name), tiers.usable(cx, name));
        let skipped = tier.models.iter().filter(|id| !usable.contains(id)).map(|id| format!("{id} (skipped)"));
        let missing = tier.missing.iter().map(|id| format!("{id} (not in the host)"));
        let models: Vec<String> = usable.iter().cloned().chain(skipped).chain(missing).collect();
        if !models.is_empty() {
            lines.push(format!(
                "Tier {name}{}: {}",
                if tiers.built_in { " (built in)" } else { "" },
                models.join(", ")
            ));
        }
    }
    if lines.is_empty() {
        lines.push("Tiers: none, so nothing is escalated. `bursar install` proposes some".into());
    } else if lines.iter().any(|line| line.contains("deepseek")) {
        lines.push(format!(
            "DeepSeek: {}",
            if is_deepseek_peak(cx.world.now) { "peak hours, so last" } else { "off-peak" }
        ));
    }
    lines
}

fn deed(decision: &Decision) -> &str {
    match decision.action.as_str() {
        "stay" => "stayed on the parent",
        "escalate" => "escalated to a strong child",
        "parallel" => "chose parallel children",
        "release" => "released the child",
        "switch" => "moved the parent",
        "prune" => "set old output aside",
        "checkpoint" => "wrote a checkpoint",
        "native" => "left the summary to the host",
        "raise" => "raised the level",
        "lower" => "lowered the level",
        "hold" | "skip" | "manual" => "changed nothing",
        other => other,
    }
}

/// The details that matter to a person, with their labels. `bursar log` has them all.
const FIGURES: [(&str, &str); 16] = [
    ("before", "from"),
    ("after", "to"),
    ("model", "model"),
    ("tier", "tier"),
    ("fallback", "a fall-back"),
    ("resumed", "resumed"),
    ("verdict", "verdict"),
    ("hard", "chance of hard"),
    ("judge", "judge"),
    ("contextTokens", "context"),
    ("handoverTokens", "hand-over"),
    ("freedTokens", "freed"),
    ("afterTokens", "context now"),
    ("estimatedUsd", "about"),
    ("expectedUsd", "expected saving"),
    ("cacheUsd", "lost cache"),
];

fn figures(decision: &Decision) -> String {
    let figure = |(key, label): (&str, &str)| {
        let shown = match decision.detail.get(key)? {
            Value::Bool(true) => return Some(label.to_owned()),
            Value::String(text) if !text.is_empty() => text.clone(),
            Value::Number(number) => match number.as_f64().filter(|number| *number != 0.0)? {
                usd if key.ends_with("Usd") => wording::usd(usd),
                tokens if key.ends_with("Tokens") => format!("{} tokens", wording::tokens(tokens as u32)),
                share => format!("{:.0}%", 100.0 * share),
            },
            _ => return None,
        };
        Some(format!("{label} {shown}"))
    };
    FIGURES.into_iter().filter_map(figure).collect::<Vec<_>>().join(", ")
}
