//! Start levels and step-down schedules, on tasks that were run once under each.

use super::{Outcome, Outcomes, Score};
use crate::say;
use crate::statistics::bootstrap;
use bursar_engine::judge::{Judge, TaskQuestion};
use bursar_judges::Embedded;

const SETTINGS: [&str; 8] = [
    "minimal",
    "low",
    "medium",
    "high",
    "high4-then-low",
    "high8-then-low",
    "high12-then-low",
    "high-to-cause-then-low",
];

/// A task's outcome under a policy, then under `low`, `medium` and `high`.
type Row = [Outcome; 4];

pub fn compare(tasks: &[Outcomes]) -> anyhow::Result<()> {
    let run = |task: &Outcomes, setting: &str| task.runs.get(&format!("gpt-5-mini@{setting}")).copied();
    let tasks: Vec<_> =
        tasks.iter().filter(|task| SETTINGS.iter().all(|setting| run(task, setting).is_some())).collect();
    say(format_args!(
        "{} tasks\n| Policy | Resolved, % | Cents a task | Points over medium | Points over a mix of low and high |",
        tasks.len()
    ))?;
    let report = |name: &str, choose: &dyn Fn(usize) -> &'static str| {
        let row =
            |(at, task)| Some([run(task, choose(at))?, run(task, "low")?, run(task, "medium")?, run(task, "high")?]);
        let rows: Vec<Row> = tasks.iter().copied().enumerate().filter_map(row).collect();
        let figure = |of: fn([Score; 4]) -> f64| {
            bootstrap(&rows, |rows| of([0, 1, 2, 3].map(|column| Score::of(rows.iter().map(|row| row[column])))))
        };
        let (resolved, cents) = (figure(|[own, ..]| own.percent), figure(|[own, ..]| 100.0 * own.usd));
        let over_medium = figure(|[own, _, medium, _]| own.percent - medium.percent);
        let gain = figure(|[own, low, _, high]| own.gain_over_mix(low, high));
        say(format_args!("| {name} | {resolved:.0} | {cents:.1} | {over_medium:.0} | {gain:.0} |"))
    };
    for setting in SETTINGS {
        report(setting, &|_| setting)?;
    }

    let judge = Embedded::default();
    let ask = |task: &&Outcomes| judge.task(&TaskQuestion { prompt: &task.text, history: &[], previous: None });
    let answers = tasks.iter().map(ask).collect::<Result<Vec<_>, _>>()?;
    report("the judge's start level throughout", &|at| answers[at].value.level.name())?;
    let harder_than = |at: usize| answers.iter().filter(|other| other.value.hard < answers[at].value.hard).count();
    report("high for the judge's harder half, else low", &|at| {
        if 2 * harder_than(at) >= tasks.len() { "high" } else { "low" }
    })
}
