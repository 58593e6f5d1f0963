//! What `bursar compact` keeps with the embedded judge.

#![cfg(test)]

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const OUTDATED: &str = "[outdated: file changed since]\n";

fn run(events: &[Value], keep: &str, models: &Path) -> Assert {
    run_on_threads(events, keep, models, 2)
}

fn run_on_threads(events: &[Value], keep: &str, models: &Path, threads: usize) -> Assert {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bursar"));
    command.env_clear().env("HOME", home.path()).env("BURSAR_MODELS", models).current_dir(home.path());
    command.env("RAYON_NUM_THREADS", threads.to_string());
    command.args(["compact", "--keep", keep, "--pin", "1", "--json", "-"]);
    command.write_stdin(json!({ "id": "s", "events": events }).to_string()).assert()
}

/// Each event's output afterwards.
fn compact(events: &[Value], keep: &str) -> Vec<String> {
    let done = run(events, keep, Path::new("")).success();
    let session: Value = serde_json::from_slice(&done.get_output().stdout).unwrap();
    session["events"].as_array().unwrap().iter().map(|event| event["output"].as_str().unwrap_or("").into()).collect()
}

fn prompt(text: &str) -> Value {
    json!({ "type": "user", "text": text })
}

fn call(name: &str, input: Value, output: &str) -> Value {
    json!({ "type": "tool", "name": name, "input": input, "output": output })
}

fn shell(command: &str, output: &str) -> Value {
    call("bash", json!({ "command": command }), output)
}

fn function(topic: &str) -> String {
    format!(
        "export function apply{topic}(request: {topic}Request) {{\n  const current{topic} = load{topic}(request.key);\n  \
         if (!current{topic}.isReady) {{\n    throw new {topic}Error(request.key);\n  }}\n  return current{topic};\n}}\n\n"
    )
}

fn code(topic: &str, functions: usize) -> String {
    (0..functions).map(|number| function(&format!("{topic}{number}"))).collect()
}

fn read(path: &str, text: &str) -> Value {
    call("read", json!({ "path": path }), text)
}

/// `events`, then reads of other files and a last call.
fn among_others(events: &[Value]) -> Vec<Value> {
    let others = ["Colour", "Layout", "Sound", "Window"].map(|topic| read(&format!("{topic}.ts"), &code(topic, 10)));
    [events, &others, &[shell("pwd", "/app")]].concat()
}

#[test]
fn what_stays_does_not_depend_on_the_number_of_threads() {
    let file = |number: usize| read(&format!("part{number}.ts"), &code(&format!("Part{}", number % 7), 3 + number % 5));
    let events = among_others(&(0..60).map(file).collect::<Vec<_>>());
    let on = |threads| run_on_threads(&events, "0.25", Path::new(""), threads).success().get_output().stdout.clone();
    assert_eq!(on(1), on(8));
}

#[test]
fn the_function_that_the_prompt_is_about_stays_in_one_piece() {
    let file = [code("Shelf", 20), function("InvoiceRefund"), code("Crate", 20)].concat();
    let events = [read("shop.ts", &file), prompt("applyInvoiceRefund throws for a refund of a paid invoice; fix it")];
    assert!(compact(&among_others(&events), "0.15")[0].contains(&function("InvoiceRefund")));
}

#[test]
fn the_latest_read_of_a_named_file_stays_whole_or_is_the_last_to_go() {
    let events = among_others(&[prompt("tidy up shop.ts"), read("src/shop.ts", &code("Shelf", 4))]);
    assert_eq!(compact(&events, "0.25")[1], code("Shelf", 4));
    let tight = compact(&events, "0.045");
    assert!(tight[1].contains("export function"));
    assert!(tight[2..6].iter().all(|output| !output.contains('\n')));
}

#[test]
fn the_end_of_a_recent_failure_stays() {
    let log = "checking that all is well with another one of the cases ... ok\n".repeat(40) + "1 failed, 40 passed\n";
    let mut events = among_others(&[]);
    events.insert(4, shell("npm test", &log));
    assert!(compact(&events, "0.25")[4].ends_with("1 failed, 40 passed\n"));
}

