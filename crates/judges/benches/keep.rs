//! Times ranking and planning on 1 and 10 MB of history: `cargo bench -p bursar-judges --bench keep [-- FILE]`.
//!
//! The history is generated, or is the sessions in `FILE` laid end to end.

use bursar_engine::compact::blocks;
use bursar_engine::compact::plan::{Budget, old_outputs, plan};
use bursar_engine::item::Item;
use bursar_engine::judge::{Candidate, Judge, KeepQuestion};
use bursar_engine::text::said;
use bursar_history::input::Input;
use bursar_judges::Embedded;
use bursar_protocol::transcript::{Event, Message, Reply, ToolCall};
use fastrand::Rng;
use serde_json::json;
use std::error::Error;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn Error>> {
    let mut events = Vec::new();
    match std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(file) => {
            for record in bursar_history::records(&mut Input::open(file.as_ref())?)? {
                events.extend(record.parse()?.events);
            }
        }
        None => events.extend((0..2500).flat_map(step)),
    }
    let (judge, mut out) = (Embedded::default(), io::stdout());
    for limit in [1_000_000, 10_000_000] {
        let mut bytes = 0;
        let fits = |event: &&Event| {
            bytes += said(event).concat().len() + event.as_tool().map_or(0, |call| call.output.len());
            bytes <= limit
        };
        let items = Item::list(events.iter().take_while(fits).cloned());
        let old = old_outputs(&items, 3);
        let candidates: Vec<_> =
            old.iter().map(|&item| Candidate { item, blocks: blocks::split(items[item].output()) }).collect();
        let budget = Budget::Bytes(old.iter().map(|&at| items[at].output().len()).sum::<usize>() / 4);
        let ranking = fastest(|| judge.keep(&KeepQuestion { items: &items, candidates: &candidates, goal: "" }))?;
        let planning = fastest(|| plan(&items, &old, budget, "", &judge))?;
        writeln!(out, "{:4.1} MB: ranking {ranking:.1?}, the whole plan {planning:.1?}", bytes as f64 / 1e6)?;
    }
    Ok(())
}

fn fastest<T, E>(run: impl Fn() -> Result<T, E>) -> Result<Duration, E> {
    (0..9).try_fold(Duration::MAX, |fastest, _| {
        let start = Instant::now();
        black_box(run()?);
        Ok(fastest.min(start.elapsed()))
    })
}

/// A reply and a read of about 5 kB of code, in which new names keep coming.
fn step(number: u64) -> Vec<Event> {
    const WORDS: [&str; 12] =
        ["parse", "user", "cache", "token", "render", "index", "queue", "retry", "store", "event", "limit", "path"];
    let mut random = Rng::with_seed(number);
    let mut name =
        || format!("{}_{}{}", WORDS[random.usize(..12)], WORDS[random.usize(..12)], random.u64(..=number / 8));
    let line = |at| match at % 8 {
        0 => format!("{at}: fn {}(input: &str) -> Result<()> {{\n", name()),
        1 => format!("{at}:     // Runs before {} does.\n", name()),
        6 => format!("{at}: }}\n"),
        7 => format!("{at}: \n"),
        _ => format!("{at}:     let value = {}(input, {})?;\n", name(), name()),
    };
    let output = (0..128).map(line).collect();
    let input = json!({ "path": format!("src/{}.rs", name()) });
    let prompt = Message { text: format!("Make {} use {}", name(), name()), ..Message::default() };
    let reply = Reply { text: format!("Next I will look at {}.", name()), ..Reply::default() };
    let call = ToolCall { name: "read".into(), input, output, ..ToolCall::default() };
    let prompt = number.is_multiple_of(20).then_some(Event::User(prompt));
    prompt.into_iter().chain([Event::Assistant(reply), Event::Tool(call)]).collect()
}
