//! Compact: old tool output is kept verbatim or set aside, never rewritten.

pub mod blocks;
pub mod marker;
pub mod plan;
mod select;
