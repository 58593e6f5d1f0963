//! The line that stands where text was set aside, and the handle in it.

use crate::text::tail;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64;

const HANDLE_LENGTH: usize = 8;

/// A handle comes from the text alone, so it survives restarts, forks and rewinds.
pub fn handle(original: &str) -> String {
    const DIGITS: &[u8; 32] = b"abcdefghjkmnpqrstvwxyz0123456789";
    let hash = xxh3_64(original.as_bytes());
    (0..HANDLE_LENGTH).map(|place| char::from(DIGITS[(hash >> (5 * place)) as usize % 32])).collect()
}

pub fn whole(handle: &str) -> String {
    format!("[set aside: jev_recall {handle}]")
}

/// An output's first gap says how to get the text back; later ones give their lines alone.
pub fn gap(handle: &str, lines: &Range<usize>, first: bool) -> String {
    let (from, to) = (lines.start, lines.end - 1);
    if first { format!("[set aside: jev_recall {handle} {from}-{to}]") } else { format!("[cut {from}-{to}]") }
}

/// Follows a gap that took away the line saying which file comes next.
pub fn section(path: &str) -> String {
    format!("[in {}]\n", tail(path, 60))
}

/// Heads what is kept of a read whose file was changed afterwards.
pub const OUTDATED: &str = "[outdated: file changed since]\n";

/// Heads the result of a call whose arguments are left out; their handle follows.
pub const ARGUMENTS: &str = "[arguments set aside: jev_recall ";

/// Whether `shown` is `original` as bursar pruned it, and not somebody else's edit.
pub fn stands_for(shown: &str, original: &str) -> bool {
    shown.strip_prefix(OUTDATED) == Some(original)
        || shown.contains(&format!("[set aside: jev_recall {}", handle(original)))
}