#[test]
fn a_read_is_marked_however_its_file_was_changed() {
    let marked = |reading: &Value, change: Value| {
        let kept = &compact(&among_others(&[prompt("tidy up shop.ts"), reading.clone(), change]), "0.9")[1];
        assert!(kept.contains("export function"));
        kept.starts_with(OUTDATED)
    };
    let text = code("Shelf", 3);
    let (tool, edit) = (read("/app/src/shop.ts", &text), call("edit", json!({ "filePath": "src/shop.ts" }), "done"));
    for command in ["cat src/shop.ts", "cd /app && nl -ba src/shop.ts | sed -n '1,80p' 2>&1", "ls; head -n 90 shop.ts"]
    {
        assert!(marked(&shell(command, &text), edit.clone()), "{command}");
    }
    assert!(marked(&tool, call("apply_patch", json!({ "patchText": "*** Update File: src/shop.ts\n" }), "done")));
    for (command, changes) in [
        ("sed -i 's/a;b/c/' src/shop.ts", true),
        ("cat > \"src/shop.ts\" <<'END'\nit's new\nEND", true),
        ("echo x >>./src/shop.ts", true),
        ("git checkout -- src/shop.ts", true),
        ("npx prettier --write src/shop.ts", true),
        ("grep '> src/shop.ts' notes.txt", false),
        ("cat > notes.txt <<END\nrm src/shop.ts\nEND", false),
        ("cp src/shop.ts /tmp/copy.ts", false),
        ("rm src/workshop.ts", false),
    ] {
        assert_eq!(marked(&tool, shell(command, "")), changes, "{command}");
    }
    let mut failed = edit;
    failed["is_error"] = true.into();
    assert!(!marked(&tool, failed));
}

#[test]
fn hits_never_stand_under_the_wrong_file() {
    let hits = |file| (0..90).map(move |line| format!("  Line {line}: const fromFile{file}Hit{line} = lookUp();\n"));
    let found: String =
        (0..9).map(|file| format!("/app/file{file}.ts:\n{}\n", hits(file).collect::<String>())).collect();
    let events =
        [call("grep", json!({ "pattern": "lookUp" }), &found), prompt("rename fromFile4Hit70"), shell("pwd", "/app")];
    let (mut file, mut restated) = ("", 0);
    let kept = compact(&events, "0.3");
    for line in kept[0].lines() {
        restated += usize::from(line.starts_with("[in "));
        if let Some((_, rest)) = line.split_once("/app/file") {
            file = &rest[..1];
        } else if let Some((_, rest)) = line.split_once("fromFile") {
            assert_eq!(&rest[..1], file, "{}", kept[0]);
        }
    }
    assert!(restated > 0);
}

#[test]
fn models_come_from_a_directory_if_one_is_named() {
    let (models, events) = (tempfile::tempdir().unwrap(), among_others(&[]));
    let answer = |models: &Path| run(&events, "0.25", models).success().get_output().stdout.clone();
    let error = |models: &Path| String::from_utf8(run(&events, "0.25", models).code(2).get_output().stderr.clone());
    let (built_in, file) = (answer(Path::new("")), models.path().join("keep.bin"));
    assert_eq!(answer(models.path()), built_in);

    let mut bytes = include_bytes!("../../judges/models/keep.bin").to_vec();
    bytes[b"bursar keep 1\n".len()..].fill(0);
    fs::write(&file, &bytes).unwrap();
    assert_ne!(answer(models.path()), built_in);

    for (broken, cause) in [(&bytes[..500], "bytes of weights"), (b"hello", "not a keep model")] {
        fs::write(&file, broken).unwrap();
        let message = error(models.path()).unwrap();
        assert!(message.contains("keep.bin") && message.contains(cause), "{message}");
    }
    assert!(error(&models.path().join("absent")).unwrap().contains("cannot be read as a directory"));
}
