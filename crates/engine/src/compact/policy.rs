//! When a prune pays, and how deep it goes. Changing the prompt's start loses the cache from there on, so it is done
//! rarely, in batches. The constants are tuned on replayed sessions: see `docs/bill.md`.

use super::batch::{Batch, Scope};
use crate::context::Context;
use crate::item::Item;
use crate::price;

/// Less is never worth a change of the prefix.
const MIN_FREED_TOKENS: u32 = 2000;
/// Requests between two prunes of a warm cache.
const MIN_INTERVAL: u32 = 12;
/// The share of the host's trigger, or of a price tier, from which it counts as near.
const NEAR: f64 = 0.9;
/// The share of what earlier prunes kept that is expected to go when it is ranked again.
const STALE_SHARE: f64 = 0.2;
/// Expected recalls for each later request, if everything in the context were set aside.
const RECALLS_PER_REQUEST: f64 = 0.1;
/// What one recall reads back, and what the model writes to ask for it.
const RECALLED_TOKENS: f64 = 800.0;
const RECALL_CALL_TOKENS: f64 = 100.0;
/// About this many of the needs that the judge expects share a recall.
const NEEDS_PER_RECALL: f64 = 2.5;
/// The share of its budget that a prune is expected to fill, where it keeps only what is worth carrying.
const FILLED_SHARE: f64 = 0.6;
/// A batch waits until this share of its size, carried since the last prune, has cost as much as the lost cache will.
/// Where all cached messages are lost, waiting spreads that loss and may meet a cold cache; elsewhere the loss grows.
const CARRIED_SHARE: f64 = 0.8;
const CARRIED_SHARE_LOSING_ALL: f64 = 0.4;
/// Many sessions end sooner than expected, so the lost cache must be repaid within this share of the requests so far.
const PAYBACK_SHARE: f64 = 0.3;

pub struct Proposal {
    pub batch: Batch,
    /// In estimated tokens.
    pub budget: u32,
    /// Expected needs for each estimated token, below which text costs more to carry than to recall.
    pub floor: f32,
    /// A prune that frees fewer real tokens does not pay.
    pub least_freed: u32,
    pub reason: &'static str,
    /// The expected net saving: in USD where the model has a price.
    pub gain: Option<f64>,
}

pub fn propose(cx: &Context, scope: Scope) -> Option<Proposal> {
    let (model, meter) = (&cx.view.model, &cx.common.meter);
    let latest = Batch::gather(cx, scope, scope.fresh, scope.fresh)?;
    let freed = meter.scaled(share(latest.new, 1.0 - cx.config().compact.keep.0)) + latest.spent;
    if freed < MIN_FREED_TOKENS || price::is_local(model) {
        return None;
    }
    if let Some(limit) = cx.view.host.compacts_at.filter(|limit| cx.tokens() >= share(*limit, NEAR)) {
        return make_room(cx, Batch::gather(cx, scope, 0, 0)?, limit);
    }
    let is_lost = meter.is_lost(model, cx.world.now);
    // No reason can hold yet, so the whole context need not be looked over.
    if !is_lost && meter.requests_unbroken() < MIN_INTERVAL && model.long_prompt_prices.is_empty() {
        return None;
    }
    // Ranking again what was kept before is not worth a remote judge's time and money.
    let outputs_from = if cx.world.judge.is_remote() { scope.fresh } else { 0 };
    let all = Batch::gather(cx, scope, outputs_from, 0).and_then(|all| weigh(cx, all));
    // Where the whole cache goes in any case, reaching further back costs nothing.
    let latest = if model.breakpoint_cache || is_lost { None } else { weigh(cx, latest) };
    [latest, all].into_iter().flatten().reduce(|a, b| if b.gain > a.gain { b } else { a })
}

/// All that is left is ranked afresh, to leave room for a long stretch without another prune.
fn make_room(cx: &Context, batch: Batch, limit: u32) -> Option<Proposal> {
    let (meter, keep, shown) = (&cx.common.meter, cx.config().compact.keep.0, batch.new + batch.ranked);
    let rest = cx.tokens().saturating_sub(meter.scaled(shown) + batch.spent);
    let room = meter.unscaled(share(limit, 0.6).saturating_sub(rest));
    let budget = share(batch.whole, keep).min(room.max(share(shown, keep)));
    let helps = rest + meter.scaled(budget) <= share(limit, 0.75);
    helps.then_some(Proposal { batch, budget, floor: 0.0, least_freed: 1, reason: "the window is filling", gain: None })
}

