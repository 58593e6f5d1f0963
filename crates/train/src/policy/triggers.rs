//! Signs of trouble in a cheap run, as reasons to hand the task to a dearer one.
//! The dearer run is a recorded one that started afresh; the cheap steps up to the trigger are paid as well.

use super::{Outcome, Outcomes, Score, records};
use crate::statistics::{bootstrap, mean};
use crate::{Job, say};
use bursar_engine::item::Item;
use bursar_engine::judge::{FailureClass, FailureQuestion, Judge};
use bursar_engine::trouble::Trouble;
use bursar_judges::Embedded;
use bursar_protocol::transcript::{Event, Session};
use serde::Deserialize;

const CHEAP: [&str; 6] = [
    "gpt-5-nano@default",
    "gpt-5-mini@minimal",
    "gpt-5-mini@low",
    "gpt-5-mini@low+terse",
    "gpt-5-mini@medium",
    "gpt-5-mini@default",
];
const DEAR: [&str; 2] = ["gpt-5-mini@high", "claude-opus-4-8"];

/// Fewer runs on either side of a trigger give no honest interval.
const FEWEST_RUNS: usize = 8;

#[derive(Clone, Copy, Debug)]
enum Trigger {
    FlaggedErrors(usize),
    EnvironmentFailures(usize),
    ReasoningFailures(usize),
    ReasoningFailuresInARow(usize),
    /// The engine's own test: the same failure, or the same step, this many times.
    Stuck(u32),
    Steps(usize),
}

const TRIGGERS: [Trigger; 10] = [
    Trigger::FlaggedErrors(1),
    Trigger::EnvironmentFailures(1),
    Trigger::ReasoningFailures(1),
    Trigger::ReasoningFailures(3),
    Trigger::ReasoningFailuresInARow(2),
    Trigger::ReasoningFailuresInARow(3),
    Trigger::Stuck(2),
    Trigger::Stuck(3),
    Trigger::Stuck(4),
    Trigger::Steps(20),
];

/// One request and its calls.
struct Step {
    calls: Vec<(Item, FailureClass)>,
    /// In proportion to the request's price.
    cost: f64,
}

impl Step {
    fn all_in(events: &[Event], judge: &Embedded) -> anyhow::Result<Vec<Step>> {
        let mut steps: Vec<Step> = Vec::new();
        for item in Item::list(events.iter().cloned()) {
            if let Some(reply) = item.event.as_reply() {
                // These recordings count cached tokens in `input`. GPT-5 bills them at a tenth, and output at 8 times.
                let usage = reply.usage.unwrap_or_default();
                let cost = f64::from(usage.input) - 0.9 * f64::from(usage.cache_read) + 8.0 * f64::from(usage.output);
                steps.push(Step { calls: Vec::new(), cost });
            } else if let (Some(call), Some(step)) = (item.call(), steps.last_mut()) {
                let (command, is_error) = (item.facts.command.as_deref(), Some(call.is_error));
                let class = judge
                    .failure(&FailureQuestion { output: &call.output, command, exit_code: call.exit_code, is_error })?
                    .value
                    .class();
                step.calls.push((item, class));
            }
        }
        Ok(steps)
    }

    fn calls(&self, class: FailureClass) -> Vec<&Item> {
        self.calls.iter().filter(|call| call.1 == class).map(|call| &call.0).collect()
    }

    fn has(&self, class: FailureClass) -> bool {
        self.calls.iter().any(|call| call.1 == class)
    }
}

impl Trigger {
    /// The position of the step after which it fires.
    fn fires(self, steps: &[Step]) -> Option<usize> {
        let nth =
            |count: usize, test: fn(&Step) -> bool| (0..steps.len()).filter(|&at| test(&steps[at])).nth(count - 1);
        match self {
            Trigger::FlaggedErrors(count) => {
                nth(count, |step| step.calls.iter().filter_map(|call| call.0.call()).any(|call| call.is_error))
            }
            Trigger::EnvironmentFailures(count) => nth(count, |step| step.has(FailureClass::Environment)),
            Trigger::ReasoningFailures(count) => nth(count, |step| step.has(FailureClass::Reasoning)),
            Trigger::ReasoningFailuresInARow(count) => steps
                .windows(count)
                .position(|row| row.iter().all(|step| step.has(FailureClass::Reasoning)))
                .map(|start| start + count - 1),
            Trigger::Steps(count) => nth(count, |_| true),
            Trigger::Stuck(limit) => {
                let mut trouble = Trouble::default();
                steps.iter().position(|step| {
                    let (failed, clean) = (step.calls(FailureClass::Reasoning), step.calls(FailureClass::None));
                    if clean.iter().any(|item| item.facts.runs_tests()) {
                        trouble.tests_passed();
                    }
                    match (failed.is_empty(), step.has(FailureClass::Environment)) {
                        (false, _) => trouble.after_failures(&failed, limit).is_some(),
                        (true, false) => trouble.after_clean_step(&clean, limit).is_some(),
                        (true, true) => false,
                    }
                })
            }
        }
    }
}

