//! Notices a parent that is stuck: the same failure again, or the same steps in a circle.

use crate::call::Kind;
use crate::item::Item;
use crate::text::{head, strings, tail};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stuck {
    SameFailure(u32),
    Loop(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trouble {
    failures: BTreeMap<u64, u32>,
    /// The latest steps, as far back as they take turns between at most two.
    circle: VecDeque<u64>,
}

impl Trouble {
    /// Takes a step's reasoning failures. One that changes from run to run is progress, and counts afresh.
    pub fn after_failures(&mut self, failed: &[&Item], limit: u32) -> Option<Stuck> {
        const REMEMBERED: usize = 64;
        if self.failures.len() > REMEMBERED {
            self.failures.clear();
        }
        let signatures: BTreeSet<u64> = failed.iter().map(|item| failure_signature(item)).collect();
        let count = |signature| *self.failures.entry(signature).and_modify(|count| *count += 1).or_insert(1);
        signatures.into_iter().map(count).max().filter(|&count| count >= limit).map(Stuck::SameFailure)
    }

    /// Takes the calls of a step in which nothing failed.
    pub fn after_clean_step(&mut self, calls: &[&Item], limit: u32) -> Option<Stuck> {
        if calls.is_empty() || calls.iter().any(|item| may_be_polling(item)) {
            self.circle.clear();
            return None;
        }
        let mut hash = Xxh3::new();
        for call in calls.iter().filter_map(|item| item.call()) {
            for part in [&call.name, &call.input.to_string(), &call.output] {
                hash.update(part.as_bytes());
            }
        }
        let step = hash.digest();
        self.circle.push_back(step);
        while self.circle.len() > 2 * limit as usize || self.circle.iter().collect::<BTreeSet<_>>().len() > 2 {
            self.circle.pop_front();
        }
        let count = self.circle.iter().filter(|other| **other == step).count() as u32;
        (count >= limit).then_some(Stuck::Loop(count))
    }

    pub fn tests_passed(&mut self) {
        self.failures.clear();
    }
}

impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stuck::SameFailure(count) => write!(f, "the same failure came {count} times"),
            Stuck::Loop(count) => write!(f, "the same step gave the same result {count} times"),
        }
    }
}

/// Waiting for something repeats itself on purpose, and an unknown tool may be doing just that.
fn may_be_polling(item: &Item) -> bool {
    let waits = |command: &str| ["sleep", "wait", "watch", "status", "tail"].iter().any(|word| command.contains(word));
    match item.facts.kind {
        Kind::Other | Kind::Delegate => true,
        Kind::Shell => item.facts.command.as_deref().is_none_or(|command| command.is_empty() || waits(command)),
        _ => false,
    }
}

fn failure_signature(item: &Item) -> u64 {
    const SAYS_LITTLE: usize = 120;
    let (mut hash, output) = (Xxh3::new(), item.output());
    if output.len() < SAYS_LITTLE {
        let arguments = item.call().map(|call| strings(&call.input)).unwrap_or_default();
        let target = if item.facts.paths.is_empty() { &arguments[..] } else { &[item.facts.paths[0].as_str()] };
        target.iter().for_each(|part| hash.update(part.as_bytes()));
    }
    let words = [head(output, 4000), tail(output, 4000)].into_iter().flat_map(str::split_whitespace);
    words.filter(|word| !varies_by_itself(word)).for_each(|word| hash.update(word.as_bytes()));
    hash.digest()
}

/// Times, durations, addresses, positions and temporary names; not plain counts or values.
fn varies_by_itself(word: &str) -> bool {
    let bytes = word.as_bytes();
    let marks_number = |pair: &[u8]| match *pair {
        [b'.' | b':', next] => next.is_ascii_digit(),
        [digit, b'x' | b'm' | b's'] => digit.is_ascii_digit(),
        _ => false,
    };
    bytes.windows(2).any(marks_number) || word.contains("/tmp/")
}
