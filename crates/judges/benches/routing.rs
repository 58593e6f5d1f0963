//! Times the embedded judge's questions about prompts and failures: `cargo bench -p bursar-judges --bench routing`.

use bursar_engine::judge::{FailureQuestion, Judge, TaskQuestion};
use bursar_judges::Embedded;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::Instant;

const RUNS: usize = 201;
const HUGE_BYTES: usize = 10_000_000;

/// The first case of each question also pays for loading its model and lexicon.
fn time<T>(name: &str, ask: impl Fn() -> T) -> io::Result<()> {
    let timed = |_| {
        let start = Instant::now();
        black_box(ask());
        start.elapsed().as_micros()
    };
    let mut micros: Vec<u128> = (0..RUNS).map(timed).collect();
    let first = micros[0];
    micros.sort_unstable();
    writeln!(io::stdout(), "{name:<36} first {first:>5} µs   median {:>5} µs", micros[RUNS / 2])
}

fn huge(text: &str) -> String {
    text.repeat(HUGE_BYTES / text.len())
}

fn main() -> io::Result<()> {
    let judge = Embedded::default();
    let log = "2027-01-04 10:00:01 ERROR pool: worker 7 could not take the lock on shard 12, retrying\n";
    let prose = "Please look at the importer, fix the typo in its help text and find out why it hangs under load. ";
    for (name, prompt) in [
        ("prompt, one line", prose.to_owned()),
        ("prompt, 10 MB of prose", huge(prose)),
        ("prompt, 10 MB of Chinese", huge("请看一下导入功能，把帮助里的错别字改掉，再查查为什么压测时会卡死。")),
        ("prompt, 10 MB of log", huge(log)),
        ("prompt, 10 MB of keywords", huge("deadlock ")),
        ("prompt, 10 MB of tiny lines", huge("a\n")),
    ] {
        time(name, || judge.task(&TaskQuestion { prompt: &prompt, history: &[], previous: None }))?;
    }
    let (piped, script) = ("cargo test 2>&1 | tail -n 100000", huge("cd src && make; "));
    for (name, command, exit_code, output) in [
        ("failure, one line", "cargo test", 1, log.to_owned()),
        ("success, 10 MB of log", "cargo test", 0, huge(log)),
        ("failure, 10 MB of log", "cargo test", 1, huge(log)),
        ("piped, 10 MB of log", piped, 0, huge(log)),
        ("piped, 10 MB of tiny lines", piped, 0, huge("a\n")),
        ("piped, 10 MB in one line", piped, 0, huge("error ")),
        ("failure, 10 MB of command and log", &script, 1, huge(log)),
    ] {
        let question =
            FailureQuestion { output: &output, command: Some(command), exit_code: Some(exit_code), is_error: None };
        time(name, || judge.failure(&question))?;
    }
    Ok(())
}
