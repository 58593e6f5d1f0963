//! The user's store, for the commands that look into it.

use anyhow::bail;
use bursar_config::Environment;
use bursar_store::{SessionInfo, Store};

pub struct Stored {
    /// Absent where bursar has never run.
    pub store: Option<Store>,
}

impl Stored {
    pub fn open() -> anyhow::Result<Stored> {
        Ok(Stored { store: Store::open_existing(&Environment::of_process()?.paths().data_dir)? })
    }

    pub fn sessions(&self) -> anyhow::Result<Vec<SessionInfo>> {
        Ok(self.store.as_ref().map(Store::sessions).transpose()?.unwrap_or_default())
    }

    /// The id that `start` is, or is the start of.
    pub fn session(&self, start: &str) -> anyhow::Result<String> {
        let ids = self.sessions()?.into_iter().map(|session| session.id);
        let ids: Vec<String> = ids.filter(|id| !start.is_empty() && id.starts_with(start)).collect();
        match &ids[..] {
            _ if ids.iter().any(|id| id == start) => Ok(start.to_owned()),
            [id] => Ok(id.clone()),
            [] => bail!("nothing is stored about a session `{start}`; `bursar report session` lists the ids"),
            _ => bail!("{} sessions start with `{start}`; give more of the id", ids.len()),
        }
    }
}
