//! Thinking levels.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The four levels that bursar routes between. A model's own levels are mapped onto these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    #[default]
    Medium,
    High,
    Xhigh,
}

impl Level {
    pub const ALL: [Level; 4] = [Level::Low, Level::Medium, Level::High, Level::Xhigh];

    /// Where a host's name for a level falls among the four.
    pub fn from_host(name: &str) -> Option<Level> {
        match name {
            "off" | "none" | "minimal" | "low" => Some(Level::Low),
            "medium" => Some(Level::Medium),
            "high" => Some(Level::High),
            "xhigh" | "max" => Some(Level::Xhigh),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        ["low", "medium", "high", "xhigh"][self as usize]
    }

    pub fn up(self) -> Level {
        Level::ALL[(self as usize + 1).min(Level::Xhigh as usize)]
    }

    pub fn down(self) -> Level {
        Level::ALL[(self as usize).saturating_sub(1)]
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
