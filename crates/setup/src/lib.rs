//! Finds the hosts, puts the adapters in and takes them out, and checks the result. Nothing here prints or asks.

pub mod checks;
pub mod host;
pub mod plan;
pub mod plugin;
pub mod presets;
mod registered;
pub mod site;
pub mod takeover;
