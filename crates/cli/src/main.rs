//! The `bursar` binary.

mod chosen_judge;
mod commands;
mod models;
mod output;
mod serve;
mod settings;

use clap::Parser;
use std::process::ExitCode;

/// Spends a coding agent's money where it helps: escalates hard turns, sets old tool output aside and routes the
/// thinking level.
#[derive(Parser)]
#[command(name = "bursar", version)]
enum Command {
    Compact(commands::compact::Args),
    Judge(commands::judge::Args),
    Config(commands::config::Args),
    Completions(commands::completions::Args),
    Serve(serve::Args),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Compact(args) => commands::compact::run(&args),
        Command::Judge(args) => commands::judge::run(&args),
        Command::Config(args) => commands::config::run(&args),
        Command::Completions(args) => commands::completions::run(&args),
        Command::Serve(args) => serve::run(&args),
    };
    output::finish(result)
}
