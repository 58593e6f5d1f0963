//! Brings the engine's view up to date with the host.

use crate::compact::originals;
use crate::context::Context;
use crate::ledger::{Record, Spend, Spender};
use crate::meter::Reading;
use crate::price;
use crate::transcript::Transcript;
use bursar_protocol::config::Job;
use bursar_protocol::transcript::{Change, Event, Reply};

/// `afresh` says that the changes retell the conversation from its start, so none of its requests is new.
pub fn apply(cx: &mut Context, afresh: bool, changes: Vec<Change>) {
    if afresh {
        cx.view.transcript = Transcript::default();
    }
    let (mut pruned, mut requests) = (Vec::new(), 0);
    for change in changes {
        match change {
            Change::Append { id, event } => {
                if let Event::Assistant(reply) = &event {
                    requests += 1;
                    if !afresh && cx.view.transcript.position(&id).is_none() {
                        meter(cx, reading(cx, &id, reply, cx.view.transcript.tokens()), true);
                    }
                }
                cx.view.transcript.append(id, event);
            }
            Change::Show { id, text } => pruned.extend(cx.view.transcript.show(&id, text).is_some().then_some(id)),
            Change::KeepFrom { id } => cx.view.transcript.keep_from(&id),
        }
    }
    if afresh {
        let items = cx.view.transcript.items();
        let latest = items.iter().enumerate().rev().find_map(|(at, item)| {
            let reply = item.event.as_reply().filter(|reply| reply.usage.is_some_and(|usage| usage.context() > 0))?;
            reading(cx, &item.id, reply, items[..at].iter().map(|item| item.tokens()).sum())
        });
        meter(cx, latest, false);
        cx.common.meter.requests = cx.common.meter.requests.max(requests);
    }

    // A fork or a copied session brings markers, and a summary brings gaps, whose originals may not be archived yet.
    let mut summarised = cx.view.transcript.take_summarised();
    summarised.retain(|item| item.is_pruned() || cx.is_on(Job::Compact));
    let transcript = &cx.view.transcript;
    let pruned = pruned.iter().filter_map(|id| Some(&transcript.items()[transcript.position(id)?]));
    // The user has been warned of a failure, and the host still has the originals.
    let _ = cx.archive(originals::missing(cx, summarised.iter().chain(pruned)));
}

fn reading(cx: &Context, id: &str, reply: &Reply, estimate: u32) -> Option<Reading> {
    Some(Reading {
        reply: id.to_owned(),
        model: reply.model.clone().unwrap_or_else(|| cx.view.host.model.clone()),
        time: reply.time.unwrap_or(cx.world.now),
        usage: reply.usage.filter(|usage| usage.context() > 0)?,
        estimate,
    })
}

fn meter(cx: &mut Context, reading: Option<Reading>, is_new: bool) {
    let Some(reading) = reading else { return };
    if is_new {
        cx.records.push(Record::Spend(Spend {
            time: reading.time,
            spender: Spender::Parent,
            model: reading.model.clone(),
            usage: reading.usage,
            usd: price::usd(&cx.view.describe(&reading.model), &reading.usage),
            set_aside_tokens: cx.common.meter.scaled(cx.view.transcript.set_aside_tokens()),
        }));
    }
    cx.common.meter.observe(reading);
}
