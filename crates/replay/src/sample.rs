//! Scripted sessions, for a machine that has no history to replay. No agent made them, and their usage is counted
//! from their text.

use bursar_protocol::Millis;
use bursar_protocol::transcript::{Event, Message, Reply, Session, ToolCall};
use serde_json::{Value, json};

const FIRST_MORNING: Millis = 1_796_115_600_000;
const MINUTE: Millis = 60_000;
const MODULES: [&str; 9] = ["cart", "invoice", "refund", "stock", "coupon", "shipment", "ledger", "customer", "tax"];
const VERBS: [&str; 8] = ["load", "check", "merge", "price", "store", "cancel", "split", "audit"];

/// Each prompt with the minutes of silence before it, the files that it has the agent read and the failing test runs.
const TASKS: [(&str, Millis, usize, usize); 7] = [
    ("Add a currency field to the order totals and pass it through.", 0, 5, 1),
    ("Fix the typo in the changelog.", 1, 1, 0),
    (
        "Find the root cause of the intermittent race condition that charges a card twice under concurrent load.",
        25,
        7,
        2,
    ),
    ("Rename the helper and update its imports.", 2, 3, 0),
    ("Add tests for partial refunds.", 3, 5, 1),
    ("Redesign the architecture of the stock reservations so that two warehouses stay consistent.", 70, 8, 1),
    ("Update the README.", 2, 2, 0),
];

pub fn sessions() -> Vec<Session> {
    let session = |(day, tasks): (usize, usize)| {
        let mut script =
            Script { events: Vec::new(), now: FIRST_MORNING + day as Millis * 24 * 60 * MINUTE, files: day };
        TASKS.iter().cycle().skip(day).take(tasks).for_each(|task| script.task(*task));
        Session {
            shows_thinking: true,
            id: format!("scripted-{}", day + 1),
            model: Some("anthropic/claude-sonnet-4-6".into()),
            harness: Some("scripted".into()),
            project: Some("sample-shop".into()),
            events: script.events,
        }
    };
    [7, 2, 5, 1, 4].into_iter().enumerate().map(session).collect()
}

struct Script {
    events: Vec<Event>,
    now: Millis,
    files: usize,
}

impl Script {
    fn task(&mut self, (prompt, pause, reads, failures): (&str, Millis, usize, usize)) {
        self.now += pause * MINUTE;
        self.events.push(Event::User(Message { text: prompt.into(), origin: None, time: Some(self.now) }));
        let files = self.files..self.files + reads;
        self.files = files.end;
        self.call(
            "grep",
            json!({ "pattern": "export function" }),
            files.clone().map(path).collect::<Vec<_>>().join("\n"),
        );
        for file in files.clone() {
            let source = (0..40).map(|number| function(file, number)).collect();
            self.call("read", json!({ "path": path(file) }), source);
        }
        for attempt in 0..=failures {
            // The first edit goes back to a file of an earlier task, as agents do.
            let file = if attempt == 0 { files.start.saturating_sub(2) } else { files.end - 1 };
            let old = function(file, 11 + attempt + reads);
            let edit =
                json!({ "path": path(file), "oldText": old, "newText": old.replace("order)", "order, currency)") });
            self.call("edit", edit, "Replaced 1 block.".into());
            let passes: String = (0..70).map(|test| format!("ok {test} - {} works\n", name(file, test))).collect();
            let end = match attempt < failures {
                true => {
                    format!("not ok 70 - totals\nAssertionError: expected {} to equal 1200\n# fail 1", 1180 + attempt)
                }
                false => "# pass 70\n# fail 0".into(),
            };
            self.call("bash", json!({ "command": "npm test" }), passes + &end);
        }
        self.reply("That is done, and the tests pass.");
    }

    fn call(&mut self, tool: &str, input: Value, output: String) {
        self.reply("");
        self.now += 1000;
        let (name, is_error, time) = (tool.into(), output.contains("not ok"), Some(self.now));
        self.events.push(Event::Tool(ToolCall { name, input, output, is_error, time, ..ToolCall::default() }));
    }

    fn reply(&mut self, text: &str) {
        self.now += MINUTE / 6;
        self.events.push(Event::Assistant(Reply { text: text.into(), time: Some(self.now), ..Reply::default() }));
    }
}

fn path(file: usize) -> String {
    format!("src/{}/{}{file}.ts", MODULES[file % MODULES.len()], VERBS[file % VERBS.len()])
}

fn name(file: usize, number: usize) -> String {
    format!("{}_{}_{file}_{number}", VERBS[number % VERBS.len()], MODULES[file % MODULES.len()])
}

fn function(file: usize, number: usize) -> String {
    let (own, next) = (name(file, number), name(file, number + 1));
    format!(
        "export function {own}(order) {{\n  const lines = order.lines.filter((line) => line.quantity > {number});\n  \
         if (lines.length === 0) return {next}(order);\n  return lines.reduce((sum, line) => sum + line.price, 0);\n}}\n\n"
    )
}
