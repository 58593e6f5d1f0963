//! The judges that answer the engine's questions.

pub mod embedded;
mod panel;
mod problem;
mod ranking;
mod remote;
mod report;

pub use embedded::Embedded;
pub use panel::Panel;
pub use problem::{Fault, Problem};
pub use remote::{Host, locked};
pub use report::{Cost, Report};
