//! Where the hosts keep the user's sessions.

use bursar_config::Environment;
use bursar_config::document::Document;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Pi's session files and OpenCode's databases, each once.
pub fn files(environment: &Environment) -> Vec<PathBuf> {
    let sessions = pi_folders(environment).into_iter().filter_map(|folder| folder.canonicalize().ok());
    let sessions = sessions.flat_map(|folder| bursar_history::pi::session_files(&folder));
    let databases = opencode_databases(environment).into_iter().filter_map(|file| file.canonicalize().ok());
    sessions.chain(databases).collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn is_database(file: &Path) -> bool {
    file.extension().is_none_or(|extension| extension != "jsonl") && file.is_file() && {
        let mut start = [0; 16];
        let read = std::fs::File::open(file).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start));
        read.is_ok() && &start == b"SQLite format 3\0"
    }
}

fn pi_folders(environment: &Environment) -> Vec<PathBuf> {
    let path = |text: &str| Path::new(text).strip_prefix("~").map_or(text.into(), |rest| environment.home.join(rest));
    let agent = environment.var("PI_CODING_AGENT_DIR").map_or_else(|| environment.home.join(".pi/agent"), path);
    let settings =
        Document::read(&agent.join("settings.json")).and_then(|document| document.value()).unwrap_or_default();
    let chosen = [environment.var("PI_CODING_AGENT_SESSION_DIR"), settings["sessionDir"].as_str()];
    chosen.into_iter().flatten().filter(|text| !text.is_empty()).map(path).chain([agent.join("sessions")]).collect()
}

/// Each release channel has its own.
pub fn opencode_databases(environment: &Environment) -> Vec<PathBuf> {
    let folder = environment.folder("XDG_DATA_HOME", ".local/share").join("opencode");
    let names =
        folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let names = names.filter(|name| name.starts_with("opencode") && name.ends_with(".db"));
    names.chain(environment.var("OPENCODE_DB").map(String::from)).map(|name| folder.join(name)).collect()
}
