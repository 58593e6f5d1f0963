//! Think: the level follows the task, up on reasoning failures and down when stable.

mod cost;
pub mod ladder;

use crate::context::Context;
use crate::judge::{FailureClass, LevelQuestion, LevelTrigger};
use crate::task::{Step, Task};
use crate::wording;
use bursar_protocol::Millis;
use bursar_protocol::config::Job;
use bursar_protocol::effect::Effect;
use bursar_protocol::level::Level;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Thinking {
    /// The level in force is bursar's; `users_level` is the one that it replaced.
    routed: bool,
    users_level: Option<String>,
    /// The user's pick holds for this task or, between tasks, for the next.
    pub manual: bool,
    /// The judge behind the latest change.
    pub source: String,
    base: Level,
    changed_at_step: u32,
    asked_at: Millis,
}

impl Thinking {
    pub fn user_picked(&mut self, cx: &mut Context) {
        (self.manual, self.routed) = (true, false);
        if cx.is_on(Job::Think) {
            let level = cx.view.host.level.clone();
            cx.decide(Job::Think, "manual", "the user picked a level").with("after", level);
        }
    }

    /// `delegated` says that a child does this task's thinking, and the parent only passes its report on.
    pub fn start_task(&mut self, cx: &mut Context, task: &Task, delegated: bool) {
        self.changed_at_step = 0;
        self.base = current(cx);
        if cx.is_on(Job::Think) && !ladder::has_choice(&cx.view.model) {
            let text = format!("{} has no choice of thinking levels, so none is routed", cx.view.host.model);
            cx.warn("no levels", text);
        }
        if !self.is_active(cx) {
            return;
        }
        let Some(answer) = task.answer.as_ref().filter(|_| !delegated) else {
            let reason = if delegated { "a child does this task's thinking" } else { "the judge gave no answer" };
            cx.decide(Job::Think, "hold", reason).with("trigger", "task-start").with("task", task.number);
            return;
        };
        let (wanted, reason) = match task.complaints {
            0 => (answer.level, format!("the task calls for {}", answer.level)),
            _ => (answer.level.max(self.base.up().min(Level::High)), "the last attempt did not work".into()),
        };
        self.base = wanted;
        self.asked_at = cx.world.now;
        self.change(cx, task, Change { to: wanted, trigger: "task-start", reason, by: &task.judged_by });
    }

    /// Returns whether the level went up.
    pub fn after_step(&mut self, cx: &mut Context, task: &mut Task, step: Step) -> bool {
        if !self.is_active(cx) {
            return false;
        }
        match (step.failure, step.stuck) {
            (FailureClass::Reasoning, _) => return self.step_up(cx, task, "a reasoning failure".into()),
            (FailureClass::None, Some(stuck)) => return self.step_up(cx, task, stuck.to_string()),
            (FailureClass::None, None) => self.step_down(cx, task),
            (FailureClass::Environment, _) => {
                let reason = "a tool failed for a cause outside the code, which more thinking cannot mend";
                cx.decide(Job::Think, "hold", reason).with("trigger", "failure").with("task", task.number);
                cx.warn("environment", format!("The thinking level stays: {reason}"));
            }
        }
        false
    }

    pub fn end_task(&mut self, cx: &mut Context, task: &Task) {
        self.manual = false;
        if cx.is_on(Job::Think) && task.counters.steps > 0 {
            let (level, millis) = (cx.view.host.level.clone(), cx.world.now - task.started);
            cx.decide(Job::Think, "summary", "the task ended")
                .with("task", task.number)
                .with("kind", task.answer.as_ref().map(|answer| answer.kind))
                .with("base", self.base)
                .with("after", level)
                .with("counters", &task.counters)
                .with("durationMs", millis);
        }
    }

    /// Gives the user's own level back.
    pub fn stand_down(&mut self, cx: &mut Context) {
        if let Some(Effect::SetLevel { level }) = self.undo(cx) {
            cx.set_level(level);
        }
        self.routed = false;
    }

    pub fn undo(&self, cx: &Context) -> Option<Effect> {
        let level = self.users_level.as_deref().and_then(|name| ladder::nearest(&cx.view.model, name));
        (self.routed && level != cx.view.host.level.as_deref())
            .then(|| Effect::SetLevel { level: level.map(String::from) })
    }

    fn quote(&self, cx: &Context, task: &Task, to: Level) -> cost::Quote {
        let own = if self.routed { &self.users_level } else { &cx.view.host.level };
        // Ordinary work brings the level back to medium and no further, however high the user's own is.
        let own = ladder::current(&cx.view.model, own.as_deref()).min(ladder::reached(&cx.view.model, Level::Medium));
        cost::quote(cx, current(cx), to, own, task.counters.clean_streak)
    }

    fn is_active(&self, cx: &Context) -> bool {
        cx.is_on(Job::Think) && !self.manual && ladder::has_choice(&cx.view.model)
    }

