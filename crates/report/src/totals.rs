use bursar_engine::ledger::{Decision, Saving, Spend, Spender};
use bursar_engine::wording::usd;
use bursar_protocol::config::Job;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub models: BTreeSet<String>,
    pub input: u64,
    pub output: u64,
    pub cache_write: u64,
    pub cache_read: u64,
    pub parent: Share,
    pub children: Share,
    pub judge: Share,
    /// Of requests with no known price, which no figure in dollars covers.
    pub unpriced_tokens: u64,
    /// Summed over the requests that lacked them.
    pub set_aside_tokens: i64,
    pub saving: Saving,
    pub counts: Counts,
    /// What the engine expected hand-overs, and the cache lost to level changes, to cost.
    pub handovers_usd: f64,
    pub level_changes_usd: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Share {
    pub requests: u64,
    pub tokens: u64,
    /// Absent where no request has a price.
    pub usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub prunes: u64,
    pub recalls: u64,
    pub rereads: u64,
    pub children: u64,
    pub level_changes: u64,
}

/// A decision that changed something.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Move {
    Prune,
    Recall,
    Reread,
    Child,
    Level,
}

impl Move {
    pub fn of(decision: &Decision) -> Option<Move> {
        let changes_level =
            || decision.detail.get("before").zip(decision.detail.get("after")).is_some_and(|(a, b)| a != b);
        match (decision.job, &*decision.action) {
            (Job::Compact, "prune" | "checkpoint") => Some(Move::Prune),
            (Job::Compact, "recall") => Some(Move::Recall),
            (Job::Compact, "reread") => Some(Move::Reread),
            (Job::Escalate, "escalate" | "parallel") if decision.detail.contains_key("run") => Some(Move::Child),
            (Job::Think, _) if changes_level() => Some(Move::Level),
            _ => None,
        }
    }
}

