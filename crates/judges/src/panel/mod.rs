//! Sends each question to the judge that the settings name for its job, and stands in where that judge fails.

mod status;

use crate::problem::{Fault, Problem};
use crate::remote::questions::failure;
use crate::remote::questions::keep::{self, Keep};
use crate::remote::questions::task::{self, Task};
use crate::remote::{Host, Remote};
use crate::report::Report;
use crate::{Embedded, ranking};
use bursar_engine::judge::{
    Answer, FailureAnswer, FailureClass, FailureQuestion, Judge, JudgeError, Judged, KeepQuestion, LevelQuestion,
    TaskAnswer, TaskQuestion, Verdict,
};
use bursar_protocol::config::{Config, Job, JudgeName, StandIn};
use bursar_protocol::level::Level;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The judges of one session.
pub struct Panel {
    embedded: Embedded,
    remotes: Vec<Remote>,
    /// For each job, its judge and whether it is on.
    judges: [JudgeName; 3],
    on: [bool; 3],
    /// Every question goes to the chosen judge, and its failure is an error.
    alone: bool,
    stand_in: StandIn,
    keep_share: f64,
    min_confidence: f32,
    /// The last task's level came from a remote judge.
    level_was_remote: AtomicBool,
}

impl Panel {
    /// Opens no connection.
    pub fn new(config: &Config, embedded: Embedded) -> Panel {
        Panel::with(config, embedded, Job::ALL.map(|job| config.judge_of(job)), None)
    }

    /// For a live session, whose host can cancel a wait and may have a Jev client.
    pub fn in_host(config: &Config, embedded: Embedded, host: Arc<dyn Host>) -> Panel {
        Panel::with(config, embedded, Job::ALL.map(|job| config.judge_of(job)), Some(host))
    }

    /// One judge for every job with nothing standing in, so that judges can be compared.
    pub fn only(judge: JudgeName, config: &Config, embedded: Embedded) -> Panel {
        Panel { alone: true, on: [true; 3], ..Panel::with(config, embedded, [judge; 3], None) }
    }

    fn with(config: &Config, embedded: Embedded, judges: [JudgeName; 3], host: Option<Arc<dyn Host>>) -> Panel {
        let in_use = JudgeName::ALL.into_iter().filter(|name| judges.contains(name));
        Panel {
            embedded,
            remotes: in_use.filter_map(|name| Remote::new(name, config, host.clone())).collect(),
            judges,
            on: Job::ALL.map(|job| config.enables(job)),
            alone: false,
            stand_in: config.compact.on_judge_failure,
            keep_share: config.compact.keep.0,
            min_confidence: config.escalate.min_confidence.0 as f32,
            level_was_remote: AtomicBool::new(false),
        }
    }

    /// A job that is switched off sends nothing to its judge. At first the settings say which are on.
    pub fn switch(&mut self, is_on: impl Fn(Job) -> bool) {
        self.on = Job::ALL.map(is_on);
    }

    /// Ends an event: returns what its questions cost, and gives the next event the whole deadline.
    pub fn take_reports(&self) -> Vec<Report> {
        self.remotes.iter().flat_map(Remote::end_event).collect()
    }

    pub fn has_remote(&self) -> bool {
        !self.remotes.is_empty()
    }

    fn serves(&self, remote: &Remote, job: Job) -> bool {
        self.on[job as usize] && self.judges[job as usize] == remote.name
    }

    fn remote(&self, job: Job) -> Option<&Remote> {
        self.remotes.iter().find(|remote| self.serves(remote, job))
    }

    /// The remote judge's answer, or else `own`, the embedded one.
    fn settle<T>(&self, remote: &Remote, asked: Result<Option<T>, Problem>, own: Answer<T>) -> Judged<T> {
        match asked {
            Ok(Some(value)) => Ok(Answer { value, by: remote.name.name() }),
            Err(problem) if self.alone => Err(error(remote, &problem)),
            _ => Ok(own),
        }
    }

