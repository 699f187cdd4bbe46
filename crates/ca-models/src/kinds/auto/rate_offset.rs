//! The local rate offset: part of a district's unusual growth in a past period, as an offset to the trees' log odds.
//!
//! Such growth is often one decision, or one scene classified differently, and does not recur. Without the offset,
//! the trees would learn whatever sets that one district apart.

use super::features::growth_ratio;
use super::pooled::Period;
use crate::Result;
use crate::fitting::Fitting;
use ca_features::{Cover, FeatureMaps};

/// For each target and pooled sample, `share` times its district's growth ratio in its own period.
pub(super) fn offsets(
    fitting: &Fitting<'_>,
    periods: &[Period],
    targets: &[Cover],
    share: f32,
) -> Result<Vec<Vec<f32>>> {
    let features: Vec<_> = targets.iter().map(|&target| growth_ratio(target)).collect();
    let mut offsets = vec![Vec::new(); targets.len()];
    for Period { years: (start, end), samples, .. } in periods {
        if share == 0.0 {
            offsets.iter_mut().for_each(|offsets| offsets.extend(samples.cells.iter().map(|_| 0.0)));
            continue;
        }
        let afterwards = fitting.task.history().landscape(*end)?;
        let ratios = FeatureMaps::new(&afterwards, &features, end.abs_diff(*start))?.at(&samples.cells)?;
        for (offsets, ratios) in offsets.iter_mut().zip(ratios.columns()) {
            offsets.extend(ratios.iter().map(|ratio| share * ratio));
        }
    }
    Ok(offsets)
}

#[cfg(test)]
mod tests {
    use ca_core::{Class, Grid, History, Legend, Progress, Role, Scope, Stream, Task};
    use ndarray::Array2;

    use super::*;
    use crate::{Device, Sampling};

    #[test]
    fn only_the_district_that_grew_fast_has_a_positive_offset() {
        let built = |(row, col): (usize, usize)| {
            let probability = if (96..160).contains(&row) && (96..160).contains(&col) { 0.5 } else { 0.02 };
            u8::from(Stream::new(1, "building").uniform((row * 256 + col) as u64) < probability)
        };
        let legend =
            Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "town", Role::Urban)]).unwrap();
        let city = History::new(Grid::new(256, 256, 30.0, 30.0).unwrap(), legend)
            .with_map(2000, Array2::zeros((256, 256)));
        let city = city.unwrap().with_map(2010, Array2::from_shape_fn((256, 256), built)).unwrap();
        let task = Task::new(&city, 2010, 10, Scope::Urban, 1).unwrap();
        let device = Device::default();
        let fitting = Fitting::new(&task, &device, Progress::NONE);
        let periods =
            super::super::pooled::draw(&fitting, &Sampling::focused(2000), &[(2000, 2010)]).unwrap();
        let found = offsets(&fitting, &periods, &[Cover::Class(1)], 0.5).unwrap();
        // The map's rate is 0.05, and half of that is added to both sides of the ratio.
        let expected = |rate: f32| 0.5 * ((rate + 0.025) / 0.075).ln();
        for (&cell, offset) in periods[0].samples.cells.iter().zip(&found[0]) {
            match (cell / 256).abs_diff(128).max((cell % 256).abs_diff(128)) {
                ..8 => assert!((offset - expected(0.5)).abs() < 0.15, "{offset}"),
                88..100 => assert!((offset - expected(0.02)).abs() < 0.15, "{offset}"),
                _ => {}
            }
        }
    }
}
