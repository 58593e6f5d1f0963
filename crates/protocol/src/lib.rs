//! The types that cross a boundary. No logic lives here.

pub mod level;
pub mod model;
pub mod transcript;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
