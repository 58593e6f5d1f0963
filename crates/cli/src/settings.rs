//! The settings as a command sees them.

use crate::output;
use anyhow::Context;
use bursar_config::{Environment, Loaded};

/// Those of the working folder, with their warnings shown.
pub fn load() -> anyhow::Result<Loaded> {
    let folder = std::env::current_dir().context("the working folder cannot be read")?;
    let loaded = bursar_config::load(&Environment::of_process()?, &folder)?;
    loaded.warnings.iter().for_each(output::warn);
    Ok(loaded)
}
