//! Decisions, spend and quota marks.

use crate::error::Cause;
use crate::{Store, StoreError, sessions};
use bursar_engine::ledger::{Decision, Mark, Record, Spend};
use bursar_protocol::Millis;
use bursar_protocol::config::Job;
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

const DECISION: &str = "decision";
const SPEND: &str = "spend";

/// The default lets everything through.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub session: Option<String>,
    pub since: Option<Millis>,
    /// The first moment that is left out.
    pub until: Option<Millis>,
    /// Only decisions have one.
    pub job: Option<Job>,
    /// At most so many, counted from the newest.
    pub last: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry<T> {
    pub session: String,
    #[serde(flatten)]
    pub record: T,
}

impl Store {
    /// All or nothing. Without a `session`, as for one that its host does not save, only the quota marks are kept.
    pub fn commit(&self, session: Option<&str>, state: Option<&str>, records: &[Record]) -> Result<(), StoreError> {
        let is_shared = |record: &Record| matches!(record, Record::Mark(_) | Record::Unmark { .. });
        let session = session.filter(|_| state.is_some() || !records.is_empty());
        if session.is_none() && !records.iter().any(is_shared) {
            return Ok(());
        }
        self.write(|connection| {
            if let Some(session) = session {
                sessions::ensure(connection, session)?;
                if let Some(state) = state {
                    connection
                        .prepare_cached("UPDATE sessions SET state = ? WHERE id = ?")?
                        .execute([state, session])?;
                }
            }
            records.iter().try_for_each(|record| insert(connection, session, record))
        })
    }

    /// The marks that still hold.
    pub fn marks(&self, now: Millis) -> Result<Vec<Mark>, StoreError> {
        self.run(|connection| {
            let mut query = connection.prepare_cached("SELECT * FROM marks WHERE until > ? ORDER BY scope")?;
            let rows = query
                .query_map([now], |row| row.try_into().map(|(scope, until, reason)| Mark { scope, until, reason }));
            Ok(rows?.collect::<Result<_, _>>()?)
        })
    }

    /// Oldest first.
    pub fn decisions(&self, filter: &Filter) -> Result<Vec<Entry<Decision>>, StoreError> {
        self.entries(DECISION, filter)
    }

    /// Oldest first.
    pub fn spends(&self, filter: &Filter) -> Result<Vec<Entry<Spend>>, StoreError> {
        self.entries(SPEND, filter)
    }

    fn entries<T: DeserializeOwned>(&self, kind: &str, filter: &Filter) -> Result<Vec<Entry<T>>, StoreError> {
        // Written so that one session's records are found by their index.
        let session = if filter.session.is_some() { "session = ?1" } else { "?1 IS NULL" };
        let sql = format!(
            "SELECT session, json FROM ledger WHERE {session} AND kind = ?2 AND time >= ?3 AND time < ?4
             AND (?5 IS NULL OR json ->> 'job' = ?5) ORDER BY id DESC LIMIT ?6"
        );
        let (since, until) = (filter.since.unwrap_or(Millis::MIN), filter.until.unwrap_or(Millis::MAX));
        let values =
            (&filter.session, kind, since, until, filter.job.map(Job::name), filter.last.map_or(-1, i64::from));
        self.run(|connection| {
            let mut query = connection.prepare_cached(&sql)?;
            let rows = query.query_and_then(values, |row| {
                let (session, json): (String, String) = row.try_into()?;
                Ok(Entry { session, record: serde_json::from_str(&json)? })
            })?;
            let mut entries = rows.collect::<Result<Vec<_>, Cause>>()?;
            entries.reverse();
            Ok(entries)
        })
    }
}

fn insert(connection: &Connection, session: Option<&str>, record: &Record) -> Result<(), Cause> {
    let append = |time: Millis, kind: &str, json: String| {
        let sql = "INSERT INTO ledger (session, time, kind, json) VALUES (?, ?, ?, ?)";
        session.map_or(Ok(0), |session| connection.prepare_cached(sql)?.execute((session, time, kind, json)))
    };
    match record {
        Record::Decision(decision) => append(decision.time, DECISION, serde_json::to_string(decision)?),
        Record::Spend(spend) => append(spend.time, SPEND, serde_json::to_string(spend)?),
        Record::Mark(mark) => {
            connection.execute("REPLACE INTO marks VALUES (?, ?, ?)", (&mark.scope, mark.until, &mark.reason))
        }
        Record::Unmark { scope } => connection.execute("DELETE FROM marks WHERE scope = ?", [scope]),
    }?;
    Ok(())
}
