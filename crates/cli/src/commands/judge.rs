use crate::output;
use bursar_engine::judge::{FailureQuestion, Judge, TaskQuestion};
use bursar_history::input::{Input, Line};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Ask a judge about prompts or tool results: JSON lines in, one out for each
#[derive(clap::Args)]
pub struct Args {
    question: Question,
    /// JSON lines; may be `-` or end in `.xz`
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Question {
    /// Reads {id, text}; says hard, easy or unsure
    Difficulty,
    /// Reads {id, output, command?, exit_code?}; says reasoning, environment or none
    Failure,
}

#[derive(Deserialize)]
struct Prompt {
    id: Value,
    text: String,
}

#[derive(Deserialize)]
struct ToolResult {
    id: Value,
    output: String,
    command: Option<String>,
    exit_code: Option<i64>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let judge = crate::models::embedded_judge()?;
    let mut input = Input::open(&args.file)?;
    let lines = input.records()?;
    input.warnings.iter().for_each(output::warn);
    let answers = match args.question {
        Question::Difficulty => answer_each(&lines, |prompt| difficulty(&judge, prompt))?,
        Question::Failure => answer_each(&lines, |result| failure(&judge, result))?,
    };
    Ok(output::print_lines(answers)?)
}

/// Reads every line before it asks about any, so that a broken file costs no judge call.
fn answer_each<T: serde::de::DeserializeOwned>(
    lines: &[Line],
    ask: impl Fn(T) -> anyhow::Result<Value>,
) -> anyhow::Result<Vec<Value>> {
    lines.iter().map(Line::parse).collect::<Result<Vec<T>, _>>()?.into_iter().map(ask).collect()
}

fn difficulty(judge: &dyn Judge, Prompt { id, text }: Prompt) -> anyhow::Result<Value> {
    let answer = judge.task(&TaskQuestion { prompt: &text, history: &[], previous: None })?.value;
    let probabilities = json!({ "hard": rounded(answer.hard), "easy": rounded(1.0 - answer.hard) });
    Ok(json!({
        "id": id,
        "verdict": answer.verdict,
        "probabilities": probabilities,
        "level": answer.level,
        "kind": answer.kind,
        "long": answer.long,
        "complaint": answer.complaint,
    }))
}

fn failure(judge: &dyn Judge, result: ToolResult) -> anyhow::Result<Value> {
    let ToolResult { id, output, command, exit_code } = result;
    let question = FailureQuestion { output: &output, command: command.as_deref(), exit_code, is_error: None };
    let answer = judge.failure(&question)?.value;
    let probabilities = json!({
        "reasoning": rounded(answer.reasoning),
        "environment": rounded(answer.environment),
        "none": rounded(answer.none),
    });
    Ok(json!({ "id": id, "verdict": answer.class(), "probabilities": probabilities }))
}

fn rounded(probability: f32) -> f64 {
    (f64::from(probability) * 1e6).round() / 1e6
}
