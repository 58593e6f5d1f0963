//! Compact: old tool output is kept verbatim or set aside, never rewritten.

mod batch;
pub mod blocks;
pub(crate) mod checkpoint;
pub mod files;
pub mod layout;
pub mod marker;
pub(crate) mod originals;
pub mod plan;
mod policy;
pub(crate) mod prune;
pub mod recall;
pub(crate) mod render;
mod select;
pub mod spent;
pub mod thinking;
