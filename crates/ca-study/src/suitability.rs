//! Scaling probabilities to the demand.

use ndarray::Array2;

/// Multiplies every cell's odds by the one factor that makes the probabilities add up to `gain`. Order is kept.
pub(crate) fn match_to_gain(probabilities: &mut Array2<f32>, gain: u64) {
    // Cells of like probability are binned by the top bits of the number.
    let mut bins = vec![(0.0f64, 0.0f64); 1 << 14];
    for &probability in probabilities.iter().filter(|probability| (0.0..=1.0).contains(*probability)) {
        let bin = &mut bins[(probability.abs().to_bits() >> 16) as usize];
        *bin = (bin.0 + 1.0, bin.1 + f64::from(probability));
    }
    bins.retain(|(cells, _)| *cells > 0.0);
    let scaled =
        |probability: f64, factor: f64| probability * factor / (probability * factor + 1.0 - probability);
    let (mut low, mut high) = (-12.0f64, 12.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        let expected: f64 = bins.iter().map(|(cells, sum)| cells * scaled(sum / cells, middle.exp())).sum();
        (low, high) = if expected < gain as f64 { (middle, high) } else { (low, middle) };
    }
    let factor = low.exp();
    probabilities.par_mapv_inplace(|probability| scaled(probability.into(), factor) as f32);
}

#[cfg(test)]
mod tests {
    #[test]
    fn probabilities_add_up_to_the_gain_with_their_odds_in_the_same_ratio() {
        let mut probabilities = ndarray::array![[0.1, 0.1, f32::NAN, 0.5, 0.5]];
        super::match_to_gain(&mut probabilities, 2);
        assert!(
            (probabilities[(0, 0)] - 0.25).abs() < 1e-5
                && (probabilities[(0, 3)] - 0.75).abs() < 1e-5
                && probabilities[(0, 2)].is_nan()
        );
    }
}
