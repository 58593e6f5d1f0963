//! Seeded random sessions, with restarts, aborts, compactions, a failing judge and a disk that fills.

use crate::host::*;
use bursar_engine::archive::Archive;
use bursar_engine::compact::marker::handle;
use bursar_engine::compact::spent;
use bursar_protocol::bounded::{Amount, Count};
use bursar_protocol::effect::Effect;
use bursar_protocol::wire::{ChildOutcome, HostEvent, ProviderError};
use fastrand::Rng;
use serde_json::json;

const MAX_STARTS: u32 = 12;

fn play(seed: u64) -> Host {
    let mut rng = Rng::with_seed(seed);
    let mut host = Host::with(|host| {
        (host.config.escalate.max_child_starts, host.config.escalate.max_child_usd) = (Count(MAX_STARTS), Amount(2.0));
        host.config.compact.pin = Count(rng.u32(0..8));
        host.config.compact.proactive = rng.u8(..4) > 0;
        if seed % 4 == 3 {
            host.catalogue.push(model("p/claude-opus-4-8", 1.0));
            (host.state.model, host.state.can_drop_thinking, host.signs_thinking) =
                ("p/claude-opus-4-8".into(), true, true);
        }
        host.state.compacts_at = Some(rng.u32(15_000..60_000));
    });
    host.prompt("start");
    for turn in 0..100 {
        let (decided, before) = (host.decisions.len(), shown(&host));
        let effects = match rng.u8(..100) {
            0..12 => host.prompt(["HARD", "EASY", "STILL", "use luna", "do it in parallel", ""][rng.usize(..6)]),
            12..16 => host.tool(["jev_parallel", "jev_escalate"][rng.usize(..2)], json!({ "task": "help" })),
            16..26 => host.step([shell("npm test", ["FAIL sum", "ECONN"][rng.usize(..2)])]),
            26..28 => host.send(HostEvent::TaskEnd { aborted: true }),
            28..40 => {
                disturb(&mut host, &mut rng);
                Vec::new()
            }
            40..50 => host.step([write(&format!("src/new{turn}.rs"), read(turn, rng.usize(1..150)).output)]),
            _ => host.step((0..rng.usize(1..4)).map(|n| read(turn * 4 + n, rng.usize(1..150))).collect::<Vec<_>>()),
        };
        run_children(&mut host, &mut rng, effects);

        let pruned = host.decisions[decided..].iter().any(|decision| decision.action == "prune");
        assert!(pruned || shown(&host).starts_with(&before), "seed {seed}: the prefix changed with no logged prune");
        let pinned =
            host.context.iter().rev().filter(|item| item.call().is_some()).take(host.config.compact.pin.0 as usize);
        assert!(pinned.into_iter().all(|item| !item.has_gap()), "seed {seed}: a pinned output was touched");
        for item in host.context.iter().filter(|item| item.is_pruned()) {
            let original = host.disk.get(&handle(item.output())).expect("memory can be read");
            assert!(
                original.is_some_and(|original| original.text == item.output()),
                "seed {seed}: an original is lost"
            );
        }
        for item in host.context.iter().filter(|item| item.lacks_arguments()) {
            let original = host.disk.get(&spent::original(item).handle).expect("memory can be read");
            let content = item.call().and_then(|call| call.input["content"].as_str()).expect("it is a write");
            assert!(original.is_some_and(|original| original.text.contains(content)), "seed {seed}: a write is lost");
        }
        if host.state.compacts_at.is_some_and(|limit| host.tokens() > limit) {
            let (tokens, checkpoint) = (host.tokens(), host.compact(rng.usize(0..4)));
            assert!(
                checkpoint.is_none() || host.tokens() <= tokens * 11 / 20,
                "seed {seed}: the checkpoint is too large"
            );
            // The first is in the legend.
            for marker in checkpoint.iter().flat_map(|text| text.split("set aside: jev_recall ").skip(2)) {
                assert_eq!(host.disk.has(&marker[..8]), Ok(true), "seed {seed}: a marker has no original");
            }
        }
    }
    host
}

fn shown(host: &Host) -> Vec<(String, usize, u32, bool)> {
    host.context
        .iter()
        .map(|item| (item.id.clone(), item.shown_output().len(), item.tokens(), item.has_signed_thinking()))
        .collect()
}

fn disturb(host: &mut Host, rng: &mut Rng) {
    match rng.u8(..5) {
        0 => host.restart(),
        1 => host.judge.down.set(rng.u8(..3) == 0),
        2 => host.disk.full = rng.u8(..3) == 0,
        3 => host.now += rng.i64(0..4 * 3_600_000),
        _ => host.state.level = Some(["low", "high"][rng.usize(..2)].into()),
    }
}

fn run_children(host: &mut Host, rng: &mut Rng, mut effects: Vec<Effect>) {
    while let Some(start) = child_start(&effects) {
        assert!(!host.marks.iter().any(|mark| mark.scope == start.model && mark.until > host.now));
        for _ in 0..rng.u8(..3) {
            host.child_step(start.run, rng.u32(1000..40_000), "progress", Some(read(0, 1)));
        }
        use ChildOutcome::*;
        let outcome = [Finished, Finished, Failed, Aborted, TimedOut, Lost][rng.usize(..6)];
        let error = ProviderError { message: ["usage limit", "boom"][rng.usize(..2)].into(), ..<_>::default() };
        effects = host.child_end(start.run, outcome, (outcome == Failed).then_some(error));
        assert!(
            child_start(&effects).is_some() != text(&effects).contains(&start.model),
            "the outcome must reach the parent"
        );
    }
}

#[test]
fn caps_hold_originals_survive_and_the_prefix_changes_only_at_a_logged_prune() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..16 {
        let host = play(seed);
        let starts = host.effects.iter().filter(|effect| matches!(effect, Effect::StartChild(_))).count();
        assert!(starts <= MAX_STARTS as usize, "seed {seed}");
        seen.extend(host.decisions.into_iter().map(|decision| decision.action));
    }
    for action in
        ["prune", "checkpoint", "native", "escalate", "parallel", "release", "mark", "raise", "lower", "manual"]
    {
        assert!(seen.contains(action), "no session came to `{action}`");
    }
}

#[test]
fn the_same_events_give_the_same_decisions() {
    let (first, second) = (play(100), play(100));
    assert!(first.decisions == second.decisions && first.effects == second.effects);
}
