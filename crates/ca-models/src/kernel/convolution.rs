//! A convolution as matrix products, and its gradients.

use ca_features::vectorised;
use std::collections::HashMap;

use pulp::Arch;

use super::geometry::Batch;
use super::product::{Packed, Product, Run, Terms};
use super::{Footprint, Place, Shape, exp, sigmoid, tanh};
use crate::Activation;

/// Outputs whose gradients are worked on at once: few enough to stay in the nearest cache.
const CHUNK: usize = 240;

/// Outputs that all read the same runs of input, each from its own base.
struct Pass {
    bases: Vec<usize>,
    runs: Vec<Run>,
    /// The output pixel of the first base, and the pixels from each to the next.
    first: usize,
    step: usize,
}

/// A padded layer goes place by place across the batch, so that no time goes on multiplying the padding.
fn passes(from: Shape, footprint: &Footprint, places: Option<&[Place]>) -> Vec<Pass> {
    let runs = |place| runs(from.under(footprint, place), from.channels);
    if footprint.pad == 0 {
        let bases =
            from.corners(footprint, places).into_iter().map(|corner| corner * from.channels).collect();
        return vec![Pass { bases, runs: runs((0, 0)), first: 0, step: 1 }];
    }
    let Shape { rows, cols, .. } = from.after(footprint, None);
    let bases: Vec<_> = (0..from.count).map(|map| map * from.rows * from.cols * from.channels).collect();
    let pass = |first| Pass {
        bases: bases.clone(),
        runs: runs((first / cols, first % cols)),
        first,
        step: rows * cols,
    };
    (0..rows * cols).map(pass).collect()
}

/// Joins taps that lie side by side in memory.
pub(super) fn runs(pixels: impl Iterator<Item = Option<usize>>, channels: usize) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (tap, pixel) in pixels.enumerate() {
        let Some(pixel) = pixel else { continue };
        let input = pixel * channels;
        let weight = tap * channels;
        match runs.last_mut() {
            Some(last) if (last.input + last.length, last.weight + last.length) == (input, weight) => {
                last.length += channels
            }
            _ => runs.push(Run { input, weight, length: channels }),
        }
    }
    runs
}

pub(super) fn forward(
    maps: Batch<'_>,
    footprint: &Footprint,
    weights: &Packed,
    activation: Activation,
    places: Option<&[Place]>,
    values: &mut [f32],
) {
    let outputs = weights.outputs;
    let floor = if activation == Activation::Relu { 0.0 } else { f32::NEG_INFINITY };
    for Pass { bases, runs, first, step } in passes(maps.shape, footprint, places) {
        let terms = Terms::Runs(&runs);
        let output = &mut values[first * outputs..];
        let stride = step * outputs;
        Arch::new().dispatch(Product {
            weights,
            input: maps.values,
            bases: &bases,
            terms,
            floor,
            output,
            stride,
        });
    }
    if activation != Activation::Relu {
        activate(values, activation);
    }
}

pub(super) fn activate(values: &mut [f32], activation: Activation) {
    #[inline(always)]
    fn apply(values: &mut [f32], function: impl Fn(f32) -> f32) {
        for value in values {
            *value = function(*value);
        }
    }
    vectorised(
        #[inline(always)]
        || match activation {
            Activation::Linear => {}
            Activation::Relu => apply(values, |x| if x > 0.0 { x } else { 0.0 }),
            Activation::Sigmoid => apply(values, sigmoid),
            Activation::Tanh => apply(values, tanh),
            Activation::Exp => apply(values, exp),
        },
    );
}

/// The gradient of the sums before `activation`, from that of its `outputs`.
pub(super) fn activation_backward(activation: Activation, outputs: &[f32], gradient: &[f32]) -> Vec<f32> {
    let pairs = outputs.iter().zip(gradient);
    match activation {
        Activation::Linear => gradient.to_vec(),
        Activation::Relu => pairs.map(|(&y, &slope)| if y > 0.0 { slope } else { 0.0 }).collect(),
        Activation::Sigmoid => pairs.map(|(y, slope)| slope * y * (1.0 - y)).collect(),
        Activation::Tanh => pairs.map(|(y, slope)| slope * (1.0 - y * y)).collect(),
        Activation::Exp => pairs.map(|(y, slope)| slope * y).collect(),
    }
}

/// The gradient of the weights, from that of the sums `[pixels, outputs]`.
pub(super) fn weight_gradient(
    maps: Batch<'_>,
    footprint: &Footprint,
    sums: &[f32],
    outputs: usize,
) -> Vec<f32> {
    let mut total = vec![0.0; footprint.taps.len() * maps.shape.channels * outputs];
    let no_bias = vec![0.0; outputs];
    let mut part = Vec::new();
    for Pass { bases, runs, first, step } in passes(maps.shape, footprint, None) {
        let offsets: Vec<usize> = runs.iter().flat_map(|run| run.input..run.input + run.length).collect();
        part.resize(offsets.len() * outputs, 0.0);
        for (bases, done) in bases.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            let rows =
                (done..done + bases.len()).map(|row| &sums[(first + row * step) * outputs..][..outputs]);
            Packed::of_rows(&no_bias, rows).multiply(
                maps.values,
                &offsets,
                Terms::Scattered(bases),
                &mut part,
            );
            let mut left = &part[..];
            for run in &runs {
                add(&mut total[run.weight * outputs..][..run.length * outputs], left);
                left = &left[run.length * outputs..];
            }
        }
    }
    total
}

/// Adds to `total` the gradient of the input, which has the shape `from`, given that of the sums.
pub(super) fn input_gradient(
    from: Shape,
    footprint: &Footprint,
    weights: &[f32],
    sums: &[f32],
    outputs: usize,
    total: &mut [f32],
) {
    let mut transposed = HashMap::new();
    let mut part = Vec::new();
    let every_output = [Run { input: 0, weight: 0, length: outputs }];
    for Pass { bases, runs, first, step } in passes(from, footprint, None) {
        let rows: Vec<usize> = (0..bases.len()).map(|row| (first + row * step) * outputs).collect();
        for Run { input, weight, length } in runs {
            let packed = transposed.entry((weight, length)).or_insert_with(|| {
                let mut columns = vec![0.0; (outputs + 1) * length];
                for (row, weights) in weights[weight * outputs..].chunks(outputs).take(length).enumerate() {
                    columns[length + row..]
                        .iter_mut()
                        .step_by(length)
                        .zip(weights)
                        .for_each(|(to, &from)| *to = from);
                }
                Packed::of_rows(&columns[..length], columns[length..].chunks(length))
            });
            for (rows, bases) in rows.chunks(CHUNK).zip(bases.chunks(CHUNK)) {
                part.resize(rows.len() * length, 0.0);
                packed.multiply(sums, rows, Terms::Runs(&every_output), &mut part);
                part.chunks(length).zip(bases).for_each(|(part, base)| add(&mut total[base + input..], part));
            }
        }
    }
}

/// Adds as many values as both have.
#[inline(always)]
pub(super) fn add(total: &mut [f32], part: &[f32]) {
    total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
}
