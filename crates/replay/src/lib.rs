//! Runs a saved session through the engine, and bills it with and without bursar. The agent is taken to make the
//! same steps, and one more request whenever it uses something that was set aside.

mod catalogue;
mod host;
mod player;
mod prompt;
mod rates;
mod recalls;
mod recording;
pub mod sample;

use bursar_engine::item::Item;
use bursar_engine::judge::Judge;
use bursar_engine::ledger::{Decision, Spend};
use bursar_protocol::config::{Config, Job};
use bursar_protocol::model::Price;
use bursar_protocol::transcript::Session;
use host::Host;
use player::Player;
use recording::Recording;

pub struct Settings<'a> {
    pub config: &'a Config,
    /// For every model, in place of its own.
    pub price: Option<Price>,
    /// Where there are no times, take a cold cache for an idle gap, which the engine could have seen.
    pub infer_gaps: bool,
}

#[derive(Default)]
pub struct Replayed {
    /// The recorded ones.
    pub requests: usize,
    /// What would have been sent, recalls included.
    pub spends: Vec<Spend>,
    pub decisions: Vec<Decided>,
    /// The recording lacks usage, so tokens were counted from its text.
    pub estimated: bool,
    /// Its times are recorded ones.
    pub timed: bool,
}

pub struct Decided {
    /// The position of the event that led to it.
    pub event: usize,
    pub decision: Decision,
}

pub fn replay(mut session: Session, settings: &Settings, judge: &dyn Judge) -> Replayed {
    let models = catalogue::models(&session, settings.price);
    let items = Item::list(std::mem::take(&mut session.events));
    let recording = Recording::of(&session, &items, &models, settings.infer_gaps);
    let mut player = Player::new(Host::open(&models, settings.config, judge), &items, &models, &recording);
    player.play();

    let mut decisions = player.host.decisions;
    decisions.retain(|Decided { decision, .. }| match decision.job {
        Job::Escalate => matches!(&*decision.action, "stay" | "escalate" | "parallel" | "release"),
        _ => decision.explains() || decision.action == "recall",
    });
    Replayed {
        requests: recording.requests.len(),
        spends: player.spends,
        decisions,
        estimated: recording.estimated,
        timed: items.iter().any(|item| item.event.time().is_some()),
    }
}
