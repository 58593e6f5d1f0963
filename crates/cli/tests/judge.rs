//! `bursar judge` with the embedded judge.

#![cfg(test)]

use assert_cmd::Command;
use serde_json::{Value, json};

fn ask(question: &str, records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let home = tempfile::tempdir().unwrap();
    let input: String = records.into_iter().map(|record| format!("{record}\n")).collect();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bursar"));
    command.env_clear().env("HOME", home.path()).current_dir(home.path());
    let done = command.args(["judge", question, "-"]).write_stdin(input.clone()).assert().success();
    let lines = std::str::from_utf8(&done.get_output().stdout).unwrap().lines();
    let answers: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(answers.len(), input.matches('\n').count());
    answers
}

fn assert_all(answers: &[Value], field: &str, expected: impl Into<Value>) {
    let expected = expected.into();
    let wrong: Vec<String> = answers.iter().filter(|answer| answer[field] != expected).map(Value::to_string).collect();
    assert!(wrong.is_empty(), "{field} should be {expected}:\n{}", wrong.join("\n"));
}

fn prompts(texts: &[&str]) -> Vec<Value> {
    ask(
        "difficulty",
        texts.iter().map(|text| json!({ "id": text.chars().take(100).collect::<String>(), "text": text })),
    )
}

/// Each result is a command, its exit code and its output.
fn results(results: &[(&str, Option<i64>, &str)]) -> Vec<Value> {
    let record = |&(command, code, output): &(&str, Option<i64>, &str)| {
        let id = format!("{command}: {}", output.chars().take(60).collect::<String>());
        json!({ "id": id, "command": Some(command).filter(|line| !line.is_empty()), "exit_code": code, "output": output })
    };
    ask("failure", results.iter().map(record))
}

#[test]
fn trivial_requests_are_easy_whatever_they_mention() {
    let log = "2027-01-04 10:00:01 ERROR pool: deadlock detected, retyring\n".repeat(2000);
    let answers = prompts(&[
        "fix the typo in the architecture doc",
        "Rename `detect_deadlock` to `find_cycle`",
        "Add a comment to the lock-free queue",
        "commit and push",
        "We had a nasty race condition last spring. Please correct the spelling of my name in its postmortem.",
        &format!("Fix the typo in this log message:\n{log}"),
        "把架构文档里的错别字改一下",
        "给死锁检测函数加个注释",
    ]);
    assert_all(&answers, "verdict", "easy");
    assert_all(&answers, "level", "low");
}

#[test]
fn hard_requests_are_hard_however_short_or_modest() {
    let log = "2027-01-04 10:00:01 INFO worker: started job 7\n".repeat(2000);
    let answers = prompts(&[
        "the worker pool deadlocks on shutdown",
        "Should be a quick one: there is a race condition in the cache",
        "Fix the typo in the README and find out why the server leaks memory under load",
        "Since I renamed the field, the importer intermittently corrupts rows",
        "Design a multi-region failover for the ledger with exactly-once delivery",
        &format!("{log}\nThe workers deadlock after this. Why?"),
        "线程池关闭时死锁",
        "线上偶发数据不一致，帮我排查根因",
    ]);
    assert_all(&answers, "verdict", "hard");
    assert_all(&answers, "level", "high");
}

#[test]
fn ordinary_work_and_bare_replies_are_unsure() {
    let answers =
        prompts(&["Add pagination to the orders endpoint", "the login test fails, fix it", "go on", "继续", ""]);
    assert_all(&answers, "verdict", "unsure");
    assert_all(&answers, "level", "medium");
}

#[test]
fn a_complaint_is_told_from_a_first_report() {
    let complaints = ["That didn't work", "still failing", "Same error as before.", "还是不行", "改了以后还是报错"];
    assert_all(&prompts(&complaints), "complaint", true);
    let others =
        ["the build fails", "Do we still need this flag?", "Change the text to \"still failing\"", "构建失败了"];
    assert_all(&prompts(&others), "complaint", false);
}