    fn step_up(&mut self, cx: &mut Context, task: &mut Task, reason: String) -> bool {
        let next = ladder::above(&cx.view.model, current(cx));
        let Some(to) = next.filter(|_| task.counters.steps_up < cx.config().think.max_steps_up.0) else {
            let why = if next.is_some() { "this task has had its steps up" } else { "there is no higher level" };
            cx.decide(Job::Think, "hold", format!("{reason}, but {why}")).with("trigger", "failure");
            return false;
        };
        let raised = self.propose(cx, task, LevelTrigger::ReasoningFailure, to, reason);
        task.counters.steps_up += u32::from(raised);
        raised
    }

    fn step_down(&mut self, cx: &mut Context, task: &mut Task) {
        let (limits, counters) = (&cx.config().think, &task.counters);
        let window = limits.stable_steps.0;
        let floor = if counters.clean_streak >= 2 * window { Level::Low } else { self.base };
        let Some(to) = ladder::below(&cx.view.model, current(cx)).filter(|to| *to >= floor) else { return };
        let interval = Millis::from(limits.judge_interval_seconds.0) * 1000;
        // Trying at every window, and not at every step, keeps a refused change from filling the log.
        let due = counters.clean_streak >= window
            && (counters.clean_streak <= 2 * window || counters.clean_streak.is_multiple_of(window))
            && counters.steps_down < limits.max_steps_down.0
            && counters.steps - self.changed_at_step.min(counters.steps) > limits.pin_steps.0
            && (!cx.world.judge.is_remote() || cx.world.now - self.asked_at >= interval);
        if due {
            let reason = format!("{} clean steps in a row", counters.clean_streak);
            task.counters.steps_down += u32::from(self.propose(cx, task, LevelTrigger::Stable, to, reason));
        }
    }

    /// Takes the one step to `to` if the judge points that way. A step that the price rules out costs no question.
    fn propose(&mut self, cx: &mut Context, task: &Task, trigger: LevelTrigger, to: Level, reason: String) -> bool {
        let from = current(cx);
        let name = if trigger == LevelTrigger::Stable { "stable" } else { "failure" };
        if !self.quote(cx, task, to).worth_it {
            return self.change(cx, task, Change { to, trigger: name, reason, by: "" });
        }
        let items = cx.view.transcript.items();
        let start = items.iter().rposition(|item| item.event.as_prompt().is_some()).unwrap_or(0);
        self.asked_at = cx.world.now;
        let answer = cx.world.judge.level(&LevelQuestion {
            trigger,
            prompt: &task.prompt,
            current: from,
            base: self.base,
            counters: &task.counters,
            steps: &items[start..],
            context_tokens: cx.tokens(),
        });
        let why = match answer {
            Ok(answer) if answer.value.cmp(&from) == to.cmp(&from) => {
                return self.change(cx, task, Change { to, trigger: name, reason, by: answer.by });
            }
            Ok(answer) => format!("the judge says {}", answer.value),
            Err(error) => format!("the judge failed: {error}"),
        };
        cx.decide(Job::Think, "hold", format!("{reason}, but {why}")).with("trigger", name).with("task", task.number);
        false
    }

    fn change(&mut self, cx: &mut Context, task: &Task, Change { to: wanted, trigger, reason, by }: Change) -> bool {
        let (from, to) = (current(cx), ladder::reached(&cx.view.model, wanted));
        let before = cx.view.host.level.clone();
        let quote = self.quote(cx, task, to);
        // A model's default may be no thinking at all, so it gives way to the named level where that is free.
        let changes = (to != from || before.is_none()) && quote.worth_it;
        let (action, reason) = match (changes, to == from) {
            (_, true) => ("hold", reason),
            (true, _) => (if to > from { "raise" } else { "lower" }, reason),
            _ => {
                let price = quote.usd.map_or(String::new(), |usd| format!(" ({})", wording::usd(usd)));
                ("skip", format!("{reason}, but going to {to} is not worth the lost cache{price}"))
            }
        };
        if changes {
            if !std::mem::replace(&mut self.routed, true) {
                self.users_level.clone_from(&before);
            }
            (self.changed_at_step, self.source) = (task.counters.steps, by.to_owned());
            let name = ladder::rung(&cx.view.model, to).map(String::from);
            let names = [&before, &name].map(|name| name.as_deref().unwrap_or("default"));
            if to != from {
                cx.notice(format!("Thinking {} → {}: {reason}", names[0], names[1]));
            }
            cx.set_level(name);
            if !cx.view.model.in_band_effort {
                cx.common.meter.note_level_change();
            }
        }
        let after = cx.view.host.level.clone();
        cx.decide(Job::Think, action, reason)
            .with("trigger", trigger)
            .with("task", task.number)
            .with("kind", task.answer.as_ref().map(|answer| answer.kind))
            .with("judge", by)
            .with("before", before)
            .with("after", after)
            .with("clamped", to != wanted)
            .with("cacheUsd", quote.usd.filter(|_| to != from))
            .with("counters", &task.counters);
        changes
    }
}

struct Change<'a> {
    to: Level,
    trigger: &'static str,
    reason: String,
    by: &'a str,
}

fn current(cx: &Context) -> Level {
    ladder::current(&cx.view.model, cx.view.host.level.as_deref())
}
