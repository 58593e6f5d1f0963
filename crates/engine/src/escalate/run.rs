//! One run of a child, and the report that its parent gets.

use crate::call::CallFacts;
use crate::redact::Redactor;
use crate::text::one_line;
use bursar_protocol::config::TierName;
use bursar_protocol::transcript::Event;
use bursar_protocol::wire::{ChildEnd, ChildOutcome};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A hard prompt, which is the task.
    Prompt,
    Stuck,
    /// The parent called `jev_escalate`.
    Asked,
    Parallel,
}

#[derive(Clone, Debug)]
pub struct Order {
    pub cause: Cause,
    pub tier: TierName,
    pub task: String,
    pub reason: String,
}

/// What the runs for one order have done so far.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub tried: Vec<String>,
    pub files: BTreeSet<String>,
    pub commands: u32,
    pub last_words: String,
    /// Why the latest run did not finish.
    pub setback: Option<String>,
}

#[derive(Debug)]
pub struct Run {
    pub order: Order,
    pub work: Work,
    pub model: String,
    /// The parent's last item when the run started.
    pub seen: Option<String>,
    pub steps: u32,
    /// The child's context size.
    pub tokens: u32,
    /// Held against the cap until the first request is billed.
    pub reserved_usd: f64,
    /// The latest reply made calls, so another request follows.
    pub continues: bool,
    /// The cap that stopped it.
    pub capped: Option<String>,
    /// Its task is over; what it spent may still be reported.
    pub abandoned: bool,
}

impl Run {
    pub fn observe(&mut self, event: &Event) {
        match event {
            Event::Assistant(reply) if reply.error.is_none() => {
                (self.steps, self.continues) = (self.steps + 1, false);
                if let Some(usage) = reply.usage.filter(|usage| usage.context() > 0) {
                    (self.tokens, self.reserved_usd) = (usage.context().saturating_add(usage.output), 0.0);
                }
                if !reply.text.trim().is_empty() {
                    self.work.last_words.clone_from(&reply.text);
                }
            }
            Event::Tool(call) => {
                self.continues = true;
                let facts = CallFacts::of(call);
                self.work.commands += u32::from(facts.command.is_some());
                if facts.changes_files() && !call.is_error {
                    self.work.files.extend(facts.paths);
                }
            }
            _ => {}
        }
    }

    /// Why the run did not finish, if it did not.
    pub fn setback(&self, end: &ChildEnd) -> Option<String> {
        Some(match end.outcome {
            ChildOutcome::Finished if self.work.last_words.is_empty() => "it gave no answer".into(),
            ChildOutcome::Finished => return None,
            ChildOutcome::Failed => match &end.error {
                Some(error) => format!("it failed ({})", Redactor::default().line(&error.message, 200)),
                None => "it failed".into(),
            },
            ChildOutcome::Aborted => "the user aborted it".into(),
            ChildOutcome::TimedOut => "it showed no activity for too long".into(),
            ChildOutcome::Stopped => self.capped.clone().unwrap_or("it was stopped".into()),
            ChildOutcome::Lost => "its session is gone".into(),
        })
    }

    pub fn report(&self, number: u32, end: &ChildEnd) -> String {
        let (tag, model) = (report_tag(number), &self.model);
        let mut lines = vec![match (&self.work.setback, self.order.cause) {
            (Some(setback), _) => format!("{tag} {model} did not finish: {setback}. The task is unfinished."),
            (None, Cause::Parallel) => format!("{tag} {model} finished the subtask."),
            (None, _) => format!(
                "{tag} {model}, a stronger model, took over the task in this workspace. Do not redo its work: finish \
                 anything that it left open, and give the user its findings."
            ),
        }];
        lines.push(self.work.changes());
        if let Some(blocked) = end.blocked.as_ref().filter(|blocked| !blocked.is_empty()) {
            lines.push(format!("Blocked for lack of permission: {}", one_line(&blocked.join("; "), 600)));
        }
        if !self.work.last_words.is_empty() {
            let heading = if self.work.setback.is_some() { "Its last words" } else { "Its report" };
            lines.push(format!("{heading}:\n{}", self.work.last_words));
        }
        lines.join("\n")
    }
}

impl Work {
    pub fn changes(&self) -> String {
        let files: Vec<&str> = self.files.iter().map(String::as_str).collect();
        let files = if files.is_empty() { "none".into() } else { files.join(", ") };
        let more = if self.commands > 0 { " (its shell commands may have changed others)" } else { "" };
        format!("Files changed: {files}{more}")
    }
}

/// Starts each report, so that a resumed child is not sent its own.
pub fn report_tag(run: u32) -> String {
    format!("[bursar child {run}]")
}
