use crate::host::*;
use bursar_engine::text::estimate_tokens;
use bursar_protocol::bounded::{Amount, Count};
use bursar_protocol::config::Job;
use bursar_protocol::effect::Effect;
use bursar_protocol::transcript::ToolCall;
use bursar_protocol::wire::{ChildOutcome, HostEvent};
use serde_json::json;

fn on_go(parent: &str) -> Host {
    let names = [
        "muse-spark-1.3-contributor",
        "glm-5.3-flash",
        "glm-5.10-flash",
        "gpt-5.6-luna",
        "gpt-6-luna",
        "gpt-6-luna-fast",
        "kimi-k3.1-pro",
        "grok-4.7",
    ];
    Host::with(|host| {
        host.config.tiers = <_>::default();
        host.catalogue.extend(names.map(|name| model(&format!("opencode-go/{name}"), 1.0)));
        host.state.model = parent.into();
    })
}

#[test]
fn a_streak_resumes_with_only_what_is_new_and_an_easy_turn_releases() {
    let mut host = Host::new();
    host.prompt("EASY first");
    host.step([shell("ls", "early-output")]);
    let effects = host.prompt("HARD second");
    let first = host.finish_child(&effects);
    assert!(first.prompt.contains("early-output") && first.prompt.ends_with("HARD second"));
    host.step([shell("ls", "later-output")]);
    host.restart();
    let effects = host.prompt("HARD third");
    let second = host.finish_child(&effects);
    assert_eq!(second.resume.as_deref(), Some("child-1"));
    assert!(second.prompt.contains("later-output"));
    for known in ["early-output", "HARD second", "report of run 1"] {
        assert!(!second.prompt.contains(known), "{known} was sent again");
    }
    host.prompt("EASY fourth");
    assert_eq!(host.actions(Job::Escalate), ["stay", "escalate", "escalate", "release"]);
}

#[test]
fn a_released_child_is_resumed_only_while_that_is_cheaper() {
    for (idle_hours, resumed) in [(0, true), (5, false)] {
        let mut host = Host::new();
        host.prompt("look around");
        host.step([read(1, 200)]);
        let start = child_start(&host.prompt("HARD one")).unwrap();
        host.child_step(start.run, 20_000, "done", None);
        host.child_end(start.run, ChildOutcome::Finished, None);
        host.prompt("EASY two");
        host.now += idle_hours * 3_600_000;
        assert_eq!(child_start(&host.prompt("HARD three")).unwrap().resume.is_some(), resumed);
    }
}

#[test]
fn a_judge_that_is_down_releases_the_child() {
    let mut host = Host::new();
    let effects = host.prompt("HARD one");
    host.finish_child(&effects);
    host.judge.down.set(true);
    host.prompt("HARD two");
    assert_eq!(host.actions(Job::Escalate), ["escalate", "release"]);
}

#[test]
fn the_same_failure_escalates_after_more_thinking_but_a_changing_one_does_not() {
    let run = |output: fn(u32) -> String| {
        let mut host = Host::new();
        host.prompt("fix it");
        (1..=6)
            .find(|&n| child_start(&host.step([shell("npm test", &output(n))])).is_some())
            .map(|n| (n, host.state.level))
    };
    assert_eq!(run(|n| format!("FAIL sum: expected 3 got 2 (1.{n}s)")), Some((3, Some("xhigh".into()))));
    assert_eq!(run(|n| format!("FAIL {n} tests")), None);
    assert_eq!(run(|_| "ECONNREFUSED".into()), None);
}

#[test]
fn a_loop_escalates_but_polling_and_rechecking_do_not() {
    let escalates = |call: fn(usize) -> ToolCall| {
        let mut host = Host::new();
        host.prompt("do it");
        (0..12).any(|n| child_start(&host.step([call(n)])).is_some())
    };
    assert!(escalates(|_| read(1, 5)));
    assert!(escalates(|n| read(n % 2, 5)));
    assert!(!escalates(|_| shell("sleep 10; gh run view", "queued")));
    assert!(!escalates(|n| if n % 2 == 0 {
        shell("cargo check", "ok")
    } else {
        shell(&format!("sed -i s/a/{n}/ x"), "")
    }));
}

