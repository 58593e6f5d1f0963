//! Estimates what setting text aside has saved or cost, request by request.

use crate::call::{Kind, same_file};
use crate::context::Context;
use crate::item::Item;
use crate::ledger::{Saving, Spend};
use crate::meter::{Meter, Reading};
use crate::price;
use crate::transcript::Transcript;
use bursar_protocol::config::Job;
use bursar_protocol::model::Model;
use bursar_protocol::surface::RECALL_TOOL;
use bursar_protocol::transcript::Usage;
use serde::{Deserialize, Serialize};

/// The ids of the calls that fetched set-aside text again: recalls, and reads of a file whose last read was pruned.
/// The agent might have read the file again anyway, so this errs against bursar.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadBack(Vec<String>);

impl ReadBack {
    pub fn tokens(&self, transcript: &Transcript) -> u32 {
        let whole = |at: usize| transcript.items()[at].tokens() + transcript.items()[at].set_aside_tokens();
        self.0.iter().filter_map(|id| transcript.position(id)).map(whole).sum()
    }

    /// Whether the latest step did nothing but fetch text again.
    pub fn fills_last_step(&self, transcript: &Transcript) -> bool {
        let after = transcript.last_reply().map_or(&[][..], |at| &transcript.items()[at + 1..]);
        let mut calls = after.iter().filter(|item| item.call().is_some()).peekable();
        calls.peek().is_some() && calls.all(|call| self.0.contains(&call.id))
    }
}

/// Without bursar, the request `before` would have brought this one's reply, and this one would not have been made.
pub fn charge_as_extra(spend: &mut Spend, model: &Model, before: &Usage) {
    let more_output = f64::from(spend.usage.output) - f64::from(before.output);
    let without = more_output * price::price_at(model, spend.usage.context()).output / 1e6;
    spend.saving.avoided = 0.0;
    spend.saving.recalls = spend.usd.unwrap_or(0.0) - spend.saving.rewrites - without;
    spend.set_aside_tokens = -i64::from(spend.usage.context());
}

/// Looks at the item that was appended last.
pub fn notice_read_back(cx: &mut Context) {
    let transcript = &cx.view.transcript;
    let Some((item, earlier)) = transcript.items().split_last() else { return };
    let is_recall = item.call().is_some_and(|call| call.name == RECALL_TOOL);
    let is_reread = transcript.set_aside_tokens() > 0 && reads_again(item, earlier);
    if !is_recall && !is_reread {
        return;
    }
    let (ids, tokens) = (&mut cx.common.read_back.0, item.output_tokens());
    ids.retain(|id| transcript.position(id).is_some());
    ids.push(item.id.clone());
    if is_reread {
        cx.decide(Job::Compact, "reread", "the model read again what was set aside").with("tokens", tokens);
    }
}

/// Whether the latest call on this file was a pruned read, and this one shows text that it has lost.
fn reads_again(item: &Item, earlier: &[Item]) -> bool {
    let (Kind::Read, [path]) = (item.facts.kind, &item.facts.paths[..]) else { return false };
    let touches = |other: &&Item| {
        let read = other.facts.paths.iter().filter(|_| other.facts.kind == Kind::Read);
        read.chain(&other.facts.changed).any(|other| same_file(path, other))
    };
    earlier.iter().rfind(touches).is_some_and(|last| {
        let mut long_lines = item.output().lines().filter(|line| line.len() >= 40).take(50);
        last.is_pruned() && long_lines.any(|line| last.output().contains(line) && !last.shown_output().contains(line))
    })
}

/// For the request of `reading`, which `meter` has not observed yet.
pub fn estimate(model: &Model, meter: &Meter, reading: &Reading) -> Saving {
    let Some(last) = meter.last().filter(|_| reading.set_aside > 0 || reading.read_back > 0) else {
        return Saving::default();
    };
    let usage = reading.usage;
    let (set_aside, cached) = (i64::from(reading.set_aside), i64::from(usage.cache_read));
    let newly = if meter.prefix_changed() { set_aside - i64::from(last.set_aside) } else { 0 };
    // After a prune the usage cannot show whether the cache had lasted. Taking it for warm errs against bursar.
    let (warm, lost) = match newly > 0 {
        true if meter.is_cold(model, reading.time) || !meter.caches() => (false, 0),
        true => (true, i64::from(last.usage.context()) - newly - cached),
        false => (!price::looks_cold(&usage, &last.usage), 0),
    };

    let read_back = i64::from(reading.read_back);
    let cached_back = if warm && newly <= 0 { read_back.min(last.read_back.into()) } else { 0 };
    let rewritten = price::resized(usage, -cached_back, cached_back - read_back);
    let lost = lost.clamp(0, (rewritten.context() - rewritten.cache_read).into());
    let lighter = price::resized(rewritten, lost, -lost);
    let without = if warm { price::resized(lighter, set_aside, 0) } else { price::resized(lighter, 0, set_aside) };
    Saving::of_bills([without, lighter, rewritten, usage].map(|usage| price::usd(model, &usage).unwrap_or(0.0)))
}
