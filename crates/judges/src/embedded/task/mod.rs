//! How hard a prompt is, and which level to start it on.

mod clause;
mod features;
mod prose;
mod reading;

use super::linear::{Features, Linear, sigmoid};
use super::models::ModelFile;
use bursar_engine::judge::{TaskAnswer, TaskKind, TaskQuestion, Verdict};
use bursar_protocol::level::Level;
use clause::Role;
use reading::Reading;

/// A verdict needs this probability; anything less clear is `unsure`.
const SURE_HARD: f32 = 0.4;
const SURE_EASY: f32 = 0.55;
const DEEP_TROUBLE_FLOOR: f32 = 0.7;

/// The concepts that show each kind of task; the first that is asked for wins.
const KINDS: [(TaskKind, &[&str]); 7] = [
    (TaskKind::Optimization, &["slowdown"]),
    (TaskKind::Debugging, &["trouble", "complaint", "diagnose"]),
    (TaskKind::Architecture, &["design", "redesign"]),
    (TaskKind::Refactoring, &["refactor", "rebuild"]),
    (TaskKind::Optimization, &["optimize"]),
    (TaskKind::Testing, &["test"]),
    (TaskKind::Debugging, &["symptom", "fix"]),
];

/// The log odds that a prompt is hard, and that it is easy.
pub struct TaskModel(pub Linear<2>);

impl ModelFile for TaskModel {
    const NAME: &'static str = "task.bin";
    const BUILT_IN: &'static [u8] = include_bytes!("../../../models/task.bin");

    fn parse(bytes: &[u8]) -> Result<TaskModel, String> {
        Linear::parse(bytes).map(TaskModel)
    }
}

pub fn features(prompt: &str) -> Features {
    features::of(&Reading::of(prompt))
}

impl TaskModel {
    pub fn judge(&self, question: &TaskQuestion) -> TaskAnswer {
        let reading = Reading::of(question.prompt);
        let own = self.judge_alone(&reading);
        match question.previous {
            Some(previous) if carries_on(&reading, &own, previous) => {
                TaskAnswer { complaint: own.complaint, ..previous.clone() }
            }
            // What failed is not tried again with less thought.
            Some(previous) if own.complaint => TaskAnswer { level: own.level.max(previous.level), ..own },
            _ => own,
        }
    }

    fn judge_alone(&self, reading: &Reading) -> TaskAnswer {
        let [hard, easy] = self.0.score(&features::of(reading)).map(sigmoid);
        // No choice of words around it makes a deadlock routine.
        let hard = if reading.reports_deep_trouble() { hard.max(DEEP_TROUBLE_FLOOR) } else { hard };
        let complaint = reading.has(&["complaint"], Role::Live);
        let needs_context = complaint || reading.word_count() == 0 || is_only(reading, &["reply"]);
        let verdict = match () {
            () if hard >= SURE_HARD => Verdict::Hard,
            () if easy >= SURE_EASY && !needs_context => Verdict::Easy,
            () => Verdict::Unsure,
        };
        let kind = kind(reading);
        let level = match verdict {
            Verdict::Hard => Level::High,
            Verdict::Unsure if kind != TaskKind::Documentation => Level::Medium,
            Verdict::Unsure | Verdict::Easy => Level::Low,
        };
        let long = verdict == Verdict::Hard
            && reading.has(&["wide"], Role::Live)
            && reading.has(&["rebuild", "refactor", "design", "redesign", "build"], Role::Live);
        TaskAnswer { verdict, hard, level, kind, long, complaint }
    }
}

/// The prompt is a reply of one of these kinds, and brings no task of its own.
fn is_only(reading: &Reading, kinds: &[&str]) -> bool {
    let others = ["trouble", "heavy", "work", "edit", "chore", "detail", "slip"];
    let has_task = reading.has(&others, Role::Live) || reading.has(&others, Role::Trivial);
    let is_thanks = reading.has(&["thanks"], Role::Live) && !reading.has(&["continue", "approve"], Role::Live);
    let leads = reading.clauses.iter().any(|clause| clause.hits.iter().any(|hit| hit.is(&["continue"]) && hit.at <= 2));
    let room = if leads && !has_task {
        6
    } else if has_task {
        0
    } else {
        1
    };
    reading.has(kinds, Role::Live) && !is_thanks && reading.words_of_substance() <= room
}

fn carries_on(reading: &Reading, own: &TaskAnswer, previous: &TaskAnswer) -> bool {
    if own.complaint {
        return previous.verdict == Verdict::Hard;
    }
    // "Yes" after a small question often starts the real work, so only "go on" keeps a task easy.
    let replies: &[&str] = if previous.verdict == Verdict::Easy { &["continue"] } else { &["reply"] };
    own.verdict != Verdict::Hard && is_only(reading, replies)
}

fn kind(reading: &Reading) -> TaskKind {
    let asked = KINDS.iter().find(|(_, concepts)| reading.has(concepts, Role::Live));
    let documents = reading.is_trivial() && reading.has(&["docs", "slip", "document"], Role::Trivial);
    asked.map_or(if documents { TaskKind::Documentation } else { TaskKind::Implementation }, |(kind, _)| *kind)
}
