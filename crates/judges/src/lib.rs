//! The judges that answer the engine's questions.

mod embedded;

pub use embedded::Embedded;
