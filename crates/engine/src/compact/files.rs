//! When each file was read and changed in a conversation.

use crate::call::{file_name, same_file};
use crate::item::Item;
use rustc_hash::FxHashMap;

/// Positions of the successful calls on one path, in order.
#[derive(Default)]
pub struct Uses {
    pub reads: Vec<usize>,
    pub changes: Vec<usize>,
}

pub struct Files<'a> {
    by_name: FxHashMap<&'a str, FxHashMap<&'a str, Uses>>,
}

impl<'a> Files<'a> {
    pub fn of(items: &'a [Item]) -> Files<'a> {
        let mut by_name: FxHashMap<_, FxHashMap<_, Uses>> = FxHashMap::default();
        for (at, item) in items.iter().enumerate() {
            let failed = item.call().is_some_and(|call| call.is_error);
            // A command that fails may have changed its files first; an edit that fails has not.
            let changed = if failed && item.facts.changes_files() { &[] } else { &item.facts.changed[..] };
            for path in changed {
                by_name.entry(file_name(path)).or_default().entry(path.as_str()).or_default().changes.push(at);
            }
            for path in item.facts.printed.iter().filter(|_| !failed) {
                by_name.entry(file_name(path)).or_default().entry(path.as_str()).or_default().reads.push(at);
            }
        }
        Files { by_name }
    }

    /// The uses under each spelling of `path`, in no order.
    pub fn uses(&self, path: &str) -> impl Iterator<Item = &Uses> {
        let namesakes = self.by_name.get(file_name(path)).into_iter().flatten();
        namesakes.filter(move |(other, _)| same_file(path, other)).map(|(_, uses)| uses)
    }

    pub fn last_read(&self, path: &str) -> Option<usize> {
        self.uses(path).filter_map(|uses| uses.reads.last().copied()).max()
    }

    pub fn last_change(&self, path: &str) -> Option<usize> {
        self.uses(path).filter_map(|uses| uses.changes.last().copied()).max()
    }

    /// Whether the call at `at` printed a file that was changed afterwards.
    pub fn is_outdated(&self, items: &[Item], at: usize) -> bool {
        items[at].facts.printed.iter().any(|path| self.last_change(path) > Some(at))
    }
}
