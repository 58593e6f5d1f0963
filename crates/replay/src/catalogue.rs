//! The models of a recording, as a host's catalogue would have described them.

use crate::rates;
use bursar_protocol::level::Level;
use bursar_protocol::model::{LongPromptPrice, Model, Price};
use bursar_protocol::transcript::{Event, Reply, Session};

/// A recording does not tell the window, and its compactions stay where they are.
const WINDOW: u32 = 1_000_000;

pub fn model_of<'s>(session: &'s Session, reply: &'s Reply) -> &'s str {
    reply.model.as_deref().or(session.model.as_deref()).unwrap_or("unknown")
}

/// In the order of their first use. Prices are `fixed`, else the host's own, else the list's, else unknown.
pub fn models(session: &Session, fixed: Option<Price>) -> Vec<Model> {
    let mut uses: Vec<(&str, Vec<&Reply>)> = Vec::new();
    for reply in session.events.iter().filter_map(Event::as_reply) {
        let id = model_of(session, reply);
        match uses.iter_mut().find(|(known, _)| *known == id) {
            Some((_, replies)) => replies.push(reply),
            None => uses.push((id, vec![reply])),
        }
    }
    if uses.is_empty() {
        uses.push((session.model.as_deref().unwrap_or("unknown"), Vec::new()));
    }
    let describe = |(id, replies): (&str, Vec<&Reply>)| {
        let listed = listed(id).unwrap_or_default();
        let (price, long_prompt_prices) = match fixed {
            Some(price) => (price, Vec::new()),
            None => rates::recorded(&replies, &listed).unwrap_or((listed.price, listed.long_prompt_prices)),
        };
        Model {
            id: id.to_owned(),
            window: WINDOW,
            price,
            long_prompt_prices,
            levels: Level::ALL.iter().map(|level| level.name().into()).collect(),
            drops_stale_thinking: true,
            breakpoint_cache: id.to_lowercase().contains("claude"),
            ..Model::default()
        }
    };
    uses.into_iter().map(describe).collect()
}

fn listed(id: &str) -> Option<Model> {
    // Providers write `4.5` or `4-5`, and some add a date.
    let plain = |id: &str| {
        let name = id.rsplit('/').next().unwrap_or(id).to_lowercase().replace('.', "-");
        let is_date = |end: &str| end.len() == 8 && end.bytes().all(|byte| byte.is_ascii_digit());
        name.rsplit_once('-').filter(|(_, end)| is_date(end)).map_or(&*name, |(start, _)| start).to_owned()
    };
    let wanted = plain(id);
    let mut rows = include_str!("prices.txt").lines().filter_map(|row| row.split_once(' '));
    let figures = rows.find(|(name, _)| plain(name) == wanted)?.1;
    let figures: Vec<f64> = figures.split(' ').map(str::parse).collect::<Result<_, _>>().ok()?;
    let price = |at: usize| Some(rates::price(figures.get(at..at + 4)?.try_into().ok()?));
    let long = price(5).map(|price| LongPromptPrice { above: figures[4] as u32, price });
    Some(Model { price: price(0)?, long_prompt_prices: long.into_iter().collect(), ..Model::default() })
}
