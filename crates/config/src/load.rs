use crate::document::Document;
use crate::older::Inherited;
use crate::{Assignment, ConfigError, Environment, layer, project};
use bursar_protocol::config::Config;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub config: Config,
    /// Whole sentences, each to be shown once.
    pub warnings: Vec<String>,
    /// The files that were read, weakest first.
    pub files: Vec<PathBuf>,
    /// Where each setting that is not a default was written.
    pub origins: BTreeMap<&'static str, String>,
}

/// Defaults, then the user's file, the project's files and `BURSAR_*` variables, merged by key. Where the user or a
/// project has no file, those of the older plugins stand in. It writes nothing.
pub fn load(environment: &Environment, project_dir: &Path) -> Result<Loaded, ConfigError> {
    let mut loaded = Loaded::default();
    let user_file = environment.paths().config_file;
    let user = loaded.read(&user_file, || Inherited::of_user(environment))?;
    let variables = layer::of_variables(environment, &mut loaded.warnings)?;
    let mut project = Vec::new();
    for folder in project::folders(project_dir) {
        let file = folder.join(crate::environment::FILE_NAME);
        if file != user_file {
            project.extend(loaded.read(&file, || Inherited::of_project(folder))?);
        }
    }
    if !project.is_empty() {
        let users = json!(merged(user.iter().chain(&variables))?);
        project
            .retain(|assignment| project::refusal(assignment, &users).map(|why| loaded.warnings.push(why)).is_none());
    }
    let all = || user.iter().chain(&project).chain(&variables);
    loaded.config = merged(all())?;
    loaded.origins = all().map(|assignment| (assignment.setting.key.as_str(), assignment.place.clone())).collect();
    Ok(loaded)
}

impl Loaded {
    fn read(&mut self, path: &Path, older: impl FnOnce() -> Inherited) -> Result<Vec<Assignment>, ConfigError> {
        let document = Document::read(path)?;
        if document.exists {
            self.files.push(path.into());
            return layer::of_file(&document, &mut self.warnings);
        }
        let misnamed = path.with_extension("json");
        if misnamed.exists() {
            self.warnings.push(format!("{} is not read; rename it to `bursar.jsonc`", misnamed.display()));
        }
        let Inherited { assignments, files, notes } = older();
        if !assignments.is_empty() {
            let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
            let jev =
                if assignments.iter().any(|assignment| assignment.value == "jev") { ", Jev included," } else { "" };
            let (names, path) = (names.join(", "), path.display());
            self.warnings.push(format!("The older plugins' settings{jev} apply until {path} exists: {names}"));
        }
        self.files.extend(files);
        self.warnings.extend(notes);
        Ok(assignments)
    }
}

/// The defaults with these assignments made; a later one wins.
pub fn merged<'a>(assignments: impl IntoIterator<Item = &'a Assignment>) -> Result<Config, ConfigError> {
    let mut config: Value = json!({});
    assignments.into_iter().for_each(|assignment| assignment.setting.put(&mut config, assignment.value.clone()));
    serde_json::from_value(config).map_err(|error| ConfigError::new("the settings", error, "run `bursar doctor`"))
}
