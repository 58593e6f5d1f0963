//! One parent session: routes each event to the three jobs.

use crate::command::{self, Errand};
use crate::compact::prune::Pruning;
use crate::compact::{checkpoint, recall};
use crate::context::{Common, Context, Outcome, World};
use crate::escalate::Escalation;
use crate::escalate::tiers::Tiers;
use crate::ledger::{Decision, Record};
use crate::sync;
use crate::task::Task;
use crate::text::estimate_tokens;
use crate::think::Thinking;
use crate::trouble::Trouble;
use crate::view::View;
use bursar_protocol::config::{Config, Job, JudgeName};
use bursar_protocol::effect::Effect;
use bursar_protocol::model::Model;
use bursar_protocol::surface::{ESCALATE_TOOL, PARALLEL_TOOL, RECALL_TOOL};
use bursar_protocol::transcript::Change;
use bursar_protocol::wire::{HostEvent, HostState, Opening};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// For a busy machine and a slow disk. Each wait for a judge is announced, and comes on top.
const DEADLINE_MS: u32 = 3000;

#[derive(Default)]
pub struct Session {
    saved: Saved,
    view: View,
    /// What the host last said, which in shadow mode is not what the view holds.
    reported: Option<HostState>,
    /// The latest `status` and `onFailure`, which are sent only when they change.
    standing: [Option<Effect>; 2],
}

/// What outlives the process. It holds none of the conversation's text.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    common: Common,
    jobs: State,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct State {
    pub task: Task,
    pub escalation: Escalation,
    pub pruning: Pruning,
    pub thinking: Thinking,
    /// For `explain`.
    pub latest: BTreeMap<Job, Decision>,
    /// The parent was offered the tools that start children.
    has_tools: bool,
    /// There were tiers when the tools were last chosen.
    had_tiers: Option<bool>,
    /// The model and level after the latest event. A host that opens on them again shows no new pick.
    left_on: Option<(String, Option<String>)>,
    /// On opening in mid-task, these count if a prompt comes next: it was the host that ended, not only the binary.
    #[serde(skip)]
    opening_picks: Picks,
}

#[derive(Debug, Default)]
struct Picks {
    model: bool,
    level: bool,
}

pub struct Input {
    pub update: Option<Update>,
    pub host: Option<HostState>,
    pub catalogue: Option<Vec<Model>>,
    pub event: HostEvent,
}

/// A decoded [`bursar_protocol::wire::Sync`].
pub struct Update {
    pub run: Option<u32>,
    pub reset: bool,
    pub changes: Vec<Change>,
}

impl Saved {
    /// What a fork starts from. It has its own child, and its own allowance for children.
    pub fn forked(mut self) -> Saved {
        self.jobs.escalation.children = <_>::default();
        self.jobs.task.active = false;
        self
    }
}

impl Session {
    pub fn new(saved: Saved) -> Session {
        Session { saved, ..Session::default() }
    }

    pub fn saved(&self) -> &Saved {
        &self.saved
    }

    pub fn is_on(&self, job: Job, config: &Config) -> bool {
        self.saved.common.is_on(job, config)
    }

    /// The first event must be `Open`, with the host's state, its catalogue and the whole conversation.
    pub fn handle(&mut self, world: &mut World, input: Input) -> Outcome {
        let Saved { common, jobs: state } = &mut self.saved;
        let (effects, decisions, records) = <_>::default();
        let cx = &mut Context { world, view: &mut self.view, common, effects, decisions, records };
        let opens = matches!(input.event, HostEvent::Open(_));
        if opens {
            self.standing = <_>::default();
        }
        if let Some(catalogue) = input.catalogue {
            cx.view.catalogue = catalogue;
            cx.view.set_model(cx.view.host.model.clone());
        }
        if let Some(mut host) = input.host {
            let before = self.reported.replace(host.clone());
            if cx.config().shadow && before.is_some_and(|before| before.level == host.level) {
                host.level.clone_from(&cx.view.host.level);
            }
            state.see_host(cx, host, opens);
        }
        if let Some(update) = input.update {
            state.see_update(cx, update, opens);
        }
        let errand = state.handle(cx, input.event);
        state.left_on = Some((cx.view.host.model.clone(), cx.view.host.level.clone()));

        for decision in cx.decisions.iter().filter(|decision| decision.explains()) {
            let mut decision = decision.clone();
            decision.detail.shift_remove("prompt");
            state.latest.insert(decision.job, decision);
        }
        let undo = state.escalation.parent.undo().into_iter().chain(state.thinking.undo(cx));
        let effects = undo.filter(|_| !cx.config().shadow).collect();
        let standing = [Effect::Status { text: command::status_line(cx, state) }, Effect::OnFailure { effects }];
        for (sent, effect) in self.standing.iter_mut().zip(standing) {
            if sent.replace(effect.clone()).as_ref() != Some(&effect) {
                cx.effects.push(effect);
            }
        }
        if cx.config().log.enabled {
            cx.records.extend(cx.decisions.drain(..).map(Record::Decision));
        }
        Outcome { effects: std::mem::take(&mut cx.effects), records: std::mem::take(&mut cx.records), errand }
    }
}

