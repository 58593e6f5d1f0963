use crate::output;
use crate::stored::Stored;
use anyhow::{Context, anyhow, ensure};
use bursar_engine::compact::recall;
use bursar_engine::text::one_line;
use bursar_store::Found;
use serde_json::json;
use std::io::{self, IsTerminal, Write};

/// Print tool output that was set aside, or search it
#[derive(clap::Args)]
pub struct Args {
    /// The handle in a `[set aside: …]` marker
    #[arg(required_unless_present = "search", conflicts_with = "search")]
    handle: Option<String>,
    /// A range such as 40-120
    #[arg(long, value_name = "RANGE", conflicts_with = "search", value_parser = range)]
    lines: Option<String>,
    /// Find the originals that hold all of these words, in any letter case, newest first
    #[arg(long, value_name = "WORDS", num_args = 1..)]
    search: Vec<String>,
    /// The most originals to find
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Only what this session can recall: its id, or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Write JSON lines
    #[arg(long)]
    json: bool,
}

fn range(text: &str) -> Result<String, &'static str> {
    let (first, last) = text.trim().split_once('-').unwrap_or((text.trim(), ""));
    let valid = first.parse::<usize>().is_ok() && (last.is_empty() || last.parse::<usize>().is_ok());
    valid.then(|| text.trim().to_owned()).ok_or("write it as `40-120`, `40-` or `40`")
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let stored = Stored::open()?;
    let session = args.session.as_deref().map(|id| stored.session(id)).transpose()?;
    let store = stored.store.context("nothing has been set aside yet")?;
    let Some(handle) = &args.handle else {
        let words: Vec<String> = args.search.join(" ").to_lowercase().split_whitespace().map(String::from).collect();
        ensure!(!words.is_empty(), "give `--search` a word to look for");
        let found = store.search(session.as_deref(), &words, 0, args.limit)?;
        if found.is_empty() {
            output::warn("nothing that was set aside holds all of those words");
        }
        return Ok(output::print_lines(found.iter().map(|found| hit(found, &words, args.json)))?);
    };
    let original = store.original(session.as_deref(), &handle.trim().to_lowercase())?;
    let original = original.with_context(|| format!("nothing was set aside as `{handle}`; try `--search`"))?;
    let text = recall::lines(&original.text, args.lines.as_deref().unwrap_or("")).map_err(|error| anyhow!(error))?;
    if args.json {
        output::print_lines([json!({ "handle": original.handle, "title": original.title, "text": text })])?;
    } else if io::stdout().is_terminal() {
        output::print_lines(text.lines().map(output::printable))?;
    } else {
        io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())?;
    }
    Ok(())
}

fn hit(Found { session, original }: &Found, words: &[String], json: bool) -> String {
    let excerpt = recall::hit(original, words);
    match json {
        true => json!({ "session": session, "handle": original.handle, "title": original.title, "excerpt": excerpt })
            .to_string(),
        false => output::printable(&format!("session {}\n{excerpt}\n", one_line(session, 80))),
    }
}
