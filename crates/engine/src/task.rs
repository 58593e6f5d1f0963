//! One prompt and the requests that answer it.

use crate::call::Kind;
use crate::context::Context;
use crate::item::Item;
use crate::judge::{FailureClass, FailureQuestion, Judge, TaskAnswer, TaskCounters, TaskQuestion};
use crate::text::head;
use crate::trouble::{Stuck, Trouble};
use bursar_protocol::Millis;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Task {
    /// Counts from 1 in each session.
    pub number: u32,
    pub active: bool,
    pub started: Millis,
    /// Its start, for the judge. Prompts are never saved.
    #[serde(skip)]
    pub prompt: String,
    /// Absent where no judge was asked or none answered.
    pub answer: Option<TaskAnswer>,
    pub judged_by: String,
    /// Prompts in a row, up to this one, which said that the last attempt did not work.
    pub complaints: u32,
    pub counters: TaskCounters,
    pub trouble: Trouble,
    reviewed_reply: String,
}

/// How a step went.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The worst among its calls.
    pub failure: FailureClass,
    pub stuck: Option<Stuck>,
}

impl Task {
    /// The task after this one. The judge is asked only if a job needs its answer.
    pub fn next(&self, cx: &Context, prompt: &str, judged: bool) -> Task {
        let question = TaskQuestion { prompt, history: cx.view.transcript.items(), previous: self.answer.as_ref() };
        let answer = (judged && !prompt.trim().is_empty()).then(|| cx.world.judge.task(&question).ok()).flatten();
        let complains = answer.as_ref().is_some_and(|answer| answer.value.complaint) && !question.history.is_empty();
        Task {
            number: self.number + 1,
            active: true,
            started: cx.world.now,
            prompt: head(prompt, 4000).to_owned(),
            judged_by: answer.as_ref().map_or("", |answer| answer.by).to_owned(),
            answer: answer.map(|answer| answer.value),
            complaints: if complains { self.complaints + 1 } else { 0 },
            ..Task::default()
        }
    }

    /// Counts the latest step, once. A request that failed is no step.
    pub fn review(&mut self, cx: &Context) -> Option<Step> {
        let transcript = &cx.view.transcript;
        let (reply, rest) = transcript.items()[transcript.last_reply()?..].split_first()?;
        if reply.id == self.reviewed_reply || reply.event.as_reply()?.error.is_some() {
            return None;
        }
        self.reviewed_reply.clone_from(&reply.id);
        let calls: Vec<&Item> = rest.iter().filter(|item| item.call().is_some()).collect();
        let (mut reasoning, mut environment) = (Vec::new(), 0);
        let counters = &mut self.counters;
        for &item in &calls {
            let class = classify(cx.world.judge, item);
            match class {
                FailureClass::Reasoning => reasoning.push(item),
                FailureClass::Environment => environment += 1,
                FailureClass::None if item.facts.runs_tests() => self.trouble.tests_passed(),
                FailureClass::None => {}
            }
            counters.tests_run += u32::from(item.facts.runs_tests());
            counters.tests_failed += u32::from(item.facts.runs_tests() && class != FailureClass::None);
        }
        let limit = cx.config().escalate.repeat_limit.0;
        let (failure, stuck) = match (reasoning.len(), environment) {
            (0, 0) => (FailureClass::None, self.trouble.after_clean_step(&calls, limit)),
            (0, _) => (FailureClass::Environment, None),
            _ => (FailureClass::Reasoning, self.trouble.after_failures(&reasoning, limit)),
        };
        counters.steps += 1;
        counters.tool_calls += calls.len() as u32;
        counters.reasoning_failures += reasoning.len() as u32;
        counters.environment_failures += environment;
        counters.clean_streak =
            if failure == FailureClass::None && stuck.is_none() { counters.clean_streak + 1 } else { 0 };
        Some(Step { failure, stuck })
    }
}

/// Shell output is read even after a success, since a pipe hides the exit code.
fn classify(judge: &dyn Judge, item: &Item) -> FailureClass {
    let suspect = |is_error: bool| item.facts.kind != Kind::Delegate && (is_error || item.facts.kind == Kind::Shell);
    let Some(call) = item.call().filter(|call| suspect(call.is_error)) else { return FailureClass::None };
    let question = FailureQuestion {
        output: &call.output,
        command: item.facts.command.as_deref(),
        exit_code: call.exit_code,
        is_error: Some(call.is_error),
    };
    judge.failure(&question).map_or(FailureClass::None, |answer| answer.value.class())
}