impl State {
    /// A model or level that is not the one last seen or set is the user's pick.
    fn see_host(&mut self, cx: &mut Context, host: HostState, opens: bool) {
        let before = std::mem::replace(&mut cx.view.host, host);
        let switched = before.model != cx.view.host.model;
        if switched {
            cx.view.set_model(cx.view.host.model.clone());
        }
        let HostState { level, preset_level, .. } = &cx.view.host;
        let level_picked = if switched { level.is_some() && level != preset_level } else { *level != before.level };
        if !opens {
            self.see_picks(cx, Picks { model: switched, level: level_picked });
        }
    }

    fn see_update(&mut self, cx: &mut Context, update: Update, opens: bool) {
        let children = &mut self.escalation.children;
        let Some(run) = update.run else {
            if update.reset && !opens {
                children.forget();
            }
            return sync::apply(cx, update.reset, update.changes);
        };
        for change in update.changes {
            children.observe(cx, run, change);
        }
    }

    fn handle(&mut self, cx: &mut Context, event: HostEvent) -> Option<Errand> {
        match event {
            HostEvent::Open(opening) => self.open(cx, &opening),
            HostEvent::EarlyPrompt { text } if self.defers(cx, &text) => cx.effects.push(Effect::Wait),
            HostEvent::Prompt { text } | HostEvent::EarlyPrompt { text } => self.start_task(cx, &text),
            HostEvent::StepEnd { continues } => self.end_step(cx, continues),
            HostEvent::ProviderError(error) => {
                if !self.pruning.recover(cx, &error) && cx.is_on(Job::Escalate) {
                    self.escalation.parent.provider_error(cx, &error);
                }
            }
            HostEvent::TaskEnd { .. } | HostEvent::Close { .. } => self.end_task(cx),
            HostEvent::HostCompaction { keep_from, instructions } => {
                checkpoint::offer(cx, keep_from.as_deref(), instructions.as_deref().unwrap_or(""));
            }
            HostEvent::Tool { name, input } => self.run_tool(cx, &name, &input),
            HostEvent::ChildStep { run } => self.escalation.children.step(cx, run),
            HostEvent::ChildRetry { run, error } => self.escalation.children.retry(cx, run, &error),
            HostEvent::ChildEnd { run, end } => self.escalation.children.end(cx, run, &end),
            HostEvent::Refresh => {}
            HostEvent::Command { name, arguments } => {
                let (text, errand) = command::run(cx, self, &name, &arguments);
                cx.effects.push(Effect::Reply { text });
                return errand;
            }
        }
        None
    }

    fn open(&mut self, cx: &mut Context, opening: &Opening) {
        let (host, left_on) = (&cx.view.host, self.left_on.as_ref());
        let new_model = left_on.is_none_or(|(model, _)| *model != host.model);
        let new_level = left_on.is_none_or(|(_, level)| *level != host.level);
        let level = opening.level_chosen && (new_level || new_model);
        self.opening_picks = Picks { model: opening.model_chosen && new_model, level };
        if !self.task.active {
            self.take_opening_picks(cx);
        }
        let acts = !cx.config().shadow;
        self.has_tools = self.settle_tiers(cx) && acts && cx.config().enables(Job::Escalate);
        let items = cx.view.transcript.items();
        let has_gaps = items.iter().any(|item| item.has_gap() || checkpoint::is_checkpoint(item));
        let recalls = acts && cx.config().enables(Job::Compact) || has_gaps || self.has_tools;
        let offers = [(ESCALATE_TOOL, self.has_tools), (PARALLEL_TOOL, self.has_tools), (RECALL_TOOL, recalls)];
        let tools = offers.into_iter().filter(|(_, offered)| *offered).map(|(name, _)| name.into()).collect();
        cx.effects.push(Effect::Ready { tools, deadline_ms: DEADLINE_MS, folder: None });
    }

