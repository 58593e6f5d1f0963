//! The folders that hosts load plugins from. OpenCode V1 and V2 share theirs, and one plugin serves both.

use bursar_config::Environment;
use bursar_config::older::{OPENCODE_FILES, OPENCODE_LISTS, opencode_folder};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    Pi,
    Opencode,
}

impl Site {
    pub const ALL: [Site; 2] = [Site::Pi, Site::Opencode];

    pub fn name(self) -> &'static str {
        ["pi", "opencode"][self as usize]
    }

    /// The folder of the user's settings for the host.
    pub fn folder(self, environment: &Environment) -> PathBuf {
        match (self, environment.var("PI_CODING_AGENT_DIR")) {
            (Site::Opencode, _) => opencode_folder(environment),
            (Site::Pi, named) => {
                let named = named.unwrap_or("~/.pi/agent");
                named.strip_prefix("~/").map_or(named.into(), |rest| environment.home.join(rest))
            }
        }
    }

    /// The host loads each file here by itself, so no file of the user's has to name bursar.
    pub(crate) fn plugin_folder(self, environment: &Environment) -> PathBuf {
        self.folder(environment).join(["extensions", "plugins"][self as usize])
    }

    pub(crate) fn config_files(self, environment: &Environment) -> Vec<PathBuf> {
        let names: &[&str] = if self == Site::Pi { &["settings.json"] } else { &OPENCODE_FILES };
        names.iter().map(|name| self.folder(environment).join(name)).collect()
    }

    /// The keys under which those files list plugins.
    pub(crate) fn lists(self) -> [&'static str; 2] {
        [["packages", "extensions"], OPENCODE_LISTS][self as usize]
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["Pi", "OpenCode"][*self as usize])
    }
}
