//! Leaves a failing judge alone, so that turns do not keep waiting for it.

use crate::problem::{Fault, Problem};
use std::time::{Duration, Instant};

const FAILURES_TO_OPEN: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Breaker {
    failures: u32,
    pauses: u32,
    open_until: Option<Instant>,
}

impl Breaker {
    pub fn admit(&self, now: Instant) -> Result<(), Problem> {
        let left = self.open_until.filter(|until| *until > now).map(|until| (until - now).as_secs() + 1);
        left.map_or(Ok(()), |left| Err(Fault::Paused.because(format!("left alone for {left} s after failing"))))
    }

    pub fn failed(&mut self, problem: &Problem, now: Instant) {
        self.failures += 1;
        let mut pause = problem.retry_after.unwrap_or_default();
        if self.failures >= FAILURES_TO_OPEN || problem.fault.lasts() {
            pause = pause.max(FIRST_PAUSE * (1 << self.pauses.min(8)));
            self.pauses += 1;
        }
        self.open_until = Some(now + pause.min(LONGEST_PAUSE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fails at each first chance, and gives the seconds until the next.
    fn pauses(problem: &Problem, failures: usize) -> Vec<u64> {
        let (mut breaker, mut now) = (Breaker::default(), Instant::now());
        let next = |_| {
            breaker.failed(problem, now);
            let seconds = (0..).find(|&s| breaker.admit(now + Duration::from_secs(s)).is_ok()).unwrap();
            now += Duration::from_secs(seconds);
            seconds
        };
        (0..failures).map(next).collect()
    }

    #[test]
    fn pauses_double_from_the_third_failure_up_to_ten_minutes() {
        assert_eq!(pauses(&Fault::Timeout.because(""), 9), [0, 0, 30, 60, 120, 240, 480, 600, 600]);
    }

    #[test]
    fn a_lasting_fault_or_a_servers_hint_pauses_at_once() {
        assert_eq!(pauses(&Fault::BadKey.because(""), 2), [30, 60]);
        let hinted =
            |seconds| Problem { retry_after: Some(Duration::from_secs(seconds)), ..Fault::Throttled.because("") };
        assert_eq!(pauses(&hinted(45), 1), [45]);
        assert_eq!(pauses(&hinted(u64::MAX), 1), [600]);
    }
}
