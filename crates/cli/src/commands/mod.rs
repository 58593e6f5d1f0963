//! One module for each subcommand.

pub mod compact;
pub mod completions;
pub mod config;
pub mod judge;
