//! A replay for the terminal.

use super::Played;
use crate::output;
use bursar_engine::ledger::Decision;
use bursar_engine::text::one_line;
use bursar_engine::wording;
use bursar_report::{Account, Totals, count};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_DECISIONS: usize = 25;
const MOST_ROWS: usize = 10;

/// The decisions that changed course in the longest session.
pub fn decisions(played: &[Played]) -> Option<String> {
    let Played { account, events, requests, .. } = played.iter().min_by_key(|one| Reverse(one.requests))?;
    let changes = |(_, decision): &(_, &Decision)| !matches!(&*decision.action, "stay" | "hold" | "keep" | "skip");
    let changes: Vec<_> = events.iter().zip(&account.decisions).filter(changes).collect();
    let rows = changes.iter().take(MOST_DECISIONS).map(|(event, decision)| {
        vec![event.to_string(), decision.job.to_string(), decision.action.clone(), one_line(&decision.reason, 100)]
    });
    let (id, shown, all) = (one_line(&account.id, 80), rows.len(), account.decisions.len());
    let heading = format!("Session {id}, {requests} requests: {shown} of its {all} decisions (`--json` has all)");
    (shown > 0).then(|| format!("{heading}\n{}", output::table(&["Event", "Job", "Action", "Reason"], &[0], rows)))
}

pub fn bill(accounts: &[Account]) -> String {
    let totals = Totals::of_accounts(accounts);
    let [without, with] = amounts(&totals);
    [
        table("Host", accounts, |account, _| &account.host),
        table("Model", accounts, |_, model| model),
        table("Project", accounts, |account, _| &account.project),
        format!("Sessions: {}. Without bursar: {without}. With bursar: {with}.\n{}", accounts.len(), totals.savings()),
    ]
    .join("\n\n")
}

fn table(name: &str, accounts: &[Account], key: for<'a> fn(&'a Account, &'a str) -> &'a str) -> String {
    let mut groups = BTreeMap::new();
    for account in accounts {
        account.add_to(&mut groups, |_, model| key(account, model).to_owned());
    }
    let mut groups: Vec<(String, Totals)> = groups.into_iter().collect();
    groups.sort_by_key(|(_, totals)| Reverse((totals.usd_without().map(|usd| (usd * 1e6) as i64), totals.tokens())));
    let rows = groups.iter().take(MOST_ROWS).map(|(key, totals)| {
        let (with, without) =
            totals.usd().zip(totals.usd_without()).unwrap_or((totals.tokens() as f64, totals.tokens_without() as f64));
        let change = format!("{:+.1}%", 100.0 * (with - without) / without.max(f64::MIN_POSITIVE));
        let key = if key.is_empty() { "-".into() } else { one_line(key, 60) };
        [key]
            .into_iter()
            .chain(amounts(totals))
            .chain([change, totals.counts.prunes.to_string(), totals.counts.recalls.to_string()])
            .collect()
    });
    let more = groups.len().checked_sub(MOST_ROWS + 1).map(|more| vec![format!("and {} more", more + 1)]);
    output::table(&[name, "Without", "With", "Change", "Prunes", "Recalls"], &[1, 2, 3, 4, 5], rows.chain(more))
}

/// Without bursar, and with it.
fn amounts(totals: &Totals) -> [String; 2] {
    let both = [(totals.usd_without(), totals.tokens_without()), (totals.usd(), totals.tokens())];
    both.map(|(usd, tokens)| usd.map_or_else(|| format!("{} tokens", count(tokens)), wording::usd))
}
