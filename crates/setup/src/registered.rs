//! The plugins that a user has given a host.

use crate::site::Site;
use bursar_config::document::Document;
use bursar_config::{ConfigError, Environment, older};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

/// One item of a list of plugins in a host's config file.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub list: String,
    pub index: usize,
    pub value: Value,
}

#[derive(Default)]
pub(crate) struct Registered {
    /// The config files that list older plugins, with those entries.
    pub older: Vec<(Document, Vec<Entry>)>,
    /// Older plugins that lie in a folder which the host loads by itself.
    pub older_files: Vec<PathBuf>,
    /// The config file that lists bursar's npm package.
    pub package_in: Option<PathBuf>,
}

impl Entry {
    pub fn older_name(&self) -> Option<&'static str> {
        older::named_by(self.spec()?)
    }

    /// Both hosts take a leading `-`, and Pi also `!`, to switch a plugin off.
    fn spec(&self) -> Option<&str> {
        older::entry_parts(&self.value).map(|(spec, _)| spec).filter(|spec| !spec.starts_with(['-', '!']))
    }

    fn is_bursar(&self) -> bool {
        let Some(spec) = self.spec() else { return false };
        let last = spec.trim_end_matches(['/', '\\']).rsplit(['/', '\\', ':']).next().unwrap_or(spec);
        let is_tarball = last.starts_with("bursar-") && last.ends_with(".tgz");
        is_tarball || last.split('@').next() == Some("bursar")
    }
}

impl Registered {
    pub fn at(site: Site, environment: &Environment) -> Result<Registered, ConfigError> {
        let mut registered = Registered::default();
        for file in site.config_files(environment) {
            let document = Document::read(&file)?;
            let config = document.value()?;
            let mut entries = Vec::new();
            for list in site.lists() {
                let values = config[list].as_array().into_iter().flatten().cloned().enumerate();
                entries.extend(values.map(|(index, value)| Entry { list: list.into(), index, value }));
            }
            if entries.iter().any(Entry::is_bursar) {
                registered.package_in = Some(file);
            }
            entries.retain(|entry| entry.older_name().is_some());
            if !entries.is_empty() {
                registered.older.push((document, entries));
            }
        }
        let folders = [site.plugin_folder(environment), site.folder(environment).join("plugin")];
        let files = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let files = files.filter(|file| older::named_by(&file.file_name().to_string_lossy()).is_some());
        registered.older_files = files.map(|file| file.path()).collect();
        Ok(registered)
    }
}
