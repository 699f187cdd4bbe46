//! The suitability map of a run.

use ca_core::{Cell, Constraints, Landscape, NODATA, Scope, row_major};
use ndarray::Array2;

use crate::Result;

/// The cells that have a suitability: in scope `Urban` those that may be built on, else all with data.
pub(crate) fn cells(start: &Landscape, scope: Scope, constraints: &Constraints) -> Result<Vec<Cell>> {
    Ok(match scope {
        Scope::Urban => {
            let no_demand = ca_core::Demand::UrbanGain(vec![0]);
            ca_core::Plan::new(start, &no_demand, &Constraints { zones: None, ..constraints.clone() })?
                .into_cells()
        }
        Scope::All => (0..)
            .zip(row_major(start.map()).iter())
            .filter(|(_, class)| **class != NODATA)
            .map(|(cell, _)| cell)
            .collect(),
    })
}

/// Multiplies every cell's odds by the one factor that makes the chances add up to `gain`. Order is kept.
pub(crate) fn match_to_gain(chances: &mut Array2<f32>, gain: u64) {
    // Cells of like chance are pooled by the top bits of the number.
    let mut pools = vec![(0.0f64, 0.0f64); 1 << 14];
    for &chance in chances.iter().filter(|chance| (0.0..=1.0).contains(*chance)) {
        let pool = &mut pools[(chance.abs().to_bits() >> 16) as usize];
        *pool = (pool.0 + 1.0, pool.1 + f64::from(chance));
    }
    pools.retain(|(cells, _)| *cells > 0.0);
    let scaled = |chance: f64, factor: f64| chance * factor / (chance * factor + 1.0 - chance);
    let (mut low, mut high) = (-12.0f64, 12.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        let expected: f64 = pools.iter().map(|(cells, sum)| cells * scaled(sum / cells, middle.exp())).sum();
        (low, high) = if expected < gain as f64 { (middle, high) } else { (low, middle) };
    }
    let factor = low.exp();
    chances.par_mapv_inplace(|chance| scaled(chance.into(), factor) as f32);
}

#[cfg(test)]
mod tests {
    #[test]
    fn chances_add_up_to_the_gain_with_their_odds_in_the_same_ratio() {
        let mut chances = ndarray::array![[0.1, 0.1, f32::NAN, 0.5, 0.5]];
        super::match_to_gain(&mut chances, 2);
        assert!(
            (chances[(0, 0)] - 0.25).abs() < 1e-5
                && (chances[(0, 3)] - 0.75).abs() < 1e-5
                && chances[(0, 2)].is_nan()
        );
    }
}
