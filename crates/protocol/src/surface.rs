//! The tools and slash commands that every adapter registers.

use serde::Serialize;
use serde_json::{Value, json};

pub const ESCALATE_TOOL: &str = "jev_escalate";
pub const PARALLEL_TOOL: &str = "jev_parallel";
pub const RECALL_TOOL: &str = "jev_recall";

#[derive(Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON Schema.
    pub parameters: Value,
}

#[derive(Serialize)]
pub struct SlashCommand {
    pub name: &'static str,
    pub description: &'static str,
    /// The `/bursar` arguments that it is short for; its own follow them.
    #[serde(skip)]
    pub stands_for: &'static str,
    /// First arguments to complete.
    pub completions: &'static [&'static str],
}

const fn short(name: &'static str, stands_for: &'static str, description: &'static str) -> SlashCommand {
    SlashCommand { name, description, stands_for, completions: &[] }
}

pub const COMMANDS: [SlashCommand; 9] = [
    SlashCommand {
        completions: &[
            "status",
            "explain",
            "on",
            "off",
            "quota",
            "exhausted",
            "reset",
            "report",
            "log",
            "test",
            "set",
            "help",
        ],
        ..short("bursar", "", "Show or change what bursar does in this session")
    },
    short("jev-status", "status", "Show the judge, the parent model, the tiers and the level"),
    short("jev-explain", "explain", "Explain bursar's latest decisions"),
    short("jev-on", "on escalate", "Switch escalation on for this session"),
    short("jev-off", "off escalate", "Switch escalation off for this session"),
    short("jev-quota", "quota", "List the models that are out of quota"),
    short("jev-exhausted", "exhausted", "Mark a tier or model as out of quota: <tier|provider/model> [hours]"),
    short("jev-reset", "reset", "Clear quota marks: [tier|provider/model]"),
    SlashCommand {
        completions: &["on", "off", "status", "test", "set", "log", "help"],
        ..short("thinking-router", "think", "Switch the routing of the thinking level on or off, or inspect it")
    },
];

pub fn tools() -> [Tool; 3] {
    let task = |description: &str| {
        let task = json!({ "type": "string", "description": description });
        json!({ "type": "object", "properties": { "task": task }, "required": ["task"] })
    };
    [
        Tool {
            name: ESCALATE_TOOL,
            description: "Hand a hard task to a stronger, costlier model, which sees this conversation, works with your \
                tools and reports back. Use it when you are stuck or the task needs deep reasoning.",
            parameters: task("What the stronger model should do"),
        },
        Tool {
            name: PARALLEL_TOOL,
            description: "Hand one independent, mechanical subtask to a cheap model, which sees this conversation and \
                reports back. Several calls in one message run at once: give them different files.",
            parameters: task("The subtask, complete in itself"),
        },
        Tool {
            name: RECALL_TOOL,
            description: "Read earlier tool output that was set aside, exactly as it was. Give the handle from the \
                output's [set aside: ...] marker, or a query to search all of it.",
            parameters: json!({
                "type": "object",
                "properties": {
                    "handle": { "type": "string", "description": "The 8 characters in the marker" },
                    "lines": { "type": "string", "description": "A range from a marker: 40-120" },
                    "query": { "type": "string", "description": "Words to search for, in place of a handle" },
                    "page": { "type": "integer", "description": "For long results; from 1" },
                },
            }),
        },
    ]
}