#[derive(Deserialize)]
struct Trajectory {
    model: String,
    task: String,
    #[serde(flatten)]
    outcome: Outcome,
    events: Vec<Event>,
}

/// A cheap run, and for each trigger the share of its cost that is spent when that fires.
struct Run {
    outcome: Outcome,
    fired: [Option<f64>; TRIGGERS.len()],
}

impl Run {
    fn of(trajectory: &Trajectory, judge: &Embedded) -> anyhow::Result<Run> {
        let steps = Step::all_in(&trajectory.events, judge)?;
        let cost = |steps: &[Step]| steps.iter().map(|step| step.cost).sum::<f64>();
        let fired = TRIGGERS.map(|trigger| trigger.fires(&steps).map(|at| cost(&steps[..=at]) / cost(&steps).max(1.0)));
        Ok(Run { outcome: trajectory.outcome, fired })
    }

    fn handed_over(&self, trigger: usize, dear: Outcome) -> Outcome {
        let paid = |spent: f64| Some(spent * self.outcome.cost? + dear.cost?);
        self.fired[trigger].map_or(self.outcome, |spent| Outcome { resolved: dear.resolved, cost: paid(spent) })
    }
}

pub fn compare(job: &Job, tasks: &[Outcomes]) -> anyhow::Result<()> {
    let judge = Embedded::default();
    let trajectories: Vec<Trajectory> = records(job, "trajectories-gpt5-efforts")?;
    let mut by_task: Vec<(Vec<Run>, [Outcome; 2])> = Vec::new();
    for task in tasks {
        let runs = trajectories.iter().filter(|run| run.task == task.task && CHEAP.contains(&run.model.as_str()));
        if let [Some(&high), Some(&strong)] = DEAR.map(|name| task.runs.get(name)) {
            by_task.push((runs.map(|run| Run::of(run, &judge)).collect::<Result<_, _>>()?, [high, strong]));
        }
    }
    let others: Vec<Trajectory> = records(job, "trajectories-deepseek-lite")?;
    let others = others.iter().map(|run| Run::of(run, &judge)).collect::<Result<Vec<_>, _>>()?;
    let people = in_peoples_turns(job, &judge)?;

    say(format_args!(
        "\n{} tasks\n| Trigger | Fires, % | Then fails more often, points | Gain to {} | Gain to {} | DeepSeek: fails more often | People's turns, % |",
        by_task.len(),
        DEAR[0],
        DEAR[1]
    ))?;
    for (at, trigger) in TRIGGERS.iter().enumerate() {
        let fires = 100.0 * mean(by_task.iter().flat_map(|task| &task.0).map(|run| run.fired[at].is_some()));
        let warns = bootstrap(&by_task, |tasks| excess_failures(tasks.iter().flat_map(|task| &task.0), at));
        let [high, strong] = [0, 1].map(|dear| {
            bootstrap(&by_task, |tasks| {
                let runs = tasks.iter().flat_map(|(runs, dearer)| runs.iter().map(|run| (run, dearer[dear])));
                let routed = Score::of(runs.clone().map(|(run, dear)| run.handed_over(at, dear)));
                routed.gain_over_mix(
                    Score::of(runs.clone().map(|(run, _)| run.outcome)),
                    Score::of(runs.map(|(_, dear)| dear)),
                )
            })
        });
        let fired = others.iter().filter(|run| run.fired[at].is_some()).count();
        let comparable = if fired.min(others.len() - fired) < FEWEST_RUNS { &[] } else { &others[..] };
        let warns_others = bootstrap(comparable, |runs| excess_failures(runs.iter().copied(), at));
        say(format_args!(
            "| {trigger:?} | {fires:.0} | {warns:.0} | {high:.1} | {strong:.1} | {warns_others:.0} | {:.1} |",
            people[at]
        ))?;
    }
    Ok(())
}

/// How many points more often a run fails where the trigger fired than where it did not.
fn excess_failures<'a>(runs: impl Iterator<Item = &'a Run> + Clone, trigger: usize) -> f64 {
    let failed = |fired: bool| {
        mean(runs.clone().filter(|run| run.fired[trigger].is_some() == fired).map(|run| !run.outcome.resolved))
    };
    100.0 * (failed(true) - failed(false))
}

/// The percentage of people's turns in which each trigger fires.
fn in_peoples_turns(job: &Job, judge: &Embedded) -> anyhow::Result<[f64; TRIGGERS.len()]> {
    let mut turns = Vec::new();
    for source in job.corpus.sources("transcripts")?.iter().filter(|source| source.fold() != "swe") {
        for session in source.records::<Session>()? {
            for turn in session.events.split(|event| event.as_prompt().is_some()) {
                let steps = Step::all_in(turn, judge)?;
                turns.extend((!steps.is_empty()).then(|| TRIGGERS.map(|trigger| trigger.fires(&steps).is_some())));
            }
        }
    }
    Ok(std::array::from_fn(|at| 100.0 * mean(turns.iter().map(|fired| fired[at]))))
}