#[test]
fn a_second_complaint_escalates() {
    let mut host = Host::new();
    for prompt in ["fix it", "STILL broken"] {
        assert_eq!(child_start(&host.prompt(prompt)), None);
        host.step([]);
    }
    assert_eq!(host.level(), "high");
    assert!(child_start(&host.prompt("STILL broken")).is_some());
}

#[test]
fn only_an_order_moves_the_parent_and_only_for_one_turn() {
    let orders = [
        "use luna",
        "Use Luna for this",
        "this is tricky, use strong to fix it",
        "Please switch to the strong model and retry.",
        "Fix the bug. Use luna.",
        "don't touch the tests, use luna",
    ];
    let others = [
        "do not use luna for this",
        "never use luna",
        "use strong typing",
        "why did you use luna?",
        "we use strong for emphasis",
        "```\nuse luna\n```",
        "> use luna",
        "use fast::Parser;",
    ];
    for prompt in orders.iter().chain(&others) {
        let mut host = Host::new();
        host.prompt(prompt);
        assert_eq!(host.state.model == "p/strong", orders.contains(prompt), "{prompt}");
        host.send(HostEvent::TaskEnd { aborted: false });
        assert_eq!(host.state.model, "p/cheap");
    }
}

#[test]
fn only_an_order_hints_at_parallel_children() {
    let orders = [
        "Fix a.js, b.js and c.js in parallel",
        "please do these in parallel: a, b",
        "spawn cheap subagents",
        "use jev_parallel",
    ];
    let others = [
        "why do the tests fail when run in parallel?",
        "The tests are flaky in parallel",
        "fix the tests that fail in parallel",
        "do not do this in parallel",
        "update the jobs to run in parallel",
    ];
    for prompt in orders.iter().chain(&others) {
        assert_eq!(text(&Host::new().prompt(prompt)).contains("jev_parallel"), orders.contains(prompt), "{prompt}");
    }
}

#[test]
fn a_fourth_parallel_child_waits_for_a_place() {
    let mut host = Host::new();
    host.prompt("go");
    let ask = |host: &mut Host| host.tool("jev_parallel", json!({ "task": "rename" }));
    let runs: Vec<u32> = (0..3).map(|_| child_start(&ask(&mut host)).unwrap().run).collect();
    assert!(ask(&mut host).contains(&Effect::Wait));
    host.child_end(runs[0], ChildOutcome::Finished, None);
    assert_eq!(child_start(&ask(&mut host)).unwrap().model, "p/cheap");
}

#[test]
fn starts_stop_at_the_cap_across_restarts() {
    let mut host = Host::with(|host| host.config.escalate.max_child_starts = Count(2));
    for _ in 0..2 {
        let effects = host.prompt("HARD");
        host.finish_child(&effects);
        host.restart();
    }
    assert_eq!(child_start(&host.prompt("HARD")), None);
    assert!(text(&host.tool("jev_escalate", json!({ "task": "x" }))).contains("maxChildStarts"));
    assert_eq!(host.notices("maxChildStarts"), 1);
}

#[test]
fn a_child_that_spends_the_allowance_is_stopped_and_its_work_reported() {
    let mut host = Host::with(|host| host.config.escalate.max_child_usd = Amount(1.0));
    let run = child_start(&host.prompt("HARD")).unwrap().run;
    let write = ToolCall { name: "write".into(), input: json!({ "path": "lock.rs" }), ..<_>::default() };
    assert!(!host.child_step(run, 150_000, "halfway", Some(write)).contains(&Effect::StopChild { run }));
    assert!(host.child_step(run, 150_000, "", Some(read(1, 1))).contains(&Effect::StopChild { run }));
    let report = text(&host.child_end(run, ChildOutcome::Stopped, None));
    assert!(["maxChildUsd", "lock.rs", "halfway", "unfinished"].iter().all(|part| report.contains(part)), "{report}");
    assert_eq!(child_start(&host.prompt("HARD")), None);
}

#[test]
fn a_hand_over_fits_the_childs_window_whatever_fills_the_parents() {
    for prose in [false, true] {
        let mut host = Host::with(|host| host.catalogue[2].window = 20_000);
        for n in 0..12 {
            host.prompt(&format!("request {n} {}", if prose { read(n, 200).output } else { String::new() }));
            host.step([read(n, 200)]);
        }
        let prompt = child_start(&host.prompt("HARD")).unwrap().prompt;
        assert!(estimate_tokens(&prompt) <= 10_500 && prompt.contains("request 11"));
        assert!(prose || prompt.contains("request 0"));
    }
}

