//! Districts that changed far more, or less, than their neighbourhoods explain.
//!
//! Such a burst is often one decision, or one scene mapped differently, and does not come again. Trees that were
//! left to explain it would learn the look of that one district, so part of it is taken as given.

use ca_core::{Cover, FeatureMaps};

use super::features::momentum;
use super::pooled::Period;
use crate::Result;
use crate::fitting::Fitting;

/// For each target and pooled sample, the log odds that its district's pace in its own period accounts for.
pub(super) fn offsets(
    fitting: &Fitting<'_>,
    periods: &[Period],
    targets: &[Cover],
    share: f32,
) -> Result<Vec<Vec<f32>>> {
    let features: Vec<_> = targets.iter().map(|&target| momentum(target)).collect();
    let mut offsets = vec![Vec::new(); targets.len()];
    for Period { years: (start, end), samples, .. } in periods {
        let afterwards = fitting.task.history().landscape(*end)?;
        let paces = FeatureMaps::new(&afterwards, &features, end.abs_diff(*start))?.at(&samples.cells)?;
        for (offsets, paces) in offsets.iter_mut().zip(paces.columns()) {
            offsets.extend(paces.iter().map(|pace| share * pace));
        }
    }
    Ok(offsets)
}
