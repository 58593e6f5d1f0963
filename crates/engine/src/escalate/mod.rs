//! Escalate: the parent stays cheap, hard turns go to a strong child and mechanical subtasks to cheap ones.

pub mod builtin;
mod children;
mod handover;
mod parent;
mod phrases;
pub(crate) mod quota;
mod run;
pub(crate) mod tiers;

pub(crate) use children::Children;
pub(crate) use parent::Parent;

use crate::context::Context;
use crate::judge::Verdict;
use crate::redact::Redactor;
use crate::task::Task;
use crate::trouble::Stuck;
use bursar_protocol::config::{Job, TierName};
use bursar_protocol::effect::Effect;
use bursar_protocol::surface::PARALLEL_TOOL;
use children::Refusal;
use run::{Cause, Order};
use serde::{Deserialize, Serialize};
use tiers::Tiers;

/// The user has said this often in a row that the fix did not work.
const COMPLAINTS_TO_ESCALATE: u32 = 2;
/// If the strong child could not help twice, a third run would not either.
const RESCUES_PER_TASK: u32 = 2;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Escalation {
    pub parent: Parent,
    pub children: Children,
    rescues: u32,
    /// The parent was told of `jev_parallel` and has not called it yet.
    hinted: bool,
}

impl Escalation {
    /// Settles the parent's model ahead of its task. False for "use luna", which only a task's end takes back.
    pub fn place_early(&mut self, cx: &mut Context, prompt: &str) -> bool {
        if !cx.is_on(Job::Escalate) {
            return true;
        }
        let tiers = Tiers::of(cx);
        self.parent.start_task(cx, &tiers);
        phrases::wanted_tier(prompt, &tiers).is_none()
    }

    /// Takes the turn's action. Returns whether a strong child has the task.
    pub fn start_task(&mut self, cx: &mut Context, task: &Task, prompt: &str, has_tools: bool) -> bool {
        self.rescues = 0;
        if !cx.is_on(Job::Escalate) {
            return false;
        }
        let tiers = Tiers::of(cx);
        tiers.warn_of_missing(cx);
        self.parent.start_task(cx, &tiers);
        let mut started = false;
        if let Some(model) = phrases::wanted_tier(prompt, &tiers).and_then(|tier| self.parent.lend_to(cx, &tiers, tier))
        {
            cx.decide(Job::Escalate, "stay", format!("the user asked for {model}"));
        } else if has_tools && tiers.rank(&cx.view.host.model).is_some() && phrases::wants_parallel(prompt) {
            self.hint_at_parallel(cx);
        } else {
            started = self.follow_verdict(cx, &tiers, task, prompt);
        }
        let (answer, keeps_prompts) = (task.answer.as_ref(), cx.config().log.prompts);
        if let Some(decision) = cx.decisions.last_mut() {
            decision.with("trigger", "task-start").with("task", task.number).with("judge", &task.judged_by);
            decision.with("verdict", answer.map(|answer| answer.verdict));
            decision.with("hard", answer.map(|answer| (f64::from(answer.hard) * 100.0).round() / 100.0));
            if keeps_prompts {
                decision.with("prompt", Redactor::default().line(prompt, 200));
            }
        }
        started
    }

    /// Hands a stuck task to the strong child. Returns whether one started.
    pub fn rescue(&mut self, cx: &mut Context, stuck: Stuck) -> bool {
        if !cx.is_on(Job::Escalate) || self.rescues >= RESCUES_PER_TASK {
            return false;
        }
        self.rescues += 1;
        let task = format!(
            "The previous agent is stuck: {stuck}. Find the real cause, fix it, and finish what the user last asked for."
        );
        let order = Order { cause: Cause::Stuck, tier: TierName::Strong, task, reason: stuck.to_string() };
        let started = self.children.start(cx, &Tiers::of(cx), order);
        if let Err(refusal) = &started {
            self.rescues = RESCUES_PER_TASK;
            cx.decide(Job::Escalate, "stay", format!("{stuck}, but {refusal}"));
        }
        started.is_ok()
    }

    /// The parent called `jev_escalate` or `jev_parallel`.
    pub fn delegate(&mut self, cx: &mut Context, parallel: bool, task: &str) -> Result<(), String> {
        if task.trim().is_empty() {
            return Err("Give the `task` to do.".into());
        }
        let (cause, tier) = if parallel { (Cause::Parallel, TierName::Fast) } else { (Cause::Asked, TierName::Strong) };
        self.hinted &= !parallel;
        let order = Order { cause, tier, task: task.into(), reason: "the parent asked for it".into() };
        let started = match cx.is_on(Job::Escalate) {
            true => self.children.start(cx, &Tiers::of(cx), order),
            false => Err(Refusal::Off),
        };
        match started {
            Ok(()) => {}
            Err(Refusal::Busy) => cx.effects.push(Effect::Wait),
            Err(refusal) => {
                cx.decide(Job::Escalate, "stay", format!("the parent asked for a child, but {refusal}"));
                return Err(format!("No child was started: {refusal}. Do the task yourself, and do not ask again."));
            }
        }
        Ok(())
    }

    pub fn end_task(&mut self, cx: &mut Context) {
        self.parent.end_task(cx);
        self.children.end_task();
        if std::mem::take(&mut self.hinted) {
            cx.decide(Job::Escalate, "ignored", format!("the parent did not call {PARALLEL_TOOL}"));
        }
    }

    fn hint_at_parallel(&mut self, cx: &mut Context) {
        self.hinted = true;
        cx.decide(Job::Escalate, "parallel", "the user asked for parallel work");
        cx.notice("Suggested cheap parallel children to the model".into());
        let text = format!(
            "[bursar] If this request splits into independent, mechanical subtasks, call {PARALLEL_TOOL} once for \
             each, all in one message."
        );
        cx.change(Effect::Message { text });
    }

    fn follow_verdict(&mut self, cx: &mut Context, tiers: &Tiers, task: &Task, prompt: &str) -> bool {
        let verdict = task.answer.as_ref().map(|answer| answer.verdict);
        let complained = task.complaints >= COMPLAINTS_TO_ESCALATE;
        let mut reason: String = match verdict {
            Some(Verdict::Hard) => "the task looks hard",
            _ if complained => "the fix has failed again",
            Some(Verdict::Easy) => "the task looks easy",
            Some(Verdict::Unsure) => "the task is not clearly hard",
            None => "the judge gave no answer",
        }
        .into();
        if verdict == Some(Verdict::Hard) || complained {
            let long = task.answer.as_ref().is_some_and(|answer| answer.long);
            let tier = if long { TierName::Long } else { TierName::Strong };
            let order = Order { cause: Cause::Prompt, tier, task: prompt.into(), reason: reason.clone() };
            match self.children.start(cx, tiers, order) {
                Ok(()) => return true,
                Err(refusal) => reason = format!("{reason}, but {refusal}"),
            }
        }
        let released = self.children.release();
        if let Some(model) = &released {
            cx.notice(format!("Released {model}: this turn stays on {}", cx.view.host.model));
        }
        cx.decide(Job::Escalate, if released.is_some() { "release" } else { "stay" }, reason);
        false
    }
}
