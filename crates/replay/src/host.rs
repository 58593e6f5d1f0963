//! Stands where a host and its adapter would: sends the engine events, and does what it asks.

use crate::Decided;
use bursar_engine::archive::MemoryArchive;
use bursar_engine::judge::Judge;
use bursar_engine::ledger::Record;
use bursar_engine::{Input, Session, Update, World};
use bursar_protocol::Millis;
use bursar_protocol::config::{Config, Tier, Tiers};
use bursar_protocol::effect::Effect;
use bursar_protocol::model::Model;
use bursar_protocol::transcript::{Change, Event, Reply};
use bursar_protocol::wire::{ChildEnd, Format, HostEvent, HostState, Opening, Replacement};
use std::mem::take;

/// Outranks every recorded model, so that each turn has an escalation to decide. It costs what the first one does.
const STRONG_MODEL: &str = "replay/a-stronger-model";

pub struct Host<'a> {
    engine: Session,
    config: Config,
    judge: &'a dyn Judge,
    archive: MemoryArchive,
    state: HostState,
    changes: Vec<Change>,
    catalogue: Option<Vec<Model>>,
    pub now: Millis,
    /// The event that decisions are put down to.
    pub event: usize,
    pub decisions: Vec<Decided>,
    /// For the player to take.
    pub replaced: Vec<Replacement>,
    pub dropped_thinking: Vec<String>,
    pub level_changed: bool,
}

impl<'a> Host<'a> {
    pub fn open(models: &[Model], config: &Config, judge: &'a dyn Judge) -> Host<'a> {
        let recorded = models.iter().map(|model| model.id.clone()).collect();
        let mut config = config.clone();
        (config.shadow, config.log.enabled, config.log.prompts) = (false, true, false);
        config.tiers = Tiers {
            fast: Tier { fallbacks: recorded, ..Tier::default() },
            strong: Tier { model: Some(STRONG_MODEL.into()), ..Tier::default() },
            ..Tiers::default()
        };
        let strong = Model { id: STRONG_MODEL.into(), ..models[0].clone() };
        let mut host = Host {
            engine: Session::default(),
            config,
            judge,
            archive: MemoryArchive::default(),
            state: HostState {
                model: models[0].id.clone(),
                can_recall: true,
                can_drop_thinking: true,
                ..HostState::default()
            },
            changes: Vec::new(),
            catalogue: Some(models.iter().cloned().chain([strong]).collect()),
            now: 0,
            event: 0,
            decisions: Vec::new(),
            replaced: Vec::new(),
            dropped_thinking: Vec::new(),
            level_changed: false,
        };
        host.send(HostEvent::Open(Opening {
            format: Format::Pi,
            directory: String::new(),
            saved: false,
            file: None,
            forked_from: None,
            model_chosen: true,
            level_chosen: false,
        }));
        host
    }

    pub fn use_model(&mut self, id: &str) {
        id.clone_into(&mut self.state.model);
    }

    pub fn append(&mut self, id: String, event: Event) {
        self.changes.push(Change::Append { id, event });
    }

    /// Returns the result, if the event is a call of a tool.
    pub fn send(&mut self, event: HostEvent) -> Option<String> {
        let update = Update { run: None, reset: false, changes: take(&mut self.changes) };
        self.handle(update, event)
    }

    fn handle(&mut self, update: Update, event: HostEvent) -> Option<String> {
        let (config, judge, archive) = (&self.config, self.judge, &mut self.archive);
        let world = &mut World { now: self.now, config, judge, archive, marks: Vec::new() };
        let (host, catalogue) = (Some(self.state.clone()), self.catalogue.take());
        let outcome = self.engine.handle(world, Input { update: Some(update), host, catalogue, event });
        for record in outcome.records {
            if let Record::Decision(decision) = record {
                self.decisions.push(Decided { event: self.event, decision });
            }
        }
        let (mut result, mut children) = (None, Vec::new());
        for effect in outcome.effects {
            match effect {
                Effect::Replace { outputs } => {
                    let show =
                        |output: &Replacement| Change::Show { id: output.id.clone(), text: Some(output.text.clone()) };
                    self.changes.extend(outputs.iter().map(show));
                    self.replaced.extend(outputs);
                }
                Effect::DropThinking { ids } => {
                    self.changes.extend(ids.iter().map(|id| Change::DropThinking { id: id.clone() }));
                    self.dropped_thinking.extend(ids);
                }
                Effect::SetLevel { level } => {
                    self.level_changed |= level != self.state.level;
                    self.state.level = level;
                }
                Effect::ToolResult { text, .. } => result = Some(text),
                Effect::StartChild(start) => children.push(start.run),
                _ => {}
            }
        }
        // What a child would have done is not in the recording: it answers at once, and the parent's steps follow.
        for run in children {
            let reply = Event::Assistant(Reply { text: "Done.".into(), ..Reply::default() });
            let changes = vec![Change::Append { id: format!("child {run}"), event: reply }];
            let end = ChildEnd { child: Some("child".into()), ..ChildEnd::default() };
            self.handle(Update { run: Some(run), reset: false, changes }, HostEvent::ChildEnd { run, end });
        }
        result
    }
}
