//! Linear classifiers for several labels.

use crate::net::Dense;

/// One classifier for each label against the rest, as a layer. Two labels need just one, and its negative.
pub(crate) fn one_against_rest<E>(
    labels: usize,
    mut fit: impl FnMut(u8) -> Result<Vec<f32>, E>,
) -> Result<Dense, E> {
    let mut fits =
        (usize::from(labels == 2)..labels).map(|label| fit(label as u8)).collect::<Result<Vec<_>, _>>()?;
    if labels == 2 {
        fits.insert(0, fits[0].iter().map(|coefficient| -coefficient).collect());
    }
    let mut weights: Vec<f32> =
        (0..fits[0].len()).flat_map(|input| fits.iter().map(move |fit| fit[input])).collect();
    let bias = weights.split_off(weights.len() - labels);
    Ok(Dense { weights, bias })
}
