use crate::host::*;
use bursar_engine::compact::marker::handle;
use bursar_engine::item::Item;
use bursar_protocol::config::Job;
use bursar_protocol::effect::Effect;
use bursar_protocol::transcript::ToolCall;
use bursar_protocol::wire::{HostEvent, ProviderError};
use serde_json::json;

fn after_reads(count: usize, set_up: impl FnOnce(&mut Host)) -> Host {
    let mut host = Host::with(set_up);
    host.prompt("survey the code");
    for n in 0..count {
        host.step([read(n, 150)]);
    }
    host
}

fn recall(host: &mut Host, input: serde_json::Value) -> String {
    text(&host.tool("jev_recall", input))
}

fn is_pruned(host: &Host) -> bool {
    host.context.iter().any(Item::is_pruned)
}

#[test]
fn a_long_session_is_pruned_in_a_few_batches_and_recalled_exactly() {
    let mut host = after_reads(60, |_| {});
    assert!((1..=6).contains(&host.actions(Job::Compact).len()), "{:?}", host.actions(Job::Compact));
    let original = read(0, 150).output;
    assert_eq!(recall(&mut host, json!({ "handle": handle(&original) })), original);
    let lines: String = original.split_inclusive('\n').skip(99).take(2).collect();
    assert_eq!(recall(&mut host, json!({ "handle": handle(&original), "lines": "100-101", "query": null })), lines);
    assert_eq!(
        recall(&mut host, json!({ "handle": format!("[set aside: jev_recall {} 100-101]", handle(&original)) })),
        lines
    );
    assert!(recall(&mut host, json!({ "query": "VALUE_0_120" })).contains("120: let value_0_120"));
    assert!(recall(&mut host, json!({ "handle": handle(&original), "lines": "900-901" })).contains("lines 1-150"));
    assert!(recall(&mut host, json!({ "handle": "zzzzzzzz" })).contains("Nothing was set aside"));
}

#[test]
fn a_long_original_comes_back_in_pages_that_join_up() {
    let mut host = Host::new();
    let original = read(1, 2000).output + &"变".repeat(30_000);
    host.prompt("go");
    host.step([shell("make", &original)]);
    host.compact(0);
    let mut joined = String::new();
    for page in 1.. {
        let text = recall(&mut host, json!({ "handle": handle(&original), "page": page }));
        let Some((body, _)) = text.rsplit_once("\n[page ") else { break };
        joined += body;
    }
    assert!(joined == original);
}

#[test]
fn nothing_is_pruned_that_could_not_come_back_or_would_not_pay() {
    assert!(!is_pruned(&after_reads(60, |host| host.state.can_recall = false)));
    assert!(!is_pruned(&after_reads(60, |host| host.catalogue[0].price = <_>::default())));
    assert!(!is_pruned(&after_reads(60, |host| host.catalogue[0].price.cache_read = 0.0001)));
    let mut host = after_reads(60, |host| host.disk.full = true);
    assert!(!is_pruned(&host));
    assert_eq!((host.compact(2), host.notices("cannot be archived")), (None, 1));
}

#[test]
fn a_filling_window_is_pruned_even_where_reads_are_nearly_free() {
    let mut host = after_reads(0, |host| {
        (host.catalogue[0].price.cache_read, host.state.compacts_at) = (0.0001, Some(60_000));
    });
    for n in 0..50 {
        host.step([read(n, 150)]);
        assert!(host.tokens() < 60_000);
    }
}

#[test]
fn bound_thinking_allows_a_prune_only_between_tasks_and_goes_with_it() {
    let mut host = after_reads(60, |host| (host.signs_thinking, host.state.can_drop_thinking) = (true, true));
    assert!(!is_pruned(&host));
    host.step([]);
    assert!(host.prompt("next").iter().any(|effect| matches!(effect, Effect::DropThinking { ids } if ids.len() >= 60)));
    let refusal = ProviderError { message: "Invalid `signature` in `thinking` block".into(), ..<_>::default() };
    let mut retries = || host.send(HostEvent::ProviderError(refusal.clone())).contains(&Effect::Retry);
    assert_eq!([retries(), retries()], [true, false]);
    assert!(is_pruned(
        &after_reads(60, |host| (host.signs_thinking, host.catalogue[0].drops_stale_thinking) = (true, true))
    ));
}

#[test]
fn a_checkpoint_keeps_every_call_and_can_be_pruned_again() {
    let mut host = after_reads(0, |host| host.config.compact.proactive = false);
    let rules = ToolCall { input: json!({ "path": "AGENTS.md" }), ..read(999, 20) };
    host.step([rules.clone()]);
    for round in 0..4 {
        for n in round * 20..round * 20 + 20 {
            host.step([read(n, 150)]);
        }
        let before = host.tokens();
        let checkpoint = host.compact(6).expect("verbatim keeping is enough");
        assert!(host.tokens() <= before / 2);
        assert!(checkpoint.contains("survey the code") && checkpoint.contains(&rules.output));
        assert!((0..round * 20 + 17).all(|n| checkpoint.matches(&format!("src/file{n}.rs")).count() == 1));
        host.restart();
    }
    assert_eq!(recall(&mut host, json!({ "handle": handle(&read(3, 150).output) })), read(3, 150).output);
}

#[test]
fn prose_falls_back_to_the_native_summary_and_recall_still_works() {
    let mut host = after_reads(2, |_| {});
    for n in 0..10 {
        host.prompt(&read(100 + n, 150).output);
        host.step([]);
    }
    assert_eq!(host.compact(2), None);
    assert_eq!(host.actions(Job::Compact).last(), Some(&"native"));
    assert!(recall(&mut host, json!({ "query": "value_1_77" })).contains("src/file1.rs"));
}

#[test]
fn old_pictures_go_before_the_request_grows_too_large() {
    let mut host = after_reads(0, |_| {});
    for n in 0..40 {
        host.step([ToolCall { images: 1, ..shell(&format!("shot {n}"), "[image]") }]);
        assert!(host.context.iter().filter(|item| item.shown_output() == "[image]").count() <= 18);
    }
    assert_eq!(host.context.last().unwrap().shown_output(), "[image]");
}

#[test]
fn shadow_mode_decides_and_changes_nothing() {
    let mut host = after_reads(60, |host| (host.config.shadow, host.catalogue[0].in_band_effort) = (true, true));
    host.prompt("HARD");
    host.compact(4);
    assert!(host.actions(Job::Compact).contains(&"prune") && host.actions(Job::Think).contains(&"lower"));
    assert_eq!(host.actions(Job::Escalate), ["stay", "escalate"]);
    for effect in &host.effects {
        let harmless = match effect {
            Effect::Ready { tools, .. } => tools.is_empty(),
            Effect::OnFailure { effects } => effects.is_empty(),
            other => matches!(other, Effect::Status { .. }),
        };
        assert!(harmless, "{effect:?}");
    }
}

#[test]
fn a_checkpoint_marks_the_pictures_that_it_drops_and_drops_none_unseen() {
    for seen in [true, false] {
        let mut host = after_reads(30, |host| host.config.compact.proactive = false);
        host.step([ToolCall { images: 1, ..shell("shot", "") }]);
        if seen {
            host.step([]);
        }
        assert_eq!(host.compact(0).map(|text| text.contains("picture left out")), seen.then_some(true));
    }
}
