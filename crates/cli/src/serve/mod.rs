//! `bursar serve`: the engine behind standard input and output. It ends when its input does.

mod entries;
mod errands;
mod ledger;
mod link;
mod live;
mod worker;

use anyhow::{Context, bail};
use bursar_config::Environment;
use bursar_history::input::MAX_LINE_BYTES;
use bursar_history::json;
use bursar_protocol::wire::{Aside, HostEvent, Output, PROTOCOL_VERSION, Request};
use link::Link;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

/// Speak to a host's adapter on standard input and output. The adapters start this themselves
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> anyhow::Result<()> {
    send(&Output::Hello { protocol: PROTOCOL_VERSION, version: env!("CARGO_PKG_VERSION").into() });
    thread::spawn(warm_up);
    let environment = &Environment::of_process()?;
    // A thread for each session, so that one session's slow judge or long history holds up no other.
    thread::scope(|scope| {
        let mut workers: HashMap<String, (Sender<Request>, Arc<Link>)> = HashMap::new();
        let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
        while let Some(line) = next_line(&mut input)? {
            let request = match line {
                Line::Request(request) => *request,
                Line::Aside(aside) => {
                    let (Aside::Cancel { session, .. } | Aside::Answer { session, .. }) = &aside;
                    if let Some((_, link)) = workers.get(session) {
                        link.receive(aside);
                    }
                    continue;
                }
            };
            let (session, closes) = (request.session.clone(), matches!(request.event, HostEvent::Close { .. }));
            let start = || {
                let (sender, requests) = mpsc::channel();
                let link = Arc::<Link>::default();
                let worker = (sender, link.clone());
                scope.spawn(move || worker::serve(environment, &link, &requests));
                worker
            };
            workers
                .entry(session.clone())
                .or_insert_with(start)
                .0
                .send(request)
                .ok()
                .context("a session's thread ended")?;
            if closes {
                workers.remove(&session);
            }
        }
        workers.values().for_each(|(_, link)| link.close());
        anyhow::Ok(())
    })?;
    // With the host gone, nobody waits for this.
    crate::sweep::run(environment)
}

/// Prepares what the first requests would wait for, while the first session's store waits for the disk.
fn warm_up() {
    // A prune has too little work for more, and every thread holds memory for as long as the host runs.
    const MOST_THREADS: usize = 4;
    bursar_judges::Embedded::warm_up();
    bursar_engine::call::warm_up();
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    // This fails if a prune came first, and has started a pool of the usual size.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
}

enum Line {
    Request(Box<Request>),
    Aside(Aside),
}

/// A request that cannot be read is refused by its id. Without one there is nobody to answer, so that is fatal.
fn next_line(input: &mut impl BufRead) -> anyhow::Result<Option<Line>> {
    #[derive(serde::Deserialize)]
    struct Addressed {
        id: u32,
    }
    loop {
        let mut bytes = Vec::new();
        if input.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? > MAX_LINE_BYTES {
            bail!("a request is longer than {} MiB; start a new session", MAX_LINE_BYTES >> 20);
        }
        // A line with no end was cut off by the host's exit.
        if bytes.last() != Some(&b'\n') {
            return Ok(None);
        }
        let line = String::from_utf8(bytes).context("a request is not UTF-8 text")?;
        match json::parse(&line).map(Line::Request).or_else(|error| json::parse(&line).map(Line::Aside).or(Err(error)))
        {
            Ok(line) => return Ok(Some(line)),
            Err(_) if line.trim().is_empty() => {}
            Err(error) => {
                let problem = format!("a request cannot be read ({error}). Run `bursar install` again");
                let Addressed { id } = json::parse(&line).ok().context(problem.clone())?;
                send(&Output::Failure { id, problem });
            }
        }
    }
}

fn send(output: &Output) {
    let mut line = serde_json::to_vec(output).expect("outputs are plain data");
    line.push(b'\n');
    // If the host is gone, the input ends next.
    let _ = io::stdout().lock().write_all(&line);
}
