//! Keeps the archive whole: every output that the model no longer sees in full is in it.

use super::{marker, spent};
use crate::archive::Original;
use crate::context::Context;
use crate::item::Item;
use crate::text::one_line;

pub fn title(item: &Item) -> String {
    let Some(call) = item.call() else { return String::new() };
    format!("{} {}", one_line(&call.name, 40), one_line(item.facts.target(call), 160))
}

/// What the archive lacks of the outputs of `items`, and of the arguments that are left out.
pub fn missing<'a>(cx: &Context, items: impl IntoIterator<Item = &'a Item>) -> Vec<Original> {
    let lacks = |handle: &str| cx.world.archive.has(handle) != Ok(true);
    let lacking = |item: &Item| {
        let handle = marker::handle(item.output());
        let output = (!item.output().is_empty() && lacks(&handle)).then(|| Original {
            handle,
            title: title(item),
            text: item.output().to_owned(),
        });
        let arguments = item.lacks_arguments().then(|| spent::original(item));
        output.into_iter().chain(arguments.filter(|original| lacks(&original.handle)))
    };
    items.into_iter().flat_map(lacking).collect()
}
