mod sources;
mod text;

use crate::output;
use bursar_protocol::Millis;
use bursar_protocol::model::Price;
use bursar_protocol::transcript::Session;
use bursar_replay::{Decided, Settings};
use bursar_report::page::{self, Labels};
use bursar_report::{Account, drop_copies};
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Run saved sessions through the engine, and show what it would have decided and what that would have cost.
/// Nothing is changed, archived or sent
#[derive(clap::Args)]
pub struct Args {
    /// USD per million tokens, for every model [default: each model's own]
    #[arg(long, value_name = "IN,OUT,READ,WRITE", value_parser = price, allow_hyphen_values = true)]
    price: Option<Price>,
    /// Where a recording has no times, do not take a cold cache for an idle gap
    #[arg(long)]
    no_idle_gaps: bool,
    /// Write one JSON line for each session
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    page: output::Page,
    /// Pi session files, OpenCode exports or databases, or neutral sessions; may be `-` or end in `.xz`
    /// [default: your history in Pi and OpenCode, else a scripted sample]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

struct Played {
    account: Account,
    /// For each of the account's decisions, the position of the event that led to it.
    events: Vec<usize>,
    requests: usize,
    estimated: bool,
}

const ASSUMPTION: &str = "A replay is an estimate: the agent is taken to make the same steps, and one more request \
                          whenever it uses text that was set aside. The bill covers compaction alone.";
const SAMPLE: &str = "No history of Pi or OpenCode was found to replay. These are SCRIPTED SAMPLE sessions, which no \
                      real agent made.";

fn price(text: &str) -> Result<Price, &'static str> {
    let usd = |figure: &str| figure.trim().parse().ok().filter(|usd: &f64| (0.0..=1e6).contains(usd));
    match text.split(',').map(usd).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[input, output, cache_read, cache_write]) => Ok(Price { input, output, cache_read, cache_write }),
        _ => Err("give four prices of zero or more, such as `3,15,0.3,3.75`"),
    }
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // Always the embedded judge: a look at one's history must not send it anywhere.
    let (config, judge) = (crate::settings::load()?.config, crate::models::embedded_judge()?);
    let settings = Settings { config: &config, price: args.price, infer_gaps: !args.no_idle_gaps };
    let play = |mut session: Session| {
        let (host, project) = (session.harness.take().unwrap_or_default(), session.project.take().unwrap_or_default());
        let id = session.id.clone();
        let replayed = bursar_replay::replay(session, &settings, &judge);
        let (events, decisions) =
            replayed.decisions.into_iter().map(|Decided { event, decision }| (event, decision)).unzip();
        let account = Account {
            id,
            host,
            project,
            spends: replayed.spends,
            decisions,
            undated: !replayed.timed,
            copies_before: Millis::MAX,
        };
        Played { account, events, requests: replayed.requests, estimated: replayed.estimated }
    };
    let own_history = args.files.is_empty();
    let mut played = if own_history { sources::history(&play)? } else { sources::files(&args.files, &play)? };
    let is_sample = own_history && played.is_empty();
    if is_sample {
        played = bursar_replay::sample::sessions().into_iter().map(play).collect();
    }
    if args.json {
        if is_sample {
            output::warn(SAMPLE);
        }
        return Ok(output::print_lines(played.iter().map(to_json))?);
    }

    let (decisions, estimated) = (text::decisions(&played), played.iter().filter(|one| one.estimated).count());
    let mut accounts: Vec<Account> = played.into_iter().map(|one| one.account).collect();
    if own_history {
        drop_copies(&mut accounts);
    }
    let mut note = ASSUMPTION.to_owned();
    if estimated > 0 {
        note +=
            &format!(" Where no usage is recorded ({estimated} of the sessions), tokens are counted from the text.");
    }
    let title = if is_sample { "bursar replay of a scripted sample" } else { "bursar replay" };
    let labels = Labels { title, note: &note, with: "With bursar", without: "Without bursar" };
    if args.page.write(|| page::render(&accounts, &labels, &TimeZone::system()))? {
        return Ok(());
    }
    let parts = is_sample.then(|| SAMPLE.to_owned()).into_iter().chain(decisions).chain([text::bill(&accounts), note]);
    Ok(output::print_lines([parts.collect::<Vec<_>>().join("\n\n")])?)
}

fn to_json(Played { account, events, requests, .. }: &Played) -> Value {
    let totals = account.totals();
    // A sum that leaves some requests out is not the session's bill.
    let whole =
        |usd: Option<f64>| usd.or(account.spends.is_empty().then_some(0.0)).filter(|_| totals.unpriced_tokens == 0);
    let decisions = account.decisions.iter().zip(events).map(|(decision, event)| {
        json!({ "event": event, "job": decision.job, "action": decision.action, "reason": decision.reason })
    });
    json!({
        "id": account.id,
        "requests": requests,
        "usd": { "without": whole(totals.usd_without()), "with": whole(totals.usd()) },
        "tokens": { "without": totals.tokens_without(), "with": totals.tokens() },
        "estimate": {
            "cacheRewritesUsd": whole(Some(totals.saving.rewrites)),
            "recallsUsd": whole(Some(totals.saving.recalls)),
            "handoversUsd": whole(Some(totals.handovers_usd)),
            "levelChangesUsd": whole(Some(totals.level_changes_usd)),
        },
        "decisions": decisions.collect::<Value>(),
    })
}
