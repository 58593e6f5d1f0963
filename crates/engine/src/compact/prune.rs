//! Sets old output aside on bursar's own initiative.

use super::plan::{Budget, old_outputs, plan_above};
use super::{originals, policy, signed};
use crate::context::Context;
use crate::item::Item;
use crate::text::estimate_tokens;
use crate::{price, wording};
use bursar_protocol::config::Job;
use bursar_protocol::effect::Effect;
use bursar_protocol::wire::{ProviderError, Replacement};
use serde::{Deserialize, Serialize};

/// Providers refuse a request of about 30 MB, which this many large screenshots come close to.
const MAX_PICTURES: u32 = 18;
const PICTURES_KEPT: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Pruning {
    /// The newest output that a prune has ranked, or tried to.
    ranked_through: Option<String>,
    pub prunes: u32,
    /// Thinking was dropped for a refusal, and no request has succeeded since.
    recovering: bool,
}

/// The outputs that may be set aside: not the pinned ones, nor any that the model has yet to read.
pub fn candidates(items: &[Item], pin: u32) -> Vec<usize> {
    let read = items.iter().rposition(|item| item.event.as_reply().is_some()).unwrap_or(0);
    let mut old = old_outputs(items, pin as usize);
    old.truncate(old.partition_point(|at| *at < read));
    old
}

impl Pruning {
    /// `prompt` is the next task's, between tasks.
    pub fn consider(&mut self, cx: &mut Context, prompt: Option<&str>) {
        self.recovering = false;
        if !cx.is_on(Job::Compact) {
            return;
        }
        self.limit_pictures(cx, prompt.is_some());
        if !cx.config().compact.proactive || !(cx.view.host.can_recall || cx.config().shadow) {
            return;
        }
        let transcript = &cx.view.transcript;
        let items = transcript.items();
        let ranked = self.ranked_through.as_ref().and_then(|id| transcript.position(id));
        let fresh = ranked.max(items.iter().rposition(Item::is_pruned)).map_or(0, |at| at + 1);
        let Some(proposal) = policy::propose(cx, &candidates(items, cx.config().compact.pin.0), fresh) else { return };
        let Some(voided) = accepted_edit(cx, proposal.outputs[0], prompt.is_some()) else { return };

        // Whatever comes of it, the same batch is not tried at every step.
        self.ranked_through = proposal.outputs.last().map(|&at| items[at].id.clone());
        let budget = Budget::Tokens(proposal.budget as usize);
        let plan =
            match plan_above(items, &proposal.outputs, budget, proposal.floor, prompt.unwrap_or(""), cx.world.judge) {
                Ok(plan) => plan,
                Err(error) => {
                    cx.decide(Job::Compact, "skip", format!("{}, but the judge failed: {error}", proposal.reason));
                    return;
                }
            };
        let (mut outputs, mut changed, mut freed) = (Vec::new(), Vec::new(), 0);
        for planned in plan.outputs {
            let item = &items[planned.item];
            let text = planned.text.unwrap_or_else(|| item.output().to_owned());
            if text != item.shown_output() {
                freed += i64::from(item.output_tokens()) - i64::from(estimate_tokens(&text));
                outputs.push(Replacement { id: item.id.clone(), text });
                changed.push(item);
            }
        }
        let Some(freed) = u32::try_from(freed).ok().filter(|freed| *freed >= proposal.least_freed) else { return };
        let expected_usd = proposal.gain.filter(|_| price::is_priced(&cx.view.model));
        if let Err(error) = cx.archive(originals::missing(cx, changed)) {
            cx.decide(Job::Compact, "skip", format!("{}, but the archive failed: {error}", proposal.reason));
            return;
        }
        let (freed, count) = (cx.common.meter.scaled(freed), outputs.len());
        cx.notice(format!("Set aside {} tokens of {count} old outputs: {}", wording::tokens(freed), proposal.reason));
        cx.decide(Job::Compact, "prune", proposal.reason)
            .with("outputs", count)
            .with("freedTokens", freed)
            .with("expectedUsd", expected_usd)
            .with("judge", plan.judged_by);
        self.replace(cx, outputs, voided);
    }

    /// Takes the thinking out if a provider refuses it after a prune. Returns whether that was the error.
    pub fn recover(&mut self, cx: &mut Context, error: &ProviderError) -> bool {
        let ids = signed::replies(cx, 0);
        let ours = self.prunes > 0 && signed::is_refusal(error) && cx.view.host.can_drop_thinking && !ids.is_empty();
        if !ours || std::mem::replace(&mut self.recovering, true) {
            return false;
        }
        cx.decide(Job::Compact, "recover", "the provider refused thinking that was signed before a prune");
        cx.change(Effect::DropThinking { ids });
        cx.change(Effect::Retry);
        true
    }

    /// The archive holds text only; the host's own history still has the pictures.
    fn limit_pictures(&mut self, cx: &mut Context, between_tasks: bool) {
        let items = cx.view.transcript.items();
        let pictures = |at: &usize| items[*at].call().map_or(0, |call| call.images);
        let mut left: u32 = (0..items.len()).map(|at| pictures(&at)).sum();
        if left <= MAX_PICTURES || cx.config().shadow {
            return;
        }
        let mut old = candidates(items, 1);
        old.retain(|at| {
            let goes = pictures(at) > 0 && left > PICTURES_KEPT;
            left -= if goes { pictures(at) } else { 0 };
            goes
        });
        let Some(voided) = old.first().and_then(|&first| accepted_edit(cx, first, between_tasks)) else { return };
        let marked = |&at: &usize| Replacement {
            id: items[at].id.clone(),
            text: format!("{}\n[picture set aside: call the tool again to see it]", items[at].output()),
        };
        let outputs: Vec<_> = old.iter().map(marked).collect();
        let reason = "the request would grow past what providers accept";
        cx.notice(format!("Set aside the pictures of {} old outputs: {reason}", outputs.len()));
        cx.decide(Job::Compact, "prune", reason).with("outputs", outputs.len());
        self.replace(cx, outputs, voided);
    }

    fn replace(&mut self, cx: &mut Context, outputs: Vec<Replacement>, voided: Vec<String>) {
        self.prunes += 1;
        cx.common.meter.note_prefix_change();
        cx.change(Effect::Replace { outputs });
        if !voided.is_empty() {
            cx.change(Effect::DropThinking { ids: voided });
        }
    }
}

/// The thinking that must go with an edit at `from`, if the provider would accept that edit now. Within a task it
/// wants its thinking back.
fn accepted_edit(cx: &Context, from: usize, between_tasks: bool) -> Option<Vec<String>> {
    let voided = signed::voided(cx, from);
    (voided.is_empty() || between_tasks && cx.view.host.can_drop_thinking).then_some(voided)
}
