//! Starts, watches and ends children, under the session's caps.

use super::handover::{self, Known};
use super::quota;
use super::run::{Cause, Order, Run, Work};
use super::tiers::Tiers;
use crate::compact::marker;
use crate::context::Context;
use crate::ledger::Spender;
use crate::think::ladder;
use crate::{price, wording};
use bursar_protocol::config::{Job, TierName};
use bursar_protocol::effect::{ChildStart, Effect};
use bursar_protocol::level::Level;
use bursar_protocol::transcript::Change;
use bursar_protocol::wire::{ChildEnd, ChildOutcome, ProviderError};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("escalation is switched off")]
    Off,
    #[error("the parent's model is in no tier")]
    NoTier,
    #[error("no tier outranks the parent's")]
    NothingStronger,
    #[error("no model of that tier has quota left")]
    NoModelLeft,
    #[error("other children are at work")]
    Busy,
    #[error("this session has started its {0} children (`escalate.maxChildStarts`)")]
    Starts(u32),
    #[error("this session's children may spend no more than {} (`escalate.maxChildUsd`)", wording::usd(*.0))]
    Spend(f64),
    #[error("{0}")]
    Handover(String),
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Children {
    pub starts: u32,
    pub usd: f64,
    known: Option<Known>,
    /// The model of the strong child, while the turns stay hard.
    pub streak: Option<String>,
    #[serde(skip)]
    runs: BTreeMap<u32, Run>,
}

impl Children {
    pub fn start(&mut self, cx: &mut Context, tiers: &Tiers, order: Order) -> Result<(), Refusal> {
        let started = self.attempt(cx, tiers, order, Work::default());
        if let Err(refusal @ (Refusal::Starts(_) | Refusal::Spend(_))) = &started {
            cx.warn(&refusal.to_string(), format!("No child was started: {refusal}"));
        }
        started
    }

    /// Ends the streak and returns its model. The child itself stays known.
    pub fn release(&mut self) -> Option<String> {
        self.streak.take()
    }

    /// A run that the host never began, because the user aborted first, must not hold a place.
    pub fn end_task(&mut self) {
        self.runs.values_mut().for_each(|run| run.abandoned = true);
    }

    pub fn at_work(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().filter(|run| !run.abandoned)
    }

    /// After a rewind the child would remember work that never happened.
    pub fn forget(&mut self) {
        self.known = None;
    }

    pub fn observe(&mut self, cx: &mut Context, number: u32, change: Change) {
        let Some(run) = self.runs.get_mut(&number) else { return };
        let (model, usage) = match change {
            Change::Append { event, .. } => {
                run.observe(&event);
                (None, event.as_reply().and_then(|reply| reply.usage))
            }
            Change::SideBill { model, usage } => (model, Some(usage)),
            _ => return,
        };
        if let Some(usage) = usage.filter(|usage| usage.context() > 0) {
            self.usd += cx.spend(Spender::Child, model.unwrap_or_else(|| run.model.clone()), usage).unwrap_or(0.0);
        }
    }

    pub fn step(&mut self, cx: &mut Context, number: u32) {
        let caps = &cx.config().escalate;
        let Some(run) = self.runs.get_mut(&number) else { return cx.effects.push(Effect::StopChild { run: number }) };
        if !run.continues {
            return;
        }
        if self.usd > 0.0 && self.usd >= caps.max_child_usd.0 {
            run.capped = Some(Refusal::Spend(caps.max_child_usd.0).to_string());
        } else if run.steps >= caps.max_child_steps.0 {
            run.capped = Some(format!("it has made its {} requests (`escalate.maxChildSteps`)", run.steps));
        }
        if run.capped.is_some() || run.abandoned {
            cx.effects.push(Effect::StopChild { run: number });
        }
    }

    pub fn retry(&self, cx: &mut Context, number: u32, error: &ProviderError) {
        if self.runs.get(&number).is_none_or(|run| quota::spent(cx, &run.model, error).is_some()) {
            cx.effects.push(Effect::StopChild { run: number });
        }
    }

    /// Starts a fall-back, or hands the parent the outcome.
    pub fn end(&mut self, cx: &mut Context, number: u32, end: &ChildEnd) {
        let Some(mut run) = self.runs.remove(&number) else { return };
        run.work.setback = run.setback(end);
        let failure = end.error.as_ref().filter(|_| end.outcome == ChildOutcome::Failed);
        let mark = failure.and_then(|error| quota::notice_error(cx, &run.model, error));
        if let Some(mark) = &mark {
            run.work.setback = Some(format!("it is out of quota for {}", wording::duration(mark.until - cx.world.now)));
        }
        // The provider's own words stay out of the log.
        let outcome = format!("{:?}", end.outcome).to_lowercase();
        cx.decide(Job::Escalate, "report", format!("the child's run ended: {outcome}"))
            .with("run", number)
            .with("model", &run.model)
            .with("steps", run.steps)
            .with("filesChanged", run.work.files.len());
        if run.order.cause != Cause::Parallel {
            self.remember(cx, number, &run, end);
        }
        let never_began = end.outcome == ChildOutcome::Failed && run.steps == 0;
        if !run.abandoned && (mark.is_some() || never_began || end.outcome == ChildOutcome::Lost) {
            let mut work = run.work.clone();
            work.tried.extend((end.outcome != ChildOutcome::Lost).then(|| run.model.clone()));
            if self.attempt(cx, &Tiers::of(cx), run.order.clone(), work).is_ok() {
                return;
            }
        }
        if let Some(setback) = run.work.setback.as_ref().filter(|_| end.outcome != ChildOutcome::Aborted) {
            let text = format!("{} did not finish: {setback}. The parent carries on", run.model);
            cx.effects.push(Effect::Notice { text, warning: true });
        }
        let text = run.report(number, end);
        cx.effects.push(match run.order.cause {
            Cause::Prompt | Cause::Stuck => Effect::Message { text },
            Cause::Asked | Cause::Parallel => Effect::ToolResult { text, is_error: run.work.setback.is_some() },
        });
    }

