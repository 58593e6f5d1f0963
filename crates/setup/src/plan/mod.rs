//! The changes of one `install` or `uninstall`: worked out and shown first, made afterwards.

mod receipt;

use crate::plugin::{Plugin, State};
use crate::registered::{Entry, Registered};
use crate::site::Site;
use bursar_config::document::{Document, input};
use bursar_config::{Assignment, ConfigError, Environment, with_settings};
use receipt::{Receipt, Undo};
use std::path::{Path, PathBuf};

pub struct Plan<'a> {
    environment: &'a Environment,
    pub changes: Vec<Change>,
    /// What is left as it is, and why.
    pub notes: Vec<String>,
    receipt: Receipt,
}

pub struct Change {
    pub file: PathBuf,
    /// For the user, each with `+` or `-` in front. They never hold a key, as lines of the file might.
    pub lines: Vec<String>,
    action: Action,
}

enum Action {
    Write(Plugin),
    Remove(Plugin),
    /// Without a text, the file is deleted.
    Edit(Document, Option<String>),
}

impl<'a> Plan<'a> {
    pub fn new(environment: &'a Environment) -> Result<Plan<'a>, ConfigError> {
        Ok(Plan { environment, changes: Vec::new(), notes: Vec::new(), receipt: Receipt::read(environment)? })
    }

    pub fn add_plugin(&mut self, site: Site) -> Result<(), ConfigError> {
        let plugin = Plugin::at(site, self.environment)?;
        let line = match (plugin.state(), Registered::at(site, self.environment)?.package_in) {
            (State::Foreign, _) => {
                return Err(ConfigError::new(plugin.entry().display(), "was not written by bursar", "move it away"));
            }
            (State::Absent, Some(file)) => {
                self.notes.push(format!("{site} already loads bursar's package, which {} lists.", file.display()));
                return Ok(());
            }
            (State::Current, _) => return Ok(()),
            (State::Absent, None) => format!("+ the plugin for {site}, with its sources in .bursar/ beside it"),
            (State::Stale, _) => format!("+ this binary's plugin for {site}, in place of the one there"),
        };
        self.changes.push(Change { file: plugin.entry(), lines: vec![line], action: Action::Write(plugin) });
        Ok(())
    }

    /// Adds settings to the user's `bursar.jsonc`.
    pub fn add_settings(&mut self, document: &Document, assignments: &[Assignment]) -> Result<(), ConfigError> {
        let after = with_settings(document, assignments)?;
        if !assignments.is_empty() && after != document.text {
            let line = |one: &Assignment| format!("+ {} = {}", one.setting.key, one.setting.shown(&one.value));
            self.receipt.undos.push(Undo::new(None, document, &after));
            self.edit(document, Some(after), assignments.iter().map(line).collect());
        }
        Ok(())
    }

    /// Takes entries out of a host's lists of plugins.
    pub(crate) fn unlist(&mut self, site: Site, document: &Document, entries: &[Entry]) -> Result<(), ConfigError> {
        let (tree, mut before) = (document.tree()?, document.clone());
        // One record for each, so that none holds the text between two entries.
        for entry in entries.iter().rev() {
            let list = tree.object_value_or_set().array_value_or_set(&entry.list);
            list.elements().into_iter().skip(entry.index).take(1).for_each(|element| element.remove());
            let after = tree.to_string();
            self.receipt.undos.push(Undo::new(Some((site, entry.clone())), &before, &after));
            self.edit(document, Some(after.clone()), vec![entry_line('-', entry)]);
            before.text = after;
        }
        Ok(())
    }

    /// Takes the plugin out of these hosts, and undoes what `install` changed for them.
    pub fn remove(&mut self, sites: &[Site]) -> Result<(), ConfigError> {
        let mut is_still_used = false;
        for site in Site::ALL {
            let plugin = Plugin::at(site, self.environment)?;
            // A host's broken config is no reason to keep the plugin in it.
            let package_in = Registered::at(site, self.environment).unwrap_or_default().package_in;
            let is_installed = matches!(plugin.state(), State::Current | State::Stale);
            is_still_used |= package_in.is_some() || (is_installed && !sites.contains(&site));
            if let Some(file) = package_in.filter(|_| sites.contains(&site)) {
                self.notes.push(format!("{} lists bursar's package; remove that with {site} itself.", file.display()));
            }
            if is_installed && sites.contains(&site) {
                let lines = vec![format!("- the plugin for {site}, and .bursar/ beside it")];
                self.changes.push(Change { file: plugin.entry(), lines, action: Action::Remove(plugin) });
            }
        }
        let is_due = |undo: &mut Undo| undo.unlisted.as_ref().map_or(!is_still_used, |(site, _)| sites.contains(site));
        let due: Vec<_> = self.receipt.undos.extract_if(.., is_due).collect();
        due.iter().rev().try_for_each(|undo| self.undo(undo))
    }

    pub fn apply(self) -> Result<(), ConfigError> {
        for change in &self.changes {
            if let Action::Edit(document, _) = &change.action {
                if Document::read(&document.path)?.text != document.text {
                    let remedy = "run the command again; nothing was changed";
                    return Err(ConfigError::new(document.path.display(), "has been edited meanwhile", remedy));
                }
                document.check_writable()?;
            }
        }
        // An entry is on record before it leaves a file, and until it is back.
        self.receipt.save_if_longer()?;
        for change in &self.changes {
            match &change.action {
                Action::Write(plugin) => plugin.write()?,
                Action::Remove(plugin) => plugin.remove()?,
                Action::Edit(document, Some(text)) => document.save(text)?,
                Action::Edit(document, None) => delete(&document.path)?,
            }
        }
        self.receipt.save_if_shorter()
    }

    /// Byte for byte if the file is as `install` left it. If not, entries go back and settings stay.
    fn undo(&mut self, undo: &Undo) -> Result<(), ConfigError> {
        let mut document = Document::read(&undo.file)?;
        let planned = self.changes.iter().find_map(|change| match &change.action {
            Action::Edit(_, text) if change.file == undo.file => Some(text.clone().unwrap_or_default()),
            _ => None,
        });
        let on_disk = document.clone();
        document.text = planned.unwrap_or(document.text);
        match (undo.text_before(&document.text), &undo.unlisted) {
            _ if !document.exists => {}
            (Some(text), None) => {
                let line = "- the settings that `bursar install` added".into();
                self.edit(&on_disk, undo.existed.then_some(text), vec![line]);
            }
            (None, None) => self.notes.push(format!("{} stays, since you have edited it.", undo.file.display())),
            (Some(text), Some((_, entry))) => self.edit(&on_disk, Some(text), vec![entry_line('+', entry)]),
            (None, Some((_, entry))) => {
                let tree = document.tree()?;
                let list = tree.object_value_or_set().array_value_or_set(&entry.list);
                let mut values = list.elements().into_iter().filter_map(|element| element.to_serde_value());
                if !values.any(|value| Entry { value, ..entry.clone() }.older_name() == entry.older_name()) {
                    list.insert(entry.index.min(list.elements().len()), input(&entry.value));
                    self.edit(&on_disk, Some(tree.to_string()), vec![entry_line('+', entry)]);
                }
            }
        }
        Ok(())
    }

    /// A later edit of a file builds on an earlier one, and replaces it.
    fn edit(&mut self, document: &Document, text: Option<String>, mut lines: Vec<String>) {
        let earlier = self.changes.extract_if(.., |change| change.file == document.path);
        lines.extend(earlier.flat_map(|change| change.lines));
        lines.dedup();
        self.changes.push(Change { file: document.path.clone(), lines, action: Action::Edit(document.clone(), text) });
    }
}

fn entry_line(sign: char, entry: &Entry) -> String {
    format!("{sign} {} in `{}`", entry.older_name().unwrap_or_default(), entry.list)
}

fn delete(file: &Path) -> Result<(), ConfigError> {
    let failed =
        |error| ConfigError::new(file.display(), format!("cannot be deleted: {error}"), "check its permissions");
    std::fs::remove_file(file).map_err(failed)
}
