//! The `bursar` binary.

mod chosen_judge;
mod commands;
mod history;
mod models;
mod output;
mod period;
mod serve;
mod settings;
mod stored;
mod sweep;

use clap::Parser;
use std::process::ExitCode;

/// Spends a coding agent's money where it helps: escalates hard turns, sets old tool output aside and routes the
/// thinking level.
#[derive(Parser)]
#[command(name = "bursar", version)]
enum Command {
    Compact(commands::compact::Args),
    Judge(commands::judge::Args),
    Replay(commands::replay::Args),
    Report(commands::report::Args),
    Log(commands::log::Args),
    Recall(commands::recall::Args),
    Forget(commands::forget::Args),
    Install(commands::install::Args),
    Uninstall(commands::uninstall::Args),
    Doctor(commands::doctor::Args),
    Config(commands::config::Args),
    Completions(commands::completions::Args),
    Serve(serve::Args),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Compact(args) => commands::compact::run(&args),
        Command::Judge(args) => commands::judge::run(&args),
        Command::Replay(args) => commands::replay::run(&args),
        Command::Report(args) => commands::report::run(&args),
        Command::Log(args) => commands::log::run(&args),
        Command::Recall(args) => commands::recall::run(&args),
        Command::Forget(args) => commands::forget::run(&args),
        Command::Install(args) => commands::install::run(&args),
        Command::Uninstall(args) => commands::uninstall::run(&args),
        Command::Doctor(args) => commands::doctor::run(&args),
        Command::Config(args) => commands::config::run(&args),
        Command::Completions(args) => commands::completions::run(&args),
        Command::Serve(args) => serve::run(&args),
    };
    output::finish(result)
}
