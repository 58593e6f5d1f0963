//! Turns the host's own entries into the engine's changes.

use anyhow::{anyhow, ensure};
use bursar_engine::{Input, Update};
use bursar_history::input::MAX_LINE_BYTES;
use bursar_history::live::{self, LiveDecoder};
use bursar_protocol::transcript::Change;
use bursar_protocol::wire::{Format, HostEvent, Request, Sync};
use std::collections::HashMap;

pub struct Decoders {
    format: Format,
    /// The parent's, and one for each child run.
    by_run: HashMap<Option<u32>, Box<dyn LiveDecoder>>,
    unfinished: Parts,
}

/// What has been read of a sync.
#[derive(Default)]
struct Parts {
    reset: bool,
    changes: Vec<Change>,
    bytes: usize,
}

impl Decoders {
    pub fn new(format: Format) -> Decoders {
        Decoders { format, by_run: HashMap::new(), unfinished: Parts::default() }
    }

    /// Nothing while there is more to come.
    pub fn input(
        &mut self,
        Request { mut sync, host, catalogue, mut event, more, .. }: Request,
    ) -> anyhow::Result<Option<Input>> {
        sync.as_mut().map(|sync| self.read(sync)).transpose()?;
        if more == Some(true) {
            return Ok(None);
        }
        let update = sync.map(|sync| self.update(sync));
        match &mut event {
            HostEvent::ChildEnd { run, .. } => drop(self.by_run.remove(&Some(*run))),
            HostEvent::HostCompaction { keep_from: Some(id), .. } => *id = self.of(None).event_at(id.clone()),
            _ => {}
        }
        Ok(Some(Input { update, host, catalogue, event }))
    }

    fn read(&mut self, sync: &mut Sync) -> anyhow::Result<()> {
        let mut parts = std::mem::take(&mut self.unfinished);
        if sync.reset {
            self.by_run.remove(&sync.run);
            parts = Parts { reset: true, ..Parts::default() };
        }
        let decoder = self.of(sync.run);
        for entry in sync.entries.drain(..) {
            parts.bytes += entry.get().len();
            ensure!(
                parts.bytes <= MAX_LINE_BYTES,
                "this session is longer than {} MiB. Start a new one",
                MAX_LINE_BYTES >> 20
            );
            decoder.read(entry.get(), &mut parts.changes).map_err(|error| {
                anyhow!("an entry of this session cannot be read ({error}). Update bursar, or start a new session")
            })?;
        }
        self.unfinished = parts;
        Ok(())
    }

    fn update(&mut self, Sync { run, shown, dropped_thinking, .. }: Sync) -> Update {
        let Parts { reset, mut changes, .. } = std::mem::take(&mut self.unfinished);
        // New replacements were in force for the requests among these entries, whose usage is read against them.
        let place = if reset { changes.len() } else { 0 };
        let shown = shown.into_iter().flatten().map(|shown| Change::Show { id: shown.id, text: Some(shown.text) });
        let dropped = dropped_thinking.into_iter().flatten().map(|id| Change::DropThinking { id });
        changes.splice(place..place, shown.chain(dropped));
        Update { run, reset, changes }
    }

    fn of(&mut self, run: Option<u32>) -> &mut dyn LiveDecoder {
        self.by_run.entry(run).or_insert_with(|| live::decoder(self.format)).as_mut()
    }
}
