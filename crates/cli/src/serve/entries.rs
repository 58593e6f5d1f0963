//! Turns the host's own entries into the engine's changes.

use anyhow::anyhow;
use bursar_engine::{Input, Update};
use bursar_history::live::{self, LiveDecoder};
use bursar_protocol::transcript::Change;
use bursar_protocol::wire::{Format, HostEvent, Request, Sync};
use std::collections::HashMap;

pub struct Decoders {
    format: Format,
    /// The parent's, and one for each child run.
    by_run: HashMap<Option<u32>, Box<dyn LiveDecoder>>,
}

impl Decoders {
    pub fn new(format: Format) -> Decoders {
        Decoders { format, by_run: HashMap::new() }
    }

    pub fn input(&mut self, Request { sync, host, catalogue, mut event, .. }: Request) -> anyhow::Result<Input> {
        let update = sync.map(|sync| self.update(sync)).transpose()?;
        match &mut event {
            HostEvent::ChildEnd { run, .. } => drop(self.by_run.remove(&Some(*run))),
            HostEvent::HostCompaction { keep_from: Some(id), .. } => *id = self.of(None).event_at(id.clone()),
            _ => {}
        }
        Ok(Input { update, host, catalogue, event })
    }

    fn update(&mut self, Sync { run, reset, entries, shown }: Sync) -> anyhow::Result<Update> {
        if reset {
            self.by_run.remove(&run);
        }
        let (decoder, mut changes) = (self.of(run), Vec::new());
        for entry in entries {
            decoder.read(entry.get(), &mut changes).map_err(|error| {
                anyhow!("an entry of this session cannot be read ({error}). Update bursar, or start a new session")
            })?;
        }
        // New replacements were in force for the requests among these entries, whose usage is read against them.
        let place = if reset { changes.len() } else { 0 };
        let shown = shown.into_iter().flatten().map(|shown| Change::Show { id: shown.id, text: Some(shown.text) });
        changes.splice(place..place, shown);
        Ok(Update { run, reset, changes })
    }

    fn of(&mut self, run: Option<u32>) -> &mut dyn LiveDecoder {
        self.by_run.entry(run).or_insert_with(|| live::decoder(self.format)).as_mut()
    }
}
