//! Files of records, as people and their tools write them.

#![cfg(test)]

use assert_cmd::Command;
use serde_json::{Value, json};

/// The exit code and both streams.
fn run(args: &str, input: &str) -> (i32, String, String) {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bursar"));
    command.env_clear().env("HOME", home.path()).current_dir(home.path());
    let done = command.args(args.split(' ')).arg("-").write_stdin(input).output().unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

fn session(id: &str, number: impl Fn(u32) -> Value) -> Value {
    let output = format!("{id}: FAILED test_parse\n").repeat(50);
    let events = [
        json!({ "type": "user", "text": "Why does the test fail?" }),
        json!({ "type": "assistant", "usage": { "input": number(900), "output": number(40) } }),
        json!({ "type": "tool", "name": "bash", "output": output, "exit_code": number(1) }),
    ];
    json!({ "id": id, "model": "anthropic/claude-opus-5-6", "events": events, "output": "", "exit_code": number(1) })
}

#[test]
fn layout_and_the_spelling_of_whole_numbers_change_nothing() {
    let both = |number: fn(u32) -> Value| [session("a", number), session("b", number)];
    let lines = |[a, b]: [Value; 2]| format!("{a}\n{b}\n");
    let [a, b] = both(|n| json!(n));
    let forms = [
        format!("[{a},{b}]"),
        format!("{:#}\r\n", json!([a, b])),
        format!("{a:#}\n// the second\n{b:#}"),
        format!("{a}\n{}", b.to_string().replace("[{", "[\n  {")),
        lines(both(|n| json!(f64::from(n)))),
        lines(both(|n| json!(n.to_string()))),
    ];
    for command in ["compact --pin 0", "replay --json", "judge failure"] {
        let clean = run(command, &lines([a.clone(), b.clone()]));
        assert!(clean.0 == 0 && clean.1.lines().count() >= 2, "{clean:?}");
        for form in &forms {
            assert_eq!(run(command, form), clean, "{command}: {form}");
        }
    }
}

#[test]
fn a_fault_is_named_by_its_line_in_any_layout() {
    let good = r#"{"id": 1, "output": ""}"#;
    for (input, said) in [
        (format!("[\n{good},\n\n{{\"id\": 2,\n\"output\": 5}}\n]"), "input:5:"),
        (format!("[\n{good},\n{good}\n{good}\n]"), "input:4:"),
        (format!("{good},\n{good}\n"), "input:1:"),
        (r#"{"id": 1, "output": "", "exit_code": "1.000"}"#.into(), r#"`exit_code`: "1.000" is not a whole number"#),
    ] {
        let (code, output, error) = run("judge failure", &input);
        assert!(code == 2 && output.is_empty() && error.contains(said), "{input}: {error}");
    }
}

#[test]
fn a_file_without_records_is_pointed_out() {
    for (command, input) in [("compact", ""), ("replay", "\n"), ("judge difficulty", "[]")] {
        assert!(run(command, input).2.contains("no record"), "{command}");
    }
}
