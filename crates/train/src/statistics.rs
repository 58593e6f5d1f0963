//! Figures with bootstrap intervals.

use std::fmt;

const RESAMPLES: usize = 1000;

/// A figure and its 95% interval. The format's precision applies to all three.
pub struct Estimate {
    value: f64,
    low: f64,
    high: f64,
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.value.is_nan() {
            return f.write_str("too few");
        }
        let digits = f.precision().unwrap_or(2);
        write!(f, "{:.digits$} [{:.digits$}, {:.digits$}]", self.value, self.low, self.high)
    }
}

/// Resamples `units`, which should be independent: tasks or sessions rather than runs or turns.
pub fn bootstrap<T>(units: &[T], figure: impl Fn(&[&T]) -> f64) -> Estimate {
    let mut random = fastrand::Rng::with_seed(1);
    let mut resample = || units.iter().map(|_| &units[random.usize(..units.len())]).collect::<Vec<_>>();
    let mut figures: Vec<f64> = (0..RESAMPLES).map(|_| figure(&resample())).filter(|figure| !figure.is_nan()).collect();
    figures.sort_by(f64::total_cmp);
    let quantile = |share: f64| figures.get((figures.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN);
    Estimate { value: figure(&units.iter().collect::<Vec<_>>()), low: quantile(0.025), high: quantile(0.975) }
}

pub fn mean(values: impl IntoIterator<Item = impl Into<f64>>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value.into(), count + 1.0));
    sum / count
}

/// The chance that a positive case scores above a negative one.
pub fn auc(cases: impl IntoIterator<Item = (f32, bool)>) -> f64 {
    let mut cases: Vec<_> = cases.into_iter().collect();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut wins, mut negatives) = (0.0, 0.0);
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let positives = tied.iter().filter(|case| case.1).count() as f64;
        let others = tied.len() as f64 - positives;
        wins += positives * (negatives + others / 2.0);
        negatives += others;
    }
    wins / (negatives * (cases.len() as f64 - negatives))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auc_counts_a_tie_as_half_a_win() {
        assert_eq!(auc([(0.1, false), (0.5, false), (0.5, true), (0.9, true)]), 3.5 / 4.0);
    }

    #[test]
    fn the_interval_of_a_fair_coin_is_two_standard_errors_wide() {
        let tosses: Vec<bool> = (0..400).map(|toss| toss % 2 == 0).collect();
        let Estimate { value, low, high } = bootstrap(&tosses, |tosses| mean(tosses.iter().map(|&&heads| heads)));
        assert_eq!(value, 0.5);
        assert!((low - 0.451).abs() < 0.01 && (high - 0.549).abs() < 0.01, "{low} to {high}");
    }
}