#[test]
fn only_hard_work_on_a_whole_system_is_long() {
    let wide = "Migrate the entire codebase from the monolith to microservices with zero downtime";
    assert_all(&prompts(&[wide]), "long", true);
    assert_all(&prompts(&["the worker pool deadlocks", "Fix typos across the whole repo"]), "long", false);
}

#[test]
fn each_kind_of_task_is_named() {
    for (text, kind) in [
        ("the parser crashes on empty input", "debugging"),
        ("design a plugin system", "architecture"),
        ("refactor the router", "refactoring"),
        ("speed up the import", "optimization"),
        ("write unit tests for the parser", "testing"),
        ("Fix a typo in the README", "documentation"),
        ("add a --json flag", "implementation"),
    ] {
        assert_all(&prompts(&[text]), "kind", kind);
    }
}

#[test]
fn wrong_code_paths_and_edits_are_reasoning_failures() {
    let answers = results(&[
        ("cargo build", Some(101), "error[E0425]: cannot find value `rate_limit` in this scope\n --> src/a.rs:500:9"),
        ("npm test", Some(1), "FAIL src/a.test.ts\n  ● retries on ECONNREFUSED\n    expect(received).toBe(expected)"),
        ("pytest", Some(1), "E   AssertionError: assert 'connection refused' == 'ok'\n1 failed in 0.2s"),
        ("go vet ./...", Some(1), "./main.go:9:2: undefined: dial"),
        ("mvn test", Some(1), "[ERROR] /src/A.java:[4,9] cannot find symbol\n[INFO] BUILD FAILURE"),
        ("dotnet build", Some(1), "A.cs(3,5): error CS0103: The name 'x' does not exist in the current context"),
        ("make", Some(2), "a.c:3:5: error: expected ';' before 'return'\nmake: *** [Makefile:2: a] Error 1"),
        ("node a.js", Some(1), "Error: Cannot find module './utlis'"),
        ("cat src/nope.rs", Some(1), "cat: src/nope.rs: No such file or directory"),
        ("grep -r x nope", Some(2), "grep: nope: No such file or directory"),
        ("./check.sh", Some(1), "3 is not 4"),
        ("gh pr diff 8 --stat", Some(1), "unknown flag: --stat"),
        ("", Some(1), "File does not exist. Your working directory is /home/dev/app."),
        ("", None, "Could not find the exact text in src/a.ts. The old text must match exactly."),
    ]);
    assert_all(&answers, "verdict", "reasoning");
}

#[test]
fn what_thinking_cannot_mend_is_the_environment() {
    let answers = results(&[
        ("npm install", Some(1), "npm error code ENOTFOUND\nnpm error network request failed"),
        ("docker ps", Some(1), "Cannot connect to the Docker daemon. Is the docker daemon running?"),
        ("gh pr list", Some(1), "HTTP 403: API rate limit exceeded"),
        ("gh pr list | grep fix", Some(1), "error connecting to api.example"),
        ("rg x", Some(127), "bash: line 1: rg: command not found"),
        ("python a.py", Some(1), "ModuleNotFoundError: No module named 'numpy'"),
        ("cargo build", Some(101), "error: No space left on device (os error 28)\nerror: could not compile `a`"),
        ("git push", Some(128), "Permission denied (publickey).\nfatal: Could not read from remote repository."),
        (
            "npm test",
            Some(1),
            "FAIL a.test.js\n  ● saves\n    connect ECONNREFUSED 127.0.0.1:5432\nTests: 1 failed, 1 total",
        ),
    ]);
    assert_all(&answers, "verdict", "environment");
}

#[test]
fn a_pipe_does_not_hide_a_failure() {
    let failed = "test a ... FAILED\ntest result: FAILED. 3 passed; 1 failed";
    let commands = ["cargo test 2>&1 | tail -5", "cargo test || true", "cargo test; echo done"];
    assert_all(&results(&commands.map(|command| (command, Some(0), failed))), "verdict", "reasoning");
    assert_all(&results(&[("yarn test | head", Some(0), "bash: yarn: command not found")]), "verdict", "environment");
}

