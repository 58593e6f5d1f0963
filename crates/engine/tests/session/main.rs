//! The engine's rules, played out against a simulated host with a clock that the tests move.

mod bill;
mod compaction;
mod escalation;
mod host;
mod properties;
mod quota;
mod spent;
mod thinking;
