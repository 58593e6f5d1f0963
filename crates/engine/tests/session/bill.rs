use crate::host::*;
use bursar_engine::compact::marker::handle;
use bursar_engine::price;
use bursar_protocol::model::LongPromptPrice;
use bursar_protocol::transcript::ToolCall;
use serde_json::json;

const MINUTE: i64 = 60_000;

fn reading(count: usize, set_up: impl FnOnce(&mut Host)) -> Host {
    let mut host = Host::with(|host| {
        host.config.think.enabled = false;
        set_up(host);
    });
    host.prompt("survey the code");
    (0..count).for_each(|n| drop(host.step([read(n, 150)])));
    host
}

fn prunes(host: &Host) -> Vec<&str> {
    host.decisions.iter().filter(|decision| decision.action == "prune").map(|decision| &*decision.reason).collect()
}

fn paid(host: &Host) -> f64 {
    host.spends.iter().filter_map(|spend| spend.usd).sum()
}

fn saved(host: &Host) -> f64 {
    host.spends.iter().map(|spend| spend.saving.net()).sum()
}

#[test]
fn the_estimated_saving_is_the_difference_between_two_bills_also_when_it_is_a_loss() {
    let first = (1..60).find(|count| !prunes(&reading(*count, |_| {})).is_empty()).unwrap();
    for (count, pays) in [(first + 1, false), (60, true)] {
        let (with, without) = (reading(count, |_| {}), reading(count, |host| host.config.compact.enabled = false));
        let difference = paid(&without) - paid(&with);
        assert!((saved(&with) - difference).abs() < 0.01 * paid(&without), "{} against {difference}", saved(&with));
        assert_eq!((saved(&with) > 0.0, saved(&without)), (pays, 0.0));
    }
}

#[test]
fn a_recall_or_a_repeated_read_is_charged_as_a_whole_request() {
    let original = read(0, 150);
    let input = json!({ "handle": handle(&original.output) });
    for call in [ToolCall { name: "jev_recall".into(), input, ..original.clone() }, original] {
        let mut host = reading(40, |_| {});
        host.step([call]);
        host.step([shell("true", "")]);
        host.step([]);
        let [.., extra, next] = &host.spends[..] else { panic!("there were requests") };
        assert!(
            (extra.saving.net() + extra.usd.unwrap()).abs() < 1e-9 && next.saving.recalls > 0.0,
            "{extra:?} {next:?}"
        );
    }
}

#[test]
fn a_pause_counts_as_cold_until_the_cache_is_seen_to_outlast_one() {
    let after_pauses = |short_pause_first: bool| {
        let mut host = reading(3, |host| {
            (host.catalogue[0].cache_seconds, host.catalogue[0].price.cache_read) = (Some(300), 0.001);
        });
        host.now += if short_pause_first { 20 * MINUTE } else { 0 };
        (3..20).for_each(|n| drop(host.step([read(n, 150)])));
        host.now += 30 * MINUTE;
        host.prompt("go on");
        prunes(&host).join(",")
    };
    assert_eq!([after_pauses(false), after_pauses(true)], ["the cache is cold", ""]);
}

#[test]
fn a_price_tier_is_kept_clear_of_with_few_prunes() {
    let host = reading(60, |host| {
        host.catalogue[0].price.cache_read = 0.01;
        let price = bursar_protocol::model::Price { cache_read: 0.05, ..model("", 5.0).price };
        host.catalogue[0].long_prompt_prices = vec![LongPromptPrice { above: 100_000, price }];
    });
    assert!(host.spends.iter().all(|spend| spend.usage.context() <= 100_000));
    assert!(prunes(&host).contains(&"a higher price tier is near") && prunes(&host).len() <= 6, "{:?}", prunes(&host));
}

#[test]
fn a_subscription_is_pruned_by_relative_prices_and_shows_no_dollars() {
    let host = reading(60, |host| {
        host.state.model = "github-copilot/m".into();
        host.catalogue.push(model(&host.state.model, 0.0));
    });
    assert!(!prunes(&host).is_empty() && host.spends.last().unwrap().set_aside_tokens > 0);
    assert!(host.spends.iter().all(|spend| spend.usd.is_none()) && saved(&host) == 0.0);
    assert!(host.decisions.iter().all(|decision| decision.detail.get("expectedUsd").is_none_or(|usd| usd.is_null())));
}

#[test]
fn deepseek_on_go_costs_double_at_peak_hours() {
    let input = |id, now| price::in_force(model(id, 1.0), now).price.input;
    let morning = NOON - 300 * MINUTE;
    let go = "opencode-go/deepseek-v4-pro";
    assert_eq!([input(go, morning), input(go, NOON), input("opencode-go/kimi-k3", morning)], [2.0, 1.0, 1.0]);
}
