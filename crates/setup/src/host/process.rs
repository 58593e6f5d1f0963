//! Runs a host under a deadline, in an empty folder so that no project's code runs with it.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// A first start may install packages.
pub(super) const DEADLINE: Duration = Duration::from_secs(60);
const TIME_TO_EXIT: Duration = Duration::from_secs(3);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// Ends the process when dropped.
pub(super) struct Running {
    pub child: Child,
    _folder: TempDir,
}

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Running> {
        let folder = tempfile::tempdir()?;
        let child = command.current_dir(&folder).env("PWD", folder.path()).stderr(Stdio::null()).spawn()?;
        Ok(Running { child, _folder: folder })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        if !matches!(self.child.wait_timeout(TIME_TO_EXIT), Ok(Some(_))) {
            // Failing means that it has ended by itself.
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}

/// What the program writes for this input. Its error stream may quote a config file with keys, so it is left out.
pub(super) fn output(program: &Path, args: &[&str], input: &str) -> Result<String, String> {
    run(program, args, input).map_err(|error| format!("`{} {}` {error}", program.display(), args.join(" ")))
}

fn run(program: &Path, args: &[&str], input: &str) -> io::Result<String> {
    // Files, unlike pipes, neither fill up nor stay open in the host's own children.
    let (mut stdin, mut stdout) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut running = Running::start(Command::new(program).args(args).stdin(stdin).stdout(File::try_clone(&stdout)?))?;
    match running.child.wait_timeout(DEADLINE)? {
        None => Err(io::Error::other(format!("gave no answer in {} s", DEADLINE.as_secs()))),
        Some(status) if !status.success() => Err(io::Error::other(format!("failed ({status})"))),
        Some(_) => stdout.rewind().and_then(|()| io::read_to_string(stdout.take(MAX_OUTPUT_BYTES))),
    }
}
