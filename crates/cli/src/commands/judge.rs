use crate::{chosen_judge, output};
use bursar_engine::judge::{Answer, FailureQuestion, Judge, TaskQuestion};
use bursar_history::input::{Input, Line};
use bursar_judges::Panel;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Ask a judge about prompts or tool results: JSON lines in, one out for each
#[derive(clap::Args)]
pub struct Args {
    question: Question,
    #[command(flatten)]
    judge: chosen_judge::Flag,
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
    #[serde(default, deserialize_with = "bursar_protocol::transcript::whole")]
    exit_code: Option<i64>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let panel = args.judge.panel(&crate::settings::load()?.config)?;
    let mut input = Input::open(&args.file)?;
    let lines = input.records()?;
    input.warnings.iter().for_each(output::warn);
    match args.question {
        Question::Difficulty => answer_each(&panel, &lines, difficulty),
        Question::Failure => answer_each(&panel, &lines, failure),
    }
}

/// Reads every line before it asks about any, so that a broken file costs no judge call.
fn answer_each<T: serde::de::DeserializeOwned + Send>(
    panel: &Panel,
    lines: &[Line],
    ask: fn(&dyn Judge, T) -> anyhow::Result<Value>,
) -> anyhow::Result<()> {
    let records = lines.iter().map(Line::parse).collect::<Result<Vec<T>, _>>()?;
    let (answers, ending) = chosen_judge::ask_each(panel, records, |record| ask(panel, record));
    output::print_lines(answers)?;
    ending
}

fn difficulty(judge: &dyn Judge, Prompt { id, text }: Prompt) -> anyhow::Result<Value> {
    let Answer { value: answer, by } = judge.task(&TaskQuestion { prompt: &text, history: &[], previous: None })?;
    let probabilities = json!({ "hard": rounded(answer.hard), "easy": rounded(1.0 - answer.hard) });
    Ok(json!({
        "id": id,
        "verdict": answer.verdict,
        "probabilities": probabilities,
        "level": answer.level,
        "kind": answer.kind,
        "long": answer.long,
        "complaint": answer.complaint,
        "judge": by,
    }))
}

fn failure(judge: &dyn Judge, result: ToolResult) -> anyhow::Result<Value> {
    let ToolResult { id, output, command, exit_code } = result;
    let question = FailureQuestion { output: &output, command: command.as_deref(), exit_code, is_error: None };
    let Answer { value: answer, by } = judge.failure(&question)?;
    let probabilities = json!({
        "reasoning": rounded(answer.reasoning),
        "environment": rounded(answer.environment),
        "none": rounded(answer.none),
    });
    Ok(json!({ "id": id, "verdict": answer.class(), "probabilities": probabilities, "judge": by }))
}

fn rounded(probability: f32) -> f64 {
    (f64::from(probability) * 1e6).round() / 1e6
}
