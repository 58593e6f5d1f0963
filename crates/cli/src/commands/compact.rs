use crate::{chosen_judge, output};
use bursar_engine::compact::plan::{Budget, Plan, Why, old_outputs, plan};
use bursar_engine::item::Item;
use bursar_engine::judge::Judge;
use bursar_engine::text::one_line;
use bursar_history::input::Input;
use bursar_history::{Record, neutral};
use bursar_protocol::bounded::Share;
use bursar_protocol::transcript::Event;
use std::path::PathBuf;

/// Show what stays of a saved session's old tool output, and why. Nothing is changed or archived
#[derive(clap::Args)]
pub struct Args {
    /// Bound on the old outputs' size, markers included, as a share of their original size
    #[arg(long, value_name = "SHARE", conflicts_with = "budget", value_parser = share, allow_negative_numbers = true)]
    keep: Option<f64>,
    /// The same bound in estimated tokens
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// How many of the newest tool outputs stay whole, outside the bound
    #[arg(long, value_name = "N")]
    pin: Option<usize>,
    #[command(flatten)]
    judge: chosen_judge::Flag,
    /// Write the compacted sessions in the neutral form, one to a line
    #[arg(long)]
    json: bool,
    /// A Pi session file, an OpenCode export or neutral sessions; may be `-` or end in `.xz`
    file: PathBuf,
}

struct Compacted {
    text: String,
    warning: Option<String>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut config = crate::settings::load()?.config;
    let live = &mut config.compact;
    live.keep.0 = args.keep.unwrap_or(live.keep.0);
    let (keep, pin) = (live.keep.0, args.pin.unwrap_or(live.pin.0 as usize));
    let panel = args.judge.panel(&config)?;
    let mut input = Input::open(&args.file)?;
    let records = bursar_history::records(&mut input)?;
    input.warnings.iter().for_each(output::warn);
    let (sessions, ending) = chosen_judge::ask_each(&panel, records, |record| compact(record, args, keep, pin, &panel));
    sessions.iter().filter_map(|session| session.warning.as_ref()).for_each(output::warn);
    output::print_lines(sessions.iter().map(|session| &session.text))?;
    ending
}

fn share(text: &str) -> Result<f64, String> {
    let number: f64 = text.trim().parse().map_err(|_| "write a number from 0 to 1, such as 0.25")?;
    Ok(Share::try_from(number)?.0)
}

fn compact(record: Record, args: &Args, keep: f64, pin: usize, judge: &dyn Judge) -> anyhow::Result<Compacted> {
    let (session, source) = match record {
        Record::Neutral(line) => (line.parse()?, Some(line.text)),
        Record::Parsed(session) => (session, None),
    };
    let items = Item::list(session.events);
    let old = old_outputs(&items, pin);
    let old_bytes: usize = old.iter().map(|&at| items[at].output().len()).sum();
    let budget = args.budget.map_or(Budget::Bytes((old_bytes as f64 * keep) as usize), Budget::Tokens);
    let plan = plan(&items, &old, budget, "", judge)?;
    let name = one_line(&session.id, 80);
    let replaced = plan.outputs.iter().filter_map(|output| Some((output.item, output.text.as_deref()?)));
    let text = match source {
        _ if !args.json => describe(&name, &items, &plan, old_bytes),
        Some(source) => neutral::with_outputs(&source, replaced)?,
        None => neutral::write(&session.id, session.model.as_deref(), &with_outputs(items, replaced))?,
    };
    let warning = format!("{name}: markers and untouchable outputs alone exceed the bound; that minimum is shown");
    Ok(Compacted { text, warning: plan.over_budget.then_some(warning) })
}

fn with_outputs<'a>(items: Vec<Item>, outputs: impl Iterator<Item = (usize, &'a str)>) -> Vec<Event> {
    let mut events: Vec<Event> = items.into_iter().map(|item| item.event).collect();
    for (at, output) in outputs {
        if let Event::Tool(call) = &mut events[at] {
            output.clone_into(&mut call.output);
        }
    }
    events
}

fn describe(name: &str, items: &[Item], plan: &Plan, old_bytes: usize) -> String {
    let (mut rows, mut kept_bytes) = (Vec::new(), 0);
    let mut planned = plan.outputs.iter();
    for (at, item, call) in items.iter().enumerate().filter_map(|(at, item)| Some((at, item, item.call()?))) {
        let output = planned.next();
        let kept = output.and_then(|output| output.text.as_deref()).unwrap_or(&call.output);
        kept_bytes += output.map_or(0, |_| kept.len());
        let fate = match output.map(|output| output.text.as_deref()) {
            None | Some(None) => "whole",
            Some(Some(text)) if text.contains('\n') => "in part",
            Some(Some(_)) => "set aside",
        };
        let why = match (output.map(|output| output.why), fate) {
            (None, _) => "among the newest",
            (Some(Why::Instructions), _) => "instructions or a skill",
            (Some(Why::ChildReport), _) => "a child's report",
            (Some(Why::Picture), _) => "holds a picture",
            (Some(Why::Tiny), _) => "no longer than a marker",
            (Some(Why::WorkingFile), _) => "latest read of a file in use",
            (Some(Why::Ranked), "whole") => "ranked within the budget",
            (Some(Why::Ranked), "in part") => "its best lines fit",
            (Some(Why::Ranked), _) => "ranked below the budget",
        };
        let target = format!("{} {}", one_line(&call.name, 20), one_line(item.facts.target(call), 44));
        let sizes = [call.output.len(), kept.len()].map(|bytes| bytes.to_string());
        rows.push([at.to_string(), target].into_iter().chain(sizes).chain([fate.into(), why.into()]).collect());
    }
    let share = 100.0 * kept_bytes as f64 / old_bytes.max(1) as f64;
    format!(
        "{name}: {} old outputs, {old_bytes} bytes, {kept_bytes} kept ({share:.0}%)\n{}\n",
        plan.outputs.len(),
        output::table(&["Event", "Call", "Bytes", "Kept", "Stays", "Why"], &[0, 2, 3], rows)
    )
}