#[test]
fn a_new_session_starts_on_the_parent_tier_but_a_pick_stays() {
    let mut host = Host::with(|host| host.state.model = "p/strong".into());
    host.prompt("hello");
    assert_eq!(host.state.model, "p/cheap");
    host.step([]);
    host.state.model = "p/strong".into();
    assert_eq!(child_start(&host.prompt("HARD")), None);
    assert_eq!(host.state.model, "p/strong");
    assert!(host.command("jev-status").contains("pinned"));
}

#[test]
fn nothing_is_escalated_from_or_to_a_model_that_the_user_did_not_list() {
    let mut host = Host::with(|host| host.state.model = "r/other".into());
    assert_eq!(child_start(&host.prompt("HARD")), None);
    assert_eq!(child_start(&host.tool("jev_parallel", json!({ "task": "x" }))), None);

    let mut host = Host::with(|host| host.catalogue.retain(|model| !model.id.ends_with("strong")));
    assert_eq!(child_start(&host.prompt("HARD")), None);
    assert_eq!(host.notices("`p/strong` of tier strong"), 1);
    assert_eq!(child_start(&on_go("p/cheap").prompt("HARD")), None);
}

#[test]
fn built_in_tiers_take_the_newest_models_and_none_that_trains_on_prompts() {
    let mut host = on_go("opencode-go/kimi-k3.1-pro");
    assert_eq!(child_start(&host.prompt("HARD")).unwrap().model, "opencode-go/gpt-6-luna");
    assert_eq!(host.state.model, "opencode-go/glm-5.10-flash");
    assert!(child_start(&on_go("opencode-go/muse-spark-1.3-contributor").prompt("HARD")).is_some());
    assert_eq!(child_start(&on_go("opencode-go/grok-4.7").prompt("HARD")), None);
}

#[test]
fn a_long_task_goes_to_the_long_tier_at_its_variant() {
    let mut host = Host::with(|host| {
        (host.config.tiers.long.model, host.config.tiers.long.variant) = (Some("R/Other".into()), Some("xhigh".into()));
    });
    let start = child_start(&host.prompt("HARD LONG")).unwrap();
    assert_eq!((&*start.model, start.level.as_deref()), ("r/other", Some("xhigh")));
    assert_eq!(child_start(&host.prompt("HARD")).unwrap().model, "p/strong");
}

#[test]
fn deepseek_goes_last_in_its_peak_hours() {
    for (hours, expected) in [(0, "d/deepseek-pro"), (-4, "q/strong"), (-4 - 24, "d/deepseek-pro")] {
        let mut host = Host::with(|host| {
            host.catalogue.push(model("d/deepseek-pro", 1.0));
            host.config.tiers.strong.model = Some("d/deepseek-pro".into());
            host.now += hours * 3_600_000;
        });
        assert_eq!(child_start(&host.prompt("HARD")).unwrap().model, expected);
    }
}

#[test]
fn each_switch_stops_only_its_own_job() {
    let mut host = Host::new();
    host.command("jev-off");
    assert_eq!(child_start(&host.prompt("HARD")), None);
    assert_eq!(child_start(&host.tool("jev_escalate", json!({ "task": "x" }))), None);
    assert_eq!(host.level(), "high");
    host.command("thinking-router off");
    assert_eq!(host.level(), "medium");
    host.command("bursar ON Escalate");
    assert!(child_start(&host.prompt("HARD")).is_some());
}

#[test]
fn prompts_are_neither_logged_nor_saved() {
    let mut host = Host::new();
    let effects = host.prompt("HARD with a private-word");
    host.finish_child(&effects);
    assert!(!format!("{:?} {}", host.decisions, host.saved()).contains("private-word"));
}

#[test]
fn a_follow_up_does_not_stop_a_child_at_work() {
    let mut host = Host::new();
    let run = child_start(&host.prompt("HARD")).unwrap().run;
    assert_eq!(child_start(&host.send(HostEvent::Prompt { text: "HARD, and update the docs".into() })), None);
    assert!(!host.child_step(run, 2000, "", Some(read(1, 1))).contains(&Effect::StopChild { run }));
}
