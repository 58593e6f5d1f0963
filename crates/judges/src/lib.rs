//! The judges that answer the engine's questions.

pub mod embedded;

pub use embedded::Embedded;
