use crate::period::Period;
use crate::stored::Stored;
use crate::{history, output};
use bursar_config::Environment;
use bursar_engine::text::one_line;
use bursar_engine::wording;
use bursar_history::ReadError;
use bursar_history::database::Database;
use bursar_history::input::Input;
use bursar_history::spending::Spending;
use bursar_report::page::{self, Labels};
use bursar_report::{Account, Totals, count, day, join};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Show what your sessions in all hosts cost, and what bursar is estimated to have saved or lost
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum, default_value_t, ignore_case = true)]
    by: By,
    #[command(flatten)]
    period: Period,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    page: output::Page,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum By {
    #[default]
    Daily,
    Monthly,
    Session,
}

/// Its leading fields, and its figures.
type Row = (Vec<(&'static str, String)>, Totals);

const LABELS: Labels = Labels {
    title: "bursar report",
    note: "What was paid comes from the hosts' own history and bursar's ledger. What would have been paid without \
           bursar is an estimate, and takes the children's work as given.",
    with: "Paid",
    without: "Without bursar",
};

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (period, files) = (args.period.range()?, history::files(&Environment::of_process()?));
    let history = files.par_iter().flat_map_iter(|file| spending(file).map_err(output::left_out).unwrap_or_default());
    let accounts = join::accounts(history.collect(), Stored::open()?.store.as_ref(), period)?;
    if args.page.write(|| page::render(&accounts, &LABELS, &args.period.zone()))? {
        return Ok(());
    }
    let (rows, totals) = (rows(args, &accounts), Totals::of_accounts(&accounts));
    let text = match (args.json, rows.is_empty()) {
        (true, _) => to_json(args.by, rows, &totals).to_string(),
        (_, true) => "No requests were found in the history of Pi and OpenCode or in bursar's ledger.".into(),
        _ => format!("{}\n\n{}", table(rows, &totals), totals.summary()),
    };
    Ok(output::print_lines([text])?)
}

fn spending(file: &Path) -> Result<Vec<Spending>, ReadError> {
    if file.extension().is_some_and(|extension| extension == "jsonl") {
        let mut input = Input::open(file)?;
        let session = bursar_history::pi::spending(&mut input)?;
        input.warnings.iter().for_each(output::left_out);
        return Ok(session.into_iter().collect());
    }
    let database = Database::open(file)?;
    let sessions = database.sessions()?.into_iter();
    Ok(sessions.filter_map(|session| database.spending(session).map_err(output::left_out).ok()).collect())
}

fn rows(args: &Args, accounts: &[Account]) -> Vec<Row> {
    let zone = args.period.zone();
    if args.by == By::Session {
        let row = |account: &Account| {
            let last = day(account.spends.last().map_or(0, |spend| spend.time), &zone).to_string();
            let Account { id, host, project, .. } = account;
            let fields = [("session", id), ("host", host), ("project", project), ("date", &last)];
            (fields.map(|(name, text)| (name, text.clone())).into(), account.totals())
        };
        return accounts.iter().map(row).collect();
    }
    let (mut groups, daily) = (BTreeMap::new(), args.by == By::Daily);
    for account in accounts {
        account.add_to(&mut groups, |time, _| if daily { day(time, &zone) } else { day(time, &zone).first_of_month() });
    }
    let (name, form) = if daily { ("date", "%Y-%m-%d") } else { ("month", "%Y-%m") };
    groups.into_iter().map(|(date, totals)| (vec![(name, date.strftime(form).to_string())], totals)).collect()
}

fn to_json(by: By, rows: Vec<Row>, totals: &Totals) -> Value {
    let row = |(fields, totals): Row| {
        let figures = totals.json().as_object().cloned().unwrap_or_default();
        Value::Object(fields.into_iter().map(|(name, text)| (name.into(), text.into())).chain(figures).collect())
    };
    let name = ["daily", "monthly", "sessions"][by as usize];
    json!({ "schemaVersion": 1, name: rows.into_iter().map(row).collect::<Value>(), "totals": totals.json() })
}

fn table(rows: Vec<Row>, totals: &Totals) -> String {
    let by_session = rows[0].0.len() > 1;
    let leading: &[&str] = if by_session { &["Session", "Project", "Date"] } else { &["Date"] };
    let tokens: &[&str] = if by_session { &[] } else { &["Input", "Output", "Cache write", "Cache read"] };
    let header = [leading, tokens, &["Tokens", "Cost", "Saved (est.)"]].concat();
    let cells = |leading: Vec<String>, totals: &Totals| {
        let kinds = [totals.input, totals.output, totals.cache_write, totals.cache_read];
        let counts = kinds.into_iter().take(tokens.len()).chain([totals.tokens()]).map(count);
        let money = [totals.usd(), totals.net_saving()].map(|usd| usd.map_or("-".into(), wording::usd));
        leading.into_iter().chain(counts).chain(money).collect()
    };
    let shown = |(name, text): (&str, String)| match name {
        "host" => None,
        "project" => Some(one_line(&PathBuf::from(text).file_name().unwrap_or_default().to_string_lossy(), 24)),
        _ => Some(one_line(&text, 60)),
    };
    let total = cells((0..leading.len()).map(|at| if at == 0 { "Total" } else { "" }.into()).collect(), totals);
    let rows = rows.into_iter().map(|(fields, totals)| cells(fields.into_iter().filter_map(shown).collect(), &totals));
    output::table(&header, &(leading.len()..header.len()).collect::<Vec<_>>(), rows.chain([total]))
}
