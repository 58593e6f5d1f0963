//! How hard a prompt is, and which level to start it on.

mod features;
mod prose;
mod reading;

use super::linear::sigmoid;
use bursar_engine::judge::{TaskAnswer, TaskKind, TaskQuestion, Verdict};
use bursar_protocol::level::Level;
use reading::{Reading, Role};

/// The concepts that show each kind of task; the first that is asked for wins.
const KINDS: [(TaskKind, &[&str]); 6] = [
    (TaskKind::Optimization, &["slowdown"]),
    (TaskKind::Debugging, &["trouble", "complaint", "diagnose", "symptom"]),
    (TaskKind::Architecture, &["design"]),
    (TaskKind::Refactoring, &["refactor", "rebuild"]),
    (TaskKind::Optimization, &["optimize"]),
    (TaskKind::Testing, &["test"]),
];

pub fn judge(question: &TaskQuestion) -> TaskAnswer {
    let reading = Reading::of(question.prompt);
    let own = alone(&reading);
    match question.previous {
        Some(previous) if only_says(&reading, "continue") => {
            TaskAnswer { complaint: own.complaint, ..previous.clone() }
        }
        Some(previous) if previous.verdict != Verdict::Easy && only_says(&reading, "approve") => {
            TaskAnswer { complaint: own.complaint, ..previous.clone() }
        }
        Some(previous) if own.complaint && previous.verdict == Verdict::Hard => {
            TaskAnswer { complaint: true, ..previous.clone() }
        }
        _ => own,
    }
}

fn only_says(reading: &Reading, reply: &str) -> bool {
    reading.has(reply, Role::Live) && reading.words_of_substance() <= 3 && !reading.is_trivial()
}

fn alone(reading: &Reading) -> TaskAnswer {
    let hard = sigmoid(features::rule_score(reading));
    let complaint = reading.has("complaint", Role::Live);
    let verdict = match hard {
        0.6.. => Verdict::Hard,
        _ if reading.is_trivial() => Verdict::Easy,
        _ => Verdict::Unsure,
    };
    let level = match verdict {
        Verdict::Hard => Level::High,
        Verdict::Unsure => Level::Medium,
        Verdict::Easy => Level::Low,
    };
    let long = verdict == Verdict::Hard && reading.has("wide", Role::Live);
    let _ = (reading.prose.asks(), reading.prose.list_items, reading.prose.pasted_lines);
    TaskAnswer { verdict, hard, level, kind: kind(reading), long, complaint }
}

fn kind(reading: &Reading) -> TaskKind {
    let asked = KINDS.iter().find(|(_, concepts)| concepts.iter().any(|concept| reading.has(concept, Role::Live)));
    let documents = reading.has("docs", Role::Trivial) || reading.has("slip", Role::Trivial);
    asked.map_or(if documents { TaskKind::Documentation } else { TaskKind::Implementation }, |(kind, _)| *kind)
}
