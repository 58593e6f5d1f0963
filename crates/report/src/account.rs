use crate::Totals;
use bursar_engine::ledger::{Decision, Spend};
use bursar_protocol::Millis;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// One session with its children.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub id: String,
    pub host: String,
    pub project: String,
    /// In the order of time.
    pub spends: Vec<Spend>,
    pub decisions: Vec<Decision>,
    /// Its times only give the order.
    pub undated: bool,
    /// Requests before this time may be a fork's copies.
    pub copies_before: Millis,
}

impl Account {
    pub fn totals(&self) -> Totals {
        Totals::of(&self.spends, &self.decisions)
    }

    /// Adds each request and decision to the group that `key` names for its time and model. A decision has the
    /// model of the request after it.
    pub fn add_to<K: Ord>(&self, groups: &mut BTreeMap<K, Totals>, key: impl Fn(Millis, &str) -> K) {
        for spend in &self.spends {
            groups.entry(key(spend.time, &spend.model)).or_default().add(spend);
        }
        for decision in &self.decisions {
            let next = self.spends.partition_point(|spend| spend.time < decision.time);
            if let Some(spend) = self.spends.get(next).or(self.spends.last()) {
                groups.entry(key(spend.time, &spend.model)).or_default().count(decision);
            }
        }
    }
}

pub fn day(time: Millis, zone: &TimeZone) -> Date {
    zone.to_datetime(Timestamp::from_millisecond(time).unwrap_or_default()).date()
}

/// A fork repeats its origin's requests, which were paid once. They stay with the first account that has them.
pub fn drop_copies(accounts: &mut [Account]) {
    let mut seen = FxHashSet::default();
    for account in accounts {
        let mut copied_until = None;
        account.spends.retain(|spend| {
            let is_copy = spend.time < account.copies_before && seen.contains(&(spend.time, spend.usage));
            copied_until = is_copy.then_some(spend.time).or(copied_until);
            !is_copy
        });
        account.decisions.retain(|decision| Some(decision.time) > copied_until);
        seen.extend(account.spends.iter().map(|spend| (spend.time, spend.usage)));
    }
}
