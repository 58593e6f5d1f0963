//! One module for each subcommand.

pub mod compact;
pub mod judge;
