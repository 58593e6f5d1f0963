//! Figures as people read them.

use bursar_protocol::Millis;

pub fn tokens(count: u32) -> String {
    match count {
        0..1000 => count.to_string(),
        1000..1_000_000 => format!("{:.0}k", f64::from(count) / 1e3),
        _ => format!("{:.1}M", f64::from(count) / 1e6),
    }
}

pub fn usd(amount: f64) -> String {
    let sign = if amount < 0.0 { "-" } else { "" };
    let digits = if amount != 0.0 && amount.abs() < 0.01 { 4 } else { 2 };
    format!("{sign}${:.digits$}", amount.abs())
}

pub fn duration(millis: Millis) -> String {
    match (millis + 59_999) / 60_000 {
        minutes @ ..120 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{:.1} h", minutes as f64 / 60.0),
        minutes => format!("{:.1} days", minutes as f64 / 1440.0),
    }
}
