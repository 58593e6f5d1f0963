//! What a child is told: the whole conversation, or only what is new to it.

use super::run::{Cause, Order, Work, report_tag};
use crate::compact::{checkpoint, marker, render};
use crate::context::Context;
use crate::item::Item;
use crate::price;
use crate::text::{estimate_tokens, head, said};
use bursar_protocol::Millis;
use bursar_protocol::model::Model;
use serde::{Deserialize, Serialize};

/// For a model whose window the host does not know.
const USUAL_WINDOW: u32 = 128_000;

/// The strong child that can be prompted again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Known {
    /// The host's name for it.
    pub id: String,
    pub model: String,
    pub run: u32,
    /// The parent's last item when that run started.
    pub seen: Option<String>,
    /// The handle of its task, which may reach the parent's history later as the prompt.
    pub task: String,
    pub tokens: u32,
    pub ended: Millis,
}

pub struct Handover {
    pub resume: Option<String>,
    pub prompt: String,
    /// What reading it should cost, where the model has a price.
    pub usd: Option<f64>,
    pub tokens: u32,
}

/// A child in a streak is resumed while it has room; a released one only if that is cheaper than a new one.
pub fn prepare(
    cx: &mut Context,
    model: &Model,
    order: &Order,
    work: &Work,
    known: Option<(&Known, bool)>,
) -> Result<Handover, String> {
    let window = if model.window == 0 { USUAL_WINDOW } else { model.window };
    let miss = price::rates(model, 0).miss;
    let affordable = if price::is_priced(model) { cx.config().escalate.max_handover_usd.0 / miss } else { f64::MAX };
    // Half the window is left for the child's own work.
    let room = (window / 2).saturating_sub(estimate_tokens(&order.task));
    let aim = room.min(affordable as u32);
    let overhead = cx.tokens().saturating_sub(cx.common.meter.scaled(cx.view.transcript.tokens()));
    let whole = overhead + aim.min(cx.view.transcript.tokens() + cx.view.transcript.set_aside_tokens());

    let resumed = known.filter(|(known, _)| known.model == model.id).and_then(|(known, in_streak)| {
        let news = news(cx, known)?;
        let size = news.iter().map(|item| item.tokens()).sum::<u32>().min(aim);
        let rates = price::rates(model, known.tokens + size);
        let warm = cx.world.now - known.ended <= price::cache_lifetime(model);
        let history = f64::from(known.tokens) * if warm { rates.read } else { rates.miss };
        let cheaper = history + f64::from(size) * rates.miss < f64::from(whole) * miss;
        (known.tokens + size < window / 4 * 3 && (in_streak || cheaper)).then_some((known, news, history))
    });
    let (resume, items, held, history_usd) = match resumed {
        Some((known, news, history)) => (Some(known.id.clone()), news, known.tokens, history),
        None => (None, checkpoint::expand(cx, cx.view.transcript.items()), overhead, f64::from(overhead) * miss),
    };
    let room = room.min((window / 4 * 3).saturating_sub(held));
    let conversation = render::for_child(cx, items, aim.min(room), room, &order.task)?;
    let prompt = compose(order, work, resume.is_some(), &conversation);
    let tokens = estimate_tokens(&prompt);
    let usd = history_usd + f64::from(tokens) * price::rates(model, held + tokens).miss;
    Ok(Handover { resume, prompt, usd: price::is_priced(model).then_some(usd), tokens })
}

/// What the parent's conversation has gained since the child's last run, if that point is still in it.
fn news(cx: &Context, known: &Known) -> Option<Vec<Item>> {
    let transcript = &cx.view.transcript;
    let start = known.seen.as_ref().map_or(Some(0), |id| transcript.position(id).map(|at| at + 1))?;
    let tag = report_tag(known.run);
    let is_own = |at: usize, item: &Item| {
        let text = if item.call().is_some() { item.output() } else { said(&item.event)[0] };
        head(text, 300).contains(&tag)
            || at < 3 && item.event.as_prompt().is_some() && marker::handle(text) == known.task
    };
    let news = transcript.items()[start..].iter().enumerate().filter(|(at, item)| !is_own(*at, item));
    Some(checkpoint::expand(cx, news.map(|(_, item)| item)))
}

fn compose(order: &Order, work: &Work, resumed: bool, conversation: &str) -> String {
    let role = match (resumed, order.cause) {
        (true, _) => "You are needed again. Below is only what has happened since your last report.",
        (_, Cause::Parallel) => {
            "You are one of several agents working for another agent in its workspace, at the same time. Do only \
             your own subtask; the conversation is background."
        }
        _ => "You take over a hard task from another agent, in its workspace.",
    };
    let earlier = match &work.setback {
        Some(_) if !work.files.is_empty() || work.commands > 0 => {
            format!("An earlier attempt broke off. {}", work.changes())
        }
        _ => String::new(),
    };
    let heading = if order.cause == Cause::Prompt { "The user now asks" } else { "Your task" };
    let parts = [
        &format!("{role} End with a report: what you found, what you changed and what is unfinished."),
        conversation,
        &earlier,
        &format!("{heading}:\n{}", order.task),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
