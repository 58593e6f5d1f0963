//! What the embedded judge makes of a prompt that follows another.

#![cfg(test)]

use bursar_engine::judge::{Judge, TaskAnswer, TaskQuestion, Verdict};
use bursar_judges::Embedded;
use bursar_protocol::level::Level;

const HARD: &str = "the worker pool deadlocks on shutdown";
const EASY: &str = "fix the typo in the README";

fn ask(prompt: &str, previous: Option<&TaskAnswer>) -> TaskAnswer {
    Embedded::default().task(&TaskQuestion { prompt, history: &[], previous }).unwrap().value
}

#[test]
fn go_on_inherits() {
    for previous in [HARD, EASY].map(|prompt| ask(prompt, None)) {
        for prompt in
            ["go on", "Continue.", "ok, keep going!", "please continue with the next step", "继续", "好的，接着做"]
        {
            assert_eq!(ask(prompt, Some(&previous)), previous, "{prompt}");
        }
    }
}

#[test]
fn yes_keeps_a_hard_task_hard_and_makes_nothing_easy() {
    let (hard, easy) = (ask(HARD, None), ask(EASY, None));
    for prompt in ["yes", "ok", "yeah, let's do that", "go ahead", "option 2", "可以", "好的"] {
        assert_eq!(ask(prompt, Some(&hard)), hard, "{prompt}");
        assert_eq!(ask(prompt, Some(&easy)).verdict, Verdict::Unsure, "{prompt}");
    }
}

#[test]
fn a_new_task_inherits_nothing() {
    let hard = ask(HARD, None);
    for prompt in ["ok, now commit", "next, fix the typo in the README", "thanks!", "ok thanks", "好的，提交代码"]
    {
        assert_eq!(ask(prompt, Some(&hard)).verdict, Verdict::Easy, "{prompt}");
    }
    assert_eq!(ask("continue by adding a logout button", Some(&hard)).verdict, Verdict::Unsure);
    assert_eq!(ask("go on, it deadlocks", Some(&ask(EASY, None))).verdict, Verdict::Hard);
}

#[test]
fn a_complaint_never_lowers_the_effort_and_is_not_inherited() {
    let hard = ask(HARD, None);
    let complaint = ask("that didn't work", Some(&hard));
    assert_eq!(complaint, TaskAnswer { complaint: true, ..hard.clone() });
    assert_eq!(ask("go on", Some(&complaint)), hard);
    assert_eq!(ask("still broken", Some(&ask(EASY, None))).level, Level::Medium);
}
