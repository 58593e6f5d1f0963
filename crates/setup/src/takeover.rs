//! Moving from the older plugins: their settings come over, and their entries leave the hosts' lists.

use crate::plan::Plan;
use crate::registered::Registered;
use crate::site::Site;
use bursar_config::older::Inherited;
use bursar_config::{Assignment, ConfigError, Environment};
use std::path::PathBuf;

pub struct Takeover {
    /// The older plugins' settings that the user's own file leaves open.
    pub settings: Inherited,
    registered: Vec<(Site, Registered)>,
}

impl Takeover {
    /// `own` is what the user's file sets, if there is such a file.
    pub fn find(
        sites: &[Site],
        own: Option<&[Assignment]>,
        environment: &Environment,
    ) -> Result<Takeover, ConfigError> {
        let registered = sites.iter().map(|&site| Ok((site, Registered::at(site, environment)?)));
        let mut takeover =
            Takeover { settings: Inherited::default(), registered: registered.collect::<Result<_, _>>()? };
        // Otherwise the move is over, and what the user has taken out of their file since must stay out.
        if own.is_none() || !takeover.plugins().is_empty() {
            takeover.settings = Inherited::of_user(environment);
            let is_open = |older: &Assignment| !own.unwrap_or_default().iter().any(|own| topic(own) == topic(older));
            takeover.settings.assignments.retain(is_open);
        }
        Ok(takeover)
    }

    /// The names of the older plugins that the hosts' config files list.
    pub fn plugins(&self) -> Vec<&'static str> {
        let files = self.registered.iter().flat_map(|(_, registered)| &registered.older);
        files.flat_map(|(_, entries)| entries).filter_map(|entry| entry.older_name()).collect()
    }

    /// Older plugins that only moving their files switches off.
    pub fn loose_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.registered.iter().flat_map(|(_, registered)| &registered.older_files)
    }

    pub fn switch_off(&self, plan: &mut Plan) -> Result<(), ConfigError> {
        for (site, registered) in &self.registered {
            registered.older.iter().try_for_each(|(document, entries)| plan.unlist(*site, document, entries))?;
        }
        Ok(())
    }
}

/// Settings that only make sense together come from one source: a key must not meet someone else's address.
fn topic(assignment: &Assignment) -> &str {
    match assignment.setting.key.split('.').collect::<Vec<_>>()[..] {
        ["jev" | "local", ..] | [.., "judge"] => "judge",
        ["tiers", ..] => "tiers",
        _ => &assignment.setting.key,
    }
}
