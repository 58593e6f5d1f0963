//! What passes between a session's judges and its adapter while a request is being served.

use bursar_judges::{Host, locked};
use bursar_protocol::wire::{Aside, HostAnswer, HostQuestion, Output};
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

#[derive(Default)]
pub struct Link {
    /// The id of the request being served.
    serving: AtomicU32,
    /// Ids rise, so this cancels the requests that are still queued too.
    cancelled_through: AtomicU32,
    host_is_gone: AtomicBool,
    questions_asked: AtomicU32,
    waiting: Mutex<HashMap<u32, Sender<HostAnswer>>>,
}

impl Link {
    pub fn start(&self, request: u32) {
        self.serving.store(request, Relaxed);
    }

    pub fn receive(&self, aside: Aside) {
        match aside {
            Aside::Cancel { request, .. } => drop(self.cancelled_through.fetch_max(request, Relaxed)),
            Aside::Answer { number, answer, .. } => {
                // An answer that comes too late has nobody waiting for it.
                let _ = locked(&self.waiting).remove(&number).map(|asker| asker.send(answer));
            }
        }
    }

    pub fn close(&self) {
        self.host_is_gone.store(true, Relaxed);
    }
}

impl Host for Link {
    fn will_wait(&self, limit: Duration) {
        super::send(&Output::Waiting { id: self.serving.load(Relaxed), ms: limit.as_millis() as u32 });
    }

    fn is_cancelled(&self) -> bool {
        self.host_is_gone.load(Relaxed)
            || (1..=self.cancelled_through.load(Relaxed)).contains(&self.serving.load(Relaxed))
    }

    fn ask(&self, question: HostQuestion, limit: Duration) -> Option<HostAnswer> {
        let (number, (sender, answers)) = (self.questions_asked.fetch_add(1, Relaxed), mpsc::channel());
        locked(&self.waiting).insert(number, sender);
        super::send(&Output::Question { id: self.serving.load(Relaxed), number, question });
        let answer = answers.recv_timeout(limit).ok();
        locked(&self.waiting).remove(&number);
        answer
    }
}
