//! Where one session's state, records and originals go: to the store or, failing that, to memory.

use bursar_engine::archive::{Archive, MemoryArchive};
use bursar_engine::ledger::{Decision, Mark, Record, Spend};
use bursar_protocol::Millis;
use bursar_protocol::wire::Opening;
use bursar_store::{Filter, Opened, Store, StoreError};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Ledger {
    store: Option<Store>,
    /// Its id in the store. A session that its host does not save has none, and shares only the quota marks.
    session: Option<String>,
    stored_state: String,
    archive: MemoryArchive,
    records: Vec<Record>,
    /// What a failed commit left for the next one.
    uncommitted: Vec<Record>,
}

impl Ledger {
    pub fn open(directory: &Path, id: &str, opening: &Opening, now: Millis) -> Result<(Ledger, Opened), StoreError> {
        let mut store = Store::open(directory)?;
        let (file, parent) = (opening.file.as_deref(), opening.forked_from.as_deref());
        let opened = match opening.saved {
            true => store.open_session(id, opening.format, &opening.directory, file, parent, now)?,
            false => Opened::default(),
        };
        Ok((Ledger { store: Some(store), session: opening.saved.then(|| id.into()), ..Ledger::default() }, opened))
    }

    pub fn has_store(&self) -> bool {
        self.store.is_some()
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.stored().map(|(store, id)| store.session_folder(id))
    }

    pub fn with_archive<T>(&mut self, work: impl FnOnce(&mut dyn Archive) -> T) -> T {
        match self.store.as_ref().zip(self.session.as_deref()) {
            Some((store, id)) => work(&mut store.archive(id)),
            None => work(&mut self.archive),
        }
    }

    /// `None` where the store cannot tell, so that the marks last seen stay in force.
    pub fn marks(&self, now: Millis) -> Option<Vec<Mark>> {
        self.store.as_ref().filter(|_| self.uncommitted.is_empty())?.marks(now).ok()
    }

    pub fn commit(&mut self, state: String, records: Vec<Record>) -> Result<(), StoreError> {
        let changed = (state != self.stored_state).then_some(state.as_str());
        self.uncommitted.extend(records);
        if let Some(store) = self.store.as_ref().filter(|_| changed.is_some() || !self.uncommitted.is_empty()) {
            store.commit(self.session.as_deref(), changed, &self.uncommitted)?;
        }
        let records = std::mem::take(&mut self.uncommitted);
        if self.session.is_none() {
            self.records.extend(records);
        }
        self.stored_state = state;
        Ok(())
    }

    pub fn discard(&self) -> Result<(), StoreError> {
        self.stored().map_or(Ok(()), |(store, id)| store.discard(id))
    }

    /// Oldest first.
    pub fn last_decisions(&self, count: u32) -> Result<Vec<Decision>, StoreError> {
        if let Some((store, id)) = self.stored() {
            let filter = Filter { session: Some(id.into()), last: Some(count), ..Filter::default() };
            return Ok(store.decisions(&filter)?.into_iter().map(|entry| entry.record).collect());
        }
        let decision = |record: &Record| if let Record::Decision(it) = record { Some(it.clone()) } else { None };
        let mut newest: Vec<Decision> = self.records.iter().rev().filter_map(decision).take(count as usize).collect();
        newest.reverse();
        Ok(newest)
    }

    pub fn spends(&self) -> Result<Vec<Spend>, StoreError> {
        if let Some((store, id)) = self.stored() {
            let filter = Filter { session: Some(id.into()), ..Filter::default() };
            return Ok(store.spends(&filter)?.into_iter().map(|entry| entry.record).collect());
        }
        let spend = |record: &Record| if let Record::Spend(it) = record { Some(it.clone()) } else { None };
        Ok(self.records.iter().filter_map(spend).collect())
    }

    fn stored(&self) -> Option<(&Store, &str)> {
        self.store.as_ref().zip(self.session.as_deref())
    }
}
