//! What a project's own file may change. It comes with a clone, so it may make bursar do less and never more.

use crate::Assignment;
use crate::setting::Setting;
use serde_json::Value;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Right {
    Any,
    /// A smaller number, `false` or a part of the user's list.
    Less,
    /// A larger number or `true`.
    More,
    /// Anything, if the user's config has `allowProjectModels`.
    Models,
    None,
}

impl Right {
    /// A setting that is not listed here is closed to projects.
    pub fn to(setting: &Setting) -> Right {
        match setting.key.as_str() {
            "compact.keep" | "compact.pin" | "think.maxStepsDown" | "think.stableSteps" | "think.pinSteps" => {
                Right::Any
            }
            "escalate.enabled"
            | "escalate.escalateOn"
            | "escalate.maxChildStarts"
            | "escalate.maxChildUsd"
            | "escalate.maxChildSteps"
            | "escalate.childIdleSeconds"
            | "escalate.maxConcurrentChildren"
            | "escalate.maxHandoverUsd"
            | "compact.enabled"
            | "compact.proactive"
            | "think.enabled"
            | "think.maxStepsUp"
            | "think.maxRaiseUsd"
            | "log.prompts" => Right::Less,
            "notices" | "shadow" | "escalate.repeatLimit" => Right::More,
            "escalate.parentTier" => Right::Models,
            key => match key.split('.').collect::<Vec<_>>()[..] {
                ["tiers", _, "enabled" | "model" | "fallbacks" | "aliases" | "variant"] => Right::Models,
                _ => Right::None,
            },
        }
    }
}

/// Where a project's files may be, outermost first: from the git root down, or the folder alone outside a repository.
pub(crate) fn folders(project_dir: &Path) -> Vec<&Path> {
    let depth = project_dir.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let mut folders: Vec<_> = project_dir.ancestors().take(depth + 1).collect();
    folders.reverse();
    folders
}

/// Why the assignment is ignored, given the user's own config.
pub(crate) fn refusal(assignment: &Assignment, users: &Value) -> Option<String> {
    let Assignment { setting, value, place } = assignment;
    let own = setting.value_in(users);
    let reason = match Right::to(setting) {
        _ if value == own => return None,
        Right::Any => return None,
        Right::Less if at_most(value, own) => return None,
        Right::More if at_most(own, value) => return None,
        Right::Models if users["allowProjectModels"] == true => return None,
        Right::Less | Right::More => format!("a project cannot go beyond your own {own}"),
        Right::Models => "a project chooses models only if your own config has `allowProjectModels`".into(),
        Right::None => "a project cannot set it".into(),
    };
    Some(format!("{place}: `{}` is ignored: {reason}; `bursar config set` changes your own config", setting.key))
}

fn at_most(value: &Value, limit: &Value) -> bool {
    match (value, limit) {
        (Value::Bool(value), Value::Bool(limit)) => value <= limit,
        (Value::Number(value), Value::Number(limit)) => value.as_f64() <= limit.as_f64(),
        (Value::Array(values), Value::Array(limit)) => values.iter().all(|value| limit.contains(value)),
        _ => value == limit,
    }
}
