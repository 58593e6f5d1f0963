//! When a prune pays, and how deep it goes. Changing the prompt's start loses the cache from there on, so it is done
//! rarely, in batches. The constants are tuned on replayed sessions: see `docs/bill.md`.

use super::plan::untouchable;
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
const RECALLS_PER_REQUEST: f64 = 0.15;
/// What one recall reads back, and what the model writes to ask for it.
const RECALLED_TOKENS: f64 = 800.0;
const RECALL_CALL_TOKENS: f64 = 100.0;
/// The judge counts the needs of about this many requests, and about this many of them share a recall.
const JUDGED_REQUESTS: f64 = 30.0;
const NEEDS_PER_RECALL: f64 = 2.0;
/// What a batch has cost so far, as a share of what it would have if it had been its present size throughout.
const CARRIED_SHARE: f64 = 0.5;

pub struct Proposal {
    /// Positions of the outputs to fit into the budget.
    pub outputs: Vec<usize>,
    /// In estimated tokens.
    pub budget: u32,
    /// Expected needs for each estimated token, below which text costs more to carry than to recall.
    pub floor: f32,
    /// A plan that frees fewer estimated tokens does not pay.
    pub least_freed: u32,
    pub reason: &'static str,
    /// The expected net saving: in USD where the model has a price.
    pub gain: Option<f64>,
}

/// `old` lists the outputs that may be touched; those from `fresh` on have not been through a prune.
pub fn propose(cx: &Context, old: &[usize], fresh: usize) -> Option<Proposal> {
    let (items, model, meter) = (cx.view.transcript.items(), &cx.view.model, &cx.common.meter);
    let touchable = |outputs: &[usize]| -> Vec<usize> {
        outputs.iter().copied().filter(|at| untouchable(&items[*at]).is_none()).collect()
    };
    let new = touchable(&old[old.partition_point(|at| *at < fresh)..]);
    let freed = share(shown(items, &new), 1.0 - cx.config().compact.keep.0);
    if meter.scaled(freed) < MIN_FREED_TOKENS || price::is_local(model) {
        return None;
    }
    if let Some(limit) = cx.view.host.compacts_at.filter(|limit| cx.tokens() >= share(*limit, NEAR)) {
        return make_room(cx, touchable(old), limit);
    }
    // Ranking again what was kept before is not worth a remote judge's time and money.
    if cx.world.judge.is_remote() {
        return weigh(cx, new, fresh);
    }
    // Where the whole cache goes in any case, what was kept before can be ranked again for nothing.
    let loses_all = model.breakpoint_cache || meter.is_lost(model, cx.world.now);
    let latest = if loses_all { None } else { weigh(cx, new, fresh) };
    let mut all = touchable(old);
    // What is gone altogether stays so, which bounds the work of a prune by the size of the context.
    all.retain(|&at| !items[at].is_pruned() || items[at].shown_output().contains('\n'));
    let all = weigh(cx, all, fresh);
    [latest, all].into_iter().flatten().reduce(|a, b| if b.gain > a.gain { b } else { a })
}

/// Everything is ranked afresh, to leave room for a long stretch without another prune.
fn make_room(cx: &Context, outputs: Vec<usize>, limit: u32) -> Option<Proposal> {
    let (items, meter, keep) = (cx.view.transcript.items(), &cx.common.meter, cx.config().compact.keep.0);
    let shown = shown(items, &outputs);
    let rest = cx.tokens().saturating_sub(meter.scaled(shown));
    let room = meter.unscaled(share(limit, 0.6).saturating_sub(rest));
    let budget = share(whole(items, &outputs), keep).min(room.max(share(shown, keep)));
    let helps = rest + meter.scaled(budget) <= share(limit, 0.75);
    helps.then_some(Proposal {
        outputs,
        budget,
        floor: 0.0,
        least_freed: 1,
        reason: "the window is filling",
        gain: None,
    })
}

