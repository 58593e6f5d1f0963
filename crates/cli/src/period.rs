//! `--since`, `--until` and `--timezone`.

use anyhow::{Context, ensure};
use bursar_protocol::Millis;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use std::ops::Range;

#[derive(clap::Args)]
pub struct Period {
    /// The first day, such as 2027-01-31 or 20270131
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// The last day, which is included
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// Where days begin and end, such as UTC or Europe/Berlin [default: the system's zone]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    timezone: Option<TimeZone>,
}

impl Period {
    pub fn zone(&self) -> TimeZone {
        self.timezone.clone().unwrap_or_else(TimeZone::system)
    }

    pub fn range(&self) -> anyhow::Result<Range<Millis>> {
        let start = |day: Date| day.to_zoned_datetime(self.zone()).map(|start| start.timestamp().as_millisecond());
        let since = self.since.map(start).transpose().context("`--since` is out of range")?;
        let until = self.until.map(|day| start(day.tomorrow()?)).transpose().context("`--until` is out of range")?;
        let range = since.unwrap_or(Millis::MIN)..until.unwrap_or(Millis::MAX);
        ensure!(!range.is_empty(), "`--since` is after `--until`; swap them");
        Ok(range)
    }

    pub fn show(&self, time: Millis) -> String {
        let time = Timestamp::from_millisecond(time).unwrap_or_default();
        time.display_with_offset(self.zone().to_offset(time)).to_string()
    }
}
