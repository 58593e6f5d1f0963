//! The parts of slash commands that need files, the store or a judge.

use super::live::Live;
use bursar_engine::command::Errand;
use bursar_engine::ledger::Decision;
use bursar_report::Totals;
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
            Errand::Report => Totals::of(&self.ledger.spends()?, &self.ledger.last_decisions(u32::MAX)?).summary(),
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
