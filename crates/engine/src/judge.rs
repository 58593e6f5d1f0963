//! The questions that the engine asks. A judge informs; the engine decides.

use crate::compact::blocks::Block;
use crate::item::Item;
use bursar_protocol::level::Level;
use serde::{Deserialize, Serialize};

pub trait Judge {
    /// Asked once for each prompt: how hard it is and which level to start on.
    fn task(&self, question: &TaskQuestion) -> Judged<TaskAnswer>;

    /// Asked during a task, after a failure or a stable stretch.
    fn level(&self, question: &LevelQuestion) -> Judged<Level>;

    fn failure(&self, question: &FailureQuestion) -> Judged<FailureAnswer>;

    /// For each candidate and each of its blocks, the worth of keeping the block: how much of it the agent is
    /// expected to need. For a remote judge only ratios matter: the engine ranks its answers under a budget.
    fn keep(&self, question: &KeepQuestion) -> Judged<Vec<Vec<f32>>>;

    /// Whether a question costs time or money, so that the engine should space them out.
    fn is_remote(&self) -> bool;
}

pub type Judged<T> = Result<Answer<T>, JudgeError>;

#[derive(Clone, Debug, PartialEq)]
pub struct Answer<T> {
    pub value: T,
    /// The judge that answered.
    pub by: &'static str,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct JudgeError(pub String);

pub struct TaskQuestion<'a> {
    pub prompt: &'a str,
    /// The session before this prompt.
    pub history: &'a [Item],
    /// The answer for the prompt before, which "go on" inherits.
    pub previous: Option<&'a TaskAnswer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskAnswer {
    pub verdict: Verdict,
    /// The probability that the task is hard.
    pub hard: f32,
    pub level: Level,
    pub kind: TaskKind,
    /// Hard, and repository-wide or hours long as well.
    pub long: bool,
    /// The user says that the last attempt did not work.
    pub complaint: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Hard,
    Easy,
    Unsure,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    Debugging,
    Architecture,
    Refactoring,
    Optimization,
    Testing,
    Documentation,
    #[default]
    Implementation,
}

pub struct LevelQuestion<'a> {
    pub trigger: LevelTrigger,
    pub prompt: &'a str,
    pub current: Level,
    pub base: Level,
    pub counters: &'a TaskCounters,
    /// The task so far.
    pub steps: &'a [Item],
    pub context_tokens: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelTrigger {
    ReasoningFailure,
    Stable,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TaskCounters {
    pub steps: u32,
    pub tool_calls: u32,
    pub tests_run: u32,
    pub tests_failed: u32,
    pub reasoning_failures: u32,
    pub environment_failures: u32,
    pub clean_streak: u32,
    pub steps_up: u32,
    pub steps_down: u32,
}

pub struct FailureQuestion<'a> {
    pub output: &'a str,
    /// The shell command, if the tool ran one.
    pub command: Option<&'a str>,
    pub exit_code: Option<i64>,
    /// The host's own flag, where there is a host.
    pub is_error: Option<bool>,
}

/// A probability for each class; they sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FailureAnswer {
    pub reasoning: f32,
    pub environment: f32,
    pub none: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureClass {
    /// Wrong code, path, patch or assertion: more thinking can help.
    Reasoning,
    /// Network, missing program, rate limit and the like: more thinking cannot.
    Environment,
    None,
}

impl FailureAnswer {
    pub fn class(&self) -> FailureClass {
        if self.none >= self.reasoning + self.environment {
            FailureClass::None
        } else if self.environment >= self.reasoning {
            FailureClass::Environment
        } else {
            FailureClass::Reasoning
        }
    }
}

pub struct KeepQuestion<'a> {
    /// The conversation so far.
    pub items: &'a [Item],
    pub candidates: &'a [Candidate],
    /// What the agent is about to do, where `items` does not say yet: a new prompt, or a child's task.
    pub goal: &'a str,
}

/// A tool output that may be set aside.
pub struct Candidate {
    /// Its position in `items`.
    pub item: usize,
    pub blocks: Vec<Block>,
}