/// A prune of `batch`, if it is expected to pay and is due.
fn weigh(cx: &Context, batch: Batch) -> Option<Proposal> {
    let (model, meter) = (&cx.view.model, &cx.common.meter);
    let (keep, context) = (cx.config().compact.keep.0, cx.tokens());
    // Only the embedded judge's figures are expected needs; another's only rank.
    let has_floor = !cx.world.judge.is_remote();
    let kept = if has_floor { keep * FILLED_SHARE } else { keep };
    let of_outputs = meter.scaled(share(batch.new, 1.0 - kept) + share(batch.ranked, STALE_SHARE));
    let freed = (of_outputs + batch.spent).min(context);
    let after = context - freed;
    // A price tier is avoided only if the prune leaves room to grow below it.
    let ahead = meter.rates(model, share(context, 1.0 / NEAR));
    let avoids_tier = ahead.miss > meter.rates(model, share(after, 1.0 / (NEAR * NEAR))).miss;
    let then = meter.rates(model, if avoids_tier { after } else { context });
    let now = if avoids_tier { ahead } else { then };
    // A session is expected to run half as long again as it has.
    let requests_left = f64::from((2 + meter.requests / 2).min(60));

    let cold = meter.is_lost(model, cx.world.now);
    let resent = if cold { 0 } else { cached_from(cx, batch.start(cx.view.transcript.items())).saturating_sub(freed) };
    let lost_cache = f64::from(resent) * (then.miss - then.read);
    let not_written = if cold { f64::from(freed) * (now.miss - now.read) } else { 0.0 };
    let recall = f64::from(after) * then.read
        + RECALL_CALL_TOKENS * then.output
        + RECALLED_TOKENS * (then.miss + requests_left * then.read);
    let recalls = RECALLS_PER_REQUEST * f64::from(of_outputs.min(freed)) / f64::from(context) * recall;
    let each_request = f64::from(context) * now.read - f64::from(after) * then.read - recalls;
    let gain = not_written - lost_cache + requests_left * each_request;

    // The next batch will lose the cache again, so this one waits until carrying it has cost as much as that.
    let waited = meter.requests_unbroken();
    let carried = if model.breakpoint_cache { CARRIED_SHARE_LOSING_ALL } else { CARRIED_SHARE };
    let payback = (carried * f64::from(waited)).min(PAYBACK_SHARE * f64::from(meter.requests));
    let is_ripe = waited >= MIN_INTERVAL && payback * each_request >= lost_cache;
    let reason = match (avoids_tier, cold, is_ripe) {
        (true, ..) => "a higher price tier is near",
        (_, true, _) => "the cache is cold",
        (.., true) => "the saving repays the lost cache",
        _ => return None,
    };
    let carry = meter.scale() * (then.miss + requests_left * then.read);
    let floor = if has_floor { (NEEDS_PER_RECALL * carry / recall) as f32 } else { 0.0 };
    let budget = share(batch.whole, keep).min(share(batch.new, keep) + batch.ranked);
    let least_freed = if cold { 1 } else { freed / 2 };
    (gain > 0.0).then_some(Proposal { batch, budget, floor, least_freed, reason, gain: Some(gain) })
}

/// The cached tokens that an edit at `first` loses. Reasoning that the transcript does not show is among them.
fn cached_from(cx: &Context, first: usize) -> u32 {
    let (transcript, system) = (&cx.view.transcript, cx.common.meter.before_messages());
    // A cache that hits only at marked points loses every message.
    let (first, safe) = match cx.view.model.breakpoint_cache {
        true => (0, system.min(price::MAX_SYSTEM_TOKENS)),
        false => (first, system),
    };
    let (items, unseen) = (transcript.items(), transcript.last_reply().unwrap_or(0).max(first));
    let outside: u32 = items[..first].iter().chain(&items[unseen..]).map(Item::tokens).sum();
    let cached = transcript.tokens().saturating_sub(outside);
    share(cx.tokens().saturating_sub(safe), f64::from(cached) / f64::from(transcript.tokens().max(1)))
}

fn share(tokens: u32, share: f64) -> u32 {
    (f64::from(tokens) * share) as u32
}
