//! Linear classifiers for several labels.

use ndarray::{Array2, ArrayView2};

use crate::nn::Dense;
use crate::{Activation, Device};

/// One classifier for each label against the rest: `[inputs + 1, labels]`, with the intercepts last. Two labels need just one, and its negative.
pub(crate) fn one_against_rest<E>(
    labels: usize,
    mut fit: impl FnMut(u8) -> Result<Vec<f32>, E>,
) -> Result<Array2<f32>, E> {
    let mut fits =
        (usize::from(labels == 2)..labels).map(|label| fit(label as u8)).collect::<Result<Vec<_>, _>>()?;
    if labels == 2 {
        fits.insert(0, fits[0].iter().map(|coefficient| -coefficient).collect());
    }
    Ok(Array2::from_shape_fn((fits[0].len(), labels), |(input, label)| fits[label][input]))
}

/// The layer on `device` with these `coefficients`: `[inputs + 1, outputs]`, with the intercepts last.
pub(crate) fn layer(coefficients: ArrayView2<'_, f32>, activation: Activation, device: &Device) -> Dense {
    let (rows, outputs) = coefficients.dim();
    let mut weights: Vec<f32> = coefficients.iter().copied().collect();
    let bias = weights.split_off((rows - 1) * outputs);
    Dense::of(device.upload(weights, [rows - 1, outputs]), device.upload(bias, [outputs]), activation)
}
