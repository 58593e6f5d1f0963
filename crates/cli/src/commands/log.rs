use crate::output;
use crate::period::Period;
use crate::stored::Stored;
use bursar_protocol::config::Job;
use bursar_store::Filter;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

/// Print the recorded decisions as JSON lines, oldest first
#[derive(clap::Args)]
pub struct Args {
    /// Only this session's: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this job's
    #[arg(long, value_parser = job())]
    job: Option<Job>,
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<u32>,
    #[command(flatten)]
    period: Period,
    /// Accepted as on the other commands; the log is always JSON
    #[arg(long)]
    json: bool,
}

fn job() -> impl TypedValueParser<Value = Job> {
    PossibleValuesParser::new(Job::ALL.map(Job::name)).try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (stored, range) = (Stored::open()?, args.period.range()?);
    let session = args.session.as_deref().map(|id| stored.session(id)).transpose()?;
    let Some(store) = stored.store else { return Ok(()) };
    let filter = Filter { session, since: Some(range.start), until: Some(range.end), job: args.job, last: args.last };
    let lines = store.decisions(&filter)?.into_iter().map(|entry| {
        let mut line = json!(entry);
        line["time"] = args.period.show(entry.record.time).into();
        line
    });
    Ok(output::print_lines(lines)?)
}