impl Totals {
    pub fn of<'a>(
        spends: impl IntoIterator<Item = &'a Spend>,
        decisions: impl IntoIterator<Item = &'a Decision>,
    ) -> Totals {
        let mut totals = Totals::default();
        spends.into_iter().for_each(|spend| totals.add(spend));
        decisions.into_iter().for_each(|decision| totals.count(decision));
        totals
    }

    pub fn of_accounts(accounts: &[crate::Account]) -> Totals {
        Totals::of(accounts.iter().flat_map(|one| &one.spends), accounts.iter().flat_map(|one| &one.decisions))
    }

    pub(crate) fn add(&mut self, spend: &Spend) {
        if !self.models.contains(&spend.model) {
            self.models.insert(spend.model.clone());
        }
        let before = self.tokens();
        self.input += u64::from(spend.usage.input);
        self.output += u64::from(spend.usage.output);
        self.cache_write += u64::from(spend.usage.cache_write);
        self.cache_read += u64::from(spend.usage.cache_read);
        let tokens = self.tokens() - before;
        let share = match spend.spender {
            Spender::Parent => &mut self.parent,
            Spender::Child => &mut self.children,
            Spender::Judge => &mut self.judge,
        };
        (share.requests, share.tokens) = (share.requests + 1, share.tokens + tokens);
        match spend.usd {
            Some(usd) => *share.usd.get_or_insert(0.0) += usd,
            None => self.unpriced_tokens += tokens,
        }
        self.set_aside_tokens += spend.set_aside_tokens;
        self.saving.avoided += spend.saving.avoided;
        self.saving.rewrites += spend.saving.rewrites;
        self.saving.recalls += spend.saving.recalls;
    }

    pub(crate) fn count(&mut self, decision: &Decision) {
        let Some(made) = Move::of(decision).filter(|_| !decision.detail.contains_key("shadow")) else { return };
        let figure = |key| decision.detail.get(key).and_then(Value::as_f64).unwrap_or(0.0);
        self.handovers_usd += figure("estimatedUsd");
        self.level_changes_usd += figure("cacheUsd");
        *match made {
            Move::Prune => &mut self.counts.prunes,
            Move::Recall => &mut self.counts.recalls,
            Move::Reread => &mut self.counts.rereads,
            Move::Child => &mut self.counts.children,
            Move::Level => &mut self.counts.level_changes,
        } += 1;
    }

    pub fn tokens(&self) -> u64 {
        self.input + self.output + self.cache_write + self.cache_read
    }

    pub fn tokens_without(&self) -> u64 {
        (self.tokens() - self.judge.tokens).saturating_add_signed(self.set_aside_tokens)
    }

    pub fn requests(&self) -> u64 {
        self.parent.requests + self.children.requests + self.judge.requests
    }

    pub fn usd(&self) -> Option<f64> {
        [self.parent.usd, self.children.usd, self.judge.usd].into_iter().flatten().reduce(|a, b| a + b)
    }

    /// Negative for a loss. Nobody can say what the children's work would have cost without them, so it is on
    /// neither side.
    pub fn net_saving(&self) -> Option<f64> {
        self.usd().map(|_| self.saving.net() - self.judge.usd.unwrap_or(0.0))
    }

    pub fn usd_without(&self) -> Option<f64> {
        Some(self.usd()? + self.net_saving()?)
    }

    /// Such as `Net loss` and `$0.12 (3.1%)`.
    pub fn net(&self) -> (&'static str, String) {
        let (net, whole, text) = match self.net_saving().zip(self.usd_without()) {
            Some((net, without)) => (net, without, usd(net.abs())),
            None => {
                let (with, without) = (self.tokens(), self.tokens_without());
                (without as f64 - with as f64, without as f64, format!("{} tokens", count(without.abs_diff(with))))
            }
        };
        let percent = if whole > 0.0 { 100.0 * net.abs() / whole } else { 0.0 };
        (if net < 0.0 { "Net loss" } else { "Net saving" }, format!("{text} ({percent:.1}%)"))
    }

    /// The bill by who spent it, and then [`Totals::savings`].
    pub fn summary(&self) -> String {
        let total = Share { requests: self.requests(), tokens: self.tokens(), usd: self.usd() };
        let shares = [("Parent", self.parent), ("Children", self.children), ("Judge", self.judge), ("Total", total)];
        let line = |(name, share): (&str, Share)| {
            let usd = share.usd.map_or(String::new(), |amount| format!("{}, ", usd(amount)));
            format!("{name}: {usd}{} tokens in {} requests\n", count(share.tokens), share.requests)
        };
        shares.map(line).concat() + &self.savings()
    }

    pub fn savings(&self) -> String {
        let (name, net) = self.net();
        let mut lines = vec![format!("{name} (estimate): {net}")];
        if self.usd().is_some() {
            let Saving { avoided, rewrites, recalls } = self.saving;
            let [avoided, rewrites, recalls, judge] =
                [avoided, rewrites, recalls, self.judge.usd.unwrap_or(0.0)].map(usd);
            lines.push(format!(
                "  {avoided} not sent, less {rewrites} cache rewrites, {recalls} recalls, {judge} judge"
            ));
        }
        let Counts { prunes, recalls, rereads, children, level_changes } = self.counts;
        lines.push(format!("  Prunes: {prunes}, recalls: {recalls}, files read again: {rereads}"));
        let about = |amount, what| self.usd().map_or(String::new(), |_| format!(" (about {} {what})", usd(amount)));
        if children + level_changes > 0 {
            let (handovers, cache) =
                (about(self.handovers_usd, "to hand over"), about(self.level_changes_usd, "of lost cache"));
            lines.push(format!(
                "Not in that estimate: {children} children{handovers}, {level_changes} level changes{cache}"
            ));
        }
        if self.unpriced_tokens > 0 && self.usd().is_some() {
            lines.push(format!(
                "Not in the dollars: {} tokens of models with no known price",
                count(self.unpriced_tokens)
            ));
        }
        lines.join("\n")
    }

    pub fn json(&self) -> Value {
        json!({
            "models": self.models,
            "requests": self.requests(),
            "inputTokens": self.input,
            "outputTokens": self.output,
            "cacheCreationTokens": self.cache_write,
            "cacheReadTokens": self.cache_read,
            "totalTokens": self.tokens(),
            "unpricedTokens": self.unpriced_tokens,
            "usd": self.usd(),
            "parent": self.parent,
            "children": self.children,
            "judge": self.judge,
            "estimate": {
                "netSavingUsd": self.net_saving(),
                "notSentUsd": self.usd().and(Some(self.saving.avoided)),
                "cacheRewritesUsd": self.usd().and(Some(self.saving.rewrites)),
                "recallsUsd": self.usd().and(Some(self.saving.recalls)),
                "levelChangesUsd": self.usd().and(Some(self.level_changes_usd)),
                "notSentTokens": self.set_aside_tokens,
            },
            "counts": self.counts,
        })
    }
}

/// A count in three digits or so.
pub fn count(number: u64) -> String {
    match u32::try_from(number) {
        Ok(number @ ..1_000_000_000) => bursar_engine::wording::tokens(number),
        _ => format!("{:.2}B", number as f64 / 1e9),
    }
}
