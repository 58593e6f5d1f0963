//! The yardstick: of what the agent went on to use, how much survives the planner?

use super::cuts::{Cut, HORIZON, PIN, steps};
use bursar_engine::compact::plan::{Budget, plan};
use bursar_engine::hindsight::{Need, needs};
use bursar_engine::item::Item;
use bursar_engine::judge::{Judge, JudgeError};
use bursar_engine::text::names;

pub const SHARES: [f64; 3] = [0.125, 0.25, 0.5];
/// Where each session is cut, and how many cuts of a source count.
const PLACES: [f64; 2] = [0.45, 0.75];
const MOST_CUTS: usize = 60;

/// For each cut that has needs, the share of them that survives under each of [`SHARES`].
pub fn survival(sessions: &[Vec<Vec<Item>>], judge: &dyn Judge) -> anyhow::Result<Vec<[f64; 3]>> {
    let mut rows = Vec::new();
    for items in sessions.iter().map(|stretches| &stretches[0]) {
        let (needs, steps) = (needs(items), steps(items));
        for place in PLACES.iter().filter(|_| steps.len() >= 12) {
            let cut = Cut::before(steps[(steps.len() as f64 * place) as usize], items, &needs, PIN, HORIZON);
            let Some(cut) = cut.filter(|cut| !cut.needs.is_empty()) else { continue };
            let [small, medium, large] = SHARES.map(|share| surviving(&cut, share, judge));
            rows.push([small?, medium?, large?]);
            if rows.len() == MOST_CUTS {
                return Ok(rows);
            }
        }
    }
    Ok(rows)
}

fn surviving(cut: &Cut, share: f64, judge: &dyn Judge) -> Result<f64, JudgeError> {
    let plan = plan(cut.items, &cut.old, Budget::Bytes((cut.old_bytes as f64 * share) as usize), "", judge)?;
    let survives = |need: &Need| {
        let holders = plan.outputs.iter().filter(|output| need.sources.iter().any(|(item, _)| *item == output.item));
        holders.map(|output| output.text.as_deref()).any(|kept| match kept {
            Some(kept) => kept.contains(need.text) && (!need.is_name || names(kept).any(|name| name == need.text)),
            None => true,
        })
    };
    let survivors = cut.needs.iter().filter(|need| !plan.over_budget && survives(need));
    Ok(survivors.count() as f64 / cut.needs.len() as f64)
}
