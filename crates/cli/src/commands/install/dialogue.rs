//! The flags and questions that the set-up commands share.

use crate::output;
use anyhow::bail;
use bursar_setup::plan::Plan;
use bursar_setup::site::Site;
use std::fmt::Display;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Hosts {
    /// Only this host; may be repeated. OpenCode V1 and V2 share one plugin
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true)]
    named: Vec<HostName>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum HostName {
    Pi,
    #[value(alias = "opencode-v1", alias = "opencode-v2")]
    Opencode,
}

#[derive(clap::Args)]
pub struct Consent {
    /// Take the proposed answer to each question, and make the changes
    #[arg(short, long)]
    yes: bool,
    /// Show what `--yes` would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Hosts {
    pub fn are_named(&self) -> bool {
        !self.named.is_empty()
    }

    pub fn sites(&self) -> Vec<Site> {
        let is_named = |site: &Site| self.named.iter().any(|&name| Site::ALL[name as usize] == *site);
        Site::ALL.into_iter().filter(|site| !self.are_named() || is_named(site)).collect()
    }
}

impl Consent {
    /// Asks until `read` understands the answer, which it gets in lower case. An empty line means `proposed`.
    pub fn ask<T>(&self, question: &str, proposed: T, read: impl Fn(&str) -> Option<T>) -> anyhow::Result<T> {
        if self.yes || self.dry_run {
            return Ok(proposed);
        }
        loop {
            write!(io::stdout(), "{} ", output::printable(question))?;
            io::stdout().flush()?;
            let Some(line) = io::stdin().lines().next().transpose()? else {
                say("")?;
                bail!("there was no answer, so nothing was changed; `--yes` takes the proposed answers");
            };
            match line.trim().to_lowercase().as_str() {
                "" => return Ok(proposed),
                answer => match read(answer) {
                    Some(value) => return Ok(value),
                    None => say("That is none of the choices.")?,
                },
            }
        }
    }

    pub fn agrees(&self, question: &str, proposed: bool) -> anyhow::Result<bool> {
        self.ask(&format!("{question} [{}]", if proposed { "Y/n" } else { "y/N" }), proposed, |answer| match answer {
            "y" | "yes" => Some(true),
            "n" | "no" => Some(false),
            _ => None,
        })
    }

    /// Shows the plan and, if the user agrees, makes its changes.
    pub fn carry_out(&self, plan: Plan, afterwards: &str) -> anyhow::Result<()> {
        for change in &plan.changes {
            say(format_args!("\n{}\n  {}", change.file.display(), change.lines.join("\n  ")))?;
        }
        say("")?;
        plan.notes.iter().try_for_each(say)?;
        if plan.changes.is_empty() {
            return say("There is nothing to change.");
        }
        if self.dry_run || !self.agrees("Make these changes?", true)? {
            return say("Nothing was changed.");
        }
        plan.apply()?;
        say(format_args!("Done. {afterwards}"))
    }
}

/// A closed pipe must not pass for a finished install, as it does for a command that only reads.
pub fn say(text: impl Display) -> anyhow::Result<()> {
    let printed = output::print_lines([output::printable(&text.to_string())]);
    printed.map_err(|error| anyhow::anyhow!("standard output cannot be written: {error}"))
}
