use crate::{output, settings};
use bursar_config::Environment;
use bursar_config::setting::Setting;
use serde_json::{Map, Value, json};
use std::io::Read;

/// Show or change the settings
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the settings that apply in this folder, and where each was written. Keys are never shown
    Get {
        /// A setting such as `compact.keep`, or a section such as `tiers`
        key: Option<String>,
        /// Write one JSON object, by dotted key
        #[arg(long)]
        json: bool,
    },
    /// Save one setting in your own file, keeping its comments and layout
    Set {
        /// A setting such as `compact.keep`
        key: String,
        /// A list has commas between its items; `null` clears an optional setting; `-` reads standard input
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Show the path of your own file
    Path,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let text = match &args.action {
        Action::Get { key, json } => get(key.as_deref(), *json)?,
        Action::Set { key, value } => set(key, value)?,
        Action::Path => Environment::of_process()?.paths().config_file.display().to_string(),
    };
    Ok(output::print_lines([output::printable(&text)])?)
}

fn get(key: Option<&str>, as_json: bool) -> anyhow::Result<String> {
    let mut chosen: Vec<_> = key.map_or_else(|| Setting::all().iter().collect(), |key| Setting::under(key).collect());
    if let Some(key) = key.filter(|_| chosen.is_empty()) {
        chosen.push(Setting::named(key)?);
    }
    let loaded = settings::load()?;
    let config = json!(loaded.config);
    let value = |setting: &Setting| setting.shown(setting.value_in(&config));
    Ok(match chosen[..] {
        _ if as_json => {
            let values: Map<String, Value> = chosen.iter().map(|&one| (one.key.clone(), value(one))).collect();
            json!({ "schemaVersion": 1, "settings": values }).to_string()
        }
        [one] => value(one).as_str().map_or_else(|| value(one).to_string(), String::from),
        _ => {
            let origin = |setting: &Setting| loaded.origins.get(&*setting.key).map_or("default", String::as_str).into();
            let rows = chosen.iter().map(|&one| vec![one.key.clone(), value(one).to_string(), origin(one)]);
            output::table(&["Setting", "Value", "From"], &[], rows)
        }
    })
}

fn set(key: &str, value: &str) -> anyhow::Result<String> {
    let value = if value == "-" { std::io::read_to_string(std::io::stdin().take(1 << 16))? } else { value.into() };
    let saved = bursar_config::set(&Environment::of_process()?, key, &value)?;
    match settings::load() {
        Err(error) => output::warn(error),
        Ok(loaded) => {
            let stronger = |origin: &&String| !origin.starts_with(&*saved.file.to_string_lossy());
            if let Some(origin) = loaded.origins.get(&*saved.assignments[0].setting.key).filter(stronger) {
                output::warn(format_args!("{origin} overrides it here"));
            }
        }
    }
    Ok(saved.to_string())
}
