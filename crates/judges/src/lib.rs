//! The judges that answer the engine's questions.

pub mod embedded;
mod panel;
mod report;

pub use embedded::Embedded;
pub use panel::Panel;
pub use report::{Cost, Problem, Report};
