//! A convolution as matrix products, and its gradients.

use std::collections::HashMap;

use ca_features::{update, vectorised};
use pulp::Arch;

use super::geometry::Batch;
use super::lanes::add_rows;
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
    let mut slopes = gradient.to_vec();
    match activation {
        Activation::Linear => {}
        Activation::Relu => update(&mut slopes, outputs, |slope, y| if y > 0.0 { slope } else { 0.0 }),
        Activation::Sigmoid => update(&mut slopes, outputs, |slope, y| slope * y * (1.0 - y)),
        Activation::Tanh => update(&mut slopes, outputs, |slope, y| slope * (1.0 - y * y)),
        Activation::Exp => update(&mut slopes, outputs, |slope, y| slope * y),
    }
    slopes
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
            let rows = runs.iter().map(|run| (run.weight * outputs, left.split_off(..run.length * outputs)));
            add_rows(&mut total, rows.map(|(start, row)| (start, row.expect("each run has its part"))));
        }
    }
    total
}

/// The transposed weights of each run of inputs, by its first row of weights and its length.
pub(super) type Transposed = HashMap<(usize, usize), Packed>;

pub(super) fn transposed(from: Shape, footprint: &Footprint, weights: &[f32], outputs: usize) -> Transposed {
    let mut transposed = HashMap::new();
    let runs = passes(Shape { count: 1, ..from }, footprint, None).into_iter().flat_map(|pass| pass.runs);
    for Run { weight, length, .. } in runs {
        transposed.entry((weight, length)).or_insert_with(|| {
            let mut columns = vec![0.0; (outputs + 1) * length];
            // A cache line of each column at a time.
            for (block, rows) in
                weights[weight * outputs..][..length * outputs].chunks(16 * outputs).enumerate()
            {
                for (output, column) in columns[length..].chunks_mut(length).enumerate() {
                    let pairs = column[16 * block..].iter_mut().zip(rows.chunks_exact(outputs));
                    pairs.for_each(|(to, row)| *to = row[output]);
                }
            }
            Packed::of_rows(&columns[..length], columns[length..].chunks(length))
        });
    }
    transposed
}

/// Adds to `total` the gradient of the input, which has the shape `from`, given that of the sums.
pub(super) fn input_gradient(
    from: Shape,
    footprint: &Footprint,
    transposed: &Transposed,
    sums: &[f32],
    outputs: usize,
    total: &mut [f32],
) {
    /// Few enough outputs for their part to stay in the nearest cache.
    const ROWS: usize = 60;
    let mut part = Vec::new();
    let every_output = [Run { input: 0, weight: 0, length: outputs }];
    for Pass { bases, runs, first, step } in passes(from, footprint, None) {
        let rows: Vec<usize> = (0..bases.len()).map(|row| (first + row * step) * outputs).collect();
        for Run { input, weight, length } in runs {
            let packed = &transposed[&(weight, length)];
            part.resize(part.len().max(rows.len().min(ROWS) * length), 0.0);
            for (rows, bases) in rows.chunks(ROWS).zip(bases.chunks(ROWS)) {
                packed.multiply(sums, rows, Terms::Runs(&every_output), &mut part);
                add_rows(total, bases.iter().map(|base| base + input).zip(part.chunks(length)));
            }
        }
    }
}
