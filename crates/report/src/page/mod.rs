//! One page that needs no network: spend by day, and each session's requests and decisions.

use crate::totals::Move;
use crate::{Account, Totals, count, day};
use bursar_engine::ledger::{Decision, Spend, Spender};
use bursar_engine::wording;
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub struct Labels<'a> {
    pub title: &'a str,
    pub note: &'a str,
    /// What to call the bills with and without bursar.
    pub with: &'a str,
    pub without: &'a str,
}

pub fn render(accounts: &[Account], labels: &Labels, zone: &TimeZone) -> String {
    let totals = Totals::of_accounts(accounts);
    let mut sessions: Vec<_> = accounts.iter().map(|account| (account.totals(), account)).collect();
    sessions.sort_by(|(a, _), (b, _)| size(b).partial_cmp(&size(a)).unwrap_or(std::cmp::Ordering::Equal));
    let data = json!({
        "title": labels.title,
        "note": labels.note,
        "with": labels.with,
        "without": labels.without,
        "priced": totals.usd().is_some(),
        "figures": figures(&totals, labels),
        "days": days(accounts, zone, totals.usd().is_some()),
        "sessions": sessions.iter().map(|(totals, account)| session(account, totals)).collect::<Value>(),
    });
    // With no `<` in it, nothing from a session can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    let (style, script) = (include_str!("page.css"), include_str!("page.js"));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>bursar</title>
<style>{style}</style>
<main></main>
<div id="tip" role="tooltip" hidden></div>
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
"#
    )
}

fn size(totals: &Totals) -> (Option<f64>, u64) {
    (totals.usd_without(), totals.tokens())
}

fn figures(totals: &Totals, labels: &Labels) -> Vec<(String, String)> {
    let amount = |usd: Option<f64>, tokens| usd.map_or_else(|| format!("{} tokens", count(tokens)), wording::usd);
    let (name, net) = totals.net();
    let mut figures = vec![
        (labels.without.into(), amount(totals.usd_without(), totals.tokens_without())),
        (labels.with.into(), amount(totals.usd(), totals.tokens())),
        (format!("{name} (estimate)"), net),
    ];
    let costs = [
        ("Cache rewrites", totals.usd().and(Some(totals.saving.rewrites))),
        ("Recalls", totals.usd().and(Some(totals.saving.recalls))),
        ("Children", totals.children.usd),
        ("Judge", totals.judge.usd),
    ];
    figures.extend(costs.into_iter().filter_map(|(name, usd)| Some((name.into(), wording::usd(usd?)))));
    figures
}

fn days(accounts: &[Account], zone: &TimeZone, priced: bool) -> Value {
    const MOST_DAYS: usize = 3660;
    let mut days = BTreeMap::new();
    for account in accounts.iter().filter(|account| !account.undated) {
        account.add_to(&mut days, |time, _| day(time, zone));
    }
    let (Some(first), Some(last)) = (days.keys().next().copied(), days.keys().next_back().copied()) else {
        return json!([]);
    };
    // Days without spend keep their place, unless a wrong clock has made them too many to draw.
    let all: Vec<_> =
        first.series(jiff::Span::new().days(1)).take_while(|date| *date <= last).take(MOST_DAYS).collect();
    for date in all.iter().filter(|_| all.len() < MOST_DAYS) {
        days.entry(*date).or_default();
    }
    let amount = |usd: Option<f64>, tokens: u64| if priced { rounded(usd.unwrap_or(0.0)) } else { tokens as f64 };
    let row = |(date, totals): (&jiff::civil::Date, &Totals)| {
        let [parent, children, judge] = [totals.parent, totals.children, totals.judge].map(|s| amount(s.usd, s.tokens));
        let without = amount(totals.usd_without(), totals.tokens_without());
        json!({ "date": date.to_string(), "parent": parent, "children": children, "judge": judge, "without": without })
    };
    days.iter().map(row).collect()
}

fn session(account: &Account, totals: &Totals) -> Value {
    let own: Vec<&Spend> = account.spends.iter().filter(|spend| spend.spender == Spender::Parent).collect();
    let request = |spend: &&Spend| {
        let (context, usd) = (spend.usage.context(), spend.usd.unwrap_or(0.0));
        json!([context, i64::from(context) + spend.set_aside_tokens, rounded(usd), rounded(usd + spend.saving.net())])
    };
    let mark = |decision: &Decision| {
        let kind = Move::of(decision).map(|made| if made == Move::Reread { Move::Recall } else { made })?;
        let request = own.partition_point(|spend| spend.time < decision.time);
        Some(json!({ "request": request, "kind": kind, "text": describe(decision, kind) }))
    };
    json!({
        "id": account.id,
        "host": account.host,
        "project": account.project,
        "model": own.first().map_or("", |spend| &spend.model),
        "priced": totals.usd().is_some(),
        "cost": totals.usd().unwrap_or(totals.tokens() as f64),
        "without": totals.usd_without().unwrap_or(totals.tokens_without() as f64),
        "requests": own.iter().map(request).collect::<Value>(),
        "marks": account.decisions.iter().filter_map(mark).collect::<Value>(),
    })
}

fn describe(decision: &Decision, kind: Move) -> String {
    let text = |key| decision.detail.get(key).and_then(Value::as_str).unwrap_or("default");
    let tokens = |key| decision.detail.get(key).and_then(Value::as_u64).map(|it| format!(" {} tokens", count(it)));
    let what = match kind {
        Move::Prune => format!("Set aside{}", tokens("freedTokens").unwrap_or_default()),
        Move::Recall | Move::Reread => format!("Read back{}", tokens("tokens").unwrap_or_default()),
        Move::Child => format!("Child on {}", text("model")),
        Move::Level => format!("Thinking {} → {}", text("before"), text("after")),
    };
    let shadow = if decision.detail.contains_key("shadow") { " (shadow mode: not done)" } else { "" };
    format!("{what}{shadow}: {}", decision.reason)
}

fn rounded(usd: f64) -> f64 {
    (usd * 1e6).round() / 1e6
}
