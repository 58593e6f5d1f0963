//! Adds up what sessions cost and what bursar saved, for tables and for a page. Live and replayed sessions alike
//! are [`Account`]s.

mod account;
pub mod join;
pub mod page;
mod totals;

pub use account::{Account, day, drop_copies};
pub use totals::{Totals, count};