    fn take_opening_picks(&mut self, cx: &mut Context) {
        let picks = std::mem::take(&mut self.opening_picks);
        self.see_picks(cx, picks);
    }

    fn see_picks(&mut self, cx: &mut Context, picks: Picks) {
        if picks.model {
            self.escalation.parent.user_picked();
        }
        if picks.level {
            self.thinking.user_picked(cx);
        }
    }

    /// Tiers come and go with the parent's provider and the catalogue, but a change of tools costs the cache and voids
    /// signed thinking. So once a request has been made, only tiers that the user lists can change the answer.
    fn settle_tiers(&mut self, cx: &Context) -> bool {
        let tiers = Tiers::of(cx);
        let before = self.had_tiers.filter(|_| cx.common.meter.requests > 0);
        let has_tiers = before.map_or(!tiers.is_empty(), |had| had || !tiers.is_empty() && !tiers.built_in);
        *self.had_tiers.insert(has_tiers)
    }

    /// Does what cannot wait for the turn to begin, if the rest would wait for a judge.
    fn defers(&mut self, cx: &mut Context, prompt: &str) -> bool {
        let is_remote = |job| cx.is_on(job) && cx.config().judge_of(job) != JudgeName::Embedded;
        let waits = [Job::Escalate, Job::Think, Job::Compact].into_iter().any(is_remote);
        waits && !self.task.active && self.escalation.place_early(cx, prompt)
    }

    fn start_task(&mut self, cx: &mut Context, prompt: &str) {
        // Ending the task would stop its children halfway, so the prompt joins it.
        if self.escalation.children.at_work().next().is_some() {
            return;
        }
        // A model that is picked must not give way to the one that the broken-off task was to return to.
        if self.opening_picks.model {
            self.escalation.parent.user_picked();
        }
        self.end_task(cx);
        self.take_opening_picks(cx);
        let escalates = cx.is_on(Job::Escalate) && Tiers::of(cx).rank(&cx.view.host.model).is_some();
        self.task = self.task.next(cx, prompt, escalates || cx.is_on(Job::Think));
        let delegated = self.escalation.start_task(cx, &self.task, prompt, self.has_tools);
        // A prune comes first: once it has broken the cache, a level change is free.
        self.pruning.consider(cx, Some(prompt));
        self.thinking.start_task(cx, &self.task, delegated);
    }

    fn end_step(&mut self, cx: &mut Context, continues: bool) {
        self.opening_picks = Picks::default();
        let judged = cx.is_on(Job::Think) || cx.is_on(Job::Escalate);
        let step = judged.then(|| self.task.review(cx)).flatten();
        if !continues {
            return;
        }
        self.pruning.consider(cx, None);
        let Some(step) = step else { return };
        // More thinking is tried before a stronger model is.
        let thought_harder = self.task.counters.steps_up > 0;
        let mut rescue = |cx: &mut Context| step.stuck.is_some_and(|stuck| self.escalation.rescue(cx, stuck));
        let rescued = thought_harder && rescue(cx);
        let raised = !rescued && self.thinking.after_step(cx, &mut self.task, step);
        if rescued || !thought_harder && !raised && rescue(cx) {
            self.task.trouble = Trouble::default();
        }
    }

    fn end_task(&mut self, cx: &mut Context) {
        if std::mem::take(&mut self.task.active) {
            self.thinking.end_task(cx, &self.task);
            self.escalation.end_task(cx);
        }
    }

    fn run_tool(&mut self, cx: &mut Context, name: &str, input: &Value) {
        let result = if name == RECALL_TOOL {
            let answer = recall::answer(cx.world.archive, input);
            let tokens = answer.as_deref().map_or(0, estimate_tokens);
            cx.decide(Job::Compact, "recall", "the model asked").with("found", answer.is_ok()).with("tokens", tokens);
            answer
        } else {
            match self.escalation.delegate(cx, name == PARALLEL_TOOL, input["task"].as_str().unwrap_or("")) {
                Ok(()) => return,
                Err(refusal) => Err(refusal),
            }
        };
        cx.effects.push(Effect::ToolResult { is_error: result.is_err(), text: result.unwrap_or_else(|error| error) });
    }
}
