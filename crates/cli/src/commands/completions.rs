use crate::output;
use clap::CommandFactory;

/// Write a shell's completion script
#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Command::command(), "bursar", &mut script);
    Ok(output::print_lines([String::from_utf8_lossy(&script).trim_end()])?)
}
