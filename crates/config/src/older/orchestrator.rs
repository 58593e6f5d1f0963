//! opencode-jev-orchestrator: a config file, a key file and `.env`, always in `~/.config/opencode`.

use super::{Connection, Inherited, Key};
use crate::document::Document;
use crate::{ConfigError, Environment};
use bursar_protocol::config::Job;
use serde_json::{Value, json};
use std::path::Path;

pub(super) const NAME: &str = "opencode-jev-orchestrator";
const FILE: &str = "opencode-jev-orchestrator.json";
const KEY_NAMES: [&str; 3] = ["JEV_API_KEY", "JEV_KEY", "TYPESAFE_API_KEY"];

const RENAMED: [(&str, &str); 12] = [
    ("/enabled", "escalate.enabled"),
    ("/echoRouting", "notices"),
    ("/allowProjectModels", "allowProjectModels"),
    ("/routing/deadlineMs", "jev.deadlineMs"),
    ("/routing/maxRetries", "jev.retries"),
    ("/orchestration/parentTier", "escalate.parentTier"),
    ("/orchestration/escalateOn", "escalate.escalateOn"),
    ("/orchestration/maxConcurrentChildren", "escalate.maxConcurrentChildren"),
    ("/orchestration/childTimeoutMs", "escalate.childIdleSeconds"),
    ("/quota/cooldownHours", "escalate.quotaCooldownHours"),
    ("/history/enabled", "log.enabled"),
    ("/history/retainPrompt", "log.prompts"),
];

pub(super) fn of_user(inherited: &mut Inherited, environment: &Environment) -> Result<(), ConfigError> {
    let folder = environment.home.join(".config/opencode");
    let file = folder.join(FILE);
    let settings = inherited.read(&file)?;
    carry_over(inherited, &settings, &file);
    if settings["tiers"].as_object().is_some_and(|tiers| !tiers.is_empty()) {
        carry_over(inherited, &default_tiers(), &file);
    }
    let key_file = Document::read(&file.with_extension("key"))?;
    if settings.is_null() && !key_file.exists {
        return Ok(());
    }
    inherited.files.extend(key_file.exists.then(|| key_file.path.clone()));
    let dotenv = Document::read(&folder.join(".env"))?;
    let lines = || key_file.text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let key = Key::in_variables(environment, &KEY_NAMES)
        .or_else(|| assigned_key(&key_file.text))
        .or_else(|| lines().next().map(|key| Key::Text(key.into())))
        .or_else(|| assigned_key(&dotenv.text));
    if key.is_some() {
        let connection = Connection { url: environment.var("TYPESAFE_BASE_URL"), model: None, key };
        inherited.connect(Job::Escalate, connection, if key_file.exists { &key_file.path } else { &file });
    }
    Ok(())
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

/// The key in text of the `.env` form.
fn assigned_key(text: &str) -> Option<Key> {
    let variables: Vec<_> = dotenvy::from_read_iter(text.as_bytes()).flatten().collect();
    let value = |wanted: &&str| variables.iter().find(|(name, value)| name == wanted && !value.is_empty());
    KEY_NAMES.iter().find_map(value).map(|(_, key)| Key::Text(key.clone()))
}
