//! Every decision that bursar makes. There is no I/O and no clock here: the same events give the same decisions.

pub mod archive;
pub mod call;
pub mod command;
pub mod compact;
mod context;
pub mod escalate;
pub mod hindsight;
pub mod item;
pub mod judge;
pub mod ledger;
mod meter;
pub mod price;
pub mod redact;
mod saving;
mod session;
pub mod shell;
mod sync;
mod task;
pub mod text;
mod think;
mod transcript;
pub mod trouble;
mod view;
pub mod wording;

pub use context::{Outcome, World};
pub use session::{Input, Saved, Session, Update};
