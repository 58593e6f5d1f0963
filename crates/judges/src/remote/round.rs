//! Runs queries side by side until all are answered, time is up or the turn is cancelled.

use super::backend::Backend;
use super::query::{Probabilities, Query};
use super::wait::{Wait, cancelled};
use super::{Host, locked};
use crate::problem::Problem;
use crate::report::Cost;
use rustc_hash::FxHashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How soon a cancelled turn is noticed.
const GLANCE: Duration = Duration::from_millis(15);

/// Valid answers, by their questions' ids.
pub type Answers = FxHashMap<String, Probabilities>;

#[derive(Default)]
pub struct Outcome {
    pub answers: Answers,
    pub cost: Option<Cost>,
    /// The first one.
    pub problem: Option<Problem>,
}

pub struct Round<'a> {
    pub backend: &'a Arc<dyn Backend>,
    pub concurrency: usize,
    pub host: Option<&'a dyn Host>,
}

impl Round<'_> {
    /// Queries start in their order, and none starts after one has failed.
    pub fn run(&self, queries: Vec<Query>, wait: &Wait, outcome: &mut Outcome) {
        let workers = self.concurrency.min(queries.len());
        let queue = Arc::new(Mutex::new(queries.into_iter()));
        let (sender, replies) = mpsc::channel();
        // The threads are not joined: a request that hangs ends by its own time limit.
        for _ in 0..workers {
            let (backend, queue, sender, wait) = (self.backend.clone(), queue.clone(), sender.clone(), wait.clone());
            std::thread::spawn(move || {
                while let Some(query) = take(&queue) {
                    let reply = backend.ask(&query, &wait);
                    if reply.is_err() {
                        locked(&queue).by_ref().for_each(drop);
                    }
                    if sender.send((query, reply)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        loop {
            if self.host.is_some_and(Host::is_cancelled) {
                outcome.problem = Some(cancelled());
                return wait.give_up();
            }
            match wait.left().map(|left| replies.recv_timeout(left.min(GLANCE))) {
                Ok(Ok((query, Ok(reply)))) => {
                    outcome.cost = Some(outcome.cost.take().unwrap_or_default().plus(reply.cost));
                    for (question, answer) in query.questions.into_iter().zip(reply.answers) {
                        outcome.note(answer.map(|probabilities| (question.id, probabilities)));
                    }
                }
                Ok(Ok((_, Err(problem)))) => outcome.note(Err(problem)),
                Ok(Err(RecvTimeoutError::Timeout)) => {}
                Ok(Err(RecvTimeoutError::Disconnected)) => return,
                Err(timeout) => return outcome.note(Err(timeout)),
            }
        }
    }
}

impl Outcome {
    fn note(&mut self, answer: Result<(String, Probabilities), Problem>) {
        match answer {
            Ok(answer) => self.answers.extend([answer]),
            Err(problem) => self.problem = self.problem.take().or(Some(problem)),
        }
    }
}

/// A function, so that the lock is let go before the query is asked.
fn take(queue: &Mutex<impl Iterator<Item = Query>>) -> Option<Query> {
    locked(queue).next()
}
