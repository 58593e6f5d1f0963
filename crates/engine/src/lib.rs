//! Every decision that bursar makes. There is no I/O and no clock here: the same events give the same decisions.

pub mod archive;
pub mod call;
pub mod compact;
pub mod item;
pub mod judge;
pub mod ledger;
pub mod text;