    /// A single lapse keeps the level of the task before, since each change can cost the whole cache.
    fn level_without_remote(&self, own: &TaskAnswer, previous: Option<&TaskAnswer>) -> Level {
        match previous.filter(|_| self.level_was_remote.load(Ordering::Relaxed)) {
            Some(previous) if own.verdict == Verdict::Hard => previous.level.max(own.level),
            Some(previous) => previous.level,
            None => own.level,
        }
    }
}

fn error(remote: &Remote, problem: &Problem) -> JudgeError {
    let judge = remote.name.name();
    JudgeError(format!("the {judge} judge failed: {}", problem.explain(judge)))
}

impl Judge for Panel {
    fn task(&self, question: &TaskQuestion) -> Judged<TaskAnswer> {
        let own = self.embedded.task(question)?;
        let mut answer = own.clone();
        for remote in &self.remotes {
            let serves = |job| self.serves(remote, job);
            let task = Task { question, asks_difficulty: serves(Job::Escalate), asks_level: serves(Job::Think) };
            let job = match (task.asks_difficulty, task.asks_level) {
                (true, _) => Job::Escalate,
                (_, true) => Job::Think,
                _ => continue,
            };
            let answers = match remote.ask(job, &task) {
                Err(problem) if self.alone => return Err(error(remote, &problem)),
                asked => asked.unwrap_or_default(),
            };
            // A strong child costs money, so only the judge that the user chose may call for one.
            if task.asks_difficulty && task::read_difficulty(&answers, self.min_confidence, &mut answer.value).is_none()
            {
                if self.alone {
                    return Err(error(remote, &Fault::InvalidAnswer.because("it gave a level but no difficulty")));
                }
                (answer.value.verdict, answer.value.hard, answer.value.long) = (Verdict::Unsure, 0.5, false);
            }
            if task.asks_level {
                let level = task::read_level(&answers);
                answer.value.level = level.unwrap_or_else(|| self.level_without_remote(&own.value, question.previous));
                self.level_was_remote.store(level.is_some(), Ordering::Relaxed);
            }
            if !answers.is_empty() {
                answer.by = remote.name.name();
            }
        }
        Ok(answer)
    }

    fn level(&self, question: &LevelQuestion) -> Judged<Level> {
        let own = self.embedded.level(question)?;
        let Some(remote) = self.remote(Job::Think) else { return Ok(own) };
        self.settle(remote, remote.ask(Job::Think, question).map(|answers| task::read_level(&answers)), own)
    }

    fn failure(&self, question: &FailureQuestion) -> Judged<FailureAnswer> {
        let own = self.embedded.failure(question)?;
        // Most results are plainly fine, and a step should not wait to hear so.
        let worth_asking = self.alone || own.value.class() != FailureClass::None;
        let Some(remote) = self.remote(Job::Think).filter(|_| worth_asking) else { return Ok(own) };
        self.settle(remote, remote.ask(Job::Think, question).map(|answers| failure::read(&answers)), own)
    }

    fn keep(&self, question: &KeepQuestion) -> Judged<Vec<Vec<f32>>> {
        let own = self.embedded.keep(question)?;
        let Some(remote) = self.remote(Job::Compact) else { return Ok(own) };
        let candidates = question.candidates;
        let order = ranking::most_doubtful_first(candidates, &own.value, self.keep_share);
        match remote.ask(Job::Compact, &Keep::new(question, order)) {
            Ok(answers) => {
                let needed: Vec<_> =
                    candidates.iter().map(|c| answers.get(&keep::id(c)).map(|yes_no| yes_no[0])).collect();
                Ok(Answer { value: ranking::merge(candidates, own.value, &needed), by: remote.name.name() })
            }
            Err(problem) if self.alone || self.stand_in == StandIn::Summary || problem.fault == Fault::Cancelled => {
                Err(error(remote, &problem))
            }
            Err(_) => Ok(own),
        }
    }

    fn is_remote(&self) -> bool {
        self.remote(Job::Think).is_some()
    }
}