#[test]
fn answers_quotations_and_interruptions_are_no_failures() {
    let trace = "Traceback (most recent call last):\n  File \"a.py\", line 1\nValueError: bad\n";
    let answers = results(&[
        ("grep -rn needle src", Some(1), ""),
        ("cd src && rg 'a|b' .", Some(1), "(no output)\n\nCommand exited with code 1"),
        ("git diff --exit-code", Some(1), "-a\n+error: b"),
        ("which docker", Some(1), ""),
        ("cat app.log | tail -20", Some(0), trace),
        ("cat app.log", None, trace),
        ("", None, "1\tfn main() {\n2\t    panic!(\"error: connection refused\");\n3\t}"),
        ("pytest | tail", Some(0), &format!("{trace}12 passed in 0.3s")),
        ("cargo test | tail", Some(0), "test result: ok. 4 passed; 0 failed"),
        ("npm run lint", None, "> eslint .\n0 issues."),
        ("sleep 100", Some(130), ""),
        ("npm test", Some(1), "Command aborted"),
        ("", Some(1), "The user rejected permission to use this specific tool call."),
    ]);
    assert_all(&answers, "verdict", "none");
}

#[test]
fn line_endings_colours_and_padding_change_nothing() {
    let output = "running 2 tests\ntest a ... FAILED\ntest result: FAILED. 1 passed; 1 failed\n";
    let forms = [
        output.to_owned(),
        format!("\u{feff}{}", output.replace('\n', "\r\n\r\n")),
        output.replace("FAILED", "\x1b[1;31mFAILED\x1b[0m"),
        format!("{output}{}", "\0".repeat(20_000)),
    ];
    let answers = results(&forms.each_ref().map(|form| ("cargo test | tail", Some(0), form.as_str())));
    assert_all(&answers, "verdict", "reasoning");
    assert_all(&answers, "probabilities", answers[0]["probabilities"].clone());

    let prompt = "Hello.\nThe importer sometimes loses rows.\nFind out why.";
    let answers = prompts(&[prompt, &format!("\u{feff}{}", prompt.replace('\n', "\r\n\r\n")), &prompt.to_lowercase()]);
    assert_all(&answers, "probabilities", answers[0]["probabilities"].clone());
}

#[test]
fn any_text_gets_probabilities_that_sum_to_one() {
    let pieces = "fix |typo|deadlock| and |死锁|把|，|'|\"|`|```|\n|\r|\t| |n't|’|é|🙂|\x1b[|\0|<<|&&|;|\\|:|/|.|_|0|429|Error: |at |Z ";
    let pieces: Vec<&str> = pieces.split('|').chain(["|"]).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = |case: usize| {
        let length = random.usize(..if case.is_multiple_of(40) { 6000 } else { 30 });
        (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>()
    };
    let records: Vec<Value> = (0..400)
        .map(|id| {
            let exit_code = [None, Some(0), Some(1)][id % 3];
            json!({ "id": id, "text": text(id), "output": text(id), "command": text(id), "exit_code": exit_code })
        })
        .collect();
    for answer in ["difficulty", "failure"].into_iter().flat_map(|question| ask(question, records.clone())) {
        let chances: Vec<f64> =
            answer["probabilities"].as_object().unwrap().values().map(|p| p.as_f64().unwrap()).collect();
        assert!(chances.iter().all(|chance| (0.0..=1.0).contains(chance)), "{answer}");
        assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-4, "{answer}");
    }
}

#[test]
fn a_damaged_model_file_is_named() {
    let models = tempfile::tempdir().unwrap();
    let whole = include_bytes!("../../judges/models/task.bin");
    std::fs::write(models.path().join("task.bin"), &whole[..whole.len() - 8]).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_bursar"));
    command.env_clear().env("HOME", models.path()).env("BURSAR_MODELS", models.path());
    let failed = command.args(["judge", "difficulty", "-"]).write_stdin(r#"{"id":1,"text":"hi"}"#).assert().code(2);
    let message = String::from_utf8_lossy(&failed.get_output().stderr);
    assert!(message.contains("task.bin: bad model: it has the wrong length"), "{message}");
}
