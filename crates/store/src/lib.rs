//! Session state, the ledger, quota marks and the archive: one SQLite file that several hosts share.

mod archive;
mod database;
mod error;
mod forget;
mod ledger;
mod private;
mod sessions;
mod sketch;

pub use archive::{Found, SessionArchive};
pub use error::StoreError;
pub use forget::Forgotten;
pub use ledger::{Entry, Filter};
pub use sessions::{Opened, SessionInfo};

use error::Cause;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use std::fs::File;
use std::path::{Path, PathBuf};

const DATABASE: &str = "store.sqlite";

/// One connection. Each thread opens its own.
pub struct Store {
    connection: Connection,
    directory: PathBuf,
    /// Shared locks on the sessions opened here, which tell a sweep that they are live.
    live: Vec<File>,
}

impl Store {
    /// Creates the store if there is none. One that is newer or damaged is refused and left as it is.
    pub fn open(directory: &Path) -> Result<Store, StoreError> {
        let connection = database::open(directory).map_err(|cause| StoreError::new(directory, cause))?;
        Ok(Store { connection, directory: directory.to_owned(), live: Vec::new() })
    }

    /// For commands that only look: they leave nothing behind where bursar has never run.
    pub fn open_existing(directory: &Path) -> Result<Option<Store>, StoreError> {
        let exists = directory.join(DATABASE).try_exists().map_err(|error| StoreError::new(directory, error.into()))?;
        exists.then(|| Store::open(directory)).transpose()
    }

    fn run<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Cause>) -> Result<T, StoreError> {
        work(&self.connection).map_err(|cause| StoreError::new(&self.directory, cause))
    }

    /// Takes the write lock at once: SQLite waits for it then, but fails a reader that asks for it later.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Cause>) -> Result<T, StoreError> {
        self.run(|connection| {
            let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
    }
}
