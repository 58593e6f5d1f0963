//! What a decision can see and do.

use crate::archive::{Archive, ArchiveError, Original};
use crate::command::Errand;
use crate::judge::Judge;
use crate::ledger::{Decision, Mark, Record, Spend, Spender};
use crate::meter::Meter;
use crate::price;
use crate::saving::ReadBack;
use crate::think::ladder;
use crate::view::View;
use bursar_protocol::Millis;
use bursar_protocol::config::{Config, Job};
use bursar_protocol::effect::Effect;
use bursar_protocol::transcript::Usage;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Lent to the engine for one event.
pub struct World<'w> {
    pub now: Millis,
    pub config: &'w Config,
    pub judge: &'w dyn Judge,
    pub archive: &'w mut dyn Archive,
    /// The quota marks in force.
    pub marks: Vec<Mark>,
}

#[derive(Debug, Default)]
#[must_use]
pub struct Outcome {
    pub effects: Vec<Effect>,
    pub records: Vec<Record>,
    /// The part of a command that needs the outside world. Its text joins the reply.
    pub errand: Option<Errand>,
}

/// The saved state that all three jobs share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Common {
    pub meter: Meter,
    pub read_back: ReadBack,
    /// Jobs switched on or off for this session.
    pub switches: BTreeMap<Job, bool>,
    /// The warnings that have been given.
    told: BTreeSet<String>,
}

impl Common {
    pub fn is_on(&self, job: Job, config: &Config) -> bool {
        self.switches.get(&job).copied().unwrap_or(config.enables(job))
    }
}

pub struct Context<'a, 'w> {
    pub world: &'a mut World<'w>,
    pub view: &'a mut View,
    pub common: &'a mut Common,
    pub effects: Vec<Effect>,
    pub decisions: Vec<Decision>,
    pub records: Vec<Record>,
}

impl<'w> Context<'_, 'w> {
    pub fn config(&self) -> &'w Config {
        self.world.config
    }

    pub fn is_on(&self, job: Job) -> bool {
        self.common.is_on(job, self.config())
    }

    /// The size of the parent's next request.
    pub fn tokens(&self) -> u32 {
        self.common.meter.context(self.view.transcript.tokens())
    }

    pub fn decide(&mut self, job: Job, action: &str, reason: impl Into<String>) -> &mut Decision {
        let (time, at) = (self.world.now, self.decisions.len());
        self.decisions.push(Decision {
            time,
            job,
            action: action.into(),
            reason: reason.into(),
            detail: <_>::default(),
        });
        let (tokens, shadow) = (self.tokens(), self.config().shadow);
        let decision = self.decisions[at].with("contextTokens", tokens);
        if shadow { decision.with("shadow", true) } else { decision }
    }

    /// Records a request that lacked nothing, and returns its price.
    pub fn spend(&mut self, spender: Spender, model: String, usage: Usage) -> Option<f64> {
        let usd = price::usd(&price::in_force(self.view.describe(&model), self.world.now), &usage);
        self.records.push(Record::Spend(Spend::new(self.world.now, spender, model, usage, usd)));
        usd
    }

    /// Asks the host for a change, unless bursar is only watching.
    pub fn change(&mut self, effect: Effect) {
        if !self.config().shadow {
            self.effects.push(effect);
        }
    }

    pub fn notice(&mut self, text: String) {
        if self.config().notices {
            self.change(Effect::Notice { text, warning: false });
        }
    }

    /// Once in a session for each `topic`.
    pub fn warn(&mut self, topic: &str, text: String) {
        if self.common.told.insert(topic.to_owned()) {
            self.effects.push(Effect::Notice { text, warning: true });
        }
    }

    pub fn archive(&mut self, originals: Vec<Original>) -> Result<(), ArchiveError> {
        if originals.is_empty() || self.config().shadow {
            return Ok(());
        }
        self.world.archive.put(originals).inspect_err(|error| {
            self.warn("archive", format!("Nothing is set aside, because the originals cannot be archived: {error}"));
        })
    }

    /// Hosts reset the level with the model, so the nearest one is set again.
    pub fn set_model(&mut self, model: String) {
        if self.config().shadow {
            return;
        }
        self.view.set_model(model.clone());
        self.effects.push(Effect::SetModel { model });
        let level = self.view.host.level.as_deref().and_then(|name| ladder::nearest(&self.view.model, name));
        self.set_level(level.map(String::from));
    }

    pub fn set_level(&mut self, level: Option<String>) {
        self.view.host.level.clone_from(&level);
        self.change(Effect::SetLevel { level });
    }
}
