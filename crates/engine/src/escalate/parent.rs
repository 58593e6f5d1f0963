//! The parent is sticky: it moves at a session's start, on the user's word, and when its quota runs out.

use super::quota;
use super::tiers::Tiers;
use crate::context::Context;
use crate::wording;
use bursar_protocol::config::{Job, TierName};
use bursar_protocol::effect::Effect;
use bursar_protocol::wire::ProviderError;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Parent {
    /// The user chose the model.
    pub pinned: bool,
    placed: bool,
    /// The model to return to when the task ends.
    before_override: Option<String>,
    /// The model to return to when its quota is back.
    before_quota: Option<String>,
}

impl Parent {
    pub fn user_picked(&mut self) {
        *self = Parent { pinned: true, placed: true, ..Parent::default() };
    }

    pub fn start_task(&mut self, cx: &mut Context, tiers: &Tiers) {
        let is_new = !std::mem::replace(&mut self.placed, true) && cx.view.transcript.last_reply().is_none();
        let parent_tier = cx.config().escalate.parent_tier;
        match tiers.rank(&cx.view.host.model) {
            None if !tiers.is_empty() => {
                let text = format!("{} is in no tier, so nothing is escalated from it", cx.view.host.model);
                cx.warn("no tier", text);
            }
            Some(rank) if is_new && rank != parent_tier => {
                if let Some(model) = tiers.usable(cx, parent_tier).into_iter().next() {
                    switch(cx, model, "a new session starts on the parent tier; pick a model to keep it");
                }
            }
            _ => {}
        }
        if let Some(model) = self.before_quota.take_if(|model| quota::mark_on(cx, model).is_none()) {
            switch(cx, model, "its quota is back");
        }
        if quota::mark_on(cx, &cx.view.host.model).is_some() {
            self.fall_back(cx, tiers);
        }
    }

    /// Moves the parent for this task. Returns the model, if the tier or one below it has any left.
    pub fn lend_to(&mut self, cx: &mut Context, tiers: &Tiers, tier: TierName) -> Option<String> {
        let model = tiers.at_or_below(cx, tier)?;
        if model != cx.view.host.model {
            self.before_override = Some(cx.view.host.model.clone());
            switch(cx, model.clone(), "you asked for it, for this turn");
        }
        Some(model)
    }

    pub fn end_task(&mut self, cx: &mut Context) {
        if let Some(model) = self.before_override.take() {
            cx.set_model(model);
        }
    }

    pub fn provider_error(&mut self, cx: &mut Context, error: &ProviderError) {
        let model = cx.view.host.model.clone();
        let tiers = Tiers::of(cx);
        if quota::notice_error(cx, &model, error).is_some() && tiers.rank(&model).is_some() {
            let effect = if self.fall_back(cx, &tiers) { Effect::Retry } else { Effect::GiveUp };
            cx.change(effect);
        }
    }

    pub fn undo(&self) -> Option<Effect> {
        self.before_override.clone().map(|model| Effect::SetModel { model })
    }

    /// A whole session never moves up to a strong tier by itself: no cap would bound that.
    fn fall_back(&mut self, cx: &mut Context, tiers: &Tiers) -> bool {
        let spent = cx.view.host.model.clone();
        let (Some(rank), Some(mark)) = (tiers.rank(&spent), quota::mark_on(cx, &spent)) else { return false };
        let (until, left) = (mark.until, wording::duration(mark.until - cx.world.now));
        let Some(model) = tiers.at_or_below(cx, rank).or_else(|| tiers.at_or_below(cx, TierName::Balanced)) else {
            let text = format!("{spent} is out of quota for {left}, and no fall-back has any. Pick another model");
            cx.warn(&format!("quota {}", until / 60_000), text);
            return false;
        };
        if self.before_override.is_none() {
            self.before_quota.get_or_insert(spent.clone());
        }
        switch(cx, model, &format!("{spent} is out of quota for {left}"));
        true
    }
}

fn switch(cx: &mut Context, model: String, reason: &str) {
    let before = cx.view.host.model.clone();
    cx.decide(Job::Escalate, "switch", reason).with("before", before).with("model", &model);
    cx.notice(format!("Now on {model}: {reason}"));
    cx.set_model(model);
}
