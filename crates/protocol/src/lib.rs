//! The types that cross a boundary. No logic lives here.

pub mod bounded;
pub mod config;
pub mod effect;
pub mod level;
pub mod model;
pub mod surface;
pub mod transcript;
pub mod wire;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
