//! An open session: the engine, joined to its settings, judges, clock and store.

use super::entries::Decoders;
use super::ledger::Ledger;
use super::link::Link;
use crate::models;
use bursar_config::{Environment, Loaded};
use bursar_engine::ledger::{Mark, Record};
use bursar_engine::{Outcome, Saved, Session, World};
use bursar_judges::Panel;
use bursar_protocol::Millis;
use bursar_protocol::effect::Effect;
use bursar_protocol::wire::{HostEvent, Opening, Request};
use bursar_store::Opened;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

pub struct Live<'e> {
    pub environment: &'e Environment,
    pub settings: Loaded,
    pub panel: Panel,
    pub ledger: Ledger,
    link: Arc<Link>,
    directory: PathBuf,
    engine: Session,
    decoders: Decoders,
    marks: Vec<Mark>,
    told: HashSet<String>,
    warnings: Vec<String>,
}

impl<'e> Live<'e> {
    /// Bad settings are an error: the defaults might do what the user has switched off.
    pub fn open(
        environment: &'e Environment,
        link: &Arc<Link>,
        id: &str,
        opening: &Opening,
    ) -> anyhow::Result<Live<'e>> {
        let directory = PathBuf::from(&opening.directory);
        let settings = bursar_config::load(environment, &directory)?;
        let mut warnings = settings.warnings.clone();
        let (ledger, opened) =
            Ledger::open(&environment.paths().data_dir, id, opening, now()).unwrap_or_else(|error| {
                warnings.push(format!("Nothing is saved or set aside: {error}"));
                <_>::default()
            });
        Ok(Live {
            environment,
            panel: Panel::in_host(&settings.config, models::embedded_judge()?, link.clone()),
            link: link.clone(),
            settings,
            ledger,
            directory,
            engine: Session::new(saved(opened)?),
            decoders: Decoders::new(opening.format),
            marks: Vec::new(),
            told: HashSet::new(),
            warnings,
        })
    }

    pub fn is_stored(&self) -> bool {
        self.ledger.folder().is_some()
    }

    pub fn handle(&mut self, request: Request) -> anyhow::Result<Vec<Effect>> {
        let (started, now) = (Instant::now(), now());
        let Some(mut input) = self.decoders.input(request)? else { return Ok(Vec::new()) };
        let deleted = matches!(input.event, HostEvent::Close { deleted: true });
        if matches!(input.event, HostEvent::Prompt { .. } | HostEvent::EarlyPrompt { .. } | HostEvent::Command { .. }) {
            self.reload_settings()?;
        }
        if let Some(host) = &mut input.host {
            // Earlier markers can still be served from memory, but no new one is safe.
            host.can_recall &= self.ledger.has_store();
        }
        self.panel.switch(|job| self.engine.is_on(job, &self.settings.config));
        let marks = self.ledger.marks(now).unwrap_or(std::mem::take(&mut self.marks));
        let Outcome { mut effects, mut records, errand } = self.ledger.with_archive(|archive| {
            let mut world = World { now, config: &self.settings.config, judge: &self.panel, archive, marks };
            let outcome = self.engine.handle(&mut world, input);
            self.marks = world.marks;
            outcome
        });

        let mut errand_text = errand.map(|errand| self.run_errand(&errand));
        for effect in &mut effects {
            match effect {
                Effect::Ready { folder, .. } => {
                    *folder = self.ledger.folder().map(|folder| folder.display().to_string());
                }
                Effect::Reply { text } => {
                    *text = crate::output::printable(
                        [text.clone(), errand_text.take().unwrap_or_default()].join("\n").trim(),
                    );
                }
                _ => {}
            }
        }
        for record in &mut records {
            if let Record::Decision(decision) = record {
                decision.with("latencyMs", started.elapsed().as_micros() as f64 / 1e3);
            }
        }
        for report in self.panel.take_reports() {
            let logged = |record: &Record| self.settings.config.log.enabled || !matches!(record, Record::Decision(_));
            records.extend(report.records(now).into_iter().filter(logged));
            self.warnings.extend(report.notice);
        }
        let committed = self.ledger.commit(serde_json::to_string(self.engine.saved())?, records);
        if let Err(error) = committed.and_then(|()| if deleted { self.ledger.discard() } else { Ok(()) }) {
            self.warnings.push(format!("This session's state is not being saved: {error}"));
        }
        let news = self.warnings.drain(..).filter(|text| self.told.insert(text.clone()));
        effects.extend(news.map(|text| Effect::Notice { text: crate::output::printable(&text), warning: true }));
        Ok(effects)
    }

    /// An edit to the settings counts from the next prompt. While it is broken, the last good ones stay.
    pub fn reload_settings(&mut self) -> anyhow::Result<()> {
        match bursar_config::load(self.environment, &self.directory) {
            Ok(settings) => {
                if settings.config != self.settings.config {
                    self.panel = Panel::in_host(&settings.config, models::embedded_judge()?, self.link.clone());
                }
                self.warnings.extend(settings.warnings.iter().cloned());
                self.settings = settings;
            }
            Err(error) => self.warnings.push(format!("The earlier settings stay: {error}")),
        }
        Ok(())
    }
}

fn saved(Opened { state, parent_state }: Opened) -> anyhow::Result<Saved> {
    let read = |state: String| {
        let damaged =
            |error| anyhow::anyhow!("this session's saved state is damaged ({error}). Run `bursar forget` on it");
        serde_json::from_str::<Saved>(&state).map_err(damaged)
    };
    let inherited = parent_state.map(|state| read(state).map(Saved::forked));
    state.map(read).or(inherited).unwrap_or_else(|| Ok(Saved::default()))
}

fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}
