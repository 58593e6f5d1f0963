//! What a prune takes along beside old output: the text of edits, and the thinking of finished tasks.

use crate::host::*;
use bursar_engine::item::Item;
use bursar_protocol::effect::Effect;
use bursar_protocol::transcript::ToolCall;
use bursar_protocol::wire::Replacement;
use serde_json::{Value, json};

/// What stands for `call` once many reads have followed it.
fn after_a_prune(call: ToolCall, set_up: impl FnOnce(&mut Host)) -> (Host, Option<Replacement>) {
    let mut host = Host::with(set_up);
    host.prompt("build it");
    host.step([call]);
    let id = host.context.last().expect("the call is there").id.clone();
    (0..40).for_each(|n| drop(host.step([read(n, 150)])));
    assert!(host.context.iter().any(Item::is_pruned));
    let of_call = |effect: &Effect| match effect {
        Effect::Replace { outputs } => outputs.iter().find(|output| output.id == id).cloned(),
        _ => None,
    };
    let replacement = host.effects.iter().rev().find_map(of_call);
    (host, replacement)
}

fn on(name: &str) -> impl FnOnce(&mut Host) {
    move |host| {
        host.catalogue.push(model(name, 1.0));
        (host.state.model, host.state.can_drop_thinking) = (name.into(), true);
    }
}

#[test]
fn an_old_edit_keeps_its_target_and_its_text_comes_back() {
    let body = read(99, 40).output;
    let headers = "*** Update File: a.rs\n*** Add File: b.rs";
    let patch = format!("*** Begin Patch\n{headers}\n{body}*** End Patch");
    let cases: [(&str, Value, Value); 4] = [
        ("write", json!({ "filePath": "a.rs", "content": body }), json!({ "filePath": "a.rs" })),
        (
            "edit",
            json!({ "path": "a.rs", "oldString": "a", "newString": body, "replaceAll": true }),
            json!({ "path": "a.rs", "replaceAll": true }),
        ),
        ("edit", json!({ "path": "a.rs", "edits": [{ "oldText": "a", "newText": body }] }), json!({ "path": "a.rs" })),
        ("apply_patch", json!({ "patchText": patch }), json!({ "patchText": headers })),
    ];
    for (name, input, target) in cases {
        let call = ToolCall { name: name.into(), input, output: "Done.".into(), ..<_>::default() };
        let (mut host, replacement) = after_a_prune(call, |_| {});
        let Replacement { text: shown, input, .. } = replacement.expect("the call is lightened");
        assert_eq!(input, Some(target));
        let (marker, output) = shown.split_once('\n').expect("a marker heads the result");
        assert_eq!(output, "Done.");

        // As on another machine: the host's own history restores the archive.
        host.disk = Disk::default();
        host.restart();
        assert!(text(&host.tool("jev_recall", json!({ "handle": marker }))).contains(&body));
        assert!(text(&host.tool("jev_recall", json!({ "query": "value_99_7 " }))).contains("let value_99_7 ="));
    }
}

#[test]
fn instructions_plans_and_short_failed_or_signed_edits_keep_their_text() {
    let stays = |call, set_up: Box<dyn FnOnce(&mut Host)>| after_a_prune(call, set_up).1.is_none();
    let long = |path| write(path, read(99, 40).output);
    assert!(stays(long("AGENTS.md"), Box::new(|_| {})));
    assert!(stays(long(".opencode/plans/cache.md"), Box::new(|_| {})));
    assert!(stays(write("a.rs", "fn main() {}".into()), Box::new(|_| {})));
    assert!(stays(ToolCall { is_error: true, ..long("a.rs") }, Box::new(|_| {})));
    assert!(stays(long("a.rs"), Box::new(on("p/gemini-3-pro"))));
    assert!(stays(long("a.rs"), Box::new(|host| host.config.compact.old_edits = false)));
    assert!(!stays(long("a.rs"), Box::new(|_| {})));
}

/// Four tasks of fifteen requests that all think. For each reply, whether its thinking is still sent.
fn thinking_left(name: &str, is_wanted: bool) -> (Host, Vec<bool>) {
    let mut host = Host::with(on(name));
    (host.signs_thinking, host.config.compact.old_thinking) = (true, is_wanted);
    for n in 0..60 {
        if n % 15 == 0 {
            host.prompt("go on");
        }
        host.step([read(n, 100)]);
        let replies = host.context.iter().rev().filter(|item| item.event.as_reply().is_some());
        assert!(replies.take((n % 15 + 1).max(10)).all(Item::has_signed_thinking), "request {n}");
    }
    assert!(host.context.iter().any(Item::is_pruned));
    let replies = host.context.iter().filter(|item| item.event.as_reply().is_some());
    let left = replies.map(Item::has_signed_thinking).collect();
    (host, left)
}

#[test]
fn a_prune_takes_the_thinking_of_finished_tasks_once_and_the_ledger_counts_it() {
    let (host, left) = thinking_left("p/claude-opus-4-8", true);
    let dropped = left.iter().filter(|left| !**left).count();
    assert!(dropped >= 15 && left.is_sorted());
    let asked = host.effects.iter().map(|effect| if let Effect::DropThinking { ids } = effect { ids.len() } else { 0 });
    assert_eq!(asked.sum::<usize>(), dropped);

    let real = host.context.iter().map(Item::set_aside_tokens).sum::<u32>() + dropped as u32 * THINKING_TOKENS;
    let counted = host.spends.last().expect("requests are billed").set_aside_tokens;
    assert!((0.9..1.1).contains(&(counted as f64 / f64::from(real))), "{counted} for {real}");
}

#[test]
fn thinking_stays_where_the_provider_strips_it_or_the_user_wants_it() {
    for (name, is_wanted) in [("p/claude-sonnet-4-5-20250929", true), ("p/claude-opus-4-8", false)] {
        assert!(thinking_left(name, is_wanted).1.iter().all(|left| *left), "{name}");
    }
}

#[test]
fn another_models_thinking_is_neither_dropped_nor_counted() {
    let (mut host, left) = thinking_left("p/claude-opus-4-8", true);
    on("p/claude-opus-4-7")(&mut host);
    host.signs_thinking = false;
    host.prompt("go on");
    (0..30).for_each(|n| drop(host.step([read(100 + n, 100)])));
    let replies = host.context.iter().filter(|item| item.event.as_reply().is_some());
    assert!(replies.map(Item::has_signed_thinking).take(left.len()).eq(left));

    host.step([]);
    let counted = host.spends.last().expect("requests are billed").set_aside_tokens;
    let text: u32 = host.context.iter().map(Item::set_aside_tokens).sum();
    assert!((0.9..1.1).contains(&(counted as f64 / f64::from(text))), "{counted} for {text}");
}
