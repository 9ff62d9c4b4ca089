//! Speeds across processes. They are averaged as logarithms, since what matters is their ratios.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, Median, Statistics};

pub const CONFIDENCE: f64 = 0.95;
/// From half the figure to twice the figure.
const WIDEST_INTERVAL: f64 = 2.0;

/// A positive figure, and the range that holds its true value.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Estimate {
    pub value: f64,
    /// `None` with a single process.
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    fn from_logarithm(mean: f64, variance: f64, freedom: f64, confidence: f64) -> Estimate {
        let margin = match StudentsT::new(0.0, 1.0, freedom) {
            _ if variance == 0.0 => Some(0.0),
            Ok(t) if variance.is_finite() => Some(t.inverse_cdf(0.5 + confidence / 2.0) * variance.sqrt()),
            _ => None,
        };
        Estimate { value: mean.exp(), interval: margin.map(|margin| ((mean - margin).exp(), (mean + margin).exp())) }
    }

    /// The interval, unless it is too wide to mean anything.
    pub fn useful_interval(self) -> Option<(f64, f64)> {
        self.interval.filter(|&(_, high)| high <= self.value * WIDEST_INTERVAL)
    }

    /// For a ratio: whether it may well be 1.
    pub fn is_within_noise(self) -> bool {
        self.interval.is_some_and(|(low, high)| (low..=high).contains(&1.0))
    }
}

/// The mean of the logarithms, the variance of that mean, and its degrees of freedom.
fn moments(speeds: &[f64]) -> (f64, f64, f64) {
    let (logarithms, count) = (speeds.iter().map(|speed| speed.ln()).collect::<Vec<_>>(), speeds.len() as f64);
    ((&logarithms).mean(), logarithms.variance() / count, count - 1.0)
}

pub fn mean(speeds: &[f64]) -> Estimate {
    let (mean, variance, freedom) = moments(speeds);
    Estimate::from_logarithm(mean, variance, freedom, CONFIDENCE)
}

/// Welch's interval, which lets the two sides differ in spread.
pub fn ratio(speeds: &[f64], reference: &[f64], confidence: f64) -> Estimate {
    let (ours, theirs) = (moments(speeds), moments(reference));
    let variance = ours.1 + theirs.1;
    let freedom = variance.powi(2) / (ours.1.powi(2) / ours.2 + theirs.1.powi(2) / theirs.2);
    Estimate::from_logarithm(ours.0 - theirs.0, variance, freedom, confidence)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values: Vec<_> = values.into_iter().collect();
    (!values.is_empty()).then(|| Data::new(values).median())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        // The logarithms are 1, 2 and 3, and t is 4.3027 for two degrees of freedom.
        let (low, high) = mean(&[1.0, 2.0, 3.0].map(f64::exp)).interval.unwrap();
        let margin = 4.3027 / 3f64.sqrt();
        assert!((low.ln() - (2.0 - margin)).abs() < 1e-3 && (high.ln() - (2.0 + margin)).abs() < 1e-3);
    }

    #[test]
    fn one_process_has_no_interval() {
        assert!(mean(&[5.0]).interval.is_none());
        assert!(ratio(&[5.0], &[4.0, 4.1], CONFIDENCE).interval.is_none());
    }

    #[test]
    fn a_difference_inside_the_spread_is_noise() {
        assert!(ratio(&[100.0, 110.0, 90.0], &[104.0, 95.0, 113.0], CONFIDENCE).is_within_noise());
        assert!(!ratio(&[100.0, 101.0, 99.0], &[104.0, 105.0, 106.0], CONFIDENCE).is_within_noise());
    }
}
