use crate::host::*;
use bursar_protocol::config::Job;
use bursar_protocol::effect::Effect;
use bursar_protocol::level::Level;

/// The level after each step: `f` is a reasoning failure, `e` one of the environment, `.` a clean step.
fn levels(host: &mut Host, steps: &str) -> String {
    let step = |kind| {
        let n = host.context.len();
        let output = if kind == 'f' {
            format!("FAIL {n}")
        } else if kind == 'e' {
            "ECONN".into()
        } else {
            n.to_string()
        };
        host.step([shell("npm test", &output)]);
        host.level().to_owned()
    };
    steps.chars().map(step).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_level_takes_single_steps_within_the_tasks_limits() {
    let mut host = Host::new();
    host.prompt("fix it");
    assert_eq!(levels(&mut host, "f..ff"), "high high medium high high");
    host.state.level = Some("xhigh".into());
    assert_eq!(levels(&mut host, "....."), "xhigh xhigh xhigh xhigh xhigh");
    host.prompt("EASY next");
    assert_eq!(host.level(), "low");
}

#[test]
fn the_floor_is_the_base_until_the_streak_doubles() {
    let mut host = Host::new();
    host.prompt("build it");
    assert_eq!(levels(&mut host, "...e...."), "medium medium medium medium medium medium medium low");
}

#[test]
fn environment_failures_raise_nothing_even_after_a_reasoning_failure() {
    let mut host = Host::new();
    host.prompt("fix it");
    assert_eq!(levels(&mut host, "efee"), "medium high high high");
    assert_eq!(host.notices("outside the code"), 1);
}

#[test]
fn a_pick_between_tasks_holds_for_the_next_one_only() {
    let mut host = Host::new();
    host.prompt("one");
    host.step([]);
    host.send(bursar_protocol::wire::HostEvent::TaskEnd { aborted: false });
    host.state.level = Some("xhigh".into());
    host.prompt("EASY two");
    assert_eq!(host.level(), "xhigh");
    host.prompt("EASY three");
    assert_eq!(host.level(), "low");
}

#[test]
fn steps_use_the_levels_that_the_model_has() {
    let mut host = Host::with(|host| {
        host.catalogue[0].levels = ["low", "high", "max"].map(String::from).into();
        host.state.level = Some("low".into());
    });
    host.prompt("fix it");
    assert_eq!(host.level(), "high");
    assert_eq!(levels(&mut host, "f.."), "max max high");

    let mut host = Host::with(|host| host.catalogue[0].levels = vec!["max".into()]);
    host.prompt("EASY");
    host.prompt("EASY");
    assert_eq!((levels(&mut host, "f").as_str(), host.notices("no choice")), ("medium", 1));
}

#[test]
fn a_change_that_would_lose_a_large_cache_now_or_on_the_way_back_is_skipped() {
    for (in_band, idle_hours, expected) in [(false, 0, "medium"), (true, 0, "low"), (false, 3, "medium")] {
        let mut host =
            Host::with(|host| (host.catalogue[0].in_band_effort, host.config.compact.enabled) = (in_band, false));
        host.prompt("read");
        host.step([read(1, 4000)]);
        host.step([]);
        host.now += idle_hours * 3_600_000;
        host.prompt("EASY");
        assert_eq!(host.level(), expected);
        let last = host.decisions.iter().rfind(|decision| decision.job == Job::Think).unwrap();
        assert_eq!(last.action == "skip" && last.reason.contains('$'), expected == "medium");
    }
}

#[test]
fn a_judge_that_fails_or_disagrees_changes_nothing() {
    let mut host = Host::new();
    host.prompt("EASY");
    for turn in 0..10 {
        host.judge.down.set(turn % 2 == 0);
        host.prompt("EASY");
        assert_eq!(host.level(), "low");
    }
    host.judge.level.set(Some(Level::Low));
    assert_eq!(levels(&mut host, "f"), "low");
}

#[test]
fn the_adapter_is_told_how_to_restore_the_users_level() {
    let effects = Host::new().prompt("EASY");
    assert!(effects.contains(&Effect::OnFailure { effects: vec![Effect::SetLevel { level: Some("medium".into()) }] }));
}

#[test]
fn a_dear_step_up_is_skipped_but_the_way_back_to_the_users_level_is_not() {
    let mut host = Host::with(|host| host.config.compact.enabled = false);
    host.prompt("EASY");
    host.step([read(1, 9000)]);
    assert_eq!(levels(&mut host, "f."), "medium medium");
    assert_eq!(levels(&mut host, "f"), "medium");
    assert_eq!(host.actions(Job::Think).last(), Some(&"skip"));
}
