//! `bursar config`, `completions`, and the settings' effect on `compact`.

#![cfg(test)]

use assert_cmd::Command;
use serde_json::{Value, json};
use std::path::Path;

/// The exit code, and both streams together.
fn bursar(home: &Path, args: &str, input: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bursar"));
    command.env_clear().env("HOME", home).current_dir(home);
    let done = command.args(args.split(' ')).write_stdin(input).output().unwrap();
    (done.status.code().unwrap(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
}

#[test]
fn what_is_set_can_be_read_back_except_a_key() {
    let home = tempfile::tempdir().unwrap();
    let run = |args| bursar(home.path(), args, "sk-secret\n");
    assert_eq!(run("config get compact.pin"), (0, "2\n".into()));
    assert_eq!(run("config set Judge JEV").0, 0);
    assert_eq!(run("config get judge"), (0, "jev\n".into()));
    for args in ["config set jev.apiKey -", "config get", "config get jev --json", "config get jev.apiKey"] {
        let (code, text) = run(args);
        assert!(code == 0 && !text.contains("secret"), "{text}");
    }
    assert!(std::fs::read_to_string(run("config path").1.trim()).unwrap().contains("\"sk-secret\""));
    let shown: Value = serde_json::from_str(&run("config get --json").1).unwrap();
    assert_eq!(shown["settings"]["jev.apiKey"], "(set)");
    assert_eq!(run("config set compact.keep -1").0, 2);
    assert_eq!(
        run("config get compact.kep"),
        (2, "error: `compact.kep`: no such setting; did you mean `compact.keep`?\n".into())
    );
}

#[test]
fn a_broken_file_stops_only_what_reads_it() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("bursar.jsonc"), "{ broken").unwrap();
    let run = |args| bursar(home.path(), args, "");
    assert_eq!([run("config get").0, run("config path").0, run("--help").0], [2, 0, 0]);
    assert!(run("completions Bash").1.contains("bursar"));
}

#[test]
fn compact_takes_its_defaults_from_the_settings() {
    let home = tempfile::tempdir().unwrap();
    let output = "a line of output\n".repeat(200);
    let call = json!({ "type": "tool", "name": "bash", "input": { "command": "make" }, "output": output });
    let session = json!({ "id": "s", "events": [call, call] }).to_string();
    let run = |args| bursar(home.path(), args, &session);
    let pinned = run("compact --json -");
    run("config set compact.pin 0");
    run("config set compact.keep 0.5");
    let by_settings = run("compact --json -");
    assert!(by_settings.0 == 0 && by_settings.1.len() < pinned.1.len(), "{}", by_settings.1);
    assert_eq!(by_settings, run("compact --json --pin 0 --keep 0.5 -"));
    for args in ["compact --keep 25 -", "compact --keep -0.1 -", "compact --keep NaN -", "compact --keep 25% -"] {
        let (code, text) = run(args);
        assert!(code == 2 && text.contains("from 0 to 1"), "{text}");
    }
}