/// A prune of `outputs`, if it is expected to pay and is due.
fn weigh(cx: &Context, outputs: Vec<usize>, fresh: usize) -> Option<Proposal> {
    let (items, model, meter) = (cx.view.transcript.items(), &cx.view.model, &cx.common.meter);
    let (keep, context) = (cx.config().compact.keep.0, cx.tokens());
    let (ranked, new) = outputs.split_at(outputs.partition_point(|at| *at < fresh));
    let estimate = share(shown(items, new), 1.0 - keep) + share(shown(items, ranked), STALE_SHARE);
    let freed = meter.scaled(estimate).min(context);
    let after = context - freed;
    // A price tier is avoided only if the prune leaves room to grow below it.
    let ahead = meter.rates(model, share(context, 1.0 / NEAR));
    let avoids_tier = ahead.miss > meter.rates(model, share(after, 1.0 / (NEAR * NEAR))).miss;
    let then = meter.rates(model, if avoids_tier { after } else { context });
    let now = if avoids_tier { ahead } else { then };
    // A session is expected to run half as long again as it has.
    let requests_left = f64::from((2 + meter.requests / 2).min(60));

    let cold = meter.is_lost(model, cx.world.now);
    let resent = if cold { 0 } else { cached_from(cx, outputs[0]).saturating_sub(freed) };
    let lost_cache = f64::from(resent) * (then.miss - then.read);
    let not_written = if cold { f64::from(freed) * (now.miss - now.read) } else { 0.0 };
    let recall = f64::from(after) * then.read
        + RECALL_CALL_TOKENS * then.output
        + RECALLED_TOKENS * (then.miss + requests_left * then.read);
    let recalls = RECALLS_PER_REQUEST * f64::from(freed) / f64::from(context) * recall;
    let each_request = f64::from(context) * now.read - f64::from(after) * then.read - recalls;
    let gain = not_written - lost_cache + requests_left * each_request;

    // The next batch will lose the cache again, so this one waits until carrying it has cost as much as that.
    let waited = meter.requests_unbroken();
    let is_ripe = waited >= MIN_INTERVAL && CARRIED_SHARE * f64::from(waited) * each_request >= lost_cache;
    let reason = match (avoids_tier, cold, is_ripe) {
        (true, ..) => "a higher price tier is near",
        (_, true, _) => "the cache is cold",
        (.., true) => "the saving repays the lost cache",
        _ => return None,
    };
    let carry = meter.scale() * (then.miss + requests_left.min(JUDGED_REQUESTS) * then.read);
    // Only the embedded judge's figures are expected needs; another's only rank.
    let floor = if cx.world.judge.is_remote() { 0.0 } else { (NEEDS_PER_RECALL * carry / recall) as f32 };
    let budget = share(whole(items, &outputs), keep).min(share(shown(items, new), keep) + shown(items, ranked));
    let least_freed = if cold { 1 } else { estimate / 2 };
    (gain > 0.0).then_some(Proposal { outputs, budget, floor, least_freed, reason, gain: Some(gain) })
}

/// The cached tokens that an edit at `first` loses. Reasoning that the transcript does not show is among them.
fn cached_from(cx: &Context, first: usize) -> u32 {
    let (transcript, system) = (&cx.view.transcript, cx.common.meter.before_messages());
    // A cache that hits only at marked points loses every message.
    let (first, safe) = match cx.view.model.breakpoint_cache {
        true => (0, system.min(price::MAX_SYSTEM_TOKENS)),
        false => (first, system),
    };
    let unseen = transcript.last_reply().unwrap_or(0).max(first);
    let cached: u32 = transcript.items()[first..unseen].iter().map(Item::tokens).sum();
    share(cx.tokens().saturating_sub(safe), f64::from(cached) / f64::from(transcript.tokens().max(1)))
}

fn shown(items: &[Item], outputs: &[usize]) -> u32 {
    outputs.iter().map(|&at| items[at].output_tokens()).sum()
}

fn whole(items: &[Item], outputs: &[usize]) -> u32 {
    outputs.iter().map(|&at| items[at].output_tokens() + items[at].set_aside_tokens()).sum()
}

fn share(tokens: u32, share: f64) -> u32 {
    (f64::from(tokens) * share) as u32
}
