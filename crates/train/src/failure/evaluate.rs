//! The failure model's figures.

use super::{Failure, Source, train, written};
use crate::statistics::{bootstrap, mean};
use crate::{Job, say};
use bursar_engine::call::CallFacts;
use bursar_engine::judge::{FailureClass, FailureQuestion};
use bursar_judges::embedded::failure::FailureModel;
use bursar_protocol::transcript::{Event, Session};

pub fn run(job: &Job, sources: &[Source]) -> anyhow::Result<()> {
    say("Balanced accuracy, `none` counted as a miss\n| Left out | n | Rules alone | Learned |")?;
    let held_out = written("written, held out", include_str!("../../data/failures-held-out.txt"))?;
    let rules = train([]);
    for Source { name, failures } in sources.iter().chain([&held_out]) {
        let learned = train(sources.iter().filter(|other| other.name != *name));
        let [rules, learned] = [&rules, &learned].map(|model| {
            let verdict = |failure: &Failure| (failure.label, model.judge(&failure.question()).class());
            bootstrap(&failures.iter().map(verdict).collect::<Vec<_>>(), balanced_accuracy)
        });
        say(format_args!("| {name} | {} | {rules} | {learned} |", failures.len()))?;
    }
    false_alarms(job, &train(sources))
}

fn balanced_accuracy(verdicts: &[&(FailureClass, FailureClass)]) -> f64 {
    let recall = |class| mean(verdicts.iter().filter(|(label, _)| *label == class).map(|(_, said)| *said == class));
    mean([FailureClass::Environment, FailureClass::Reasoning].map(recall))
}

/// How many calls that the host took for successes count as failures.
fn false_alarms(job: &Job, model: &FailureModel) -> anyhow::Result<()> {
    say("\nSuccessful calls judged to be failures\n| Source | Calls | Told that it succeeded | Told nothing |")?;
    let mut all = Vec::new();
    let row = |name: &str, alarms: &[[bool; 2]]| {
        let [told, untold] = [0, 1].map(|column| 100.0 * mean(alarms.iter().map(|alarm| alarm[column])));
        say(format_args!("| {name} | {} | {told:.2}% | {untold:.2}% |", alarms.len()))
    };
    for source in job.corpus.sources("transcripts")? {
        let sessions: Vec<Session> = source.records()?;
        let calls = sessions.iter().flat_map(|session| &session.events).filter_map(Event::as_tool);
        let start = all.len();
        all.extend(calls.filter(|call| !call.is_error).map(|call| {
            let command = CallFacts::of(call).command;
            [Some(0), None].map(|exit_code| {
                let question =
                    FailureQuestion { output: &call.output, command: command.as_deref(), exit_code, is_error: None };
                model.judge(&question).class() != FailureClass::None
            })
        }));
        row(&source.name, &all[start..])?;
    }
    row("all", &all)
}
