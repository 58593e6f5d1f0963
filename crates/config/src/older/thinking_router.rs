//! pi-thinking-router-jev: `~/.pi/thinking-router.json`.

use super::{Connection, Inherited, Key, text};
use crate::{ConfigError, Environment};
use bursar_protocol::config::Job;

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
    let file = environment.home.join(".pi/thinking-router.json");
    let settings = inherited.read(&file)?;
    inherited.rename(&settings, &file, &RENAMED);
    let url = environment.var("JEV_ENDPOINT").or(text(&settings["endpoint"]));
    let model = environment.var("JEV_MODEL").or(text(&settings["model"]));
    // That plugin asks Jev only when it has both.
    if settings.is_null() || url.is_none() || model.is_none() {
        return Ok(());
    }
    let key = text(&settings["apiKey"]).map(|key| Key::Text(key.into()));
    let key = key.or_else(|| Key::in_variables(environment, &["JEV_API_KEY"]));
    if key.is_none() && text(&settings["providerId"]).is_some() {
        let problem = "`providerId` names a key in cc-switch, which bursar does not read";
        return Err(ConfigError::new(file.display(), problem, "put the key in JEV_API_KEY"));
    }
    inherited.connect(Job::Think, Connection { url, model, key }, &file);
    inherited.rename(&settings, &file, &[("/timeoutMs", "jev.deadlineMs")]);
    Ok(())
}
