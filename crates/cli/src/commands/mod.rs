//! One module for each subcommand.

pub mod compact;
pub mod completions;
pub mod config;
pub mod forget;
pub mod judge;
pub mod log;
pub mod recall;
pub mod replay;
pub mod report;
