//! Keeps the archive whole: every output that the model no longer sees in full is in it.

use super::marker;
use crate::archive::Original;
use crate::context::Context;
use crate::item::Item;
use crate::text::one_line;

pub fn title(item: &Item) -> String {
    let Some(call) = item.call() else { return String::new() };
    format!("{} {}", one_line(&call.name, 40), one_line(item.facts.target(call), 160))
}

/// The outputs of `items` that the archive lacks.
pub fn missing<'a>(cx: &Context, items: impl IntoIterator<Item = &'a Item>) -> Vec<Original> {
    let lacking = |item: &Item| {
        let handle = marker::handle(item.output());
        let lacks = !item.output().is_empty() && cx.world.archive.has(&handle) != Ok(true);
        lacks.then(|| Original { handle, title: title(item), text: item.output().to_owned() })
    };
    items.into_iter().filter_map(lacking).collect()
}
