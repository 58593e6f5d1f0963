//! `bursar replay`, `report`, `log`, `recall` and `forget`.

#![cfg(test)]

use assert_cmd::Command;
use bursar_engine::archive::{Archive, Original};
use bursar_engine::ledger::{Decision, Record, Saving, Spend, Spender};
use bursar_protocol::config::Job;
use bursar_protocol::transcript::Usage;
use bursar_protocol::wire::Format;
use bursar_store::Store;
use serde_json::{Value, json};
use std::fs;

const PRICE: &str = "3,15,0.3,3.75";
/// 2027-01-04 at 12:00 UTC.
const NOON: i64 = 1_799_064_000_000;
const DAY: i64 = 86_400_000;

struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Home {
        Home(tempfile::tempdir().unwrap())
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bursar"));
        command.env_clear().env("HOME", self.0.path()).env("TZ", "UTC").current_dir(self.0.path()).args(args);
        command
    }

    fn text(&self, args: &[&str]) -> String {
        String::from_utf8(self.command(args).assert().success().get_output().stdout.clone()).unwrap()
    }

    fn lines(&self, args: &[&str]) -> Vec<Value> {
        self.text(args).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn error(&self, args: &[&str]) -> String {
        let done = self.command(args).assert().code(2).stdout("");
        String::from_utf8(done.get_output().stderr.clone()).unwrap()
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn replay(&self, session: &Value, options: &[&str]) -> Value {
        self.write("session.jsonl", &session.to_string());
        self.lines(&[&["replay", "--json", "session.jsonl"], options].concat()).remove(0)
    }

    /// The session counts as open until the store is dropped.
    fn store(&self, session: &str, records: &[Record]) -> Store {
        let mut store = Store::open(&self.0.path().join(".local/share/bursar")).unwrap();
        store.open_session(session, Format::Pi, "/work/shop", None, None, NOON).unwrap();
        store.commit(Some(session), None, records).unwrap();
        store
    }

    /// A session whose requests have these times, usages and costs.
    fn pi_session(&self, id: &str, requests: &[(i64, Usage, f64)]) {
        let header = json!({ "type": "session", "version": 3, "id": id, "timestamp": requests[requests.len() - 1].0, "cwd": "/work/shop" });
        let entry = |(at, (time, usage, usd)): (usize, &(i64, Usage, f64))| {
            let usage = json!({ "input": usage.input, "output": usage.output, "cacheRead": usage.cache_read, "cacheWrite": usage.cache_write, "cost": { "input": usd } });
            let message =
                json!({ "role": "assistant", "provider": "p", "model": "m", "content": "Done.", "usage": usage });
            let parent = at.checked_sub(1).map(|at| at.to_string());
            json!({ "type": "message", "id": at.to_string(), "parentId": parent, "timestamp": time, "message": message })
        };
        let lines = [header].into_iter().chain(requests.iter().enumerate().map(entry));
        self.write(
            &format!(".pi/agent/sessions/--shop--/{id}.jsonl"),
            &lines.map(|line| format!("{line}\r\n")).collect::<String>(),
        );
    }
}

fn near(value: &Value, expected: f64) -> bool {
    (value.as_f64().unwrap() - expected).abs() <= 1e-6 + expected.abs() * 1e-4
}

fn usage(input: u32, output: u32, cache_read: u32, cache_write: u32) -> Usage {
    Usage { input, output, cache_read, cache_write }
}

fn spend(spender: Spender, input: u32, usd: f64) -> Spend {
    Spend::new(NOON, spender, "p/m".into(), usage(input, 10, 0, 0), Some(usd))
}

fn decision(time: i64, job: Job, action: &str) -> Record {
    Record::Decision(Decision { time, job, action: action.into(), reason: "why".into(), detail: <_>::default() })
}

/// One task of `steps` commands with long outputs. From `uses_from` on, each names something in a much older output.
fn long_session(steps: usize, uses_from: usize, cold_at: Option<usize>) -> Value {
    let mut events = vec![json!({ "type": "user", "text": "Look through the logs" })];
    for step in 0..steps {
        let (context, before) = (10_000 + 2600 * step, if step == 0 { 0 } else { 7400 + 2600 * step });
        let cached = if cold_at == Some(step) { 0 } else { before };
        let usage = json!({ "input": 0, "output": 50, "cache_read": cached, "cache_write": context - cached });
        events.push(json!({ "type": "assistant", "text": "", "usage": usage }));
        let output: String =
            (0..200).map(|line| format!("worker_{step}_{line} handled the request without trouble\n")).collect();
        let command =
            if step >= uses_from { format!("inspect worker_{}_130", step - uses_from) } else { "logs".into() };
        events.push(json!({ "type": "tool", "name": "bash", "input": { "command": command }, "output": output }));
    }
    json!({ "id": "long", "model": "some-model", "events": events })
}

fn events_of(line: &Value, action: &str) -> Vec<u64> {
    let decisions = line["decisions"].as_array().unwrap().iter();
    decisions
        .filter(|decision| decision["action"] == action)
        .map(|decision| decision["event"].as_u64().unwrap())
        .collect()
}

#[test]
fn without_is_the_recorded_usage_and_a_long_session_costs_less_with_few_prunes() {
    let line = Home::new().replay(&long_session(60, 99, None), &["--price", PRICE]);
    let (read, written) = ((1..60).map(|step| 7400 + 2600 * step).sum::<u32>(), 10_000 + 2600 * 59);
    let recorded = (f64::from(read) * 0.3 + f64::from(written) * 3.75 + 60.0 * 50.0 * 15.0) / 1e6;
    assert!(line["requests"] == 60 && near(&line["usd"]["without"], recorded), "{line}");
    assert!(line["usd"]["with"].as_f64().unwrap() < 0.8 * recorded, "{}", line["usd"]);
    assert!((1..=6).contains(&events_of(&line, "prune").len()));
    assert!(line["estimate"]["cacheRewritesUsd"].as_f64() > Some(0.0) && line["estimate"]["recallsUsd"] == 0.0);
}

#[test]
fn steps_that_use_what_was_set_aside_are_charged_and_the_policy_does_not_foresee_them() {
    let home = Home::new();
    let [plain, needy] = [99, 40].map(|from| home.replay(&long_session(60, from, None), &["--price", PRICE]));
    let recalls = events_of(&needy, "recall").len() as f64;
    // Each reads at least the system prompt from the cache.
    assert!(recalls >= 10.0 && needy["estimate"]["recallsUsd"].as_f64().unwrap() > recalls * 10_000.0 * 0.3e-6);
    assert!(needy["usd"]["with"].as_f64() > plain["usd"]["with"].as_f64());
    let early = |line| events_of(line, "prune").into_iter().filter(|event| *event < 81).collect::<Vec<_>>();
    assert!(!early(&plain).is_empty() && early(&plain) == early(&needy));
}

#[test]
fn a_prune_that_the_session_does_not_outlast_shows_as_a_loss() {
    let home = Home::new();
    let first = events_of(&home.replay(&long_session(60, 99, None), &["--price", PRICE]), "prune")[0];
    let line = home.replay(&long_session(first as usize / 2 + 1, 99, None), &["--price", PRICE]);
    assert!(line["tokens"]["with"].as_u64() < line["tokens"]["without"].as_u64());
    assert!(line["usd"]["with"].as_f64() > line["usd"]["without"].as_f64());
    assert!(home.text(&["replay", "--price", PRICE, "session.jsonl"]).contains("Net loss (estimate)"));
}

#[test]
fn very_cheap_reads_put_off_a_prune_unless_the_cache_is_cold() {
    let (home, cheap) = (Home::new(), "0.15,0.6,0.003,0.15");
    let (warm, idle) = (long_session(20, 99, None), long_session(20, 99, Some(15)));
    assert!(!events_of(&home.replay(&warm, &["--price", PRICE]), "prune").is_empty());
    let line = home.replay(&warm, &["--price", cheap]);
    assert_eq!(line["usd"]["with"], line["usd"]["without"]);
    let line = home.replay(&idle, &["--price", cheap]);
    assert!(events_of(&line, "prune") == [30] && line["usd"]["with"].as_f64() < line["usd"]["without"].as_f64());
    assert!(events_of(&home.replay(&idle, &["--price", cheap, "--no-idle-gaps"]), "prune").is_empty());
}

#[test]
fn every_prompt_has_an_escalation_decision_and_an_unknown_price_gives_no_dollars() {
    let hard = "Find the root cause of the race condition that deadlocks the workers, and redesign the locking.";
    let turn = |text| [json!({ "type": "user", "text": text }), json!({ "type": "assistant", "text": "Done." })];
    let events = ["Fix the typo in the README", hard, "Fix the typo in the changelog"].map(turn).concat();
    let home = Home::new();
    let line = home.replay(&json!({ "id": 7, "events": events }), &[]);
    assert_eq!(["stay", "escalate", "release"].map(|action| events_of(&line, action)), [[0], [2], [4]]);
    assert_eq!(line["usd"], json!({ "without": null, "with": null }));
    assert!(!home.text(&["replay", "session.jsonl"]).contains('$'));
    assert_eq!(home.replay(&json!({ "id": "empty", "events": [] }), &[])["requests"], 0);
}

#[test]
fn prices_come_from_what_the_host_charged() {
    let mut random = fastrand::Rng::with_seed(3);
    for requests in [1, 2, 5, 40] {
        let bill = |at| {
            let used = usage(random.u32(1..900), random.u32(1..900), random.u32(..190_000), random.u32(..9000));
            let tokens = [used.input, used.output, used.cache_read, used.cache_write].map(f64::from);
            let usd = tokens[0] * 0.7 + tokens[1] * 2.1 + tokens[2] * 0.02 + tokens[3] * 0.9;
            (NOON + at, used, usd / 1e6 * if used.context() > 100_000 { 5.0 } else { 1.0 })
        };
        let (home, bills) = (Home::new(), (0..requests).map(bill).collect::<Vec<_>>());
        home.pi_session("a", &bills);
        let line = &home.lines(&["replay", "--json"])[0];
        assert!(near(&line["usd"]["without"], bills.iter().map(|bill| bill.2).sum()), "{requests}: {line}");
    }
}

#[test]
fn with_no_history_the_sample_says_that_it_is_scripted_and_nothing_is_stored() {
    let home = Home::new();
    let text = home.text(&["replay"]);
    assert!(text.contains("SCRIPTED SAMPLE") && text.contains("escalate") && text.contains("Net saving"), "{text}");
    assert!(home.text(&["report"]).contains("No requests") && home.text(&["log"]).is_empty());
    assert_eq!(fs::read_dir(home.0.path()).unwrap().count(), 0);
}

#[test]
fn bad_input_is_named_and_nothing_is_overwritten() {
    let home = Home::new();
    home.write("a.jsonl", "{\"id\":1,\"events\":[]}\n{\"id\":2,\"events\":7}\n");
    assert!(home.error(&["replay", "a.jsonl"]).contains("a.jsonl:2"));
    for price in ["3,15", "3,15,-1,4", "3,15,NaN,4"] {
        assert!(home.error(&["replay", "--price", price]).contains("four prices"));
    }
    assert!(home.error(&["replay", "--html", "a.jsonl"]).contains(".html"));
    assert!(fs::read_to_string(home.0.path().join("a.jsonl")).unwrap().starts_with("{\"id\""));
    assert!(home.error(&["report", "--since", "2027-02-01", "--until", "20270101"]).contains("after `--until`"));
}

#[test]
fn the_report_splits_the_bill_and_counts_a_request_once() {
    let home = Home::new();
    let parent = spend(Spender::Parent, 1000, 0.1);
    home.pi_session("a", &[(NOON, parent.usage, 0.1)]);
    let others = [spend(Spender::Child, 7, 0.4), spend(Spender::Child, 7, 0.4), spend(Spender::Judge, 5, 0.01)];
    home.store("a", &others.into_iter().chain([parent]).map(Record::Spend).collect::<Vec<_>>());
    let text = home.text(&["report"]);
    for part in ["Parent: $0.10", "Children: $0.80", "Judge: $0.01", "Total: $0.91", "Net loss (estimate): $0.01"] {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn the_report_takes_no_credit_for_the_cache_and_shows_rewrites_as_a_loss() {
    let home = Home::new();
    home.pi_session("cached", &[(NOON - DAY, usage(10, 10, 900_000, 0), 0.3)]);
    let saving = Saving { avoided: 0.05, rewrites: 0.3, recalls: 0.0 };
    home.store("pruned", &[Record::Spend(Spend { saving, ..spend(Spender::Parent, 90_000, 1.0) })]);
    let days = &home.lines(&["report", "--json"])[0]["daily"];
    assert!(days[0]["estimate"]["netSavingUsd"] == 0.0 && near(&days[1]["estimate"]["netSavingUsd"], -0.25), "{days}");
}

#[test]
fn history_is_grouped_by_local_day_without_a_forks_copies_or_a_broken_file() {
    let home = Home::new();
    let first = [(NOON - 5 * DAY, usage(1, 2, 3, 4), 1.0), (NOON, usage(10, 20, 30, 40), 2.0)];
    home.pi_session("origin", &first);
    home.pi_session("fork", &[first[0], first[1], (NOON + DAY, usage(100, 0, 0, 0), 0.0)]);
    home.write(".pi/agent/sessions/broken.jsonl", "{\"type\":");
    let report = |args: &[&str]| home.lines(&[&["report", "--json"], args].concat()).remove(0);
    let totals = &report(&[])["totals"];
    assert!(totals["totalTokens"] == 210 && totals["usd"] == 3.0 && totals["unpricedTokens"] == 100, "{totals}");
    let column =
        |rows: &Value, name: &str| rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect::<Value>();
    assert_eq!(column(&report(&["monthly"])["monthly"], "month"), json!(["2026-12", "2027-01"]));
    assert_eq!(column(&report(&["session"])["sessions"], "totalTokens"), json!([110, 100]));
    let fifth = ["--since", "20270105", "--until", "2027-01-05"];
    assert_eq!(report(&fifth)["totals"]["inputTokens"], 100);
    assert_eq!(report(&[&fifth[..], &["--timezone", "Pacific/Auckland"]].concat())["totals"]["inputTokens"], 10);
    let warnings = home.command(&["report"]).output().unwrap().stderr;
    assert!(String::from_utf8(warnings).unwrap().contains("broken.jsonl:1"));
    assert!(home.text(&["replay"]).contains("/work/shop"));
}

#[test]
fn the_log_is_filtered_and_the_archive_is_read_searched_and_forgotten() {
    let home = Home::new();
    let original = Original::new("bash make".into(), "one\r\n\x1b[31mNeedle\x1b[0m here\nthree");
    let open = home.store("abc-1", &[decision(NOON, Job::Compact, "prune"), decision(NOON + DAY, Job::Think, "raise")]);
    open.archive("abc-1").put(vec![original.clone()]).unwrap();
    home.store("abd-2", &[decision(NOON, Job::Think, "lower")]);

    let log = home.lines(&["log", "--session", "abc", "--job", "think"]);
    assert!(log.len() == 1 && log[0]["action"] == "raise" && log[0]["time"] == "2027-01-05T12:00:00+00:00", "{log:?}");
    assert_eq!(home.text(&["recall", &original.handle]), original.text);
    assert_eq!(home.text(&["recall", &original.handle, "--lines", "3"]), "three");
    let found = home.text(&["recall", "--search", "NEEDLE", "make"]);
    assert!(found.contains(&original.handle) && found.contains("2: ") && !found.contains('\x1b'), "{found}");
    assert!(home.error(&["recall", &original.handle, "--session", "abd"]).contains("nothing was set aside"));

    assert!(home.error(&["forget", "ab"]).contains("2 sessions"));
    assert!(home.error(&["forget", "--all"]).contains("is open in a host"));
    drop(open);
    // A command that another test is starting holds a copy of the lock until it has started.
    assert!((0..50).any(|_| home.command(&["forget", "abc"]).ok().is_ok()));
    assert!(home.error(&["recall", &original.handle]).contains("nothing was set aside"));
    assert_eq!(home.lines(&["log"]).len(), 1);
    assert!(home.text(&["forget", "--project", "/work"]).contains("sessions: 1"));
}