    fn remember(&mut self, cx: &Context, number: u32, run: &Run, end: &ChildEnd) {
        let usable = !matches!(end.outcome, ChildOutcome::Failed | ChildOutcome::Lost) && run.steps > 0;
        self.streak = self.streak.take().filter(|_| usable);
        self.known = end.child.clone().filter(|_| usable).map(|id| Known {
            id,
            model: run.model.clone(),
            run: number,
            seen: run.seen.clone(),
            task: marker::handle(&run.order.task),
            tokens: run.tokens,
            ended: cx.world.now,
        });
    }

    fn attempt(&mut self, cx: &mut Context, tiers: &Tiers, order: Order, work: Work) -> Result<(), Refusal> {
        let (caps, parallel) = (&cx.config().escalate, order.cause == Cause::Parallel);
        let (tier, model) = choose(cx, tiers, &order, &work)?;
        let model = price::in_force(cx.view.describe(&model), cx.world.now);
        // A local model serves one conversation at a time.
        let at_once = if price::is_local(&model) { 1 } else { caps.max_concurrent_children.0 as usize };
        if self.starts >= caps.max_child_starts.0 {
            return Err(Refusal::Starts(self.starts));
        }
        if self.at_work().count() >= at_once
            || !parallel && self.at_work().any(|run| run.order.cause != Cause::Parallel)
        {
            return Err(Refusal::Busy);
        }
        let known = self.known.as_ref().filter(|_| !parallel).map(|known| (known, self.streak.is_some()));
        let handover = handover::prepare(cx, &model, &order, &work, known).map_err(Refusal::Handover)?;
        let committed = self.usd + self.at_work().map(|run| run.reserved_usd).sum::<f64>();
        if handover.usd.is_some_and(|usd| committed + usd > caps.max_child_usd.0) {
            return Err(Refusal::Spend(caps.max_child_usd.0));
        }

        self.starts += 1;
        let cost = handover.usd.map_or(format!("{} tokens", wording::tokens(handover.tokens)), wording::usd);
        let verb = match (parallel, &handover.resume) {
            (true, _) => "Subtask to",
            (_, Some(_)) => "Resuming",
            (_, None) => "Escalating to",
        };
        let reason = work.tried.last().map_or(order.reason.clone(), |failed| format!("{failed} could not take it"));
        cx.notice(format!("{verb} {} (about {cost} to hand over): {reason}", model.id));
        cx.decide(Job::Escalate, if parallel { "parallel" } else { "escalate" }, reason)
            .with("run", self.starts)
            .with("tier", tier)
            .with("model", &model.id)
            .with("fallback", tiers.get(tier).models.first() != Some(&model.id))
            .with("resumed", handover.resume.is_some())
            .with("handoverTokens", handover.tokens)
            .with("estimatedUsd", handover.usd);
        if !parallel {
            self.streak = Some(model.id.clone());
        }
        if cx.config().shadow {
            return Ok(());
        }
        let usual = ladder::rung(&model, if parallel { Level::Low } else { Level::High });
        let level = tiers.get(tier).variant.as_deref().map_or(usual, |variant| ladder::nearest(&model, variant));
        cx.effects.push(Effect::StartChild(ChildStart {
            run: self.starts,
            resume: handover.resume,
            model: model.id.clone(),
            level: level.map(String::from),
            label: format!("{} on {}", if parallel { "Subtask" } else { "Hard task" }, model.name()),
            prompt: handover.prompt,
            idle_seconds: caps.child_idle_seconds.0,
        }));
        let run = Run {
            order,
            work: Work { last_words: String::new(), ..work },
            model: model.id,
            seen: cx.view.transcript.items().last().map(|item| item.id.clone()),
            steps: 0,
            tokens: handover.tokens,
            reserved_usd: handover.usd.unwrap_or(0.0),
            continues: false,
            capped: None,
            abandoned: false,
        };
        self.runs.insert(self.starts, run);
        Ok(())
    }
}

/// The first untried model of the ordered tier or, failing that, of its neighbour.
fn choose(cx: &Context, tiers: &Tiers, order: &Order, work: &Work) -> Result<(TierName, String), Refusal> {
    let parent = &cx.view.host.model;
    let rank = tiers.rank(parent).ok_or(Refusal::NoTier)?;
    let parallel = order.cause == Cause::Parallel;
    let mut candidates = vec![TierName::Fast, TierName::Balanced];
    if !parallel {
        candidates.clone_from(&cx.config().escalate.escalate_on);
        candidates.retain(|tier| *tier > rank);
        candidates.sort_by_key(|tier| (*tier > order.tier, (*tier as u8).abs_diff(order.tier as u8)));
    }
    candidates.retain(|tier| !tiers.get(*tier).models.is_empty());
    let refusal = if candidates.is_empty() { Refusal::NothingStronger } else { Refusal::NoModelLeft };
    let models = candidates.into_iter().flat_map(|tier| tiers.usable(cx, tier).into_iter().map(move |id| (tier, id)));
    models.into_iter().find(|(_, id)| !work.tried.contains(id) && (parallel || id != parent)).ok_or(refusal)
}
