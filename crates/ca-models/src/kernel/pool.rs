//! Pooling, and its gradient.

use ca_features::vectorised;

use super::Footprint;
use super::geometry::Batch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pooling {
    Max,
    Mean,
}

/// Where each stretch of outputs starts in the input, where each tap lies from there, and a stretch's length.
/// At stride 1 a stretch is a whole row of outputs; else it is one pixel.
fn stretches(maps: &Batch<'_>, footprint: &Footprint) -> (Vec<usize>, Vec<usize>, usize) {
    let from = maps.shape;
    let pixels = if footprint.stride == 1 { footprint.output(from.cols) } else { 1 };
    let starts =
        from.corners(footprint, None).into_iter().step_by(pixels).map(|corner| corner * from.channels);
    let taps = from.under(footprint, (0, 0)).flatten().map(|tap| tap * from.channels);
    (starts.collect(), taps.collect(), pixels * from.channels)
}

pub(super) fn forward(maps: Batch<'_>, footprint: &Footprint, pooling: Pooling, values: &mut [f32]) {
    let (starts, taps, length) = stretches(&maps, footprint);
    let share = 1.0 / taps.len() as f32;
    values.fill(if pooling == Pooling::Max { f32::NEG_INFINITY } else { 0.0 });
    vectorised(
        #[inline(always)]
        || {
            for (values, start) in values.chunks_exact_mut(length).zip(&starts) {
                for tap in &taps {
                    let inputs = &maps.values[start + tap..][..length];
                    match pooling {
                        Pooling::Max => {
                            fold(values, inputs, |most, input| if input > most { input } else { most })
                        }
                        Pooling::Mean => fold(values, inputs, |mean, input| mean + input * share),
                    }
                }
            }
        },
    );
}

/// Adds to `total` the gradient of the input, given the `outputs` and their `gradient`. Of equal maxima, the first takes it.
pub(super) fn input_gradient(
    maps: Batch<'_>,
    footprint: &Footprint,
    pooling: Pooling,
    outputs: &[f32],
    gradient: &[f32],
    total: &mut [f32],
) {
    let (starts, taps, length) = stretches(&maps, footprint);
    let mut left = gradient.to_vec();
    let share = 1.0 / taps.len() as f32;
    vectorised(
        #[inline(always)]
        || {
            for ((left, outputs), start) in
                left.chunks_exact_mut(length).zip(outputs.chunks_exact(length)).zip(&starts)
            {
                for tap in &taps {
                    let total = &mut total[start + tap..][..length];
                    let inputs = &maps.values[start + tap..][..length];
                    match pooling {
                        Pooling::Max => pass_to_maxima(total, left, inputs, outputs),
                        Pooling::Mean => fold(total, left, |total, slope| total + slope * share),
                    }
                }
            }
        },
    );
}

// As functions of slices, these two are known not to alias, and so are vectorised.

#[inline(always)]
fn fold(values: &mut [f32], others: &[f32], combine: impl Fn(f32, f32) -> f32) {
    for (value, &other) in values.iter_mut().zip(others) {
        *value = combine(*value, other);
    }
}

#[inline(always)]
fn pass_to_maxima(total: &mut [f32], left: &mut [f32], inputs: &[f32], maxima: &[f32]) {
    for (((total, left), input), most) in total.iter_mut().zip(left).zip(inputs).zip(maxima) {
        let taken = if input == most { *left } else { 0.0 };
        (*total, *left) = (*total + taken, *left - taken);
    }
}
