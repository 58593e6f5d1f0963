//! A corpus: folders of `.jsonl.xz` files, one file for each source.

use anyhow::{Context, ensure};
use bursar_history::input::{Input, Line};
use serde::de::DeserializeOwned;
use std::fs;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Corpus {
    /// The folder that holds `transcripts`, `failures` and `routing`
    #[arg(value_name = "CORPUS")]
    root: PathBuf,
    /// Leave out the sources whose names start with one of these
    #[arg(long, global = true, value_name = "SOURCES", value_delimiter = ',')]
    leave_out: Vec<String>,
}

pub struct Source {
    pub name: String,
    path: PathBuf,
}

impl Corpus {
    /// The sources in one folder that are not left out, by name.
    pub fn sources(&self, folder: &str) -> anyhow::Result<Vec<Source>> {
        let folder = self.root.join(folder);
        let mut sources = Vec::new();
        for entry in fs::read_dir(&folder).with_context(|| format!("{} cannot be read", folder.display()))? {
            let path = entry?.path();
            if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl.xz"))
                && !self.leave_out.iter().any(|start| name.starts_with(start))
            {
                sources.push(Source { name: name.into(), path });
            }
        }
        ensure!(!sources.is_empty(), "{} has no `.jsonl.xz` file to train on", folder.display());
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(sources)
    }
}

impl Source {
    pub fn records<T: DeserializeOwned>(&self) -> anyhow::Result<Vec<T>> {
        Ok(Input::open(&self.path)?.records()?.iter().map(Line::parse).collect::<Result<_, _>>()?)
    }

    /// Transcripts that share their authors or their tasks form one fold, and are left out together.
    pub fn fold(&self) -> &str {
        match self.name.as_str() {
            "git-sync" => "entire-cli",
            name if name.starts_with("swe-") => "swe",
            name => name,
        }
    }
}
