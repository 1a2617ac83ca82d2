//! Summaries of a list of measurements. Each is NaN for an empty one.

/// The least value that this share of the values do not exceed.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let rank = (values.len() as f64 * share).ceil() as usize;
    values.get(rank.max(1) - 1).copied().unwrap_or(f64::NAN)
}

pub(crate) fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantile_returns_input_value() {
        let values = (1..=20).rev().map(f64::from);
        assert_eq!([0.5, 0.95, 1.0].map(|share| quantile(values.clone(), share)), [10., 19., 20.]);
    }

    #[test]
    fn opposite_ratios_cancel() {
        assert!((geometric_mean(&[8.0, 0.125]) - 1.0).abs() < 1e-12);
    }
}
