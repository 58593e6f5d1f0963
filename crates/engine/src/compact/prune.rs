//! Sets old output aside on bursar's own initiative.

use super::batch::{self, Scope};
use super::plan::{Budget, Plan, outputs_before, plan_above};
use super::policy::{self, Proposal};
use super::{originals, spent, thinking};
use crate::context::Context;
use crate::item::Item;
use crate::text::estimate_tokens;
use crate::{price, wording};
use bursar_protocol::config::Job;
use bursar_protocol::effect::Effect;
use bursar_protocol::wire::{ProviderError, Replacement};
use indexmap::IndexSet;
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
        let fresh = ranked.max(items.iter().rposition(Item::has_gap)).map_or(0, |at| at + 1);
        let Some(proposal) = policy::propose(cx, Scope { fresh, between_tasks: prompt.is_some() }) else { return };
        let batch = &proposal.batch;
        let Some(voided) = accepted_edit(cx, batch.start(items), prompt.is_some()) else { return };

        // Whatever comes of it, the same batch is not tried at every step.
        self.ranked_through = batch.outputs.last().map(|&at| items[at].id.clone());
        let budget = Budget::Tokens(proposal.budget as usize);
        match plan_above(items, &batch.outputs, budget, proposal.floor, prompt.unwrap_or(""), cx.world.judge) {
            Ok(plan) => self.carry_out(cx, &proposal, plan, voided),
            Err(error) => {
                cx.decide(Job::Compact, "skip", format!("{}, but the judge failed: {error}", proposal.reason));
            }
        }
    }

    fn carry_out(&mut self, cx: &mut Context, proposal: &Proposal, plan: Plan, voided: Vec<String>) {
        let (items, batch, reason) = (cx.view.transcript.items(), &proposal.batch, proposal.reason);
        let (mut outputs, mut originals, mut before, mut after) = (Vec::new(), Vec::new(), 0, 0);
        for planned in plan.outputs {
            let (item, loses_arguments) = (&items[planned.item], batch.arguments.binary_search(&planned.item).is_ok());
            let text = planned.text.as_deref().unwrap_or(item.output());
            if text == item.shown_output() && !loses_arguments {
                continue;
            }
            (before, after) = (before + item.output_tokens(), after + estimate_tokens(text));
            originals.extend(originals::missing(cx, [item]));
            let call = item.call().filter(|_| loses_arguments || item.lacks_arguments());
            let arguments = call.map(|_| spent::original(item));
            let text = arguments.as_ref().map(spent::heading).unwrap_or_default() + text;
            originals.extend(arguments.filter(|_| loses_arguments));
            let input = call.map(|call| spent::target(call, &item.facts));
            outputs.push(Replacement { id: item.id.clone(), text, input });
        }
        let freed = (cx.common.meter.scaled(before) + batch.spent).saturating_sub(cx.common.meter.scaled(after));
        if freed < proposal.least_freed {
            return;
        }
        let stale = batch.thinking.iter().map(|&at| items[at].id.clone());
        let dropped: IndexSet<String> = stale.chain(voided).collect();
        if let Err(error) = cx.archive(originals) {
            cx.decide(Job::Compact, "skip", format!("{reason}, but the archive failed: {error}"));
            return;
        }
        let (count, expected_usd) = (outputs.len(), proposal.gain.filter(|_| price::is_priced(&cx.view.model)));
        let also = if dropped.is_empty() { "" } else { " and earlier thinking" };
        cx.notice(format!("Set aside {} tokens of {count} old calls{also}: {reason}", wording::tokens(freed)));
        cx.decide(Job::Compact, "prune", reason)
            .with("outputs", count)
            .with("arguments", batch.arguments.len())
            .with("thinking", dropped.len())
            .with("freedTokens", freed)
            .with("expectedUsd", expected_usd)
            .with("judge", plan.judged_by);
        self.replace(cx, outputs, dropped.into_iter().collect());
    }

    /// Takes the thinking out if a provider refuses it after a prune. Returns whether that was the error.
    pub fn recover(&mut self, cx: &mut Context, error: &ProviderError) -> bool {
        let ids = thinking::replies(cx, 0);
        let ours = self.prunes > 0 && thinking::is_refusal(error) && cx.view.host.can_drop_thinking && !ids.is_empty();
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
        let mut left = cx.view.transcript.pictures();
        if left <= MAX_PICTURES || cx.config().shadow {
            return;
        }
        let mut old = outputs_before(items, batch::old_end(items, 1));
        old.retain(|at| {
            let goes = pictures(at) > 0 && left > PICTURES_KEPT;
            left -= if goes { pictures(at) } else { 0 };
            goes
        });
        let Some(voided) = old.first().and_then(|&first| accepted_edit(cx, first, between_tasks)) else { return };
        let marked = |&at: &usize| Replacement {
            id: items[at].id.clone(),
            text: format!("{}\n[picture set aside: call the tool again to see it]", items[at].output()),
            input: None,
        };
        let outputs: Vec<_> = old.iter().map(marked).collect();
        let reason = "the request would grow past what providers accept";
        cx.notice(format!("Set aside the pictures of {} old outputs: {reason}", outputs.len()));
        cx.decide(Job::Compact, "prune", reason).with("outputs", outputs.len());
        self.replace(cx, outputs, voided);
    }

    fn replace(&mut self, cx: &mut Context, outputs: Vec<Replacement>, dropped: Vec<String>) {
        self.prunes += 1;
        cx.common.meter.note_prefix_change();
        cx.change(Effect::Replace { outputs });
        if !dropped.is_empty() {
            cx.change(Effect::DropThinking { ids: dropped });
        }
    }
}

/// The thinking that must go with an edit at `from`, if the provider would accept that edit now. Within a task it
/// wants its thinking back.
fn accepted_edit(cx: &Context, from: usize, between_tasks: bool) -> Option<Vec<String>> {
    let voided = thinking::voided(cx, from);
    (voided.is_empty() || between_tasks && cx.view.host.can_drop_thinking).then_some(voided)
}
