//! Finds, layers, checks and edits the settings.

pub mod document;
mod edit;
mod environment;
mod error;
mod layer;
mod load;
pub mod older;
mod project;
pub mod setting;

pub use edit::{Saved, set, with_settings};
pub use environment::{Environment, Paths};
pub use error::ConfigError;
pub use layer::{Assignment, of_file as assignments};
pub use load::{Loaded, load, merged};
pub use project::Right;
