//! The parts of slash commands that need files, the store or a judge.

use super::live::Live;
use bursar_engine::command::Errand;
use bursar_engine::ledger::{Decision, Spend, Spender};
use bursar_engine::wording;
use jiff::Timestamp;
use jiff::tz::TimeZone;

impl Live<'_> {
    /// A failure is the user's answer too.
    pub fn run_errand(&mut self, errand: &Errand) -> String {
        self.try_errand(errand).unwrap_or_else(|error| format!("{error:#}"))
    }

    fn try_errand(&mut self, errand: &Errand) -> anyhow::Result<String> {
        Ok(match errand {
            Errand::Describe => self.describe(),
            Errand::Test => self.panel.test(),
            Errand::Report => report(&self.ledger.spends()?),
            Errand::Log => {
                let lines: Vec<String> = self.ledger.last_decisions(5)?.iter().map(log_line).collect();
                if lines.is_empty() { "No decision has been recorded.".into() } else { lines.join("\n") }
            }
            Errand::Set { key, value } => {
                let saved = bursar_config::set(self.environment, key, value)?;
                self.reload_settings()?;
                saved.to_string()
            }
        })
    }

    fn describe(&self) -> String {
        let paths = self.environment.paths();
        let files: Vec<String> = self.settings.files.iter().map(|file| file.display().to_string()).collect();
        let files = match files.is_empty() {
            true => format!("the defaults; there is no {}", paths.config_file.display()),
            false => files.join(", "),
        };
        format!("Judge: {}\nSettings: {files}\nLog and archive: {}", self.panel.describe(), paths.data_dir.display())
    }
}

fn log_line(decision: &Decision) -> String {
    let time = Timestamp::from_millisecond(decision.time).unwrap_or_default().to_zoned_datetime(TimeZone::system());
    format!("{} {}: {}, {}", time.strftime("%H:%M:%S"), decision.job, decision.action, decision.reason)
}

fn report(spends: &[Spend]) -> String {
    let line = |name: &str, spender: Option<Spender>| {
        let own = || spends.iter().filter(|spend| spender.is_none_or(|spender| spend.spender == spender));
        let tokens = own().fold(0u32, |sum, spend| sum.saturating_add(spend.usage.context() + spend.usage.output));
        let usd = own().filter_map(|spend| spend.usd).reduce(|a, b| a + b);
        let usd = usd.map_or(String::new(), |usd| format!("{}, ", wording::usd(usd)));
        format!("{name}: {usd}{} tokens in {} requests", wording::tokens(tokens), own().count())
    };
    let parts =
        [("Parent", Some(Spender::Parent)), ("Children", Some(Spender::Child)), ("Judge", Some(Spender::Judge))];
    parts.into_iter().chain([("Total", None)]).map(|(name, spender)| line(name, spender)).collect::<Vec<_>>().join("\n")
}
