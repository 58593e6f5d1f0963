use super::{OWN_COMMAND, Survey, items, model, process};
use serde_json::{Value, json};
use std::path::Path;

const QUESTIONS: [&str; 3] = ["get_available_models", "get_state", "get_commands"];

pub(super) fn survey(program: &Path) -> Result<Survey, String> {
    let input = QUESTIONS.map(|question| format!("{}\n", json!({ "type": question }))).concat();
    let output = process::output(program, &["--mode", "rpc", "--no-session"], &input)?;
    let lines: Vec<Value> = output.lines().flat_map(serde_json::from_str).collect();
    let [models, state, commands] = QUESTIONS.map(|question| {
        let answer = lines.iter().find(|line| line["command"] == question && line["success"] == true);
        answer.map(|line| &line["data"]).ok_or(format!("`{} --mode rpc` did not answer {question}", program.display()))
    });
    Ok(Survey {
        models: items(&models?["models"]).filter_map(model).collect(),
        default_model: model(&state?["model"]).map(|model| model.id),
        has_plugin: items(&commands?["commands"]).any(|command| command["name"] == OWN_COMMAND),
    })
}
