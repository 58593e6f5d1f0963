//! opencode-jev-orchestrator: a config file, a key file and `.env`, always in `~/.config/opencode`.

use super::{Connection, Inherited, Key};
use crate::document::Document;
use crate::{ConfigError, Environment};
use bursar_protocol::config::Job;
use serde_json::{Value, json};
use std::path::Path;

pub(super) const NAME: &str = "opencode-jev-orchestrator";
const FILE: &str = "opencode-jev-orchestrator.json";
const KEY_FILE: &str = ".config/opencode/opencode-jev-orchestrator.key";
const ENV_FILE: &str = ".config/opencode/.env";
const KEY_NAMES: [&str; 3] = ["JEV_API_KEY", "JEV_KEY", "TYPESAFE_API_KEY"];

const RENAMED: [(&str, &str); 13] = [
    ("/enabled", "escalate.enabled"),
    ("/echoRouting", "notices"),
    ("/allowProjectModels", "allowProjectModels"),
    ("/routing/deadlineMs", "jev.deadlineMs"),
    ("/routing/maxRetries", "jev.retries"),
    ("/routing/minimumConfidence", "escalate.minConfidence"),
    ("/orchestration/parentTier", "escalate.parentTier"),
    ("/orchestration/escalateOn", "escalate.escalateOn"),
    ("/orchestration/maxConcurrentChildren", "escalate.maxConcurrentChildren"),
    ("/orchestration/childTimeoutMs", "escalate.childIdleSeconds"),
    ("/quota/cooldownHours", "escalate.quotaCooldownHours"),
    ("/history/enabled", "log.enabled"),
    ("/history/retainPrompt", "log.prompts"),
];

pub(super) fn of_user(inherited: &mut Inherited, environment: &Environment) -> Result<(), ConfigError> {
    let file = environment.home.join(".config/opencode").join(FILE);
    let settings = inherited.read(&file)?;
    carry_over(inherited, &settings, &file);
    if settings["tiers"].as_object().is_some_and(|tiers| !tiers.is_empty()) {
        carry_over(inherited, &default_tiers(), &file);
    }
    let key_file = Some(environment.home.join(KEY_FILE)).filter(|file| file.exists());
    inherited.files.extend(key_file.clone());
    // A key that lies about is no wish to use it; a file of this plugin's own is.
    if (key_file.is_some() || !settings.is_null())
        && let Some((secret, source)) = typesafe_key(environment)
    {
        let key = Some(if KEY_NAMES.contains(&&*source) { Key::Variable(source) } else { Key::Text(secret) });
        let connection = Connection { url: environment.var("TYPESAFE_BASE_URL"), model: None, key };
        inherited.connect(Job::Escalate, connection, &key_file.unwrap_or(file));
    }
    Ok(())
}

/// A key for TypeSafe and the name of its source, from wherever its SDK or this plugin looks.
pub fn typesafe_key(environment: &Environment) -> Option<(String, String)> {
    let text = |file| Document::read(&environment.home.join(file)).map(|document| document.text).unwrap_or_default();
    let in_key_file = || {
        let text = text(KEY_FILE);
        let mut lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
        let key = assigned_key(&text).map(|(_, key)| key).or(lines.find(|line| !line.is_empty()).map(String::from))?;
        Some((key, format!("~/{KEY_FILE}")))
    };
    let in_env_file = || assigned_key(&text(ENV_FILE)).map(|(name, key)| (key, format!("{name} in ~/{ENV_FILE}")));
    let in_variable = KEY_NAMES.iter().find_map(|&name| Some((environment.var(name)?.into(), name.into())));
    in_variable.or_else(in_key_file).or_else(in_env_file)
}

pub(super) fn of_project(inherited: &mut Inherited, folder: &Path) -> Result<(), ConfigError> {
    for file in [folder.join(FILE), folder.join(".opencode").join(FILE)] {
        let settings = inherited.read(&file)?;
        carry_over(inherited, &settings, &file);
    }
    Ok(())
}

fn carry_over(inherited: &mut Inherited, settings: &Value, file: &Path) {
    inherited.rename(settings, file, &RENAMED);
    for (tier, fields) in settings["tiers"].as_object().into_iter().flatten() {
        for (field, value) in fields.as_object().into_iter().flatten() {
            inherited.assign(&format!("tiers.{tier}.{field}"), value, file);
        }
    }
}

/// What that plugin merges a file's tiers with, less the model that trains on prompts: that one has to be asked for.
fn default_tiers() -> Value {
    let tier = |enabled: bool, models: &[&str], aliases: &[&str]| {
        let ids: Vec<_> = models.iter().map(|model| format!("opencode-go/{model}")).collect();
        json!({ "enabled": enabled, "model": ids[0], "fallbacks": ids[1..], "aliases": aliases })
    };
    json!({ "tiers": {
        "fast": tier(true, &["glm-5.3-flash", "mimo-v2.5"], &["flash"]),
        "balanced": tier(true, &["mimo-v2.5", "deepseek-v4.1-flash", "qwen3.7-plus"], &[]),
        "strong": tier(true, &["gpt-5.6-luna", "kimi-k2.7-code", "qwen3.7-plus"], &["luna"]),
        "long": tier(false, &["kimi-k3", "kimi-k2.7-code"], &["kimi", "k3"]),
    } })
}

/// The name and value of the key in text of the `.env` form.
fn assigned_key(text: &str) -> Option<(String, String)> {
    let variables: Vec<_> = dotenvy::from_read_iter(text.as_bytes()).flatten().collect();
    let value = |wanted: &&str| variables.iter().find(|(name, value)| name == wanted && !value.trim().is_empty());
    KEY_NAMES.iter().find_map(value).cloned()
}
