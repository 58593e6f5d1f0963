//! Brings the engine's view up to date with the host.

use crate::compact::{originals, thinking};
use crate::context::Context;
use crate::ledger::{Record, Spend, Spender};
use crate::meter::Reading;
use crate::transcript::Transcript;
use crate::{price, saving};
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
                let is_new = !afresh && cx.view.transcript.position(&id).is_none();
                if let Event::Assistant(reply) = &event {
                    requests += 1;
                    if is_new {
                        bill(cx, &id, reply);
                    }
                }
                cx.view.transcript.append(id, event);
                if is_new {
                    saving::notice_read_back(cx);
                }
            }
            Change::Show { id, text } => pruned.extend(cx.view.transcript.show(&id, text).is_some().then_some(id)),
            Change::DropThinking { id } => cx.view.transcript.drop_thinking(&id, cx.common.meter.scale()),
            Change::KeepFrom { id } => cx.view.transcript.keep_from(&id),
            Change::SideBill { model, usage } if !afresh && usage.context() > 0 => {
                let model = model.unwrap_or_else(|| cx.view.host.model.clone());
                cx.spend(Spender::Parent, model, usage);
            }
            Change::SideBill { .. } => {}
        }
    }
    if afresh {
        let items = cx.view.transcript.items();
        let latest = items.iter().enumerate().rev().find_map(|(at, item)| {
            let reply = item.event.as_reply().filter(|reply| reply.usage.is_some_and(|usage| usage.context() > 0))?;
            reading(cx, &item.id, reply, items[..at].iter().map(|item| item.tokens()).sum())
        });
        if let Some(latest) = latest {
            cx.common.meter.observe(latest);
        }
        cx.common.meter.requests = cx.common.meter.requests.max(requests);
    }

    // A fork or a copied session brings markers, and a summary brings gaps, whose originals may not be archived yet.
    let mut summarised = cx.view.transcript.take_summarised();
    summarised.retain(|item| item.has_gap() || cx.is_on(Job::Compact));
    let transcript = &cx.view.transcript;
    let pruned = pruned.iter().filter_map(|id| Some(&transcript.items()[transcript.position(id)?]));
    // The user has been warned of a failure, and the host still has the originals.
    let _ = cx.archive(originals::missing(cx, summarised.iter().chain(pruned)));
}

fn reading(cx: &Context, id: &str, reply: &Reply, estimate: u32) -> Option<Reading> {
    let (meter, transcript) = (&cx.common.meter, &cx.view.transcript);
    let model = reply.model.clone().unwrap_or_else(|| cx.view.host.model.clone());
    let thought = transcript.dropped_thinking(&model);
    let thought = if thought > 0 && thinking::is_carried(&cx.view.describe(&model)) { thought } else { 0 };
    Some(Reading {
        reply: id.to_owned(),
        model,
        time: reply.time.unwrap_or(cx.world.now),
        usage: reply.usage.filter(|usage| usage.context() > 0)?,
        estimate,
        set_aside: meter.scaled(transcript.set_aside_tokens()).saturating_add(thought),
        read_back: meter.scaled(cx.common.read_back.tokens(transcript)),
    })
}

fn bill(cx: &mut Context, id: &str, reply: &Reply) {
    let Some(reading) = reading(cx, id, reply, cx.view.transcript.tokens()) else { return };
    let model = cx.view.describe(&reading.model);
    let mut spend = Spend {
        set_aside_tokens: i64::from(reading.set_aside) - i64::from(reading.read_back),
        saving: saving::estimate(&model, &cx.common.meter, &reading),
        ..Spend::new(
            reading.time,
            Spender::Parent,
            reading.model.clone(),
            reading.usage,
            price::usd(&model, &reading.usage),
        )
    };
    if let Some(last) = cx.common.meter.last().filter(|_| cx.common.read_back.fills_last_step(&cx.view.transcript)) {
        saving::charge_as_extra(&mut spend, &model, &last.usage);
    }
    cx.records.push(Record::Spend(spend));
    cx.common.meter.observe(reading);
}
