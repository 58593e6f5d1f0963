//! The time that a question has left.

use crate::problem::{Fault, Problem};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Shared by the asker and the threads that make its requests.
#[derive(Clone)]
pub struct Wait {
    until: Instant,
    given_up: Arc<AtomicBool>,
}

impl Wait {
    pub fn new(limit: Duration) -> Wait {
        Wait { until: Instant::now() + limit, given_up: Arc::default() }
    }

    /// No request may start once this fails.
    pub fn left(&self) -> Result<Duration, Problem> {
        let left = self.until.checked_duration_since(Instant::now());
        left.filter(|_| !self.given_up.load(Ordering::Relaxed)).ok_or_else(timeout)
    }

    pub fn give_up(&self) {
        self.given_up.store(true, Ordering::Relaxed);
    }
}

pub fn timeout() -> Problem {
    Fault::Timeout.because("no answer came before the deadline")
}

pub fn cancelled() -> Problem {
    Fault::Cancelled.because("the turn was cancelled")
}
