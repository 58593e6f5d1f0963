//! When a prune pays. Changing the prompt's start loses the cache from there on, so it is done rarely, in batches.

use super::plan::untouchable;
use crate::context::Context;
use crate::item::Item;
use crate::price;
use crate::text::estimate_tokens;

/// Less is never worth a change of the prefix.
const MIN_FREED_TOKENS: u32 = 2000;
/// The share of the host's trigger, or of a price tier, from which it counts as near.
const NEAR: f64 = 0.9;
/// Assumed recalls for each later request, if everything in the context were set aside.
const RECALLS_PER_REQUEST: f64 = 0.1;
const RECALLED_TOKENS: f64 = 1500.0;

pub struct Proposal {
    /// Positions of the outputs to fit into the budget.
    pub outputs: Vec<usize>,
    /// In estimated tokens.
    pub budget: u32,
    pub reason: &'static str,
    /// The expected net saving, where the model has a price.
    pub usd: Option<f64>,
}

/// `old` lists the outputs that may be touched; those from `fresh` on have not been through a prune.
pub fn propose(cx: &Context, old: &[usize], fresh: usize) -> Option<Proposal> {
    let (items, model, meter) = (cx.view.transcript.items(), &cx.view.model, &cx.common.meter);
    let (keep, context) = (cx.config().compact.keep.0, cx.tokens());
    let touchable = |at: &usize| untouchable(&items[*at]).is_none();
    let new: Vec<usize> = old[old.partition_point(|at| *at < fresh)..].iter().copied().filter(touchable).collect();
    let new_tokens: u32 = new.iter().map(|&at| items[at].output_tokens()).sum();
    let budget = share(new_tokens, keep);
    let freed = meter.scaled(new_tokens - budget);
    if freed < MIN_FREED_TOKENS || !price::is_priced(model) {
        return None;
    }

    if let Some(limit) = cx.view.host.compacts_at.filter(|limit| context >= share(*limit, NEAR)) {
        // Everything is ranked afresh, to leave room for a long stretch without another prune.
        let outputs: Vec<usize> = old.iter().copied().filter(touchable).collect();
        let shown: u32 = outputs.iter().map(|&at| items[at].output_tokens()).sum();
        let whole: u32 = outputs.iter().map(|&at| estimate_tokens(items[at].output())).sum();
        let rest = context.saturating_sub(meter.scaled(shown));
        let room = meter.unscaled(share(limit, 0.6).saturating_sub(rest));
        let budget = share(whole, keep).min(room.max(share(shown, keep)));
        let helps = rest + meter.scaled(budget) <= share(limit, 0.75);
        return helps.then_some(Proposal { outputs, budget, reason: "the window is filling", usd: None });
    }

    let after = context.saturating_sub(freed);
    let (now, then) = (meter.rates(model, share(context, 1.0 / NEAR)), meter.rates(model, after));
    let cold = meter.is_lost(model, cx.world.now);
    // A cache that hits only at marked points loses every message.
    let first = if model.breakpoint_cache { 0 } else { new[0] };
    let unseen = cx.view.transcript.last_reply().unwrap_or(0).max(first);
    let resent = meter.scaled(items[first..unseen].iter().map(Item::tokens).sum()).saturating_sub(freed);
    let lost_cache = f64::from(resent) * (then.miss - then.read);
    let at_once = if cold { f64::from(freed) * (now.miss - now.read) } else { -lost_cache };
    let recall = f64::from(after) * then.read + RECALLED_TOKENS * then.miss;
    let recalls = RECALLS_PER_REQUEST * f64::from(freed) / f64::from(context) * recall;
    let each_request = f64::from(context) * now.read - f64::from(after) * then.read - recalls;
    // A session is expected to run half as long again as it has.
    let requests_left = f64::from((meter.requests / 2).clamp(2, 60));
    let usd = at_once + requests_left * each_request;
    let reason = match (now.miss > then.miss, cold) {
        (true, _) => "a higher price tier is near",
        (_, true) => "the cache is cold",
        _ => "the saving repays the lost cache",
    };
    let is_batch = cold || freed >= share(context, 0.25);
    (usd > 0.0 && is_batch).then_some(Proposal { outputs: new, budget, reason, usd: Some(usd) })
}

fn share(tokens: u32, share: f64) -> u32 {
    (f64::from(tokens) * share) as u32
}
