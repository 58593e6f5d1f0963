//! The adapter as it lies in a host's plugin folder: `bursar.ts`, and its sources in `.bursar/` beside it.

use crate::site::Site;
use bursar_config::document::Document;
use bursar_config::{ConfigError, Environment};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::{fs, io};

const SOURCES: &[Source] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
const HEADER: &str = "// Written by `bursar install`; `bursar uninstall` removes it.";
const SOURCE_FOLDER: &str = ".bursar";
/// With these OpenCode V2 takes the sources' folder for a plugin of its terminal UI, which a single file cannot be.
const TOASTS: [(&str, &str); 2] = [
    ("package.json", "{ \"name\": \"bursar-toasts\", \"type\": \"module\" }\n"),
    ("tui.ts", "export { default } from \"./opencode-v2/tui.ts\";\n"),
];

struct Source {
    package: &'static str,
    name: &'static str,
    text: &'static str,
}

pub struct Plugin {
    pub site: Site,
    folder: PathBuf,
    binary: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Absent,
    /// Someone else's file has the name.
    Foreign,
    /// It came from another binary, or has been changed.
    Stale,
    Current,
}

impl Plugin {
    /// The plugin that starts this very binary.
    pub fn at(site: Site, environment: &Environment) -> Result<Plugin, ConfigError> {
        let own = std::env::current_exe().and_then(fs::canonicalize);
        let own = own.map_err(|error| ConfigError::new("bursar's own path", error, "start it by its full path"))?;
        // A package manager's link stays valid after an upgrade, where its target does not.
        let link = crate::host::on_path("bursar", environment).find(|path| path.canonicalize().is_ok_and(|p| p == own));
        Ok(Plugin { site, folder: site.plugin_folder(environment), binary: link.unwrap_or(own) })
    }

    pub fn entry(&self) -> PathBuf {
        self.folder.join("bursar.ts")
    }

    pub fn state(&self) -> State {
        let holds = |path: &Path, text: &str| fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
        let sources = self.folder.join(SOURCE_FOLDER);
        match Document::read(&self.entry()) {
            Ok(entry) if !entry.exists => State::Absent,
            Ok(entry) if entry.text.starts_with(HEADER) => {
                let is_same = self.files().all(|(name, text)| holds(&sources.join(name), &text));
                if is_same && entry.text == self.entry_text() { State::Current } else { State::Stale }
            }
            _ => State::Foreign,
        }
    }

    /// The entry comes last, so that a host never finds it without its sources.
    pub(crate) fn write(&self) -> Result<(), ConfigError> {
        self.unpack().map_err(|error| self.unwritable(&error))?;
        Document::read(&self.entry())?.save(&self.entry_text())
    }

    pub(crate) fn remove(&self) -> Result<(), ConfigError> {
        let removed = fs::remove_file(self.entry()).and_then(|()| remove_folder(&self.folder.join(SOURCE_FOLDER)));
        removed.map_err(|error| self.unwritable(&error))
    }

    fn unpack(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let staged = tempfile::Builder::new().prefix(SOURCE_FOLDER).tempdir_in(&self.folder)?;
        let (new, old) = (staged.path().join("new"), staged.path().join("old"));
        for (name, text) in self.files() {
            fs::create_dir_all(new.join(&name).with_file_name(""))?;
            fs::write(new.join(name), text)?;
        }
        let target = self.folder.join(SOURCE_FOLDER);
        if target.exists() {
            fs::rename(&target, old)?;
        }
        fs::rename(new, target)
    }

    fn entry_text(&self) -> String {
        format!("{HEADER}\nexport {{ default }} from \"./{SOURCE_FOLDER}/bursar/{}.ts\";\n", self.site.name())
    }

    /// The sources that this host needs, with the workspace's package names turned into relative paths.
    fn files(&self) -> impl Iterator<Item = (String, String)> {
        let site = self.site.name();
        let is_needed = move |source: &&Source| match source.package {
            "bursar" => source.name.starts_with(site),
            package => package == "client" || package.starts_with(site),
        };
        let toasts = TOASTS.iter().filter(|_| self.site == Site::Opencode);
        let sources = SOURCES.iter().filter(is_needed).map(|source| {
            let path = format!("{}/{}", source.package, source.name);
            if path == "client/binary.ts" {
                // A host started from a desktop may not have the user's PATH.
                return (path, format!("export const BINARY = {};\n", json!(self.binary.to_string_lossy())));
            }
            let up = "../".repeat(path.matches('/').count());
            let mut parts = source.text.split("from \"@bursar/");
            let start = parts.next().unwrap_or_default().to_owned();
            (path, parts.fold(start, |text, part| format!("{text}from \"{up}{}", part.replacen('"', "/index.ts\"", 1))))
        });
        sources.chain(toasts.map(|&(name, text)| (name.into(), text.into())))
    }

    fn unwritable(&self, error: &io::Error) -> ConfigError {
        let problem = format!("cannot be changed: {error}");
        ConfigError::new(self.folder.display(), problem, "check its permissions and the free space")
    }
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
