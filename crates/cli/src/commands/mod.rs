//! One module for each subcommand.

pub mod compact;
pub mod completions;
pub mod config;
pub mod doctor;
pub mod forget;
pub mod install;
pub mod judge;
pub mod log;
pub mod recall;
pub mod replay;
pub mod report;
pub mod uninstall;
