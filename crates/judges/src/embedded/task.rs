//! How hard a prompt is, and which level to start it on.

use bursar_engine::judge::{TaskAnswer, TaskKind, TaskQuestion, Verdict};
use bursar_protocol::level::Level;

pub fn judge(question: &TaskQuestion) -> TaskAnswer {
    let prompt = question.prompt.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| prompt.contains(word));
    let (verdict, hard, level, kind) = if has(&["typo", "rename", "readme"]) {
        (Verdict::Easy, 0.05, Level::Low, TaskKind::Documentation)
    } else if has(&["deadlock", "race condition", "memory leak"]) {
        (Verdict::Hard, 0.9, Level::High, TaskKind::Debugging)
    } else {
        (Verdict::Unsure, 0.3, Level::Medium, TaskKind::Implementation)
    };
    TaskAnswer { verdict, hard, level, kind, long: false, complaint: has(&["still fail", "did not work"]) }
}
