//! What reaches the terminal: data on standard output, everything else on standard error.

use anyhow::{Context, ensure};
use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Page {
    /// Write one HTML page that needs no network, to FILE or else to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", conflicts_with = "json")]
    html: Option<PathBuf>,
}

impl Page {
    /// Returns whether a page was asked for.
    pub fn write(&self, render: impl FnOnce() -> String) -> anyhow::Result<bool> {
        let Some(file) = &self.html else { return Ok(false) };
        if file == Path::new("-") {
            print_lines([render()])?;
            return Ok(true);
        }
        // In `--html session.jsonl` the session would be taken for the page's name, and overwritten.
        let is_page =
            file.extension().is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
        ensure!(
            is_page,
            "`{}` does not end in `.html`; name the page after `--html`, or `-` for standard output",
            file.display()
        );
        std::fs::write(file, render()).with_context(|| format!("`{}` cannot be written", file.display()))?;
        print_lines([printable(&format!("Wrote {}", file.display()))])?;
        Ok(true)
    }
}

/// A check ran, and found this many faults.
#[derive(Debug, thiserror::Error)]
#[error("faults found: {0}")]
pub struct Faults(pub usize);

pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    lines.into_iter().try_for_each(|line| writeln!(out, "{line}"))?;
    out.flush()
}

pub fn warn(message: impl Display) {
    report("warning", message);
}

pub fn note(message: impl Display) {
    report("note", message);
}

pub fn left_out(problem: impl Display) {
    warn(format_args!("left out: {problem}"));
}

/// The exit code for a command's result. A reader that closed the pipe has what it wanted.
pub fn finish(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report("error", format_args!("{error:#}"));
    ExitCode::from(if error.is::<Faults>() { 1 } else { 2 })
}

/// A plain table; `numeric` lists the columns to align right.
pub fn table(header: &[&str], numeric: &[usize], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header.to_vec()).add_rows(rows);
    for (_, column) in table.column_iter_mut().enumerate().filter(|(at, _)| numeric.contains(at)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

/// Text from a session or a file with the characters that would steer a terminal made visible.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

fn report(kind: &str, message: impl Display) {
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(&message.to_string()));
}
