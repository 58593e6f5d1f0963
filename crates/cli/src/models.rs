//! `BURSAR_MODELS`: a directory of model files to use in place of the built-in ones.

use bursar_judges::Embedded;
use bursar_judges::embedded::models::ModelError;

pub fn embedded_judge() -> Result<Embedded, ModelError> {
    match std::env::var_os("BURSAR_MODELS").filter(|directory| !directory.is_empty()) {
        Some(directory) => Embedded::with_models(directory.as_ref()),
        None => Ok(Embedded::default()),
    }
}
