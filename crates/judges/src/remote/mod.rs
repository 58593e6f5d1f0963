//! A judge behind a connection: what it is asked, how long it may take, and what happens when it fails.

mod address;
mod backend;
mod breaker;
mod http;
pub mod key;
mod provider;
mod query;
pub mod questions;
mod refusal;
mod round;
mod setup;
mod wait;

use crate::problem::{Fault, Problem};
use crate::report::Report;
use breaker::Breaker;
use bursar_protocol::config::{Config, Job, JudgeName};
use bursar_protocol::wire::{HostAnswer, HostQuestion};
use questions::Topic;
use round::{Answers, Outcome, Round};
use setup::Setup;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use wait::Wait;

/// A server that finds less than this too long is of no use.
const FEWEST_TOKENS: u32 = 400;

/// The host of a live session.
pub trait Host: Send + Sync {
    /// Said before each wait, so that the host does not take the binary for hung.
    fn will_wait(&self, limit: Duration);

    /// Whether the user has cancelled what the current questions are for.
    fn is_cancelled(&self) -> bool;

    /// `None` if no answer comes within `limit`.
    fn ask(&self, question: HostQuestion, limit: Duration) -> Option<HostAnswer>;
}

pub struct Remote {
    pub name: JudgeName,
    setup: Result<Setup, Problem>,
    host: Option<Arc<dyn Host>>,
    concurrency: usize,
    /// For the questions of a prompt or step together, and for those of a prune.
    deadlines: [Duration; 2],
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    breaker: Breaker,
    /// How much of each deadline this event has used.
    waited: [Duration; 2],
    /// Queries hold half as much for each time that the server found one too long.
    halvings: u32,
    told: Vec<Fault>,
    reports: Vec<Report>,
}

impl Remote {
    /// `None` for the embedded judge.
    pub fn new(name: JudgeName, config: &Config, host: Option<Arc<dyn Host>>) -> Option<Remote> {
        let (jev, local) = (&config.jev, &config.local);
        let (setup, concurrency, deadlines) = match name {
            JudgeName::Embedded => return None,
            JudgeName::Jev => {
                (setup::jev(jev, host.clone()), jev.concurrency, [jev.deadline_ms, jev.compact_deadline_ms])
            }
            JudgeName::Local => {
                (setup::local(local), local.concurrency, [local.deadline_ms, local.compact_deadline_ms])
            }
        };
        let deadlines = deadlines.map(|ms| Duration::from_millis(ms.0.into()));
        Some(Remote { name, setup, host, concurrency: concurrency.0 as usize, deadlines, state: Mutex::default() })
    }

    pub fn describe(&self) -> String {
        match (&self.setup, locked(&self.state).breaker.admit(Instant::now())) {
            (Err(problem), _) => format!("not working: {}", problem.cause),
            (Ok(setup), Err(pause)) => format!("{}; {}", setup.backend.describe(), pause.cause),
            (Ok(setup), Ok(())) => setup.backend.describe(),
        }
    }

    pub fn lacks_host(&self) -> bool {
        self.setup.as_ref().is_ok_and(|setup| setup.backend.lacks_host())
    }

    /// Some valid answers, or why there are none.
    pub fn ask(&self, job: Job, topic: &dyn Topic) -> Result<Answers, Problem> {
        let (started, slot) = (Instant::now(), usize::from(job == Job::Compact));
        let mut state = locked(&self.state);
        state.breaker.admit(started)?;
        let left = self.deadlines[slot].saturating_sub(state.waited[slot]);
        if self.host.as_deref().is_some_and(Host::is_cancelled) {
            return Err(wait::cancelled());
        } else if left.is_zero() {
            return Err(wait::timeout());
        }
        let (outcome, mut report) = self.consult(job, topic, left, &mut state);
        state.waited[slot] += started.elapsed();
        if let Some(problem) = &report.problem
            && problem.fault != Fault::Cancelled
            && !state.told.contains(&problem.fault)
        {
            state.told.push(problem.fault);
            let extent = if outcome.is_ok() { "failed in part" } else { "failed" };
            report.notice = Some(format!("The {} judge {extent}: {}", report.judge, problem.explain(report.judge)));
        }
        state.reports.push(report);
        outcome
    }

    /// Asks even while the breaker is open, and with the longer deadline, since a model may have to load first.
    pub fn test(&self, job: Job, topic: &dyn Topic) -> (Result<Answers, Problem>, Report) {
        let mut state = locked(&self.state);
        let (outcome, report) = self.consult(job, topic, self.deadlines[0].max(self.deadlines[1]), &mut state);
        state.reports.push(report.clone());
        (outcome, report)
    }

    pub fn is_too_slow_for_prompts(&self, report: &Report) -> bool {
        u128::from(report.latency_ms) > self.deadlines[0].as_millis()
    }

    pub fn end_event(&self) -> Vec<Report> {
        let mut state = locked(&self.state);
        state.waited = Default::default();
        std::mem::take(&mut state.reports)
    }

    fn consult(
        &self,
        job: Job,
        topic: &dyn Topic,
        limit: Duration,
        state: &mut State,
    ) -> (Result<Answers, Problem>, Report) {
        self.host.iter().for_each(|host| host.will_wait(limit));
        let (started, wait) = (Instant::now(), Wait::new(limit));
        let Outcome { answers, cost, problem } = match &self.setup {
            Ok(setup) => self.gather(setup, topic, &wait, &mut state.halvings),
            Err(problem) => Outcome { problem: Some(problem.clone()), ..Outcome::default() },
        };
        // A slow judge that ranks what it can by the deadline is working as it should.
        let problem = problem.filter(|p| p.fault != Fault::Timeout || answers.is_empty() || job != Job::Compact);
        let (asked, answered) = (topic.count(), answers.len());
        let outcome = match &problem {
            Some(problem) if problem.fault == Fault::Cancelled => Err(problem.clone()),
            Some(problem) if answers.is_empty() => {
                state.breaker.failed(problem, Instant::now());
                Err(problem.clone())
            }
            _ => {
                state.breaker = Breaker::default();
                Ok(answers)
            }
        };
        let (judge, latency_ms) = (self.name.name(), started.elapsed().as_millis() as u32);
        (outcome, Report { job, judge, latency_ms, asked, answered, cost, problem, notice: None })
    }

    fn gather(&self, setup: &Setup, topic: &dyn Topic, wait: &Wait, halvings: &mut u32) -> Outcome {
        let round = Round { backend: &setup.backend, concurrency: self.concurrency, host: self.host.as_deref() };
        let mut outcome = Outcome::default();
        loop {
            let limits = query::Limits { tokens: setup.limits.tokens >> *halvings, ..setup.limits };
            round.run(topic.queries(limits, &setup.redactor, &outcome.answers), wait, &mut outcome);
            if outcome.problem.take_if(|p| p.fault == Fault::TooLong && limits.tokens / 2 >= FEWEST_TOKENS).is_none() {
                return outcome;
            }
            *halvings += 1;
        }
    }
}

/// What these locks guard stays sound after a panic, which costs one decision and not the session.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
