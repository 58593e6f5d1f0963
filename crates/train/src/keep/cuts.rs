//! Sessions cut short, each with what its agent went on to need from the old outputs.

use bursar_engine::compact::plan::old_outputs;
use bursar_engine::hindsight::Need;
use bursar_engine::item::Item;
use bursar_protocol::transcript::{Event, Message, Origin, Session};

/// The newest outputs, which stay whole.
pub const PIN: usize = 3;
/// How many calls ahead a need counts.
pub const HORIZON: usize = 30;
const MIN_OLD_BYTES: usize = 20_000;

pub struct Cut<'a> {
    pub items: &'a [Item],
    pub old: Vec<usize>,
    pub old_bytes: usize,
    pub needs: Vec<&'a Need<'a>>,
    /// Near misses, which are worth learning from: used only after a newer output had shown them again, or later.
    pub shown_again: Vec<&'a Need<'a>>,
    pub later: Vec<&'a Need<'a>>,
}

/// A session's stretches between its host's compactions, after each of which the agent no longer saw the old outputs.
pub fn stretches(session: Session) -> Vec<Vec<Item>> {
    let mut stretches = vec![Vec::new()];
    for event in session.events {
        if matches!(event, Event::User(Message { origin: Some(Origin::Compaction), .. })) {
            stretches.push(Vec::new());
        }
        stretches.last_mut().expect("there is always one").push(event);
    }
    stretches.into_iter().map(Item::list).collect()
}

/// The positions of the model's replies: a session can be cut before each.
pub fn steps(items: &[Item]) -> Vec<usize> {
    (0..items.len()).filter(|at| items[*at].event.as_reply().is_some()).collect()
}

impl<'a> Cut<'a> {
    /// None if there is too little old output to be worth compacting.
    pub fn before(at: usize, items: &'a [Item], needs: &'a [Need<'a>], pin: usize, horizon: usize) -> Option<Cut<'a>> {
        let old = old_outputs(&items[..at], pin);
        let (last_old, old_bytes) = (*old.last()?, old.iter().map(|at| items[*at].output().len()).sum());
        let after =
            |calls| (at..items.len()).filter(|at| items[*at].call().is_some()).nth(calls).unwrap_or(items.len());
        let (end, far_end) = (after(horizon - 1), after(3 * horizon));
        let mut cut = Cut { items: &items[..at], old, old_bytes, needs: vec![], shown_again: vec![], later: vec![] };
        for need in needs.iter().filter(|need| (at..=far_end).contains(&need.item) && need.sources[0].0 <= last_old) {
            match (need.item <= end, need.sources.last().is_some_and(|(source, _)| *source <= last_old)) {
                (true, true) => cut.needs.push(need),
                (true, false) => cut.shown_again.push(need),
                (false, true) => cut.later.push(need),
                (false, false) => {}
            }
        }
        (old_bytes >= MIN_OLD_BYTES).then_some(cut)
    }
}
