//! How many patches to lay, and how large.

/// One patch of cells that became a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Observed {
    pub(super) cells: u32,
    /// Whether it touched none of the target's older land.
    pub(super) is_outlying: bool,
}

/// The mean size of new patches rises with this power of the quantity of change, as the more there are, the more
/// of them run together. It lies between 0.2 and 0.35 in most periods of the Wuhan maps before 2010.
const MERGING: f64 = 0.3;

/// Patches that add up to `cells`, largest first, at even quantiles of those observed. Large ones are made
/// commoner or rarer to suit a simulation of `total` cells.
pub(super) fn draw(observed: &[Observed], cells: u64, total: u64) -> Vec<Observed> {
    let sizes: Vec<_> = observed
        .chunk_by(|a, b| a.cells == b.cells)
        .map(|run| (f64::from(run[0].cells), run.len() as f64))
        .collect();
    let moment = |power: f64| sizes.iter().map(|(size, count)| count * size.powf(power)).sum::<f64>();
    let mean = moment(1.0) / moment(0.0) * (total as f64 / moment(1.0)).powf(MERGING);
    let tilts = (-50..=50).map(|hundredths| f64::from(hundredths) / 100.0);
    let miss = |tilt: &f64| (moment(1.0 + tilt) / moment(*tilt) - mean).abs();
    let power = 1.0 + tilts.min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(0.0);
    let mut drawn = Vec::new();
    let mut due = 0.0;
    let mut placed = 0.0;
    let scale = cells as f64 / moment(power);
    for patch in observed.iter().rev() {
        due += f64::from(patch.cells).powf(power) * scale;
        while placed + f64::from(patch.cells) / 2.0 <= due && placed < cells as f64 {
            let size = f64::from(patch.cells).min(cells as f64 - placed);
            drawn.push(Observed { cells: size as u32, ..*patch });
            placed += size;
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_past_is_repeated_for_its_own_quantity_and_coarsened_for_more() {
        let past: Vec<_> = [(1, 600), (2, 200), (5, 80), (30, 20)]
            .into_iter()
            .flat_map(|(cells, count)| vec![Observed { cells, is_outlying: false }; count])
            .collect();
        assert!(draw(&past, 2000, 2000).iter().rev().eq(&past));
        let more = draw(&past, 8000, 8000);
        assert_eq!(more.iter().map(|patch| patch.cells).sum::<u32>(), 8000);
        assert!((more.len() as f64 / 900.0 / 4f64.powf(1.0 - MERGING) - 1.0).abs() < 0.02);
    }
}
