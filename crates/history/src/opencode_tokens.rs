//! A request's tokens, as both versions of OpenCode record them.

use bursar_protocol::transcript::Usage;
use serde::Deserialize;

/// `input` leaves out cached tokens.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    total: Option<u32>,
    input: u32,
    output: u32,
    reasoning: u32,
    cache: CacheTokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CacheTokens {
    read: u32,
    write: u32,
}

pub fn usage(Tokens { total, input, output, reasoning, cache }: Tokens) -> Usage {
    let usage = Usage { input, output, cache_read: cache.read, cache_write: cache.write };
    // Older versions count reasoning inside `output`; the total shows which kind this is.
    let counted = total == Some(usage.context().saturating_add(output));
    Usage { output: if counted { output } else { output.saturating_add(reasoning) }, ..usage }
}
