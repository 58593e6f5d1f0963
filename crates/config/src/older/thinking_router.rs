//! pi-thinking-router-jev: `~/.pi/thinking-router.json`.

use super::{Connection, Inherited, Key, in_own_unit, text};
use crate::{ConfigError, Environment};
use bursar_protocol::config::Job;
use rusqlite::OpenFlags;
use serde_json::{Value, json};

/// The second is from before the plugin was renamed.
const FILES: [&str; 2] = [".pi/thinking-router.json", ".pi/jev-router.json"];
/// The plugin saves its default with every change. It is too long to make a prompt wait.
const DEFAULT_TIMEOUT_MS: u32 = 20_000;

const CONNECTION: [(&str, &str); 4] =
    [("/timeoutMs", "jev.deadlineMs"), ("/endpoint", "jev.url"), ("/model", "jev.model"), ("/apiKey", "jev.apiKey")];
const RENAMED: [(&str, &str); 7] = [
    ("/enabled", "think.enabled"),
    ("/logEnabled", "log.enabled"),
    ("/minCallIntervalMs", "think.judgeIntervalSeconds"),
    ("/maxEscalationsPerTask", "think.maxStepsUp"),
    ("/maxDowngradesPerTask", "think.maxStepsDown"),
    ("/downgradeStableTurns", "think.stableSteps"),
    ("/pinTurns", "think.pinSteps"),
];

pub(super) fn of_user(inherited: &mut Inherited, environment: &Environment) -> Result<(), ConfigError> {
    let Some(file) = FILES.iter().map(|file| environment.home.join(file)).find(|file| file.exists()) else {
        return Ok(());
    };
    let settings = inherited.read(&file)?;
    inherited.rename(&settings, &file, &RENAMED);
    let url = environment.var("JEV_ENDPOINT").or(text(&settings["endpoint"]));
    let model = environment.var("JEV_MODEL").or(text(&settings["model"]));
    // That plugin asks Jev only when it has both.
    if url.is_none() || model.is_none() {
        return Ok(());
    }
    let key = text(&settings["apiKey"]).map(|key| Key::Text(key.into()));
    let key = key.or_else(|| Key::in_variables(environment, &["JEV_API_KEY"]));
    let key = match (key, text(&settings["providerId"])) {
        (None, Some(provider)) => Some(key_in_cc_switch(environment, provider).ok_or_else(|| {
            let problem = "cc-switch has no key under its `providerId`, so the embedded judge is used";
            ConfigError::new(file.display(), problem, "put the key in JEV_API_KEY")
        })?),
        (key, _) => key,
    };
    inherited.connect(Job::Think, Connection { url, model, key }, &file);
    if settings["timeoutMs"] != DEFAULT_TIMEOUT_MS {
        inherited.rename(&settings, &file, &CONNECTION[..1]);
    }
    Ok(())
}

/// What `/thinking-router set KEY VALUE` means, where the key, as `think.KEY`, is one of that plugin's.
pub(crate) fn set_command(key: &str, value: &str) -> Option<Vec<(&'static str, Value)>> {
    let name = key.strip_prefix("think.")?;
    let (_, own) = RENAMED.iter().chain(&CONNECTION).find(|(older, _)| older[1..].eq_ignore_ascii_case(name))?;
    let judge = (*own == "jev.url" && !matches!(value.trim(), "" | "null")).then(|| ("think.judge", json!("jev")));
    Some([(*own, in_own_unit(own, &json!(value)))].into_iter().chain(judge).collect())
}

/// The one key that the user has pointed the plugin to in the cc-switch tool's database.
fn key_in_cc_switch(environment: &Environment, provider: &str) -> Option<Key> {
    let file = environment.home.join(".cc-switch/cc-switch.db");
    let database = rusqlite::Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    let query = "SELECT settings_config ->> 'apiKey' AS key FROM providers WHERE id = ? AND key != ''";
    database.query_row(query, [provider], |row| row.get(0)).ok().map(Key::Text)
}
