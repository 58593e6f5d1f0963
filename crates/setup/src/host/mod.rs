//! The hosts on this machine, and what they say about themselves when they are started.

mod opencode_v1;
mod opencode_v2;
mod pi;
mod process;

use crate::site::Site;
use bursar_config::Environment;
use bursar_protocol::model::{Model, Price};
use bursar_protocol::surface::COMMANDS;
use bursar_protocol::wire::Format;
use serde_json::Value;
use std::fmt;
use std::path::PathBuf;

/// A host that has this command has run the plugin.
const OWN_COMMAND: &str = COMMANDS[0].name;

#[derive(Clone)]
pub struct Host {
    pub format: Format,
    pub program: PathBuf,
    pub version: [u32; 3],
}

/// The hosts' answers also hold keys, so only these fields leave this module.
#[derive(Default)]
pub struct Survey {
    /// Those that the user can reach, with id and prices.
    pub models: Vec<Model>,
    /// What a new session starts on, where the host says.
    pub default_model: Option<String>,
    pub has_plugin: bool,
}

/// The first program of each kind on the PATH. Both OpenCodes call themselves `opencode`.
pub fn find(sites: &[Site], environment: &Environment) -> Vec<Host> {
    let mut programs: Vec<(Site, PathBuf)> = Vec::new();
    for (site, name) in [(Site::Pi, "pi"), (Site::Opencode, "opencode"), (Site::Opencode, "opencode2")] {
        for program in on_path(name, environment).filter(|_| sites.contains(&site)) {
            if !programs.iter().any(|(_, known)| known.canonicalize().ok() == program.canonicalize().ok()) {
                programs.push((site, program));
            }
        }
    }
    let mut hosts: Vec<_> = at_once(&programs, Host::identify).into_iter().flatten().collect();
    hosts.sort_by_key(|host| host.format as u8);
    hosts.dedup_by_key(|host| host.format);
    hosts
}

/// Each host's answer, or why there is none. No model is asked anything.
pub fn survey(hosts: &[Host], environment: &Environment) -> Vec<Result<Survey, String>> {
    // The two OpenCodes share a database, so they take turns.
    let by_site: Vec<_> = hosts.chunk_by(|one, other| one.site() == other.site()).collect();
    let ask = |host: &Host| match host.format {
        Format::Pi => pi::survey(&host.program),
        Format::OpencodeV1 => opencode_v1::survey(&host.program, environment),
        Format::OpencodeV2 => opencode_v2::survey(&host.program),
    };
    at_once(&by_site, |hosts| hosts.iter().map(ask).collect::<Vec<_>>()).into_iter().flatten().collect()
}

/// OpenCode's own installer uses `~/.opencode/bin`, which reaches the PATH only in a new shell.
pub(crate) fn on_path(name: &str, environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let folders = std::env::split_paths(environment.var("PATH").unwrap_or_default());
    let folders = folders.filter(|folder| folder.is_absolute()).chain([environment.home.join(".opencode/bin")]);
    let found = which::which_in_global(name.to_owned(), std::env::join_paths(folders).ok());
    found.map(Iterator::collect::<Vec<_>>).unwrap_or_default().into_iter()
}

impl Host {
    pub fn site(&self) -> Site {
        if self.format == Format::Pi { Site::Pi } else { Site::Opencode }
    }

    /// The oldest version that the host suite has run on.
    pub fn tested_version(&self) -> [u32; 3] {
        [[1, 11, 0], [1, 19, 5], [2, 2, 5]][self.format as usize]
    }

    /// Another program of the same name answers with other words, and is left alone.
    fn identify((site, program): &(Site, PathBuf)) -> Option<Host> {
        let answer = process::output(program, &["--version"], "").ok()?;
        let mut numbers = answer.trim().trim_start_matches("opencode v").split(['.', '-', '+']).map(str::parse);
        let version = [numbers.next()?.ok()?, numbers.next()?.ok()?, numbers.next()?.ok()?];
        let format = match site {
            Site::Pi => Format::Pi,
            Site::Opencode if answer.starts_with("opencode v") => Format::OpencodeV2,
            Site::Opencode => Format::OpencodeV1,
        };
        Some(Host { format, program: program.clone(), version })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.version;
        write!(f, "{} {major}.{minor}.{patch}", self.site())
    }
}

fn at_once<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// A catalogue entry of any of the hosts.
fn model(entry: &Value) -> Option<Model> {
    let provider = entry["providerID"].as_str().or(entry["provider"].as_str())?;
    let cost = entry["cost"].get(0).unwrap_or(&entry["cost"]);
    let [input, output] = ["input", "output"].map(|part| cost[part].as_f64().unwrap_or_default());
    let id = format!("{provider}/{}", entry["id"].as_str()?);
    Some(Model { id, price: Price { input, output, ..Price::default() }, ..Model::default() })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
