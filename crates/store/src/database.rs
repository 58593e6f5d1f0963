//! Opens the database and brings it to the current format.

use crate::error::Cause;
use crate::{DATABASE, private};
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use std::path::Path;
use std::time::Duration;

/// Script `n` turns format `n` into format `n + 1`; an empty database has format 0.
const MIGRATIONS: [&str; 1] = [include_str!("formats/1.sql")];
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"brsr");
const WAIT_FOR_WRITER: Duration = Duration::from_secs(2);
/// A checkpoint makes two commits wait for the disk, and a step writes three pages. SQLite's default is 1000.
const CHECKPOINT_PAGES: u32 = 4000;

pub fn open(directory: &Path) -> Result<Connection, Cause> {
    private::folder(directory)?;
    let path = directory.join(DATABASE);
    if path.try_exists()? {
        private::restrict(&path)?;
        unlock_journals(&path)?;
        let connection = connect(&path)?;
        if format(&connection)? == MIGRATIONS.len() {
            return Ok(connection);
        }
    }
    // SQLite does not wait when two connections turn on its write-ahead log at once, so they take turns here.
    let turn = private::file(&directory.join("setup.lock"))?;
    turn.lock()?;
    if !path.try_exists()? {
        // SQLite gives its journal files the mode of this one.
        private::file(&path)?;
    }
    let mut connection = connect(&path)?;
    migrate(&mut connection)?;
    Ok(connection)
}

/// SQLite gives its journal files the database's mode, and they would stay read-only after that is mended.
fn unlock_journals(path: &Path) -> std::io::Result<()> {
    let permissions = path.metadata()?.permissions();
    for journal in ["sqlite-wal", "sqlite-shm"].map(|extension| path.with_extension(extension)) {
        if !permissions.readonly() && journal.metadata().is_ok_and(|file| file.permissions().readonly()) {
            std::fs::set_permissions(journal, permissions.clone())?;
        }
    }
    Ok(())
}

fn connect(path: &Path) -> Result<Connection, Cause> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(WAIT_FOR_WRITER)?;
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")?;
    connection.pragma_update(None, "wal_autocheckpoint", CHECKPOINT_PAGES)?;
    Ok(connection)
}

fn format(connection: &Connection) -> Result<usize, Cause> {
    let sql = "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_user_version, pragma_application_id";
    let (found, owner, tables): (u32, i32, u32) = connection.query_row(sql, [], |row| row.try_into())?;
    let (found, known) = (found as usize, MIGRATIONS.len());
    if owner != APPLICATION_ID && (tables > 0 || found > 0) {
        return Err(Cause::Foreign);
    }
    if found > known { Err(Cause::Newer { found, known }) } else { Ok(found) }
}

fn migrate(connection: &mut Connection) -> Result<(), Cause> {
    let found = format(connection)?;
    if found == MIGRATIONS.len() {
        return Ok(());
    }
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    MIGRATIONS[found..].iter().try_for_each(|script| transaction.execute_batch(script))?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}
