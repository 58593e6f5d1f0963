use rusqlite::ErrorCode;
use std::io;
use std::path::Path;

/// What went wrong, where, and what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(String);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("a record is unreadable: {0}")]
    Record(#[from] serde_json::Error),
    #[error("it has format {found}, and this bursar reads up to format {known}")]
    Newer { found: usize, known: usize },
    #[error("it is another program's database")]
    Foreign,
    #[error("another bursar is reading it, so deleted text may remain in its journal")]
    InUse,
}

impl StoreError {
    pub(crate) fn new(directory: &Path, cause: Cause) -> StoreError {
        let file = directory.join(crate::DATABASE);
        StoreError(format!("cannot use the store `{}`: {cause}; {}", file.display(), cause.remedy()))
    }
}

impl Cause {
    fn remedy(&self) -> &'static str {
        const DAMAGED: &str = "it was left as it is: restore it from a backup, or move its folder away to start afresh";
        const FULL: &str = "free some disk space";
        const BUSY: &str = "try again";
        const ACCESS: &str = "check that it and its folder are yours and writable, or set `XDG_DATA_HOME`";
        match self {
            Cause::Newer { .. } => "update bursar",
            Cause::Foreign | Cause::Record(_) => DAMAGED,
            Cause::InUse => BUSY,
            Cause::Io(error) if error.kind() == io::ErrorKind::StorageFull => FULL,
            Cause::Io(_) => ACCESS,
            Cause::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull) => FULL,
                Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => BUSY,
                Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => ACCESS,
                Some(ErrorCode::SystemIoFailure) => "check the disk and its free space",
                _ => DAMAGED,
            },
        }
    }
}
